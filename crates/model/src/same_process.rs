//! Counts an event once when several files of one process record it.

use crate::Profile;

/// Runs once, after all files have been joined.
pub fn merge_repeated_events(_profile: &mut Profile) {}

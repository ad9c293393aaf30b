//! The link stage, between import and the questions. It alone decides what is the same.
//!
//! | question | module | when |
//! | --- | --- | --- |
//! | Which files count time from the same moment? | `clocks` | as files are added |
//! | Which files tell of one process, and of one JIT? | `processes` | once all are there |
//! | Which files and events are a recorder's own? | `recordings` | from `record`'s manifest |
//! | Which functions of different files are one method? | `methods` | when first asked |
//! | Which functions does the user mean by this name? | `query` | when first asked |

mod clocks;
mod methods;
mod processes;
mod query;
mod recordings;

use jitlens_model::{Builder, Profile, Result};

pub use methods::matching::{Match, match_functions};
pub use methods::{Method, Methods};
pub use query::{Closeness, Query};
use recordings::Recordings;

/// Joins the profiles of several files into one.
#[derive(Default)]
pub struct Linker {
    joined: Builder,
    recordings: Recordings,
}

impl Linker {
    pub fn is_empty(&self) -> bool {
        self.joined.profile().sources.is_empty() && self.recordings.is_empty()
    }

    /// A manifest must come before the files that it lists.
    pub fn add(&mut self, profile: Profile) -> Result<()> {
        match self.recordings.sort_out(profile) {
            Some(profile) => self.join(profile),
            None => Ok(()),
        }
    }

    fn join(&mut self, mut profile: Profile) -> Result<()> {
        processes::mark_samples(&mut profile);
        let shift = clocks::align(&mut self.joined, &mut profile.sources);
        self.joined.absorb(profile, shift)
    }

    fn join_the_rest(mut self) -> Result<Profile> {
        let held_back = std::mem::take(&mut self.recordings);
        for profile in held_back.release(&self.joined.profile().sources) {
            self.join(profile)?;
        }
        self.joined.finish()
    }

    /// An event that several files of one JIT record is kept once.
    pub fn finish(self) -> Result<Profile> {
        let mut profile = self.join_the_rest()?;
        processes::merge_isolates(&mut profile);
        recordings::leave_recorder_out(&mut profile);
        Ok(decide(profile))
    }

    /// As [`Linker::finish`], for profiles that are known to be of different runs.
    pub fn finish_as_runs(self) -> Result<Profile> {
        Ok(decide(self.join_the_rest()?))
    }
}

/// Links the profile of one file. A saved one may have several sources, which were merged before.
pub fn link_one(mut profile: Profile) -> Profile {
    processes::mark_samples(&mut profile);
    decide(profile)
}

fn decide(mut profile: Profile) -> Profile {
    processes::number(&mut profile);
    clocks::number(&mut profile.sources);
    profile
}

//! What was measured, of which process, and how well.

pub(crate) mod activity;
pub(crate) mod amount;
pub(crate) mod loss;
pub(crate) mod note;
pub(crate) mod process;
pub(crate) mod samples;
pub mod series;
pub(crate) mod source;
pub(crate) mod span;
pub(crate) mod units;

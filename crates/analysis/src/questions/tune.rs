//! Which of the VM's settings make a command faster, by measurement?
//!
//! Unlike the other questions, this one asks for runs as it goes. It starts no process itself: a
//! [`Bench`] does, so all that is decided here can be tested on given numbers.
//!
//! | module | job |
//! | --- | --- |
//! | `plan` | picks the candidates from one recording |
//! | `trials` | runs one setting or combination, and drops it if it misbehaves |
//! | `search` | spends the budget: each candidate alone, then combinations, then the confirmation |
//! | `verdict` | says what those runs prove |

mod answer;
mod bench;
mod output;
mod plan;
mod search;
#[cfg(test)]
mod tests;
mod trials;
mod verdict;

pub use answer::{Best, Confirmation, Proposal, SettingRow, Stopped, TrialRow, Tune};
pub use bench::{Bench, Cost, Ended, Job, Outcome, Stage};
pub use output::Output;
pub use plan::{Evidence, Plan, plan};
pub use search::{FEWEST_PAIRS, Start, warm_up};
pub use trials::Options;
pub use verdict::{LEAST_GAIN, tune};

pub use crate::stats::paired::Ratio;

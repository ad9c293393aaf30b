//! The questions, and what they share. Each is a function of a [`Study`], and its answer is plain
//! data that serialises as the command's JSON.
//!
//! Each folder uses only those above it:
//!
//! | folder | holds |
//! | --- | --- |
//! | `stacks/` | sums over stacks: a metric's weights, groups of frames, trees, activities |
//! | `stats/` | sampling error, tests of significance, change points |
//! | `study/` | a profile with the user's selection, and all that is computed from it once |
//! | `checks/` | `doctor`'s checks: a file each, and one list |
//! | `questions/` | a file a command |

mod checks;
mod questions;
mod stacks;
mod stats;
mod study;
pub mod words;

pub use questions::{
    annotate, callers, check, compiles, diff, doctor, history, split, summary, timeline, top, tree,
    tune, warmup,
};
pub use stacks::classifier::Classifier;
pub use stacks::group_weights::GroupWeights;
pub use stacks::ownership::Ownership;
pub use stacks::{call_tree, groups, measure};
pub use study::Study;
pub use study::selection::Selection;

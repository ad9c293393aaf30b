//! Sums over stacks. A parent always comes before its children, so none of them recurses.

pub mod call_tree;
pub(crate) mod classifier;
pub(crate) mod group_weights;
pub mod groups;
pub(crate) mod matching;
pub mod measure;
pub(crate) mod ownership;
mod scopes;
pub(crate) mod walk;

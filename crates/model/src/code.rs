//! The code that ran.

pub mod graph;
mod listing;
pub mod machine;
pub(crate) mod symbols;

pub use listing::{Code, Instruction};

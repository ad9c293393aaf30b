//! The same stacks, for another tool.

pub mod folded;
pub mod pprof;
pub mod speedscope;

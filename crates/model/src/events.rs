//! What the VM did. Whatever has a stack and a weight is a table of samples instead.

pub mod caches;
pub mod jit;
pub mod runtime;

//! The forms that jitlens both writes and reads.

pub mod manifest;
pub mod pprof;
pub mod saved;

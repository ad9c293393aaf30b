//! The iteration times of benchmarks.

pub(crate) mod jmh;
pub(crate) mod series;

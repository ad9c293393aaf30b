//! The iteration times of benchmarks.

mod common;
pub(crate) mod jmh;
pub(crate) mod series;

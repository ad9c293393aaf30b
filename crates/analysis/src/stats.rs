//! Statistics, each checked against published values.

pub(crate) mod changepoints;
pub(crate) mod paired;
mod sampling;
mod significance;

pub(crate) use sampling::Sampling;
pub(crate) use significance::{student_p_value, student_quantile, wilson_interval};

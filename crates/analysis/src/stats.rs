//! Statistics, each checked against published values.

pub(crate) mod changepoints;
pub(crate) mod paired;
mod sampling;
mod significance;

pub(crate) use sampling::Sampling;
pub(crate) use significance::{student_p_value, student_quantile, wilson_interval};

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

//! A benchmark's iteration times.

/// The iterations of one process, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub name: String,
    pub unit: Option<String>,
    /// Finite and not negative. Lower is better: a throughput has been inverted.
    pub values: Vec<f64>,
    /// Each value is how long its iteration took, so their sum is the time that passed. JMH's
    /// scores are not.
    pub are_durations: bool,
}

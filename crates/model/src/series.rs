//! A benchmark's iteration times.

use serde::{Deserialize, Serialize};

/// The iterations of one process, in order. Lower is better.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub name: String,
    pub unit: Option<String>,
    pub values: Vec<f64>,
}

//! What all files of iteration times share: their limits, and the inverting of throughput.

use jitlens_model::{Error, Result};

const MOST_VALUES: usize = 20_000_000;
const MOST_SERIES: usize = 100_000;

pub(super) const INVERTED: &str =
    "throughput is shown as the time of one operation, so lower is better";

/// Keeps a file within the limits.
#[derive(Default)]
pub(super) struct Count {
    series: usize,
    values: usize,
}

impl Count {
    pub(super) fn add_series(&mut self) -> Result<()> {
        Self::add(&mut self.series, MOST_SERIES, "series")
    }

    pub(super) fn add_value(&mut self) -> Result<()> {
        Self::add(&mut self.values, MOST_VALUES, "iterations")
    }

    fn add(count: &mut usize, limit: usize, what: &str) -> Result<()> {
        *count += 1;
        if *count <= limit {
            return Ok(());
        }
        Err(Error::limit(format!("more than {limit} {what}, which is the limit"))
            .with_help("read a part of the file"))
    }
}

/// The unit of an inverted throughput: `ops/ms` gives `ms/op`.
pub(super) fn per_operation(unit: &str) -> Option<String> {
    unit.rsplit_once('/').map(|(_, time)| format!("{}/op", time.trim_end_matches([')', ']'])))
}

//! The words of a timeline.

use jitlens_analysis::timeline::{Quantity, Timeline};
use jitlens_model::{Amount, Nanos};

pub(crate) const DEOPTS: &str = "deoptimisations";
pub(crate) const FAILURES: &str = "failures";

pub(crate) fn subject(measure: Quantity) -> &'static str {
    match measure {
        Quantity::Time => "Compile time by level",
        Quantity::Size => "Machine code by level",
        Quantity::Queue => "Longest compile queue",
        _ => "Compilations by level",
    }
}

/// A time exactly, in the unit that suits the interval.
pub(crate) fn exactly(time: Nanos, timeline: &Timeline) -> String {
    if timeline.interval_ns % 1_000_000_000 == 0 {
        format!("{} s", Amount::new(time.unsigned_abs(), 9))
    } else {
        format!("{} ms", Amount::new(time.unsigned_abs(), 6))
    }
}

pub(crate) fn interval(timeline: &Timeline) -> String {
    exactly(timeline.interval_ns, timeline)
}

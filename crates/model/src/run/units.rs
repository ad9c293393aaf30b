//! The units in which files and users write times.

use crate::Nanos;

/// A unit of time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeUnit {
    /// How jitlens writes it.
    pub symbol: &'static str,
    /// Its length.
    pub nanos: Nanos,
    /// Every way to write it, in lower case.
    names: &'static [&'static str],
}

/// The units that profiles and benchmarks measure in, shortest first.
const MEASURED: [TimeUnit; 4] = [
    TimeUnit::new("ns", 1, &["ns", "nsec", "nanos", "nanosecond", "nanoseconds"]),
    // Both the micro sign and the Greek letter are in use.
    TimeUnit::new(
        "µs",
        1_000,
        &["us", "\u{b5}s", "\u{3bc}s", "usec", "micros", "microsecond", "microseconds"],
    ),
    TimeUnit::new("ms", 1_000_000, &["ms", "msec", "millis", "millisecond", "milliseconds"]),
    TimeUnit::new("s", SECOND, &["s", "sec", "secs", "second", "seconds"]),
];

/// As the name of a metric or a column, these words would more often mean something else.
const LONG: [TimeUnit; 3] = [
    TimeUnit::new("m", 60 * SECOND, &["m", "min"]),
    TimeUnit::new("h", 3_600 * SECOND, &["h"]),
    TimeUnit::new("d", 86_400 * SECOND, &["d"]),
];

const SECOND: Nanos = 1_000_000_000;

impl TimeUnit {
    const fn new(symbol: &'static str, nanos: Nanos, names: &'static [&'static str]) -> Self {
        Self { symbol, nanos, names }
    }

    /// The unit that a word in lower case names, from nanoseconds to seconds. This is for words
    /// that may as well be a unit of something else.
    pub fn named(word: &str) -> Option<Self> {
        MEASURED.into_iter().find(|unit| unit.names.contains(&word))
    }

    /// As [`TimeUnit::named`], with minutes, hours and days too. This is for the suffix of what is
    /// known to be a duration.
    pub fn of_duration(suffix: &str) -> Option<Self> {
        MEASURED.into_iter().chain(LONG).find(|unit| unit.names.contains(&suffix))
    }
}

#[cfg(test)]
mod tests {
    use super::TimeUnit;

    #[test]
    fn only_a_duration_can_be_in_minutes() {
        assert_eq!(TimeUnit::named("usec").map(|unit| unit.nanos), Some(1_000));
        assert_eq!(TimeUnit::named("min"), None);
        assert_eq!(TimeUnit::of_duration("min").map(|unit| unit.nanos), Some(60_000_000_000));
    }
}

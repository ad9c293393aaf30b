//! The unit of a profile's numbers.

use jitlens_model::{Basis, Error, Metric, Nanos, Result, TimeUnit, Unit};

use super::document::Profile;

/// What a profile's numbers count.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    /// Units of this many nanoseconds.
    Time(Nanos),
    Bytes,
    Count,
}

impl Scale {
    pub(super) fn of(profile: &Profile) -> Result<Self> {
        let word = profile.unit.to_ascii_lowercase();
        if let Some(unit) = TimeUnit::named(&word) {
            return Ok(Self::Time(unit.nanos));
        }
        match word.as_str() {
            "bytes" => Ok(Self::Bytes),
            "none" | "" => Ok(Self::Count),
            _ => Err(Error::invalid(format!("`{word}` is not one of speedscope's units"))
                .with_help("use none, bytes, nanoseconds, microseconds, milliseconds or seconds")),
        }
    }

    /// `basis` says how a time was measured.
    pub(super) fn metric(self, basis: Basis) -> Metric {
        match self {
            Self::Time(_) => Metric::new("time", Unit::Nanoseconds, basis),
            Self::Bytes => Metric::new("bytes", Unit::Bytes, Basis::Sampled),
            Self::Count => Metric::samples(),
        }
    }
}

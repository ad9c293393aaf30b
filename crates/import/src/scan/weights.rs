//! Weights as JSON profiles and pprof give them: with fractions, with a sign, or as a stretch of
//! time.

use std::ops::Range;

use jitlens_model::{Builder, Error, LossKind, Nanos, Result, Sample, TableId, limits};

use crate::scan::numbers::{Decimal, split_sign};

/// The number 1, as a [`Fixed`] holds it.
const ONE: i128 = 10i128.pow(limits::DECIMALS as u32);

/// A number to the most decimal places that a weight can have. That is exact for seconds too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fixed(i128);

pub(crate) fn overflow() -> Error {
    Error::limit("a weight or a time overflows: the limit is 2^64")
        .with_help("check the file for a damaged number")
}

/// Only a comparison of two profiles has negative weights.
pub(crate) fn lose_negative(count: u64, out: &mut Builder) {
    let message = "a negative weight, as in a comparison of two profiles, was counted as 0: \
                   `jitlens diff` compares them";
    out.lose_many(LossKind::Malformed, message, count);
}

impl Fixed {
    /// `None` if it is no number.
    pub(crate) fn parse(text: &[u8]) -> Result<Option<Self>> {
        let (sign, digits) = split_sign(text);
        let Some(number) = Decimal::parse(digits) else { return Ok(None) };
        let (weight, decimals) = number.weight().ok_or_else(overflow)?;
        let missing_places = u32::from(limits::DECIMALS - decimals);
        Ok(Some(Self(i128::from(sign) * i128::from(weight) * 10i128.pow(missing_places))))
    }

    pub(crate) fn of_float(value: f64) -> Result<Self> {
        if value.abs() >= u64::MAX as f64 {
            return Err(overflow());
        }
        Ok(Self(value as i128 * ONE + (value.fract() * ONE as f64).round() as i128))
    }

    pub(crate) fn is_negative(self) -> bool {
        self.0 < 0
    }

    pub(crate) fn since(self, earlier: Self) -> Self {
        Self(self.0 - earlier.0)
    }

    /// Rounded, where the number counts units of this many nanoseconds.
    pub(crate) fn nanos(self, unit: Nanos) -> Result<u64> {
        u64::try_from((self.0.max(0) * i128::from(unit) + ONE / 2) / ONE).map_err(|_| overflow())
    }

    /// As a weight for a table's first metric. A negative number gives 0.
    pub(crate) fn weight(self, table: TableId, out: &mut Builder) -> Result<u64> {
        let mut weight = self.0.max(0);
        let mut decimals = limits::DECIMALS;
        // Most weights are whole, and so are spared the loop.
        if weight % ONE == 0 {
            weight /= ONE;
            decimals = 0;
        }
        while decimals > 0 && weight % 10 == 0 {
            weight /= 10;
            decimals -= 1;
        }
        Ok(out.scaled(table, 0, weight.try_into().map_err(|_| overflow())?, decimals))
    }
}

/// Adds stretches of time as samples. A sample has only one moment, so a long stretch is sliced at
/// round times, and `--since` or a timeline's bucket gets the part that lies in it.
pub(crate) struct Slicer {
    /// The length of a slice: a power of ten, and a millisecond at least.
    step: u64,
}

impl Slicer {
    /// `length` is at least the sum of all stretches.
    pub(crate) fn new(length: u64) -> Self {
        const MOST_SLICES: u64 = 20_000;
        Self { step: 10u64.pow((length / MOST_SLICES).max(100_000).ilog10() + 1) }
    }

    /// Adds `sample` once for each slice of `stretch`, with that slice's start and length.
    pub(crate) fn add(
        &self,
        mut stretch: Range<u64>,
        sample: Sample,
        table: TableId,
        out: &mut Builder,
    ) {
        while !stretch.is_empty() {
            let weight = (self.step - stretch.start % self.step).min(stretch.end - stretch.start);
            out.sample(table, Sample { time: stretch.start.try_into().ok(), ..sample }, &[weight]);
            stretch.start += weight;
        }
    }
}

//! The tables that give traces their weight.

use bstr::ByteSlice;
use jitlens_model::{Basis, Metric, Unit};

use super::traces::number_after;
use crate::scan::lines::take_word;
use crate::scan::numbers::{Decimal, integer};

const MILLISECOND: u64 = 1_000_000;

/// In the order in which they become the file's default.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Samples,
    Times,
    Sites,
}

impl Kind {
    pub(super) fn metrics(self) -> Vec<Metric> {
        let exact = |name, unit| Metric::new(name, unit, Basis::Exact);
        match self {
            Self::Samples => vec![Metric::samples()],
            Self::Times => vec![
                Metric::new("time", Unit::Nanoseconds, Basis::Timed),
                exact("calls", Unit::Count),
            ],
            Self::Sites => vec![
                exact("live", Unit::Bytes),
                exact("live-objects", Unit::Count),
                exact("alloc", Unit::Bytes),
                exact("alloc-objects", Unit::Count),
            ],
        }
    }
}

pub(super) struct Row {
    pub(super) trace: u64,
    /// One for each of the kind's metrics, then zeros.
    pub(super) weights: [u64; 4],
    /// The trace's leaf, or the class that a site allocates.
    pub(super) name: Box<[u8]>,
}

pub(super) struct Table {
    pub(super) kind: Kind,
    /// What the heading gives as the sum of the first metric, rows under the cutoff included.
    /// SITES gives none.
    pub(super) total: u64,
    pub(super) rows: Vec<Row>,
    pub(super) is_whole: bool,
}

impl Table {
    pub(super) fn begun_by(line: &[u8]) -> Option<Self> {
        let headings = [
            ("CPU SAMPLES BEGIN (", Kind::Samples, 1),
            ("CPU TIME (ms) BEGIN (", Kind::Times, MILLISECOND),
            ("SITES BEGIN (", Kind::Sites, 0),
        ];
        let (_, kind, scale) =
            headings.into_iter().find(|(heading, ..)| line.starts_with_str(heading))?;
        let total = number_after(line, "total =").unwrap_or(0).saturating_mul(scale);
        Some(Self { kind, total, rows: Vec::new(), is_whole: false })
    }

    /// `None` if the line is not a row. Columns overflow their widths, so they are split at spaces.
    pub(super) fn row(&self, line: &[u8]) -> Option<Row> {
        let mut rest = line;
        let mut word = || take_word(&mut rest);
        integer(word())?;
        let percent = Decimal::parse(word().strip_suffix(b"%")?)?;
        word().strip_suffix(b"%")?;
        let weights = match self.kind {
            Kind::Samples => [integer(word())?, 0, 0, 0],
            Kind::Times => [self.time_of(percent)?, integer(word())?, 0, 0],
            Kind::Sites => [integer(word())?, integer(word())?, integer(word())?, integer(word())?],
        };
        let trace = integer(word())?;
        // Without the last column, the number before it may have been cut.
        if rest.is_empty() { None } else { Some(Row { trace, weights, name: rest.into() }) }
    }

    /// The `count` of CPU TIME is calls, and time is only in the percentage. The agent counts whole
    /// milliseconds.
    fn time_of(&self, percent: Decimal) -> Option<u64> {
        let hundredths = percent.scaled(2).filter(|&hundredths| hundredths <= 10_000)?;
        (((self.total / MILLISECOND) * hundredths + 5_000) / 10_000).checked_mul(MILLISECOND)
    }

    /// The sum of the first metric.
    pub(super) fn listed(&self) -> u128 {
        self.rows.iter().map(|row| u128::from(row.weights[0])).sum()
    }

    /// Rounded percentages can add up to more than the whole. Running sums are scaled, and not
    /// single rows, so that the rows then add up to the total exactly.
    pub(super) fn fit_times_to_total(&mut self) {
        let (listed, total) = (self.listed(), u128::from(self.total));
        if self.kind != Kind::Times || listed <= total {
            return;
        }
        let (mut seen, mut given) = (0, 0);
        for row in &mut self.rows {
            seen += u128::from(row.weights[0] / MILLISECOND);
            let due = seen.saturating_mul(total) / (listed / u128::from(MILLISECOND));
            row.weights[0] = (due - given) as u64;
            given = due;
        }
    }
}

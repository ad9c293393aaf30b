//! Cuts time into equal intervals from 0.

use jitlens_model::{Amount, Error, Nanos, Result, Span};

use super::answer::Options;
use crate::words;

const MILLISECOND: Nanos = 1_000_000;
const SECOND: Nanos = 1000 * MILLISECOND;
const MOST_INTERVALS: usize = 100_000;
const MOST_CELLS: usize = 5_000_000;

pub(super) struct Grid {
    pub(super) interval: Nanos,
    pub(super) count: usize,
}

impl Grid {
    /// `span` is the first and the last moment with data.
    pub(super) fn new(span: Option<Span>, options: &Options) -> Result<Self> {
        let (first, last) = span.map_or((0, 0), |span| (span.start.max(0), span.end.max(0)));
        // The empty intervals before a late start are listed too, so they also bound the default.
        let for_data = round_interval(last - first, options.buckets);
        let for_all = round_interval(last, options.buckets * 30);
        let interval = options.interval.unwrap_or(for_data.max(for_all));
        if interval <= 0 {
            return Err(Error::usage("the interval must be longer than 0")
                .with_help("write `--interval 10s`, say"));
        }
        let whole = (last / interval).unsigned_abs();
        if whole >= MOST_INTERVALS as u64 {
            let (length, each) = (words::duration(last), words::duration(interval));
            let (count, limit) = (words::count(whole + 1), words::count(MOST_INTERVALS as u64));
            let shortest = words::duration(round_interval(last, MOST_INTERVALS)).replace(' ', "");
            return Err(Error::limit(format!(
                "{length} in steps of {each} is {count} intervals, and the limit is {limit}"
            ))
            .with_help(format!(
                "use `--interval {shortest}` or longer, or stop earlier with `--until`"
            )));
        }
        Ok(Self { interval, count: if span.is_some() { whole as usize + 1 } else { 0 } })
    }

    /// What began before 0 is in the first interval.
    #[inline]
    pub(super) fn index(&self, time: Nanos) -> usize {
        (time.max(0) / self.interval) as usize
    }

    pub(super) fn start_ms(&self, index: usize) -> Amount {
        Amount::new(self.interval.unsigned_abs() * index as u64, 6)
    }

    pub(super) fn check_columns(&self, columns: usize) -> Result<()> {
        if columns.saturating_mul(self.count) > MOST_CELLS {
            let message = format!(
                "{columns} columns of {} intervals are past the limit of {MOST_CELLS} cells",
                self.count
            );
            return Err(Error::limit(message).with_help("use a longer `--interval`"));
        }
        Ok(())
    }
}

/// The shortest round interval that cuts `length` into at most `count` parts.
fn round_interval(length: Nanos, count: usize) -> Nanos {
    const SECONDS: [Nanos; 16] =
        [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200];
    const DAY: Nanos = 86_400 * SECOND;
    let least = length / count.max(1) as Nanos;
    let short = [1, 2, 5, 10, 20, 50, 100, 200, 500].map(|millis| millis * MILLISECOND);
    let mut round = short.into_iter().chain(SECONDS.map(|seconds| seconds * SECOND));
    round.find(|&interval| interval > least).unwrap_or((least / DAY + 1).saturating_mul(DAY))
}

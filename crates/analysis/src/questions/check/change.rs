//! The limits on a change against the baseline.

use jitlens_model::{Error, Result, Unit};

use crate::questions::diff::{Change, Diff, FunctionChange, TimeChange};
use crate::words::{amount, factor, percent};

/// A gate does not pass runs that look this much slower, and vary too much to prove it.
const SUSPECT_CPU: f64 = 1.2;
const SUSPECT_WALL: f64 = 2.0;
/// Two ratios within this factor tell of one change.
const ALIKE: f64 = 1.02;

pub(super) struct Baseline {
    pub(super) diff: Diff,
    /// Whether the user says that both sides did the same work.
    pub(super) is_same_work: bool,
    /// Whether the user has a limit of their own on the total.
    pub(super) limits_growth: bool,
}

impl Baseline {
    /// The growth of the total, as a fraction.
    pub(super) fn growth(&self) -> Result<f64> {
        match self.diff.time {
            Some(times) if self.diff.total.is_none() => Ok(times.cpu.ratio - 1.0),
            _ => Ok(self.total()?.effect),
        }
    }

    /// A sentence for each function that became significantly more costly, or else for the whole
    /// run if that did.
    pub(super) fn regressions(&self) -> Result<Vec<String>> {
        let diff = &self.diff;
        self.growth()?;
        let mut found = Vec::new();
        for row in diff.functions.iter().filter(|row| row.regression) {
            found.push(format!("`{}` went {}", row.name.readable(), self.went(row)));
        }
        for row in diff.totals.iter().filter(|row| row.regression) {
            found.push(format!(
                "`{}`, with what it calls, went {}",
                row.name.readable(),
                self.went(row)
            ));
        }
        if found.is_empty() {
            found.extend(self.slowdown_throughout());
        }
        if found.is_empty() {
            self.refuse_pass_if_suspect()?;
        }
        Ok(found)
    }

    /// Says so if the total grew, and no limit is on that.
    pub(super) fn note(&self) -> Option<String> {
        let total = self.diff.total.filter(|total| total.significant && total.effect > 0.0)?;
        if self.diff.time.is_some() || self.is_same_work || self.limits_growth {
            return None;
        }
        Some(format!(
            "the total grew by {}; if both sides did the same work, limit that with `--max \
             growth=10%`",
            percent(total.effect)
        ))
    }

    fn total(&self) -> Result<&Change> {
        match &self.diff.total {
            Some(total) if total.before.as_f64() > 0.0 && total.after.as_f64() > 0.0 => Ok(total),
            _ => Err(Error::missing("the baseline and the run do not both have samples")),
        }
    }

    fn went(&self, FunctionChange { change, .. }: &FunctionChange) -> String {
        let unit = self.diff.metric.as_ref().map_or(Unit::Count, |metric| metric.unit);
        let weights =
            format!("from {} to {}", amount(change.before, unit), amount(change.after, unit));
        if self.diff.by_own {
            let machine = self.diff.time.and_then(|times| times.cpu.machines_speed());
            let machine = machine.map_or(String::new(), |speed| format!(" on a {speed} machine"));
            return format!("{weights}{machine}, which adds {} to the run", percent(change.effect));
        }
        let (before, after) = (percent(change.before_share), percent(change.after_share));
        format!("from {before} to {after} of the total ({weights})")
    }

    fn slowdown_throughout(&self) -> Option<String> {
        let Some(times) = self.diff.time else {
            let total = self.diff.total.filter(|total| total.significant && total.effect > 0.0)?;
            let counts = self.is_same_work && !self.limits_growth;
            return counts.then(|| format!("the total grew by {}", percent(total.effect)));
        };
        if times.cpu.has_grown() {
            let sentence = format!("the run takes {}", times_as_long(times.cpu, "CPU time"));
            return (!self.limits_growth).then_some(sentence);
        }
        // Where the two grew alike, the wall time is only a second try at the same test.
        // A program that fills the cores also waits for an unlucky compiler.
        if !times.wall.has_grown()
            || times.wall.ratio < times.cpu.ratio * ALIKE
            || !times.wall.is_significant_beyond(self.diff.luck_in_compiling())
        {
            return None;
        }
        let how = if times.wall.low > times.cpu.high { "waits more: it takes" } else { "takes" };
        Some(format!("the run {how} {}", times_as_long(times.wall, "wall time")))
    }

    fn refuse_pass_if_suspect(&self) -> Result<()> {
        let Some(times) = self.diff.time else { return Ok(()) };
        let suspect_cpu = SUSPECT_CPU + self.diff.luck_in_compiling().max(0.0);
        for (time, kind, suspect) in
            [(times.cpu, "CPU time", suspect_cpu), (times.wall, "wall time", SUSPECT_WALL)]
        {
            if time.ratio >= suspect && time.low <= 1.0 {
                let message = format!(
                    "the runs take {}, but vary too much to tell",
                    times_as_long(time, kind)
                );
                return Err(Error::missing(message).with_help(
                    "record more runs a side with `record --runs 5`, on an idle machine",
                ));
            }
        }
        Ok(())
    }
}

/// `1.8 times the CPU time (1.7 to 1.9)`.
fn times_as_long(time: TimeChange, kind: &str) -> String {
    format!(
        "{} times the {kind} ({} to {})",
        factor(time.ratio),
        factor(time.low),
        factor(time.high)
    )
}

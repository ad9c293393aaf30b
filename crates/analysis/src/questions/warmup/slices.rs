//! Cuts a recording into equal slices, and judges when the work in them died down.

use jitlens_model::{Nanos, Span};
use serde::Serialize;

use super::verdict::Verdict;

pub(super) const SLICES: usize = 40;
/// Work from this slice on means that the run did not settle.
pub(super) const TAIL: usize = SLICES - SLICES / 4;
/// Work from this slice on is taken for the program's way out, which runs code of its own for the
/// first time.
pub(super) const EXIT: usize = SLICES - 2;

/// What shows the JIT's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// A slice's value is its number of compilations.
    Compilations,
    /// A slice's value is the share of its samples that compile, load code, or run code that is not
    /// optimised.
    Samples,
}

/// The JIT's work in equal slices of the recording.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JitWarmup {
    /// What the slices measure.
    pub evidence: Evidence,
    /// Never `slowdown`, which only iteration times can show.
    pub verdict: Verdict,
    /// When the last busy slice's work ended.
    pub steady_from_ns: Option<Nanos>,
    /// The first sample or event.
    pub start_ns: Nanos,
    /// The last sample or event.
    pub end_ns: Nanos,
    /// In order of time.
    pub slices: Vec<f64>,
    /// A slice above this is busy.
    pub busy_above: f64,
    /// The compilations from `steady_from_ns` on, if they are the evidence.
    pub later_compilations: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Slicing {
    pub(super) span: Span,
}

impl Slicing {
    /// The length of one slice.
    pub(super) fn step(self) -> f64 {
        (self.span.end as f64 - self.span.start as f64) / SLICES as f64
    }

    pub(super) fn slice(self, time: Nanos) -> usize {
        if time >= self.span.end {
            return SLICES - 1;
        }
        (((time as f64 - self.span.start as f64) / self.step()) as usize).min(SLICES - 1)
    }

    pub(super) fn end_of(self, slice: usize) -> Nanos {
        self.span.start.saturating_add((self.step() * (slice + 1) as f64) as Nanos)
    }

    /// `end_of_work` says when the work in a slice ended.
    pub(super) fn judge(
        self,
        evidence: Evidence,
        slices: Vec<f64>,
        busy_above: f64,
        end_of_work: impl Fn(usize) -> Nanos,
    ) -> JitWarmup {
        // A JIT never stops altogether, so the tail is judged as a whole, unless earlier work runs
        // on into it.
        let tail_mean = slices[TAIL..EXIT].iter().sum::<f64>() / (EXIT - TAIL) as f64;
        let runs_into_tail = slices[TAIL - 1].min(slices[TAIL]) > busy_above;
        let last_busy = slices[..TAIL].iter().rposition(|&work| work > busy_above);
        let (verdict, steady_from_ns) = if tail_mean > busy_above || runs_into_tail {
            (Verdict::NoSteadyState, None)
        } else if let Some(last_busy) = last_busy {
            (Verdict::Warmup, Some(end_of_work(last_busy)))
        } else {
            (Verdict::Flat, Some(0))
        };
        JitWarmup {
            evidence,
            verdict,
            steady_from_ns,
            start_ns: self.span.start,
            end_ns: self.span.end,
            slices,
            busy_above,
            later_compilations: None,
        }
    }
}

impl JitWarmup {
    pub(super) fn overrule_as_unsettled(&mut self) {
        self.verdict = Verdict::NoSteadyState;
        self.steady_from_ns = None;
        self.later_compilations = None;
    }
}

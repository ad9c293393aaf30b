//! When did the VM settle, if ever? `docs/warmup.md` gives the methods and their sources.

mod iterations;
mod jit;
mod samples;
mod slices;
mod verdict;

use jitlens_model::{Error, Nanos, Result, Topic};
use serde::Serialize;

use crate::{Study, words};
pub use iterations::{Segment, SeriesWarmup};
use jit::Need;
pub use slices::{Evidence, JitWarmup};
pub use verdict::{Options, Verdict};

/// What `steady_from` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Clock {
    /// Iterations, from 0.
    Iterations,
    /// Time since the recording's start.
    Nanoseconds,
}

/// Whether and when a run settled: by its iteration times if there are any, else by the JIT's work.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Warmup {
    /// The worst of all series.
    pub verdict: Verdict,
    /// The latest of all series. `None` if any never settled.
    pub steady_from: Option<u64>,
    /// What `steady_from` counts.
    pub unit: Clock,
    /// One for each process.
    pub series: Vec<SeriesWarmup>,
    /// When the JIT's work settled, if the input shows it.
    pub jit: Option<JitWarmup>,
    /// The limits of this answer.
    pub notes: Vec<String>,
}

/// Fails if the input has no series that is long enough, and shows nothing of a JIT's work over
/// time.
pub fn warmup(study: &Study, options: &Options) -> Result<Warmup> {
    let profile = study.profile();
    let mut notes = profile.notes_on(&[Topic::Series]);
    if profile.series.is_empty() {
        let jit = jit::settling(study, Need::AnyClock, &mut notes)?;
        let steady_from = jit.steady_from_ns.map(|time| time.max(0) as u64);
        let (verdict, unit) = (jit.verdict, Clock::Nanoseconds);
        return Ok(Warmup {
            verdict,
            steady_from,
            unit,
            series: Vec::new(),
            jit: Some(jit),
            notes,
        });
    }
    let series = iterations::judge_all(profile, options, &mut notes)?;
    Ok(Warmup {
        verdict: series.iter().map(|series| series.verdict).max().unwrap_or(Verdict::Flat),
        steady_from: series
            .iter()
            .try_fold(0, |latest, series| Some(latest.max(series.steady_from? as u64))),
        unit: Clock::Iterations,
        series,
        jit: jit::settling(study, Need::AnyClock, &mut notes).ok(),
        notes,
    })
}

/// Where the steady part starts, on the clock of the samples if there are any.
pub fn steady_since(study: &Study) -> Result<Nanos> {
    let jit = jit::settling(study, Need::SamplesClock, &mut Vec::new())?;
    jit.steady_from_ns.ok_or_else(|| {
        let length = words::duration(jit.end_ns);
        Error::missing(format!(
            "there is no steady part: the JIT was still at work near the end of these {length}"
        ))
        .with_help(
            "record a longer run, or pick a time with `--since`; `jitlens warmup` shows the JIT's \
             work",
        )
    })
}

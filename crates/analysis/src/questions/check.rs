//! Is the run within its limits? A limit that the input cannot measure is an error, never a pass.

mod change;
mod limit;
mod meter;
mod soundness;

use jitlens_model::{Error, Profile, Result, Topic};
use serde::Serialize;

use super::diff::{self, Work};
use crate::Study;
use change::Baseline;
pub use limit::Limit;
use limit::Subject;
use meter::{Meter, Reading};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub passed: bool,
    pub limits: Vec<Outcome>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    pub name: String,
    /// Whether `value` and `max` are fractions, and not counts.
    pub is_share: bool,
    pub value: f64,
    pub max: f64,
    pub passed: bool,
    /// The 95% interval of a sampled share. The limit goes by the share itself.
    pub interval: Option<[f64; 2]>,
    /// What makes up the value.
    pub details: Vec<String>,
}

/// Shares and counts are those of `study`. A baseline is compared with `runs`, which are the same
/// inputs.
pub struct Inputs<'a> {
    pub study: &'a Study,
    pub runs: &'a [&'a Study],
    pub baseline: &'a [&'a Study],
    /// Whether a program may end with an error.
    pub ignore_failure: bool,
}

pub fn check(inputs: &Inputs<'_>, limits: &[Limit], options: &diff::Options) -> Result<Check> {
    let mut limits = limits.to_vec();
    let has_regressions = limits.iter().any(|limit| matches!(limit.subject, Subject::Regressions));
    if !inputs.baseline.is_empty() && !has_regressions {
        limits.push(Limit::no_regression());
    }
    if limits.is_empty() {
        return Err(Error::usage("there is nothing to check")
            .with_help("give `--max gc=20%` or the like, or `--baseline FILE`"));
    }

    soundness::refuse_faulty_runs(inputs)?;
    let mut baseline = None;
    if !inputs.baseline.is_empty() {
        baseline = Some(Baseline {
            diff: diff::Comparison::new(inputs.baseline, inputs.runs, options)?
                .without_findings()?,
            is_same_work: options.work == Some(Work::Same),
            limits_growth: limits.iter().any(|limit| matches!(limit.subject, Subject::Growth)),
        });
    }

    let mut meter = Meter::new(inputs.study, baseline.as_ref());
    let mut outcomes = Vec::new();
    for limit in limits {
        let reading = meter.read(&limit);
        let Reading { value, interval, details } =
            reading.map_err(|error| cannot_measure(&limit, &error, inputs.study.profile()))?;
        outcomes.push(Outcome {
            is_share: limit.subject.is_share(),
            name: limit.name,
            value,
            max: limit.max,
            // A share of exactly the limit passes, however the two were rounded.
            passed: value <= limit.max + 1e-12,
            interval,
            details,
        });
    }
    let passed = outcomes.iter().all(|outcome| outcome.passed);
    if passed {
        soundness::refuse_empty_pass(inputs, baseline.as_ref().map(|it| &it.diff))?;
    }
    Ok(Check { passed, limits: outcomes, notes: meter.into_notes() })
}

fn cannot_measure(limit: &Limit, error: &Error, profile: &Profile) -> Error {
    let refusal = Error::new(error.kind(), format!("`{}` cannot be measured: {error}", limit.name));
    if let Some(note) = profile.notes.iter().find(|note| note.topic == Topic::Selection) {
        return refusal.with_help(format!("the selection may be the cause: {}", note.text));
    }
    refusal
        .with_help(error.help().unwrap_or("record again with `jitlens record`, or drop this limit"))
}

//! Is the run within its limits? A limit that the input cannot measure is an error, never a pass.

mod limit;

use indexmap::IndexSet;
use jitlens_model::{Error, FunctionKind, LossKind, Profile, Result};
use regex::Regex;
use serde::Serialize;

use crate::compiles::compiles;
use crate::diff::{self, Diff};
use crate::doctor::{Kind, doctor};
use crate::measure::Measure;
use crate::select::{functions_matching, stacks_with};
use crate::split::split;
use crate::stats::{Sampling, wilson_interval};
use crate::words::percent;
pub use limit::Limit;
use limit::Subject;

/// With this much of the weight unknown, a share is too far from the truth to pass a limit that the
/// rest could break.
const TOO_MUCH_UNKNOWN: f64 = 0.25;
const DETAILS_SHOWN: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub passed: bool,
    pub limits: Vec<Outcome>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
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

/// Shares and counts are those of `profile`. A baseline is compared with `runs`, which are the same
/// inputs.
pub struct Inputs<'a> {
    pub profile: &'a Profile,
    pub runs: &'a [&'a Profile],
    pub baseline: &'a [&'a Profile],
}

#[derive(Default)]
struct Reading {
    value: f64,
    interval: Option<[f64; 2]>,
    details: Vec<String>,
}

struct Checker<'a> {
    profile: &'a Profile,
    options: &'a diff::Options,
    diff: Option<Diff>,
    notes: IndexSet<String>,
}

pub fn check(inputs: &Inputs<'_>, limits: &[Limit], options: &diff::Options) -> Result<Check> {
    let diff = (!inputs.baseline.is_empty())
        .then(|| diff::diff(inputs.baseline, inputs.runs, options))
        .transpose()?;
    let is_implied =
        diff.is_some() && !limits.iter().any(|limit| matches!(limit.subject, Subject::Regressions));
    let limits: Vec<_> =
        limits.iter().cloned().chain(is_implied.then(Limit::no_regression)).collect();
    if limits.is_empty() {
        return Err(Error::usage("there is nothing to check")
            .with_help("give `--max gc=20%` or the like, or `--baseline FILE`"));
    }
    let mut checker = Checker { profile: inputs.profile, options, diff, notes: IndexSet::new() };
    let outcome = |limit: &Limit| {
        let Reading { value, interval, details } = checker.read(limit).map_err(|error| {
            let help = match inputs.profile.notes.first() {
                Some(selection) => &format!("the selection may be the cause: {}", selection.text),
                None => {
                    error.help().unwrap_or("record again with `jitlens record`, or drop this limit")
                }
            };
            Error::new(error.kind(), format!("`{}` cannot be measured: {error}", limit.name))
                .with_help(help)
        })?;
        // A share of exactly the limit passes, however the two were rounded.
        let passed = value <= limit.max + 1e-12;
        Ok(Outcome {
            name: limit.name.clone(),
            is_share: limit.subject.is_share(),
            value,
            max: limit.max,
            passed,
            interval,
            details,
        })
    };
    let limits = limits.iter().map(outcome).collect::<Result<Vec<_>>>()?;
    Ok(Check {
        passed: limits.iter().all(|limit| limit.passed),
        limits,
        notes: checker.notes.into_iter().collect(),
    })
}

/// `unknown` is the share of the samples of which it cannot be told whether they count.
fn refuse_pass_if_unknown(value: f64, unknown: f64, max: f64, why: &str) -> Result<()> {
    if unknown >= TOO_MUCH_UNKNOWN && (value..value + unknown).contains(&max) {
        return Err(Error::missing(format!("{} of the samples {why}", percent(unknown)))
            .with_help("`jitlens split` says why, and how to record better stacks"));
    }
    Ok(())
}

impl Checker<'_> {
    fn read(&mut self, limit: &Limit) -> Result<Reading> {
        match &limit.subject {
            Subject::Activity(name) => self.activity(name, limit.max),
            Subject::Own(pattern) => self.function(pattern, false, limit.max),
            Subject::Total(pattern) => self.function(pattern, true, limit.max),
            Subject::Deopts | Subject::Failures => self.jit_count(limit),
            Subject::Findings(kind) => self.findings(*kind, limit.max),
            Subject::Regressions => self.regressions(),
            Subject::Growth => self.growth(),
        }
    }

    fn measure(&self) -> Result<Measure<'_>> {
        let measure = Measure::of(self.profile)?;
        if measure.total == 0 {
            Err(Error::missing("there are no samples with any weight"))
        } else {
            Ok(measure)
        }
    }

    fn activity(&mut self, name: &str, max: f64) -> Result<Reading> {
        let split = split(self.profile, &self.options.rules)?;
        let activity = split
            .activities
            .iter()
            .find(|activity| activity.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let names: Vec<_> =
                    split.activities.iter().map(|activity| activity.name.as_str()).collect();
                Error::usage("there is no such activity or count").with_help(format!(
                    "the activities are {}; for a function, write `self:NAME` or `total:NAME`",
                    names.join(", ")
                ))
            })?;
        if !activity.measured {
            // With weight of its own, some files show it and others do not, and neither figure
            // covers both.
            let unsampled = split
                .unsampled
                .iter()
                .filter(|cost| cost.activity == activity.name && activity.share == 0.0);
            let Some((value, origin)) =
                unsampled.filter_map(|cost| Some((cost.share?, &cost.origin))).next()
            else {
                return Err(if split.vms.is_empty() {
                    Error::missing("no VM was recognised, and no rule names it")
                        .with_help(format!("give `--rule {name}=REGEX`"))
                } else {
                    Error::missing(format!("{} never shows it", self.profile.describe_sources()))
                        .with_help("`perf record -g` samples all of a VM's threads")
                });
            };
            self.notes
                .insert(format!("the samples cannot show {name}, so its share is from {origin}"));
            return Ok(Reading { value, ..Reading::default() });
        }
        self.measure()?;
        let unknown = split
            .activity("unattributed")
            .filter(|other| other.name != activity.name)
            .map_or(0.0, |other| other.share);
        refuse_pass_if_unknown(activity.share, unknown, max, "are unattributed")?;
        self.notes.extend(split.notes.iter().cloned());
        Ok(Reading { value: activity.share, interval: activity.interval, details: Vec::new() })
    }

    fn function(&mut self, pattern: &Regex, with_callees: bool, max: f64) -> Result<Reading> {
        let (profile, measure) = (self.profile, self.measure()?);
        let functions = functions_matching(profile, std::slice::from_ref(pattern));
        if !profile.frames.values().any(|frame| functions[frame.function]) {
            return Err(Error::missing("no function matches").with_help(
                "it may have been renamed or inlined; `jitlens top --limit 0` lists the functions",
            ));
        }
        let is_running =
            |stack: &jitlens_model::Stack| functions[profile.frames[stack.frame].function];
        let counts = if with_callees {
            stacks_with(profile, &functions)
        } else {
            profile.stacks.map(is_running)
        };
        let value = measure.share(
            measure
                .samples()
                .filter(|(sample, _)| counts[sample.stack])
                .map(|(_, weight)| weight)
                .sum(),
        );
        let is_label = |stack| {
            profile.functions[profile.frames[profile.stacks[stack].frame].function].kind
                == FunctionKind::Label
        };
        let stackless = measure
            .samples()
            .filter(|(sample, _)| is_label(sample.stack) && sample.activity.is_none());
        refuse_pass_if_unknown(
            value,
            measure.share(stackless.map(|(_, weight)| weight).sum()),
            max,
            "have lost their stack",
        )?;
        let interval = Sampling::of(&measure).map(|sampling| {
            let dispersion =
                sampling.dispersion(&measure, 1, |sample| counts[sample.stack].then_some(0))[0];
            wilson_interval(value, sampling.samples / dispersion)
        });
        let notes = measure.notes();
        self.notes.extend(notes);
        Ok(Reading { value, interval, details: Vec::new() })
    }

    /// What a cut file holds can break a limit on a count, but cannot keep one. Nor can a selection
    /// of nothing.
    fn refuse_pass_if_partial(&self, value: f64, max: f64) -> Result<()> {
        let profile = self.profile;
        let is_empty = profile.jit.iter().all(|event| event.function.is_none())
            && profile.tables.values().all(|table| table.rows.is_empty());
        if is_empty && value <= max && !profile.notes.is_empty() {
            return Err(Error::missing("no sample and no compilation is left"));
        }
        match self.profile.losses.iter().find(|loss| loss.kind == LossKind::Cut) {
            Some(loss) if value <= max => {
                Err(Error::missing(format!("{} is cut short, so the count is too low", loss.file))
                    .with_help("let the program end by itself, and record again"))
            }
            _ => Ok(()),
        }
    }

    fn jit_count(&mut self, limit: &Limit) -> Result<Reading> {
        let compiles = compiles(self.profile)?;
        let (count, is_known, details): (_, _, Vec<_>) = match limit.subject {
            Subject::Deopts => {
                let details = compiles
                    .deoptimised
                    .iter()
                    .map(|row| format!("{} in `{}`", row.count, row.function.name));
                (compiles.deopts, compiles.deopts_known, details.take(DETAILS_SHOWN).collect())
            }
            _ => {
                let details = compiles
                    .failures
                    .iter()
                    .map(|row| format!("{} for `{}`", row.count, row.reason));
                (compiles.failed, compiles.failed_known, details.take(DETAILS_SHOWN).collect())
            }
        };
        let value = count as f64;
        if !is_known && value <= limit.max {
            return Err(Error::missing(format!(
                "{} does not record them all",
                self.profile.describe_sources()
            )));
        }
        self.notes.extend(self.profile.notes_on(&[]));
        self.refuse_pass_if_partial(value, limit.max)?;
        Ok(Reading { value, details, interval: None })
    }

    fn findings(&mut self, kind: Option<Kind>, max: f64) -> Result<Reading> {
        let doctor = doctor(self.profile, &self.options.rules)?;
        let is_wanted = |other: Kind| kind.is_none_or(|kind| kind == other);
        let found = doctor.findings.iter().filter(|finding| is_wanted(finding.kind));
        let details: Vec<_> =
            found.map(|finding| format!("{}: {}", finding.kind.name(), finding.headline)).collect();
        let unchecked: Vec<_> =
            doctor.unchecked.iter().filter(|unchecked| is_wanted(unchecked.kind)).collect();
        if details.is_empty() && unchecked.len() == kind.map_or(Kind::ALL.len(), |_| 1) {
            return Err(Error::missing(unchecked[0].reason.clone()));
        }
        self.notes.extend(self.profile.notes_on(&[]));
        self.refuse_pass_if_partial(details.len() as f64, max)?;
        if !unchecked.is_empty() {
            let kinds: Vec<_> = unchecked.iter().map(|unchecked| unchecked.kind.name()).collect();
            self.notes.insert(format!(
                "the input cannot show these findings: {}; `jitlens doctor` says why",
                kinds.join(", ")
            ));
        }
        Ok(Reading { value: details.len() as f64, details, interval: None })
    }

    /// The comparison with the baseline, and its totals.
    fn compared(&self) -> Result<(&Diff, &diff::Change)> {
        let diff = self.diff.as_ref().ok_or_else(|| {
            Error::usage("there is no baseline").with_help("add `--baseline FILE`")
        })?;
        let total = diff
            .total
            .as_ref()
            .filter(|total| total.before.as_f64() > 0.0 && total.after.as_f64() > 0.0);
        total
            .map(|total| (diff, total))
            .ok_or_else(|| Error::missing("the baseline and the run do not both have samples"))
    }

    fn regressions(&mut self) -> Result<Reading> {
        let (diff, total) = self.compared()?;
        let describe = |row: &diff::FunctionChange| {
            let [before, after] = [row.change.before_share, row.change.after_share].map(percent);
            format!("`{}` went from {before} to {after} of the total", row.name.readable())
        };
        let details: Vec<_> =
            diff.functions.iter().filter(|row| row.regression).map(describe).collect();
        let mut notes = diff.notes.clone();
        if total.significant && total.effect > 0.0 {
            let growth = percent(total.effect);
            notes.push(format!(
                "the total grew by {growth}; if both sides did the same work, limit that with \
                 `--max growth=10%`"
            ));
        }
        self.notes.extend(notes);
        Ok(Reading { value: details.len() as f64, details, interval: None })
    }

    fn growth(&self) -> Result<Reading> {
        Ok(Reading { value: self.compared()?.1.effect, ..Reading::default() })
    }
}

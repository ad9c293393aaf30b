//! Reads the value that a limit is about, or says why the input cannot give it.

use std::cell::OnceCell;

use indexmap::IndexSet;
use jitlens_model::{
    Activity, Column, Error, FunctionId, FunctionKind, LossKind, Result, Sample, StackId,
};
use regex::Regex;

use super::change::Baseline;
use super::limit::{Limit, Subject};
use crate::Study;
use crate::checks::{Case, paused};
use crate::questions::compiles::{Compiles, compiles};
use crate::questions::doctor::{Doctor, doctor, is_found_by};
use crate::questions::split::{ActivityShare, Split, split};
use crate::stacks::group_weights::GroupWeights;
use crate::stacks::matching::{functions_matching, stacks_with};
use crate::stacks::measure::Measure;
use crate::stats::wilson_interval;
use crate::study::cpu::Use;
use crate::words::percent;

/// With this much of the weight unknown, a share is too far from the truth to keep a limit that the
/// rest could exceed.
const TOO_MUCH_UNKNOWN: f64 = 0.25;
const DETAILS_SHOWN: usize = 10;

#[derive(Default)]
pub(super) struct Reading {
    pub(super) value: f64,
    pub(super) interval: Option<[f64; 2]>,
    pub(super) details: Vec<String>,
}

pub(super) struct Meter<'a> {
    answers: Answers<'a>,
    notes: IndexSet<String>,
}

/// Each is worked out for the first limit that needs it.
struct Answers<'a> {
    study: &'a Study,
    baseline: Option<&'a Baseline>,
    split: OnceCell<Result<Split>>,
    compiles: OnceCell<Result<Compiles>>,
    doctor: OnceCell<Result<Doctor>>,
}

impl<'a> Answers<'a> {
    fn once<'c, T>(
        &self,
        cell: &'c OnceCell<Result<T>>,
        ask: fn(&Study) -> Result<T>,
    ) -> Result<&'c T> {
        cell.get_or_init(|| ask(self.study)).as_ref().map_err(Clone::clone)
    }

    fn baseline(&self) -> Result<&'a Baseline> {
        self.baseline
            .ok_or_else(|| Error::usage("there is no baseline").with_help("add `--baseline FILE`"))
    }
}

impl<'a> Meter<'a> {
    pub(super) fn new(study: &'a Study, baseline: Option<&'a Baseline>) -> Self {
        let answers = Answers {
            study,
            baseline,
            split: OnceCell::new(),
            compiles: OnceCell::new(),
            doctor: OnceCell::new(),
        };
        Self { answers, notes: IndexSet::new() }
    }

    /// The limits of all that was read.
    pub(super) fn into_notes(self) -> Vec<String> {
        self.notes.into_iter().collect()
    }

    pub(super) fn read(&mut self, limit: &Limit) -> Result<Reading> {
        match &limit.subject {
            Subject::Activity(name) => self.activity(name, limit.max),
            Subject::Own(pattern) | Subject::Total(pattern) => self.function(pattern, limit),
            Subject::Deopts | Subject::Failures => self.jit_count(limit),
            Subject::Findings(kind) => self.findings(*kind, limit.max),
            Subject::Regressions => self.regressions(),
            Subject::Growth => {
                Ok(Reading { value: self.answers.baseline()?.growth()?, ..Reading::default() })
            }
        }
    }

    fn activity(&mut self, name: &str, max: f64) -> Result<Reading> {
        let study = self.answers.study;
        let split = match self.answers.once(&self.answers.split, split) {
            Ok(split) => split,
            Err(error) => return self.pauses(name).ok_or(error),
        };
        let activity = find_activity(split, name)?;
        refuse_idle_rule(study, activity)?;
        if let Some(cpu) = study.cpu()
            && activity.measured
        {
            // A limit is on the program, whatever the recorder adds to a short run.
            let whole = cpu.without_recorder().max(1) as f64;
            let value = (activity.value.as_f64() / whole).min(1.0);
            let unknown = cpu.get(Use::Missed) + cpu.get(Activity::Unattributed);
            if !["missed", "unattributed"].contains(&activity.name.as_str())
                && !sees_all(study, name)
            {
                refuse_pass_if_unknown(
                    value,
                    unknown as f64 / whole,
                    max,
                    "are missed or unattributed",
                )?;
            }
            self.notes.extend(split.notes.iter().cloned());
            return Ok(Reading { value, ..Reading::default() });
        }
        if !activity.measured {
            let (value, origin) = match unsampled_share(study, split, activity, name) {
                Ok(found) => found,
                Err(error) => return self.pauses(name).ok_or(error),
            };
            self.notes
                .insert(format!("the samples cannot show {name}, so its share is from {origin}"));
            return Ok(Reading { value, ..Reading::default() });
        }
        weighty_measure(study)?;
        if let Some(unattributed) = split.activity("unattributed")
            && unattributed.name != activity.name
        {
            refuse_pass_if_unknown(activity.share, unattributed.share, max, "are unattributed")?;
        }
        self.notes.extend(split.notes.iter().cloned());
        Ok(Reading { value: activity.share, interval: activity.interval, details: Vec::new() })
    }

    /// The collector's share by a log of its pauses, if that is the activity and there is one.
    fn pauses(&mut self, activity: &str) -> Option<Reading> {
        if !activity.eq_ignore_ascii_case(Activity::Gc.name()) {
            return None;
        }
        let cost = paused(&Case::new(self.answers.study).ok()?)?;
        self.notes
            .insert(format!("no samples show gc, so its share is from the log: {}", cost.evidence));
        Some(Reading { value: cost.share, ..Reading::default() })
    }

    fn function(&mut self, pattern: &Regex, limit: &Limit) -> Result<Reading> {
        let study = self.answers.study;
        let (profile, measure) = (study.profile(), weighty_measure(study)?);
        let functions = functions_matching(profile, std::slice::from_ref(pattern));
        if !profile.frames.values().any(|frame| functions[frame.function]) {
            return Err(Error::missing("no function matches").with_help(
                "it may have been renamed or inlined; `jitlens top --limit 0` lists the functions",
            ));
        }
        let counts: Column<StackId, bool> = match limit.subject {
            Subject::Total(_) => stacks_with(profile, &functions),
            _ => profile.stacks.map(|stack| functions[profile.frames[stack.frame].function]),
        };
        let mut weight = measure.weight_where(|sample| counts[sample.stack]);
        if matches!(limit.subject, Subject::Total(_)) && measure.is_estimated() {
            weight = total_in_call_graph(study, measure, &functions, weight);
        }
        let value = measure.share(weight);
        let stackless = measure.weight_where(|sample| {
            let leaf = &profile.functions[profile.leaf(sample.stack).function];
            leaf.kind == FunctionKind::Label && sample.activity.is_none()
        });
        refuse_pass_if_unknown(
            value,
            measure.share(stackless),
            limit.max,
            "have lost their stack",
        )?;

        let mut reading = Reading { value, ..Reading::default() };
        if let Some(sampling) = study.sampling() {
            let key_of = |sample: &Sample| counts[sample.stack].then_some(0);
            let dispersion = sampling.dispersion(measure, 1, key_of)[0];
            reading.interval = Some(wilson_interval(value, sampling.samples / dispersion));
        }
        self.notes.extend(measure.notes());
        Ok(reading)
    }

    fn jit_count(&mut self, limit: &Limit) -> Result<Reading> {
        let study = self.answers.study;
        let compiles = self.answers.once(&self.answers.compiles, compiles)?;
        let mut details = Vec::new();
        let (count, is_known) = if matches!(limit.subject, Subject::Deopts) {
            for row in compiles.deoptimised.iter().take(DETAILS_SHOWN) {
                details.push(format!("{} in `{}`", row.count, row.function.name));
            }
            (compiles.deopts, compiles.deopts_known)
        } else {
            for row in compiles.failures.iter().take(DETAILS_SHOWN) {
                details.push(format!("{} for `{}`", row.count, row.reason));
            }
            (compiles.failed, compiles.failed_known)
        };
        let value = count as f64;
        if !is_known && value <= limit.max {
            let sources = study.profile().describe_sources();
            return Err(Error::missing(format!("{sources} does not record them all")));
        }
        self.notes.extend(study.profile().notes_on(&[]));
        refuse_pass_if_partial(study, value, limit.max)?;
        Ok(Reading { value, details, interval: None })
    }

    /// Counts the findings of one kind, or for `None` of any.
    fn findings(&mut self, kind: Option<&str>, max: f64) -> Result<Reading> {
        let study = self.answers.study;
        let doctor = self.answers.once(&self.answers.doctor, doctor)?;
        let is_wanted = |other: &str| kind.is_none_or(|kind| kind == other);
        let found = doctor.findings.iter().filter(|finding| is_wanted(finding.kind));
        let details: Vec<_> = found.map(|it| format!("{}: {}", it.kind, it.headline)).collect();
        let mut unchecked: Vec<_> = doctor.unchecked.iter().collect();
        unchecked.retain(|it| kind.is_none_or(|kind| is_found_by(kind, it.kind)));
        let could_check =
            if kind.is_some() { unchecked.is_empty() } else { doctor.could_check_any() };
        if details.is_empty() && !could_check {
            return Err(Error::missing(unchecked[0].reason.clone()));
        }
        self.notes.extend(study.profile().notes_on(&[]));
        let value = details.len() as f64;
        refuse_pass_if_partial(study, value, max)?;
        if !unchecked.is_empty() {
            let kinds: Vec<_> = unchecked.iter().map(|unchecked| unchecked.kind).collect();
            self.notes.insert(format!(
                "the input cannot show these findings: {}; `jitlens doctor` says why",
                kinds.join(", ")
            ));
        }
        Ok(Reading { value, details, interval: None })
    }

    fn regressions(&mut self) -> Result<Reading> {
        let baseline = self.answers.baseline()?;
        let details = baseline.regressions()?;
        self.notes.extend(baseline.diff.notes.iter().cloned());
        self.notes.extend(baseline.note());
        Ok(Reading { value: details.len() as f64, details, interval: None })
    }
}

/// A call graph knows each function's total, but not how far the totals of several overlap. For
/// that there is only the weight of the `estimated` stacks.
fn total_in_call_graph(
    study: &Study,
    measure: &Measure,
    functions: &Column<FunctionId, bool>,
    estimated: u64,
) -> u64 {
    let groups = study.functions();
    let totals = GroupWeights::of_functions(measure, groups).total;
    let mut matching = IndexSet::new();
    for (id, frame) in study.profile().frames.iter() {
        if functions[frame.function] {
            matching.insert(groups.of_frame[id] as usize);
        }
    }
    let largest = matching.iter().map(|&group| totals[group]).max().unwrap_or(0);
    if matching.len() == 1 { largest } else { largest.max(estimated) }
}

/// A rule of the user's that matches nothing would pass for ever.
fn refuse_idle_rule(study: &Study, activity: &ActivityShare) -> Result<()> {
    let is_users = study.rules().of_user().iter().any(|rule| rule.activity == activity.name);
    let is_vms =
        study.vms().iter().any(|vm| vm.rules.iter().any(|it| it.activity == activity.name));
    if is_users && !is_vms && activity.share == 0.0 {
        return Err(Error::missing("its rule matches no sample").with_help(
            "a function may have been renamed or inlined; `jitlens top --limit 0` lists them",
        ));
    }
    Ok(())
}

/// Whether the VM does all of an activity on threads of its own, whose CPU time is known whatever
/// the samples miss.
fn sees_all(study: &Study, activity: &str) -> bool {
    let Some(vm) = study.vm() else { return false };
    vm.rules.iter().any(|it| it.activity.eq_ignore_ascii_case(activity) && !it.thread.is_empty())
}

fn weighty_measure(study: &Study) -> Result<&Measure> {
    let measure = study.measure()?;
    if measure.total == 0 {
        return Err(Error::missing("there are no samples with any weight"));
    }
    Ok(measure)
}

fn find_activity<'a>(split: &'a Split, name: &str) -> Result<&'a ActivityShare> {
    if let Some(found) = split.activities.iter().find(|it| it.name.eq_ignore_ascii_case(name)) {
        return Ok(found);
    }
    let names: Vec<_> = split.activities.iter().map(|activity| activity.name.as_str()).collect();
    Err(Error::usage("there is no such activity or count").with_help(format!(
        "the activities are {}; for a function, write `self:NAME` or `total:NAME`",
        names.join(", ")
    )))
}

/// The share of an activity that the samples cannot show, and the records that it is from.
fn unsampled_share<'a>(
    study: &Study,
    split: &'a Split,
    activity: &ActivityShare,
    name: &str,
) -> Result<(f64, &'a str)> {
    // With weight of its own, some files show it and others do not, and neither figure covers both.
    if activity.share == 0.0 {
        for cost in split.unsampled.iter().filter(|cost| cost.activity == activity.name) {
            if let Some(share) = cost.share {
                return Ok((share, &cost.origin));
            }
        }
    }
    if split.vms.is_empty() {
        return Err(Error::missing("no VM was recognised, and no rule names it")
            .with_help(format!("give `--rule {name}=REGEX`")));
    }
    Err(Error::missing(format!("{} never shows it", study.profile().describe_sources()))
        .with_help("`perf record -g` samples all of a VM's threads"))
}

/// `unknown` is the share of the samples of which it cannot be told whether they count.
fn refuse_pass_if_unknown(value: f64, unknown: f64, max: f64, why: &str) -> Result<()> {
    if unknown >= TOO_MUCH_UNKNOWN && (value..value + unknown).contains(&max) {
        return Err(Error::missing(format!("{} of the samples {why}", percent(unknown)))
            .with_help("`jitlens split` says why, and how to record better stacks"));
    }
    Ok(())
}

/// What a cut file holds can exceed a limit on a count, but cannot keep one. Nor can a selection of
/// nothing.
fn refuse_pass_if_partial(study: &Study, value: f64, max: f64) -> Result<()> {
    if value > max {
        return Ok(());
    }
    let profile = study.profile();
    let is_empty = profile.jit.iter().all(|event| event.function.is_none())
        && profile.tables.values().all(|table| table.rows.is_empty());
    if is_empty && profile.is_filtered() {
        return Err(Error::missing("no sample and no compilation is left"));
    }
    if let Some(cut) = profile.losses.iter().find(|loss| loss.kind == LossKind::Cut) {
        return Err(Error::missing(format!("{} is cut short, so the count is too low", cut.file))
            .with_help("let the program end by itself, and record again"));
    }
    Ok(())
}

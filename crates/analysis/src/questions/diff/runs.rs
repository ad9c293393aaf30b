//! Puts several runs on one footing: one metric, and one numbering of their functions.

use std::sync::OnceLock;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jitlens_link::match_functions;
use jitlens_model::{
    Amount, Basis, Column, Error, FrameId, FunctionKind, Metric, Result, Sample, StackId, Unit,
};
use jitlens_vm::key::FunctionKey;
use jitlens_vm::labels::UNKNOWN;

use super::weights::Weights;
use crate::Study;
use crate::stacks::groups::Name;
use crate::stacks::measure::{Measure, common_metrics};
use crate::stacks::walk::{Children, with_callees};
use crate::stats::Sampling;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Before,
    After,
}

pub(super) struct Run<'a> {
    /// Its place in [`Runs::all`].
    pub(super) index: usize,
    pub(super) side: Side,
    pub(super) study: &'a Study,
    /// The metric that all runs have, which need not be the study's own.
    pub(super) measure: Measure,
    pub(super) sampling: Option<Sampling>,
    pub(super) function_of: Column<FrameId, u32>,
    pub(super) weights: Weights,
}

/// One function of the comparison.
#[derive(Clone)]
pub(super) struct Matched {
    pub(super) name: Name,
    /// The most functions of any one run that it stands for.
    pub(super) members: usize,
}

pub(super) struct Runs<'a> {
    /// Those before, then those after.
    pub(super) all: Vec<Run<'a>>,
    pub(super) functions: Vec<Matched>,
    /// What the weights measure.
    pub(super) metric: Metric,
    /// Whether that is the CPU time that was really used.
    pub(super) is_cpu_time: bool,
    pub(super) notes: Vec<String>,
    totals: OnceLock<Vec<Vec<f64>>>,
}

impl Run<'_> {
    pub(super) fn total(&self) -> f64 {
        self.weights.total
    }

    /// Each sample, with its weight in the comparison's metric.
    pub(super) fn samples(&self) -> impl Iterator<Item = (&Sample, f64)> {
        let weigh = |(sample, raw)| (sample, self.weights.of_sample(self.study, sample, raw));
        self.measure.samples().map(weigh)
    }

    /// The weight of one sample, or 0 if the metric has no sampling error.
    pub(super) fn sample_weight(&self) -> f64 {
        let Some(sampling) = &self.sampling else { return 0.0 };
        self.weights.unit * self.measure.total as f64 / sampling.samples
    }

    /// Whether a weight is at least this many samples. Without sampling, a small share stands in.
    pub(super) fn has_samples(&self, samples: f64, weight: f64) -> bool {
        let each = self.sample_weight();
        let least = if each > 0.0 { samples * each } else { 0.005 * self.total() };
        weight > 0.0 && weight >= least
    }

    /// The weight at or under each stack.
    pub(super) fn total_by_stack(&self) -> Column<StackId, f64> {
        with_callees(self.measure.profile(), self.weights.by_stack.clone())
    }

    fn total_by_own_function(&self, functions: usize) -> Vec<f64> {
        let (ownership, unit) = (self.study.ownership(), self.weights.unit);
        // The walk adds integers, so the weights go back to their raw unit.
        let raw = self.total_by_stack().map(|weight| (weight / unit).round() as u64);
        let key_of = |stack| {
            (ownership.nearest_own(stack) == Some(stack)).then(|| self.function_of_stack(stack))
        };
        let children = Children::new(self.measure.profile(), &raw);
        let totals = children.once_a_stack(&raw, functions, key_of);
        totals.into_iter().map(|total| total as f64 * unit).collect()
    }

    pub(super) fn function_of_stack(&self, stack: StackId) -> usize {
        self.function_of[self.measure.profile().stacks[stack].frame] as usize
    }
}

impl<'a> Runs<'a> {
    pub(super) fn new(before: &[&'a Study], after: &[&'a Study]) -> Result<Self> {
        let studies = [before, after].concat();
        let (measures, note) = measures(&studies)?;
        let cpu_times = note.is_none().then(|| cpu_times(&studies, &measures)).flatten();
        let is_cpu_time = cpu_times.is_some();
        let weights =
            cpu_times.unwrap_or_else(|| measures.iter().map(Weights::as_measured).collect());
        let metric = if is_cpu_time {
            Metric::new("CPU time", Unit::Nanoseconds, Basis::Sampled)
        } else {
            measures[measures.len() - 1].metric.clone()
        };
        let (left, right) = (Keys::of(before), Keys::of(after));
        let notes = Vec::from_iter(note);
        let (all, functions, totals) = Default::default();
        let mut runs = Self { all, functions, metric, is_cpu_time, notes, totals };

        let mut function_of_left = vec![0; left.keys.len()];
        let mut function_of_right = vec![0; right.keys.len()];
        for (function, found) in (0..).zip(match_functions(&left.keys, &right.keys)) {
            for &key in &found.left {
                function_of_left[key] = function;
            }
            for &key in &found.right {
                function_of_right[key] = function;
            }
            let name = match found.right.first() {
                Some(&key) => right.origins[key].name(),
                None => left.origins[found.left[0]].name(),
            };
            runs.functions.push(Matched { name, members: 0 });
        }

        let mut measures = measures.into_iter().zip(weights);
        let sides = [
            (Side::Before, before, left, function_of_left),
            (Side::After, after, right, function_of_right),
        ];
        for (side, studies, keys, function_of_key) in sides {
            for (&study, key_of_group) in studies.iter().zip(keys.of_groups) {
                let functions: Vec<_> =
                    key_of_group.iter().map(|&it| function_of_key[it]).collect();
                let (measure, weights) = measures.next().expect("each run has one");
                runs.add(side, study, measure, weights, &functions);
            }
        }
        Ok(runs)
    }

    fn add(
        &mut self,
        side: Side,
        study: &'a Study,
        measure: Measure,
        weights: Weights,
        function_of_group: &[u32],
    ) {
        let (profile, groups) = (study.profile(), study.functions());
        let mut members = vec![0; self.functions.len()];
        for &function in function_of_group {
            members[function as usize] += 1;
        }
        for (function, members) in self.functions.iter_mut().zip(members) {
            function.members = function.members.max(members);
        }
        let function_of = groups.of_frame.map(|&group| function_of_group[group as usize]);
        for (id, frame) in profile.frames.iter() {
            // One of a module's many addresses must not name them all.
            let function = &mut self.functions[function_of[id] as usize];
            let is_address = profile.functions[frame.function].kind == FunctionKind::Unknown;
            if is_address && function.name.name.starts_with("0x") {
                function.name.name = UNKNOWN.to_owned();
                function.members = 1;
            }
        }
        let (index, sampling) = (self.all.len(), Sampling::of(&measure));
        self.all.push(Run { index, side, study, measure, sampling, function_of, weights });
    }

    /// For each run, the weight under each function that is the user's own, and 0 for the others.
    pub(super) fn totals(&self) -> &[Vec<f64>] {
        let of_run = |run: &Run<'_>| run.total_by_own_function(self.functions.len());
        self.totals.get_or_init(|| self.all.iter().map(of_run).collect())
    }

    pub(super) fn side(&self, side: Side) -> &[Run<'a>] {
        let first_after = self.all.partition_point(|run| run.side == Side::Before);
        match side {
            Side::Before => &self.all[..first_after],
            Side::After => &self.all[first_after..],
        }
    }

    /// The mean over the runs of one side.
    pub(super) fn mean(&self, side: Side, value: impl Fn(&Run<'a>) -> f64) -> f64 {
        let runs = self.side(side);
        runs.iter().map(value).sum::<f64>() / runs.len() as f64
    }

    /// The means before and after.
    pub(super) fn means(&self, value: impl Fn(&Run<'a>) -> f64) -> [f64; 2] {
        [self.mean(Side::Before, &value), self.mean(Side::After, &value)]
    }

    /// One side alone cannot show how much the other varies.
    pub(super) fn has_several_a_side(&self) -> bool {
        self.side(Side::Before).len() > 1 && self.side(Side::After).len() > 1
    }

    /// The degrees of freedom of a spread about each side's mean.
    pub(super) fn degrees(&self) -> f64 {
        self.all.len() as f64 - 2.0
    }

    /// The variance of the mean after less the mean before, given that of one run.
    pub(super) fn variance_of_difference(&self, of_one_run: f64) -> f64 {
        let (before, after) = (self.side(Side::Before).len(), self.side(Side::After).len());
        of_one_run / before as f64 + of_one_run / after as f64
    }

    /// A mean as an amount, with a decimal place more than the weights have if there are several
    /// runs a side, and as many fewer as it takes to fit.
    pub(super) fn amount(&self, value: f64) -> Amount {
        if self.is_cpu_time {
            return Amount::new(value.round() as u64, 0);
        }
        let most = self.all.iter().map(|run| run.measure.decimals()).max().unwrap_or(0);
        let most = most + u8::from(self.all.len() > 2);
        let scaled = |decimals: u8| (value * 10f64.powi(decimals.into())).round();
        let decimals = (0..=most).rfind(|&it| scaled(it) < u64::MAX as f64).unwrap_or(0);
        Amount::new(scaled(decimals) as u64, decimals)
    }
}

/// `None` unless it is known for every run.
fn cpu_times(studies: &[&Study], measures: &[Measure]) -> Option<Vec<Weights>> {
    studies.iter().zip(measures).map(|(study, it)| Weights::as_cpu_time(study, it)).collect()
}

/// One side's distinct functions.
struct Keys<'a> {
    keys: Vec<FunctionKey>,
    /// For each key.
    origins: Vec<Origin<'a>>,
    /// For each run, the index of each of its groups' keys.
    of_groups: Vec<Vec<usize>>,
}

/// The first run and group that has a key.
struct Origin<'a> {
    study: &'a Study,
    group: u32,
}

impl Origin<'_> {
    fn name(&self) -> Name {
        self.study.functions().name(self.group)
    }
}

impl<'a> Keys<'a> {
    fn of(studies: &[&'a Study]) -> Self {
        let mut distinct = IndexMap::<FunctionKey, Origin<'_>, RandomState>::default();
        let mut of_groups = Vec::new();
        for &study in studies {
            let (profile, groups) = (study.profile(), study.functions());
            distinct.reserve(groups.count());
            let mut key_of_group = vec![None; groups.count()];
            for (id, frame) in profile.frames.iter() {
                let group = groups.of_frame[id];
                if key_of_group[group as usize].is_some() {
                    continue;
                }
                let mut key = FunctionKey::of(profile, frame.function);
                // A group holds all overloads whose signature is not part of the name.
                if profile.functions[frame.function].signature.is_some() {
                    key.signature = None;
                }
                let entry = distinct.entry(key);
                key_of_group[group as usize] = Some(entry.index());
                entry.or_insert(Origin { study, group });
            }
            of_groups.push(key_of_group.into_iter().flatten().collect());
        }
        let (keys, origins) = distinct.into_iter().unzip();
        Self { keys, origins, of_groups }
    }
}

/// Each run's default if they agree, else the first metric that all have, else defaults that at
/// least share a unit. The note says which, unless they agree.
fn measures(studies: &[&Study]) -> Result<(Vec<Measure>, Option<String>)> {
    let defaults = studies.iter().map(|study| study.measure_named(study.picked_metric()));
    let defaults: Vec<Measure> = defaults.collect::<Result<_>>()?;
    let first = &defaults[0].metric;
    let Some(other) = defaults.iter().find(|other| !other.metric.adds_to(first)) else {
        return Ok((defaults, None));
    };
    let differ = format!("the runs measure `{}` and `{}`", first.name, other.metric.name);

    let mut common = common_metrics(studies[0].profile());
    for study in studies {
        let own = common_metrics(study.profile());
        common.retain(|metric| own.iter().any(|own| own.adds_to(metric)));
    }
    if let Some(Metric { name, .. }) = common.first() {
        let measures = studies.iter().map(|study| study.measure_named(Some(name)));
        let note = format!("{differ}, so they are compared by `{name}`, which all have");
        return Ok((measures.collect::<Result<_>>()?, Some(note)));
    }
    if defaults.iter().all(|measure| measure.metric.unit == Unit::Nanoseconds) {
        return Ok((defaults, Some(format!("{differ}; both are times, and are compared as such"))));
    }
    Err(Error::usage(format!("{differ}, which cannot be compared"))
        .with_help("record both sides in the same way"))
}

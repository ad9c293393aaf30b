//! Puts several runs on one footing: one metric, and one numbering of their functions.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jitlens_link::match_functions;
use jitlens_model::{Amount, Column, Error, FrameId, FunctionKind, Metric, Result, StackId, Unit};
use jitlens_vm::key::FunctionKey;
use jitlens_vm::labels::UNKNOWN;

use crate::Study;
use crate::stacks::group_weights::GroupWeights;
use crate::stacks::groups::Name;
use crate::stacks::measure::{Measure, common_metrics};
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
    /// Each function's own weight, in the metric's unit.
    pub(super) own: Vec<f64>,
}

/// One function of the comparison.
pub(super) struct Matched {
    pub(super) name: Name,
    /// The most functions of any one run that it stands for.
    pub(super) members: usize,
}

pub(super) struct Runs<'a> {
    /// Those before, then those after.
    pub(super) all: Vec<Run<'a>>,
    pub(super) functions: Vec<Matched>,
    pub(super) notes: Vec<String>,
}

impl Run<'_> {
    pub(super) fn total(&self) -> f64 {
        self.measure.amount(self.measure.total).as_f64()
    }

    pub(super) fn function_of_stack(&self, stack: StackId) -> usize {
        self.function_of[self.measure.profile().stacks[stack].frame] as usize
    }
}

impl<'a> Runs<'a> {
    pub(super) fn new(before: &[&'a Study], after: &[&'a Study]) -> Result<Self> {
        let (measures, note) = measures(&[before, after].concat())?;
        let (left, right) = (Keys::of(before), Keys::of(after));
        let mut runs = Self { all: Vec::new(), functions: Vec::new(), notes: Vec::from_iter(note) };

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

        let mut measures = measures.into_iter();
        let sides = [
            (Side::Before, before, left, function_of_left),
            (Side::After, after, right, function_of_right),
        ];
        for (side, studies, keys, function_of_key) in sides {
            for (&study, key_of_group) in studies.iter().zip(keys.of_groups) {
                let functions: Vec<_> =
                    key_of_group.iter().map(|&it| function_of_key[it]).collect();
                runs.add(side, study, measures.next().expect("each run has one"), &functions);
            }
        }
        Ok(runs)
    }

    fn add(&mut self, side: Side, study: &'a Study, measure: Measure, function_of_group: &[u32]) {
        let (profile, groups) = (study.profile(), study.functions());
        let mut own = vec![0.0; self.functions.len()];
        let mut members = vec![0; self.functions.len()];
        for (&function, weight) in function_of_group.iter().zip(GroupWeights::own(&measure, groups))
        {
            own[function as usize] += measure.amount(weight).as_f64();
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
        self.all.push(Run { index, side, study, measure, sampling, function_of, own });
    }

    pub(super) fn side(&self, side: Side) -> &[Run<'a>] {
        let first_after = self.all.partition_point(|run| run.side == Side::Before);
        match side {
            Side::Before => &self.all[..first_after],
            Side::After => &self.all[first_after..],
        }
    }

    pub(super) fn metric(&self) -> &Metric {
        &self.all[self.all.len() - 1].measure.metric
    }

    /// The mean over the runs of one side.
    pub(super) fn mean(&self, side: Side, value: impl Fn(&Run<'a>) -> f64) -> f64 {
        let runs = self.side(side);
        runs.iter().map(value).sum::<f64>() / runs.len() as f64
    }

    /// A mean as an amount, with a decimal place more than the weights have if there are several
    /// runs a side, and as many fewer as it takes to fit.
    pub(super) fn amount(&self, value: f64) -> Amount {
        let most = self.all.iter().map(|run| run.measure.decimals()).max().unwrap_or(0);
        let most = most + u8::from(self.all.len() > 2);
        let scaled = |decimals: u8| (value * 10f64.powi(decimals.into())).round();
        let decimals = (0..=most).rfind(|&it| scaled(it) < u64::MAX as f64).unwrap_or(0);
        Amount::new(scaled(decimals) as u64, decimals)
    }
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

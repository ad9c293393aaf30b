//! Puts several runs on one footing: one metric, and one numbering of their functions.

use indexmap::IndexMap;
use jitlens_link::match_functions;
use jitlens_model::{Amount, Column, Error, FrameId, FunctionKind, Metric, Profile, Result};
use jitlens_vm::key::FunctionKey;

use crate::groups::{By, Groups, Name};
use crate::measure::{Measure, common_metrics};
use crate::top::GroupWeights;

pub(super) struct Run<'a> {
    pub(super) measure: Measure<'a>,
    pub(super) is_after: bool,
    pub(super) function_of: Column<FrameId, u32>,
    /// Each function's own weight, in the metric's unit.
    pub(super) own: Vec<f64>,
}

pub(super) struct Runs<'a> {
    /// Those before, then those after.
    pub(super) runs: Vec<Run<'a>>,
    /// Each function's name, and how many of one run's functions it stands for.
    pub(super) functions: Vec<(Name, usize)>,
    pub(super) notes: Vec<String>,
}

/// One side's distinct keys, each with the first run and group that has it.
type Keys = IndexMap<FunctionKey, (usize, u32), foldhash::fast::RandomState>;

impl<'a> Runs<'a> {
    pub(super) fn new(before: &[&'a Profile], after: &[&'a Profile]) -> Result<Self> {
        let profiles = [before, after].concat();
        let (measures, note) = measures(&profiles)?;
        let groups: Vec<_> =
            profiles.iter().map(|profile| Groups::new(profile, By::Function)).collect();
        let side_of = |run: usize| usize::from(run >= before.len());

        let mut keys = [Keys::default(), Keys::default()];
        let mut key_of_group = Vec::new();
        for (run, groups) in groups.iter().enumerate() {
            keys[side_of(run)].reserve(groups.count());
            let mut numbers = vec![None; groups.count()];
            for (id, frame) in profiles[run].frames.iter() {
                numbers[groups.of_frame[id] as usize].get_or_insert_with(|| {
                    let mut key = FunctionKey::of(profiles[run], frame.function);
                    // A group holds all overloads whose signature is not part of the name.
                    key.signature
                        .take_if(|_| profiles[run].functions[frame.function].signature.is_some());
                    let entry = keys[side_of(run)].entry(key);
                    let number = entry.index();
                    entry.or_insert((run, groups.of_frame[id]));
                    number
                });
            }
            key_of_group.push(numbers.into_iter().flatten().collect::<Vec<_>>());
        }

        let [(left, left_groups), (right, right_groups)]: [(Vec<_>, Vec<_>); 2] =
            keys.map(|keys| keys.into_iter().unzip());
        let mut function_of_key = [vec![0; left.len()], vec![0; right.len()]];
        let mut functions = Vec::new();
        for (number, found) in (0..).zip(match_functions(&left, &right)) {
            found.left.iter().for_each(|&key| function_of_key[0][key] = number);
            found.right.iter().for_each(|&key| function_of_key[1][key] = number);
            let (run, group) = found
                .right
                .first()
                .map_or_else(|| left_groups[found.left[0]], |&key| right_groups[key]);
            functions.push((groups[run].name(group), 0));
        }

        let mut runs = Vec::new();
        for (run, measure) in measures.into_iter().enumerate() {
            let function_of_group =
                |group: usize| function_of_key[side_of(run)][key_of_group[run][group]];
            let (mut own, mut members) = (vec![0.0; functions.len()], vec![0; functions.len()]);
            for (group, weight) in GroupWeights::own(&measure, &groups[run]).into_iter().enumerate()
            {
                let function = function_of_group(group) as usize;
                own[function] += measure.amount(weight).as_f64();
                members[function] += 1;
                functions[function].1 = functions[function].1.max(members[function]);
            }
            let function_of = groups[run].of_frame.map(|&group| function_of_group(group as usize));
            for (id, frame) in measure.profile.frames.iter() {
                // One of a module's many addresses must not name them all.
                let (name, members) = &mut functions[function_of[id] as usize];
                if measure.profile.functions[frame.function].kind == FunctionKind::Unknown
                    && name.name.starts_with("0x")
                {
                    (name.name, *members) = (jitlens_vm::labels::UNKNOWN.to_owned(), 1);
                }
            }
            runs.push(Run { measure, is_after: side_of(run) == 1, function_of, own });
        }
        Ok(Self { runs, functions, notes: note.into_iter().collect() })
    }

    /// The same runs before `--focus` and `--ignore`, if either was given.
    pub(super) fn unfocused(&self) -> Option<Self> {
        let side = |is_after| {
            let runs = self.runs.iter().filter(|run| run.is_after == is_after);
            runs.map(|run| run.measure.profile.unfocused.as_deref()).collect::<Option<Vec<_>>>()
        };
        Self::new(&side(false)?, &side(true)?).ok()
    }

    pub(super) fn metric(&self) -> &'a Metric {
        self.runs[self.runs.len() - 1].measure.metric
    }

    /// The mean over the runs of one side.
    pub(super) fn mean(&self, is_after: bool, value: impl Fn(usize, &Run<'_>) -> f64) -> f64 {
        let side = || self.runs.iter().enumerate().filter(|(_, run)| run.is_after == is_after);
        side().map(|(index, run)| value(index, run)).sum::<f64>() / side().count() as f64
    }

    /// A mean as an amount, with a decimal place more than the weights have if there are several
    /// runs.
    pub(super) fn amount(&self, value: f64) -> Amount {
        let columns = self.runs.iter().flat_map(|run| &run.measure.columns);
        let decimals = columns.map(|(_, column)| column.decimals).max().unwrap_or(0)
            + u8::from(self.runs.len() > 2);
        let scaled = |decimals: u8| (value * 10f64.powi(decimals.into())).round();
        let decimals =
            (0..=decimals).rfind(|&decimals| scaled(decimals) < u64::MAX as f64).unwrap_or(0);
        Amount::new(scaled(decimals) as u64, decimals)
    }
}

impl Run<'_> {
    pub(super) fn total(&self) -> f64 {
        self.measure.amount(self.measure.total).as_f64()
    }
}

/// Each run's default if they agree, else the first metric that all have, else defaults that at
/// least share a unit.
fn measures<'a>(profiles: &[&'a Profile]) -> Result<(Vec<Measure<'a>>, Option<String>)> {
    let in_each = |name| {
        profiles.iter().map(|profile| Measure::named(profile, name)).collect::<Result<Vec<_>>>()
    };
    let defaults =
        profiles.iter().map(|profile| Measure::of(profile)).collect::<Result<Vec<_>>>()?;
    let Some(other) = defaults.iter().find(|other| !other.metric.adds_to(defaults[0].metric))
    else {
        return Ok((defaults, None));
    };
    let differ =
        format!("the runs measure `{}` and `{}`", defaults[0].metric.name, other.metric.name);
    let is_in_all = |metric: &&Metric| {
        profiles.iter().all(|profile| common_metrics(profile).iter().any(|m| m.adds_to(metric)))
    };
    if let Some(common) = common_metrics(profiles[0]).into_iter().find(is_in_all) {
        let note = format!("{differ}, so they are compared by `{}`, which all have", common.name);
        return Ok((in_each(Some(&common.name))?, Some(note)));
    }
    if defaults.iter().all(|measure| measure.metric.unit == jitlens_model::Unit::Nanoseconds) {
        return Ok((defaults, Some(format!("{differ}; both are times, and are compared as such"))));
    }
    Err(Error::usage(format!("{differ}, which cannot be compared"))
        .with_help("record both sides in the same way"))
}

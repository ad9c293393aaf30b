//! Trouble with what the VM itself costs: collecting and compiling.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jitlens_model::{
    Activity, Basis, Column, FunctionId, FunctionKind, Nanos, Result, Sample, StackId,
};

use super::methods::is_library;
use super::{Case, Finding, Kind, NEEDS_SAMPLES, Outcome, remedies};
use crate::measure::Measure;
use crate::split::{Classifier, Split, split};
use crate::words::{duration, percent};
use jitlens_vm::Rules;

pub(super) const SECOND: Nanos = 1_000_000_000;
const GC_SHARE: f64 = 0.2;
const COMPILE_SHARE: f64 = 0.3;
/// Less than this is start-up, whatever its share.
const LEAST_SAMPLES: f64 = 200.0;
const LEAST_TIME: Nanos = SECOND / 5;
/// A VM that warms up compiles hard for its first seconds, and a shorter run is all warm-up.
pub(super) const WARM_UP: Nanos = 10 * SECOND;
/// The part of a cost for which one function is named as guilty.
const GUILTY_SHARE: f64 = 0.5;

pub(super) struct Costs<'a> {
    case: &'a Case<'a>,
    rules: &'a Rules,
    split: Option<Split>,
}

/// One activity's share of the run.
struct Cost {
    share: f64,
    /// Whether there is enough of it to judge by.
    is_solid: bool,
    is_sampled: bool,
    evidence: String,
}

impl<'a> Costs<'a> {
    pub(super) fn new(case: &'a Case<'a>, rules: &'a Rules) -> Result<Self> {
        Ok(Self {
            case,
            rules,
            split: case.measure.as_ref().map(|_| split(case.profile, rules)).transpose()?,
        })
    }

    fn vm(&self) -> &str {
        let recognised = self.split.iter().flat_map(|split| &split.vms).map(String::as_str);
        // A host such as PostgreSQL comes with LLVM, and has the more useful switches.
        recognised.min_by_key(|&vm| vm == "LLVM").unwrap_or_else(|| self.case.vm(None))
    }

    fn cost(&self, activity: Activity) -> Result<Cost, &'static str> {
        let unseen =
            if self.split.is_some() { "the samples do not show that work" } else { NEEDS_SAMPLES };
        self.sampled(activity).or_else(|| self.recorded(activity)).ok_or(unseen)
    }

    fn sampled(&self, activity: Activity) -> Option<Cost> {
        // A timed trace holds only the kinds of work that were traced, so its total is not the run.
        let split = self.split.as_ref().filter(|split| split.metric.basis != Basis::Timed)?;
        let of_all = split.activity(activity.name()).filter(|it| it.measured)?.share;
        let idle = split.activity(Activity::Idle.name()).map_or(0.0, |idle| idle.share);
        let share = (of_all / (1.0 - idle).max(f64::MIN_POSITIVE)).min(1.0);
        let which = if idle > 0.0 { " that are not idle" } else { "" };
        Some(Cost {
            share,
            is_solid: self.case.samples.is_none_or(|samples| samples * of_all >= LEAST_SAMPLES),
            is_sampled: true,
            evidence: format!("it is {} of the samples{which}", percent(share)),
        })
    }

    /// From the file's other records, for a profiler that never samples this work.
    fn recorded(&self, activity: Activity) -> Option<Cost> {
        let costs = self.case.profile.sources.iter().flat_map(|source| &source.unsampled);
        let mut costs = costs
            .filter(|cost| cost.activity == activity && cost.out_of.is_some_and(|whole| whole > 0))
            .peekable();
        let origin = &costs.peek()?.origin;
        let (time, whole) = costs.fold((0, 0), |(time, whole): (Nanos, Nanos), cost| {
            (time.saturating_add(cost.time), whole.saturating_add(cost.out_of.unwrap_or(0)))
        });
        Some(Cost {
            share: (time as f64 / whole as f64).clamp(0.0, 1.0),
            is_solid: time >= LEAST_TIME,
            is_sampled: false,
            evidence: format!("{} of {}: {origin}", duration(time), duration(whole)),
        })
    }

    fn finding(&self, kind: Kind, work: &str, cost: Cost) -> Finding {
        let headline = format!("{work} takes {} of the time", percent(cost.share));
        Finding {
            share: Some(cost.share),
            ..Finding::new(kind, headline, vec![cost.evidence], remedies::of(kind, self.vm()))
        }
    }

    pub(super) fn collecting(&self) -> Outcome {
        let cost = self.cost(Activity::Gc)?;
        if cost.share < GC_SHARE || !cost.is_solid {
            return Ok(Vec::new());
        }
        let profile = self.case.profile;
        let suspect = match (Measure::named(profile, Some("alloc")), &self.case.measure) {
            (Ok(bytes), _) => {
                heaviest(&bytes, |_| true).map(|found| (found, "allocates", "the bytes"))
            }
            (_, Some(measure)) if cost.is_sampled => {
                let classifier = Classifier::new(profile, self.rules);
                let found = heaviest(measure, |sample| {
                    classifier.of_sample(sample) == Activity::Gc as usize
                });
                found.map(|found| (found, "is the caller in", "the collector's samples"))
            }
            _ => None,
        };
        let mut finding = self.finding(Kind::GcHeavy, "Collecting garbage", cost);
        if let Some(((function, share), verb, whole)) =
            suspect.filter(|((_, share), ..)| *share >= GUILTY_SHARE)
        {
            finding.headline += &format!(", mostly for {}", profile.name(function));
            finding.evidence.push(format!(
                "{} {verb} {} of {whole}",
                profile.name(function),
                percent(share)
            ));
            finding = finding.blaming(profile, function);
        }
        Ok(vec![finding])
    }

    pub(super) fn compiling(&self, notes: &mut Vec<String>) -> Outcome {
        let cost = self.cost(Activity::Compile)?;
        if cost.share < COMPILE_SHARE || !cost.is_solid {
            return Ok(Vec::new());
        }
        let warms_up =
            ["HotSpot", "OpenJ9", "V8", ".NET", "PyPy", "Ruby", "LuaJIT"].contains(&self.vm());
        // With no times, the usual sample a millisecond stands in.
        let length =
            self.case.length().or(self.case.samples.map(|samples| (samples * 1e6) as Nanos));
        if warms_up && length.is_none_or(|length| length < WARM_UP) {
            let share = percent(cost.share);
            notes.push(format!(
                "compiling takes {share} of the time, which is usual in a run of under 10 s"
            ));
            return Ok(Vec::new());
        }
        Ok(vec![self.finding(Kind::CompileHeavy, "Compiling", cost)])
    }
}

/// The program's function that is nearest the leaf in most of the wanted samples, and its share of
/// them.
fn heaviest(
    measure: &Measure<'_>,
    is_wanted: impl Fn(&Sample) -> bool,
) -> Option<(FunctionId, f64)> {
    let profile = measure.profile;
    let mut nearest = Column::<StackId, Option<FunctionId>>::default();
    for stack in profile.stacks.values() {
        let function = profile.frames[stack.frame].function;
        let is_own = profile.functions[function].kind == FunctionKind::Managed
            && !is_library(profile.name(function));
        nearest.push(is_own.then_some(function).or_else(|| nearest[stack.parent?]));
    }
    let mut weights = BTreeMap::<_, u64>::new();
    for (sample, weight) in measure.samples().filter(|(sample, _)| is_wanted(sample)) {
        *weights.entry(nearest[sample.stack]).or_default() += weight;
    }
    let total: u64 = weights.values().sum();
    let named = weights.into_iter().filter_map(|(function, weight)| Some((function?, weight)));
    let (function, weight) =
        named.max_by_key(|&(function, weight)| (weight, Reverse(profile.name(function))))?;
    Some((function, weight as f64 / total as f64))
}

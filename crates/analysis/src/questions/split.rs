//! How much is my program, and how much is the VM?

mod answer;
mod blind_spots;
mod by_cpu;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jitlens_model::{
    Activity, Column, FunctionKind, Nanos, Profile, Result, Sample, StackId, TierClass,
};

use crate::Study;
use crate::stacks::classifier::Classifier;
use crate::stacks::measure::Measure;
use crate::stats::{Sampling, wilson_interval};
use crate::study::activities::ActivityWeights;
pub use answer::{ActivityShare, Part, ProcessTime, RuleShare, Split, UnsampledCost};

/// Of the CPU time that was really used where a manifest gives that, else of the samples.
pub fn split(study: &Study) -> Result<Split> {
    let Some(cpu) = study.cpu() else { return split_samples(study) };
    Ok(by_cpu::split(study, cpu, split_samples(study).ok()))
}

/// The split of the study's samples, whatever else is known.
pub fn split_samples(study: &Study) -> Result<Split> {
    Ok(divide(study, study.measure()?, study.activities()?, study.sampling()))
}

/// The split of another metric than the study's own.
pub fn split_of(study: &Study, measure: &Measure) -> Split {
    let weights = ActivityWeights::of(measure, study.classifier());
    divide(study, measure, &weights, Sampling::of(measure).as_ref())
}

fn divide(
    study: &Study,
    measure: &Measure,
    weights: &ActivityWeights,
    sampling: Option<&Sampling>,
) -> Split {
    let classifier = study.classifier();
    let mut notes = blind_spots::notes(study, measure, weights);
    notes.extend(sampling.and_then(Sampling::note));
    let mut vms: Vec<_> = study.vms().iter().map(|vm| vm.id.to_string()).collect();
    vms.sort();
    vms.dedup();
    Split {
        metric: measure.metric.clone(),
        total: measure.amount(measure.total),
        vms,
        activities: activities(measure, classifier, weights, sampling),
        tiers: tiers(measure, classifier),
        kernel: kernel(measure),
        rules: rules(measure, classifier, weights),
        unsampled: unsampled(study.profile()),
        processes: Vec::new(),
        notes,
    }
}

fn activities(
    measure: &Measure,
    classifier: &Classifier,
    weights: &ActivityWeights,
    sampling: Option<&Sampling>,
) -> Vec<ActivityShare> {
    let mut rows = Vec::new();
    for (index, name) in classifier.activities().into_iter().enumerate() {
        let weight = weights.by_activity[index];
        rows.push(ActivityShare {
            name: name.to_owned(),
            value: measure.amount(weight),
            share: measure.share(weight),
            interval: None,
            measured: weights.is_measured[index],
        });
    }
    if let Some(sampling) = sampling {
        let key_of = |sample: &Sample| Some(classifier.of_sample(sample));
        let dispersions = sampling.dispersion(measure, rows.len(), key_of);
        for (row, dispersion) in rows.iter_mut().zip(dispersions) {
            if row.measured {
                row.interval = Some(wilson_interval(row.share, sampling.samples / dispersion));
            }
        }
    }
    rows
}

fn rules(measure: &Measure, classifier: &Classifier, weights: &ActivityWeights) -> Vec<RuleShare> {
    let names = classifier.activities();
    let mut claims: Vec<_> = classifier.claims.iter().zip(&weights.by_claim).collect();
    claims.retain(|&(claim, &weight)| weight > 0 || claim.is_users());
    claims.sort_by_key(|&(claim, &weight)| (Reverse(weight), claim.activity, &claim.text));
    let mut rows = Vec::new();
    for (claim, &weight) in claims {
        rows.push(RuleShare {
            activity: names[claim.activity].to_owned(),
            rule: format!("{} {}", claim.subject, claim.text).trim_start().to_owned(),
            vm: claim.vm.as_ref().map(ToString::to_string),
            value: measure.amount(weight),
            share: measure.share(weight),
        });
    }
    rows
}

fn part(measure: &Measure, name: &str, weight: u64) -> Part {
    Part { name: name.to_owned(), value: measure.amount(weight), share: measure.share(weight) }
}

/// The application's weight by the tier of the frame nearest the leaf that is not the kernel's.
fn tiers(measure: &Measure, classifier: &Classifier) -> Vec<Part> {
    let profile = measure.profile();
    let mut of_stack = Column::<StackId, Option<TierClass>>::default();
    for stack in profile.stacks.values() {
        let frame = &profile.frames[stack.frame];
        let stated = profile.tier_class(frame).or(classifier.tier_of_function[frame.function]);
        of_stack.push(match profile.functions[frame.function].kind {
            FunctionKind::Kernel => stack.parent.and_then(|parent| of_stack[parent]),
            FunctionKind::Managed | FunctionKind::Label => stated,
            _ => stated.or(Some(TierClass::Native)),
        });
    }
    let mut weights = BTreeMap::<TierClass, u64>::new();
    let mut unknown = 0;
    for (sample, weight) in measure.samples() {
        if classifier.is(sample, Activity::Application) {
            match of_stack[sample.stack] {
                Some(class) => *weights.entry(class).or_default() += weight,
                None => unknown += weight,
            }
        }
    }
    if weights.keys().all(|&class| class == TierClass::Native) {
        return Vec::new();
    }
    let mut parts: Vec<_> =
        weights.into_iter().map(|(class, weight)| part(measure, class.name(), weight)).collect();
    if unknown > 0 {
        parts.push(part(measure, "unknown", unknown));
    }
    parts
}

fn kernel(measure: &Measure) -> Option<Part> {
    let profile = measure.profile();
    let is_kernel =
        profile.frames.map(|frame| profile.functions[frame.function].kind == FunctionKind::Kernel);
    if !is_kernel.values().any(|&is_kernel| is_kernel) {
        return None;
    }
    let weight = measure.weight_where(|sample| is_kernel[profile.stacks[sample.stack].frame]);
    Some(part(measure, "kernel", weight))
}

/// Like figures of several files add up.
fn unsampled(profile: &Profile) -> Vec<UnsampledCost> {
    struct Sum {
        time: Nanos,
        /// Known only if every file gives it.
        out_of: Option<Nanos>,
    }

    let mut sums = BTreeMap::new();
    for cost in profile.sources.iter().flat_map(|source| &source.unsampled) {
        let sum =
            sums.entry((cost.activity, &cost.origin)).or_insert(Sum { time: 0, out_of: Some(0) });
        sum.time = sum.time.saturating_add(cost.time);
        sum.out_of = sum.out_of.zip(cost.out_of).map(|(sum, whole)| sum.saturating_add(whole));
    }
    let mut costs = Vec::new();
    for ((activity, origin), sum) in sums {
        let whole = sum.out_of.filter(|&whole| whole > 0);
        costs.push(UnsampledCost {
            activity: activity.name().to_owned(),
            time_ns: sum.time,
            share: whole.map(|whole| (sum.time as f64 / whole as f64).min(1.0)),
            origin: origin.clone(),
        });
    }
    costs
}

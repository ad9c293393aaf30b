//! How much is my program, and how much is the VM?

mod blind_spots;
mod classifier;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jitlens_model::{
    Activity, Amount, Column, FunctionKind, Metric, Profile, Result, StackId, TierClass,
};
use serde::Serialize;

use crate::measure::Measure;
use crate::stats::{Sampling, wilson_interval};
pub use classifier::Classifier;
use jitlens_vm::Rules;

/// A profile's weight, divided into activities.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Split {
    /// What the weights measure.
    pub metric: Metric,
    /// The weight of all samples. The activities add up to it.
    pub total: Amount,
    /// The VMs that were recognised.
    pub vms: Vec<String>,
    /// The seven built-in activities, in a fixed order, then those of the user's rules.
    pub activities: Vec<ActivityShare>,
    /// The application's weight by the kind of code that was running. Empty if the input does not
    /// tell.
    pub tiers: Vec<Part>,
    /// The weight spent in the kernel, over all activities. `None` if the input has no kernel
    /// frame.
    pub kernel: Option<Part>,
    /// The rules that claimed weight, heaviest first, and the user's that claimed none.
    pub rules: Vec<RuleShare>,
    /// What the VM's work outside the samples cost, from the file's other records.
    pub unsampled: Vec<UnsampledCost>,
    /// What this split cannot see, with remedies.
    pub notes: Vec<String>,
}

/// One activity's part of the total.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ActivityShare {
    /// `application`, `compile`, `gc`, `load`, `runtime`, `idle`, `unattributed`, or a name from
    /// the user's rules.
    pub name: String,
    /// Its weight.
    pub value: Amount,
    /// Its weight over the total, from 0 to 1.
    pub share: f64,
    /// The 95% interval of the share, for sampling error in this one run. `None` unless the metric
    /// is sampled.
    pub interval: Option<[f64; 2]>,
    /// False if the input cannot show this activity, so that its share says nothing.
    pub measured: bool,
}

/// A named part of the total.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// For a tier: `interpreted`, `baseline`, `compiled` (by an unnamed JIT), `optimised`,
    /// `native` or `unknown`.
    pub name: String,
    /// Its weight.
    pub value: Amount,
    /// Its weight over the profile's total, from 0 to 1.
    pub share: f64,
}

/// What one pattern claimed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleShare {
    /// The activity that it gives samples to.
    pub activity: String,
    /// Such as `frame ^llvm::`, or a reason in words.
    pub rule: String,
    /// The VM whose rule it is.
    pub vm: Option<String>,
    /// The weight that it claimed.
    pub value: Amount,
    /// That weight over the total, from 0 to 1.
    pub share: f64,
}

/// VM work that a profiler never samples, such as JFR's compiler threads.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UnsampledCost {
    /// The activity.
    pub activity: String,
    /// How long it took.
    pub time_ns: i64,
    /// Its share of what `origin` names, if the file tells.
    pub share: Option<f64>,
    /// Which records gave the figure, and what they measure.
    pub origin: String,
}

impl Split {
    /// The activity of this name, if there is one.
    pub fn activity(&self, name: &str) -> Option<&ActivityShare> {
        self.activities.iter().find(|activity| activity.name == name)
    }
}

pub fn split(profile: &Profile, rules: &Rules) -> Result<Split> {
    let measure = Measure::of(profile)?;
    let classifier = Classifier::new(profile, rules);
    let names = classifier.activities();
    let mut by_claim = vec![0; classifier.claims.len()];
    for (sample, weight) in measure.samples() {
        by_claim[classifier.claim_of(sample)] += weight;
    }
    let mut weights = vec![0; names.len()];
    for (claim, weight) in classifier.claims.iter().zip(&by_claim) {
        weights[claim.activity] += weight;
    }

    let mut claims: Vec<_> = classifier.claims.iter().zip(by_claim).collect();
    claims.retain(|(claim, weight)| *weight > 0 || Classifier::is_users(claim));
    claims.sort_by_key(|&(claim, weight)| (Reverse(weight), claim.activity, claim.text));
    let rule_shares = claims.iter().map(|&(claim, weight)| RuleShare {
        activity: names[claim.activity].to_owned(),
        rule: format!("{} {}", claim.subject, claim.text).trim_start().to_owned(),
        vm: claim.vm.map(str::to_owned),
        value: measure.amount(weight),
        share: measure.share(weight),
    });

    let is_measured = |index: usize| {
        let activity = Activity::ALL.get(index);
        let has_users_rule =
            claims.iter().any(|(claim, _)| claim.activity == index && Classifier::is_users(claim));
        let is_unseen = profile
            .sources
            .iter()
            .any(|source| activity.is_some_and(|it| source.unseen.contains(it)));
        let has_rules = !classifier.vms.is_empty()
            || weights[index] > 0
            || activity == Some(&Activity::Application);
        has_users_rule || has_rules && !is_unseen
    };
    let sampling = Sampling::of(&measure);
    let independent_samples = sampling.as_ref().map(|sampling| {
        let dispersions =
            sampling.dispersion(&measure, names.len(), |sample| Some(classifier.of_sample(sample)));
        Vec::from_iter(dispersions.iter().map(|dispersion| sampling.samples / dispersion))
    });
    let activities = (0..names.len()).map(|index| {
        let share = measure.share(weights[index]);
        let samples = independent_samples.as_ref().map(|samples| samples[index]);
        let interval =
            samples.filter(|_| is_measured(index)).map(|samples| wilson_interval(share, samples));
        let (name, value) = (names[index].to_owned(), measure.amount(weights[index]));
        ActivityShare { name, value, share, interval, measured: is_measured(index) }
    });

    let mut notes = blind_spots::notes(&measure, &classifier, &weights, rules.are_replaced());
    notes.extend(sampling.as_ref().and_then(Sampling::note));
    let mut vms: Vec<_> = classifier.vms.iter().map(|vm| vm.id.to_string()).collect();
    vms.sort();
    vms.dedup();
    Ok(Split {
        metric: measure.metric.clone(),
        total: measure.amount(measure.total),
        vms,
        activities: activities.collect(),
        tiers: tiers(&measure, &classifier),
        kernel: kernel(&measure),
        rules: rule_shares.collect(),
        unsampled: unsampled(profile),
        notes,
    })
}

fn part(measure: &Measure<'_>, name: &str, weight: u64) -> Part {
    Part { name: name.to_owned(), value: measure.amount(weight), share: measure.share(weight) }
}

/// Goes by the frame nearest the leaf that is not the kernel's.
fn tiers(measure: &Measure<'_>, classifier: &Classifier<'_>) -> Vec<Part> {
    let profile = measure.profile;
    let mut of_stack = Column::<StackId, Option<TierClass>>::default();
    for stack in profile.stacks.values() {
        let frame = &profile.frames[stack.frame];
        let stated = frame
            .tier
            .map(|tier| profile.tiers[tier].class)
            .or(classifier.tier_of_function[frame.function]);
        of_stack.push(match profile.functions[frame.function].kind {
            FunctionKind::Kernel => stack.parent.and_then(|parent| of_stack[parent]),
            FunctionKind::Managed | FunctionKind::Label => stated,
            _ => stated.or(Some(TierClass::Native)),
        });
    }
    let mut weights = BTreeMap::new();
    for (sample, weight) in measure.samples() {
        if classifier.of_sample(sample) == Activity::Application as usize {
            let class = of_stack[sample.stack];
            *weights.entry((class.is_none(), class)).or_insert(0) += weight;
        }
    }
    if weights.keys().all(|(_, class)| matches!(class, None | Some(TierClass::Native))) {
        return Vec::new();
    }
    weights
        .into_iter()
        .map(|((_, class), weight)| part(measure, class.map_or("unknown", TierClass::name), weight))
        .collect()
}

fn kernel(measure: &Measure<'_>) -> Option<Part> {
    let profile = measure.profile;
    let is_kernel =
        profile.frames.map(|frame| profile.functions[frame.function].kind == FunctionKind::Kernel);
    let weights =
        measure.samples().filter(|(sample, _)| is_kernel[profile.stacks[sample.stack].frame]);
    is_kernel
        .values()
        .any(|&is| is)
        .then(|| part(measure, "kernel", weights.map(|(_, weight)| weight).sum()))
}

/// Like figures of several files add up.
fn unsampled(profile: &Profile) -> Vec<UnsampledCost> {
    let mut sums = BTreeMap::new();
    for cost in profile.sources.iter().flat_map(|source| &source.unsampled) {
        let (time, out_of) =
            sums.entry((cost.activity, &cost.origin)).or_insert((0i64, Some(0i64)));
        *time = time.saturating_add(cost.time);
        *out_of = out_of.zip(cost.out_of).map(|(sum, whole)| sum.saturating_add(whole));
    }
    let cost =
        |((activity, origin), (time_ns, out_of)): ((Activity, &String), (i64, Option<i64>))| {
            UnsampledCost {
                activity: activity.name().to_owned(),
                time_ns,
                share: out_of
                    .filter(|&whole| whole > 0)
                    .map(|whole| (time_ns as f64 / whole as f64).min(1.0)),
                origin: origin.clone(),
            }
        };
    sums.into_iter().map(cost).collect()
}

//! The JIT's work as samples show it: compiling, loading, and code that is not optimised yet.

use jitlens_model::{Activity, Column, Profile, Span, StackId, TierClass};

use super::slices::{EXIT, Evidence, JitWarmup, SLICES, Slicing, TAIL};
use crate::Study;
use crate::stacks::measure::Measure;
use crate::stats::Sampling;

/// A slice is busy if its share of cold samples is this much above the tail's, beyond sampling
/// error.
const BUSY_EXCESS: f64 = 0.05;
/// A tail with more of its samples than this in the compiler has not settled, however level it is.
const MOST_COMPILING: f64 = 0.1;
const FEWEST_SAMPLES: f64 = 200.0;

/// One slice's samples.
#[derive(Clone, Copy, Default)]
struct Weights {
    /// All but the idle ones.
    all: f64,
    /// Compiling, loading, or running code that is not optimised.
    cold: f64,
    compiling: f64,
}

/// The error says why the samples do not tell.
pub(super) fn from_samples(study: &Study) -> Result<JitWarmup, &'static str> {
    // Whatever the user picked, the files' default is the metric that measures time.
    let measure = study.measure_named(None).map_err(|_| "no samples")?;
    let times = || measure.samples().filter_map(|(sample, _)| sample.time);
    let slicing = Slicing { span: Span::of(times()).ok_or("no samples with timestamps")? };
    let samples = Sampling::of(&measure).map_or(times().count() as f64, |it| it.samples);
    if samples < FEWEST_SAMPLES {
        return Err("too few samples");
    }
    let slices =
        weigh(study, &measure, slicing).ok_or("its samples show neither tiers nor a compiler")?;

    // The level at which the cold share ends: its median over the tail.
    let tail = &slices[TAIL..EXIT];
    let filled = tail.iter().filter(|slice| slice.all > 0.0);
    let mut levels: Vec<_> = filled.map(|slice| slice.cold / slice.all).collect();
    if levels.is_empty() {
        return Err("no samples in its last quarter");
    }
    levels.sort_by(f64::total_cmp);
    let level = levels[(levels.len() - 1) / 2];

    // A slice with next to no samples says nothing, so each gets five more at the tail's level.
    let padding = 5.0 * (measure.total as f64 / samples);
    let shares = slices.iter().map(|slice| (slice.cold + padding * level) / (slice.all + padding));
    let clamped = level.clamp(0.02, 0.98);
    let sampling_error = (clamped * (1.0 - clamped) * SLICES as f64 / samples).sqrt();
    let busy_above = level + BUSY_EXCESS + 3.0 * sampling_error;
    let mut jit =
        slicing.judge(Evidence::Samples, shares.collect(), busy_above, |it| slicing.end_of(it));

    let compiling: f64 = tail.iter().map(|slice| slice.compiling).sum();
    if compiling > MOST_COMPILING * tail.iter().map(|slice| slice.all).sum::<f64>() {
        jit.overrule_as_unsettled();
    }
    Ok(jit)
}

/// `None` if no sample shows a tier or a compiler.
fn weigh(study: &Study, measure: &Measure, slicing: Slicing) -> Option<[Weights; SLICES]> {
    let (classifier, tiers) = (study.classifier(), nearest_tiers(study.profile()));
    let mut slices = [Weights::default(); SLICES];
    let mut shows_jit = false;
    for (sample, weight) in measure.samples() {
        let Some(time) = sample.time else { continue };
        let (slice, weight) = (&mut slices[slicing.slice(time)], weight as f64);
        let tier = tiers[sample.stack];
        shows_jit |= tier.is_some();
        match Activity::ALL.get(classifier.of_sample(sample)) {
            Some(Activity::Idle) => continue,
            Some(Activity::Compile) => {
                shows_jit = true;
                slice.compiling += weight;
                slice.cold += weight;
            }
            Some(Activity::Load) => slice.cold += weight,
            Some(Activity::Application) if tier.is_some_and(|tier| tier <= TierClass::Baseline) => {
                slice.cold += weight;
            }
            _ => {}
        }
        slice.all += weight;
    }
    shows_jit.then_some(slices)
}

/// For each stack, the tier of the frame nearest the leaf that has one.
fn nearest_tiers(profile: &Profile) -> Column<StackId, Option<TierClass>> {
    let mut tiers = Column::<StackId, Option<TierClass>>::default();
    for stack in profile.stacks.values() {
        tiers.push(match profile.tier_class(&profile.frames[stack.frame]) {
            None | Some(TierClass::Native) => stack.parent.and_then(|parent| tiers[parent]),
            own => own,
        });
    }
    tiers
}

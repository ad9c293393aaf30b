//! The JIT's work as samples show it: compiling, loading, and code that is not optimised yet.

use jitlens_model::{Activity, Column, Profile, StackId, TierClass};

use super::{EXIT, Evidence, JitWarmup, SLICES, Span, TAIL};
use crate::measure::Measure;
use crate::split::Classifier;
use crate::stats::Sampling;
use jitlens_vm::Rules;

/// A slice is busy if its share of cold samples is this much above the tail's, beyond sampling
/// error.
const BUSY_EXCESS: f64 = 0.05;
/// A tail with more of its samples than this in the compiler has not settled, however level it is.
const MOST_COMPILING: f64 = 0.1;
const FEWEST_SAMPLES: f64 = 200.0;

#[derive(Clone, Copy, Default)]
struct Weights {
    all: f64,
    cold: f64,
    compiling: f64,
}

/// The error says why the samples do not tell.
pub(super) fn from_samples(profile: &Profile) -> Result<JitWarmup, &'static str> {
    let measure = Measure::named(profile, None).map_err(|_| "no samples")?;
    let timed = || {
        measure.samples().filter_map(|(sample, weight)| Some((sample, sample.time?, weight as f64)))
    };
    let span = Span::of(timed().map(|(_, time, _)| time)).ok_or("no samples with timestamps")?;
    let samples =
        Sampling::of(&measure).map_or(timed().count() as f64, |sampling| sampling.samples);
    if samples < FEWEST_SAMPLES {
        return Err("too few samples");
    }

    let rules = Rules::default();
    let (classifier, tiers) = (Classifier::new(profile, &rules), nearest_tiers(profile));
    let mut slices = [Weights::default(); SLICES];
    let mut shows_jit = false;
    for (sample, time, weight) in timed() {
        let is = |activity: Activity| classifier.of_sample(sample) == activity as usize;
        let is_slow_tier =
            matches!(tiers[sample.stack], Some(TierClass::Interpreted | TierClass::Baseline));
        shows_jit |= is(Activity::Compile) || tiers[sample.stack].is_some();
        let slice = &mut slices[span.slice(time)];
        let weight_if = |condition| if condition { weight } else { 0.0 };
        slice.all += weight_if(!is(Activity::Idle));
        slice.compiling += weight_if(is(Activity::Compile));
        slice.cold += weight_if(
            is(Activity::Compile)
                || is(Activity::Load)
                || is(Activity::Application) && is_slow_tier,
        );
    }
    if !shows_jit {
        return Err("its samples show neither tiers nor a compiler");
    }

    let tail = |part: fn(&Weights) -> f64| slices[TAIL..EXIT].iter().map(part).sum::<f64>();
    let filled = slices[TAIL..EXIT].iter().filter(|slice| slice.all > 0.0);
    let mut levels: Vec<_> = filled.map(|slice| slice.cold / slice.all).collect();
    levels.sort_by(f64::total_cmp);
    let level =
        *levels.get(levels.len().saturating_sub(1) / 2).ok_or("no samples in its last quarter")?;
    // A slice with next to no samples says nothing, so it is pulled towards the tail's level.
    let one_sample = measure.total as f64 / samples;
    let shares = slices
        .iter()
        .map(|slice| (slice.cold + 5.0 * one_sample * level) / (slice.all + 5.0 * one_sample));
    let error = (level.clamp(0.02, 0.98) * (1.0 - level.clamp(0.02, 0.98)) * SLICES as f64
        / samples)
        .sqrt();
    let busy_above = level + BUSY_EXCESS + 3.0 * error;
    let mut jit =
        span.judge(Evidence::Samples, shares.collect(), busy_above, |slice| span.end_of(slice));
    if tail(|slice| slice.compiling) > MOST_COMPILING * tail(|slice| slice.all) {
        jit.overrule_as_unsettled();
    }
    Ok(jit)
}

/// For each stack, the tier of the frame nearest the leaf that has one.
fn nearest_tiers(profile: &Profile) -> Column<StackId, Option<TierClass>> {
    let mut tiers = Column::<StackId, Option<TierClass>>::default();
    for stack in profile.stacks.values() {
        let own = profile.frames[stack.frame].tier.map(|tier| profile.tiers[tier].class);
        tiers
            .push(own.filter(|&class| class != TierClass::Native).or_else(|| tiers[stack.parent?]));
    }
    tiers
}

//! How much did one function change, where both sides did the same work?
//!
//! If only that function changed, two things measure it, with errors of their own: the growth of the
//! whole program, and the growth of the function against the rest. The first is the better for a
//! function that is most of the program, and the second for a small one.

use super::allocation::Bytes;
use super::estimate::{CONFIRMING_PART, Estimate};
use super::machine::SMALLEST_SPREAD;
use super::noise::{Noise, SMALLEST_ALLOWANCE};
use super::runs::{Run, Runs};
use super::spread::Spread;
use super::work::Probed;

/// Two estimates that are this many standard errors apart are not of one change.
const DISAGREEMENT: f64 = 2.5;
/// A function is held against the probes by itself with this many samples in each run.
const SAMPLES_TO_FIT: f64 = 20.0;
/// What the time of a function that allocates differs by between the sides, against the rest, at
/// least. Where the functions vary more between runs, it is half of that.
const OWN_DRIFT_IN_MEMORY: f64 = 0.05;
/// A second estimate is a second chance of a false alarm, so it must be this much less likely.
const PRICE_OF_SECOND_TRY: f64 = 1.5;

/// What is the same for every function.
pub(super) struct Functions<'a> {
    runs: &'a Runs<'a>,
    noise: &'a Noise,
    /// The change in the time of all functions.
    pub(super) by_program: Estimate,
    /// The part of that time which was sampled, midway between the sides.
    pub(super) charged: f64,
    /// Each run's, relative to that. Shares are of what was sampled, since how much a sampler misses
    /// differs from run to run.
    lengths: Vec<f64>,
}

impl<'a> Functions<'a> {
    pub(super) fn new(runs: &'a Runs<'a>, noise: &'a Noise) -> Self {
        let scales = &noise.footing.scales;
        let weight = |run: &Run<'_>| run.weights.in_functions;
        let mut by_program = match noise.probed() {
            Some(probed) => probed.growth.as_difference(Spread::of(runs, scales, weight).level),
            None => noise.of_sum(runs, weight),
        };
        // Chance divides the samples between the functions and the VM.
        let charged = Spread::of(runs, scales, |run| run.weights.charged);
        let rest = 1.0 - charged.level / Spread::of(runs, scales, |run| run.weights.sampled).level;
        by_program.variance += runs.variance_of_difference(charged.sampling * rest.max(0.0));
        let lengths = runs.all.iter().map(|run| run.weights.charged / charged.level).collect();
        Self { runs, noise, by_program, charged: charged.level, lengths }
    }

    /// `weights` has the function's in each run. `alone` is its change with no regard to the rest.
    pub(super) fn estimate(
        &self,
        weights: &[f64],
        dispersion: f64,
        bytes: Bytes,
        alone: Estimate,
    ) -> Estimate {
        let runs = self.runs;
        let is_steady = runs.all.iter().all(|it| it.has_samples(SAMPLES_TO_FIT, weights[it.index]));
        let probed = self.noise.probed().filter(|_| is_steady);
        let blend = self.blend(weights, dispersion, bytes, probed);
        let estimate =
            blend.filter(|blend| alone.effect / blend.effect >= CONFIRMING_PART).unwrap_or(alone);

        // Arithmetic keeps its pace while the rest of the program follows the neighbours. Both other
        // measures then have the noise of the rest, and the function's own time has not.
        let Some(probed) = probed.filter(|_| bytes == Bytes::Few) else { return estimate };
        let spread = Spread::of(runs, &self.noise.footing.scales, |run| weights[run.index]);
        let least = spread.relative(spread.sampling)
            + SMALLEST_ALLOWANCE.powi(2) / 2.0
            + SMALLEST_SPREAD.powi(2);
        let own = probed.machine.fit_arithmetic(weights, least.sqrt()).as_difference(spread.level);
        let [of_own, of_other] = [own, estimate].map(|it| it.p_value(runs.degrees()));
        let is_borne_out = estimate.effect / own.effect >= CONFIRMING_PART;
        if is_borne_out && of_own * PRICE_OF_SECOND_TRY < of_other { own } else { estimate }
    }

    /// Of the two measures. `None` if they show that something else changed too.
    fn blend(
        &self,
        weights: &[f64],
        dispersion: f64,
        bytes: Bytes,
        probed: Option<&Probed>,
    ) -> Option<Estimate> {
        let Self { runs, noise, by_program, .. } = *self;
        if runs.all.iter().any(|run| run.weights.charged == 0.0) {
            return None;
        }
        let part = Spread::of(runs, &self.lengths, |run| weights[run.index]);
        let rest = 1.0 - part.level / self.charged;
        if rest <= 1e-6 {
            // A picture has the VM's own functions too, and they can outweigh the program's.
            return (rest >= -1e-6).then_some(by_program);
        }

        // The samples of a run are as many as its length gives. Chance only divides them.
        let sampling = dispersion * part.sampling * rest;
        let modelled = sampling + (noise.allowance * part.level * rest).powi(2) / 2.0;
        let of_share = match probed.filter(|_| !part.are_far_apart) {
            Some(Probed { machine, own_spread, .. }) => {
                let shares = weights.iter().zip(&self.lengths).map(|(it, length)| it / length);
                let least = part.relative(modelled).sqrt();
                let drift = if bytes.are_many() {
                    OWN_DRIFT_IN_MEMORY.max(noise.allowance / 2.0)
                } else {
                    0.0
                };
                let shares = Vec::from_iter(shares);
                let growth = machine.fit_share(&shares, own_spread * rest, least, drift * rest);
                growth.as_difference(part.level)
            }
            None => noise.estimate(runs, &part, modelled, noise.footing.own_drift * rest * rest),
        };
        let by_share = of_share.times(1.0 / rest);
        let do_agree = by_program.plus(by_share.times(-1.0)).strength() <= DISAGREEMENT;
        do_agree.then(|| by_program.blend(by_share))
    }
}

//! Is a change larger than two runs of one program differ by?
//!
//! Runs of a JIT differ by far more than sampling explains, so the variance has a term for what
//! varies between runs, and one for the machine's own speed. `docs/compare.md` has the formulas and
//! the measured rates of error.

use jitlens_model::{Activity, Basis, Sample};

use super::allocation::Bytes;
use super::answer::Change;
use super::estimate::{CONFIRMING_PART, Estimate};
use super::function::Functions;
use super::machine::SMALLEST_SPREAD;
use super::runs::{Run, Runs};
use super::spread::Spread;
use super::work::{Footing, Probed, Work, steady_rows};

/// The chance of any false alarm in one table, if the model of the noise holds. Half of it is the
/// chance of a false regression.
const LEVEL: f64 = 0.01;
/// The same for a function that is the whole program, allocates much, and as much as before. Its work
/// is then seldom other than it was, and neighbours cost it most.
const LEVEL_WITH_SAME_BYTES: f64 = 0.001;
/// The level for a function of any size whose bytes changed as its time did, if that moved this share
/// of the time in functions. Its work is known to have changed, and only the cost is in doubt. The
/// total would be no measure: in a run of seconds, half of it can be compiling.
const LEVEL_WITH_OTHER_BYTES: f64 = 0.4;
const CHANGE_WITH_OTHER_BYTES: f64 = 0.03;
/// The weaker the evidence of the bytes is, the more the time must give: the product of their chances
/// is at most this.
const LEVEL_OF_BOTH: f64 = 0.004;
/// A significant change moves at least this share of the total.
const SMALLEST_CHANGE: f64 = 0.005;
/// In recordings, a small function gains and loses samples by how it was compiled, down to none where
/// it was inlined. What its caller gains in turn is lost in that one's noise.
const SMALLEST_CHANGE_IN_RECORDINGS: f64 = 0.025;
/// A weight is tested with this many samples in all.
const SAMPLES_TO_TEST: f64 = 20.0;
/// Nested totals mostly repeat each other, so they count as at most this many tables.
const MOST_NESTED_TABLES: f64 = 2.0;

/// What a VM spends on these varies by this much from run to run, with what the JIT happens to inline
/// and how the heap happens to grow. A few runs seldom show that.
const LUCKY_WORK: [Activity; 2] = [Activity::Compile, Activity::Gc];
const LUCK: f64 = 0.2;
/// How much a function's weight is taken to differ between two runs, where there are too few to
/// measure it.
const DEFAULT_ALLOWANCE: f64 = 0.10;
/// A few runs can agree by luck.
pub(super) const SMALLEST_ALLOWANCE: f64 = 0.05;

pub(super) struct Noise {
    pub(super) footing: Footing,
    /// Whether every run's weights are counted, and so have no noise.
    is_exact: bool,
    /// The standard deviation between two runs, as a fraction of a weight.
    pub(super) allowance: f64,
    /// The allowance that the user gave.
    given: Option<f64>,
    /// Whether the allowance was measured on several runs.
    pub(super) is_measured: bool,
}

/// What the keys of a table are.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    /// This many come first, and are parts of the program's own time.
    functions: usize,
    /// Those of [`LUCKY_WORK`].
    lucky: [Option<usize>; 2],
}

impl Keys {
    pub(super) fn new(functions: usize, of_activity: impl Fn(&str) -> Option<usize>) -> Self {
        Self { functions, lucky: LUCKY_WORK.map(|activity| of_activity(activity.name())) }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    /// After less before, on the scale of the runs before.
    pub(super) effect: f64,
    /// How many standard errors the change is.
    pub(super) strength: f64,
    pub(super) is_significant: bool,
    /// Its time alone would not make it significant.
    pub(super) rests_on_bytes: bool,
}

impl Verdict {
    fn decide(&mut self, is_shown_by_time: bool, is_shown_with_bytes: bool) {
        self.is_significant = is_shown_by_time || is_shown_with_bytes;
        self.rests_on_bytes = is_shown_with_bytes && !is_shown_by_time;
    }

    /// The verdict on a weight that each run has, with that weight's means.
    pub(super) fn change<'a>(self, runs: &Runs<'a>, weight: impl Fn(&Run<'a>) -> f64) -> Change {
        let [before, after] = runs.means(weight);
        let [total_before, total_after] = runs.means(Run::total);
        let share = |part: f64, total: f64| if total > 0.0 { part / total } else { 0.0 };
        Change {
            before: runs.amount(before),
            after: runs.amount(after),
            before_share: share(before, total_before),
            after_share: share(after, total_after),
            effect: share(self.effect, if total_before > 0.0 { total_before } else { total_after }),
            significant: self.is_significant,
        }
    }
}

impl Noise {
    pub(super) fn new(
        runs: &Runs<'_>,
        weights: &[Vec<f64>],
        footing: Footing,
        given: Option<f64>,
    ) -> Self {
        let is_exact = runs.all.iter().all(|run| run.measure.metric.basis == Basis::Exact);
        let steady = steady_rows(runs, weights);
        let is_measured = runs.has_several_a_side() && !is_exact;
        let allowance = match given {
            Some(given) => given,
            None if is_exact => 0.0,
            None if is_measured && !steady.is_empty() => measure_allowance(runs, weights, &steady),
            None => DEFAULT_ALLOWANCE,
        };
        Self { footing, is_exact, allowance, given, is_measured }
    }

    /// After less before, on the scale of the runs before, for a weight that each run has.
    pub(super) fn effect(&self, runs: &Runs<'_>, weight: impl Fn(&Run<'_>) -> f64) -> f64 {
        Spread::of(runs, &self.footing.scales, weight).effect
    }

    /// Tests the keys that divide the total among them. `weights` has one list for each run.
    pub(super) fn test(
        &self,
        runs: &Runs<'_>,
        weights: &[Vec<f64>],
        keys: Keys,
        key_of: impl Fn(&Run<'_>, &Sample) -> Option<usize>,
    ) -> Vec<Verdict> {
        let tested = self.testable(runs, weights);
        // Where a window begins and ends is chance, which matters more if samples come in bursts.
        let mut dispersions = vec![1.0; tested.len()];
        if self.footing.work == Work::Windows || self.footing.is_inferred {
            let place = |run: &Run<'_>, it: &Sample| tested.binary_search(&key_of(run, it)?).ok();
            dispersions = mean_dispersions(runs, tested.len(), place);
        }
        self.judge(runs, weights, keys, &tested, &dispersions)
    }

    /// Tests functions of which one sample can count for many.
    pub(super) fn test_nested(&self, runs: &Runs<'_>, weights: &[Vec<f64>]) -> Vec<Verdict> {
        // What a JIT inlines moves samples between functions, but leaves them under the same callers.
        // So these vary less, and have an allowance of their own.
        let noise = Self::new(runs, weights, self.footing.clone(), self.given);
        let tested = self.testable(runs, weights);
        let keys = Keys::new(weights[0].len(), |_| None);
        noise.judge(runs, weights, keys, &tested, &vec![1.0; tested.len()])
    }

    /// The totals as they are, with no scaling.
    pub(super) fn test_total(&self, runs: &Runs<'_>) -> Verdict {
        let spread = Spread::of(runs, &vec![1.0; runs.all.len()], |run| run.total());
        let estimate = self.of_weight(runs, &spread, spread.sampling, 0.0);
        let is_large = spread.effect.abs() >= SMALLEST_CHANGE * spread.level;
        let is_significant = is_large && estimate.p_value(runs.degrees()) <= LEVEL;
        Verdict {
            effect: spread.effect,
            strength: estimate.strength(),
            is_significant,
            rests_on_bytes: false,
        }
    }

    /// Corrects the verdict on the CPU time that the samples missed. A starved sampler misses more of
    /// the same work, so the time of the program's own threads must have changed too.
    pub(super) fn confirm_missed(&self, runs: &Runs<'_>, missed: &mut Verdict) {
        let (effect, degrees) = (missed.effect, runs.degrees());
        let of_threads = self.of_sum(runs, |run| run.weights.program);
        let is_shown_by_time =
            missed.is_significant && of_threads.has_followed(effect, LEVEL, degrees);

        let allocation = self.probed().and_then(|probed| probed.allocation.as_ref());
        let Functions { by_program, charged, .. } = Functions::new(runs, self);
        let bytes = allocation.map_or(Bytes::Unknown, |it| it.of_program(runs));
        let is_shown_with_bytes = effect / by_program.effect >= CONFIRMING_PART
            && is_enough_with(bytes, effect, by_program.p_value(degrees), charged);
        missed.decide(is_shown_by_time, is_shown_with_bytes);
    }

    fn judge(
        &self,
        runs: &Runs<'_>,
        weights: &[Vec<f64>],
        Keys { functions, lucky }: Keys,
        tested: &[usize],
        dispersions: &[f64],
    ) -> Vec<Verdict> {
        let Footing { work, scales, drift, own_drift, .. } = &self.footing;
        let spread_of = |key: usize| Spread::of(runs, scales, |run| weights[run.index][key]);
        let total = Spread::of(runs, scales, |run| run.total()).level;
        let all_tested: f64 = tested.iter().map(|&key| spread_of(key).level).sum();
        let is_timed = *work == Work::Same && !self.is_exact;
        let drift = if is_timed { drift + own_drift } else { 0.0 };
        let of_functions = Functions::new(runs, self);
        let smallest = self.probed().map_or(SMALLEST_CHANGE, |_| SMALLEST_CHANGE_IN_RECORDINGS);

        let mut verdicts = Vec::new();
        for key in 0..weights[0].len() {
            verdicts.push(Verdict { effect: spread_of(key).effect, ..Verdict::default() });
        }
        for (&key, &dispersion) in tested.iter().zip(dispersions) {
            let spread = spread_of(key);
            let mut estimate = self.of_weight(runs, &spread, dispersion * spread.sampling, drift);
            if runs.is_cpu_time && lucky.contains(&Some(key)) {
                let by_luck = (LUCK * spread.level).powi(2);
                estimate = self.estimate(runs, &spread, spread.sampling + by_luck, drift);
            }
            // The chance of a false alarm is shared out by weight, so that a thousand small
            // functions do not hide the change in a large one.
            let mut level = LEVEL * spread.level / all_tested.min(MOST_NESTED_TABLES * total);
            let mut bytes = Bytes::Unknown;
            if let Some(probed) = self.probed().filter(|_| key < functions) {
                bytes = probed.bytes(runs, key, spread.level);
                let share = (spread.level / of_functions.charged).min(1.0);
                level = level_in_recordings(share, bytes);
            }
            if is_timed && key < functions {
                let weights = Vec::from_iter(weights.iter().map(|of_run| of_run[key]));
                estimate = of_functions.estimate(&weights, dispersion, bytes, estimate);
            }
            let (effect, chance) = (spread.effect, estimate.p_value(runs.degrees()));
            let is_shown_by_time = effect.abs() >= smallest * total && chance <= level;
            let is_shown_with_bytes = is_enough_with(bytes, effect, chance, of_functions.charged);
            verdicts[key].strength = estimate.strength();
            verdicts[key].decide(is_shown_by_time, is_shown_with_bytes);
        }
        verdicts
    }

    pub(super) fn probed(&self) -> Option<&Probed> {
        self.footing.probed.as_deref()
    }

    /// The change in a sum over all of the samples, which has no error of sampling.
    pub(super) fn of_sum(&self, runs: &Runs<'_>, weight: impl Fn(&Run<'_>) -> f64) -> Estimate {
        let sum = Spread::of(runs, &self.footing.scales, weight);
        let least = if runs.is_cpu_time && self.is_measured {
            SMALLEST_SPREAD.powi(2)
        } else {
            self.allowance.powi(2) / 2.0
        };
        self.estimate(runs, &sum, least * sum.level.powi(2), self.footing.drift)
    }

    /// The change in a weight that only some of the samples have.
    pub(super) fn of_part(&self, runs: &Runs<'_>, weight: impl Fn(&Run<'_>) -> f64) -> Estimate {
        let part = Spread::of(runs, &self.footing.scales, weight);
        self.of_weight(runs, &part, part.sampling, self.footing.drift)
    }

    /// The change in a weight by itself. `sampling` is the variance that sampling gives one run.
    fn of_weight(&self, runs: &Runs<'_>, spread: &Spread, sampling: f64, drift: f64) -> Estimate {
        self.estimate(runs, spread, sampling + (self.allowance * spread.level).powi(2) / 2.0, drift)
    }

    /// One run's variance is `modelled`, or what the runs show if that is more. `drift` is the
    /// variance of the sides' speeds, as a fraction.
    pub(super) fn estimate(
        &self,
        runs: &Runs<'_>,
        spread: &Spread,
        modelled: f64,
        drift: f64,
    ) -> Estimate {
        // A spread grows with the weight, so that of a new function is no reason to doubt it.
        let has_spread = self.is_measured && !spread.are_far_apart;
        let excess = if has_spread { (spread.between_runs - modelled).max(0.0) } else { 0.0 };
        let mut estimate = Estimate::of(runs, spread.effect, modelled, excess);
        estimate.variance += drift * spread.level.powi(2);
        estimate
    }

    /// The keys with enough samples to pass a test, in order.
    fn testable(&self, runs: &Runs<'_>, weights: &[Vec<f64>]) -> Vec<usize> {
        let mut keys: Vec<usize> = (0..weights[0].len()).collect();
        keys.retain(|&key| {
            let weight = |run: &Run<'_>| weights[run.index][key];
            let samples = runs.all.iter().map(|run| weight(run) / run.sample_weight());
            self.is_exact
                || samples.filter(|count| count.is_finite()).sum::<f64>() >= SAMPLES_TO_TEST
                || runs.all.iter().any(|run| run.has_samples(SAMPLES_TO_TEST, weight(run)))
        });
        keys
    }
}

/// Whether a change in time, which has this chance, counts because the bytes changed with it.
fn is_enough_with(bytes: Bytes, effect: f64, chance: f64, in_functions: f64) -> bool {
    let Some(of_bytes) = bytes.chance_of_following(effect) else { return false };
    effect.abs() >= CHANGE_WITH_OTHER_BYTES * in_functions
        && chance <= LEVEL_WITH_OTHER_BYTES
        && chance * of_bytes <= LEVEL_OF_BOTH
}

/// The chance of a false alarm for a function with this share of the time in functions. The smaller a
/// function is, the more it owes to the luck of the JIT. Arithmetic owes least.
fn level_in_recordings(share: f64, bytes: Bytes) -> f64 {
    match bytes {
        Bytes::Few => LEVEL * share,
        Bytes::Same => LEVEL_WITH_SAME_BYTES * share.powf(1.5),
        Bytes::Unknown | Bytes::More(_) | Bytes::Fewer(_) => LEVEL * share.powf(1.5),
    }
}

/// How much more each key's share varies than with independent samples, over all runs.
fn mean_dispersions(
    runs: &Runs<'_>,
    keys: usize,
    key_of: impl Fn(&Run<'_>, &Sample) -> Option<usize>,
) -> Vec<f64> {
    let mut dispersions = vec![0.0; keys];
    for run in &runs.all {
        let of_run = match &run.sampling {
            Some(sampling) => sampling.dispersion(&run.measure, keys, |it| key_of(run, it)),
            None => vec![1.0; keys],
        };
        for (mean, dispersion) in dispersions.iter_mut().zip(of_run) {
            *mean += dispersion / runs.all.len() as f64;
        }
    }
    dispersions
}

/// What the steady functions' shares vary by between the runs of a side, beyond their sampling
/// error. The larger count for more.
fn measure_allowance(runs: &Runs<'_>, weights: &[Vec<f64>], steady: &[usize]) -> f64 {
    let scales: Vec<f64> =
        runs.all.iter().map(|run| run.total() / runs.mean(run.side, Run::total)).collect();
    let (mut excess, mut weight) = (0.0, 0.0);
    for &row in steady {
        let spread = Spread::of(runs, &scales, |run| weights[run.index][row]);
        excess += spread.level * spread.relative(spread.between_runs - spread.sampling);
        weight += spread.level;
    }
    (2.0 * excess / weight).sqrt().max(SMALLEST_ALLOWANCE)
}

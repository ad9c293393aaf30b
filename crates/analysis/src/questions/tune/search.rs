//! Spends the budget: on each candidate alone, on combinations, and on confirming the best.
//!
//! The best of many noisy timings is usually a lucky one. So the search's runs only choose, and
//! what is claimed comes from runs that are made after the choice.

use jitlens_model::{Error, Nanos, Result};
use jitlens_vm::tuning::Aim;

use super::bench::{Bench, Cost, Job, Outcome, Stage};
use super::output::{Output, Steady};
use super::trials::{Baseline, Halt, Options, PLAIN, Trials};
use crate::words::duration;

/// With fewer pairs of runs, the interval is too wide to prove anything.
pub const FEWEST_PAIRS: usize = 3;
/// The part of the budget that sets the number of pairs.
const CONFIRMING_SHARE: f64 = 0.4;
/// After the first: the recording, a plain run, two candidates, and the pairs.
const FEWEST_RUNS: Nanos = 4 + 2 * FEWEST_PAIRS as Nanos;
/// With time for this many runs, all of the usual candidates get their turn.
const AMPLE_RUNS: Nanos = 40;
/// The parts of the search's time by which the first round of single settings, and the later
/// rounds, must end. The rest is for combinations.
const FIRST_ROUND_SHARE: f64 = 0.75;
const LATER_ROUNDS_SHARE: f64 = 0.5;
/// A trial of the search gets one run for every so many pairs that the confirmation may have.
const PAIRS_FOR_A_ROUND: usize = 4;
/// The plain command runs again after this many others, as the machine's speed drifts.
const PLAIN_EVERY: usize = 4;
/// A setting must seem to gain this much to be added, or confirmed.
const WORTH_A_TRY: f64 = 1.03;
/// Below this gain, a setting gets no more runs.
const HOPELESS: f64 = 0.95;

/// What the first run showed.
pub struct Start {
    pub(super) baseline: Baseline,
}

impl Start {
    /// How much of the budget one plain run takes.
    pub fn length(&self) -> Nanos {
        self.baseline.wall + self.baseline.overhead
    }

    /// How the plain command ends, such as `exited with status 0`.
    pub fn exit(&self) -> &str {
        &self.baseline.exit
    }

    /// A budget that would do for this command, as a remedy.
    pub fn advice(&self) -> String {
        let seconds = (AMPLE_RUNS * self.length()) as f64 / 1e9;
        let budget = if seconds > 120.0 {
            format!("{:.0}m", (seconds / 60.0).ceil())
        } else {
            format!("{:.0}s", (seconds / 10.0).ceil() * 10.0)
        };
        format!("give `--budget {budget}`, or a smaller job")
    }
}

/// Runs the plain command, to fill the system's caches and to see whether it can be tuned at all.
/// Returns `None` if that was interrupted.
pub fn warm_up(bench: &mut dyn Bench, options: Options) -> Result<Option<Start>> {
    let Some(mut start) = first_run(bench, options)? else { return Ok(None) };
    let left = options.budget - bench.now();
    // A first run can be far slower than the next, if it reads from a disk or fetches something.
    if FEWEST_RUNS * start.length() > left && 3 * start.length() < left {
        let Some(second) = first_run(bench, options)? else { return Ok(None) };
        start = second;
    }
    if FEWEST_RUNS * start.length() > options.budget - bench.now() {
        return Err(Error::limit(format!(
            "a run takes {}, and a budget of {} is too small for the {} runs that a result needs",
            duration(start.length()),
            duration(options.budget),
            FEWEST_RUNS + 1
        ))
        .with_help(start.advice()));
    }
    Ok(Some(start))
}

fn first_run(bench: &mut dyn Bench, options: Options) -> Result<Option<Start>> {
    let (before, budget) = (bench.now(), options.budget);
    let stage = Stage::WarmUp;
    let job = Job { stage, candidates: &[], is_training: false, limit: budget, deadline: budget };
    let ended = match bench.run(&job)? {
        Outcome::Ended(ended) => ended,
        Outcome::Interrupted => return Ok(None),
        Outcome::Unusable(reason) => {
            return Err(Error::limit(format!("the command cannot be timed: {reason}"))
                .with_help("give a smaller job"));
        }
        Outcome::OverLimit | Outcome::PastDeadline => {
            let message =
                format!("the command did not end within the budget of {}", duration(budget));
            return Err(Error::limit(message).with_help(
                "`tune` needs a job that ends by itself, and a `--budget` of some 40 runs of it",
            ));
        }
    };
    if ended.is_failure && !options.ignores_failure {
        return Err(Error::missing(format!("with no setting, the command {}", ended.describe()))
            .with_help(
                "check that it runs by itself; if that status is as it should be, as a linter's \
                 can be, add `--ignore-failure`",
            ));
    }
    if ended.cost.of(options.aim).is_none() && options.aim != Aim::Wall {
        return Err(Error::missing("what `--for` names could not be measured for this command")
            .with_help("memory is known only on Linux, for a job of 50 ms or more"));
    }
    let wall = ended.cost.wall_ns.unwrap_or(0);
    let overhead = (bench.now() - before - wall).max(0);
    let steady = Steady::new(if options.ignores_output { Output::default() } else { ended.output });
    Ok(Some(Start { baseline: Baseline { wall, overhead, exit: ended.exit, steady } }))
}

/// A plain run and a tuned one, made one after the other.
pub(super) struct Pair {
    pub(super) plain: Cost,
    pub(super) tuned: Cost,
}

pub(super) struct Search<'a> {
    pub(super) trials: Trials<'a>,
    /// The trial that combining has arrived at, or that is being confirmed.
    chosen: Option<usize>,
    pub(super) pairs: Vec<Pair>,
    runs_since_plain: usize,
}

impl<'a> Search<'a> {
    /// The trials are the plain command, and then each candidate alone.
    pub(super) fn new(mut trials: Trials<'a>) -> Self {
        trials.add(Vec::new());
        for candidate in 0..trials.candidates.len() {
            trials.add(vec![candidate]);
        }
        Self { trials, chosen: None, pairs: Vec::new(), runs_since_plain: 0 }
    }

    pub(super) fn run(&mut self) -> Result<(), Halt> {
        self.time(PLAIN, Stage::Screening)?;
        match self.screen().and_then(|()| self.combine()) {
            Ok(()) | Err(Halt::OutOfTime) => {}
            Err(halt) => return Err(halt),
        }
        // Only a trial that misbehaves makes way for another. To go on to the next after one that
        // merely proved nothing would be to try until chance obliges.
        while let Some(leader) = self.leader() {
            self.chosen = Some(leader);
            self.confirm(leader)?;
            if self.trials.all[leader].dropped.is_none() {
                break;
            }
            self.pairs.clear();
            self.drop_parts_of(leader);
        }
        Ok(())
    }

    /// The most promising trial, if any seems to help.
    pub(super) fn leader(&self) -> Option<usize> {
        if let Some(chosen) = self.chosen
            && (self.trials.gain(chosen) >= WORTH_A_TRY || !self.pairs.is_empty())
        {
            return Some(chosen);
        }
        self.ranked().into_iter().find(|&trial| self.trials.gain(trial) >= WORTH_A_TRY)
    }

    /// All trials but the plain one, the best first.
    fn ranked(&self) -> Vec<usize> {
        let mut ranked: Vec<usize> = (PLAIN + 1..self.trials.all.len()).collect();
        ranked.sort_by(|&a, &b| self.trials.gain(b).total_cmp(&self.trials.gain(a)));
        ranked
    }

    /// The moment from which the rest of the budget is needed for the confirmation.
    fn end_of_search(&self) -> Nanos {
        let (budget, plain) = (self.trials.options.budget, self.trials.length(PLAIN).max(1));
        let pairs = (CONFIRMING_SHARE * budget as f64 / (2 * plain) as f64) as usize;
        let tuned = self.trials.length(self.leader().unwrap_or(PLAIN));
        budget
            - pairs.min(self.trials.options.most_pairs).max(FEWEST_PAIRS) as Nanos * (plain + tuned)
    }

    fn most_rounds(&self) -> usize {
        self.trials.options.most_pairs.div_ceil(PAIRS_FOR_A_ROUND)
    }

    fn fits(&self, trial: usize, end: Nanos) -> bool {
        self.trials.bench.now() + self.trials.length(trial) <= end
    }

    fn time(&mut self, trial: usize, stage: Stage) -> Result<(), Halt> {
        // A slow run may eat into the confirmation's time, as long as the fewest pairs remain.
        let budget = self.trials.options.budget;
        let reserve = 2 * FEWEST_PAIRS as Nanos * self.trials.length(PLAIN);
        let deadline =
            if trial == PLAIN { budget } else { self.end_of_search().max(budget - reserve) };
        let cost = self.trials.run(trial, stage, deadline)?;
        self.trials.all[trial].costs.extend(cost);
        self.runs_since_plain = if trial == PLAIN { 0 } else { self.runs_since_plain + 1 };
        Ok(())
    }

    /// Times each candidate alone, in rounds, and leaves out those that are clearly no help.
    fn screen(&mut self) -> Result<(), Halt> {
        let start = self.trials.bench.now();
        for round in 0..self.most_rounds() {
            for (position, trial) in (PLAIN + 1..self.trials.all.len()).enumerate() {
                let share = match (round, position) {
                    (0, 0 | 1) => 1.0,
                    // So far there is nothing to combine.
                    _ if self.leader().is_none() => 1.0,
                    (0, _) => FIRST_ROUND_SHARE,
                    _ => LATER_ROUNDS_SHARE,
                };
                let end = start + (share * (self.end_of_search() - start) as f64) as Nanos;
                if !self.deserves_run(trial, round) || !self.fits(trial, end) {
                    continue;
                }
                if self.runs_since_plain >= PLAIN_EVERY || round > 0 && self.is_plain_behind(trial)
                {
                    self.time(PLAIN, Stage::Screening)?;
                }
                self.time(trial, Stage::Screening)?;
            }
        }
        // Every gain so far rests on this one run.
        if self.trials.all[PLAIN].costs.len() == 1 && self.fits(PLAIN, self.end_of_search()) {
            self.time(PLAIN, Stage::Screening)?;
        }
        Ok(())
    }

    fn deserves_run(&self, trial: usize, round: usize) -> bool {
        let tried = &self.trials.all[trial];
        if tried.dropped.is_some() {
            return false;
        }
        // One slow run can be the machine's doing, unless it was very slow.
        let least = if round == 1 { HOPELESS.powi(4) } else { HOPELESS };
        tried.costs.is_empty() || self.trials.gain(trial) >= least
    }

    fn is_plain_behind(&self, trial: usize) -> bool {
        self.trials.all[PLAIN].costs.len() <= self.trials.all[trial].costs.len()
    }

    /// Starts from the best setting, and adds each of the others that improves on what it has.
    fn combine(&mut self) -> Result<(), Halt> {
        let Some(mut best) = self.leader() else { return Ok(()) };
        let mut waiting = self.ranked();
        // A gain that is lost in the plain time can count once that has been halved.
        waiting.retain(|&trial| trial != best && self.trials.gain(trial) >= HOPELESS);
        loop {
            self.chosen = Some(best);
            waiting.retain(|&trial| self.can_join(best, trial));
            if waiting.is_empty() {
                return Ok(());
            }
            let time_left = self.end_of_search() - self.trials.bench.now();
            let runs = time_left / waiting.len() as Nanos / self.trials.length(best).max(1);
            let mut settings = self.trials.all[best].settings.clone();
            settings.extend_from_slice(&self.trials.all[waiting.remove(0)].settings);
            let challenger = self.trials.add(settings);
            self.race(challenger, best, runs.clamp(1, 2 * self.most_rounds() as Nanos - 1))?;
            if self.trials.gain(challenger) > WORTH_A_TRY * self.trials.gain(best) {
                best = challenger;
            }
        }
    }

    fn can_join(&self, trial: usize, other: usize) -> bool {
        let others = self.trials.candidates_of(other);
        let candidates = self.trials.candidates_of(trial);
        candidates.iter().all(|it| others.iter().all(|other| it.setting.can_join(other.setting)))
    }

    /// Runs the two by turns, the challenger first.
    fn race(&mut self, challenger: usize, best: usize, runs: Nanos) -> Result<(), Halt> {
        for run in 0..runs {
            let trial = if run % 2 == 0 { challenger } else { best };
            // A combination is likely to be as quick as its best part.
            let length = if self.trials.all[trial].costs.is_empty() { best } else { trial };
            if !self.fits(length, self.end_of_search()) {
                break;
            }
            self.time(trial, Stage::Combining)?;
            if self.trials.gain(challenger) <= HOPELESS.powi(4) * self.trials.gain(best) {
                break;
            }
        }
        Ok(())
    }

    /// How many pairs there are depends on the time left, and never on what they show so far.
    fn confirm(&mut self, leader: usize) -> Result<(), Halt> {
        let budget = self.trials.options.budget;
        while self.pairs.len() < self.trials.options.most_pairs
            && self.fits(leader, budget - self.trials.length(PLAIN))
        {
            // Each side goes first in turn, so that a drift favours neither.
            let is_plain_first = self.pairs.len().is_multiple_of(2);
            let order = if is_plain_first { [PLAIN, leader] } else { [leader, PLAIN] };
            let mut costs = [Cost::default(); 2];
            for (cost, trial) in costs.iter_mut().zip(order) {
                match self.trials.run(trial, Stage::Confirming, budget)? {
                    Some(measured) => *cost = measured,
                    None => return Ok(()),
                }
            }
            if !is_plain_first {
                costs.reverse();
            }
            let [plain, tuned] = costs;
            self.pairs.push(Pair { plain, tuned });
        }
        Ok(())
    }

    /// A combination that misbehaves only now and then may owe that to any of its settings.
    fn drop_parts_of(&mut self, leader: usize) {
        for setting in self.trials.all[leader].settings.clone() {
            let alone = &mut self.trials.all[PLAIN + 1 + setting];
            alone.dropped.get_or_insert("it is part of a combination that was dropped".to_owned());
        }
    }
}

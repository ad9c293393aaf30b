//! Runs the command with some settings, keeps its costs, and drops settings that misbehave.

use jitlens_model::{Error, Nanos};
use jitlens_vm::tuning::{Aim, Candidate};

use super::bench::{Bench, Cost, Ended, Job, Outcome, Stage};
use super::output::{Output, Steady};
use crate::words::duration;

const SECOND: Nanos = 1_000_000_000;
/// The index of the trial with no settings.
pub(super) const PLAIN: usize = 0;

#[derive(Clone, Copy)]
pub struct Options {
    pub aim: Aim,
    pub budget: Nanos,
    /// Of the confirmation. With time for them, the search is as thorough in proportion.
    pub most_pairs: usize,
    /// The plain command may fail, and every other run must then fail in the same way.
    pub ignores_failure: bool,
    pub ignores_output: bool,
}

/// Why no more runs of this stage are to be made.
pub(super) enum Halt {
    OutOfTime,
    Interrupted,
    /// With what the run did.
    PlainRunFailed(String),
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

#[derive(Default)]
pub(super) struct Trial {
    /// Indices of candidates.
    pub(super) settings: Vec<usize>,
    /// Of the search's runs. The confirmation's are kept apart.
    pub(super) costs: Vec<Cost>,
    pub(super) dropped: Option<String>,
    /// The output for which it was dropped. Later plain runs may show that to be unsteady anyway.
    odd_output: Option<Output>,
    is_trained: bool,
}

/// What the first plain runs showed.
#[derive(Clone)]
pub(super) struct Baseline {
    pub(super) wall: Nanos,
    /// What a run takes besides its wall time, such as `--prepare`.
    pub(super) overhead: Nanos,
    pub(super) exit: String,
    pub(super) steady: Steady,
}

pub(super) struct Trials<'a> {
    pub(super) bench: &'a mut dyn Bench,
    pub(super) options: Options,
    pub(super) candidates: Vec<Candidate<'a>>,
    pub(super) baseline: Baseline,
    pub(super) all: Vec<Trial>,
}

impl<'a> Trials<'a> {
    /// Returns the new trial's index.
    pub(super) fn add(&mut self, settings: Vec<usize>) -> usize {
        self.all.push(Trial { settings, ..Trial::default() });
        self.all.len() - 1
    }

    pub(super) fn candidates_of(&self, trial: usize) -> Vec<Candidate<'a>> {
        self.all[trial].settings.iter().map(|&index| self.candidates[index]).collect()
    }

    /// How many times better than the plain command it has been so far, by the medians. It is 0
    /// for a trial that has not run, or must not be proposed.
    pub(super) fn gain(&self, trial: usize) -> f64 {
        let settings = &self.all[trial].settings;
        for dropped in self.all.iter().filter(|other| other.dropped.is_some()) {
            if dropped.settings.iter().all(|setting| settings.contains(setting)) {
                return 0.0;
            }
        }
        self.median(PLAIN).over(&self.median(trial), self.options.aim).unwrap_or(0.0)
    }

    pub(super) fn median(&self, trial: usize) -> Cost {
        Cost::median(&self.all[trial].costs)
    }

    fn plain_wall(&self) -> Nanos {
        self.median(PLAIN).wall_ns.unwrap_or(self.baseline.wall)
    }

    /// How much of the budget its next run will probably take.
    pub(super) fn length(&self, trial: usize) -> Nanos {
        let one = self.median(trial).wall_ns.unwrap_or(self.plain_wall()) + self.baseline.overhead;
        if self.needs_training(trial) { 2 * one } else { one }
    }

    fn needs_training(&self, trial: usize) -> bool {
        let candidates = self.candidates_of(trial);
        !self.all[trial].is_trained
            && match candidates[..] {
                [only] => only.setting.training.is_some(),
                _ => candidates.iter().any(|it| it.setting.trains_each_combination),
            }
    }

    /// Runs it once, and returns the cost unless that run got it dropped.
    pub(super) fn run(
        &mut self,
        trial: usize,
        stage: Stage,
        deadline: Nanos,
    ) -> Result<Option<Cost>, Halt> {
        if self.needs_training(trial) {
            if self.launch(trial, stage, deadline)?.is_none() {
                return Ok(None);
            }
            self.all[trial].is_trained = true;
        }
        let before = self.bench.now();
        let Some(ended) = self.launch(trial, stage, deadline)? else { return Ok(None) };
        if trial == PLAIN {
            let wall = ended.cost.wall_ns.unwrap_or(0);
            self.baseline.overhead = (self.bench.now() - before - wall).max(0);
            self.add_plain_output(&ended.output);
        } else if let Some(change) = self.baseline.steady.change(&ended.output) {
            self.all[trial].dropped = Some(change);
            self.all[trial].odd_output = Some(ended.output);
            return Ok(None);
        }
        Ok(Some(ended.cost))
    }

    fn add_plain_output(&mut self, output: &Output) {
        self.baseline.steady.add(output);
        for trial in &mut self.all {
            if let Some(odd) = &trial.odd_output
                && self.baseline.steady.change(odd).is_none()
            {
                (trial.dropped, trial.odd_output) = (None, None);
            }
        }
    }

    /// Returns the run if it ended as the first plain run did.
    fn launch(
        &mut self,
        trial: usize,
        stage: Stage,
        deadline: Nanos,
    ) -> Result<Option<Ended>, Halt> {
        let is_training = self.needs_training(trial);
        // In the search, a setting that is much slower is not worth waiting for. Any other run is
        // given up only when no noise could explain it.
        let limit = if trial == PLAIN || is_training || stage == Stage::Confirming {
            5 * self.plain_wall() + 20 * SECOND
        } else {
            2 * self.plain_wall() + 2 * SECOND
        };
        let candidates = &self.candidates_of(trial);
        let job = Job { stage, candidates, is_training, limit, deadline };
        let subject = if is_training { "its training run" } else { "it" };
        let trouble = match self.bench.run(&job)? {
            Outcome::Ended(mut ended) if ended.exit == self.baseline.exit => {
                if self.options.ignores_output {
                    ended.output = Output::default();
                }
                return Ok(Some(ended));
            }
            Outcome::Ended(ended) => format!("{subject} {}", ended.describe()),
            Outcome::OverLimit => {
                format!("{subject} hung or was far slower, and was ended after {}", duration(limit))
            }
            Outcome::Unusable(reason) => reason,
            Outcome::PastDeadline => return Err(Halt::OutOfTime),
            Outcome::Interrupted => return Err(Halt::Interrupted),
        };
        if trial == PLAIN {
            return Err(Halt::PlainRunFailed(trouble));
        }
        self.all[trial].dropped = Some(trouble);
        Ok(None)
    }
}

impl Ended {
    /// Such as ``exited with status 1, after `no such file` ``.
    pub fn describe(&self) -> String {
        if self.last_words.is_empty() {
            return self.exit.clone();
        }
        format!("{}, after `{}`", self.exit, self.last_words)
    }
}

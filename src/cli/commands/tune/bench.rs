//! Makes the runs that the search asks for, on this machine.

use std::collections::BTreeSet;
use std::time::Instant;

use jitlens_analysis::tune::{Bench, Cost, Ended, Job, Outcome, Output, Proposal};
use jitlens_model::{Error, Nanos, Result};
use jitlens_record::trial::{Ending, Launcher, Leftovers, Line, Purpose, Ran, Runner};
use jitlens_vm::Rules;
use jitlens_vm::tuning::Candidate;

use super::progress::Progress;

pub(super) struct Machine<'a> {
    launcher: Launcher<'a>,
    runner: Runner<'a>,
    prepare: Option<&'a str>,
    pub(super) budget: Nanos,
    started: Instant,
    progress: Progress,
    /// Of all runtimes, since the first run comes before it is known which there are.
    notices: Vec<String>,
    leftovers: BTreeSet<String>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        launcher: Launcher<'a>,
        runner: Runner<'a>,
        prepare: Option<&'a str>,
        budget: Nanos,
        rules: &Rules,
    ) -> Self {
        let runtimes = rules.vms().flat_map(|vm| &vm.runtimes);
        Self {
            launcher,
            runner,
            prepare,
            budget,
            started: Instant::now(),
            progress: Progress::new(budget),
            notices: runtimes.flat_map(|runtime| runtime.notices.clone()).collect(),
            leftovers: BTreeSet::new(),
        }
    }

    /// Clears the progress bar, and returns a note if there is cause for one.
    pub(super) fn finish(self) -> Option<String> {
        let name = self.leftovers.first()?;
        Some(format!(
            "The command leaves a process running ({name}). It was ended after each run, so these \
             times do not show what a daemon that stays would gain."
        ))
    }

    /// Runs `--prepare`, and then the line. If `--prepare` is cut short, that is the result.
    pub(super) fn run_line(&mut self, line: &str, job: &Job<'_>) -> Result<Ran> {
        self.progress.show(self.now(), job.stage, job.candidates);
        if let Some(prepare) = self.prepare {
            let without_input = Runner { input: None, ..self.runner };
            // It may start a server for the command to use.
            let mut ran = without_input.run(prepare, job.deadline - self.now(), Leftovers::Keep)?;
            match ran.ending {
                Ending::Exited(exit) if exit.is_failure() => {
                    let message = format!("`--prepare` {exit}. {}", ran.last_words()?);
                    return Err(Error::usage(message.trim_end())
                        .with_help("it must work every time, as `rm -rf` does and `rm` does not"));
                }
                Ending::Exited(_) => {}
                _ => return Ok(ran),
            }
        }
        self.runner.run(line, job.limit.min(job.deadline - self.now()), Leftovers::End)
    }

    fn outcome(&mut self, mut ran: Ran, line: &Line, job: &Job<'_>) -> Result<Outcome> {
        let exit = match ran.ending {
            Ending::Exited(exit) => exit,
            Ending::Interrupted => return Ok(Outcome::Interrupted),
            Ending::TimedOut if self.now() >= job.deadline => return Ok(Outcome::PastDeadline),
            Ending::TimedOut => return Ok(Outcome::OverLimit),
            Ending::PrintedTooMuch => {
                return Ok(Outcome::Unusable("it printed more than 1 GiB".to_owned()));
            }
        };
        self.leftovers.extend(ran.leftovers.drain(..));
        let ended = Ended {
            cost: Cost {
                wall_ns: Some(ran.wall),
                cpu_ns: ran.cpu,
                peak_memory_bytes: ran.peak_memory.map(|bytes| bytes as i64),
            },
            is_failure: exit.is_failure(),
            exit: exit.to_string(),
            output: Output::read(&ran.stdout, &ran.stderr, &self.notices)?,
            last_words: ran.last_words()?,
        };
        if job.is_training && line.has_empty_cache() {
            let reason = format!("its training run wrote no file, and {}", ended.describe());
            return Ok(Outcome::Unusable(reason));
        }
        Ok(Outcome::Ended(ended))
    }
}

impl Bench for Machine<'_> {
    fn now(&self) -> Nanos {
        self.started.elapsed().as_nanos() as Nanos
    }

    fn run(&mut self, job: &Job<'_>) -> Result<Outcome> {
        let purpose = if job.is_training { Purpose::Training } else { Purpose::Timing };
        // Each pass rules out one of the few routes to the VM.
        loop {
            if self.runner.interrupts.try_recv().is_ok() {
                return Ok(Outcome::Interrupted);
            }
            if self.now() >= job.deadline {
                return Ok(Outcome::PastDeadline);
            }
            let line = match self.launcher.line(job.candidates, purpose) {
                Ok(line) => line,
                Err(error) => return Ok(Outcome::Unusable(error.to_string())),
            };
            let ran = self.run_line(&line.text, job)?;
            // A training run's busiest VM can be one that only writes the archive.
            let is_trained = job.is_training && !line.has_empty_cache();
            let has_ended = matches!(ran.ending, Ending::Exited(_));
            if !has_ended || is_trained || !self.launcher.was_blocked(&line, &ran.vms) {
                return self.outcome(ran, &line, job);
            }
        }
    }

    fn propose(&mut self, candidates: &[Candidate<'_>]) -> Result<Proposal> {
        let mut to_train = candidates.to_vec();
        to_train.retain(|candidate| candidate.setting.needs_training_by_hand());
        let mut training = None;
        if !to_train.is_empty() {
            training = Some(self.launcher.line(&to_train, Purpose::Training)?.with_new_folders());
        }
        let line = self.launcher.line(candidates, Purpose::Timing)?;
        let folder = self.launcher.keep(&line)?;
        Ok(Proposal { command: line.text, folder, training, ..Proposal::default() })
    }
}

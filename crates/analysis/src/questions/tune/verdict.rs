//! Runs the search, and says what its runs prove.

use jitlens_model::{Error, Nanos, Result};
use jitlens_vm::tuning::Aim;

use super::answer::{Best, Confirmation, Proposal, SettingRow, Stopped, TrialRow, Tune};
use super::bench::{Bench, Cost};
use super::plan::{Considered, Plan};
use super::search::{FEWEST_PAIRS, Pair, Search, Start};
use super::trials::{Halt, Options, PLAIN, Trials};
use crate::stats::paired::{Ratio, mean_ratio};
use crate::words::{duration, plural};

/// A smaller gain is not worth any setting's price.
pub const LEAST_GAIN: f64 = 1.05;
/// The interval must stay this far clear of no gain, which makes a false claim far rarer than the
/// one in forty that its level allows.
const LEAST_LOW: f64 = 1.02;

pub fn tune<'a>(
    bench: &'a mut dyn Bench,
    plan: &Plan<'a>,
    start: &Start,
    options: Options,
) -> Result<Tune> {
    let candidates = plan.picked.iter().map(|picked| picked.candidate).collect();
    let baseline = start.baseline.clone();
    let mut search = Search::new(Trials { bench, options, candidates, baseline, all: Vec::new() });
    let mut tune = Tune { aim: options.aim, runtimes: plan.runtimes.clone(), ..Tune::default() };
    match search.run() {
        Ok(()) | Err(Halt::OutOfTime) => {}
        Err(Halt::Error(error)) => return Err(error),
        Err(Halt::Interrupted) => tune.stopped = Some(Stopped::Interrupted),
        Err(Halt::PlainRunFailed(trouble)) if search.trials.all[PLAIN].costs.is_empty() => {
            return Err(Error::missing(format!("the command cannot be repeated: {trouble}"))
                .with_help("undo what a run leaves behind with `--prepare`"));
        }
        Err(Halt::PlainRunFailed(trouble)) => {
            tune.stopped = Some(Stopped::PlainRunFailed);
            tune.notes.push(format!(
                "Tuning ended early at a run with no setting: {trouble}. The same may be why a \
                 trial was dropped."
            ));
        }
    }
    tune.add_rows(&search.trials, plan);
    tune.add_notes(&search.trials, plan, start);
    if let Some(leader) = search.leader() {
        tune.judge(&mut search, leader)?;
    }
    tune.spent_ns = search.trials.bench.now();
    Ok(tune)
}

impl Tune {
    /// The answer where nothing has been timed yet.
    pub fn interrupted(aim: Aim, spent_ns: Nanos) -> Self {
        Self { aim, spent_ns, stopped: Some(Stopped::Interrupted), ..Self::default() }
    }

    fn add_rows(&mut self, trials: &Trials<'_>, plan: &Plan<'_>) {
        for (index, trial) in trials.all.iter().enumerate() {
            if has_run(trials, index) {
                self.trials.push(TrialRow {
                    settings: ids(trials, index),
                    runs: trial.costs.len(),
                    cost: trials.median(index),
                    dropped: trial.dropped.clone(),
                });
            }
        }
        for (index, picked) in plan.picked.iter().enumerate() {
            let mut row = setting_row(picked);
            row.tried = has_run(trials, PLAIN + 1 + index);
            if !row.tried {
                row.reason = "no time was left for it".to_owned();
            }
            self.settings.push(row);
        }
        self.settings.extend(plan.left_out.iter().map(setting_row));
    }

    fn add_notes(&mut self, trials: &Trials<'_>, plan: &Plan<'_>, start: &Start) {
        let untried = plan.picked.len() - self.settings.iter().filter(|it| it.tried).count();
        if untried > 0 && self.stopped.is_none() {
            let untried = plural(untried as u64, "setting");
            self.notes.push(format!("The budget had no room for {untried}: {}.", start.advice()));
        }
        if let Some(later) = trials.median(PLAIN).wall_ns
            && start.baseline.wall > 2 * later + 200_000_000
        {
            self.notes.push(format!(
                "The first run took {}, and later ones {}. If the command skips work that is done \
                 already, undo that with `--prepare`.",
                duration(start.baseline.wall),
                duration(later)
            ));
        }
        if trials.options.ignores_output {
            self.notes.push("The output was not compared.".to_owned());
        }
        self.notes.extend(trials.baseline.steady.notes());
    }

    fn judge(&mut self, search: &mut Search<'_>, leader: usize) -> Result<()> {
        self.confirmation = confirmation(&search.pairs, ids(&search.trials, leader));
        let gain = self.confirmation.as_ref().and_then(|it| it.gain(self.aim));
        let is_proven = gain.is_some_and(|gain| gain.ratio >= LEAST_GAIN && gain.low >= LEAST_LOW);
        match &self.confirmation {
            Some(confirmation) if is_proven => {
                let Ratio { ratio: speedup, low, high } = confirmation.wall;
                let proposal = propose(&mut search.trials, leader)?;
                self.best = Some(Best { proposal, speedup, low, high });
            }
            Some(_) => {}
            None => self.unconfirmed = Some(propose(&mut search.trials, leader)?),
        }
        Ok(())
    }
}

fn has_run(trials: &Trials<'_>, trial: usize) -> bool {
    !trials.all[trial].costs.is_empty() || trials.all[trial].dropped.is_some()
}

fn ids(trials: &Trials<'_>, trial: usize) -> Vec<String> {
    trials.candidates_of(trial).iter().map(|candidate| candidate.setting.id.clone()).collect()
}

fn propose(trials: &mut Trials<'_>, trial: usize) -> Result<Proposal> {
    let candidates = trials.candidates_of(trial);
    Ok(Proposal { settings: ids(trials, trial), ..trials.bench.propose(&candidates)? })
}

fn setting_row(considered: &Considered<'_>) -> SettingRow {
    let setting = considered.candidate.setting;
    SettingRow {
        id: setting.id.clone(),
        options: setting.options(),
        price: setting.price.clone(),
        tried: false,
        reason: considered.reason.clone(),
        needs_finding: setting.activities.is_empty()
            && !setting.findings.is_empty()
            && considered.promise == 0.0,
    }
}

fn confirmation(pairs: &[Pair], settings: Vec<String>) -> Option<Confirmation> {
    let plain: Vec<Cost> = pairs.iter().map(|pair| pair.plain).collect();
    let tuned: Vec<Cost> = pairs.iter().map(|pair| pair.tuned).collect();
    Some(Confirmation {
        settings,
        pairs: pairs.len(),
        plain: Cost::median(&plain),
        tuned: Cost::median(&tuned),
        wall: ratio(pairs, Aim::Wall)?,
        cpu: ratio(pairs, Aim::Cpu),
        memory: ratio(pairs, Aim::Memory),
    })
}

fn ratio(pairs: &[Pair], aim: Aim) -> Option<Ratio> {
    let ratios: Vec<f64> = pairs.iter().filter_map(|it| it.plain.over(&it.tuned, aim)).collect();
    if ratios.len() < FEWEST_PAIRS { None } else { mean_ratio(&ratios) }
}

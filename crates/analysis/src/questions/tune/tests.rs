//! The plan on given evidence, and the search on a machine that is only numbers.

use std::collections::BTreeMap;

use jitlens_model::manifest::{Manifest, Process};
use jitlens_model::{Nanos, Result};
use jitlens_vm::Rules;
use jitlens_vm::tuning::{Aim, Candidate};

use super::*;

const SECOND: Nanos = 1_000_000_000;
const BUSY_VM: [(&str, f64); 3] = [("compile", 0.5), ("load", 0.2), ("gc", 0.1)];

fn jvm(version: &str, flags: &[&str]) -> Process {
    Process {
        command: vec!["java".to_owned()],
        vm: Some("HotSpot".to_owned()),
        version: Some(version.to_owned()),
        flags: flags.iter().map(|flag| (*flag).to_owned()).collect(),
        cpu_ns: Some(SECOND),
        ..Process::default()
    }
}

fn evidence<'a>(manifest: &'a Manifest, shares: &[(&str, f64)]) -> Evidence<'a> {
    let shares = shares.iter().map(|&(name, share)| (name.to_owned(), share)).collect();
    Evidence { manifest, shares: Some(shares), findings: Vec::new(), environment: BTreeMap::new() }
}

fn picked(evidence: &Evidence<'_>) -> Vec<String> {
    let rules = Rules::default();
    let plan = plan(&rules, evidence, Aim::Wall).unwrap();
    plan.picked.iter().map(|it| it.candidate.setting.id.clone()).collect()
}

fn of(processes: Vec<Process>) -> Manifest {
    Manifest { processes, ..Manifest::default() }
}

#[test]
fn the_split_the_findings_and_the_version_pick_the_candidates() {
    let starting = [("compile", 0.2), ("load", 0.4)];
    let on = |version| picked(&evidence(&of(vec![jvm(version, &[])]), &starting));
    assert_eq!(on("1.8.0_472"), ["c1-only"]);
    assert_eq!(on("17.0.2"), ["class-archive", "c1-only"]);
    assert_eq!(on("21"), ["auto-class-archive", "c1-only"]);
    assert_eq!(on("25.0.1"), ["aot-cache", "c1-only"]);
    let mixed = of(vec![jvm("25", &[]), jvm("11.0.1", &[])]);
    assert_eq!(picked(&evidence(&mixed, &starting)), ["c1-only"]);

    let manifest = of(vec![jvm("17", &[])]);
    let mut steady = evidence(&manifest, &[("application", 0.99), ("compile", 0.01)]);
    assert!(picked(&steady).is_empty());
    steady.findings.push("hot-not-compiled");
    assert_eq!(picked(&steady), ["huge-methods"]);
}

#[test]
fn what_the_user_or_any_launcher_has_decided_is_left_alone() {
    let manifest = of(vec![jvm("17", &["-XX:+UseZGC"]), jvm("17", &["-Xms1g", "-Xshare:off"])]);
    let mut evidence = evidence(&manifest, &BUSY_VM);
    let options = "-Da=b\t-XX:TieredStopAtLevel=3".to_owned();
    evidence.environment.insert("JAVA_TOOL_OPTIONS".to_owned(), options);
    assert_eq!(picked(&evidence), ["huge-pages"]);
}

#[test]
fn another_vm_that_is_called_java_gets_no_flags() {
    let manifest = of(vec![Process { vm: Some("OpenJ9".to_owned()), ..jvm("17", &[]) }]);
    let error = plan(&Rules::default(), &evidence(&manifest, &BUSY_VM), Aim::Wall).err().unwrap();
    assert!(error.to_string().ends_with("its busiest process is OpenJ9"));
}

/// A command of a second, on a machine whose speed drifts, and that now and then stalls a run.
#[derive(Default)]
struct Simulated {
    now: Nanos,
    random: u64,
    /// How much a run varies, as a share.
    noise: f64,
    drift: f64,
    /// What each setting does to the wall time. It does the opposite to the memory.
    factors: Vec<(&'static str, f64)>,
    /// The run with this setting fails, in this stage.
    fails: Option<(&'static str, Stage)>,
    interrupt_at: Option<Nanos>,
    /// The wall times of the confirmation's runs, and whether they were tuned.
    confirming: Vec<(bool, Nanos)>,
}

impl Simulated {
    fn with(factors: &[(&'static str, f64)]) -> Self {
        Self { factors: factors.to_vec(), ..Self::default() }
    }

    /// From 0 to 1, by SplitMix64.
    fn random(&mut self) -> f64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (bits ^ bits >> 31) as f64 / u64::MAX as f64
    }

    fn factor<'a>(&self, ids: impl Iterator<Item = &'a String>) -> f64 {
        let known = ids.filter_map(|id| self.factors.iter().find(|(name, _)| name == id));
        known.map(|(_, factor)| factor).product()
    }

    fn tune(&mut self, seconds: Nanos, aim: Aim) -> Result<Tune> {
        let budget = seconds * SECOND;
        let options =
            Options { aim, budget, most_pairs: 20, ignores_failure: false, ignores_output: false };
        let start = warm_up(self, options)?.unwrap();
        let (rules, manifest) = (Rules::default(), of(vec![jvm("17", &[])]));
        tune(self, &plan(&rules, &evidence(&manifest, &BUSY_VM), aim)?, &start, options)
    }
}

impl Bench for Simulated {
    fn now(&self) -> Nanos {
        self.now
    }

    fn run(&mut self, job: &Job<'_>) -> Result<Outcome> {
        if self.interrupt_at.is_some_and(|moment| self.now >= moment) {
            return Ok(Outcome::Interrupted);
        }
        let mut ids = job.candidates.iter().map(|candidate| &candidate.setting.id);
        let factor = self.factor(ids.clone());
        self.drift = 0.9 * self.drift + self.noise * (self.random() - 0.5);
        let stall = if self.random() < 0.1 { 5.0 * self.noise * self.random() } else { 0.0 };
        let luck = (self.drift + stall + 2.0 * self.noise * self.random()).exp();
        let wall = (factor * luck * SECOND as f64) as Nanos;
        if wall > job.limit.min(job.deadline - self.now) {
            self.now = job.deadline.min(self.now + job.limit);
            let is_late = self.now == job.deadline;
            return Ok(if is_late { Outcome::PastDeadline } else { Outcome::OverLimit });
        }
        self.now += wall;
        if job.stage == Stage::Confirming {
            self.confirming.push((!job.candidates.is_empty(), wall));
        }
        let is_failure =
            self.fails.is_some_and(|(id, stage)| stage == job.stage && ids.any(|it| it == id));
        let peak_memory_bytes = Some((1e8 / factor) as i64);
        Ok(Outcome::Ended(Ended {
            cost: Cost { wall_ns: Some(wall), cpu_ns: Some(wall), peak_memory_bytes },
            is_failure,
            exit: format!("exited with status {}", i32::from(is_failure)),
            last_words: String::new(),
            output: Output::default(),
        }))
    }

    fn propose(&mut self, _candidates: &[Candidate<'_>]) -> Result<Proposal> {
        Ok(Proposal::default())
    }
}

const WINNERS: [(&str, f64); 5] = [
    ("c1-only", 0.5),
    ("class-archive", 0.8),
    ("serial-gc", 0.9),
    ("parallel-gc", 0.95),
    ("large-heap", 1.2),
];

#[test]
fn winners_are_combined_without_rivals_or_bystanders() {
    let best = Simulated::with(&WINNERS).tune(120, Aim::Wall).unwrap().best.unwrap();
    assert_eq!(best.proposal.settings, ["c1-only", "class-archive", "serial-gc"]);
    assert!((best.speedup * 0.36 - 1.0).abs() < 1e-6);
}

#[test]
fn the_aim_picks_the_winner_and_speedup_stays_the_wall_times() {
    let mut bench = Simulated::with(&[("c1-only", 0.5), ("small-heap", 1.25)]);
    let tune = bench.tune(120, Aim::Memory).unwrap();
    let best = tune.best.unwrap();
    assert_eq!(best.proposal.settings, ["small-heap"]);
    assert!((best.speedup - 0.8).abs() < 1e-6);
    assert!((tune.confirmation.unwrap().memory.unwrap().ratio - 1.25).abs() < 1e-6);
}

#[test]
fn the_claim_comes_from_the_interleaved_runs_alone() {
    let mut bench = Simulated { noise: 0.1, ..Simulated::with(&WINNERS) };
    let best = bench.tune(120, Aim::Wall).unwrap().best.unwrap();
    let order: Vec<bool> = bench.confirming.iter().map(|&(is_tuned, _)| is_tuned).collect();
    assert_eq!(order, [false, true, true, false].repeat(10));
    let mut sum = 0.0;
    for (is_tuned, wall) in bench.confirming {
        sum += if is_tuned { -1.0 } else { 1.0 } * (wall as f64).ln();
    }
    assert!((best.speedup.ln() - sum / 20.0).abs() < 1e-9);
}

#[test]
fn noise_alone_is_seldom_a_gain_and_the_budget_holds() {
    let mut claims = 0;
    for seed in 0..400 {
        let seconds = 30 + seed % 4 * 30;
        let mut bench = Simulated { random: seed as u64, noise: 0.15, ..Simulated::default() };
        claims += usize::from(bench.tune(seconds, Aim::Wall).unwrap().best.is_some());
        assert!(bench.now <= seconds * SECOND);
    }
    assert!(claims <= 8, "{claims} of 400");
}

#[test]
fn the_interval_holds_the_true_gain_on_a_noisy_machine() {
    let (mut found, mut held) = (0, 0);
    for random in 0..400 {
        let mut bench = Simulated { random, noise: 0.15, ..Simulated::with(&WINNERS) };
        if let Some(best) = bench.tune(60, Aim::Wall).unwrap().best {
            let truth = 1.0 / bench.factor(best.proposal.settings.iter());
            found += 1;
            held += usize::from((best.low..=best.high).contains(&truth));
        }
    }
    assert!(found >= 396 && held >= 372, "{held} of {found}");
}

#[test]
fn a_gain_that_is_sure_but_tiny_is_not_proposed() {
    let tune = Simulated::with(&[("serial-gc", 0.96)]).tune(120, Aim::Wall).unwrap();
    assert!(tune.confirmation.unwrap().wall.low > 1.04);
    assert!(tune.best.is_none() && tune.unconfirmed.is_none());
}

#[test]
fn a_setting_that_fails_late_or_hangs_is_in_no_proposal() {
    let mut bench = Simulated::with(&[("serial-gc", 0.5), ("parallel-gc", 0.8), ("c1-only", 1e6)]);
    bench.fails = Some(("serial-gc", Stage::Confirming));
    let tune = bench.tune(120, Aim::Wall).unwrap();
    assert_eq!(tune.best.unwrap().proposal.settings, ["parallel-gc"]);
    let dropped: Vec<_> = tune.trials.iter().filter_map(|it| it.dropped.as_deref()).collect();
    let hung = "it hung or was far slower, and was ended after 4.00 s";
    assert_eq!(dropped, [hung, "it exited with status 1"]);
}

#[test]
fn an_interrupt_claims_only_what_was_confirmed() {
    let mut early = Simulated { interrupt_at: Some(4 * SECOND), ..Simulated::with(&WINNERS) };
    let tune = early.tune(120, Aim::Wall).unwrap();
    assert_eq!((tune.stopped, tune.best.is_none()), (Some(Stopped::Interrupted), true));
    assert_eq!(tune.unconfirmed.unwrap().settings, ["c1-only"]);

    let end = Simulated::with(&WINNERS).tune(120, Aim::Wall).unwrap().spent_ns;
    let mut late = Simulated { interrupt_at: Some(end - 10 * SECOND), ..Simulated::with(&WINNERS) };
    let tune = late.tune(120, Aim::Wall).unwrap();
    assert!(tune.best.is_some() && tune.confirmation.unwrap().pairs < 20);
}

#[test]
fn a_small_budget_tries_the_likeliest_and_a_smaller_one_is_refused() {
    let tune = Simulated::with(&WINNERS).tune(11, Aim::Wall).unwrap();
    assert!(tune.best.unwrap().proposal.settings.contains(&"c1-only".to_owned()));
    assert!(tune.notes[0].starts_with("The budget had no room for"));
    let error = Simulated::with(&WINNERS).tune(10, Aim::Wall).err().unwrap();
    assert_eq!(error.help(), Some("give `--budget 40s`, or a smaller job"));
}

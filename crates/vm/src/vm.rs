//! One VM, as its rules file describes it.

pub(crate) mod file;
pub(crate) mod pattern;

use std::collections::BTreeMap;

use jitlens_model::{Signal, TierClass, VmId};
use serde::Deserialize;

use crate::tuning::Runtime;
use pattern::Patterns;

#[derive(Clone, Debug)]
pub struct Vm {
    pub id: VmId,
    /// Its rules come from its source, and have met no recording.
    pub is_untried: bool,
    /// It runs inside another program, as LLVM does, and that host's advice is the more useful.
    pub is_embedded: bool,
    /// Where both are recognised, this VM is named and gives the advice. The other's rules stay.
    pub instead_of: Option<VmId>,
    /// Its own binaries.
    pub modules: Patterns,
    /// Labels of tiers that only this VM has.
    pub tiers: Vec<String>,
    /// Source files that only this VM has.
    pub scripts: Patterns,
    /// Frames which show that this is not the VM after all.
    pub unless: Patterns,
    /// Functions of its standard library, which the user cannot change.
    pub library: Patterns,
    /// Source files of its standard library.
    pub library_files: Patterns,
    /// Where a profile gives source files, a function without one is built into the VM.
    pub builtins_have_no_file: bool,
    /// How to get names and whole stacks under perf, in words.
    pub recording: Option<String>,
    /// Environment variables that make it name its code for perf.
    pub perf_variables: BTreeMap<String, String>,
    /// If there are any, the variables are set only for these commands, of any version.
    pub perf_programs: Vec<String>,
    pub blind_spots: Vec<String>,
    pub jit: Jit,
    pub recorder: Recorder,
    /// What its threads do, for the CPU time of those that no sample and no rule tells of.
    pub threads: Threads,
    /// The flags that record each kind of evidence, as the end of a sentence.
    pub how_to_record: BTreeMap<Signal, String>,
    pub rules: Vec<Rule>,
    /// The programs that run it, each with the settings that `tune` tries.
    pub runtimes: Vec<Runtime>,
    /// By the id of a check.
    remedies: BTreeMap<String, String>,
    reasons: Vec<Reason>,
}

/// How a VM's JIT behaves, as far as a check depends on it.
#[derive(Clone, Debug, Default)]
pub struct Jit {
    /// It compiles hard for its first seconds, whatever the program.
    pub warms_up: bool,
    /// A hot function is in trouble if it never gets past this tier. Without it, the interpreter.
    pub slow_tier: Option<TierClass>,
    /// After its optimising compiler has failed, a function stays at a far slower tier for good.
    pub falls_back_for_good: bool,
    /// The size past which it leaves a function alone, as a sentence.
    pub size_limit: Option<String>,
    /// Stubs in which interpreted and baseline code do their work.
    pub shared_stubs: Patterns,
    /// Words in the reason for a failure that the VM gets over by itself.
    transient_failures: Vec<String>,
    /// Words in the reason for a failure that a full code cache caused.
    lack_of_room: Vec<String>,
}

/// The names of what a VM's own recorder adds to a run.
#[derive(Clone, Debug, Default)]
pub struct Recorder {
    pub threads: Patterns,
    pub code: Patterns,
    /// What its samples miss of a process's CPU time, as a sentence's subject.
    pub misses: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Threads {
    /// These do the work of the collector's pauses, and in other pauses that of the runtime.
    pub pauses: Patterns,
    pub runtime: Patterns,
}

/// The remedy for one of the reasons that the VM gives.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    /// The id of the check that asks.
    check: String,
    /// The reason has any of these, and none of `unless`.
    words: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    pub remedy: String,
    /// For a call that was not inlined: the fault is at the call, and not in the callee.
    #[serde(default)]
    pub blames_caller: bool,
}

/// Gives samples to an activity.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    pub activity: String,
    pub frame: Patterns,
    pub module: Patterns,
    pub thread: Patterns,
    pub tier: Option<TierClass>,
    /// Other programs use such names too, so a match is no sign of the VM.
    pub is_generic: bool,
    /// It decides only where no other rule matches anywhere in the stack.
    pub is_fallback: bool,
}

impl Vm {
    /// What to do on this VM about the trouble that a check found.
    pub fn remedy(&self, check: &str) -> Option<&str> {
        self.remedies.get(check).map(String::as_str)
    }

    /// What is known of a reason that the VM gave, in its own words, for the trouble of a check.
    pub fn reason(&self, check: &str, given: &str) -> Option<&Reason> {
        let mut entries = self.reasons.iter().filter(|entry| entry.check == check);
        entries.find(|entry| has_any(given, &entry.words) && !has_any(given, &entry.unless))
    }

    /// Whether a compilation that failed for this reason would fail again. A full code cache is
    /// the VM's trouble and no fault of the function, so that failure is transient.
    pub fn is_permanent_failure(&self, reason: &str) -> bool {
        !has_any(reason, &self.jit.transient_failures) && !self.is_lack_of_room(reason)
    }

    /// Whether a compilation failed because the code cache was full.
    pub fn is_lack_of_room(&self, reason: &str) -> bool {
        has_any(reason, &self.jit.lack_of_room)
    }
}

/// Whether the text holds any of the words, in any letter case.
fn has_any(text: &str, words: &[String]) -> bool {
    let text = text.to_ascii_lowercase();
    words.iter().any(|word| text.contains(&word.to_ascii_lowercase()))
}

//! How to start each VM so that it records itself. The knowledge is in `launch/*.toml`.
//!
//! In a flag or a variable, `{out}` stands for the recording's folder, and `{kit}` for a temporary
//! folder that holds [`SUPPORT_FILES`]. Neither path needs quoting. `{pid}` is a number that no
//! other VM of the recording gets.

mod perf;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jitlens_model::manifest::Mode;
use serde::Deserialize;

pub use perf::{UnderPerf, under_perf};

/// Only the events that jitlens reads, so that no environment variable or system property is
/// recorded.
pub const JFR_SETTINGS: &str = include_str!("../launch/settings.jfc");

/// The name and content of each file that the flags expect in `{kit}`.
pub const SUPPORT_FILES: [(&str, &str); 4] = [
    ("settings.jfc", JFR_SETTINGS),
    ("preload.cjs", include_str!("../launch/preload.cjs")),
    ("print-c2.directives", include_str!("../launch/print-c2.directives")),
    ("quiet-c1.directives", include_str!("../launch/quiet-c1.directives")),
];

pub static HOTSPOT: LazyLock<Recipe> =
    LazyLock::new(|| parse(include_str!("../launch/hotspot.toml")));
pub static OPENJ9: LazyLock<Recipe> =
    LazyLock::new(|| parse(include_str!("../launch/openj9.toml")));
pub static NODE: LazyLock<Recipe> = LazyLock::new(|| parse(include_str!("../launch/node.toml")));
pub static DENO: LazyLock<Recipe> = LazyLock::new(|| parse(include_str!("../launch/deno.toml")));
pub static BUN: LazyLock<Recipe> = LazyLock::new(|| parse(include_str!("../launch/bun.toml")));

/// Programs that mainly start others, whatever those run on.
pub const SHELLS: [&str; 16] = [
    "sh",
    "bash",
    "dash",
    "zsh",
    "ksh",
    "fish",
    "busybox",
    "env",
    "time",
    "timeout",
    "nice",
    "nohup",
    "xargs",
    "make",
    "taskset",
    "jspawnhelper",
];

pub fn recipes() -> [&'static Recipe; 5] {
    [&HOTSPOT, &OPENJ9, &NODE, &DENO, &BUN]
}

fn parse(text: &str) -> Recipe {
    toml::from_str(text).expect("the built-in recipes are valid")
}

/// What is known of starting one runtime.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The VM's name in a manifest.
    pub vm: String,
    /// The names of its executable.
    pub programs: Vec<String>,
    /// Commands that are known to run on it, and so need no perf.
    pub tools: Vec<String>,
    /// Programs that come with it, and take its options after `-J`.
    pub sdk_tools: Vec<String>,
    /// More of those, which a script calls for their output. They are recorded only as the command.
    pub sdk_helpers: Vec<String>,
    /// Main classes and scripts that mainly start other processes.
    pub launchers: Vec<String>,
    /// A launcher with one of these words in its command does no work worth sampling.
    pub idle_launcher_words: Vec<String>,
    /// The variables from which it takes options, weakest first.
    pub option_variables: Vec<String>,
    /// Options whose value is the next word.
    pub options_with_value: Vec<String>,
    /// How the options begin that tune the VM. No others go into a manifest.
    pub tuning_prefixes: Vec<String>,
    /// A command with no other arguments than these runs no program, and is left alone.
    pub queries: Vec<String>,
    /// With an option that begins so, the sampler is started by attaching and not by flags.
    pub late_sampling_with: Vec<String>,
    /// Patterns for the names of its files in a recording. The first group is the process id.
    pub files: Vec<String>,
    /// Patterns for what it prints only because it is recorded.
    pub noise: Vec<String>,
    /// The major versions that have every option, and so are not asked for their list.
    pub complete_versions: Vec<u32>,
    /// Variables to set, before any value of the user's.
    pub variables: BTreeMap<String, String>,
    /// Where there are any, those to set in their place when perf samples its machine code.
    pub variables_under_perf: BTreeMap<String, String>,
    /// What separates the options in those variables, if it is not a space.
    pub separator: Option<String>,
    pub options: Vec<Options>,
    pub threads: Threads,
}

/// How the names of some threads begin. Linux keeps 15 bytes of a name.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Threads {
    /// They show that a process is this VM, whatever its program is called.
    pub only_in_this_vm: Vec<String>,
    /// All their work is the recorder's.
    pub recorder: Vec<String>,
    /// Their work is the recorder's too once that begins to write its file.
    pub helping_recorder_end: Vec<String>,
    /// What the main thread needs to start the VM with no recorder.
    pub bare_start_ms: i64,
}

/// Flags that go together, and when they apply.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub flags: Vec<String>,
    /// Only in a recording of this kind.
    pub mode: Option<Mode>,
    /// Only if the user asks for the log of inline caches.
    pub for_inline_caches: bool,
    /// Only when samples are taken in this way.
    pub sampling: Option<Sampling>,
    /// The variable that takes them to a VM whose command line is out of reach.
    pub variable: Option<String>,
    /// They go on a command line that is in reach, even if the variable is set.
    pub also_on_command_line: bool,
    /// They are for the tool that reads the variable, and for no other VM.
    pub only_in_variable: bool,
    /// The first major version that knows them. An older one must not read their variable.
    pub since: Option<u32>,
    /// The first major version that has no need of them.
    pub before: Option<u32>,
    /// Only if the VM's list of its options has this text.
    pub if_listed: Option<String>,
    /// Not if the user gave an option that begins with one of these.
    pub unless: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sampling {
    /// The VM's flags start its sampler.
    FromStart,
    /// jitlens attaches to the VM once it is up.
    Late,
    /// perf samples it, and the VM writes its code.
    Perf,
    Off,
}

/// What decides which [`Options`] apply.
pub struct Situation<'a> {
    pub mode: Mode,
    pub sampling: Sampling,
    /// The major version, if it is known.
    pub version: Option<u32>,
    /// The VM's list of its options, unless it is known to have all that are asked for.
    pub listing: Option<&'a str>,
    pub users_options: &'a [String],
}

impl Recipe {
    /// The programs whose command line jitlens can add its flags to.
    pub fn executables(&self) -> impl Iterator<Item = &String> {
        self.programs.iter().chain(&self.sdk_tools).chain(&self.sdk_helpers)
    }

    /// Whether a program of this name plainly runs on this VM.
    pub fn runs(&self, program: &str) -> bool {
        self.executables().chain(&self.tools).any(|name| name == program)
    }
}

impl Options {
    /// Whether they are wanted. See also [`Options::are_known_to`].
    pub fn suit(&self, situation: &Situation<'_>) -> bool {
        let is_too_new = match (self.before, situation.version) {
            (Some(before), Some(version)) => version >= before,
            (Some(_), None) => true,
            (None, _) => false,
        };
        let listed = self.if_listed.as_ref().zip(situation.listing);
        // Every JVM from 9 on reads the variable of the newer options.
        let is_too_old = self.since > situation.version && self.sampling == Some(Sampling::Perf);
        !is_too_new
            && !is_too_old
            && self.sampling.is_none_or(|sampling| sampling == situation.sampling)
            && self.mode.is_none_or(|mode| mode == situation.mode)
            && listed.is_none_or(|(text, listing)| listing.contains(text))
            && !has_option(situation.users_options, &self.unless)
    }

    pub fn are_known_to(&self, version: Option<u32>) -> bool {
        self.since.is_none_or(|since| version.is_some_and(|version| version >= since))
    }
}

/// Whether any of `options` begins with one of `prefixes`. V8 takes `_` for `-`.
pub fn has_option(options: &[String], prefixes: &[String]) -> bool {
    for option in options {
        let option = option.replace('_', "-");
        if prefixes.iter().any(|prefix| option.starts_with(prefix)) {
            return true;
        }
    }
    false
}

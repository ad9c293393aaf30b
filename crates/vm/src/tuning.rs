//! The settings that `tune` tries, and how they reach a VM.
//!
//! They are the `[[vm.runtime]]` tables of a rules file, so a key may be added but never removed
//! or given a new meaning. In a flag or a variable, `{cache}` stands for a folder that the setting
//! has to itself, and that is kept if the setting is proposed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub const CACHE: &str = "{cache}";

/// What is to get smaller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    #[default]
    Wall,
    Cpu,
    Memory,
}

/// One program that runs a VM, as Node and Deno each run V8. A process of the VM that none of them
/// claims belongs to the first.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runtime {
    /// For messages.
    pub name: String,
    /// The names of its executable, the usual one first.
    pub programs: Vec<String>,
    /// Whether flags can follow the executable's name.
    #[serde(default)]
    pub command_line: bool,
    /// The variables from which it takes flags. The first that gets through the launcher is used.
    #[serde(default)]
    pub variables: Vec<String>,
    /// What separates the flags in those variables.
    #[serde(default = "space")]
    pub separator: String,
    /// A line of output with any of these texts is only there because a variable is set.
    #[serde(default)]
    pub notices: Vec<String>,
    /// For each group of settings, the texts which show that the user has made that choice.
    #[serde(default)]
    pub groups: BTreeMap<String, Vec<String>>,
    #[serde(default, rename = "setting")]
    pub settings: Vec<Setting>,
}

fn space() -> String {
    " ".to_owned()
}

/// Flags and variables that are tried together.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub id: String,
    /// What it costs, as a sentence.
    pub price: String,
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
    /// The runtime refuses these flags in its variables.
    #[serde(default)]
    pub command_line_only: bool,
    /// The flags of a run that fills `{cache}` beforehand, if it needs one.
    pub training: Option<Vec<String>>,
    /// What training leaves is of use only with the same flags, so each combination is trained.
    #[serde(default)]
    pub trains_each_combination: bool,
    /// At most one setting of a group is used.
    pub group: Option<String>,
    /// The ids of other settings that it cannot be combined with.
    #[serde(default)]
    pub not_with: Vec<String>,
    /// The first major version of the runtime that it suits.
    pub since: Option<u32>,
    /// The first that it no longer suits.
    pub before: Option<u32>,
    /// It is left out if one of the user's flags has any of these texts. Each flag ends in a space.
    #[serde(default)]
    pub unless: Vec<String>,
    /// It is left out if one of these variables is set.
    #[serde(default)]
    pub unless_variables: Vec<String>,
    /// It is left out unless the VM has a thread whose name begins so.
    pub if_thread: Option<String>,
    #[serde(default = "times")]
    pub aims: Vec<Aim>,
    /// It is tried if these activities have at least `share` of the CPU time, or if `doctor` has one
    /// of the `findings`. With neither list, and for memory, it is always tried.
    #[serde(default)]
    pub activities: Vec<String>,
    #[serde(default)]
    pub share: f64,
    #[serde(default)]
    pub findings: Vec<String>,
}

fn times() -> Vec<Aim> {
    vec![Aim::Wall, Aim::Cpu]
}

impl Runtime {
    /// The user's flag that has already decided what `setting` would.
    pub fn conflict<'a>(&self, setting: &Setting, users_flags: &'a [String]) -> Option<&'a String> {
        let mut texts = setting.unless.clone();
        if let Some(of_group) = setting.group.as_ref().and_then(|group| self.groups.get(group)) {
            texts.extend_from_slice(of_group);
        }
        for flag in &setting.flags {
            texts.push(match flag.split_once('=') {
                Some((name, _)) => format!("{name}="),
                None => format!("{flag} "),
            });
        }
        for flag in users_flags {
            // V8 takes `_` for `-`.
            let spelt = format!("{} ", flag.replace('_', "-"));
            if texts.iter().any(|text| spelt.contains(&text.replace('_', "-"))) {
                return Some(flag);
            }
        }
        None
    }

    /// The names of its variables go into a line for `sh` unquoted, and ids into paths.
    pub(crate) fn first_bad_name(&self) -> Option<&String> {
        let of_settings = self.settings.iter().flat_map(|setting| setting.variables.keys());
        let variable =
            self.variables.iter().chain(of_settings).find(|name| !is_variable_name(name));
        let mut ids = self.settings.iter().map(|setting| &setting.id);
        variable.or(ids.find(|id| !is_variable_name(&id.replace('-', "_"))))
    }
}

/// Whether `sh` takes it for the name of a variable.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Setting {
    pub fn can_join(&self, other: &Self) -> bool {
        (self.group.is_none() || self.group != other.group)
            && !self.not_with.contains(&other.id)
            && !other.not_with.contains(&self.id)
    }

    pub fn needs_cache(&self) -> bool {
        self.flags.iter().chain(self.variables.values()).any(|text| text.contains(CACHE))
    }

    /// Whether its own runs leave its cache as it is.
    pub fn needs_training_by_hand(&self) -> bool {
        self.needs_cache() && self.training.as_ref().is_some_and(|flags| !flags.is_empty())
    }

    /// Its variables and flags, as the data has them.
    pub fn options(&self) -> String {
        let mut words: Vec<String> =
            self.variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
        words.extend_from_slice(&self.flags);
        words.join(" ")
    }
}

/// A setting for one of the runtimes that a command starts.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    /// The VM's name in a manifest.
    pub vm: &'a str,
    pub runtime: &'a Runtime,
    pub setting: &'a Setting,
    /// The command starts just one process of this runtime.
    pub is_only_process: bool,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BuiltIn;

    fn settings() -> Vec<(&'static Runtime, &'static Setting)> {
        let mut all = Vec::new();
        for runtime in BuiltIn::vms().flat_map(|vm| &vm.runtimes) {
            all.extend(runtime.settings.iter().map(|setting| (runtime, setting)));
        }
        all
    }

    fn conflicts(id: &str, flag: &str) -> bool {
        let (runtime, setting) = settings().into_iter().find(|(_, it)| it.id == id).unwrap();
        runtime.conflict(setting, &[flag.to_owned()]).is_some()
    }

    #[test]
    fn no_setting_trades_away_safety() {
        let unsafe_texts = [
            "verif",
            "unsafe",
            "unlock",
            "experimental",
            "epsilon",
            "disableexplicitgc",
            "-da",
            "bounds",
            "stack-checks",
            "mitigations",
            "xmx",
            "max-old-space",
            "ignoreunrecognized",
        ];
        for (_, setting) in settings() {
            let options = setting.options().to_lowercase();
            assert!(!unsafe_texts.iter().any(|text| options.contains(text)), "{options}");
        }
    }

    #[test]
    fn settings_name_only_groups_and_settings_that_exist() {
        let all = settings();
        for (runtime, setting) in &all {
            let id = &setting.id;
            assert_eq!(all.iter().filter(|(_, other)| other.id == *id).count(), 1, "{id}");
            assert!(setting.group.iter().all(|group| runtime.groups.contains_key(group)), "{id}");
            for other in &setting.not_with {
                assert!(runtime.settings.iter().any(|it| it.id == *other), "{other}");
            }
            assert_eq!(setting.needs_cache(), setting.training.is_some(), "{id}");
        }
    }

    #[test]
    fn the_users_flags_rule_out_what_they_decide_and_nothing_else() {
        assert!(conflicts("serial-gc", "-XX:+UseZGC"));
        assert!(conflicts("c1-only", "-XX:-TieredCompilation"));
        assert!(conflicts("large-heap", "-Xms8m"));
        assert!(conflicts("huge-pages", "-XX:-UseTransparentHugePages"));
        assert!(conflicts("large-semi-space", "--max_semi_space_size=8"));
        assert!(conflicts("no-turbofan", "--opt"));
        assert!(!conflicts("no-turbofan", "--openssl-legacy-provider"));
        assert!(!conflicts("serial-gc", "-Xmx1g"));
        assert!(!conflicts("large-heap", "-Xmx1g"));
    }
}

//! The rules by which `split` tells a VM's work from the program's. They are data: see
//! `rules/*.toml`.

mod file;
mod pattern;

use std::sync::OnceLock;

use jitlens_model::{Error, Result, TierClass};

pub(crate) use pattern::Patterns;

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../rules/", $name, ".toml")))),*] };
}

/// Each built-in file's name and text. Where two rules match one frame, the earlier decides.
pub const BUILT_IN: &[(&str, &str)] = built_in![
    "system",
    "hotspot",
    "openj9",
    "v8",
    "dotnet",
    "numba",
    "llvm",
    "postgresql",
    "pypy",
    "luajit",
    "ruby",
    "julia",
    "go"
];

/// How stacks are divided into activities. The default is the built-in rules alone.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// From `--rule`. If there are any, nothing else applies.
    pub(crate) replacing: Vec<Rule>,
    pub(crate) added: RuleSet,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RuleSet {
    /// These hold whatever the VM.
    pub(crate) rules: Vec<Rule>,
    pub(crate) vms: Vec<Vm>,
}

#[derive(Clone, Debug)]
pub(crate) struct Vm {
    pub(crate) name: String,
    pub(crate) is_untried: bool,
    /// Its own binaries.
    pub(crate) modules: Patterns,
    /// Frames which show that this is not the VM after all.
    pub(crate) unless: Patterns,
    pub(crate) recording: Option<String>,
    pub(crate) blind_spots: Vec<String>,
    pub(crate) rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rule {
    pub(crate) activity: String,
    pub(crate) frame: Patterns,
    pub(crate) module: Patterns,
    pub(crate) thread: Patterns,
    pub(crate) tier: Option<TierClass>,
    /// Other programs use such names too, so a match is no sign of the VM.
    pub(crate) is_generic: bool,
    /// It decides only where no other rule matches anywhere in the stack.
    pub(crate) is_fallback: bool,
}

impl Rules {
    /// Adds the rules in a TOML file's text. They come before the built-in ones. `name` is for
    /// messages.
    pub fn add_toml(&mut self, name: &str, text: &str) -> Result<()> {
        let mut set =
            file::parse(text, pattern::Origin::User).map_err(|error| error.in_file(name))?;
        self.added.rules.append(&mut set.rules);
        self.added.vms.append(&mut set.vms);
        Ok(())
    }

    /// Counts every stack that has a frame matching `pattern` for `activity`, and turns all other
    /// rules off.
    pub fn replace_with(&mut self, activity: &str, pattern: &str) -> Result<()> {
        let frame = Patterns::new(vec![pattern.to_owned()], pattern::Origin::User)?;
        self.replacing.push(Rule { activity: activity_name(activity)?, frame, ..Rule::default() });
        Ok(())
    }
}

fn activity_name(name: &str) -> Result<String> {
    if name.trim().is_empty() {
        return Err(Error::usage("a rule has no activity")
            .with_help("name one, such as `compile`, or one of your own"));
    }
    let known = jitlens_model::Activity::ALL.map(|activity| activity.name());
    Ok(known
        .into_iter()
        .find(|known| known.eq_ignore_ascii_case(name.trim()))
        .unwrap_or(name.trim())
        .to_owned())
}

pub(crate) fn built_in() -> &'static RuleSet {
    static RULES: OnceLock<RuleSet> = OnceLock::new();
    RULES.get_or_init(|| {
        let text: String = BUILT_IN.iter().map(|&(_, text)| text).collect();
        file::parse(&text, pattern::Origin::BuiltIn).expect("a test parses the built-in rules")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_rules_are_a_valid_rules_file_and_match_their_examples() {
        for (name, text) in BUILT_IN {
            Rules::default().add_toml(name, text).unwrap();
            assert_eq!(
                text.matches("\nexample = ").count(),
                text.matches("rule]]").count(),
                "{name}"
            );
        }
    }

    #[test]
    fn the_shortcut_for_built_in_patterns_agrees_with_their_regular_expressions() {
        let examples = BUILT_IN.iter().flat_map(|(_, text)| text.lines());
        let examples: Vec<_> = examples
            .filter_map(|line| line.strip_prefix("example = \"")?.strip_suffix('"'))
            .collect();
        let text: String = BUILT_IN.iter().map(|&(_, text)| text).collect();
        let compiled = file::parse(&text, pattern::Origin::User).unwrap();
        let rules =
            |set: &RuleSet| set.vms.iter().flat_map(|vm| vm.rules.clone()).collect::<Vec<_>>();
        for (quick, slow) in rules(built_in()).iter().zip(rules(&compiled)) {
            for name in &examples {
                assert_eq!(quick.frame.find(name), slow.frame.find(name), "{name}");
                assert_eq!(quick.thread.find(name), slow.thread.find(name), "{name}");
                assert_eq!(quick.module.find(name), slow.module.find(name), "{name}");
            }
        }
    }
}

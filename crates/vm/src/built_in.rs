//! The files in `vms/`, each parsed when it is first needed.

use std::sync::OnceLock;

use crate::Vm;
use crate::vm::file::{self, RulesFile};
use crate::vm::pattern::Origin;

macro_rules! built_in {
    ($($name:literal),* $(,)?) => {
        /// Where two rules match one frame, that of the earlier file decides.
        pub static BUILT_IN: [BuiltIn; [$($name),*].len()] = [$(BuiltIn {
            name: $name,
            text: include_str!(concat!("../vms/", $name, ".toml")),
            parsed: OnceLock::new(),
        }),*];
    };
}

// The one list of VMs.
built_in! {
    "system",
    "hotspot",
    "openj9",
    "truffle",
    "v8",
    "deno",
    "bun",
    "dotnet",
    "numba",
    "llvm",
    "postgresql",
    "pypy",
    "luajit",
    "ruby",
    "julia",
    "go",
    "beam",
}

pub struct BuiltIn {
    /// The file's name, which `jitlens rules` takes.
    pub name: &'static str,
    pub text: &'static str,
    parsed: OnceLock<RulesFile>,
}

impl BuiltIn {
    pub(crate) fn parsed(&self) -> &RulesFile {
        self.parsed.get_or_init(|| {
            file::parse(self.text, Origin::BuiltIn).expect("a test parses the built-in rules")
        })
    }

    /// The VMs of all built-in files, in order.
    pub fn vms() -> impl Iterator<Item = &'static Vm> {
        BUILT_IN.iter().flat_map(|file| &file.parsed().vms)
    }

    /// The VM in the file of this name. No other file is parsed for it.
    pub(crate) fn vm(name: &str) -> &'static Vm {
        let file = BUILT_IN.iter().find(|file| file.name == name).expect("the file is listed");
        &file.parsed().vms[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_rules_are_a_valid_rules_file_and_match_their_examples() {
        for BuiltIn { name, text, .. } in &BUILT_IN {
            file::parse(text, Origin::User).unwrap();
            let (examples, rules) = (text.matches("\nexample = "), text.matches("rule]]"));
            assert_eq!(examples.count(), rules.count(), "{name}");
        }
    }

    #[test]
    fn the_shortcut_for_built_in_patterns_agrees_with_their_regular_expressions() {
        let lines = BUILT_IN.iter().flat_map(|file| file.text.lines());
        let examples: Vec<_> =
            lines.filter_map(|line| line.strip_prefix("example = \"")?.strip_suffix('"')).collect();
        let text: String = BUILT_IN.iter().map(|file| file.text).collect();
        let compiled = file::parse(&text, Origin::User).unwrap();
        let quick_rules = BuiltIn::vms().flat_map(|vm| &vm.rules);
        for (quick, slow) in quick_rules.zip(compiled.vms.iter().flat_map(|vm| &vm.rules)) {
            for name in &examples {
                assert_eq!(quick.frame.find(name), slow.frame.find(name), "{name}");
                assert_eq!(quick.thread.find(name), slow.thread.find(name), "{name}");
                assert_eq!(quick.module.find(name), slow.module.find(name), "{name}");
            }
        }
    }
}

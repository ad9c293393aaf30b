//! What makes VMs tell perf the names of the code that they generate.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::BuiltIn;

/// An entry of `launch/perf.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UnderPerf {
    /// If there are any, the entry is only for a command that is one of these, of any version.
    programs: Vec<String>,
    pub variables: BTreeMap<String, String>,
    /// Given these arguments, the program prints `True` if its stacks need DWARF.
    pub asks_for_dwarf: Vec<String>,
}

/// All that holds for a command with these names: its program's, and a script's interpreter's.
pub fn under_perf(names: &[String]) -> UnderPerf {
    let entries: Vec<UnderPerf> =
        toml::from_str::<BTreeMap<String, UnderPerf>>(include_str!("../../launch/perf.toml"))
            .expect("the built-in file is valid")
            .into_values()
            .collect();
    let mut all = UnderPerf::default();
    for entry in entries {
        if is_for(&entry.programs, names) {
            all.variables.extend(entry.variables);
            all.asks_for_dwarf.extend(entry.asks_for_dwarf);
        }
    }
    for vm in BuiltIn::vms().filter(|vm| is_for(&vm.perf_programs, names)) {
        all.variables.extend(vm.perf_variables.clone());
    }
    all
}

fn is_for(programs: &[String], names: &[String]) -> bool {
    for name in names {
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if programs.iter().any(|program| program == unversioned) {
            return true;
        }
    }
    programs.is_empty()
}

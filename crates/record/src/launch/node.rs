//! Gives Node its flags. V8's must be on the command line; a variable carries only the preload.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use jitlens_vm::launch::{NODE, Sampling, Situation};

use crate::describe::{is_idle_launcher, options_of, words};
use crate::kit::Kit;

/// For the Nodes whose command lines are out of reach.
pub(super) fn reach_by_variables(kit: &Kit, command: &mut Command) {
    let users_options = options_in_variables(kit);
    let situation = Situation {
        sampling: Sampling::Off,
        version: None,
        listing: None,
        mode: kit.plan.mode,
        users_options: &users_options,
    };
    for options in &NODE.options {
        if let Some(name) = &options.variable
            && options.suit(&situation)
        {
            let flags: Vec<String> = options.flags.iter().map(|flag| kit.fill(flag)).collect();
            kit.set_variable(command, name, &flags);
        }
    }
}

/// For one Node. The user's `arguments` are still to be added.
pub(super) fn prepare(kit: &Kit, command: &mut Command, node: &Path, arguments: &[OsString]) {
    let arguments = words(arguments);
    let is_query = arguments.first().is_some_and(|word| NODE.queries.contains(word));
    // A wrapper, or a program that passes its own command line on, may have been here before.
    if is_query || kit.is_named_in(&arguments) {
        return;
    }
    let options = options_of(&NODE, &arguments);
    let (sampling, listing) = if is_idle_launcher(&arguments[options.len()..]) {
        (Sampling::Off, None)
    } else if kit.plan.machine_code {
        (Sampling::Perf, None)
    } else {
        (Sampling::FromStart, listing(kit, node))
    };
    let users_options = [options, &options_in_variables(kit)].concat();
    let situation = Situation {
        sampling,
        version: None,
        listing: listing.as_deref(),
        mode: kit.plan.mode,
        users_options: &users_options,
    };
    for options in &NODE.options {
        if options.suit(&situation) && (kit.plan.inline_caches || !options.for_inline_caches) {
            command.args(options.flags.iter().map(|flag| kit.fill(flag)));
        } else if let Some(name) = &options.variable {
            kit.set_variable(command, name, &[]);
        }
    }
}

/// Asking for the version takes a tenth as long as asking for the list.
fn listing(kit: &Kit, node: &Path) -> Option<String> {
    let version = kit.ask(node, "--version");
    let major = version.trim_start_matches('v').split('.').next().unwrap_or_default();
    if major.parse().is_ok_and(|major| NODE.complete_versions.contains(&major)) {
        return None;
    }
    Some(kit.ask(node, "--v8-options"))
}

fn options_in_variables(kit: &Kit) -> Vec<String> {
    let mut options = Vec::new();
    for name in &NODE.option_variables {
        let value = kit.users_value(&env::var(name).unwrap_or_default());
        options.extend(value.split_whitespace().map(String::from));
    }
    options
}

//! `tune`, on a VM that is a shell script and on real ones. What it decides from given timings is
//! tested beside that code.

mod mock;
mod real;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use crate::support::schema::assert_keeps_to_schema;
use crate::support::{Run, Scratch, assert_has, project_path};

fn with_executable(folder: Scratch, name: &str, text: &str) -> Scratch {
    let folder = folder.and(name, text);
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

/// Its files stay in the scratch folder, below a name that needs quoting.
fn command(folder: &Scratch, words: &str) -> Command {
    let mut command = folder.command(&format!("tune {words}"));
    command.env("XDG_CACHE_HOME", folder.path("Jo's cache"));
    for variable in ["JAVA_TOOL_OPTIONS", "NODE_OPTIONS", "NODE_COMPILE_CACHE"] {
        command.env_remove(variable);
    }
    command
}

#[track_caller]
fn answer(run: &Run) -> Value {
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let answer = serde_json::from_str(&run.stdout).unwrap();
    assert_keeps_to_schema("tune", &answer);
    answer
}

/// The trial of just this setting.
#[track_caller]
fn trial<'a>(answer: &'a Value, id: &str) -> &'a Value {
    let trials = answer["trials"].as_array().unwrap();
    let found = trials.iter().find(|trial| trial["settings"] == serde_json::json!([id]));
    found.unwrap_or_else(|| panic!("no trial of {id} in {answer:#}"))
}

/// Runs a line as its user would, and returns its output.
#[track_caller]
fn pasted(folder: &Scratch, line: &Value) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", line.as_str().unwrap()]).current_dir(folder.path("."));
    let run = Run::of(command, b"");
    assert_eq!(run.status, Some(0), "{line}: {}", run.stderr);
    run.stdout
}

#[test]
fn the_manual_lists_every_setting_as_the_data_has_it() {
    let page = fs::read_to_string(project_path("docs/tune.md")).unwrap();
    let mut rows = Vec::new();
    for runtime in jitlens_vm::BuiltIn::vms().flat_map(|vm| &vm.runtimes) {
        for setting in &runtime.settings {
            let versions = match (setting.since, setting.before) {
                (Some(since), Some(before)) => format!(" {since} to {}", before - 1),
                (Some(since), None) => format!(" {since} and later"),
                (None, Some(before)) => format!(" up to {}", before - 1),
                (None, None) => String::new(),
            };
            let mut calls = setting.findings.clone();
            for activity in &setting.activities {
                calls.insert(0, format!("{activity} ≥ {}%", setting.share * 100.0));
            }
            let aims = setting.aims.iter().map(|aim| format!("{aim:?}").to_lowercase());
            rows.push(format!(
                "| {}{versions} | {} | `{}` | {} | {} | {} |",
                runtime.name,
                setting.id,
                setting.options(),
                Vec::from_iter(aims).join(", "),
                calls.join(", "),
                setting.price
            ));
            let mut kinds = setting.findings.iter();
            assert!(kinds.all(|kind| jitlens_analysis::doctor::kinds().any(|it| it == kind)));
        }
    }
    assert_has(&page, &format!("--- |\n{}\n\n", rows.join("\n")));
}

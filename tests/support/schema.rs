//! Holds JSON answers against `docs/schema.json`.

use std::process::Command;

use serde_json::{Value, json};

use super::{Run, has_node_modules, project_path};

/// Each departure of these answers, each after the names of its command and its input. `None` if
/// the validator is not installed.
pub(crate) fn departures(answers: &[(&str, &str, Value)]) -> Option<String> {
    if !has_node_modules() {
        return None;
    }
    let mut node = Command::new("node");
    node.arg(project_path("tests/support/schema.mjs"));
    let run = Run::of(node, json!(answers).to_string().as_bytes());
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    Some(run.stdout)
}

#[track_caller]
pub(crate) fn assert_keeps_to_schema(command: &str, answer: &Value) {
    assert_eq!(departures(&[(command, "its input", answer.clone())]).unwrap_or_default(), "");
}

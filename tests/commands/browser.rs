//! Runs the tests in `tests/browser/`, which drive the pages and pictures in Chromium.

use std::process::Command;

use crate::support::{has_program, or_skip, project_path};

fn has_node_modules() -> bool {
    or_skip(project_path("node_modules/playwright-core").is_dir(), "`npm ci` has not been run")
}

#[test]
fn pages_work_in_a_browser() {
    if !(has_program("node") && has_program("chromium") && has_node_modules()) {
        return;
    }
    let files = std::fs::read_dir(project_path("tests/browser"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let tests: Vec<_> =
        files.filter(|path| path.to_string_lossy().ends_with(".test.mjs")).collect();
    assert!(!tests.is_empty());
    let mut node = Command::new("node");
    let run = node
        .arg("--test")
        .args(tests)
        .env("JITLENS", env!("CARGO_BIN_EXE_jitlens"))
        .output()
        .unwrap();
    let text = String::from_utf8_lossy;
    assert!(run.status.success(), "{}{}", text(&run.stdout), text(&run.stderr));
}

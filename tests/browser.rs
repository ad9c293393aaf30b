//! Runs the tests in `tests/browser/`, which drive the pages and pictures in Chromium.

mod support;

use std::io::Write;
use std::process::Command;

use support::{has_program, project_path};

#[expect(clippy::explicit_write, reason = "the harness hides what a passing test gives to eprintln")]
fn has_node_modules() -> bool {
    let found = project_path("node_modules/playwright-core").is_dir();
    if !found {
        assert!(std::env::var_os("JITLENS_NO_SKIP").is_none(), "`npm ci` has not run, and no test may be skipped");
        writeln!(std::io::stderr(), "SKIPPED the browser tests: `npm ci` installs what they need").unwrap();
    }
    found
}

#[test]
fn pages_work_in_a_browser() {
    if !(has_program("node") && has_program("chromium") && has_node_modules()) {
        return;
    }
    let files = std::fs::read_dir(project_path("tests/browser")).unwrap().map(|entry| entry.unwrap().path());
    let tests: Vec<_> = files.filter(|path| path.to_string_lossy().ends_with(".test.mjs")).collect();
    assert!(!tests.is_empty());
    let mut node = Command::new("node");
    let run = node.arg("--test").args(tests).env("JITLENS", env!("CARGO_BIN_EXE_jitlens")).output().unwrap();
    let text = String::from_utf8_lossy;
    assert!(run.status.success(), "{}{}", text(&run.stdout), text(&run.stderr));
}

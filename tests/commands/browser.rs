//! Runs the tests in `tests/browser/`, which drive the pages and pictures in a browser.

use std::process::Command;

use crate::formats::{jfr, perf_data};
use crate::support::{has_node_modules, has_program, project_path};

#[test]
fn pages_work_in_chromium() {
    run_in("chromium");
}

#[test]
fn pages_work_in_firefox() {
    run_in("firefox-esr");
}

fn run_in(browser: &str) {
    if !(has_program(browser) && has_node_modules()) {
        return;
    }
    let files = std::fs::read_dir(project_path("tests/browser"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let tests: Vec<_> =
        files.filter(|path| path.to_string_lossy().ends_with(".test.mjs")).collect();
    assert!(!tests.is_empty());
    let written =
        perf_data::code::with_listing("machine-code").and("waits.jfr", jfr::troubles::waits());
    let mut node = Command::new("node");
    let run = node
        .arg("--test")
        .args(tests)
        .env("JITLENS", env!("CARGO_BIN_EXE_jitlens"))
        .env("JITLENS_WRITTEN", written.path(""))
        .env("JITLENS_BROWSER", browser)
        .output()
        .unwrap();
    let text = String::from_utf8_lossy;
    assert!(run.status.success(), "{}{}", text(&run.stdout), text(&run.stderr));
}

//! `record --machine-code` on the VMs. `formats/perf_data/live.rs` has native programs.

use serde_json::Value;

use super::{SPIN_JAVA, files};
use crate::support::{Run, Scratch, assert_has, can_record_with_perf, has_program};

fn hottest_line(scratch: &Scratch) -> Value {
    scratch.json("annotate run")["lines"][0].clone()
}

#[test]
fn a_jvm_prints_its_code_into_the_folder_alone() {
    if !has_program("javac") || !can_record_with_perf() {
        return;
    }
    let scratch = Scratch::new().and("Spin.java", SPIN_JAVA);
    let mut javac = std::process::Command::new("javac");
    assert!(javac.arg(scratch.path("Spin.java")).status().unwrap().success());
    let run = scratch.run("record --machine-code -o run -- java Spin 700");
    assert!(run.stdout.starts_with("spinning\n\nThe program exited"), "{}", run.stdout);
    assert_eq!(run.stderr, "");
    let line = hottest_line(&scratch);
    assert_eq!([&line["file"], &line["function"]], ["Spin.java", "Spin.spin"]);
    assert_eq!(line["line"], 2);
}

#[test]
fn node_leaves_nothing_in_its_working_folder() {
    if !has_program("node") || !can_record_with_perf() {
        return;
    }
    let script = "function mix(x, modulus) {
            for (let i = 0; i < 1e5; i++) x = (x + 1234567) % modulus;
            return x;
        }
        for (let x = 0; process.cpuUsage().user < 5e5; ) x = mix(x, 1009 + (x & 7));";
    let scratch = Scratch::new().and("app.js", script);
    scratch.text("record --machine-code -o run -- node app.js");
    let mut left = files(&scratch, "");
    left.sort();
    assert_eq!(left, ["app.js", "run"]);
    assert_eq!(hottest_line(&scratch)["line"], 2);
}

#[test]
fn without_perf_the_program_is_not_run() {
    let scratch = Scratch::new();
    let mut command = scratch.command("record --machine-code -o run -- /bin/sh -c >ran");
    command.env("PATH", "");
    let run = Run::of(command, b"");
    assert_has(&run.stderr, "perf, which is missing");
    assert_eq!((run.status, files(&scratch, "")), (Some(2), vec![]));
}

//! Ctrl-C and its like.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use super::*;
use crate::support::{has_program, has_time_for};

/// Signals jitlens, or with `-` its whole group as a terminal does, once the program has
/// printed a line.
fn interrupted(folder: &Scratch, program: &str, signal: &str, group: &str) -> Value {
    let mut command = folder.command(&format!("--json record -o run -- {program}"));
    let piped =
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = piped.spawn().unwrap();
    let (mut output, mut stdout) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut stdout).unwrap();
    Command::new("sh")
        .arg("-c")
        .arg(format!("kill -{signal} {group}{}", child.id()))
        .status()
        .unwrap();
    output.read_to_string(&mut stdout).unwrap();
    summary(&Run { status: child.wait().unwrap().code(), stdout, stderr: String::new() })
}

#[test]
fn an_interrupt_leaves_a_readable_node_recording() {
    if !has_program("node") {
        return;
    }
    let program = "function spin(end) { while (Date.now() < end); }
        spin(Date.now() + 500); require('fs').writeSync(1, 'ready\\n'); spin(Infinity);";
    for (signal, group, number) in [("INT", "-", 2), ("TERM", "", 15)] {
        let folder = Scratch::new().and("app.js", program);
        assert_eq!(interrupted(&folder, "node app.js", signal, group)["signal"], number);
        assert!(folder.weights("run")["spin"].1 > 0);
    }
}

#[test]
fn an_interrupt_leaves_a_whole_java_recording() {
    if !has_time_for("java") {
        return;
    }
    let folder =
        Scratch::new().and("App.java", huge_java().replace("System.exit(3);", "for (;;) huge(1);"));
    let summary = interrupted(&folder, "java App.java", "INT", "-");
    assert_eq!(
        (summary["exit_status"].as_i64(), &summary["losses"]),
        (Some(130), &serde_json::json!([]))
    );
    assert!(folder.weights("run")["App.huge"].0 > 0);
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_is_noted_though_the_program_dies_of_it_at_once() {
    let folder = with_executable(Scratch::new(), "nap", "#!/bin/sh\necho\nexec sleep 60");
    interrupted(&folder, "./nap", "INT", "-");
    let manifest = manifest(&folder);
    assert_eq!((&manifest["signal"], &manifest["interrupted"]), (&2.into(), &true.into()));
}

#[test]
fn repeated_interrupts_kill_a_program_that_ignores_them_with_its_children() {
    let script = "#!/bin/sh\ntrap '' INT TERM\nsleep 60 &\necho $!\nwait";
    let folder = with_executable(Scratch::new(), "stubborn", script);
    let mut command = folder.command("record -o run -- ./stubborn");
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut jitlens = command.spawn().unwrap();
    let (mut output, mut sleeper) = (BufReader::new(jitlens.stdout.take().unwrap()), String::new());
    output.read_line(&mut sleeper).unwrap();
    while jitlens.try_wait().unwrap().is_none() {
        Command::new("sh").arg("-c").arg(format!("kill -INT -{}", jitlens.id())).status().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    let manifest = manifest(&folder);
    assert_eq!((&manifest["signal"], &manifest["interrupted"]), (&9.into(), &true.into()));
    assert!(!std::path::Path::new("/proc").join(sleeper.trim()).exists());
}

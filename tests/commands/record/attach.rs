//! `record --pid`, on processes that these tests start.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use super::*;
use crate::support::{assert_has, can_record_with_perf, has_program, has_time_for};

const BUSY_JS: &str = "function work() { let x = 0; for (let i = 0; i < 1e6; i++) x ^= i; }
    setInterval(work, 1); console.log('ready');";

/// It is killed when the test ends.
struct Running {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    /// Returns once the program has printed a line.
    fn start(folder: &Scratch, words: &str) -> Self {
        let mut command = plainly(folder, words);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        Self { child, output }
    }

    fn record(&self, time: &str) -> String {
        format!("record -o run --pid {} --duration {time}", self.child.id())
    }

    fn sockets(&self) -> usize {
        let files = std::fs::read_dir(format!("/proc/{}/fd", self.child.id())).unwrap();
        let targets = files.filter_map(|file| std::fs::read_link(file.unwrap().path()).ok());
        targets.filter(|target| target.to_string_lossy().starts_with("socket:")).count()
    }

    fn jfr_recordings(&self, folder: &Scratch) -> String {
        Run::of(plainly(folder, &format!("jcmd {} JFR.check", self.child.id())), b"").stdout
    }

    /// Ends it, and checks that it was running and had printed no more.
    fn assert_unharmed(mut self) {
        assert!(self.child.try_wait().unwrap().is_none());
        signal(self.child.id(), "TERM");
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        assert_eq!(rest, "");
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn signal(pid: u32, name: &str) {
    Command::new("sh").arg("-c").arg(format!("kill -{name} {pid}")).status().unwrap();
}

/// Attaches for an hour, and presses Ctrl-C once `is_recording`.
fn interrupt(folder: &Scratch, program: &Running, is_recording: impl Fn() -> bool) {
    let mut jitlens = folder.command(&program.record("1h")).stdout(Stdio::null()).spawn().unwrap();
    while !is_recording() && jitlens.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(50));
    }
    signal(jitlens.id(), "INT");
    jitlens.wait().unwrap();
    assert_eq!(manifest(folder)["interrupted"], true);
    std::fs::remove_dir_all(folder.path("run")).unwrap();
}

#[test]
fn a_jvm_is_sampled_and_left_with_no_recording_also_after_an_interrupt() {
    if !has_time_for("javac") {
        return;
    }
    let folder = with_spin_class();
    let jvm = Running::start(&folder, "java Spin 100000");
    folder.text(&jvm.record("500ms"));
    assert_sampled(&folder, "Spin.spin");
    let spin = process(&folder, "Spin");
    assert_eq!((&manifest(&folder)["mode"], &spin["vm"]), (&"attach".into(), &"HotSpot".into()));
    assert_has(&jvm.jfr_recordings(&folder), "No available recordings");

    std::fs::remove_dir_all(folder.path("run")).unwrap();
    interrupt(&folder, &jvm, || jvm.jfr_recordings(&folder).contains("running"));
    assert_has(&jvm.jfr_recordings(&folder), "No available recordings");
    jvm.assert_unharmed();
}

#[test]
fn a_jvm_that_forbids_attaching_gets_no_signal() {
    if !has_program("javac") {
        return;
    }
    let folder = with_spin_class();
    let jvm = Running::start(&folder, "java -XX:+DisableAttachMechanism Spin 100000");
    assert_has(&folder.error(&jvm.record("1s")), "DisableAttachMechanism");
    assert!(!folder.path("run").exists());
    jvm.assert_unharmed();
}

#[test]
fn node_is_sampled_and_left_with_no_port_also_after_an_interrupt() {
    if !has_program("node") {
        return;
    }
    let folder = Scratch::new().and("app.js", BUSY_JS);
    let node = Running::start(&folder, "node --inspect-port=0 app.js");
    interrupt(&folder, &node, || node.sockets() > 0);
    assert_eq!(node.sockets(), 0);
    folder.text(&node.record("500ms"));
    assert_sampled(&folder, "work");
    assert_eq!(node.sockets(), 0);
    node.assert_unharmed();
}

#[test]
fn the_inspector_that_a_blocked_node_opens_later_is_closed() {
    if !has_time_for("node") {
        return;
    }
    let program = "const fs = require('fs'); fs.writeSync(1, 'ready\\n'); fs.readFileSync('gate');
        let wasOpen = false;
        setInterval(() => {
            const isOpen = Boolean(require('inspector').url());
            if (wasOpen && !isOpen) process.exit(5);
            wasOpen = isOpen;
        }, 1);
        wasOpen = Boolean(require('inspector').url());
        setTimeout(process.exit, 60000, 1);";
    let folder = Scratch::new().and("app.js", program);
    prepare(&folder, "mkfifo gate");
    let mut node = Running::start(&folder, "node --inspect-port=0 app.js");
    assert_has(&folder.error(&node.record("1s")), "blocked in a synchronous call");
    std::fs::write(folder.path("gate"), "").unwrap();
    assert_eq!(node.child.wait().unwrap().code(), Some(5));
}

#[test]
fn a_node_that_ends_meanwhile_is_not_held_up_and_keeps_its_status() {
    if !has_program("node") {
        return;
    }
    let program = format!(
        "{BUSY_JS} setInterval(() => process[Symbol.for('jitlens')] && setTimeout(process.exit, 900, 6), 9);"
    );
    let folder = Scratch::new().and("app.js", program);
    let mut node = Running::start(&folder, "node --inspect-port=0 app.js");
    assert_has(&folder.text(&node.record("1h")), "ended before");
    assert_eq!(node.child.wait().unwrap().code(), Some(6));
    assert_sampled(&folder, "work");
}

#[test]
fn a_program_that_is_only_called_node_gets_no_signal() {
    let folder = Scratch::new();
    prepare(&folder, "cp /bin/sh node");
    let folder = folder.and("wait", "echo ready; while :; do sleep 0.1; done");
    let program = Running::start(&folder, &format!("{} wait", folder.path("node").display()));
    assert_has(&folder.error(&program.record("1s")), "cannot attach");
    program.assert_unharmed();
}

#[test]
fn another_program_is_sampled_by_perf() {
    if !can_record_with_perf() {
        return;
    }
    let folder = Scratch::new().and("busy.sh", "echo ready; while :; do :; done");
    let program = Running::start(&folder, "sh busy.sh");
    folder.text(&program.record("300ms"));
    assert_eq!(process(&folder, "busy.sh")["files"], serde_json::json!(["perf.txt.zst"]));
    program.assert_unharmed();
}

#[test]
fn an_id_that_no_process_can_have_is_refused() {
    assert_has(&Scratch::new().error("record --pid 2147483647"), "no process 2147483647");
}

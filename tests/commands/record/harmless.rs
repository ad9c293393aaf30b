//! The program behaves as it does without jitlens, and nothing is left behind.

use super::*;
use crate::support::{assert_has, has_program, has_time_for};

#[test]
fn a_program_that_does_not_start_leaves_no_folder() {
    let folder = Scratch::new();
    assert_has(&folder.error("record -- nowhere/java -jar app.jar"), "does not start");
    assert!(files(&folder, ".").is_empty());
}

#[test]
fn bad_flags_are_refused_before_the_run() {
    let folder = Scratch::new();
    for flags in ["--focus (", "--thread [", "--csv", "--since 2s --until 1s", "--duration 1s"] {
        folder.error(&format!("record {flags} -- touch ran"));
        assert!(files(&folder, ".").is_empty(), "{flags}");
    }
}

#[test]
fn a_script_gets_the_same_output_from_its_jvms_and_the_users_own_notice_stays() {
    if !has_time_for("javac") {
        return;
    }
    let script = r#"#!/bin/sh
        java -version 2>&1 | head -n 1
        home=$(dirname $(dirname $(readlink -f $(command -v java))))
        test -f $home/lib/modules && echo "found its home"
        jar --version | wc -l; javac Spin.java | wc -l
        java Spin 1 > saved 2>&1; wc -l < saved
        java Spin 1
        echo "Picked up JAVA_TOOL_OPTIONS: is also what I say" >&2; printf 'Picked up' >&2
        exit 7"#;
    let folder = with_executable(with_spin_class(), "go", script).and("tmp/.keep", "");
    for users_options in [None, Some("-Xss2m  -Dgreeting='good day'")] {
        let (mut plain, mut recorded) =
            (plainly(&folder, "./go"), folder.command("--json record -- ./go"));
        for command in [&mut plain, &mut recorded] {
            command.envs(users_options.map(|value| ("JAVA_TOOL_OPTIONS", value)));
            command.env("TMPDIR", folder.path("tmp"));
        }
        let (plain, recorded) = (Run::of(plain, b""), Run::of(recorded, b""));
        assert_eq!(recorded.stdout.get(..plain.stdout.len()), Some(&plain.stdout[..]));
        assert_eq!(recorded.stderr, plain.stderr);
        assert_eq!(summary(&recorded)["exit_status"], 7);
        assert_eq!(files(&folder, "tmp"), [".keep"]);
    }
}

#[test]
fn node_writes_all_of_its_output_to_a_file_though_it_exits_at_once() {
    if !has_program("node") {
        return;
    }
    let program = "console.log('x'.repeat(3e6)); process.exit();";
    let folder =
        with_executable(Scratch::new().and("app.js", program), "go", "#!/bin/sh\nnode app.js");
    for command in ["node app.js", "./go"] {
        let file = std::fs::File::create(folder.path("out")).unwrap();
        folder.command(&format!("record -- {command}")).stdout(file).status().unwrap();
        assert_eq!(folder.read("out").iter().position(|&byte| byte != b'x'), Some(3_000_000));
    }
}

#[test]
fn the_program_keeps_its_terminal_and_the_order_of_its_output() {
    if !has_program("script") || !has_program("node") {
        return;
    }
    let program = "const {stdin, stdout, stderr} = process;
        for (let i = 0; i < 100; i++) (i % 2 ? stderr : stdout).write(`${i} `);
        console.log(stdin.isTTY, stdout.isTTY, stderr.isTTY, stdout.columns);";
    let folder = Scratch::new().and("app.js", program);
    let jitlens = env!("CARGO_BIN_EXE_jitlens");
    let mut command = plainly(&folder, "script --quiet /dev/null --command");
    command
        .arg(format!("stty cols 77; '{jitlens}' record -- env node app.js"))
        .env("NO_COLOR", "1");
    let numbers: String = (0..100).map(|number| format!("{number} ")).collect();
    assert_has(&Run::of(command, b"").stdout, &format!("{numbers}true true true 77\r\n"));
}

#[test]
fn a_process_that_outlives_the_command_goes_on_printing_and_is_reported() {
    let script = "#!/bin/sh\n(while [ ! -f run/manifest.json ]; do sleep 0.1; done; echo late) &";
    let folder = with_executable(Scratch::new(), "go", script);
    let mut command = folder.command("record --light -o run -- ./go");
    command.env("TMPDIR", folder.path("."));
    assert_has(&Run::of(command, b"").stdout, "late\n");
    assert_has(&manifest(&folder)["notes"].to_string(), "still running");
}

#[cfg(unix)]
#[test]
fn node_follows_a_link_to_the_program_that_is_beside_jitlenss_own_files() {
    if !has_program("node") {
        return;
    }
    let folder = Scratch::new().and("lib/tool.js", "console.log(require('./version'))");
    let folder = folder.and("lib/version.js", "module.exports = 'tool 7'");
    std::os::unix::fs::symlink("lib/tool.js", folder.path("tool")).unwrap();
    assert!(folder.text("record -o run -- node tool").starts_with("tool 7\n"));
}

//! `record`, on the real JDK, Node and perf.

use crate::support::{Run, Scratch, assert_has, column, has_program};
use serde_json::Value;

/// The summary, which follows the program's own output.
fn summary(run: &Run) -> Value {
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    serde_json::from_str(run.stdout.lines().last().unwrap()).unwrap()
}

fn files(folder: &Scratch, name: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path(name)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn findings(folder: &Scratch, name: &str) -> Vec<String> {
    column(&folder.json(&format!("doctor {name}"))["findings"], "function")
}

/// Spends its time in a method that is too large to compile, until it has had a second of CPU.
fn huge_java() -> String {
    format!(
        "public class App {{
            static int huge(int x) {{ {} return x; }}
            public static void main(String[] args) {{
                var threads = java.lang.management.ManagementFactory.getThreadMXBean();
                long end = threads.getCurrentThreadCpuTime() + 1_000_000_000L;
                while (threads.getCurrentThreadCpuTime() < end) for (int i = 0; i < 100; i++) \
         huge(i);
                System.out.println(System.getProperty(\"greeting\"));
                System.exit(3);
            }}
        }}",
        "x = x * 31 + (x >>> 3);".repeat(1_000)
    )
}

#[test]
fn java_is_recorded_with_its_options_output_and_status_and_without_its_environment() {
    if !has_program("java") {
        return;
    }
    let folder = Scratch::new().and("App.java", huge_java());
    let mut command = folder.command("--json record -o my␣run,1 -- java App.java");
    command.env("JAVA_TOOL_OPTIONS", "-Dgreeting=hello").env("A_SECRET", "hunter2");
    let run = Run::of(command, b"");
    assert_eq!(
        (run.stdout.lines().next(), summary(&run)["exit_status"].as_i64()),
        (Some("hello"), Some(3))
    );
    assert!(findings(&folder, "my␣run,1").contains(&"App.huge".to_owned()));
    let names = files(&folder, "my run,1");
    assert_eq!(names.len(), 2, "{names:?}");
    for name in names {
        assert!(
            !folder.read(&format!("my run,1/{name}")).windows(7).any(|bytes| bytes == b"hunter2")
        );
    }
}

#[test]
fn node_keeps_its_streams_and_options_and_its_deoptimisations_stay_out_of_them() {
    if !has_program("node") {
        return;
    }
    let program = "
        const cases = Array.from({length: 14}, (_, k) => `if (mode === ${k}) return \
                   x.f${k};`).join('');
        const fickle = eval(`(function fickle(mode, x) { ${cases} })`);
        const optimise = eval('(f, mode) => { %PrepareFunctionForOptimization(f); f(mode, {}); \
                   f(mode, {}); %OptimizeFunctionOnNextCall(f); f(mode, {}); }');
        for (let mode = 0; mode < 14; mode++) optimise(fickle, mode);
        process.stdout.write(process.title + ' ' + require('fs').readFileSync(0) + ' ' + \
                   process.argv[2]);
        process.exitCode = 4;";
    let folder = Scratch::new().and("app.js", program);
    let mut command =
        folder.command("--json record -o 100%p,␣sure -- node --allow-natives-syntax app.js $HOME;");
    command.env("NODE_OPTIONS", "--title=mine");
    let run = Run::of(command, b"typed");
    assert_eq!(
        (run.stdout.lines().next(), summary(&run)["exit_status"].as_i64()),
        (Some("mine typed $HOME;"), Some(4))
    );
    assert_eq!(findings(&folder, "100%p,␣sure"), ["fickle"]);
}

#[test]
fn workers_and_forked_children_each_have_a_log_and_runs_never_share_a_folder() {
    if !has_program("node") {
        return;
    }
    let program = "const threads = require('worker_threads');
        if (threads.isMainThread && !process.send) {
            new threads.Worker(__filename).on('exit', () => new threads.Worker(__filename));
            require('child_process').fork(__filename, {cwd: '..'});
        }";
    let folder = Scratch::new().and("app.js", program);
    assert_eq!(summary(&folder.run("--json record -- node app.js"))["folder"], "jitlens-1");
    assert_has(
        &folder.text("record -- node -e 0"),
        "exited with status 0. Its recording is in jitlens-2",
    );
    assert_eq!((files(&folder, "jitlens-1").len(), files(&folder, "jitlens-2").len()), (4, 1));
    assert_has(&folder.error("record -o jitlens-1 -- node app.js"), "not an empty folder");
    // A healthy run has no finding, and its lack of deoptimisations is known.
    assert!(findings(&folder, "jitlens-2").is_empty());
    assert!(
        !column(&folder.json("doctor jitlens-2")["unchecked"], "kind")
            .contains(&"deopt-loop".to_owned())
    );
}

#[test]
fn a_program_that_does_not_start_leaves_no_folder() {
    let folder = Scratch::new();
    assert_has(&folder.error("record -- nowhere/java -jar app.jar"), "does not start");
    assert!(files(&folder, ".").is_empty());
}

#[test]
fn another_program_without_perf_is_refused_with_the_remedy() {
    let folder = Scratch::new();
    let mut command = folder.command("record -- julia model.jl");
    command.env("PATH", folder.path("empty"));
    let run = Run::of(command, b"");
    assert_eq!(run.status, Some(2));
    assert_has(&run.stderr, "install perf");
}

#[cfg(unix)]
mod unix {
    use std::io::{BufRead, BufReader, Read};
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    /// Signals jitlens, or with `-` its whole group as a terminal does, once the program has
    /// printed a line.
    fn interrupted(folder: &Scratch, program: &str, signal: &str, group: &str) -> Value {
        let mut command = folder.command(&format!("--json record -o run -- {program}"));
        let piped = command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = piped.spawn().unwrap();
        let (mut output, mut stdout) =
            (BufReader::new(child.stdout.take().unwrap()), String::new());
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
        if !has_program("java") {
            return;
        }
        let folder = Scratch::new()
            .and("App.java", huge_java().replace("System.exit(3);", "for (;;) huge(1);"));
        let summary = interrupted(&folder, "java App.java", "INT", "-");
        assert_eq!(
            (summary["exit_status"].as_i64(), &summary["losses"]),
            (Some(130), &serde_json::json!([]))
        );
        assert!(folder.weights("run")["App.huge"].0 > 0);
    }

    /// A folder in which `bin/NAME` is this script.
    fn with_script(name: &str, script: &str) -> Scratch {
        let folder = Scratch::new().and(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(
            folder.path(&format!("bin/{name}")),
            std::fs::Permissions::from_mode(0o755),
        )
        .unwrap();
        folder
    }

    #[test]
    fn each_jvm_gets_only_flags_that_it_knows() {
        let flags = |banner: &str| {
            let folder = with_script(
                "java",
                &format!("if [ $1 = -version ]; then echo '{banner}'; else echo \"$@\"; fi"),
            );
            let run = folder.run("record -- bin/java App");
            assert_has(&run.stderr, "nothing was recorded");
            ["LogCompilation", "StartFlightRecording", "-Xlog", "-Xjit"]
                .map(|flag| run.stdout.contains(flag))
        };
        assert_eq!(flags("openjdk version \"1.8.0_222\" OpenJDK"), [true, false, false, false]);
        assert_eq!(flags("openjdk version \"1.8.0_472\" OpenJDK"), [true, true, false, false]);
        assert_eq!(flags("openjdk version \"25-ea\" OpenJDK"), [true, true, true, false]);
        assert_eq!(
            flags("openjdk version \"21.0.4\" Eclipse OpenJ9 VM"),
            [false, false, false, true]
        );
    }

    /// A container often may not use the real perf, so this one only writes what `perf script`
    /// would print.
    #[test]
    fn another_program_runs_under_perf() {
        let script = r"[ $1 = --version ] && echo 'perf version 6.1' && exit
            while [ $1 != -o ]; do shift; done
            printf 'app 7 1.0: 1 cpu-clock:\n\t1 work (/srv/demo/app)\n\n' > $2
            shift 3; exec $@";
        let folder = with_script("perf", script);
        let mut command = folder.command("--json record -o run -- false");
        command.env("PATH", format!("{}:/usr/bin:/bin", folder.path("bin").display()));
        assert_eq!(summary(&Run::of(command, b""))["exit_status"], 1);
        assert_eq!(folder.stacks("run --metric samples"), ["work 1"]);
    }
}

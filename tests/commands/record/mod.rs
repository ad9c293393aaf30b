//! `record`, on real JVMs, Nodes, launchers and perf.

#[cfg(target_os = "linux")]
mod attach;
#[cfg(target_os = "linux")]
mod harmless;
#[cfg(unix)]
mod interrupts;
#[cfg(target_os = "linux")]
mod java;
#[cfg(target_os = "linux")]
mod machine_code;
#[cfg(target_os = "linux")]
mod manifest;
mod node;
#[cfg(target_os = "linux")]
mod others;

use std::process::Command;

use serde_json::Value;

use crate::support::{Run, Scratch, column};

/// Busy in `Spin.spin` for the milliseconds of CPU time in its argument.
const SPIN_JAVA: &str = "public class Spin {
    static long spin(long x) { for (int i = 0; i < 1000000; i++) x = x * 31 + (x >>> 3); return x; }
    static long sum;
    public static void main(String[] args) {
        java.lang.management.ThreadMXBean threads =
            java.lang.management.ManagementFactory.getThreadMXBean();
        System.out.println(\"spinning\");
        long end = threads.getCurrentThreadCpuTime() + Long.parseLong(args[0]) * 1000000;
        while (threads.getCurrentThreadCpuTime() < end) sum += spin(sum);
    }
}";

/// Busy in a function of this name for a tenth of a second of CPU time.
fn spin_js(name: &str) -> String {
    format!(
        "function {name}() {{
            const start = process.cpuUsage();
            let x = 0;
            while (process.cpuUsage(start).user < 1e5) for (let i = 0; i < 1e6; i++) x ^= i;
            return x;
        }}
        {name}();"
    )
}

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

fn manifest(folder: &Scratch) -> Value {
    serde_json::from_slice(&folder.read("run/manifest.json")).unwrap()
}

/// The process of `run` that has this title.
#[track_caller]
fn process(folder: &Scratch, title: &str) -> Value {
    let manifest = manifest(folder);
    let found = manifest["processes"].as_array().unwrap().iter().find(|it| it["title"] == title);
    found.unwrap_or_else(|| panic!("no {title} in {manifest:#}")).clone()
}

#[track_caller]
fn assert_sampled(folder: &Scratch, function: &str) {
    let weights = folder.weights("run");
    assert!(weights.contains_key(function), "no {function} in {:#}", manifest(folder));
}

/// Runs a program in the folder, without jitlens.
fn plainly(folder: &Scratch, words: &str) -> Command {
    let mut words = words.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(folder.path("."));
    command
}

#[cfg(unix)]
#[track_caller]
fn prepare(folder: &Scratch, words: &str) {
    let run = Run::of(plainly(folder, words), b"");
    assert_eq!(run.status, Some(0), "{words}: {}{}", run.stdout, run.stderr);
}

#[cfg(unix)]
fn with_executable(folder: Scratch, name: &str, text: &str) -> Scratch {
    let folder = folder.and(name, text);
    prepare(&folder, &format!("chmod +x {name}"));
    folder
}

#[cfg(unix)]
fn with_spin_class() -> Scratch {
    let folder = Scratch::new().and("Spin.java", SPIN_JAVA);
    prepare(&folder, "javac Spin.java");
    folder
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

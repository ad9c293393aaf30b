//! Past a stated limit, a quick and clear refusal, within 2 GB of address space.

#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::samples::gzip;
use crate::support::{Scratch, assert_has};

const MILLION: usize = 1_000_000;

/// Feeds `start`, then `endless` again and again, and returns the message of the refusal.
fn refusal(start: impl AsRef<[u8]>, endless: &[u8]) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 2000000; exec \"$0\" -", env!("CARGO_BIN_EXE_jitlens")]);
    let mut child =
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // The write fails once jitlens has refused. The bound only keeps a broken build from hanging
    // the test.
    let _ = std::iter::once(start.as_ref())
        .chain(std::iter::repeat_n(endless, 4000))
        .try_for_each(|bytes| stdin.write_all(bytes));
    drop(stdin);
    let output = child.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert_has(&message, "help: ");
    message
}

#[test]
fn a_compression_bomb() {
    let line = format!("main;{} 1\n", "a".repeat(1 << 20));
    let mut best = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    best.write_all(line.as_bytes()).unwrap();
    assert_has(&refusal([], &best.finish().unwrap()), "times its size");
    assert_has(&refusal([], &zstd::encode_all(line.as_bytes(), 1).unwrap()), "times its size");
    assert_has(&refusal([], &gzip(&[0; 1 << 20])), "binary data");
}

#[test]
fn an_endless_line() {
    let filler = [b'a'; 1 << 16];
    assert_has(&refusal([], &filler), "it is text that starts");
    for start in [
        "main;work 1\n",
        "2026-01-05T10:00:00Z main;work 1\n2026-01-05T10:00:00Z ",
        "{\"traceEvents\":[{\"ph\":\"X\",\"name\":\"",
    ] {
        assert_has(&refusal(start, &filler), "64 MiB");
    }
}

#[test]
fn nesting_a_million_deep() {
    if !crate::support::has_time() {
        return;
    }
    let documents = [
        format!("{{\"traceEvents\":[{{\"ph\":\"X\",\"args\":{}", "[".repeat(MILLION)),
        format!(
            "{{\"FunctionTable\":[],\"Hierarchical\":{}",
            "{\"Index\":1,\"Children\":".repeat(MILLION)
        ),
        format!(
            "<?xml version='1.0'?>\n<hotspot_log version='160 1'>\n{}",
            "<phase>\n".repeat(MILLION)
        ),
        format!("<svg>{}", "<g>".repeat(MILLION)),
        format!("{}leaf 1\n", "f;".repeat(MILLION)),
    ];
    for document in documents {
        assert_has(&refusal(&document, &[]), "limit");
    }
}

#[test]
fn entities_that_expand() {
    let entities: String = (1..10)
        .map(|n| format!("<!ENTITY e{n} '{}'>\n", format!("&e{};", n - 1).repeat(10)))
        .collect();
    let roots = [
        (
            "svg",
            "<svg><g><title>&e9; (1 samples, 100%)</title><rect x='0' y='0' width='9'/></g></svg>",
        ),
        (
            "hotspot_log",
            "<hotspot_log version='160 1'>\n<tty>\n<nmethod compile_id='1' method='&e9;'/>\n",
        ),
    ];
    for (name, root) in roots {
        let document = format!(
            "<?xml version='1.0'?>\n<!DOCTYPE {name} [\n<!ENTITY e0 'lol'>\n{entities}]>\n{root}"
        );
        assert_has(&refusal(document, &[]), "entit");
    }
}

#[test]
fn a_length_of_two_to_the_sixty() {
    let jfr = [b"FLR\0\0\x02\0\x01".as_slice(), &(1u64 << 60).to_be_bytes(), &[0; 60]].concat();
    let pprof =
        [b"\x0a\x04\x08\x01\x10\x01\x32\x00\x12".as_slice(), &[0x80; 8], b"\x10abc"].concat();
    let octave = format!(
        "# name: FunctionTable\n# type: struct\n# ndims: 2\n {} 1\n# length: 1\n",
        1u64 << 60
    );
    let perf =
        [u64::from_le_bytes(*b"PERFILE2"), 104, 112, 104, 1 << 60, 1 << 60, 8, 0, 0, 0, 0, 0, 0];
    for file in [perf.map(u64::to_le_bytes).concat(), jfr, pprof, octave.into()] {
        assert_has(&refusal(file, &[]), "standard input");
    }
}

#[test]
fn a_perf_data_whose_forks_copy_mappings_without_end() {
    use crate::formats::perf_data::writer::{JIT, PID, PerfData};

    if !crate::support::has_time() {
        return;
    }
    let mut data = PerfData::new(false);
    for number in 1..=3000 {
        data.map(3, PID, u64::from(number) << 32, "//anon");
        data.fork(4, number).map(4, number, 0, "//anon");
    }
    assert_has(&refusal(data.sample(5, PID, &[JIT]).file(), &[]), "mappings, which is the limit");
}

#[test]
fn weights_that_overflow_when_files_are_merged() {
    assert_has(&Scratch::with("main;work 10000000000000000000\n").error("top in in"), "overflow");
}

#[test]
fn a_stack_100_000_deep_goes_through_every_command() {
    if !crate::support::has_time() {
        return;
    }
    let stack: Vec<_> = (0..100_000).map(|depth| format!("f{}", depth % 7)).collect();
    let scratch = Scratch::with(format!("{} 3\nf0 1\n", stack.join(";")));
    assert_eq!(scratch.weights("in")["f0"], (1, 4));
    assert_eq!(scratch.json("tree in --bottom-up")["nodes"].as_array().unwrap().len(), 100_001);
    for words in [
        "in",
        "tree in",
        "split in --hide f3",
        "callers in -f f2",
        "doctor in",
        "diff in in -o diff.svg",
    ] {
        scratch.text(words);
    }
    for (words, output) in [
        ("flame", "x.svg"),
        ("report", "x.html"),
        ("convert --to pprof", "x.pb"),
        ("convert --to speedscope", "x.json"),
    ] {
        scratch.text(&format!("{words} in -o {output}"));
        assert_eq!(scratch.stacks(output), scratch.stacks("in"), "{words}");
    }
}

#[test]
fn a_tree_takes_no_more_memory_as_csv_than_as_json() {
    if !crate::support::has_time_for("time") {
        return;
    }
    let frames: String = (0..2000).map(|depth| format!("f{depth};")).collect();
    let stacks: String = (0..200).map(|leaf| format!("{frames}leaf{leaf} 1\n")).collect();
    let scratch = Scratch::with(stacks);
    let peak = |form: &str| -> u64 {
        let mut command = std::process::Command::new("time");
        command.args([
            "-f",
            "%M",
            env!("CARGO_BIN_EXE_jitlens"),
            "tree",
            "in",
            "--bottom-up",
            form,
        ]);
        let output = command.args(["-o", "out"]).current_dir(scratch.path("")).output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse().unwrap()
    };
    let (csv, json) = (peak("--csv"), peak("--json"));
    assert!(csv < json + json / 3, "{csv} KiB against {json} KiB");
}

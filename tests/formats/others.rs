//! Formats that are not read are refused by name, and never with another tool's advice.

use crate::support::{Scratch, assert_has};

#[test]
fn another_tools_file_is_named_with_a_way_on() {
    let numbers = "        7,\n".repeat(100);
    let rows = |row: &str| row.repeat(30);
    let files = [
        (format!("{{\n \"dhatFileVersion\": 2,\n \"fs\": [\n{numbers}1]}}"), "DHAT", "dh_view"),
        (
            format!(
                r#"{{"mode":"wall","samples":9,"gc_samples":0,"raw":[{}1]}}"#,
                "1,".repeat(40_000)
            ),
            "stackprof",
            "--stackcollapse",
        ),
        (
            format!("\tTime and Allocation Profiling Report\n{}", rows("f Main 5.0 5.0\n")),
            "GHC",
            "ghc-prof",
        ),
        (format!("--- heapz 1 ---\n{}", rows("900 1 @ 0x3 0x4\n")), "heap profile", "pprof -proto"),
        (
            format!("Function Stack,CPU Time:Self,Module\n{}", rows("f,0.9,a.exe\n")),
            "VTune",
            "stackcollapse-vtune",
        ),
        (
            "Benchmark   Mode  Cnt  Score  Units\nB.f  avgt  25  9.0  us/op\n".to_owned(),
            "JMH",
            "-rf json",
        ),
        (format!("Nettrace\0\0\0\0\x06{}", "\0".repeat(200)), "version 6", "dotnet-trace convert"),
    ];
    for (text, name, remedy) in files {
        let error = Scratch::with(text).error("in");
        for part in [name, "does not read", remedy] {
            assert_has(&error, part);
        }
        assert!(!error.contains("node"), "{error}");
    }
}

#[test]
fn unknown_json_and_tables_are_neither_stacks_nor_times() {
    let indented = format!("{{\n \"ids\": [\n{}1]}}", "  7,\n".repeat(100));
    let long = format!(r#"{{"samples":[{}1]}}"#, "1,".repeat(40_000));
    let table = "apples      north     12\npears       south     40\n".to_owned();
    for text in [indented, long, table] {
        let error = Scratch::with(text).error("in");
        assert_has(&error, "not a profile");
        assert!(!error.contains("--cpu-prof"), "{error}");
    }
}

#[test]
fn a_thread_dump_among_a_logs_lines_does_not_hide_the_log() {
    let log = "Full thread dump OpenJDK:\n  40    1       3       a.B::f (20 bytes)\n";
    assert_eq!(Scratch::with(log).json("compiles in")["compiled"], 1);
}

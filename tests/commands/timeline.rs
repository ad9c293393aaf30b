//! `timeline`: intervals, measures, the split over time, and charts.

use crate::support::{Scratch, assert_has};
use serde_json::{Value, json};

/// An OpenJ9 log with a compilation at each of these milliseconds: 16 bytes, 2 ms, and a queue as
/// long as its index.
fn log(times: &[u64]) -> Scratch {
    let lines = times.iter().enumerate().map(|(queue, time)| {
        format!(
            " (warm) Compiling a/B.c()V  j9m=01 t={time} compThreadID=0\n+ (warm) a/B.c()V @ \
             00-10 OrdinaryMethod - Q_SZ={queue} time=2000us compThreadID=0\n"
        )
    });
    Scratch::with(lines.collect::<String>())
}

fn warm(scratch: &Scratch, flags: &str) -> Vec<u64> {
    let result = scratch.json(&format!("timeline in {flags}"));
    result["buckets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|bucket| bucket["levels"]["warm"].as_u64().unwrap_or(0))
        .collect()
}

#[test]
fn the_last_partial_interval_is_kept() {
    assert_eq!(warm(&log(&[0, 9_999, 10_000]), "--interval 10s"), [2, 1]);
}

#[test]
fn intervals_do_not_drift_and_empty_ones_are_listed() {
    let scratch = log(&[9_000, 19_500, 20_100, 50_000]);
    assert_eq!(warm(&scratch, "--interval 10s"), [1, 1, 1, 0, 0, 1]);
    assert_eq!(scratch.json("timeline in --interval 10s")["buckets"][5]["start_ms"], 50_000);
}

#[test]
fn times_and_sizes_add_up_and_queues_do_not() {
    let scratch = log(&[1, 2, 3]);
    let measured = ["time", "size", "queue"]
        .map(|measure| warm(&scratch, &format!("--interval 1s --measure {measure}")));
    assert_eq!(measured, [[6_000_000], [48], [2]]);
}

#[test]
fn the_default_interval_is_round_and_fills_a_screen() {
    assert_eq!(log(&[0, 100_000]).json("timeline in")["interval_ns"], 5_000_000_000u64);
}

#[test]
fn csv_leaves_unknown_counts_empty() {
    let csv = log(&[0, 2]).text("timeline in --interval 1.5ms --csv");
    assert_eq!(csv, "start_ms,warm,failed,deopts,queue\n0,1,0,,0\n1.5,1,0,,1\n");
}

#[test]
fn a_week_in_milliseconds_is_refused() {
    let message = log(&[0, 7 * 86_400_000]).error("timeline in --interval 1ms");
    assert_has(&message, "604,800,001 intervals");
    assert_has(&message, "--interval 10.0s");
    assert_has(&log(&[0]).error("timeline in --interval 0"), "longer than 0");
}

#[test]
fn input_with_no_times_names_what_records_them() {
    assert_has(
        &Scratch::with("main;work 3\n").error("timeline in"),
        "(folded stacks) has no JIT events and no timed",
    );
    assert_has(
        &Scratch::with("+ (warm) a/B.c()V @ 00-10 OrdinaryMethod\n").error("timeline in"),
        "compilePerformance",
    );
    assert_has(&Scratch::of("v8-trace/ticket.txt").error("timeline in"), "--prof");
    assert_has(
        &Scratch::of("hotspot-log/ticket.log").error("timeline in --measure time"),
        "LogCompilation",
    );
}

#[test]
fn pauses_and_the_code_cache_come_from_the_same_log() {
    let scratch = Scratch::with(
        "[0.100s][debug][jit,compilation]    1       3       a.B::c (9 bytes)
[0.990s][info][gc,start] GC(0) Pause Young (Normal)
[1.010s][info][gc      ] GC(0) Pause Young (Normal) 17M->1M(384M) 20.000ms
[1.500s][info][gc      ] GC(1) Concurrent Mark Cycle 300.000ms
[1.600s][warning][codecache] CodeCache is full. Compiler has been disabled.
CodeCache: size=4Kb used=3Kb max_used=3Kb free=1Kb
",
    );
    let result = scratch.json("timeline in --interval 1s");
    assert_eq!(
        [&result["buckets"][0]["gc_pause_ns"], &result["buckets"][1]["gc_pause_ns"]],
        [&json!(20_000_000), &Value::Null]
    );
    assert_eq!(result["buckets"][1]["code_cache_bytes"], 3 * 1024);
    assert_eq!(result["marks"], json!([{"at_ns": 1_600_000_000, "name": "code cache full"}]));
}

#[test]
fn timed_samples_give_the_split_over_time() {
    let sample = |time: &str, leaf: &str| {
        format!("app 1 {time}: 1 cycles:\n\t10 {leaf} (/app)\n\t20 main (/app)\n\n")
    };
    let scratch = Scratch::with(
        [sample("5.0", "jit"), sample("5.5", "work"), sample("6.2", "work")].concat(),
    );
    let buckets = scratch.json("timeline in --interval 1s --rule compile=^jit")["buckets"].take();
    assert_eq!(buckets[0]["activities"], json!({"application": 1, "compile": 1}));
    assert_eq!(buckets[1]["activities"], json!({"application": 1}));
}

#[test]
fn a_chart_keeps_a_level_as_text() {
    let scratch = Scratch::with(
        " (x) Compiling a/B.c()V j9m=01 t=5 \n+ (<b>) a/B.c()V @ 00-10 OrdinaryMethod\n",
    );
    assert_eq!(scratch.text("timeline in -o out.svg"), "");
    assert_has(&String::from_utf8(scratch.read("out.svg")).unwrap(), "&lt;b&gt;");
    assert_has(&scratch.error("timeline in -o out.pdf"), "`.svg` or `.png`");
}

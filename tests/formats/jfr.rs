//! Flight Recorder files.

mod async_profiler;
pub(crate) mod troubles;
mod writer;

use crate::support::{Scratch, assert_has, column};
use writer::{Chunk, id};

const COMPILED: &str = "JIT compiled";

/// One sample in `a.Main.main`, which calls this method.
fn one_sample(method: &str) -> Chunk {
    let mut chunk = Chunk::default();
    let trace = chunk.trace(false, &[("a/Main.main", "Interpreted", 0), (method, COMPILED, 0)]);
    chunk.sample(500_000, trace);
    chunk
}

fn saved(chunk: &Chunk) -> Scratch {
    Scratch::with(chunk.bytes(100))
}

#[test]
fn samples_keep_their_stack_tier_line_and_thread() {
    let file = saved(&one_sample("a/Cart.total"));
    assert_eq!(file.stacks("in"), ["a.Main.main;a.Cart.total 1"]);
    let row = &file.json("top in --by line")["functions"][0];
    assert_eq!(
        (row["line"].as_u64(), column(&row["tiers"], "tier")),
        (Some(7), vec!["compiled".to_owned()])
    );
    assert_eq!(file.weights("in --by thread")["main"], (1, 1));
}

#[test]
fn each_chunk_has_its_own_keys_and_its_own_start() {
    let file = Scratch::with(
        [one_sample("a/B.late").bytes(105), one_sample("a/B.early").bytes(100)].concat(),
    );
    assert_eq!(file.stacks("in --until 1s"), ["a.Main.main;a.B.early 1"]);
    assert_eq!(file.stacks("in --since 5s"), ["a.Main.main;a.B.late 1"]);
}

#[test]
fn native_and_allocation_samples_are_other_metrics() {
    let mut chunk = Chunk::default();
    let trace = chunk.trace(false, &[("a/B.f", COMPILED, 0)]);
    chunk.event("jdk.ObjectAllocationSample", &[1, trace, 4_000]);
    chunk.event("jdk.ObjectAllocationSample", &[2, trace, 96]);
    (0..3).for_each(|time| chunk.event("jdk.NativeMethodSample", &[time, 99, trace]));
    chunk.sample(9, trace);
    let file = saved(&chunk);
    let totals = ["", "--metric native-samples", "--metric alloc"]
        .map(|flag| file.weights(&format!("in {flag}"))["a.B.f"].0);
    assert_eq!(totals, [1, 3, 4_096]);
}

#[test]
fn a_truncated_stack_is_counted_and_the_option_named() {
    let mut chunk = one_sample("a/B.f");
    let trace = chunk.trace(true, &[("a/B.deep", COMPILED, 0)]);
    chunk.sample(1, trace);
    let text = saved(&chunk).text("top in");
    assert_has(&text, "1 of 2 samples");
    assert_has(&text, "stackdepth");
}

#[test]
fn a_cut_file_keeps_its_whole_chunks() {
    let chunk = one_sample("a/B.f").bytes(100);
    for missing in [1, 200, chunk.len() - 2] {
        let file = Scratch::with([&chunk, &chunk[..chunk.len() - missing]].concat());
        assert_eq!((file.weights("in")["a.B.f"], file.losses()), ((1, 1), vec!["cut".to_owned()]));
    }
}

#[test]
fn the_chunk_of_a_killed_vm_is_read_with_a_loss() {
    let mut bytes = one_sample("a/B.f").bytes(100);
    bytes[64] = 3;
    bytes.extend(b"events that were never flushed");
    let file = Scratch::with(bytes);
    assert_eq!((file.weights("in")["a.B.f"], file.losses()), ((1, 1), vec!["cut".to_owned()]));
}

#[test]
fn events_that_the_vm_dropped_are_a_loss() {
    let mut chunk = one_sample("a/B.f");
    chunk.event("jdk.DataLoss", &[1, 512]);
    assert_eq!(saved(&chunk).losses(), ["dropped"]);
}

#[test]
fn oracles_old_format_and_an_impossible_size_are_refused() {
    let bytes = one_sample("a/B.f").bytes(100);
    let with = |at: usize, patch: &[u8]| {
        Scratch::with([&bytes[..at], patch, &bytes[at + patch.len()..]].concat())
    };
    assert_has(&with(4, &[0, 0, 0, 9]).error("in"), "version 0.9");
    assert_has(&with(8, &(1u64 << 60).to_be_bytes()).error("in"), "limit");
}

#[test]
fn a_failure_takes_its_reason_by_id_and_a_retry_that_succeeds_is_none() {
    let mut chunk = Chunk::default();
    let (wide, fine) = (chunk.method("a/B.wide"), chunk.method("a/B.fine"));
    let (retry, reason) =
        (chunk.symbol("retry without escape analysis"), chunk.symbol("out of nodes"));
    chunk.event("jdk.Compilation", &[1, 5, 1, wide, 4, 0]);
    chunk.event("jdk.CompilationFailure", &[2, 1, reason]);
    chunk.event("jdk.CompilationFailure", &[3, 2, retry]);
    chunk.event("jdk.Compilation", &[3, 5, 2, fine, 4, 1]);
    let file = saved(&chunk);
    let compiles = file.json("compiles in");
    assert_eq!(
        (compiles["levels"]["tier 4"].as_u64(), compiles["failed"].as_u64()),
        (Some(1), Some(1))
    );
    assert_eq!(column(&file.json("doctor in")["findings"], "function"), ["a.B.wide"]);
    assert_has(&file.text("doctor in"), "out of nodes");
}

#[test]
fn a_trap_is_held_against_the_method_that_was_compiled_once_a_body() {
    let looping = |bodies: u64, is_compilation_recorded: bool| {
        let mut chunk = Chunk::default();
        let (outer, helper, action) =
            (chunk.method("a/B.outer"), chunk.method("a/B.helper"), chunk.symbol("reinterpret"));
        for body in 0..bodies {
            (0..4)
                .for_each(|_| chunk.event("jdk.Deoptimization", &[body, body, helper, 3, action]));
            if is_compilation_recorded {
                chunk.event("jdk.Compilation", &[body, 0, body, outer, 4, 1]);
            }
        }
        column(&saved(&chunk).json("doctor in")["findings"], "function")
    };
    assert_eq!(looping(12, true), ["a.B.outer"]);
    assert!(looping(11, true).is_empty());
    // These could be twelve methods into which the helper was inlined.
    assert!(looping(12, false).is_empty());
}

#[test]
fn a_threshold_that_hides_compilations_is_named() {
    let mut chunk = one_sample("a/B.f");
    for (name, value) in [("enabled", "true"), ("threshold", "1000 ms")] {
        let (name, value) = (chunk.symbol(name), chunk.symbol(value));
        chunk.event("jdk.ActiveSetting", &[0, id("jdk.Compilation"), name, value]);
    }
    assert_has(&saved(&chunk).text("compiles in"), "quicker than 1000 ms");
}

#[test]
fn the_collector_is_measured_by_its_pauses_and_not_by_the_samples() {
    let mut chunk = one_sample("a/B.f");
    chunk.event("jdk.GarbageCollection", &[0, 900_000, 250_000]);
    let file = saved(&chunk);
    assert_eq!(file.json("split in")["unsampled"][0]["share"], 0.25);
    assert_eq!(column(&file.json("doctor in")["findings"], "kind"), ["gc-heavy"]);
}

#[test]
fn a_frame_far_into_the_bytecode_proves_a_huge_method() {
    let mut chunk = Chunk::default();
    let trace = chunk.trace(false, &[("a/B.giant", "Interpreted", 9_000)]);
    (0..20).for_each(|time| chunk.sample(time, trace));
    assert_has(&saved(&chunk).text("doctor in"), "the cause: huge method");
}

#[test]
fn the_vms_arguments_stay_in_the_file() {
    let mut chunk = one_sample("a/B.f");
    let (version, arguments) =
        (chunk.symbol("Some VM (21.0.1) for linux"), chunk.symbol("-Dpassword=hunter2"));
    chunk.event("jdk.JVMInformation", &[0, version, arguments, 7]);
    let summary = saved(&chunk).json("in").to_string();
    assert_has(&summary, "Some VM (21.0.1)");
    assert!(!summary.contains("hunter2"));
}

//! What async-profiler writes in the Flight Recorder's format.

use super::writer::Chunk;
use super::{COMPILED, one_sample, saved};
use crate::support::{Scratch, assert_has};

/// A sample in the collector for each of these states.
fn collector_in(states: &[&str]) -> Chunk {
    let mut chunk = Chunk::of_async_profiler();
    let trace = chunk.trace(false, &[(".ConcurrentGCThread::run", "C++", 0)]);
    for (time, state) in (0..).zip(states) {
        let state = chunk.symbol(state);
        chunk.event("jdk.ExecutionSample", &[time, 999, trace, state]);
    }
    chunk
}

#[test]
fn a_sleeping_thread_is_idle_whatever_its_stack() {
    let file = saved(&collector_in(&["STATE_SLEEPING", "STATE_SLEEPING", "STATE_RUNNABLE"]));
    assert_eq!(file.split("in"), ["gc 1", "idle 2"]);
    assert_has(&file.text("top in"), "not CPU time");
}

#[test]
fn samples_by_cpu_time_and_by_the_wall_clock_are_never_added() {
    let wall = collector_in(&["STATE_SLEEPING", "STATE_RUNNABLE"]).bytes(100);
    let file = Scratch::with([wall, collector_in(&["STATE_DEFAULT"]).bytes(101)].concat());
    assert_eq!(file.split("in"), ["gc 1"]);
    assert_eq!(file.split("in --metric wall-samples"), ["gc 1", "idle 1"]);
}

#[test]
fn a_recording_of_locks_or_of_malloc_alone_is_weighed_by_those() {
    let mut locks = Chunk::of_async_profiler();
    let trace = locks.trace(false, &[("a/B.f", COMPILED, 0)]);
    locks.event("jdk.JavaMonitorEnter", &[1, 30, trace]);
    locks.event("jdk.ThreadPark", &[2, 12, trace, 999]);
    assert_eq!(saved(&locks).stacks("in"), ["a.B.f 42000"]);

    let mut malloc = Chunk::of_async_profiler();
    let trace = malloc.trace(false, &[("a/B.f", COMPILED, 0)]);
    malloc.event("profiler.Malloc", &[1, trace, 4096]);
    assert_eq!(saved(&malloc).stacks("in"), ["a.B.f 4096"]);
}

#[test]
fn the_chunk_of_a_killed_profiler_is_a_loss_and_alone_is_called_unfinished() {
    let whole = collector_in(&["STATE_DEFAULT"]).bytes(100);
    let mut open = whole.clone();
    open[8..16].copy_from_slice(&(1u64 << 30).to_be_bytes());
    let file = Scratch::with([whole, open.clone()].concat());
    assert_eq!((file.split("in"), file.losses()), (vec!["gc 1".into()], vec!["cut".into()]));
    assert_has(&Scratch::with(open).error("top in"), "unfinished");
}

#[test]
fn beside_the_jdks_chunk_it_shows_the_vm_and_adds_no_length() {
    let mut jdk = Chunk::default();
    jdk.event("jdk.GarbageCollection", &[0, 250_000, 250_000]);
    let file =
        Scratch::with([jdk.bytes(100), collector_in(&["STATE_DEFAULT"]).bytes(100)].concat());
    assert_eq!(file.json("split in")["unsampled"][0]["share"], 0.25);
    assert!(!file.text("split in").contains("cannot show"));
}

#[test]
fn a_chunk_that_two_dumps_share_counts_once() {
    let file = Scratch::with(one_sample("a/B.f").bytes(100).repeat(2));
    assert_eq!(file.weights("in")["a.B.f"], (1, 1));
}

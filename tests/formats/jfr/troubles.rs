//! The evidence of trouble in a recording, and what `doctor` makes of it.

use serde_json::{Value, json};

use super::writer::Chunk;
use crate::support::{Scratch, assert_has, column};

/// In ticks.
const SECOND: u64 = 1_000_000;
const MEGABYTE: u64 = 1 << 20;

fn trace(chunk: &mut Chunk, methods: &[&str]) -> u64 {
    let frames: Vec<_> = methods.iter().map(|&method| (method, "JIT compiled", 0)).collect();
    chunk.trace(false, &frames)
}

/// A run of two seconds, with 201 samples in `a.B.work`, that records these events too.
fn run_with(events: &[&str]) -> Chunk {
    let mut chunk = Chunk::default();
    chunk.setting("jdk.ExecutionSample", "period", "10 ms");
    for event in events {
        chunk.setting(event, "enabled", "true");
    }
    let work = trace(&mut chunk, &["a/B.work"]);
    for index in 0..=200 {
        chunk.sample(index * SECOND / 100, work);
    }
    chunk
}

fn flag(chunk: &mut Chunk, event: &str, name: &str, value: u64) {
    let fields = [0, chunk.symbol(name), value, chunk.symbol("Command line")];
    chunk.event(event, &fields);
}

/// Ten collections, which stop the program for a second in all.
fn collect(chunk: &mut Chunk, collector: &str, cause: &str, megabytes_left: u64) {
    let [collector, cause, after] = [collector, cause, "After GC"].map(|text| chunk.symbol(text));
    for id in 0..10 {
        let (time, pause) = (id * SECOND / 5, SECOND / 10);
        chunk.event("jdk.GarbageCollection", &[time, pause, pause, id, collector, cause]);
        chunk.event("jdk.GCHeapSummary", &[time, id, after, megabytes_left * MEGABYTE]);
    }
}

fn file(chunk: &Chunk) -> Scratch {
    Scratch::with(chunk.bytes(100))
}

/// For the tests of the page: line 7 waits for a lock three times, for half a second each.
pub(crate) fn waits() -> Vec<u8> {
    let mut chunk = run_with(&["jdk.JavaMonitorEnter"]);
    let stack = chunk.trace(false, &[("a/B.take", "JIT compiled", 7)]);
    let class = chunk.class("java/util/concurrent/locks/ReentrantLock$NonfairSync");
    for turn in 0..3 {
        chunk.event("jdk.ThreadPark", &[turn * SECOND * 2 / 3, SECOND / 2, stack, class]);
    }
    chunk.bytes(100)
}

/// Each finding as `KIND FUNCTION`.
fn findings(chunk: &Chunk) -> Vec<String> {
    let list = &file(chunk).json("doctor in")["findings"];
    let both = column(list, "kind").into_iter().zip(column(list, "function"));
    both.map(|(kind, function)| format!("{kind} {function}").trim().to_owned()).collect()
}

/// Of one JVM, whose recording is the file `in`.
fn manifest(threads: Value, cpu: u64, wall: u64) -> String {
    let process = json!({"pid": 42, "title": "B", "vm": "HotSpot", "cpu_ns": cpu, "files": ["in"],
               "threads": threads});
    format!(
        r#"{{"jitlens_manifest": 1, "exit_status": 0, "cpu_ns": {cpu}, "wall_ns": {wall},
             "processes": [{process}]}}"#
    )
}

/// The kinds of finding in a folder of `record`, given the seconds of CPU time of two threads.
fn recorded_kinds(chunk: &Chunk, program: u64, compiler: u64) -> Vec<String> {
    let [program, compiler] = [program, compiler].map(|seconds| seconds * 1_000_000_000);
    let threads = json!([{"id": 42, "name": "main", "cpu_ns": program},
                         {"id": 43, "name": "C2 CompilerThre", "cpu_ns": compiler}]);
    let manifest = manifest(threads, program + compiler, program);
    let files = Scratch::new().and("run/in", chunk.bytes(100)).and("run/manifest.json", manifest);
    column(&files.json("doctor run")["findings"], "kind")
}

#[test]
fn compiling_is_a_finding_in_a_recording_only_if_it_takes_longer_than_the_program() {
    let mut chunk = run_with(&[]);
    let work = trace(&mut chunk, &["a/B.work"]);
    (201..2000).for_each(|index| chunk.sample(index * SECOND / 100, work));
    assert_eq!(recorded_kinds(&chunk, 20, 30), ["compile-heavy"]);
    assert!(recorded_kinds(&chunk, 20, 11).is_empty());
}

#[test]
fn parking_on_a_lock_is_contention_and_parking_on_a_condition_is_not() {
    let with = |class: &str| {
        let mut chunk = run_with(&["jdk.JavaMonitorEnter"]);
        let (stack, class) = (trace(&mut chunk, &["a/B.take"]), chunk.class(class));
        chunk.event("jdk.ThreadPark", &[0, 3 * SECOND / 2, stack, class]);
        chunk
    };
    let lock = with("java/util/concurrent/locks/ReentrantLock$NonfairSync");
    assert_eq!(file(&lock).weights("in --metric lock-wait")["a.B.take"].0, 1_500_000_000);
    assert_eq!(findings(&lock), ["lock-contention a.B.take"]);
    let condition = with("java/util/concurrent/locks/AbstractQueuedSynchronizer$ConditionObject");
    assert_eq!(file(&condition).weights("in --metric wait")["a.B.take"].0, 1_500_000_000);
    assert!(findings(&condition).is_empty());
}

#[test]
fn allocation_by_class_has_the_class_as_its_leaf() {
    let mut chunk = run_with(&[]);
    let (stack, class) = (trace(&mut chunk, &["a/B.f"]), chunk.class("[[B"));
    chunk.event("jdk.ObjectAllocationSample", &[1, stack, 64, class]);
    assert_eq!(file(&chunk).stacks("in --metric alloc-class"), ["a.B.f;byte[][] 64"]);
    assert_eq!(file(&chunk).stacks("in --metric alloc"), ["a.B.f 64"]);
    let rows = |by| Vec::from_iter(file(&chunk).weights(&format!("in --metric alloc --by {by}")));
    assert_eq!(rows("class"), [("byte[][]".to_owned(), (64, 64))]);
    assert_eq!(rows("method-class"), [("a.B".to_owned(), (64, 64))]);
}

#[test]
fn strings_are_long_if_their_copying_goes_unsampled_and_arrays_have_most_of_the_bytes() {
    let with = |samples: u64, in_arrays: u64| {
        let mut chunk = run_with(&[]);
        let stack = trace(&mut chunk, &["a/B.cut", "java/lang/String.substring"]);
        (0..samples).for_each(|index| chunk.sample(index * SECOND / 100, stack));
        for (class, megabytes) in [("[B", in_arrays), ("java/lang/String", 16_000 - in_arrays)] {
            let class = chunk.class(class);
            chunk.event("jdk.ObjectAllocationSample", &[1, stack, megabytes * MEGABYTE, class]);
        }
        recorded_kinds(&chunk, 6, 0)
    };
    assert_eq!(with(5, 12_000), ["string-copied"]);
    assert!(with(190, 12_000).is_empty());
    assert!(with(5, 6_000).is_empty());
}

#[test]
fn more_work_that_the_samples_miss_fails_the_gate_if_it_allocates() {
    let gate = |megabytes_after: u64| {
        let mut files = Scratch::new();
        for (side, ms, megabytes) in [("old", 4000, 2000), ("new", 4200, megabytes_after)] {
            let mut chunk = run_with(&[]);
            let (stack, class) = (trace(&mut chunk, &["a/B.work"]), chunk.class("[B"));
            chunk.event("jdk.ObjectAllocationSample", &[1, stack, megabytes * MEGABYTE, class]);
            for run in 0..3_u64 {
                let cpu = (ms + run) * 1_000_000;
                let threads = json!([{"id": 42, "name": "main", "cpu_ns": cpu, "probe_ns": 7000}]);
                let manifest = manifest(threads, cpu, cpu);
                files = files.and(&format!("{side}/run-{run}/in"), chunk.bytes(100 + run));
                files = files.and(&format!("{side}/run-{run}/manifest.json"), manifest);
            }
        }
        files.run("check new --baseline old").stdout
    };
    assert_has(&gate(2200), "`[missed by the samples]` went from");
    assert_has(&gate(2000), "Passed");
}

#[test]
fn a_count_of_threads_is_never_the_default_metric() {
    let mut chunk = Chunk::default();
    let stack = trace(&mut chunk, &["a/B.f"]);
    chunk.event("jdk.ThreadStart", &[1, stack]);
    assert_has(&file(&chunk).text("top in"), "`--metric` can pick `thread-starts`");
}

#[test]
fn a_call_for_a_collection_is_the_finding_and_the_pauses_are_its_effect() {
    let mut chunk = run_with(&["jdk.GarbageCollection"]);
    collect(&mut chunk, "G1Full", "System.gc()", 5);
    let stack = trace(&mut chunk, &["a/B.tidy", "java/lang/System.gc"]);
    chunk.event("jdk.SystemGC", &[0, SECOND, stack]);
    assert_eq!(findings(&chunk), ["explicit-gc a.B.tidy"]);
    let finding = &file(&chunk).json("doctor in")["findings"][0];
    assert_eq!(finding["site"], json!({"file": null, "line": 7}));
    assert_eq!(finding["cost"], 0.5);
}

#[test]
fn the_heap_is_full_only_if_full_collections_leave_most_of_it_in_use() {
    let with = |megabytes_left| {
        let mut chunk = run_with(&["jdk.GarbageCollection"]);
        flag(&mut chunk, "jdk.IntFlag", "MaxHeapSize", 100 * MEGABYTE);
        collect(&mut chunk, "SerialOld", "Allocation Failure", megabytes_left);
        let stack = trace(&mut chunk, &["a/B.keep", "java/util/HashMap.put"]);
        (0..20).for_each(|_| chunk.event("jdk.OldObjectSample", &[SECOND, stack]));
        chunk
    };
    assert_eq!(findings(&with(90)), ["heap-full a.B.keep"]);
    assert_eq!(findings(&with(10)), ["gc-heavy"]);
}

#[test]
fn a_report_keeps_the_collections_and_the_flags() {
    let mut chunk = run_with(&["jdk.GarbageCollection"]);
    flag(&mut chunk, "jdk.IntFlag", "MaxHeapSize", 100 * MEGABYTE);
    collect(&mut chunk, "G1Full", "Allocation Failure", 90);
    let files = file(&chunk);
    files.text("report in -o report.html");
    assert_eq!(column(&files.json("doctor report.html")["findings"], "kind"), ["heap-full"]);
    // Two full collections are too few to say that the heap stays full.
    assert_eq!(column(&files.json("doctor in --until 0.3s")["findings"], "kind"), ["gc-heavy"]);
}

#[test]
fn collections_for_humongous_objects_blame_the_line_that_allocates() {
    let mut chunk = run_with(&["jdk.GarbageCollection"]);
    collect(&mut chunk, "G1New", "G1 Humongous Allocation", 5);
    let stack = trace(&mut chunk, &["a/B.buffer"]);
    chunk.event("jdk.ObjectAllocationSample", &[1, stack, 900 * MEGABYTE]);
    assert_eq!(findings(&chunk), ["humongous-allocation a.B.buffer"]);
}

#[test]
fn a_stall_is_put_down_to_a_loop_only_under_a_collector_that_drops_its_safepoint() {
    let with = |collector| {
        let mut chunk = run_with(&["jdk.SafepointBegin"]);
        flag(&mut chunk, "jdk.BooleanFlag", collector, 1);
        (0..4).for_each(|index| chunk.event("jdk.SafepointBegin", &[index, SECOND / 4]));
        findings(&chunk)
    };
    assert_eq!(with("UseParallelGC"), ["safepoint-stall a.B.work"]);
    assert!(with("UseG1GC").is_empty());
}

#[test]
fn a_vm_that_is_held_at_c1_is_found_by_its_flag() {
    let with = |level| {
        let mut chunk = run_with(&["jdk.IntFlag"]);
        flag(&mut chunk, "jdk.IntFlag", "TieredStopAtLevel", level);
        findings(&chunk)
    };
    assert_eq!(with(1), ["jit-held-back"]);
    assert!(with(4).is_empty());
}

#[test]
fn thousands_of_threads_are_churn_and_hundreds_are_not() {
    let with = |threads| {
        let mut chunk = run_with(&["jdk.ThreadStart"]);
        let stack = trace(&mut chunk, &["a/B.submit", "java/lang/Thread.start"]);
        (0..threads).for_each(|time| chunk.event("jdk.ThreadStart", &[time, stack]));
        findings(&chunk)
    };
    assert_eq!(with(5_000), ["thread-churn a.B.submit"]);
    assert!(with(500).is_empty());
}

#[test]
fn one_class_defined_again_and_again_is_churn_and_many_classes_are_not() {
    let with = |name: fn(u64) -> String| {
        let mut chunk = run_with(&["jdk.ClassDefine"]);
        let stack = trace(&mut chunk, &["a/B.load", "java/lang/ClassLoader.defineClass"]);
        for index in 0..600 {
            let class = chunk.class(&name(index));
            chunk.event("jdk.ClassDefine", &[index, stack, class]);
        }
        findings(&chunk)
    };
    assert_eq!(with(|index| format!("a/Made{index}")), ["class-churn a.B.load"]);
    assert!(with(|index| format!("a/Kind{index}Handler")).is_empty());
}

fn with_samples_in(methods: &[&str], count: u64) -> Chunk {
    let mut chunk = run_with(&[]);
    let stack = trace(&mut chunk, methods);
    (0..count).for_each(|time| chunk.sample(time, stack));
    chunk
}

#[test]
fn an_entry_of_the_catalogue_shows_its_line_and_counts_for_check() {
    let methods = ["a/B.parse", "java/lang/String.matches", "java/util/regex/Pattern.compile"];
    let files =
        file(&with_samples_in(&methods, 201)).and("a/B.java", "\n".repeat(6) + "  ok(s);\n");
    let finding = &files.json("doctor in")["findings"][0];
    assert_eq!(finding["site"], json!({"file": "a/B.java", "line": 7, "source": "ok(s);"}));
    assert_eq!(finding["cost"], 0.5);
    assert_eq!(files.json("check in --max regex-recompiled=1")["limits"][0]["value"], 1.0);
    assert!(findings(&with_samples_in(&methods, 10)).is_empty());
}

#[test]
fn the_time_in_a_callback_goes_to_the_line_that_searches() {
    let methods = ["a/B.find", "java/util/ArrayList.contains", "a/Key.equals"];
    assert_eq!(findings(&with_samples_in(&methods, 200)), ["list-searched a.B.find"]);
}

#[test]
fn an_unknown_library_call_is_a_finding_if_it_takes_most_of_the_run_and_is_no_usual_work() {
    let methods = ["a/B.f", "java/util/Locale.forLanguageTag"];
    assert_eq!(findings(&with_samples_in(&methods, 800)), ["library-call a.B.f"]);
    assert!(findings(&with_samples_in(&methods, 150)).is_empty());
    let other = ["a/B.f", "java/util/Collections.frequency"];
    assert_eq!(findings(&with_samples_in(&other, 800)), ["library-call a.B.f"]);
    assert!(findings(&with_samples_in(&["a/B.f", "java/util/Arrays.sort"], 800)).is_empty());
}

#[test]
fn an_exception_is_put_down_to_the_line_that_throws_and_not_to_its_constructor() {
    let methods = [
        "a/B.check",
        "a/Refusal.<init>",
        "java/lang/Exception.<init>",
        "java/lang/Throwable.<init>",
    ];
    assert_eq!(findings(&with_samples_in(&methods, 200)), ["exceptions-thrown a.B.check"]);
}

#[test]
fn a_few_interpreted_samples_on_one_line_do_not_make_a_method_huge() {
    let with = |samples| {
        let mut chunk = run_with(&[]);
        let work = chunk.method("a/B.work");
        chunk.event("jdk.Compilation", &[1, 5, 1, work, 4, 1]);
        let stack = chunk.trace(false, &[("a/B.lambda$main$0", "Interpreted", 20)]);
        (0..samples).for_each(|time| chunk.sample(time, stack));
        findings(&chunk)
    };
    assert!(with(40).is_empty());
    assert_eq!(with(90), ["hot-not-compiled a.B.lambda$main$0"]);
}

#[test]
fn the_remedy_for_heavy_collecting_names_the_flag_that_holds_the_heap_down() {
    let mut chunk = run_with(&["jdk.GarbageCollection"]);
    collect(&mut chunk, "DefNew", "Allocation Failure", 1);
    let remedy =
        |chunk: &Chunk| column(&file(chunk).json("doctor in")["findings"], "remedy").remove(0);
    assert_has(&remedy(&chunk), "-Xms");
    flag(&mut chunk, "jdk.IntFlag", "MaxHeapSize", 8 * MEGABYTE);
    assert_has(&remedy(&chunk), "Raise -Xmx");
}

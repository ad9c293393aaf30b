//! HotSpot's and V8's GC logs.

use crate::support::{Scratch, assert_has, column};

/// A run of ten seconds, of which ten collections take half.
fn log(pause: &str) -> Scratch {
    let mut text = "[0.010s][info][gc,init] Heap Max Capacity: 100M\n".to_owned();
    for id in 1..=10 {
        text += &format!("[{id}.000s][info][gc] GC({id}) Pause {pause} 500.000ms\nsome output\n");
    }
    Scratch::with(text)
}

fn kinds(log: &Scratch) -> Vec<String> {
    column(&log.json("doctor in")["findings"], "kind")
}

#[test]
fn the_cause_and_the_heap_after_each_pause_tell_the_troubles_apart() {
    assert_eq!(kinds(&log("Full (System.gc()) 95M->90M(100M)")), ["explicit-gc"]);
    assert_eq!(kinds(&log("Full (Allocation Failure) 99M->90M(100M)")), ["heap-full"]);
    assert_eq!(kinds(&log("Young (Normal) (G1 Evacuation Pause) 99M->9M(100M)")), ["gc-heavy"]);
}

#[test]
fn the_cost_is_the_share_of_the_run_since_the_vm_started() {
    let answer = log("Full (System.gc()) 9M->5M(100M)").json("doctor in");
    assert_eq!(answer["findings"][0]["cost"], 0.5);
}

#[test]
fn young_collections_show_a_full_heap_only_if_it_stays_full_to_the_end() {
    let with_last = |left: u32| {
        let line = |id: u32, left| {
            format!(
                "[{id}.000s][info][gc] GC({id}) Pause Young (Normal) 99M->{left}M(100M) 500.000ms\n"
            )
        };
        let full: String = (1..30).map(|id| line(id, 90)).collect();
        let limit = "[0.010s][info][gc,init] Heap Max Capacity: 100M\n";
        kinds(&Scratch::with(format!("{limit}{full}{}", line(30, left))))
    };
    assert_eq!(with_last(90), ["heap-full"]);
    assert_eq!(with_last(20), ["gc-heavy"]);
}

#[test]
fn the_summary_has_the_findings() {
    assert_has(&log("Full (System.gc()) 9M->5M(100M)").text("in"), "forces full garbage");
}

/// Ten seconds, of which ten collections take half. `line` has what follows the time.
fn v8_log(isolate: &str, line: &str) -> String {
    (1..=10).map(|second| format!("working…[{isolate}]  {second}000 ms: {line}\n")).collect()
}

const SCAVENGE: &str =
    "Scavenge 8.5 (8.6) -> 8.3 (9.6) MB, 500.00 / 0.00 ms  (average mu = 1.000) task;";

#[test]
fn every_form_of_v8s_line_gives_its_pause() {
    for line in [
        SCAVENGE,
        "Scavenge (interleaved) 8.5 (8.6) -> 8.3 (9.6) MB, pooled: 1 MB, 500.00 / 0.00 ms  task;",
        "Mark-sweep 8.5 (8.6) -> 8.3 (9.6) MB, 500.0 / 0.0 ms  (+ 40.3 ms in 4 steps) finalize",
        "Scavenge 8,5 (8,6) -> 8,3 (9,6) MB, 500,00 / 0,00 ms  task;",
        "pause=500.0 mutator=500.0 gc=s reduce_memory=0 total_size_after=8601",
    ] {
        let finding = &Scratch::with(v8_log("7:0x28", line)).json("doctor in")["findings"][0];
        assert_eq!((&finding["kind"], &finding["cost"]), (&"gc-heavy".into(), &0.5.into()));
    }
}

#[test]
fn a_call_of_gc_is_told_from_the_reason() {
    let line = "Mark-Compact 8.5 (8.6) -> 8.3 (9.6) MB, 500.00 / 0.00 ms  (mu = 1) testing; GC";
    assert_eq!(kinds(&Scratch::with(v8_log("7:0x28", line))), ["explicit-gc"]);
}

#[test]
fn the_pauses_of_two_workers_do_not_add_up() {
    let both = v8_log("7:0x28", SCAVENGE) + &v8_log("7:0x29", &SCAVENGE.replace("500", "300"));
    let answer = Scratch::with(both).json("doctor in");
    assert_eq!(answer["findings"][0]["cost"], 0.5);
    assert_has(&answer["notes"].to_string(), "only those of [7:0x28]");
}

#[test]
fn collections_are_read_among_v8s_compilations_too() {
    let compiled = "[completed compiling 0x1a61 <JSFunction f (sfi = 0x2b11)> (target MAGLEV) - \
                    took 0.1, 1.3, 0.0 ms]\n";
    let log = Scratch::with(compiled.to_owned() + &v8_log("7:0x28", SCAVENGE));
    assert_eq!(log.json("doctor in")["findings"][0]["cost"], 0.5);
    assert_eq!(log.json("compiles in")["levels"]["maglev"], 1);
}

#[test]
fn pauses_among_compilations_are_judged_too() {
    let mut log =
        "[0.010s][debug][jit,compilation]    1       3       a.B::f (5 bytes)\n".to_owned();
    for second in 1..=10 {
        log += &format!(
            "[{second}.000s][info][gc] GC({second}) Pause Young (Allocation Failure) 80M->9M(96M) 500.000ms\n"
        );
    }
    let scratch = Scratch::with(log);
    assert_eq!(scratch.json("compiles in")["compiled"], 1);
    let finding = &scratch.json("doctor in")["findings"][0];
    assert_eq!(finding["kind"], "gc-heavy");
    assert!((0.49..0.53).contains(&finding["share"].as_f64().unwrap()), "{finding}");
}

#[test]
fn a_log_without_a_collection_is_known_for_what_it_is() {
    let error = Scratch::with("[0.003s][info][gc] Using G1\n").error("doctor in");
    assert_has(&error, "before its first collection");
}

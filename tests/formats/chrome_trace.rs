//! The Trace Event format.

use crate::support::{Scratch, assert_has, column};
use serde_json::{Value, json};

fn event(phase: &str, name: &str, start: f64, length: f64) -> Value {
    json!({"ph": phase, "name": name, "ts": start, "dur": length, "pid": 1, "tid": 1})
}

fn trace(events: &[Value]) -> Scratch {
    Scratch::with(json!({"traceEvents": events}).to_string())
}

fn profile_event(name: &str, pid: u32, tid: u32, time: u32, data: Value) -> Value {
    json!({"ph": "P", "name": name, "id": "0x1", "pid": pid, "tid": tid, "ts": time, "args": {"data": data}})
}

fn chunk(pid: u32, time: u32, function: Option<&str>, samples: usize) -> Value {
    let root = json!({"id": 1, "callFrame": {"functionName": "(root)"}});
    let nodes = function
        .map(|name| json!([root, {"id": 2, "parent": 1, "callFrame": {"functionName": name}}]));
    let data = json!({"cpuProfile": {"nodes": nodes, "samples": vec![2; samples]}, "timeDeltas": vec![1000; samples]});
    profile_event("ProfileChunk", pid, 99, time, data)
}

#[test]
fn durations_nest_by_containment_in_any_order() {
    let scratch = trace(&[
        event("E", "", 30.0, 0.0),
        event("X", "inner", 10.5, 4.25),
        event("X", "sibling", 14.75, 1.0),
        event("i", "mark", 12.0, 0.0),
        event("B", "outer", 10.0, 0.0),
    ]);
    assert_eq!(scratch.stacks("in"), ["outer 14750", "outer;inner 4250", "outer;sibling 1000"]);
    assert!(scratch.losses().is_empty());
}

#[test]
fn rounding_does_not_nest_an_event_in_the_one_before_it() {
    let scratch = trace(&[event("X", "a", 0.0006, 1.0006), event("X", "b", 1.0012, 1.0)]);
    assert_eq!(scratch.weights("in").into_keys().collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(scratch.weights("in")["a"], (1001, 1001));
    assert!(scratch.losses().is_empty());
}

#[test]
fn a_time_range_takes_its_part_of_a_long_event() {
    let scratch = trace(&[event("X", "long", 7.0, 3e6)]);
    assert_eq!(scratch.stacks("in --since 1s --until 1.5s"), ["long 500000000"]);
}

#[test]
fn events_that_do_not_fit_are_mended_and_reported() {
    let scratch = trace(&[
        event("E", "stray", 0.0, 0.0),
        event("X", "parent", 1.0, 4.0),
        event("X", "outlasts", 3.0, 4.0),
        event("B", "open", 10.0, 0.0),
        event("X", "last", 11.0, 2.0),
        json!({"ph": "X", "name": "unfinished", "ts": 20}),
    ]);
    assert_eq!(
        scratch.stacks("in"),
        ["open 1000", "open;last 2000", "parent 2000", "parent;outlasts 2000"]
    );
    assert_eq!(scratch.losses().len(), 4);
}

#[test]
fn a_bare_array_need_not_be_closed_but_an_event_must() {
    let open = format!("[\n{},\n", event("X", "a", 0.0, 1.0));
    assert!(Scratch::with(&open).losses().is_empty());
    let cut = Scratch::with(open + r#"{"ph": "X", "na"#);
    assert_eq!(cut.stacks("in"), ["a 1000"]);
    assert_eq!(cut.losses(), ["cut"]);
}

#[test]
fn v8s_names_give_the_split_and_the_innermost_decides() {
    let scratch = trace(&[
        event("X", "V8.CompileCode", 0.0, 4.0),
        event("X", "MinorGC", 1.0, 3.0),
        event("X", "Sweep", 2.0, 1.0),
    ]);
    let split = scratch.json("split in");
    let value = |name: &str| {
        &split["activities"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["value"]
    };
    assert_eq!([value("gc"), value("load")], [3000, 1000]);
}

#[test]
fn llvms_totals_are_not_counted_again() {
    let total = json!({"ph": "X", "name": "Total Frontend", "ts": 0, "dur": 5, "tid": 2, "args": {"avg ms": 0}});
    assert_eq!(trace(&[event("X", "Frontend", 0.0, 5.0), total]).stacks("in"), ["Frontend 5000"]);
}

#[test]
fn profiles_are_kept_apart_by_process_and_belong_to_the_thread_that_started_them() {
    let scratch = trace(&[
        profile_event("Profile", 1, 1, 0, json!({"startTime": 0})),
        profile_event("Profile", 2, 2, 0, json!({"startTime": 0})),
        chunk(1, 5, Some("paint"), 2),
        chunk(2, 6, Some("fetch"), 4),
        chunk(1, 7, None, 1),
        event("B", "not added in", 0.0, 0.0),
        json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "Renderer"}}),
    ]);
    assert_eq!(scratch.stacks("in --threads"), ["Renderer;paint 3", "thread 2;fetch 4"]);
    assert_eq!(scratch.stacks("in --since 3ms"), ["fetch 2", "paint 1"]);
    assert!(scratch.losses().is_empty());
}

#[test]
fn the_events_may_follow_megabytes_of_metadata() {
    let text = format!(
        r#"{{"metadata": "{}", "traceEvents": [{}]}}"#,
        "x".repeat(5 << 20),
        event("X", "a", 0.0, 1.0)
    );
    assert_eq!(Scratch::with(text).stacks("in"), ["a 1000"]);
}

#[test]
fn a_trace_with_nothing_to_weigh_is_refused() {
    assert_has(&trace(&[event("i", "mark", 0.0, 0.0)]).error("top in"), "empty");
}

#[test]
fn chromiums_own_trace_has_the_pages_functions() {
    let top =
        Scratch::of("chrome-trace/chromium-samples.json.gz").json("top in --thread CrRendererMain");
    assert_eq!(column(&top["functions"], "name")[..2], ["price", "fill"]);
}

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

/// Each event is its phase, name and time.
fn halves(events: &[(&str, &str, f64)]) -> Scratch {
    trace(&events.iter().map(|&(phase, name, at)| event(phase, name, at, 0.0)).collect::<Vec<_>>())
}

#[test]
fn one_event_may_end_as_the_next_begins_whichever_is_written_first() {
    let apart = [("B", "b", 5.0), ("E", "", 8.0), ("B", "a", 0.0), ("E", "", 5.0)];
    let together = [("B", "a", 0.0), ("B", "b", 5.0), ("E", "a", 5.0), ("E", "b", 8.0)];
    for scratch in [halves(&apart), halves(&together)] {
        assert_eq!(scratch.stacks("in"), ["a 5000", "b 3000"]);
        assert!(scratch.losses().is_empty());
    }
}

#[test]
fn a_pair_of_no_length_closes_nothing_else() {
    for [one, other] in [[("B", "blink"), ("E", "")], [("E", "blink"), ("B", "blink")]] {
        let scratch = halves(&[
            ("B", "main", 0.0),
            (one.0, one.1, 2.0),
            (other.0, other.1, 2.0),
            ("E", "main", 9.0),
        ]);
        assert_eq!(scratch.stacks("in"), ["main 9000"]);
        assert!(scratch.losses().is_empty());
    }
}

#[test]
fn a_named_end_also_ends_what_was_left_open_inside() {
    let scratch = halves(&[
        ("B", "outer", 0.0),
        ("B", "lost", 1.0),
        ("E", "outer", 3.0),
        ("B", "later", 8.0),
        ("E", "later", 9.0),
    ]);
    assert_eq!(scratch.stacks("in"), ["later 1000", "outer 1000", "outer;lost 2000"]);
    assert_eq!(scratch.losses(), ["cut"]);
}

#[test]
fn clangs_file_or_template_is_a_frame_under_its_phase() {
    let detailed = |phase, name, start, length, detail: &str| {
        let mut event = event(phase, name, start, length);
        event["args"] = json!({"detail": detail});
        event
    };
    let scratch = trace(&[
        detailed("b", "Source", 1.0, 0.0, "list.h"),
        event("e", "Source", 2.0, 0.0),
        detailed("b", "Source", 0.0, 0.0, "cart.h"),
        event("e", "Source", 3.0, 0.0),
        detailed("X", "InstantiateClass", 2.0, 4.0, "List<int>"),
        event("X", "Frontend", 0.0, 9.0),
    ]);
    assert_eq!(scratch.stacks("in"), ["Frontend 5000", "Frontend;InstantiateClass;List<int> 4000"]);
    assert_eq!(
        scratch.stacks("in --metric includes"),
        ["Source;cart.h 2000", "Source;cart.h;Source;list.h 1000"]
    );
}

#[test]
fn layout_is_kept_beside_the_samples_and_is_not_the_application() {
    let scratch = trace(&[
        event("X", "FunctionCall", 0.0, 5000.0),
        event("X", "Layout", 1000.0, 3000.0),
        profile_event("Profile", 1, 1, 2000, json!({"startTime": 0})),
        chunk(1, 2005, Some("resize"), 3),
        json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "CrRendererMain"}}),
    ]);
    assert_eq!(scratch.stacks("in"), ["resize 3"]);
    assert_eq!(scratch.split("in --metric durations"), ["application 2000000", "runtime 3000000"]);
    assert_eq!(scratch.stacks("in --metric durations --since 2ms"), ["FunctionCall 1000000"]);
    let split = scratch.text("split in");
    assert_has(&split, "--metric durations");
    assert!(!split.contains("node"), "{split}");
}

#[test]
fn a_thread_that_is_sampled_twice_at_once_counts_once() {
    let second = |start: u32| {
        let mut events = [
            profile_event("Profile", 1, 1, start, json!({"source": "Inspector"})),
            chunk(1, start + 5, Some("by_script"), 9),
        ];
        events.iter_mut().for_each(|event| event["id"] = "0x2".into());
        let own = profile_event("Profile", 1, 1, 0, json!({"source": "Internal"}));
        trace(&[&events[..], &[own, chunk(1, 5, Some("by_trace"), 4)]].concat()).stacks("in")
    };
    assert_eq!(second(500), ["by_trace 4"]);
    assert_eq!(second(50_000), ["by_script 9", "by_trace 4"]);
}

#[test]
fn deltas_that_are_written_twice_count_once() {
    let mut twice = chunk(1, 5, Some("draw"), 3);
    twice["args"]["data"]["cpuProfile"]["timeDeltas"] = json!([1000, 1000, 1000]);
    let scratch = trace(&[profile_event("Profile", 1, 1, 0, json!({})), twice]);
    assert_eq!(scratch.stacks("in --metric time"), ["draw 3000000"]);
}

#[test]
fn hermes_has_its_samples_beside_the_events() {
    let sample =
        |time: u32, frame| json!({"ts": time.to_string(), "tid": "7", "weight": "1", "sf": frame});
    let document = json!({
        "traceEvents": [event("X", "js", 0.0, 0.0)],
        "samples": [sample(0, 2), sample(1000, 3), sample(2000, 4), sample(4000, 3)],
        "stackFrames": {
            "1": {"name": "[root]", "category": "root"},
            "2": {"name": "draw(a.js:12:3)", "category": "JavaScript", "parent": 1, "funcLine": "9"},
            "3": {"name": "draw(a.js:14:1)", "category": "JavaScript", "parent": 1, "funcLine": "9"},
            "4": {"name": "[GC Young Gen]", "category": "Metadata", "parent": 2},
        },
    });
    let scratch = Scratch::with(document.to_string());
    assert_eq!(scratch.stacks("in"), ["draw 3", "draw;[GC Young Gen] 1"]);
    assert_eq!(scratch.split("in"), ["application 3", "gc 1"]);
    assert_eq!(scratch.weights("in --metric time")["[GC Young Gen]"].0, 2_000_000);
    assert_eq!(scratch.json("top in --by line")["functions"][0]["line"], 14);
    assert!(scratch.losses().is_empty());
}

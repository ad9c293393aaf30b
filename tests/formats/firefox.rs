//! The Firefox Profiler's processed and gecko formats.

use crate::support::{Scratch, assert_has, column};
use serde_json::{Value, json};

/// `main` calls `work`, with the tables in the thread.
fn processed(samples: Value) -> Value {
    json!({"meta": {"preprocessedProfileVersion": 49, "sampleUnits": {"threadCPUDelta": "µs"}}, "threads": [{
        "name": "main", "samples": samples, "stringArray": ["(root)", "main", "work"],
        "stackTable": {"frame": [0, 1, 2], "prefix": [null, 0, 1]},
        "frameTable": {"func": [0, 1, 2]}, "funcTable": {"name": [0, 1, 2]}}]})
}

fn open(profile: Value) -> Scratch {
    Scratch::with(profile.to_string())
}

/// One sample in a frame of this text and subcategory of JavaScript's.
fn gecko(start: u32, text: &str, subcategory: u32, children: &[Value]) -> Value {
    let javascript = json!({"name": "JavaScript", "subcategories": ["JIT (ion)", "Parsing", "JIT Compile (ion)"]});
    json!({"meta": {"version": 33, "startTime": start, "categories": [{"name": "Layout"}, javascript]},
           "processes": children, "threads": [{
        "name": "GeckoMain", "stringTable": ["(root)", text],
        "samples": {"schema": {"time": 0, "stack": 1}, "data": [[2, 1]]},
        "stackTable": {"schema": {"frame": 0, "prefix": 1}, "data": [[0], [1, 0]]},
        "frameTable": {"schema": {"location": 0, "category": 1, "subcategory": 2}, "data": [[0], [1, 1, subcategory]]}}]})
}

fn activity(scratch: &Scratch, name: &str) -> Value {
    scratch.json("split in")["activities"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == name)
        .unwrap()["value"]
        .clone()
}

#[test]
fn the_root_is_a_frame_only_when_alone_and_a_null_stack_counts() {
    let scratch = open(processed(json!({"stack": [2, 0, null, 2], "weight": null})));
    assert_eq!(scratch.stacks("in"), ["(root) 1", "[no stack] 1", "main;work 2"]);
    assert!(scratch.losses().is_empty());
}

#[test]
fn the_weights_type_picks_the_metric() {
    let scratch =
        open(processed(json!({"stack": [2, 1], "weight": [0.25, 2], "weightType": "tracing-ms"})));
    assert_eq!(scratch.stacks("in"), ["main 2000000", "main;work 250000"]);
}

#[test]
fn a_comparisons_negative_weights_are_a_loss_that_says_why() {
    let scratch = open(processed(json!({"stack": [2, 1], "weight": [3, -2]})));
    assert_eq!(scratch.stacks("in"), ["main;work 3"]);
    assert_has(&scratch.run("top in").stderr, "comparison of two profiles");
}

#[test]
fn a_sample_that_used_no_cpu_is_idle() {
    let scratch = open(processed(
        json!({"stack": [2, 2, 1], "weight": [1, 1, 8], "threadCPUDelta": [0, 900, 0]}),
    ));
    assert_eq!(activity(&scratch, "idle"), 8);
    assert_eq!(scratch.stacks("in --metric cpu"), ["main;work 900000"]);
}

#[test]
fn the_newest_layout_shares_its_tables_and_gives_offsets() {
    let scratch = open(
        json!({"meta": {"preprocessedProfileVersion": 70}, "libs": [{"name": "a.so"}, {"name": "b.so"}],
        "shared": {"stringArray": ["main", "0x10"], "stackTable": {"frame": [0, 1, 2], "prefixOffset": [0, 1, 2]},
                   "frameTable": {"func": [0, 1, 1], "lib": [-1, 0, 1]}, "funcTable": {"name": [0, 1]}},
        "threads": [{"name": "t", "samples": {"stack": [1, 2, 2], "timeDeltas": [50, 1, 1]}}]}),
    );
    assert_eq!(scratch.stacks("in --since 1ms"), ["main;0x10 2"]);
    assert_eq!(column(&scratch.json("top in")["functions"], "module"), ["b.so", "a.so", ""]);
    assert_has(&scratch.text("top in"), "samply load");
}

#[test]
fn a_stack_that_is_its_own_caller_is_a_loss() {
    let mut profile = processed(json!({"stack": [2]}));
    profile["threads"][0]["stackTable"]["prefix"] = json!([null, 2, 1]);
    let scratch = open(profile);
    assert_eq!(scratch.stacks("in"), ["[unknown];main;work 1"]);
    assert_eq!(scratch.losses(), ["malformed"]);
}

#[test]
fn child_processes_count_each_from_its_own_start() {
    let grandchild = gecko(3000, "Ion::Compile(int) (in libxul.so) + 12", 2, &[]);
    let child = gecko(2000, "Parse", 1, &[grandchild]);
    let scratch = open(json!({"profile": gecko(1000, "f (https://h/a.js:12:3)[5]", 0, &[child])}));
    assert_eq!(scratch.stacks("in"), ["Ion::Compile(int) 1", "Parse 1", "f 1"]);
    assert_eq!(scratch.stacks("in --since 1s --until 2s"), ["Parse 1"]);
    assert_eq!(["application", "load", "compile"].map(|name| activity(&scratch, name)), [1, 1, 1]);
}

#[test]
fn samplys_label_and_its_native_frame_are_one_call() {
    let scratch = Scratch::of("firefox/model-written-processed.json");
    assert_eq!(
        scratch.stacks("in"),
        ["0x8bf1 1", "0x8bf1;price 4", "0x8bf1;price;handle_mm_fault 1"]
    );
    assert_has(&scratch.text("top in"), "turbofan");
}

#[test]
fn firefoxs_own_profile_has_tiers() {
    let top = Scratch::of("firefox/firefox-gecko.json.gz").text("top in -n 1");
    assert_has(&top, "price");
    assert_has(&top, "ion 9");
}

#[test]
fn the_binary_container_is_refused_with_the_remedy() {
    assert_has(&Scratch::with(b"\xdc\xdfJSLB\x01\x00\x01\x00\x00\x00").error("top in"), "as JSON");
}

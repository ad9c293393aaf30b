//! V8's `.cpuprofile`.

use crate::support::{Scratch, assert_has, column, has_program};
use serde_json::{Value, json};

fn node(id: i64, name: &str, children: &[i64]) -> Value {
    json!({"id": id, "hitCount": 7, "children": children,
           "callFrame": {"functionName": name, "url": "file:///a.js", "lineNumber": id}})
}

/// `main` calls `work`, and the collector runs once.
fn profile() -> Value {
    json!({"nodes": [node(30, "work", &[]), node(1, "(root)", &[2, 4]), node(2, "main", &[30]),
                     node(4, "(garbage collector)", &[])],
           "startTime": 1000, "endTime": 9000, "samples": [2, 30, 30, 4], "timeDeltas": [1000, 1000, 2000, 3000]})
}

fn with(changes: Value) -> Scratch {
    let mut profile = profile();
    profile.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Scratch::with(profile.to_string())
}

#[test]
fn samples_count_and_hit_counts_do_not() {
    assert_eq!(with(json!({})).stacks("in"), ["(garbage collector) 1", "main 1", "main;work 2"]);
}

#[test]
fn hit_counts_serve_where_there_are_no_samples() {
    let scratch = with(json!({"samples": [], "timeDeltas": [], "nodes": [node(2, "main", &[])]}));
    assert_eq!(scratch.stacks("in"), ["main 7"]);
}

#[test]
fn a_samples_time_is_the_gap_to_the_next() {
    let stacks = with(json!({})).stacks("in --metric time");
    assert_eq!(stacks, ["(garbage collector) 1000000", "main 1000000", "main;work 5000000"]);
    assert_eq!(with(json!({})).stacks("in --since 2ms --until 4ms"), ["main;work 1"]);
}

#[test]
fn a_negative_delta_keeps_its_sample_and_adds_no_time() {
    let scratch = with(json!({"timeDeltas": [1000, 1000, -500, 3000]}));
    assert_eq!(scratch.json("top in")["total"], 4);
    assert_eq!(scratch.json("top in --metric time")["total"], 7_000_000);
    assert!(scratch.losses().is_empty());
}

#[test]
fn the_collectors_node_is_gc_in_the_split() {
    let split = with(json!({})).json("split in");
    let gc =
        split["activities"].as_array().unwrap().iter().find(|row| row["name"] == "gc").unwrap();
    assert_eq!(gc["share"], 0.25);
}

#[test]
fn namesakes_are_told_apart_by_their_first_line() {
    let scratch =
        with(json!({"nodes": [node(2, "", &[]), node(30, "", &[])], "samples": [2, 30, 30, 30]}));
    let top = scratch.json("top in");
    assert_eq!(column(&top["functions"], "name"), ["(anonymous)", "(anonymous)"]);
    assert_eq!([&top["functions"][0]["line"], &top["functions"][1]["line"]], [31, 3]);
}

#[test]
fn a_nodes_samples_divide_among_lines_as_its_ticks_do() {
    let mut work = node(2, "work", &[]);
    work["positionTicks"] = json!([{"line": 10, "ticks": 2}, {"line": 11, "ticks": 6}]);
    let top = with(json!({"nodes": [work], "samples": [2, 2, 2, 2]})).json("top in --by line");
    let row = |index: usize| [&top["functions"][index]["line"], &top["functions"][index]["self"]];
    assert_eq!([row(0), row(1)], [[11, 3], [10, 1]]);
}

#[test]
fn the_inspectors_wrapper_and_a_code_fence_change_nothing() {
    let text = format!(
        "My run\r\n```json\r\n{:#}\r\n```\r\n",
        json!({"id": 3, "result": {"profile": profile()}})
    );
    let scratch = Scratch::with(text);
    assert_eq!(scratch.stacks("in"), with(json!({})).stacks("in"));
    assert!(scratch.losses().is_empty());
}

#[test]
fn the_old_nested_layout_has_its_start_and_end_in_seconds() {
    let scratch = Scratch::with(
        r#"{"head": {"functionName": "(root)", "children": [{"functionName": "main", "id": 2, "children": [
             {"functionName": "work", "id": 3, "children": []}]}], "id": 1},
            "startTime": 5, "endTime": 5.5, "samples": [2, 3], "timestamps": [5100000, 5200000]}"#,
    );
    assert_eq!(scratch.stacks("in --metric time"), ["main 100000000", "main;work 300000000"]);
}

#[test]
fn a_cycle_and_an_unknown_id_keep_their_samples_and_are_losses() {
    let scratch = with(json!({"nodes": [node(2, "a", &[30]), node(30, "b", &[2])]}));
    assert_eq!(scratch.stacks("in"), ["[unknown] 1", "[unknown];b 2", "[unknown];b;a 1"]);
    assert_eq!(scratch.losses(), ["malformed", "malformed"]);
}

#[test]
fn a_cut_file_gives_the_samples_before_the_cut() {
    let scratch =
        Scratch::with(format!(r#"{{"nodes": [{}], "samples": [2, 2, 2"#, node(2, "main", &[])));
    assert_eq!(scratch.stacks("in"), ["main 2"]);
    assert_eq!(scratch.losses(), ["cut"]);
}

#[test]
fn a_tree_100_000_deep_is_read() {
    let nodes = (1..=100_000).map(|id| {
        format!(r#"{{"id":{id},"callFrame":{{"functionName":"f"}},"parent":{}}}"#, id - 1)
    });
    let nodes = nodes.collect::<Vec<_>>().join(",");
    let text = format!(
        r#"{{"nodes":[{nodes},{{"id":0,"callFrame":{{"functionName":"(root)"}}}}],"samples":[100000]}}"#
    );
    assert_eq!(Scratch::with(text).stacks("in"), [["f"; 100_000].join(";") + " 1"]);
}

#[test]
fn json_nested_a_million_deep_is_refused() {
    let text = format!(r#"{{"nodes":[{}],"x":{}"#, node(2, "main", &[]), "[".repeat(1_000_000));
    assert_has(&Scratch::with(text).error("top in"), "nested more than");
}

#[test]
fn a_heap_profile_weighs_stacks_by_their_bytes() {
    let file = Scratch::with(
        r#"{"head": {"callFrame": {"functionName": "(root)"}, "selfSize": 0, "children": [
        {"callFrame": {"functionName": "load", "url": "a.js"}, "selfSize": 300, "id": 2, "children": [
          {"callFrame": {"functionName": "push", "scriptId": "0"}, "selfSize": 50, "children": []}]}]},
        "samples": [{"size": 112, "nodeId": 2}, {"size": 144, "nodeId": 2}], "samplingInterval": 104}"#,
    );
    assert_eq!(file.stacks("in"), ["load 188", "load;[boxed numbers] 112", "load;push 50"]);
    assert_has(&file.text("top in"), "alive at its end");
}

#[test]
fn nodes_own_recording_is_read_as_its_main_thread() {
    if !has_program("node") {
        return;
    }
    let scratch = Scratch::with(
        "function spin() { const end = Date.now() + 200; while (Date.now() < end); }\nspin();",
    );
    let mut node = std::process::Command::new("node");
    assert!(
        node.current_dir(scratch.path(""))
            .args(["--cpu-prof", "--cpu-prof-dir=out", "in"])
            .status()
            .unwrap()
            .success()
    );
    assert!(scratch.weights("out --thread main")["spin"].1 > 0);
}

#[test]
fn the_old_layouts_extra_timestamp_ends_the_last_sample() {
    let head = serde_json::json!({"functionName": "(root)", "id": 1, "children": [{"functionName": "f", "id": 2}]});
    let profile = serde_json::json!({
        "head": head, "startTime": 5, "endTime": 6, "samples": [2, 2],
        "timestamps": [5_000_000, 5_001_000, 5_003_000],
    });
    let scratch = Scratch::with(profile.to_string());
    assert_eq!(scratch.stacks("in --metric time"), ["f 3000000"]);
    assert!(scratch.losses().is_empty());
}

#[test]
fn advice_fits_the_program_that_wrote_the_profile() {
    let split = |name: &str, url: &str| {
        let node = serde_json::json!({"id": 1, "callFrame": {"functionName": name, "url": url}});
        let profile = serde_json::json!({"nodes": [node], "samples": [1]});
        Scratch::with(profile.to_string()).text("split in")
    };
    assert_has(&split("run", "node:main"), "`node --perf-basic-prof`");
    for (name, url, advice) in [
        ("(module)", "file:///a.js", "Bun's"),
        ("run", "ext:core/01_core.js", "`deno run"),
        ("run", "https://shop.test/a.js", "Performance panel"),
    ] {
        let text = split(name, url);
        assert_has(&text, advice);
        assert!(!text.contains("node"), "{text}");
    }
}

#[test]
fn call_frames_that_begin_alike_are_told_apart() {
    let node = |id, rest| {
        format!(r#"{{"id":{id},"hitCount":1,"callFrame":{{"functionName":"a}}{rest}"}}}}"#)
    };
    let nodes = [node(1, "x"), node(2, "y"), node(-3, "x"), node(9000, "y")].join(",");
    let file = Scratch::with(format!(r#"{{"nodes":[{nodes}]}}"#));
    assert_eq!(file.stacks("in"), ["a}x 2", "a}y 2"]);
}

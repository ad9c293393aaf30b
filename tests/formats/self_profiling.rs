//! The JS Self-Profiling API's trace.

use serde_json::json;

use crate::support::{Scratch, column};

#[test]
fn samples_have_their_stacks_scripts_times_and_markers() {
    let trace = json!({
        "resources": ["https://shop.test/app.js"],
        "frames": [{"name": "", "resourceId": 0, "line": 1}, {"name": "price", "resourceId": 0, "line": 9}],
        "stacks": [{"frameId": 1, "parentId": 1}, {"frameId": 0}],
        "samples": [
            {"timestamp": 10.5, "stackId": 0},
            {"timestamp": 30.5, "stackId": 0, "marker": "gc"},
            {"timestamp": 40.5},
        ],
    });
    let scratch = Scratch::with(trace.to_string());
    assert_eq!(scratch.stacks("in"), ["(anonymous);price 2", "[no stack] 1"]);
    assert_eq!(scratch.weights("in --metric time")["price"].0, 30_000_000);
    assert_eq!(scratch.split("in"), ["application 1", "gc 1", "unattributed 1"]);
    assert_eq!(column(&scratch.json("top in")["functions"], "file")[0], "https://shop.test/app.js");
    assert!(scratch.losses().is_empty());
}

#[test]
fn a_stack_that_is_its_own_caller_is_a_loss() {
    let trace = json!({
        "frames": [{"name": "f"}],
        "stacks": [{"frameId": 0, "parentId": 0}],
        "samples": [{"timestamp": 1, "stackId": 0}],
    });
    assert_eq!(Scratch::with(trace.to_string()).losses(), ["malformed"]);
}

#[test]
fn chromiums_own_trace_has_the_pages_functions() {
    let top = Scratch::of("self-profiling/chromium.json").json("top in");
    assert_eq!(column(&top["functions"], "name")[0], "price");
}

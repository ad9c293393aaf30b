//! speedscope's format.

use crate::support::{Scratch, assert_has};
use serde_json::{Value, json};

fn file(profiles: &[Value]) -> Scratch {
    let frames = json!([{"name": "a"}, {"name": "b", "file": "b.py", "line": 8}, {"name": "c"},
                        {"name": "b", "file": "b.py", "line": 9, "col": null}]);
    Scratch::with(json!({"profiles": profiles, "shared": {"frames": frames}}).to_string())
}

fn sampled(unit: &str, samples: Value, weights: Value) -> Value {
    json!({"type": "sampled", "name": unit, "unit": unit, "samples": samples, "weights": weights})
}

fn evented(events: &[(&str, u32, u32)]) -> Value {
    let events: Vec<_> = events
        .iter()
        .map(|(kind, frame, at)| json!({"type": kind, "frame": frame, "at": at}))
        .collect();
    json!({"type": "evented", "unit": "nanoseconds", "startValue": 0, "endValue": 20, "events": events})
}

#[test]
fn profiles_in_different_units_of_time_add_up() {
    let scratch = file(&[
        sampled("seconds", json!([[0], [0, 1]]), json!([0.01, 0.000000002])),
        sampled("microseconds", json!([[0, 1]]), json!([1.5])),
    ]);
    assert_eq!(scratch.stacks("in"), ["a 10000000", "a;b 1502"]);
    assert_eq!(
        scratch.stacks("in --metric samples --threads"),
        ["microseconds;a;b 1", "seconds;a 1", "seconds;a;b 1"]
    );
}

#[test]
fn other_kinds_of_unit_are_other_metrics() {
    let scratch = file(&[
        sampled("bytes", json!([[0]]), json!([64])),
        sampled("none", json!([[2]]), json!([2.5])),
    ]);
    assert_eq!(scratch.stacks("in"), ["a 64"]);
    assert_eq!(scratch.stacks("in --metric samples"), ["c 2.5"]);
}

#[test]
fn a_frame_for_each_line_is_one_function() {
    let scratch = file(&[sampled("none", json!([[1], [3], []]), json!([2, 3, 1]))]);
    assert_eq!(scratch.weights("in")["b"], (5, 5));
    assert_eq!(scratch.weights("in")["[no stack]"], (1, 1));
    assert_eq!(scratch.json("top in --by line")["functions"][0]["line"], 9);
}

#[test]
fn broken_samples_are_mended_and_reported() {
    let scratch = file(&[sampled("none", json!([[0], [2], [0, 77]]), json!([1, -4, 2, 9]))]);
    assert_eq!(scratch.stacks("in"), ["a 1", "a;[unknown] 2"]);
    assert_eq!(scratch.losses().len(), 3);
    assert_has(&scratch.run("top in").stderr, "negative weight");
}

#[test]
fn time_with_no_frame_open_is_not_counted() {
    let scratch = file(&[evented(&[
        ("O", 0, 1),
        ("O", 1, 2),
        ("C", 1, 5),
        ("C", 0, 5),
        ("O", 2, 10),
        ("C", 2, 12),
    ])]);
    assert_eq!(scratch.stacks("in"), ["a 1", "a;b 3", "c 2"]);
    assert!(scratch.losses().is_empty());
}

#[test]
fn broken_events_are_mended_and_reported() {
    let scratch =
        file(&[evented(&[("O", 0, 0), ("O", 1, 4), ("O", 2, 3), ("C", 3, 5), ("C", 1, 6)])]);
    assert_eq!(scratch.stacks("in"), ["a 4", "a;b;c 2", "a;c 14"]);
    assert_eq!(scratch.losses().len(), 4);
}

#[test]
fn a_profile_with_no_samples_is_refused() {
    assert_has(&file(&[sampled("none", json!([]), json!([]))]).error("top in"), "empty");
}

#[test]
fn weights_that_overflow_are_refused() {
    assert_has(
        &file(&[sampled("seconds", json!([[0]]), json!([1e12]))]).error("top in"),
        "overflow",
    );
}

#[test]
fn py_spys_own_file_weighs_each_sample_at_ten_milliseconds() {
    let scratch = Scratch::of("speedscope/py-spy.json");
    assert_eq!(scratch.json("top in --metric samples")["total"], 80);
    assert_eq!(scratch.json("top in")["total"], 800_000_000);
}

#[test]
fn dotnets_last_frame_is_its_callers_own_time() {
    let event = |kind, frame, at| serde_json::json!({"type": kind, "frame": frame, "at": at});
    let document = serde_json::json!({
        "shared": {"frames": [{"name": "Main"}, {"name": "CPU_TIME"}, {"name": "UNMANAGED_CODE_TIME"}]},
        "profiles": [
            {"type": "evented", "unit": "nanoseconds",
             "events": [event("O", 0, 0), event("O", 1, 0), event("C", 1, 7), event("C", 0, 7)]},
            {"type": "sampled", "unit": "nanoseconds", "samples": [[0, 2]], "weights": [3]},
        ],
    });
    assert_eq!(Scratch::with(document.to_string()).stacks("in"), ["Main 10"]);
}

//! `compiles`: several files of one process, and finding a function by name.

use crate::support::{Scratch, assert_has, fixture};
use serde_json::json;

/// The log and the XML are of one run, which made 9 compilations and threw 3 away.
fn one_run() -> Scratch {
    Scratch::new()
        .and("log", fixture("hotspot-log/ticket.log"))
        .and("xml", fixture("hotspot-xml/ticket.xml"))
}

#[test]
fn two_logs_of_one_process_count_once_and_keep_the_richer_record() {
    let scratch = one_run();
    let (both, xml) = (scratch.json("compiles log xml"), scratch.json("compiles xml"));
    assert_eq!([&both["compiled"], &both["deopts"]], [9, 3]);
    for field in ["by_level", "deoptimised", "slowest"] {
        assert_eq!(both[field], xml[field]);
    }
    assert_has(&scratch.text("compiles log xml"), "of one process");
    assert_eq!(
        scratch.json("compiles log xml --function fare")["functions"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn what_only_the_poorer_log_has_is_kept() {
    assert_has(&one_run().text("timeline log xml"), "gc pause");
}

#[test]
fn logs_of_different_processes_add_up() {
    let other =
        String::from_utf8(fixture("hotspot-log/ticket.log")).unwrap().replace("fare", "toll");
    let scratch = one_run().and("other", other).and("copy", fixture("hotspot-xml/ticket.xml"));
    assert_eq!(scratch.json("compiles other xml")["compiled"], 18);
    assert_eq!(scratch.json("compiles copy xml")["compiled"], 18);
}

#[test]
fn a_failure_that_xlog_hides_is_taken_from_the_other_log() {
    let start = "   1       4       a.B::c (9 bytes)";
    let printed = format!("10 {start}\n11 {start}   COMPILE SKIPPED: out of nodes\n");
    let result =
        Scratch::with(printed).and("xlog", format!("[0.010s] {start}\n")).json("compiles xlog in");
    assert_eq!(
        [&result["compiled"], &result["failed"], &result["failed_known"]],
        [&json!(0), &json!(1), &json!(true)]
    );
}

#[test]
fn v8s_trace_lends_its_times_to_the_tick_log() {
    let log =
        "v8-version,11,3,244,8,-node.38,0\ncode-creation,JS,13,5000,0x100,64,f /a.js:1:1,0x2,*\n";
    let trace = "[completed compiling 0x1 <JSFunction f (sfi = 0x2)> (target TURBOFAN) - took \
                 1.0, 1.0, 1.0 ms]\n";
    let result = Scratch::with(log).and("trace", trace).json("compiles in trace");
    assert_eq!(
        [&result["compiled"], &result["time_ns"], &result["code_bytes"]],
        [1, 3_000_000, 64]
    );
}

#[test]
fn the_closest_matches_of_a_name_are_taken() {
    let methods = [
        "shop/Cart.total()J",
        "shop/Cart.total(I)J",
        "shop/Cart.subtotal()J",
        "shop/Bill.total()J",
    ];
    let scratch = Scratch::with(
        methods.map(|method| format!("+ (warm) {method} @ 00-10 OrdinaryMethod\n")).concat(),
    );
    let count = |name: &str| {
        scratch.json(&format!("compiles in --function {name}"))["functions"]
            .as_array()
            .unwrap()
            .len()
    };
    let names = [
        "shop.Cart::total",
        "shop/Cart.total(I)",
        "Lshop/Cart;::total",
        "cart#TOTAL",
        "total",
        "otal",
    ];
    assert_eq!(names.map(count), [2, 1, 2, 2, 3, 4]);
    assert_has(&scratch.text("compiles in --function otal"), "matches 4 functions");
    assert_has(&scratch.error("compiles in --function checkout"), "no function");
}

#[test]
fn a_profile_with_no_jit_events_is_refused_with_a_remedy() {
    let message = Scratch::with("main;work 3\n").error("compiles in");
    assert_has(&message, "(folded stacks) has no JIT events");
    assert_has(&message, "jitlens record");
}

//! callgrind files, and the stacks that are estimated from a call graph.

use std::fmt::Write;
use std::process::Command;

use crate::support::{Scratch, assert_has, has_program};

/// A function's name, its self cost, and the cost of its calls.
type Block<'a> = (&'a str, u64, &'a [(&'a str, u64)]);

fn graph(blocks: &[Block<'_>]) -> Scratch {
    let mut text = "events: Ir\n".to_owned();
    for (name, own, calls) in blocks {
        writeln!(text, "fn={name}\n1 {own}").unwrap();
        calls.iter().for_each(|(callee, cost)| {
            writeln!(text, "cfn={callee}\ncalls=1 1\n1 {cost}").unwrap()
        });
    }
    Scratch::with(text)
}

#[test]
fn self_cost_is_dealt_among_callers_in_proportion() {
    let scratch = graph(&[
        ("main", 0, &[("a", 90), ("b", 30)]),
        ("a", 0, &[("sort", 90)]),
        ("b", 0, &[("sort", 30)]),
        ("sort", 80, &[("swap", 40)]),
        ("swap", 40, &[]),
    ]);
    let stacks = ["main;a;sort 60", "main;a;sort;swap 30", "main;b;sort 20", "main;b;sort;swap 10"];
    assert_eq!(scratch.stacks("in"), stacks);
    assert_has(&scratch.text("tree in"), "estimated");
    assert!(scratch.losses().is_empty());
}

#[test]
fn cost_that_no_caller_accounts_for_is_a_root() {
    assert_eq!(
        graph(&[("main", 1, &[("f", 30)]), ("f", 50, &[])]).stacks("in"),
        ["f 20", "main 1", "main;f 30"]
    );
}

#[test]
fn a_cycle_costs_no_more_than_its_members() {
    let scratch = graph(&[
        ("main", 70, &[("a", 30)]),
        ("a", 10, &[("b", 400)]),
        ("b", 20, &[("a", 380), ("b", 9)]),
    ]);
    assert_eq!(scratch.weights("in")["a"], (10, 30));
    assert_eq!(scratch.stacks("in"), ["main 70", "main;a 10", "main;a;b 20"]);
    assert_eq!(graph(&[("a", 1, &[("b", 5)]), ("b", 2, &[("a", 5)])]).json("top in")["total"], 3);
}

#[test]
fn levels_of_recursion_are_one_function_with_the_outermost_total() {
    let scratch = graph(&[
        ("a", 5, &[("b", 9)]),
        ("b", 3, &[("a'2", 6)]),
        ("a'2", 4, &[("b'2", 2)]),
        ("b'2", 2, &[]),
    ]);
    let weights = scratch.weights("in");
    assert_eq!([weights["a"], weights["b"]], [(9, 14), (5, 9)]);
}

#[test]
fn a_dense_graph_with_cycles_keeps_every_self_cost() {
    let mut text = "events: Ir Dr\n".to_owned();
    for function in 0..300 {
        writeln!(text, "fn=f{function}\n1 {} 1", function + 1).unwrap();
        for step in 1..10 {
            writeln!(
                text,
                "cfn=f{}\ncalls=1 1\n1 {} 7",
                (function * 7 + step * step) % 300,
                step * 500
            )
            .unwrap();
        }
    }
    let scratch = Scratch::with(text);
    let weights = scratch.weights("in");
    assert!((0..300).all(|function| weights[&format!("f{function}")].0 == function + 1));
    assert!(weights.values().all(|&(_, total)| total <= 300 * 301 / 2));
    assert_eq!(scratch.json("top in --metric Dr")["total"], 300);
}

#[test]
fn positions_numbered_names_and_jumps_are_not_costs() {
    let scratch = Scratch::with(
        "# callgrind format\npositions: instr line\nevents: Ir Dr\nfl=(1) till.c\nfn=(1) (below \
         main)\n0x10 20 3 1
jfn=(2) total\njump=1 +9 40\n* *\ncfn=(2)\ncalls=2 0x40 40\n+4 +1 90 8\nfn=(2)\n0x40 40 50 \
         8\nfi=(2) math.h\n+2 -33 40
totals: 93 9\n",
    );
    assert_eq!(scratch.stacks("in"), ["(below main) 3", "(below main);total 90"]);
    assert_eq!(scratch.weights("in --by file")["math.h"].0, 40);
    assert_eq!(scratch.json("top in --by line")["functions"][1]["line"], 7);
    assert!(scratch.losses().is_empty());
}

#[test]
fn namesakes_in_two_objects_are_no_cycle_and_count_once() {
    let scratch = Scratch::with(
        "creator: callgrind-3.19.0\nevents: Ir\nob=app\nfn=other\n1 50\nfn=start\n1 \
         1\ncob=libc\ncfn=init\ncalls=1 1\n1 6
ob=libc\nfn=init\n1 2\ncfn=start\ncalls=1 1\n1 4\nfn=start\n1 4\ntotals: 57\n",
    );
    assert_eq!(scratch.stacks("in"), ["other 50", "start 1", "start;init 2", "start;init;start 4"]);
    assert_eq!(scratch.weights("in")["start"], (5, 7));
}

#[test]
fn times_are_in_nanoseconds() {
    for (header, nanos) in [
        ("events: Time_(10ns)", 70),
        ("creator: xdebug 2.9\nevents: Time", 7000),
        ("events: cpu(ms)", 7_000_000),
    ] {
        let top = Scratch::with(format!("{header}\nfn=f\n1 7\nsummary: 9\n")).json("top in");
        assert_eq!(
            (top["total"].as_u64(), top["metric"]["unit"].as_str()),
            (Some(nanos), Some("nanoseconds"))
        );
    }
}

#[test]
fn missing_costs_are_a_loss() {
    assert_eq!(Scratch::with("events: Ir\nfn=f\n1 7\ntotals: 9\n").losses(), ["cut"]);
    let cut = Scratch::with("creator: callgrind-3.19.0\nevents: Ir\nfn=f\n1 7\n2 12");
    assert_eq!((cut.stacks("in"), cut.losses()), (vec!["f 7".to_owned()], vec!["cut".to_owned()]));
}

#[test]
fn costs_that_overflow_are_refused() {
    assert_has(&graph(&[("a", u64::MAX, &[]), ("b", 1, &[])]).error("top in"), "overflow");
}

#[test]
fn valgrinds_own_total_is_met_with_callers_in_the_names() {
    if !has_program("valgrind") {
        return;
    }
    let scratch = Scratch::new();
    let mut valgrind = Command::new("valgrind");
    valgrind.args([
        "-q",
        "--tool=callgrind",
        "--separate-callers=2",
        "--callgrind-out-file=in",
        "true",
    ]);
    assert!(valgrind.current_dir(scratch.path("")).status().unwrap().success());
    let (text, weights) = (String::from_utf8(scratch.read("in")).unwrap(), scratch.weights("in"));
    assert_has(&text, &format!("totals: {}\n", weights.values().map(|(own, _)| own).sum::<u64>()));
    assert!(weights.keys().all(|name| !name.contains('\'')));
}

//! The rarer lines of OpenJ9's verbose log.

use crate::support::{Scratch, assert_has, column};

const COMPILED: &str =
    "+ (warm) a/B.f()V @ 00007F10-00007F90 OrdinaryMethod - Q_SZ=3 time=840us compThreadID=0\n";

fn log(lines: &str) -> Scratch {
    Scratch::with(format!("{COMPILED}{lines}"))
}

#[test]
fn code_from_a_servers_cache_has_no_addresses() {
    let scratch =
        log("+ (AOT cache warm) a/B.g(I)V OrdinaryMethod Q_SZ=0 time=52us compThreadID=1\n");
    assert_eq!(scratch.json("compiles in")["levels"]["AOT cache warm"], 1);
    assert_has(&scratch.text("compiles in --function g"), "a.B.g");
    assert!(scratch.losses().is_empty());
}

#[test]
fn a_cut_anywhere_in_a_start_line_is_a_loss() {
    let start = " (cold) Compiling a/B.g";
    for length in 2..start.len() {
        assert_eq!(log(&start[..length]).losses(), ["cut"], "{length}");
    }
    assert!(log("(done)").losses().is_empty());
}

#[test]
fn a_method_that_a_filter_excludes_is_listed_and_is_no_failure() {
    let scratch = log("#INFO:  Method a/B.left()V will continue as interpreted\n");
    assert_eq!(scratch.json("compiles in")["failed"], 0);
    let text = scratch.text("compiles in");
    assert_has(&text, "a.B.left");
    assert_has(&text, "excluded by a filter");
}

#[test]
fn a_jit_that_stops_for_good_is_a_finding() {
    let kinds = |lines: &str| column(&log(lines).json("doctor in")["findings"], "kind");
    let suspended = "#FAILURE:  t=41 <WARNING: JIT Compilations are suspended>\n".repeat(3);
    let no_memory = format!("#PERF:  t=40 Disable further compilation due to OOM\n{suspended}");
    assert_eq!(kinds(&no_memory), ["compiling-stopped"]);
    assert_has(&log(&no_memory).text("doctor in"), "due to OOM");
    assert_eq!(
        kinds(&format!("#PERF:  t=40 <WARNING: JIT CACHES FULL>\n{suspended}")),
        ["code-cache-full"]
    );
    assert!(!kinds(&(suspended + &COMPILED.repeat(20))).contains(&"compiling-stopped".into()));
}

#[test]
fn stacks_beside_the_log_get_openj9s_advice() {
    let text = log("").and("stacks", "a.B.hot_[0] 600\na.B.f_[j] 400\n").text("doctor stacks in");
    assert_has(&text, "-Xjit");
    assert!(!text.contains("HotSpot") && !text.contains("-XX:"), "{text}");
}

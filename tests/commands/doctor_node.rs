//! `doctor`'s findings on Node, in tick logs as `record` leaves them.

use crate::support::Scratch;

/// `main` is at 0x1000. `work` is at 0x2000 optimised, and at 0x3000 in the baseline tier.
const START: &str = r"v8-version,11,3,244,8,-node.38,0
shared-library,/usr/bin/node,0x400000,0x900000,0
code-creation,Builtin,2,5,0x410000,256,LoadIC_Megamorphic
code-creation,Builtin,2,5,0x411000,256,LoadIC
code-creation,Builtin,2,5,0x412000,256,StoreIC
code-creation,Builtin,2,5,0x413000,256,JSConstructStubGeneric
code-creation,Builtin,2,5,0x414000,256,KeyedLoadIC_Megamorphic
code-creation,RegExp,3,5,0x6000,256,^(a+)+$
code-creation,RegExp,3,5,0x7000,256,^(a+b)+$
code-creation,JS,13,10,0x1000,256,main /srv/demo/a.js:1:1,0xaa,*
code-creation,JS,13,20,0x2000,256,work /srv/demo/a.js:5:1,0xbb,*
code-creation,JS,11,20,0x3000,256,work /srv/demo/a.js:5:1,0xbb,^
";
const END: &str = "jitlens,log-deopt
jitlens,symbol,0x500000,0x500100,_ZN2v88internal19Runtime_GetPropertyEv
jitlens,symbol,0x501000,0x501100,_ZN2v88internal7Factory11SmiToStringEv
jitlens,symbol,0x502000,0x502100,_ZN2v88internal13Runtime_ThrowEv
";

/// `stack` is the leaf's address and then its callers', less `main`'s.
fn ticks(count: usize, stack: &str) -> String {
    let (leaf, callers) = stack.split_once(',').unwrap_or((stack, ""));
    let callers = if callers.is_empty() { String::new() } else { format!(",{callers}") };
    format!("tick,{leaf},100,0,0x0,0{callers},0x1010\n").repeat(count)
}

fn findings(lines: &[String]) -> Vec<String> {
    let answer = Scratch::with(format!("{START}{}{END}", lines.concat())).json("doctor in");
    let mut findings = Vec::new();
    for finding in answer["findings"].as_array().unwrap() {
        let [kind, function] = ["kind", "function"].map(|key| finding[key].as_str().unwrap());
        findings.push(format!("{kind} in {function}"));
    }
    findings
}

#[test]
fn megamorphic_reads_are_blamed_on_the_function_that_v8_skipped_if_they_are_costly() {
    assert_eq!(findings(&[ticks(100, "0x2010"), ticks(300, "0x410010")]), ["many-shapes in work"]);
    assert!(findings(&[ticks(900, "0x2010"), ticks(100, "0x410010")]).is_empty());
}

#[test]
fn an_inline_cache_means_a_dictionary_only_under_optimised_code() {
    let reads = ticks(300, "0x411010");
    assert_eq!(findings(&[ticks(100, "0x2010"), reads.clone()]), ["dictionary-objects in work"]);
    assert!(findings(&[ticks(100, "0x3010"), reads]).is_empty());
}

#[test]
fn slow_writes_mean_a_class_per_call_only_with_a_generic_new() {
    let writes = ticks(100, "0x2010") + &ticks(300, "0x412010");
    assert_eq!(findings(&[writes.clone(), ticks(50, "0x413010")]), ["class-per-call in work"]);
    assert!(findings(&[writes]).is_empty());
}

#[test]
fn generic_reads_mean_a_bad_index_only_if_a_number_becomes_a_name() {
    let reads = ticks(100, "0x2010") + &ticks(300, "0x414010");
    let spelling = ticks(5, "0x501010,0x500000,0x2020");
    assert_eq!(findings(&[reads.clone(), spelling]), ["invalid-index in work"]);
    assert!(findings(&[reads]).is_empty());
}

#[test]
fn a_hot_pattern_is_a_finding_only_if_it_is_ambiguous() {
    assert_eq!(findings(&[ticks(300, "0x6010,0x2020")]), ["regexp-backtracking in work"]);
    assert!(findings(&[ticks(300, "0x7010,0x2020")]).is_empty());
}

#[test]
fn invalidations_are_a_finding_only_if_the_function_then_runs_unoptimised() {
    let mut discards = String::new();
    for turn in 1..=12 {
        discards +=
            &format!("code-deopt,{turn}0000,9,0x2000,-1,4,dependency-change,<a.js:5:1>,x\n");
    }
    assert_eq!(findings(&[discards.clone(), ticks(300, "0x3010")]), ["code-invalidated in work"]);
    assert!(findings(&[discards, ticks(300, "0x2010")]).is_empty());
}

#[test]
fn the_cpp_function_that_javascript_called_shows_a_trouble_of_the_catalogue() {
    assert_eq!(findings(&[ticks(300, "0x800000,0x502000,0x2020")]), ["errors-in-bulk in work"]);
}

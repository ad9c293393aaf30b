//! `doctor`'s findings on Node, in tick logs as `record` leaves them.

use serde_json::Value;

use crate::support::{Scratch, assert_has, has_time_for};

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
    format!("tick,{leaf},TIME,0,0x0,0{callers},0x1010\n").repeat(count)
}

/// Its ticks are a millisecond apart.
fn log(lines: &[String], end: &str) -> Scratch {
    let mut log = START.to_owned();
    for (number, line) in lines.concat().lines().enumerate() {
        log += &format!("{}\n", line.replace("TIME", &(100 + 1000 * number).to_string()));
    }
    Scratch::with(log + end)
}

fn findings(lines: &[String]) -> Vec<String> {
    let answer = log(lines, END).json("doctor in");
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
    assert!(findings(&[ticks(900, "0x2010"), ticks(50, "0x410010")]).is_empty());
    // 80 ms are start-up.
    assert!(findings(&[ticks(20, "0x2010"), ticks(80, "0x410010")]).is_empty());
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

/// The first finding in a log of the user's own, with none of `record`'s additions.
fn first_in_plain_log(lines: &[String]) -> Value {
    log(lines, "").json("doctor in")["findings"][0].take()
}

#[test]
fn a_log_of_inline_caches_names_the_property_its_line_and_who_made_the_shapes() {
    let mut misses = String::new();
    for shape in 1..=7 {
        misses += &format!("map,Transition,1,0x0,0x0{shape}1,0x3010,6,3,,size\n");
        misses += &format!("LoadIC,0x3020,2,8,9,N,N,0x{shape}1,price,,\n");
    }
    let finding = first_in_plain_log(&[misses, ticks(100, "0x2010"), ticks(300, "0x410010")]);
    assert_eq!((&finding["kind"], &finding["site"]["line"]), (&"many-shapes".into(), &8.into()));
    assert_has(&finding["evidence"].to_string(), ".price at line 8 (at least 7 shapes)");
    assert_has(&finding["evidence"].to_string(), "in work, at a.js:6");
}

#[test]
fn a_log_of_shapes_says_why_an_object_is_a_dictionary_and_picks_the_remedy() {
    let misses = "map,Normalize,1,0x0,0x91,0x3010,6,3,TooManyFastProperties,\n\
                  LoadIC,0x3020,2,8,9,0,1,0x91,price,,\n";
    let lines = [misses.to_owned(), ticks(100, "0x2010"), ticks(300, "0x411010")];
    let finding = first_in_plain_log(&lines);
    assert_has(&finding["evidence"].to_string(), "in work, at a.js:6 (TooManyFastProperties)");
    assert_has(&finding["remedy"].to_string(), "in a Map");
}

#[test]
fn a_negative_key_in_the_log_is_proof_of_an_invalid_index() {
    let miss = "KeyedLoadIC,0x3020,2,7,9,1,N,0x91,-1,,\n".to_owned();
    let finding = first_in_plain_log(&[miss, ticks(100, "0x2010"), ticks(300, "0x414010")]);
    assert_eq!((&finding["kind"], &finding["site"]["line"]), (&"invalid-index".into(), &7.into()));
}

#[test]
fn megamorphic_reads_that_are_spread_thin_are_one_finding_from_a_share_on() {
    assert_eq!(findings(&[ticks(990, "0x2010"), ticks(110, "0x410010")]), ["many-shapes in work"]);
    assert!(findings(&[ticks(1900, "0x2010"), ticks(110, "0x410010")]).is_empty());
}

#[test]
fn a_plain_log_never_blames_the_caller_of_the_function_that_v8_skipped() {
    let search = "code-creation,Builtin,2,5,0x415000,256,ArrayIncludesSmi\n\
                  code-creation,JS,13,20,0x4000,256,other /srv/demo/a.js:9:1,0xcc,*\n";
    let log = search.to_owned() + &ticks(300, "0x415010") + &ticks(5, "0x2010");
    assert_eq!(first_in_plain_log(std::slice::from_ref(&log))["function"], "work");
    let finding = first_in_plain_log(&[log, ticks(50, "0x4010")]);
    assert_eq!((&finding["kind"], &finding["function"]), (&"array-search".into(), &Value::Null));
    assert_has(&finding["evidence"].to_string(), "main was seen to call other, work");
}

#[test]
fn a_costly_call_that_no_entry_knows_is_a_finding_unless_it_is_usual_work() {
    let with = |name: &str| {
        let code = format!("code-creation,JS,13,20,0x4000,256,{name} node:util:9:1,0xcc,*\n");
        findings(&[code, ticks(300, "0x4010,0x2020")])
    };
    assert_eq!(with("inspect"), ["library-call in work"]);
    assert!(with("gzipSync").is_empty());
}

/// The findings for a program that runs `work` for 300 ms of CPU time six times, after `start`.
fn findings_with_long_turns(start: &str) -> Vec<String> {
    let program = format!(
        "function work() {{
           const end = process.cpuUsage().user + 300000;
           while (process.cpuUsage().user < end) for (let i = 0; i < 1e6; i++);
         }}
         let turns = 0;
         const turn = () => (++turns > 6 ? process.exit() : (work(), setTimeout(turn, 50)));
         {start};
         setTimeout(turn, 100);"
    );
    let folder = Scratch::new().and("app.js", program);
    folder.text("record -o run -- node app.js");
    let answer = folder.json("doctor run");
    let findings = answer["findings"].as_array().unwrap().iter();
    findings
        .map(|it| format!("{} in {} at {}", it["kind"], it["function"], it["site"]["line"]))
        .collect()
}

#[test]
fn long_turns_block_the_event_loop_only_if_something_waits_for_it() {
    if !has_time_for("node") {
        return;
    }
    let blocked = [r#""blocked-event-loop" in "work" at 3"#];
    let server = "require('net').createServer().listen(0, '127.0.0.1')";
    assert_eq!(findings_with_long_turns(server), blocked);
    assert_eq!(findings_with_long_turns("setInterval(() => {}, 10)"), blocked);
    assert!(findings_with_long_turns("setInterval(() => {}, 60000)").is_empty());
}

//! V8's tick logs.

use crate::support::{Scratch, assert_has};

/// `main` is at 0x1000 and `work` at 0x2000, both interpreted. A builtin lies inside the library.
const START: &str = "v8-version,11,3,244,8,-node.38,0
shared-library,/usr/bin/node,0x400000,0x500000,0
shared-library,/usr/bin/node,0x400000,0x900000,0
code-creation,Builtin,2,5,0x410000,256,ArrayPush
code-creation,JS,10,10,0x1000,256,main /srv/demo/a.js:1:1,0xaa,~
code-creation,JS,10,20,0x2000,256,work /srv/demo/a.js:5:1,0xbb,~
";

fn log(lines: &str) -> Scratch {
    Scratch::with(format!("{START}{lines}"))
}

#[test]
fn a_tick_means_what_was_at_its_addresses_at_that_line() {
    let file = log("tick,0x2010,100,0,0x0,0,0x1010
code-creation,JS,10,110,0x0ff0,64,usurper /srv/demo/a.js:9:1,0xcc,~
tick,0x2010,200,0,0x0,0,0x1010
code-move,0x2000,0x3000
tick,0x3010,300,0,0x0,0,0x10f0
tick,0x2010,400,0,0x0,0,0x10f0
");
    assert_eq!(file.stacks("in"), ["[unknown] 1", "main;work 1", "usurper;work 1", "work 1"]);
}

#[test]
fn builtins_are_found_before_the_library_that_holds_them() {
    let file = log("tick,0x410010,100,0,0x0,0,0x1010\ntick,0x800000,200,0,0x0,0,0x1010\n");
    assert_eq!(file.stacks("in"), ["main;Builtin:ArrayPush 1", "main;[node] 1"]);
}

#[test]
fn the_top_of_the_stack_is_a_caller_only_in_javascript_and_the_leaf_in_a_callback() {
    let file = log("tick,0x410010,100,0,0x2010,0,0x1010
tick,0x2010,200,0,0x410010,0,0x1010
tick,0x2010,300,1,0x800000,6,0x1010
");
    assert_eq!(
        file.stacks("in"),
        ["main;[node] 1", "main;work 1", "main;work;Builtin:ArrayPush 1"]
    );
}

#[test]
fn frames_that_only_end_in_the_same_digits_are_not_shared() {
    let file = log("code-creation,JS,10,30,0x11000,256,far /srv/demo/a.js:9:1,0xcc,~
tick,0x2010,100,0,0x0,0,0x1010
tick,0x2010,200,0,0x0,0,0x11010
tick,0x2010,300,0,0x0,0,-1000
tick,0x2010,400,0,0x0,0
");
    assert_eq!(file.stacks("in"), ["far;work 1", "main;work 2", "work 1"]);
}

#[test]
fn a_name_is_raw_and_a_script_is_escaped() {
    let file = log("code-creation,JS,10,30,0x4000,9,a,b\\n /my \
                    app/c\\x2Cd.js:3:1,0xcc,*\ntick,0x4001,100,0,0x0,0\n");
    let row = &file.json("top in")["functions"][0];
    assert_eq!(
        (row["name"].as_str(), row["file"].as_str()),
        (Some("a,b\\n"), Some("/my app/c,d.js"))
    );
}

#[test]
fn the_vms_state_decides_the_activity() {
    let ticks = [0, 1, 1, 2, 4, 6, 8, 8].map(|state| format!("tick,0x2010,100,0,0x0,{state}\n"));
    let split = log(&ticks.concat()).json("split in");
    let values: Vec<_> = split["activities"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["value"].as_u64().unwrap())
        .collect();
    // application, compile, gc, load, runtime, idle, unattributed
    assert_eq!(values, [1, 1, 2, 1, 1, 2, 0]);
}

#[test]
fn marked_code_is_a_compilation_and_an_invalidation_counts_once() {
    let compiles = log("code-creation,JS,11,30,0x4000,9,work /srv/demo/a.js:5:1,0xbb,^
code-creation,JS,12,40,0x5000,9,work /srv/demo/a.js:5:1,0xbb,o+'
code-creation,JS,13,50,0x6000,9,work /srv/demo/a.js:5:1,0xbb,*
code-creation,RegExp,3,55,0x7000,9,x,0x1,*
code-deopt,60,9,0x6000,-1,4,dependency-change,</srv/demo/a.js:5:1>,code dependencies
code-deopt,70,9,0x6000,-1,4,deopt-lazy,</srv/demo/a.js:6:1>,(unknown)
")
    .json("compiles in");
    assert_eq!(compiles["levels"], serde_json::json!({"sparkplug": 1, "maglev": 1, "turbofan": 1}));
    assert_eq!(compiles["deopts"], 1);
}

#[test]
fn no_deoptimisations_means_unknown() {
    assert_has(&log("").text("compiles in"), "--log-deopt");
}

#[test]
fn an_overflow_a_damaged_line_and_a_cut_line_are_losses() {
    let file =
        log("tick,0x2010,100,0,0x0,0,overflow,0x1010\ntick,0x2010,oops\ntick,0x2010,200,0,0x0,0,\
             0x10");
    assert_eq!(file.stacks("in"), ["main;work 1"]);
    assert_eq!(file.losses(), ["dropped", "malformed", "cut"]);
}

#[test]
fn a_log_that_ends_twice_was_written_over() {
    let run = "profiler,begin,1000\ntick,0x2010,100,0,0x0,0\nprofiler,end\n";
    assert!(log(&run.repeat(2)).losses().is_empty());
    assert_eq!(log(&format!("{run}profiler,end\n")).losses(), ["dropped"]);
}

#[test]
fn a_log_from_before_v8_6_has_quotes_no_times_and_fewer_states() {
    let file = Scratch::with(
        "v8-version,3,28,71,0,0
code-creation,LazyCompile,0,0x1000,256,\"main a.js:1\",0xaa,*
tick,0x1010,100,0,0x0,2
",
    );
    assert_eq!(file.stacks("in"), ["main 1"]);
    assert_eq!(file.json("split in")["activities"][1]["value"], 1);
}

#[test]
fn source_text_never_reaches_an_answer() {
    let file =
        log("script-source,3,/srv/demo/a.js,const key = 'hunter2'\ntick,0x2010,100,0,0x0,0\n");
    assert!(!file.json("in").to_string().contains("hunter2"));
}

/// Ends the log as `jitlens record` does.
fn recorded(lines: &str) -> Scratch {
    log(&format!("{lines}jitlens,log-deopt\n"))
}

#[test]
fn symbols_at_the_end_name_the_ticks_in_a_library() {
    let file = recorded(
        "tick,0x800010,100,0,0x0,0,0x1010
tick,0x800020,200,0,0x0,0,0x1010
jitlens,symbol,0x800000,0x800020,_ZN2v88internal7Isolate5ThrowEi
",
    );
    assert_eq!(file.stacks("in"), ["main;[node] 1", "main;v8::internal::Isolate::Throw 1"]);
    let top = file.json("top in --focus Throw");
    assert_eq!(top["functions"][0]["module"], "/usr/bin/node");
}

#[test]
fn a_tick_in_v8s_copy_of_its_builtins_is_in_the_builtin_that_was_copied() {
    // The builtins take two pages of 256 KiB, at the end of 128 or 512 MiB.
    let lines = "new,CodeRange,0x7f0000000000,0
code-creation,BytecodeHandler,0,6,0x450000,64,Add
tick,0x7f0007f80010,100,0,0x0,0,0x1010
tick,0x7f001ffc0010,200,0,0x0,0,0x7f001ff80020,0x1010
tick,0x7f001ffc0040,300,0,0x0,0,0x1010
";
    assert_eq!(
        recorded(lines).stacks("in"),
        [
            "main;Builtin:ArrayPush 1",
            "main;Builtin:ArrayPush;BytecodeHandler:Add 1",
            "main;[unknown] 1"
        ]
    );
    let plain = log(&lines.replacen("tick", "script-source,3,/srv/demo/a.js,main()\ntick", 1));
    assert_eq!(plain.stacks("in"), ["main;[unknown] 3"]);
}

/// `main` calls `work` at 0x1010, both `work` and `rest` at 0x1020, and `ArrayPush` at 0x1030.
const CALLS: &str = "code-creation,Builtin,2,5,0x420000,256,LoadIC
code-creation,JS,10,30,0x3000,256,rest /srv/demo/a.js:9:1,0xcc,~
tick,0x2010,100,0,0x0,0,0x1010
tick,0x2010,200,0,0x0,0,0x1020
tick,0x3010,300,0,0x0,0,0x1020
tick,0x420010,400,0,0x0,0,0x1010
tick,0x420010,500,0,0x0,0,0x1020
tick,0x410010,600,0,0x0,0,0x1030
";

#[test]
fn the_caller_that_a_builtin_hides_is_restored_where_it_is_certain_and_else_marked() {
    let file = recorded(CALLS);
    assert_eq!(
        file.stacks("in"),
        [
            "main;Builtin:ArrayPush 1",
            "main;[skipped function];Builtin:LoadIC 1",
            "main;rest 1",
            "main;work 2",
            "main;work;Builtin:LoadIC 1"
        ]
    );
    assert_has(&file.text("top in"), "in 2 of 6 ticks");
}

#[test]
fn a_plain_log_keeps_its_stacks_and_says_that_builtins_hide_callers() {
    let file = log(CALLS);
    assert!(file.stacks("in").contains(&"main;Builtin:LoadIC 2".to_owned()));
    assert_has(&file.text("top in"), "3 of 6 ticks are in builtins");
}

/// Lines are 10 units long. Optimised `main` calls `work` at offset 25, which is at 65 from byte 16.
const INLINED: &str = "code-source-info,0x2000,7,40,90,C0O40,,
code-creation,JS,13,30,0x5000,256,main /srv/demo/a.js:1:1,0xaa,*
code-source-info,0x5000,7,0,39,C0O0C16O65I0C32O35,F0O25,S0xbb
tick,0x5010,100,0,0x0,0
tick,0x410010,200,0,0x0,0,0x5020
tick,0x5020,300,0,0x0,0
";

fn lines_of(file: &Scratch) -> Vec<(String, Option<u64>)> {
    let top = file.json("top in --by line");
    let rows = top["functions"].as_array().unwrap().iter();
    let mut lines: Vec<_> =
        rows.map(|row| (row["name"].as_str().unwrap().to_owned(), row["line"].as_u64())).collect();
    lines.sort();
    lines
}

#[test]
fn positions_give_inlined_functions_and_running_lines() {
    let file = recorded(&format!("{INLINED}jitlens,lines,7,10,10,10,10,10,10,10,10,10\n"));
    assert_eq!(file.stacks("in"), ["main 1", "main;work 1", "main;work;Builtin:ArrayPush 1"]);
    let lines: Vec<_> = lines_of(&file).into_iter().filter_map(|(_, line)| line).collect();
    assert_eq!(lines, [3, 4, 7]);
}

#[test]
fn maglevs_code_is_taken_to_inline_what_turbofans_does_unless_it_calls_it() {
    let code = "code-creation,Builtin,2,5,0x420000,256,LoadIC
code-source-info,0x2000,7,40,90,C0O40,,
code-creation,JS,10,30,0x3000,256,start /srv/demo/a.js:9:1,0xcc,~
code-creation,JS,13,40,0x5000,256,main /srv/demo/a.js:1:1,0xaa,*
code-source-info,0x5000,7,0,39,C0O0C16O65I0,F0O25,S0xbb
code-creation,JS,11,50,0x6000,256,main /srv/demo/a.js:1:1,0xaa,+
code-source-info,0x6000,7,0,39,,,
tick,0x5010,100,0,0x0,0
tick,0x6010,200,0,0x0,0,0x3010
tick,0x420010,300,0,0x0,0,0x3010
";
    let inlining = recorded(code);
    assert!(inlining.stacks("in").contains(&"start;main;work;Builtin:LoadIC 1".to_owned()));
    assert_has(&inlining.text("top in"), "1 of 3 ticks are in code for which V8 logs no positions");
    let seen = recorded(&format!("{code}tick,0x410010,400,0,0x6020,0,0x3010\n"));
    assert!(seen.stacks("in").contains(&"start;main;work;Builtin:ArrayPush 1".to_owned()));
    let calling = recorded(&format!("{code}tick,0x2010,400,0,0x0,0,0x6020,0x3010\n"));
    assert!(calling.stacks("in").contains(&"start;main;Builtin:LoadIC 1".to_owned()));
}

#[test]
fn a_file_that_is_not_what_ran_gives_no_lines() {
    let file = recorded(&format!("{INLINED}jitlens,lines,7,30,30,30\n"));
    assert_has(&file.text("top in"), "no running line in 1 of the scripts");
}

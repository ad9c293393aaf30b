//! Findings, and their absence from healthy runs.

use crate::support::{Scratch, assert_has, column, project_path};

/// Each finding as `KIND FUNCTION`.
fn findings(files: &Scratch, names: &str) -> Vec<String> {
    let list = &files.json(&format!("doctor {names}"))["findings"];
    let both = column(list, "kind").into_iter().zip(column(list, "function"));
    both.map(|(kind, function)| format!("{kind} {function}").trim().to_owned()).collect()
}

fn unchecked(files: &Scratch, names: &str) -> Vec<String> {
    column(&files.json(&format!("doctor {names}"))["unchecked"], "kind")
}

/// A `-XX:+PrintCompilation` log in which a method is compiled and retired so many times at a tier.
fn retired(method: &str, tier: u32, times: u32, first_id: u32) -> String {
    let line = |id| format!("{id:7} {id:4}       {tier}       {method} (30 bytes)");
    (first_id..first_id + times)
        .map(|id| format!("{0}\n{0}   made not entrant\n", line(id)))
        .collect()
}

fn xml(events: &str, tasks: &str) -> String {
    format!(
        "<?xml version='1.0' encoding='UTF-8'?>\n<hotspot_log version='160 1' process='1' \
         time_ms='1'>\n<tty>\n{events}</tty>
<compilation_log thread='2'>\n{tasks}</compilation_log>\n</hotspot_log>\n"
    )
}

/// A tick log in which `work` has baseline code at 0x2000.
fn ticks(lines: &[(&str, usize)]) -> Scratch {
    let start = "v8-version,11,3,244,8,-node.38,0
code-creation,JS,10,1,0x1000,256,main /srv/demo/a.js:1:1,0xaa,~
code-creation,JS,11,2,0x2000,256,work /srv/demo/a.js:5:1,0xbb,^\n";
    Scratch::with(
        lines
            .iter()
            .fold(start.to_owned(), |log, (line, times)| log + &format!("{line}\n").repeat(*times)),
    )
}

#[test]
fn twelve_optimised_bodies_thrown_away_are_a_loop_and_tier_ups_are_not() {
    let log = [
        retired("a.B::loops", 4, 12, 1),
        retired("a.B::learns", 4, 8, 20),
        retired("a.B::climbs", 3, 40, 30),
    ];
    assert_eq!(findings(&Scratch::with(log.concat()), "in").len(), 1);
    assert_has(&findings(&Scratch::with(log.concat()), "in")[0], "loops");
}

#[test]
fn a_few_deoptimisations_in_each_of_two_processes_are_no_loop() {
    let files =
        Scratch::with(retired("a.B::f", 4, 8, 1)).and("other", retired("a.B::f", 4, 8, 101));
    assert!(findings(&files, "in other").is_empty());
}

#[test]
fn findings_are_joined_across_spellings_and_ranked_by_samples() {
    let files = Scratch::with("a/B.cold_[j] 10\na/B.hot_[j] 60\na/B.giant_[0] 30\n")
        .and("log", retired("a.B::cold", 4, 30, 1) + &retired("a.B::hot", 4, 12, 50));
    assert_eq!(
        findings(&files, "in log"),
        ["deopt-loop a/B.hot", "hot-not-compiled a/B.giant", "deopt-loop a/B.cold"]
    );
    assert_eq!(files.json("doctor in log")["findings"][0]["share"], 0.6);
    assert_has(&files.text("doctor in log"), "-XX:-DontCompileHugeMethods");
}

#[test]
fn an_interpreted_method_is_no_finding_if_it_is_rare_brief_or_compiled_later() {
    let log = retired("a.B::later", 3, 1, 1);
    for profile in ["a.B.f_[0] 30\na.B.g_[j] 970\n", "a.B.f_[0] 19\n", "a.B.later_[0] 500\n"] {
        assert!(
            findings(&Scratch::with(profile).and("log", &log), "in log").is_empty(),
            "{profile}"
        );
    }
}

#[test]
fn an_overload_that_the_log_cannot_tell_apart_is_never_called_uncompiled() {
    let files = Scratch::with("a.B.f(I)V_[0] 500\na.B.f(J)V_[j] 500\n")
        .and("log", retired("a.B::f", 4, 1, 1));
    assert!(findings(&files, "in log").is_empty());
}

#[test]
fn a_cut_log_cannot_show_that_a_method_was_never_compiled() {
    let whole = xml("<nmethod compile_id='1' level='3' method='a.B g ()V' stamp='0.1'/>\n", "");
    let files = Scratch::with("a.B.f_[0] 500\n")
        .and("whole", &whole)
        .and("cut", &whole[..whole.find("</tty>").unwrap()]);
    assert_eq!(findings(&files, "in whole"), ["hot-not-compiled a.B.f"]);
    assert!(findings(&files, "in cut").is_empty());
    assert!(unchecked(&files, "in cut").contains(&"hot-not-compiled".to_owned()));
}

#[test]
fn c1_does_not_undo_a_lasting_failure_and_a_passing_one_is_no_finding() {
    let file = Scratch::with(
        "    10    1       4       a.B::wide (9 bytes)
    11    1       4       a.B::wide (9 bytes)   COMPILE SKIPPED: unsupported incoming calling \
         sequence (retry at different tier)
    12    2       1       a.B::wide (9 bytes)
    13    3       4       a.B::fine (9 bytes)
    14    3       4       a.B::fine (9 bytes)   COMPILE SKIPPED: concurrent class loading
",
    );
    let text = file.text("doctor in");
    assert_eq!(findings(&file, "in").len(), 1);
    for part in ["wide could not be compiled at tier 4", "runs at tier 1", "too many parameters"] {
        assert_has(&text, part);
    }
}

#[test]
fn a_full_code_cache_names_the_option() {
    let warning =
        "OpenJDK 64-Bit Server VM warning: CodeCache is full. Compiler has been disabled.\n";
    let file = Scratch::with(retired("a.B::f", 3, 2, 1) + warning);
    assert_eq!(findings(&file, "in"), ["code-cache-full"]);
    assert_has(&file.text("doctor in"), "-XX:ReservedCodeCacheSize");
}

#[test]
fn a_hot_call_is_a_finding_only_if_the_optimiser_refused_it_for_a_reason_that_can_be_mended() {
    let with = |reason: &str, profile: &str| {
        let task = format!(
            "<task compile_id='1' method='a.B caller ()V' bytes='9' stamp='0.1'>
<type id='1' name='void'/>\n<klass id='2' name='a.B'/>
<method id='3' holder='2' name='caller' return='1' bytes='9'/>\n<parse method='3'>
<method id='4' holder='2' name='callee' return='1' bytes='400'/>\n<call method='4'/>\n<inline_fail \
             reason='{reason}'/>
</parse>\n<task_done success='1' stamp='0.2'/>\n</task>\n"
        );
        let log =
            xml("<nmethod compile_id='1' level='4' method='a.B caller ()V' stamp='0.2'/>\n", &task);
        findings(&Scratch::with(profile).and("log", log), "in log")
    };
    let hot = "a.B.caller_[j];a.B.callee_[j] 400\na.B.caller_[j] 600\n";
    assert_eq!(with("hot method too big", hot), ["hot-call-not-inlined a.B.callee"]);
    assert!(with("never executed", hot).is_empty());
    assert!(
        with("hot method too big", "a.B.caller_[j];a.B.callee_[j] 60\na.B.caller_[j] 940\n")
            .is_empty()
    );
}

#[test]
fn a_virtual_call_costs_little_beside_a_large_method_that_its_callee_inlines() {
    let with_bytes = |bytes: u32| {
        let task = "<task compile_id='1' method='a.B caller ()V' bytes='9' stamp='0.1'>
<type id='1' name='void'/>\n<klass id='2' name='a.B'/>
<method id='3' holder='2' name='caller' return='1' bytes='9'/>\n<parse method='3'>
<method id='4' holder='2' name='run' return='1' bytes='5'/>\n<call method='4'/>
<inline_fail reason='virtual call'/>\n</parse>\n<task_done success='1' stamp='0.2'/>\n</task>\n";
        let code = format!(
            "<nmethod compile_id='1' level='4' method='a.B caller ()V' stamp='0.2'/>
<nmethod compile_id='2' level='3' method='a.B work ()V' bytes='{bytes}' stamp='0.2'/>\n"
        );
        let profile = "a.B.caller_[j];a.B.run_[j];a.B.work_[i] 400\na.B.caller_[j] 600\n";
        findings(&Scratch::with(profile).and("log", xml(&code, task)), "in log")
    };
    assert_eq!(with_bytes(12), ["hot-call-not-inlined a.B.caller"]);
    assert!(with_bytes(120).is_empty());
}

#[test]
fn many_long_waits_are_a_long_queue() {
    let with_wait = |seconds: u32| {
        let (mut events, mut tasks) = (String::new(), String::new());
        for id in 1..=50 {
            let (what, end) = (format!("compile_id='{id}' method='a.B f{id} ()V'"), id + seconds);
            events += &format!(
                "<task_queued {what} stamp='{id}.0'/>\n<nmethod {what} level='4' \
                 stamp='{end}.0'/>\n"
            );
            tasks += &format!(
                "<task {what} stamp='{end}.0'>\n<task_done success='1' \
                 stamp='{end}.0'/>\n</task>\n"
            );
        }
        findings(&Scratch::with(xml(&events, &tasks)), "in")
    };
    assert_eq!(with_wait(2), ["long-compile-queue"]);
    assert!(with_wait(1).is_empty());
}

#[test]
fn the_collectors_share_leaves_out_idle_time_and_needs_enough_samples() {
    let (gc, idle) = ("tick,0x9,5,0,0x0,1", "tick,0x9,5,0,0x0,8");
    let file = ticks(&[(gc, 300), ("tick,0x9,5,0,0x0,0", 300), (idle, 2_400)]);
    assert_eq!(findings(&file, "in"), ["gc-heavy"]);
    assert_has(&file.text("doctor in"), "takes 50.0%");
    assert!(findings(&ticks(&[(gc, 30)]), "in").is_empty());
}

#[test]
fn compiling_hard_is_a_finding_only_once_warm_up_should_be_over() {
    let ending_at = |time: u32| {
        ticks(&[("tick,0x9,5,0,0x0,4", 300), (&format!("tick,0x9,{time},0,0x0,0"), 300)])
    };
    assert_eq!(findings(&ending_at(11_000_000), "in"), ["compile-heavy"]);
    assert!(findings(&ending_at(2_000_000), "in").is_empty());
}

#[test]
fn a_hot_javascript_function_that_stays_at_the_baseline_is_found() {
    let hot = ("tick,0x2010,5,0,0x0,0", 600);
    assert_eq!(findings(&ticks(&[hot]), "in"), ["hot-not-compiled work"]);
    let optimised = ("code-creation,JS,13,9,0x3000,256,work /srv/demo/a.js:5:1,0xbb,*", 1);
    assert!(findings(&ticks(&[hot, optimised]), "in").is_empty());
}

#[test]
fn time_in_a_shared_stub_counts_only_for_a_caller_that_cannot_be_hiding_another() {
    let stub = ("code-creation,Builtin,2,3,0x5000,256,Add_Baseline", 1);
    let (whole, skipping_work) =
        ("tick,0x5010,5,0,0x0,0,0x2010,0x1010", "tick,0x5010,1000000,0,0x0,0,0x1010");
    assert_eq!(
        findings(&ticks(&[stub, (whole, 300), (skipping_work, 700)]), "in"),
        ["hot-not-compiled work"]
    );
}

#[test]
fn plain_stacks_support_no_check_and_say_so() {
    let file = Scratch::with("main;work 100\n");
    assert!(unchecked(&file, "in").contains(&"gc-heavy".to_owned()));
    assert_has(&file.error("check in --max findings=0"), "JIT log");
    assert_has(&file.text("doctor in"), "not checked");
}

#[test]
fn the_examples_show_their_faults() {
    let of = |example: &str| {
        let path = project_path(example).display().to_string().replace(' ', "␣");
        findings(&Scratch::new(), &path)
    };
    assert_eq!(
        of("examples/jvm/recording"),
        ["hot-not-compiled Shop.taxRate", "deopt-loop Shop.discount"]
    );
    assert_eq!(of("examples/node/recording"), ["gc-heavy", "deopt-loop discount"]);
}

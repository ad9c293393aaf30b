//! Reading the JIT logs of OpenJ9, HotSpot and V8.

use crate::support::{Scratch, assert_has, column, fixture, has_program};
use serde_json::{Value, json};

fn compiles(text: impl AsRef<[u8]>) -> Value {
    Scratch::with(text).json("compiles in")
}

fn losses(result: &Value) -> Vec<String> {
    column(&result["losses"], "kind")
}

fn events(text: &str, function: &str) -> Value {
    Scratch::with(text).json(&format!("compiles in --function {function}"))["functions"][0]
        ["events"]
        .take()
}

mod openj9 {
    use super::*;

    const SUCCESS: &str = "+ (warm) a/B.c(I)V @ 00007F00-00007F40 OrdinaryMethod - Q_SZ=3 bcsz=9 \
                           time=840us compThreadID=0\n";

    #[test]
    fn a_level_never_seen_before_is_counted() {
        let result = compiles(SUCCESS.replace("warm", "tepid") + SUCCESS);
        assert_eq!(result["levels"], json!({"tepid": 1, "warm": 1}));
        assert_eq!(column(&result["by_level"], "level"), ["warm", "tepid"]);
    }

    #[test]
    fn failures_and_jni_are_counted() {
        let result = compiles(format!(
            "{}! (hot) a/B.c(I)V Q_SZ=0 time=4us compilationHeapLimitExceeded memLimit=1 KB \
             compThreadID=0\n! a/B.d()V time=4us compilationAotClassReloFailure memLimit=1 KB\n! \
             (AOT warm) a/B.e()V compThreadID=0 time=4us <TRANSLATION FAILURE: AOT x=1> \
             mem=[region=1]KB\n! a/B.<clinit>()V j9m=00AD cannot be translated compThreadID=0\n",
            SUCCESS.replace("time", "JNI time")
        ));
        assert_eq!((&result["failed"], &result["native"]), (&json!(3), &json!(1)));
        let reasons = [
            "<TRANSLATION FAILURE: AOT x=1>",
            "compilationAotClassReloFailure",
            "compilationHeapLimitExceeded",
        ];
        assert_eq!(column(&result["failures"], "reason"), reasons);
        assert_eq!(
            [0, 1, 2].map(|row| result["failures"][row]["lasting"] == true),
            [false, false, true]
        );
    }

    #[test]
    fn size_includes_cold_code_and_waiting_excludes_compiling() {
        let line = "+ (hot) a/B.my test()V @ 0x0FF0-0x1010/0x8000-0x8008 MethodInProgress - \
                    Q_SZ=1 time=40us queueTime=100us\n";
        let event = &events(line, "a.B.my␣test")[0];
        assert_eq!(
            [&event["code_bytes"], &event["time_ns"], &event["waited_ns"]],
            [0x20 + 8, 40_000, 60_000]
        );
        assert_eq!(event["osr"], true);
    }

    #[test]
    fn the_flag_osr_is_not_on_stack_replacement() {
        assert_eq!(compiles(SUCCESS.replace("time", "OSR time"))["osr"], 0);
    }

    #[test]
    fn other_keys_that_end_in_t_are_not_the_time() {
        let log = format!(
            " (warm) Compiling a/B.c(I)V  j9m=01 t= 250 memLimit=262144 KB\n#PERF:  count=9000 \
             x\n{SUCCESS}"
        );
        assert_eq!(events(&log, "c")[0]["at_ns"], 250_000_000);
    }

    #[test]
    fn a_wall_clock_and_the_programs_output_change_nothing() {
        let result = compiles(format!(
            "+ (new) item\n! careful\nMar-03-2026_08:00:21 {SUCCESS}50%{SUCCESS}"
        ));
        assert_eq!((&result["compiled"], losses(&result).len()), (&json!(2), 0));
    }

    #[test]
    fn a_last_line_is_cut_only_if_it_cannot_be_read() {
        assert!(losses(&compiles(SUCCESS.trim_end())).is_empty());
        let result = compiles(format!("{SUCCESS}{}", &SUCCESS[..30]));
        assert_eq!((&result["compiled"], losses(&result)), (&json!(1), vec!["cut".to_owned()]));
    }
}

mod print_compilation {
    use super::*;

    #[test]
    fn a_skipped_compilation_is_no_success() {
        let result = compiles(
            "     10    1       3       a.B::c (9 bytes)
     11    2 %s!   4       a.B::c @ 2 (9 bytes)
     12    3     n 0       a.B::d (native)   (static)
     13    2 %s!   4       a.B::c @ 2 (9 bytes)   COMPILE SKIPPED: out of nodes (retry at \
             different tier)
",
        );
        assert_eq!(result["levels"], json!({"tier 0": 1, "tier 3": 1}));
        assert_eq!(column(&result["failures"], "reason"), ["out of nodes"]);
    }

    #[test]
    fn without_tiers_all_but_wrappers_are_tier_4() {
        let result = compiles(
            "    219    1     n       a.B::d (native)\n    220    2             a.B::c (9 bytes)\n",
        );
        assert_eq!(result["levels"], json!({"tier 0": 1, "tier 4": 1}));
    }

    #[test]
    fn only_tier_4_code_counts_as_deoptimised() {
        let result = compiles(
            "10    1       3       a.B::c (9 bytes)   made not entrant: not used
11    2       4       a.B::c (9 bytes)   made not entrant: uncommon trap
12    3       4       a.B::c (9 bytes)   made not entrant: marked for deoptimization
13    3       4       a.B::c (9 bytes)   made zombie
",
        );
        assert_eq!(
            [&result["deopts"], &result["deoptimised"][0]["thrown_away"], &result["compiled"]],
            [2, 1, 0]
        );
    }

    #[test]
    fn a_torn_line_is_a_loss_and_never_another_compilation() {
        let result = compiles(
            "     10    1       3       a.B::c (9 bytes)
     11    7 hello
      2       a.B::d (9 bytes)
   250   3000  4  rows (12 bytes each)
",
        );
        assert_eq!(
            (&result["levels"], losses(&result)),
            (&json!({"tier 3": 1}), vec!["malformed".to_owned()])
        );
    }

    #[test]
    fn inlining_lines_are_not_compilations() {
        let log = "10    1       3       a.B::c (9 bytes)\n        !m     @ 4   a.B::d (11 bytes)   \
             inline\n";
        assert_eq!(compiles(log)["compiled"], 1);
    }

    #[test]
    fn xlog_cannot_tell_of_failures() {
        let scratch =
            Scratch::with("[0,188s][debug][jit,compilation]    1       3       a.B::c (9 bytes)\n");
        let result = scratch.json("compiles in");
        assert_eq!((&result["failed"], &result["failed_known"]), (&json!(0), &json!(false)));
        assert_has(&scratch.text("compiles in"), "failures unknown");
    }

    #[test]
    fn a_wall_clock_counts_from_the_first_line() {
        let log = "[2026-01-31T23:59:59.900+0100]    1       3       a.B::c (9 bytes)
[2026-02-01T00:00:00.150+0100]    2       4       a.B::c (9 bytes)
";
        assert_eq!(events(log, "c")[1]["at_ns"], 250_000_000);
    }

    #[test]
    fn both_flags_on_one_stream_count_once() {
        let log = "[0.010s][debug][jit,compilation]    1       3       a.B::c (9 bytes)\n10    1       \
             3       a.B::c (9 bytes)\n";
        assert_eq!(compiles(log)["compiled"], 1);
    }

    #[test]
    fn two_runs_in_one_file_add_up() {
        assert_eq!(compiles(fixture("hotspot-log/ticket.log").repeat(2))["compiled"], 2 * 9);
    }
}

mod log_compilation {
    use super::*;

    const START: &str = "<?xml version='1.0' encoding='UTF-8'?>\n<hotspot_log version='160 1' \
                         process='7' time_ms='1'>\n";
    const TTY: &str = "<tty>
<task_queued compile_id='1' method='a/B &lt;init&gt; ()V' stamp='0.100'/>
<nmethod compile_id='1' size='896' method='a/B &lt;init&gt; ()V' bytes='60' stamp='0.130'/>
    100    1       4       a.B::&lt;init&gt; (60 bytes)
<uncommon_trap thread='5' reason='class_check' action='maybe_recompile' compile_id='1' \
                       stamp='0.200'>
<jvms bci='3' method='a/C d (I)J'/>
<jvms bci='9' method='a/B &lt;init&gt; ()V'/>
</uncommon_trap>
<uncommon_trap thread='5' reason='class_check' action='maybe_recompile' compile_id='1' \
                       stamp='0.300'>
</uncommon_trap>
<make_not_entrant thread='5' compile_id='1' stamp='0.300'/>
<task_queued compile_id='2' method='a/B wide ()V' stamp='0.400'/>
<make_not_compilable thread='6' level='4' method='a/B wide ()V' stamp='0.410'/>
";
    const TASKS: &str = "</tty>
<compilation_log thread='6'>
<task compile_id='1' method='a/B &lt;init&gt; ()V' stamp='0.110'>
<type id='1' name='int'/>
<type id='2' name='long'/>
<klass id='3' name='a/C'/>
<method id='4' holder='3' name='d' return='2' arguments='1'/>
<method id='5' holder='3' name='e' return='3'/>
<parse method='9'>
<call method='5'/>
<inline_fail reason='never executed'/>
</parse>
<failure reason='retry without subsuming loads'/>
<parse method='9'>
<call method='4'/>
<inline_success reason='inline (hot)'/>
<parse method='4'>
<uncommon_trap bci='3' reason='class_check' action='maybe_recompile'/>
<call method='5'/>
<inline_fail reason='size &gt; limit'/>
</parse>
</parse>
<task_done success='1' stamp='0.130'/>
</task>
<task compile_id='2' method='a/B wide ()V' stamp='0.400'>
<failure reason='unsupported calling sequence'/>
<task_done success='0' stamp='0.410'/>
</task>
<task compile_id='3' method='a/B old ()V' stamp='0.500'>
<failure reason='stale task'/>
<task_done success='0' stamp='0.500'/>
</task>
<fragment>
<![CDATA[
<task compile_id='4' method='a/B late ()V' stamp='0.600'>
<failure reason='out of nodes'/>
]]>
</fragment>
</compilation_log>
</hotspot_log>
";

    fn whole() -> String {
        [START, TTY, TASKS].concat()
    }

    #[test]
    fn planted_traps_stale_tasks_and_printed_lines_do_not_count() {
        let result = compiles(whole());
        assert_eq!((&result["levels"], losses(&result).len()), (&json!({"tier 4": 1}), 0));
        assert_eq!(
            [&result["failed"], &result["deopts"], &result["deoptimised"][0]["thrown_away"]],
            [1, 2, 1]
        );
    }

    #[test]
    fn a_task_gives_its_compilation_times_and_inlining() {
        let events = events(&whole(), "B::<init>");
        assert_eq!(column(&events, "kind"), ["queued", "compiled", "deopt", "deopt"]);
        assert_eq!([&events[1]["waited_ns"], &events[1]["time_ns"]], [10_000_000, 20_000_000]);
        let calls = json!([
            {"depth": 0, "callee": "a.C.d", "inlined": true, "reason": "inline (hot)"},
            {"depth": 1, "callee": "a.C.e", "inlined": false, "reason": "size > limit"},
        ]);
        assert_eq!(events[1]["calls"], calls);
        assert_eq!(events[2]["site"], "a.C.d @ 3");
    }

    #[test]
    fn without_c2_a_request_or_a_task_with_no_level_is_c1s() {
        let log = whole().replacen("<nmethod ", "<nmethod level='1' ", 1).replace("l='4'", "l='1'");
        let levels = |function| column(&events(&log, function), "level")[..2].to_vec();
        assert_eq!([levels("B::<init>"), levels("B::wide")], [["tier 1"; 2]; 2]);
        let history = Scratch::with(log).json("compiles in --function C.e");
        assert_eq!(history["functions"][0]["callers"][0]["level"], "tier 1");
    }

    #[test]
    fn inlining_that_a_directive_kept_out_of_the_log_is_noted() {
        let notes = |inside: &str, done: &str| {
            let task = format!(
                "<task compile_id='7' method='a/B f ()V' level='3'>\n{inside}\
                 <task_done success='1'{done}/>\n</task>\n<fragment>"
            );
            compiles(whole().replacen("<fragment>", &task, 1))["notes"].to_string()
        };
        let (parse, inlined) = ("<parse method='9'>\n</parse>\n", " inlined_bytes='19'");
        let all = [notes("", inlined), notes(parse, inlined), notes("", "")];
        assert_eq!(all.map(|notes| notes.contains("tiers 1 to 3 inlined")), [true, false, false]);
    }

    #[test]
    fn an_inlined_method_has_its_descriptor_and_its_callers() {
        let history =
            Scratch::with(whole()).json("compiles in --function C.e")["functions"][0].take();
        assert_eq!(history["function"], json!({"name": "a.C.e", "signature": "()La/C;"}));
        assert_eq!(
            history["callers"][0]["function"],
            json!({"name": "a.C.d", "signature": "(I)J"})
        );
    }

    #[test]
    fn a_killed_vms_log_keeps_what_it_has() {
        let result = compiles([START, TTY, "<nmethod compile_id='3' method='a/B"].concat());
        assert_eq!([&result["compiled"], &result["failed"], &result["deopts"]], [1, 1, 2]);
        assert_eq!(
            (&result["failed_known"], losses(&result)),
            (&json!(false), vec!["cut".to_owned()])
        );
    }

    #[test]
    fn entities_are_refused() {
        let xml = whole().replace(
            "<hotspot_log ",
            "<!DOCTYPE x [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'>]>\n<hotspot_log ",
        );
        assert_has(&Scratch::with(xml).error("compiles in"), "declares entities");
    }

    #[test]
    fn nesting_past_the_limit_is_refused() {
        assert_has(
            &Scratch::with(START.to_owned() + &"<a>".repeat(1_000_000)).error("compiles in"),
            "nested more than",
        );
    }

    #[test]
    fn a_real_vms_two_logs_agree() {
        if !has_program("java") {
            return;
        }
        let scratch = Scratch::new();
        let flags = "-Xbatch -Xcomp -XX:TieredStopAtLevel=1 -XX:+PrintCompilation \
                     -XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation -XX:LogFile=jit.xml \
                     -version";
        let mut java = std::process::Command::new("java");
        let printed = java
            .current_dir(scratch.path(""))
            .args(flags.split_whitespace())
            .output()
            .unwrap()
            .stdout;
        let scratch = scratch.and("jit.log", printed);
        let count =
            |files: &str| scratch.json(&format!("compiles {files}"))["compiled"].as_u64().unwrap();
        assert!(count("jit.xml") > 100);
        // A compilation can be running at exit, or a line be torn.
        assert!(count("jit.log").abs_diff(count("jit.xml")) < 10);
        assert!(count("jit.log jit.xml").abs_diff(count("jit.xml")) < 10);
    }
}

mod v8_trace {
    use super::*;

    fn compiled(name: &str, sfi: u32) -> String {
        let function = format!("0x10 <JSFunction {name} (sfi = 0x{sfi})> (target TURBOFAN_JS)");
        format!(
            "[completed compiling {function} - took 0.100, 1.000, 0.010 ms]\n[completed \
             optimizing {function}]\n"
        )
    }

    fn deopt(kind: &str, reason: &str, sfi: u32, code: u32) -> String {
        format!(
            "[bailout (kind: deopt-{kind}, reason: {reason}): begin. deoptimizing 0x10 \
             <JSFunction f (sfi = 0x{sfi})>, 0x20 <Code TURBOFAN_JS>, opt id {code}, bytecode \
             offset 1]\n"
        )
    }

    #[test]
    fn a_compilation_counts_once_even_in_the_middle_of_a_line() {
        let result = compiles("working…".to_owned() + &compiled("a, <b>", 1));
        assert_eq!(
            (&result["levels"], &result["time_ns"]),
            (&json!({"turbofan": 1}), &json!(1_110_000))
        );
        assert_eq!(result["slowest"][0]["function"]["name"], "a, <b>");
        assert_eq!(result["deopts_known"], false);
    }

    #[test]
    fn only_a_wrong_guess_throws_code_away_and_only_once() {
        let trace = [
            deopt("eager", "wrong map", 1, 0),
            deopt("eager", "wrong map", 1, 0),
            deopt("lazy", "(unknown)", 1, 1),
            deopt("eager", "prepare for on stack replacement (OSR)", 1, 2),
        ];
        let row = &compiles(trace.concat())["deoptimised"][0];
        assert_eq!([&row["count"], &row["thrown_away"]], [4, 1]);
    }

    #[test]
    fn namesakes_stay_apart_and_a_moved_function_does_not() {
        let functions = |trace: String| {
            Scratch::with(trace).json("compiles in --function f")["functions"].take()
        };
        assert_eq!(
            functions(compiled("f", 1) + &compiled("f", 2))[1]["function"]["signature"],
            "#2"
        );
        let moved = functions(compiled("f", 1) + &deopt("eager", "wrong map", 2, 0));
        assert_eq!(column(&moved[0]["events"], "kind"), ["compiled", "deopt"]);
    }

    #[test]
    fn node_14_gives_the_reason_on_the_next_line() {
        let trace = "[optimizing 0x1 <JSFunction f (sfi = 0x2)> - took 1.0, 1.0, 1.0 ms]
[deoptimizing (DEOPT soft): begin 0x1 <JSFunction f (sfi = 0x2)> (opt #0) @1, FP to SP delta: 24]
            ;;; deoptimize at <a.js:3:10> inlined at <a.js:9:1>, Insufficient type feedback for \
                     call
[deoptimizing (soft): end 0x1 <JSFunction f (sfi = 0x2)> @1 => node=16, took 0.1 ms]
";
        let events = events(trace, "f");
        assert_eq!(column(&events, "reason"), ["", "Insufficient type feedback for call"]);
        assert_eq!([&events[0]["level"], &events[1]["site"]], ["turbofan", "a.js:3:10"]);
    }

    #[test]
    fn an_aborted_compilation_is_a_failure() {
        let line = "[aborted optimizing 0x1 <JSFunction f (sfi = 0x2)> (target TURBOFAN) because: \
                    Too big - took 0.1, 0.0, 0.0 ms]\n";
        let result = compiles(line);
        assert_eq!(
            (&result["compiled"], column(&result["failures"], "reason")),
            (&json!(0), vec!["Too big".to_owned()])
        );
    }
}

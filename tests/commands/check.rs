use crate::support::{Scratch, assert_has, fixture, project_path};

const LOG: &str = "    10    1       4       A::f (30 bytes)\n    20    1       4       A::f (30 \
                   bytes)   made not entrant\n";

fn service() -> Scratch {
    Scratch::of("folded/service.folded")
}

fn status(scratch: &Scratch, flags: &str) -> i32 {
    scratch.run(&format!("check in {flags}")).status.unwrap()
}

#[test]
fn a_share_over_its_limit_is_status_1_and_one_at_it_is_0() {
    let scratch = service();
    assert_eq!([status(&scratch, "--max gc=20%"), status(&scratch, "--max gc=19.9%")], [0, 1]);
    assert_eq!(status(&scratch, "--max gc=50% --max compile=10%"), 1);
    let limit = &scratch.json("check in --max gc=25%")["limits"][0];
    assert_eq!(
        (&limit["value"], &limit["max"], &limit["passed"]),
        (&0.2.into(), &0.25.into(), &true.into())
    );
    assert_has(
        &scratch.run("check in --max gc=5% --markdown").stdout,
        "| **FAIL** | `gc` | 20.0% | 5.0% |",
    );
}

#[test]
fn a_functions_share_is_its_own_or_with_its_callees() {
    let scratch = service();
    let value = |limit: &str| {
        scratch.json(&format!("check in --max {limit}=100%"))["limits"][0]["value"].clone()
    };
    assert_eq!(value("self:Pricing.total"), 0.24);
    assert_eq!(value("total:Pricing.total"), 0.31);
    assert_eq!(value("total:Pricing|HashMap"), 0.34);
}

#[test]
fn counts_of_the_jit_can_be_limited() {
    let scratch = Scratch::with(LOG);
    assert_eq!(
        [status(&scratch, "--max deopts=1 --max failed=0"), status(&scratch, "--max deopts=0")],
        [0, 1]
    );
    assert_eq!(status(&scratch, "--max findings=0"), 0);
    let full = Scratch::with(format!(
        "{LOG}OpenJDK 64-Bit Server VM warning: CodeCache is full. Compiler has been disabled.\n"
    ));
    assert_eq!([status(&full, "--max findings=0"), status(&full, "--max deopt-loop=0")], [1, 0]);
}

#[test]
fn a_limit_that_the_input_cannot_measure_is_an_error() {
    let xlog =
        "[0.188s][debug][jit,compilation]    1       3       java.lang.Object::<init> (1 bytes)\n";
    let stripped =
        "pypy 7 1.000001: 1 cycles:\n\t    12ab [unknown] (/usr/lib/libpypy3.9-c.so)\n\n";
    let cut = "<hotspot_log version='160 1'>\n<tty>\n<nmethod compile_id='1' level='4' method='A \
               f ()V' stamp='0.2'/>\n<uncomm";
    let cases = [
        ("main;work 9\n", "gc=20%", "no VM was recognised"),
        ("main;work 9\n", "deopts=0", "folded stacks"),
        ("main;work 9\n", "self:wrok=5%", "no function matches"),
        ("main;work 9\n", "deopt-loop=0", "JIT log"),
        ("main;work 9\n", "growth=5%", "no baseline"),
        ("main;work 9\n", "garbage=5%", "no such activity"),
        ("main;work 0\n", "application=5%", "no samples"),
        (LOG, "gc=20%", "no stacks"),
        (xlog, "failed=0", "does not record"),
        (stripped, "gc=20%", "100.0% of the samples are unattributed"),
        (cut, "deopts=0", "cut short"),
    ];
    for (input, limit, reason) in cases {
        let message = Scratch::with(input).error(&format!("check in --max {limit}"));
        assert_has(&message, "cannot be measured");
        assert_has(&message, reason);
    }
}

#[test]
fn a_limit_that_is_missing_or_unclear_is_an_error() {
    assert_has(&service().error("check in"), "nothing to check");
    assert_has(&service().error("check in --max gc=0.2"), "with the sign");
    assert_has(&service().error("check in --max deopts=5%"), "whole number");
}

#[test]
fn a_baseline_fails_only_on_a_significant_regression() {
    let slow = std::fs::read(project_path("examples/orders-after.folded")).unwrap();
    let scratch = Scratch::with(slow).and("old", fixture("folded/service.folded"));
    let run = scratch.run("check in --baseline old");
    assert_eq!(run.status, Some(1));
    assert_has(&run.stdout, "`java/lang/String.split` went from 9.0% to 28.8%");
    assert_eq!(scratch.run("check old --baseline in").status, Some(0));
    assert_eq!(scratch.run("check in in --baseline old old").status, Some(1));
    assert_eq!(status(&scratch, "--baseline old --max regressions=1 --max growth=30%"), 0);
    assert_eq!(status(&scratch, "--baseline old --max regressions=1 --max growth=20%"), 1);
}

#[test]
fn a_selection_of_nothing_passes_no_limit() {
    let scratch = Scratch::with(LOG);
    assert_eq!(status(&scratch, "--max deopts=0 --focus A::f"), 1);
    assert_has(
        &scratch.error("check in --max deopts=0 --focus nothing"),
        "keeps 0 of 2 JIT events",
    );
    assert_has(&scratch.error("check in --max deopts=0 --since 1h"), "cannot be measured");
}

#[test]
fn weight_that_has_lost_its_stack_passes_no_limit_on_a_function() {
    assert_has(
        &Scratch::with("main;work 15\nmain 20\n[omitted] 65\n")
            .error("check in --max self:work=17%"),
        "65.0%",
    );
}

#[test]
fn a_picture_remembers_what_its_recording_could_not_show() {
    let scratch = Scratch::of("hprof/till.hprof.txt");
    scratch.text("flame in -o in.svg");
    assert_has(&scratch.error("check in.svg --max gc=1%"), "never shows it");
}

#[test]
fn a_call_graphs_total_is_the_one_that_top_gives() {
    // `both` costs more for `odd` than its share of the calls would suggest.
    let scratch = Scratch::with(
        "events: Ir\nfn=main\n1 10\ncfn=odd\ncalls=1 1\n1 400\ncfn=even\ncalls=1 1\n1 190\n\
         fn=odd\n1 200\ncfn=even\ncalls=5 1\n1 300\nfn=even\n1 390\ncfn=odd\ncalls=4 1\n1 100\n",
    );
    let (_, total) = scratch.weights("in")["odd"];
    let limit = &scratch.json("check in --max total:^odd$=100%")["limits"][0];
    assert_eq!(limit["value"], total as f64 / 600.0);
}

#[test]
fn a_gc_log_gives_the_share_of_its_pauses() {
    let pause = |at: u32| {
        format!(
            "[{at}.000s][info][gc] GC({at}) Pause Young (Allocation Failure) 9M->1M(20M) 300.000ms\n"
        )
    };
    let scratch =
        Scratch::with(format!("[0.000s][info][gc] Using Serial\n{}{}", pause(1), pause(2)));
    assert_eq!([status(&scratch, "--max gc=20%"), status(&scratch, "--max gc=40%")], [1, 0]);
    assert_has(&scratch.error("check in --max compile=20%"), "no stacks");
}

#[test]
fn a_conversion_to_pprof_keeps_what_the_vm_said_it_was_doing() {
    let scratch = Scratch::of("v8-tick-log/node20.log");
    scratch.text("convert in -o in.pb.gz");
    let load = |file: &str| {
        scratch.json(&format!("check {file} --max load=100%"))["limits"][0]["value"].clone()
    };
    assert_eq!(load("in.pb.gz"), load("in"));
    assert!(load("in").as_f64().unwrap() > 0.1);
}

use crate::support::{Scratch, assert_has, column};

const FRAMES: &str =
    "\t            122e hash+0x34 (/srv/app)\n\t            13d2 main+0x13 (/srv/app)\n";

fn threads(scratch: &Scratch) -> Vec<String> {
    column(&scratch.json("top in --by thread")["functions"], "name")
}

#[test]
fn a_thread_may_be_called_anything() {
    for name in ["io worker 2", "[NET 3]", "pool 1 12", "kworker/0:1", ":-1", "K", "cc1"] {
        for fields in ["15255", "15243/15255 [001]", "15255 [001] U"] {
            let scratch = Scratch::with(format!(
                "{name} {fields}  11.287086:     250000 cpu-clock:u: \n{FRAMES}"
            ));
            assert_eq!(threads(&scratch), [name], "{fields}");
            assert_eq!(scratch.stacks("in"), ["main;hash 250000"]);
        }
    }
}

#[test]
fn any_field_of_the_header_may_be_missing() {
    let headers =
        ["app 7 1.000001: cycles:", "app 7 cycles:", "app 7 1.000001:", "app 7", "app", ""];
    for header in headers {
        let scratch = Scratch::with(format!("{header}\n{FRAMES}\n").repeat(3));
        assert_eq!(scratch.stacks("in"), ["main;hash 3"], "{header}");
        assert!(scratch.losses().is_empty(), "{header}");
    }
}

#[test]
fn only_the_offset_and_the_module_leave_a_name() {
    let frames = [
        ("Scan<(Mode)1>::operator()+0x1 (/opt/My App/x.so (deleted))", "Scan<(Mode)1>::operator()"),
        ("(anonymous namespace)::f (/lib/libc.so.6+0x2724a)", "(anonymous namespace)::f"),
        ("<fn() -> T as Job>::run+0xa ([JIT app cache])", "<fn() -> T as Job>::run"),
        ("g (int)", "g (int)"),
        ("mix+0x13 (inlined)", "mix"),
        ("La/B;::f (/tmp/perf-1.map)", "La/B:::f"),
        ("_ZN3app3runEv (/srv/app)", "_ZN3app3runEv"),
        ("[unknown] ([unknown])", "[unknown]"),
    ];
    for (printed, name) in frames {
        let scratch =
            Scratch::with(format!("app 7 1.000001: 1 cycles:\n\t            122e {printed}\n\n"));
        assert_eq!(scratch.stacks("in"), [format!("{name} 1")]);
    }
}

#[test]
fn without_a_call_chain_the_frame_ends_the_header() {
    let scratch = Scratch::with(
        "              dd 15349  5.405197:    200 cpu-clock:      55da4c95c1eb place+0x72 \
         (/srv/queens)\n\x20             dd 15349  5.406197:    300 cpu-clock:      55da4c95c1ec \
         place+0x73 (/srv/queens)\n",
    );
    assert_eq!(scratch.stacks("in"), ["place 500"]);
    let tracepoint =
        Scratch::with("dd 15349 [000] 5.405197: sched:sched_wakeup: add 3 to queue\n".repeat(2));
    assert_eq!(tracepoint.stacks("in"), ["[no stack] 2"]);
}

#[test]
fn events_are_metrics_and_the_first_is_the_default() {
    let sample = |period, event| format!("app 7 1.000001: {period} {event}:\n{FRAMES}\n");
    let scratch = Scratch::with(
        sample(5, "page-faults") + &sample(900, "cpu-clock") + &sample(2, "page-faults"),
    );
    assert_eq!(scratch.json("top in")["total"], 7);
    assert_eq!(scratch.json("top in --metric samples")["total"], 2);
    assert_eq!(scratch.json("top in --metric cpu-clock")["metric"]["unit"], "nanoseconds");
    assert_has(&scratch.text("top in"), "never added");
}

#[test]
fn source_lines_are_kept_and_are_not_frames() {
    let scratch = Scratch::with(
        "app 7 1.000001: 1 cycles:\n\t     122e mix+0x3\n  mix.h:4 (inlined)\n\t     122e \
         main+0x3 (/srv/app)\n  ??:0\n\n",
    );
    assert_eq!(scratch.stacks("in"), ["main;mix 1"]);
    let hottest = &scratch.json("top in --by line")["functions"][0];
    assert_eq!((&hottest["file"], &hottest["line"]), (&"mix.h".into(), &4.into()));
    assert!(scratch.losses().is_empty());
}

#[test]
fn lost_samples_noise_and_a_cut_are_losses_but_a_title_and_side_events_are_not() {
    let sample = format!("app 7 1.000001: 1 cycles:\n{FRAMES}\n");
    let losses = |text: String| Scratch::with(text).losses();
    assert!(
        losses(format!("My run\n{sample}app 7 1.000002: PERF_RECORD_COMM exec: app:7/7\n{sample}"))
            .is_empty()
    );
    assert_eq!(losses(format!("{sample}app 7 1.000002: PERF_RECORD_LOST lost 9\n")), ["dropped"]);
    assert_eq!(losses(format!("Processed 9 events and lost 2 chunks!\n{sample}")), ["dropped"]);
    assert_eq!(losses(format!("{sample}Check IO/CPU overload!\n{sample}")), ["malformed"]);
    assert_eq!(losses(format!("{sample}{}", &sample[..sample.len() - 12])), ["cut"]);
}

#[test]
fn a_javascript_function_is_one_row_with_its_tiers() {
    let sample = |mark| {
        format!(
            "node 7 1.000001: 1 cycles:\n\t    2f0 JS:{mark}score /a/b.js:1:15+0x9 \
             (/tmp/perf-7.map)\n\n"
        )
    };
    let scratch = Scratch::with(sample("~") + &sample("*") + &sample("^") + &sample("*"));
    let rows = scratch.json("top in")["functions"].clone();
    assert_eq!(column(&rows, "name"), ["score"]);
    assert_eq!(column(&rows[0]["tiers"], "tier"), ["interpreted", "sparkplug", "turbofan"]);
    assert_has(&scratch.text("top in"), "turbofan 50%");
}

#[test]
fn frames_that_lost_their_indent_are_still_frames() {
    let sample = format!("app 7 cycles:\n{}\n", FRAMES.replace("\t            ", ""));
    let scratch = Scratch::with(sample.repeat(3));
    assert_eq!(scratch.stacks("in"), ["main;hash 3"]);
    assert!(scratch.losses().is_empty());
}

#[test]
fn the_kinds_of_core_of_a_hybrid_cpu_share_a_metric() {
    let sample = |period, event| format!("app 7 1.000001: {period} {event}:\n{FRAMES}\n");
    for (small, large, metric) in [
        ("cpu_atom/cycles/P", "cpu_core/cycles/P", "cycles:P"),
        ("armv8_cortex_a53/cycles:u/", "armv8_cortex_a72/cycles:u/", "cycles:u"),
    ] {
        let other = sample(900, "cpu_core/instructions/");
        let scratch = Scratch::with(sample(5, small) + &other + &sample(20, large));
        let top = scratch.json("top in");
        assert_eq!((&top["metric"]["name"], &top["total"]), (&metric.into(), &25.into()));
        assert_eq!(scratch.json("top in --metric samples")["total"], 2);
    }
}

/// One sample on a thread. The frames are leaf first, each with its module.
fn sample_on(thread: &str, frames: &[&str]) -> String {
    let lines: String = frames.iter().map(|frame| format!("\t     2f0 {frame}\n")).collect();
    format!("{thread} 7 1.000001: 1 cycles:\n{lines}\n")
}

#[test]
fn a_method_of_dotnet_or_openj9_is_one_row_with_its_tiers() {
    let dotnet = ("bool [shop] Cart::Has(int32[])", ["[QuickJitted]", "[OptimizedTier1]"]);
    let openj9 = ("shop/Cart.find_all(I)[Lshop/Item;", ["_warm", "_very-hot"]);
    for (name, marks) in [dotnet, openj9] {
        let sample = |mark| sample_on("app", &[&format!("{name}{mark}+0x9 (/tmp/perf-7.map)")]);
        let rows = Scratch::with(marks.map(sample).concat()).json("top in")["functions"].clone();
        assert_eq!(column(&rows, "name"), [name]);
        assert_eq!(
            column(&rows[0]["tiers"], "tier"),
            marks.map(|it| it.trim_matches(['[', ']', '_']))
        );
    }
    let native = Scratch::with(sample_on("app", &["keep_warm (/srv/app)"]));
    assert_eq!(native.stacks("in"), ["keep_warm 1"]);
}

#[test]
fn dotnets_unnamed_runtime_is_not_the_application() {
    let (runtime, code) =
        ("[unknown] (/dn/libcoreclr.so)", "[unknown] (/memfd:doublemapper (deleted))");
    let scratch = Scratch::with(
        sample_on("dotnet", &[code, runtime])
            + &sample_on("dotnet", &["[unknown] (/dn/System.Linq.dll)", runtime])
            + &sample_on("dotnet", &["memset (/lib/libc.so.6)", runtime, code, runtime])
            + &sample_on("dotnet", &[runtime, "[unknown] (/dn/libclrjit.so)", runtime, code]),
    );
    assert_eq!(scratch.split("in"), ["application 2", "compile 1", "runtime 1"]);
}

#[test]
fn a_stripped_deno_or_bun_is_not_the_application_and_gets_its_own_advice() {
    for program in ["deno", "bun"] {
        let binary = format!("[unknown] (/opt/{program})");
        let scratch = Scratch::with(
            sample_on(program, &["JS:*score /a.js:1:1 (/tmp/perf-7.map)", &binary])
                + &sample_on("worker", &[&binary, "start_thread (/lib/libc.so.6)"]),
        );
        assert_eq!(scratch.split("in"), ["application 1", "unattributed 1"]);
        assert_has(&scratch.text("split in"), &format!("{program} "));
    }
    let deno = Scratch::with(sample_on(
        "deno",
        &["[unknown] (/opt/deno)", "JS:*f a.js:1:1 (/tmp/perf-7.map)"],
    ));
    assert!(!deno.text("split in").contains("node"));
}

#[test]
fn openj9_is_not_taken_for_hotspot() {
    let frames = ["JVM_NanoTime (/j9/libjvm.so)", "bytecodeLoop (/j9/libj9vm29.so)"];
    let split = Scratch::with(sample_on("main", &frames)).json("split in");
    assert_eq!(split["vms"], serde_json::json!(["OpenJ9"]));
}

#[test]
fn truffles_compiler_is_not_the_application() {
    let java = "void java.util.ArrayList.grow() (/tmp/perf-7.map)";
    let vm = "JavaCalls::call_helper (/jdk/libjvm.so)";
    let scratch = Scratch::with(
        sample_on("TruffleCompiler", &[java, vm])
            + &sample_on("pool-1", &["[unknown] (/jdk/libjvmcicompiler.so)", vm])
            + &sample_on("java", &[java, vm]),
    );
    assert_eq!(scratch.split("in"), ["application 1", "compile 2"]);
}

//! A trouble gets the cause and the remedy of the VM that had it, in whatever format it comes.

use serde_json::Value;

use crate::support::{Scratch, assert_has, column};

fn only_finding(scratch: &Scratch, inputs: &str) -> Value {
    let findings = scratch.json(&format!("doctor {inputs}"))["findings"].clone();
    assert_eq!(findings.as_array().unwrap().len(), 1, "{findings}");
    findings[0].clone()
}

#[test]
fn an_interpreted_method_gets_its_own_vms_cause() {
    let stacks = "mill/Wheel.turn_[0] 700\nmill/Wheel.oil_[j] 300\n";
    let log = "+ (warm) mill/Wheel.oil()V @ 00001000-00001080 OrdinaryMethod - Q_SZ=0 bcsz=9\n";
    let scratch = Scratch::with(stacks).and("vlog", log);
    let on_openj9 = only_finding(&scratch, "in vlog").to_string();
    assert_has(&on_openj9, "-Xjit");
    assert!(!on_openj9.contains("8,000"), "{on_openj9}");
}

#[test]
fn java_with_files_and_lines_is_not_taken_for_javascript() {
    let frame = serde_json::json!({"name": "mill.Wheel.turn_[0]", "file": "Wheel.java", "line": 9});
    let samples = serde_json::json!({"type": "sampled", "name": "main", "unit": "none",
                                     "samples": [[0], [1]], "weights": [700, 300]});
    let profile = serde_json::json!({"$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [frame, {"name": "mill.Wheel.oil_[j]"}]}, "profiles": [samples]});
    let scratch = Scratch::with(profile.to_string());
    scratch.text("convert in -o in.pb.gz");
    assert_has(&only_finding(&scratch, "in.pb.gz").to_string(), "8,000 bytes of bytecode");
}

/// `perf script`'s text of a Node: so many samples of 10 ms for each stack, whose leaf comes first.
fn node_under_perf(stacks: &[(&[&str], u32)]) -> Scratch {
    let (mut text, mut ticks) = (String::new(), 0);
    for &(frames, samples) in stacks {
        for _ in 0..samples {
            ticks += 1;
            text +=
                &format!("node 7 {}.{:02}0000: 10000000 cpu-clock:\n", ticks / 100, ticks % 100);
            for frame in frames {
                let module = if frame.starts_with("JS:") { "/tmp/perf-7.map" } else { "/bin/node" };
                text += &format!("\t 2f0 {frame} ({module})\n");
            }
            text += "\n";
        }
    }
    Scratch::with(text)
}

#[test]
fn the_optimisers_warm_up_is_not_taken_for_eval() {
    let work = ["JS:*lint /srv/lint.js:3:1"];
    let optimising = ["v8::internal::compiler::PipelineImpl::OptimizeGraph"];
    let finding = only_finding(&node_under_perf(&[(&work, 800), (&optimising, 700)]), "in");
    assert_eq!(finding["kind"], "compile-heavy");
    assert_has(finding["remedy"].as_str().unwrap(), "warming up");

    let parsing = ["v8::internal::Builtin_FunctionConstructor", work[0]];
    let finding = only_finding(&node_under_perf(&[(&work, 800), (&parsing, 700)]), "in");
    assert_eq!((&finding["kind"], &finding["function"]), (&"dynamic-code".into(), &"lint".into()));
}

#[test]
fn the_collectors_share_survives_pprof() {
    let log = "v8-version,11,3,244,8,-node.38,0
code-creation,JS,10,10,0x1000,256,main /srv/a.js:1:1,0xaa,~\n";
    // The last number is the VM's state, and 1 is collecting.
    let ticks =
        "tick,0x1010,100,0,0x0,0\n".repeat(30) + &"tick,0x9000,200,0,0x0,1,0x1010\n".repeat(10);
    let scratch = Scratch::with(format!("{log}{ticks}"));
    scratch.text("convert in -o in.pb.gz");
    assert_eq!(scratch.split("in.pb.gz"), ["application 30", "gc 10"]);
    assert_eq!(scratch.run("check in.pb.gz --max gc=10%").status, Some(1));
}

#[test]
fn every_command_finds_a_method_by_any_spelling() {
    let log = "    10    1       4       shop.Cart::total (30 bytes)\n";
    let scratch = Scratch::with("main;shop/Cart.total_[j] 5\n").and("log", log);
    for name in ["Cart#total", "shop.Cart::total", "Cart.total"] {
        let callers = scratch.json(&format!("callers in --function {name}"));
        assert_eq!(column(&callers["callers"], "name"), ["main"]);
        assert_has(&scratch.text(&format!("compiles log --function {name}")), "tier 4");
    }
}

#[test]
fn a_folder_without_jit_events_says_so_and_blames_no_selection() {
    let scratch = Scratch::new().and("d/a.folded", "main 5\n").and("d/NOTES.txt", "A plan.\n");
    let error = scratch.error("check d --max deopts=0");
    assert_has(&error, "has no JIT events");
    assert!(!error.contains("select"), "{error}");
}

use std::collections::BTreeMap;

use crate::support::{Scratch, assert_has, column};
use serde_json::Value;

/// The activities that have weight.
fn split(scratch: &Scratch, flags: &str) -> BTreeMap<String, u64> {
    let result = scratch.json(&format!("split in {flags}"));
    let entry =
        |row: &Value| (row["name"].as_str().unwrap().to_owned(), row["value"].as_u64().unwrap());
    result["activities"]
        .as_array()
        .unwrap()
        .iter()
        .map(entry)
        .filter(|(_, value)| *value > 0)
        .collect()
}

fn activity_of(stack: &str) -> String {
    split(&Scratch::with(format!("{stack} 1\n")), "--from folded").into_keys().next().unwrap()
}

fn expected<const N: usize>(weights: [(&str, u64); N]) -> BTreeMap<String, u64> {
    weights.map(|(name, weight)| (name.to_owned(), weight)).into()
}

#[test]
fn nested_matches_count_once() {
    let scratch = Scratch::with(
        "main;llvm::a;llvm::b 5\nmain;llvm::a;malloc 2\nmain;llvm::a 1\nmain;run 2\n",
    );
    assert_eq!(
        split(&scratch, "--rule compile=^llvm::"),
        expected([("application", 2), ("compile", 8)])
    );
}

#[test]
fn it_knows_more_vms_than_llvm() {
    let stacks = [
        ("C2_CompilerThre;start_thread", "compile"),
        ("[G1 Conc#0 tid=7];start_thread", "gc"),
        ("node;v8::internal::Heap::CollectGarbage;memcpy", "gc"),
        ("node;v8::internal::Runtime_CompileLazy", "load"),
        ("postgres;PostgresMain;[libLLVM-14.so.1]", "compile"),
        ("pypy;pypy_g_execute_frame;pypy_g_MetaInterp_interpret", "compile"),
        ("luajit;lj_BC_CALL;lj_gc_step", "gc"),
        ("ruby;rb_vm_exec;yjit::core::gen_block", "compile"),
        ("julia;ijl_type_infer;julia_abstract_call_12", "compile"),
        ("runtime.main;main.work;runtime.mallocgc;runtime.gcAssistAlloc", "gc"),
        ("dotnet;WKS::gc_heap::garbage_collect", "gc"),
        ("java;TR::CompilationInfoPerThreadBase::compile", "compile"),
        ("swapper;do_idle_[k]", "idle"),
    ];
    for (stack, activity) in stacks {
        assert_eq!(activity_of(stack), activity, "{stack}");
    }
}

#[test]
fn the_match_nearest_the_leaf_decides() {
    assert_eq!(activity_of("CompileBroker::loop;VM_G1CollectFull::doit"), "gc");
    assert_eq!(activity_of("SystemDictionary::resolve;call_stub;shop/Loader.find"), "application");
}

#[test]
fn a_runtime_frame_only_takes_from_the_application() {
    assert_eq!(activity_of("JS:*f /a.js:1:1;v8::internal::Runtime_Allocate"), "runtime");
    assert_eq!(
        activity_of("v8::internal::compiler::Graph;v8::internal::Runtime_Allocate"),
        "compile"
    );
    assert_eq!(activity_of("v8::internal::Runtime_Call;JS:*f /a.js:1:1"), "application");
}

#[test]
fn names_that_only_resemble_a_vms_are_the_application() {
    assert_eq!(activity_of("main;gc_sweep;Compile::run"), "application");
    assert_eq!(activity_of("clang::ParseAST;llvm::PassManager::run"), "application");
    assert_has(&Scratch::with("main;work 1\n").text("split in"), "no VM was recognised");
}

#[test]
fn a_stripped_vm_is_unattributed_and_the_remedy_is_named() {
    let scratch = Scratch::with(
        "pypy 7 1.000001: 1 cycles:\n\t    12ab [unknown] (/usr/lib/libpypy3.9-c.so)\n\n",
    );
    assert_eq!(split(&scratch, ""), expected([("unattributed", 1)]));
    let text = scratch.text("split in");
    assert_has(
        &text,
        "missing symbols: 100.0% of the samples are at addresses with no name, most of them in \
         `libpypy3.9-c.so`",
    );
    assert_has(&text, "broken stacks");
}

#[test]
fn the_application_is_divided_by_tier_and_the_kernel_is_counted_beside_it() {
    let result = Scratch::of("folded/service.folded").json("split in");
    assert_eq!(column(&result["tiers"], "name"), ["interpreted", "compiled", "native"]);
    assert_eq!(result["tiers"][0]["value"], 60);
    assert_eq!(result["kernel"]["value"], 50);
    assert_eq!(result["rules"][1]["rule"], "thread ^GC.Thread");
}

#[test]
fn the_interval_comes_from_the_number_of_samples_and_not_from_their_weight() {
    let interval = |text: &str| {
        let gc =
            Scratch::with(text).json("split in --rule gc=collect")["activities"][2]["interval"]
                .clone();
        [0, 1].map(|end| (gc[end].as_f64().unwrap() * 1000.0).round())
    };
    assert_eq!(interval("m;collect 81\nm;work 182\n"), [255.0, 366.0]);
    assert_eq!(interval("m;collect 20250000\nm;work 45500000\n"), [255.0, 366.0]);
}

#[test]
fn samples_that_come_in_bursts_widen_the_interval() {
    let width = |leaf_of: fn(u32) -> &'static str| {
        let sample = |n| {
            format!("app 7 1.{:06}: 1 cycles:\n\t    10 {} (/srv/app)\n\n", n * 100, leaf_of(n))
        };
        let result = Scratch::with((0..2000).map(sample).collect::<String>())
            .json("split in --rule gc=collect");
        let end = |end: usize| result["activities"][2]["interval"][end].as_f64().unwrap();
        end(1) - end(0)
    };
    let (even, bursts) = (
        width(|n| ["collect", "work"][n as usize % 2]),
        width(|n| ["collect", "work"][n as usize / 100 % 2]),
    );
    assert!(even < 0.05 && bursts > 0.3, "{even} {bursts}");
}

#[test]
fn a_rules_file_comes_before_the_built_in_rules_and_claims_callees() {
    let rules = "\u{feff}[[rule]]\r\nactivity = 'storage'\r\nframe = ['^shop/Store', '^never']\r\n";
    let scratch = Scratch::of("folded/service.folded").and("mine.toml", rules);
    let weights = split(&scratch, "--rules mine.toml");
    assert_eq!((weights["storage"], weights["application"], weights["gc"]), (80, 520, 200));
    assert_has(&scratch.text("split in --rules mine.toml"), "frame ^never");
}

#[test]
fn the_printed_rules_are_a_rules_file_that_changes_nothing() {
    let scratch = Scratch::of("perf-script/node.perf.gz");
    scratch.text("rules -o all.toml");
    assert_eq!(split(&scratch, "--rules all.toml"), split(&scratch, ""));
    assert_eq!(scratch.json("split in")["vms"][0], "V8");
}

#[test]
fn a_rules_file_of_the_first_release_still_works() {
    let rules = std::fs::read(crate::support::project_path("tests/stored/rules-1.toml")).unwrap();
    let stacks = "main;toy_eval;toy_collect 4\nmain;toy_eval;db_query;read 3\nmain;toy_eval \
                  2\nmain;helper 1\ntoy-jit;run 5\n";
    let scratch = Scratch::with(stacks).and("rules.toml", rules);
    let weights = [("application", 2), ("compile", 5), ("database", 3), ("gc", 4), ("runtime", 1)];
    assert_eq!(split(&scratch, "--rules rules.toml"), expected(weights));
}

#[test]
fn a_mistake_in_a_rule_is_named_with_its_line() {
    let error = |rules: &str| {
        Scratch::with("m;f 1\n").and("r.toml", rules).error("split in --rules r.toml")
    };
    assert_has(
        &error("[[rule]]\nactivity = 'gc'\nframes = 'x'\n"),
        "r.toml, line 3: not a rules file: unknown field `frames`",
    );
    assert_has(
        &error("\n[[rule]]\nactivity = 'gc'\nframe = 'f('\n"),
        "r.toml, line 2: a rule: `f(` is not a regular expression",
    );
    assert_has(
        &error("[[rule]]\nactivity = 'gc'\nframe = '^a'\nexample = 'b'\n"),
        "does not match its own example",
    );
    assert_has(&Scratch::with("m;f 1\n").error("split in --rule llvm"), "names no activity");
}

#[test]
fn beam_is_known_from_its_rules_file_alone() {
    let scratch = Scratch::with(
        "$init:start_em/1;$shop:main/0;$shop:carts/2;$lists:seq_loop/3 500\n\
         $shop:main/0;$shop:carts/2;$global::garbage_collect;erts_garbage_collect_nobump 400\n\
         erts_prepare_loading;erts_transform_engine 40\n\
         erts_prepare_loading;beam_load_emit_op;beamasm_emit 60\n",
    );
    let split = scratch.json("split in");
    assert_eq!(split["vms"], serde_json::json!(["BEAM"]));
    let values: Vec<_> = (0..4).map(|index| split["activities"][index]["value"].clone()).collect();
    assert_eq!(values, [500, 60, 400, 40]);
    assert_eq!(scratch.weights("in --by own")["$shop:carts/2"].0, 900);
    assert_has(&scratch.text("doctor in"), "`erl +hms`");
}

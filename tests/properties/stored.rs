//! What users stored with a release opens whole in every later one. The files here were written by
//! the first release, and are never written again.

use serde_json::json;

use crate::support::{Scratch, assert_has, column, fixture, project_path};

#[path = "../stored/program-1.rs"]
#[rustfmt::skip]
mod program;

fn stored(name: &str) -> Scratch {
    Scratch::with(std::fs::read(project_path("tests/stored").join(name)).unwrap())
}

#[test]
fn a_program_for_the_first_library_builds_and_gives_the_same_answers() {
    assert_eq!(program::run().unwrap(), include_str!("../stored/program-1.txt"));
}

#[test]
fn reports_of_version_1_open_whole() {
    let jvm = Scratch::with(fixture("report/v1-jvm.html"));
    assert_eq!(jvm.json("top in")["losses"], json!([]));
    assert_eq!(
        jvm.stacks("in --metric samples --thread main --until 15ms"),
        ["start_thread;int shop.Cart.total() 2"]
    );
    assert_eq!(jvm.json("split in --metric samples")["total"], 3);
    let compiles = jvm.json("compiles in");
    assert_eq!(
        json!([compiles["levels"], compiles["failed"], compiles["deopts"]]),
        json!([{"tier 3": 4, "tier 4": 5}, 0, 3])
    );
    assert_eq!(jvm.json("warmup in")["steady_from"], 40);

    let traced = Scratch::with(fixture("report/v1-code.html"));
    assert_eq!(column(&traced.json("annotate in")["code"], "name")[0], "price");
    assert_eq!(traced.json("annotate in")["total"], 872);

    let openj9 = Scratch::with(fixture("report/v1-openj9.html")).json("compiles in");
    assert_eq!(json!([openj9["compiled"], openj9["failed"]]), json!([9, 1]));

    let graph = Scratch::with(fixture("report/v1-graph.html"));
    assert_eq!(graph.weights("in")["main"], (1, 4));
}

/// It was made from a folder with two logs of one JVM, folded stacks with a bad line, and a stray
/// file, under `--ignore Optimize`.
#[test]
fn a_report_of_version_1_keeps_its_selection_its_losses_and_its_one_process() {
    let first = stored("report-1.html");
    first.text("report in -o again.html");
    for scratch in [Scratch::with(first.read("again.html")), first] {
        assert_eq!(
            scratch.stacks("in"),
            ["main;Cart.total_[0] 2", "main;Cart.total_[j];Cart.tax_[i] 7"]
        );
        let summary = scratch.json("in");
        assert_eq!(summary["compiles"]["levels"], json!({"tier 3": 4, "tier 4": 5}));
        assert_eq!(summary["losses"][0]["places"], json!([{"line": 4}]));
        assert_eq!(
            summary["notes"][0],
            "passed over as empty or in no known format: run/notes.txt"
        );
        assert_has(summary["notes"][1].as_str().unwrap(), "`--ignore Optimize` keeps 90.0%");
        // The log's format once said that it would show a full code cache.
        let unchecked = column(&scratch.json("doctor in")["unchecked"], "kind");
        assert!(!unchecked.contains(&"code-cache-full".to_owned()), "{unchecked:?}");
        let help = scratch.error("check in --max self:nosuch=1%");
        assert_has(&help, "the selection may be the cause: `--ignore Optimize`");

        let profile =
            jitlens_import::read("in", scratch.read("in").as_slice(), &Default::default());
        let sources = profile.unwrap().sources;
        let processes: Vec<_> = sources.iter().map(|source| source.link.process).collect();
        assert_eq!(processes, [0, 0, 1]);
    }
}

#[test]
fn a_flame_graph_of_version_1_keeps_its_stacks_and_tiers() {
    let graph = stored("flame-1.svg");
    assert_eq!(graph.stacks("in"), ["main;Cart.total_[0] 2", "main;Cart.total_[j];Cart.tax_[i] 7"]);
    let split = graph.json("split in");
    assert_eq!(column(&split["tiers"], "name"), ["interpreted", "compiled"]);
    assert_has(split["notes"][0].as_str().unwrap(), "`--ignore Optimize` keeps 90.0%");
    assert_eq!(graph.losses(), ["malformed"]);
}

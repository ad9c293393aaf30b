//! `top`, `tree`, `callers`, and the selection that all commands share.

use crate::support::{Scratch, assert_has, column};

const SHOP: &str = "main;parse;alloc 3\nmain;price;alloc 2\nmain;price 4\nmain 1\n";

fn timed(samples: &[(&str, u32, f64, &str)]) -> String {
    let sample = |(thread, tid, time, leaf): &(&str, u32, f64, &str)| {
        format!(
            "{thread} {tid} {time:.6}: 1 cycles:\n\t    10 {leaf} (/lib/{leaf}.so)\n\t    20 main \
             (/srv/app)\n\n"
        )
    };
    samples.iter().map(sample).collect()
}

fn tree(scratch: &Scratch, flags: &str) -> Vec<String> {
    let node = |node: &serde_json::Value| {
        format!("{} {} {}", node["depth"], node["name"].as_str().unwrap(), node["total"])
    };
    scratch.json(&format!("tree in {flags}"))["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(node)
        .collect()
}

#[test]
fn recursion_counts_once_in_total() {
    let weights = Scratch::with("main;walk;step;walk;walk 3\nmain;step 2\nmain 1\n").weights("in");
    assert_eq!((weights["walk"], weights["step"], weights["main"]), ((3, 3), (2, 5), (1, 6)));
}

#[test]
fn ties_sort_by_name() {
    let scratch = Scratch::with("m;c 1\nm;a 1\nm;b 1\n");
    assert_eq!(column(&scratch.json("top in")["functions"], "name"), ["a", "b", "c", "m"]);
    assert_eq!(tree(&scratch, ""), ["0 m 3", "1 a 1", "1 b 1", "1 c 1"]);
}

#[test]
fn json_is_whole_unless_a_limit_is_asked_for() {
    let scratch = Scratch::with((0..50).map(|n| format!("m;f{n} 1\n")).collect::<String>());
    assert_eq!(scratch.weights("in").len(), 51);
    assert_eq!(scratch.weights("in -n 3").len(), 3);
    assert_has(&scratch.text("top in"), "and 31 more");
    assert_eq!(scratch.text("top in --csv").lines().count(), 52);
}

#[test]
fn trees_go_from_the_roots_or_from_the_leaves() {
    let scratch = Scratch::with(SHOP);
    assert_eq!(
        tree(&scratch, ""),
        ["0 main 10", "1 price 6", "2 alloc 2", "1 parse 3", "2 alloc 3"]
    );
    assert_eq!(
        tree(&scratch, "--bottom-up"),
        [
            "0 alloc 5",
            "1 parse 3",
            "2 main 3",
            "1 price 2",
            "2 main 2",
            "0 price 4",
            "1 main 4",
            "0 main 1"
        ]
    );
}

#[test]
fn a_pruned_tree_says_what_it_left_out() {
    let scratch = Scratch::with(SHOP);
    assert_eq!(tree(&scratch, "--depth 1"), ["0 main 10"]);
    assert_eq!(
        tree(&scratch, "--min-share 30%"),
        ["0 main 10", "1 price 6", "1 parse 3", "2 alloc 3"]
    );
    assert_has(&scratch.text("tree in --min-share 30%"), "1 subtree left out");
}

#[test]
fn callers_and_callees_count_each_call_once_a_stack() {
    let scratch = Scratch::with("main;walk;walk;walk;alloc 3\nmain;init;walk 2\n");
    let result = scratch.json("callers in -f walk");
    let side = |side: &str| {
        Vec::from_iter(
            result[side]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| format!("{} {}", row["name"], row["value"])),
        )
    };
    assert_eq!(side("callers"), ["\"main\" 3", "\"walk\" 3", "\"init\" 2"]);
    assert_eq!(side("callees"), ["\"alloc\" 3", "\"walk\" 3"]);
    assert_eq!(result["function"]["total"], 5);
    assert_has(&scratch.error("callers in -f nothing"), "no function");
}

#[test]
fn focus_ignore_and_hide_work_alike_on_every_command() {
    let scratch = Scratch::with(SHOP);
    assert_eq!(scratch.stacks("in --focus ^price"), ["main;price 4", "main;price;alloc 2"]);
    assert_eq!(scratch.stacks("in --focus price --ignore alloc"), ["main;price 4"]);
    assert_eq!(scratch.stacks("in --hide ^p"), ["main 5", "main;alloc 5"]);
    assert_eq!(scratch.stacks("in --hide ."), ["[hidden] 10"]);
    for command in ["top", "tree", "split", "callers -f main"] {
        assert_eq!(
            scratch.json(&format!("{command} in --ignore alloc --hide price"))["total"],
            5,
            "{command}"
        );
    }
    assert_has(&scratch.text("top in --focus price"), "keeps 60.0% of the weight");
    assert_has(&scratch.error("top in --focus f("), r"'f\('");
}

#[test]
fn threads_can_be_picked_listed_and_shown_as_frames() {
    let scratch = Scratch::with(timed(&[
        ("io 1", 11, 1.0, "read"),
        ("gc", 12, 1.5, "mark"),
        ("io 1", 11, 2.0, "read"),
    ]));
    assert_eq!(scratch.stacks("in --thread ^io"), ["main;read 2"]);
    assert_eq!(scratch.stacks("in --thread 12"), ["main;mark 1"]);
    assert_eq!(scratch.stacks("in --threads"), ["gc;main;mark 1", "io 1;main;read 2"]);
    assert_eq!(scratch.weights("in --by thread")["io 1"], (2, 2));
    assert_eq!(scratch.weights("in --by module")["/srv/app"], (0, 3));
    assert_has(&scratch.error("top in --thread nobody"), "no thread matches");
    assert_has(&Scratch::with(SHOP).error("top in --thread main"), "does not record threads");
}

#[test]
fn a_time_range_counts_from_the_first_sample_and_leaves_out_its_end() {
    let scratch = Scratch::with(timed(&[
        ("a", 1, 70.0, "early"),
        ("a", 1, 70.5, "middle"),
        ("a", 1, 71.0, "late"),
    ]));
    assert_eq!(scratch.stacks("in --since 500ms --until 1s"), ["main;middle 1"]);
    assert_has(&scratch.text("top in --since 1h"), "the recording ends at 1.00 s");
    assert_has(&Scratch::with(SHOP).error("top in --since 1s"), "no timestamps");
}

#[test]
fn files_and_folders_merge() {
    let scratch = Scratch::new()
        .and("runs/a", "m;f 1.5\n")
        .and("runs/deep/b", "m;f 2\nm;g 1\n")
        .and("runs/notes", "Dear all");
    assert_eq!(scratch.stacks("runs/a runs/deep/b"), ["m;f 3.5", "m;g 1"]);
    assert_eq!(scratch.stacks("runs"), ["m;f 3.5", "m;g 1"]);
    assert_has(&scratch.text("top runs"), "passed over");
    assert_has(&scratch.error("top runs/a runs/notes"), "Dear all");
}

#[test]
fn metrics_that_cannot_be_added_are_refused_with_the_reason() {
    let scratch = Scratch::with("main;read 4\n").and("perf", timed(&[("a", 1, 1.0, "read")]));
    let message = scratch.error("top in perf");
    assert_has(&message, "in measures `samples` (count), and perf measures `cycles`");
    assert_has(&message, "--metric samples");
    assert_eq!(scratch.stacks("in perf --metric samples"), ["main;read 5"]);
    assert_has(&scratch.error("top in perf --metric cycles"), "in: there is no metric `cycles`");
}

#[test]
fn mangled_names_are_shown_readable_and_kept_in_data() {
    let scratch = Scratch::with("main;_ZN4llvm4Pass3runEi 1\n");
    assert_has(&scratch.text("top in"), "llvm::Pass::run(int)");
    assert_eq!(scratch.json("top in")["functions"][0]["name"], "_ZN4llvm4Pass3runEi");
    assert_eq!(scratch.stacks("in --focus llvm::Pass"), ["main;_ZN4llvm4Pass3runEi 1"]);
}

#[test]
fn namesakes_in_different_scripts_stay_apart() {
    let scratch = Scratch::with("JS:*run /a.js:1:1 3\nJS:~run /a.js:1:1;JS:*run /b.js:9:1 2\n");
    assert_eq!(column(&scratch.json("top in")["functions"], "file"), ["/a.js", "/b.js"]);
}

#[test]
fn a_report_beside_its_recording_does_not_double_it() {
    let scratch = Scratch::new().and("run/stacks", SHOP).and("pages/.keep", "");
    for words in [
        "report run -o run/page.html",
        "flame run -o run/graph.svg",
        "report run -o pages/page.html",
    ] {
        scratch.text(words);
    }
    assert_eq!(scratch.json("top run")["total"], 10);
    assert_has(&scratch.text("top run"), "passed over as jitlens's own output");
    assert_eq!(scratch.json("top pages")["total"], 10);
}

//! What a folder stands for: each profile once, and nothing else.

use crate::support::samples::gzip;
use crate::support::{Scratch, assert_has, column, fixture};

const STACKS: &str = "main;hot 600\nmain;cold 400\n";

fn folder() -> Scratch {
    Scratch::new().and("runs/app.folded", STACKS)
}

#[test]
fn a_copy_or_a_link_counts_once_and_another_run_adds_up() {
    let scratch = folder().and("runs/app.folded.gz", gzip(STACKS.as_bytes()));
    std::fs::hard_link(scratch.path("runs/app.folded"), scratch.path("runs/same")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("app.folded", scratch.path("runs/a-link")).unwrap();
    assert_eq!(scratch.json("top runs")["total"], 1000);
    assert_eq!(scratch.json("top runs runs/app.folded")["total"], 1000);
    assert_has(&scratch.text("top runs"), "a copy or a conversion of runs/app.folded");

    let scratch = scratch.and("runs/next.folded", "main;hot 601\nmain;cold 399\n");
    assert_eq!(scratch.json("top runs")["total"], 2000);
}

#[test]
fn a_copy_of_a_log_counts_once() {
    let log =
        "  40    1       3       a.B::f (20 bytes)\n  53    2       4       a.B::f (20 bytes)\n";
    let scratch =
        Scratch::new().and("runs/jit.log", log).and("runs/jit.log.gz", gzip(log.as_bytes()));
    assert_eq!(scratch.json("compiles runs")["compiled"], 2);
}

#[test]
fn copies_that_are_named_add_up_with_a_note() {
    let scratch = folder().and("copy", STACKS);
    assert_eq!(scratch.json("top runs/app.folded copy")["total"], 2000);
    assert_has(&scratch.text("top runs/app.folded copy"), "counts again");
}

#[test]
fn a_conversion_gives_way_to_its_original() {
    for words in [
        "-o runs/a.folded",
        "--threads -o runs/a.folded",
        "-o runs/a.pb.gz",
        "--metric time -o runs/a.json",
    ] {
        let scratch = Scratch::new().and("runs/z", fixture("chrome-trace/hermes.json"));
        let alone = scratch.stacks("runs");
        scratch.text(&format!("convert runs {words}"));
        assert_eq!(scratch.stacks("runs"), alone, "{words}");
        assert_eq!(column(&scratch.json("runs")["inputs"], "format"), ["chrome-trace"]);
    }
}

#[test]
fn an_export_of_a_whole_recording_is_no_part_of_it() {
    let mut scratch = Scratch::new();
    for entry in std::fs::read_dir(crate::support::project_path("examples/node/recording")).unwrap()
    {
        let entry = entry.unwrap();
        let name = format!("rec/{}", entry.file_name().to_string_lossy());
        scratch = scratch.and(&name, std::fs::read(entry.path()).unwrap());
    }
    let alone = scratch.stacks("rec");
    scratch.text("convert rec -o rec/all.pb.gz");
    assert_eq!(scratch.stacks("rec"), alone);
}

#[test]
fn a_programs_output_and_a_logo_are_passed_over() {
    let logo = r#"<svg xmlns="http://www.w3.org/2000/svg"><circle r="4"/></svg>"#;
    let scratch = folder()
        .and("runs/stdout.txt", "Orders processed 5000\n")
        .and("runs/stderr.txt", "done; errors 3\n")
        .and("runs/logo.svg", logo);
    assert_eq!(scratch.stacks("runs"), ["main;cold 400", "main;hot 600"]);
    assert_eq!(scratch.json("top runs")["losses"], serde_json::json!([]));
    assert_has(&scratch.text("top runs"), "stdout.txt");
    assert!(!scratch.error("check runs --max deopts=0").contains("selection"));
}

#[test]
fn a_file_that_is_damaged_beyond_use_is_a_loss_unless_it_is_all_there_is() {
    let scratch = folder().and("runs/cut.jfr", b"FLR\0\0\x02");
    let top = scratch.json("top runs");
    assert_eq!(
        (&top["total"], column(&top["losses"], "file")),
        (&1000.into(), vec!["runs/cut.jfr".into()])
    );
    assert_has(&scratch.error("top runs/app.folded runs/cut.jfr"), "cut");
    let alone = Scratch::new().and("runs/cut.jfr", b"FLR\0\0\x02").and("runs/notes", "my notes");
    assert_has(&alone.error("top runs"), "cut inside its header");
}

#[test]
fn an_answer_replaces_the_last_one_in_its_own_folder() {
    for words in
        ["report runs -o runs/r.html", "flame runs -o runs/f.svg", "top runs -o runs/top.json"]
    {
        let scratch = folder();
        let output = words.rsplit(' ').next().unwrap();
        scratch.text(words);
        let first = scratch.read(output);
        scratch.text(words);
        assert!(scratch.read(output) == first, "{words}");
    }
}

#[test]
fn a_second_page_in_one_file_is_a_loss() {
    let scratch = folder();
    scratch.text("report runs -o r.html");
    let graph = std::fs::read_dir(crate::support::project_path("tests/fixtures/flame-html"));
    let graph = std::fs::read(graph.unwrap().next().unwrap().unwrap().path()).unwrap();
    for page in [scratch.read("r.html"), graph] {
        assert_eq!(Scratch::with(page.repeat(2)).losses(), ["malformed"]);
    }
}

//! The manual is true: its transcripts run, and the JSON keeps to its schema.

use crate::support::samples::sample_files;
use crate::support::schema::{assert_keeps_to_schema, departures};
use crate::support::{Scratch, assert_has, has_node_modules, project_path};
use jitlens_vm::troubles::{self, Trouble};
use jitlens_vm::{hotspot, v8};

#[test]
fn transcripts_are_what_the_commands_print() {
    let cases = trycmd::TestCases::new();
    cases.register_bin("jitlens", std::path::Path::new(env!("CARGO_BIN_EXE_jitlens")));
    cases.env("COLUMNS", "118").env("NO_COLOR", "1").case("README.md").case("docs/*.md");
}

#[test]
fn every_answer_on_every_fixture_keeps_to_the_schema() {
    if !has_node_modules() {
        return;
    }
    let commands = [
        ("summary", "in"),
        ("top", "top in"),
        ("tree", "tree in"),
        ("callers", "callers in -f a"),
        ("flame", "flame in -o out.svg"),
        ("split", "split in"),
        ("timeline", "timeline in"),
        ("compiles", "compiles in"),
        ("compiles-function", "compiles in --function a"),
        ("annotate", "annotate in"),
        ("warmup", "warmup in"),
        ("doctor", "doctor in"),
        ("diff", "diff in in"),
        ("check", "check in --max application=100%"),
        ("convert", "convert in --to pprof -o out.pb"),
        ("report", "report in -o out.html"),
    ];
    let mut answers = Vec::new();
    let files = sample_files();
    for file in &files {
        let scratch = Scratch::with(&file.bytes);
        for (name, words) in commands {
            let run = scratch.run(&format!("--json {words}"));
            // A command may refuse an input that lacks its kind of data, and may do nothing else.
            if run.status == Some(2) && run.stderr.contains("help: ") {
                continue;
            }
            let answer = serde_json::from_str(&run.stdout)
                .unwrap_or_else(|_| panic!("{}: {words}: {}", file.name, run.stderr));
            answers.push((name, &*file.name, answer));
        }
    }
    assert_eq!(departures(&answers).unwrap(), "");
    for (name, _) in commands {
        assert!(answers.iter().any(|(it, ..)| *it == name), "no fixture answers `{name}`");
    }
}

#[test]
fn a_field_that_the_schema_lacks_is_a_departure() {
    let mut answer = Scratch::with("main;work 3\n").json("top in");
    answer["functions"][0]["colour"] = "red".into();
    if let Some(found) = departures(&[("top", "two frames", answer)]) {
        assert_has(&found, "top on two frames");
        assert_has(&found, "colour");
    }
}

#[test]
fn losses_lists_and_recordings_keep_to_the_schema() {
    let scratch = Scratch::with("main;work 3\nno weight\n");
    for (name, words) in [("top", "top in"), ("formats", "formats"), ("rules", "rules")] {
        assert_keeps_to_schema(name, &scratch.json(words));
    }
    if crate::support::has_program("node") {
        assert_keeps_to_schema("record", &scratch.json("record -- node -e 0"));
    }
}

#[test]
fn the_page_on_formats_lists_every_one() {
    let page = std::fs::read_to_string(project_path("docs/formats.md")).unwrap();
    for file in sample_files() {
        assert!(page.contains(&format!("`{}`", file.format)), "{}", file.format);
    }
}

/// `TRYCMD=overwrite` rewrites the tables, as it does the transcripts.
#[test]
fn the_catalogues_in_the_manual_are_made_from_the_data() {
    const HEAD: &str =
        "| kind | the function | least share | remedy |\n| --- | --- | --- | --- |\n";
    let pages = [(hotspot::ID, "docs/doctor.md"), (v8::ID, "docs/node-findings.md")];
    for (vm, name) in pages {
        let mut table = String::new();
        for Trouble { kind, cause, least_share, remedy, .. } in troubles::of(&vm) {
            table += &format!("| `{kind}` | {cause} | {:.0}% | {remedy} |\n", least_share * 100.0);
        }
        let page = std::fs::read_to_string(project_path(name)).unwrap();
        let (before, rest) = page.split_once(HEAD).unwrap();
        let rows = rest.split_inclusive('\n').take_while(|line| line.starts_with('|'));
        let (written, after) = rest.split_at(rows.map(str::len).sum());
        if std::env::var("TRYCMD").is_ok_and(|mode| mode == "overwrite") {
            std::fs::write(project_path(name), format!("{before}{HEAD}{table}{after}")).unwrap();
        } else {
            assert_eq!(written, table, "{name}");
        }
    }
}

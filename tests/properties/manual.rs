//! The manual is true: its transcripts run, and the JSON keeps to its schema.

use crate::support::samples::{assert_for_all, sample_files};
use crate::support::{Scratch, project_path};
use jitlens_vm::troubles::{self, Trouble};
use jitlens_vm::{hotspot, v8};
use serde_json::{Value, json};

#[test]
fn transcripts_are_what_the_commands_print() {
    let cases = trycmd::TestCases::new();
    cases.register_bin("jitlens", std::path::Path::new(env!("CARGO_BIN_EXE_jitlens")));
    cases.env("COLUMNS", "118").env("NO_COLOR", "1").case("README.md").case("docs/*.md");
}

/// The schema of one command, made to refuse any field that it does not describe.
pub(crate) fn strict_schema(command: &str) -> jsonschema::Validator {
    let mut schema: Value =
        serde_json::from_slice(&std::fs::read(project_path("docs/schema.json")).unwrap()).unwrap();
    let mut definitions = schema["$defs"].take();
    // A command that refers to a result has that result's fields beside its own.
    if let Some(name) = definitions[command].as_object_mut().unwrap().remove("$ref") {
        let result = definitions[name.as_str().unwrap().trim_start_matches("#/$defs/")].clone();
        definitions[command]["properties"]
            .as_object_mut()
            .unwrap()
            .extend(result["properties"].as_object().unwrap().clone());
        definitions[command]["required"]
            .as_array_mut()
            .unwrap()
            .extend(result["required"].as_array().unwrap().clone());
    }
    for definition in definitions.as_object_mut().unwrap().values_mut() {
        definition["additionalProperties"] = false.into();
    }
    jsonschema::validator_for(
        &json!({ "$ref": format!("#/$defs/{command}"), "$defs": definitions }),
    )
    .unwrap()
}

#[test]
fn every_answer_on_every_fixture_keeps_to_the_schema() {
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
    let commands =
        commands.map(|(name, words)| (name, words, strict_schema(name), std::cell::Cell::new(0)));
    assert_for_all(|file| {
        let scratch = Scratch::with(&file.bytes);
        let mut faults = Vec::new();
        for (name, words, schema, answers) in &commands {
            let run = scratch.run(&format!("--json {words}"));
            // A command may refuse an input that lacks its kind of data, and may do nothing else.
            if run.status == Some(2) && run.stderr.contains("help: ") {
                continue;
            }
            let answer = serde_json::from_str(&run.stdout)
                .unwrap_or_else(|_| panic!("{}: {words}: {}", file.name, run.stderr));
            faults.extend(
                schema
                    .iter_errors(&answer)
                    .map(|error| format!("{name}: {}: {error}", error.instance_path())),
            );
            answers.set(answers.get() + 1);
        }
        faults
    });
    for (name, .., answers) in commands {
        assert!(answers.get() > 0, "no fixture answers `{name}`");
    }
}

#[test]
fn losses_lists_and_recordings_keep_to_the_schema() {
    let scratch = Scratch::with("main;work 3\nno weight\n");
    for (name, words) in [("top", "top in"), ("formats", "formats"), ("rules", "rules")] {
        assert!(strict_schema(name).is_valid(&scratch.json(words)), "{name}");
    }
    if crate::support::has_program("node") {
        assert!(strict_schema("record").is_valid(&scratch.json("record -- node -e 0")));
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

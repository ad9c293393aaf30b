//! `jitlens convert`: every export reads back the same.

use std::collections::BTreeMap;

use crate::support::{Scratch, assert_has};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const FORMATS: [&str; 3] = ["folded", "pprof", "speedscope"];

fn stacks() -> impl Strategy<Value = BTreeMap<Vec<String>, u64>> {
    let awkward =
        ["main", "JS:*f /a.js:1:2", "Cart.total_[j]", "[libc.so]", "0xbeef", "_ZN1a1bEv", "(root)"];
    let name = prop_oneof![
        prop::sample::select(awkward.to_vec()).prop_map(String::from),
        r#"[a-c合<]["\\{ ,a]{0,3}z"#
    ];
    prop::collection::btree_map(
        prop::collection::vec(name, 1..6),
        prop_oneof![1..9u64, 1..1u64 << 58],
        1..12,
    )
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_export_gives_back_the_stacks_that_went_in(stacks in stacks()) {
        let mut lines: Vec<_> = stacks.iter().map(|(frames, weight)| format!("{} {weight}", frames.join(";"))).collect();
        lines.sort();
        let scratch = Scratch::with(lines.join("\n"));
        for format in FORMATS {
            scratch.text(&format!("convert in --to {format} -o out"));
            prop_assert_eq!(&scratch.stacks("out"), &lines, "{}", format);
        }
    }

    #[test]
    fn threads_survive_pprof_and_speedscope(threads in prop::collection::btree_map("[a-z]{1,4}", (0..3, 1..99), 1..5)) {
        let profile = |(name, (leaf, weight)): (&String, &(i32, i32))| {
            json!({"name": name, "unit": "bytes", "samples": [[0, leaf]], "weights": [weight]})
        };
        let frames = json!([{"name": "a"}, {"name": "b"}, {"name": "c"}]);
        let file = json!({"shared": {"frames": frames}, "profiles": threads.iter().map(profile).collect::<Vec<_>>()});
        let scratch = Scratch::with(file.to_string());
        for format in ["pprof", "speedscope"] {
            scratch.text(&format!("convert in --to {format} -o out"));
            prop_assert_eq!(scratch.stacks("out --threads"), scratch.stacks("in --threads"));
            prop_assert_eq!(&scratch.json("top out")["metric"]["unit"], "bytes");
        }
    }
}

#[test]
fn pprof_keeps_every_metric_with_files_lines_and_modules() {
    for (fixture, other) in
        [("cpuprofile/cart.cpuprofile", "time"), ("pprof/go-cpu.pb.gz", "samples")]
    {
        let scratch = Scratch::of(fixture);
        scratch.text("convert in -o out.pb.gz");
        for words in ["--by line", "--by module", &format!("--metric {other}")] {
            let top =
                |file: &str| scratch.json(&format!("top {file} {words}"))["functions"].clone();
            assert_eq!(top("out.pb.gz"), top("in"), "{fixture} {words}");
        }
    }
}

#[test]
fn fractions_stay_in_speedscope_and_are_scaled_under_another_name_in_pprof() {
    let scratch = Scratch::with("a;b 0.25\na 2\n");
    scratch.text("convert in -o out.json");
    assert_eq!(scratch.stacks("out.json"), ["a 2", "a;b 0.25"]);
    assert_has(&scratch.run("convert in -o out.pprof").stderr, "multiplied by 100");
    assert_eq!(scratch.stacks("out.pprof --metric samples_x100"), ["a 200", "a;b 25"]);
}

#[test]
fn speedscope_gets_the_keys_that_its_schema_requires() {
    let file: Value =
        serde_json::from_str(&Scratch::with("a;b 3\na 2\n").text("convert in --to speedscope"))
            .unwrap();
    assert_eq!(file["$schema"], "https://www.speedscope.app/file-format-schema.json");
    assert_eq!(file["shared"]["frames"], json!([{"name": "a"}, {"name": "b"}]));
    let profile = json!({"type": "sampled", "name": "in", "unit": "none", "startValue": 0, "endValue": 5,
                         "samples": [[0], [0, 1]], "weights": [2, 3]});
    assert_eq!(file["profiles"], json!([profile]));
}

#[test]
fn json_says_what_was_written() {
    let written = Scratch::with("a;b 3\n").json("convert in -o OUT.PB.GZ");
    assert_eq!([&written["path"], &written["format"]], ["OUT.PB.GZ", "pprof"]);
    assert_eq!(written["total"], 3);
}

#[test]
fn an_unclear_request_is_refused_with_the_remedy() {
    let scratch = Scratch::with("a;b 3\n");
    assert_has(&scratch.error("convert in -o out.svg"), "--to folded");
    assert_has(&scratch.error("convert in --to folded --json"), "-o FILE");
    assert_has(&scratch.error("convert in --to folded --csv"), "jitlens top");
}

#[test]
fn a_selection_is_noted_beside_the_output_and_not_in_it() {
    let run = Scratch::with("a;b 3\na;c 1\n").run("convert in --to folded --focus b");
    assert_eq!(run.stdout, "a;b 3\n");
    assert_has(&run.stderr, "keeps 75.0%");
}

#[test]
fn weights_past_pprofs_range_are_refused() {
    assert_has(
        &Scratch::with("a;b 9223372036854775808\n").error("convert in -o out.pprof"),
        "overflow",
    );
}

#[test]
fn it_says_that_folded_stacks_may_split_differently() {
    let profile = Scratch::of("chrome-trace/chromium-samples.json.gz");
    assert_has(&profile.run("convert in -o x.folded").stderr, "`split` can differ");
    assert_eq!(Scratch::with("m;f 1\n").run("convert in -o x.folded").stderr, "");
}

//! Profiles from Octave and MATLAB, and the function that draws them from the prompt.

use std::process::Command;

use crate::support::{Run, Scratch, assert_has, fixture, has_program, project_path};

const TABLE: &str = r#""FunctionTable":[{"FunctionName":"solve","TotalTime":1,"NumCalls":1,"Children":2},
{"FunctionName":"binary \\","TotalTime":2,"NumCalls":3,"Children":[]}]"#;

fn profile(tree: &str) -> String {
    format!(r#"{{{TABLE},"Hierarchical":{tree}}}"#)
}

fn octave(scratch: &Scratch, code: &str) -> Run {
    let mut command = Command::new("octave");
    command
        .args(["--no-gui", "--no-window-system", "--norc", "--quiet", "--path"])
        .arg(project_path("contrib/octave"));
    command.args(["--eval", code]).current_dir(scratch.path(""));
    command
        .env("JITLENS", env!("CARGO_BIN_EXE_jitlens"))
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    Run::of(command, b"")
}

#[test]
fn an_only_child_is_bare_and_octave_7_gives_a_leaf_no_value() {
    let scratch = Scratch::with(profile(
        r#"{"Index":1,"SelfTime":1,"NumCalls":1,"Children":{"Index":2,"SelfTime":2.5e-7,"NumCalls":3,"Children"}}"#,
    ));
    assert_eq!(scratch.stacks("in"), ["solve 1000000000", "solve;binary \\ 250"]);
    assert_eq!(scratch.stacks("in --metric calls"), ["solve 1", "solve;binary \\ 3"]);
    assert!(scratch.losses().is_empty());
}

#[test]
fn zero_times_draw_no_broken_boxes() {
    let zero = r#"{"Index":2,"SelfTime":0,"Children":{"Index":1,"SelfTime":0}}"#;
    let scratch = Scratch::with(profile(&format!(r#"[{zero},{{"Index":1,"SelfTime":1}}]"#)));
    scratch.text("flame in -o out.svg");
    assert!(!String::from_utf8(scratch.read("out.svg")).unwrap().contains("\"NaN"));
    assert_eq!(scratch.stacks("out.svg"), ["solve 1000000000"]);
}

#[test]
fn deep_recursion_is_read_and_counts_once() {
    let tree =
        r#"{"Index":1,"SelfTime":1e-9,"Children":"#.repeat(100_000) + "[]" + &"}".repeat(100_000);
    assert_eq!(Scratch::with(profile(&tree)).weights("in")["solve"], (100_000, 100_000));
}

#[test]
fn a_cut_tree_leaves_the_tables_self_times() {
    let text = profile(r#"{"Index":1,"SelfTime":1,"NumCalls":1,"Children":{"#);
    let scratch = Scratch::with(&text[..text.len() - 1]);
    assert_eq!(scratch.stacks("in"), ["[omitted];binary \\ 2000000000", "solve 1000000000"]);
    assert_eq!(scratch.losses(), ["cut"]);
}

#[test]
fn every_container_holds_the_same_profile() {
    let [mat, text, binary] = ["blur.mat", "blur.txt.gz", "blur.bin.gz"]
        .map(|name| Scratch::of(&format!("octave-profile/{name}")));
    assert_eq!(mat.weights("in --metric calls")["conv2"], (200, 200));
    assert_eq!(text.stacks("in"), mat.stacks("in"));
    assert_eq!(binary.stacks("in"), mat.stacks("in"));
}

#[test]
fn a_mat_file_that_is_cut_anywhere_says_so() {
    let file = fixture("octave-profile/blur.mat");
    for length in (130..file.len()).step_by(45) {
        let run = Scratch::with(&file[..length]).run("top in");
        assert!(
            run.stderr.contains("cut short") || run.stderr.contains("ends inside"),
            "{length}: {}",
            run.stderr
        );
    }
}

#[test]
fn matlabs_times_are_inclusive_and_its_stacks_estimated() {
    let scratch = Scratch::with(fixture("matlab-profile/model-written.json"));
    let stacks = [
        "fit 500000000",
        "fit;fit>step 1000000000",
        "fit;fit>step;residual 2000000000",
        "fit;residual 500000000",
    ];
    assert_eq!(scratch.stacks("in"), stacks);
    assert_has(&scratch.text("tree in"), "estimated");
    assert_has(&scratch.error("compiles in"), "a MATLAB profile");
}

#[test]
fn a_file_with_no_profile_says_how_to_save_one() {
    assert_has(&Scratch::with("# name: x\n# type: scalar\n1\n").error("top in"), "profile('info')");
    assert_has(&Scratch::with(b"MATLAB 7.3 MAT-file\0\0\0").error("top in"), "-v7");
}

#[test]
fn cells_nested_past_the_limit_are_refused() {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let header = [format!("{:124}", "MATLAB 5.0 MAT-file").as_bytes(), b"\0\x01IM"].concat();
    let cell = words(&[14, u32::MAX, 6, 8, 1, 0, 5, 8, 1, 1, 1, 0]);
    assert_has(&Scratch::with([header, cell.repeat(1_000_000)].concat()).error("top in"), "nested");
}

#[test]
fn all_that_octave_saves_reads_alike_among_other_variables() {
    if !has_program("octave") {
        return;
    }
    let scratch = Scratch::new();
    let run = octave(
        &scratch,
        "a = {sparse(2, 2), \"# name: FunctionTable\"}; profile on; for i = 1:7, fliplr (1:3); \
         end; profile off;
         p = profile ('info'); save text a p; save -binary binary a p; save -float-binary floats a \
         p;
         save -v6 v6 a p; save -v7 v7 a p; save -zip zip a p; save fields -struct p;",
    );
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_eq!(scratch.weights("text --metric calls")["fliplr"].0, 7);
    for name in ["binary", "floats", "v6", "v7", "zip", "fields"] {
        assert_eq!(
            scratch.stacks(&format!("{name} --metric calls")),
            scratch.stacks("text --metric calls"),
            "{name}"
        );
    }
}

#[test]
fn one_call_draws_the_graph_whatever_the_files_name() {
    if !has_program("octave") {
        return;
    }
    let scratch = Scratch::new();
    let run = octave(
        &scratch,
        "profile on; inv (rand (200)); profile off; jitlens; jitlens ('-it''s $HOME; a.svg');",
    );
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert!(scratch.weights("profile.svg")["inv"].0 > 0);
    assert_eq!(scratch.read("-it's $HOME; a.svg")[..5], *b"<?xml");
    assert_has(&octave(&scratch, "jitlens").stderr, "the profile is empty");
}

#[test]
fn the_graph_is_named_after_the_main_function_and_sets_the_library_apart() {
    if !has_program("octave") {
        return;
    }
    let work = "function work ()\n  step (fliplr (1:3));\nend\nfunction step (x)\n  inv (rand (200) + 1);\nend\n";
    let scratch = Scratch::new().and("work.m", work);
    let run = octave(
        &scratch,
        "profile on; work (); profile off; jitlens ('a.svg'); jitlens ('a.html');",
    );
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let svg = String::from_utf8(scratch.read("a.svg")).unwrap();
    assert_has(&svg, ">Profile of work<");
    for (name, colour) in [
        ("work", "application"),
        ("work&gt;step", "application"),
        ("inv", "library code"),
        ("fliplr", "library code"),
    ] {
        assert_has(&svg, &format!("{colour}\"><title>{name} ("));
    }
    assert_has(&scratch.text("a.html"), "work.mat");
}

#[test]
fn top_counts_the_calls_beside_the_time() {
    let scratch = Scratch::of("octave-profile/blur.mat");
    let calls = scratch.weights("in --metric calls");
    for row in scratch.json("top in")["functions"].as_array().unwrap() {
        assert_eq!(row["calls"], calls[row["name"].as_str().unwrap()].0, "{row}");
    }
    assert!(scratch.text("top in --csv").lines().next().unwrap().ends_with(",tiers,calls"));
    assert!(scratch.json("top in --metric calls")["functions"][0].get("calls").is_none());
}

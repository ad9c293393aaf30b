//! The flame graphs that jitlens draws.

use crate::support::{Scratch, assert_has, column};
use proptest::prelude::*;

const STACKS: &str = "main;parse 3\nmain;parse;llvm::fold 2\nmain;run 5\n";

#[derive(Debug)]
struct Frame {
    title: String,
    label: String,
    fill: String,
    x: f64,
    y: f64,
    width: f64,
}

fn frames(svg: &str) -> Vec<Frame> {
    let frame = |line: &str| {
        let between =
            |start: &str, end: char| Some(line.split_once(start)?.1.split_once(end)?.0.to_owned());
        let rect = line.split_once("<rect")?.1;
        let attribute = |name: &str| {
            rect.split_once(&format!(" {name}=\"")).unwrap().1.split_once('"').unwrap().0
        };
        let [x, y, width] = ["x", "y", "width"].map(|name| attribute(name).parse().unwrap());
        let label = between(".5\">", '<').unwrap_or_default();
        Some(Frame {
            title: between("<title>", '<')?,
            label,
            fill: attribute("fill").to_owned(),
            x,
            y,
            width,
        })
    };
    svg.lines().filter(|line| line.contains("data-span=")).filter_map(frame).collect()
}

fn titles(svg: &str) -> Vec<String> {
    frames(svg).into_iter().map(|frame| frame.title).collect()
}

fn remark_of(svg: &str, name: &str) -> String {
    let before = svg.split_once(&format!("\"><title>{name} (")).unwrap().0;
    before.rsplit_once('"').unwrap().1.to_owned()
}

#[test]
fn frames_are_as_wide_as_their_weight_and_titled_like_flamegraph_pls() {
    let frames = frames(&Scratch::with(STACKS).text("flame in --width 1020"));
    let drawn: Vec<_> =
        frames.iter().map(|frame| (frame.title.as_str(), frame.x, frame.width)).collect();
    let expected = [
        ("all (10 samples, 100%)", 10.0, 1000.0),
        ("main (10 samples, 100.00%)", 10.0, 1000.0),
        ("parse (5 samples, 50.00%)", 10.0, 500.0),
        ("llvm::fold (2 samples, 20.00%)", 10.0, 200.0),
        ("run (5 samples, 50.00%)", 510.0, 500.0),
    ];
    assert_eq!(drawn, expected);
    assert!(frames[0].y > frames[1].y);
}

#[test]
fn inverted_hangs_from_the_root_and_reverse_starts_at_the_leaves() {
    let run = Scratch::with("a;leaf 1\nb;leaf 3\n");
    let inverted = frames(&run.text("flame in --inverted"));
    assert!(inverted[0].y < inverted[1].y);
    let expected = ["leaf (4 samples, 100.00%)", "a (1 samples, 25.00%)", "b (3 samples, 75.00%)"];
    assert_eq!(titles(&run.text("flame in --reverse"))[1..], expected);
}

#[test]
fn labels_stay_inside_their_frames() {
    let stacks: String = (1..60)
        .map(|weight| format!("main;a_rather_long_function_name_{weight} {weight}\n"))
        .collect();
    let frames = frames(&Scratch::with(stacks).text("flame in"));
    assert!(
        frames.iter().any(|frame| frame.label.ends_with('…'))
            && frames.iter().any(|frame| frame.label.is_empty())
    );
    for frame in frames {
        // DejaVu Sans Mono advances 0.602 of its size.
        assert!(frame.label.chars().count() as f64 * 0.602 * 12.0 <= frame.width, "{frame:?}");
    }
}

#[test]
fn labels_are_demangled_and_lose_their_package_first() {
    let run = Scratch::with("_ZN4Cart5totalEv 90\njava/util/concurrent/Queue.poll 10\n");
    let labels: Vec<_> =
        frames(&run.text("flame in")).into_iter().map(|frame| frame.label).collect();
    assert_eq!(labels, ["all", "Cart::total()", "Queue.poll"]);
}

#[test]
fn a_caller_keeps_its_own_activity_and_the_legend_is_the_split() {
    let run = Scratch::with("main 1\nmain;llvm::run;malloc 9\n");
    let svg = run.text("flame in --rule compile=^llvm::");
    assert_eq!([remark_of(&svg, "main"), remark_of(&svg, "malloc")], ["application", "compile"]);
    assert_has(&svg, ">compile 90.0%<");
    let legend = &run.json("flame in --rule compile=^llvm::")["legend"];
    assert_eq!(
        (column(legend, "name"), &legend[1]["value"]),
        (vec!["application".into(), "compile".into()], &9.into())
    );
}

#[test]
fn a_frame_shared_by_activities_takes_the_colour_of_neither() {
    let run = Scratch::with("main;malloc 5\nmain;llvm::run;malloc 5\n");
    assert_eq!(
        remark_of(&run.text("flame in --reverse --rule compile=^llvm::"), "malloc"),
        "mixed"
    );
}

#[test]
fn a_function_is_one_frame_unless_the_colour_is_its_tier() {
    let run = Scratch::with("Cart.total_[0] 1\nCart.total_[j] 3\n");
    assert_eq!(titles(&run.text("flame in"))[1..], ["Cart.total (4 samples, 100.00%)"]);
    let by_tier = frames(&run.text("flame in --colour tier"));
    assert_eq!([by_tier[1].width * 3.0, by_tier[2].width], [885.0; 2]);
    assert_ne!(by_tier[1].fill, by_tier[2].fill);
    assert_eq!(
        column(&run.json("flame in --color tier")["legend"], "name"),
        ["interpreted", "compiled"]
    );
}

#[test]
fn modules_are_listed_heaviest_first() {
    let legend =
        Scratch::with("[libc.so] 1\n[libjvm.so] 3\n").json("flame in --colour module")["legend"]
            .clone();
    assert_eq!(column(&legend, "name"), ["libjvm.so", "libc.so"]);
}

#[test]
fn zero_weights_draw_an_empty_graph() {
    let run = Scratch::with("main;idle 0\n");
    let svg = run.text("flame in");
    assert_eq!(titles(&svg), ["all (0 samples, 100%)"]);
    assert!(!svg.contains("NaN"));
    assert_eq!(Scratch::with(svg).json("top in")["total"], 0);
}

#[test]
fn frames_too_narrow_to_draw_are_counted_and_still_read_back() {
    let run = Scratch::with("main;hot 999999\nmain;rare 1\n");
    let drawn = run.json("flame in -o out.svg");
    assert_eq!([&drawn["frames"], &drawn["shortened"]], [2, 1]);
    assert_has(drawn["notes"][0].as_str().unwrap(), "too narrow");
    assert_eq!(run.stacks("out.svg"), ["main;hot 999999", "main;rare 1"]);
}

#[test]
fn a_very_deep_stack_gives_a_bounded_picture_and_says_so() {
    let run = Scratch::with(format!("{}leaf 1\n", "walk;".repeat(100_000)));
    for flags in ["", "--reverse"] {
        let drawn = run.json(&format!("flame in -o out.svg {flags}"));
        assert_eq!(drawn["depth"], 600);
        assert_has(drawn["notes"][0].as_str().unwrap(), "past the 600 rows");
        assert_eq!(run.stacks("out.svg"), run.stacks("in"));
    }
}

#[test]
fn a_picture_holds_nothing_that_was_filtered_out() {
    let run = Scratch::with(STACKS);
    run.text("flame in --focus run -o out.svg");
    assert_eq!(run.stacks("out.svg"), ["main;run 5"]);
    assert_has(&run.text("top out.svg"), "keeps 50.0%");
}

#[test]
fn a_picture_that_lost_its_data_is_read_from_its_frames() {
    let svg = Scratch::with(STACKS).text("flame in");
    let data = svg.find("<metadata>").unwrap();
    let stripped = format!("{}</svg>", &svg[..data]);
    for (text, losses) in [(stripped.as_str(), &[][..]), (&svg[..data + 60], &["cut"])] {
        let run = Scratch::with(text);
        assert_eq!(run.stacks("in"), STACKS.lines().collect::<Vec<_>>());
        assert_eq!(run.losses(), losses);
    }
}

#[test]
fn markup_and_control_characters_in_names_stay_text() {
    let run = Scratch::with("</script><img onerror=x>;]]>\"\u{1}\u{ffff} 1\n".to_owned() + STACKS);
    let svg = run.text("flame in --title <b>");
    assert!(!svg.contains("<img") && !svg.contains("<b>") && !svg.contains(['\u{1}', '\u{ffff}']));
    assert_eq!(Scratch::with(svg).stacks("in"), run.stacks("in"));
}

#[test]
#[cfg(feature = "png")]
fn a_png_is_drawn_at_twice_the_width() {
    let run = Scratch::with(STACKS);
    run.text("flame in --width 500 -o out.PNG");
    let png = run.read("out.PNG");
    assert_eq!((&png[1..4], &png[16..20]), (&b"PNG"[..], &1000u32.to_be_bytes()[..]));
}

#[test]
fn an_unknown_extension_is_refused() {
    assert_has(&Scratch::with(STACKS).error("flame in -o out.pdf"), "`.svg`");
}

#[test]
fn an_html_output_is_the_report() {
    let run = Scratch::with(STACKS).and("after", "main;run 5\n");
    run.text("flame in -o flame.html");
    assert_eq!(run.stacks("flame.html"), run.stacks("in"));
    run.text("diff in after -o diff.html");
    assert_eq!(run.stacks("diff.html"), ["main;run 5"]);
}

#[test]
fn a_diff_shows_code_that_vanished_beside_code_that_is_new() {
    let steady = "main;a 1000\nmain;b 1000\nmain;c 1000\n";
    let run = Scratch::with(format!("{steady}main;old 1000\n"))
        .and("after", format!("{steady}main;young 1000\n"));
    assert_has(&run.text("diff in after -o out.svg"), "young");
    let svg = String::from_utf8(run.read("out.svg")).unwrap();
    let frames = frames(&svg);
    assert_eq!(frames[5].title, "old (samples: 1,000 before, 0 after)");
    assert_eq!([frames[4].width, frames[5].width, frames[6].width], [295.0, 147.5, 147.5]);
    let remarks = ["a", "old", "young"].map(|name| remark_of(&svg, name));
    assert_eq!(remarks, ["+0.0%, within noise", "gone, significant", "new, significant"]);
    assert_has(&run.error("top out.svg"), "compare two profiles");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_picture_reads_back_as_the_same_stacks(
        stacks in prop::collection::vec(("[ab<&é]{1,2}(_\\[j\\])?(;[ab<&é]{1,2}){1,4}", "[1-9][0-9]{0,9}(\\.25)?"), 1..12),
        flags in "(--reverse )?(--inverted )?(--colour tier)?",
    ) {
        let run = Scratch::with(stacks.iter().map(|(stack, weight)| format!("{stack} {weight}\n")).collect::<String>());
        run.text(&format!("flame in -o out.svg {flags}"));
        prop_assert_eq!(run.stacks("out.svg"), run.stacks("in"));
    }
}

#[test]
fn a_timeline_gives_a_users_activity_the_colour_of_the_flame_graph() {
    let samples =
        [1, 2].map(|at| format!("app 1 {at}.0: 1 cpu-clock:\n\t10 b (/app)\n\n")).concat();
    let scratch = Scratch::with(samples);
    // `db` claims nothing, and `net` still has the second colour. A flame graph has its tint.
    scratch.text("timeline in --rule db=^a --rule net=^b -o out.svg");
    let timeline = std::fs::read_to_string(scratch.path("out.svg")).unwrap();
    assert_has(&timeline, r##"rx="2" fill="#0072b2""##);
    assert_has(&scratch.text("flame in --rule db=^a --rule net=^b"), r##"rx="2" fill="#4095c5""##);
}

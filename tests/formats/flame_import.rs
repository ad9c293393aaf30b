//! Flame graphs of other tools, read back into stacks.

use crate::support::{Scratch, assert_has, fixture};

const DOCTYPE: &str =
    r#"<?xml version="1.0"?><!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd">"#;

/// Each frame is its title, x, y and width.
fn picture(frames: &[(&str, f64, u32, f64)], draw: impl Fn(&str, String) -> String) -> String {
    let frame = |&(title, x, y, width): &(&str, f64, u32, f64)| {
        draw(title, format!(r#"x="{x:.1}" y="{y}" width="{width:.1}" height="15.0""#))
    };
    let script = "<script><![CDATA[ if (a < b) x = '<title>fake (9 samples, 9%)</title><rect \
                  x=\"0\"'; ]]></script>";
    let ground = r#"<title>Flame Graph</title><rect x="0" y="0" width="1200" height="99"/>"#;
    format!(
        "{DOCTYPE}\n<svg>{script}{ground}\n{}</svg>\n",
        frames.iter().map(frame).collect::<String>()
    )
}

fn svg(frames: &[(&str, f64, u32, f64)]) -> Scratch {
    Scratch::with(picture(frames, |title, place| {
        format!("<g >\n<title>{title}</title><rect {place} />\n</g>\n")
    }))
}

const NESTED: [(&str, f64, u32, f64); 5] = [
    ("llvm::b (2 samples, 20.00%)", 0.0, 16, 20.0),
    ("all (10 samples, 100%)", 0.0, 64, 100.0),
    ("run (5 samples, 50.00%)", 50.0, 32, 50.0),
    ("main (10 samples, 100.00%)", 0.0, 48, 100.0),
    ("llvm::a (4 samples, 40.00%)", 0.0, 32, 40.0),
];
const NESTED_STACKS: [&str; 4] =
    ["main 1", "main;llvm::a 2", "main;llvm::a;llvm::b 2", "main;run 5"];

#[test]
fn every_generation_of_markup_gives_the_same_stacks() {
    let generations: [fn(&str, String) -> String; 4] = [
        |title, place| {
            format!(
                r#"<rect {place} onmouseover="s('{title}')"/><text onmouseover="s('{title}')">m</text>"#
            )
        },
        |title, place| {
            format!(
                "<g onmouseover=\"s('{title}')\">\n<title>{title}</title><a><rect \
                 {place}/></a></g>"
            )
        },
        |title, place| {
            format!(
                "<a xlink:href=\"x\">\n<title>{title}</title><rect {place}/><text>m..</text></a>"
            )
        },
        |title, place| {
            format!("<g>\r\n  <title>\r\n    {title}\r\n  </title>\r\n  <rect {place}/>\r\n</g>")
        },
    ];
    for draw in generations {
        let run = Scratch::with(picture(&NESTED, draw));
        assert_eq!(run.stacks("in"), NESTED_STACKS);
        assert!(run.losses().is_empty());
    }
}

#[test]
fn an_icicle_reads_like_a_flame() {
    assert_eq!(
        svg(&NESTED.map(|(title, x, y, width)| (title, x, 90 - y, width))).stacks("in"),
        NESTED_STACKS
    );
}

#[test]
fn infernos_exact_positions_place_frames_that_have_no_width() {
    let frame = |title: &str, y: u32, x: u32, width: u32| {
        format!(
            r#"<g><title>{title}</title><rect x="0.0000%" y="{y}" width="0.0000%" fg:x="{x}" fg:w="{width}"/></g>"#
        )
    };
    let frames = [
        frame("leaf (1 samples, 0.00%)", 16, 1, 1),
        frame("a (1 samples, 0.00%)", 32, 0, 1),
        frame("b (1 samples, 0.00%)", 32, 1, 1),
        frame("all (2 samples, 100%)", 48, 0, 2),
    ];
    let run =
        Scratch::with(format!("{DOCTYPE}<svg><svg id=\"frames\">{}</svg></svg>", frames.concat()));
    assert_eq!(run.stacks("in"), ["a 1", "b;leaf 1"]);
}

#[test]
fn nested_matches_of_any_rule_count_once() {
    let split = svg(&NESTED).json("split in --rule compile=^llvm:: --rule gc=^run$");
    let value = |name| {
        split["activities"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
            ["value"]
            .clone()
    };
    assert_eq!([value("compile"), value("gc")], [4, 5]);
}

#[test]
fn names_are_read_from_the_right_and_unescaped_once() {
    let run = svg(&[
        ("all (1,003 samples, 100%)", 0.0, 48, 100.0),
        ("all (1,003 samples, 100.00%)", 0.0, 32, 100.0),
        ("f (3 samples, 1.00%) (1,000 samples, 99.70%)", 0.0, 16, 99.7),
        ("a&lt;&#98;&gt;&amp;amp (3 samples, 0.30%)", 99.7, 16, 0.3),
    ]);
    assert_eq!(run.stacks("in"), ["all;a<b>&amp 3", "all;f (3 samples, 1.00%) 1000"]);
}

#[test]
fn a_unit_of_time_becomes_nanoseconds() {
    let top = svg(&[("all (7 ms, 100%)", 0.0, 32, 9.0), ("main (7 ms, 100.00%)", 0.0, 16, 9.0)])
        .json("top in");
    assert_eq!((&top["metric"]["unit"], &top["total"]), (&"nanoseconds".into(), &7_000_000.into()));
}

#[test]
fn weight_that_only_the_root_has_is_kept_and_reported() {
    let run = svg(&[
        ("all (10 samples, 100%)", 0.0, 32, 100.0),
        ("main (7 samples, 70.00%)", 0.0, 16, 70.0),
    ]);
    assert_eq!(run.stacks("in"), ["[omitted] 3", "main 7"]);
    assert_eq!(run.losses(), ["dropped"]);
}

#[test]
fn a_replaced_title_is_weighed_by_its_width() {
    let run = svg(&[NESTED[1], NESTED[3], ("see the wiki", 0.0, 32, 30.0)]);
    assert_eq!(run.stacks("in"), ["main 7", "main;see the wiki 3"]);
    assert_eq!(run.losses(), ["malformed"]);
}

#[test]
fn a_frame_with_no_width_between_two_callers_is_given_to_neither() {
    let run = svg(&[
        ("all (10 samples, 100%)", 0.0, 48, 100.0),
        ("a (5 samples, 50.00%)", 0.0, 32, 50.0),
        ("b (5 samples, 50.00%)", 50.0, 32, 50.0),
        ("inside (1 samples, 0.00%)", 20.0, 16, 0.0),
        ("between (1 samples, 0.00%)", 50.0, 16, 0.0),
    ]);
    assert_eq!(run.stacks("in"), ["a 4", "a;inside 1", "b 5"]);
    assert_eq!(run.losses(), ["malformed"]);
}

#[test]
fn a_cut_picture_gives_the_frames_that_it_has() {
    let whole = String::from_utf8(svg(&NESTED).read("in")).unwrap();
    let run = Scratch::with(&whole[..whole.find("llvm::a").unwrap()]);
    assert_eq!(run.stacks("in"), ["main 3", "main;[omitted];llvm::b 2", "main;run 5"]);
    assert_eq!(run.losses(), ["cut", "malformed"]);
}

#[test]
fn async_profilers_first_version_has_a_root_with_decimals() {
    let run = svg(&[
        ("all (4 samples, 100.00%)", 0.0, 32, 9.0),
        ("main (4 samples, 100.00%)", 0.0, 16, 9.0),
    ]);
    assert_eq!(run.stacks("in"), ["main 4"]);
    assert!(run.losses().is_empty());
}

#[test]
fn pictures_that_cannot_be_trusted_are_refused() {
    assert_has(&svg(&[("node 1", 0.0, 0, 9.0)]).error("top in"), "no flame graph frames");
    assert_has(
        &svg(&[("f (4 sample weight, 11 samples, 3.59%)", 0.0, 0, 9.0)]).error("top in"),
        "several counts",
    );
    assert_has(
        &svg(&[("f (99999999999999999999 samples, 1%)", 0.0, 0, 9.0)]).error("top in"),
        "overflows",
    );
    assert_has(&Scratch::with(svg(&NESTED).read("in").repeat(2)).error("top in"), "second picture");
    let entities = r#"<?xml version="1.0"?><!DOCTYPE svg [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><svg>&b;</svg>"#;
    assert_has(&Scratch::with(entities).error("top in"), "entities");
    assert_has(
        &Scratch::with(format!("{DOCTYPE}<svg>{}", "<g>".repeat(1_000_000))).error("top in"),
        "nested",
    );
}

#[test]
fn folded_stacks_may_start_like_a_picture() {
    assert_eq!(Scratch::with("<svg onload=x>;main 3\n").stacks("in"), ["<svg onload=x>;main 3"]);
}

#[test]
fn real_pictures_keep_their_totals() {
    assert_eq!(Scratch::of("flame-svg/flamegraph-pl.svg").weights("in")["Cart.total"], (30, 55));
    assert_eq!(Scratch::of("flame-svg/py-spy.svg").json("top in")["total"], 247);
}

fn page(title: &str, data: &str) -> Scratch {
    let script = "\tconst levels = Array(3);\n\tf(key, level0 + 1, 0);\n\tsearch(true);";
    Scratch::with(format!(
        "<!DOCTYPE html>\n<h1>{title}</h1>\n<canvas id='canvas'>\n{script}\n{data}\nrender();\n"
    ))
}

fn tiers(run: &Scratch, function: &str) -> Vec<String> {
    let top = run.json("top in");
    let row =
        top["functions"].as_array().unwrap().iter().find(|row| row["name"] == function).unwrap();
    let tiers = row["tiers"].as_array().into_iter().flatten();
    tiers.map(|tier| format!("{} {}", tier["tier"].as_str().unwrap(), tier["self"])).collect()
}

#[test]
fn a_pooled_page_gives_stacks_and_the_tiers_of_its_leaves() {
    let run = Scratch::of("flame-html/shop.html");
    let expected = [
        "Shop.main 1",
        "Shop.main;Cart.total 19",
        "Shop.main;Cart.total;Cart.price 40",
        "thread_native_entry;CompileBroker::compiler_thread_loop 15",
        "thread_native_entry;G1ParTask::work 20",
        "thread_native_entry;G1ParTask::work;clear_page_erms 5",
    ];
    assert_eq!(run.stacks("in"), expected);
    assert_eq!(tiers(&run, "Cart.price"), ["C1 10", "compiled 30"]);
}

#[test]
fn a_shared_prefix_can_be_an_escape_or_end_inside_a_character() {
    let pool = "const cpool = [\n'all',\n' abcdefgé',\n'\\'it\\'s'\n];\nn(3,3)\nu(11,1)\nn(19,2)";
    assert_eq!(page("x", pool).stacks("in"), ["abcdefgit's 2", "abcdefgé 1"]);
    let mut bytes = page("x", &pool.replace("\\'it\\'s", "(@")).read("in");
    *bytes.iter_mut().find(|byte| **byte == b'@').unwrap() = "è".as_bytes()[1];
    assert_eq!(Scratch::with(bytes).stacks("in"), ["abcdefgè 2", "abcdefgé 1"]);
}

#[test]
fn the_roots_type_tells_which_numbers_the_types_have() {
    assert_eq!(tiers(&page("x", "f(0,0,2,4,'all')\nf(1,0,2,0,'A.b')"), "A.b"), ["compiled 2"]);
    assert_eq!(tiers(&page("x", "f(0,0,2,3,'all')\nf(1,0,2,0,'A.b')"), "A.b"), ["interpreted 2"]);
}

#[test]
fn a_pages_title_gives_its_unit() {
    let run = page("CPU profile (ns)", "f(0,0,9,3,'all')\nf(1,0,9,3,'it\\'s a\\b')");
    assert_eq!(run.json("top in")["metric"]["unit"], "nanoseconds");
    assert_eq!(run.stacks("in"), ["it's a\\b 9"]);
}

#[test]
fn what_follows_a_cut_or_damage_is_not_given_to_the_frames_before_it() {
    let whole = String::from_utf8(fixture("flame-html/shop.html")).unwrap();
    let cut = whole[..whole.find("u(28,15)").unwrap() + 6].to_owned();
    for (text, loss) in [(cut, "cut"), (whole.replace("u(28,15)", "u(28,1?)"), "malformed")] {
        let run = Scratch::with(text);
        assert_eq!(run.stacks("in").last().unwrap(), "thread_native_entry;[omitted] 40");
        assert_eq!(run.losses(), [loss]);
    }
}

#[test]
fn the_tree_view_is_refused_by_name() {
    assert_has(
        &Scratch::with("<!DOCTYPE html>\n<title>Tree view</title>\n<li>").error("top in"),
        "tree view",
    );
}

//! The report as a file: what is in it, and reading it back. `tests/browser/` drives the page.

use crate::support::{Scratch, assert_has};
use serde_json::json;

const STACKS: &str = "main;walk 3\nmain 1\n";

fn page_of(stacks: &str) -> String {
    Scratch::with(stacks).text("report in")
}

#[test]
fn json_says_what_was_written() {
    let scratch = Scratch::with(STACKS);
    let written = scratch.json("report in -o out.html");
    assert_eq!(written["path"], "out.html");
    assert_eq!(written["bytes"], scratch.read("out.html").len());
    assert_eq!(written["views"], json!(["overview", "flame", "tree", "functions"]));
}

#[test]
fn flags_that_need_a_file_are_refused_without_one() {
    let scratch = Scratch::with(STACKS);
    assert_has(&scratch.error("report in --open"), "-o report.html");
    assert_has(&scratch.error("report in --json"), "-o report.html");
    assert_has(&scratch.error("report in --csv -o out.html"), "a report is HTML");
}

#[cfg(target_os = "linux")]
#[test]
fn open_hands_the_whole_path_to_the_desktop() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::with(STACKS).and("bin/xdg-open", "#!/bin/sh\necho \"$1\" > opened\n");
    std::fs::set_permissions(scratch.path("bin/xdg-open"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let mut command = scratch.command("report in --output=-x.html --open");
    assert!(command.env("PATH", scratch.path("bin")).output().unwrap().status.success());
    // The opener is not waited for.
    let read = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        std::fs::read_to_string(scratch.path("opened")).ok().filter(|path| path.ends_with('\n'))
    };
    assert!((0..3000).find_map(read).unwrap().ends_with("/-x.html\n"));
}

#[test]
fn the_page_forbids_requests_and_holds_no_name_as_markup() {
    let page = page_of("main;</script><img/onerror=alert(1)> 1\n");
    assert_has(&page, "content=\"default-src 'none';");
    assert!(!page.contains("onerror"));
}

#[test]
fn every_answer_is_the_same_from_the_report_as_from_its_input() {
    for (input, commands) in [
        ("perf-script/node.perf.gz", &["top --by thread", "split", "timeline", "tree"][..]),
        ("hotspot-xml/ticket.xml", &["compiles", "timeline", "doctor"]),
        ("v8-sim-trace/cart.trace", &["annotate"]),
        ("callgrind/till.out", &["top"]),
        ("series/till.txt", &["warmup"]),
    ] {
        let scratch = Scratch::of(input);
        scratch.text("report in -o out.html");
        for command in commands {
            assert_eq!(
                scratch.json(&format!("{command} out.html")),
                scratch.json(&format!("{command} in")),
                "{input}"
            );
        }
    }
}

#[test]
fn losses_outlast_the_report() {
    assert_eq!(Scratch::with(page_of("main;walk 3\nmain;wa")).losses(), ["cut"]);
}

#[test]
fn a_report_saved_again_by_windows_reads_the_same() {
    let crlf = page_of(STACKS).replace('\n', "\r\n");
    let utf16: Vec<u8> =
        format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for page in [crlf.into_bytes(), utf16] {
        assert_eq!(Scratch::with(page).stacks("in"), ["main 1", "main;walk 3"]);
    }
}

#[test]
fn a_comparison_reads_back_as_the_later_run() {
    let scratch = Scratch::with(STACKS).and("old", "main;crawl 9\n");
    assert_eq!(scratch.json("report in --baseline old -o out.html")["views"][0], "changes");
    assert_eq!(scratch.stacks("out.html"), ["main 1", "main;walk 3"]);
    assert_has(&scratch.text("top out.html"), "only the later one");
}

#[test]
fn a_report_that_is_cut_or_too_new_says_so() {
    let page = page_of(STACKS);
    let data = page.find("jitlens-profile-v2:").unwrap();
    assert_has(&Scratch::with(&page[..data]).error("top in"), "no saved profile");
    assert_has(&Scratch::with(&page[..data + 60]).error("top in"), "cut or damaged");
    assert_has(
        &Scratch::with(page.replace("profile-v2:", "profile-v99:")).error("top in"),
        "newer jitlens",
    );
}

#[test]
fn stacks_that_quote_a_report_are_still_stacks() {
    let stacks = "main;<!doctype html><meta name=\"generator\" content=\"jitlens report\"> 2\n";
    assert_eq!(Scratch::with(stacks).json("top in")["total"], 2);
}

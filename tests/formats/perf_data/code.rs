//! The instructions and lines behind samples, from HotSpot's listings and V8's jitdumps.

use serde_json::{Value, json};

use super::writer::{EPOCH_MILLIS, JIT, Jitdump, PID, PerfData, SECOND};
use crate::support::{Scratch, assert_has, column};

/// `xor eax, eax`, then a loop of `idiv rdi`, `inc ecx` and `jne`, a call of the next code, `ret`.
const LOOP: &[u8] = b"\x31\xc0\x48\xf7\xff\xff\xc1\x75\xf9\xe8\xf2\x00\x00\x00\xc3";

const MACH_CODE: &str = "[MachCode]
  0x0000000070000000: ;*iconst_0
                      ; - shop.Cart::total@0 (line 11)
  0x0000000070000000: 31c0 48f7
  0x0000000070000004: ;*lrem {reexecute=0 rethrow=0 return_oop=0}
                      ; - shop.Price$Tax::&lt;init&gt;@8 (line 5)
                      ; - shop.Cart::total@23 (line 12)
  0x0000000070000004: ffff c175
  0x0000000070000008: ;*goto
                      ; - (reexecute) shop.Cart::total@40 (line 13)
                      ;   {runtime_call SafepointBlob}
  0x0000000070000008: f9e8 f200 | 0000 c3
[/MachCode]";

const HSDIS: &str = "[Disassembly]
  0x0000000070000000:   xor    %eax,%eax      ;*iconst_0
                                              ; - shop.Cart::total@0 (line 11)
  0x0000000070000002:   idiv   %rdi           ;*lrem
                                              ; - shop.Price$Tax::&lt;init&gt;@8 (line 5)
                                              ; - shop.Cart::total@23 (line 12)
  0x0000000070000005:   inc    %ecx
  0x0000000070000007:   jne    0x0000000070000002  ;*goto
                                              ; - shop.Cart::total@40 (line 13)
  0x0000000070000009:   retq
[/Disassembly]";

/// Six samples after the division, three after the increment, and one at the top of the loop.
fn samples() -> PerfData {
    let mut data = PerfData::new(false);
    for (index, offset) in [5, 5, 5, 5, 5, 5, 7, 7, 7, 2].into_iter().enumerate() {
        data.sample(SECOND + index as u64, PID, &[JIT + offset]);
    }
    data
}

fn printed(listing: &str) -> String {
    format!(
        "Compiled method (c2) 802   12       4       shop.Cart::total (35 bytes)
 main code      [0x0000000070000000,0x000000007000000f] = 15\n{listing}\n"
    )
}

fn log(pid: u32, epoch: u64, listing: &str) -> String {
    format!(
        "<hotspot_log version='160 1' process='{pid}' time_ms='{epoch}'>\n<tty>
<nmethod compile_id='12' level='4' entry='0x70000000' size='271' address='0x6fffff00' \
method='shop/Cart total ()J' stamp='0.802'/>\n{}</tty>\n</hotspot_log>\n",
        printed(listing)
    )
}

fn jvm(code: &str) -> Scratch {
    Scratch::new().and("run/perf.data", samples().file()).and("run/code", code)
}

/// For the tests of the page.
pub(crate) fn with_listing(folder: &str) -> Scratch {
    let scratch = Scratch::new().and(&format!("{folder}/perf.data"), samples().file());
    scratch.and(&format!("{folder}/code"), printed(MACH_CODE))
}

fn lines(answer: &Value) -> Vec<String> {
    let in_words =
        |it: &Value| format!("{}:{} {}", it["file"].as_str().unwrap(), it["line"], it["count"]);
    answer["lines"].as_array().unwrap().iter().map(in_words).collect()
}

#[test]
fn each_form_of_hotspots_listing_blames_the_inlined_division() {
    let forms = [
        log(PID, EPOCH_MILLIS, MACH_CODE),
        log(PID, EPOCH_MILLIS, HSDIS).replace('\n', "\r\n"),
        // In a container, the JVM has another id.
        log(1, EPOCH_MILLIS, MACH_CODE),
        format!("the program's own line\n{}", printed(MACH_CODE)),
    ];
    for form in forms {
        let answer = jvm(&form).json("annotate run --metric samples");
        assert_eq!(lines(&answer), ["shop/Price.java:5 6", "shop/Cart.java:13 4"], "{form}");
        let code = &answer["code"][0];
        assert_eq!([&code["name"], &code["tier"]], ["shop.Cart.total", "tier 4"]);
        let rows = &code["instructions"];
        assert_eq!([&rows[1]["count"], &rows[1]["blamed"], &rows[2]["count"]], [1, 6, 6]);
        assert_eq!(
            column(&rows[1]["source"], "function"),
            ["shop.Price$Tax.<init>", "shop.Cart.total"]
        );
        assert_eq!(answer["regions"], json!([{"code": 0, "first": 2, "last": 7, "count": 10}]));
    }
}

#[test]
fn the_text_draws_the_loop_and_shows_the_source() {
    let source = "class Price {\n\n\n\n\tlong tax = cents % rate;\n}\n";
    let scratch = jvm(&log(PID, EPOCH_MILLIS, MACH_CODE)).and("src/shop/Price.java", source);
    let text = scratch.text("annotate run");
    for part in ["┌  idiv rdi", "└  jne <+2>", "long tax = cents % rate;", "approximate"] {
        assert_has(&text, part);
    }
    assert_has(&scratch.text("annotate run --function Tax --cold"), "call <SafepointBlob>");
    assert_has(&scratch.text("annotate run --source"), "5      long tax");
}

#[test]
fn top_by_line_has_inlined_functions_and_top_has_not() {
    let scratch = jvm(&log(PID, EPOCH_MILLIS, MACH_CODE));
    assert_eq!(scratch.stacks("run --metric samples"), ["shop.Cart.total 10"]);
    let first = &scratch.json("top run --by line --metric samples")["functions"][0];
    assert_eq!(first["name"], "shop.Price$Tax.<init>");
    assert_eq!([&first["line"], &first["self"]], [5, 6]);
}

#[test]
fn a_listing_of_another_run_is_refused() {
    let scratch = jvm(&log(PID, EPOCH_MILLIS + 60_000, MACH_CODE));
    assert_has(&scratch.error("annotate run"), "from a different run");
}

#[test]
fn a_report_holds_the_hot_code_and_filters_apply_to_it() {
    let scratch = jvm(&log(PID, EPOCH_MILLIS, MACH_CODE));
    scratch.text("report run -o page.html");
    let moved = Scratch::with(scratch.read("page.html"));
    assert_eq!(moved.json("annotate in"), scratch.json("annotate run"));
    assert_eq!(moved.json("annotate in --ignore Cart")["code"], json!([]));
}

fn v8_dump(file: &[u8]) -> Vec<u8> {
    Jitdump::new(PID, 62)
        .lines(JIT + 0x100, file, &[(900, 40)])
        .load(5, JIT + 0x100, "JS:^tax /srv/price.js:39:13", b"\xc3")
        .lines(JIT + 0x200, file, &[(900, 8), (901, 9)])
        .load(6, JIT + 0x200, "JS:^total /srv/cart.js:7:15", b"\xc3")
        .lines(JIT, file, &[(0, 8), (2, 40), (5, 9)])
        .load(7, JIT, "JS:*total /srv/cart.js:7:15", LOOP)
        .0
        .all
}

#[test]
fn v8s_inlined_function_gets_its_own_name_and_script() {
    // Node 20 gives the outer script, or freed memory in its place.
    for file in [b"/srv/cart.js".as_slice(), b"\x01\0\0\x7f\0cart.js"] {
        let scratch = Scratch::with(samples().file()).and("dump", v8_dump(file));
        let answer = scratch.json("annotate in dump --metric samples");
        assert_eq!(lines(&answer), ["/srv/price.js:40 6", "/srv/cart.js:9 4"]);
        assert_eq!(answer["lines"][0]["function"], "tax");
        assert_eq!(answer["code"][0]["instructions"][4]["text"], "call 0x70000100 <tax>");
        assert_eq!(scratch.json("doctor in dump")["findings"], json!([]));
    }
}

#[test]
fn inlined_code_is_not_taken_for_unoptimised() {
    let mut data = PerfData::new(false);
    data.sample(SECOND, PID, &[JIT + 0x100]);
    for index in 0..1000 {
        data.sample(SECOND + index * 1_000_000, PID, &[JIT + 5]);
    }
    let scratch = Scratch::with(data.file()).and("dump", v8_dump(b"/srv/cart.js"));
    assert_eq!(scratch.json("doctor in dump")["findings"], json!([]));
}

#[test]
fn aarch64_is_decoded_on_any_machine() {
    let words = [0x9ac1_0c00_u32, 0x54ff_ffe1, 0xd65f_03c0].map(u32::to_le_bytes).concat();
    let mut data = PerfData::new(false);
    data.architecture = "aarch64";
    let scratch = Scratch::with(data.sample(SECOND, PID, &[JIT + 4]).file())
        .and("dump", Jitdump::new(PID, 183).load(5, JIT, "divide", &words).0.all)
        .and(
            "log",
            printed("[MachCode]\n  0x0000000070000000: 000c c19a | e1ff ff54\n[/MachCode]"),
        );
    for code in ["dump", "log"] {
        let answer = scratch.json(&format!("annotate in {code} --metric samples"));
        let rows = &answer["code"][0]["instructions"];
        assert_eq!((&rows[0]["text"], &rows[0]["blamed"]), (&json!("sdiv x0, x0, x1"), &json!(1)));
        assert_eq!(rows[1]["loop_start"], 0);
    }
}

#[test]
fn no_cut_or_damaged_byte_of_the_code_panics() {
    let scratch = Scratch::with(samples().file());
    let paths = [scratch.path("in"), scratch.path("code")];
    for whole in [v8_dump(b"/srv/cart.js"), log(PID, EPOCH_MILLIS, MACH_CODE).into_bytes()] {
        for at in (0..whole.len()).step_by(if crate::support::is_thorough() { 1 } else { 13 }) {
            let mut damaged = whole.clone();
            damaged[at] ^= [0x01, 0x80, 0xff][at % 3];
            for bytes in [&whole[..at], &damaged] {
                std::fs::write(&paths[1], bytes).unwrap();
                let options = jitlens_import::Options { threads: 1, ..Default::default() };
                let read = jitlens_import::read_files(&paths, &options, &jitlens_import::open_file);
                let Ok(profile) = read else { continue };
                let study = jitlens_analysis::Study::of(profile);
                let answer = jitlens_analysis::annotate::annotate(&study, &Default::default());
                if let Ok(answer) = answer {
                    assert_eq!(
                        answer.code.iter().map(|code| code.count).sum::<u64>(),
                        answer.total
                    );
                }
            }
        }
    }
}

#[test]
fn the_answer_keeps_to_the_schema() {
    let answer = jvm(&log(PID, EPOCH_MILLIS, MACH_CODE)).json("annotate run");
    crate::support::schema::assert_keeps_to_schema("annotate", &answer);
}

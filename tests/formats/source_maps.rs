//! Source maps, in V8's profiles and logs. The script and its map are from `esbuild --minify`.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, has_program};

const SOURCE: &str = "// Adds up.
function total(count: number): number {
  let sum = 0;

  for (let i = 0; i < count; i++)
    sum = (sum * 31 + i) % 1009;
  return sum;
}
console.log(total(3e7), total(1));
";
/// `total` is `o`, and its parameters start at offset 16.
const CODE: &str = "(()=>{function o(t){let e=0;for(let n=0;n<t;n++)e=(e*31+n)%1009;return e}\
                    console.log(o(3e7),o(1));})();";
const MAPPINGS: &str = "MACA,SAASA,EAAMC,EAAuB,CACpC,IAAIC,EAAM,EAEV,QAASC,EAAI,EAAGA,EAAIF,EAAOE,\
                        IACzBD,GAAOA,EAAM,GAAKC,GAAK,KACzB,OAAOD,CACT,CACA,QAAQ,IAAIF,EAAM,GAAG,\
                        EAAGA,EAAM,CAAC,CAAC";

fn map() -> Value {
    let names = ["total", "count", "sum", "i"];
    json!({ "version": 3, "sources": ["../src/a.ts"], "names": names, "mappings": MAPPINGS })
}

fn script(code: &str, url: &str) -> String {
    format!("{code}\n//# sourceMappingURL={url}\n")
}

/// A built project, and in `in` a CPU profile of it.
fn project() -> Scratch {
    let folder = Scratch::new()
        .and("src/a.ts", SOURCE)
        .and("dist/a.js", script(CODE, "a.js.map"))
        .and("dist/a.js.map", map().to_string());
    let profile = json!({ "nodes": [{
        "id": 1, "callFrame": call_frame(&folder), "hitCount": 3,
        "positionTicks": [{ "line": 1, "ticks": 3 }],
    }], "samples": [1, 1, 1] });
    folder.and("in", profile.to_string())
}

fn call_frame(folder: &Scratch) -> Value {
    let url = format!("file://{}", folder.path("dist/a.js").display());
    json!({ "functionName": "o", "url": url, "lineNumber": 0, "columnNumber": 16 })
}

/// The hottest line, as `NAME FILE:LINE`.
fn hottest(folder: &Scratch, words: &str) -> String {
    let row = &folder.json(&format!("top --by line {words}"))["functions"][0];
    let file = row["file"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap();
    format!("{} {file}:{}", row["name"].as_str().unwrap(), row["line"])
}

#[track_caller]
fn assert_not_followed(folder: &Scratch, reason: &str) {
    assert_eq!(hottest(folder, "in"), "o a.js:1");
    assert_has(&folder.json("top in")["notes"].to_string(), reason);
}

#[test]
fn a_minified_function_gets_its_name_and_its_start_but_no_line_is_guessed() {
    assert_eq!(hottest(&project(), "in"), "total a.ts:2");
    assert_eq!(hottest(&project(), "in --no-source-maps"), "o a.js:1");
}

#[test]
fn a_heap_profile_is_mapped_too() {
    let folder = project();
    let heap = json!({ "head": { "selfSize": 64, "callFrame": call_frame(&folder) } });
    assert_eq!(hottest(&folder.and("in", heap.to_string()), "in"), "total a.ts:2");
}

#[test]
fn a_map_may_be_inline_in_sections_or_webpacks() {
    let inline = format!("data:application/json,{}", map().to_string().replace('"', "%22"));
    let folder = project().and("dist/a.js.map", "").and("dist/a.js", script(CODE, &inline));
    assert_eq!(hottest(&folder, "in"), "total a.ts:2");

    let sections = json!({ "sections": [{ "offset": { "line": 0, "column": 0 }, "map": map() }] });
    assert_eq!(
        hottest(&project().and("dist/a.js.map", sections.to_string()), "in"),
        "total a.ts:2"
    );

    let webpacks = map().to_string().replace("../src", "webpack://shop/./src");
    let folder = project().and("dist/a.js.map", webpacks);
    assert_eq!(folder.json("top in")["functions"][0]["file"], json!(folder.path("src/a.ts")));
}

#[test]
fn nothing_stale_missing_or_damaged_gives_a_line() {
    let moved = script(&format!("'use strict';{CODE}"), "a.js.map");
    assert_not_followed(&project().and("dist/a.js", moved), "source map of");
    assert_not_followed(&project().and("dist/a.js", script(CODE, "gone.map")), "is missing");
    assert_not_followed(&project().and("src/a.ts", format!("\n{SOURCE}")), "has changed since");
    for (mappings, reason) in [(";;MACA,SAASA", "another build"), ("MCCA", "cannot be read")] {
        let other = map().to_string().replace(MAPPINGS, mappings);
        assert_not_followed(&project().and("dist/a.js.map", other), reason);
    }
}

#[test]
fn a_source_is_held_against_the_copy_in_its_map_whatever_its_line_ends() {
    let mut map = map();
    map["sourcesContent"] = json!([SOURCE]);
    let with =
        |source: String| project().and("dist/a.js.map", map.to_string()).and("src/a.ts", source);
    assert_eq!(hottest(&with(SOURCE.replace('\n', "\r\n")), "in"), "total a.ts:2");
    assert_not_followed(&with(SOURCE.replace("31", "37")), "has changed since");
}

#[test]
fn a_plain_tick_log_is_mapped_by_the_text_in_it_or_else_by_the_file() {
    let log = |folder: Scratch, text: Option<String>| {
        let path = folder.path("dist/a.js").display().to_string();
        let text = text.map_or(String::new(), |it| format!("script-source,7,{path},{it}\n"));
        let log = format!(
            "v8-version,11,3,244,8,-node.38,0\n{text}\
             code-creation,JS,13,20,0x2000,256,o {path}:1:17,0xbb,*\n\
             code-deopt,30,9,0x2000,-1,55,deopt-eager,<{path}:1:56>,overflow\n\
             tick,0x2010,100,0,0x0,0\n"
        );
        folder.and("in", log)
    };
    let by_file = log(project(), None);
    assert_eq!(hottest(&by_file, "in"), "total a.ts:2");
    assert_has(&by_file.json("compiles in --function total").to_string(), "a.ts:6");

    let text = script(CODE, "a.js.map").replace('\n', "\\n").replace(',', "\\x2C");
    assert_eq!(hottest(&log(project().and("dist/a.js", ""), Some(text)), "in"), "total a.ts:2");
}

#[test]
fn a_recording_has_the_running_line_and_keeps_it_after_the_next_build() {
    if !has_program("node") {
        return;
    }
    let folder = project();
    folder.text("record -o run -- node dist/a.js");
    let folder = folder.and("dist/a.js", "").and("dist/a.js.map", "").and("src/a.ts", "");
    assert_eq!(hottest(&folder, "run --focus ^total$"), "total a.ts:6");
}

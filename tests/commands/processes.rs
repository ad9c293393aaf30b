//! A recording's manifest: which process an answer is about, and the split of its CPU time.

use serde_json::{Value, json};

use crate::support::samples::read;
use crate::support::{Scratch, assert_has, column, fixture};

const MS: u64 = 1_000_000;

fn folder(processes: Value) -> Scratch {
    let manifest =
        json!({"jitlens_manifest": 1, "started_epoch_ns": XML_START, "processes": processes});
    Scratch::new().and("in/manifest.json", manifest.to_string())
}

/// When the JVM of `hotspot-xml/ticket.xml` started.
const XML_START: u64 = 1_798_210_884_689 * MS;

fn thread(id: u64, name: &str, cpu_ms: u64) -> Value {
    json!({"id": id, "name": name, "cpu_ns": cpu_ms * MS})
}

/// The activities that have any time, in milliseconds.
fn split_ms(scratch: &Scratch, flags: &str) -> Value {
    let split = scratch.json(&format!("split in {flags}"));
    let rows = split["activities"].as_array().unwrap();
    let sum: u64 = rows.iter().map(|row| row["value"].as_u64().unwrap()).sum();
    assert_eq!(split["total"], sum);
    let rows = rows.iter().filter(|row| row["value"] != 0);
    let ms = |row: &Value| json!((row["value"].as_u64().unwrap() + MS / 2) / MS);
    rows.map(|row| (row["name"].as_str().unwrap().to_owned(), ms(row))).collect()
}

/// Samples of `perf script -F +pid`, each of a process's first thread in one function.
fn perf(samples: &[(u64, &str)]) -> String {
    let mut text = String::new();
    for (index, (pid, function)) in samples.iter().enumerate() {
        text += &format!("app {pid}/{pid} 10.00{index}: 1000000 cpu-clock:\n");
        text += &format!("\t  4010 {function}+0x10 (/usr/bin/app)\n\n");
    }
    text
}

fn launcher_and_two_children() -> Scratch {
    let process = |pid: u64, title: &str, cpu_ms: u64| {
        json!({"pid": pid, "title": title, "command": [title, "--for", "pack"], "files": ["perf.txt"],
               "cpu_ns": cpu_ms * MS, "is_launcher": title == "make", "threads": [thread(pid, title, cpu_ms)]})
    };
    let samples = [(10, "plan"), (11, "parse"), (11, "parse"), (12, "squeeze")];
    folder(json!([process(10, "make", 900), process(11, "build", 200), process(12, "pack", 100)]))
        .and("in/perf.txt", perf(&samples))
}

#[test]
fn launchers_are_left_out_and_listed_last() {
    let scratch = launcher_and_two_children();
    assert_eq!(scratch.stacks("in --metric samples"), ["parse 2", "squeeze 1"]);
    let summary = scratch.json("in");
    assert_eq!(column(&summary["processes"], "title"), ["build", "pack", "make"]);
    assert_eq!(summary["processes"][2]["is_selected"], false);
    assert_eq!(
        scratch.json("top in")["notes"][0],
        "this is about processes 11 (build, 200 ms of CPU), 12 (pack, 100 ms of CPU), and not 10 \
         (make, 900 ms of CPU); `--process` picks others"
    );
    assert_eq!(split_ms(&scratch, ""), json!({"application": 300}));
}

#[test]
fn the_flag_picks_a_process_by_id_or_by_title() {
    let scratch = launcher_and_two_children();
    assert_eq!(scratch.stacks("in --metric samples --process 10"), ["plan 1"]);
    // Every command has the word, and only one title.
    assert_eq!(scratch.stacks("in --metric samples --process pack"), ["squeeze 1"]);
    assert_eq!(split_ms(&scratch, "--process make --process 12"), json!({"application": 1000}));
    assert_has(&scratch.error("top in --process 13"), "the processes are 11 (build");
    // perf's own text needs no manifest for it.
    assert_eq!(scratch.stacks("in/perf.txt --metric samples --process 11"), ["parse 2"]);
    assert_has(&Scratch::with("main 1\n").error("top in --process 1"), "does not record processes");
}

#[test]
fn a_report_keeps_the_processes_and_their_cpu_time() {
    let scratch = launcher_and_two_children();
    scratch.text("report in -o page.html");
    let page = Scratch::with(scratch.read("page.html"));
    assert_eq!(split_ms(&page, ""), json!({"application": 300}));
    assert_eq!(page.stacks("in --metric samples --process pack"), ["squeeze 1"]);
}

/// The fixture's 81 ticks are 28 of the application, 1 compiling, 15 loading and 37 in the runtime.
#[test]
fn a_node_is_counted_once_and_its_helper_threads_are_what_the_samples_missed() {
    let threads =
        [thread(7, "node", 810), thread(8, "node", 150), thread(9, "v8:ProfEvntProc", 40)];
    let node = json!({"pid": 7, "title": "tiny.js", "vm": "V8", "cpu_ns": 1000 * MS,
                      "files": ["v8.log", "perf.txt"], "threads": threads});
    let shell = json!({"pid": 6, "title": "sh", "is_launcher": true, "files": ["perf.txt"]});
    let scratch = folder(json!([node, shell]))
        .and("in/v8.log", fixture("v8-tick-log/node20.log"))
        .and("in/perf.txt", perf(&[(7, "uv_run"), (6, "execute")]));
    assert_eq!(scratch.json("top in")["total"], 81);
    assert_eq!(
        split_ms(&scratch, ""),
        json!({"application": 280, "compile": 10, "load": 150, "runtime": 370, "recorder": 40, "missed": 150})
    );
    assert_eq!(scratch.json("split in --metric samples")["total"], 81);
    assert_eq!(scratch.stacks("in --metric samples --process sh"), ["execute 1"]);
}

/// The helper queued for a core half of the time, so 200 ms on the clock are 100 ms of CPU time.
#[test]
fn the_compiling_on_a_nodes_helper_threads_is_estimated_from_its_wall_time() {
    let helper = json!({"id": 8, "name": "node", "cpu_ns": 150 * MS, "queued_ns": 150 * MS});
    let node = json!({"pid": 7, "title": "tiny.js", "vm": "V8", "cpu_ns": 960 * MS,
                      "background_compile_ns": 200 * MS, "files": ["v8.log"],
                      "threads": [thread(7, "node", 810), helper]});
    let scratch = folder(json!([node])).and("in/v8.log", fixture("v8-tick-log/node20.log"));
    assert_eq!(
        split_ms(&scratch, ""),
        json!({"application": 280, "compile": 110, "load": 150, "runtime": 370, "missed": 50})
    );
}

#[test]
fn doctor_counts_the_compiling_that_a_nodes_samples_cannot_see() {
    let node = json!({"pid": 7, "title": "tiny.js", "vm": "V8", "cpu_ns": 1600 * MS,
                      "background_compile_ns": 790 * MS, "files": ["v8.log"],
                      "threads": [thread(7, "node", 810), thread(8, "node", 790)]});
    let scratch = folder(json!([node])).and("in/v8.log", fixture("v8-tick-log/node20.log"));
    assert_has(&scratch.text("doctor in"), "compiling takes 50.0% of the time");
}

/// The fixture has 40 samples of its main thread, at 5 ms.
#[test]
fn jfrs_samples_stand_only_for_the_time_that_they_saw() {
    let jfr = fixture("jfr/jdk17.jfr.zst");
    let profile = read(&jfr).unwrap();
    let main = profile.threads.values().find(|it| &profile.strings[it.name] == "main").unwrap();
    let mut program = thread(main.id.unwrap() as u64, "java", 2500);
    program["recorder_cpu_ns"] = json!(500 * MS);
    let threads = [program, thread(2, "C2 CompilerThre", 300), thread(3, "JFR Periodic Ta", 20)];
    let jvm = json!({"pid": 1, "vm": "HotSpot", "cpu_ns": 2820 * MS, "files": ["a.jfr"], "threads": threads});
    let scratch = folder(json!([jvm])).and("in/a.jfr", jfr);

    let split = split_ms(&scratch, "");
    let [seen, missed] = ["application", "missed"].map(|name| split[name].as_u64().unwrap());
    assert!((200..=250).contains(&seen), "{split}");
    assert_eq!(
        json!([seen + missed, split["compile"], split["recorder"]]),
        json!([2000, 300, 520])
    );
    assert_has(&scratch.text("top in"), "note: the samples miss 7");
    // A limit leaves the recorder out: 300 of 2,300 ms.
    assert_eq!(scratch.run("check in --max compile=12%").status, Some(1));
    assert_eq!(scratch.run("check in --max compile=14%").status, Some(0));
    assert_has(&scratch.error("check in --max application=50%"), "missed");
}

/// The log's nine compilations end at 160, 165, 183, 190, 200, 201, 202, 209 and 211 ms.
#[test]
fn compilations_before_the_program_began_and_after_it_ended_are_the_recorders() {
    let jvm = json!({"pid": 15193, "vm": "HotSpot", "files": ["jit.xml"], "start_ns": 0, "wall_ns": 300 * MS,
                     "recorder_ready_ns": 185 * MS, "recorder_ending_ns": 205 * MS});
    let scratch = folder(json!([jvm])).and("in/jit.xml", fixture("hotspot-xml/ticket.xml"));
    let compiles = scratch.json("compiles in");
    assert_eq!(compiles["compiled"], 4);
    assert_eq!(
        compiles["notes"],
        json!(["5 compilations were for the recorder, and are left out"])
    );
    assert_eq!(scratch.json("compiles in/jit.xml")["compiled"], 9);
}

/// Loading is 110 ms of wall time, of which 2,000 parts in 2,200 were on a core.
#[test]
fn with_no_samples_the_split_goes_by_threads_and_waiting_stands_beside_it() {
    let scratch = Scratch::of("manifest/model-written.json");
    assert_eq!(
        split_ms(&scratch, ""),
        json!({"application": 900, "load": 100, "compile": 600, "gc": 300, "runtime": 100})
    );
    assert_has(
        &scratch.text("in"),
        "ran for 1.00 s, queued for a core for 200 ms and waited for 300 ms",
    );
}

#[test]
fn a_cut_manifest_is_a_loss_and_the_other_files_still_open() {
    let scratch = launcher_and_two_children();
    let manifest = scratch.read("in/manifest.json");
    let scratch = scratch.and("in/manifest.json", &manifest[..60]);
    assert_eq!(scratch.losses(), ["cut"]);
    assert_eq!(scratch.json("top in --metric samples")["total"], 4);
}

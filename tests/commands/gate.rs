//! `diff` and `check --baseline` on recordings, and the ways in which a gate could be fooled.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, column, fixture, has_program};

const MS: f64 = 1e6;

/// A run of a command: its stacks in milliseconds, and what its manifest says.
#[derive(Clone)]
struct Recording {
    stacks: Vec<(String, f64)>,
    /// The megabytes that functions under `main` allocate.
    allocated: Vec<(&'static str, u64)>,
    waiting: f64,
    queued: f64,
    probe: f64,
    manifest: Value,
}

fn recording(stacks: &[(&str, f64)]) -> Recording {
    let stacks = stacks.iter().map(|&(stack, ms)| (stack.to_owned(), ms)).collect();
    Recording {
        stacks,
        allocated: Vec::new(),
        waiting: 0.0,
        queued: 0.0,
        probe: 1.0,
        manifest: json!({}),
    }
}

fn shop(price: f64, parse: f64) -> Recording {
    recording(&[
        ("shop/Main.main;shop/Cart.price", price),
        ("shop/Main.main;shop/Cart.parse", parse),
    ])
}

impl Recording {
    fn times(mut self, factor: f64) -> Self {
        self.stacks.iter_mut().for_each(|(_, ms)| *ms *= factor);
        self
    }

    fn with(self, manifest: Value) -> Self {
        Self { manifest, ..self }
    }

    /// With a sample for each megabyte.
    fn heap_profile(&self) -> String {
        let node = |id: usize, name: &str, megabytes: u64, children: Value| {
            let url = if id == 1 { "" } else { "/a.js" };
            let frame = json!({"functionName": name, "scriptId": "0", "url": url, "lineNumber": 0, "columnNumber": 0});
            json!({"callFrame": frame, "selfSize": megabytes << 20, "id": id, "children": children})
        };
        let (mut nodes, mut samples) = (Vec::new(), Vec::new());
        for (id, &(name, megabytes)) in (3..).zip(&self.allocated) {
            nodes.push(node(id, name, megabytes, json!([])));
            samples.extend((0..megabytes).map(|_| json!({"size": 1 << 20, "nodeId": id})));
        }
        let head = node(1, "(root)", 0, json!([node(2, "main", 0, json!(nodes))]));
        json!({"head": head, "samples": samples, "includesCollected": 1}).to_string()
    }

    fn write(&self, mut scratch: Scratch, folder: &str) -> Scratch {
        let mut files = vec!["stacks"];
        if !self.allocated.is_empty() {
            files.push("heap");
            scratch = scratch.and(&format!("{folder}/heap"), self.heap_profile());
        }
        let cpu: f64 = self.stacks.iter().map(|(_, ms)| ms).sum();
        let ns = |ms: f64| (ms * MS) as u64;
        let thread = json!({"id": 7, "name": "main", "cpu_ns": ns(cpu), "queued_ns": ns(self.queued),
                            "probe_ns": (self.probe * 7000.0) as u64, "quiet_probe_ns": 7000});
        let process = json!({"pid": 7, "title": "Main", "cpu_ns": ns(cpu), "files": files, "threads": [thread]});
        let mut manifest = json!({"exit_status": 0, "cpu_ns": ns(cpu), "processes": [process],
                                  "wall_ns": ns(cpu + self.waiting + self.queued)});
        for (key, value) in self.manifest.as_object().unwrap() {
            manifest[key] = value.clone();
        }
        // The mark comes first.
        let manifest = manifest.to_string().replacen('{', "{\"jitlens_manifest\": 1, ", 1);
        let lines = self.stacks.iter().map(|(stack, ms)| format!("{stack} {}\n", ms.round()));
        scratch
            .and(&format!("{folder}/manifest.json"), manifest)
            .and(&format!("{folder}/stacks"), lines.collect::<String>())
    }
}

/// Three runs that differ by a percent or two.
fn three(run: Recording) -> Vec<Recording> {
    [1.0, 1.013, 0.989].map(|factor| run.clone().times(factor)).into()
}

fn sides(old: Vec<Recording>, new: Vec<Recording>) -> Scratch {
    let mut scratch = Scratch::new();
    for (side, runs) in [("old", old), ("new", new)] {
        for (number, run) in runs.iter().enumerate() {
            scratch = run.write(scratch, &format!("{side}/run-{number}"));
        }
    }
    scratch
}

fn gate(scratch: &Scratch) -> i32 {
    scratch.run("check new --baseline old").status.unwrap()
}

fn changed(rows: &Value) -> Vec<String> {
    let rows = rows.as_array().unwrap().iter().filter(|row| row["significant"] == true);
    column(&rows.cloned().collect(), "name")
}

#[test]
fn a_quarter_more_work_in_one_function_fails_whatever_its_share() {
    for share in [0.15, 0.5, 0.95, 1.0] {
        let (price, parse) = (3000.0 * share, 3000.0 * (1.0 - share));
        let scratch = sides(three(shop(price, parse)), three(shop(price * 1.25, parse)));
        assert_eq!(gate(&scratch), 1, "{share}");
        assert_eq!(
            changed(&scratch.json("diff old new")["functions"]),
            ["shop/Cart.price"],
            "{share}"
        );
        assert_eq!(scratch.run("check old --baseline new").status, Some(0), "{share}");
    }
    assert_eq!(gate(&sides(three(shop(2000.0, 1000.0)), three(shop(2030.0, 1010.0)))), 0);
}

#[test]
fn a_new_function_fails_however_much_it_varies() {
    let with = |audit: f64| {
        let mut run = shop(3000.0 - audit / 2.0, 1000.0);
        run.stacks.push(("shop/Main.main;shop/Log.audit".to_owned(), audit));
        run
    };
    let scratch = sides(three(shop(3000.0, 1000.0)), [120.0, 420.0, 260.0].map(with).into());
    assert_eq!(changed(&scratch.json("diff old new")["functions"]), ["shop/Log.audit"]);
    assert_eq!(gate(&scratch), 1);
}

#[test]
fn a_small_function_that_was_inlined_before_is_no_regression() {
    let mut called = shop(2930.0, 1000.0);
    called.stacks.push(("shop/Main.main;shop/Cart.price;shop/Cart.round".to_owned(), 70.0));
    assert_eq!(gate(&sides(three(shop(3000.0, 1000.0)), three(called))), 0);
}

#[test]
fn many_small_new_calls_under_a_large_function_fail() {
    let mut calling = shop(1500.0, 6000.0);
    let call = |number| (format!("shop/Main.main;shop/Cart.price;shop/Rule.check{number}"), 15.0);
    calling.stacks.extend((0..40).map(call));
    let scratch = sides(three(shop(1500.0, 6000.0)), three(calling));
    assert_has(
        &scratch.run("check new --baseline old").stdout,
        "`shop/Cart.price`, with what it calls",
    );
}

#[test]
fn the_first_line_says_how_much_slower_or_faster() {
    let scratch = sides(three(shop(1000.0, 1000.0)), three(shop(2600.0, 1000.0)));
    assert!(scratch.text("diff old new").starts_with("1.8 times slower (1.7 to 1.9)\n"));
    assert!(scratch.text("diff new old").starts_with("1.8 times faster (1.7 to 1.9)\n"));
    assert!(scratch.text("diff old old").starts_with("No change beyond noise"));
    let diff = scratch.json("diff old new");
    assert_eq!((&diff["runs"], &diff["work"]), (&json!([3, 3]), &json!("same")));
}

#[test]
fn a_speed_up_is_one_though_the_samples_missed_the_slow_code() {
    let slow =
        shop(16000.0, 0.0).write(Scratch::new(), "old").and("old/stacks", "shop/Cart.price 61\n");
    let scratch = shop(1000.0, 0.0).write(slow, "new");
    assert!(scratch.text("diff old new").starts_with("16 times faster"));
    assert_eq!(scratch.json("diff old new")["total"]["effect"], -15.0 / 16.0);
    assert_eq!([gate(&scratch), scratch.run("check old --baseline new").status.unwrap()], [0, 1]);
}

#[test]
fn a_library_call_is_charged_to_the_users_function() {
    let run = |ms| {
        recording(&[("shop/Cart.parse;java/lang/String.split", ms), ("shop/Cart.price", 2000.0)])
    };
    let diff = sides(three(run(800.0)), three(run(1200.0))).json("diff old new");
    assert_eq!(changed(&diff["functions"]), ["shop/Cart.parse"]);
    assert_eq!(diff["totals"], json!([]));
}

#[test]
fn a_slowdown_spread_over_many_callees_is_put_down_to_their_caller() {
    let run = |each: f64| {
        let mut run = recording(&[("main;price", 2000.0)]);
        run.stacks.extend((0..100).map(|leaf| (format!("main;handle;render;part{leaf}"), each)));
        run
    };
    let scratch = sides(three(run(10.0)), three(run(13.0)));
    let diff = scratch.json("diff old new");
    assert!(changed(&diff["functions"]).is_empty());
    assert_eq!(changed(&diff["totals"]), ["render"]);
    assert_has(&scratch.run("check new --baseline old").stdout, "`render`, with what it calls");
}

#[test]
fn time_that_moves_into_an_inlining_caller_is_no_regression() {
    let run = |outer, inner| {
        recording(&[("main;outer", outer), ("main;outer;inner", inner), ("main;other", 1500.0)])
    };
    let scratch = sides(three(run(300.0, 1200.0)), three(run(1400.0, 100.0)));
    assert_eq!([gate(&scratch), scratch.run("check old --baseline new").status.unwrap()], [0, 0]);
}

#[test]
fn time_that_moves_into_a_caller_several_calls_away_is_no_regression() {
    let run = |outer, inner| {
        let deep = "main;outer;rule;choice;inner";
        recording(&[("main;outer", outer), (deep, inner), ("main;other", 1500.0)])
    };
    assert_eq!(gate(&sides(three(run(1400.0, 100.0)), three(run(300.0, 1200.0)))), 0);
}

#[test]
fn time_that_moves_up_from_many_callees_is_no_regression() {
    let side = |own: f64, each: f64| {
        let mut run = recording(&[("Main.main;Main.split", own), ("Main.main;Main.sort", 2500.0)]);
        let callees =
            (0..20).map(|it| (format!("Main.main;Main.split;Words.next;Words.rule{it}"), each));
        run.stacks.extend(callees);
        three(run)
    };
    assert_eq!(gate(&sides(side(10.0, 100.0), side(510.0, 75.0))), 0);
    assert_eq!(gate(&sides(side(10.0, 100.0), side(510.0, 100.0))), 1);
}

#[test]
fn a_mean_of_bytes_has_its_unit() {
    let runs = || {
        [2000, 2000, 2001]
            .map(|it| Recording { allocated: vec![("price", it)], ..shop(900.0, 100.0) })
            .into()
    };
    assert_has(
        &sides(runs(), runs()).text("diff old new --metric alloc"),
        "from 1.95 GiB to 1.95 GiB",
    );
}

#[test]
fn a_slower_machine_is_allowed_for_and_a_faster_one_hides_nothing() {
    let on_machine = |run: Recording, probes: [f64; 3]| {
        probes.map(|probe| Recording { probe, ..run.clone().times(probe.powf(0.8)) }).into()
    };
    let (quiet, crowded) = ([1.0, 1.2, 1.05], [1.5, 1.4, 1.7]);
    let same =
        sides(on_machine(shop(2900.0, 100.0), quiet), on_machine(shop(2900.0, 100.0), crowded));
    assert_eq!(gate(&same), 0);
    assert_has(&same.text("diff old new"), "The machine was slower after");
    let slower =
        sides(on_machine(shop(2900.0, 100.0), crowded), on_machine(shop(3700.0, 100.0), quiet));
    assert_eq!(gate(&slower), 1);
    assert_has(&slower.run("check new --baseline old").stdout, "on a faster machine, which adds");
}

#[test]
fn a_run_with_a_busy_neighbour_counts_for_less() {
    // The probe accounts for only half of what the neighbour cost.
    let side = |price: f64| {
        let mut runs = three(shop(price, 100.0));
        runs[0] = Recording { probe: 1.2, ..runs[0].clone().times(1.3) };
        runs
    };
    assert_eq!(gate(&sides(three(shop(2900.0, 100.0)), side(2900.0))), 0);
    assert_eq!(gate(&sides(side(2900.0), three(shop(3200.0, 100.0)))), 1);

    let crowded = three(Recording { probe: 1.1, ..shop(2900.0, 100.0).times(1.16) });
    assert_eq!(gate(&sides(three(shop(2900.0, 100.0)), crowded)), 0);
    let crowded = |price| three(Recording { probe: 1.6, ..shop(price, 0.0).times(1.5) });
    assert_eq!(gate(&sides(crowded(3000.0), crowded(3750.0))), 1);
}

#[test]
fn neighbours_hide_nothing_in_a_program_that_does_not_feel_them() {
    let side = |price: f64, probes: [f64; 3]| {
        probes.map(|probe| Recording { probe, ..shop(price, 0.0) }).into()
    };
    let scratch = sides(side(2600.0, [1.8, 1.15, 1.12]), side(2860.0, [1.25, 1.31, 1.34]));
    assert_eq!(gate(&scratch), 1);
}

/// `parse` allocates, and `price` is arithmetic.
fn allocating(parse: f64, price: f64, megabytes: u64) -> Recording {
    let stacks = [("parse", parse), ("price", price), ("print", 1000.0)]
        .map(|(name, ms)| (format!("JS:*main /a.js:1:1;JS:*{name} /a.js:1:1"), ms));
    let allocated = vec![("parse", megabytes), ("print", 500)];
    Recording { stacks: stacks.into(), allocated, ..recording(&[]) }
}

#[test]
fn a_function_that_also_allocates_more_needs_less_evidence_of_time() {
    let with = |parse, megabytes| {
        sides(three(allocating(2000.0, 1000.0, 2000)), three(allocating(parse, 1000.0, megabytes)))
    };
    let more_work = with(2170.0, 2300);
    assert_has(&more_work.run("check new --baseline old").stdout, "`parse` went from");
    assert_has(
        &more_work.text("diff old new"),
        "`parse` could be noise, but it also allocates more",
    );
    assert_has(&more_work.text("diff new old"), "but it also allocates less");
    // The same times with the same bytes, and the same bytes at no cost.
    assert_eq!([gate(&with(2170.0, 2000)), gate(&with(2020.0, 2300))], [0, 0]);
    assert_eq!(gate(&with(2500.0, 2000)), 1);
}

/// `print` allocates far more than `parse`.
fn beside_many_bytes(parse: f64, megabytes: u64, of_print: u64) -> Recording {
    // The smallest weight tells what a sample stands for.
    let allocated = vec![("parse", megabytes), ("price", 1), ("print", of_print)];
    Recording { allocated, ..allocating(parse, 1000.0, 0) }
}

#[test]
fn bytes_count_also_beside_a_function_that_allocates_far_more() {
    let side = |parse, megabytes, of_print| three(beside_many_bytes(parse, megabytes, of_print));
    let with = |megabytes| sides(side(2000.0, 400, 9000), side(2170.0, megabytes, 8920));
    assert_eq!([gate(&with(500)), gate(&with(400))], [1, 0]);
}

#[test]
fn weak_evidence_of_bytes_needs_more_of_time() {
    let side = |parse: f64, megabytes| {
        [0.0, 120.0, -120.0].map(|off| beside_many_bytes(parse + off, megabytes, 9000)).into()
    };
    let with = |parse, megabytes| gate(&sides(side(2000.0, 400), side(parse, megabytes)));
    assert_eq!([with(2140.0, 500), with(2140.0, 437)], [1, 0]);
    assert_eq!([with(2250.0, 437), with(2250.0, 400)], [1, 0]);
}

#[test]
fn much_compiling_hides_no_function_that_does_more_work() {
    let side = |parse, megabytes| {
        let mut run = allocating(parse, 1000.0, megabytes);
        run.stacks.push(("v8::internal::compiler::PipelineImpl::OptimizeGraph".into(), 6000.0));
        three(run)
    };
    let scratch = sides(side(2000.0, 2000), side(2200.0, 2300));
    assert_has(&scratch.run("check new --baseline old").stdout, "`parse` went from");
}

#[test]
fn more_arithmetic_fails_while_neighbours_slow_the_rest() {
    let side = |price: f64, probes: [f64; 3]| {
        let run =
            |probe: f64| Recording { probe, ..allocating(2000.0 * probe * probe, price, 2000) };
        Vec::from(probes.map(run))
    };
    let (quiet, crowded) = ([1.0, 1.1, 1.3], [1.05, 1.4, 1.3]);
    let slower = sides(side(1000.0, quiet), side(1250.0, crowded));
    assert_eq!(changed(&slower.json("diff old new")["functions"]), ["price"]);
    let same = sides(side(1000.0, quiet), side(1000.0, crowded));
    assert_eq!([gate(&same), same.run("check old --baseline new").status.unwrap()], [0, 0]);
}

fn with_collecting(price: f64, collecting: f64) -> Recording {
    recording(&[("shop/Cart.price_[j]", price), ("G1ParScanThreadState::trim_queue", collecting)])
}

#[test]
fn a_collector_that_varies_hides_no_slower_function() {
    let side = |price| [100.0, 900.0, 300.0].map(|it| with_collecting(price, it)).into();
    let scratch = sides(side(3000.0), side(3300.0));
    assert_eq!(changed(&scratch.json("diff old new")["functions"]), ["shop/Cart.price"]);
}

fn gate_on_collecting(before: f64, after: f64) -> i32 {
    gate(&sides(three(with_collecting(9000.0, before)), three(with_collecting(9000.0, after))))
}

#[test]
fn a_collector_must_move_as_much_as_a_function() {
    assert_eq!([220.0, 380.0].map(|after| gate_on_collecting(100.0, after)), [0, 1]);
}

#[test]
fn the_collectors_luck_fails_nothing_but_twice_the_collecting_does() {
    assert_eq!([1250.0, 1700.0].map(|after| gate_on_collecting(850.0, after)), [0, 1]);
}

#[test]
fn the_compilers_luck_fails_nothing_but_twice_the_compiling_does() {
    let side = |compiling| {
        three(recording(&[
            ("shop/Cart.price_[j]", 3000.0),
            ("C2Compiler::compile_method", compiling),
        ]))
    };
    let lucky = sides(side(3000.0), side(4300.0));
    assert_eq!(gate(&lucky), 0);
    let cpu = &lucky.json("diff old new")["time"]["cpu"];
    assert!(cpu["low"].as_f64() > Some(1.0) && cpu["significant"] == false, "{cpu}");
    let held_up = side(4000.0).into_iter().map(|run| Recording { waiting: 250.0, ..run });
    assert_eq!(gate(&sides(side(3000.0), held_up.collect())), 0);
    let twice = sides(side(3000.0), side(6000.0)).run("check new --baseline old");
    assert_eq!(twice.status, Some(1));
    assert_has(&twice.stdout, "`[compile, outside your code]` went");
}

#[test]
fn a_few_samples_prove_nothing_though_they_are_all_of_the_functions() {
    let side = |price| three(with_collecting(price, 3000.0));
    assert_eq!(gate(&sides(side(150.0), side(170.0))), 0);
}

#[test]
fn more_waiting_fails_unless_it_is_for_a_free_core() {
    let base = || three(shop(2000.0, 1000.0));
    let sleeping = sides(base(), three(Recording { waiting: 2000.0, ..shop(2000.0, 1000.0) }));
    assert_has(&sleeping.run("check new --baseline old").stdout, "the run waits more");
    let crowded = sides(base(), three(Recording { queued: 2000.0, ..shop(2000.0, 1000.0) }));
    assert_has(&crowded.text("check new --baseline old"), "waited longer for a free core");
}

#[test]
fn windows_are_compared_by_shares_and_say_so() {
    let window = |length| three(shop(2000.0, 1000.0).times(length).with(json!({"mode": "attach"})));
    let scratch = sides(window(1.0), window(2.0));
    assert_has(&scratch.text("check new --baseline old"), "so shares are compared");
    assert_eq!(scratch.json("diff old new")["time"], Value::Null);
    assert_eq!(scratch.run("check new --baseline old --work same").status, Some(1));
}

#[test]
fn a_run_that_failed_or_is_far_too_short_passes_nothing() {
    let good = || shop(2000.0, 1000.0);
    let cases = [
        (good().with(json!({"exit_status": 1})), "failed with status 1"),
        (good().with(json!({"exit_status": null, "signal": 9})), "ended by signal 9"),
        (good().with(json!({"interrupted": true})), "was interrupted"),
        (good().times(0.1), "only 10.0% as long"),
    ];
    for (bad, reason) in cases {
        let scratch = sides(three(good()), vec![good(), bad, good()]);
        assert_has(&scratch.error("check new --baseline old"), reason);
        assert_has(&scratch.error("check old --baseline new"), reason);
        assert_has(&scratch.error("check new --max self:price=90%"), "run-1");
        assert_has(&scratch.text("diff old new"), "cannot be compared fairly");
    }
    let lints = sides(three(good()), three(good().with(json!({"exit_status": 1}))));
    lints.text("check new --baseline old --ignore-failure");
}

#[test]
fn runs_that_look_slower_and_vary_too_much_do_not_pass() {
    let runs = |lengths: [f64; 3]| lengths.map(|it| shop(2000.0, 1000.0).times(it)).into();
    let scratch = sides(runs([1.0, 1.6, 0.8]), runs([1.1, 2.4, 1.6]));
    assert_has(&scratch.error("check new --baseline old"), "vary too much");
}

#[test]
fn findings_that_are_new_or_gone_are_listed() {
    let log = "    10    1       4       A::f (30 bytes)\n";
    let full = "OpenJDK 64-Bit Server VM warning: CodeCache is full. Compiler has been disabled.\n";
    let scratch = Scratch::new().and("old", log).and("new", format!("{log}{full}"));
    assert_eq!(
        column(&scratch.json("diff old new")["findings"]["new"], "kind"),
        ["code-cache-full"]
    );
    assert_has(&scratch.text("diff new old"), "gone: code-cache-full");
    assert_eq!(scratch.json("diff new new")["findings"], json!({"new": [], "gone": []}));
}

#[test]
fn without_a_manifest_a_function_that_holds_nearly_everything_can_still_regress() {
    let profile =
        |hot: u32, rest: u32| format!("main;hot {hot}\nmain;b {rest}\nmain;c {}\n", rest + 3);
    let status = |old: String, new: String| gate(&Scratch::new().and("old", old).and("new", new));
    assert_eq!(status(profile(951, 20), profile(9507, 20)), 1);
    assert_eq!(status(profile(9507, 20), profile(951, 20)), 0);
    // In a longer window the rest grows too.
    assert_eq!(status(profile(951, 20), profile(9507, 203)), 0);
}

#[test]
fn a_cut_or_tiny_profile_passes_nothing() {
    let whole = fixture("folded/service.folded");
    let scratch = Scratch::new()
        .and("old", &whole)
        .and("cut", &whole[..whole.len() - 20])
        .and("tiny", "main;start 5\n");
    for (words, reason) in [
        ("cut --baseline old --max growth=10%", "cut short"),
        ("old --baseline cut", "cut short"),
        ("cut --max gc=90%", "cut short"),
        ("old old tiny --baseline old old old", "as long as another"),
        ("tiny --baseline old", "only 5 samples"),
        ("old --rule db=nosuch --max db=10%", "matches no sample"),
    ] {
        assert_has(&scratch.error(&format!("check {words}")), reason);
    }
    let markdown = scratch.text("diff cut old --markdown");
    assert_has(&markdown, "cut is cut short");
    assert_has(&markdown, "warning");
}

#[test]
fn record_makes_the_runs_of_a_side() {
    if !has_program("node") {
        return;
    }
    let script =
        "require('fs').appendFileSync('log', 'ran '); process.exitCode = +process.argv[2];";
    let scratch = Scratch::new().and("app.js", script);
    scratch.text("record --runs 2 --prepare printf␣'prepared␣'>>log -o old -- node app.js 0");
    assert_eq!(scratch.read("log"), b"prepared ran prepared ran ");
    assert_has(&scratch.text("record --runs 2 -o new -- node app.js 3"), "status 3 in 2 of 2 runs");
    let diff = scratch.json("diff old old");
    assert_eq!((&diff["runs"], &diff["time"]["cpu"]["ratio"]), (&json!([2, 2]), &json!(1.0)));
    assert_has(&scratch.error("check new --baseline old"), "failed with status 3");
    assert_has(&scratch.error("record --prepare false -- node app.js 0"), "`--prepare` failed");
}

#[test]
fn a_finding_is_not_gone_because_the_rest_of_the_program_got_slower() {
    let profile =
        |work, gc| format!("Shop.work_[j] {work}\nG1ParScanThreadState::trim_queue {gc}\n");
    let scratch = Scratch::new()
        .and("old", profile(3000, 1000))
        .and("slower", profile(9000, 1000))
        .and("mended", profile(3000, 100));
    let gone = |side| {
        column(&scratch.json(&format!("diff old {side} --work same"))["findings"]["gone"], "kind")
    };
    assert_eq!(gone("mended"), ["gc-heavy"]);
    assert!(gone("slower").is_empty());
}

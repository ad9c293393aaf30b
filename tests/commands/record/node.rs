//! Nodes, however they are started.

use super::*;
use crate::support::{assert_has, has_program, has_time_for};

#[test]
fn node_keeps_its_streams_and_options_and_its_deoptimisations_stay_out_of_them() {
    if !has_program("node") {
        return;
    }
    let program = "
        const cases = Array.from({length: 14}, (_, k) => `if (mode === ${k}) return \
                   x.f${k};`).join('');
        const fickle = eval(`(function fickle(mode, x) { ${cases} })`);
        const optimise = eval('(f, mode) => { %PrepareFunctionForOptimization(f); f(mode, {}); \
                   f(mode, {}); %OptimizeFunctionOnNextCall(f); f(mode, {}); }');
        for (let mode = 0; mode < 14; mode++) optimise(fickle, mode);
        process.stdout.write(process.title + ' ' + require('fs').readFileSync(0) + ' ' + \
                   process.argv[2]);
        process.exitCode = 4;";
    let folder = Scratch::new().and("app.js", program);
    let mut command =
        folder.command("--json record -o 100%p,␣sure -- node --allow-natives-syntax app.js $HOME;");
    command.env("NODE_OPTIONS", "--title=mine");
    let run = Run::of(command, b"typed");
    assert_eq!(
        (run.stdout.lines().next(), summary(&run)["exit_status"].as_i64()),
        (Some("mine typed $HOME;"), Some(4))
    );
    assert_eq!(findings(&folder, "100%p,␣sure"), ["fickle"]);
}

#[test]
fn node_18_gets_only_the_flags_that_it_knows_and_leaves_no_source_text() {
    if !has_program("node18") {
        return;
    }
    let program = "(function spin() { while (process.cpuUsage().user < 3e5); })(); // hunter2";
    let folder = Scratch::new().and("app.js", program);
    let mut ask = std::process::Command::new("node18");
    ask.args(["-p", "process.execPath"]);
    let node = Run::of(ask, b"").stdout.trim().replace(' ', "␣");
    for (name, flag) in [("full", ""), ("light", "--light")] {
        let text = folder.text(&format!("record {flag} -o {name} -- {node} app.js"));
        assert_has(&text, "Node 18.");
        assert_has(&folder.text(&format!("top {name} --by own -n 3")), "spin");
        for file in std::fs::read_dir(folder.path(name)).unwrap() {
            let bytes = std::fs::read(file.unwrap().path()).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains("hunter2"));
        }
    }

    let late = "const fs = require('fs'); fs.writeFileSync('up', '');
        setInterval(() => fs.existsSync('late/manifest.json') && process.exit(), 50);";
    let starter = "require('child_process').spawn(process.execPath, ['late.js']).unref();
        setInterval(() => require('fs').existsSync('up') && process.exit(), 50);";
    let folder = folder.and("late.js", late).and("starter.js", starter);
    let mut command = folder.command(&format!("record -o late -- {node} starter.js"));
    command.env("TMPDIR", folder.path("."));
    Run::of(command, b"");
    let manifest = std::fs::read_to_string(folder.path("late/manifest.json")).unwrap();
    assert_has(&manifest, "Its log holds the source of its scripts");
}

#[test]
fn the_manifest_has_the_time_of_background_compiling_and_none_of_the_added_flags() {
    if !has_time_for("node") {
        return;
    }
    let program = "function work(n) { let x = 0; for (let i = 0; i < n; i++) x ^= i; return x; }
        while (process.cpuUsage().user < 800000) work(100);
        if (!process.send) require('child_process').fork('child.js');";
    let folder = Scratch::new().and("app.js", program).and("child.js", program);
    folder.text("record -o run -- node app.js");
    for title in ["app.js", "child.js"] {
        let node = process(&folder, title);
        assert!(node["background_compile_ns"].as_u64() > Some(0), "{node}");
        assert_eq!(node["command"].as_array().unwrap().len(), 2, "{node}");
    }
}

#[test]
fn the_users_own_sampling_interval_wins() {
    if !has_program("node") {
        return;
    }
    let folder = Scratch::new().and("app.js", "");
    folder.text("record -o run -- node --prof-sampling-interval=1000 app.js");
    let log = process(&folder, "app.js")["files"][0].as_str().unwrap().to_owned();
    let log = std::fs::read_to_string(folder.path("run").join(log)).unwrap();
    assert_has(&log, "profiler,begin,1000");
}

#[test]
fn workers_and_forked_children_each_have_a_log_and_runs_never_share_a_folder() {
    if !has_program("node") {
        return;
    }
    let program = "const threads = require('worker_threads');
        if (threads.isMainThread && !process.send) {
            new threads.Worker(__filename).on('exit', () => new threads.Worker(__filename));
            require('child_process').fork(__filename, {cwd: '..'});
        }";
    let folder = Scratch::new().and("app.js", program);
    assert_eq!(summary(&folder.run("--json record -- node app.js"))["folder"], "jitlens-1");
    assert_has(
        &folder.text("record -- node -e 0"),
        "exited with status 0. Its recording is in jitlens-2",
    );
    assert_eq!((files(&folder, "jitlens-1").len(), files(&folder, "jitlens-2").len()), (5, 2));
    assert_has(&folder.error("record -o jitlens-1 -- node app.js"), "not an empty folder");
    // A healthy run has no finding, and its lack of deoptimisations is known.
    assert!(findings(&folder, "jitlens-2").is_empty());
    assert!(
        !column(&folder.json("doctor jitlens-2")["unchecked"], "kind")
            .contains(&"deopt-loop".to_owned())
    );
}

#[cfg(target_os = "linux")]
#[test]
fn npm_run_and_npx_reach_a_shebang_and_are_not_sampled_themselves() {
    if !has_program("npm") {
        return;
    }
    for command in ["npm run go", "npx --offline tool"] {
        let folder = Scratch::new().and("package.json", r#"{"scripts": {"go": "cd / && tool"}}"#);
        let tool = format!("#!/usr/bin/env node\n{}", spin_js("work"));
        let folder = with_executable(folder, "node_modules/.bin/tool", &tool);
        let mut record = folder.command(&format!("record -o run -- {command}"));
        record.env("npm_config_update_notifier", "false").env("npm_config_cache", folder.path("c"));
        assert_eq!(Run::of(record, b"").stderr, "");
        assert_sampled(&folder, "work");
        let launcher = process(&folder, &command[..3]);
        assert_eq!(
            (&launcher["is_launcher"], &launcher["files"]),
            (&true.into(), &serde_json::json!([]))
        );
        assert_has(&process(&folder, "tool")["files"].to_string(), "isolate-");
    }
}

#[cfg(unix)]
#[test]
fn every_way_to_start_a_child_is_followed_and_no_child_sees_the_flags() {
    if !has_time_for("node") {
        return;
    }
    let program = "const child = require('child_process'), node = process.execPath;
        const stdio = 'inherit';
        child.spawnSync(node, ['a.js'], {stdio, env: {}});
        child.execFileSync(node, ['b.js'], {stdio});
        child.execSync(`'${node}' c.js`, {stdio});
        child.spawn(node, ['d.js'], {stdio}).on('exit', () => child.fork('e.js', {execArgv: []}));";
    let mut folder = Scratch::new().and("app.js", program);
    for name in ["a", "b", "c", "d", "e"] {
        let text = format!("{} console.log(process.execArgv);", spin_js(&format!("in_{name}")));
        folder = folder.and(&format!("{name}.js"), text);
    }
    assert!(folder.text("record -o run -- node app.js").starts_with(&"[]\n".repeat(5)));
    for name in ["a", "b", "d", "e"] {
        assert_sampled(&folder, &format!("in_{name}"));
        assert_has(&process(&folder, &format!("{name}.js"))["files"].to_string(), "isolate-");
    }
    // No flag can reach a full path in a shell's command, so the inspector samples it.
    let file = process(&folder, "c.js")["files"][0].as_str().unwrap().to_owned();
    assert!(folder.weights(&format!("run/{file}")).contains_key("in_c"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_tick_log_names_the_native_functions_that_were_hit() {
    if !has_program("node") {
        return;
    }
    let program = "const text = JSON.stringify(Array.from({length: 1e4}, (_, i) => ({i})));
        while (process.cpuUsage().user < 4e5) JSON.parse(text);";
    let folder = Scratch::new().and("app.js", program);
    folder.text("record -o run -- node app.js");
    let file = process(&folder, "app.js")["files"][0].as_str().unwrap().to_owned();
    let log = String::from_utf8(folder.read(&format!("run/{file}"))).unwrap();
    let number = |text: &str| u64::from_str_radix(&text[2..], 16).unwrap();
    let ticks = log.lines().filter_map(|line| line.strip_prefix("tick,")?.split(',').next());
    let ticks: Vec<u64> = ticks.map(number).collect();
    let mut in_parser = 0;
    for line in
        log.lines().filter(|line| line.starts_with("jitlens,") && line.contains("JsonParser"))
    {
        let fields: Vec<&str> = line.split(',').collect();
        let range = number(fields[2])..number(fields[3]);
        in_parser += ticks.iter().filter(|pc| range.contains(pc)).count();
    }
    assert!(in_parser * 10 > ticks.len(), "{in_parser} of {}", ticks.len());
}

#[test]
fn builtins_that_optimised_code_calls_have_their_names_in_a_worker_too() {
    if !has_time_for("node") {
        return;
    }
    let program = "const threads = require('worker_threads');
        const keys = Array.from({length: 1000}, (_, i) => `key${i}`);
        const seen = new (threads.isMainThread ? Map : Set)();
        keys.forEach((key) => threads.isMainThread ? seen.set(key, 1) : seen.add(key));
        const count = () => { let n = 0; for (let i = 0; i < 1e6; i++) n += seen.has(keys[i % 1000]); return n; };
        for (const start = process.cpuUsage(); process.cpuUsage(start).user < 5e5; ) count();
        if (threads.isMainThread) new threads.Worker(__filename, {env: {}});";
    let folder = Scratch::new().and("app.js", program);
    folder.text("record -o run -- node app.js");
    let hottest = folder.text("top run -n 4");
    assert_has(&hottest, "Builtin:FindOrderedHashMapEntry");
    assert!(hottest.contains("SetPrototypeHas") || hottest.contains("HashSetEntry"), "{hottest}");
    assert!(!hottest.contains("[unknown]"), "{hottest}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_jvm_that_node_starts_is_recorded_in_silence() {
    if !has_time_for("node") || !has_program("javac") {
        return;
    }
    let program = "const run = require('child_process').spawnSync('java', ['Spin', '300']);
        console.log(JSON.stringify(`${run.stdout}${run.stderr}`));";
    let folder = with_spin_class().and("app.js", program);
    assert!(folder.run("record -o run -- node app.js").stdout.starts_with("\"spinning\\n\"\n"));
    assert_has(&process(&folder, "Spin")["files"].to_string(), ".jfr");
}

#[test]
fn the_collection_that_reads_the_heaps_samples_is_the_recorders_and_is_skipped_if_costly() {
    if !has_time_for("node") {
        return;
    }
    // Arrays of numbers fill the old heap, and give the collector no work.
    let program =
        "globalThis.kept = Array.from({length: process.argv[2]}, () => Array(1e6).fill(0.5));
        let sum = 0;
        while (process.cpuUsage().user < 500000) for (const number of kept[0]) sum += number;
        if (process.argv[3]) process.on('exit', () => {});";
    let record = |arguments: &str| {
        let folder = Scratch::new().and("app.js", program);
        let text = folder.text(&format!("record -o run -- node app.js {arguments}"));
        (process(&folder, "app.js"), text.contains("There are no samples of allocation"))
    };
    let (node, is_skipped) = record("2");
    assert!(
        !is_skipped && node["recorder_ending_ns"].as_u64() < node["wall_ns"].as_u64(),
        "{node}"
    );
    let main = node["threads"].as_array().unwrap().iter().find(|it| it["id"] == node["pid"]);
    assert!(main.unwrap()["recorder_cpu_ns"].as_u64() > Some(0), "{node}");
    assert!(record("80").1);
    // What the program does in its own handler must still count.
    assert!(record("2 handler").0["recorder_ending_ns"].is_null());
}

//! Programs that run under perf, and runtimes besides the JVM and Node.

use super::*;
use crate::support::{assert_has, can_record_with_perf, has_program};

/// It names some code in a perf map, as a JIT does.
const BUSY_SCRIPT: &str = "#!/bin/sh
    echo '1000 10 made_up' > /tmp/perf-$$.map
    echo \"$PYTHONPERFSUPPORT $DOTNET_PerfMapEnabled $DOTNET_EnableWriteXorExecute\"
    i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done
    kill -TERM $$";

#[test]
fn under_perf_the_program_keeps_its_signal_and_the_folder_needs_nothing_in_tmp() {
    if !can_record_with_perf() {
        return;
    }
    let folder = with_executable(Scratch::new(), "busy", BUSY_SCRIPT);
    let run = folder.run("--json record -o run -- ./busy");
    assert_eq!((run.stdout.lines().next(), run.stderr.as_str()), (Some("1 3 0"), ""));
    assert_eq!(summary(&run)["signal"], 15);
    let busy = process(&folder, "busy");
    assert_eq!(busy["files"], serde_json::json!(["perf.txt.zst"]));
    let map = format!("perf-{}.map", busy["pid"]);
    assert!(!std::path::Path::new("/tmp").join(&map).exists());
    assert_eq!(files(&folder, "run/.left"), [map]);
    assert!(folder.json("top run --metric samples")["total"].as_u64() > Some(10));
}

/// `erl` is a shell script.
#[test]
fn erlangs_functions_have_their_names() {
    if !can_record_with_perf() || !has_program("erlc") {
        return;
    }
    let program = "-module(slow). -export([main/0]).
        fib(N) when N < 2 -> N; fib(N) -> fib(N - 1) + fib(N - 2).
        main() -> halt(fib(35) - 9227465).";
    let folder = Scratch::new().and("slow.erl", format!("{program}\n"));
    prepare(&folder, "erlc slow.erl");
    assert_has(&folder.text("record -o run -- erl -noshell -s slow main"), "went on BEAM");
    assert_sampled(&folder, "$slow:fib/1");
}

#[test]
fn without_perf_or_its_permission_the_program_runs_and_the_manifest_has_the_remedy() {
    let refusing = "#!/bin/sh\n[ $1 = --version ] && echo 'perf version 6.1' && exit
        echo 'Access to performance monitoring is limited.' >&2; exit 255";
    for (perf, remedy) in [("#!/bin/sh\nexit 2", "install perf"), (refusing, "perf_event_paranoid")]
    {
        let folder = with_executable(Scratch::new(), "bin/perf", perf);
        let mut command = folder.command("record -o run -- echo ran");
        command.env("PATH", format!("{}:/usr/bin:/bin", folder.path("bin").display()));
        let run = Run::of(command, b"");
        assert!(run.stdout.starts_with("ran\n"));
        assert_has(&format!("{}{}", run.stdout, run.stderr), remedy);
        assert_has(&manifest(&folder)["notes"].to_string(), remedy);
        assert_eq!(manifest(&folder)["exit_status"], 0);
    }
}

#[test]
fn deno_and_bun_record_themselves() {
    let program = "function work() { let x = 0; for (let i = 0; i < 2e8; i++) x ^= i; } work();";
    for runtime in ["deno", "bun"] {
        if has_program(runtime) {
            let folder = Scratch::new().and("app.js", program);
            let mut command = folder.command(&format!("record -o run -- {runtime} run app.js"));
            command.env("DENO_DIR", folder.path("cache")).env("DENO_NO_UPDATE_CHECK", "1");
            assert_eq!(Run::of(command, b"").stderr, "");
            assert_sampled(&folder, "work");
        }
    }
}

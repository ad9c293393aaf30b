//! What the manifest says of each process.

use serde_json::json;

use super::*;
use crate::support::{has_program, has_time_for};

fn sum(list: &Value, field: &str) -> i64 {
    list.as_array().unwrap().iter().map(|item| item[field].as_i64().unwrap_or(0)).sum()
}

#[test]
fn a_jvms_time_is_split_by_thread_and_the_recorders_part_is_marked() {
    if !has_time_for("javac") {
        return;
    }
    let folder = with_spin_class();
    let mut command = folder.command("record -o run -- java -Xmx99m Spin 1000");
    command.env("JAVA_TOOL_OPTIONS", "-Dkey=hunter2 -XX:OnError=hunter2 -XX:TieredStopAtLevel=1");
    Run::of(command, b"");
    assert!(!manifest(&folder).to_string().contains("hunter2"));
    let spin = process(&folder, "Spin");
    assert_eq!(spin["command"], json!(["java", "-Xmx99m", "Spin", "1000"]));
    assert_eq!(spin["flags"], json!(["-XX:OnError", "-XX:TieredStopAtLevel=1", "-Xmx99m"]));
    assert_eq!((&spin["vm"], &spin["exit_status"]), (&json!("HotSpot"), &json!(0)));
    assert!(spin["peak_memory_bytes"].as_i64() > Some(10_000_000));
    assert!(spin["recorder_ready_ns"].as_i64() < spin["wall_ns"].as_i64());

    let (all, recorder) =
        (sum(&spin["threads"], "cpu_ns"), sum(&spin["threads"], "recorder_cpu_ns"));
    assert!(all <= spin["cpu_ns"].as_i64().unwrap());
    // The program uses a second by its own clock, and JFR's start far more than a tenth of one.
    assert!((800_000_000..1_500_000_000).contains(&(all - recorder)), "{spin:#}");
    assert!(recorder > 100_000_000, "{spin:#}");
    let threads = spin["threads"].as_array().unwrap();
    assert!(threads.iter().any(|thread| thread["probe_ns"].as_i64() > Some(0)), "{spin:#}");
}

#[test]
fn jfrs_ending_is_known_from_its_file() {
    if !has_time_for("javac") {
        return;
    }
    let folder = with_spin_class();
    // On a starved machine the ending can be so long that it is taken for the program's.
    let spin = (0..3).find_map(|_| {
        let _ = std::fs::remove_dir_all(folder.path("run"));
        folder.run("record -o run -- java Spin 300");
        Some(process(&folder, "Spin")).filter(|spin| spin["recorder_ending_ns"].is_i64())
    });
    let spin = spin.unwrap();
    let [ready, ending, wall] =
        ["recorder_ready_ns", "recorder_ending_ns", "wall_ns"].map(|it| spin[it].as_i64().unwrap());
    assert!((ready + 250_000_000..wall).contains(&ending), "{spin:#}");
}

#[test]
fn the_total_includes_children_that_nobody_waited_for() {
    if !has_program("node") {
        return;
    }
    let script = "#!/bin/sh\n(node --max-semi-space-size=2 a.js &) | cat\nnode a.js\nexit 5";
    let folder = with_executable(Scratch::new().and("a.js", spin_js("work")), "go", script);
    folder.text("record --light -o run -- ./go");
    let manifest = manifest(&folder);
    assert_eq!((&manifest["command"], &manifest["exit_status"]), (&json!(["./go"]), &json!(5)));
    let listed = sum(&manifest["processes"], "cpu_ns");
    assert!(200_000_000 <= listed && listed <= manifest["cpu_ns"].as_i64().unwrap() + 1_000_000);
    assert!(!manifest.to_string().contains("--version"));
    let first = process(&folder, "a.js");
    assert_eq!(
        (&first["vm"], &first["flags"]),
        (&json!("V8"), &json!(["--max-semi-space-size=2"]))
    );
}

#[test]
fn many_short_threads_are_added_up() {
    if !has_time_for("java") {
        return;
    }
    let program = r#"public class App { public static void main(String[] args) throws Exception {
        for (int i = 0; i < 600; i++) new Thread(() -> {
            while (new java.io.File("stop").length() == 0) java.util.concurrent.locks.LockSupport.parkNanos(900_000_000);
        }, "pool-" + i).start();
        for (long end = System.nanoTime() + 1_500_000_000L; System.nanoTime() < end;);
        System.exit(0);
    } }"#;
    let folder = Scratch::new().and("App.java", program);
    folder.text("record --light -o run -- java App.java");
    let names = column(&process(&folder, "App.java")["threads"], "name");
    assert!(names.len() < 300 && names.contains(&"pool-".to_owned()), "{names:?}");
}

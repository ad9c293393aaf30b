//! Settings reach a real JVM and a real Node through launchers.
//!
//! Whether a flag wins depends on the machine. So each program has a setting of its own, from a
//! rules file, without which it holds far more memory.

use serde_json::json;

use super::*;
use crate::support::has_time_for;

const APP_JS: &str = "const isLean = process.execArgv.includes('--no-flush-bytecode');
    globalThis.kept = Buffer.alloc(isLean ? 1 : 2e8, 1);
    console.log(process.title);
    require('fs').writeFileSync('seen', `${isLean}`);
    setTimeout(() => {}, 100);";

const APP_JAVA: &str = "public class App {
    static byte[] kept;
    public static void main(String[] args) throws Exception {
        boolean isLean = Boolean.getBoolean(\"lean\");
        kept = new byte[isLean ? 1 : 200_000_000];
        System.out.println(System.getProperty(\"greeting\"));
        java.nio.file.Files.writeString(java.nio.file.Path.of(\"seen\"), \"\" + isLean);
        Thread.sleep(100);
    }
}";

/// The built-in rules for a VM, with its first runtime's settings replaced by `setting`.
fn rules_with(vm: &str, setting: &str) -> String {
    let built_in = Scratch::new().text(&format!("rules {vm}"));
    let (start, _) = built_in.split_once("[[vm.runtime.setting]]").unwrap();
    format!("{start}[[vm.runtime.setting]]\nid = 'lean'\nprice = ''\naims = ['memory']\n{setting}")
}

fn best(tune: Command) -> Value {
    let answer = answer(&Run::of(tune, b""));
    let settings = answer["best"]["settings"].as_array();
    assert!(settings.is_some_and(|it| it.contains(&json!("lean"))), "{answer:#}");
    answer
}

#[test]
fn a_flag_that_node_options_may_not_hold_gets_through_a_script() {
    if !has_time_for("node") {
        return;
    }
    let rules = rules_with("v8", "flags = ['--no-flush-bytecode']\ncommand_line_only = true");
    let folder = Scratch::new().and("app.js", APP_JS).and("lean.toml", rules);
    let folder = with_executable(folder, "start", "#!/bin/sh\nnode app.js");
    let mut tune =
        command(&folder, "--json --rules lean.toml --for memory --budget 1h --pairs 4 -- ./start");
    tune.env("NODE_OPTIONS", "--title=mine --max-semi-space-size=8");
    let answer = best(tune);
    assert_eq!(answer["runtimes"].as_array().unwrap().len(), 1);
    assert_has(&answer["settings"].to_string(), "launcher sets --max-semi-space-size=8");

    fs::remove_file(folder.path("seen")).unwrap();
    pasted(&folder, &answer["best"]["command"]);
    assert_eq!(folder.read("seen"), b"true");
    let kept = answer["best"]["folder"].as_str().unwrap();
    assert!(kept.starts_with(folder.path("Jo's cache/jitlens").to_str().unwrap()));
    assert_eq!(fs::read_dir(kept).unwrap().count(), 1);
}

#[test]
fn an_archive_outlives_tune_and_gets_past_a_script_that_sets_the_variable() {
    if !has_time_for("javac") {
        return;
    }
    let setting = "flags = ['-Dlean=true', '-XX:SharedArchiveFile={cache}/a.jsa', '-Xshare:on']\n\
                   training = ['-XX:ArchiveClassesAtExit={cache}/a.jsa']";
    let folder = Scratch::new().and("App.java", APP_JAVA);
    let folder = folder.and("lean.toml", rules_with("hotspot", setting));
    let script = "#!/bin/sh\nJAVA_TOOL_OPTIONS='-Dgreeting=hello -XX:+UseSerialGC -Xms64m' \
                  exec java -XX:TieredStopAtLevel=1 -cp app.jar App 2>&1";
    let folder = with_executable(folder, "start", script);
    pasted(&folder, &json!("javac App.java && jar cf app.jar App.class"));
    let tune =
        command(&folder, "--json --rules lean.toml --for memory --budget 1h --pairs 4 -- ./start");
    let answer = best(tune);
    assert_has(&answer["settings"].to_string(), "launcher sets -XX:+UseSerialGC");

    let best = &answer["best"];
    assert!(best["command"].as_str().unwrap().starts_with("_JAVA_OPTIONS="));
    assert_has(&pasted(&folder, &best["command"]), "\nhello\n");
    fs::remove_dir_all(best["folder"].as_str().unwrap()).unwrap();
    pasted(&folder, &best["training"]);
    pasted(&folder, &best["command"]);
    assert_eq!(folder.read("seen"), b"true");
}

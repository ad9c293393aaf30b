//! A VM that does what its flags tell it to: be quick, fail, hang, or print something else.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::Stdio;

use super::*;

const VM: &str = r#"#!/bin/sh
echo "$MOCK_OPTIONS" >> runs
echo "process $$"
printf '<%s>' "$@" "$(cat)"; echo
for flag in $MOCK_OPTIONS; do
    case $flag in
        -fail) echo 'no such flag' >&2; exit 3 ;;
        -hang) trap '' TERM; setsid sleep 600 & echo $! > sleeper; wait ;;
        -lie) echo 'sum 43'; exit ;;
        -user) echo 'with the flag of the user' ;;
    esac
done
echo 'sum 42'
case $MOCK_OPTIONS in *-quick*) ;; *) sleep 0.1 ;; esac
"#;

/// A folder with the VM, and rules that have a setting for each of these flags.
fn with_vm(flags: &[&str]) -> Scratch {
    let mut rules = "[[vm]]\nname = 'Mock'\n[[vm.runtime]]\nname = 'Mock'\nprograms = ['vm']\n\
                     variables = ['MOCK_OPTIONS']\n"
        .to_owned();
    for flag in flags {
        rules += &format!("[[vm.runtime.setting]]\nid = '{flag}'\nflags = ['-{flag}']\n");
        rules += &format!("price = 'The price of {flag}.'\n");
    }
    with_executable(Scratch::new().and("mock.toml", rules), "vm", VM)
}

fn tune(folder: &Scratch, words: &str) -> Command {
    command(folder, &format!("--rules mock.toml --budget 19s {words}"))
}

fn is_running(folder: &Scratch, pid_file: &str) -> bool {
    Path::new("/proc").join(String::from_utf8(folder.read(pid_file)).unwrap().trim()).exists()
}

fn dropped<'a>(answer: &'a Value, id: &str) -> &'a str {
    trial(answer, id)["dropped"].as_str().unwrap_or_default()
}

#[test]
fn settings_that_fail_hang_or_change_the_output_are_dropped_and_listed() {
    let folder = with_vm(&["fail", "hang", "lie"]);
    let answer = answer(&Run::of(tune(&folder, "--json -- ./vm"), b""));
    assert_eq!(dropped(&answer, "fail"), "it exited with status 3, after `no such flag`");
    assert_has(dropped(&answer, "hang"), "hung");
    assert_eq!(dropped(&answer, "lie"), "its standard output lacks the line `sum 42`");
    assert!(answer["best"].is_null());
    assert_has(&answer["notes"].to_string(), "1 differed between plain runs");
    assert!(!is_running(&folder, "sleeper"));
}

#[test]
fn the_line_keeps_odd_arguments_the_input_and_the_users_options() {
    let folder = with_vm(&["quick", "user"]).and("my input", "data");
    let mut tune = tune(&folder, "--json --input my␣input --prepare echo␣>>prepared -- ./vm");
    tune.args(["it's $(touch hacked)", "a\tb\n", ""]).env("MOCK_OPTIONS", "-user");
    let run = Run::of(tune, b"");
    let answer = answer(&run);
    assert_has(&run.stderr, "will run many times");
    assert_eq!(answer["best"]["settings"], serde_json::json!(["quick"]), "{answer:#}");
    assert_eq!(answer["settings"][1]["reason"], "the command or its launcher sets -user");
    let runs = String::from_utf8(folder.read("runs")).unwrap();
    assert_eq!(runs.lines().count(), folder.read("prepared").len());

    let output = pasted(&folder, &answer["best"]["command"]);
    assert_has(&output, "<it's $(touch hacked)><a\tb\n><><data>\nwith the flag of the user\n");
    assert!(folder.read("runs").ends_with(b"\n-quick -user\n"));
    assert!(!folder.path("hacked").exists() && !folder.path("Jo's cache").exists());
}

#[test]
fn the_text_has_the_line_unwrapped_and_its_price() {
    let folder = with_vm(&["quick"]);
    let mut tune = tune(&folder, "--input - -- env A=b␣c MOCK_OPTIONS=-own ./vm an-argument");
    tune.env("COLUMNS", "30");
    let text = Run::of(tune, b"piped").stdout;
    assert_has(&text, "\nA='b c' MOCK_OPTIONS='-quick -own' ./vm an-argument\n");
    assert_has(&text, "price: quick. The price of");
}

#[test]
fn an_interrupt_ends_the_run_and_gives_what_is_known() {
    let folder = with_vm(&["quick", "hang"]);
    let mut tune = tune(&folder, "--json -- ./vm");
    let mut child =
        tune.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    progress.find(|line| line.as_ref().unwrap().starts_with("timing")).unwrap().unwrap();
    while !fs::read(folder.path("sleeper")).is_ok_and(|pid| pid.ends_with(b"\n")) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    pasted(&folder, &format!("kill -INT {}", child.id()).into());
    let mut stdout = String::new();
    child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
    let answer =
        answer(&Run { status: child.wait().unwrap().code(), stdout, stderr: String::new() });
    assert_eq!((&answer["stopped"], &answer["best"]), (&"interrupted".into(), &Value::Null));
    assert_eq!(trial(&answer, "quick")["runs"], 1);
    assert!(!is_running(&folder, "sleeper"));
}

#[test]
fn a_failure_is_accepted_on_request_and_a_daemon_is_ended() {
    let script = "#!/bin/sh\n./vm\nsleep 600 &\necho $! > daemon\nexit 1";
    let folder = with_executable(with_vm(&[]), "lint", script);
    let answer = answer(&Run::of(tune(&folder, "--json --ignore-failure -- ./lint"), b""));
    assert_eq!(answer["trials"][0]["settings"], serde_json::json!([]));
    assert_has(&answer["notes"].to_string(), "leaves a process running (sleep)");
    assert!(!is_running(&folder, "daemon"));
}

#[test]
fn what_cannot_be_tuned_is_refused_with_the_cause() {
    let folder = with_vm(&["quick"]).and("bad.toml", {
        "[[vm]]\nname = 'a'\n[[vm.runtime]]\nname = 'a'\nprograms = []\nvariables = ['A;B']"
    });
    for (words, cause) in [
        ("-- ./absent", "there is no such program"),
        ("-- env MOCK_OPTIONS=-fail ./vm", "exited with status 3, after `no such flag`"),
        ("--budget 10s -- true", "starts no VM that `tune` has settings for"),
        ("--budget 10s -- mkdir made", "in its second run, the command exited with status 1"),
        ("--budget 5s -- sleep 0.5", "too small for the 11 runs"),
        ("--budget 300ms -- sleep 600", "did not end within the budget of 300 ms"),
        ("--prepare false -- ./vm", "`--prepare` exited with status 1"),
        ("--input absent -- ./vm", "absent"),
        ("-o absent/out.json -- ./vm", "cannot be written"),
        ("--rules bad.toml -- ./vm", "`A;B` cannot name a variable"),
    ] {
        assert_has(&folder.error(&format!("tune {words}")), cause);
    }
}

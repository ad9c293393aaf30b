//! The manners of a Unix tool: streams, exit status, colour, width, and output that is never half
//! written.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Run, Scratch, assert_has};

const HOSTILE: &str = "main;\u{1b}]0;title\u{7}<img src=x>|`a`*b* 3\nmain;=cmd() 2\n";

fn with_variable(scratch: &Scratch, words: &str, variables: &[(&str, &str)]) -> String {
    let mut command = scratch.command(words);
    command.envs(variables.iter().copied());
    Run::of(command, b"").stdout
}

fn commands() -> Vec<String> {
    let help = Scratch::new().text("--help");
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .map(|line| line.split_whitespace().next().unwrap().to_owned());
    names.filter(|name| name != "help").collect()
}

#[test]
fn flags_may_stand_before_or_after_the_files_and_the_command() {
    let scratch = Scratch::with("m;f 2\n");
    assert_eq!(scratch.text("--json in"), scratch.text("in --json"));
    assert_eq!(scratch.text("--json top in"), scratch.text("top in --json"));
    assert_eq!(scratch.json("in")["schema"], 1);
}

#[test]
fn standard_input_is_as_good_as_a_file() {
    let run = Run::of(Scratch::new().command("convert --to folded -"), b"m;f 2\n");
    assert_eq!((run.status, run.stdout.as_str(), run.stderr.as_str()), (Some(0), "m;f 2\n", ""));
}

#[test]
fn an_input_of_the_wrong_kind_says_what_it_is_and_what_to_do() {
    let cases: [(&[u8], &str, &str); 7] = [
        (b"", "in", "empty"),
        (b"\n \n", "in", "empty"),
        (b"Dear all,\nthe build is slow.\n", "in", "it is text that starts `Dear all,`"),
        (b"\x7fELF\x02\x01", "in", "a program or a core dump"),
        (b"m\0;\0f\0 \x001\0\n\0", "in", "UTF-16"),
        (b"m;f 1\n", "timeline in", "folded stacks"),
        (b"  10  1       4       A::f (30 bytes)\n", "top in", "has no stacks"),
    ];
    for (content, words, cause) in cases {
        let message = Scratch::with(content).error(words);
        assert_has(&message, cause);
        assert_has(&message, "help: ");
    }
    assert_has(&Scratch::new().error("absent.txt"), "absent.txt: ");
}

#[test]
fn every_command_has_help_with_examples_and_a_man_page() {
    let scratch = Scratch::new().and("man/.keep", "");
    scratch.text("man -o man");
    assert!(commands().len() > 15);
    for command in commands() {
        assert_has(&scratch.text(&format!("{command} --help")), "Examples:\n  ");
        assert!(scratch.read(&format!("man/jitlens-{command}.1")).starts_with(b".ie"), "{command}");
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&scratch.text(&format!("completions {shell}")), "bottom-up");
    }
}

#[test]
fn colour_is_only_for_a_terminal_and_no_color_wins() {
    let scratch = Scratch::with("m;f 2\n");
    assert!(!scratch.text("top in").contains('\u{1b}'));
    assert!(with_variable(&scratch, "top in", &[("CLICOLOR_FORCE", "1")]).contains('\u{1b}'));
    assert!(
        !with_variable(&scratch, "top in", &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
            .contains('\u{1b}')
    );
}

#[test]
fn tables_fit_the_terminal_and_a_pipe_gets_whole_names() {
    let name = format!("start{}end", "x".repeat(300));
    let scratch = Scratch::with(format!("main;{name} 2\n"));
    assert_has(&scratch.text("top in"), &name);
    for command in ["top in", "tree in", "in"] {
        let text = with_variable(&scratch, command, &[("COLUMNS", "72")]);
        assert!(text.lines().all(|line| line.chars().count() <= 72), "{text}");
        assert!(
            text.lines()
                .any(|line| line.contains("start") && line.contains('…') && line.ends_with("end")),
            "{text}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch =
        Scratch::with((0..40_000).map(|n| format!("main;function_{n} 1\n")).collect::<String>());
    for words in ["convert --to folded in", "top in --csv", "top in -n 0"] {
        let mut child =
            scratch.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), output.stderr.as_slice()),
            (Some(0), b"".as_slice()),
            "{words}"
        );
    }
}

#[test]
fn names_stay_text_in_a_terminal_csv_and_markdown() {
    let scratch = Scratch::with(HOSTILE);
    for words in [
        "in",
        "top in",
        "tree in",
        "top in --csv",
        "in --markdown",
        "convert --to folded in",
        "diff in in",
    ] {
        assert!(!scratch.text(words).contains(['\u{1b}', '\u{7}']), "{words}");
    }
    assert_has(&scratch.text("top in --csv"), "\n'=cmd(),2,");
    assert_has(&scratch.text("top in --markdown"), r"&lt;img src=x&gt;\|\`a\`\*b\* |");
    assert!(
        !Scratch::with("\u{1b}]0;title\u{7} and so on, at some length, with no number")
            .error("in")
            .contains('\u{1b}')
    );
}

#[test]
fn an_output_that_is_also_an_input_is_refused() {
    let scratch = Scratch::new().and("runs/in", "m;f 2\n").and("other", "m;f 3\n");
    std::fs::hard_link(scratch.path("runs/in"), scratch.path("link")).unwrap();
    for words in [
        "top runs/in -o ./runs/in",
        "top runs/in -o link",
        "top runs -o runs/in",
        "diff other runs/in -o runs/in",
    ] {
        assert_has(&scratch.error(words), "also an input");
    }
    assert_eq!(scratch.read("runs/in"), b"m;f 2\n");
}

#[test]
fn a_failed_command_leaves_the_old_output_whole() {
    let scratch = Scratch::with("Dear all").and("out", "old");
    scratch.error("top in -o out");
    assert_eq!(scratch.read("out"), b"old");
    assert_has(
        &Scratch::with("m;f 1\n").error("top in -o absent/out"),
        "absent/out: cannot be written",
    );
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_output_whole_and_no_temporary_file() {
    let scratch =
        Scratch::with((0..9_000).map(|n| format!("main;function_{n} 1\n")).collect::<String>())
            .and("out", "old");
    let mut shell = std::process::Command::new("sh");
    // A limit on the size of files fails a write just as a full disk does.
    shell.args([
        "-c",
        "trap '' XFSZ; ulimit -f 8; exec \"$0\" convert --to folded in -o out",
        env!("CARGO_BIN_EXE_jitlens"),
    ]);
    shell.current_dir(scratch.path(""));
    let run = Run::of(shell, b"");
    assert_eq!(run.status, Some(2));
    assert_has(&run.stderr, "out: cannot be written");
    assert_eq!(scratch.read("out"), b"old");
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_may_have_spaces_and_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let scratch = Scratch::new();
    let path = scratch.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9 run (2).txt"));
    std::fs::write(&path, "m;f 2\n").unwrap();
    let mut command = scratch.command("--json");
    command.arg(&path);
    assert_has(&Run::of(command, b"").stdout, "caf\u{fffd} run (2).txt");
}

#[test]
fn the_outputs_extension_picks_its_form_or_is_refused() {
    let scratch =
        Scratch::with("m;f 2\n").and("rules.toml", "[[rule]]\nactivity = 'gc'\nframe = 'f'\n");
    for (name, flag) in
        [("out.json", "--json"), ("out.CSV", "--csv"), ("out.md", "--markdown"), ("out.txt", "")]
    {
        scratch.text(&format!("top in -o {name}"));
        assert_eq!(scratch.read(name), scratch.text(&format!("top in {flag}")).as_bytes());
    }
    assert_has(&scratch.error("split in -o out.svg"), "cannot write a .svg file");
    assert_has(&scratch.error("split in --rules rules.toml -o rules.toml"), "also an input");
}

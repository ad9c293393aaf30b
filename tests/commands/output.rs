//! What `-o` does to the file that is there.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::Stdio;

use crate::support::{Scratch, assert_has};

const CONVERT: &str = "convert --to folded in -o";

fn with_old_output() -> Scratch {
    Scratch::with("m;f 2\n").and("out", "old\n")
}

#[test]
fn a_stream_that_the_shell_opened_is_written_and_not_replaced() {
    for name in ["/dev/stdout", "/dev/fd/1", "/dev/stderr", "link"] {
        let scratch = with_old_output();
        symlink("/dev/stdout", scratch.path("link")).unwrap();
        let log = || File::options().append(true).open(scratch.path("out")).unwrap();
        let status =
            scratch.command(&format!("{CONVERT} {name}")).stdout(log()).stderr(log()).status();
        assert!(status.unwrap().success());
        assert_eq!(scratch.read("out"), b"old\nm;f 2\n", "{name}");
    }
}

#[test]
fn a_closed_pipe_behind_a_name_is_no_error() {
    let scratch =
        Scratch::with((0..40_000).map(|n| format!("main;function_{n} 1\n")).collect::<String>());
    symlink("/dev/stdout", scratch.path("link")).unwrap();
    for name in ["/dev/stdout", "link"] {
        let mut child =
            scratch.command(&format!("{CONVERT} {name}")).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        assert!(child.wait().unwrap().success(), "{name}");
    }
}

#[test]
fn links_stay_links() {
    let scratch = with_old_output().and("sub/other", "");
    symlink("../new", scratch.path("sub/dangling")).unwrap();
    scratch.text(&format!("{CONVERT} sub/dangling"));
    assert_eq!(scratch.read("new"), b"m;f 2\n");
    assert!(scratch.path("sub/dangling").is_symlink());

    fs::hard_link(scratch.path("out"), scratch.path("alias")).unwrap();
    scratch.text(&format!("{CONVERT} out"));
    assert_eq!(scratch.read("alias"), b"m;f 2\n");
}

#[test]
fn a_read_only_file_is_refused() {
    let scratch = with_old_output();
    fs::set_permissions(scratch.path("out"), Permissions::from_mode(0o444)).unwrap();
    assert_has(&scratch.error(&format!("{CONVERT} out")), "read-only");
    assert_eq!(scratch.read("out"), b"old\n");
}

#[test]
fn the_owner_and_the_mode_stay() {
    let scratch = with_old_output();
    let out = scratch.path("out");
    // Only root may do this. For anybody else the file stays their own.
    let _ = chown(&out, Some(4321), Some(4321));
    fs::set_permissions(&out, Permissions::from_mode(0o640)).unwrap();
    let identity = || fs::metadata(&out).map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = identity();
    scratch.text(&format!("{CONVERT} out"));
    assert_eq!((identity(), scratch.read("out")), (before, b"m;f 2\n".to_vec()));
}

#[test]
fn the_temporary_file_is_private() {
    let scratch = with_old_output();
    // A limit of no bytes kills jitlens at its first write, which leaves the file to be looked at.
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("umask 022; ulimit -c 0; ulimit -f 0; exec \"$0\" {CONVERT} out")]);
    shell.arg(env!("CARGO_BIN_EXE_jitlens")).current_dir(scratch.path("")).output().unwrap();
    let mut entries = fs::read_dir(scratch.path("")).unwrap().map(Result::unwrap);
    let left = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(".jitlens-"));
    assert_eq!(left.unwrap().metadata().unwrap().mode() & 0o777, 0o600);
}

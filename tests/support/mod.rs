//! Runs the binary as a user would, in a scratch folder.

pub(crate) mod questions;
pub(crate) mod samples;
pub(crate) mod schema;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Scratch(TempDir);

pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with one file, called `in`.
    pub(crate) fn with(content: impl AsRef<[u8]>) -> Self {
        Self::new().and("in", content)
    }

    /// A folder whose `in` is a copy of `tests/fixtures/NAME`.
    pub(crate) fn of(name: &str) -> Self {
        Self::with(fixture(name))
    }

    pub(crate) fn and(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `words` is split at white space; write a space inside a word as `␣`.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jitlens"));
        command
            .current_dir(self.0.path())
            .args(words.split_whitespace().map(|word| word.replace('␣', " ")));
        for variable in ["COLUMNS", "NO_COLOR", "CLICOLOR_FORCE", "JITLENS_JOBS"] {
            command.env_remove(variable);
        }
        command
    }

    pub(crate) fn run(&self, words: &str) -> Run {
        Run::of(self.command(words), b"")
    }

    /// The standard output of a run that must succeed.
    pub(crate) fn text(&self, words: &str) -> String {
        let run = self.run(words);
        assert_eq!(run.status, Some(0), "jitlens {words}: {}", run.stderr);
        run.stdout
    }

    pub(crate) fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.text(&format!("--json {words}"))).unwrap()
    }

    /// The message of a run that must fail with status 2 and print no result.
    pub(crate) fn error(&self, words: &str) -> String {
        let run = self.run(words);
        assert_eq!(
            (run.status, run.stdout.as_str()),
            (Some(2), ""),
            "jitlens {words}: {}",
            run.stderr
        );
        run.stderr
    }

    /// The sorted lines of `convert --to folded WORDS`.
    pub(crate) fn stacks(&self, words: &str) -> Vec<String> {
        let mut lines: Vec<_> =
            self.text(&format!("convert --to folded {words}")).lines().map(String::from).collect();
        lines.sort();
        lines
    }

    /// Each function's self and total weight.
    pub(crate) fn weights(&self, words: &str) -> BTreeMap<String, (u64, u64)> {
        let number = |row: &Value, field: &str| row[field].as_u64().unwrap();
        let entry = |row: &Value| {
            (row["name"].as_str().unwrap().to_owned(), (number(row, "self"), number(row, "total")))
        };
        self.json(&format!("top {words}"))["functions"]
            .as_array()
            .unwrap()
            .iter()
            .map(entry)
            .collect()
    }

    /// `ACTIVITY WEIGHT` for each activity of `split WORDS` that has any weight.
    pub(crate) fn split(&self, words: &str) -> Vec<String> {
        let mut rows = Vec::new();
        for row in self.json(&format!("split {words}"))["activities"].as_array().unwrap() {
            if row["value"] != 0 {
                rows.push(format!("{} {}", row["name"].as_str().unwrap(), row["value"]));
            }
        }
        rows
    }

    /// The kind of each loss of `in`.
    pub(crate) fn losses(&self) -> Vec<String> {
        column(&self.json("in")["losses"], "kind")
    }
}

impl Run {
    pub(crate) fn of(mut command: Command, stdin: &[u8]) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The command need not read it all.
            scope.spawn(move || pipe.write_all(stdin));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// One text field of each object in a list.
pub(crate) fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].as_str().unwrap_or_default().to_owned())
        .collect()
}

pub(crate) fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(project_path("tests/fixtures").join(name)).unwrap()
}

/// Whether a test that needs `program` can run.
pub(crate) fn has_program(program: &str) -> bool {
    or_skip(
        Command::new(program).arg("--version").output().is_ok(),
        &format!("`{program}` is not installed"),
    )
}

pub(crate) fn has_node_modules() -> bool {
    has_program("node")
        && or_skip(project_path("node_modules").is_dir(), "`npm ci` has not been run")
}

/// Whether the slow tests run too, and the properties with all their cases, as in `.ci/run`.
pub(crate) fn is_thorough() -> bool {
    std::env::var_os("JITLENS_NO_SKIP").is_some()
}

/// Whether a test that takes five CPU-seconds or more is to run.
pub(crate) fn has_time() -> bool {
    or_skip(is_thorough(), "it is slow, and runs with JITLENS_NO_SKIP=1")
}

/// The same, for one that needs `program`.
pub(crate) fn has_time_for(program: &str) -> bool {
    has_time() && has_program(program)
}

/// Many systems have perf and do not let it record.
pub(crate) fn can_record_with_perf() -> bool {
    let scratch = Scratch::new();
    let mut perf = Command::new("perf");
    perf.args(["record", "-q", "-e", "cpu-clock:u", "-o"])
        .arg(scratch.path("perf.data"))
        .arg("true");
    or_skip(
        perf.output().is_ok_and(|output| output.status.success()),
        "`perf` is missing, or may not record",
    )
}

/// Returns `can_run`. If that is false it says why the test is skipped, or fails where
/// `JITLENS_NO_SKIP` is set.
pub(crate) fn or_skip(can_run: bool, why: &str) -> bool {
    if !can_run {
        assert!(!is_thorough(), "{why}, and no test may be skipped");
        // Straight to the stream: the harness hides what a passing test prints.
        let message =
            format!("SKIPPED {}: {why}\n", std::thread::current().name().unwrap_or("a test"));
        std::io::stderr().write_all(message.as_bytes()).unwrap();
    }
    can_run
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

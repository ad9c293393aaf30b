//! Hands a `perf.data` whose stacks must be unwound to the user's own `perf script`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use jitlens_import::{Reader, why_perf_is_needed};
use jitlens_model::{Error, Note, Topic};

#[derive(Default)]
pub(super) struct Unwinder {
    /// One for each file that it took.
    notes: Mutex<BTreeSet<String>>,
}

impl Unwinder {
    /// The text of a file that needs perf. Without perf, jitlens reads the file itself, and says
    /// what is missing.
    pub(super) fn take_over(&self, path: &Path) -> Option<Reader> {
        if !is_perf_data(path) {
            return None;
        }
        let why = why_perf_is_needed(path)?;
        let text = script(path).ok()?;
        let note = format!("{} was read by `perf script`, since {why}", path.display());
        self.notes.lock().expect("nothing panics with the lock").insert(note);
        Some(text)
    }

    pub(super) fn into_notes(self) -> impl Iterator<Item = Note> {
        let notes = self.notes.into_inner().expect("nothing panics with the lock");
        notes.into_iter().map(|text| Note::new(Topic::Inputs, text))
    }
}

/// perf reads no file that was compressed as a whole.
fn is_perf_data(path: &Path) -> bool {
    let mut magic = [0; 8];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && jitlens_import::is_perf_data(&magic)
}

fn script(path: &Path) -> io::Result<Reader> {
    let mut command = Command::new("perf");
    // Adding to the default fields suits every kind of event; a fixed list fails where one of them
    // was not recorded.
    command
        .args(["script", "-F", "+pid", "--ns", "--show-lost-events", "-i"])
        .arg(Path::new(".").join(path));
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (stdout, mut stderr) =
        child.stdout.take().zip(child.stderr.take()).expect("both streams are piped");
    let complaints = thread::spawn(move || {
        let mut text = Vec::new();
        let _ = stderr.read_to_end(&mut text);
        String::from_utf8_lossy(&text).into_owned()
    });
    Ok(Box::new(Script {
        child,
        stdout,
        complaints: Some(complaints),
        tail: io::Cursor::default(),
    }))
}

struct Script {
    child: Child,
    stdout: ChildStdout,
    complaints: Option<JoinHandle<String>>,
    /// perf's warnings of lost data, which the importer reports as losses.
    tail: io::Cursor<String>,
}

impl Read for Script {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stdout.read(buffer)?;
        if count > 0 || buffer.is_empty() {
            return Ok(count);
        }
        if let Some(complaints) = self.complaints.take() {
            let complaints = complaints.join().unwrap_or_default();
            if !self.child.wait()?.success() {
                let reason = complaints.split_whitespace().collect::<Vec<_>>().join(" ");
                let error =
                    Error::invalid(format!("`perf script` cannot read this perf.data: {reason}"));
                return Err(io::Error::other(
                    error.with_help("record again, or read it with the perf that wrote it"),
                ));
            }
            let losses = complaints.lines().filter(|line| line.contains(" lost "));
            self.tail = io::Cursor::new(losses.map(|line| format!("{line}\n")).collect());
        }
        self.tail.read(buffer)
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        // It has usually ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

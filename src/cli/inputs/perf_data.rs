//! Reads a `perf.data` through the user's own `perf script`, which knows where the symbols are.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};

use jitlens_import::Reader;
use jitlens_model::{Error, ErrorKind, Result};

pub(super) const MAGIC: &[u8] = b"PERFILE2";

pub(super) fn script(path: &Path) -> Result<Reader> {
    let mut command = Command::new("perf");
    // Adding to the default fields suits every kind of event; a fixed list fails where one of them
    // was not recorded.
    command
        .args(["script", "-F", "+pid", "--ns", "--show-lost-events", "-i"])
        .arg(Path::new(".").join(path));
    let spawned =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| {
        let reason = if error.kind() == io::ErrorKind::NotFound {
            "is missing".into()
        } else {
            format!("does not start: {error}")
        };
        Error::new(
            ErrorKind::Io,
            format!("this is a binary perf.data recording, and `perf`, which reads it, {reason}"),
        )
        .with_help(
            "install perf, or run `perf script > out.txt` where it was recorded and read that",
        )
    })?;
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

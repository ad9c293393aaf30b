//! The flags that record Node.
//!
//! They go on the command line, as `NODE_OPTIONS` may not hold them. Workers and forked children
//! inherit them.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{self, Path};
use std::process::Command;

use jitlens_model::{Error, Result};
use tempfile::NamedTempFile;

use super::{Launch, ask};

/// Flags that not every version has, by the name under which `--v8-options` lists them.
const OPTIONAL: [(&str, &str); 4] = [
    ("--log-deopt ", "--log-deopt"),
    // V8 otherwise runs a copy of its builtins at an address that it does not log.
    ("--short-builtin-calls ", "--no-short-builtin-calls"),
    ("--log-source-code ", "--no-log-source-code"),
    ("--log-source-position ", "--no-log-source-position"),
];

pub(super) fn launch(program: &OsStr, arguments: &[OsString], folder: &Path) -> Result<Launch> {
    let known = ask(program, "--v8-options")?;
    // A child process may start in another directory.
    let folder = path::absolute(folder)?;
    let folder = folder.to_str().ok_or_else(|| {
        Error::usage(format!("Node's options cannot hold the path {}", folder.display()))
            .with_help("name a folder whose whole path is UTF-8")
    })?;
    let mut command = Command::new(program);
    command
        .arg("--prof")
        .args(OPTIONAL.iter().filter(|(name, _)| known.contains(name)).map(|(_, flag)| flag));
    // `--log-deopt` also prints each one among the program's output. Traces that the user asked for
    // go the same way.
    let is_trace = |word: &OsString| {
        let word = word.to_string_lossy().replace('_', "-");
        ["--trace-opt", "--trace-deopt", "--print-"].iter().any(|start| word.starts_with(start))
    };
    // V8 aborts if it is given `/dev/null`, and cuts the path at 128 bytes, which rules out the
    // recording's folder.
    let sink = NamedTempFile::with_prefix("jitlens-").ok().map(NamedTempFile::into_temp_path);
    let sink = sink.filter(|path| path.as_os_str().len() < 128 && !arguments.iter().any(is_trace));
    if let Some(path) = sink.as_ref().and_then(|path| path.to_str()) {
        command.arg("--redirect-code-traces").arg(format!("--redirect-code-traces-to={path}"));
    }
    // V8 adds the process id and the isolate's address. A later worker can have the same address,
    // but not the time.
    command.arg(format!(
        "--logfile={}{}v8-%t.log",
        folder.replace('%', "%%"),
        path::MAIN_SEPARATOR
    ));
    Ok(Launch { command, scratch: sink })
}

/// Adds the line by which the importer knows that deoptimisations were recorded, even if there were
/// none.
pub(super) fn mark_logs(folder: &Path) {
    let mark = |log: &Path| -> io::Result<()> {
        let mut file = File::options().read(true).append(true).open(log)?;
        let mut last = [0];
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        // A cut line stays cut, to be reported.
        if last == *b"\n" { file.write_all(b"jitlens,log-deopt\n") } else { Ok(()) }
    };
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    for log in files.filter(|file| file.file_name().as_encoded_bytes().starts_with(b"isolate-")) {
        // Without the mark, an answer only says less.
        let _ = mark(&log.path());
    }
}

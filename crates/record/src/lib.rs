//! Runs a program with its VM's recorder. This crate gives facts, and never prints.

mod child;
mod folder;
mod java;
mod node;
mod perf;

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::Receiver;

use jitlens_model::{Error, ErrorKind, Result};
use tempfile::TempPath;

pub use child::Exit;
pub use folder::Folder;

#[derive(Clone, Copy)]
pub enum Recorder {
    Java,
    Node,
    Perf,
}

struct Launch {
    /// The program with its recorder, ready for the user's arguments.
    command: Command,
    /// A file that is needed only while it runs.
    scratch: Option<TempPath>,
}

impl Recorder {
    pub fn for_program(program: &OsStr) -> Self {
        let name =
            Path::new(program).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        match name.trim_end_matches(".exe") {
            "java" | "javaw" => Self::Java,
            "node" | "nodejs" => Self::Node,
            _ => Self::Perf,
        }
    }

    pub fn record(
        self,
        program: &OsStr,
        arguments: &[OsString],
        folder: &Path,
        interrupts: &Receiver<()>,
    ) -> Result<Exit> {
        let Launch { mut command, scratch } = match self {
            Self::Java => java::launch(program, folder),
            Self::Node => node::launch(program, arguments, folder),
            Self::Perf => perf::launch(program, folder),
        }?;
        let exit = child::run(command.args(arguments), interrupts)?;
        drop(scratch);
        if matches!(self, Self::Node) {
            node::mark_logs(folder);
        }
        Ok(exit)
    }

    pub fn help_if_empty(self) -> &'static str {
        match self {
            Self::Java | Self::Node => {
                "check that the command runs by itself; its own messages are above"
            }
            Self::Perf => {
                "see perf's messages above; it needs `sysctl kernel.perf_event_paranoid` to be 2 \
                 or less"
            }
        }
    }
}

/// What a runtime prints about itself. The user's options are left out, so that no agent of theirs
/// runs twice.
fn ask(program: &OsStr, flag: &str) -> Result<String> {
    let mut command = Command::new(program);
    for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "NODE_OPTIONS"] {
        command.env_remove(variable);
    }
    let output = command
        .arg(flag)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| cannot_start(program, &error))?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn cannot_start(program: &OsStr, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("`{}` does not start: {error}", program.display())).with_help(
        "give a program and its arguments as separate words after `--`; no shell reads them",
    )
}

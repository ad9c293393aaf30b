//! Finds the program that a command names, and tells what it runs on.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use jitlens_model::{Error, ErrorKind, Result};
use jitlens_vm::launch::{Recipe, recipes};

use crate::describe::program_name;
use crate::os;

const LONGEST_SCRIPT: u64 = 256 * 1024;

pub(crate) struct Program {
    name: OsString,
    path: PathBuf,
    /// Its text, if it begins with `#!`.
    script: String,
}

impl Program {
    pub(crate) fn find(name: &OsStr) -> Result<Self> {
        let path = if Path::new(name).components().count() > 1 {
            PathBuf::from(name)
        } else {
            on_path(name, &env::var_os("PATH").unwrap_or_default()).unwrap_or_default()
        };
        if !os::is_executable(&path) {
            let why =
                if path.exists() { "it is not executable" } else { "there is no such program" };
            return Err(cannot_start(name, &io::Error::other(why)));
        }
        Ok(Self { name: name.into(), script: script_text(&path), path })
    }

    pub(super) fn name(&self) -> &OsStr {
        &self.name
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn script(&self) -> &str {
        &self.script
    }

    pub(super) fn command(&self) -> Command {
        // Given only a name, it would find the shim.
        let mut command = Command::new(&self.path);
        os::set_name(&mut command, &self.name);
        command
    }

    /// The VM that it plainly runs on, if that has a recorder of its own.
    pub(super) fn recipe(&self) -> Option<&'static Recipe> {
        let names = [&self.name, &self.interpreter()].map(|it| program_name(&it.to_string_lossy()));
        recipes().into_iter().find(|recipe| names.iter().any(|name| recipe.runs(name)))
    }

    /// The program that its `#!` line names, or else itself.
    pub(super) fn interpreter(&self) -> OsString {
        let line = self.script.lines().next().unwrap_or_default().trim_start_matches("#!");
        let mut words = line.split_whitespace();
        let named = words.find(|word| !word.starts_with('-') && program_name(word) != "env");
        named.map_or(self.path.clone().into(), OsString::from)
    }
}

pub(crate) fn on_path(name: &OsStr, path: &OsStr) -> Option<PathBuf> {
    let extensions: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat", ""] } else { &[""] };
    for folder in env::split_paths(path) {
        for extension in extensions {
            let mut file = name.to_owned();
            file.push(extension);
            // An empty entry is the working folder.
            let file =
                if folder.as_os_str().is_empty() { Path::new(".") } else { &folder }.join(file);
            if os::is_executable(&file) {
                return Some(file);
            }
        }
    }
    None
}

/// Empty unless it is a script.
pub(super) fn script_text(path: &Path) -> String {
    let Ok(mut file) = File::open(path) else { return String::new() };
    let mut start = [0; 2];
    if file.read_exact(&mut start).is_err() || start != *b"#!" {
        return String::new();
    }
    format!("#!{}", read_some(file))
}

/// The start of a regular file, or nothing.
pub(super) fn small_text(path: &Path) -> String {
    if path.is_file()
        && let Ok(file) = File::open(path)
    {
        read_some(file)
    } else {
        String::new()
    }
}

fn read_some(file: File) -> String {
    let mut bytes = Vec::new();
    let _ = file.take(LONGEST_SCRIPT).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

pub(super) fn cannot_start(program: &OsStr, error: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("`{}` does not start: {error}", program.display())).with_help(
        "give a program and its arguments as separate words after `--`; no shell reads them",
    )
}

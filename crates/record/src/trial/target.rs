//! The command that is tuned, as the user gave it.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use jitlens_model::Result;
use jitlens_model::manifest::Mode;
use jitlens_vm::tuning::{Runtime, is_variable_name};

use super::shell::{quote, quote_program};
use crate::describe::program_name;
use crate::launch::program::{Program, on_path};

pub struct Target {
    /// From a leading `env NAME=VALUE`, which would otherwise replace a variable that carries flags.
    pub(super) assignments: BTreeMap<String, OsString>,
    pub(super) name: OsString,
    pub(super) arguments: Vec<OsString>,
    program: Program,
    /// The file that the line gives it as standard input.
    pub(super) input: Option<PathBuf>,
}

impl Target {
    /// Fails if there is no such program.
    pub fn new(command: &[OsString], input: Option<PathBuf>) -> Result<Self> {
        let (assignments, words) = split_env(command).unwrap_or((BTreeMap::new(), command));
        let (name, arguments) = words.split_first().expect("a command has a program");
        let found = assignments.get("PATH").and_then(|path| find(name, path));
        let program = Program::find(found.as_deref().map_or(name, Path::as_os_str))?;
        Ok(Self { assignments, name: name.clone(), arguments: arguments.to_vec(), program, input })
    }

    /// The variables with which it starts.
    pub fn environment(&self) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        let own = self.assignments.iter().map(|(name, value)| (name.into(), value.clone()));
        for (name, value) in env::vars_os().chain(own) {
            all.insert(name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned());
        }
        all
    }

    /// The line that records it into `folder`, through the executable `jitlens`.
    pub fn recording_line(&self, jitlens: &Path, folder: &Path, mode: Mode) -> String {
        let mut start = vec![quote_program(jitlens.as_os_str()), "record".to_owned()];
        if mode == Mode::Light {
            start.push("--light".to_owned());
        }
        start.extend(["-o".to_owned(), quote(folder), "--".to_owned(), quote(&self.name)]);
        self.line(&BTreeMap::new(), &start)
    }

    /// `variables` and `start`, which takes the place of the program's name, are quoted already.
    pub(super) fn line(&self, variables: &BTreeMap<String, String>, start: &[String]) -> String {
        let mut words = Vec::new();
        for (name, value) in &self.assignments {
            if !variables.contains_key(name) {
                words.push(format!("{name}={}", quote(value)));
            }
        }
        words.extend(variables.iter().map(|(name, value)| format!("{name}={value}")));
        words.extend_from_slice(start);
        words.extend(self.arguments.iter().map(quote));
        words.extend(self.input.iter().map(|file| format!("< {}", quote(file))));
        words.join(" ")
    }

    pub(super) fn variable(&self, name: &str) -> Option<OsString> {
        self.assignments.get(name).cloned().or_else(|| env::var_os(name))
    }

    /// Where the command would find a program of this name.
    pub(super) fn find(&self, name: &str) -> Option<PathBuf> {
        find(name.as_ref(), &self.variable("PATH")?)
    }

    /// The start of its line with `flags`, if it is that runtime or a script for it.
    pub(super) fn with_flags(&self, runtime: &Runtime, flags: &[String]) -> Option<Vec<String>> {
        let is_runtime = |name: &str| runtime.programs.contains(&program_name(name));
        let flags = flags.iter().map(quote);
        if is_runtime(&self.name.to_string_lossy()) {
            return Some([quote_program(&self.name)].into_iter().chain(flags).collect());
        }
        let shebang = self.program.script().lines().next()?.strip_prefix("#!")?;
        let interpreter = match shebang.split_whitespace().collect::<Vec<_>>()[..] {
            [interpreter] => interpreter,
            [env, interpreter] if program_name(env) == "env" => interpreter,
            _ => return None,
        };
        if !is_runtime(interpreter) {
            return None;
        }
        let script = quote(self.program.path());
        Some([quote(interpreter)].into_iter().chain(flags).chain([script]).collect())
    }
}

fn find(name: &OsStr, path: &OsStr) -> Option<PathBuf> {
    if Path::new(name).components().count() > 1 { None } else { on_path(name, path) }
}

/// Takes `env NAME=VALUE…` off a command, unless `env` has options.
fn split_env(command: &[OsString]) -> Option<(BTreeMap<String, OsString>, &[OsString])> {
    let (first, mut rest) = command.split_first()?;
    if program_name(first.to_str()?) != "env" {
        return None;
    }
    let mut assignments = BTreeMap::new();
    loop {
        let word = rest.first()?.to_str()?;
        match word.split_once('=') {
            Some((name, value)) if is_variable_name(name) => {
                assignments.insert(name.to_owned(), value.into());
            }
            None if !word.starts_with('-') => return Some((assignments, rest)),
            _ => return None,
        }
        rest = &rest[1..];
    }
}

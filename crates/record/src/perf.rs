//! Samples a process and its descendants with Linux's `perf`.
//!
//! perf attaches from the side, so the program keeps its parent, its signals and its status. At
//! the end its data becomes `perf script`'s text, which has the names and opens anywhere. A
//! recording of machine code keeps the data itself.

mod keep;

use std::collections::HashSet;
use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use jitlens_model::Error;
use jitlens_model::manifest::Manifest;
use jitlens_vm::launch::under_perf;
use regex::bytes::Regex;

use crate::describe::program_name;
use crate::kit::{Kit, Plan, joined};
use crate::{Folder, os};

const TEXT_FILE: &str = "perf.txt.zst";
const PERMISSION: &str = "`sysctl kernel.perf_event_paranoid` to be 2 or less";

pub(crate) struct Perf {
    child: Child,
    data: PathBuf,
    messages: PathBuf,
    plan: Plan,
}

/// Why perf does not sample.
pub(crate) enum Unavailable {
    Missing,
    DoesNotStart(io::Error),
    /// With what it said.
    Refused(String),
}

impl Unavailable {
    /// For the manifest of a recording that goes on without it.
    pub(crate) fn note(&self) -> String {
        let gap = "so only JVMs, Node, Deno and Bun were sampled";
        match self {
            Self::Missing => format!(
                "perf is missing, {gap}. For the rest, install perf (Linux only), or give jitlens \
                 the file that the runtime's own profiler writes."
            ),
            Self::DoesNotStart(error) => format!("perf does not start: {error}."),
            Self::Refused(said) => {
                format!("perf could not record, {gap}. It needs {PERMISSION}. It said: {said}")
            }
        }
    }

    pub(crate) fn refusal(&self) -> Error {
        let (why, help) = match self {
            Self::Missing => ("is missing".to_owned(), "install perf (Linux only)".to_owned()),
            Self::DoesNotStart(error) => (format!("does not start: {error}"), "mend perf".into()),
            Self::Refused(said) => (format!("said: {said}"), format!("it needs {PERMISSION}")),
        };
        Error::missing(format!("machine code is sampled by perf, which {why}"))
            .with_help(format!("{help}; or record without `--machine-code`"))
    }
}

/// Whether perf is there.
pub(crate) fn check() -> Result<(), Unavailable> {
    let banner = Command::new("perf").arg("--version").stdin(Stdio::null()).output();
    // Ubuntu's `perf` is a script that is there even when the tool is not.
    if banner.is_ok_and(|banner| banner.stdout.starts_with(b"perf version")) {
        return Ok(());
    }
    Err(Unavailable::Missing)
}

/// How perf finds a sample's callers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unwinding {
    FramePointers,
    Dwarf,
}

/// Makes VMs tell perf the names of the code that they generate.
pub(crate) fn name_frames(
    command: &mut Command,
    program: &OsStr,
    interpreter: &OsStr,
) -> Unwinding {
    let names = [program, interpreter].map(|path| program_name(&path.to_string_lossy()));
    let needs = under_perf(&names);
    for (name, value) in needs.variables {
        let users = env::var_os(&name).unwrap_or_default();
        // A list of options can be added to. A single setting of the user's stays.
        if users.is_empty() || value.starts_with(['-', '+']) {
            command.env(name, joined(&value, " ", users));
        }
    }
    if !needs.asks_for_dwarf.is_empty()
        && let Ok(answer) = Command::new(interpreter).args(needs.asks_for_dwarf).output()
        && answer.stdout.starts_with(b"True")
    {
        return Unwinding::Dwarf;
    }
    Unwinding::FramePointers
}

impl Perf {
    /// Returns once perf is sampling.
    pub(crate) fn start(pid: u32, kit: &Kit, unwinding: Unwinding) -> Result<Self, Unavailable> {
        let (data, messages) = (kit.path("out/.perf.data"), kit.path("facts/perf-messages"));
        let mut command = Command::new("perf");
        // Without `-N`, perf copies every binary that it saw to the user's home.
        command.args(["record", "-F", "999", "-N", "--no-bpf-event", "-o"]).arg(&data);
        if kit.plan.machine_code {
            // The clock of a jitdump.
            command.args(["-k", "mono"]);
        } else {
            // The text is made at once, and needs no build ids.
            command.arg("-B");
        }
        command.arg(match unwinding {
            Unwinding::FramePointers => "--call-graph=fp",
            Unwinding::Dwarf => "--call-graph=dwarf,4096",
        });
        // perf runs `cat` once it is sampling, and stops when `cat` ends: at the latest, with
        // jitlens.
        command.args(["-p", &pid.to_string(), "--", "cat"]);
        os::shield(&mut command).stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = File::create(&messages).and_then(|file| command.stderr(file).spawn());
        let child = child.map_err(Unavailable::DoesNotStart)?;
        let mut perf = Self { child, data, messages, plan: kit.plan.clone() };
        if perf.echo().is_ok() {
            return Ok(perf);
        }
        let _ = perf.child.wait();
        let _ = fs::remove_file(&perf.data);
        Err(Unavailable::Refused(perf.complaint()))
    }

    fn echo(&mut self) -> io::Result<()> {
        self.child.stdin.as_mut().expect("it is piped").write_all(b"\n")?;
        self.child.stdout.as_mut().expect("it is piped").read_exact(&mut [0])
    }

    fn complaint(&self) -> String {
        let text = fs::read_to_string(&self.messages).unwrap_or_default();
        let lines = text.lines().map(str::trim).filter(|line| !["", "Error:"].contains(line));
        lines.take(1).collect()
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn stop(&mut self) {
        // This closes its input first.
        let _ = self.child.wait();
    }

    /// Writes the text, and lists it under its processes. Returns the ids of all that were sampled.
    ///
    /// A process that has samples from its own VM is left out, so that none counts twice.
    pub(crate) fn finish(
        mut self,
        folder: &Folder,
        survivors: &[u32],
        manifest: &mut Manifest,
    ) -> HashSet<u32> {
        self.stop();
        if self.plan.machine_code {
            let kept = keep::keep(&self.data, folder, &self.plan.helper, survivors, manifest);
            return kept.unwrap_or_else(|error| {
                manifest.notes.push(format!("perf's samples cannot be read: {error}."));
                HashSet::new()
            });
        }
        let with_own =
            manifest.processes.iter().filter(|it| it.files.iter().any(|name| has_samples(name)));
        let left_out: HashSet<u32> = with_own.map(|process| process.pid as u32).collect();
        if !left_out.is_empty() && is_rest_negligible(manifest, &left_out) {
            let _ = fs::remove_file(&self.data);
            return HashSet::new();
        }
        let text = folder.path().join(TEXT_FILE);
        let sampled = match self.write_text(&text, &left_out) {
            Ok(sampled) => sampled,
            Err(error) => {
                let _ = fs::rename(&self.data, folder.path().join("perf.data"));
                let _ = fs::remove_file(&text);
                manifest.notes.push(format!(
                    "perf's samples stay in perf.data, which gives names only on this machine: {error}"
                ));
                return HashSet::new();
            }
        };
        let _ = fs::remove_file(&self.data);
        if sampled.is_empty() {
            let _ = fs::remove_file(&text);
        }
        for process in &mut manifest.processes {
            if sampled.contains(&(process.pid as u32)) {
                process.files.push(TEXT_FILE.to_owned());
            }
        }
        sampled
    }

    fn write_text(&self, path: &Path, left_out: &HashSet<u32>) -> io::Result<HashSet<u32>> {
        let mut command = Command::new("perf");
        command
            .args(["script", "-F", "+pid", "--ns", "--show-lost-events", "--no-inline", "-i"])
            .arg(&self.data);
        os::shield(&mut command).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut script = command.stderr(File::create(&self.messages)?).spawn()?;
        let mut out = zstd::Encoder::new(File::create(path)?, 0)?;
        let text = BufReader::new(script.stdout.take().expect("it is piped"));
        let sampled = copy_samples(text, &mut out, left_out);
        if !script.wait()?.success() {
            return Err(io::Error::other(self.complaint()));
        }
        // The importer reports these as losses.
        for line in fs::read_to_string(&self.messages).unwrap_or_default().lines() {
            if line.contains(" lost ") {
                writeln!(out, "{line}")?;
            }
        }
        out.finish()?;
        sampled
    }
}

/// Whether the others were only the script that started these, and its small commands: less
/// than a tenth of the CPU time, or of a second.
fn is_rest_negligible(manifest: &Manifest, left_out: &HashSet<u32>) -> bool {
    let mut rest = 0;
    for process in &manifest.processes {
        let is_idle_vm = process.is_launcher && process.vm.is_some();
        if !left_out.contains(&(process.pid as u32)) && !is_idle_vm {
            rest += process.cpu_ns.unwrap_or(0);
        }
    }
    rest < 100_000_000.max(manifest.cpu_ns.unwrap_or(0) / 10)
}

/// Compilation logs have none.
fn has_samples(file: &str) -> bool {
    [".jfr", ".log", ".cpuprofile"].iter().any(|extension| file.ends_with(extension))
}

/// A sample is a line such as `python 71/72 5.000000000: …`, and its frames, which begin with a tab.
fn copy_samples(
    mut text: impl BufRead,
    out: &mut impl Write,
    left_out: &HashSet<u32>,
) -> io::Result<HashSet<u32>> {
    let header = Regex::new(r"(?-u) (\d+)/\d+ +(?:\[\d+\] +)?\d+\.\d+: ").expect("it is valid");
    let mut sampled = HashSet::new();
    let (mut line, mut is_wanted) = (Vec::new(), true);
    while text.read_until(b'\n', &mut line)? > 0 {
        if !line.starts_with(b"\t")
            && let Some(found) = header.captures(&line)
            && let Ok(pid) = String::from_utf8_lossy(&found[1]).parse()
        {
            is_wanted = !left_out.contains(&pid);
            if is_wanted {
                sampled.insert(pid);
            }
        }
        if is_wanted {
            out.write_all(&line)?;
        }
        line.clear();
    }
    Ok(sampled)
}

//! Runs one line for `sh`, measures it, and leaves nothing of it running.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use jitlens_model::{Error, Nanos, Result};

use crate::Exit;
use crate::describe::title;
use crate::os::{self, Signal};
use crate::watch::{Tree, procfs};

const TICK: Duration = Duration::from_millis(10);
/// Time for what the command started to end by itself.
const STRAGGLER: Duration = Duration::from_millis(300);
/// Time for processes to tidy up before they are killed, and then to vanish.
const GRACE: Duration = Duration::from_secs(1);
/// Output goes to temporary files, and a run that prints without end must not fill the disk.
const MOST_OUTPUT: u64 = 1 << 30;
/// Memory is read at each tick, which would miss much of a shorter run.
const SHORTEST_FOR_MEMORY: Nanos = 50_000_000;
const LONGEST_LAST_WORDS: u64 = 300;

pub struct Runner<'a> {
    /// The standard input of each run. Without it, that is empty.
    pub input: Option<PathBuf>,
    /// Each message is a Ctrl-C.
    pub interrupts: &'a Receiver<()>,
}

/// What becomes of processes that outlive a line which ends by itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Leftovers {
    /// A daemon would carry one run's settings into the next.
    End,
    Keep,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited(Exit),
    TimedOut,
    Interrupted,
    PrintedTooMuch,
}

pub struct Ran {
    pub ending: Ending,
    pub wall: Nanos,
    pub cpu: Option<Nanos>,
    /// The highest sum of the peaks of processes that lived at one time.
    pub peak_memory: Option<u64>,
    pub stdout: File,
    pub stderr: File,
    pub vms: Vec<SeenVm>,
    /// The titles of the processes that outlived it.
    pub leftovers: Vec<String>,
}

/// A VM's process, with the options that reached it.
pub struct SeenVm {
    pub(super) vm: String,
    pub(super) cpu: Option<Nanos>,
    pub(super) command: Vec<String>,
    pub(super) options_in_variables: Vec<String>,
}

/// A line that is running.
struct Running {
    pid: u32,
    tree: Tree,
    started: Instant,
    /// A thread waits for the process, so that its end is known more exactly than by polling.
    end: Receiver<(io::Result<ExitStatus>, Instant)>,
    has_ended: bool,
    peak_memory: u64,
}

impl Runner<'_> {
    pub fn run(&self, line: &str, limit: Nanos, leftovers: Leftovers) -> Result<Ran> {
        let (mut stdout, mut stderr) = (scratch_file()?, scratch_file()?);
        let stdin = self.input.as_ref().map(File::open).transpose()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).stdin(stdin.map_or(Stdio::null(), Stdio::from));
        command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);

        let cpu_before = os::children_cpu();
        let mut running = Running::start(&mut command)?;
        let (ending, wall) = self.supervise(&mut running, limit, [&stdout, &stderr])?;
        if running.has_ended && leftovers == Leftovers::End {
            running.wait_for_all(STRAGGLER);
        }
        let reaped = os::children_cpu().zip(cpu_before).map(|(after, before)| after - before);
        let cpu = reaped.map(|reaped| reaped + running.tree.cpu_of_living());
        let left = running.tree.living_mut().map(|process| title(&process.command)).collect();
        if !running.has_ended || leftovers == Leftovers::End {
            running.end_all();
        }
        let is_known = running.peak_memory > 0 && wall >= SHORTEST_FOR_MEMORY;
        let peak_memory = is_known.then_some(running.peak_memory);
        stdout.rewind()?;
        stderr.rewind()?;
        let vms = vms_of(running.tree);
        Ok(Ran { ending, wall, cpu, peak_memory, stdout, stderr, vms, leftovers: left })
    }

    fn supervise(
        &self,
        running: &mut Running,
        limit: Nanos,
        outputs: [&File; 2],
    ) -> Result<(Ending, Nanos)> {
        loop {
            if let Ok((status, moment)) = running.end.recv_timeout(TICK) {
                let (exit, wall) = (Exit::of(status?), nanos(moment - running.started));
                running.has_ended = true;
                running.tree.end_root(exit, wall);
                return Ok((Ending::Exited(exit), wall));
            }
            running.poll();
            let wall = nanos(running.started.elapsed());
            if self.interrupts.try_recv().is_ok() {
                return Ok((Ending::Interrupted, wall));
            }
            if wall > limit {
                return Ok((Ending::TimedOut, wall));
            }
            if outputs[0].metadata()?.len() + outputs[1].metadata()?.len() > MOST_OUTPUT {
                return Ok((Ending::PrintedTooMuch, wall));
            }
        }
    }
}

impl Running {
    fn start(command: &mut Command) -> Result<Self> {
        os::adopt_orphans();
        let mut tree = Tree::new();
        let started = Instant::now();
        let mut child = os::shield(command).spawn().map_err(|error| {
            Error::from(io::Error::other(format!("`/bin/sh` does not start: {error}")))
                .with_help("`tune` needs a POSIX shell, and a command of less than 128 KB")
        })?;
        let pid = child.id();
        tree.start(pid, Vec::new());
        let (sender, end) = mpsc::channel();
        thread::spawn(move || sender.send((child.wait(), Instant::now())));
        Ok(Self { pid, tree, started, end, has_ended: false, peak_memory: 0 })
    }

    /// The tree is polled less often the more threads it has, and memory can peak just at the end.
    fn poll(&mut self) {
        self.tree.poll_if_due();
        let sum = self.tree.living().into_iter().filter_map(procfs::peak_memory).sum();
        self.peak_memory = self.peak_memory.max(sum);
    }

    /// Returns whether all its processes have ended by then.
    fn wait_for_all(&mut self, longest: Duration) -> bool {
        let start = Instant::now();
        loop {
            if !self.has_ended && self.end.try_recv().is_ok() {
                self.has_ended = true;
                self.tree.end_root(Exit::default(), 0);
            }
            self.tree.poll();
            if self.tree.living().is_empty() {
                return true;
            }
            if start.elapsed() > longest {
                return false;
            }
            thread::sleep(TICK);
        }
    }

    /// The tree has those that left the group, and the group has all where there is no `/proc`.
    fn end_all(&mut self) {
        let was_running = !self.has_ended;
        self.tree.signal_all(Signal::Terminate);
        if !self.wait_for_all(GRACE) {
            os::kill_group(self.pid);
            // The second round is for those that were started during the first.
            self.tree.signal_all(Signal::Kill);
            self.tree.signal_all(Signal::Kill);
            self.wait_for_all(GRACE);
        } else if was_running {
            os::kill_group(self.pid);
        }
    }
}

impl Ran {
    /// The end of its standard error, or else of its output, on one line.
    pub fn last_words(&mut self) -> io::Result<String> {
        for file in [&mut self.stderr, &mut self.stdout] {
            let start = file.metadata()?.len().saturating_sub(LONGEST_LAST_WORDS);
            file.seek(SeekFrom::Start(start))?;
            let mut end = Vec::new();
            file.take(LONGEST_LAST_WORDS).read_to_end(&mut end)?;
            let text = String::from_utf8_lossy(&end);
            let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
            if !words.is_empty() {
                return Ok(format!("{}{words}", if start > 0 { "…" } else { "" }));
            }
        }
        Ok(String::new())
    }
}

fn scratch_file() -> Result<File> {
    let file = tempfile::Builder::new().append(true).tempfile();
    let file = file.map_err(|error| Error::from(error).in_file(std::env::temp_dir().display()))?;
    Ok(file.into_file())
}

fn vms_of(tree: Tree) -> Vec<SeenVm> {
    let mut vms = Vec::new();
    for process in tree.finish().processes {
        if let Some(recipe) = process.recipe {
            vms.push(SeenVm {
                vm: recipe.vm.clone(),
                cpu: process.cpu,
                command: process.command,
                options_in_variables: process.options_in_variables,
            });
        }
    }
    vms
}

fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos() as Nanos
}

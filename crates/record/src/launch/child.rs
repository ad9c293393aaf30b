//! Runs the program to its end, through any interrupt.

use std::io::{IsTerminal, stderr, stdin};
use std::process::Child;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use jitlens_model::manifest::Manifest;
use jitlens_model::{Nanos, Result};

use crate::Exit;
use crate::os::{self, Signal, TICK};
use crate::watch::Tree;

/// An interrupt is noticed within this time.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
/// `timeout` and its like signal both the process and its group, which is still one interrupt.
const SAME_INTERRUPT: Duration = Duration::from_millis(30);
/// Time for a program to end by a signal that reached it too, before it is sent another.
const GRACE: Duration = Duration::from_millis(300);
/// Time for a JVM that outlives the command, as Gradle's does, to write its recording.
const JVM_STRAGGLER: Duration = Duration::from_secs(5);
const STRAGGLER: Duration = Duration::from_millis(300);

pub(super) struct Run {
    exit: Exit,
    wall: Nanos,
    cpu: Option<Nanos>,
    is_interrupted: bool,
}

impl Run {
    pub(super) fn fill_in(&self, manifest: &mut Manifest) {
        manifest.wall_ns = Some(self.wall);
        manifest.cpu_ns = self.cpu;
        manifest.exit_status = self.exit.exit_status;
        manifest.signal = self.exit.signal;
        manifest.interrupted = self.is_interrupted;
    }
}

pub(super) fn supervise(
    mut child: Child,
    tree: &mut Tree,
    interrupts: &Receiver<()>,
    mut after_poll: impl FnMut(&mut Tree),
) -> Result<Run> {
    let cpu_before = os::children_cpu();
    let mut escalation = Escalation::new();
    while !os::has_ended(&mut child) {
        tree.poll_if_due();
        after_poll(tree);
        // Each waking takes time from a program that fills the cores. Once there is an interrupt,
        // it matters when the next one comes.
        let mut patience = TICK;
        if escalation.last.is_none() {
            os::wait_for_end(&child, tree.time_to_rest().min(LONGEST_SLEEP));
            patience = Duration::ZERO;
        }
        match escalation.wait(interrupts, patience) {
            Some(Signal::Kill) => {
                kill_all(tree);
                child.kill()?;
            }
            // Until it has been waited for, no other process can have its id.
            Some(signal) => os::signal(child.id(), signal),
            None => {}
        }
    }
    let wall = tree.now();
    tree.poll();
    let exit = Exit::of(child.wait()?);
    if escalation.last.is_none() {
        // The end of a program that Ctrl-C has stopped can be known sooner than the Ctrl-C.
        escalation.wait(interrupts, if exit.signal.is_some() { GRACE } else { TICK });
    }
    tree.end_root(exit, wall);
    wait_for_stragglers(tree, &mut escalation, interrupts);

    let reaped = os::children_cpu().zip(cpu_before).map(|(after, before)| after - before);
    let cpu = reaped.map(|reaped| reaped + tree.cpu_of_living());
    Ok(Run { exit, wall, cpu, is_interrupted: escalation.last.is_some() })
}

fn wait_for_stragglers(tree: &mut Tree, escalation: &mut Escalation, interrupts: &Receiver<()>) {
    let start = Instant::now();
    // A shell that is interrupted ends, and leaves what it started.
    if escalation.last.is_some() && escalation.due.is_none() {
        escalation.due = Some(start + GRACE);
    }
    loop {
        tree.poll_if_due();
        let is_slow = tree.has_living_jvm() || escalation.last.is_some();
        if tree.living().is_empty()
            || start.elapsed() > if is_slow { JVM_STRAGGLER } else { STRAGGLER }
        {
            return;
        }
        match escalation.wait(interrupts, TICK) {
            Some(Signal::Kill) => kill_all(tree),
            Some(signal) => tree.signal_all(signal),
            None => {}
        }
    }
}

fn kill_all(tree: &mut Tree) {
    // The second round is for those that were started during the first.
    tree.signal_all(Signal::Kill);
    tree.signal_all(Signal::Kill);
}

/// A terminal sends Ctrl-C to the program too, and the program decides how to end. Any other
/// interrupt may have reached only jitlens, so it is passed on as a request to terminate. The one
/// after that kills.
struct Escalation {
    /// 1 lets the program be, 2 asks it to terminate, and 3 kills it.
    level: u32,
    last: Option<Instant>,
    due: Option<Instant>,
}

impl Escalation {
    fn new() -> Self {
        let has_terminal = stdin().is_terminal() || stderr().is_terminal();
        Self { level: u32::from(!has_terminal), last: None, due: None }
    }

    /// Waits for an interrupt, and returns the signal that is now to be sent.
    fn wait(&mut self, interrupts: &Receiver<()>, patience: Duration) -> Option<Signal> {
        if interrupts.recv_timeout(patience).is_ok()
            && self.last.is_none_or(|last| last.elapsed() > SAME_INTERRUPT)
        {
            self.level += 1;
            self.last = Some(Instant::now());
            self.due.get_or_insert(Instant::now() + GRACE);
        }
        self.due.take_if(|due| Instant::now() >= *due)?;
        match self.level {
            ..=1 => None,
            2 => Some(Signal::Terminate),
            _ => Some(Signal::Kill),
        }
    }
}

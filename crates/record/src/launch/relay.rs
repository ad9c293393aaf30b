//! Passes the program's output on, less the JVM's notices about our flags.
//!
//! A stream that is a terminal stays one, through a pseudo-terminal. Standard input and the
//! controlling terminal are not touched. Where both streams go to one place they share one relay,
//! which keeps their order.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{SIGWINCH, killpg};
use rustix::termios::{self, OptionalActions, OutputModes, Termios};

use super::noise::Filter;
use crate::kit::Kit;
use crate::os;

const CHUNK: usize = 64 * 1024;
/// How often a quiet relay looks at the terminal, or only at whether the program has ended.
const IDLE_MS: u16 = 25;
const IDLE_MS_WITH_NO_TERMINAL: u16 = 250;
/// How long it waits for the rest of a notice.
const CUT_NOTICE_MS: u16 = 100;
const LONGEST_HOLD: Duration = Duration::from_millis(300);
const LARGEST_PIPE: usize = 1024 * 1024;

pub(super) struct Relay {
    is_over: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Relay {
    /// Gives `command` its standard output and error.
    pub(super) fn start(command: &mut Command, kit: &mut Kit) -> io::Result<Self> {
        let mut relay = Self { is_over: Arc::default(), threads: Vec::new() };
        let stderr = relay.add(io::stderr(), kit)?;
        kit.plan.filtered_stderr = identity(&stderr);
        let is_one_place = identity(io::stdout()) == identity(io::stderr());
        let stdout =
            if is_one_place { stderr.try_clone()? } else { relay.add(io::stdout(), kit)? };
        command.stdout(stdout).stderr(stderr);
        Ok(relay)
    }

    /// Returns the end to which the program writes.
    fn add(&mut self, destination: impl AsFd, kit: &mut Kit) -> io::Result<OwnedFd> {
        let to = File::from(destination.as_fd().try_clone_to_owned()?);
        let (from, writer, modes) = if to.is_terminal() {
            let pty = nix::pty::openpty(None, None)?;
            let mut modes = termios::tcgetattr(&to)?;
            // The real terminal does that.
            modes.output_modes.remove(OutputModes::OPOST);
            termios::tcsetattr(&pty.slave, OptionalActions::Now, &modes)?;
            termios::tcsetwinsize(&pty.slave, termios::tcgetwinsize(&to)?)?;
            // Unlike the originals, the copies are not inherited.
            (pty.master.try_clone()?, pty.slave.try_clone()?, Some(modes))
        } else {
            let (reader, writer) = io::pipe()?;
            if to.metadata()?.is_file() {
                kit.plan.pipes_for_files.extend(identity(&writer).map(|(_, inode)| inode));
            }
            (reader.into(), writer.into(), None)
        };
        let stream = Stream { from: from.into(), to, modes };
        let (kit, is_over) = (kit.clone(), Arc::clone(&self.is_over));
        self.threads.push(thread::spawn(move || stream.run(&Filter::new(&kit), &is_over)));
        Ok(writer)
    }

    /// Returns once all that the program has written is passed on.
    pub(super) fn finish(self) {
        self.is_over.store(true, Ordering::Relaxed);
        for thread in self.threads {
            let _ = thread.join();
        }
    }
}

pub(super) fn identity(file: impl AsFd) -> Option<(u64, u64)> {
    let metadata = File::from(file.as_fd().try_clone_to_owned().ok()?).metadata().ok()?;
    Some((metadata.dev(), metadata.ino()))
}

struct Stream {
    from: File,
    to: File,
    /// For a terminal: the modes that the pseudo-terminal had when they were last seen.
    modes: Option<Termios>,
}

impl Stream {
    /// If the destination closes, so does the relay, and the program gets its SIGPIPE.
    fn run(mut self, filter: &Filter, is_over: &AtomicBool) {
        let mut buffer = vec![0; 2 * CHUNK];
        let mut drained = 0;
        loop {
            let was_over = is_over.load(Ordering::Relaxed);
            let is_brisk = was_over || self.modes.is_some();
            let is_ready = self.is_ready(if is_brisk { IDLE_MS } else { IDLE_MS_WITH_NO_TERMINAL });
            self.match_terminals();
            if is_ready {
                let mut length = self.read(&mut buffer[..CHUNK]);
                if length == 0 {
                    return;
                }
                let deadline = Instant::now() + LONGEST_HOLD;
                while filter.may_be_cut(&filter.clean(&buffer[..length]))
                    && Instant::now() < deadline
                    && self.is_ready(CUT_NOTICE_MS)
                {
                    match self.read(&mut buffer[length..]) {
                        0 => break,
                        more => length += more,
                    }
                }
                if self.write(&filter.clean(&buffer[..length])).is_err() {
                    return;
                }
                if was_over {
                    // Counting each read as large also ends a steady trickle.
                    drained += length.max(4096);
                }
            }
            // What the command itself wrote fits the pipe, however slow the destination is.
            if was_over && (!is_ready || drained > LARGEST_PIPE) {
                return self.hand_over();
            }
        }
    }

    fn is_ready(&self, milliseconds: u16) -> bool {
        let mut source = [PollFd::new(self.from.as_fd(), PollFlags::POLLIN)];
        poll(&mut source, milliseconds).is_ok_and(|ready| ready > 0)
    }

    /// 0 at the end, which a pseudo-terminal reports as an error.
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        loop {
            match self.from.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.unwrap_or(0),
            }
        }
    }

    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.to.write(bytes) {
                Ok(written) => bytes = &bytes[written..],
                // Whoever shares the destination may have made it non-blocking.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let _ = poll(&mut [PollFd::new(self.to.as_fd(), PollFlags::POLLOUT)], IDLE_MS);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The size goes from the real terminal to the program's. The modes of input, which curses
    /// sets through standard output, go the other way.
    fn match_terminals(&mut self) -> Option<()> {
        let known = self.modes.as_ref()?;
        let size = termios::tcgetwinsize(&self.to).ok()?;
        if termios::tcgetwinsize(&self.from).ok()? != size {
            termios::tcsetwinsize(&self.from, size).ok()?;
            // The program may have asked for the size before it was copied.
            let _ = killpg(nix::unistd::getpgrp(), SIGWINCH);
        }
        let modes = termios::tcgetattr(&self.from).ok()?;
        if (modes.local_modes, modes.input_modes) != (known.local_modes, known.input_modes) {
            let mut real = modes.clone();
            real.output_modes = termios::tcgetattr(&self.to).ok()?.output_modes;
            self.modes = Some(modes);
            termios::tcsetattr(&self.to, OptionalActions::Now, &real).ok()?;
        }
        Some(())
    }

    /// A process that outlives jitlens must still be able to print.
    fn hand_over(self) {
        let mut cat = Command::new("cat");
        // It ends by itself, with the last such process.
        let _ = os::shield(&mut cat).stdin(self.from).stdout(self.to).stderr(Stdio::null()).spawn();
    }
}

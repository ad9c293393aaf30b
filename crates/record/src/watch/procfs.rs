//! Reads Linux's `/proc`. A process can vanish at any moment, so every answer is optional.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::PathBuf;

use jitlens_model::Nanos;

/// `/proc` counts in hundredths of a second on every architecture that is still in use.
const TICK: Nanos = 10_000_000;

pub(crate) struct Stat {
    pub(crate) name: String,
    pub(crate) state: char,
    pub(crate) parent: u32,
    threads: u32,
    /// With the id, this tells one process from a later one.
    pub(crate) started_since_boot: Nanos,
    pub(crate) wait_status: Option<i32>,
}

impl Stat {
    /// A process whose first thread has ended is shown as a zombie too.
    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.state, 'Z' | 'X') && self.threads <= 1
    }
}

fn short(path: &str) -> Option<String> {
    read_once(&File::open(path).ok()?)
}

/// One `read` gets the whole of these short files, where the library would make four calls.
fn read_once(mut file: &File) -> Option<String> {
    let mut buffer = [0; 4096];
    let length = file.read(&mut buffer).ok()?;
    Some(String::from_utf8_lossy(&buffer[..length]).into_owned())
}

pub(crate) fn stat(pid: u32) -> Option<Stat> {
    let text = short(&format!("/proc/{pid}/stat"))?;
    // The name may hold anything, brackets included.
    let (start, rest) = text.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split_ascii_whitespace().collect();
    Some(Stat {
        name: start.split_once('(')?.1.to_owned(),
        state: fields.first()?.chars().next()?,
        parent: fields.get(1)?.parse().ok()?,
        threads: fields.get(17)?.parse().ok()?,
        started_since_boot: fields.get(19)?.parse::<Nanos>().ok()? * TICK,
        wait_status: fields.get(49).and_then(|status| status.parse().ok()),
    })
}

/// A thread's `stat`, kept open to be read often.
pub(crate) struct ThreadStat(File);

impl ThreadStat {
    pub(crate) fn open(pid: u32, thread: u32) -> Option<Self> {
        File::open(format!("/proc/{pid}/task/{thread}/stat")).ok().map(Self)
    }

    /// The core that it runs on, or ran on last.
    pub(crate) fn last_core(&self) -> Option<usize> {
        (&self.0).rewind().ok()?;
        read_once(&self.0)?.rsplit_once(") ")?.1.split_ascii_whitespace().nth(36)?.parse().ok()
    }
}

/// The value of a line of `status`, such as `SigCgt`.
pub(crate) fn status(pid: u32, name: &str) -> Option<String> {
    let text = short(&format!("/proc/{pid}/status"))?;
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    Some(value.trim().to_owned())
}

pub(crate) fn peak_memory(pid: u32) -> Option<u64> {
    Some(status(pid, "VmHWM")?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// The id that was given out last, to a process or a thread.
pub(crate) fn newest_id() -> Option<u32> {
    short("/proc/loadavg")?.split_ascii_whitespace().last()?.parse().ok()
}

pub(crate) fn processes() -> Vec<u32> {
    numbered("/proc")
}

pub(crate) fn threads(pid: u32) -> Vec<u32> {
    numbered(&format!("/proc/{pid}/task"))
}

fn numbered(folder: &str) -> Vec<u32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Times {
    pub(crate) running: Nanos,
    pub(crate) queued: Nanos,
}

pub(crate) fn thread_times(pid: u32, thread: u32) -> Option<Times> {
    let text = short(&format!("/proc/{pid}/task/{thread}/schedstat"))?;
    let mut numbers = text.split(' ');
    Some(Times { running: numbers.next()?.parse().ok()?, queued: numbers.next()?.parse().ok()? })
}

pub(crate) fn thread_name(pid: u32, thread: u32) -> Option<String> {
    Some(short(&format!("/proc/{pid}/task/{thread}/comm"))?.trim_end_matches('\n').to_owned())
}

pub(crate) fn executable(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe")).ok()
}

pub(crate) fn command(pid: u32) -> Vec<String> {
    separated(&format!("/proc/{pid}/cmdline"))
}

/// The words in these variables of the process. No other variable is kept.
pub(crate) fn options_in(pid: u32, variables: &[String]) -> Vec<String> {
    let environment = separated(&format!("/proc/{pid}/environ"));
    let mut options = Vec::new();
    for name in variables {
        let value =
            environment.iter().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='));
        options.extend(value.unwrap_or_default().split_whitespace().map(String::from));
    }
    options
}

fn separated(path: &str) -> Vec<String> {
    let bytes = fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    // A program that sets its title pads the rest with zeros.
    text.trim_end_matches('\0').split_terminator('\0').map(String::from).collect()
}

/// The first file in the process's memory whose path has `part`, as the process sees it.
pub(crate) fn mapped_file(pid: u32, part: &str) -> Option<String> {
    let maps = fs::read(format!("/proc/{pid}/maps")).ok()?;
    let maps = String::from_utf8_lossy(&maps);
    let line = maps.lines().find(|line| line.contains(part))?;
    Some(line[line.find('/')?..].to_owned())
}

/// HotSpot's live counters.
pub(crate) fn counters_file(pid: u32) -> Option<PathBuf> {
    Some(format!("/proc/{pid}/root{}", mapped_file(pid, "/hsperfdata_")?).into())
}

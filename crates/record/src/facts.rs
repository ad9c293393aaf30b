//! What VMs say about themselves: HotSpot in its counters, and Node through the preload and its
//! traces.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use jitlens_model::Nanos;
use jitlens_model::manifest::Stall;
use serde::Deserialize;

use crate::kit::Kit;

/// HotSpot's performance counters, from `hsperfdata_USER/PID` or the copy that it saves at its exit.
#[derive(Clone, Default)]
pub(crate) struct Counters {
    pub(crate) version: Option<String>,
    /// The main class or jar, and its arguments.
    pub(crate) command: String,
    /// From the command line, its files and the variables. Long lists are cut.
    pub(crate) options: Vec<String>,
    pub(crate) started_epoch: Option<Nanos>,
    /// When the VM was created, JFR's start included, and the launcher went on to the main class.
    pub(crate) ready_epoch: Option<Nanos>,
    pub(crate) class_loading: Option<Nanos>,
    pub(crate) compilations: i64,
    pub(crate) refuses_attach: bool,
}

impl Counters {
    const LONGEST_TEXT: usize = 1023;

    pub(crate) fn read(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        let values = entries(&bytes)?;
        let arguments = text(&values, "java.rt.vmArgs").unwrap_or_default();
        let mut options: Vec<String> = arguments.split_whitespace().map(String::from).collect();
        if arguments.len() >= Self::LONGEST_TEXT {
            options.pop();
        }
        let ticks = number(&values, "sun.cls.time").zip(number(&values, "sun.os.hrt.frequency"));
        Some(Self {
            version: text(&values, "java.property.java.version"),
            command: text(&values, "sun.rt.javaCommand").unwrap_or_default(),
            options,
            started_epoch: epoch(&values, "sun.rt.createVmBeginTime"),
            ready_epoch: epoch(&values, "sun.rt.createVmEndTime"),
            class_loading: ticks.map(|(ticks, rate)| (ticks as f64 * 1e9 / rate as f64) as Nanos),
            compilations: number(&values, "sun.ci.totalCompiles").unwrap_or(0),
            refuses_attach: text(&values, "sun.rt.jvmCapabilities")
                .is_some_and(|it| it.starts_with('0')),
        })
    }
}

type Values<'a> = HashMap<&'a [u8], &'a [u8]>;

/// After a header of 32 bytes, each entry has its length and the offsets of its name and value.
/// Numbers are in the machine's own order.
fn entries(bytes: &[u8]) -> Option<Values<'_>> {
    if !bytes.starts_with(&[0xca, 0xfe, 0xc0, 0xc0]) {
        return None;
    }
    let mut values = HashMap::new();
    let mut rest = bytes.get(offset(bytes, 24)?..)?;
    for _ in 0..offset(bytes, 28)? {
        let (entry, next) = rest.split_at_checked(offset(rest, 0)?)?;
        values.insert(until_nul(entry.get(offset(entry, 4)?..)?), entry.get(offset(entry, 16)?..)?);
        rest = next;
    }
    Some(values)
}

fn offset(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}

fn text(values: &Values<'_>, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(until_nul(values.get(name.as_bytes())?)).into_owned())
}

/// A counter is 0 until it has been set.
fn number(values: &Values<'_>, name: &str) -> Option<i64> {
    let number = i64::from_ne_bytes(*values.get(name.as_bytes())?.first_chunk()?);
    Some(number).filter(|&number| number > 0)
}

fn epoch(values: &Values<'_>, name: &str) -> Option<Nanos> {
    number(values, name)?.checked_mul(1_000_000)
}

/// See `Facts` in the preload.
#[derive(Deserialize)]
pub(crate) struct NodeFacts {
    pub(crate) parent_pid: u64,
    pub(crate) command: Vec<String>,
    pub(crate) v8: String,
    pub(crate) node: String,
    pub(crate) uses_inspector: bool,
    pub(crate) started_epoch_ms: f64,
    pub(crate) wall_ms: Option<f64>,
    pub(crate) cpu_us: Option<i64>,
    pub(crate) peak_memory_kb: Option<u64>,
    pub(crate) stalls: Option<Vec<NodeStall>>,
    pub(crate) ending: Option<NodeEnding>,
    #[serde(default)]
    pub(crate) has_unread_heap: bool,
}

/// What the preload did at the exit.
#[derive(Deserialize)]
pub(crate) struct NodeEnding {
    pub(crate) start_ms: f64,
    /// On all threads.
    pub(crate) cpu_us: i64,
}

#[derive(Deserialize)]
pub(crate) struct NodeStall {
    start_ms: f64,
    length_ms: f64,
    is_serving: bool,
}

impl NodeStall {
    pub(crate) fn for_manifest(&self) -> Stall {
        Stall {
            start_ns: (self.start_ms * 1e6) as Nanos,
            length_ns: (self.length_ms * 1e6) as Nanos,
            is_serving: self.is_serving,
        }
    }
}

/// What the VMs of one recording left in its kit, by process id.
#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) jvms: HashMap<u32, Counters>,
    pub(crate) nodes: HashMap<u32, NodeFacts>,
    pub(crate) background_compiling: HashMap<u32, Nanos>,
}

impl Facts {
    pub(crate) fn read(kit: &Kit) -> Self {
        let mut facts = Self::default();
        for entry in fs::read_dir(kit.path("facts")).into_iter().flatten().flatten() {
            facts.add(&entry.path());
        }
        facts
    }

    fn add(&mut self, path: &Path) -> Option<()> {
        let (kind, pid) = path.file_name()?.to_str()?.split_once('-')?;
        let pid = pid.trim_start_matches("pid").parse().ok()?;
        if kind == "counters" {
            self.jvms.insert(pid, Counters::read(path)?);
        } else if kind == "node" {
            self.nodes.insert(pid, serde_json::from_slice(&fs::read(path).ok()?).ok()?);
        } else if kind == "traces" {
            let lines = BufReader::new(File::open(path).ok()?).split(b'\n').map_while(Result::ok);
            let times = lines.filter_map(|line| background_time(&String::from_utf8_lossy(&line)));
            self.background_compiling.insert(pid, times.reduce(Nanos::saturating_add)?);
        }
        Some(())
    }
}

/// `[completed compiling … - took 0.012, 1.234, 0.020 ms]`: V8 prepares and installs the code on
/// the program's thread, and does the step between on a helper. Older versions do all of an OSR
/// compilation on the program's thread, where it is sampled.
fn background_time(line: &str) -> Option<Nanos> {
    let (subject, times) = line.strip_suffix(" ms]")?.rsplit_once(" - took ")?;
    if subject.ends_with(" OSR") {
        return None;
    }
    let milliseconds: f64 = times.split(", ").nth(1)?.parse().ok()?;
    Some((milliseconds * 1e6) as Nanos)
}

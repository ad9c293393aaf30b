//! Which process of the recording is a JIT's file of, if any, and how do their clocks compare?
//!
//! Process ids repeat, above all in containers. So the code must also lie in memory that the
//! process had, and have been made while it ran.

use std::collections::BTreeMap;

use jitlens_model::Nanos;
use jitlens_vm::labels::base_name;

use super::super::event::Event;
use super::super::recording::{KERNEL_PID, Mapping, Recording};
use crate::machine::companions::Kind;
use crate::machine::jit::{Clock, JitFile};
use crate::machine::ranges::RangeMap;

/// How long a VM may take from its own start to its first code, on a busy machine.
const SLACK: Nanos = 10_000_000_000;

#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub(super) pid: u32,
    pub(super) kind: Kind,
    /// What to add to the file's times, if there is any way to tell.
    pub(super) shift: Option<Nanos>,
    /// The shift is known, and not estimated.
    pub(super) shares_clock: bool,
    /// The times are also as fine as those of the samples.
    pub(super) is_exact: bool,
}

pub(super) struct Fitter<'a> {
    recording: &'a Recording,
    mappings: BTreeMap<u32, Vec<&'a Mapping>>,
    last_time: Nanos,
}

impl<'a> Fitter<'a> {
    pub(super) fn new(recording: &'a Recording) -> Self {
        let mut mappings = BTreeMap::<u32, Vec<&Mapping>>::new();
        for mapping in recording.mappings.iter().filter(|mapping| mapping.pid != KERNEL_PID) {
            mappings.entry(mapping.pid).or_default().push(mapping);
        }
        // A forked process has none of its own.
        for pid in recording.pids() {
            mappings.entry(pid).or_default();
        }
        Self { recording, mappings, last_time: recording.samples.last().map_or(0, |it| it.time) }
    }

    /// Those that could have a perf map which a sample needs.
    pub(super) fn pids_with_jit_memory(&self) -> Vec<u32> {
        let mut pids = Vec::new();
        for (&pid, mappings) in &self.mappings {
            if mappings.is_empty() || mappings.iter().any(|it| self.is_jit_memory(it)) {
                pids.push(pid);
            }
        }
        pids
    }

    fn is_jit_memory(&self, mapping: &Mapping) -> bool {
        let module = &self.recording.modules[mapping.module];
        module.is_anonymous() || module.path.starts_with("/memfd:")
    }

    /// The error says why the file is of none.
    pub(super) fn fit(&self, file: &JitFile, kind: Kind) -> Result<Fit, String> {
        let mut why = match file.pid {
            Some(pid) => format!("it is of process {pid}, which the recording does not have"),
            None => "its code is at addresses that no process of the recording had".to_owned(),
        };
        for (&pid, mappings) in &self.mappings {
            let dump = mappings.iter().find(|it| kind == Kind::Jitdump && self.names(it, file));
            let fit = match file.clock {
                Clock::Monotonic => self.on_monotonic_clock(file, pid, dump.copied()),
                Clock::Uptime { epoch } => self.on_uptime(epoch, pid, kind),
                Clock::None => Fit { pid, kind, shift: None, shares_clock: false, is_exact: false },
            };
            let is_named = file.pid == Some(pid) || dump.is_some();
            // A JVM in a container has another id than perf sees.
            let is_known_by_time = kind == Kind::HotSpotLog && fit.shares_clock;
            if !is_named && file.pid.is_some() && !is_known_by_time {
                continue;
            }
            let place = self.place_of(file, mappings);
            if !is_named && place != Place::InJitMemory {
                continue;
            }
            if !self.is_of_that_time(file, &fit, mappings) {
                why = "it was written at another time".to_owned();
            } else if place == Place::Elsewhere {
                why = format!("its code is at addresses that process {pid} did not have");
            } else {
                return Ok(fit);
            }
        }
        Err(why)
    }

    fn names(&self, mapping: &Mapping, dump: &JitFile) -> bool {
        let module = &self.recording.modules[mapping.module];
        module.is_jitdump()
            && dump.pid.is_some_and(|pid| base_name(&module.path) == format!("jit-{pid}.dump"))
    }

    /// On another clock, the dump's first record is taken to follow its mapping at once.
    fn on_monotonic_clock(&self, file: &JitFile, pid: u32, dump: Option<&Mapping>) -> Fit {
        let shares_clock = self.recording.events.iter().all(Event::is_on_monotonic_clock);
        let shift = match (dump, file.blobs.first()) {
            _ if shares_clock => Some(0),
            (Some(dump), Some(first)) if dump.time > 0 => dump.time.checked_sub(first.time),
            _ => None,
        };
        Fit { pid, kind: Kind::Jitdump, shift, shares_clock, is_exact: shares_clock }
    }

    /// A JVM maps its code cache as it starts.
    fn on_uptime(&self, epoch: Option<Nanos>, pid: u32, kind: Kind) -> Fit {
        let known =
            epoch.zip(self.recording.features.epoch).and_then(|(vm, it)| vm.checked_sub(it));
        let shift = known.or(self.first_jit_memory(&self.mappings[&pid]));
        Fit { pid, kind, shift, shares_clock: known.is_some(), is_exact: false }
    }

    /// `None` too if that was before the recording.
    fn first_jit_memory(&self, mappings: &[&Mapping]) -> Option<Nanos> {
        let times = mappings.iter().filter(|it| self.is_jit_memory(it)).map(|it| it.time);
        times.min().filter(|&time| time > 0)
    }

    fn is_of_that_time(&self, file: &JitFile, fit: &Fit, mappings: &[&Mapping]) -> bool {
        let (Some(shift), true) = (fit.shift, fit.shares_clock) else { return true };
        let times = file.blobs.iter().map(|blob| blob.time.saturating_add(shift));
        let (Some(first), Some(last)) = (times.clone().min(), times.max()) else { return true };
        let began = mappings.iter().map(|it| it.time).min().unwrap_or(0);
        first <= self.last_time.saturating_add(SLACK) && last >= began
    }

    fn place_of(&self, file: &JitFile, mappings: &[&Mapping]) -> Place {
        let (mut jit_memory, mut other_memory) = (RangeMap::default(), RangeMap::default());
        for mapping in mappings {
            let map = if self.is_jit_memory(mapping) { &mut jit_memory } else { &mut other_memory };
            map.insert(mapping.range.clone(), ());
        }
        let mut place = Place::Unknown;
        for blob in &file.blobs {
            if jit_memory.overlaps(&blob.range) {
                return Place::InJitMemory;
            }
            if jit_memory.len() > 0 && !other_memory.overlaps(&blob.range) {
                place = Place::Elsewhere;
            }
        }
        place
    }
}

/// Where a file's code lies in a process.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Some of it is in memory that the process mapped for a JIT.
    InJitMemory,
    /// None is, and some is in no mapping at all.
    Elsewhere,
    Unknown,
}

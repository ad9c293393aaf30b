//! What is kept of the records: samples with their raw addresses, and what the processes did.

mod chains;
mod sample;

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use indexmap::IndexSet;
use jitlens_model::{Builder, Error, LossKind, Nanos, Place, Result, limits};
use jitlens_vm::labels::base_name;

use super::event::{Event, field};
use super::features::Features;
use crate::machine::kernel;
use crate::scan::binary::Fields;
pub(super) use chains::{Chains, KERNEL_CONTEXT, USER_CONTEXT, is_context};
pub(super) use sample::RawSample;

const MMAP: u32 = 1;
const LOST: u32 = 2;
const COMM: u32 = 3;
const FORK: u32 = 7;
const SAMPLE: u32 = 9;
const MMAP2: u32 = 10;
const LOST_SAMPLES: u32 = 13;
const ATTRIBUTE: u32 = 64;
const BUILD_ID: u32 = 67;
const EVENT_UPDATE: u32 = 78;
const FEATURE: u32 = 80;

/// In `misc`: a COMM is an exec, a FORK was made up by perf, and a mapping is not executable.
const VARIANT: u16 = 1 << 13;
const MAPPING_HAS_BUILD_ID: u16 = 1 << 14;
/// The process id of the kernel's own mappings.
pub(super) const KERNEL_PID: u32 = u32::MAX;

pub(super) struct Record<'a> {
    pub(super) kind: u32,
    pub(super) misc: u16,
    pub(super) body: Fields<'a>,
}

#[derive(Default)]
pub(super) struct Recording {
    pub(super) events: Vec<Event>,
    pub(super) features: Features,
    /// These two are in order of time, once all is read.
    pub(super) samples: Vec<RawSample>,
    pub(super) changes: Vec<(Nanos, Change)>,
    pub(super) chains: Chains,
    pub(super) mappings: Vec<Mapping>,
    pub(super) modules: IndexSet<Module>,
    pub(super) has_kernel_frames: bool,
    event_of_id: HashMap<u64, u16>,
    /// The last value of each counter that is read with a sample, by its id and thread.
    readings: HashMap<(u64, u32), u64>,
    /// Stands for the time of a record that has none, which keeps the file's order.
    count: Nanos,
    /// Two kinds of record tell of the same samples.
    lost: u64,
    lost_samples: u64,
}

pub(super) enum Change {
    /// An index into the mappings.
    Map(usize),
    Name {
        pid: u32,
        tid: u32,
        name: Box<str>,
        is_exec: bool,
    },
    /// A new thread, which is a new process if the ids differ.
    Fork {
        pid: u32,
        parent_pid: u32,
        tid: u32,
        parent_tid: u32,
    },
}

pub(super) struct Mapping {
    pub(super) pid: u32,
    /// 0 if it was there when perf attached.
    pub(super) time: Nanos,
    pub(super) range: Range<u64>,
    pub(super) file_offset: u64,
    /// An index into the modules.
    pub(super) module: usize,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Module {
    pub(super) path: String,
    /// From `--buildid-mmap`.
    build_id: Option<Vec<u8>>,
    /// Of a file that has no build id here.
    pub(super) inode: Option<u64>,
}

impl Module {
    /// Whether it is memory with no file behind it, where a JIT puts its code.
    pub(super) fn is_anonymous(&self) -> bool {
        const STARTS: [&str; 7] =
            ["//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "[anon", "[heap]", "[stack"];
        STARTS.iter().any(|start| self.path.starts_with(start))
    }

    pub(super) fn is_file(&self) -> bool {
        self.path.starts_with('/') && !self.is_anonymous() && !self.path.starts_with("/memfd:")
    }

    /// A JIT maps its jitdump only so that the recording has its path.
    pub(super) fn is_jitdump(&self) -> bool {
        base_name(&self.path).starts_with("jit-") && self.path.ends_with(".dump")
    }
}

impl Recording {
    /// `None` if there are too many.
    pub(super) fn add_event(&mut self, event: Event, mut ids: Fields<'_>) -> Option<()> {
        if self.events.len() == limits::METRICS {
            return None;
        }
        while let Some(id) = ids.u64() {
            self.event_of_id.insert(id, self.events.len() as u16);
        }
        self.events.push(event);
        Some(())
    }

    pub(super) fn add(
        &mut self,
        record: Record<'_>,
        place: Place,
        out: &mut Builder,
    ) -> Result<()> {
        self.count += 1;
        if self.parse(record).is_none() {
            out.lose(LossKind::Malformed, "a record cannot be read", place);
        }
        let sizes = [
            (self.samples.len(), limits::RAW_SAMPLES, "samples"),
            (self.chains.addresses(), limits::RAW_ADDRESSES, "frames in distinct stacks"),
            (self.changes.len(), limits::MAPPINGS, "mappings and threads"),
        ];
        match sizes.iter().find(|(size, limit, _)| size > limit) {
            Some((_, limit, what)) => {
                Err(Error::limit(format!("more than {limit} {what}, which is the limit"))
                    .with_help("record a shorter run, or read the output of `perf script`"))
            }
            None => Ok(()),
        }
    }

    fn parse(&mut self, Record { kind, misc, mut body }: Record<'_>) -> Option<()> {
        match kind {
            SAMPLE => self.add_sample(misc, body)?,
            MMAP | MMAP2 if misc & VARIANT == 0 => self.add_mapping(kind, misc, body)?,
            COMM => {
                let time = self.time_of(body)?;
                let (pid, tid) = (body.u32()?, body.u32()?);
                let name = body.text()?.to_str_lossy().into();
                let is_exec = misc & VARIANT != 0;
                self.changes.push((time, Change::Name { pid, tid, name, is_exec }));
            }
            FORK => {
                let time = self.time_of(body)?;
                let (pid, mut parent_pid) = (body.u32()?, body.u32()?);
                let (tid, parent_tid) = (body.u32()?, body.u32()?);
                if misc & VARIANT != 0 {
                    // Its mappings are listed, and are not its parent's.
                    parent_pid = pid;
                }
                self.changes.push((time, Change::Fork { pid, parent_pid, tid, parent_tid }));
            }
            LOST => self.lost = self.lost.saturating_add(body.u64().and(body.u64())?),
            LOST_SAMPLES => self.lost_samples = self.lost_samples.saturating_add(body.u64()?),
            ATTRIBUTE => {
                let size = body.order.fields(body.rest.get(4..)?).u32()?;
                let event = Event::parse(body.order.fields(body.bytes(size.into())?))?;
                self.add_event(event, body)?;
            }
            BUILD_ID => self.features.add_build_id(misc, body)?,
            EVENT_UPDATE => {
                const NAME: u64 = 2;
                if let (NAME, Some(&event)) = (body.u64()?, self.event_of_id.get(&body.u64()?)) {
                    self.events[usize::from(event)].name = Some(body.text()?.to_str_lossy().into());
                }
            }
            // A feature that the machine lacks is written empty.
            FEATURE => _ = self.features.add(body.u64()?, body, &mut self.events),
            _ => {}
        }
        Some(())
    }

    fn add_mapping(&mut self, kind: u32, misc: u16, mut body: Fields<'_>) -> Option<()> {
        let time = self.time_of(body)?;
        let (pid, _) = (body.u32()?, body.u32()?);
        let (start, size, file_offset) = (body.u64()?, body.u64()?, body.u64()?);
        let (mut build_id, mut inode) = (None, None);
        if kind == MMAP2 {
            let identity = body.bytes(32)?;
            if misc & MAPPING_HAS_BUILD_ID == 0 {
                inode = body.order.fields(&identity[8..]).u64();
            } else if identity[0] > 0 {
                build_id = Some(identity[4..24].get(..identity[0].into())?.to_vec());
            }
        }
        let path = body.text()?.to_str_lossy().into_owned();
        let (module, _) = self.modules.insert_full(Module { path, build_id, inode });
        self.changes.push((time, Change::Map(self.mappings.len())));
        let range = start..start.saturating_add(size);
        self.mappings.push(Mapping { pid, time, range, file_offset, module });
        Some(())
    }

    /// A record of the kernel's ends with the time and ids that a sample would have.
    fn time_of(&self, body: Fields<'_>) -> Option<Nanos> {
        let from_end = |size: usize| {
            body.order.fields(body.rest.get(body.rest.len().checked_sub(size)?..)?).u64()
        };
        let mut event = self.events.first()?;
        if !event.has_trailers() {
            // Then only the order of the file tells, and there it comes before the next sample.
            return Some(self.samples.last().map_or(0, |sample| sample.time.saturating_add(1)));
        }
        if event.has(field::IDENTIFIER)
            && let Some(&index) = self.event_of_id.get(&from_end(8)?)
        {
            event = &self.events[usize::from(index)];
        }
        if !event.has(field::TIME) {
            return Some(self.count);
        }
        let last = field::TIME | field::ID | field::STREAM_ID | field::CPU | field::IDENTIFIER;
        from_end(event.size_of(last))?.try_into().ok()
    }

    pub(super) fn finish(&mut self, out: &mut Builder) {
        self.samples.sort_by_key(|sample| sample.time);
        self.changes.sort_by_key(|&(time, _)| time);
        let lost = self.lost.max(self.lost_samples);
        out.lose_many(LossKind::Dropped, "perf lost samples while recording", lost);
    }

    /// The processes that have samples.
    pub(super) fn pids(&self) -> BTreeSet<u32> {
        self.samples.chunk_by(|a, b| a.pid == b.pid).map(|run| run[0].pid).collect()
    }

    pub(super) fn build_id<'a>(&'a self, module: &'a Module) -> Option<&'a [u8]> {
        module.build_id.as_ref().or(self.features.build_ids.get(&module.path)).map(Vec::as_slice)
    }

    pub(super) fn kernel(&self) -> kernel::Identity {
        let mut identity = kernel::Identity {
            release: self.features.release.clone(),
            build_id: self.features.build_ids.get(kernel::MODULE).cloned(),
            anchor: None,
        };
        for mapping in self.mappings.iter().filter(|mapping| mapping.pid == KERNEL_PID) {
            let module = &self.modules[mapping.module];
            if let Some(symbol) = module.path.strip_prefix(kernel::MODULE) {
                identity.anchor = Some((symbol.to_owned(), mapping.file_offset));
                identity.build_id = module.build_id.clone().or(identity.build_id);
            }
        }
        identity
    }
}

//! One chunk: its header, and an index of its records and constant pools.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use jitlens_model::{Error, LossKind, Nanos, Result};

use super::bytes::Bytes;
use super::metadata::Types;

pub(super) const MAGIC: &[u8] = b"FLR\0";
pub(super) const HEADER_BYTES: usize = 68;
const PLACEHOLDER_BYTES: i64 = 1 << 30;
const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;

/// A loss, and its place in a chunk.
pub(super) struct Fault {
    pub(super) kind: LossKind,
    pub(super) message: &'static str,
    pub(super) at: usize,
}

impl Fault {
    pub(super) fn cut(message: &'static str, at: usize) -> Self {
        Self { kind: LossKind::Cut, message, at }
    }

    pub(super) fn malformed(message: &'static str, at: usize) -> Self {
        Self { kind: LossKind::Malformed, message, at }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) size: u64,
    metadata: u64,
    /// Since 1970.
    pub(super) start: Nanos,
    pub(super) duration: Nanos,
    start_ticks: i64,
    ticks_a_second: i64,
    pub(super) is_finished: bool,
    /// async-profiler has not closed it: its size is a guess, and it has no pools.
    pub(super) is_placeholder: bool,
}

impl Header {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let again = "record again with `jitlens record -- java …`";
        if !bytes.starts_with(MAGIC) {
            return Err(
                Error::invalid("it does not start as a Flight Recorder file does").with_help(again)
            );
        }
        let Some(bytes) = bytes.first_chunk::<HEADER_BYTES>() else {
            return Err(Error::invalid("the file is cut inside its header").with_help(again));
        };
        let [major, minor] = [4, 6].map(|at| u16::from_be_bytes([bytes[at], bytes[at + 1]]));
        if !matches!(major, 1 | 2) {
            return Err(Error::invalid(format!(
                "it is in version {major}.{minor} of the format; 1 and 2 are read"
            ))
            .with_help("Oracle JDK 7 and 8 write 0.9: record with OpenJDK 8u262 or later"));
        }
        let number = |at: usize| i64::from_be_bytes(std::array::from_fn(|index| bytes[at + index]));
        let is_placeholder = number(8) == PLACEHOLDER_BYTES && number(16) == 0;
        let header = Self {
            size: number(8) as u64,
            metadata: number(24) as u64,
            start: number(32),
            duration: number(40).max(0),
            start_ticks: number(48),
            ticks_a_second: number(56),
            is_finished: bytes[64] == 0 && !is_placeholder,
            is_placeholder,
        };
        if header.ticks_a_second <= 0 {
            return Err(
                Error::invalid("its header is damaged: the clock has no rate").with_help(again)
            );
        }
        Ok(header)
    }

    pub(super) fn span(&self, ticks: i64) -> Nanos {
        let nanos = i128::from(ticks) * 1_000_000_000 / i128::from(self.ticks_a_second);
        nanos.clamp(Nanos::MIN.into(), Nanos::MAX.into()) as Nanos
    }

    /// Since 1970.
    pub(super) fn moment(&self, ticks: i64) -> Nanos {
        self.start.saturating_add(self.span(ticks.saturating_sub(self.start_ticks)))
    }
}

#[derive(Default)]
pub(super) struct Chunk {
    pub(super) bytes: Vec<u8>,
    /// Where it starts in the file.
    pub(super) offset: u64,
    pub(super) header: Option<Header>,
    pub(super) is_cut: bool,
    pub(super) faults: Vec<Fault>,
    pub(super) types: Types,
    /// For each class, where the value of each key starts.
    pools: Vec<HashMap<u64, usize>>,
}

pub(super) struct Record {
    pub(super) start: usize,
    pub(super) kind: u64,
    pub(super) body: Range<usize>,
}

impl Chunk {
    pub(super) fn reset(&mut self, offset: u64) {
        self.bytes.clear();
        *self = Self { bytes: std::mem::take(&mut self.bytes), offset, ..Self::default() };
    }

    /// With its times, this tells a chunk from any other.
    pub(super) fn fingerprint(&self) -> u64 {
        FixedState::default().hash_one(&self.bytes)
    }

    fn record_at(&self, start: usize) -> Option<Record> {
        let mut bytes = Bytes(self.bytes.get(start..)?);
        let end = start.checked_add(bytes.varint()?.try_into().ok()?)?;
        let kind = bytes.varint()?;
        let body = self.bytes.len() - bytes.0.len()..end;
        self.bytes.get(body.clone()).map(|_| Record { start, kind, body })
    }

    fn records(&self) -> impl Iterator<Item = Record> {
        std::iter::successors(self.record_at(HEADER_BYTES), |record| {
            self.record_at(record.body.end)
        })
    }

    /// Reads the metadata and finds every pool entry. If that cannot be done, the chunk is left
    /// with no types.
    pub(super) fn index(&mut self) {
        let Some(header) = self.header else { return };
        let (mut checkpoints, mut last_metadata, mut end) = (Vec::new(), None, HEADER_BYTES);
        for record in self.records() {
            end = record.body.end;
            match record.kind {
                METADATA => last_metadata = Some(record),
                CHECKPOINT => checkpoints.push(record),
                _ => {}
            }
        }
        // What is wrong with a cut chunk has been said.
        let mut faults = Vec::new();
        if end < self.bytes.len() && !self.is_cut {
            faults.push(Fault::malformed(
                "skipped the rest of a chunk, after a record of impossible size",
                end,
            ));
        }
        let named = usize::try_from(header.metadata).ok().filter(|&at| at >= HEADER_BYTES);
        let named =
            named.and_then(|at| self.record_at(at)).filter(|record| record.kind == METADATA);
        match named
            .or(last_metadata)
            .and_then(|record| Types::read(Bytes(&self.bytes[record.body])))
        {
            Some(types) => self.types = types,
            None if self.is_cut || !header.is_finished => checkpoints.clear(),
            None => {
                faults.push(Fault::malformed("skipped a chunk whose metadata cannot be read", 0));
                checkpoints.clear();
            }
        }
        self.pools = vec![HashMap::default(); self.types.classes.len()];
        for record in checkpoints {
            if self.index_pools(record.body).is_none() {
                let message = "a table of names or stacks is damaged, so some are missing";
                faults.push(Fault::malformed(message, record.start));
            }
        }
        self.faults = faults;
    }

    /// A pool has no length, so the values of all must be walked.
    fn index_pools(&mut self, body: Range<usize>) -> Option<()> {
        let mut bytes = Bytes(&self.bytes[body.clone()]);
        bytes.skip_varints(3)?;
        bytes.byte()?;
        for _ in 0..bytes.count()? {
            let class = self.types.index_of(bytes.varint()?)?;
            for _ in 0..bytes.count()? {
                let key = bytes.varint()?;
                let start = body.end - bytes.0.len();
                self.types.skip_value(class, &mut bytes)?;
                self.pools[class].insert(key, start);
            }
        }
        Some(())
    }

    /// The records that are events.
    pub(super) fn event_records(&self) -> impl Iterator<Item = Record> {
        self.records().filter(|record| record.kind > CHECKPOINT)
    }

    /// The bytes from the start of a pool's entry on.
    pub(super) fn pool_entry(&self, class: usize, key: u64) -> Option<Bytes<'_>> {
        Some(Bytes(&self.bytes[*self.pools[class].get(&key)?..]))
    }
}

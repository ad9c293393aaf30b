//! `jit-PID.dump`: when a JIT made each piece of code, where, its bytes and its lines.
//!
//! ```text
//! header   u32 magic, version, size, ELF machine, unused, pid;  u64 time, flags
//! record   u32 kind, size;  u64 time
//! load     u32 pid, tid;  u64 vma, address, code size, index;  name NUL;  the code
//! move     u32 pid, tid;  u64 vma, old address, new address, code size, index
//! lines    u64 address, count;  the entries. It comes before the load of that address
//! ```
//!
//! Nothing is aligned. V8 writes no closing record, so a missing one is no loss.

pub(crate) mod lines;
pub(crate) mod v8;

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{Builder, Error, LossKind, Nanos, Place, Result};

use super::jit::{Blob, Clock, Contents, JitFile};
use crate::scan::binary::{ByteOrder, Fields};

const LOAD: u32 = 0;
const MOVE: u32 = 1;
const LINES: u32 = 2;
const RECORD_HEADER: usize = 16;
/// What V8 puts in the header's unused field.
const V8_MARK: u32 = 0xDEAD_BEEF;
/// The flag for times that are in the CPU's own ticks.
const IN_TICKS: u64 = 1;

pub(crate) struct Dump {
    bytes: Vec<u8>,
    order: ByteOrder,
    /// As in an ELF header.
    pub(crate) machine: u32,
    pub(crate) is_from_v8: bool,
    loads: Vec<Load>,
}

/// Ranges of the file.
struct Load {
    /// Where the code was first, which its lines go by.
    address: u64,
    code: Range<usize>,
    lines: Range<usize>,
}

impl Dump {
    pub(crate) fn code(&self, load: usize) -> &[u8] {
        &self.bytes[self.loads[load].code.clone()]
    }

    pub(crate) fn has_lines(&self, load: usize) -> bool {
        !self.loads[load].lines.is_empty()
    }
}

pub(crate) fn byte_order(head: &[u8]) -> Option<ByteOrder> {
    match head.get(..4)? {
        b"DTiJ" => Some(ByteOrder::Little),
        b"JiTD" => Some(ByteOrder::Big),
        _ => None,
    }
}

struct Header {
    order: ByteOrder,
    size: usize,
    machine: u32,
    mark: u32,
    pid: u32,
    flags: u64,
}

impl Header {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let order = byte_order(bytes)?;
        let mut fields = order.fields(bytes.get(8..)?);
        let (size, machine) = (fields.u32()? as usize, fields.u32()?);
        let (mark, pid) = (fields.u32()?, fields.u32()?);
        // The time here is not on the records' clock.
        fields.u64()?;
        let flags = fields.u64()?;
        (40..=bytes.len()).contains(&size).then_some(Self {
            order,
            size,
            machine,
            mark,
            pid,
            flags,
        })
    }
}

#[derive(Default)]
struct Records {
    blobs: Vec<Blob>,
    loads: Vec<Load>,
    /// The lines that wait for their load, by its address.
    lines: HashMap<u64, Range<usize>>,
    blob_of_index: HashMap<u64, usize>,
}

/// Losses go to `out`.
pub(crate) fn read(bytes: Vec<u8>, out: &mut Builder) -> Result<JitFile> {
    let Some(header) = Header::parse(&bytes) else {
        return Err(Error::invalid("the header of this jitdump is cut or damaged")
            .with_help("copy or record the file again"));
    };
    let mut records = Records::default();
    let mut start = header.size;
    while start < bytes.len() {
        let place = Place::Byte(start as u64);
        let mut fields = header.order.fields(&bytes[start..]);
        let (kind, size, time) = (fields.u32(), fields.u32(), fields.u64());
        let end = start.saturating_add(size.unwrap_or(u32::MAX) as usize);
        let (Some(kind), Some(time), true) = (kind, time, end <= bytes.len()) else {
            out.lose(LossKind::Cut, "the jitdump ends inside a record", place);
            break;
        };
        if end < start + RECORD_HEADER {
            let message = "a record has no size, so the rest of the jitdump cannot be read";
            out.lose(LossKind::Malformed, message, place);
            break;
        }
        let body = header.order.fields(&bytes[start + RECORD_HEADER..end]);
        if records.add(kind, time as Nanos, body, end).is_none() {
            out.lose(LossKind::Malformed, "a record cannot be read", place);
        }
        start = end;
    }
    let Header { order, machine, mark, pid, flags, .. } = header;
    let dump = Dump { bytes, order, machine, is_from_v8: mark == V8_MARK, loads: records.loads };
    Ok(JitFile {
        path: String::new(),
        pid: Some(pid),
        clock: if flags & IN_TICKS == 0 { Clock::Monotonic } else { Clock::None },
        blobs: records.blobs,
        contents: Contents::Dump(dump),
        losses: Vec::new(),
    })
}

impl Records {
    /// `end` is where the record ends in the file.
    fn add(&mut self, kind: u32, time: Nanos, mut body: Fields<'_>, end: usize) -> Option<()> {
        match kind {
            LOAD => {
                body.bytes(16)?;
                let (address, size, index) = (body.u64()?, body.u64()?, body.u64()?);
                let name = body.text()?.to_str_lossy().into_owned();
                let range = address..address.checked_add(size)?;
                let code_start = end - body.rest.len();
                let code = code_start..code_start + body.bytes(size)?.len();
                let lines = self.lines.remove(&address).unwrap_or_default();
                let body = Some(self.loads.len());
                self.loads.push(Load { address, code, lines });
                self.blob_of_index.insert(index, self.blobs.len());
                self.blobs.push(Blob { range, time, name, body, ..Blob::default() });
            }
            MOVE => {
                body.bytes(24)?;
                let (address, size, index) = (body.u64()?, body.u64()?, body.u64()?);
                let moved = self.blobs[*self.blob_of_index.get(&index)?].clone();
                self.blobs.push(Blob { range: address..address.checked_add(size)?, time, ..moved });
            }
            LINES => {
                let address = body.u64()?;
                self.lines.insert(address, end - body.rest.len()..end);
            }
            _ => {}
        }
        Some(())
    }
}

//! The stream's framing. Each object is its type's name between tags, and then its content.

use std::io::Read;

use jitlens_model::{Error, ErrorKind, Nanos, Result, limits};

use crate::scan::binary::Fields;

pub(super) const MAGIC: &[u8] = b"Nettrace";
const SERIALISER: &[u8] = b"\x14\0\0\0!FastSerialization.1";
const END_OF_STREAM: u8 = 1;
const BEGIN_OBJECT: u8 = 5;
const END_OBJECT: u8 = 6;

#[derive(Clone, Copy)]
pub(super) struct Header {
    start_ticks: u64,
    ticks_a_second: u64,
    pub(super) pointer_bytes: usize,
    pub(super) pid: u32,
}

impl Header {
    const BYTES: usize = 48;

    fn read(mut bytes: Fields<'_>) -> Option<Self> {
        const DATE_BYTES: usize = 16;
        bytes.take(DATE_BYTES)?;
        let header = Self {
            start_ticks: bytes.u64()?,
            ticks_a_second: bytes.u64()?,
            pointer_bytes: bytes.u32()? as usize,
            pid: bytes.u32()?,
        };
        (header.ticks_a_second > 0 && matches!(header.pointer_bytes, 4 | 8)).then_some(header)
    }

    /// Since the trace's start.
    pub(super) fn time(&self, ticks: u64) -> Nanos {
        let ticks = u128::from(ticks.saturating_sub(self.start_ticks));
        (ticks * 1_000_000_000 / u128::from(self.ticks_a_second)).try_into().unwrap_or(Nanos::MAX)
    }

    pub(super) fn pointer(&self, bytes: &mut Fields<'_>) -> Option<u64> {
        if self.pointer_bytes == 4 { bytes.u32().map(u64::from) } else { bytes.u64() }
    }
}

#[derive(Clone, Copy)]
pub(super) enum BlockKind {
    Events,
    Metadata,
    Stacks,
    SequencePoint,
    Other,
}

pub(super) enum Next {
    Block(BlockKind),
    End,
    Cut,
    Damaged,
}

pub(super) struct Objects<'a> {
    input: &'a mut dyn Read,
    offset: u64,
    /// What was read last.
    buffer: Vec<u8>,
}

impl<'a> Objects<'a> {
    pub(super) fn open(input: &'a mut dyn Read) -> Result<(Self, Header)> {
        /// Three tags, two versions, and the name `Trace` with its length and a tag.
        const TYPE_BYTES: usize = 21;
        let mut objects = Self { input, offset: 0, buffer: Vec::new() };
        objects.fill(MAGIC.len() + SERIALISER.len() + TYPE_BYTES + Header::BYTES + 1)?;
        let rest = objects.buffer.strip_prefix(MAGIC).unwrap_or_default();
        if rest.starts_with(&[0; 4]) {
            let message = "this is a .NET trace of version 6 or later, as `dotnet-trace \
                           collect-linux` writes, which jitlens does not read";
            return Err(Error::new(ErrorKind::Unrecognised, message)
                .with_help("convert it with `dotnet-trace convert --format speedscope`"));
        }
        let content = rest.strip_prefix(SERIALISER).and_then(|rest| rest.get(TYPE_BYTES..));
        match content.and_then(|content| Header::read(Fields::little_endian(content))) {
            Some(header) => Ok((objects, header)),
            None => Err(Error::invalid("the trace's header is cut or damaged")
                .with_help("record again with `dotnet-trace collect`")),
        }
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// The content of the block that [`Objects::next`] has found.
    pub(super) fn block(&self) -> Fields<'_> {
        Fields::little_endian(&self.buffer[..self.buffer.len() - 1])
    }

    /// Returns false if the input ends too early.
    fn fill(&mut self, count: usize) -> Result<bool> {
        self.buffer.clear();
        self.offset += self.input.take(count as u64).read_to_end(&mut self.buffer)? as u64;
        Ok(self.buffer.len() == count)
    }

    /// The length that ends the buffer.
    fn length(&self) -> usize {
        self.buffer.last_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize)
    }

    pub(super) fn next(&mut self) -> Result<Next> {
        const LONGEST_NAME: usize = 64;
        // Three tags, two versions, and the length of the type's name.
        let is_whole = self.fill(15)?;
        match self.buffer[..] {
            [END_OF_STREAM] => return Ok(Next::End),
            _ if !is_whole => return Ok(Next::Cut),
            [BEGIN_OBJECT, BEGIN_OBJECT, ..] if self.length() <= LONGEST_NAME => {}
            _ => return Ok(Next::Damaged),
        }
        // The name, a tag, and the block's size.
        let name_bytes = self.length();
        if !self.fill(name_bytes + 5)? {
            return Ok(Next::Cut);
        }
        let kind = match &self.buffer[..name_bytes] {
            b"EventBlock" => BlockKind::Events,
            b"MetadataBlock" => BlockKind::Metadata,
            b"StackBlock" => BlockKind::Stacks,
            b"SPBlock" => BlockKind::SequencePoint,
            _ => BlockKind::Other,
        };
        let size = self.length();
        if size > limits::RECORD_BYTES {
            return Ok(Next::Damaged);
        }
        let padding = self.offset.next_multiple_of(4) - self.offset;
        if !self.fill(padding as usize)? || !self.fill(size + 1)? {
            return Ok(Next::Cut);
        }
        Ok(if self.buffer.ends_with(&[END_OBJECT]) { Next::Block(kind) } else { Next::Damaged })
    }
}

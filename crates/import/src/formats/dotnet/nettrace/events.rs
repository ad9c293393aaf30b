//! The events of one block. A header mostly gives only what differs from the one before.

use foldhash::HashMap;

use crate::scan::binary::Fields;

const GUID_BYTES: usize = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct EventHeader {
    /// The id of its description.
    pub(super) metadata: u32,
    sequence: u32,
    /// The thread that wrote it, which for a sample is the profiler's.
    writer: u64,
    pub(super) thread: u64,
    pub(super) stack: u32,
    pub(super) ticks: u64,
    payload_bytes: usize,
}

pub(super) struct Events<'a> {
    rest: Fields<'a>,
    is_compressed: bool,
    last: EventHeader,
}

impl<'a> Events<'a> {
    pub(super) fn of(mut block: Fields<'a>) -> Option<Self> {
        let (header_bytes, flags) = (block.u16()?, block.u16()?);
        block.take(usize::from(header_bytes).checked_sub(4)?)?;
        Some(Self { rest: block, is_compressed: flags & 1 == 1, last: EventHeader::default() })
    }

    pub(super) fn is_over(&self) -> bool {
        self.rest.rest.is_empty()
    }

    /// The next header and payload, or `None` if they are damaged.
    pub(super) fn read(&mut self) -> Option<(EventHeader, Fields<'a>)> {
        if self.is_compressed {
            self.read_differences()?
        } else {
            self.read_whole_header()?
        }
        let payload = self.rest.take(self.last.payload_bytes)?;
        if !self.is_compressed {
            self.rest.take(payload.len().next_multiple_of(4) - payload.len());
        }
        Some((self.last, Fields::little_endian(payload)))
    }

    fn read_differences(&mut self) -> Option<()> {
        let (bytes, header) = (&mut self.rest, &mut self.last);
        let flags = bytes.u8()?;
        if flags & 1 != 0 {
            header.metadata = bytes.varint()? as u32;
        }
        if flags & 2 != 0 {
            header.sequence = header.sequence.wrapping_add(bytes.varint()? as u32);
            header.writer = bytes.varint()?;
            let _processor = bytes.varint()?;
        }
        header.sequence = header.sequence.wrapping_add(1);
        if flags & 4 != 0 {
            header.thread = bytes.varint()?;
        }
        if flags & 8 != 0 {
            header.stack = bytes.varint()? as u32;
        }
        header.ticks = header.ticks.wrapping_add(bytes.varint()?);
        // Two ids of activities.
        bytes.take((flags & (16 | 32)).count_ones() as usize * GUID_BYTES)?;
        if flags & 128 != 0 {
            header.payload_bytes = bytes.varint()?.try_into().ok()?;
        }
        Some(())
    }

    fn read_whole_header(&mut self) -> Option<()> {
        let (bytes, header) = (&mut self.rest, &mut self.last);
        let _size = bytes.u32()?;
        header.metadata = bytes.u32()? & 0x7fff_ffff;
        header.sequence = bytes.u32()?;
        header.thread = bytes.u64()?;
        header.writer = bytes.u64()?;
        let _processor = bytes.u32()?;
        header.stack = bytes.u32()?;
        header.ticks = bytes.u64()?;
        bytes.take(2 * GUID_BYTES)?;
        header.payload_bytes = bytes.u32()? as usize;
        Some(())
    }
}

/// Each thread numbers its events, also those that it drops when the buffer is full.
#[derive(Default)]
pub(super) struct Numbering {
    last: HashMap<u64, u32>,
    pub(super) dropped: u64,
}

impl Numbering {
    pub(super) fn see(&mut self, event: &EventHeader) {
        self.reach(event.writer, event.sequence.saturating_sub(1));
        // A lower number is that of a new thread with an old one's id.
        self.last.insert(event.writer, event.sequence);
    }

    /// A sequence point says how far each thread has counted.
    pub(super) fn read_sequence_point(&mut self, mut block: Fields<'_>) -> Option<()> {
        let _ticks = block.u64()?;
        for _ in 0..block.u32()? {
            self.reach(block.u64()?, block.u32()?);
        }
        Some(())
    }

    fn reach(&mut self, thread: u64, number: u32) {
        let last = self.last.entry(thread).or_default();
        self.dropped = self.dropped.saturating_add(number.saturating_sub(*last).into());
        *last = number.max(*last);
    }
}

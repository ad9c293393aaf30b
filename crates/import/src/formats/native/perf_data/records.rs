//! Splits the data into records: `u32 kind, u16 misc, u16 size`, and a body.
//!
//! With `perf record -z`, the bodies of some are pieces of one zstd frame that never ends. It holds
//! more records, which take no notice of where the pieces end.

use std::io::{self, BufRead, BufReader, Read};

use jitlens_model::{Builder, Error, LossKind, Place, Result, limits};
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::recording::{Record, Recording};
use crate::scan::binary::ByteOrder;

const HEADER: usize = 8;
/// These two are followed by more bytes than their size says.
const TRACING_DATA: u32 = 66;
const HARDWARE_TRACE: u32 = 71;
const COMPRESSED: u32 = 81;
/// As the last, with the length of the piece before it and padding after it.
const COMPRESSED_PADDED: u32 = 83;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    BetweenRecords,
    /// The loss has been reported.
    Broken,
}

/// Reads to the end of `data`, which starts at `offset` in its file.
pub(super) fn read(
    data: &mut dyn Read,
    order: ByteOrder,
    mut offset: u64,
    recording: &mut Recording,
    out: &mut Builder,
) -> Result<End> {
    let mut data = BufReader::with_capacity(256 << 10, data);
    let mut bytes = vec![0; u16::MAX.into()];
    let mut packed: Option<Packed> = None;
    while !data.fill_buf()?.is_empty() {
        let place = Place::Byte(offset);
        let size = match next(&mut data, order, &mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                out.lose(LossKind::Cut, "the file ends inside a record", place);
                return Ok(End::Broken);
            }
            size => size?,
        };
        let Some((mut record, _)) = split(&bytes[..size], order) else {
            let message = "a record has no size, so the rest of the samples cannot be read";
            out.lose(LossKind::Malformed, message, place);
            return Ok(End::Broken);
        };
        offset += size as u64;
        let mut follows = None;
        match record.kind {
            TRACING_DATA => follows = record.body.u32().map(u64::from),
            HARDWARE_TRACE => follows = record.body.u64(),
            COMPRESSED | COMPRESSED_PADDED => {
                let packed = match &mut packed {
                    Some(packed) => packed,
                    None => packed.insert(Packed::new()?),
                };
                if packed.add(record, place, recording, out)? == End::Broken {
                    let message = "the compressed samples are damaged from here on";
                    out.lose(LossKind::Malformed, message, place);
                    return Ok(End::Broken);
                }
            }
            _ => recording.add(record, place, out)?,
        }
        if let Some(count) = follows {
            offset += io::copy(&mut data.by_ref().take(count), &mut io::sink())?;
        }
    }
    if packed.is_some_and(|packed| !packed.unpacked.is_empty()) {
        out.lose_many(LossKind::Cut, "the compressed samples end inside a record", 1);
    }
    Ok(End::BetweenRecords)
}

/// Reads a record into `bytes`, and returns the size that it claims.
fn next(data: &mut impl Read, order: ByteOrder, bytes: &mut [u8]) -> io::Result<usize> {
    data.read_exact(&mut bytes[..HEADER])?;
    let size = order.fields(&bytes[6..]).u16().map_or(0, usize::from);
    data.read_exact(&mut bytes[HEADER..size.max(HEADER)])?;
    Ok(size)
}

/// The first record, if it is whole, and what follows it.
fn split(bytes: &[u8], order: ByteOrder) -> Option<(Record<'_>, &[u8])> {
    let mut fields = order.fields(bytes);
    let (kind, misc, size) = (fields.u32()?, fields.u16()?, fields.u16()?);
    let body = fields.bytes(u64::from(size).checked_sub(HEADER as u64)?)?;
    Some((Record { kind, misc, body: order.fields(body) }, fields.rest))
}

struct Packed {
    decoder: Decoder<'static>,
    /// What has come out and is not yet a whole record.
    unpacked: Vec<u8>,
    bytes_in: u64,
    bytes_out: u64,
}

impl Packed {
    const ROOM: usize = 256 << 10;

    fn new() -> io::Result<Self> {
        let unpacked = Vec::with_capacity(Self::ROOM);
        Ok(Self { decoder: Decoder::new()?, unpacked, bytes_in: 0, bytes_out: 0 })
    }

    fn add(
        &mut self,
        Record { kind, mut body, .. }: Record<'_>,
        place: Place,
        recording: &mut Recording,
        out: &mut Builder,
    ) -> Result<End> {
        let length = if kind == COMPRESSED { Some(body.rest.len() as u64) } else { body.u64() };
        let Some(piece) = length.and_then(|length| body.bytes(length)) else {
            return Ok(End::Broken);
        };
        self.bytes_in += piece.len() as u64;
        let mut piece = InBuffer::around(piece);
        loop {
            let kept = self.unpacked.len();
            let mut room = OutBuffer::around_pos(&mut self.unpacked, kept);
            // A record is far smaller than the room, so a full room means one with no size.
            if kept >= Self::ROOM || self.decoder.run(&mut piece, &mut room).is_err() {
                return Ok(End::Broken);
            }
            let added = self.unpacked.len() - kept;
            if added == 0 && piece.pos() == piece.src.len() {
                return Ok(End::BetweenRecords);
            }
            self.count(added)?;
            let mut rest = self.unpacked.as_slice();
            while let Some((record, after)) = split(rest, body.order) {
                recording.add(record, place, out)?;
                rest = after;
            }
            self.unpacked.drain(..self.unpacked.len() - rest.len());
        }
    }

    fn count(&mut self, added: usize) -> Result<()> {
        self.bytes_out += added as u64;
        // Copies of stacks, for DWARF, pack far better than anything else.
        let ratio = 10 * limits::UNPACK_RATIO;
        if self.bytes_out > limits::UNPACK_ALLOWANCE && self.bytes_out / ratio > self.bytes_in {
            let message = format!("it unpacks to over {ratio} times its size, which is the limit");
            return Err(Error::limit(message).with_help("record without `-z`"));
        }
        Ok(())
    }
}

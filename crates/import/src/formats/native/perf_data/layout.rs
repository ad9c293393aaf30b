//! Finds the parts of a perf.data, reading only forwards.
//!
//! ```text
//! file     "PERFILE2", u64 104, u64 size of an attribute entry,
//!          the sections of attributes, data and nothing;  256 bits that say which features follow
//! pipe     "PERFILE2", u64 16;  then attributes and features are records among the others
//! section  u64 offset, size
//! ```
//!
//! perf writes the data's size last, so it is 0 if perf was killed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use jitlens_model::{Builder, Error, LossKind, Result, limits};

use super::event::Event;
use super::features::{HARDWARE_TRACE, IS_FOLDER};
use super::recording::Recording;
use super::records::{self, End};
use crate::Input;
use crate::scan::binary::{ByteOrder, Fields};

const PIPE_HEADER: u64 = 16;
const FILE_HEADER: u64 = 104;
const SECTION: usize = 16;
const ATTRIBUTES_LAST: &str = "its events are described after its samples";

/// Whether a file that starts with these bytes is a perf.data.
pub fn is_perf_data(head: &[u8]) -> bool {
    byte_order(head).is_some()
}

pub(super) fn byte_order(head: &[u8]) -> Option<ByteOrder> {
    match head.get(..8)? {
        b"PERFILE2" => Some(ByteOrder::Little),
        b"2ELIFREP" => Some(ByteOrder::Big),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Section {
    offset: u64,
    size: u64,
}

impl Section {
    fn parse(fields: &mut Fields<'_>) -> Option<Self> {
        Some(Self { offset: fields.u64()?, size: fields.u64()? })
    }

    /// `bytes` are those of the file from `start` on.
    fn within(self, bytes: &[u8], start: u64) -> Option<&[u8]> {
        let rest = bytes.get(self.offset.checked_sub(start)?.try_into().ok()?..)?;
        rest.get(..self.size.try_into().ok()?)
    }
}

struct Header {
    order: ByteOrder,
    entry_size: usize,
    attributes: Section,
    data: Section,
    features: Vec<u64>,
}

impl Header {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let order = byte_order(bytes)?;
        let mut fields = order.fields(bytes.get(PIPE_HEADER as usize..)?);
        let entry_size = fields.u64()?.try_into().ok().filter(|&size| size > SECTION)?;
        let (attributes, data) = (Section::parse(&mut fields)?, Section::parse(&mut fields)?);
        Section::parse(&mut fields)?;
        let mut features = Vec::new();
        for word in 0..4 {
            let bits = fields.u64()?;
            features.extend((0..64).filter(|bit| bits >> bit & 1 == 1).map(|bit| word * 64 + bit));
        }
        Some(Self { order, entry_size, attributes, data, features })
    }

    /// `start` is the file up to its data.
    fn add_events(&self, start: &[u8], recording: &mut Recording) -> Option<()> {
        for entry in self.attributes.within(start, 0)?.chunks_exact(self.entry_size) {
            let (attribute, ids) = entry.split_at(self.entry_size - SECTION);
            let ids = Section::parse(&mut self.order.fields(ids))?.within(start, 0);
            let event = Event::parse(self.order.fields(attribute))?;
            recording.add_event(event, self.order.fields(ids.unwrap_or_default()))?;
        }
        Some(())
    }

    /// `end` is the file after its data.
    fn add_features(&self, end: &[u8], recording: &mut Recording) -> Option<()> {
        let mut table = self.order.fields(end);
        for &id in &self.features {
            let start = self.data.offset.checked_add(self.data.size)?;
            let body = Section::parse(&mut table)?.within(end, start)?;
            recording.features.add(id, self.order.fields(body), &mut recording.events)?;
        }
        Some(())
    }
}

fn is_pipe(head: &[u8], order: ByteOrder) -> bool {
    order.fields(&head[8..]).u64() == Some(PIPE_HEADER)
}

pub(super) fn why_perf_is_needed(head: &[u8]) -> Option<&'static str> {
    let order = byte_order(head)?;
    let mut recording = Recording::default();
    if is_pipe(head, order) {
        let mut start = &head[PIPE_HEADER as usize..];
        records::read(&mut start, order, 0, &mut recording, &mut Builder::new("")).ok()?;
    } else {
        let header = Header::parse(head)?;
        if header.data.size == 0 {
            // perf reads nothing of such a file.
            return None;
        } else if header.features.contains(&HARDWARE_TRACE) {
            return Some("it holds a hardware trace");
        } else if header.attributes.offset > header.data.offset {
            return Some(ATTRIBUTES_LAST);
        }
        header.add_events(head, &mut recording)?;
    }
    recording.events.iter().find_map(Event::unwinding)
}

/// `path` is where the other files are sought if this one says that it is part of a folder.
pub(super) fn read(input: &mut Input<'_>, path: &Path, out: &mut Builder) -> Result<Recording> {
    let mut start = Vec::new();
    input.take(PIPE_HEADER).read_to_end(&mut start)?;
    let order = byte_order(&start).ok_or_else(damaged)?;
    let mut recording = Recording::default();
    if is_pipe(&start, order) {
        records::read(input, order, PIPE_HEADER, &mut recording, out)?;
    } else {
        input.take(FILE_HEADER - PIPE_HEADER).read_to_end(&mut start)?;
        let header = Header::parse(&start).ok_or_else(damaged)?;
        if header.attributes.offset > header.data.offset {
            return Err(Error::invalid(format!(
                "only perf reads this perf.data: {ATTRIBUTES_LAST}"
            ))
            .with_help("read the output of `perf script`"));
        }
        let rest = header.data.offset.checked_sub(FILE_HEADER);
        let rest = rest.filter(|&size| size < limits::RECORD_BYTES as u64).ok_or_else(damaged)?;
        input.take(rest).read_to_end(&mut start)?;
        header.add_events(&start, &mut recording).ok_or_else(damaged)?;
        read_data(input, &header, &mut recording, out)?;
        if header.features.contains(&IS_FOLDER) {
            read_parts(path, order, &mut recording, out)?;
        }
    }
    recording.finish(out);
    Ok(recording)
}

fn read_data(
    input: &mut Input<'_>,
    header: &Header,
    recording: &mut Recording,
    out: &mut Builder,
) -> Result<()> {
    let Section { offset, size } = header.data;
    if size == 0 {
        let message = "perf was killed or is still running, so its last samples and the build ids \
                       are missing";
        out.lose_many(LossKind::Cut, message, 1);
        records::read(input, header.order, offset, recording, out)?;
        return Ok(());
    }
    let mut data = input.take(size);
    let end = records::read(&mut data, header.order, offset, recording, out)?;
    std::io::copy(&mut data, &mut std::io::sink())?;
    if data.limit() > 0 {
        if end == End::BetweenRecords {
            out.lose_many(LossKind::Cut, "the file ends before its last sample", 1);
        }
    } else if header.add_features(&input.read_whole()?, recording).is_none() {
        let message = "the end of the file, with its build ids and names of events, is cut or \
                       damaged";
        out.lose_many(LossKind::Cut, message, 1);
    }
    Ok(())
}

/// `perf record --threads` writes each thread's records to a file of their own.
fn read_parts(
    path: &Path,
    order: ByteOrder,
    recording: &mut Recording,
    out: &mut Builder,
) -> Result<()> {
    let part = |number: usize| path.with_file_name(format!("data.{number}"));
    if !part(0).is_file() {
        return Err(Error::missing("this is one file of a folder from `perf record --threads`")
            .with_help("give the whole folder, with `data.0` and the others as perf wrote them"));
    }
    for part in (0..).map(part).take_while(|part| part.is_file()) {
        let mut file = File::open(&part).map_err(|it| Error::from(it).in_file(part.display()))?;
        records::read(&mut file, order, 0, recording, out)?;
    }
    Ok(())
}

fn damaged() -> Error {
    Error::invalid("the header of this perf.data is cut or damaged")
        .with_help("copy or record the file again")
}

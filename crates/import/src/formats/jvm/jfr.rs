//! JDK Flight Recorder files, from `-XX:StartFlightRecording`, `jcmd PID JFR.dump` and
//! async-profiler.
//!
//! ```text
//! FLR\0 header   record record …          a chunk; a file is any number of them
//! 0a 7b afc4a1df16 1b 14 05               size, type, then the fields that the chunk's metadata lists
//! ```
//!
//! Each chunk stands alone, so types and fields are found by name. Events are not in time order,
//! and refer to pool entries that may come later. The VM's own threads are never sampled, and by
//! default nearly no compilation is recorded. The file holds the environment and command lines,
//! none of which may reach the profile.

mod bytes;
mod chunk;
mod code_cache;
mod compiler;
mod event;
mod metadata;
mod recording;
mod runtime;
mod samples;
mod settings;
mod symbols;
mod traces;
mod unsampled;
mod value;

use std::io::{Read, Seek};

use jitlens_model::{Builder, Error, Nanos, Place, Result, limits};

use crate::scan::ordered;
use crate::{Confidence, Importer, Input};
use chunk::{Chunk, Fault, HEADER_BYTES, Header, MAGIC};
use recording::Recording;

/// When a recording was stopped, since 1970, by its headers alone. `None` if it was not.
pub fn end(mut file: impl Read + Seek) -> Option<Nanos> {
    let (mut bytes, mut end) = ([0; HEADER_BYTES], None);
    while file.read_exact(&mut bytes).is_ok() {
        let header = Header::read(&bytes).ok().filter(|header| header.is_finished)?;
        end = header.start.checked_add(header.duration);
        let rest = header.size.checked_sub(HEADER_BYTES as u64)?;
        file.seek_relative(rest.try_into().ok()?).ok()?;
    }
    end
}

pub(crate) struct Jfr;

impl Importer for Jfr {
    fn name(&self) -> &'static str {
        "jfr"
    }

    fn title(&self) -> &'static str {
        "a JDK Flight Recorder recording"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        Confidence::Certain.when(head.starts_with(MAGIC))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        // Each thread holds a whole chunk, and one can index chunks as fast as another can merge
        // them.
        let options = input.options;
        let mut chunks = Chunks { input, offset: 0, is_over: false, last_was_unfinished: false };
        let mut recording = Recording::default();
        ordered::run(
            || options.thread_count().min(2),
            |piece: &mut Piece| chunks.load(piece),
            |piece| piece.chunk.index(),
            |piece| piece.read(&mut recording, options.thread_count(), out),
        )?;
        recording.finish(out)
    }
}

#[derive(Default)]
struct Piece {
    chunk: Chunk,
    faults: Vec<Fault>,
}

impl Piece {
    fn read(&mut self, recording: &mut Recording, threads: usize, out: &mut Builder) -> Result<()> {
        for fault in self.faults.drain(..).chain(self.chunk.faults.drain(..)) {
            out.lose(fault.kind, fault.message, Place::Byte(self.chunk.offset + fault.at as u64));
        }
        recording.read(&self.chunk, threads, out)
    }
}

struct Chunks<'a, 'b> {
    input: &'a mut Input<'b>,
    offset: u64,
    is_over: bool,
    last_was_unfinished: bool,
}

impl Chunks<'_, '_> {
    /// Returns false at the end. A piece whose chunk has no header carries only the reason.
    fn load(&mut self, Piece { chunk, faults }: &mut Piece) -> Result<bool> {
        /// More than the VM's usual chunk. Past it, memory grows only as the bytes arrive.
        const TRUSTED_BYTES: usize = 32 << 20;
        chunk.reset(self.offset);
        if self.is_over || self.input.take(HEADER_BYTES as u64).read_to_end(&mut chunk.bytes)? == 0
        {
            return Ok(false);
        }
        let header = match Header::read(&chunk.bytes) {
            Ok(header) => header,
            Err(error) if self.offset == 0 => return Err(error),
            Err(_) => {
                self.is_over = true;
                let is_cut = chunk.bytes.len() < HEADER_BYTES
                    && chunk.bytes.iter().zip(MAGIC).all(|(a, b)| a == b);
                if is_cut {
                    faults.push(Fault::cut("the file ends inside a chunk's header", 0));
                } else if !self.last_was_unfinished {
                    faults.push(Fault::malformed(
                        "skipped the rest of the file, which is not a chunk",
                        0,
                    ));
                }
                return Ok(true);
            }
        };
        if header.is_placeholder {
            self.is_over = true;
            let message = "the profiler was killed or is still running, so the events of its last \
                           chunk have no stacks, and are left out";
            faults.push(Fault::cut(message, 0));
            chunk.header = Some(header);
            return Ok(true);
        }
        if header.size > limits::WHOLE_BYTES as u64 {
            let limit = limits::WHOLE_BYTES >> 20;
            return Err(Error::limit(format!(
                "a chunk claims {} bytes, and the limit is {limit} MiB",
                header.size
            ))
            .with_help(
                "check the file for damage, or record with \
                 -XX:FlightRecorderOptions:maxchunksize=12m",
            )
            .at(Place::Byte(self.offset)));
        }
        let body = (header.size as usize).saturating_sub(HEADER_BYTES);
        chunk.bytes.reserve(body.min(TRUSTED_BYTES));
        chunk.is_cut = self.input.take(body as u64).read_to_end(&mut chunk.bytes)? < body;
        if chunk.is_cut {
            faults.push(Fault::cut(
                "the file ends inside a chunk, so its last events are missing",
                chunk.bytes.len(),
            ));
        } else if !header.is_finished {
            let message = "the VM was killed or is still running, so about the last second of \
                           events is missing";
            faults.push(Fault::cut(message, chunk.bytes.len()));
        }
        self.last_was_unfinished = !header.is_finished;
        self.offset += chunk.bytes.len() as u64;
        chunk.header = Some(header);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn chunk(start: Nanos, duration: Nanos, is_finished: bool) -> Vec<u8> {
        let numbers = [200, 100, 150, start, duration, 0, 1_000].map(i64::to_be_bytes);
        let mut bytes = [MAGIC, &[0, 2, 0, 1], numbers.as_flattened()].concat();
        bytes.push(u8::from(!is_finished));
        bytes.resize(200, 0);
        bytes
    }

    #[test]
    fn a_recording_ends_with_its_last_chunk_if_that_was_finished() {
        let end_of = |chunks: &[Vec<u8>]| end(Cursor::new(chunks.concat()));
        assert_eq!(end_of(&[chunk(10, 5, true)]), Some(15));
        assert_eq!(end_of(&[chunk(10, 5, true), chunk(15, 7, true)]), Some(22));
        assert_eq!(end_of(&[chunk(10, 5, true), chunk(15, 7, false)]), None);
        assert_eq!(end_of(&[]), None);
    }
}

//! V8's tick log, from `node --prof` (with `--log-deopt` for deoptimisations).
//!
//! ```text
//! code-creation,JS,13,52010,0x7f10c0,320,total /srv/cart.js:4:15,0x2a08,*
//! tick,0x7f1100,53012,0,0x0,0,0x7f0a44,0x7f0210
//! ```
//!
//! A tick holds only addresses, and means what was at them at that line, so workers read the
//! numbers and the merge looks them up. A function's name is not escaped. The log holds the source
//! text of scripts, which is never kept.

mod code_map;
mod log;
mod ticks;

use std::ops::Range;

use jitlens_model::{Builder, LossKind, Result};

use crate::scan::blocks::{Block, after_last_line, read_blocks};
use crate::scan::lines::lines;
use crate::{Confidence, Importer, Input};
use log::Log;
use ticks::{Tick, TickParser};

pub(crate) struct V8TickLog;

impl Importer for V8TickLog {
    fn name(&self) -> &'static str {
        "v8-tick-log"
    }

    fn title(&self) -> &'static str {
        "a V8 tick log"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let is_record = |line: &[u8]| {
            let (kind, rest) = split_field(line);
            match kind {
                b"v8-version" => rest.first().is_some_and(u8::is_ascii_digit),
                b"tick" => rest.starts_with(b"0x"),
                b"code-creation" | b"shared-library" => {
                    memchr::memmem::find(rest, b",0x").is_some()
                }
                _ => false,
            }
        };
        let start = &head[..head.len().min(16 << 10)];
        match lines(start).take(100).position(|line| is_record(line.text.trim_ascii_start())) {
            Some(0) if head.starts_with(b"v8-version,") => Confidence::Certain,
            found => Confidence::Likely.when(found.is_some()),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut log = Log::default();
        read_blocks(input, out, after_last_line, Parser::parse, |parser, block, out| {
            for (start, record) in parser.records.drain(..) {
                let read = match record {
                    Record::Tick(tick) => {
                        log.tick(&tick, &parser.addresses[tick.fresh.clone()], out)
                    }
                    Record::Event(read, fields) => read(&mut log, &block.text()[fields], out),
                    Record::Malformed => None,
                    Record::Cut => {
                        out.lose(
                            LossKind::Cut,
                            "the last line is cut, and was skipped",
                            block.at(start),
                        );
                        Some(())
                    }
                };
                if read.is_none() {
                    out.lose(
                        LossKind::Malformed,
                        "skipped a line that cannot be read",
                        block.at(start),
                    );
                }
            }
            Ok(())
        })?;
        log.finish(out)
    }
}

enum Record {
    Tick(Tick),
    /// A rarer line: its reader, and where its fields are in the block.
    Event(log::Reader, Range<usize>),
    Malformed,
    Cut,
}

#[derive(Default)]
struct Parser {
    /// With the start of each one's line.
    records: Vec<(usize, Record)>,
    addresses: Vec<u64>,
}

impl Parser {
    fn parse(&mut self, block: &Block) {
        self.addresses.clear();
        let mut ticks = TickParser::default();
        for line in block.lines() {
            let end = line.start + line.text.trim_ascii_end().len();
            let text = line.text.trim_ascii();
            let (kind, fields) = split_field(text);
            let record = if !line.is_ended && !text.is_empty() && text != b"profiler,end" {
                Record::Cut
            } else if kind == b"tick" {
                ticks.parse(fields, &mut self.addresses).map_or(Record::Malformed, Record::Tick)
            } else if let Some(read) = Log::reader(kind) {
                Record::Event(read, end - fields.len()..end)
            } else {
                continue;
            };
            self.records.push((line.start, record));
        }
    }
}

/// The first field, and what follows its comma.
#[inline]
fn split_field(text: &[u8]) -> (&[u8], &[u8]) {
    text.iter()
        .position(|&byte| byte == b',')
        .map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
}

/// Takes the first field off `text`.
#[inline]
fn next_field<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (field, rest) = split_field(text);
    *text = rest;
    field
}

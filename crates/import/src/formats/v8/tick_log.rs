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
//!
//! A plain log gives the frames that `node --prof-process` gives. One from `jitlens record` also
//! gives lines, inlined functions, the names of C++ functions and the callers that V8 skips. So
//! does one with `--log-ic`, but for those names.

mod builtins_copy;
mod caches;
mod code;
mod code_map;
mod fields;
mod jit;
mod log;
mod notes;
mod paths;
mod positions;
mod skipped_frame;
mod stacks;
mod ticks;

use std::ops::Range;

use jitlens_model::{Builder, LossKind, Result};

use crate::scan::blocks::{Block, after_last_line, read_blocks};
use crate::scan::lines::lines;
use crate::source_maps::SourceMaps;
use crate::{Confidence, Importer, Input};
use fields::split_field;
pub use fields::unescape;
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
        let start = &head[..head.len().min(16 << 10)];
        match lines(start).take(100).position(|line| is_record(line.text.trim_ascii_start())) {
            Some(0) if head.starts_with(b"v8-version,") => Confidence::Certain,
            found => Confidence::Likely.when(found.is_some()),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut log = Log::new(SourceMaps::new(input.options, out));
        read_blocks(input, out, after_last_line, Parser::parse, |parser, block, out| {
            parser.merge(block, &mut log, out);
            Ok(())
        })?;
        log.finish(out)
    }
}

fn is_record(line: &[u8]) -> bool {
    let (kind, rest) = split_field(line);
    match kind {
        b"v8-version" => rest.first().is_some_and(u8::is_ascii_digit),
        b"tick" => rest.starts_with(b"0x"),
        b"code-creation" | b"shared-library" => memchr::memmem::find(rest, b",0x").is_some(),
        _ => false,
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

    fn merge(&mut self, block: &Block, log: &mut Log, out: &mut Builder) {
        const MALFORMED: &str = "skipped a line that cannot be read";
        const CUT: &str = "the last line is cut, and was skipped";
        for (start, record) in self.records.drain(..) {
            match record {
                Record::Tick(tick) => log.tick(&tick, &self.addresses[tick.fresh.clone()], out),
                Record::Event(read, fields) => {
                    if read(log, &block.text()[fields], out).is_none() {
                        out.lose(LossKind::Malformed, MALFORMED, block.at(start));
                    }
                }
                Record::Malformed => out.lose(LossKind::Malformed, MALFORMED, block.at(start)),
                Record::Cut => out.lose(LossKind::Cut, CUT, block.at(start)),
            }
        }
    }
}

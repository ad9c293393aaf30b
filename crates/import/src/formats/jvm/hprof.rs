//! The text report of the hprof agent, which shipped up to JDK 8: `-agentlib:hprof=cpu=samples`.
//!
//! ```text
//! TRACE 300007: (thread=200001)
//!     Cart.total(Cart.java:31)
//!     Till.main(Till.java:9)
//! CPU SAMPLES BEGIN (total = 40) Mon Mar  2 10:00:00 2015
//! rank   self  accum   count trace method
//!    1 75.00% 75.00%      30 300007 Cart.total
//! CPU SAMPLES END
//! ```
//!
//! The page of prose at the top has lines that start like records. A heap dump has indented lines
//! that are not frames. Traces are nearly all of a file, so they are parsed in parallel and the
//! rest is read in order.

mod report;
mod tables;

use std::ops::Range;

use bstr::ByteSlice;
use jitlens_model::{
    Activity, Builder, Error, ErrorKind, Frame, FrameId, FunctionKind, Result, Symbol,
};
use memchr::memrchr;

use crate::scan::blocks::{Block, read_blocks};
use crate::scan::lines::{line_starts, lines};
use crate::scan::numbers::integer;
use crate::stacks::text_stacks::{LocalFrame, TextStacks};
use crate::{Confidence, Importer, Input};
use report::Report;

const MAGIC: &[u8] = b"JAVA PROFILE 1.0";
const OLD_HEADING: &[u8] = b"count callee caller time";
const RECORD: &str =
    "record with `java -agentlib:hprof=cpu=samples,depth=64`, and let the program end by itself";

pub(crate) struct Hprof;

impl Importer for Hprof {
    fn name(&self) -> &'static str {
        "hprof"
    }

    fn title(&self) -> &'static str {
        "an hprof report"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if head.starts_with(MAGIC) || head.starts_with(OLD_HEADING) {
            return Confidence::Certain;
        }
        let is_trace = |text| {
            let mut lines =
                lines(text).map(|line| line.text).filter(|line| !line.trim_ascii().is_empty());
            lines.next().and_then(trace_header).is_some() && lines.next().is_some_and(is_frame)
        };
        let is_report = line_starts(head, b"TRACE ").take(20).any(is_trace)
            || line_starts(head, b"CPU ")
                .take(20)
                .any(|text| tables::Table::begun_by(text).is_some());
        Confidence::Likely.when(is_report)
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        refuse_other_forms(&input.head(0)?)?;
        out.source().vm = Some(jitlens_vm::hotspot::ID);
        out.source().unseen = vec![Activity::Compile, Activity::Gc];
        let mut report = Report::default();
        read_blocks(input, out, boundary, Parser::parse, |parser, block, out| {
            for piece in parser.pieces.drain(..) {
                match piece {
                    Piece::Trace(header, depth) => {
                        report.trace(header, parser.stacks.replay(out, describe)?, depth);
                    }
                    Piece::Text(range) => {
                        for line in lines(&block.text()[range.clone()]) {
                            report.line(line.text, block.at(range.start + line.start), out);
                        }
                    }
                }
            }
            Ok(())
        })?;
        report.finish(out);
        if out.profile().has_stacks() {
            return Ok(());
        }
        Err(Error::invalid("this hprof report has no CPU SAMPLES, CPU TIME or SITES table")
            .with_help(RECORD))
    }
}

fn refuse_other_forms(head: &[u8]) -> Result<()> {
    let what = match head.strip_prefix(MAGIC) {
        Some([_, _, 0, ..]) => {
            "a binary hprof file, such as a heap dump; jitlens reads only the text report"
        }
        _ if head.starts_with(OLD_HEADING) => "hprof's `cpu=old` table, which has no stacks",
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Unrecognised, format!("this is {what}")).with_help(RECORD))
}

#[derive(Clone, Copy)]
struct TraceHeader {
    id: u64,
    thread: Option<u64>,
}

fn trace_header(line: &[u8]) -> Option<TraceHeader> {
    let (id, rest) = line.trim_ascii_start().strip_prefix(b"TRACE ")?.split_once_str(":")?;
    Some(TraceHeader { id: integer(id)?, thread: number_after(rest, "(thread=") })
}

fn number_after(text: &[u8], key: &str) -> Option<u64> {
    let rest = text.split_once_str(key)?.1.trim_ascii_start();
    integer(&rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()])
}

/// A pasted report may have lost its tabs, so the shape decides where there is none.
#[inline]
fn is_frame(line: &[u8]) -> bool {
    if let [b'\t', .., b')'] = line {
        return true;
    }
    let line = line.trim_ascii();
    let is_call = |(name, place): (&[u8], &[u8])| {
        name.contains(&b'.') && !name.contains(&b' ') && place.contains(&b':')
    };
    line == b"<empty>" || line.ends_with(b")") && line.split_once_str("(").is_some_and(is_call)
}

/// Anywhere but inside a trace.
fn boundary(text: &[u8]) -> Option<usize> {
    let all = memrchr(b'\n', text)? + 1;
    let mut start = all;
    for line in text[..all - 1].rsplit(|&byte| byte == b'\n') {
        start -= line.len() + 1;
        let line = line.trim_ascii_end();
        if !(line.is_empty() || is_frame(line)) {
            return Some(if trace_header(line).is_some() { start } else { all });
        }
    }
    Some(all)
}

enum Piece {
    /// With its number of frames.
    Trace(TraceHeader, usize),
    /// Lines that are not part of a trace.
    Text(Range<usize>),
}

#[derive(Default)]
struct Parser {
    stacks: TextStacks,
    /// Of the trace that is being read, leaf first.
    frames: Vec<LocalFrame>,
    pieces: Vec<Piece>,
}

impl Parser {
    fn parse(&mut self, block: &Block) {
        let mut open = None;
        for line in block.lines() {
            let text = line.text.trim_ascii_end();
            if text.is_empty() {
                continue;
            }
            if open.is_some() && is_frame(text) {
                if text.ends_with(b")") {
                    self.frames.push(self.stacks.frame(text));
                }
                continue;
            }
            self.close(open);
            open = trace_header(text);
            let end = line.start + line.text.len();
            match self.pieces.last_mut() {
                _ if open.is_some() => {}
                Some(Piece::Text(range)) => range.end = end,
                _ => self.pieces.push(Piece::Text(line.start..end)),
            }
        }
        self.close(open);
    }

    fn close(&mut self, trace: Option<TraceHeader>) {
        if let Some(header) = trace {
            self.pieces.push(Piece::Trace(header, self.frames.len()));
            self.stacks.push(self.frames.iter().rev().copied());
            self.frames.clear();
        }
    }
}

/// `CLASS.METHOD(SOURCE:LINE)`, or a table's `CLASS.METHOD`.
fn describe(text: &[u8], out: &mut Builder) -> FrameId {
    let text = text.trim_ascii().to_str_lossy();
    let (name, place) =
        text.strip_suffix(')').and_then(|text| text.rsplit_once('(')).unwrap_or((&text, ""));
    let (file, line) = place.rsplit_once(':').unwrap_or((place, ""));
    let file = Some(file).filter(|file| !file.starts_with("<Unknown"));
    let function = out.function(Symbol { file, ..Symbol::new(name, FunctionKind::Managed) });
    out.frame(Frame { line: line.parse().ok(), ..Frame::of(function) })
}

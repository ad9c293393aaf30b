//! The traces, which each thread parses for itself.

use std::ops::Range;

use bstr::ByteSlice;
use jitlens_model::{Builder, Frame, FrameId, FunctionKind, Symbol};
use memchr::memrchr;

use crate::scan::blocks::Block;
use crate::scan::lines::lines;
use crate::scan::numbers::integer;
use crate::stacks::text_stacks::{LocalFrame, TextStacks};

#[derive(Clone, Copy)]
pub(super) struct TraceHeader {
    pub(super) id: u64,
    pub(super) thread: Option<u64>,
}

pub(super) fn starts_with_trace(text: &[u8]) -> bool {
    let mut lines = lines(text).map(|line| line.text).filter(|line| !line.trim_ascii().is_empty());
    lines.next().and_then(trace_header).is_some() && lines.next().is_some_and(is_frame)
}

fn trace_header(line: &[u8]) -> Option<TraceHeader> {
    let (id, rest) = line.trim_ascii_start().strip_prefix(b"TRACE ")?.split_once_str(":")?;
    Some(TraceHeader { id: integer(id)?, thread: number_after(rest, "(thread=") })
}

pub(super) fn number_after(text: &[u8], key: &str) -> Option<u64> {
    let rest = text.split_once_str(key)?.1.trim_ascii_start();
    integer(&rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()])
}

/// A pasted report may have lost its tabs, so the shape decides where there is none.
#[inline]
pub(super) fn is_frame(line: &[u8]) -> bool {
    if let [b'\t', .., b')'] = line {
        return true;
    }
    let line = line.trim_ascii();
    let Some((name, place)) = line.split_once_str("(") else { return line == b"<empty>" };
    place.ends_with(b")") && name.contains(&b'.') && !name.contains(&b' ') && place.contains(&b':')
}

/// Anywhere but inside a trace.
pub(super) fn boundary(text: &[u8]) -> Option<usize> {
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

pub(super) enum Piece {
    /// Its frames are the next stack to be replayed.
    Trace { header: TraceHeader, depth: usize },
    /// Lines that are not part of a trace.
    Text(Range<usize>),
}

#[derive(Default)]
pub(super) struct Parser {
    pub(super) stacks: TextStacks,
    /// Of the trace that is being read, leaf first.
    frames: Vec<LocalFrame>,
    pub(super) pieces: Vec<Piece>,
}

impl Parser {
    pub(super) fn parse(&mut self, block: &Block) {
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
            if open.is_some() {
                continue;
            }
            let end = line.start + line.text.len();
            match self.pieces.last_mut() {
                Some(Piece::Text(range)) => range.end = end,
                _ => self.pieces.push(Piece::Text(line.start..end)),
            }
        }
        self.close(open);
    }

    fn close(&mut self, trace: Option<TraceHeader>) {
        if let Some(header) = trace {
            self.pieces.push(Piece::Trace { header, depth: self.frames.len() });
            self.stacks.push(self.frames.iter().rev().copied());
            self.frames.clear();
        }
    }
}

/// `CLASS.METHOD(SOURCE:LINE)`, or a table's `CLASS.METHOD`.
pub(super) fn describe(text: &[u8], out: &mut Builder) -> FrameId {
    let text = text.trim_ascii().to_str_lossy();
    let (name, place) =
        text.strip_suffix(')').and_then(|text| text.rsplit_once('(')).unwrap_or((&text, ""));
    let (file, line) = place.rsplit_once(':').unwrap_or((place, ""));
    let file = if file.starts_with("<Unknown") { None } else { Some(file) };
    let function = out.function(Symbol { file, ..Symbol::new(name, FunctionKind::Managed) });
    out.frame(Frame { line: line.parse().ok(), ..Frame::of(function) })
}

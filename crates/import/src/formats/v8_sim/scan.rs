//! What a worker makes of one block: runs of straight-line instructions, and the text between them.

use std::iter::successors;
use std::ops::Range;

use bstr::ByteSlice;
use memchr::memchr;

use super::flow::Exit;
use super::step::{Mnemonic, Shape, Step, TraceLine};
use crate::blocks::Block;

/// Instructions that follow each other in memory. Where one run ends and the next begins must change no result.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) length: usize,
    pub(super) exit: Exit,
}

/// Positions are in the block's text.
pub(super) enum Piece {
    Run(Run),
    Text(Range<usize>),
    /// A trace line in the middle of a listing's line.
    Torn(usize),
    Cut(usize),
}

#[derive(Default)]
pub(super) struct Scan {
    /// Of all runs, end to end.
    pub(super) steps: Vec<Step>,
    pub(super) pieces: Vec<Piece>,
    pub(super) numbering: Numbering,
    steps_in_runs: usize,
}

impl Scan {
    pub(super) fn read(&mut self, block: &Block) {
        self.steps.clear();
        self.pieces.clear();
        (self.numbering, self.steps_in_runs) = (Numbering::default(), 0);

        let text = block.text();
        let mut last: Option<TraceLine<'_>> = None;
        let mut start = 0;
        while start < text.len() {
            let Some(mut line) = TraceLine::parse(&text[start..]) else {
                start = self.read_other_line(text, start, &mut last);
                continue;
            };
            match memchr(b'\n', line.text) {
                Some(end) => start = text.len() - line.text.len() + end + 1,
                // The file ends here, perhaps inside the mnemonic.
                None => (start, line.step.mnemonic) = (text.len(), Mnemonic::default()),
            }
            if let Some(last) = last.as_ref().filter(|last| last.end() != line.step.pc) {
                self.end_run(last);
            }
            if let Shape::Numbered(number) = line.shape {
                self.numbering.append(Numbering { first: number, last: number, lines: 1 });
            }
            self.steps.push(line.step);
            last = Some(line);
        }
        last.inspect(|last| self.end_run(last));
    }

    fn end_run(&mut self, last: &TraceLine<'_>) {
        self.pieces.push(Piece::Run(Run { length: self.steps.len() - self.steps_in_runs, exit: Exit::after(last) }));
        self.steps_in_runs = self.steps.len();
    }

    /// Returns where to go on, which is inside the line if something else was printed onto its end.
    fn read_other_line(&mut self, text: &[u8], start: usize, last: &mut Option<TraceLine<'_>>) -> usize {
        let end = memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length + 1);
        let line = &text[start..end];
        // arm64's registers and memory, which are most of its lines.
        if line.starts_with(b"# ") {
            return end;
        }
        if let Some(rest) = successors(after_unended_message(line), |rest| after_unended_message(rest)).last() {
            return end - rest.len();
        }
        last.take().inspect(|last| self.end_run(last));
        if let Some(length) = before_trace_line(line) {
            if line.starts_with(b"0x") {
                self.pieces.push(Piece::Torn(start));
            }
            return start + length;
        }
        match self.pieces.last_mut() {
            _ if !line.ends_with(b"\n") && may_begin_trace_line(line) => self.pieces.push(Piece::Cut(start)),
            Some(Piece::Text(range)) if range.end == start => range.end = end,
            _ => self.pieces.push(Piece::Text(start..end)),
        }
        end
    }
}

/// What follows one of the two messages that arm64 prints with no line end.
fn after_unended_message(line: &[u8]) -> Option<&[u8]> {
    const ARGUMENT: usize = "0x0123456789abcdef".len();
    if let Some(rest) = line.strip_prefix(b"No return value.") {
        return Some(rest);
    }
    let mut rest = line.strip_prefix(b"Arguments: ").filter(|rest| rest.starts_with(b"0x"))?.get(ARGUMENT..)?;
    while let Some(next) = rest.strip_prefix(b", ").and_then(|rest| rest.get(ARGUMENT..)) {
        rest = next;
    }
    Some(rest)
}

/// The length of what stands before a trace line: output with no line end, or a full buffer's worth of a listing.
fn before_trace_line(line: &[u8]) -> Option<usize> {
    let starts = memchr::memchr_iter(b'x', line).filter(|&at| at > 1).map(|at| at - 1);
    starts.filter(|&at| line[at] == b'0').find(|&at| TraceLine::parse(&line[at..]).is_some())
}

fn may_begin_trace_line(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    !line.is_empty() && line[0].is_ascii_digit() && line.find_not_byteset(b"0123456789abcdefx \t").is_none()
}

/// s390 and ppc number their trace lines, which shows whether any are missing.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbering {
    first: u64,
    last: u64,
    lines: u64,
}

impl Numbering {
    #[inline]
    pub(super) fn append(&mut self, next: Self) {
        if self.lines == 0 {
            *self = next;
        } else if next.lines > 0 {
            (self.last, self.lines) = (next.last, self.lines + next.lines);
        }
    }

    pub(super) fn missing(self) -> u64 {
        let decimal = |digits: u64| format!("{digits:x}").parse::<u64>().ok();
        let span = || decimal(self.last)?.checked_sub(decimal(self.first)?);
        span().filter(|_| self.lines > 0).map_or(0, |span| (span + 1).saturating_sub(self.lines))
    }
}

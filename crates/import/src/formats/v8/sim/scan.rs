//! What a worker makes of one block: runs of straight-line instructions, and the text between them.

use std::iter::successors;
use std::ops::Range;

use bstr::ByteSlice;
use memchr::memchr_iter;

use super::flow::{Exit, Flow};
use super::recent::RecentLines;
use super::step::{Mnemonic, Shape, Step, TraceLine};
use crate::scan::blocks::Block;
use crate::scan::lines::{Line, first_word};
use crate::scan::numbers::integer;

/// Instructions that follow each other in memory. Where one run ends and the next begins must
/// change no result.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) length: usize,
    pub(super) exit: Exit,
}

/// Positions are in the block's text.
pub(super) enum Piece {
    Run(Run),
    /// A line that is not part of the trace.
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
    recent: RecentLines,
}

impl Scan {
    pub(super) fn read(&mut self, block: &Block) {
        self.steps.clear();
        self.pieces.clear();
        self.steps_in_runs = 0;

        let mut last = None;
        let mut is_cut = false;
        // The first and the last numbered line, and how many there are.
        let (mut first_numbered, mut last_numbered, mut numbered) = (None, None, 0);
        for line in block.lines() {
            let traced = self
                .recent
                .parse(line.text)
                .filter(|traced| line.is_ended || !traced.may_be_cut(line.text));
            let Some(mut traced) = traced.or_else(|| self.read_other_line(line, &mut last)) else {
                continue;
            };
            if !line.is_ended {
                // The file may end inside the mnemonic.
                traced.step.mnemonic = Mnemonic::default();
                // A whole trace ends with the return from generated code.
                is_cut = Exit::after(&traced).flow != Flow::Return;
            }
            if let Some(last) = last.as_ref().filter(|last| last.end() != traced.step.pc) {
                self.end_run(last);
            }
            if traced.shape == Shape::Numbered {
                last_numbered = Some(line.text);
                first_numbered = first_numbered.or(last_numbered);
                numbered += 1;
            }
            self.steps.push(traced.step);
            last = Some(traced);
        }
        if let Some(last) = &last {
            self.end_run(last);
        }
        if is_cut {
            self.pieces.push(Piece::Cut(block.text().len() - 1));
        }
        let number = |line: Option<&[u8]>| integer(first_word(line?).0);
        self.numbering = Numbering {
            first: number(first_numbered),
            last: number(last_numbered),
            lines: numbered,
        };
    }

    fn end_run(&mut self, last: &TraceLine<'_>) {
        self.pieces.push(Piece::Run(Run {
            length: self.steps.len() - self.steps_in_runs,
            exit: Exit::after(last),
        }));
        self.steps_in_runs = self.steps.len();
    }

    /// Returns the trace line that was printed onto this line's end, if any.
    fn read_other_line<'a>(
        &mut self,
        line: Line<'a>,
        last: &mut Option<TraceLine<'a>>,
    ) -> Option<TraceLine<'a>> {
        let text = successors(Some(line.text), |text| after_unended_message(text)).last()?;
        // arm64's registers and memory, which are most of its lines.
        if text.starts_with(b"# ") {
            return None;
        }
        if let Some(last) = last.take() {
            self.end_run(&last);
        }
        let traced = glued_trace_line(text);
        let end = line.start + line.text.len();
        match traced {
            Some((1.., _)) if text.starts_with(b"0x") => self.pieces.push(Piece::Torn(line.start)),
            Some(_) => {}
            _ if !line.is_ended && may_begin_trace_line(text) => {
                self.pieces.push(Piece::Cut(line.start))
            }
            _ => self.pieces.push(Piece::Text(end - text.len()..end)),
        }
        traced.map(|(_, traced)| traced)
    }
}

/// What follows one of the two messages that arm64 prints with no line end.
fn after_unended_message(line: &[u8]) -> Option<&[u8]> {
    const ARGUMENT: usize = "0x0123456789abcdef".len();
    if let Some(rest) = line.strip_prefix(b"No return value.") {
        return Some(rest);
    }
    let mut rest = line
        .strip_prefix(b"Arguments: ")
        .filter(|rest| rest.starts_with(b"0x"))?
        .get(ARGUMENT..)?;
    while let Some(next) = rest.strip_prefix(b", ").and_then(|rest| rest.get(ARGUMENT..)) {
        rest = next;
    }
    Some(rest)
}

/// A trace line and where it starts, after output with no line end or a full buffer's worth of a
/// listing.
fn glued_trace_line(line: &[u8]) -> Option<(usize, TraceLine<'_>)> {
    let starts =
        memchr_iter(b'x', line).filter_map(|at| at.checked_sub(1)).filter(|&at| line[at] == b'0');
    starts.filter_map(|at| Some((at, TraceLine::parse(&line[at..])?))).next()
}

fn may_begin_trace_line(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    !line.is_empty()
        && line[0].is_ascii_digit()
        && line.find_not_byteset(b"0123456789abcdefx| \t").is_none()
}

/// s390 and ppc number their trace lines, which shows whether any are missing.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbering {
    first: Option<u64>,
    last: Option<u64>,
    lines: u64,
}

impl Numbering {
    pub(super) fn append(&mut self, next: Self) {
        *self = Self {
            first: self.first.or(next.first),
            last: next.last.or(self.last),
            lines: self.lines + next.lines,
        };
    }

    pub(super) fn missing(self) -> u64 {
        let span = self.first.zip(self.last).and_then(|(first, last)| last.checked_sub(first));
        span.map_or(0, |span| span.saturating_add(1).saturating_sub(self.lines))
    }
}

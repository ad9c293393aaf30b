//! Finds the samples in one block, on any thread.

use std::ops::Range;

use jitlens_model::Nanos;

use super::super::perf_samples::DEPTH_LIMIT;
use super::frame::{self, FrameLine};
use super::header::{Header, Layout};
use crate::scan::blocks::Block;
use crate::scan::byte_map::ByteMap;
use crate::scan::lines::Line;
use crate::stacks::text_stacks::{LocalFrame, TextStacks};

/// A sample's header, as places in its block.
#[derive(Default)]
pub(super) struct Record {
    pub(super) thread: Range<usize>,
    pub(super) event: Range<usize>,
    pub(super) pid: Option<i64>,
    pub(super) tid: Option<i64>,
    pub(super) time: Option<Nanos>,
    pub(super) period: Option<u64>,
}

pub(super) enum Remark {
    Comment,
    /// Neither a header nor a frame, after this many of the block's samples.
    Noise(usize),
    Cut,
    LostRecord,
}

#[derive(Default)]
pub(super) struct Parser {
    pub(super) stacks: TextStacks,
    frame_lines: ByteMap<Option<LocalFrame>>,
    key: Vec<u8>,
    /// The sample being read, with its frames so far and the frame that its header may end in.
    open: Option<Record>,
    frames: Vec<LocalFrame>,
    header_frame: Option<LocalFrame>,
    /// Inside a `PERF_RECORD_…` event, whose lines are not frames.
    is_in_side_event: bool,
    pub(super) records: Vec<Record>,
    pub(super) remarks: Vec<(Remark, Range<usize>)>,
    pub(super) at_depth_limit: u64,
}

impl Parser {
    pub(super) fn parse(&mut self, block: &Block, layout: Layout) {
        self.is_in_side_event = false;
        for line in block.lines() {
            // Nearly every line takes this branch.
            if line.text.first() == Some(&b'\t')
                && line.is_ended
                && self.open.is_some()
                && self.push_frame(line.text)
            {
                continue;
            }
            if let Some(remark) = self.other_line(line, block.text(), layout) {
                self.remarks.push((remark, line.start..line.start + line.text.len()));
            }
        }
        self.close();
    }

    fn push_frame(&mut self, text: &[u8]) -> bool {
        let frame = self
            .frame_lines
            .cached(text, || Some(self.stacks.frame(FrameLine::parse(text)?.key(&mut self.key))));
        self.frames.extend(frame);
        frame.is_some()
    }

    fn other_line(&mut self, line: Line<'_>, block: &[u8], layout: Layout) -> Option<Remark> {
        let text = line.text.trim_ascii_end();
        if text.is_empty() {
            if layout == Layout::FramesOnly {
                self.close();
            }
            return None;
        }
        if let Some(header) = layout.header(text) {
            self.close();
            return self.open(&header, block);
        }
        if text.starts_with(b"#") {
            return Some(Remark::Comment);
        }
        let noise = if line.is_ended {
            Remark::Noise(self.records.len() + usize::from(self.open.is_some()))
        } else {
            Remark::Cut
        };
        // Pasting can take a frame's indent away. Its module then tells it from other text.
        let is_pasted_frame = || FrameLine::parse(text).is_some_and(|frame| frame.is_placed());
        if !text[0].is_ascii_whitespace() && !is_pasted_frame() {
            return Some(noise);
        }
        if self.is_in_side_event {
            return None;
        }
        if let (Some(source), Some(frame)) =
            (frame::source_line(text), self.frames.last_mut().or(self.header_frame.as_mut()))
        {
            self.key.clear();
            self.key.extend_from_slice(self.stacks.key(*frame));
            self.key.extend_from_slice(source);
            *frame = self.stacks.frame(&self.key);
            return None;
        }
        let is_whole =
            |frame: FrameLine<'_>| line.is_ended || frame.is_placed() || !self.prints_modules();
        if !FrameLine::parse(text).is_some_and(is_whole)
            || self.open.is_none() && layout != Layout::FramesOnly
        {
            return Some(noise);
        }
        self.open.get_or_insert_default();
        self.push_frame(text);
        None
    }

    /// Whether the sample's other frames have a module, so that a last line without one is cut.
    fn prints_modules(&self) -> bool {
        self.frames.first().is_none_or(|&frame| frame::key_has_module(self.stacks.key(frame)))
    }

    fn open(&mut self, header: &Header<'_>, block: &[u8]) -> Option<Remark> {
        let side_event = header.event.unwrap_or(header.rest).strip_prefix(b"PERF_RECORD_");
        self.is_in_side_event = side_event.is_some();
        if let Some(kind) = side_event {
            return if kind.starts_with(b"LOST") { Some(Remark::LostRecord) } else { None };
        }
        let range = |part| range_in(block, part);
        // What follows a tracepoint is its arguments, which can look like an address and a name.
        let is_plain =
            header.period.is_some() || header.event.is_none_or(|event| !event.contains(&b':'));
        let frame = FrameLine::parse(header.rest).filter(|frame| is_plain || frame.is_placed());
        self.header_frame = frame.map(|frame| self.stacks.frame(frame.key(&mut self.key)));
        let Header { pid, tid, time, period, .. } = *header;
        let (thread, event) = (range(header.thread), header.event.map_or(0..0, range));
        self.open = Some(Record { thread, event, pid, tid, time, period });
        let is_last = header.rest.as_ptr_range().end == block.as_ptr_range().end;
        let may_go_on = header.rest.is_empty() || header.event.is_none();
        if is_last && may_go_on { Some(Remark::Cut) } else { None }
    }

    fn close(&mut self) {
        let header_frame = self.header_frame.take();
        if let Some(record) = self.open.take() {
            if self.frames.is_empty() {
                self.frames.extend(header_frame);
            }
            self.at_depth_limit += u64::from(self.frames.len() == DEPTH_LIMIT);
            self.stacks.push(self.frames.iter().rev().copied());
            self.records.push(record);
            self.frames.clear();
        }
    }
}

/// Where `part`, which must be a slice of `block`, lies in it.
fn range_in(block: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - block.as_ptr().addr();
    start..start + part.len()
}

//! The text that Linux's `perf script` prints, and that Android's simpleperf imitates.
//!
//! ```text
//! io worker 2 15243/15255 [001]  1106.287086:    1003009 cpu-clock:u:
//!             122e hash_rows+0x34 (/srv/demo/shapes)
//!            d44a3 [unknown] (/usr/lib/libstdc++.so.6)
//! ```
//!
//! `-F` can remove any field, a thread's name can hold anything, and a header may be indented like a frame. Frames
//! come leaf first. With no call chain, the one frame ends the header's line.

mod frame;
mod header;

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{Basis, Builder, Error, LossKind, Metric, Nanos, Result, Sample, TableId, ThreadId, Topic, Unit};

use crate::blocks::{Block, before_last_record, read_blocks};
use crate::input::is_text;
use crate::lines::{Line, lines};
use crate::text_stacks::{ByteMap, LocalFrame, TextStacks};
use crate::{Confidence, Importer, Input};
use frame::FrameLine;
use header::{Header, Layout};

/// The kernel's default for `perf_event_max_stack`.
const DEPTH_LIMIT: usize = 127;

pub(crate) struct PerfScript;

impl Importer for PerfScript {
    fn name(&self) -> &'static str {
        "perf-script"
    }

    fn title(&self) -> &'static str {
        "perf script output"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if !is_text(head) {
            return Confidence::No;
        }
        let (mut headers, mut frames, mut others) = (0, 0, 0);
        for line in first_lines(head).take(60) {
            let is_sample = |header: Header<'_>| {
                header.tid.is_some() && header.event.is_some()
                    || FrameLine::parse(header.rest).is_some_and(|f| f.is_placed())
            };
            // Copies have spaces where perf has a tab.
            let is_copy = || line[0] == b' ' && FrameLine::parse(line).is_some_and(|f| headers > 0 || f.is_placed());
            if FrameLine::is_indented_by_perf(line) || is_copy() {
                frames += 1;
            } else if Layout::Timed.header(line).or_else(|| Layout::WithEvent.header(line)).is_some_and(is_sample) {
                headers += 1;
            } else {
                others += 1;
            }
        }
        Confidence::Likely.when((headers > 0 || frames >= 2) && others <= 2 * (headers + frames))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let head = input.head(0)?;
        let layout = Layout::of(&first_lines(&head).take(400).collect::<Vec<_>>());
        let mut merger = Merger::default();
        read_blocks(
            input,
            out,
            |text| before_last_record(text, |line| layout.begins_sample(line)),
            |parser: &mut Parser, block| parser.parse(block, layout),
            |parser, block, out| merger.merge(parser, block, out),
        )?;
        merger.finish(out)
    }
}

fn first_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(head).map(|line| line.text.trim_ascii_end()).filter(|line| !line.is_empty() && !line.starts_with(b"#"))
}

/// A sample's header, as places in its block.
#[derive(Default)]
struct Record {
    thread: Range<usize>,
    event: Range<usize>,
    pid: Option<i64>,
    tid: Option<i64>,
    time: Option<Nanos>,
    period: Option<u64>,
}

enum Remark {
    Comment,
    /// Neither a header nor a frame, after this many of the block's samples.
    Noise(usize),
    Cut,
    LostRecord,
}

#[derive(Default)]
struct Parser {
    stacks: TextStacks,
    frame_lines: ByteMap<Option<LocalFrame>>,
    key: Vec<u8>,
    /// The sample being read, with its frames so far and the frame that its header may end in.
    open: Option<Record>,
    frames: Vec<LocalFrame>,
    header_frame: Option<LocalFrame>,
    /// Inside a `PERF_RECORD_…` event, whose lines are not frames.
    is_in_side_event: bool,
    records: Vec<Record>,
    remarks: Vec<(Remark, Range<usize>)>,
    at_depth_limit: u64,
}

impl Parser {
    fn parse(&mut self, block: &Block, layout: Layout) {
        self.is_in_side_event = false;
        for line in block.lines() {
            // Nearly every line takes this branch.
            if line.text.first() == Some(&b'\t') && line.is_ended && self.open.is_some() && self.push_frame(line.text) {
                continue;
            }
            if let Some(remark) = self.other_line(line, block.text(), layout) {
                self.remarks.push((remark, line.start..line.start + line.text.len()));
            }
        }
        self.close();
    }

    fn push_frame(&mut self, text: &[u8]) -> bool {
        let frame =
            self.frame_lines.cached(text, || Some(self.stacks.frame(FrameLine::parse(text)?.key(&mut self.key))));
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
        if !text[0].is_ascii_whitespace() {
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
        let is_whole = |frame: FrameLine<'_>| line.is_ended || frame.is_placed() || !self.prints_modules();
        if !FrameLine::parse(text).is_some_and(is_whole) || self.open.is_none() && layout != Layout::FramesOnly {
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
            return kind.starts_with(b"LOST").then_some(Remark::LostRecord);
        }
        let range = |part: &[u8]| {
            let start = part.as_ptr().addr() - block.as_ptr().addr();
            start..start + part.len()
        };
        // What follows a tracepoint is its arguments, which can look like an address and a name.
        let is_plain = header.period.is_some() || header.event.is_none_or(|event| !event.contains(&b':'));
        let frame = FrameLine::parse(header.rest).filter(|frame| is_plain || frame.is_placed());
        self.header_frame = frame.map(|frame| self.stacks.frame(frame.key(&mut self.key)));
        let Header { pid, tid, time, period, .. } = *header;
        let (thread, event) = (range(header.thread), header.event.map_or(0..0, range));
        self.open = Some(Record { thread, event, pid, tid, time, period });
        let is_last = header.rest.as_ptr_range().end == block.as_ptr_range().end;
        (is_last && (header.rest.is_empty() || header.event.is_none())).then_some(Remark::Cut)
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

#[derive(Default)]
struct Merger {
    /// Each event's table, and how many metrics it has.
    events: HashMap<Vec<u8>, (TableId, usize)>,
    last_thread: Option<(Vec<u8>, Option<i64>, ThreadId)>,
    pids: Option<(i64, bool)>,
    samples: u64,
    at_depth_limit: u64,
}

impl Merger {
    fn merge(&mut self, parser: &mut Parser, block: &Block, out: &mut Builder) -> Result<()> {
        let text = block.text();
        for (remark, range) in parser.remarks.drain(..) {
            let (line, place) = (&text[range.clone()], block.at(range.start));
            let reports_loss = || ["lost", "Warning", "error"].iter().any(|word| line.contains_str(word));
            match remark {
                Remark::Comment => describe_recording(&line.to_str_lossy(), out),
                // A title, or the program's own output.
                Remark::Noise(0) if self.samples == 0 && !reports_loss() && !line[0].is_ascii_whitespace() => {}
                Remark::Noise(_) if line.contains_str(" lost ") => {
                    out.lose(LossKind::Dropped, &format!("perf says: {}", line.trim_ascii().to_str_lossy()), place);
                }
                Remark::Noise(_) => out.lose(LossKind::Malformed, "skipped a line that is no sample or frame", place),
                Remark::Cut => out.lose(LossKind::Cut, "the file ends inside a sample", place),
                Remark::LostRecord => out.lose(LossKind::Dropped, "perf lost samples while recording", place),
            }
        }
        for record in parser.records.drain(..) {
            let stack = parser.stacks.replay(out, frame::describe)?;
            let (table, metrics) = self.table(&text[record.event], record.period.is_some(), out)?;
            let thread = self.thread(&text[record.thread], record.tid, out);
            let sample = Sample { thread, time: record.time, ..Sample::of(stack) };
            out.sample(table, sample, &[record.period.unwrap_or(1), 1][..metrics]);
            if let Some(pid) = record.pid {
                let (first, are_several) = self.pids.get_or_insert((pid, false));
                *are_several |= *first != pid;
            }
            self.samples += 1;
        }
        self.at_depth_limit += std::mem::take(&mut parser.at_depth_limit);
        Ok(())
    }

    /// Events are never added together. Only the first has `samples` beside it.
    fn table(&mut self, event: &[u8], has_period: bool, out: &mut Builder) -> Result<(TableId, usize)> {
        if let Some(&known) = self.events.get(event) {
            return Ok(known);
        }
        if self.events.len() == jitlens_model::limits::METRICS {
            return Err(Error::limit(format!("more than {} kinds of event, which is the limit", self.events.len()))
                .with_help("record fewer kinds of event"));
        }
        let name = match event {
            [] if has_period => "period".into(),
            [] => "samples".into(),
            _ => event.to_str_lossy(),
        };
        let is_time = has_period && (name.starts_with("cpu-clock") || name.starts_with("task-clock"));
        let mut metrics =
            vec![Metric::new(name, if is_time { Unit::Nanoseconds } else { Unit::Count }, Basis::Sampled)];
        if self.events.is_empty() && metrics[0] != Metric::samples() {
            metrics.push(Metric::samples());
        }
        let count = metrics.len();
        Ok(*self.events.entry(event.to_vec()).or_insert((out.table(metrics), count)))
    }

    fn thread(&mut self, name: &[u8], id: Option<i64>, out: &mut Builder) -> Option<ThreadId> {
        match &self.last_thread {
            _ if name.is_empty() && id.is_none() => None,
            Some((last_name, last_id, thread)) if last_name == name && *last_id == id => Some(*thread),
            _ => {
                let shown = if name.is_empty() { format!("thread {}", id?).into() } else { name.to_str_lossy() };
                Some(self.last_thread.insert((name.to_vec(), id, out.thread(&shown, id))).2)
            }
        }
    }

    fn finish(self, out: &mut Builder) -> Result<()> {
        if self.samples == 0 {
            return Err(Error::invalid("there are no samples in it")
                .with_help("record with `perf record -g -e cpu-clock -- COMMAND`, then run `perf script`"));
        }
        out.start_at_first_sample();
        if let Some((pid, false)) = self.pids {
            out.source().pid = pid.try_into().ok();
        }
        if self.at_depth_limit > 0 {
            let (cut, all) = (self.at_depth_limit, self.samples);
            let remedy = "`sysctl kernel.perf_event_max_stack=1024` raises it";
            out.note(
                Topic::Stacks,
                format!(
                    "{cut} of {all} stacks stop at perf's limit of {DEPTH_LIMIT} frames, and lack their roots; {remedy}"
                ),
            );
        }
        if self.events.len() > 1 {
            let name = |table: &jitlens_model::Samples| format!("`{}`", table.weights[0].metric.name);
            let names = out.profile().tables.values().map(name).collect::<Vec<_>>().join(", ");
            out.note(
                Topic::Stacks,
                format!("the file has the events {names}, which are never added; `--metric` picks one"),
            );
        }
        Ok(())
    }
}

/// Keeps what `--header` says of the recording.
fn describe_recording(comment: &str, out: &mut Builder) {
    for (start, label) in [("# cmdline :", "command"), ("# perf version :", "perf")] {
        if let Some(value) = comment.strip_prefix(start).map(str::trim).filter(|value| !value.is_empty()) {
            out.fact(label, value);
        }
    }
}

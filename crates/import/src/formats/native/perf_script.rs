//! The text that Linux's `perf script` prints, and that Android's simpleperf imitates.
//!
//! ```text
//! io worker 2 15243/15255 [001]  1106.287086:    1003009 cpu-clock:u:
//!             122e hash_rows+0x34 (/srv/demo/shapes)
//!            d44a3 [unknown] (/usr/lib/libstdc++.so.6)
//! ```
//!
//! `-F` can remove any field, a thread's name can hold anything, and a header may be indented like
//! a frame. Frames come leaf first. With no call chain, the one frame ends the header's line.

mod frame;
mod header;
mod merger;
mod parser;

use jitlens_model::{Builder, Result};

use crate::input::is_text;
use crate::scan::blocks::{before_last_record, read_blocks};
use crate::scan::lines::lines;
use crate::{Confidence, Importer, Input};
use frame::FrameLine;
use header::Layout;
use merger::Merger;
use parser::Parser;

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
            // Copies have spaces where perf has a tab, or nothing.
            let is_copied_frame = FrameLine::parse(line).is_some_and(|frame| match line[0] {
                b' ' => headers > 0 || frame.is_placed(),
                _ => headers > 0 && frame.is_placed() && !is_surely_header(line),
            });
            if is_copied_frame || FrameLine::is_indented_by_perf(line) {
                frames += 1;
            } else if is_surely_header(line) {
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
    lines(head)
        .map(|line| line.text.trim_ascii_end())
        .filter(|line| !line.is_empty() && !line.starts_with(b"#"))
}

fn is_surely_header(line: &[u8]) -> bool {
    let Some(header) = Layout::Timed.header(line).or_else(|| Layout::WithEvent.header(line)) else {
        return false;
    };
    // `684 ms:` is the time in a log, and no thread with an event.
    header.tid.is_some() && header.event.is_some_and(|event| event != b"ms")
        || FrameLine::parse(header.rest).is_some_and(|frame| frame.is_placed())
}

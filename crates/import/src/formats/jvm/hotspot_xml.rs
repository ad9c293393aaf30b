//! HotSpot's `-XX:+LogCompilation`.
//!
//! ```text
//! <tty>
//! <nmethod compile_id='16' level='4' size='896' method='shop.Cart total ()J' stamp='0.290'/>
//! </tty>
//! <compilation_log thread='7'>
//! <task compile_id='16' method='shop.Cart total ()J' stamp='0.281'>
//! … <task_done success='1' stamp='0.290'/> </task>
//! ```
//!
//! `<tty>` has events as they happen. Each compiler thread's tasks are appended at exit, so a
//! killed VM's file has none, and stops inside a tag. `level` is left out where it is the highest.
//!
//! Each thread turns its block's tags into records (`scan`, and `task` for the inside of a task).
//! The merge joins the records by compile id (`log`).

mod cache;
mod log;
mod names;
mod record;
mod scan;
mod symbols;
mod task;
mod texts;

use bstr::ByteSlice;
use jitlens_model::{Builder, Result};

use crate::scan::blocks::{before_last_record, read_blocks};
use crate::{Confidence, Importer, Input};
use log::Log;
use scan::Scanned;

pub(crate) struct HotSpotXml;

impl Importer for HotSpotXml {
    fn name(&self) -> &'static str {
        "hotspot-xml"
    }

    fn title(&self) -> &'static str {
        "a HotSpot LogCompilation file"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let head = &head[..head.len().min(64 << 10)];
        let Some((before, after)) = head.split_once_str("<hotspot_log") else {
            return Confidence::No;
        };
        let line = before.rsplit_once_str("\n").map_or(before, |(_, line)| line).trim_ascii();
        let is_markup = line.is_empty() || matches!(line, [b'<' | b']', .., b'>']);
        Confidence::Certain.when(is_markup && matches!(after, [b' ' | b'>', ..]))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut log = Log::default();
        read_blocks(
            input,
            out,
            |text| before_last_record(text, begins_record),
            |scanned: &mut Scanned, block| scanned.fill(block.text()),
            |scanned, block, out| log.merge(scanned, block, out),
        )?;
        log.finish(out)
    }
}

/// No block may start inside a task, whose ids mean nothing outside it.
fn begins_record(line: &[u8]) -> bool {
    const OUTERMOST: [&[u8]; 5] =
        [b"<task ", b"<task_queued ", b"<nmethod ", b"<writer ", b"<make_not_"];
    OUTERMOST.iter().any(|tag| line.trim_ascii_start().starts_with(tag))
}

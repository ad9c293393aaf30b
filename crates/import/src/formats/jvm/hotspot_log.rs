//! HotSpot's `-XX:+PrintCompilation` and `-Xlog:jit+compilation`, among the program's own output.
//!
//! ```text
//!     454  201 %     3       shop.Cart::total @ 2 (30 bytes)
//!     470  202       4       shop.Cart::price (603 bytes)   made not entrant
//! [0.188s][debug][jit,compilation]    1       3       java.lang.Object::<init> (1 bytes)
//! ```
//!
//! A line says that a compilation starts, and it succeeded unless a later line with its id says
//! `COMPILE SKIPPED`. `-Xlog` never prints those. A line is written in pieces, so other output can
//! tear it.

pub(super) mod decorators;
mod line;
mod log;
mod messages;

use bstr::ByteSlice;
use jitlens_model::{Builder, Result};
use memchr::memmem;

use crate::input::is_text;
use crate::scan::blocks::read_lines;
use crate::scan::lines::lines;
use crate::{Confidence, Importer, Input};
use decorators::Decorators;
use line::Task;
use log::Log;

pub(crate) struct HotSpotLog;

impl Importer for HotSpotLog {
    fn name(&self) -> &'static str {
        "hotspot-log"
    }

    fn title(&self) -> &'static str {
        "a HotSpot compilation log"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let has =
            |end: &str| memmem::find_iter(head, end).take(1000).any(|at| is_in_task(head, at));
        Confidence::Likely.when(is_text(head) && (has(" bytes)") || has(" (native)")))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut log = Log::default();
        read_lines(input, out, |line, place, out| {
            log.read(line, place, out);
            Ok(())
        })?;
        log.finish(out)
    }
}

/// Whether the line around byte `at` can only be a compilation's.
fn is_in_task(head: &[u8], at: usize) -> bool {
    const LONGEST_LINE: usize = 1000;
    let earliest = at.saturating_sub(LONGEST_LINE);
    let start = earliest + head[earliest..at].rfind_byte(b'\n').map_or(0, |end| end + 1);
    let end = head.len().min(at + LONGEST_LINE);
    let Some(line) = lines(&head[start..end]).next() else { return false };
    let (decorators, text) = Decorators::split(line.text);
    Task::parse(text).is_some_and(|task| task.is_unmistakable(decorators.as_ref()))
}

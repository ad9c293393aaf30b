//! HotSpot's `-Xlog:gc` and `-Xlog:gc*`, from JDK 9 on, among any other output.
//!
//! ```text
//! [0.038s][info][gc,init] Heap Max Capacity: 128M
//! [9.297s][info][gc     ] GC(27) Pause Full (Allocation Failure) 120M->89M(123M) 1090.146ms
//! ```
//!
//! A line is written as its pause ends. The size in brackets is what the heap has now, and only
//! `gc*` prints what it may grow to. A log that has compilations too is `hotspot-log`'s.

use bstr::ByteSlice;
use jitlens_model::{Builder, Error, LossKind, Result, Signal};
use jitlens_vm::hotspot;

use super::gc_messages::{pause, read_message};
use super::hotspot_log::decorators::{Clock, Decorators};
use crate::input::is_text;
use crate::scan::blocks::read_lines;
use crate::scan::lines::lines;
use crate::{Confidence, Importer, Input};

/// More than the lines with which a collector starts and ends.
const START_BYTES: usize = 4096;

pub(crate) struct HotSpotGcLog;

impl Importer for HotSpotGcLog {
    fn name(&self) -> &'static str {
        "hotspot-gc-log"
    }

    fn title(&self) -> &'static str {
        "a HotSpot GC log"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if !is_text(head) {
            return Confidence::No;
        }
        if !head.contains_str(" Pause ") {
            return Confidence::Likely.when(is_only_a_start(head));
        }
        // Such lines also stand among those of a JIT log or a benchmark, which are worth more.
        Confidence::Maybe.when(lines(head).any(|line| is_timed_pause(line.text)))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut clock = Clock::default();
        read_lines(input, out, |line, place, out| {
            let (Some(decorators), text) = Decorators::split(line.text) else { return Ok(()) };
            if !line.is_ended && pause(text).is_none() {
                out.lose(LossKind::Cut, "the log ends inside a line", place);
            } else if let Some(end) = clock.read(&decorators, out) {
                read_message(text.trim_ascii(), end, out);
            }
            Ok(())
        })?;
        if out.profile().runtime.is_empty() {
            return Err(Error::invalid("this GC log has no pause with its time").with_help(
                "the program may have ended before its first collection; `java \
                 '-Xlog:gc*:file=gc.log' …` records them",
            ));
        }
        let source = out.source();
        source.vm = Some(hotspot::ID);
        source.signals.push(Signal::Collections);
        Ok(())
    }
}

fn is_timed_pause(line: &[u8]) -> bool {
    let (decorators, text) = Decorators::split(line);
    decorators.is_some() && pause(text).is_some()
}

/// The whole log of a run that ended before its first collection.
fn is_only_a_start(head: &[u8]) -> bool {
    let is_of_gc = |line: &[u8]| Decorators::split(line).0.is_some() && line.contains_str("][gc");
    head.len() < START_BYTES
        && head.contains_str("] Using ")
        && lines(head).all(|it| is_of_gc(it.text))
}

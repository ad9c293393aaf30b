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
use jitlens_model::runtime::{Collection, RuntimeKind};
use jitlens_model::{Builder, Error, LossKind, Nanos, Result, Signal};
use jitlens_vm::hotspot;

use super::hotspot_log::decorators::{Clock, Decorators};
use crate::input::is_text;
use crate::scan::blocks::read_lines;
use crate::scan::lines::{first_word, last_word, lines};
use crate::scan::numbers::{integer, nanos};
use crate::{Confidence, Importer, Input};

pub(crate) struct HotSpotGcLog;

impl Importer for HotSpotGcLog {
    fn name(&self) -> &'static str {
        "hotspot-gc-log"
    }

    fn title(&self) -> &'static str {
        "a HotSpot GC log"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if !is_text(head) || !head.contains_str(" Pause ") {
            return Confidence::No;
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
            return Err(Error::invalid("no pause with its time is here")
                .with_help("`java '-Xlog:gc*:file=gc.log' …` records them"));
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

fn read_message(text: &[u8], end: Nanos, out: &mut Builder) {
    if let Some(collection) = pause(text) {
        let start = end.saturating_sub(collection.paused).max(0);
        out.runtime_event(start, RuntimeKind::Collection(collection));
    } else if let Some(limit) = text.strip_prefix(b"Heap Max Capacity: ") {
        out.source().setup.heap_limit = size(limit);
    } else if let Some(collector) = text.strip_prefix(b"Using ")
        && matches!(collector, b"G1" | b"Serial" | b"Parallel")
    {
        out.fact("collector", collector.to_str_lossy());
    }
}

/// `GC(0) Pause Young (Normal) (G1 Evacuation Pause) 17M->1M(384M) 11.245ms`. ZGC puts `Y:` before
/// `Pause`, and gives no sizes.
fn pause(text: &[u8]) -> Option<Collection> {
    let (_, mut rest) = first_word(text.trim_ascii().strip_prefix(b"GC(")?);
    if let ([_, b':'], after) = first_word(rest) {
        rest = after;
    }
    let (what, took) = last_word(rest.strip_prefix(b"Pause ")?);
    let paused = nanos(took.strip_suffix(b"ms")?, 6)?;
    let (words, sizes) = last_word(what);
    // The cause is in the last pair of brackets, and may have brackets of its own.
    let cause = words.trim_ascii().rsplit_once_str(" (").map(|(_, cause)| cause);
    let cause = cause.and_then(|cause| cause.strip_suffix(b")")).unwrap_or_default();
    let after = sizes.split_once_str("->").and_then(|(_, after)| after.split_once_str("("));
    Some(Collection {
        cause: hotspot::gc_cause(&cause.to_str_lossy()),
        is_full: what.starts_with(b"Full"),
        paused,
        heap_after: after.and_then(|(used, _)| size(used)),
    })
}

/// `128M`, in bytes.
fn size(text: &[u8]) -> Option<u64> {
    let (unit, digits) = text.split_last()?;
    let power = b"BKMG".iter().position(|known| known == unit)?;
    integer(digits)?.checked_mul(1 << (10 * power))
}

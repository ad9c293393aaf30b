//! V8's `--trace-gc` and `--trace-gc-nvp`, among the program's own output.
//!
//! ```text
//! [4711:0x280e5c00]   684 ms: Scavenge 8.5 (8.6) -> 8.3 (9.6) MB, 5.51 / 0.00 ms  (…) task;
//! [4711:0x280e5c00]   702 ms: pause=1.2 mutator=16.8 gc=s reduce_memory=0 … total_size_after=8601
//! ```
//!
//! A line is written as its pause ends, and can start in the middle of one of the program's. Its
//! time counts from the start of its isolate: each worker has its own. Node 24 puts
//! `pooled: 0 MB, ` before the pause. A log that has compilations too is `v8-trace`'s.

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jitlens_model::runtime::{Collection, GcCause, RuntimeKind};
use jitlens_model::{Builder, Error, LossKind, Nanos, Place, Result, Signal, Topic};
use jitlens_vm::v8;
use memchr::memmem;

use crate::input::is_text;
use crate::scan::blocks::read_lines;
use crate::scan::lines::{Line, first_word, last_word, lines};
use crate::scan::numbers::{Decimal, hex, integer, nanos};
use crate::{Confidence, Importer, Input};

pub(crate) struct V8GcLog;

impl Importer for V8GcLog {
    fn name(&self) -> &'static str {
        "v8-gc-log"
    }

    fn title(&self) -> &'static str {
        "a V8 GC log"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if !head.contains_str(" ms: ") || !is_text(head) {
            return Confidence::No;
        }
        // Such lines also stand among those of a trace or a benchmark, which are worth more.
        Confidence::Maybe.when(lines(head).any(|line| is_pause(line.text)))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut pauses = Pauses::default();
        read_lines(input, out, |line, place, out| {
            pauses.read(line, place, out);
            Ok(())
        })?;
        pauses.finish(out);
        if out.profile().runtime.is_empty() {
            return Err(Error::invalid("no collection with its time is here")
                .with_help("`node --trace-gc app.js > gc.log` records them"));
        }
        out.source().vm = Some(v8::ID);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Isolate {
    pid: u64,
    address: u64,
}

/// A line of the collector's.
struct Message<'a> {
    isolate: Isolate,
    time: Nanos,
    text: &'a [u8],
}

struct Pause {
    end: Nanos,
    collection: Collection,
}

/// The collections that a log has told of so far.
#[derive(Default)]
pub(super) struct Pauses {
    by_isolate: IndexMap<Isolate, Vec<Pause>, RandomState>,
}

impl Pauses {
    /// Passes over any line that is not of a collection.
    pub(super) fn read(&mut self, line: Line<'_>, place: impl Into<Place>, out: &mut Builder) {
        let Some(message) = Message::find(line.text) else { return };
        if let Some(collection) = collection(message.text) {
            let pause = Pause { end: message.time, collection };
            self.by_isolate.entry(message.isolate).or_default().push(pause);
        } else if !line.is_ended {
            out.lose(LossKind::Cut, "the log ends inside a line", place);
        } else if is_full(first_word(message.text).0).is_some() {
            out.lose(LossKind::Malformed, "skipped a collection that cannot be read", place);
        }
    }

    /// The pauses of two isolates do not add up, so only the one that paused longest is kept.
    pub(super) fn finish(self, out: &mut Builder) {
        let count = self.by_isolate.len();
        let longest = self.by_isolate.into_iter().max_by_key(|(_, pauses)| total(pauses));
        let Some((Isolate { pid, address }, pauses)) = longest else { return };
        for Pause { end, collection } in pauses {
            let start = end.saturating_sub(collection.paused).max(0);
            out.runtime_event(start, RuntimeKind::Collection(collection));
        }
        let source = out.source();
        source.uptime_at_zero = Some(0);
        source.signals.push(Signal::Collections);
        if count > 1 {
            let note = format!(
                "the log has the collections of {count} processes or workers; only those of \
                 [{pid}:{address:#x}] are used, as it paused longest"
            );
            out.note(Topic::Jit, note);
        }
    }
}

fn total(pauses: &[Pause]) -> Nanos {
    pauses.iter().map(|pause| pause.collection.paused).fold(0, Nanos::saturating_add)
}

fn is_pause(line: &[u8]) -> bool {
    Message::find(line).is_some_and(|message| collection(message.text).is_some())
}

impl<'a> Message<'a> {
    fn find(line: &'a [u8]) -> Option<Self> {
        let at = memmem::find(line, b" ms: ")?;
        let (before, time) = line[..at].rsplit_once_str("]")?;
        let (_, isolate) = before.rsplit_once_str("[")?;
        // Newer versions add the isolate's number.
        let mut parts = isolate.split_str(":");
        Some(Self {
            isolate: Isolate { pid: integer(parts.next()?)?, address: hex(parts.next()?)? },
            time: nanos(time.trim_ascii(), 6)?,
            text: line[at + " ms: ".len()..].trim_ascii(),
        })
    }
}

fn collection(text: &[u8]) -> Option<Collection> {
    if text.starts_with(b"pause=") { from_pairs(text) } else { from_sentence(text) }
}

/// `None` if the word is no kind of collection.
fn is_full(kind: &[u8]) -> Option<bool> {
    match kind.to_ascii_lowercase().as_slice() {
        b"scavenge" | b"minor" => Some(false),
        b"mark-compact" | b"mark-sweep" => Some(true),
        _ => None,
    }
}

/// `Mark-Compact 8.5 (8.6) -> 8.3 (9.6) MB, 5.51 / 0.00 ms  (average mu = 1.000, …) testing; …`
fn from_sentence(text: &[u8]) -> Option<Collection> {
    let (_, after) = text.split_once_str("->")?;
    let (times, reasons) = after.split_once_str(" ms")?;
    let (_, paused) = last_word(times.split_str("/").next()?);
    let thousandths = Decimal::parse(first_word(after).0)?.scaled(3)?;
    // `testing` is V8's word for a call of `gc()`.
    let is_explicit = reasons.contains_str(" testing");
    Some(Collection {
        cause: if is_explicit { GcCause::Explicit } else { GcCause::Other },
        is_full: is_full(first_word(text).0)?,
        paused: nanos(paused, 6)?,
        heap_after: thousandths.checked_mul(1 << 20).map(|scaled| scaled / 1000),
    })
}

/// `pause=1.2 mutator=16.8 gc=s …`, which gives no reason.
fn from_pairs(text: &[u8]) -> Option<Collection> {
    let value = |key: &str| text.split_str(" ").find_map(|pair| pair.strip_prefix(key.as_bytes()));
    Some(Collection {
        cause: GcCause::Other,
        is_full: matches!(value("gc=")?, b"ms" | b"mc"),
        paused: nanos(value("pause=")?, 6)?,
        heap_after: value("total_size_after=").or(value("end_object_size=")).and_then(integer),
    })
}

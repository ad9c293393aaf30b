//! The Trace Event format, from Chrome's Performance panel, `node --trace-event-categories`, `clang
//! -ftime-trace` and many more.
//!
//! ```text
//! {"traceEvents": [{"pid": 1, "tid": 1, "ts": 10, "ph": "X", "name": "MinorGC", "dur": 4.5},
//!                  {"pid": 1, "tid": 9, "ts": 20, "ph": "P", "name": "ProfileChunk", …}]}
//! ```
//!
//! A trace with V8's samples is read as those, and any other as nested durations. Events are not in
//! order of time, and Chrome writes `args` before the keys that say what they are for. A bare array
//! need not be closed.

mod durations;
mod event;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use jitlens_model::{Builder, Error, LossKind, Nanos, Result, ThreadId, Topic};

use super::cpuprofile::{Part, Recording, add_recordings};
use crate::scan::columns::keep;
use crate::scan::json::{Json, Kind, has_path, may_go_on};
use crate::{Confidence, Importer, Input};
use durations::{Phase, Span};
use event::{Event, Owner};

pub(crate) struct ChromeTrace;

impl Importer for ChromeTrace {
    fn name(&self) -> &'static str {
        "chrome-trace"
    }

    fn title(&self) -> &'static str {
        "a Chrome trace"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if has_path(head, &["traceEvents"]) || has_path(head, &["ph"]) {
            return Confidence::Certain;
        }
        let starts_with_bulk =
            || ["metadata", "systemTraceEvents"].iter().any(|key| has_path(head, &[key]));
        Confidence::Maybe.when(may_go_on(head) && starts_with_bulk())
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut json = Json::new(input)?;
        let mut trace = Trace::default();
        let is_bare = json.peek()? == Kind::Array;
        let outcome = if is_bare {
            trace.read_events(&mut json, out)
        } else {
            trace.read_object(&mut json, out)
        };
        let has_durations = trace.threads.values().any(|thread| !thread.spans.is_empty());
        let has_samples = trace.profiles.values().flatten().any(|piece| piece.part.has_samples());
        if !(is_bare && json.is_cut() && json.depth() == 1) {
            json.finish(outcome, has_durations || has_samples, out)?;
        }
        if !has_durations && !has_samples {
            let message = "the trace is empty: it has no durations and none of V8's samples";
            let help = "record with `node --cpu-prof`, or with Chrome's Performance panel";
            return Err(Error::invalid(message).with_help(help));
        }
        let mut pids = trace.threads.keys().map(|owner| &owner.pid);
        let only_pid = pids.next().filter(|first| pids.all(|pid| pid == *first));
        out.source().pid = only_pid.and_then(|pid| pid.parse().ok());
        if !has_samples {
            return trace.add_durations(out);
        }
        if has_durations {
            out.fact("durations", "left out, as the trace has samples");
        }
        trace.add_samples(out)
    }
}

#[derive(Default)]
struct Thread {
    name: Option<String>,
    spans: Vec<Span>,
}

/// A `Profile` or `ProfileChunk` event.
struct Piece {
    time: Option<Nanos>,
    /// The index of the sampled thread, in the event that starts a profile. Chunks come from the
    /// profiler's thread.
    starts_on: Option<usize>,
    part: Part,
}

#[derive(Default)]
struct Trace {
    threads: IndexMap<Owner, Thread, RandomState>,
    names: IndexSet<String, RandomState>,
    /// By process and id, since processes use the same ids.
    profiles: IndexMap<(String, String), Vec<Piece>, RandomState>,
    /// Durations that cannot be read. They are a loss only if the durations are used.
    skipped: u64,
    has_totals: bool,
}

impl Trace {
    fn read_object(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"traceEvents" => self.read_events(json, out)?,
                b"samples" => json.each_item(|_| {
                    let note =
                        "the `samples` beside the trace's events are not read: only V8's are";
                    out.note(Topic::Stacks, note);
                    Ok(())
                })?,
                _ => {}
            }
        }
        Ok(())
    }

    fn read_events(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        let mut event = Event::default();
        json.each_item(|json| {
            event.read(json, out)?;
            self.take(&mut event)
        })
    }

    fn thread(&mut self, owner: &Owner) -> usize {
        self.threads
            .get_index_of(owner)
            .unwrap_or_else(|| self.threads.insert_full(owner.clone(), Thread::default()).0)
    }

    fn take(&mut self, event: &mut Event) -> Result<()> {
        let phase = match (event.phase, event.name.as_str()) {
            (b'X', name) if event.is_total && name.starts_with("Total ") => {
                self.has_totals = true;
                return Ok(());
            }
            (b'X', _) => Phase::Whole,
            (b'B', _) => Phase::Begin,
            (b'E', _) => Phase::End,
            (b'M', "thread_name") => {
                let thread = self.thread(&event.owner);
                self.threads[thread].name =
                    Some(event.label.clone()).filter(|name| !name.is_empty());
                return Ok(());
            }
            (_, name @ ("Profile" | "ProfileChunk" | "CpuProfile")) => {
                let starts_on =
                    if name == "ProfileChunk" { None } else { Some(self.thread(&event.owner)) };
                let part = event.data.take().unwrap_or_default();
                // An old `CpuProfile` event holds a whole profile, and was written at its end.
                let time =
                    if name == "CpuProfile" { part.start } else { event.time.or(part.start) };
                let pieces =
                    self.profiles.entry((event.owner.pid.clone(), event.id.clone())).or_default();
                return keep(pieces, Piece { time, starts_on, part });
            }
            _ => return Ok(()),
        };
        let length = if phase == Phase::Whole {
            event.duration.filter(|&length| length >= 0)
        } else {
            Some(0)
        };
        let Some((start, length)) = event.time.zip(length) else {
            self.skipped += 1;
            return Ok(());
        };
        let name = match self.names.get_index_of(&event.name) {
            Some(index) => index,
            None => self.names.insert_full(event.name.clone()).0,
        };
        let span = Span { start, end: start.saturating_add(length), name: name as u32, phase };
        let thread = self.thread(&event.owner);
        keep(&mut self.threads[thread].spans, span)
    }

    fn thread_id(&self, index: usize, out: &mut Builder) -> ThreadId {
        let (Owner { tid, .. }, thread) =
            self.threads.get_index(index).expect("threads are never removed");
        let id = tid.parse().ok();
        let unnamed =
            || if id.is_some() || tid.is_empty() { format!("thread {tid}") } else { tid.clone() };
        out.thread(thread.name.clone().unwrap_or_else(unnamed).trim_end(), id)
    }

    fn add_samples(mut self, out: &mut Builder) -> Result<()> {
        self.threads.values_mut().for_each(|thread| thread.spans = Vec::new());
        let mut recordings = Vec::new();
        for mut pieces in std::mem::take(&mut self.profiles).into_values() {
            if pieces.iter().all(|piece| piece.time.is_some()) {
                pieces.sort_by_key(|piece| piece.time);
            }
            let mut recording = Recording::default();
            for Piece { time, starts_on, part } in pieces {
                if let Some(thread) = starts_on {
                    if recording.thread.is_some() {
                        recordings.push(std::mem::take(&mut recording));
                    }
                    recording.thread = Some(self.thread_id(thread, out));
                    recording.start = time;
                }
                recording.parts.push(part);
            }
            if recording.thread.is_none() {
                let message =
                    "a profile's first event is missing, so its thread and its start are unknown";
                out.lose_many(LossKind::Dropped, message, 1);
            }
            recordings.push(recording);
        }
        add_recordings(&recordings, out)
    }

    fn add_durations(mut self, out: &mut Builder) -> Result<()> {
        let message = "skipped an event with no time or no duration, such as an unfinished one";
        out.lose_many(LossKind::Malformed, message, self.skipped);
        if self.has_totals {
            let note = "LLVM's `Total …` events only repeat the others, and are left out";
            out.note(Topic::Stacks, note);
        }
        let mut threads = Vec::new();
        for index in 0..self.threads.len() {
            let spans = std::mem::take(&mut self.threads[index].spans);
            if !spans.is_empty() {
                threads.push((self.thread_id(index, out), spans));
            }
        }
        durations::add(threads, self.names.iter().map(String::as_str), out)
    }
}

//! The Trace Event format, from Chrome's Performance panel, `node --trace-event-categories`, `clang
//! -ftime-trace` and many more.
//!
//! ```text
//! {"traceEvents": [{"pid": 1, "tid": 1, "ts": 10, "ph": "X", "name": "MinorGC", "dur": 4.5},
//!                  {"pid": 1, "tid": 9, "ts": 20, "ph": "P", "name": "ProfileChunk", …}]}
//! ```
//!
//! A trace with samples, V8's or Hermes's, is read as those, and its nested durations are another
//! metric. Events are not in order of time, and Chrome writes `args` before the keys that say what
//! they are for. A bare array need not be closed.

mod durations;
mod event;
mod profiles;
mod spans;
mod stack_frames;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use jitlens_model::{Builder, Error, LossKind, Nanos, Result, ThreadId, Topic};

use super::cpuprofile::add_recordings;
use super::sample_list::{self, Listed};
use crate::scan::columns::keep;
use crate::scan::json::{Json, Kind, has_path, may_go_on};
use crate::{Confidence, Importer, Input, Options};
use durations::{Durations, Labels};
use event::{Event, Owner};
use profiles::Piece;
use spans::{Faults, Phase, Span};
use stack_frames::{FrameSample, StackFrames};

pub(crate) struct ChromeTrace;

impl Importer for ChromeTrace {
    fn name(&self) -> &'static str {
        "chrome-trace"
    }

    fn title(&self) -> &'static str {
        "a Chrome trace"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        const PATHS: [&[&str]; 4] =
            [&["traceEvents"], &["ph"], &["stackFrames"], &["samples", "sf"]];
        if PATHS.iter().any(|path| has_path(head, path)) {
            return Confidence::Certain;
        }
        let starts_with_bulk =
            || ["metadata", "systemTraceEvents"].iter().any(|key| has_path(head, &[key]));
        Confidence::Maybe.when(may_go_on(head) && starts_with_bulk())
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let options = input.options;
        let mut json = Json::new(input)?;
        let mut trace = Trace::default();
        let is_bare = json.peek()? == Kind::Array;
        let outcome = if is_bare {
            trace.read_events(&mut json, out)
        } else {
            trace.read_object(&mut json, out)
        };
        let has_durations = trace.threads.values().any(|thread| !thread.spans.is_empty());
        let has_profiles = trace.profiles.values().flatten().any(|piece| piece.part.has_samples());
        let has_samples = has_profiles || !trace.listed.is_empty();
        if !(is_bare && json.is_cut() && json.depth() == 1) {
            json.finish(outcome, has_durations || has_samples, out)?;
        }
        if !has_durations && !has_samples {
            let message = "the trace is empty: it has no durations and no samples";
            let help = "record for longer, or with more categories of events";
            return Err(Error::invalid(message).with_help(help));
        }
        let mut pids = trace.threads.keys().map(|owner| &owner.pid);
        let only_pid = pids.next().filter(|first| pids.all(|pid| pid == *first));
        out.source().pid = only_pid.and_then(|pid| pid.parse().ok());
        if !has_samples {
            return trace.add_durations_alone(out);
        }
        let zero =
            if has_profiles { trace.add_profiles(options, out)? } else { trace.add_listed(out)? };
        trace.add_durations_beside_samples(zero, out)
    }
}

#[derive(Default)]
struct Thread {
    name: Option<String>,
    spans: Vec<Span>,
    /// clang's time in each included file. From version 19 that overlaps the other events.
    includes: Vec<Span>,
}

/// One of the `samples` beside the events.
struct ListedSample {
    /// Its index in the trace.
    thread: usize,
    time: Option<Nanos>,
    node: Option<i64>,
    count: u64,
}

#[derive(Default)]
struct Trace {
    threads: IndexMap<Owner, Thread, RandomState>,
    names: IndexSet<String, RandomState>,
    /// By process and id, since processes use the same ids.
    profiles: IndexMap<(String, String), Vec<Piece>, RandomState>,
    listed: Vec<ListedSample>,
    stack_frames: StackFrames,
    faults: Faults,
    has_totals: bool,
}

impl Trace {
    fn read_object(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"traceEvents" => self.read_events(json, out)?,
                b"samples" => json.each_item(|json| self.read_sample(json))?,
                b"stackFrames" => self.stack_frames.read_frames(json, out)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn read_sample(&mut self, json: &mut Json<'_>) -> Result<()> {
        let FrameSample { owner, time, node, count } = self.stack_frames.read_sample(json)?;
        let thread = self.thread(&owner);
        keep(&mut self.listed, ListedSample { thread, time, node, count })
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

    fn name(&mut self, name: &str) -> u32 {
        let known = self.names.get_index_of(name);
        known.unwrap_or_else(|| self.names.insert_full(name.to_owned()).0) as u32
    }

    fn take(&mut self, event: &mut Event) -> Result<()> {
        let phase = match (event.phase, event.name.as_str()) {
            (b'X', name) if event.is_total && name.starts_with("Total ") => {
                self.has_totals = true;
                return Ok(());
            }
            (b'X', _) => Phase::Whole,
            (b'B', _) | (b'b', "Source") => Phase::Begin,
            (b'E', _) | (b'e', "Source") => Phase::End,
            (b'M', "thread_name") => {
                let thread = self.thread(&event.owner);
                self.threads[thread].name =
                    Some(event.label.clone()).filter(|name| !name.is_empty());
                return Ok(());
            }
            (_, "Profile" | "ProfileChunk" | "CpuProfile") => return self.take_piece(event),
            _ => return Ok(()),
        };
        let length = if phase == Phase::Whole {
            event.duration.filter(|&length| length >= 0)
        } else {
            Some(0)
        };
        let Some((start, length)) = event.time.zip(length) else {
            self.faults.unreadable += 1;
            return Ok(());
        };
        let name = self.name(&event.name);
        let detail = if event.detail.is_empty() { None } else { Some(self.name(&event.detail)) };
        let span = Span { start, end: start.saturating_add(length), name, detail, phase };
        let thread = self.thread(&event.owner);
        let Thread { spans, includes, .. } = &mut self.threads[thread];
        if !event.phase.is_ascii_lowercase() {
            return keep(spans, span);
        }
        // clang writes each end right after its beginning.
        match includes.last_mut() {
            Some(last) if phase == Phase::End && last.phase == Phase::Begin => {
                (last.end, last.phase) = (start.max(last.start), Phase::Whole);
                Ok(())
            }
            _ => keep(includes, span),
        }
    }

    fn take_piece(&mut self, event: &mut Event) -> Result<()> {
        let is_chunk = event.name == "ProfileChunk";
        let starts_on = if is_chunk { None } else { Some(self.thread(&event.owner)) };
        let part = event.data.take().unwrap_or_default();
        // An old `CpuProfile` event holds a whole profile, and was written at its end.
        let time = if event.name == "CpuProfile" { part.start } else { event.time.or(part.start) };
        let pieces = self.profiles.entry((event.owner.pid.clone(), event.id.clone())).or_default();
        keep(pieces, Piece { time, starts_on, part })
    }

    fn thread_id(&self, index: usize, out: &mut Builder) -> ThreadId {
        let (Owner { tid, .. }, thread) =
            self.threads.get_index(index).expect("threads are never removed");
        let id = tid.parse().ok();
        let unnamed =
            || if id.is_some() || tid.is_empty() { format!("thread {tid}") } else { tid.clone() };
        out.thread(thread.name.clone().unwrap_or_else(unnamed).trim_end(), id)
    }

    /// This and the next return the profile's time 0.
    fn add_profiles(&mut self, options: &Options, out: &mut Builder) -> Result<Option<Nanos>> {
        let profiles = std::mem::take(&mut self.profiles).into_values();
        let recordings = profiles::recordings(profiles, |at, out| self.thread_id(at, out), out);
        add_recordings(&recordings, options, out)?;
        Ok(recordings.iter().filter_map(|recording| recording.start).min())
    }

    fn add_listed(&mut self, out: &mut Builder) -> Result<Option<Nanos>> {
        let mut samples = Vec::with_capacity(self.listed.len());
        for &ListedSample { thread, time, node, count } in &self.listed {
            let thread = Some(self.thread_id(thread, out));
            let activity = self.stack_frames.activity(node);
            samples.push(Listed { thread, time, node, count, activity });
        }
        sample_list::add_samples(samples, std::mem::take(&mut self.stack_frames.nodes), out)?;
        Ok(self.listed.iter().filter_map(|sample| sample.time).min())
    }

    /// Takes one of the two lists out of each thread.
    fn durations(
        &mut self,
        metric: &'static str,
        list: fn(&mut Thread) -> &mut Vec<Span>,
        out: &mut Builder,
    ) -> Durations {
        let mut threads = Vec::new();
        for index in 0..self.threads.len() {
            let spans = std::mem::take(list(&mut self.threads[index]));
            if !spans.is_empty() {
                threads.push((self.thread_id(index, out), spans));
            }
        }
        Durations { metric, threads }
    }

    fn labels(&self, out: &mut Builder) -> Labels {
        Labels::new(&self.names.iter().map(String::as_str).collect::<Vec<_>>(), out)
    }

    fn add_durations_alone(mut self, out: &mut Builder) -> Result<()> {
        let durations = self.durations("time", |thread| &mut thread.spans, out);
        let includes = self.durations("includes", |thread| &mut thread.includes, out);
        let labels = self.labels(out);
        if self.has_totals {
            let note = "LLVM's `Total …` events only repeat the others, and are left out";
            out.note(Topic::Stacks, note);
        }
        if !includes.threads.is_empty() {
            out.note(Topic::Stacks, "`--metric includes` has the time in each included file");
        }
        if durations.threads.len() > 1 {
            let note =
                "these are wall times of threads that run at once, so the total can exceed the run";
            out.note(Topic::Stacks, note);
        }
        let note = "durations cover only the events that were traced, so shares are not of the \
                    whole run, as those of a sampling profiler are";
        out.note(Topic::Split, note);
        let zero = durations.first_time().unwrap_or(0);
        durations.add(zero, &labels, &mut self.faults, out)?;
        includes.add(zero, &labels, &mut self.faults, out)?;
        report(&self.faults, out);
        Ok(())
    }

    /// A fault in these costs no sample, so it is no loss.
    fn add_durations_beside_samples(
        mut self,
        zero: Option<Nanos>,
        out: &mut Builder,
    ) -> Result<()> {
        for thread in self.threads.values_mut() {
            thread.spans.retain(|span| span.phase != Phase::Whole || span.end > span.start);
        }
        let durations = self.durations("durations", |thread| &mut thread.spans, out);
        let Some(zero) = zero.or(durations.first_time()) else { return Ok(()) };
        if durations.threads.is_empty() {
            return Ok(());
        }
        let labels = self.labels(out);
        durations.add(zero, &labels, &mut self.faults, out)?;
        let note = "the samples do not name work outside scripts, such as layout and painting: \
                    `--metric durations` has the trace's own events, by wall time";
        out.note(Topic::Stacks, note);
        let Faults { unreadable, never_begun, never_ended, outlasting } = self.faults;
        let faulty = unreadable + never_begun + never_ended + outlasting;
        if faulty > 0 {
            out.fact("durations", format!("{faulty} are unfinished or overlap, and were cut"));
        }
        Ok(())
    }
}

fn report(faults: &Faults, out: &mut Builder) {
    let message = "skipped an event with no time or no duration, such as an unfinished one";
    out.lose_many(LossKind::Malformed, message, faults.unreadable);
    let message = "skipped the end of an event that has no beginning";
    out.lose_many(LossKind::Malformed, message, faults.never_begun);
    let message = "an event never ends, and was ended with the one around it or with its thread";
    out.lose_many(LossKind::Cut, message, faults.never_ended);
    let message = "an event outlasts the one that it starts in, and was cut at that one's end";
    out.lose_many(LossKind::Malformed, message, faults.outlasting);
}

//! Nests each thread's durations by containment, and weighs each stack by its self time.

use std::cmp::Reverse;

use jitlens_model::{
    Activity, Basis, Builder, FrameId, FunctionKind, LossKind, Metric, Nanos, Result, Sample,
    TableId, ThreadId, Topic, Unit,
};
use jitlens_vm::labels::ANONYMOUS;
use jitlens_vm::v8_events::{activity_of_event, is_script_event};

use crate::scan::weights::{Slicer, overflow};

/// A start and a duration with long fractions are rounded apart, so an end can be off by this much.
const ROUNDING: u64 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Whole,
    Begin,
    End,
}

pub(super) struct Span {
    pub(super) start: Nanos,
    pub(super) end: Nanos,
    pub(super) name: u32,
    pub(super) phase: Phase,
}

struct Nester {
    frames: Vec<(FrameId, Option<Activity>)>,
    table: TableId,
    zero: Nanos,
    slicer: Slicer,
}

/// `names` are those that the spans index. Time 0 is the first event.
pub(super) fn add<'a>(
    threads: Vec<(ThreadId, Vec<Span>)>,
    names: impl Iterator<Item = &'a str>,
    out: &mut Builder,
) -> Result<()> {
    let mut frames = Vec::new();
    for name in names {
        let mut activity = activity_of_event(name);
        if activity.is_some() {
            out.source().vm.get_or_insert(jitlens_vm::v8::ID);
        } else if is_script_event(name) {
            activity = Some(Activity::Application);
        }
        let name = if name.is_empty() { ANONYMOUS } else { name };
        frames.push((out.named_frame(name, FunctionKind::Label), activity));
    }
    let first = |spans: &[Span]| spans.iter().map(|span| span.start).min().unwrap_or(0);
    let mut lengths = threads.iter().map(|(_, spans)| last(spans).abs_diff(first(spans)));
    let nester = Nester {
        frames,
        table: out.table([Metric::new("time", Unit::Nanoseconds, Basis::Timed)]),
        zero: threads.iter().map(|(_, spans)| first(spans)).min().unwrap_or(0),
        slicer: Slicer::new(lengths.try_fold(0, u64::checked_add).ok_or_else(overflow)?),
    };
    if threads.len() > 1 {
        let note =
            "these are wall times of threads that run at once, so the total can exceed the run";
        out.note(Topic::Stacks, note);
    }
    let note = "durations cover only the events that were traced, so shares are not of the whole \
                run: `node --cpu-prof` and Chrome's Performance panel sample all of it";
    out.note(Topic::Split, note);
    for (thread, mut spans) in threads {
        pair(&mut spans, out);
        nester.nest(thread, spans, out);
        out.check()?;
    }
    Ok(())
}

fn last(spans: &[Span]) -> Nanos {
    spans.iter().map(|span| span.end).max().unwrap_or(0)
}

/// Gives each `B` the end of its `E`, and removes the `E`s.
fn pair(spans: &mut Vec<Span>, out: &mut Builder) {
    spans.sort_by_key(|span| span.start);
    let thread_end = last(spans);
    let mut open = Vec::new();
    for index in 0..spans.len() {
        match spans[index].phase {
            Phase::Whole => {}
            Phase::Begin => open.push(index),
            Phase::End => match open.pop() {
                Some(begin) => spans[begin].end = spans[index].start,
                None => out.lose_many(
                    LossKind::Malformed,
                    "skipped the end of an event that has no beginning",
                    1,
                ),
            },
        }
    }
    let message = "an event never ends, and was ended at its thread's last time";
    out.lose_many(LossKind::Cut, message, open.len() as u64);
    for begin in open {
        spans[begin].end = thread_end;
    }
    spans.retain(|span| span.phase != Phase::End && span.end > span.start);
}

/// An event that later ones may lie in.
#[derive(Clone, Copy)]
struct Open {
    sample: Sample,
    end: u64,
}

impl Open {
    /// Whether it is over when an event with these times starts.
    fn is_over(&self, start: u64, end: u64) -> bool {
        self.end <= start || self.end < end && self.end - start <= ROUNDING
    }
}

impl Nester {
    /// Sweeps through a thread's events. Each stretch of time goes to the innermost that is open.
    fn nest(&self, thread: ThreadId, mut spans: Vec<Span>, out: &mut Builder) {
        spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        let mut open: Vec<Open> = Vec::new();
        let mut now = 0;
        for span in spans {
            let start = span.start.abs_diff(self.zero);
            let mut end = span.end.abs_diff(self.zero);
            while let Some(over) = open.pop_if(|event| event.is_over(start, end)) {
                self.slicer.add(now..over.end, over.sample, self.table, out);
                now = now.max(over.end);
            }
            let parent = open.last().copied();
            if let Some(parent) = parent {
                self.slicer.add(now..start, parent.sample, self.table, out);
                if end.saturating_sub(parent.end) > ROUNDING {
                    let message = "an event outlasts the one that it starts in, and was cut at \
                                   that one's end";
                    out.lose_many(LossKind::Malformed, message, 1);
                }
                end = end.min(parent.end);
            }
            now = now.max(start);
            let (frame, activity) = self.frames[span.name as usize];
            let stack = out.stack(parent.map(|parent| parent.sample.stack), frame);
            let activity = activity.or(parent.and_then(|parent| parent.sample.activity));
            let sample = Sample { thread: Some(thread), activity, ..Sample::of(stack) };
            open.push(Open { sample, end });
        }
        for event in open.into_iter().rev() {
            self.slicer.add(now..event.end, event.sample, self.table, out);
            now = now.max(event.end);
        }
    }
}

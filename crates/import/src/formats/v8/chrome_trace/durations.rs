//! Nests each thread's durations by containment, and weighs each stack by its self time.

use std::cmp::Reverse;

use jitlens_model::{
    Activity, Basis, Builder, FrameId, FunctionKind, LossKind, Metric, Nanos, Result, Sample,
    TableId, ThreadId, Topic, Unit,
};
use jitlens_vm::labels::ANONYMOUS;

use crate::scan::weights::{Slicer, overflow};

/// A start and a duration with long fractions are rounded apart, so an end can be off by this much.
const ROUNDING: u64 = 2;

/// The starts of V8's and Chrome's names. The first that fits decides, and the innermost event that
/// has one.
const ACTIVITIES: &[(Activity, &[&str])] = &[
    (Activity::Gc, &["MinorGC", "MajorGC", "V8.GC", "BlinkGC.", "CppGC."]),
    (
        Activity::Compile,
        &[
            "V8.Optimize",
            "V8.Maglev",
            "V8.TF",
            "V8.Turbo",
            "V8.FinalizeMaglev",
            "V8.InstallOptimized",
            "V8.Recompile",
        ],
    ),
    (
        Activity::Compile,
        &[
            "V8.Baseline",
            "V8.FinalizeBaseline",
            "V8.CompileBaseline",
            "wasm.Compil",
            "wasm.TopTier",
        ],
    ),
    (
        Activity::Load,
        &["V8.Parse", "V8.PreParse", "V8.Compile", "V8.Deserialize", "V8.FinalizeDeserialization"],
    ),
    (
        Activity::Load,
        &["v8.compile", "v8.parseOnBackground", "v8.deserialize", "V8.ScriptCompiler"],
    ),
    (Activity::Runtime, &["V8.Deoptimize", "V8.MarkCandidatesForOptimization"]),
    (
        Activity::Application,
        &["V8.Execute", "v8.run", "v8.callFunction", "v8.evaluateModule", "V8.RunMicrotasks"],
    ),
];
/// Chrome's names for running JavaScript. Other tools use them too, so they do not show that V8
/// wrote the trace.
const SCRIPT_EVENTS: [&str; 3] = ["FunctionCall", "EvaluateScript", "RunMicrotasks"];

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
        let known = ACTIVITIES
            .iter()
            .find(|(_, starts)| starts.iter().any(|start| name.starts_with(start)));
        if known.is_some() {
            out.source().vm.get_or_insert(jitlens_vm::v8::ID);
        }
        let activity = known
            .map(|known| known.0)
            .or(SCRIPT_EVENTS.contains(&name).then_some(Activity::Application));
        frames.push((
            out.named_frame(if name.is_empty() { ANONYMOUS } else { name }, FunctionKind::Label),
            activity,
        ));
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
    let note = "durations cover only the events that were traced, so shares are not of the whole run: \
         `node --cpu-prof` and Chrome's Performance panel sample all of it";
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
    open.into_iter().for_each(|begin| spans[begin].end = thread_end);
    spans.retain(|span| span.phase != Phase::End && span.end > span.start);
}

impl Nester {
    fn nest(&self, thread: ThreadId, mut spans: Vec<Span>, out: &mut Builder) {
        spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        let mut open: Vec<(Sample, u64)> = Vec::new();
        let mut now = 0;
        let mut run_until = |time: u64, sample: Option<Sample>, out: &mut Builder| {
            sample.inspect(|&sample| self.slicer.add(now..time, sample, self.table, out));
            now = now.max(time);
        };
        for span in spans {
            let (start, mut end) = (span.start.abs_diff(self.zero), span.end.abs_diff(self.zero));
            let is_over = |&mut (_, until): &mut (Sample, u64)| {
                until <= start || until < end && until - start <= ROUNDING
            };
            while let Some((sample, until)) = open.pop_if(is_over) {
                run_until(until, Some(sample), out);
            }
            let parent = open.last().map(|&(sample, _)| sample);
            run_until(start, parent, out);
            if let Some(&(_, until)) = open.last().filter(|&&(_, until)| until < end) {
                let message =
                    "an event outlasts the one that it starts in, and was cut at that one's end";
                out.lose_many(LossKind::Malformed, message, u64::from(end - until > ROUNDING));
                end = until;
            }
            let (frame, activity) = self.frames[span.name as usize];
            let stack = out.stack(parent.map(|parent| parent.stack), frame);
            let activity = activity.or(parent.and_then(|parent| parent.activity));
            open.push((
                Sample { stack, thread: Some(thread), pid: None, time: None, activity },
                end,
            ));
        }
        for (sample, until) in open.into_iter().rev() {
            run_until(until, Some(sample), out);
        }
    }
}

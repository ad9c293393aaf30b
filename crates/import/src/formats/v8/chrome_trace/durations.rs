//! Nests each thread's durations by containment, and weighs each stack by its self time.

use std::cmp::Reverse;
use std::ops::Range;

use jitlens_model::{
    Activity, Basis, Builder, FrameId, FunctionKind, Metric, Nanos, Result, Sample, TableId,
    ThreadId, Unit,
};
use jitlens_vm::labels::ANONYMOUS;
use jitlens_vm::v8_events::{activity_of_event, activity_of_shared_name};

use super::spans::{Faults, Span, last_time, pair};
use crate::scan::weights::{Slicer, overflow};

/// A start and a duration with long fractions are rounded apart, so an end can be off by this much.
const ROUNDING: u64 = 2;

/// What each of a trace's names stands for.
pub(super) struct Labels(Vec<Label>);

#[derive(Clone, Copy)]
struct Label {
    frame: FrameId,
    activity: Option<Activity>,
}

impl Labels {
    /// `names` are those that the spans index.
    pub(super) fn new(names: &[&str], out: &mut Builder) -> Self {
        if names.iter().any(|name| activity_of_event(name).is_some()) {
            out.source().vm.get_or_insert(jitlens_vm::v8::ID);
        }
        let has_vm = out.source().vm.is_some();
        let mut labels = Vec::new();
        for &name in names {
            let mut activity = activity_of_event(name);
            if has_vm && activity.is_none() {
                activity = activity_of_shared_name(name);
            }
            let name = if name.is_empty() { ANONYMOUS } else { name };
            labels.push(Label { frame: out.named_frame(name, FunctionKind::Label), activity });
        }
        Self(labels)
    }
}

/// The durations of one metric.
pub(super) struct Durations {
    pub(super) metric: &'static str,
    pub(super) threads: Vec<(ThreadId, Vec<Span>)>,
}

impl Durations {
    pub(super) fn first_time(&self) -> Option<Nanos> {
        self.threads.iter().map(|(_, spans)| first_time(spans)).min()
    }

    /// Adds a table. What happened before `zero` keeps its weight, and has the time 0.
    pub(super) fn add(
        self,
        zero: Nanos,
        labels: &Labels,
        faults: &mut Faults,
        out: &mut Builder,
    ) -> Result<()> {
        let Some(first) = self.first_time() else { return Ok(()) };
        let mut lengths = self.threads.iter().map(|(_, it)| last_time(it).abs_diff(first_time(it)));
        let origin = first.min(zero);
        let nester = Nester {
            labels,
            table: out.table([Metric::new(self.metric, Unit::Nanoseconds, Basis::Timed)]),
            origin,
            lead: zero.abs_diff(origin),
            slicer: Slicer::new(lengths.try_fold(0, u64::checked_add).ok_or_else(overflow)?),
        };
        for (thread, mut spans) in self.threads {
            pair(&mut spans, faults);
            nester.nest(thread, spans, faults, out);
            out.check()?;
        }
        Ok(())
    }
}

fn first_time(spans: &[Span]) -> Nanos {
    spans.iter().map(|span| span.start).min().unwrap_or(0)
}

struct Nester<'a> {
    labels: &'a Labels,
    table: TableId,
    /// The sweep counts time from here, which is `lead` before the profile's time 0.
    origin: Nanos,
    lead: u64,
    slicer: Slicer,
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

impl Nester<'_> {
    /// Sweeps through a thread's events. Each stretch of time goes to the innermost that is open.
    fn nest(&self, thread: ThreadId, mut spans: Vec<Span>, faults: &mut Faults, out: &mut Builder) {
        spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        let mut open: Vec<Open> = Vec::new();
        let mut now = 0;
        for span in spans {
            let start = span.start.abs_diff(self.origin);
            let mut end = span.end.abs_diff(self.origin);
            while let Some(over) = open.pop_if(|event| event.is_over(start, end)) {
                self.weigh(now..over.end, over.sample, out);
                now = now.max(over.end);
            }
            let parent = open.last().copied();
            if let Some(parent) = parent {
                self.weigh(now..start, parent.sample, out);
                faults.outlasting += u64::from(end.saturating_sub(parent.end) > ROUNDING);
                end = end.min(parent.end);
            }
            now = now.max(start);
            let label = self.labels.0[span.name as usize];
            let mut stack = out.stack(parent.map(|parent| parent.sample.stack), label.frame);
            // As a frame of its own, it leaves the event's name to add up the whole phase.
            if let Some(detail) = span.detail {
                stack = out.stack(Some(stack), self.labels.0[detail as usize].frame);
            }
            let activity = label.activity.or(parent.and_then(|parent| parent.sample.activity));
            let sample = Sample { thread: Some(thread), activity, ..Sample::of(stack) };
            open.push(Open { sample, end });
        }
        for event in open.into_iter().rev() {
            self.weigh(now..event.end, event.sample, out);
            now = now.max(event.end);
        }
    }

    fn weigh(&self, stretch: Range<u64>, sample: Sample, out: &mut Builder) {
        let early = stretch.end.min(self.lead).saturating_sub(stretch.start);
        if early > 0 {
            out.sample(self.table, Sample { time: Some(0), ..sample }, &[early]);
        }
        let rest = stretch.start.saturating_sub(self.lead)..stretch.end.saturating_sub(self.lead);
        self.slicer.add(rest, sample, self.table, out);
    }
}

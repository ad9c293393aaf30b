//! Gives V8's samples their times and weights.

use std::iter::repeat;
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use jitlens_model::{
    Basis, Builder, LossKind, Metric, Nanos, Result, Sample, TableId, ThreadId, Topic, Unit, limits,
};

use super::host;
use super::part::Part;
use super::tree::Tree;
use crate::Options;
use crate::source_maps::SourceMaps;

/// One thread's profile.
#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) thread: Option<ThreadId>,
    /// On the clock that the file's recordings share, which in Chrome is not that of `startTime`.
    pub(crate) start: Option<Nanos>,
    pub(crate) parts: Vec<Part>,
}

/// Time 0 is the earliest start.
pub(crate) fn add_recordings(
    recordings: &[Recording],
    options: &Options,
    out: &mut Builder,
) -> Result<()> {
    let parts = || recordings.iter().flat_map(|recording| &recording.parts);
    let is_mismatched = |part: &&Part| part.samples.len() != part.deltas.len();
    let has_deltas = parts().any(|part| part.deltas.len() > 0);
    let is_timed = has_deltas && !parts().any(|part| is_mismatched(&part));
    if has_deltas && !is_timed {
        let message = "`samples` and `timeDeltas` differ in length, so the samples have no times";
        out.lose_many(LossKind::Malformed, message, parts().filter(is_mismatched).count() as u64);
    }
    let time = Metric::new("time", Unit::Nanoseconds, Basis::Sampled);
    let table = out.table([Metric::samples()].into_iter().chain(is_timed.then_some(time)));
    let zero = recordings.iter().filter_map(|recording| recording.start).min().unwrap_or(0);
    let is_coarse =
        is_timed && parts().map(|part| part.samples.len()).sum::<usize>() > limits::TIMED_SAMPLES;
    if is_coarse {
        let text = format!(
            "there are over {} samples, so they keep their time only to a hundredth of the run",
            limits::TIMED_SAMPLES
        );
        out.note(Topic::Stacks, text);
    }
    let mut maps = SourceMaps::new(options, out);
    let calls = parts().flat_map(|part| &part.calls);
    maps.add_files(calls.filter_map(|call| call.start(out.profile())));
    maps.add_notes(out);
    for recording in recordings {
        let mut tree = Tree::new(&recording.parts, &maps, out);
        if recording.parts.iter().any(Part::has_samples) {
            let mut rows = Rows {
                table,
                step: is_coarse.then(|| recording.coarse_step()),
                merged: IndexMap::default(),
            };
            recording.add_samples(&mut tree, is_timed.then_some(zero), &mut rows, out);
            rows.flush(out);
        } else if !is_timed {
            for node in
                recording.parts.iter().flat_map(|part| &part.nodes).filter(|node| node.hits > 0)
            {
                let sample = recording.sample(&mut tree, node.id, 0, out);
                out.sample(table, sample, &[node.hits]);
            }
        }
        out.check()?;
    }
    host::describe(out);
    Ok(())
}

impl Recording {
    fn sample(&self, tree: &mut Tree<'_>, id: i64, line: i64, out: &mut Builder) -> Sample {
        let (stack, activity) = tree.next_sample(id, line.try_into().unwrap_or(0), out);
        Sample { stack, thread: self.thread, pid: None, time: None, activity }
    }

    /// A sample's `time` weight is the gap to the next one, and the last one's is the rest of the
    /// recording.
    fn add_samples(
        &self,
        tree: &mut Tree<'_>,
        zero: Option<Nanos>,
        rows: &mut Rows,
        out: &mut Builder,
    ) {
        let samples = self
            .parts
            .iter()
            .flat_map(|part| part.samples.iter().zip(part.lines.iter().chain(repeat(0))));
        let Some(zero) = zero else {
            for (id, line) in samples {
                let sample = self.sample(tree, id, line, out);
                out.sample(rows.table, sample, &[1]);
            }
            return;
        };
        let start = self.start.map_or(0, |start| start.saturating_sub(zero));
        let mut clock = start;
        // A sample that arrived late is put at the time of the one before it.
        let mut latest = start;
        let mut times = self.parts.iter().flat_map(|part| part.deltas.iter()).map(|delta| {
            clock = clock.saturating_add(delta);
            latest = latest.max(clock);
            latest
        });
        let first = times.next().unwrap_or(start);
        let mut time = first;
        for (before, (id, line)) in (0..).zip(samples) {
            let next = times.next().unwrap_or_else(|| match self.length() {
                Some(length) => start.saturating_add(length).max(time),
                None => time.saturating_add((time - first) / before.max(1)),
            });
            let sample = Sample { time: Some(time), ..self.sample(tree, id, line, out) };
            rows.add(sample, next.abs_diff(time), out);
            time = next;
        }
    }

    /// From its start to its last sample.
    pub(crate) fn extent(&self) -> Option<Range<Nanos>> {
        let deltas = self.parts.iter().flat_map(|part| part.deltas.iter());
        Some(self.start?..deltas.fold(self.start?, Nanos::saturating_add))
    }

    fn coarse_step(&self) -> Nanos {
        let deltas = self.parts.iter().flat_map(|part| part.deltas.iter());
        (deltas.fold(0, Nanos::saturating_add) / 100).max(1)
    }

    fn length(&self) -> Option<Nanos> {
        let end = self.parts.iter().rev().find_map(|part| part.end)?;
        end.checked_sub(self.parts.iter().find_map(|part| part.start)?)
    }
}

/// Where one recording's timed samples go, in order of time.
struct Rows {
    table: TableId,
    /// If there are too many for each to have a row: the time within which equal samples share
    /// one.
    step: Option<Nanos>,
    /// The count and the time of the present step's samples.
    merged: IndexMap<Sample, [u64; 2], RandomState>,
}

impl Rows {
    fn add(&mut self, mut sample: Sample, length: u64, out: &mut Builder) {
        let Some(step) = self.step else { return out.sample(self.table, sample, &[1, length]) };
        sample.time = sample.time.map(|time| time - time % step);
        if self.merged.first().is_some_and(|(first, _)| first.time != sample.time) {
            self.flush(out);
        }
        let [count, time] = self.merged.entry(sample).or_default();
        (*count, *time) = (*count + 1, *time + length);
    }

    fn flush(&mut self, out: &mut Builder) {
        self.merged
            .drain(..)
            .for_each(|(sample, weights)| out.sample(self.table, sample, &weights));
    }
}

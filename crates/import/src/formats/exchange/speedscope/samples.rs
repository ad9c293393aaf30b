//! Adds a document's profiles as samples, with a table for each kind of weight.

use foldhash::HashMap;
use jitlens_model::{Basis, Builder, LossKind, Metric, Result, StackId, TableId, ThreadId};

use super::document::{Document, Profile};
use super::events::{Replay, Stretch};
use super::scale::Scale;
use crate::formats::exchange::pprof::sample_of;
use crate::scan::weights::{Slicer, lose_negative, overflow};

/// The document must have a profile.
pub(super) fn add_profiles(document: &Document, out: &mut Builder) -> Result<()> {
    let scales = document.profiles.iter().map(Scale::of).collect::<Result<Vec<_>>>()?;
    let stacks = stacks_of_paths(document, out);
    let timeline = Timeline::of(&document.profiles, &scales)?;
    // `samples` must count one thing: the weights of profiles with no unit, or the entries of the
    // default metric.
    let counts_entries = !scales.contains(&Scale::Count);
    let default_unit = scales[0].metric(Basis::Sampled).unit;

    let mut tables = HashMap::default();
    let mut replay = Replay::new(document);
    for (profile, &scale) in document.profiles.iter().zip(&scales) {
        let is_sampled = !profile.samples.is_empty();
        let metric = scale.metric(if is_sampled { Basis::Sampled } else { Basis::Timed });
        let unit = metric.unit;
        let mut metrics = vec![metric];
        if is_sampled && counts_entries && unit == default_unit {
            metrics.push(Metric::samples());
        }
        let target = Target {
            scale,
            metrics: metrics.len(),
            table: *tables.entry((unit, is_sampled)).or_insert_with(|| out.table(metrics)),
            thread: if profile.name.is_empty() {
                None
            } else {
                Some(out.thread(&profile.name, None))
            },
        };
        if is_sampled {
            target.add_samples(profile, &stacks, out)?;
        } else {
            replay.run(profile, out, |stretch, out| target.add_stretch(stretch, &timeline, out))?;
        }
    }
    Ok(())
}

fn stacks_of_paths(document: &Document, out: &mut Builder) -> Vec<StackId> {
    let mut stacks = Vec::with_capacity(document.paths.len());
    for path in &document.paths {
        let caller = path.caller.map(|caller| stacks[caller as usize]);
        stacks.push(document.stack(caller, path.frame, out));
    }
    stacks
}

/// The clock that all evented profiles share.
struct Timeline {
    /// The first event's time, in nanoseconds.
    zero: u64,
    slicer: Slicer,
}

impl Timeline {
    fn of(profiles: &[Profile], scales: &[Scale]) -> Result<Self> {
        let mut zero = u64::MAX;
        let mut total: u64 = 0;
        for (profile, &scale) in profiles.iter().zip(scales) {
            if let (Scale::Time(unit), Some(first)) = (scale, profile.events.first()) {
                zero = zero.min(first.at.nanos(unit)?);
                let length = profile.last_time().since(first.at).nanos(unit)?;
                total = total.checked_add(length).ok_or_else(overflow)?;
            }
        }
        Ok(Self { zero, slicer: Slicer::new(total) })
    }
}

/// Where one profile's samples go.
struct Target {
    scale: Scale,
    table: TableId,
    /// 2 if the table counts the entries beside their weights, and otherwise 1.
    metrics: usize,
    thread: Option<ThreadId>,
}

impl Target {
    /// `stacks` has the stack of each of the document's paths.
    fn add_samples(&self, profile: &Profile, stacks: &[StackId], out: &mut Builder) -> Result<()> {
        let unpaired = profile.samples.len().abs_diff(profile.weights.len());
        let message = "skipped a sample with no weight, or a weight with no sample";
        out.lose_many(LossKind::Malformed, message, unpaired as u64);
        for (path, weight) in profile.samples.iter().zip(&profile.weights) {
            lose_negative(weight.is_negative().into(), out);
            let stack = path.map_or_else(|| out.stack_of([]), |path| stacks[path as usize]);
            let weight = match self.scale {
                Scale::Time(unit) => weight.nanos(unit)?,
                Scale::Bytes | Scale::Count => weight.weight(self.table, out)?,
            };
            out.sample(
                self.table,
                sample_of(stack, self.thread, out),
                &[weight, 1][..self.metrics],
            );
        }
        Ok(())
    }

    fn add_stretch(&self, stretch: Stretch, timeline: &Timeline, out: &mut Builder) -> Result<()> {
        let Stretch { stack, from, to } = stretch;
        let sample = sample_of(stack, self.thread, out);
        let Scale::Time(unit) = self.scale else {
            let weight = to.since(from).weight(self.table, out)?;
            out.sample(self.table, sample, &[weight]);
            return Ok(());
        };
        let start = from.nanos(unit)?.saturating_sub(timeline.zero);
        // From the two ends, so that rounding does not add up. A negative time has only its length.
        let length = if from.is_negative() {
            to.since(from).nanos(unit)?
        } else {
            to.nanos(unit)? - from.nanos(unit)?
        };
        timeline.slicer.add(start..start.saturating_add(length), sample, self.table, out);
        Ok(())
    }
}

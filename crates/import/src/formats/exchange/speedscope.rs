//! speedscope's own format, from py-spy, rbspy, dotnet-trace, pyinstrument and speedscope's Export
//! button.
//!
//! ```text
//! {"shared": {"frames": [{"name": "main", "file": "a.py", "line": 1}, {"name": "parse"}]},
//!  "profiles": [{"type": "sampled", "name": "thread 1", "unit": "seconds",
//!                "samples": [[0], [0, 1]], "weights": [0.01, 0.02]}]}
//! ```
//!
//! All profiles add up, each as a thread. py-spy writes the frames last, and one for each line of a
//! function. Exporters close frames out of order or not at all, which speedscope itself refuses.

mod document;

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use jitlens_model::{
    Basis, Builder, Error, FrameId, FunctionKind, LossKind, Metric, Nanos, Result, StackId,
    TableId, ThreadId, Unit, limits,
};
use jitlens_vm::labels::UNKNOWN;

use super::pprof::sample_of;
use crate::scan::json::{Json, has_path, may_go_on};
use crate::scan::weights::{Fixed, Slicer, lose_negative, overflow};
use crate::{Confidence, Importer, Input};
use document::{Document, Profile};

/// Closing a frame that is not on top builds the stack above it anew. This bounds that work for a
/// whole file.
const MOST_REBUILT: usize = 10_000_000;

pub(crate) struct Speedscope;

impl Importer for Speedscope {
    fn name(&self) -> &'static str {
        "speedscope"
    }

    fn title(&self) -> &'static str {
        "a speedscope profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let has_schema =
            has_path(head, &["$schema"]) && memchr::memmem::find(head, b"speedscope.app").is_some();
        let has_profile = || {
            ["samples", "weights", "events"].iter().any(|key| has_path(head, &["profiles", key]))
        };
        let has_frames = has_path(head, &["shared", "frames"]);
        if has_schema || has_frames && has_path(head, &["profiles"]) {
            return Confidence::Certain;
        }
        Confidence::Likely.when(has_frames && may_go_on(head) || has_profile())
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut json = Json::new(input)?;
        let mut document = Document::default();
        let outcome = document.read(&mut json, out);
        document
            .profiles
            .retain(|profile| !profile.samples.is_empty() || !profile.events.is_empty());
        json.finish(outcome, !document.frames.is_empty() && !document.profiles.is_empty(), out)?;
        if document.profiles.is_empty() {
            return Err(Error::invalid("the profile is empty: it has no samples and no events")
                .with_help("record for longer, or at a higher rate"));
        }
        Adder::new(&document, out)?.add_profiles(out)
    }
}

/// What a profile's numbers count.
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    /// Units of this many nanoseconds.
    Time(Nanos),
    Bytes,
    Count,
}

impl Scale {
    fn of(profile: &Profile) -> Result<Self> {
        Ok(match profile.unit.to_ascii_lowercase().as_str() {
            "nanoseconds" => Self::Time(1),
            "microseconds" => Self::Time(1_000),
            "milliseconds" => Self::Time(1_000_000),
            "seconds" => Self::Time(1_000_000_000),
            "bytes" => Self::Bytes,
            "none" | "" => Self::Count,
            other => {
                return Err(Error::invalid(format!("`{other}` is not one of speedscope's units"))
                    .with_help(
                        "use none, bytes, nanoseconds, microseconds, milliseconds or seconds",
                    ));
            }
        })
    }

    fn metric(self, is_sampled: bool) -> Metric {
        match self {
            Self::Time(_) if is_sampled => Metric::new("time", Unit::Nanoseconds, Basis::Sampled),
            Self::Time(_) => Metric::new("time", Unit::Nanoseconds, Basis::Timed),
            Self::Bytes => Metric::new("bytes", Unit::Bytes, Basis::Sampled),
            Self::Count => Metric::samples(),
        }
    }
}

struct Adder<'a> {
    document: &'a Document,
    scales: Vec<Scale>,
    /// For each of the document's paths.
    stacks: Vec<StackId>,
    /// Frames that were opened again, since one under them was closed.
    rebuilt: usize,
}

impl<'a> Adder<'a> {
    fn new(document: &'a Document, out: &mut Builder) -> Result<Self> {
        let scales = document.profiles.iter().map(Scale::of).collect::<Result<_>>()?;
        let mut adder = Self { document, scales, stacks: Vec::new(), rebuilt: 0 };
        for &(parent, frame) in &document.paths {
            let frame = adder.frame(frame, out);
            adder.stacks.push(out.stack(parent.map(|parent| adder.stacks[parent as usize]), frame));
        }
        Ok(adder)
    }

    fn frame(&self, index: u32, out: &mut Builder) -> FrameId {
        self.document.frames.get(index as usize).copied().unwrap_or_else(|| {
            let message = "a frame is missing from the list, and is shown as `[unknown]`";
            out.lose_many(LossKind::Malformed, message, 1);
            out.named_frame(UNKNOWN, FunctionKind::Unknown)
        })
    }

    fn add_profiles(mut self, out: &mut Builder) -> Result<()> {
        let profiles: Vec<_> = self.document.profiles.iter().zip(self.scales.clone()).collect();
        let (mut zero, mut length) = (u64::MAX, 0u64);
        for &(profile, scale) in &profiles {
            if let (Scale::Time(unit), [first, ..]) = (scale, &profile.events[..]) {
                zero = zero.min(first.at.nanos(unit)?);
                length = length
                    .checked_add(profile.last_time().since(first.at).nanos(unit)?)
                    .ok_or_else(overflow)?;
            }
        }
        let slicer = Slicer::new(length);
        // `samples` must count one thing: the weights of profiles with no unit, or the entries of
        // the default metric.
        let counted_unit =
            (!self.scales.contains(&Scale::Count)).then(|| self.scales[0].metric(true).unit);
        let mut tables = HashMap::default();
        for (profile, scale) in profiles {
            let is_sampled = !profile.samples.is_empty();
            let metric = scale.metric(is_sampled);
            let is_counted = is_sampled && counted_unit == Some(metric.unit);
            let table = match tables.entry((metric.unit, is_sampled)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(
                    out.table([metric].into_iter().chain(is_counted.then(Metric::samples))),
                ),
            };
            let thread = (!profile.name.is_empty()).then(|| out.thread(&profile.name, None));
            if is_sampled {
                self.add_samples(profile, scale, (table, is_counted), thread, out)?;
                continue;
            }
            self.replay(profile, out, |stack, from, to, out| {
                let sample = sample_of(stack, thread, out);
                if let Scale::Time(unit) = scale {
                    let start = from.nanos(unit)?.saturating_sub(zero);
                    // From the two ends, so that rounding does not add up; a negative time has only
                    // its length.
                    let length = if from.is_negative() {
                        to.since(from).nanos(unit)?
                    } else {
                        to.nanos(unit)? - from.nanos(unit)?
                    };
                    slicer.add(start..start.saturating_add(length), sample, table, out);
                } else {
                    let weight = to.since(from).weight(table, out)?;
                    out.sample(table, sample, &[weight]);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn add_samples(
        &self,
        profile: &Profile,
        scale: Scale,
        (table, is_counted): (TableId, bool),
        thread: Option<ThreadId>,
        out: &mut Builder,
    ) -> Result<()> {
        let unpaired = profile.samples.len().abs_diff(profile.weights.len());
        let message = "skipped a sample with no weight, or a weight with no sample";
        out.lose_many(LossKind::Malformed, message, unpaired as u64);
        for (path, weight) in profile.samples.iter().zip(&profile.weights) {
            lose_negative(weight.is_negative().into(), out);
            let stack = path.map_or_else(|| out.stack_of([]), |path| self.stacks[path as usize]);
            let weight = if let Scale::Time(unit) = scale {
                weight.nanos(unit)?
            } else {
                weight.weight(table, out)?
            };
            out.sample(
                table,
                sample_of(stack, thread, out),
                &[weight, 1][..1 + usize::from(is_counted)],
            );
        }
        Ok(())
    }

    /// Calls `add` with each stretch between two events, and the stack that was open in it.
    fn replay(
        &mut self,
        profile: &Profile,
        out: &mut Builder,
        add: impl Fn(StackId, Fixed, Fixed, &mut Builder) -> Result<()>,
    ) -> Result<()> {
        let mut open: Vec<(u32, StackId)> = Vec::new();
        let mut times_open = HashMap::<u32, usize>::default();
        let mut now = profile.events.first().map(|event| event.at).unwrap_or_default();
        for event in &profile.events {
            let message =
                "an event is earlier than the one before it, and was moved to that one's time";
            out.lose_many(LossKind::Malformed, message, (event.at < now).into());
            if let Some(&(_, stack)) = open.last().filter(|_| event.at > now) {
                add(stack, now, event.at, out)?;
            }
            now = now.max(event.at);
            let times = times_open.entry(event.frame).or_default();
            if event.opens {
                *times += 1;
                self.open(event.frame, &mut open, out)?;
            } else if *times == 0 {
                let message = "skipped the closing of a frame that is not open";
                out.lose_many(LossKind::Malformed, message, 1);
            } else {
                *times -= 1;
                self.close(event.frame, &mut open, out)?;
            }
        }
        if let Some(&(_, stack)) = open.last() {
            let message = "a frame is never closed, and was closed at the end";
            out.lose_many(LossKind::Cut, message, open.len() as u64);
            add(stack, now, profile.last_time(), out)?;
        }
        out.check()
    }

    fn open(&self, index: u32, open: &mut Vec<(u32, StackId)>, out: &mut Builder) -> Result<()> {
        if open.len() == limits::STACK_DEPTH {
            return Err(Error::too_deep());
        }
        let frame = self.frame(index, out);
        open.push((index, out.stack(open.last().map(|&(_, stack)| stack), frame)));
        Ok(())
    }

    /// Closes that frame alone: any above it stay open.
    fn close(
        &mut self,
        index: u32,
        open: &mut Vec<(u32, StackId)>,
        out: &mut Builder,
    ) -> Result<()> {
        let position = open
            .iter()
            .rposition(|&(open, _)| open == index)
            .expect("the frame was counted as open");
        let above = open.split_off(position + 1);
        open.pop();
        let message = "a frame is closed before those that it called";
        out.lose_many(LossKind::Malformed, message, (!above.is_empty()).into());
        self.rebuilt += above.len();
        if self.rebuilt > MOST_REBUILT {
            let message = "too many frames are closed out of order to make stacks of them";
            let help = "export the recording as sampled stacks";
            return Err(Error::limit(message).with_help(help));
        }
        above.into_iter().try_for_each(|(index, _)| self.open(index, open, out))
    }
}

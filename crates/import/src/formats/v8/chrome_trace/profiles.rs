//! Joins the events that carry V8's samples into recordings, one at a time for each thread.

use foldhash::HashMap;
use jitlens_model::{Builder, LossKind, Nanos, ThreadId, Topic};

use crate::formats::v8::cpuprofile::{Part, Recording};

/// A `Profile` or `ProfileChunk` event.
pub(super) struct Piece {
    pub(super) time: Option<Nanos>,
    /// The index of the sampled thread, in the event that starts a profile. Chunks come from the
    /// profiler's thread.
    pub(super) starts_on: Option<usize>,
    pub(super) part: Part,
}

#[derive(Default)]
struct Joined {
    /// The trace's index for it.
    thread: Option<usize>,
    recording: Recording,
}

/// Each of `profiles` has the pieces with one id. `thread_id` takes a thread's index.
pub(super) fn recordings(
    profiles: impl Iterator<Item = Vec<Piece>>,
    thread_id: impl Fn(usize, &mut Builder) -> ThreadId,
    out: &mut Builder,
) -> Vec<Recording> {
    let mut all = Vec::new();
    for pieces in profiles {
        join(pieces, &mut all);
    }
    let is_repeat = find_repeats(&all);
    let mut recordings = Vec::new();
    for (Joined { thread, mut recording }, is_repeat) in all.into_iter().zip(is_repeat) {
        if is_repeat {
            let note = "a thread was sampled twice at once, as after `console.profile()`, and \
                        only one of those profiles is counted";
            out.note(Topic::Stacks, note);
            continue;
        }
        if thread.is_none() {
            let message =
                "a profile's first event is missing, so its thread and its start are unknown";
            out.lose_many(LossKind::Dropped, message, 1);
        }
        recording.thread = thread.map(|thread| thread_id(thread, out));
        recordings.push(recording);
    }
    recordings
}

/// An id can be used again, once its profile has ended.
fn join(mut pieces: Vec<Piece>, all: &mut Vec<Joined>) {
    if pieces.iter().all(|piece| piece.time.is_some()) {
        pieces.sort_by_key(|piece| piece.time);
    }
    let mut joined = Joined::default();
    for Piece { time, starts_on, part } in pieces {
        if starts_on.is_some() {
            if joined.thread.is_some() {
                all.push(std::mem::take(&mut joined));
            }
            joined.thread = starts_on;
            joined.recording.start = time;
        }
        joined.recording.parts.push(part);
    }
    all.push(joined);
}

/// For each recording, whether a better one of its thread covers most of the same time. The trace's
/// own is the best, and then the longest.
fn find_repeats(all: &[Joined]) -> Vec<bool> {
    /// Each is held against no more than this many, so that a huge number stays quick.
    const MOST_RIVALS: usize = 64;
    let mut ranked = Vec::new();
    for (index, Joined { thread, recording }) in all.iter().enumerate() {
        if let (Some(thread), Some(extent)) = (*thread, recording.extent()) {
            let is_internal = recording.parts.iter().any(|part| part.is_internal);
            ranked.push((is_internal, extent, thread, index));
        }
    }
    ranked.sort_by_key(|(is_internal, extent, ..)| {
        (!is_internal, extent.start.saturating_sub(extent.end))
    });
    let mut is_repeat = vec![false; all.len()];
    let mut counted = HashMap::<usize, Vec<std::ops::Range<Nanos>>>::default();
    for (_, extent, thread, index) in ranked {
        let rivals = counted.entry(thread).or_default();
        for rival in rivals.iter().take(MOST_RIVALS) {
            let shared = rival.end.min(extent.end).saturating_sub(rival.start.max(extent.start));
            let shorter = rival.end.abs_diff(rival.start).min(extent.end.abs_diff(extent.start));
            is_repeat[index] |= shared > 0 && shared.unsigned_abs() > shorter / 2;
        }
        if !is_repeat[index] {
            rivals.push(extent);
        }
    }
    is_repeat
}

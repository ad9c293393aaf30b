//! The collector's pauses. Each lasts from the request to suspend the program until its restart.

use foldhash::HashMap;
use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::runtime::{Collection, GcCause, RuntimeKind};
use jitlens_model::{Activity, Builder, Nanos, Signal, Unsampled};

use crate::scan::binary::Fields;

struct Pause {
    start: Nanos,
    end: Nanos,
}

struct Start {
    time: Nanos,
    cause: GcCause,
    is_full: bool,
}

#[derive(Default)]
pub(super) struct Collections {
    /// By thread, since when it has kept the program suspended for the collector.
    suspended: HashMap<u64, Nanos>,
    pauses: Vec<Pause>,
    starts: Vec<Start>,
    /// The end of each collection, and the bytes that it left.
    heaps: Vec<(Nanos, u64)>,
}

impl Collections {
    pub(super) fn len(&self) -> usize {
        self.pauses.len() + self.starts.len() + self.heaps.len()
    }

    /// The profiler suspends the program too, for each of its samples.
    pub(super) fn read_suspension(
        &mut self,
        time: Nanos,
        thread: u64,
        mut payload: Fields<'_>,
    ) -> Option<()> {
        const FOR_GC: u32 = 1;
        const FOR_BACKGROUND_GC: u32 = 6;
        if matches!(payload.u32()?, FOR_GC | FOR_BACKGROUND_GC) {
            self.suspended.insert(thread, time);
        } else {
            self.suspended.remove(&thread);
        }
        Some(())
    }

    pub(super) fn restart(&mut self, time: Nanos, thread: u64) -> Option<()> {
        if let Some(start) = self.suspended.remove(&thread) {
            self.pauses.push(Pause { start, end: time.max(start) });
        }
        Some(())
    }

    pub(super) fn read_start(&mut self, time: Nanos, mut payload: Fields<'_>) -> Option<()> {
        const BACKGROUND: u32 = 1;
        let _number = payload.u32()?;
        let (generation, reason, kind) = (payload.u32()?, payload.u32()?, payload.u32()?);
        // These are the kinds of `GC.Collect`.
        let is_induced = matches!(reason, 1 | 7 | 10);
        let cause = if is_induced { GcCause::Explicit } else { GcCause::Other };
        self.starts.push(Start { time, cause, is_full: generation == 2 && kind != BACKGROUND });
        Some(())
    }

    pub(super) fn read_heap(&mut self, time: Nanos, mut payload: Fields<'_>) -> Option<()> {
        let mut bytes: u64 = 0;
        // Three generations and the large objects, each with its size and what was promoted.
        for _ in 0..4 {
            bytes = bytes.saturating_add(payload.u64()?);
            payload.u64()?;
        }
        self.heaps.push((time, bytes));
        Some(())
    }

    /// `length` is the trace's.
    pub(super) fn add(&mut self, length: Nanos, out: &mut Builder) {
        if self.pauses.is_empty() {
            return;
        }
        self.pauses.sort_by_key(|pause| pause.start);
        self.starts.sort_by_key(|start| start.time);
        self.heaps.sort_unstable();
        let (mut total, mut last_end) = (0, 0);
        for pause in &self.pauses {
            // One thread's request may wait for another's pause to end.
            let time = pause.start.max(last_end);
            last_end = pause.end.max(time);
            let paused = last_end - time;
            total += paused;
            let starts = &self.starts[self.starts.partition_point(|start| start.time < time)..];
            let start = starts.first().filter(|start| start.time <= pause.end);
            let heaps = &self.heaps[..self.heaps.partition_point(|&(at, _)| at <= pause.end)];
            let heap = heaps.last().filter(|&&(at, _)| at >= time);
            let collection = Collection {
                cause: start.map_or(GcCause::Other, |start| start.cause),
                is_full: start.is_some_and(|start| start.is_full),
                paused,
                heap_after: heap.map(|&(_, bytes)| bytes),
            };
            out.runtime_event(time, RuntimeKind::Collection(collection));
            if out.source().jit.is_some() {
                let kind = JitKind::GcPause { took: paused, name: None };
                out.event(JitEvent::new(Some(time), None, kind));
            }
        }
        out.source().signals.push(Signal::Collections);
        out.source().unsampled.push(Unsampled {
            activity: Activity::Gc,
            time: total,
            out_of: Some(length),
            origin: "pauses, out of the trace's length".to_owned(),
        });
    }
}

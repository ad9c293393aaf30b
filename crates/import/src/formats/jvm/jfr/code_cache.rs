//! The parts of the code cache are reported one after another, and make one event together.

use std::collections::BTreeMap;

use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Builder, Nanos};

use super::event::Event;

#[derive(Default)]
pub(super) struct CodeCache {
    /// Those of the current chunk.
    reports: Vec<Report>,
}

/// The bytes in one part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Report {
    time: Nanos,
    address: u64,
    used: u64,
    reserved: u64,
}

impl CodeCache {
    pub(super) fn add(&mut self, Event { fields, time, .. }: Event<'_, '_>) -> Option<()> {
        let address = fields.integer("startAddress")? as u64;
        let reserved = (fields.integer("reservedTopAddress")? as u64).saturating_sub(address);
        let used = reserved.saturating_sub(fields.unsigned("unallocatedCapacity")?);
        self.reports.push(Report { time, address, used, reserved });
        Some(())
    }

    /// A round of reports ends where a part is reported again.
    pub(super) fn end_chunk(&mut self, out: &mut Builder) {
        self.reports.sort_unstable();
        let mut round = BTreeMap::new();
        let mut reports = self.reports.drain(..).peekable();
        while let Some(report) = reports.next() {
            round.insert(report.address, report);
            if reports.peek().is_none_or(|next| round.contains_key(&next.address)) {
                let used = round.values().map(|part| part.used).fold(0, u64::saturating_add);
                let capacity = round.values().map(|it| it.reserved).fold(0, u64::saturating_add);
                let kind = JitKind::CodeCacheUse { used, capacity: Some(capacity) };
                out.event(JitEvent::new(Some(report.time), None, kind));
                round.clear();
            }
        }
    }
}

//! One event that was sampled: its `perf_event_attr`, which also says what its records hold.

use crate::scan::binary::{ByteOrder, Fields};

/// The bits of `sample_type`.
pub(super) mod field {
    pub(in super::super) const IP: u64 = 1;
    pub(in super::super) const TID: u64 = 1 << 1;
    pub(in super::super) const TIME: u64 = 1 << 2;
    pub(in super::super) const ADDRESS: u64 = 1 << 3;
    pub(in super::super) const READ: u64 = 1 << 4;
    pub(in super::super) const CALL_CHAIN: u64 = 1 << 5;
    pub(in super::super) const ID: u64 = 1 << 6;
    pub(in super::super) const CPU: u64 = 1 << 7;
    pub(in super::super) const PERIOD: u64 = 1 << 8;
    pub(in super::super) const STREAM_ID: u64 = 1 << 9;
    pub(in super::super) const USER_STACK: u64 = 1 << 13;
    pub(in super::super) const IDENTIFIER: u64 = 1 << 16;
}

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const TRACEPOINT: u32 = 2;
const BREAKPOINT: u32 = 5;
const HARDWARE_NAMES: [&str; 6] =
    ["cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses"];
const SOFTWARE_NAMES: [&str; 7] = [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
];

/// The numbers of the attribute's flags.
const INHERIT: u32 = 1;
const EXCLUDE_USER: u32 = 4;
const EXCLUDE_KERNEL: u32 = 5;
const FREQUENCY: u32 = 10;
const SAMPLE_ID_ALL: u32 = 18;
const USE_CLOCK_ID: u32 = 25;

const CLOCK_MONOTONIC: u32 = 1;
/// The bit of `branch_sample_type` for stacks from the CPU's record of branches.
const BRANCH_CALL_STACK: u64 = 1 << 11;

#[derive(Clone)]
pub(super) struct Event {
    /// As perf spelled it. A file that was cut short has none.
    pub(super) name: Option<String>,
    kind: u32,
    config: u64,
    period: u64,
    fields: u64,
    pub(super) read_format: u64,
    flags: u64,
    branches: u64,
    clock: u32,
}

impl Event {
    /// An older perf writes a shorter attribute.
    pub(super) fn parse(mut attribute: Fields<'_>) -> Option<Self> {
        let kind = attribute.u32()?;
        attribute.u32()?;
        let (config, period) = (attribute.u64()?, attribute.u64()?);
        let (fields, read_format) = (attribute.u64()?, attribute.u64()?);
        let mut flags = attribute.u64()?;
        if attribute.order == ByteOrder::Big {
            // There, C lays bit fields out from the other end.
            flags = flags.reverse_bits();
        }
        let branches = attribute.bytes(24).and_then(|_| attribute.u64()).unwrap_or(0);
        let clock = attribute.bytes(12).and_then(|_| attribute.u32()).unwrap_or(0);
        Some(Self { name: None, kind, config, period, fields, read_format, flags, branches, clock })
    }

    #[inline]
    pub(super) fn has(&self, field: u64) -> bool {
        self.fields & field != 0
    }

    /// The size of those of these fields that its records have.
    pub(super) fn size_of(&self, fields: u64) -> usize {
        (self.fields & fields).count_ones() as usize * 8
    }

    fn flag(&self, number: u32) -> bool {
        self.flags >> number & 1 == 1
    }

    /// Whether records other than samples end with a time and ids.
    pub(super) fn has_trailers(&self) -> bool {
        self.flag(SAMPLE_ID_ALL)
    }

    /// Whether each thread has a counter of its own under one id.
    pub(super) fn is_inherited(&self) -> bool {
        self.flag(INHERIT)
    }

    pub(super) fn is_on_monotonic_clock(&self) -> bool {
        self.flag(USE_CLOCK_ID) && self.clock == CLOCK_MONOTONIC
    }

    /// A sample's weight, given the period in its record. A tracepoint's hits are counted.
    pub(super) fn weight(&self, period: Option<u64>) -> u64 {
        match period {
            _ if self.kind == TRACEPOINT => 1,
            Some(period) => period,
            None if self.flag(FREQUENCY) => 1,
            None => self.period,
        }
    }

    /// Whether a sample comes by an interrupt, and so after the instruction that caused it.
    pub(super) fn skids(&self) -> bool {
        match self.kind {
            SOFTWARE => self.config <= 1,
            TRACEPOINT | BREAKPOINT => false,
            _ => true,
        }
    }

    /// What its stacks need that jitlens does not do.
    pub(super) fn unwinding(&self) -> Option<&'static str> {
        if self.has(field::USER_STACK) {
            Some("its stacks need DWARF unwinding")
        } else if self.branches & BRANCH_CALL_STACK != 0 {
            Some("its stacks are in the CPU's record of branches")
        } else {
            None
        }
    }

    pub(super) fn name(&self) -> String {
        if let Some(name) = &self.name {
            return name.clone();
        }
        let names = match self.kind {
            HARDWARE => &HARDWARE_NAMES[..],
            SOFTWARE => &SOFTWARE_NAMES,
            _ => &[],
        };
        // On a CPU with two kinds of core, the upper half says which.
        let name = match names.get(self.config as u32 as usize) {
            Some(name) => (*name).to_owned(),
            None => format!("event-{}-{:#x}", self.kind, self.config),
        };
        match (self.flag(EXCLUDE_USER), self.flag(EXCLUDE_KERNEL)) {
            (false, true) => name + ":u",
            (true, false) => name + ":k",
            _ => name,
        }
    }
}

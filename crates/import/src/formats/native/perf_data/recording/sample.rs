//! A sample's record, whose fields are those that its event asked for.

use jitlens_model::Nanos;

use super::super::event::{Event, field};
use super::Recording;
use super::chains::{KERNEL_CONTEXT, USER_CONTEXT, is_context};
use crate::scan::binary::Fields;

const MODE: u16 = 7;
const IN_KERNEL: u16 = 1;
/// In `misc`: the CPU says that the address is of the very instruction.
const IS_EXACT: u16 = 1 << 14;

/// The bits of `read_format`.
const TIMES: u64 = 1 | 1 << 1;
const WITH_ID: u64 = 1 << 2;
const GROUP: u64 = 1 << 3;
const WITH_LOST: u64 = 1 << 4;

#[derive(Clone, Copy)]
pub(in super::super) struct RawSample {
    /// Only an order, if the event records no time.
    pub(in super::super) time: Nanos,
    pub(in super::super) weight: u64,
    pub(in super::super) pid: u32,
    pub(in super::super) tid: u32,
    pub(in super::super) chain: u32,
    pub(in super::super) event: u16,
    /// Its address is past the instruction that caused it.
    pub(in super::super) has_skid: bool,
}

struct Reading {
    id: u64,
    value: u64,
}

impl Recording {
    pub(super) fn add_sample(&mut self, misc: u16, mut body: Fields<'_>) -> Option<()> {
        let index = self.event_of_sample(body)?;
        let event = &self.events[usize::from(index)];
        body.bytes(event.size_of(field::IDENTIFIER) as u64)?;
        let ip = if event.has(field::IP) { Some(body.u64()?) } else { None };
        let (pid, tid) = if event.has(field::TID) { (body.u32()?, body.u32()?) } else { (0, 0) };
        let time = if event.has(field::TIME) { body.u64()?.try_into().ok()? } else { self.count };
        let unused = field::ADDRESS | field::ID | field::STREAM_ID | field::CPU;
        body.bytes(event.size_of(unused) as u64)?;
        let period = if event.has(field::PERIOD) { Some(body.u64()?) } else { None };
        let readings = if event.has(field::READ) { readings(event, &mut body)? } else { vec![] };

        let mut chain = Vec::new();
        if event.has(field::CALL_CHAIN) {
            let size = body.u64()?.checked_mul(8)?;
            let mut words = body.order.fields(body.bytes(size)?);
            chain.reserve(words.rest.len() / 8);
            while let Some(word) = words.u64() {
                chain.push(word);
            }
        }
        if let Some(ip) = ip
            && chain.iter().all(|&word| is_context(word))
        {
            chain = vec![if misc & MODE == IN_KERNEL { KERNEL_CONTEXT } else { USER_CONTEXT }, ip];
        }
        self.has_kernel_frames |= chain.first() == Some(&KERNEL_CONTEXT);

        let sample = RawSample {
            time,
            weight: event.weight(period),
            pid,
            tid,
            chain: self.chains.add(&chain),
            event: index,
            has_skid: event.skids() && misc & IS_EXACT == 0,
        };
        if readings.is_empty() {
            self.samples.push(sample);
        }
        let owner = if event.is_inherited() { tid } else { 0 };
        for Reading { id, value } in readings {
            // The record stands for a sample of each counter that has moved.
            let before = self.readings.insert((id, owner), value).unwrap_or(0);
            if value > before {
                let event = *self.event_of_id.get(&id)?;
                self.samples.push(RawSample { event, weight: value - before, ..sample });
            }
        }
        Some(())
    }

    /// perf sees to it that the id is at the same place in the samples of all events.
    fn event_of_sample(&self, mut body: Fields<'_>) -> Option<u16> {
        let first = self.events.first()?;
        if self.events.len() == 1 || !first.has(field::IDENTIFIER | field::ID) {
            return Some(0);
        }
        if !first.has(field::IDENTIFIER) {
            let before = field::IP | field::TID | field::TIME | field::ADDRESS;
            body.bytes(first.size_of(before) as u64)?;
        }
        self.event_of_id.get(&body.u64()?).copied()
    }
}

/// The counters that were read with a sample. Those with no id are of no use.
fn readings(event: &Event, body: &mut Fields<'_>) -> Option<Vec<Reading>> {
    let size_of = |bits: u64| u64::from((event.read_format & bits).count_ones()) * 8;
    let is_group = event.read_format & GROUP != 0;
    // A group starts with its size, and a single counter with its value.
    let first = body.u64()?;
    body.bytes(size_of(TIMES))?;
    let mut readings = Vec::new();
    for _ in 0..if is_group { first } else { 1 } {
        let value = if is_group { body.u64()? } else { first };
        if event.read_format & WITH_ID != 0 {
            readings.push(Reading { id: body.u64()?, value });
        }
        body.bytes(size_of(WITH_LOST))?;
    }
    Some(readings)
}

//! The cost columns: which metric each is, in what unit, and whether its costs add up to what the
//! file declares.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{Basis, Builder, Error, LossKind, Metric, Result, TimeUnit, Unit};

use super::names::Producer;
use crate::scan::numbers::{hex, integer};
use crate::stacks::call_graph::Costs;

/// Each event costs a pass over the whole graph. Valgrind has about twenty.
const MOST_EVENTS: usize = 64;

struct Event {
    costs: Costs,
    /// Turns the file's numbers into nanoseconds or bytes.
    scale: u64,
    declared: Option<u64>,
}

#[derive(Default)]
pub(super) struct Events {
    all: Vec<Event>,
    /// The event in each cost column of the current part.
    columns: Vec<usize>,
    long_names: HashMap<String, String>,
}

impl Events {
    pub(super) fn columns(&self) -> usize {
        self.columns.len()
    }

    /// `event: NAME : LONG NAME`.
    pub(super) fn describe(&mut self, value: &[u8]) {
        if self.long_names.len() < MOST_EVENTS
            && let Some((name, long)) = value.to_str_lossy().split_once(':')
        {
            self.long_names.insert(name.trim().to_owned(), long.trim().to_owned());
        }
    }

    /// `events: NAME…`.
    pub(super) fn select(&mut self, value: &[u8], producer: Producer) -> Result<()> {
        self.columns.clear();
        for name in value.to_str_lossy().split_ascii_whitespace() {
            let known = self.all.iter().position(|event| event.costs.metric.name == name);
            self.columns.push(known.unwrap_or(self.all.len()));
            if known.is_none() {
                self.all.push(self.event(name, producer));
            }
            if self.all.len().max(self.columns.len()) > MOST_EVENTS {
                let message = format!("more than {MOST_EVENTS} events, which is the limit");
                return Err(Error::limit(message).with_help("record fewer kinds of event"));
            }
        }
        Ok(())
    }

    fn event(&self, name: &str, producer: Producer) -> Event {
        // `Time_(10ns)` from Xdebug 3, `cpu(ms)` from pprof, `sysTime (elapsed us)` from Valgrind,
        // `ns` from Python.
        let described = self
            .long_names
            .get(name)
            .filter(|long| long.ends_with(')'))
            .map_or(name, String::as_str);
        let unit = match name {
            "Time" if producer == Producer::Xdebug => "us",
            "Memory" if producer == Producer::Xdebug => "bytes",
            _ => described.trim_end_matches(')').rsplit(['(', ' ']).next().unwrap_or(name),
        };
        let (unit, scale) = unit_named(unit);
        let basis = match unit {
            Unit::Nanoseconds => Basis::Timed,
            _ if name.to_ascii_lowercase().starts_with("samples") => Basis::Sampled,
            _ => Basis::Exact,
        };
        Event { costs: Costs::new(Metric::new(name, unit, basis)), scale, declared: None }
    }

    /// `totals: COST…`.
    pub(super) fn declare(&mut self, value: &[u8]) {
        for (&index, word) in
            self.columns.iter().zip(value.fields_with(|c| c.is_ascii_whitespace()))
        {
            let event = &mut self.all[index];
            let cost = number(word).unwrap_or(0).saturating_mul(event.scale);
            event.declared = Some(event.declared.unwrap_or(0).saturating_add(cost));
        }
    }

    /// Hands each cost of a line to its metric.
    pub(super) fn each(
        &mut self,
        line: &[u64],
        mut add: impl FnMut(&mut Costs, u64) -> Result<()>,
    ) -> Result<()> {
        for (&index, &cost) in self.columns.iter().zip(line).filter(|&(_, &cost)| cost > 0) {
            let event = &mut self.all[index];
            add(&mut event.costs, cost.checked_mul(event.scale).ok_or_else(overflow)?)?;
        }
        Ok(())
    }

    pub(super) fn check_totals(&self, out: &mut Builder) {
        for event in &self.all {
            let (name, found) = (&event.costs.metric.name, event.costs.total());
            if let Some(declared) = event.declared
                && declared != found
            {
                let kind = if found < declared { LossKind::Cut } else { LossKind::Malformed };
                let message = format!(
                    "the costs of `{name}` add up to {found}, but the file declares {declared}"
                );
                return out.lose_many(kind, &message, 1);
            }
        }
    }

    pub(super) fn into_costs(self) -> impl Iterator<Item = Costs> {
        self.all.into_iter().map(|event| event.costs)
    }
}

/// A decimal number, or a hexadecimal one after `0x`.
pub(super) fn number(word: &[u8]) -> Option<u64> {
    if word.starts_with(b"0x") { hex(word) } else { integer(word) }
}

/// The unit that a word stands for, and what counts of it are multiplied by.
fn unit_named(word: &str) -> (Unit, u64) {
    if let Some(time) = TimeUnit::named(word) {
        return (Unit::Nanoseconds, time.nanos as u64);
    }
    match word {
        "10ns" => (Unit::Nanoseconds, 10),
        "B" | "bytes" => (Unit::Bytes, 1),
        "kB" => (Unit::Bytes, 1 << 10),
        "MB" => (Unit::Bytes, 1 << 20),
        "GB" => (Unit::Bytes, 1 << 30),
        _ => (Unit::Count, 1),
    }
}

fn overflow() -> Error {
    Error::limit("a cost overflows: the limit is 2^64").with_help("check the file for damage")
}

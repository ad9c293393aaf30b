//! Makes events of the blocks' records, in order.

use std::borrow::Cow;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Builder, Error, FunctionId, FunctionKind, LossKind, Nanos, Result, Signal, Symbol, TierId,
    Topic,
};
use jitlens_vm::openj9;

use super::line::Success;
use super::methods::Memory;
use super::parsed::{Parsed, Record, Text};
use crate::scan::blocks::Block;

#[derive(Default)]
pub(super) struct Log {
    now: Option<Nanos>,
    memory: Memory,
    tiers: Tiers,
    has_timed_starts: bool,
    has_log_lines: bool,
    has_stopped: bool,
    is_cut: bool,
}

impl Log {
    pub(super) fn merge(&mut self, parsed: &Parsed, block: &Block, out: &mut Builder) {
        let mut names = Names {
            parsed,
            checked: str::from_utf8(&parsed.text).ok(),
            remembered: self.memory.recall(&parsed.methods, &parsed.text, out.profile()),
            memory: &mut self.memory,
        };
        for (time, record) in &parsed.records {
            let time = time.or(self.now);
            let (function, kind) = match record {
                Record::Compiled { level, method, success } => {
                    let function = names.function(*method, out);
                    if success.replaces_invalid_code {
                        let reason = Some(out.text("invalidated"));
                        let kind = JitKind::Discarded { tier: None, reason };
                        out.event(JitEvent::new(time, function, kind));
                    }
                    let tier = self.tiers.of(&names.text(level), out);
                    (function, JitKind::Compiled(compilation(tier, success)))
                }
                Record::Failed { level, method, reason } => {
                    let tier = level.as_ref().map(|level| self.tiers.of(&names.text(level), out));
                    let reason = names.text(reason);
                    let permanent = openj9::is_permanent_failure(&reason);
                    let kind = JitKind::Failed { tier, reason: out.text(&reason), permanent };
                    (names.function(*method, out), kind)
                }
                Record::Excluded { method, reason } => {
                    let function = names.function(*method, out);
                    (function, JitKind::Excluded { tier: None, reason: Some(out.text(reason)) })
                }
                Record::CachesFull => {
                    self.has_stopped = true;
                    (None, JitKind::CodeCacheFull)
                }
                // The VM says it again for each request, up to a million times.
                Record::Stopped(_) if self.has_stopped => continue,
                Record::Stopped(words) => {
                    self.has_stopped = true;
                    let reason = Some(out.text(&names.text(words)));
                    (None, JitKind::Excluded { tier: None, reason })
                }
                Record::EndOfStartUp => {
                    (None, JitKind::Phase { name: out.text("end of start-up") })
                }
                Record::Fact(label, value) => {
                    out.fact(label, names.text(value));
                    continue;
                }
                &Record::Damaged { offset, is_ended } => {
                    self.is_cut = !is_ended;
                    if is_ended {
                        let message = "a compilation's line cannot be read";
                        out.lose(LossKind::Malformed, message, block.at(offset));
                    } else {
                        out.lose(LossKind::Cut, "the log ends inside a line", block.at(offset));
                    }
                    continue;
                }
            };
            out.event(JitEvent::new(time, function, kind));
        }
        self.now = parsed.last_time.or(self.now);
        self.has_timed_starts |= parsed.has_timed_starts;
        self.has_log_lines |= parsed.has_log_lines;
    }

    pub(super) fn finish(self, out: &mut Builder) -> Result<()> {
        const TIMES: &str = "`-Xjit:verbose={compilePerformance},vlog=jit.vlog` records them";
        if !self.has_log_lines {
            return Err(Error::invalid("no line of an OpenJ9 verbose log is here").with_help(TIMES));
        }
        if self.now.is_some() {
            for event in out.events_mut().iter_mut().take_while(|event| event.time.is_none()) {
                event.time = Some(0);
            }
        }
        if self.now.is_some() && !self.has_timed_starts {
            let text = "compilations have no times of their own, and take that of the last \
                        message before them";
            out.note(Topic::Jit, format!("{text}; {TIMES}"));
        }
        out.note(Topic::Jit, "OpenJ9's log does not record deoptimisations");
        let source = out.source();
        source.vm = Some(openj9::ID);
        source.signals.push(Signal::CodeCache);
        source.uptime_at_zero = self.now.and(Some(0));
        source.jit = Some(JitCoverage {
            every_compilation: !self.is_cut,
            failures: true,
            ..JitCoverage::default()
        });
        Ok(())
    }
}

/// Gives the names that one block's records refer to.
struct Names<'a> {
    parsed: &'a Parsed,
    /// All its text, if that is UTF-8. One check of it is far quicker than one of each name.
    checked: Option<&'a str>,
    /// For each of its methods, the function that an earlier block made.
    remembered: Vec<Option<FunctionId>>,
    memory: &'a mut Memory,
}

impl<'a> Names<'a> {
    fn text(&self, range: &Text) -> Cow<'a, str> {
        match self.checked.and_then(|text| text.get(range.clone())) {
            Some(text) => text.into(),
            None => self.parsed.text[range.clone()].to_str_lossy(),
        }
    }

    fn function(&mut self, method: Option<usize>, out: &mut Builder) -> Option<FunctionId> {
        let index = method?;
        if let Some(function) = self.remembered[index] {
            return Some(function);
        }
        let method = &self.parsed.methods[index];
        let (name, signature) = (self.text(&method.name), self.text(&method.signature));
        let symbol = Symbol::new(&name, FunctionKind::Managed);
        let function = out.function(Symbol { signature: Some(&signature), ..symbol });
        self.memory.remember(method, function);
        Some(function)
    }
}

/// The tier of each level that has been seen.
#[derive(Default)]
struct Tiers(HashMap<String, TierId>);

impl Tiers {
    fn of(&mut self, level: &str, out: &mut Builder) -> TierId {
        if let Some(&tier) = self.0.get(level) {
            return tier;
        }
        let (rank, class) = openj9::rank_of_level(level);
        let tier = out.tier(level, rank, class);
        self.0.insert(level.to_owned(), tier);
        tier
    }
}

fn compilation(tier: TierId, success: &Success) -> Compilation {
    let took = success.took_us.map(|micros| Nanos::from(micros) * 1000);
    // `queueTime` runs from the request to the end of the compilation.
    let waited =
        success.queue_time_us.zip(success.took_us).map(|(all, took)| all.saturating_sub(took));
    Compilation {
        osr: success.is_loop_transfer,
        native: success.is_jni,
        took,
        waited: waited.map(|micros| Nanos::from(micros) * 1000),
        code_bytes: success.code_bytes,
        bytecode_bytes: success.bytecode_bytes,
        queue: success.queue,
        ..Compilation::at(tier)
    }
}

//! Follows the trace record by record, and makes events of it.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Builder, Error, FunctionId, FunctionKind, LossKind, Result, StrId, Symbol, TierClass, TierId,
    Topic,
};
use jitlens_vm::labels::{ANONYMOUS, KnownTier, Labelling};
use jitlens_vm::{v8, v8_code};

use super::line::{self, Entry, Record, Subject};
use crate::scan::blocks::Position;
use crate::scan::lines::Line;

const DAMAGED: &str = "a line of the trace is torn or damaged";

/// What is known of one function so far.
#[derive(Default)]
struct State {
    is_compiling: bool,
    has_code: bool,
    /// The code that the function was last blamed for. Several running calls can each leave it.
    blamed: Option<u64>,
}

impl State {
    /// Whether `entry` can only be about the function in this state, of `namesakes` in all.
    fn is_continued_by(&self, entry: &Entry<'_>, namesakes: u32) -> bool {
        match entry {
            Entry::Compiled { .. } | Entry::Aborted(_) => self.is_compiling,
            Entry::Deopt { .. } | Entry::Invalidated(_) => self.has_code && namesakes == 1,
            _ => false,
        }
    }

    /// Whether this deoptimisation is the first that `code` itself is to blame for.
    fn blame(&mut self, kind: &[u8], reason: Option<&[u8]>, code: Option<u64>) -> bool {
        let reason = reason.unwrap_or_default().to_str_lossy();
        if !v8::deopt_is_own_fault(&kind.to_str_lossy(), &reason) {
            return false;
        }
        let is_first = code.is_none() || self.blamed != code;
        self.blamed = code;
        is_first
    }
}

/// The functions of one name.
#[derive(Clone, Copy)]
struct Namesakes {
    count: u32,
    last_seen: FunctionId,
}

#[derive(Default)]
pub(super) struct Trace {
    by_address: HashMap<(StrId, Option<u64>), FunctionId>,
    by_name: HashMap<StrId, Namesakes>,
    states: HashMap<FunctionId, State>,
    /// The index of the deoptimisation whose place may follow.
    last_deopt: Option<usize>,
    has_opt: bool,
    has_deopt: bool,
    has_baseline: bool,
    is_cut: bool,
}

impl Trace {
    pub(super) fn read(&mut self, line: Line<'_>, place: Position<'_>, out: &mut Builder) {
        let text = line.text.trim_ascii();
        let mut starts = line::starts(text).peekable();
        if starts.peek().is_none() {
            self.is_cut = !line.is_ended && line::could_start(text);
            if line::has_lost_its_opening(text) {
                out.lose(LossKind::Malformed, DAMAGED, place);
            }
            self.other(text, out);
        }
        while let Some(start) = starts.next() {
            let text = &text[start..starts.peek().copied().unwrap_or(text.len())];
            match Record::parse(text) {
                Some(record) if line.is_ended || text.contains(&b']') => self.record(&record, out),
                None if line.is_ended => out.lose(LossKind::Malformed, DAMAGED, place),
                _ => self.is_cut = true,
            }
        }
        if self.is_cut {
            out.lose(LossKind::Cut, "the trace ends inside a line", place);
        }
    }

    fn other(&mut self, text: &[u8], out: &mut Builder) {
        if let Some(found) = line::DeoptPlace::parse(text) {
            let Some(index) = self.last_deopt.take() else { return };
            let place = found.place.map(|text| out.text_lossy(text));
            let late_reason = found.reason.map(|text| out.text_lossy(text));
            if let JitKind::Deopt { reason, site, .. } = &mut out.events_mut()[index].kind {
                *site = place;
                *reason = reason.or(late_reason);
            }
        } else if let Some((name, took)) = line::gc_pause(text) {
            // It has a time, but nothing else here does.
            let name = Some(out.text_lossy(name));
            out.event(JitEvent::new(None, None, JitKind::GcPause { took, name }));
        }
    }

    fn record(&mut self, record: &Record<'_>, out: &mut Builder) {
        let function =
            record.subject.as_ref().map(|subject| self.function(subject, &record.entry, out));
        let mut no_state = State::default();
        let state =
            function.map_or(&mut no_state, |function| self.states.entry(function).or_default());
        let tier = record.tier.map(|tier| tier_of(tier, out));
        let is_baseline = record.tier == Some(b"BASELINE");
        let is_deopt = matches!(record.entry, Entry::Deopt { .. } | Entry::Invalidated(_));
        self.has_baseline |= is_baseline;
        self.has_deopt |= is_deopt;
        self.has_opt |= !is_deopt && !is_baseline;
        let kind = match record.entry {
            Entry::Marked => JitKind::Queued { tier },
            Entry::Started => {
                state.is_compiling = true;
                return;
            }
            Entry::Noted => return,
            Entry::Compiled { took, osr } => {
                *state = State {
                    is_compiling: false,
                    has_code: state.has_code || !is_baseline,
                    blamed: None,
                };
                let tier = tier.unwrap_or_else(|| out.known_tier(KnownTier::TURBOFAN));
                JitKind::Compiled(Compilation { osr, took: Some(took), ..Compilation::at(tier) })
            }
            Entry::Aborted(reason) => {
                state.is_compiling = false;
                let reason = reason.to_str_lossy();
                JitKind::Failed {
                    tier,
                    reason: out.text(&reason),
                    permanent: v8::is_permanent_failure(&reason),
                }
            }
            Entry::Deopt { kind, reason, code } => {
                let own_fault = state.blame(kind, reason, code);
                self.last_deopt = Some(out.profile().jit.len());
                let is_lazy =
                    kind.ends_with(b"lazy") && reason.is_none_or(|reason| reason == b"(unknown)");
                let reason = if is_lazy {
                    Some(out.text(v8::LAZY))
                } else {
                    reason.map(|reason| out.text_lossy(reason))
                };
                JitKind::Deopt { tier, reason, site: None, own_fault }
            }
            Entry::Invalidated(reason) => {
                JitKind::Discarded { tier, reason: Some(out.text_lossy(reason)) }
            }
            Entry::Disabled(reason) => {
                JitKind::Excluded { tier: None, reason: Some(out.text_lossy(reason)) }
            }
        };
        out.event(JitEvent::new(None, function, kind));
    }

    /// A new address under a known name is a namesake, unless this entry can only go on from the
    /// last one's state.
    fn function(
        &mut self,
        subject: &Subject<'_>,
        entry: &Entry<'_>,
        out: &mut Builder,
    ) -> FunctionId {
        let name =
            if subject.name.is_empty() { ANONYMOUS.into() } else { subject.name.to_str_lossy() };
        let key = out.text(&name);
        let namesakes = self.by_name.get(&key).copied();
        let mut count = namesakes.map_or(0, |namesakes| namesakes.count);
        let function = if let Some(&known) = self.by_address.get(&(key, subject.address)) {
            known
        } else if let Some(Namesakes { last_seen, .. }) = namesakes
            && self.states.get(&last_seen).is_some_and(|state| state.is_continued_by(entry, count))
        {
            // The collector has moved it.
            last_seen
        } else {
            count += 1;
            let number = if count > 1 { Some(format!("#{count}")) } else { None };
            let symbol = Symbol::new(&name, FunctionKind::Managed);
            out.function(Symbol { signature: number.as_deref(), ..symbol })
        };
        self.by_address.insert((key, subject.address), function);
        self.by_name.insert(key, Namesakes { count, last_seen: function });
        function
    }

    pub(super) fn finish(self, out: &mut Builder) -> Result<()> {
        if !(self.has_opt || self.has_deopt || self.has_baseline) {
            return Err(Error::invalid("no line of V8's trace is here")
                .with_help("`node --trace-opt --trace-deopt app.js > trace.txt` records one"));
        }
        if !self.has_opt {
            let text = "this trace has no optimised compilations; `--trace-opt` records them";
            out.note(Topic::Jit, text);
        } else if !self.has_baseline {
            let text = "this trace has no Sparkplug compilations; `--trace-baseline` records them";
            out.note(Topic::Jit, text);
        }
        if !self.has_deopt {
            let text = "there was no deoptimisation, or `--trace-deopt` was off: the trace does \
                        not say which";
            out.note(Topic::Jit, text);
        }
        let source = out.source();
        source.vm = Some(jitlens_vm::v8::ID);
        source.jit = Some(JitCoverage {
            every_compilation: self.has_opt && self.has_baseline && !self.is_cut,
            failures: self.has_opt,
            deopts: self.has_deopt,
            ..JitCoverage::default()
        });
        Ok(())
    }
}

fn tier_of(name: &[u8], out: &mut Builder) -> TierId {
    let name = name.to_str_lossy().to_lowercase();
    match v8_code::tier_of_target(&name) {
        Some(tier) => out.known_tier(tier),
        None => out.tier(&name, KnownTier::TURBOFAN.rank, TierClass::Optimised),
    }
}

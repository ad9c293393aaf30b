//! V8's `--trace-opt --trace-deopt`, among the program's own output.
//!
//! ```text
//! [completed compiling 0x1a61 <JSFunction total (sfi = 0x2b11)> (target TURBOFAN) - took 0.027, 1.332, 0.057 ms]
//! [bailout (kind: deopt-eager, reason: wrong map): begin. deoptimizing 0x1a61 <JSFunction total (sfi = 0x2b11)>, …]
//! ```
//!
//! There is no clock. A record can start in the middle of a line. TurboFan prints two "completed"
//! lines, so only the one with times counts. The address after `sfi` tells namesakes apart, but the
//! collector can move it.

mod line;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Builder, Error, FunctionId, FunctionKind, LossKind, Result, StrId, Symbol, TierClass, TierId,
    Topic,
};
use jitlens_vm::labels::Labelling;
use jitlens_vm::labels::{ANONYMOUS, KnownTier};
use jitlens_vm::v8;

use crate::input::is_text;
use crate::scan::blocks::{Position, read_lines};
use crate::scan::lines::Line;
use crate::{Confidence, Importer, Input};
use line::{Entry, Record, Subject};

const DAMAGED: &str = "a line of the trace is torn or damaged";

pub(crate) struct V8Trace;

impl Importer for V8Trace {
    fn name(&self) -> &'static str {
        "v8-trace"
    }

    fn title(&self) -> &'static str {
        "a V8 optimisation trace"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        const LONGEST_LINE: usize = 1000;
        // A record that ends its line is not inside a JSON string or a folded stack.
        let is_record = |at: usize| {
            let line = head[at..head.len().min(at + LONGEST_LINE)]
                .lines()
                .next()
                .unwrap_or_default()
                .trim_ascii_end();
            line.ends_with(b"]") && !line.ends_with(b"\"]") && Record::parse(line).is_some()
        };
        Confidence::Likely.when(is_text(head) && line::starts(head).take(100).any(is_record))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut trace = Trace::default();
        read_lines(input, out, |line, place, out| {
            trace.read(line, place, out);
            Ok(())
        })?;
        trace.finish(out)
    }
}

#[derive(Default)]
struct State {
    is_compiling: bool,
    has_code: bool,
    /// The code that the function was last blamed for. Several running calls can each leave it.
    blamed: Option<u64>,
}

#[derive(Default)]
struct Trace {
    by_address: HashMap<(StrId, Option<u64>), FunctionId>,
    /// For each name, how many functions have it, and the one that was last seen.
    by_name: HashMap<StrId, (u32, FunctionId)>,
    states: HashMap<FunctionId, State>,
    /// The index of the deoptimisation whose place may follow.
    last_deopt: Option<usize>,
    has_opt: bool,
    has_deopt: bool,
    has_baseline: bool,
    is_cut: bool,
}

impl Trace {
    fn read(&mut self, line: Line<'_>, place: Position<'_>, out: &mut Builder) {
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
            match Record::parse(text).filter(|_| line.is_ended || text.contains(&b']')) {
                Some(record) => self.record(&record, out),
                None if line.is_ended => out.lose(LossKind::Malformed, DAMAGED, place),
                None => self.is_cut = true,
            }
        }
        if self.is_cut {
            out.lose(LossKind::Cut, "the trace ends inside a line", place);
        }
    }

    fn other(&mut self, text: &[u8], out: &mut Builder) {
        if let Some((position, why)) = line::position(text) {
            let Some(index) = self.last_deopt.take() else { return };
            let (position, why) =
                (position.map(|text| out.text_lossy(text)), why.map(|text| out.text_lossy(text)));
            if let JitKind::Deopt { reason, site, .. } = &mut out.events_mut()[index].kind {
                (*site, *reason) = (position, reason.or(why));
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
            Entry::Started => return state.is_compiling = true,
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
                let is_to_blame = v8::deopt_is_own_fault(
                    &kind.to_str_lossy(),
                    &reason.unwrap_or_default().to_str_lossy(),
                );
                let own_fault = is_to_blame && (code.is_none() || state.blamed != code);
                state.blamed = if is_to_blame { code } else { state.blamed };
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
        let (count, last) =
            self.by_name.get(&key).map_or((0, None), |&(count, last)| (count, Some(last)));
        let has_moved = |last: &FunctionId| {
            self.states.get(last).is_some_and(|state| match entry {
                Entry::Compiled { .. } | Entry::Aborted(_) => state.is_compiling,
                Entry::Deopt { .. } | Entry::Invalidated(_) => state.has_code && count == 1,
                _ => false,
            })
        };
        let known =
            self.by_address.get(&(key, subject.address)).copied().or(last.filter(has_moved));
        let function = known.unwrap_or_else(|| {
            let number = (count > 0).then(|| format!("#{}", count + 1));
            out.function(Symbol {
                signature: number.as_deref(),
                ..Symbol::new(&name, FunctionKind::Managed)
            })
        });
        self.by_address.insert((key, subject.address), function);
        self.by_name.insert(key, (count + u32::from(known.is_none()), function));
        function
    }

    fn finish(self, out: &mut Builder) -> Result<()> {
        if !(self.has_opt || self.has_deopt || self.has_baseline) {
            return Err(Error::invalid("no line of V8's trace is here")
                .with_help("`node --trace-opt --trace-deopt app.js > trace.txt` records one"));
        }
        if !self.has_opt {
            out.note(
                Topic::Jit,
                "this trace has no optimised compilations; `--trace-opt` records them",
            );
        } else if !self.has_baseline {
            out.note(
                Topic::Jit,
                "this trace has no Sparkplug compilations; `--trace-baseline` records them",
            );
        }
        if !self.has_deopt {
            out.note(
                Topic::Jit,
                "there was no deoptimisation, or `--trace-deopt` was off: the trace does not say \
                 which",
            );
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
    match name.as_str() {
        "baseline" => out.known_tier(KnownTier::SPARKPLUG),
        "maglev" => out.known_tier(KnownTier::MAGLEV),
        "turbofan" | "turbofan_js" => out.known_tier(KnownTier::TURBOFAN),
        other => out.tier(other, KnownTier::TURBOFAN.rank, TierClass::Optimised),
    }
}

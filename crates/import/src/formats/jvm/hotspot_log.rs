//! HotSpot's `-XX:+PrintCompilation` and `-Xlog:jit+compilation`, among the program's own output.
//!
//! ```text
//!     454  201 %     3       shop.Cart::total @ 2 (30 bytes)
//!     470  202       4       shop.Cart::price (603 bytes)   made not entrant
//! [0.188s][debug][jit,compilation]    1       3       java.lang.Object::<init> (1 bytes)
//! ```
//!
//! A line says that a compilation starts, and it succeeded unless a later line with its id says
//! `COMPILE SKIPPED`. `-Xlog` never prints those. A line is written in pieces, so other output can
//! tear it.

mod decorators;
mod line;
mod messages;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Builder, Error, FunctionId, FunctionKind, LossKind, Nanos, Result, Signal, Symbol, Topic,
};
use jitlens_vm::hotspot;
use jitlens_vm::jvm::push_dotted;
use jitlens_vm::labels::KnownTier;
use jitlens_vm::labels::Labelling;
use memchr::memmem;

use crate::input::is_text;
use crate::scan::blocks::{Position, read_lines};
use crate::scan::lines::{Line, first_word, lines};
use crate::scan::numbers::{MILLISECOND, integer};
use crate::{Confidence, Importer, Input};
use decorators::{Clock, Decorators};
use line::{Message, Task};
use messages::Messages;

const FULL_LOG: &str = "`-XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation`";

pub(crate) struct HotSpotLog;

impl Importer for HotSpotLog {
    fn name(&self) -> &'static str {
        "hotspot-log"
    }

    fn title(&self) -> &'static str {
        "a HotSpot compilation log"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        const LONGEST_LINE: usize = 1000;
        let is_in_task = |at: usize| {
            let before = &head[at.saturating_sub(LONGEST_LINE)..at];
            let start = at - before.len() + before.rfind_byte(b'\n').map_or(0, |end| end + 1);
            lines(&head[start..head.len().min(at + LONGEST_LINE)]).next().is_some_and(|line| {
                let (decorators, text) = Decorators::split(line.text);
                Task::parse(text).is_some_and(|task| task.is_unmistakable(decorators.is_some()))
            })
        };
        let has = |end: &str| memmem::find_iter(head, end).take(1000).any(is_in_task);
        Confidence::Likely.when(is_text(head) && (has(" bytes)") || has(" (native)")))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut log = Log::default();
        read_lines(input, out, |line, place, out| {
            log.read(line, place, out);
            Ok(())
        })?;
        log.finish(out)
    }
}

/// Which of the two flags printed a line. With both on, every line comes twice.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Printed,
    Xlog,
}

struct Started {
    event: usize,
    style: Style,
}

#[derive(Default)]
struct Log {
    clock: Clock,
    now: Option<Nanos>,
    messages: Messages,
    started: HashMap<u32, Started>,
    retired: HashMap<u32, Style>,
    lowest_id: Option<u32>,
    has_printed: bool,
    has_tiers: bool,
    has_inlining: bool,
    is_cut: bool,
    name: Vec<u8>,
}

impl Log {
    fn read(&mut self, line: Line<'_>, place: Position<'_>, out: &mut Builder) {
        let (decorators, text) = Decorators::split(line.text);
        let time = decorators.as_ref().and_then(|decorators| self.clock.read(decorators, out));
        self.now = time.or(self.now);
        let is_read = match Task::parse(text) {
            // What is missing from an unended line could be the message that changes its meaning.
            Some(task) if !line.is_ended && task.may_be_cut() => false,
            Some(task) => self.task(&task, decorators.is_some(), out),
            None if line::is_inlining(text) => {
                self.has_inlining = true;
                true
            }
            None => {
                let is_cut =
                    !line.is_ended && (decorators.is_some() || line::starts_like_task(text));
                self.other(text, out) || !(is_cut || line::is_part_of_task(text))
            }
        };
        if !is_read && line.is_ended {
            out.lose(LossKind::Malformed, "a compilation's line is torn by other output", place);
        } else if !is_read {
            self.is_cut = true;
            out.lose(LossKind::Cut, "the log ends inside a line", place);
        }
    }

    /// Returns false if the line is only a piece of one.
    fn task(&mut self, task: &Task<'_>, is_decorated: bool, out: &mut Builder) -> bool {
        let lacks_columns =
            task.tier.is_none() && (self.has_tiers || self.has_printed && task.millis.is_none());
        if lacks_columns && !is_decorated && (task.millis.is_none() || task.follows_output) {
            return false;
        }
        let is_printed = task.millis.is_some() || self.has_printed && !is_decorated;
        let style = if is_printed { Style::Printed } else { Style::Xlog };
        self.has_printed |= is_printed;
        self.has_tiers |= task.tier.is_some();
        let before = self.now;
        // Output just before the time can have added digits to it.
        if let Some(millis) = task.millis.filter(|_| !task.follows_output) {
            self.now = Nanos::try_from(millis)
                .ok()
                .and_then(|millis| millis.checked_mul(MILLISECOND))
                .or(self.now);
            self.clock.is_uptime(out);
        }
        let level = task.tier.unwrap_or(if task.is_native { 0 } else { 4 });
        let (tier, function) =
            (out.known_tier(KnownTier::hotspot(level)), self.function(task.method, out));
        let kind = match task.message {
            Message::Freed => return true,
            Message::Skipped(reason) => {
                return self.fail(task.id, reason, Some((function, level)), out);
            }
            Message::NotEntrant(_)
                if self.retired.insert(task.id, style).is_some_and(|seen| seen != style) =>
            {
                return true;
            }
            Message::NotEntrant(reason) => {
                let own_fault = reason
                    .is_none_or(|reason| hotspot::discard_is_own_fault(&reason.to_str_lossy()));
                let (tier, reason) = (Some(tier), reason.map(|reason| out.text_lossy(reason)));
                match level {
                    4 => JitKind::Deopt { tier, reason, site: None, own_fault },
                    _ => JitKind::Discarded { tier, reason },
                }
            }
            Message::None | Message::Other => {
                if let Some(first) = self.started.get(&task.id) {
                    let went_back = before
                        .zip(self.now)
                        .is_some_and(|(before, now)| now < before - 50 * MILLISECOND);
                    if first.style != style {
                        return true;
                    } else if task.id > 2
                        && !went_back
                        && out.profile().jit[first.event].function == Some(function)
                    {
                        // The message that it should have had was torn off, or is of no use.
                        return task.message == Message::Other;
                    }
                    // Another run's log follows.
                    (self.started, self.retired) = Default::default();
                }
                self.started.insert(task.id, Started { event: out.profile().jit.len(), style });
                self.lowest_id = Some(self.lowest_id.map_or(task.id, |lowest| lowest.min(task.id)));
                let (osr, native, bytecode_bytes) =
                    (task.is_osr, task.is_native, task.bytecode_bytes);
                JitKind::Compiled(Compilation {
                    osr,
                    native,
                    bytecode_bytes,
                    ..Compilation::at(tier)
                })
            }
        };
        out.event(JitEvent {
            compile_id: Some(task.id),
            ..JitEvent::new(self.now, Some(function), kind)
        });
        true
    }

    /// Turns the start with this id into a failure. `method` stands in where the log began after
    /// the start.
    fn fail(
        &mut self,
        id: u32,
        reason: &[u8],
        method: Option<(FunctionId, u8)>,
        out: &mut Builder,
    ) -> bool {
        let reason = reason.to_str_lossy();
        let (permanent, reason) = (hotspot::is_permanent_failure(&reason), out.text(&reason));
        let failed = |function, tier| JitEvent {
            compile_id: Some(id),
            ..JitEvent::new(self.now, function, JitKind::Failed { tier, reason, permanent })
        };
        match (self.started.get(&id), method) {
            (Some(started), _) => {
                let event = &mut out.events_mut()[started.event];
                *event = failed(event.function, event.kind.tier());
            }
            (None, Some((function, level))) => {
                let tier = out.known_tier(KnownTier::hotspot(level));
                out.event(failed(Some(function), Some(tier)));
            }
            (None, None) => return false,
        }
        true
    }

    /// Reads a line that is not about one task's method. Returns whether it was of use.
    fn other(&mut self, text: &[u8], out: &mut Builder) -> bool {
        let (word, rest) = first_word(text);
        // Old versions give only the id.
        if let (Some(id), Message::Skipped(reason)) = (integer(word), Message::parse(rest)) {
            return rest.starts_with(b"COMPILE")
                && id.try_into().is_ok_and(|id| self.fail(id, reason, None, out));
        }
        if let Some(end) = line::End::parse(text) {
            let event =
                self.started.get(&end.id).map(|started| &mut out.events_mut()[started.event].kind);
            if let Some(JitKind::Compiled(compilation)) = event {
                compilation.code_bytes = end.code_bytes;
                compilation.took = Some(Nanos::from(end.millis) * MILLISECOND);
            }
            return true;
        }
        if let Some(refusal) = line::NotCompilable::parse(text) {
            let function = Some(self.function(refusal.method, out));
            let tier = refusal.level.map(|level| out.known_tier(KnownTier::hotspot(level)));
            let reason = refusal.reason.map(|reason| out.text_lossy(reason));
            out.event(JitEvent::new(self.now, function, JitKind::Excluded { tier, reason }));
            return true;
        }
        self.messages.read(text, self.now, out)
    }

    /// `pkg.Class::name`, where only method handles' intrinsics go on with a signature.
    fn function(&mut self, method: &[u8], out: &mut Builder) -> FunctionId {
        let (class, name) = method.rsplit_once_str("::").unwrap_or((b"", method));
        let (name, signature) = name.split_at(name.find_byte(b'(').unwrap_or(name.len()));
        self.name.clear();
        for part in [class, b".", name] {
            push_dotted(&mut self.name, part);
        }
        let (name, signature) = (self.name.to_str_lossy(), signature.to_str_lossy());
        out.function(Symbol {
            signature: Some(&signature),
            ..Symbol::new(&name, FunctionKind::Managed)
        })
    }

    fn finish(self, out: &mut Builder) -> Result<()> {
        /// The first few ids can be dropped from the queue unprinted.
        const EARLY_ID: u32 = 10;
        if out.profile().jit.is_empty() {
            return Err(Error::invalid("no line of a HotSpot compilation log is here")
                .with_help("`java -XX:+PrintCompilation … > jit.log` records one"));
        }
        if self.now.is_some() {
            for event in out.events_mut().iter_mut().take_while(|event| event.time.is_none()) {
                event.time = Some(0);
            }
        }
        let is_from_start = self.lowest_id.is_some_and(|id| id <= EARLY_ID);
        if let Some(id) = self.lowest_id.filter(|_| !is_from_start) {
            let remedy = "if `-Xlog` rotated the file, give the other parts too, or record with \
                          `::filecount=0`";
            out.note(Topic::Jit, format!("this log starts at compilation {id}; {remedy}"));
        }
        if !self.has_printed {
            let text =
                "`-Xlog:jit+compilation` never prints failures, so any are counted as successes";
            out.note(Topic::Jit, format!("{text}; `-XX:+PrintCompilation` prints them"));
        }
        if self.has_inlining {
            let text = "`-XX:+PrintInlining` does not say which compilation a line belongs to, so \
                        it is not used";
            out.note_gap(Signal::Inlining, format!("{text}; {FULL_LOG} does"));
        }
        let source = out.source();
        source.vm = Some(jitlens_vm::hotspot::ID);
        let (every_compilation, failures) = (is_from_start && !self.is_cut, self.has_printed);
        // A log that lacks the failures lacks the VM's warnings too.
        if self.has_printed {
            source.signals.push(Signal::CodeCache);
        }
        source.jit = Some(JitCoverage {
            every_compilation,
            failures,
            deopts: true,
            ..JitCoverage::default()
        });
        Ok(())
    }
}

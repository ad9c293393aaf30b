//! Follows the log line by line, and makes events of it.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Builder, Error, FunctionId, FunctionKind, LossKind, Nanos, Result, Signal, Symbol, TierId,
    Topic,
};
use jitlens_vm::hotspot;
use jitlens_vm::jvm::push_dotted;
use jitlens_vm::labels::{KnownTier, Labelling};

use super::decorators::{Clock, Decorators};
use super::line::{self, Message, Task};
use super::messages::Messages;
use crate::scan::blocks::Position;
use crate::scan::lines::{Line, first_word};
use crate::scan::numbers::{MILLISECOND, integer_as};

/// Which of the two flags printed a line. With both on, every line comes twice.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Printed,
    Xlog,
}

struct Started {
    /// The index of its `Compiled` event.
    event: usize,
    style: Style,
}

#[derive(Default)]
pub(super) struct Log {
    clock: Clock,
    now: Option<Nanos>,
    messages: Messages,
    started: HashMap<u32, Started>,
    /// Each compile id that was made not entrant, with the flag that said so last.
    retired: HashMap<u32, Style>,
    lowest_id: Option<u32>,
    has_printed: bool,
    has_tiers: bool,
    has_inlining: bool,
    is_cut: bool,
    /// A buffer for putting names together.
    name: Vec<u8>,
}

impl Log {
    pub(super) fn read(&mut self, line: Line<'_>, place: Position<'_>, out: &mut Builder) {
        let (decorators, text) = Decorators::split(line.text);
        let time = decorators.as_ref().and_then(|decorators| self.clock.read(decorators, out));
        self.now = time.or(self.now);
        let is_read = match Task::parse(text) {
            // What is missing from an unended line could be the message that changes its meaning.
            Some(task) if !line.is_ended && task.may_be_cut() => false,
            Some(task) => self.task(&task, decorators.as_ref(), out),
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
    fn task(
        &mut self,
        task: &Task<'_>,
        decorators: Option<&Decorators>,
        out: &mut Builder,
    ) -> bool {
        if decorators.is_none() && self.is_torn(task) {
            return false;
        }
        let is_printed = task.millis.is_some() || self.has_printed && decorators.is_none();
        let style = if is_printed { Style::Printed } else { Style::Xlog };
        self.has_printed |= is_printed;
        self.has_tiers |= task.tier.is_some();
        let time_before = self.now;
        // Output just before the time can have added digits to it.
        if let Some(millis) = task.millis
            && !task.follows_output
        {
            let time = Nanos::try_from(millis).ok().and_then(|time| time.checked_mul(MILLISECOND));
            self.now = time.or(self.now);
            self.clock.is_uptime(out);
        }
        let tier = out.known_tier(KnownTier::hotspot(task.level()));
        let function = self.function(task.method, out);
        match task.message {
            Message::Freed => {}
            Message::Skipped(reason) => {
                // The log may have begun after the start.
                if !self.fail_started(task.id, reason, out) {
                    let kind = failure(Some(tier), reason, out);
                    out.event(self.event(task.id, Some(function), kind));
                }
            }
            Message::NotEntrant(reason) => {
                let is_repeat =
                    self.retired.insert(task.id, style).is_some_and(|seen| seen != style);
                if !is_repeat {
                    let kind = retirement(task.level(), tier, reason, out);
                    out.event(self.event(task.id, Some(function), kind));
                }
            }
            Message::None | Message::Other => {
                if let Some(first) = self.started.get(&task.id) {
                    if first.style != style {
                        return true;
                    }
                    let is_same_method = out.profile().jit[first.event].function == Some(function);
                    // Every run begins with the same few methods.
                    if is_same_method && task.id > 2 && !self.has_gone_back(time_before) {
                        // The message that it should have had was torn off, or is of no use.
                        return task.message == Message::Other;
                    }
                    // Another run's log follows.
                    self.started.clear();
                    self.retired.clear();
                }
                self.start(task, style, function, tier, out);
            }
        }
        true
    }

    /// Whether an undecorated line lacks columns that the log's other lines have.
    fn is_torn(&self, task: &Task<'_>) -> bool {
        let lacks_columns =
            task.tier.is_none() && (self.has_tiers || self.has_printed && task.millis.is_none());
        lacks_columns && (task.millis.is_none() || task.follows_output)
    }

    /// Threads print a little out of order, so only a long step back counts.
    fn has_gone_back(&self, before: Option<Nanos>) -> bool {
        before.zip(self.now).is_some_and(|(before, now)| now < before - 50 * MILLISECOND)
    }

    fn event(&self, id: u32, function: Option<FunctionId>, kind: JitKind) -> JitEvent {
        JitEvent { compile_id: Some(id), ..JitEvent::new(self.now, function, kind) }
    }

    fn start(
        &mut self,
        task: &Task<'_>,
        style: Style,
        function: FunctionId,
        tier: TierId,
        out: &mut Builder,
    ) {
        self.started.insert(task.id, Started { event: out.profile().jit.len(), style });
        self.lowest_id = Some(self.lowest_id.map_or(task.id, |lowest| lowest.min(task.id)));
        let compilation = Compilation {
            osr: task.is_osr,
            native: task.is_native,
            bytecode_bytes: task.bytecode_bytes,
            ..Compilation::at(tier)
        };
        out.event(self.event(task.id, Some(function), JitKind::Compiled(compilation)));
    }

    /// Turns the start with this id into a failure. Returns false if the log has no such start.
    fn fail_started(&self, id: u32, reason: &[u8], out: &mut Builder) -> bool {
        let Some(started) = self.started.get(&id) else { return false };
        let start = &out.profile().jit[started.event];
        let (function, tier) = (start.function, start.kind.tier());
        let kind = failure(tier, reason, out);
        out.events_mut()[started.event] = self.event(id, function, kind);
        true
    }

    /// Reads a line that is not about one task's method. Returns whether it was of use.
    fn other(&mut self, text: &[u8], out: &mut Builder) -> bool {
        let (word, rest) = first_word(text);
        // Old versions give only the id.
        if let (Some(id), Message::Skipped(reason)) = (integer_as(word), Message::parse(rest)) {
            return rest.starts_with(b"COMPILE") && self.fail_started(id, reason, out);
        }
        if let Some(end) = line::End::parse(text) {
            if let Some(started) = self.started.get(&end.id)
                && let JitKind::Compiled(compilation) = &mut out.events_mut()[started.event].kind
            {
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

    pub(super) fn finish(self, out: &mut Builder) -> Result<()> {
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
        if let Some(id) = self.lowest_id
            && !is_from_start
        {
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
                        it is not used; `-XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation` does";
            out.note_gap(Signal::Inlining, text);
        }
        if !out.profile().runtime.is_empty() {
            out.source().signals.push(Signal::Collections);
        }
        let source = out.source();
        source.vm = Some(hotspot::ID);
        // A log that lacks the failures lacks the VM's warnings too.
        if self.has_printed {
            source.signals.push(Signal::CodeCache);
        }
        source.jit = Some(JitCoverage {
            every_compilation: is_from_start && !self.is_cut,
            failures: self.has_printed,
            deopts: true,
            ..JitCoverage::default()
        });
        Ok(())
    }
}

fn failure(tier: Option<TierId>, reason: &[u8], out: &mut Builder) -> JitKind {
    let reason = reason.to_str_lossy();
    let permanent = hotspot::is_permanent_failure(&reason);
    JitKind::Failed { tier, reason: out.text(&reason), permanent }
}

/// What `made not entrant` means. Below C2, it is mostly that better code has taken over.
fn retirement(level: u8, tier: TierId, reason: Option<&[u8]>, out: &mut Builder) -> JitKind {
    let own_fault =
        reason.is_none_or(|reason| hotspot::discard_is_own_fault(&reason.to_str_lossy()));
    let reason = reason.map(|reason| out.text_lossy(reason));
    if level == 4 {
        JitKind::Deopt { tier: Some(tier), reason, site: None, own_fault }
    } else {
        JitKind::Discarded { tier: Some(tier), reason }
    }
}

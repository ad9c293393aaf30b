//! Follows the traced program: which code each run of instructions is in, and who called it.

use jitlens_model::{Builder, Result, Topic};

use super::calls::Calls;
use super::code_map::{Certainty, CodeMap, HOST_CALL, ObjectId, UNLISTED};
use super::flow::{Exit, Flow};
use super::moves::{Arrival, Moves, returns_to};
use super::scan::Run;
use super::step::Step;

/// The state of the traced program.
#[derive(Default)]
pub(super) struct Machine {
    pub(super) code: CodeMap,
    pub(super) moves: Moves,
    pub(super) calls: Calls,
    /// Of the last run.
    exit: Exit,
}

impl Machine {
    /// Counts a run, whose steps `ahead` starts with. It is all in one piece of code, unless the
    /// listing turns out to disagree part of the way.
    pub(super) fn run(&mut self, run: Run, ahead: &[Step], out: &mut Builder) -> Result<()> {
        let pc = ahead[0].pc;
        let (mut object, mut certainty) = match self.calls.running() {
            Some(running) if pc == self.exit.next => (running, Certainty::Assumed),
            _ => {
                let target = self.target_of_jump(ahead);
                self.calls.jump(self.exit, target, pc, &mut self.code, out)?;
                (target, Certainty::Sure)
            }
        };
        self.exit = run.exit;
        let mut done = 0;
        loop {
            let mut counted = self.code.count(object, &ahead[done..run.length], certainty);
            self.calls.count(counted);
            if counted == 0 && certainty == Certainty::Sure {
                // A patch, such as an aged prologue, has put an instruction between two rows.
                counted = self.code.count(UNLISTED, &ahead[done..=done], certainty);
                self.calls.count_in_callee(UNLISTED, &mut self.code, out)?;
            }
            done += counted;
            if done == run.length {
                return Ok(());
            }
            // The listing disagrees: the code was patched, or something else has taken its place.
            let step = &ahead[done];
            object = match self.code.at(step.pc) {
                Some(id) if self.code.objects[id].agrees_with(step) => id,
                _ => self.moves.find(&ahead[done..], Arrival::Midway, &self.calls, &mut self.code),
            };
            certainty = Certainty::Sure;
            self.calls.replace_running(object, &mut self.code, out)?;
        }
    }

    /// The code that a jump to `ahead[0]` enters. The map is trusted if its listing agrees there,
    /// and nothing suggests that a collection has moved code since it was last checked.
    fn target_of_jump(&mut self, ahead: &[Step]) -> ObjectId {
        let (step, code) = (&ahead[0], &self.code);
        let caller = self.calls.caller_awaiting(step.pc, code);
        let running = self.calls.running().filter(|&id| code.objects[id].holds(step.pc));
        let mapped = caller.or(running).or_else(|| code.at(step.pc));
        if let Some(id) = mapped.filter(|&id| code.objects[id].agrees_with(step)) {
            let is_stray_return = self.exit.flow == Flow::Return && caller.is_none();
            if code.objects[id].checked_at == self.moves.collections
                && !(is_stray_return && self.could_return_to_moved_caller(step.pc))
            {
                return id;
            }
        } else if step.is_host_trap() {
            return HOST_CALL;
        }
        self.moves.find(ahead, Arrival::Jump, &self.calls, &mut self.code)
    }

    fn could_return_to_moved_caller(&self, pc: u64) -> bool {
        returns_to(pc, &self.calls).any(|caller| self.code.objects[caller.id].base != caller.base)
    }

    /// Notes what the trace cannot show.
    pub(super) fn state_limits(&self, out: &mut Builder) {
        let (objects, total) = (&self.code.objects, self.code.clock);
        let listed = &objects[HOST_CALL + 1..];
        let ran: Vec<_> = listed.iter().filter(|object| object.count > 0).collect();
        out.fact("code", format!("{} objects listed, of which {} ran", listed.len(), ran.len()));

        if objects[HOST_CALL].count > 0 {
            let text = "V8's C++ is not traced: a `(host call)`, such as compiling or collecting, \
                        counts as 1 instruction";
            note(text, out);
        }
        let unlisted = objects[UNLISTED].count;
        if unlisted > 0 {
            let text = format!(
                "{unlisted} of {total} instructions ran in code that has no listing; \
                 `--print-all-code` and `--print-builtin-code` list most of it"
            );
            note(&text, out);
        }
        let inferred: u64 = ran.iter().map(|object| object.inferred).sum();
        if inferred > 0 {
            let text = format!(
                "{inferred} of {total} instructions are inferred: their code was moved or copied, \
                 and matched by its mnemonics; `--no-compact-code-space` keeps code from moving"
            );
            note(&text, out);
        }
        if self.moves.has_given_up {
            let text = "the search for moved code reached its limit, so some of that code counts \
                        as unlisted";
            note(text, out);
        }
        if ran.iter().any(|object| object.listing.header.kind == "BYTECODE_HANDLER") {
            let text = "interpreted functions run in bytecode handlers, and the trace cannot tell \
                        which function; `--always-sparkplug` gives each its own code";
            note(text, out);
        }
    }
}

fn note(text: &str, out: &mut Builder) {
    out.note(Topic::Stacks, text);
    out.note(Topic::Code, text);
}

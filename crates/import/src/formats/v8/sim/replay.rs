//! Goes through the trace in order, crediting each instruction to its code and its stack.
//!
//! It stays a fixed number of lines behind the reader, so that what it sees ahead does not depend
//! on the blocks.

use std::collections::VecDeque;

use jitlens_model::{Builder, Result, Topic};

use super::calls::Calls;
use super::code_map::{CodeMap, HOST_CALL, Object, ObjectId, UNLISTED};
use super::flow::{Exit, Flow};
use super::listing::Listing;
use super::moves::{LOOK_AHEAD, Moves, returns_to};
use super::scan::Run;
use super::step::Step;

enum Event {
    Run(Run),
    Listing(Box<Listing>),
    Move { from: u64, to: u64 },
}

#[derive(Default)]
pub(super) struct Replay {
    events: VecDeque<Event>,
    /// Of the runs among `events`.
    steps: Vec<Step>,
    machine: Machine,
}

impl Replay {
    pub(super) fn add_steps(&mut self, steps: &[Step]) {
        self.steps.extend_from_slice(steps);
    }

    #[inline]
    pub(super) fn add_run(&mut self, run: Run) {
        self.events.push_back(Event::Run(run));
    }

    pub(super) fn add_listing(&mut self, listing: Listing) {
        self.events.push_back(Event::Listing(Box::new(listing)));
    }

    pub(super) fn add_move(&mut self, from: u64, to: u64) {
        self.events.push_back(Event::Move { from, to });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.machine.code.clock == 0
    }

    pub(super) fn advance(&mut self, out: &mut Builder) -> Result<()> {
        // In batches, since the lines that are held back are moved each time.
        if self.steps.len() > LOOK_AHEAD * 3 / 2 {
            self.replay_all_but(LOOK_AHEAD + 1, out)
        } else {
            Ok(())
        }
    }

    pub(super) fn finish(mut self, out: &mut Builder) -> Result<()> {
        self.replay_all_but(0, out)?;
        self.machine.calls.publish(out);
        self.machine.code.publish(out);
        self.machine.state_limits(out);
        Ok(())
    }

    fn replay_all_but(&mut self, held_back: usize, out: &mut Builder) -> Result<()> {
        let (machine, mut done) = (&mut self.machine, 0);
        while let Some(event) = self.events.pop_front() {
            let ahead = &mut self.steps[done..];
            match event {
                Event::Run(run) if run.length + held_back > ahead.len() => {
                    self.events.push_front(event);
                    break;
                }
                Event::Run(mut run) => {
                    // Put a delay slot back after its branch.
                    if let Some(&Event::Run(Run { length: 1, exit })) = self.events.front()
                        && exit.has_delay_slot
                        && run.length == 1
                        && ahead[1].pc.wrapping_add(4) == ahead[0].pc
                    {
                        ahead.swap(0, 1);
                        run = Run { length: 2, exit };
                        self.events.pop_front();
                    }
                    machine.run(run, ahead, out)?;
                    done += run.length;
                }
                Event::Listing(listing) => {
                    let id = machine.code.add(*listing);
                    machine.moves.add(id, &mut machine.code);
                }
                Event::Move { from, to } => machine.code.follow_move(from, to),
            }
        }
        self.steps.drain(..done);
        Ok(())
    }
}

/// The state of the traced program.
#[derive(Default)]
struct Machine {
    code: CodeMap,
    moves: Moves,
    calls: Calls,
    /// Of the last run.
    exit: Exit,
}

impl Machine {
    /// `ahead` starts with the run's steps.
    fn run(&mut self, run: Run, ahead: &[Step], out: &mut Builder) -> Result<()> {
        let pc = ahead[0].pc;
        let (mut object, mut is_sure) = match self.calls.running() {
            Some(running) if pc == self.exit.next => (running, false),
            _ => {
                let target = self.target_of_jump(ahead);
                self.calls.jump(self.exit, (target, pc), &mut self.code, out)?;
                (target, true)
            }
        };
        self.exit = run.exit;
        let mut done = 0;
        loop {
            let mut counted = self.code.count(object, &ahead[done..run.length], is_sure);
            self.calls.count(counted);
            if counted == 0 && is_sure {
                // A patch, such as an aged prologue, has put an instruction between two rows.
                counted = self.code.count(UNLISTED, &ahead[done..=done], true);
                self.calls.count_in_callee(UNLISTED, &mut self.code, out)?;
            }
            done += counted;
            if done == run.length {
                return Ok(());
            }
            // The listing disagrees: the code was patched, or something else has taken its place.
            let step = &ahead[done];
            let listed =
                self.code.at(step.pc).filter(|&id| self.code.objects[id].agrees_with(step));
            object = listed.unwrap_or_else(|| {
                self.moves.find(&ahead[done..], true, &self.calls, &mut self.code)
            });
            is_sure = true;
            self.calls.replace_running(object, &mut self.code, out)?;
        }
    }

    fn target_of_jump(&mut self, ahead: &[Step]) -> ObjectId {
        let (step, code) = (&ahead[0], &self.code);
        let caller = self.calls.caller_awaiting(step.pc, code);
        let running = self.calls.running().filter(|&id| code.objects[id].holds(step.pc));
        let listed = caller
            .or(running)
            .or_else(|| code.at(step.pc))
            .filter(|&id| code.objects[id].agrees_with(step));

        let has_caller_moved = || {
            let is_elsewhere = |(id, base): (ObjectId, u64)| code.objects[id].base != base;
            self.exit.flow == Flow::Return
                && caller.is_none()
                && returns_to(step.pc, &self.calls).any(is_elsewhere)
        };
        match listed {
            Some(id)
                if code.objects[id].checked_at == self.moves.collections && !has_caller_moved() =>
            {
                id
            }
            None if step.is_host_trap() => HOST_CALL,
            _ => self.moves.find(ahead, false, &self.calls, &mut self.code),
        }
    }

    fn state_limits(&self, out: &mut Builder) {
        let (objects, total) = (&self.code.objects, self.code.clock);
        let listed = &objects[HOST_CALL + 1..];
        let ran = || listed.iter().filter(|object| object.count > 0);
        out.fact(
            "code",
            format!("{} objects listed, of which {} ran", listed.len(), ran().count()),
        );

        let part = |count: u64| format!("{count} of {total} instructions");
        let is_interpreter = |object: &Object| object.listing.header.kind == "BYTECODE_HANDLER";
        let (unlisted, inferred) =
            (objects[UNLISTED].count, ran().map(|object| object.inferred).sum());
        let limits = [
            (objects[HOST_CALL].count > 0).then(|| {
                "V8's C++ is not traced: a `(host call)`, such as compiling or collecting, counts \
                 as 1 instruction"
                    .to_owned()
            }),
            (unlisted > 0).then(|| {
                let remedy = "`--print-all-code` and `--print-builtin-code` list most of it";
                format!("{} ran in code that has no listing; {remedy}", part(unlisted))
            }),
            (inferred > 0).then(|| {
                let remedy = "`--no-compact-code-space` keeps code from moving";
                let part = part(inferred);
                format!(
                    "{part} are inferred: their code was moved or copied, and matched by its \
                     mnemonics; {remedy}"
                )
            }),
            self.moves.has_given_up.then(|| {
                "the search for moved code reached its limit, so some of that code counts as \
                 unlisted"
                    .to_owned()
            }),
            ran().any(is_interpreter).then(|| {
                "interpreted functions run in bytecode handlers, and the trace cannot tell which \
                 function; `--always-sparkplug` gives each its own code"
                    .to_owned()
            }),
        ];
        for text in limits.into_iter().flatten() {
            out.note(Topic::Stacks, &text);
            out.note(Topic::Code, text);
        }
    }
}

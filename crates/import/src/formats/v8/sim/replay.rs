//! Hands the trace's runs, listings and moves to the machine, in order.
//!
//! To tell which code is running, the machine may have to look at the instructions that come next.
//! So the replay stays a fixed number of lines behind the reader, and what it sees ahead does not
//! depend on where blocks end. Listings wait in the same queue, since one takes effect only at its
//! place in the trace.

use std::collections::VecDeque;

use jitlens_model::{Builder, Result};

use super::listing::Listing;
use super::machine::Machine;
use super::moves::LOOK_AHEAD;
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

    /// Replays events until the next run would leave fewer than `held_back` steps after it.
    fn replay_all_but(&mut self, held_back: usize, out: &mut Builder) -> Result<()> {
        let machine = &mut self.machine;
        let mut done = 0;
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

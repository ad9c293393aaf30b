//! Does work in parallel and merges it in order, so that the result is the same for any number of
//! threads.
//!
//! Every thread does the same: it takes an item, which gives it a number like a ticket in a queue,
//! works on the item, and waits until that number's turn comes to merge it. There is no queue of
//! items, so memory holds one item for each thread at most. An item never changes threads, so it
//! stays in one core's cache, and one thread's reading or unpacking overlaps the others' parsing.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use jitlens_model::Result;

/// Takes, works on and merges items until there are no more, or until the first error in the order
/// of the items.
///
/// Each thread has a state `S` of its own. `take` loads the next item into it, or returns false.
/// `take` and `merge` each run on one thread at a time, and `work` on all at once.
///
/// `threads` is asked only once there is a second item, so small input costs no thread.
pub(crate) fn run<S: Default>(
    threads: impl Fn() -> usize,
    take: impl FnMut(&mut S) -> Result<bool> + Send,
    work: impl Fn(&mut S) + Sync,
    merge: impl FnMut(&mut S) -> Result<()> + Send,
) -> Result<()> {
    run_from(1, threads, take, work, merge)
}

/// Like [`run`], for a few large items: the other threads do not wait for the end of the first.
pub(crate) fn run_at_once<S: Default>(
    threads: usize,
    take: impl FnMut(&mut S) -> Result<bool> + Send,
    work: impl Fn(&mut S) + Sync,
    merge: impl FnMut(&mut S) -> Result<()> + Send,
) -> Result<()> {
    run_from(0, || threads, take, work, merge)
}

fn run_from<S: Default>(
    items_alone: u64,
    threads: impl Fn() -> usize,
    take: impl FnMut(&mut S) -> Result<bool> + Send,
    work: impl Fn(&mut S) + Sync,
    merge: impl FnMut(&mut S) -> Result<()> + Send,
) -> Result<()> {
    let pipeline = Pipeline {
        items_alone,
        intake: Mutex::new(Intake { take, next_number: 0, is_over: false }),
        work,
        outlet: Mutex::new(Outlet { merge, turn: 0, outcome: Ok(()), is_stopped: false }),
        turn_passed: Condvar::new(),
    };
    thread::scope(|scope| {
        pipeline.serve(&|| {
            for _ in 1..threads() {
                // If the system refuses a thread, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, || pipeline.serve(&|| ()));
            }
        });
    });
    pipeline.outlet.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

struct Pipeline<T, W, M> {
    /// How many items the first thread finishes before it starts the others.
    items_alone: u64,
    intake: Mutex<Intake<T>>,
    work: W,
    outlet: Mutex<Outlet<M>>,
    turn_passed: Condvar,
}

struct Intake<T> {
    take: T,
    next_number: u64,
    is_over: bool,
}

struct Outlet<M> {
    merge: M,
    /// The number of the ticket that is to be merged next.
    turn: u64,
    outcome: Result<()>,
    /// An error or a panic has ended the run, so nobody's turn will come.
    is_stopped: bool,
}

/// A place in the order of merging. An error in taking gets one too, so that the items before it
/// are still merged, and an earlier error wins.
struct Ticket {
    number: u64,
    has_item: Result<bool>,
}

impl<T, W, M> Pipeline<T, W, M> {
    /// One thread's whole life.
    fn serve<S: Default>(&self, start_other_threads: &dyn Fn())
    where
        T: FnMut(&mut S) -> Result<bool>,
        W: Fn(&mut S),
        M: FnMut(&mut S) -> Result<()>,
    {
        let _wake_others = OnPanic(|| self.stop());
        let mut state = S::default();
        while let Some(ticket) = self.take(&mut state) {
            if matches!(ticket.has_item, Ok(true)) {
                if ticket.number == self.items_alone {
                    start_other_threads();
                }
                (self.work)(&mut state);
            }
            let Some(mut outlet) = self.wait_for_turn(ticket.number) else { return };
            outlet.outcome = match ticket.has_item {
                Ok(true) => (outlet.merge)(&mut state),
                Ok(false) => Ok(()),
                Err(error) => Err(error),
            };
            outlet.is_stopped = outlet.outcome.is_err();
            outlet.turn += 1;
            drop(outlet);
            self.turn_passed.notify_all();
        }
    }

    /// `None` if the last ticket has been given out.
    fn take<S>(&self, state: &mut S) -> Option<Ticket>
    where
        T: FnMut(&mut S) -> Result<bool>,
    {
        let mut intake = lock(&self.intake);
        if intake.is_over {
            return None;
        }
        let ticket = Ticket { number: intake.next_number, has_item: (intake.take)(state) };
        intake.next_number += 1;
        intake.is_over = !matches!(ticket.has_item, Ok(true));
        Some(ticket)
    }

    /// `None` if the run is stopped first.
    fn wait_for_turn(&self, number: u64) -> Option<MutexGuard<'_, Outlet<M>>> {
        let outlet = self
            .turn_passed
            .wait_while(lock(&self.outlet), |outlet| outlet.turn != number && !outlet.is_stopped)
            .unwrap_or_else(PoisonError::into_inner);
        if outlet.is_stopped { None } else { Some(outlet) }
    }

    fn stop(&self) {
        lock(&self.outlet).is_stopped = true;
        self.turn_passed.notify_all();
    }
}

/// A panic is reported when the threads are joined, so a poisoned lock has nothing to add.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Without this, a bug in one thread would leave the others waiting for its turn.
struct OnPanic<F: Fn()>(F);

impl<F: Fn()> Drop for OnPanic<F> {
    fn drop(&mut self) {
        if thread::panicking() {
            (self.0)();
        }
    }
}

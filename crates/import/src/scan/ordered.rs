//! Does work in parallel and merges it in order, so that the result is the same for any number of
//! threads.
//!
//! Every thread takes an item, works on it, then waits for its turn to merge. An item never changes
//! threads, so it stays in one core's cache, and one thread's reading or unpacking overlaps the
//! others' parsing.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use jitlens_model::Result;

struct Intake<T> {
    take: T,
    next: u64,
    is_over: bool,
}

struct Outlet<M> {
    merge: M,
    turn: u64,
    /// The first error in the order of the items.
    outcome: Result<()>,
    is_stopped: bool,
}

/// `take` loads the next item into a thread's state, or returns false. `take` and `merge` run one
/// at a time.
///
/// `threads` is asked only once there is a second item, so small input costs no thread.
pub(crate) fn run<S: Default>(
    threads: impl Fn() -> usize,
    take: impl FnMut(&mut S) -> Result<bool> + Send,
    work: impl Fn(&mut S) + Sync,
    merge: impl FnMut(&mut S) -> Result<()> + Send,
) -> Result<()> {
    let intake = Mutex::new(Intake { take, next: 0, is_over: false });
    let outlet = Mutex::new(Outlet { merge, turn: 0, outcome: Ok(()), is_stopped: false });
    let turn_passed = Condvar::new();

    let serve = |on_second_item: &mut dyn FnMut()| {
        let _wake_others = OnPanic(|| {
            lock(&outlet).is_stopped = true;
            turn_passed.notify_all();
        });
        let mut state = S::default();
        loop {
            let (number, taken) = {
                let mut intake = lock(&intake);
                if intake.is_over {
                    return;
                }
                let taken = (intake.take)(&mut state);
                intake.is_over = !matches!(taken, Ok(true));
                intake.next += 1;
                (intake.next - 1, taken)
            };
            if matches!(taken, Ok(true)) {
                if number == 1 {
                    on_second_item();
                }
                work(&mut state);
            }
            let waiting = turn_passed
                .wait_while(lock(&outlet), |outlet| outlet.turn != number && !outlet.is_stopped);
            let mut outlet = waiting.unwrap_or_else(PoisonError::into_inner);
            if outlet.is_stopped {
                return;
            }
            outlet.outcome = taken
                .and_then(|has_item| if has_item { (outlet.merge)(&mut state) } else { Ok(()) });
            outlet.is_stopped = outlet.outcome.is_err();
            outlet.turn += 1;
            drop(outlet);
            turn_passed.notify_all();
        }
    };
    thread::scope(|scope| {
        serve(&mut || {
            for _ in 1..threads() {
                // If the system refuses a thread, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, || serve(&mut || ()));
            }
        });
    });
    outlet.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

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

//! The readings of a growing counter, from which its value at a past moment is estimated.

use std::collections::VecDeque;

use jitlens_model::Nanos;

use super::process::LONGEST_JVM_START;

#[derive(Default)]
pub(crate) struct History(VecDeque<Reading>);

#[derive(Clone, Copy)]
struct Reading {
    time: Nanos,
    value: Nanos,
}

impl History {
    /// The counter grew from `before` to `after` between these two times.
    pub(crate) fn add(&mut self, times: std::ops::Range<Nanos>, before: Nanos, after: Nanos) {
        if after != before {
            self.0.push_back(Reading { time: times.start, value: before });
            self.0.push_back(Reading { time: times.end, value: after });
        }
        // Neither a JVM's start nor JFR's end reaches further back.
        self.forget_before(times.end - LONGEST_JVM_START);
    }

    /// From then on, it knows only that moment and later ones.
    fn forget_before(&mut self, time: Nanos) {
        while self.0.get(1).is_some_and(|next| next.time <= time) {
            self.0.pop_front();
        }
    }

    /// Between two readings, it takes the growth to be steady.
    pub(crate) fn at(&self, time: Nanos) -> Nanos {
        let next = self.0.partition_point(|reading| reading.time <= time);
        let Some(before) = self.0.range(..next).next_back() else { return 0 };
        let Some(after) = self.0.get(next) else { return before.value };
        let part = (time - before.time) as f64 / (after.time - before.time) as f64;
        before.value + ((after.value - before.value).max(0) as f64 * part) as Nanos
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgetting_the_past_leaves_the_later_values() {
        let mut history = History::default();
        history.add(0..10, 0, 100);
        history.add(10..20, 100, 100);
        history.add(20..30, 100, 300);
        assert_eq!([5, 15, 25, 99].map(|time| history.at(time)), [50, 100, 200, 300]);
        history.forget_before(15);
        assert_eq!([15, 25, 99].map(|time| history.at(time)), [100, 200, 300]);
        history.forget_before(50);
        assert_eq!((history.0.len(), history.at(50)), (1, 300));
    }
}

//! The readings of a growing counter, from which its value at a past moment is estimated.

use jitlens_model::Nanos;

#[derive(Default)]
pub(crate) struct History(Vec<Reading>);

#[derive(Clone, Copy)]
struct Reading {
    time: Nanos,
    value: Nanos,
}

impl History {
    /// The counter grew from `before` to `after` between these two times.
    pub(crate) fn add(&mut self, times: std::ops::Range<Nanos>, before: Nanos, after: Nanos) {
        if after != before {
            self.0.push(Reading { time: times.start, value: before });
            self.0.push(Reading { time: times.end, value: after });
        }
    }

    /// Between two readings, it takes the growth to be steady.
    pub(crate) fn at(&self, time: Nanos) -> Nanos {
        let next = self.0.partition_point(|reading| reading.time <= time);
        let Some(before) = self.0[..next].last() else { return 0 };
        let Some(after) = self.0.get(next) else { return before.value };
        let part = (time - before.time) as f64 / (after.time - before.time) as f64;
        before.value + ((after.value - before.value).max(0) as f64 * part) as Nanos
    }
}

//! A thread's durations, and the pairing of those that come as a `B` and an `E`.

use foldhash::{HashMap, HashSet};
use jitlens_model::Nanos;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Whole,
    Begin,
    End,
}

pub(super) struct Span {
    pub(super) start: Nanos,
    pub(super) end: Nanos,
    /// This and `detail` index the trace's names.
    pub(super) name: u32,
    pub(super) detail: Option<u32>,
    pub(super) phase: Phase,
}

/// How many of a trace's durations are faulty, by fault.
#[derive(Default)]
pub(super) struct Faults {
    pub(super) unreadable: u64,
    pub(super) never_begun: u64,
    pub(super) never_ended: u64,
    pub(super) outlasting: u64,
}

pub(super) fn last_time(spans: &[Span]) -> Nanos {
    spans.iter().map(|span| span.end).max().unwrap_or(0)
}

/// Gives each `B` the end of its `E`, and removes the `E`s. `spans` are in the file's order.
pub(super) fn pair(spans: &mut Vec<Span>, faults: &mut Faults) {
    let thread_end = last_time(spans);
    let order = in_order_of_time(spans);
    let begun = spans.iter().filter(|span| span.phase == Phase::Begin);
    let mut pairing = Pairing {
        names: begun.map(|span| span.name).collect(),
        spans,
        faults,
        earlier: Vec::new(),
        fresh: Vec::new(),
        by_name: HashMap::default(),
        early_ends: HashMap::default(),
    };
    let mut now = None;
    for index in order {
        let Span { start, phase, .. } = pairing.spans[index];
        if now.replace(start) != Some(start) {
            pairing.move_on();
        }
        if phase == Phase::Begin { pairing.begin(index) } else { pairing.end(index) }
    }
    pairing.move_on();
    while let Some(open) = pairing.earlier.pop() {
        pairing.give_up(open, thread_end);
    }
    spans.retain(|span| span.phase == Phase::Whole && span.end > span.start);
}

/// The indices of the `B`s and `E`s. Those of one moment that stand together in the file keep their
/// order. Of those that stand apart, the ends come first: one event ends as the next begins.
fn in_order_of_time(spans: &[Span]) -> Vec<usize> {
    let halves: Vec<_> = (0..spans.len()).filter(|&at| spans[at].phase != Phase::Whole).collect();
    let mut runs: Vec<_> = halves.chunk_by(|&a, &b| spans[a].start == spans[b].start).collect();
    runs.sort_by_key(|run| (spans[run[0]].start, spans[run[0]].phase == Phase::Begin));
    runs.concat()
}

/// A `B` that has been closed becomes [`Phase::Whole`], and leaves each list when it is next met.
struct Pairing<'a> {
    spans: &'a mut [Span],
    faults: &'a mut Faults,
    /// Those of all `B`s. An `E` with any other name, or none, closes the innermost.
    names: HashSet<u32>,
    /// The `B`s from before the present moment, outermost first.
    earlier: Vec<usize>,
    /// The `B`s of the present moment.
    fresh: Vec<usize>,
    by_name: HashMap<u32, Vec<usize>>,
    /// By name, the `E`s of the present moment whose `B` may still come in it.
    early_ends: HashMap<u32, u64>,
}

impl Pairing<'_> {
    fn move_on(&mut self) {
        self.earlier.append(&mut self.fresh);
        if !self.early_ends.is_empty() {
            self.faults.never_begun += std::mem::take(&mut self.early_ends).values().sum::<u64>();
        }
    }

    fn begin(&mut self, index: usize) {
        let Span { name, start, .. } = self.spans[index];
        if let Some(count @ 1..) = self.early_ends.get_mut(&name) {
            *count -= 1;
            return self.close(index, start);
        }
        self.fresh.push(index);
        self.by_name.entry(name).or_default().push(index);
    }

    fn end(&mut self, index: usize) {
        let Span { name, start: now, .. } = self.spans[index];
        let is_named = self.names.contains(&name);
        let begin = if is_named {
            pop_open(self.by_name.entry(name).or_default(), self.spans)
        } else {
            pop_open(&mut self.fresh, self.spans)
                .or_else(|| pop_open(&mut self.earlier, self.spans))
        };
        let Some(begin) = begin else {
            *self.early_ends.entry(name).or_default() += 1;
            return;
        };
        if is_named && self.spans[begin].start < now {
            while let Some(inner) = self.earlier.pop().filter(|&inner| inner != begin) {
                self.give_up(inner, now);
            }
        }
        self.close(begin, now);
    }

    fn give_up(&mut self, index: usize, end: Nanos) {
        if self.spans[index].phase == Phase::Begin {
            self.faults.never_ended += 1;
            self.close(index, end);
        }
    }

    fn close(&mut self, index: usize, end: Nanos) {
        self.spans[index].end = end;
        self.spans[index].phase = Phase::Whole;
    }
}

fn pop_open(list: &mut Vec<usize>, spans: &[Span]) -> Option<usize> {
    std::iter::from_fn(|| list.pop()).find(|&index| spans[index].phase == Phase::Begin)
}

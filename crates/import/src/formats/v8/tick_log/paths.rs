//! The ticks of a log, with their addresses looked up, and not yet named.
//!
//! What names them comes at the log's end: `jitlens record` adds C++ symbols and line lengths
//! there, and a skipped frame is restored from all the other ticks.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::{Builder, Nanos, StackId};

use super::code::Spot;
use super::code_map::CodeMap;
use super::ticks::Tick;

/// An index into [`Paths::calls`].
pub(super) type CallId = u32;

/// A frame under its callers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub(super) parent: Option<CallId>,
    pub(super) spot: Spot,
}

pub(super) struct PlacedTick {
    pub(super) time: Nanos,
    /// The innermost caller.
    pub(super) call: Option<CallId>,
    /// The callers, in place of `call`, if they were named at once.
    pub(super) stack: Option<StackId>,
    pub(super) leaf: Option<Spot>,
    pub(super) state: u8,
    /// The innermost caller is from the top of the machine's stack, so no frame was skipped.
    pub(super) has_top: bool,
}

#[derive(Default)]
pub(super) struct Paths {
    /// A parent comes before its children.
    pub(super) calls: IndexSet<Call, RandomState>,
    pub(super) ticks: Vec<PlacedTick>,
    /// The log is known to be plain, so callers are named at once, which saves storing them twice.
    pub(super) is_coarse: bool,
    /// The last tick's return addresses, outermost first.
    addresses: Vec<u64>,
    /// The call that each of them ends in.
    path: Vec<Option<CallId>>,
    /// The same as stacks, once the log is known to be plain.
    stack_path: Vec<Option<StackId>>,
}

impl Paths {
    /// `fresh` has the frames that the tick does not share with the one before, innermost first.
    pub(super) fn add(
        &mut self,
        tick: &Tick,
        fresh: &[u64],
        code: &mut CodeMap,
        out: &mut Builder,
    ) {
        self.addresses.truncate(tick.shared);
        self.addresses.extend(fresh.iter().rev());
        let unchanged = if code.take_change() { 0 } else { tick.shared };
        let top = tick.top.and_then(|top| code.find_function(top));
        let mut placed = PlacedTick {
            time: tick.time,
            call: None,
            stack: None,
            leaf: code.find(tick.leaf),
            state: tick.state.try_into().unwrap_or(u8::MAX),
            has_top: top.is_some(),
        };
        if self.is_coarse {
            self.stack_path.truncate(unchanged);
            placed.stack = self.name_callers(top, code, out);
        } else {
            self.path.truncate(unchanged);
            placed.call = self.place_callers(top, code);
        }
        self.ticks.push(placed);
    }

    fn place_callers(&mut self, top: Option<Spot>, code: &mut CodeMap) -> Option<CallId> {
        let mut call = self.path.last().copied().flatten();
        for depth in self.path.len()..self.addresses.len() {
            if let Some(spot) = code.call_at(self.addresses[depth]) {
                call = Some(self.intern(call, spot));
            }
            self.path.push(call);
        }
        let Some(top) = top else { return call };
        Some(self.intern(call, Spot { offset: top.offset.saturating_sub(1), ..top }))
    }

    fn name_callers(
        &mut self,
        top: Option<Spot>,
        code: &mut CodeMap,
        out: &mut Builder,
    ) -> Option<StackId> {
        let mut stack = self.stack_path.last().copied().flatten();
        for &address in &self.addresses[self.stack_path.len()..] {
            if let Some(spot) = code.call_at(address) {
                let frame = code.codes.frame(spot.code, out);
                stack = Some(out.stack(stack, frame));
            }
            self.stack_path.push(stack);
        }
        let Some(top) = top else { return stack };
        let frame = code.codes.frame(top.code, out);
        Some(out.stack(stack, frame))
    }

    /// From now on, callers are named at once or at the end.
    pub(super) fn set_coarse(&mut self, is_coarse: bool) {
        if self.is_coarse != is_coarse {
            self.is_coarse = is_coarse;
            self.path.clear();
            self.stack_path.clear();
        }
    }

    /// How many frames the last tick had.
    pub(super) fn depth(&self) -> usize {
        self.addresses.len()
    }

    pub(super) fn call(&self, id: CallId) -> Call {
        self.calls[id as usize]
    }

    #[inline]
    fn intern(&mut self, parent: Option<CallId>, spot: Spot) -> CallId {
        self.calls.insert_full(Call { parent, spot }).0 as CallId
    }
}

//! The ticks of a log, with their addresses looked up, and not yet named.
//!
//! What names them comes at the log's end: `jitlens record` adds C++ symbols and line lengths
//! there, and a skipped frame is restored from all the other ticks.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::Nanos;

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
    /// Keeps no offsets for callers, which makes for far fewer of them.
    pub(super) is_coarse: bool,
    /// The last tick's return addresses, outermost first.
    addresses: Vec<u64>,
    /// The call that each of them ends in.
    path: Vec<Option<CallId>>,
}

impl Paths {
    /// `fresh` has the frames that the tick does not share with the one before, innermost first.
    pub(super) fn add(&mut self, tick: &Tick, fresh: &[u64], code: &mut CodeMap) {
        self.addresses.truncate(tick.shared);
        self.addresses.extend(fresh.iter().rev());
        self.path.truncate(if code.take_change() { 0 } else { tick.shared });
        let mut call = self.path.last().copied().flatten();
        for depth in self.path.len()..self.addresses.len() {
            if let Some(spot) = code.call_at(self.addresses[depth]) {
                call = Some(self.intern(call, spot));
            }
            self.path.push(call);
        }
        let top = tick.top.and_then(|top| code.find_function(top));
        if let Some(spot) = top {
            call = Some(self.intern(call, Spot { offset: spot.offset.saturating_sub(1), ..spot }));
        }
        self.ticks.push(PlacedTick {
            time: tick.time,
            call,
            leaf: code.find(tick.leaf),
            state: tick.state.try_into().unwrap_or(u8::MAX),
            has_top: top.is_some(),
        });
    }

    /// How many frames the last tick had.
    pub(super) fn depth(&self) -> usize {
        self.addresses.len()
    }

    pub(super) fn call(&self, id: CallId) -> Call {
        self.calls[id as usize]
    }

    #[inline]
    fn intern(&mut self, parent: Option<CallId>, mut spot: Spot) -> CallId {
        if self.is_coarse {
            spot.offset = 0;
        }
        self.calls.insert_full(Call { parent, spot }).0 as CallId
    }
}

//! What each process has at each address, at the moment that the replay has reached.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use jitlens_model::FrameId;

use super::jit_files::BlobId;
use crate::machine::ranges::RangeMap;

/// What an address in a call chain stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Role {
    /// Where a call returns to.
    Caller,
    /// The instruction that caused the sample.
    Leaf,
    /// The instruction after that.
    LeafWithSkid,
}

#[derive(Default)]
pub(super) struct Space {
    /// Indexes of the recording's mappings. A fork shares them until one side changes them.
    pub(super) mappings: Rc<RangeMap<usize>>,
    /// While the kernel carries out an exec, its caller is still in the old program.
    before_exec: Rc<RangeMap<usize>>,
    /// From a jitdump or a log, which have times.
    pub(super) blobs: RangeMap<BlobId>,
    /// From a perf map.
    pub(super) names: RangeMap<BlobId>,
    /// The frames of the addresses that have been named, and those addresses in order.
    frames: HashMap<(u64, Role), FrameId>,
    named: BTreeSet<(u64, Role)>,
}

impl Space {
    #[inline]
    pub(super) fn frame(&self, address: u64, role: Role) -> Option<FrameId> {
        self.frames.get(&(address, role)).copied()
    }

    pub(super) fn remember(&mut self, address: u64, role: Role, frame: FrameId) {
        self.frames.insert((address, role), frame);
        self.named.insert((address, role));
    }

    /// Call it when something else comes to lie there.
    pub(super) fn forget(&mut self, range: &Range<u64>) {
        let keys = (range.start, Role::Caller)..(range.end.max(range.start), Role::Caller);
        while let Some(&key) = self.named.range(keys.clone()).next() {
            self.named.remove(&key);
            self.frames.remove(&key);
        }
    }

    /// Returns how many mappings had to be copied.
    pub(super) fn map(&mut self, range: &Range<u64>, mapping: usize) -> usize {
        let copied = if Rc::strong_count(&self.mappings) > 1 { self.mappings.len() } else { 0 };
        Rc::make_mut(&mut self.mappings).insert(range.clone(), mapping);
        self.forget(range);
        copied
    }

    pub(super) fn exec(&mut self) {
        let old = Rc::clone(&self.mappings);
        self.start_with(Rc::default());
        self.before_exec = old;
    }

    pub(super) fn start_with(&mut self, mappings: Rc<RangeMap<usize>>) {
        self.mappings = mappings;
        self.before_exec = Rc::default();
        self.frames.clear();
        self.named.clear();
    }
}

#[derive(Default)]
pub(super) struct Spaces {
    by_pid: HashMap<u32, Space>,
}

impl Spaces {
    pub(super) fn get(&self, pid: u32) -> Option<&Space> {
        self.by_pid.get(&pid)
    }

    pub(super) fn of(&mut self, pid: u32) -> &mut Space {
        self.by_pid.entry(pid).or_default()
    }

    pub(super) fn mapping_at(&self, pid: u32, address: u64) -> Option<usize> {
        let space = self.get(pid)?;
        space.mappings.get(address).or_else(|| space.before_exec.get(address))
    }

    pub(super) fn blob_at(&self, pid: u32, address: u64) -> Option<BlobId> {
        let space = self.get(pid)?;
        space.blobs.get(address).or_else(|| space.names.get(address))
    }
}

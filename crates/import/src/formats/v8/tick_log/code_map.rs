//! What is at each address, as of the line that is being read.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;

use super::builtins_copy::BuiltinsCopy;
use super::code::{CodeId, Codes, Kind, Spot};

/// Return addresses whose meaning is remembered. Past this many, all are forgotten.
const CACHED_ADDRESSES: usize = 1 << 20;

#[derive(Clone, Copy)]
struct Extent {
    end: u64,
    code: CodeId,
}

/// Ranges that do not overlap, by their starts.
#[derive(Default)]
struct Ranges(BTreeMap<u64, Extent>);

impl Ranges {
    fn find(&self, address: u64) -> Option<Spot> {
        let (start, extent) = self.0.range(..=address).next_back()?;
        if address >= extent.end {
            return None;
        }
        Some(Spot { code: extent.code, offset: (address - start) as u32 })
    }

    /// Takes out one range that overlaps `range`, if there is any.
    fn take_overlap(&mut self, range: &Range<u64>) -> Option<Range<u64>> {
        let (&start, &Extent { end, .. }) = self.0.range(..range.end).next_back()?;
        if end <= range.start {
            return None;
        }
        self.0.remove(&start);
        Some(start..end)
    }
}

#[derive(Default)]
pub(super) struct CodeMap {
    pub(super) codes: Codes,
    generated: Ranges,
    /// Apart from generated code, as builtins lie inside the VM's own library.
    libraries: Ranges,
    pub(super) builtins_copy: BuiltinsCopy,
    cache: HashMap<u64, Option<Spot>>,
    /// The cache's keys, in order, so that a change forgets only what it touches.
    cached: BTreeSet<u64>,
    has_changed: bool,
}

impl CodeMap {
    /// Evicts whatever the new code overlaps: V8 does not log the death of code.
    pub(super) fn place(&mut self, code: CodeId, start: u64, size: u64) {
        let range = start..start.saturating_add(size);
        if range.is_empty() {
            return;
        }
        while let Some(evicted) = self.generated.take_overlap(&range) {
            self.forget(evicted);
        }
        self.generated.0.insert(start, Extent { end: range.end, code });
        self.forget(range);
    }

    /// A library is listed once for each of its mappings, and those overlap.
    pub(super) fn add_library(&mut self, listed: Range<u64>, path: &[u8]) {
        if listed.is_empty() {
            return;
        }
        let known = self.libraries.find(listed.start);
        let is_repeat = known.is_some_and(|known| *self.codes[known.code].name == *path);
        let mut range = listed.clone();
        while let Some(old) = self.libraries.take_overlap(&listed) {
            if is_repeat && old.contains(&listed.start) {
                range = old.start..old.end.max(listed.end);
            }
            self.forget(old);
        }
        let code = self.codes.add(Kind::Library { start: range.start }, path.into());
        self.libraries.0.insert(range.start, Extent { end: range.end, code });
        self.forget(range);
    }

    /// A move of code that the log never named is harmless.
    pub(super) fn relocate(&mut self, from: u64, to: u64) {
        if let Some(&Extent { end, code }) = self.generated.0.get(&from) {
            self.remove(from);
            self.place(code, to, end - from);
        }
    }

    pub(super) fn remove(&mut self, start: u64) {
        if let Some(extent) = self.generated.0.remove(&start) {
            self.forget(start..extent.end);
        }
    }

    fn forget(&mut self, range: Range<u64>) {
        while let Some(&address) = self.cached.range(range.clone()).next() {
            self.cached.remove(&address);
            self.cache.remove(&address);
            self.has_changed = true;
        }
    }

    /// Whether [`Self::call_at`] may now give another answer than before, since this was last
    /// asked.
    pub(super) fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    pub(super) fn find(&self, address: u64) -> Option<Spot> {
        let named = self.generated.find(address).or_else(|| self.libraries.find(address));
        named.or_else(|| self.generated.find(self.builtins_copy.original(address)?))
    }

    /// Like [`Self::find`], but only in the code of JavaScript functions.
    pub(super) fn find_function(&self, address: u64) -> Option<Spot> {
        self.generated.find(address).filter(|spot| self.codes[spot.code].is_function())
    }

    /// The call that a frame's address stands for. The same few come again and again.
    #[inline]
    pub(super) fn call_at(&mut self, address: u64) -> Option<Spot> {
        if let Some(&call) = self.cache.get(&address) {
            return call;
        }
        if self.cache.len() >= CACHED_ADDRESSES {
            self.cache.clear();
            self.cached.clear();
            self.has_changed = true;
        }
        let mut call = self.find(address);
        // Machine code returns to the instruction after the call. The interpreter stays at it.
        // An address in a library is the start of the C++ function that JavaScript called.
        if let Some(call) = &mut call
            && self.codes[call.code].is_machine_code()
            && !self.codes[call.code].is_library()
        {
            call.offset = call.offset.saturating_sub(1);
        }
        self.cache.insert(address, call);
        self.cached.insert(address);
        call
    }
}

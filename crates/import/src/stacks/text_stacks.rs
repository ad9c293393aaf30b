//! Builds stacks from text on many threads, with the same ids as on one.
//!
//! While parsing, a thread names frames by its own numbers and notes only how each stack differs
//! from the one before. The merge replays those notes, and asks the format to describe a frame the
//! first time that one is used.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use jitlens_model::{Builder, Error, FrameId, NO_STACK, Result, StackId, limits};

/// Maps byte strings to values, with all keys in one buffer.
pub(crate) struct ByteMap<V> {
    keys: Vec<u8>,
    entries: HashTable<(Range<usize>, V)>,
    hasher: foldhash::fast::RandomState,
}

impl<V> Default for ByteMap<V> {
    fn default() -> Self {
        Self { keys: Vec::new(), entries: HashTable::new(), hasher: Default::default() }
    }
}

impl<V: Copy> ByteMap<V> {
    const CACHE_BYTES: usize = 16 << 20;

    /// The value of `key`. `make` supplies it the first time, and is told where the key is kept.
    #[inline]
    fn get_or_keep(&mut self, key: &[u8], make: impl FnOnce(Range<usize>) -> V) -> V {
        let hash = self.hasher.hash_one(key);
        if let Some((_, value)) =
            self.entries.find(hash, |(range, _)| self.keys[range.clone()] == *key)
        {
            return *value;
        }
        let range = self.keys.len()..self.keys.len() + key.len();
        self.keys.extend_from_slice(key);
        let value = make(range.clone());
        self.entries.insert_unique(hash, (range, value), |(range, _)| {
            self.hasher.hash_one(&self.keys[range.clone()])
        });
        value
    }

    /// Remembers what `compute` gives for `key`, so that a repeated line costs one hash. Forgets
    /// all when full.
    #[inline]
    pub(crate) fn cached(&mut self, key: &[u8], compute: impl FnOnce() -> V) -> V {
        if self.keys.len() > Self::CACHE_BYTES {
            self.keys.clear();
            self.entries.clear();
        }
        self.get_or_keep(key, |_| compute())
    }
}

/// One thread's number for a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LocalFrame(u32);

#[derive(Default)]
pub(crate) struct TextStacks {
    numbers: ByteMap<LocalFrame>,
    /// Each frame's key, and its id once it has been described.
    frames: Vec<(Range<usize>, Option<FrameId>)>,
    /// The last stack pushed, root first.
    last: Vec<LocalFrame>,
    /// For each stack not yet replayed: how many frames it shares with the one before, and its
    /// depth.
    steps: VecDeque<(usize, usize)>,
    /// Their other frames.
    fresh: VecDeque<LocalFrame>,
    /// The last stack replayed, and its prefixes.
    path: Vec<StackId>,
}

impl TextStacks {
    /// `key` is any text from which the format can later describe the frame.
    #[inline]
    pub(crate) fn frame(&mut self, key: &[u8]) -> LocalFrame {
        self.numbers.get_or_keep(key, |range| {
            self.frames.push((range, None));
            LocalFrame(self.frames.len() as u32 - 1)
        })
    }

    pub(crate) fn key(&self, frame: LocalFrame) -> &[u8] {
        &self.numbers.keys[self.frames[frame.0 as usize].0.clone()]
    }

    /// Adds a stack, root first.
    pub(crate) fn push(&mut self, frames: impl Iterator<Item = LocalFrame> + Clone) {
        let shared = frames.clone().zip(&self.last).take_while(|(new, old)| new == *old).count();
        self.last.truncate(shared);
        self.last.extend(frames.skip(shared));
        self.fresh.extend(&self.last[shared..]);
        self.steps.push_back((shared, self.last.len()));
    }

    /// Interns the oldest stack that has been pushed and not yet replayed.
    pub(crate) fn replay(
        &mut self,
        out: &mut Builder,
        mut describe: impl FnMut(&[u8], &mut Builder) -> FrameId,
    ) -> Result<StackId> {
        let (shared, depth) =
            self.steps.pop_front().expect("each stack is pushed before it is replayed");
        if depth > limits::STACK_DEPTH {
            return Err(Error::too_deep());
        }
        self.path.truncate(shared);
        for local in self.fresh.drain(..depth - shared) {
            let (key, id) = &mut self.frames[local.0 as usize];
            let frame = *id.get_or_insert_with(|| describe(&self.numbers.keys[key.clone()], out));
            self.path.push(out.stack(self.path.last().copied(), frame));
        }
        Ok(self.path.last().copied().unwrap_or_else(|| out.label_stack(NO_STACK)))
    }
}

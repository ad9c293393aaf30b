//! A hash map for the text of frames and lines, which allocates nothing for each key.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;

/// Where a [`ByteMap`] keeps a key.
pub(crate) type KeyRange = Range<usize>;

/// Maps byte strings to values, with all keys in one buffer.
///
/// Use one either as a table, through [`ByteMap::get_or_keep`], or as a cache, through
/// [`ByteMap::cached`]. A cache forgets its keys, which would spoil the table's ranges.
pub(crate) struct ByteMap<V> {
    keys: Vec<u8>,
    entries: HashTable<(KeyRange, V)>,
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
    pub(crate) fn get_or_keep(&mut self, key: &[u8], make: impl FnOnce(KeyRange) -> V) -> V {
        let hash = self.hasher.hash_one(key);
        let found = self.entries.find(hash, |(range, _)| self.keys[range.clone()] == *key);
        if let Some((_, value)) = found {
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

    #[inline]
    pub(crate) fn key(&self, range: &KeyRange) -> &[u8] {
        &self.keys[range.clone()]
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

//! Finds a node by its id.

use foldhash::HashMap;

/// V8 counts its nodes from 1, so nearly all ids fit in a list. That is several times as fast as a
/// map once there are too many for the processor's cache.
pub(super) struct NodeIds {
    small: Vec<Option<u32>>,
    others: HashMap<i64, u32>,
    /// How many nodes had the id of an earlier one, and replaced it.
    pub(super) repeats: usize,
}

impl NodeIds {
    /// `ids` has the id of each of so many nodes.
    pub(super) fn new(count: usize, ids: impl Iterator<Item = i64>) -> Self {
        let mut found =
            Self { small: vec![None; count + 1], others: HashMap::default(), repeats: 0 };
        for (index, id) in (0..).zip(ids) {
            let earlier = match usize::try_from(id).ok().and_then(|id| found.small.get_mut(id)) {
                Some(slot) => slot.replace(index),
                None => found.others.insert(id, index),
            };
            found.repeats += usize::from(earlier.is_some());
        }
        found
    }

    #[inline]
    pub(super) fn index_of(&self, id: i64) -> Option<usize> {
        let index = match usize::try_from(id).ok().and_then(|id| self.small.get(id)) {
            Some(&slot) => slot,
            None => self.others.get(&id).copied(),
        };
        index.map(|index| index as usize)
    }
}

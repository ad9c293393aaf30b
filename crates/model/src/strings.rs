//! Interned text.

use std::hash::BuildHasher;
use std::ops::Index;

use hashbrown::HashTable;

use crate::{Id, StrId};

/// Every string of a profile, end to end in one buffer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|index| &self[StrId::new(index)])
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn push(&mut self, text: &str) -> StrId {
        self.text.push_str(text);
        self.ends.push(self.text.len());
        StrId::new(self.ends.len() - 1)
    }
}

impl Index<StrId> for Strings {
    type Output = str;

    #[inline]
    fn index(&self, id: StrId) -> &str {
        let start = id.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[id.index()]]
    }
}

#[derive(Default)]
pub(crate) struct StringLookup {
    /// Half of the hash stays beside the id, so that growing the table reads no text.
    entries: HashTable<(u32, StrId)>,
    hasher: foldhash::fast::RandomState,
}

impl StringLookup {
    pub(crate) fn intern(&mut self, strings: &mut Strings, text: &str) -> StrId {
        let widen = |half: u32| u64::from(half) << 32 | u64::from(half);
        let half = self.hasher.hash_one(text) as u32;
        if let Some(&(_, id)) = self.entries.find(widen(half), |&(other, id)| other == half && &strings[id] == text) {
            return id;
        }
        let id = strings.push(text);
        self.entries.insert_unique(widen(half), (half, id), |&(half, _)| widen(half));
        id
    }
}

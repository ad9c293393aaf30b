//! Finds a column's rows by value, so that each is stored once.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;

use crate::{Column, Frame, Function, Id, Sample, Stack, Thread, Tier};

/// A row that belongs to a row of another table. Most owners have just one: a name has one
/// function, a function one frame, a stack one callee. That one is found by its owner's number,
/// with no hashing and few cache misses.
pub(crate) trait Owned: Hash + Eq {
    fn owner(&self) -> usize;
}

impl Owned for Function {
    fn owner(&self) -> usize {
        self.name.index()
    }
}

impl Owned for Frame {
    fn owner(&self) -> usize {
        self.function.index()
    }
}

impl Owned for Stack {
    fn owner(&self) -> usize {
        self.parent.map_or(0, |parent| parent.index() + 1)
    }
}

impl Owned for Sample {
    fn owner(&self) -> usize {
        self.stack.index()
    }
}

impl Owned for Tier {
    fn owner(&self) -> usize {
        self.rank.into()
    }
}

impl Owned for Thread {
    fn owner(&self) -> usize {
        0
    }
}

pub(crate) struct Lookup<I> {
    first_of_owner: Vec<Option<I>>,
    others: HashIndex<I>,
}

impl<I> Default for Lookup<I> {
    fn default() -> Self {
        Self { first_of_owner: Vec::new(), others: HashIndex::default() }
    }
}

impl<I: Id> Lookup<I> {
    #[inline]
    pub(crate) fn intern<T: Owned>(&mut self, column: &mut Column<I, T>, row: T) -> I {
        self.intern_among(column.rows_mut(), row)
    }

    /// Only rows that were added through this lookup are found.
    #[inline]
    pub(crate) fn intern_among<T: Owned>(&mut self, rows: &mut Vec<T>, row: T) -> I {
        let owner = row.owner();
        if owner >= self.first_of_owner.len() {
            self.first_of_owner.resize(owner + 1, None);
        }
        let next = I::new(rows.len());
        match self.first_of_owner[owner] {
            Some(first) if rows[first.index()] == row => return first,
            Some(_) => match self.others.find(&row, |id| rows[id.index()] == row) {
                Ok(id) => return id,
                Err(hash) => _ = self.others.insert(hash, next),
            },
            None => self.first_of_owner[owner] = Some(next),
        }
        rows.push(row);
        next
    }
}

/// Ids by the hash of their rows. Half of the hash stays beside the id, so that growing the table
/// reads no row.
pub(crate) struct HashIndex<I> {
    entries: HashTable<(u32, I)>,
    hasher: foldhash::fast::RandomState,
}

impl<I> Default for HashIndex<I> {
    fn default() -> Self {
        Self { entries: HashTable::new(), hasher: Default::default() }
    }
}

impl<I: Id> HashIndex<I> {
    /// The row's id, or the hash to insert it with.
    #[inline]
    pub(crate) fn find(&self, row: impl Hash, is_row: impl Fn(I) -> bool) -> Result<I, u32> {
        let hash = self.hasher.hash_one(row) as u32;
        self.entries
            .find(widen(hash), |&(other, id)| other == hash && is_row(id))
            .map(|&(_, id)| id)
            .ok_or(hash)
    }

    pub(crate) fn insert(&mut self, hash: u32, id: I) -> I {
        self.entries.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
        id
    }
}

/// The table takes bits from both ends of a hash.
fn widen(half: u32) -> u64 {
    u64::from(half) << 32 | u64::from(half)
}

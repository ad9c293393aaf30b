//! The distinct call chains, as the kernel wrote them: leaf first, with marks between contexts.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// The addresses after this mark are the kernel's.
pub(in super::super) const KERNEL_CONTEXT: u64 = -128_i64 as u64;
pub(in super::super) const USER_CONTEXT: u64 = -512_i64 as u64;

/// Whether a word of a chain is a mark, and not an address.
#[inline]
pub(in super::super) fn is_context(word: u64) -> bool {
    word >= -4095_i64 as u64
}

#[derive(Default)]
pub(in super::super) struct Chains {
    /// Each chain, after its length. A chain's number is where that is.
    words: Vec<u64>,
    numbers: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl Chains {
    pub(super) fn add(&mut self, chain: &[u64]) -> u32 {
        // Half of the hash stays beside the number, so that growing the table reads no chain.
        let half = self.hasher.hash_one(chain) as u32;
        let whole = |half: u32| u64::from(half) << 32 | u64::from(half);
        let is_same = |&(other, number): &(u32, u32)| other == half && self.get(number) == chain;
        if let Some(&(_, number)) = self.numbers.find(whole(half), is_same) {
            return number;
        }
        let number = self.words.len() as u32;
        self.words.push(chain.len() as u64);
        self.words.extend_from_slice(chain);
        self.numbers.insert_unique(whole(half), (half, number), |&(half, _)| whole(half));
        number
    }

    pub(in super::super) fn get(&self, number: u32) -> &[u64] {
        let start = number as usize;
        &self.words[start + 1..][..self.words[start] as usize]
    }

    pub(super) fn addresses(&self) -> usize {
        self.words.len()
    }
}

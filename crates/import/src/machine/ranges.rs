//! What lies at each address, where later things are laid over earlier ones.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Default)]
pub(crate) struct RangeMap<T> {
    /// By their start. No two overlap.
    pieces: BTreeMap<u64, Piece<T>>,
}

#[derive(Clone, Copy)]
struct Piece<T> {
    end: u64,
    value: T,
}

impl<T: Copy> RangeMap<T> {
    pub(crate) fn get(&self, address: u64) -> Option<T> {
        let (_, piece) = self.pieces.range(..=address).next_back()?;
        (address < piece.end).then_some(piece.value)
    }

    pub(crate) fn overlaps(&self, range: &Range<u64>) -> bool {
        self.pieces.range(..range.end).next_back().is_some_and(|(_, it)| it.end > range.start)
    }

    /// What the range covers only in part keeps the rest.
    pub(crate) fn insert(&mut self, range: Range<u64>, value: T) {
        if range.is_empty() {
            return;
        }
        self.split_at(range.start);
        self.split_at(range.end);
        while let Some((&start, _)) = self.pieces.range(range.clone()).next() {
            self.pieces.remove(&start);
        }
        self.pieces.insert(range.start, Piece { end: range.end, value });
    }

    fn split_at(&mut self, address: u64) {
        if let Some((_, piece)) = self.pieces.range_mut(..address).next_back()
            && piece.end > address
        {
            let tail = *piece;
            piece.end = address;
            self.pieces.insert(address, tail);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.pieces.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_range_hides_only_what_it_covers() {
        let mut map = RangeMap::default();
        map.insert(10..50, 'a');
        map.insert(20..30, 'b');
        map.insert(25..40, 'c');
        let found = [9, 10, 24, 25, 39, 40, 50].map(|address| map.get(address).unwrap_or('-'));
        assert_eq!(found, ['-', 'a', 'b', 'c', 'c', 'a', '-']);
        assert!(map.overlaps(&(49..60)) && !map.overlaps(&(50..60)));
    }
}

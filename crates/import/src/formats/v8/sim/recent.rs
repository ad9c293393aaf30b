//! The trace lines that were parsed lately. A program runs in loops, so most lines have been seen.

use super::step::{Shape, Step, TraceLine};
use crate::scan::words::{decimal_word, eight_bytes};

/// A line's address, encoding and mnemonic are within this many bytes of its number.
const KEY_BYTES: usize = 48;
/// Enough for the hot code of a benchmark, in about a megabyte.
const SLOTS: usize = 16384;

#[derive(Clone, Copy)]
struct Key {
    words: [u64; KEY_BYTES / 8],
    length: u8,
    follows_number: bool,
}

#[derive(Clone, Copy)]
struct Parsed {
    key: Key,
    step: Step,
    shape: Shape,
    size: u8,
    /// Where the mnemonic starts among the key's bytes.
    text_start: u8,
}

pub(super) struct RecentLines(Vec<Option<Parsed>>);

impl Default for RecentLines {
    fn default() -> Self {
        Self(vec![None; SLOTS])
    }
}

impl RecentLines {
    /// The same as [`TraceLine::parse`].
    #[inline(always)]
    pub(super) fn parse<'a>(&mut self, line: &'a [u8]) -> Option<TraceLine<'a>> {
        if line.starts_with(b"# ") {
            return None;
        }
        let rest = after_number(line);
        let key = Key::new(rest, rest.len() < line.len());
        let slot = &mut self.0[key.slot()];
        if let Some(seen) = slot
            && seen.key.is(&key)
        {
            let Parsed { step, shape, size, text_start, .. } = *seen;
            return Some(TraceLine { step, shape, size, text: &rest[text_start.into()..] });
        }
        let traced = TraceLine::parse(line)?;
        let TraceLine { step, shape, size, text } = traced;
        let text_start = rest.len() - text.len();
        // The key must hold all that the parser looked at.
        if rest.len() < KEY_BYTES || text_start + 8 <= KEY_BYTES {
            *slot = Some(Parsed { key, step, shape, size, text_start: text_start as u8 });
        }
        Some(traced)
    }
}

/// The line without its number, which is all that differs when an instruction runs again.
#[inline(always)]
fn after_number(line: &[u8]) -> &[u8] {
    match decimal_word(eight_bytes(line)).1 {
        ..5 => line,
        8 => &line[8 + decimal_word(eight_bytes(&line[8..])).1..],
        digits => &line[digits..],
    }
}

impl Key {
    #[inline(always)]
    fn new(text: &[u8], follows_number: bool) -> Self {
        let length = text.len().min(KEY_BYTES);
        let mut words = [0; KEY_BYTES / 8];
        for (index, word) in words.iter_mut().enumerate() {
            // A word that would pass the end is taken from just before it.
            *word = eight_bytes(&text[(8 * index).min(length.saturating_sub(8))..]);
        }
        Self { words, length: length as u8, follows_number }
    }

    /// `==` would call `memcmp`, which is slower for so few bytes.
    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        let differing = self.words.iter().zip(other.words).fold(0, |bits, (a, b)| bits | a ^ b);
        differing == 0 && (self.length, self.follows_number) == (other.length, other.follows_number)
    }

    /// The first three words hold the address.
    #[inline(always)]
    fn slot(&self) -> usize {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, word: &u64| (hash.rotate_left(26) ^ word).wrapping_mul(MIXER);
        (self.words[..3].iter().fold(0, mix) >> (64 - SLOTS.ilog2())) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_was_seen_reads_as_it_does_afresh() {
        let lines = [
            "00141  b6c980610a  07f7           bcr 0xf,r7",
            "1234567890  b6c980610a  07f7           bcr 0xf,r7",
            "  b6c980610a  07f7           bcr 0xf,r7",
            "00142  b6c980610a  07f7           bcr",
            "00142  b6c980610a  07f7",
            "00142  b6c980610a  07f7                              first",
            "00143  b6c980610a  07f7                              second",
            "  0x7f3a10004058      00008067       ret            0001 (1)",
            "  0x7f3a10004058      00008067       ret            0002 (2)",
            "00144  0x7f3a10004058      00008067       ret            0002 (2)",
            "",
        ];
        let parts = |it: TraceLine<'static>| (it.step.pc, it.step.mnemonic, it.size, it.text);
        let mut recent = RecentLines::default();
        for line in lines.iter().chain(&lines).map(|line| line.as_bytes()) {
            assert_eq!(recent.parse(line).map(parts), TraceLine::parse(line).map(parts));
        }
    }
}

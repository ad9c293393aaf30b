//! Reads the numbers of `tick` lines, which are nearly all of a log.

use std::ops::Range;

use jitlens_model::Nanos;
use memchr::{memchr, memchr_iter};

use super::fields::{microseconds, next_field};
use crate::scan::numbers::{hex, integer};
use crate::scan::words::hex_word;

pub(super) struct Tick {
    pub(super) time: Nanos,
    pub(super) leaf: u64,
    /// The top of the machine's stack, which is a caller if it points into JavaScript code.
    pub(super) top: Option<u64>,
    pub(super) state: u64,
    /// V8 dropped ticks before this one.
    pub(super) follows_overflow: bool,
    /// How many outer frames it has in common with the tick before.
    pub(super) shared: usize,
    /// Where its other frames are among the block's addresses, innermost first.
    pub(super) fresh: Range<usize>,
}

#[derive(Default)]
pub(super) struct TickParser<'a> {
    /// The frames of the last tick, each with the comma before it.
    last: &'a [u8],
}

impl<'a> TickParser<'a> {
    /// Reads `PC,TIME,EXTERNAL,TOS,STATE[,overflow][,FRAME]…`.
    pub(super) fn parse(&mut self, fields: &'a [u8], addresses: &mut Vec<u64>) -> Option<Tick> {
        let mut rest = fields;
        let pc = hex(next_field(&mut rest))?;
        let time = microseconds(next_field(&mut rest))?;
        let is_external = integer(next_field(&mut rest))? == 1;
        let top = hex(next_field(&mut rest))?;
        let (state, frames) = rest.split_at(memchr(b',', rest).unwrap_or(rest.len()));
        let state = integer(state)?;
        let after_overflow = frames.strip_prefix(b",overflow");
        let frames = after_overflow.unwrap_or(frames);

        let common = frames.len() - common_suffix(frames, self.last);
        let (mut fresh, shared) =
            frames.split_at(memchr(b',', &frames[common..]).map_or(frames.len(), |at| common + at));
        let start = addresses.len();
        let (mut address, mut is_relative) = (pc, false);
        while let [b',', field @ ..] = fresh {
            let (sign, digits) = match field {
                [sign @ (b'+' | b'-'), distance @ ..] => (Some(*sign), distance),
                _ => (None, field),
            };
            let digits = digits.strip_prefix(b"0x").unwrap_or(digits);
            let (number, length) = hex_word(digits);
            fresh = &digits[length..];
            if length == 0 || !matches!(fresh, [] | [b',', ..]) {
                return None;
            }
            is_relative |= sign.is_some();
            address = match sign {
                None => number,
                Some(b'+') => address.wrapping_add(number),
                Some(_) => address.wrapping_sub(number),
            };
            addresses.push(address);
        }
        // Old versions write distances, and then equal text is not an equal frame.
        self.last = if is_relative { &[] } else { frames };
        Some(Tick {
            time,
            // In a native callback the program counter is somewhere below it, and `top` is the
            // callback.
            leaf: if is_external { top } else { pc },
            top: (!is_external && top != 0).then_some(top),
            state,
            follows_overflow: after_overflow.is_some(),
            shared: memchr_iter(b',', shared).count(),
            fresh: start..addresses.len(),
        })
    }
}

fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    const STRIDE: usize = 32;
    let strides = a.as_rchunks::<STRIDE>().1.iter().rev().zip(b.as_rchunks().1.iter().rev());
    let equal = strides.take_while(|(a, b)| a == b).count() * STRIDE;
    equal
        + a.iter()
            .rev()
            .skip(equal)
            .zip(b.iter().rev().skip(equal))
            .take_while(|(a, b)| a == b)
            .count()
}

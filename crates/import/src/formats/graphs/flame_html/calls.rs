//! The script's calls, one for each frame, and the pool of names that they refer to.

use bstr::ByteSlice;

use crate::scan::numbers::integer;

/// One frame. Its position and width are counts.
pub(super) struct Call<'a> {
    pub(super) level: usize,
    pub(super) left: u64,
    pub(super) width: u64,
    /// The number of its frame type.
    pub(super) kind: usize,
    pub(super) name: &'a [u8],
    /// The parts of the width that were inlined, compiled by C1 and interpreted.
    pub(super) tier_widths: Option<[u64; 3]>,
}

#[derive(Default)]
pub(super) struct Calls {
    /// Bytes, since a shared prefix can end inside a character.
    pool: Vec<Vec<u8>>,
    /// The last name of version 2.
    name: Vec<u8>,
    /// Of the frame before.
    level: u64,
    left: u64,
    width: u64,
}

impl Calls {
    pub(super) fn are_relative(&self) -> bool {
        !self.pool.is_empty()
    }

    /// After the first entry, each starts with a character that says how much it shares with the
    /// one before.
    pub(super) fn add_to_pool(&mut self, line: &[u8]) -> Option<()> {
        let quoted = line.strip_suffix(b",").unwrap_or(line);
        let mut name = unescape(quoted.strip_prefix(b"'")?.strip_suffix(b"'")?);
        if let Some(previous) = self.pool.last() {
            let shared = previous.get(..name.first()?.checked_sub(b' ')?.into())?;
            name = [shared, &name[1..]].concat();
        }
        self.pool.push(name);
        Some(())
    }

    pub(super) fn read(&mut self, line: &[u8]) -> Option<Call<'_>> {
        let (&[function, _], arguments) = line.split_first_chunk()?;
        let arguments = arguments.strip_suffix(b")")?;
        if self.are_relative() {
            self.relative(function, arguments)
        } else {
            self.absolute(arguments)
        }
    }

    /// `f(LEVEL,LEFT,WIDTH,TYPE,'NAME')`, perhaps with the widths at each tier.
    fn absolute(&mut self, arguments: &[u8]) -> Option<Call<'_>> {
        let (position, rest) = arguments.split_once_str(",'")?;
        // The profiler does not escape backslashes, so only the last quote is sure to end the name.
        let (name, tiers) = rest.rsplit_once_str("'")?;
        let [level, left, width, kind] = numbers(position)?[..] else { return None };
        self.name = unescape(name);
        let tier_widths =
            tiers.strip_prefix(b",").and_then(numbers).and_then(|widths| widths.try_into().ok());
        Some(Call {
            level: level.try_into().ok()?,
            left,
            width,
            kind: kind as usize,
            name: &self.name,
            tier_widths,
        })
    }

    /// `f(KEY,LEVEL,MOVED,WIDTH)` is anywhere, `u(KEY,WIDTH)` is up from the frame before, and
    /// `n(KEY,WIDTH)` is next to it. With no width, a frame is as wide as that one. The key's
    /// lowest three bits are the type, and the rest index the pool.
    fn relative(&mut self, function: u8, arguments: &[u8]) -> Option<Call<'_>> {
        let fields = numbers(arguments)?;
        let (key, level, moved, rest) = match (function, &fields[..]) {
            (b'f', &[key, level, moved, ref rest @ ..]) => (key, level, moved, rest),
            (b'u', &[key, ref rest @ ..]) => (key, self.level.checked_add(1)?, 0, rest),
            (b'n', &[key, ref rest @ ..]) => (key, self.level, self.width, rest),
            _ => return None,
        };
        self.level = level;
        self.left = self.left.checked_add(moved)?;
        if let Some(&width @ 1..) = rest.first() {
            self.width = width;
        }
        let key = usize::try_from(key).ok()?;
        Some(Call {
            level: level.try_into().ok()?,
            left: self.left,
            width: self.width,
            kind: key & 7,
            name: self.pool.get(key >> 3)?,
            tier_widths: rest.get(1..).and_then(|widths| widths.try_into().ok()),
        })
    }
}

fn numbers(list: &[u8]) -> Option<Vec<u64>> {
    list.split_str(",").take(8).map(integer).collect()
}

/// Undoes `\'` and `\\`. Any other backslash is the name's own.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let [b'\\', byte @ (b'\\' | b'\''), rest @ ..] | [byte, rest @ ..] = text {
        plain.push(*byte);
        text = rest;
    }
    plain
}

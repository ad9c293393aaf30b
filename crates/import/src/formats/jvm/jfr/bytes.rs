//! The primitive encodings. Every read gives `None` past the end.

use std::borrow::Cow;

#[derive(Clone, Copy)]
pub(super) struct Bytes<'a>(pub(super) &'a [u8]);

/// A `java.lang.String`, not yet decoded.
pub(super) enum Text<'a> {
    Null,
    /// A key into the pool of strings.
    Pooled(u64),
    Utf8(&'a [u8]),
    Latin1(&'a [u8]),
    /// One varint for each UTF-16 unit.
    Units(&'a [u8]),
}

impl<'a> Bytes<'a> {
    #[inline]
    pub(super) fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub(super) fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// Seven bits a byte, lowest first, but a ninth byte gives all eight.
    #[inline]
    pub(super) fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        Some(value | u64::from(self.byte()?) << 56)
    }

    /// The number of items that follow. Each takes a byte at least, so it is safe to loop over or
    /// allocate.
    pub(super) fn count(&mut self) -> Option<usize> {
        usize::try_from(self.varint()?).ok().filter(|&count| count <= self.0.len())
    }

    /// Stack traces are most of a file, so this passes over many bytes at a time.
    pub(super) fn skip_varints(&mut self, mut count: usize) -> Option<()> {
        while count >= MANY
            && let Some(ends) = self.0.first_chunk().and_then(varint_ends)
        {
            let whole = count.min(ends.count_ones() as usize);
            let wanted =
                (whole..ends.count_ones() as usize).fold(ends, |ends, _| ends ^ 1 << ends.ilog2());
            self.0 = &self.0[wanted.ilog2() as usize + 1..];
            count -= whole;
        }
        (0..count).try_for_each(|_| self.varint().map(drop))
    }

    pub(super) fn text(&mut self) -> Option<Text<'a>> {
        Some(match self.byte()? {
            0 => Text::Null,
            1 => Text::Utf8(&[]),
            2 => Text::Pooled(self.varint()?),
            3 => Text::Utf8(self.count().and_then(|length| self.take(length))?),
            4 => {
                let count = self.count()?;
                let start = self.0;
                self.skip_varints(count)?;
                Text::Units(&start[..start.len() - self.0.len()])
            }
            5 => Text::Latin1(self.count().and_then(|length| self.take(length))?),
            _ => return None,
        })
    }
}

impl<'a> Text<'a> {
    /// `None` for null and for a key.
    pub(super) fn decode(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Null | Self::Pooled(_) => None,
            Self::Utf8(bytes) => {
                Some(str::from_utf8(bytes).map_or_else(|_| modified_utf8(bytes).into(), Cow::from))
            }
            Self::Latin1(bytes) => Some(bytes.iter().copied().map(char::from).collect()),
            Self::Units(units) => {
                let mut units = Bytes(units);
                Some(utf16(std::iter::from_fn(|| units.varint().map(|unit| unit as u16))).into())
            }
        }
    }
}

fn utf16(units: impl Iterator<Item = u16>) -> String {
    char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// The VM's own symbols spell a character past U+FFFF as two surrogates of three bytes each.
fn modified_utf8(mut bytes: &[u8]) -> String {
    let low_six = |byte: u8| u16::from(byte & 0x3f);
    utf16(std::iter::from_fn(|| {
        let (unit, length) = match *bytes {
            [] => return None,
            [byte @ ..0x80, ..] => (byte.into(), 1),
            [a @ 0xc0..0xe0, b @ 0x80..0xc0, ..] => (u16::from(a & 0x1f) << 6 | low_six(b), 2),
            [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => {
                (u16::from(a & 0x0f) << 12 | low_six(b) << 6 | low_six(c), 3)
            }
            _ => (0xfffd, 1),
        };
        bytes = &bytes[length..];
        Some(unit)
    }))
}

/// Fewer varints than this are quicker read one by one.
const MANY: usize = 16;

/// A bit for each byte that ends a varint. `None` if one may have nine bytes, as its last has no
/// mark.
fn varint_ends(bytes: &[u8; 64]) -> Option<u64> {
    // The product gathers each byte's top bit in the highest byte.
    let top_bits = |word: &[u8; 8]| {
        (u64::from_le_bytes(*word) & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081)
            >> 56
    };
    let goes_on = bytes.as_chunks().0.iter().rev().fold(0, |bits, word| bits << 8 | top_bits(word));
    let runs_of_eight = [1, 2, 4].iter().fold(goes_on, |runs, shift| runs & runs >> shift);
    (runs_of_eight == 0).then_some(!goes_on)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ninth_byte_gives_eight_bits_and_ends_the_number() {
        let numbers = [[0xff; 9].as_slice(), &[0x81, 0x80, 0x00], &[0xff; 9], &[7; 12]].concat();
        let mut bytes = Bytes(&numbers);
        assert_eq!((bytes.varint(), bytes.varint()), (Some(u64::MAX), Some(1)));
        let mut bytes = Bytes(&numbers);
        bytes.skip_varints(5).unwrap();
        assert_eq!(bytes.0, [7; 10]);
    }

    #[test]
    fn skipping_varints_ends_where_reading_them_does() {
        let varint = |length: usize| {
            (1..=length).map(move |byte| if byte < length || length == 9 { 0xff } else { 1 })
        };
        let bytes: Vec<u8> =
            (0..400).flat_map(|n| varint(if n == 300 { 9 } else { 1 + n * n % 8 })).collect();
        for count in 0..=401 {
            let (mut skipped, mut read) = (Bytes(&bytes), Bytes(&bytes));
            let expected =
                (0..count).try_for_each(|_| read.varint().map(drop)).map(|()| read.0.len());
            assert_eq!(skipped.skip_varints(count).map(|()| skipped.0.len()), expected, "{count}");
        }
    }

    #[test]
    fn every_kind_of_string_is_decoded() {
        let decode = |bytes: &[u8]| Bytes(bytes).text().and_then(Text::decode).map(Cow::into_owned);
        assert_eq!(decode(&[5, 1, 0xe9]).as_deref(), Some("é"));
        assert_eq!(decode(&[4, 2, 0x61, 0xe9, 0x01]).as_deref(), Some("aé"));
        assert_eq!(decode(&[3, 6, 0xed, 0xa0, 0xb5, 0xed, 0xb0, 0x80]).as_deref(), Some("𝐀"));
        assert_eq!(decode(&[3, 9, 0x61]), None);
    }
}

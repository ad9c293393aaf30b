//! Keys and fields come in any order, so values wait in columns until the document's end gives them
//! meaning.

use jitlens_model::{Error, Result, limits};

/// Pushes a row, unless the column would exceed the limit on memory.
#[inline]
pub(crate) fn keep<T>(column: &mut Vec<T>, row: T) -> Result<()> {
    if column.len() == column.capacity()
        && (size_of_val(&column[..]) >= limits::WHOLE_BYTES || column.try_reserve(1).is_err())
    {
        let limit = limits::WHOLE_BYTES >> 20;
        let message = format!(
            "its records need more memory than there is, or than the limit of {limit} MiB a list"
        );
        return Err(Error::limit(message).with_help("record a shorter run"));
    }
    column.push(row);
    Ok(())
}

/// Integers in as few bytes as each needs: two or three for a sample's node or its gap.
///
/// They are kept as protobuf keeps a `sint64`. The sign moves to the lowest bit, and each byte
/// holds seven bits, with its high bit set if more follow.
#[derive(Default)]
pub(crate) struct Packed {
    bytes: Vec<u8>,
    count: usize,
}

impl Packed {
    pub(crate) fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub(crate) fn push(&mut self, value: i64) -> Result<()> {
        let mut rest = ((value << 1) ^ (value >> 63)) as u64;
        while rest >= 0x80 {
            keep(&mut self.bytes, rest as u8 | 0x80)?;
            rest >>= 7;
        }
        self.count += 1;
        keep(&mut self.bytes, rest as u8)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = i64> {
        self.bytes.split_inclusive(|&byte| byte < 0x80).map(|bytes| {
            let zigzag =
                bytes.iter().rfold(0, |value: u64, byte| value << 7 | u64::from(byte & 0x7f));
            (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_integers_come_back() {
        let values = [0, -1, 63, 64, 1_000_000, i64::MAX, i64::MIN];
        let mut packed = Packed::default();
        values.iter().for_each(|&value| packed.push(value).unwrap());
        assert_eq!(packed.iter().collect::<Vec<_>>(), values);
    }
}

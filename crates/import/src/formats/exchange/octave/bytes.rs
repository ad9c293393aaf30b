//! Numbers in binary files of either byte order.

use jitlens_model::Place;

use super::stop::Stop;

#[derive(Clone, Copy)]
pub(super) enum Storage {
    Unsigned(usize),
    Signed(usize),
    Single,
    Double,
}

impl Storage {
    pub(super) fn size(self) -> usize {
        match self {
            Self::Unsigned(size) | Self::Signed(size) => size,
            Self::Single => 4,
            Self::Double => 8,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    pub(super) data: &'a [u8],
    pub(super) at: usize,
    pub(super) is_big_endian: bool,
}

impl<'a> Bytes<'a> {
    /// A reader of other bytes in the same order.
    pub(super) fn over(self, data: &[u8]) -> Bytes<'_> {
        Bytes { data, at: 0, is_big_endian: self.is_big_endian }
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        self.data.get(self.at..).unwrap_or_default()
    }

    pub(super) fn take(&mut self, count: usize) -> Result<&'a [u8], Stop> {
        let bytes = self.rest().get(..count).ok_or(Stop::Cut)?;
        self.at += count;
        Ok(bytes)
    }

    pub(super) fn unsigned(&mut self, size: usize) -> Result<u64, Stop> {
        let bytes = self.take(size)?.iter();
        let append = |value, &byte| value << 8 | u64::from(byte);
        Ok(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) })
    }

    pub(super) fn u32(&mut self) -> Result<usize, Stop> {
        Ok(self.unsigned(4)? as usize)
    }

    pub(super) fn number(&mut self, storage: Storage) -> Result<f64, Stop> {
        let bits = self.unsigned(storage.size())?;
        Ok(match storage {
            Storage::Unsigned(_) => bits as f64,
            Storage::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Storage::Single => f32::from_bits(bits as u32).into(),
            Storage::Double => f64::from_bits(bits),
        })
    }

    /// The product of `count` dimensions.
    pub(super) fn elements(&mut self, count: usize) -> Result<usize, Stop> {
        (0..count).try_fold(1usize, |product, _| Ok(product.saturating_mul(self.u32()?)))
    }

    pub(super) fn malformed(&self) -> Stop {
        Stop::Malformed(Place::Byte(self.at as u64))
    }
}

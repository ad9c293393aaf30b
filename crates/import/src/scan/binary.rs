//! Fixed-width numbers in the byte order of the machine that wrote them.

use memchr::memchr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    #[default]
    Little,
    Big,
}

impl ByteOrder {
    pub(crate) fn fields(self, bytes: &[u8]) -> Fields<'_> {
        Fields { rest: bytes, order: self }
    }
}

/// Takes fields off the front of some bytes. Each method gives `None` if too few are left.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub(crate) rest: &'a [u8],
    pub(crate) order: ByteOrder,
}

impl<'a> Fields<'a> {
    pub(crate) fn little_endian(bytes: &'a [u8]) -> Self {
        ByteOrder::Little.fields(bytes)
    }

    /// With the least significant byte first.
    #[inline]
    fn number<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk::<N>()?;
        self.rest = rest;
        let mut bytes = *bytes;
        if self.order == ByteOrder::Big {
            bytes.reverse();
        }
        Some(bytes)
    }

    pub(crate) fn u8(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    #[inline]
    pub(crate) fn u16(&mut self) -> Option<u16> {
        self.number().map(u16::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u32(&mut self) -> Option<u32> {
        self.number().map(u32::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u64(&mut self) -> Option<u64> {
        self.number().map(u64::from_le_bytes)
    }

    pub(crate) fn f64(&mut self) -> Option<f64> {
        self.number().map(f64::from_le_bytes)
    }

    /// Seven bits a byte, lowest first. The top bit says that more follow.
    pub(crate) fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    /// UTF-16 that ends in a zero.
    pub(crate) fn utf16(&mut self) -> Option<String> {
        let mut units = Vec::new();
        loop {
            match self.u16()? {
                0 => return Some(String::from_utf16_lossy(&units)),
                unit => units.push(unit),
            }
        }
    }

    #[inline]
    pub(crate) fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    /// As many bytes as a field of the file says.
    #[inline]
    pub(crate) fn bytes(&mut self, count: u64) -> Option<&'a [u8]> {
        self.take(count.try_into().ok()?)
    }

    /// Text that ends in a NUL, without it.
    pub(crate) fn text(&mut self) -> Option<&'a [u8]> {
        let text = &self.rest[..memchr(0, self.rest)?];
        self.rest = &self.rest[text.len() + 1..];
        Some(text)
    }
}

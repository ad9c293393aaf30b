//! Looks at eight bytes at a time, as one `u64`. A loop over bytes would mispredict the end of every
//! field.

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// The first byte is the lowest. Past the end, they are 0.
#[inline]
pub(crate) fn eight_bytes(text: &[u8]) -> u64 {
    match text.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => text.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)),
    }
}

/// The top bit of each byte that is between two ASCII characters, inclusive.
#[inline]
pub(crate) fn within(bytes: u64, low: u8, high: u8) -> u64 {
    let ascii = bytes & (ONES * 0x7f);
    let at_least = |floor: u8| ascii + ONES * u64::from(0x80 - floor);
    at_least(low) & !at_least(high + 1) & !bytes & (ONES * 0x80)
}

/// How many of the first bytes have their top bit set.
#[inline]
pub(crate) fn leading(marks: u64) -> usize {
    (!marks & (ONES * 0x80)).trailing_zeros() as usize / 8
}

/// The value and the number of the hexadecimal digits at the start of `text`, up to 16.
#[inline(always)]
pub(crate) fn hex_word(text: &[u8]) -> (u64, usize) {
    #[inline(always)]
    fn eight_digits(text: &[u8]) -> (u64, usize) {
        let bytes = eight_bytes(text);
        let letters = within(bytes | (ONES * 0x20), b'a', b'f');
        let digits = leading(within(bytes, b'0', b'9') | letters);
        let mut value = ((bytes & (ONES * 0x0f)) + (letters >> 7) * 9).swap_bytes();
        value = (value | value >> 4) & 0x00ff_00ff_00ff_00ff;
        value = (value | value >> 8) & 0x0000_ffff_0000_ffff;
        value = (value | value >> 16) & 0xffff_ffff;
        (value >> (32 - 4 * digits), digits)
    }

    let (high, high_digits) = eight_digits(text);
    // With no branch, since the lengths of s390's instructions follow no pattern.
    let (low, low_digits) = eight_digits(&text[high_digits..]);
    (high << (4 * low_digits) | low, high_digits + low_digits)
}

/// The value and the number of the decimal digits at the start of `bytes`.
#[inline]
pub(crate) fn decimal_word(bytes: u64) -> (u64, usize) {
    let digits = leading(within(bytes, b'0', b'9'));
    // With zeros in front there are eight digits. Each step joins neighbours.
    let mut value = (bytes & (ONES * 0x0f)).unbounded_shl(64 - 8 * digits as u32);
    value = (value * 10 + (value >> 8)) & 0x00ff_00ff_00ff_00ff;
    value = (value * 100 + (value >> 16)) & 0x0000_ffff_0000_ffff;
    ((value * 10_000 + (value >> 32)) & 0xffff_ffff, digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hexadecimal_words_of_every_length_are_read() {
        let digits = "fEdcba9876543210";
        for length in 1..=16 {
            let value = u64::from_str_radix(&digits[..length], 16).unwrap();
            for after in ["", " 12", "g", "\u{e9}0", ":", "`"] {
                assert_eq!(
                    hex_word(format!("{}{after}", &digits[..length]).as_bytes()),
                    (value, length)
                );
            }
        }
        assert_eq!(hex_word(b"x1"), (0, 0));
    }

    #[test]
    fn decimal_words_of_every_length_are_read() {
        for length in 0..=8 {
            let digits = &"99876504"[..length];
            for after in ["", ",1", "/", ":", "\u{b9}"] {
                let read = decimal_word(eight_bytes(format!("{digits}{after}").as_bytes()));
                assert_eq!(read, (digits.parse().unwrap_or(0), length));
            }
        }
    }
}

//! Numbers in bytes, read exactly.

use jitlens_model::{Error, Nanos, limits};

pub(crate) const MILLISECOND: Nanos = 1_000_000;

/// Unlike [`integer`], this accepts a number that overflows.
pub(crate) fn is_digits(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_digit)
}

/// Decimal digits and nothing else; `None` on overflow too.
#[inline]
pub(crate) fn integer(digits: &[u8]) -> Option<u64> {
    in_radix(digits, 10)
}

/// An [`integer`] that fits in `T`.
#[inline]
pub(crate) fn integer_as<T: TryFrom<u64>>(digits: &[u8]) -> Option<T> {
    integer(digits)?.try_into().ok()
}

/// Hexadecimal digits in either case, with or without `0x`.
#[inline]
pub(crate) fn hex(digits: &[u8]) -> Option<u64> {
    in_radix(digits.strip_prefix(b"0x").unwrap_or(digits), 16)
}

#[inline]
fn in_radix(digits: &[u8], radix: u32) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0, |value: u64, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

/// Splits off a minus sign. Returns 1 or -1, then the digits.
#[inline]
pub(crate) fn split_sign(text: &[u8]) -> (i8, &[u8]) {
    match text {
        [b'-', digits @ ..] => (-1, digits),
        _ => (1, text),
    }
}

/// A time in units of 10^`power` nanoseconds: 9 for seconds, 6 for milliseconds.
#[inline]
pub(crate) fn nanos(text: &[u8], power: i32) -> Option<Nanos> {
    Decimal::parse(text)?.scaled(power)?.try_into().ok()
}

/// The error for a weight that exceeds 64 bits.
pub(crate) fn weight_overflow(remedy: &str) -> Error {
    Error::limit("a weight overflows: the limit is 2^64").with_help(remedy)
}

/// A non-negative number with a fraction or an exponent: `digits` × 10^`exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decimal {
    digits: u128,
    exponent: i32,
}

impl Decimal {
    /// Reads `12`, `0.25`, `34.`, `1.5e-05`, and the same with a decimal comma.
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        /// More digits than this cannot change a rounded `u64`.
        const FULL: u128 = 10u128.pow(30);
        let (mantissa, exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
            Some(at) => (&text[..at], str::from_utf8(&text[at + 1..]).ok()?.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let mut number = Self { digits: 0, exponent: exponent.into() };
        let mut is_fraction = false;
        for &byte in mantissa {
            match byte {
                b'0'..=b'9' if number.digits < FULL => {
                    number.digits = number.digits * 10 + u128::from(byte - b'0');
                    number.exponent -= i32::from(is_fraction);
                }
                b'0'..=b'9' => number.exponent += i32::from(!is_fraction),
                b'.' | b',' if !is_fraction => is_fraction = true,
                _ => return None,
            }
        }
        let has_digits = mantissa.len() > usize::from(is_fraction);
        if has_digits { Some(number) } else { None }
    }

    /// The number times 10^`power`, rounded: seconds give nanoseconds with 9. `None` on overflow.
    pub(crate) fn scaled(self, power: i32) -> Option<u64> {
        let power = self.exponent + power;
        let value = match 10u128.checked_pow(power.unsigned_abs()) {
            _ if self.digits == 0 => 0,
            Some(factor) if power >= 0 => self.digits.checked_mul(factor)?,
            Some(divisor) => (self.digits + divisor / 2) / divisor,
            None if power < 0 => 0,
            None => return None,
        };
        value.try_into().ok()
    }

    /// The number as a weight and its fewest decimal places, for
    /// [`Builder::scaled`](jitlens_model::Builder::scaled).
    pub(crate) fn weight(self) -> Option<(u64, u8)> {
        let most = (-self.exponent).clamp(0, limits::DECIMALS.into());
        let (mut weight, mut decimals) =
            // A large number gives up decimal places until it fits.
            (0..=most).rev().find_map(|places| Some((self.scaled(places)?, places as u8)))?;
        while decimals > 0 && weight.is_multiple_of(10) {
            weight /= 10;
            decimals -= 1;
        }
        Some((weight, decimals))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight(text: &str) -> Option<(u64, u8)> {
        Decimal::parse(text.as_bytes())?.weight()
    }

    #[test]
    fn fractions_are_kept_exactly() {
        assert_eq!(weight("0.25"), Some((25, 2)));
        assert_eq!(weight("0,250"), Some((25, 2)));
        assert_eq!(weight("34."), Some((34, 0)));
        assert_eq!(weight("1.5e-05"), Some((15, 6)));
        assert_eq!(weight("2E3"), Some((2000, 0)));
        assert_eq!(weight("0.30000000000000004"), Some((3, 1)));
    }

    #[test]
    fn what_is_not_a_weight_is_refused() {
        for text in ["", ".", "-1", "1.2.3", "e5", "1e", "18446744073709551616", "1e400"] {
            assert_eq!(weight(text), None, "{text}");
        }
        assert_eq!(integer(b"18446744073709551615"), Some(u64::MAX));
        assert_eq!(integer(b"18446744073709551616"), None);
        assert_eq!(hex(b"0xFf"), Some(255));
    }
}

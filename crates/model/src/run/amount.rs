//! A weight, with the decimal point that its metric gives it.

use std::fmt;

use serde::{Serialize, Serializer};

/// An exact, non-negative quantity in a metric's unit. It is whole unless the file's weights have
/// fractions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    scaled: u64,
    decimals: u8,
}

impl Amount {
    #[doc(hidden)]
    pub fn new(scaled: u64, decimals: u8) -> Self {
        Self { scaled, decimals }
    }

    /// The value, if it is a whole number.
    pub fn as_u64(self) -> Option<u64> {
        self.scaled.is_multiple_of(self.one()).then(|| self.scaled / self.one())
    }

    /// The nearest floating-point value.
    pub fn as_f64(self) -> f64 {
        self.scaled as f64 / self.one() as f64
    }

    /// This amount as a fraction of `total`, or 0 if that is 0.
    pub fn share_of(self, total: Self) -> f64 {
        if total.scaled == 0 { 0.0 } else { self.as_f64() / total.as_f64() }
    }

    fn one(self) -> u64 {
        10u64.pow(self.decimals.into())
    }
}

/// Every digit, with no exponent and no trailing zero.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(whole) = self.as_u64() {
            return whole.fmt(f);
        }
        let fraction = format!("{:01$}", self.scaled % self.one(), self.decimals.into());
        f.pad(&format!("{}.{}", self.scaled / self.one(), fraction.trim_end_matches('0')))
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.as_u64() {
            Some(whole) => serializer.serialize_u64(whole),
            None => serializer.serialize_f64(self.as_f64()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_every_digit_and_no_more() {
        assert_eq!(Amount::new(1_050, 3).to_string(), "1.05");
        assert_eq!(Amount::new(15, 6).to_string(), "0.000015");
        assert_eq!(Amount::new(34_000, 3).to_string(), "34");
        assert_eq!(Amount::new(u64::MAX, 0).to_string(), "18446744073709551615");
    }
}

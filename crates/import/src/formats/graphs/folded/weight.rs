//! The number that ends a line, with a fraction or with commas of either meaning.

use bstr::ByteSlice;
use jitlens_model::{Builder, Error, LossKind, Result};

use crate::scan::blocks::Position;
use crate::scan::numbers::{Decimal, integer, weight_overflow};

/// Its digits, and how many of them are decimals.
pub(super) type Weight = (u64, u8);

pub(super) fn is_number(word: &[u8]) -> bool {
    Decimal::parse(word).is_some() || is_grouped(word)
}

/// Whether a word could be a whole number with commas between its thousands.
fn is_grouped(word: &[u8]) -> bool {
    let mut groups = word.split(|&byte| byte == b',');
    let first = groups.next().unwrap_or_default();
    word.contains(&b',')
        && matches!(first, [b'1'..=b'9', ..])
        && first.len() <= 3
        && integer(first).is_some()
        && groups.all(|group| group.len() == 3 && integer(group).is_some())
}

/// What a comma in a weight means. `1,234` alone does not tell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Commas {
    Decimal,
    Thousands,
    Unknown,
}

/// Why a line's last word is no weight.
pub(super) enum Fault {
    NoWeight,
    Overflow,
    AmbiguousComma,
}

impl Commas {
    /// Goes by the first weight that can be read in only one way.
    pub(super) fn used_in<'a>(weights: impl Iterator<Item = &'a [u8]>) -> Self {
        for word in weights.filter(|word| word.contains(&b',')) {
            match (Decimal::parse(word).is_some(), is_grouped(word)) {
                (true, false) => return Self::Decimal,
                (false, true) => return Self::Thousands,
                _ => {}
            }
        }
        Self::Unknown
    }

    pub(super) fn weight(self, word: &[u8]) -> Result<Weight, Fault> {
        if let Some(whole) = integer(word) {
            return Ok((whole, 0));
        }
        match (self, is_grouped(word)) {
            (Self::Unknown, true) => Err(Fault::AmbiguousComma),
            (Self::Thousands, true) => {
                integer(&word.replace(",", "")).map(|whole| (whole, 0)).ok_or(Fault::Overflow)
            }
            _ => Decimal::parse(word).ok_or(Fault::NoWeight)?.weight().ok_or(Fault::Overflow),
        }
    }
}

impl Fault {
    pub(super) fn report(
        &self,
        is_ended: bool,
        place: Position<'_>,
        out: &mut Builder,
    ) -> Result<()> {
        match self {
            Self::NoWeight if is_ended => {
                let message = "skipped a line with no weight, or with a negative one";
                out.lose(LossKind::Malformed, message, place);
            }
            Self::NoWeight => {
                out.lose(LossKind::Cut, "the last line has no weight, and was skipped", place)
            }
            Self::Overflow => return Err(weight_overflow("scale the weights down").at(place)),
            Self::AmbiguousComma => {
                let message =
                    "the comma in this weight could be a decimal comma or separate thousands";
                let help = "write weights as 1234 or 1.234";
                return Err(Error::invalid(message).with_help(help).at(place));
            }
        }
        Ok(())
    }
}

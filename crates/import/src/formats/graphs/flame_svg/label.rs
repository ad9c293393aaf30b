//! A frame's label: `NAME (COUNT UNIT, SHARE%)`, with `; CHANGE%` after the share in a differential
//! graph.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::scan::numbers::{Decimal, integer};

/// Its text is still escaped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Label<'a> {
    pub(super) name: &'a [u8],
    count: &'a [u8],
    pub(super) unit: &'a [u8],
    share: &'a [u8],
}

impl<'a> Label<'a> {
    /// Reads from the right, since a name can hold anything, even what looks like a count.
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        let text = text.trim_ascii_end().strip_suffix(b"%)")?;
        let comma = text.windows(2).rposition(|pair| pair == b", ")?;
        let (text, share) = (&text[..comma], &text[comma + 2..]);
        let open = text.windows(3).rposition(|start| matches!(start, [b' ', b'(', b'0'..=b'9']))?;
        let counted = &text[open + 2..];
        let (count, unit) = counted.split_at(counted.iter().position(|&byte| byte == b' ')?);
        let mut others = count.iter().filter(|byte| !matches!(byte, b'0'..=b'9' | b','));
        let is_number = matches!((others.next(), others.next()), (None | Some(b'.'), None));
        is_number.then_some(Self { name: &text[..open], count, unit: unit.trim_ascii(), share })
    }

    /// `None` if the count overflows.
    pub(super) fn figures(&self) -> Option<Figures> {
        let with_separators = || Decimal::parse(&self.count.replace(",", ""))?.weight();
        let (count, decimals) =
            integer(self.count).map(|whole| (whole, 0)).or_else(with_separators)?;
        // A function may be called `all` too, but its share has decimals.
        let is_root = self.share == b"100" && matches!(self.name, b"all" | b"all samples");
        Some(Figures { count, decimals, is_root, is_differential: self.share.contains(&b';') })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Figures {
    /// Scaled by its decimals.
    pub(super) count: u64,
    pub(super) decimals: u8,
    pub(super) is_root: bool,
    pub(super) is_differential: bool,
}

/// Decodes XML's own entities and character references, once. Anything else stays as it is written.
pub(super) fn unescape(text: &[u8]) -> Cow<'_, str> {
    const LONGEST_REFERENCE: usize = "&#x0010FFFF;".len();
    let text = text.to_str_lossy();
    let Some((first, rest)) = text.split_once('&') else { return text };
    let mut plain = first.to_owned();
    for part in rest.split('&') {
        let reference = part.split_once(';').filter(|(name, _)| name.len() <= LONGEST_REFERENCE);
        let (character, tail) =
            reference.and_then(|(name, tail)| Some((referent(name)?, tail))).unwrap_or(('&', part));
        plain.push(character);
        plain.push_str(tail);
    }
    plain.into()
}

fn referent(name: &str) -> Option<char> {
    match name {
        "lt" => Some('<'),
        "gt" => Some('>'),
        "amp" => Some('&'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ => match name.strip_prefix("#x") {
            Some(hex) => char::from_u32(u32::from_str_radix(hex, 16).ok()?),
            None => char::from_u32(name.strip_prefix('#')?.parse().ok()?),
        },
    }
}

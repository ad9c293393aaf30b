//! A frame's label: `NAME (COUNT UNIT, SHARE%)`, with `; CHANGE%` after the share in a differential
//! graph.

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
        if !is_number {
            return None;
        }
        Some(Self { name: &text[..open], count, unit: unit.trim_ascii(), share })
    }

    /// `None` if the count overflows.
    pub(super) fn figures(&self) -> Option<Figures> {
        let (count, decimals) = match integer(self.count) {
            Some(whole) => (whole, 0),
            None => Decimal::parse(&self.count.replace(",", ""))?.weight()?,
        };
        // A function may be called `all` too, but its share has decimals.
        let is_root = self.share == b"100" && matches!(self.name, b"all" | b"all samples");
        Some(Figures { count, decimals, is_root, is_differential: self.share.contains(&b';') })
    }
}

/// What a label says of its frame, beside the name.
#[derive(Clone, Copy)]
pub(super) struct Figures {
    /// Scaled by its decimals.
    pub(super) count: u64,
    pub(super) decimals: u8,
    pub(super) is_root: bool,
    pub(super) is_differential: bool,
}

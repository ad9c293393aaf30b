//! Tags and their attributes, found without the strictness of an XML parser: cut files are common.

use jitlens_model::Nanos;
use memchr::{memchr, memchr_iter};

use crate::scan::numbers::{integer_as, nanos};

#[derive(Clone, Copy)]
pub(super) struct Tag<'a> {
    /// With its `/` if it closes an element.
    pub(super) name: &'a [u8],
    attributes: &'a [u8],
    /// The text between it and the next tag.
    pub(super) text: &'a [u8],
    pub(super) offset: usize,
    /// False if its `>` is missing.
    pub(super) is_whole: bool,
}

#[inline]
pub(super) fn tags(text: &[u8]) -> impl Iterator<Item = Tag<'_>> {
    let mut starts = memchr_iter(b'<', text);
    let mut next = starts.next();
    std::iter::from_fn(move || {
        let offset = next?;
        next = starts.next();
        let piece = &text[offset + 1..next.unwrap_or(text.len())];
        // Text never holds a bare `>`, so one that ends the line is the tag's.
        let end = if piece.ends_with(b">\n") { Some(piece.len() - 2) } else { memchr(b'>', piece) };
        let (inside, after) =
            end.map_or((piece, &[][..]), |end| (&piece[..end], &piece[end + 1..]));
        let length = inside.iter().position(|&byte| byte <= b' ');
        let length = length
            .unwrap_or(inside.len() - usize::from(inside.len() > 1 && inside.ends_with(b"/")));
        let (name, attributes) = inside.split_at(length);
        Some(Tag { name, attributes, text: after, offset, is_whole: end.is_some() })
    })
}

impl<'a> Tag<'a> {
    /// How it changes the depth of nesting.
    #[inline]
    pub(super) fn depth(&self) -> i64 {
        match self.name.first() {
            Some(b'/') => -1,
            Some(b'?' | b'!') => 0,
            _ => i64::from(self.is_whole && !self.attributes.ends_with(b"/")),
        }
    }

    /// The values of these attributes, still escaped.
    #[inline]
    pub(super) fn values<const N: usize>(&self, keys: [&str; N]) -> [Option<&'a [u8]>; N] {
        let (mut values, mut missing, mut rest) = ([None; N], N, self.attributes);
        while missing > 0
            && let Some(equals) = rest.iter().position(|&byte| byte == b'=')
            && let [quote @ (b'\'' | b'"'), after @ ..] = &rest[equals + 1..]
            && let Some(end) = after.iter().position(|byte| byte == quote)
        {
            let key = rest[..equals].trim_ascii_start();
            if let Some(index) = keys.iter().position(|wanted| wanted.as_bytes() == key) {
                missing -= usize::from(values[index].replace(&after[..end]).is_none());
            }
            rest = &after[end + 1..];
        }
        values
    }

    #[inline]
    pub(super) fn value(&self, key: &str) -> Option<&'a [u8]> {
        self.values([key])[0]
    }
}

#[inline]
pub(super) fn number<T: TryFrom<u64>>(value: Option<&[u8]>) -> Option<T> {
    integer_as(value?)
}

/// Seconds since the VM started.
pub(super) fn stamp(value: Option<&[u8]>) -> Option<Nanos> {
    nanos(value?, 9)
}

#[inline]
pub(super) fn push_unescaped(out: &mut Vec<u8>, mut text: &[u8]) {
    const ENTITIES: [(&[u8], u8); 5] =
        [(b"&lt;", b'<'), (b"&gt;", b'>'), (b"&amp;", b'&'), (b"&quot;", b'"'), (b"&apos;", b'\'')];
    while let Some(at) = memchr(b'&', text) {
        let (entity, byte) = ENTITIES
            .into_iter()
            .find(|(name, _)| text[at..].starts_with(name))
            .unwrap_or((b"&", b'&'));
        out.extend_from_slice(&text[..at]);
        out.push(byte);
        text = &text[at + entity.len()..];
    }
    out.extend_from_slice(text);
}

//! Splits an SVG into tags.
//!
//! This is not an XML parser, since real flame graphs are often not XML: some have bare quotes
//! inside attributes, and some are not UTF-8. It relies only on `<` never standing in text or in a
//! value.

use bstr::ByteSlice;
use memchr::{memchr, memmem, memrchr};

/// What stands between one `<` and the next: a tag, and the text after it.
pub(super) struct Tag<'a> {
    pub(super) start: usize,
    pub(super) text: &'a [u8],
}

impl<'a> Tag<'a> {
    pub(super) fn is(&self, name: &str) -> bool {
        let after = self.text.strip_prefix(name.as_bytes()).and_then(<[u8]>::first);
        after.is_some_and(|byte| matches!(byte, b'>' | b'/') || byte.is_ascii_whitespace())
    }

    pub(super) fn attributes(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let mut rest = self.text;
        std::iter::from_fn(move || {
            let open = rest.iter().position(|byte| matches!(byte, b'"' | b'\''))?;
            let length = rest[open + 1..].iter().position(|&byte| byte == rest[open])?;
            let before = rest[..open].trim_ascii_end().strip_suffix(b"=")?.trim_ascii_end();
            let name = before.rsplit(u8::is_ascii_whitespace).next()?;
            let value = &rest[open + 1..][..length];
            rest = &rest[open + length + 2..];
            Some((name, value))
        })
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&'a [u8]> {
        self.attributes().find(|(found, _)| *found == name.as_bytes()).map(|(_, value)| value)
    }

    /// The text after the tag, less the indentation that a formatter may have put before it.
    pub(super) fn content(&self) -> &'a [u8] {
        let content = memchr(b'>', self.text).map_or(&[][..], |end| &self.text[end + 1..]);
        if matches!(content, [b'\r' | b'\n', ..]) { content.trim_ascii() } else { content }
    }

    pub(super) fn opens_element(&self) -> bool {
        self.text.first().is_some_and(u8::is_ascii_alphabetic)
            && memchr(b'>', self.text).is_some_and(|end| !self.text[..end].ends_with(b"/"))
    }

    /// Until 2013 there were no titles, and quotes in a name were not escaped.
    pub(super) fn hover_text(&self) -> Option<&'a [u8]> {
        let (_, rest) = self.text.split_once_str("onmouseover=\"s('")?;
        Some(rest.rsplit_once_str("')")?.0)
    }
}

/// Passes over comments and CDATA, where scripts mention tags.
pub(super) struct Tags<'a> {
    text: &'a [u8],
    next: Option<usize>,
}

impl<'a> Tags<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, next: memchr(b'<', text) }
    }
}

impl<'a> Iterator for Tags<'a> {
    type Item = Tag<'a>;

    fn next(&mut self) -> Option<Tag<'a>> {
        loop {
            let start = self.next.take()?;
            let rest = &self.text[start + 1..];
            let skipped = hidden_length(rest)?;
            let length = memchr(b'<', &rest[skipped..]).map(|length| skipped + length);
            self.next = length.map(|length| start + 1 + length);
            if skipped == 0 {
                return Some(Tag { start, text: &rest[..length.unwrap_or(rest.len())] });
            }
        }
    }
}

/// The boundary for blocks: before the last tag that is not inside a comment or CDATA.
pub(super) fn before_last_tag(text: &[u8]) -> Option<usize> {
    let mut start = 0;
    while let Some(found) = memmem::find(&text[start..], b"<!") {
        let open = start + found;
        let Some(skipped) = hidden_length(&text[open + 1..]) else { return Some(open) };
        start = open + 1 + skipped;
    }
    memrchr(b'<', &text[start..]).map(|found| start + found)
}

/// How much of the text after a `<` is a comment or CDATA. `None` if one starts there and does not
/// end.
fn hidden_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'!', b'-', b'-', ..] => memmem::find(rest, b"-->"),
        [b'!', b'[', ..] => memmem::find(rest, b"]]>"),
        _ => Some(0),
    }
}

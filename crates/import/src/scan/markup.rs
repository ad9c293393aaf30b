//! Splits XML into tags: HotSpot's compilation logs, and flame graph SVGs.
//!
//! This is not an XML parser, since real files are often not XML. A killed VM's log stops inside a
//! tag, some flame graphs have bare quotes inside attributes, and some are not UTF-8. It relies
//! only on `<` never standing in text or in a value. No entity that a file declares is expanded.

use std::borrow::Cow;

use bstr::ByteSlice;
use memchr::{memchr, memchr_iter, memmem, memrchr};

/// What stands between one `<` and the next: a tag, and the text after it.
#[derive(Clone, Copy)]
pub(crate) struct Tag<'a> {
    /// With its `/` if it closes an element.
    pub(crate) name: &'a [u8],
    /// All that follows the name, up to the next tag.
    pub(crate) rest: &'a [u8],
    /// Where the tag's `>` is in `rest`, if it has one.
    end: Option<usize>,
    /// Where its `<` is in the text that was split.
    pub(crate) offset: usize,
}

/// Every tag of `text`. A `<` in a comment starts one too, so that no damaged byte can hide the
/// rest of a log.
#[inline]
pub(crate) fn tags(text: &[u8]) -> impl Iterator<Item = Tag<'_>> {
    let mut starts = memchr_iter(b'<', text);
    let mut next = starts.next();
    std::iter::from_fn(move || {
        let offset = next?;
        next = starts.next();
        Some(Tag::new(&text[offset + 1..next.unwrap_or(text.len())], offset))
    })
}

/// The tags of `text` that are outside comments and CDATA, where scripts mention tags.
pub(crate) fn visible_tags(text: &[u8]) -> impl Iterator<Item = Tag<'_>> {
    let mut hidden_until = 0;
    tags(text).filter(move |tag| {
        if tag.offset < hidden_until {
            return false;
        }
        let length = hidden_length(&text[tag.offset + 1..]).unwrap_or(text.len());
        hidden_until = tag.offset + 1 + length;
        length == 0
    })
}

/// The boundary for blocks of [`visible_tags`]: before the last of them.
pub(crate) fn before_last_tag(text: &[u8]) -> Option<usize> {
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

/// Whether `text` starts with HTML's document type, in either case.
pub(crate) fn opens_html(text: &[u8]) -> bool {
    const DOCTYPE: &[u8] = b"<!doctype html";
    text.get(..DOCTYPE.len()).is_some_and(|start| start.eq_ignore_ascii_case(DOCTYPE))
}

impl<'a> Tag<'a> {
    #[inline]
    fn new(piece: &'a [u8], offset: usize) -> Self {
        // Most tags of a log have a line to themselves, which spares the search.
        let end = if piece.ends_with(b">\n") { Some(piece.len() - 2) } else { memchr(b'>', piece) };
        let inside = &piece[..end.unwrap_or(piece.len())];
        let name_length = match inside.iter().position(|&byte| byte <= b' ') {
            Some(space) => space,
            None if inside.len() > 1 && inside.ends_with(b"/") => inside.len() - 1,
            None => inside.len(),
        };
        let (name, rest) = piece.split_at(name_length);
        Self { name, rest, end: end.map(|end| end - name_length), offset }
    }

    /// False if its `>` is missing.
    #[inline]
    pub(crate) fn is_whole(&self) -> bool {
        self.end.is_some()
    }

    /// The text between it and the next tag, still escaped.
    pub(crate) fn content(&self) -> &'a [u8] {
        self.end.map_or(&[], |end| &self.rest[end + 1..])
    }

    /// 1 if it opens an element, -1 if it closes one, and otherwise 0.
    #[inline]
    pub(crate) fn depth_change(&self) -> i64 {
        match (self.name.first(), self.end) {
            (Some(b'/'), _) => -1,
            (Some(b'?' | b'!'), _) | (_, None) => 0,
            (_, Some(end)) => i64::from(!self.rest[..end].ends_with(b"/")),
        }
    }

    /// Its attributes, still escaped, up to the first whose quotes do not pair up. This suits tags
    /// in which a missing attribute has a meaning, so that a damaged one must not be passed over.
    pub(crate) fn attributes(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let mut rest = self.rest;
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

    /// The values of these attributes, still escaped. This is the quick way for a log's millions of
    /// tags: it allows no space around `=`, and stops once all are found.
    #[inline]
    pub(crate) fn values<const N: usize>(&self, keys: [&str; N]) -> [Option<&'a [u8]>; N] {
        let mut values = [None; N];
        let mut missing = N;
        let mut rest = self.rest;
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
    pub(crate) fn value(&self, key: &str) -> Option<&'a [u8]> {
        let [value] = self.values([key]);
        value
    }
}

/// Appends `text` with XML's own five entities and its character references decoded, once. Anything
/// else stays as it is written.
#[inline]
pub(crate) fn push_unescaped(out: &mut Vec<u8>, mut text: &[u8]) {
    while let Some(at) = memchr(b'&', text) {
        out.extend_from_slice(&text[..at]);
        let after = &text[at + 1..];
        let (character, rest) = split_reference(after).unwrap_or(('&', after));
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        text = rest;
    }
    out.extend_from_slice(text);
}

/// As [`push_unescaped`], with what is not UTF-8 replaced.
pub(crate) fn unescape(text: &[u8]) -> Cow<'_, str> {
    if memchr(b'&', text).is_none() {
        return text.to_str_lossy();
    }
    let mut plain = Vec::with_capacity(text.len());
    push_unescaped(&mut plain, text);
    bstr::ByteVec::into_string_lossy(plain).into()
}

/// The character that the text after an `&` refers to, and what follows the reference.
fn split_reference(text: &[u8]) -> Option<(char, &[u8])> {
    const LONGEST_NAME: usize = "&#x0010FFFF;".len();
    let end = text.iter().take(LONGEST_NAME + 1).position(|&byte| byte == b';')?;
    let character = match &text[..end] {
        b"lt" => '<',
        b"gt" => '>',
        b"amp" => '&',
        b"quot" => '"',
        b"apos" => '\'',
        [b'#', b'x', digits @ ..] => code_point(digits, 16)?,
        [b'#', digits @ ..] => code_point(digits, 10)?,
        _ => return None,
    };
    Some((character, &text[end + 1..]))
}

fn code_point(digits: &[u8], radix: u32) -> Option<char> {
    char::from_u32(u32::from_str_radix(digits.to_str().ok()?, radix).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_in_comments_and_scripts_are_not_visible() {
        let text = b"<a><!-- <b> --><![CDATA[ x <c ]]><d/></a><!-- <e>";
        let names: Vec<_> = visible_tags(text).map(|tag| tag.name.to_str_lossy()).collect();
        assert_eq!(names, ["a", "d", "/a"]);
    }

    #[test]
    fn a_value_may_hold_a_bracket_or_the_other_quote() {
        let tag = tags(br#"<rect on="s('a->b')" x='1'/>"#).next().unwrap();
        assert_eq!(tag.values(["x", "on", "y"]), [Some(&b"1"[..]), Some(b"s('a->b')"), None]);
    }

    #[test]
    fn references_are_decoded_once() {
        assert_eq!(unescape(b"&lt;a&amp;lt;&#233;&#xe9;&nbsp;&"), "<a&lt;éé&nbsp;&");
    }
}

//! The fields of a line, and V8's ways of writing them.

use bstr::ByteSlice;
use jitlens_model::Nanos;

use crate::scan::numbers::integer_as;

/// The first field, and what follows its comma.
#[inline]
pub(super) fn split_field(text: &[u8]) -> (&[u8], &[u8]) {
    match text.iter().position(|&byte| byte == b',') {
        Some(comma) => (&text[..comma], &text[comma + 1..]),
        None => (text, &[]),
    }
}

/// Takes the first field off `text`.
#[inline]
pub(super) fn next_field<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (field, rest) = split_field(text);
    *text = rest;
    field
}

/// Takes the first `N` fields off `text`. Those that it lacks are empty.
pub(super) fn next_fields<'a, const N: usize>(text: &mut &'a [u8]) -> [&'a [u8]; N] {
    std::array::from_fn(|_| next_field(text))
}

pub(super) fn microseconds(field: &[u8]) -> Option<Nanos> {
    integer_as::<Nanos>(field)?.checked_mul(1_000)
}

/// Before V8 6, text was in quotes.
pub(super) fn unquoted(text: &[u8]) -> &[u8] {
    if let [b'"', inside @ .., b'"'] = text { inside } else { text }
}

/// A field of escaped text, as it was before V8 wrote it.
pub(super) fn text_of(field: &[u8]) -> String {
    unescape(&unquoted(field).to_str_lossy())
}

/// Undoes `\x2C`, `\u00e9`, `\n` and `\\`. Any other backslash stays.
pub fn unescape(text: &str) -> String {
    // A character outside the basic plane is written as two escapes.
    let mut units = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let (unit, length) = escape(after).unwrap_or((b'\\'.into(), 0));
        units.extend(before.encode_utf16());
        units.push(unit);
        rest = &after[length..];
    }
    String::from_utf16_lossy(&units) + rest
}

/// The UTF-16 unit that the text after a backslash stands for, and how many bytes spell it.
fn escape(text: &str) -> Option<(u16, usize)> {
    let digits = match text.as_bytes().first()? {
        b'n' => return Some((b'\n'.into(), 1)),
        b'\\' => return Some((b'\\'.into(), 1)),
        b'x' => 2,
        b'u' => 4,
        _ => return None,
    };
    Some((u16::from_str_radix(text.get(1..=digits)?, 16).ok()?, digits + 1))
}

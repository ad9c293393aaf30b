//! Lines of bytes that need not be UTF-8.

use memchr::{memchr_iter, memmem};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    /// Without its LF or CRLF.
    pub(crate) text: &'a [u8],
    /// Where it starts in the text that was split.
    pub(crate) start: usize,
    /// False for a last line with no line end, which may be cut.
    pub(crate) is_ended: bool,
}

/// Splits text at its line feeds.
#[inline]
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let mut ends = memchr_iter(b'\n', text);
    let mut start = 0;
    std::iter::from_fn(move || {
        let end = match ends.next() {
            Some(end) => end,
            None if start < text.len() => text.len(),
            None => return None,
        };
        let mut line = Line { text: &text[start..end], start, is_ended: end < text.len() };
        // A file that went through two conversions ends its lines in CR CR LF.
        while let [rest @ .., b'\r'] = line.text {
            line.text = rest;
        }
        start = end + 1;
        Some(line)
    })
}

/// Splits off the first word, and the white space around it.
pub(crate) fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    let end = text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len());
    let (word, rest) = text.split_at(end);
    (word, rest.trim_ascii_start())
}

/// Takes the first word off `text`, as [`first_word`] splits it.
pub(crate) fn take_word<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (word, rest) = first_word(text);
    *text = rest;
    word
}

/// Splits off the last word, and the white space around it. Returns what is before it, then the
/// word.
pub(crate) fn last_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_end();
    let start = text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |space| space + 1);
    let (rest, word) = text.split_at(start);
    (rest.trim_ascii_end(), word)
}

/// The rest of `text` from each line that starts with `word`, perhaps indented.
pub(crate) fn line_starts<'a>(text: &'a [u8], word: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    memmem::find_iter(text, word).filter(|&at| ends_in_indent(&text[..at])).map(|at| &text[at..])
}

/// Whether the last line of `text` is empty, or only spaces and tabs.
fn ends_in_indent(text: &[u8]) -> bool {
    text.iter().rfind(|byte| !b" \t".contains(byte)).is_none_or(|&last| last == b'\n')
}

/// How many bytes of white space a line starts with.
pub(crate) fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// Splits off the balanced round brackets that `text` ends in. Returns what is before them, then
/// what is inside.
pub(crate) fn last_brackets(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_suffix(b")")?;
    let mut depth = 1;
    let open = text.iter().rposition(|&byte| {
        depth += i64::from(byte == b')') - i64::from(byte == b'(');
        depth == 0
    })?;
    Some((&text[..open], &text[open + 1..]))
}

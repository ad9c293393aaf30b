//! Lines of bytes that need not be UTF-8.

use memchr::memchr_iter;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    /// Without its LF or CRLF.
    pub(crate) text: &'a [u8],
    /// Where it starts in the text that was split.
    pub(crate) start: usize,
    /// False for a last line with no line end, which may be cut.
    pub(crate) is_ended: bool,
}

#[inline]
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let mut ends = memchr_iter(b'\n', text);
    let mut start = 0;
    std::iter::from_fn(move || {
        let end = ends.next().or((start < text.len()).then_some(text.len()))?;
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
    let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

/// Splits off the last word, and the white space around it. Returns what is before it, then the word.
pub(crate) fn last_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_end();
    let (rest, word) = text.split_at(text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |space| space + 1));
    (rest.trim_ascii_end(), word)
}

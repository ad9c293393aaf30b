//! JSON's tokens, from a window that moves over the input.
//!
//! ```text
//! |---- passed ----|------ window ------|---- not read yet
//!                        ^ at
//! ```
//!
//! A file may be larger than memory, so only the window is held. A token is lent straight from it,
//! and is good until the next call. When a token reaches the window's end, the bytes before `at`
//! are dropped and more are read. That moves the token, so a scan in progress keeps its length from
//! `at` and never an index. The window grows only for a token that is longer than it.

use std::io::Read;
use std::ops::Range;

use jitlens_model::{Error, Place, Result, limits};
use memchr::{memchr, memchr_iter, memchr2};

use super::start::{TITLE_BYTES, document_start};
use crate::scan::numbers::hex;
use crate::scan::words::{decimal_word, eight_bytes, leading, within};

/// Why the JSON could not be read to its end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Cut,
    Malformed,
}

pub(super) struct Scanner<'a> {
    reader: &'a mut dyn Read,
    window: Vec<u8>,
    /// The first byte of the window that has not been taken.
    at: usize,
    /// Bytes of the input before the window.
    passed: u64,
    line: u64,
    /// Where the line starts in the input.
    line_start: u64,
    /// A string that cannot be lent from the window.
    copy: Vec<u8>,
    /// A string that was not UTF-8, mended.
    repaired: String,
    pub(super) fault: Option<Fault>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(reader: &'a mut dyn Read) -> Result<Self> {
        let mut scanner = Self {
            reader,
            window: Vec::new(),
            at: 0,
            passed: 0,
            line: 1,
            line_start: 0,
            copy: Vec::new(),
            repaired: String::new(),
            fault: None,
        };
        scanner.fill()?;
        scanner.pass(document_start(&scanner.window).unwrap_or(0));
        Ok(scanner)
    }

    /// The line, unless that is too long to be of help.
    pub(super) fn place(&self) -> Place {
        let byte = self.offset();
        if self.line > 1 && byte - self.line_start < 2000 {
            Place::Line(self.line)
        } else {
            Place::Byte(byte)
        }
    }

    /// The next byte that is not white space.
    #[inline]
    pub(super) fn peek(&mut self) -> Result<u8> {
        match self.window.get(self.at) {
            Some(&byte) if byte > b' ' => Ok(byte),
            _ => self.peek_past_space(),
        }
    }

    fn peek_past_space(&mut self) -> Result<u8> {
        let start = self.passed;
        loop {
            while let Some(&byte) = self.window.get(self.at) {
                match byte {
                    b' ' | b'\t' | b'\r' => {}
                    b'\n' => {
                        self.line += 1;
                        self.line_start = self.passed + self.at as u64;
                    }
                    _ => return Ok(byte),
                }
                self.at += 1;
            }
            if self.passed - start > limits::RECORD_BYTES as u64 {
                return Err(self.too_long());
            }
            self.need_more()?;
        }
    }

    /// Takes the byte that was peeked at.
    #[inline]
    pub(super) fn advance(&mut self) {
        self.at += 1;
    }

    /// Takes bytes that hold no line end.
    #[inline]
    pub(super) fn advance_by(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// A number or a literal. It is cut if nothing follows, since a document ends with a bracket.
    #[inline]
    pub(super) fn word(&mut self) -> Result<&[u8]> {
        let mut length = 0;
        loop {
            if let Some(more) = self.window[self.at + length..].iter().position(ends_word) {
                length += more;
                break;
            }
            length = self.window.len() - self.at;
            self.need_more()?;
        }
        let word = self.at..self.at + length;
        match &self.window[word.clone()] {
            [b'0'..=b'9' | b'-', ..] | b"null" | b"true" | b"false" | b"NaN" | b"Infinity" => {
                self.at = word.end
            }
            _ => return Err(self.malformed("a value")),
        }
        Ok(&self.window[word])
    }

    #[inline]
    pub(super) fn string(&mut self) -> Result<&[u8]> {
        let plain = self.quoted()?;
        Ok(plain.map_or(&self.copy, |range| &self.window[range]))
    }

    #[inline]
    pub(super) fn text(&mut self) -> Result<&str> {
        let bytes = self.quoted()?.map_or(&self.copy[..], |range| &self.window[range]);
        Ok(str::from_utf8(bytes).unwrap_or_else(|_| {
            self.repaired = String::from_utf8_lossy(bytes).into_owned();
            &self.repaired
        }))
    }

    /// Takes `,"key":`, or the same without the comma, if the key is short and has no escapes.
    /// That is nearly every key of a large file.
    #[inline(always)]
    pub(super) fn plain_key(&mut self, has_comma: bool) -> Option<Range<usize>> {
        let ahead: &[u8; 20] = self.window[self.at..].first_chunk()?;
        let opening: &[u8] = if has_comma { b",\"" } else { b"\"" };
        let key = ahead.strip_prefix(opening)?;
        let letters =
            |bytes| leading(within(eight_bytes(bytes) | 0x2020_2020_2020_2020, b'a', b'z'));
        let mut length = letters(key);
        length += letters(&key[length..]);
        if !key[length..].starts_with(b"\":") {
            return None;
        }
        let start = self.at + opening.len();
        self.at = start + length + 2;
        Some(start..start + length)
    }

    #[inline(always)]
    pub(super) fn lend(&self, range: Range<usize>) -> &[u8] {
        &self.window[range]
    }

    /// Takes a whole number of up to eight digits, if that is what comes next.
    #[inline(always)]
    pub(super) fn plain_integer(&mut self) -> Option<u64> {
        let ahead: &[u8; 9] = self.window[self.at..].first_chunk()?;
        let (number, digits) = decimal_word(eight_bytes(ahead));
        if digits == 0 || !matches!(ahead[digits], b',' | b']' | b'}') {
            return None;
        }
        self.at += digits;
        Some(number)
    }

    /// A key, and whether a colon follows it.
    #[inline]
    pub(super) fn key(&mut self) -> Result<(&[u8], bool)> {
        if self.peek()? != b'"' {
            return Err(self.malformed("a key in quotes"));
        }
        match self.quoted()? {
            Some(range) if self.window.get(self.at) == Some(&b':') => {
                self.advance();
                return Ok((&self.window[range], true));
            }
            // Looking for the colon may move the window.
            Some(range) => self.window[range].clone_into(&mut self.copy),
            None => {}
        }
        match self.peek()? {
            b':' => self.advance(),
            b'}' | b',' => return Ok((&self.copy, false)),
            _ => return Err(self.malformed("a colon")),
        }
        Ok((&self.copy, true))
    }

    /// Takes a string, and gives its place in the window; or `None` if it had escapes, and is now
    /// in `copy`.
    #[inline]
    fn quoted(&mut self) -> Result<Option<Range<usize>>> {
        let mut length = 1;
        let mut has_escapes = false;
        loop {
            match self.window.get(self.at + length..).and_then(quote_or_backslash) {
                Some(more) if self.window[self.at + length + more] == b'"' => break length += more,
                // A backslash, which hides the byte after it.
                Some(more) => {
                    length += more + 2;
                    has_escapes = true;
                }
                None => {
                    length = length.max(self.window.len() - self.at);
                    self.need_more()?;
                }
            }
        }
        let inside = self.at + 1..self.at + length;
        self.at = inside.end + 1;
        if has_escapes {
            unescape(&self.window[inside], &mut self.copy);
            return Ok(None);
        }
        Ok(Some(inside))
    }

    /// Looks a short way past the document's end, which also has a compressed file's checksum
    /// verified.
    pub(super) fn finds_another_document(&mut self) -> Result<bool> {
        self.fill()?;
        let rest = &self.window[self.at..];
        if let Some(start) = document_start(rest) {
            self.pass(start);
            return Ok(true);
        }
        // A stray bracket may have closed the document before its end.
        Ok(matches!(rest.trim_ascii_start(), [b',' | b'}' | b']', ..]))
    }

    /// The bytes from here to the next `}`, if that is on this line and within `most` bytes.
    #[inline]
    pub(super) fn through_brace(&self, most: usize) -> Option<&[u8]> {
        let rest = &self.window[self.at..self.window.len().min(self.at + most)];
        let end = memchr2(b'}', b'\n', rest)?;
        (rest[end] == b'}').then(|| &rest[..=end])
    }

    /// How many bytes of the input have been taken.
    pub(super) fn offset(&self) -> u64 {
        self.passed + self.at as u64
    }

    /// Takes this many bytes, whatever they are.
    fn pass(&mut self, bytes: usize) {
        for at in memchr_iter(b'\n', &self.window[self.at..][..bytes]) {
            self.line += 1;
            self.line_start = self.passed + (self.at + at) as u64;
        }
        self.at += bytes;
    }

    /// Drops what was taken and reads on. False at the end of the input.
    fn fill(&mut self) -> Result<bool> {
        self.window.drain(..self.at);
        self.passed += std::mem::take(&mut self.at) as u64;
        self.window.reserve(TITLE_BYTES);
        Ok(self.reader.take(TITLE_BYTES as u64).read_to_end(&mut self.window)? > 0)
    }

    /// Reads on in the middle of a document, where the input's end is an error.
    #[cold]
    fn need_more(&mut self) -> Result<()> {
        if self.window.len() - self.at > limits::RECORD_BYTES {
            return Err(self.too_long());
        }
        if self.fill()? {
            return Ok(());
        }
        self.fault = Some(Fault::Cut);
        let message = "the file is cut short: the JSON ends before anything that can be used";
        let help = "copy the file again, or record again and let the program end by itself";
        Err(Error::invalid(message).with_help(help).at(self.place()))
    }

    fn too_long(&self) -> Error {
        let limit = limits::RECORD_BYTES >> 20;
        Error::limit(format!("one JSON value is longer than {limit} MiB, which is the limit"))
            .with_help("check that the file is not damaged")
            .at(self.place())
    }

    #[cold]
    pub(super) fn malformed(&mut self, expected: &str) -> Error {
        self.fault = Some(Fault::Malformed);
        let rest = &self.window[self.at..];
        let length = rest.iter().take(20).take_while(|&&byte| byte != b'\n').count();
        let found = String::from_utf8_lossy(&rest[..length]);
        let found = found.trim_end().escape_debug();
        Error::invalid(format!("the JSON is broken: expected {expected}, and found `{found}`"))
            .with_help("use the file as its producer wrote it, with no other text inside")
            .at(self.place())
    }
}

#[inline]
fn ends_word(byte: &u8) -> bool {
    !(byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.'))
}

#[inline]
fn quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    /// Most strings are keys, which end sooner than a vectorised search gets going.
    const SHORT: usize = 12;
    let near = bytes.iter().take(SHORT).position(|byte| matches!(byte, b'"' | b'\\'));
    near.or_else(|| Some(SHORT + memchr2(b'"', b'\\', bytes.get(SHORT..)?)?))
}

/// Replaces `out` with what the inside of a string stands for.
fn unescape(mut text: &[u8], out: &mut Vec<u8>) {
    out.clear();
    while let Some(at) = memchr(b'\\', text) {
        out.extend(&text[..at]);
        text = &text[at..];
        let length_before = out.len();
        // One character can take two escapes, so a run of them is decoded together.
        for character in char::decode_utf16(std::iter::from_fn(|| take_utf16_unit(&mut text))) {
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            out.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        if out.len() == length_before {
            let (byte, taken) = match text.get(1) {
                Some(b'n') => (b'\n', 2),
                Some(b't') => (b'\t', 2),
                Some(b'r') => (b'\r', 2),
                Some(b'b') => (0x08, 2),
                Some(b'f') => (0x0c, 2),
                Some(&byte @ (b'"' | b'\\' | b'/')) => (byte, 2),
                // No escape, as in a Windows path that was written as it is.
                _ => (b'\\', 1),
            };
            out.push(byte);
            text = &text[taken..];
        }
    }
    out.extend(text);
}

/// Takes `\uXXXX` off the start of `text`.
fn take_utf16_unit(text: &mut &[u8]) -> Option<u16> {
    let unit = hex(text.strip_prefix(b"\\u")?.get(..4)?)?;
    *text = &text[6..];
    Some(unit as u16)
}

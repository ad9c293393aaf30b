//! Undoes what terminals and log collectors do to text. Clean input never passes through here.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use jitlens_model::limits;
use memchr::memchr;

use super::is_text;
use super::prefix::Prefixes;
use crate::scan::blocks::record_too_long;

pub(super) const ESCAPE: u8 = 0x1b;

pub(super) struct Plan {
    line_end: u8,
    prefixes: Prefixes,
}

/// What an input that starts with `head` needs, if anything.
pub(super) fn plan(head: &[u8]) -> Option<Plan> {
    if !is_text(head) {
        return None;
    }
    let line_end =
        if memchr(b'\n', head).is_none() && memchr(b'\r', head).is_some() { b'\r' } else { b'\n' };
    let lines = head
        .split(|&byte| byte == line_end)
        .filter(|line| !line.trim_ascii().is_empty())
        .take(40)
        .map(|line| {
            let mut line = line[..line.len().min(512)].to_vec();
            let length = strip_colours(&mut line);
            line.truncate(length);
            line
        });
    let prefixes = Prefixes::shared_by(lines.collect());
    // Line formats shed their colours block by block. This is for coloured JSON, which starts with
    // one.
    let is_coloured = head.starts_with(&[ESCAPE]);
    (line_end == b'\r' || !prefixes.is_empty() || is_coloured)
        .then_some(Plan { line_end, prefixes })
}

/// Removes the terminal's codes for colour and for clearing a line, in place, and returns the new
/// length.
pub(crate) fn strip_colours(text: &mut [u8]) -> usize {
    let Some(first) = memchr(ESCAPE, text) else { return text.len() };
    let (mut kept, mut next) = (first, first);
    while next < text.len() {
        let code = code_length(&text[next..]);
        let search_from = next + code.max(1);
        let end = memchr(ESCAPE, &text[search_from..]).map_or(text.len(), |at| search_from + at);
        text.copy_within(next + code..end, kept);
        kept += end - (next + code);
        next = end;
    }
    kept
}

/// 0 if the escape at the start of `text` begins something else.
fn code_length(text: &[u8]) -> usize {
    let Some(rest) = text.strip_prefix(b"\x1b[") else { return 0 };
    let parameters =
        rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b';' | b':')).count();
    if matches!(rest.get(parameters), Some(b'm' | b'K')) { parameters + 3 } else { 0 }
}

pub(super) struct Tidy<R> {
    reader: BufReader<R>,
    plan: Plan,
    raw: Vec<u8>,
    clean: Cursor<Vec<u8>>,
}

impl<R: Read> Tidy<R> {
    pub(super) fn new(reader: R, plan: Plan) -> Self {
        Self {
            reader: BufReader::with_capacity(64 << 10, reader),
            plan,
            raw: Vec::new(),
            clean: Cursor::default(),
        }
    }

    /// Returns false at the end of the input.
    fn tidy_next_line(&mut self) -> io::Result<bool> {
        self.raw.clear();
        let mut bounded = self.reader.by_ref().take(limits::RECORD_BYTES as u64);
        if bounded.read_until(self.plan.line_end, &mut self.raw)? == limits::RECORD_BYTES {
            return Err(io::Error::other(record_too_long()));
        }
        if let Some(end) = self.raw.last_mut().filter(|end| **end == self.plan.line_end) {
            *end = b'\n';
        }
        let length = strip_colours(&mut self.raw);
        self.clean.set_position(0);
        self.clean.get_mut().clear();
        self.plan.prefixes.strip(&self.raw[..length], self.clean.get_mut());
        Ok(!self.raw.is_empty())
    }
}

impl<R: Read> Read for Tidy<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = self.clean.read(buffer)?;
        while filled < buffer.len() && self.tidy_next_line()? {
            filled += self.clean.read(&mut buffer[filled..])?;
        }
        Ok(filled)
    }
}

#[cfg(test)]
mod tests {
    use super::strip_colours;

    #[test]
    fn only_colour_codes_go() {
        let mut text = b"a\x1b[1;32mb\x1b[0m\x1b[K \x1b]0;title\x1b".to_vec();
        let length = strip_colours(&mut text);
        assert_eq!(&text[..length], b"ab \x1b]0;title\x1b");
    }
}

//! Undoes what terminals and log collectors do to text. Clean input never passes through here.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use jitlens_model::limits;
use memchr::memchr;

use super::prefix::Prefixes;
use super::text::{ESCAPE, is_text, record_too_long, strip_colours};

/// The plan is made from the starts of the first few lines.
const SAMPLE_LINES: usize = 40;
const SAMPLE_LINE_BYTES: usize = 512;

/// What has to be done to every line of an input.
pub(super) struct Plan {
    line_end: u8,
    prefixes: Prefixes,
}

/// What an input that starts with `head` needs, if anything.
pub(super) fn plan(head: &[u8]) -> Option<Plan> {
    if !is_text(head) {
        return None;
    }
    let has_only_returns = memchr(b'\n', head).is_none() && memchr(b'\r', head).is_some();
    let line_end = if has_only_returns { b'\r' } else { b'\n' };
    let lines = head.split(|&byte| byte == line_end).filter(|line| !line.trim_ascii().is_empty());
    let prefixes = Prefixes::shared_by(lines.take(SAMPLE_LINES).map(plain_start).collect());
    // Line formats shed their colours block by block. This is for coloured JSON, which starts with
    // a colour.
    let is_coloured = head.starts_with(&[ESCAPE]);
    if has_only_returns || !prefixes.is_empty() || is_coloured {
        Some(Plan { line_end, prefixes })
    } else {
        None
    }
}

/// The start of a line, less its colours.
fn plain_start(line: &[u8]) -> Vec<u8> {
    let mut start = line[..line.len().min(SAMPLE_LINE_BYTES)].to_vec();
    let length = strip_colours(&mut start);
    start.truncate(length);
    start
}

/// Carries out a [`Plan`] on what is read through it.
pub(super) struct Tidy<R> {
    reader: BufReader<R>,
    plan: Plan,
    /// The current line as it came.
    raw: Vec<u8>,
    /// The same line tidied, and how much of it has been read.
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
        if let Some(end) = self.raw.last_mut()
            && *end == self.plan.line_end
        {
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

//! A sample's first line: `COMM PID/TID [CPU] MISC TIME: PERIOD EVENT: REST`.
//!
//! COMM can hold spaces, digits and colons, so the line is read outwards from an anchor, never from
//! the left.

use jitlens_model::Nanos;
use memchr::memchr_iter;

use super::frame::FrameLine;
use crate::scan::lines::{first_word, last_word};
use crate::scan::numbers::{hex, integer, integer_as, nanos};

/// An anchor is never further in than this, which bounds the search on long lines.
const ANCHOR_WITHIN: usize = 300;

/// Which fields a file's headers have, and so what they can be told by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Timed,
    WithEvent,
    /// Only the thread.
    Bare,
    /// There are no headers: a blank line ends a sample.
    FramesOnly,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Header<'a> {
    pub(super) thread: &'a [u8],
    pub(super) pid: Option<i64>,
    pub(super) tid: Option<i64>,
    pub(super) time: Option<Nanos>,
    pub(super) period: Option<u64>,
    pub(super) event: Option<&'a [u8]>,
    pub(super) rest: &'a [u8],
}

impl Layout {
    /// The layout that explains most of a file's first lines, none of which is empty.
    pub(super) fn of(lines: &[&[u8]]) -> Self {
        let timed = Self::Timed.count_samples(lines);
        let with_event = Self::WithEvent.count_samples(lines);
        if timed + with_event > 0 {
            return if timed * 2 >= with_event { Self::Timed } else { Self::WithEvent };
        }
        let has_id = |line: &&[u8]| bare(line).is_some_and(|header| header.tid.is_some());
        if Self::Bare.count_samples(lines) > 1 || lines.iter().any(has_id) {
            Self::Bare
        } else {
            Self::FramesOnly
        }
    }

    fn count_samples(self, lines: &[&[u8]]) -> usize {
        let is_frame =
            |line: &&[u8]| line[0].is_ascii_whitespace() && FrameLine::parse(line).is_some();
        let mut count = 0;
        for (index, line) in lines.iter().enumerate() {
            let Some(header) = self.header(line) else { continue };
            // A title can pass for any header, but has no thread id and no frame under it.
            if header.tid.is_some() && self != Self::Bare
                || lines.get(index + 1).is_some_and(is_frame)
            {
                count += 1;
            }
        }
        count
    }

    pub(super) fn begins_sample(self, line: &[u8]) -> bool {
        if self == Self::FramesOnly { line.is_empty() } else { self.header(line).is_some() }
    }

    /// `line` has no white space at its end.
    pub(super) fn header(self, line: &[u8]) -> Option<Header<'_>> {
        if matches!(line, [] | [b'\t', ..] | [b'#', b' ', ..] | [b'#']) {
            return None;
        }
        match self {
            Self::Timed => anchors(line).find_map(timed),
            Self::WithEvent => anchors(line).find_map(with_event),
            Self::Bare => bare(line),
            Self::FramesOnly => None,
        }
    }
}

/// A word that ends in a colon, which may be the time or the event.
struct Anchor<'a> {
    before: &'a [u8],
    /// Without its colon.
    word: &'a [u8],
    after: &'a [u8],
}

fn anchors(line: &[u8]) -> impl Iterator<Item = Anchor<'_>> {
    let ends_word = |&at: &usize| line.get(at + 1).is_none_or(u8::is_ascii_whitespace);
    memchr_iter(b':', &line[..line.len().min(ANCHOR_WITHIN)]).filter(ends_word).map(|at| {
        let (before, word) = last_word(&line[..at]);
        Anchor { before, word, after: line[at + 1..].trim_ascii_start() }
    })
}

fn timed(Anchor { before, word, after }: Anchor<'_>) -> Option<Header<'_>> {
    let point = word.iter().position(|byte| matches!(byte, b'.' | b','))?;
    integer(&word[..point]).and(integer(&word[point + 1..]))?;
    let time = nanos(word, 9)?;
    let mut header = Header { time: Some(time), rest: after, ..thread(before) };

    let (word, rest) = first_word(after);
    let next = first_word(rest).0;
    // Without an event, a number before a name is the frame's address.
    if let Some(period) = integer(word)
        && (next.is_empty() || next.ends_with(b":") || hex(next).is_some())
    {
        header.period = Some(period);
        header.rest = rest;
    }
    if let ([event @ .., b':'], rest) = first_word(header.rest) {
        header.event = Some(event);
        header.rest = rest;
    }
    Some(header)
}

fn with_event(Anchor { before, word: event, after: rest }: Anchor<'_>) -> Option<Header<'_>> {
    let (earlier, last) = last_word(before);
    if !event.first()?.is_ascii_alphabetic() || !(before.is_empty() || ends_in_id(before)) {
        return None;
    }
    // perf pads a period to ten columns and a thread id to five.
    let is_padded = before.len() - earlier.len() > 10;
    let period = if is_padded && ends_in_id(earlier) { integer(last) } else { None };
    let thread = thread(if period.is_some() { earlier } else { before });
    Some(Header { period, event: Some(event), rest, ..thread })
}

/// `COMM TID`, or `COMM` alone.
fn bare(line: &[u8]) -> Option<Header<'_>> {
    if line[0].is_ascii_whitespace() {
        return None;
    }
    Some(Header { rest: &line[line.len()..], ..thread(line) })
}

/// Peels `PID/TID [CPU] MISC` off the right. What remains is the thread's name.
fn thread(mut text: &[u8]) -> Header<'_> {
    let (rest, word) = last_word(text);
    if word.iter().all(|letter| b"KUHGgMESp".contains(letter)) && ends_in_id(rest) {
        text = rest;
    }
    let (rest, word) = last_word(text);
    if is_cpu(word) {
        text = rest;
    }
    let (name, word) = last_word(text);
    match ids(word) {
        Some((pid, tid)) => {
            Header { thread: name.trim_ascii(), pid, tid: Some(tid), ..Header::default() }
        }
        None => Header { thread: text.trim_ascii(), ..Header::default() },
    }
}

/// Whether the last word is a thread's id or a CPU's.
fn ends_in_id(text: &[u8]) -> bool {
    let word = last_word(text).1;
    is_cpu(word) || ids(word).is_some()
}

fn is_cpu(word: &[u8]) -> bool {
    matches!(word, [b'[', digits @ .., b']'] if id(digits).is_some())
}

/// `TID` or `PID/TID`.
fn ids(word: &[u8]) -> Option<(Option<i64>, i64)> {
    match word.iter().position(|&byte| byte == b'/') {
        Some(slash) => Some((Some(id(&word[..slash])?), id(&word[slash + 1..])?)),
        None => Some((None, id(word)?)),
    }
}

fn id(digits: &[u8]) -> Option<i64> {
    match digits {
        [b'-', digits @ ..] => integer_as::<i64>(digits).map(|id| -id),
        _ => integer_as(digits),
    }
}

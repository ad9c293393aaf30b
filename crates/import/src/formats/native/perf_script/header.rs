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
    pub(super) fn of(lines: &[&[u8]]) -> Self {
        let is_frame =
            |line: &[u8]| line[0].is_ascii_whitespace() && FrameLine::parse(line).is_some();
        // A title can pass for any header, but has no frame on it or under it.
        let heads_a_sample = |layout: Self, index: usize| {
            let has_frame_below = lines.get(index + 1).is_some_and(|line| is_frame(line));
            layout.header(lines[index]).is_some_and(|header| {
                has_frame_below || header.tid.is_some() && layout != Self::Bare
            })
        };
        let samples =
            |layout| (0..lines.len()).filter(|&index| heads_a_sample(layout, index)).count();
        let is_bare = || {
            samples(Self::Bare) > 1
                || lines.iter().any(|line| bare(line).is_some_and(|h| h.tid.is_some()))
        };
        match (samples(Self::Timed), samples(Self::WithEvent)) {
            (0, 0) if is_bare() => Self::Bare,
            (0, 0) => Self::FramesOnly,
            (timed, with_event) if timed * 2 >= with_event => Self::Timed,
            _ => Self::WithEvent,
        }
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
            Self::Timed => words_before_colon(line).find_map(timed),
            Self::WithEvent => words_before_colon(line).find_map(with_event),
            Self::Bare => bare(line),
            Self::FramesOnly => None,
        }
    }
}

/// Each word that ends in a colon, without it, between the text before and after it.
fn words_before_colon(line: &[u8]) -> impl Iterator<Item = [&[u8]; 3]> {
    let ends_word = |&at: &usize| line.get(at + 1).is_none_or(u8::is_ascii_whitespace);
    memchr_iter(b':', &line[..line.len().min(ANCHOR_WITHIN)]).filter(ends_word).map(|at| {
        let (before, word) = last_word(&line[..at]);
        [before, word, line[at + 1..].trim_ascii_start()]
    })
}

fn timed([before, word, after]: [&[u8]; 3]) -> Option<Header<'_>> {
    let point = word.iter().position(|byte| matches!(byte, b'.' | b','))?;
    integer(&word[..point]).and(integer(&word[point + 1..]))?;
    let time = nanos(word, 9)?;
    let mut header = Header { time: Some(time), rest: after, ..thread(before) };

    let (word, rest) = first_word(after);
    let next = first_word(rest).0;
    // Without an event, a number before a name is the frame's address.
    if let Some(period) =
        integer(word).filter(|_| next.is_empty() || next.ends_with(b":") || hex(next).is_some())
    {
        (header.period, header.rest) = (Some(period), rest);
    }
    if let ([event @ .., b':'], rest) = first_word(header.rest) {
        (header.event, header.rest) = (Some(event), rest);
    }
    Some(header)
}

fn with_event([before, event, rest]: [&[u8]; 3]) -> Option<Header<'_>> {
    let (earlier, last) = last_word(before);
    if !event.first()?.is_ascii_alphabetic() || !(before.is_empty() || ends_in_id(before)) {
        return None;
    }
    // perf pads a period to ten columns and a thread id to five.
    let is_padded = before.len() - earlier.len() > 10;
    let period = integer(last).filter(|_| is_padded && ends_in_id(earlier));
    Some(Header {
        period,
        event: Some(event),
        rest,
        ..thread(if period.is_some() { earlier } else { before })
    })
}

/// `COMM TID`, or `COMM` alone.
fn bare(line: &[u8]) -> Option<Header<'_>> {
    (!line[0].is_ascii_whitespace()).then(|| Header { rest: &line[line.len()..], ..thread(line) })
}

/// Peels `PID/TID [CPU] MISC` off the right. What remains is the thread's name.
fn thread(mut text: &[u8]) -> Header<'_> {
    let (rest, word) = last_word(text);
    if word.iter().all(|letter| b"KUHGgMESp".contains(letter)) && ends_in_id(rest) {
        text = rest;
    }
    if let (rest, word) = last_word(text)
        && is_cpu(word)
    {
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

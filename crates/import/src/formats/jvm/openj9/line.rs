//! One line of OpenJ9's verbose log.

use bstr::ByteSlice;
use jitlens_model::Nanos;
use jitlens_vm::openj9;
use memchr::memchr;
use memchr::memmem::Finder;

use crate::scan::lines::{Line, first_word};
use crate::scan::numbers::{hex, integer};

pub(super) enum Entry<'a> {
    Started,
    Compiled {
        level: &'a [u8],
        method: &'a [u8],
        success: Success,
    },
    Failed {
        level: Option<&'a [u8]>,
        method: &'a [u8],
        reason: &'a [u8],
    },
    Excluded {
        method: &'a [u8],
        reason: &'static str,
    },
    CachesFull,
    /// The JIT says that it compiles no more, and perhaps why.
    Stopped(&'a [u8]),
    EndOfStartUp,
    Fact(&'static str, &'a [u8]),
    /// It starts like a record, and is not one.
    Damaged,
    /// A message of no use here, or the program's own output.
    Other,
}

pub(super) struct Success {
    pub(super) code_bytes: Option<u32>,
    pub(super) bytecode_bytes: Option<u32>,
    pub(super) queue: Option<u32>,
    pub(super) took_us: Option<u32>,
    pub(super) queue_time_us: Option<u32>,
    pub(super) is_jni: bool,
    /// OpenJ9 calls it DLT. Its own flag `OSR` means something else.
    pub(super) is_loop_transfer: bool,
    pub(super) replaces_invalid_code: bool,
}

/// Each key starts with a space: `memLimit=` and `count=` end in `t=` too.
pub(super) struct Parser {
    addresses: Finder<'static>,
    clock: Finder<'static>,
    queue: Finder<'static>,
    bytecode: Finder<'static>,
    took: Finder<'static>,
    queue_time: Finder<'static>,
    jni: Finder<'static>,
}

impl Parser {
    pub(super) fn new() -> Self {
        Self {
            addresses: Finder::new(" @ "),
            clock: Finder::new(" t="),
            queue: Finder::new(" Q_SZ="),
            bytecode: Finder::new(" bcsz="),
            took: Finder::new(" time="),
            queue_time: Finder::new(" queueTime="),
            jni: Finder::new(" JNI"),
        }
    }

    /// The line's `t=`, if it has one, and what it says.
    pub(super) fn parse<'a>(&self, line: Line<'a>) -> (Option<Nanos>, Entry<'a>) {
        let text = without_clock(line.text);
        let unread = |rest| unread(rest, line);
        match text {
            [b'+', b' ', rest @ ..] => (None, self.success(rest).unwrap_or_else(|| unread(rest))),
            [b'!', b' ', rest @ ..] => {
                (None, self.failure(rest, line.is_ended).unwrap_or_else(|| unread(rest)))
            }
            [b'+' | b'!'] if !line.is_ended => (None, Entry::Damaged),
            [b'#', ..] => (self.time(text), message(text)),
            _ => match level(text).and_then(|(_, rest)| rest.strip_prefix(b"Compiling ")) {
                Some(rest) if line.is_ended || rest.contains_str(" j9m=") => {
                    (self.time(rest), started(rest))
                }
                Some(_) => (None, Entry::Damaged),
                None if !line.is_ended && may_begin_start_line(line.text) => (None, Entry::Damaged),
                None => (None, self.after_other_output(text).unwrap_or(Entry::Other)),
            },
        }
    }

    fn time(&self, text: &[u8]) -> Option<Nanos> {
        Nanos::try_from(number(&self.clock, text)?).ok()?.checked_mul(1_000_000)
    }

    /// A result that follows the program's unfinished line.
    fn after_other_output<'a>(&self, text: &'a [u8]) -> Option<Entry<'a>> {
        let success = text.find("+ (").and_then(|at| self.success(&text[at + 2..]));
        success.or_else(|| self.failure(&text[text.find("! (")? + 2..], true))
    }

    fn success<'a>(&self, text: &'a [u8]) -> Option<Entry<'a>> {
        let (level, rest) = level(text)?;
        let (method, code_bytes, fields) = match self.addresses.find(rest) {
            Some(at) => {
                let after = &rest[at + 3..];
                let (addresses, fields) =
                    after.split_at(memchr(b' ', after).unwrap_or(after.len()));
                (&rest[..at], code_size(addresses)?.try_into().ok(), fields)
            }
            // A JITServer that answers from its cache has no addresses to give.
            None if level.starts_with(b"AOT cache") && self.queue.find(rest).is_some() => {
                let close = rest[..self.queue.find(rest)?].rfind_byte(b')')?;
                let (method, fields) = rest.split_at(close + memchr(b' ', &rest[close..])?);
                (method, None, fields)
            }
            None => return None,
        };
        let small = |key| number(key, fields).and_then(|value| u32::try_from(value).ok());
        let (kind, from_queue) = fields.split_at(self.queue.find(fields).unwrap_or(fields.len()));
        let success = Success {
            code_bytes,
            bytecode_bytes: small(&self.bytecode),
            queue: from_queue
                .get(self.queue.needle().len()..)
                .and_then(digits)
                .and_then(|n| n.try_into().ok()),
            took_us: small(&self.took),
            queue_time_us: small(&self.queue_time),
            is_jni: self.jni.find(fields).is_some(),
            is_loop_transfer: kind.trim_ascii_start().starts_with(b"MethodInProgress"),
            replaces_invalid_code: kind.ends_with(b" I"),
        };
        Some(Entry::Compiled { level, method, success })
    }

    fn failure<'a>(&self, text: &'a [u8], is_ended: bool) -> Option<Entry<'a>> {
        const EXCLUDED: &str = " cannot be translated";
        let (level, rest) = level(text).map_or((None, text), |(level, rest)| (Some(level), rest));
        let ends = [" Q_SZ=", " j9m=", " compThread", " time=", EXCLUDED];
        let (method, fields) = rest.split_at(ends.iter().filter_map(|key| rest.find(key)).min()?);
        method.find_byte(b'(')?;
        if fields.contains_str(EXCLUDED) {
            return Some(Entry::Excluded { method, reason: EXCLUDED.trim_ascii_start() });
        }
        let (took, why) = first_word(&fields[self.took.find(fields)?..]);
        took.strip_suffix(b"us")?;
        // The reason can have several words, and stops at the next `key=`.
        let end = if why.starts_with(b"<") {
            why.find_byte(b'>').map(|at| at + 1)
        } else {
            why.find_byte(b'=').map(|at| why[..at].rfind_byte(b' ').unwrap_or(0))
        };
        let reason = match end {
            Some(end) => why[..end].trim_ascii(),
            None if is_ended => why.trim_ascii(),
            None => return None,
        };
        let reason = if reason.is_empty() { b"no reason given" } else { reason };
        Some(Entry::Failed { level, method, reason })
    }
}

/// What a line is that starts like a result, and goes on with a `rest` that cannot be read.
fn unread<'a>(rest: &[u8], line: Line<'_>) -> Entry<'a> {
    const FIELDS: [&str; 4] = [" @ 0", " j9m=", " Q_SZ=", " compThread"];
    let has_field = FIELDS.iter().any(|key| rest.contains_str(key));
    let has_method = level(rest).is_some_and(|(_, rest)| first_word(rest).0.contains(&b'/'));
    if has_field || has_method || !line.is_ended { Entry::Damaged } else { Entry::Other }
}

/// Strips `Mar-03-2026_08:00:21 `, which an option puts before every line, and any indent.
pub(super) fn without_clock(text: &[u8]) -> &[u8] {
    const CLOCK_BYTES: usize = "Mar-03-2026_08:00:21".len();
    let has_clock = matches!(
        text,
        [_, _, _, b'-', _, _, b'-', _, _, _, _, b'_', _, _, b':', _, _, b':', _, _, ..]
    );
    let rest = if has_clock { &text[CLOCK_BYTES..] } else { text };
    rest.trim_ascii_start()
}

/// Splits `(warm) REST`.
fn level(text: &[u8]) -> Option<(&[u8], &[u8])> {
    const LONGEST: usize = 64;
    let text = text.strip_prefix(b"(")?;
    let end = text.iter().take(LONGEST).position(|&byte| byte == b')')?;
    Some((&text[..end], text[end + 1..].strip_prefix(b" ")?.trim_ascii_start()))
}

fn started(rest: &[u8]) -> Entry<'_> {
    if memchr(b'(', rest).is_some() { Entry::Started } else { Entry::Other }
}

/// Whether a line is ` (warm) Compiling ` as far as it goes.
fn may_begin_start_line(line: &[u8]) -> bool {
    let Some(rest) = without_clock(line).strip_prefix(b"(") else { return false };
    match rest.split_once_str(")") {
        Some((level, after)) => is_level(level) && b" Compiling ".starts_with(after),
        None => line.contains_str(" ("),
    }
}

fn is_level(text: &[u8]) -> bool {
    openj9::rank_of_level(&text.to_str_lossy()).0 != u8::MAX
}

/// The bytes in `START-END`, and in the cold range after a `/`.
#[inline]
fn code_size(addresses: &[u8]) -> Option<u64> {
    match addresses.find_byte(b'/') {
        Some(at) => Some(length(&addresses[..at])?.saturating_add(length(&addresses[at + 1..])?)),
        None => length(addresses),
    }
}

/// The bytes in `START-END`. The two have as many digits, unless the line was cut.
fn length(range: &[u8]) -> Option<u64> {
    let (start, [b'-', end @ ..]) = range.split_at(range.len() / 2) else {
        let (start, end) = range.split_once_str("-")?;
        return hex(end)?.checked_sub(hex(start)?);
    };
    // Their shared leading digits cancel out, and most are shared.
    let same = start.iter().zip(end).take_while(|(a, b)| a == b).count();
    let shared = same.min(start.len().saturating_sub(1));
    hex(&end[shared..])?.checked_sub(hex(&start[shared..])?)
}

#[inline]
fn number(key: &Finder<'_>, text: &[u8]) -> Option<u64> {
    digits(text[key.find(text)? + key.needle().len()..].trim_ascii_start())
}

/// The number that opens `text`. One that runs to the end of the line may have been cut, and is not
/// used.
#[inline]
fn digits(text: &[u8]) -> Option<u64> {
    integer(&text[..text.iter().position(|byte| !byte.is_ascii_digit())?])
}

/// A line that starts with a tag, such as `#INFO:`.
fn message(text: &[u8]) -> Entry<'_> {
    let (tag, body) = first_word(text);
    let body = body.trim_ascii_end();
    if let Some(rest) = body.strip_prefix(b"Method ")
        && let Some(method) = rest.strip_suffix(b" will continue as interpreted")
    {
        let has_failed = tag == b"#FAILURE:";
        let reason =
            if has_failed { "it failed, and stays interpreted" } else { "excluded by a filter" };
        Entry::Excluded { method, reason }
    } else if body.contains_str("JIT CACHES FULL") {
        Entry::CachesFull
    } else if let Some(at) = body.find("Disable further compilation") {
        Entry::Stopped(&body[at..])
    } else if body.ends_with(b"JIT Compilations are suspended>") {
        Entry::Stopped(b"JIT Compilations are suspended")
    } else if body.ends_with(b"VM changed state to NOT_STARTUP") {
        Entry::EndOfStartUp
    } else if tag == b"#INFO:" {
        fact(body)
    } else {
        Entry::Other
    }
}

fn fact(body: &[u8]) -> Entry<'_> {
    for (start, label) in [("StartTime:", "started"), ("JIT Level", "JIT")] {
        if let Some(rest) = body.strip_prefix(start.as_bytes()) {
            let value = rest.trim_ascii_start();
            return Entry::Fact(label, value.strip_prefix(b"- ").unwrap_or(value));
        }
    }
    Entry::Other
}

//! One record of V8's trace, in the spellings of Node 6 to 26.

use bstr::ByteSlice;
use jitlens_model::Nanos;
use memchr::memchr_iter;

use crate::scan::lines::{first_word, last_word};
use crate::scan::numbers::{hex, integer, nanos};

const OPENINGS: [&str; 11] = [
    "[marking 0",
    "[marking dependent code ",
    "[compiling method 0",
    "[completed compiling 0",
    "[completed optimizing 0",
    "[optimizing 0",
    "[aborted compiling 0",
    "[aborted optimizing 0",
    "[disabled optimization for 0",
    "[bailout (kind: ",
    "[deoptimizing (DEOPT ",
];

pub(super) struct Record<'a> {
    pub(super) subject: Option<Subject<'a>>,
    pub(super) tier: Option<&'a [u8]>,
    pub(super) entry: Entry<'a>,
}

pub(super) struct Subject<'a> {
    pub(super) name: &'a [u8],
    /// Of its `SharedFunctionInfo`.
    pub(super) address: Option<u64>,
}

pub(super) enum Entry<'a> {
    Marked,
    Started,
    Compiled {
        took: Nanos,
        osr: bool,
    },
    Aborted(&'a [u8]),
    Deopt {
        kind: &'a [u8],
        reason: Option<&'a [u8]>,
        code: Option<u64>,
    },
    Invalidated(&'a [u8]),
    Disabled(&'a [u8]),
    /// It adds nothing to the other records of its compilation.
    Noted,
}

/// Where records start.
pub(super) fn starts(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr_iter(b'[', text).filter(|&at| has_opening(&text[at..]))
}

fn has_opening(text: &[u8]) -> bool {
    // The first letter rules out most of a program's own brackets.
    matches!(text, [_, b'a'..=b'o', ..])
        && OPENINGS.iter().any(|opening| text.starts_with(opening.as_bytes()))
}

/// Whether a line is the first few letters of a record.
pub(super) fn could_start(text: &[u8]) -> bool {
    !text.is_empty() && OPENINGS.iter().any(|opening| opening.as_bytes().starts_with(text))
}

/// Whether a line with no opening is the rest of a compilation or a deoptimisation.
pub(super) fn has_lost_its_opening(text: &[u8]) -> bool {
    text.contains_str("<JSFunction")
        && (text.contains_str("begin.") || text.contains_str(" - took "))
}

impl<'a> Record<'a> {
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        let text = &text[..text.rfind_byte(b']').unwrap_or(text.len())];
        let opens = |opening: &str| text.starts_with(opening.as_bytes());
        let Some((before, subject, rest)) = Subject::split(text) else {
            // Old versions do not name the function whose code they invalidate.
            if !opens("[marking dependent") {
                return None;
            }
            let entry = Entry::Invalidated(after(text, "reason: ")?);
            return Some(Self { subject: None, tier: None, entry });
        };
        const TIER_KEYS: [&str; 4] = ["(target ", "optimization to ", " using ", "<Code "];
        let tier = TIER_KEYS.iter().find_map(|key| word_after(rest, key));
        let tier = tier.or_else(|| word_after(before, "<Code "));
        let (details, times) =
            rest.split_once_str(" - took ").map_or((rest, None), |(details, t)| (details, Some(t)));
        let code = ["opt id ", "opt #"].iter().find_map(|key| integer(word_after(rest, key)?));
        let entry = if opens("[bailout") {
            let (cause, _) = after(before, "kind: ")?.rsplit_once_str("): begin")?;
            let (kind, reason) = cause.split_once_str(", reason: ")?;
            Entry::Deopt { kind, reason: Some(reason), code }
        } else if opens("[deoptimizing") {
            Entry::Deopt { kind: word_after(before, "DEOPT ")?, reason: None, code }
        } else if opens("[marking dependent") {
            Entry::Invalidated(after(rest, "reason: ")?)
        } else if opens("[marking") {
            if rest.contains_str("for optimiz") || rest.contains_str("recompilation") {
                Entry::Marked
            } else {
                Entry::Noted
            }
        } else if opens("[compiling") {
            Entry::Started
        } else if opens("[aborted") {
            Entry::Aborted(after(details, "because: ")?)
        } else if opens("[disabled") {
            Entry::Disabled(after(rest, "reason: ")?)
        } else if let Some(times) = times {
            Entry::Compiled { took: sum(times)?, osr: details.contains_str(" OSR") }
        } else if opens("[completed compiling") {
            return None;
        } else {
            Entry::Noted
        };
        Some(Self { subject: Some(subject), tier, entry })
    }
}

impl<'a> Subject<'a> {
    /// What stands before the function, the function, and what follows. Its name can hold any
    /// character.
    fn split(text: &'a [u8]) -> Option<(&'a [u8], Self, &'a [u8])> {
        for (opening, key) in [("<JSFunction", "(sfi = "), ("<JS Function", "(SharedFunctionInfo ")]
        {
            if let Some((before, rest)) = text.split_once_str(opening) {
                let (name, rest) = rest.split_once_str(key)?;
                let (address, rest) = rest.split_once_str(")>")?;
                return Some((
                    before,
                    Self { name: name.trim_ascii(), address: hex(address) },
                    rest,
                ));
            }
        }
        let (before, rest) = text.split_once_str("<SharedFunctionInfo")?;
        let ends =
            ["> (target ", ">) (opt ", "> (opt ", ">, reason", "> - took", "> using ", "> for "];
        let end = ends.iter().find_map(|end| rest.find(end)).or_else(|| rest.rfind_byte(b'>'))?;
        let address = last_word(before).1;
        let address = hex(address.strip_prefix(b"(").unwrap_or(address));
        Some((before, Self { name: rest[..end].trim_ascii(), address }, &rest[end + 1..]))
    }
}

fn after<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    let (_, rest) = text.split_once_str(key)?;
    Some(rest.trim_ascii())
}

fn word_after<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    after(text, key)?.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next()
}

fn millis(text: &[u8]) -> Option<Nanos> {
    nanos(text.trim_ascii(), 6)
}

/// `0.027, 1.332, 0.057 ms`: the time to prepare, to compile and to install.
fn sum(text: &[u8]) -> Option<Nanos> {
    let (times, _) = text.split_once_str(" ms")?;
    times.split_str(", ").try_fold(0, |sum: Nanos, time| sum.checked_add(millis(time)?))
}

/// `;;; deoptimize at <FILE:LINE:COLUMN>`, which old versions follow with the reason.
pub(super) struct DeoptPlace<'a> {
    pub(super) place: Option<&'a [u8]>,
    pub(super) reason: Option<&'a [u8]>,
}

impl<'a> DeoptPlace<'a> {
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        let rest = text.strip_prefix(b";;; deoptimize at <")?;
        let (places, reason) = match rest.rsplit_once_str(">, ") {
            Some((places, reason)) => (places, Some(reason)),
            None => (rest, None),
        };
        let innermost = places.split_str("> inlined at <").next().unwrap_or(places);
        let place = innermost.strip_suffix(b">").unwrap_or(innermost);
        Some(Self { place: if place == b"unknown" { None } else { Some(place) }, reason })
    }
}

/// `--trace-gc`: `[12:0x5f10]  36 ms: Scavenge 2.3 (36.0) -> 2.1 (36.0) MB, 0.51 / 0.00 ms
/// (average mu = …`.
pub(super) fn gc_pause(text: &[u8]) -> Option<(&[u8], Nanos)> {
    let (_, rest) = text.strip_prefix(b"[")?.split_once_str(" ms: ")?;
    let (sizes, _) = rest.split_once_str(" / ").filter(|(sizes, _)| sizes.contains_str(" MB, "))?;
    Some((first_word(rest).0, millis(last_word(sizes).1)?))
}

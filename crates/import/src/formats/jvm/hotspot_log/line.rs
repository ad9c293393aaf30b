//! The lines that are about one compilation.

use bstr::ByteSlice;

use super::decorators::Decorators;
use crate::scan::lines::{first_word, last_word};
use crate::scan::numbers::{integer, integer_as};

/// `[TIME] ID FLAGS [TIER] METHOD [@ BCI] (N bytes)|(native) [MESSAGE]`.
pub(super) struct Task<'a> {
    pub(super) millis: Option<u64>,
    pub(super) id: u32,
    pub(super) tier: Option<u8>,
    pub(super) is_osr: bool,
    pub(super) is_native: bool,
    pub(super) method: &'a [u8],
    pub(super) bytecode_bytes: Option<u32>,
    pub(super) message: Message<'a>,
    /// The program's unfinished line stands before it.
    pub(super) follows_output: bool,
    /// All that follows the size.
    tail: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Message<'a> {
    None,
    Skipped(&'a [u8]),
    NotEntrant(Option<&'a [u8]>),
    Freed,
    Other,
}

impl<'a> Task<'a> {
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        let (before, bytecode_bytes, tail) = match text.split_once_str(" bytes)") {
            Some((before, tail)) => {
                let (before, size) = before.rsplit_once_str(" (")?;
                (before, Some(integer_as(size)?), tail)
            }
            None => text.split_once_str(" (native)").map(|(before, tail)| (before, None, tail))?,
        };
        let start = before[..before.rfind("::")?].rfind_byteset(" \t")? + 1;
        let (method, is_osr) = match before[start..].rsplit_once_str(" @ ") {
            Some((method, _bytecode_index)) => (method, true),
            None => (&before[start..], false),
        };
        let columns = Columns::parse(&before[..start])?;
        Some(Self {
            millis: columns.millis,
            id: columns.id,
            tier: columns.tier,
            is_osr,
            is_native: bytecode_bytes.is_none(),
            method: method.trim_ascii_end(),
            bytecode_bytes,
            message: Message::parse(tail),
            follows_output: columns.follows_output,
            tail,
        })
    }

    /// Without tiered compilation no level is printed, and the only compiler is C2.
    pub(super) fn level(&self) -> u8 {
        self.tier.unwrap_or(if self.is_native { 0 } else { 4 })
    }

    /// Whether no other format's line, such as a folded stack, would look like this.
    pub(super) fn is_unmistakable(&self, decorators: Option<&Decorators>) -> bool {
        let has_columns = decorators.is_some() || self.millis.is_some() || self.tier.is_some();
        has_columns && !self.follows_output && self.message != Message::Other
    }

    /// For a last line with no line end: whether it stops in a message, or in the spaces before
    /// one.
    pub(super) fn may_be_cut(&self) -> bool {
        match self.message {
            Message::None => !self.tail.is_empty() && !self.is_native,
            Message::Other | Message::Skipped(_) => !self.tail.ends_with(b")"),
            Message::NotEntrant(_) | Message::Freed => false,
        }
    }
}

impl<'a> Message<'a> {
    pub(super) fn parse(text: &'a [u8]) -> Self {
        let text = text.trim_ascii();
        if text.is_empty() || text == b"(static)" {
            Self::None
        } else if let Some((_, why)) = text.split_once_str("COMPILE SKIPPED:") {
            let reason = why
                .strip_suffix(b"(retry at different tier)")
                .or_else(|| why.strip_suffix(b"(not retryable)"));
            Self::Skipped(reason.unwrap_or(why).trim_ascii())
        } else if let Some((_, why)) = text.split_once_str("made not entrant") {
            Self::NotEntrant(why.strip_prefix(b":").map(<[u8]>::trim_ascii))
        } else if text.contains_str("made zombie") {
            Self::Freed
        } else {
            Self::Other
        }
    }
}

/// What stands before the method.
struct Columns {
    millis: Option<u64>,
    id: u32,
    tier: Option<u8>,
    follows_output: bool,
}

impl Columns {
    /// Reads from the right, as the left may be the program's.
    fn parse(text: &[u8]) -> Option<Self> {
        let (mut rest, tier) = split_tier(text);
        while let (before, flags) = last_word(rest)
            && is_flags(flags)
        {
            rest = before;
        }
        let (rest, id) = split_id(rest);
        let (before, time) = last_word(rest);
        if time == b"@" {
            return None;
        }
        let millis = integer(time);
        let follows_output = if millis.is_some() { !before.is_empty() } else { !rest.is_empty() };
        Some(Self { millis, id: integer_as(id)?, tier, follows_output })
    }
}

/// Takes the tier off the end of the columns. A last digit could also be a small id in a log with
/// no tiers, so it is a tier only if flags, their blank columns, or a time and an id come before
/// it.
fn split_tier(text: &[u8]) -> (&[u8], Option<u8>) {
    /// The five flags and their margins, where all are blank.
    const FLAG_COLUMNS: usize = 6;
    let (before, last) = last_word(text);
    let (rest, previous) = last_word(before);
    let gap = text.trim_ascii_end().len() - last.len() - before.len();
    let is_third_number =
        integer(previous).is_some() && last_word(rest).0.is_empty() && !rest.is_empty();
    let is_set_apart =
        !before.is_empty() && (gap >= FLAG_COLUMNS || is_flags(previous) || is_third_number);
    match last {
        [digit @ b'0'..=b'4'] if is_set_apart => (before, Some(digit - b'0')),
        b"-" => (before, None),
        _ => (text, None),
    }
}

/// Takes the id off the end of the columns. `-XX:+CIPrintCompilerName` puts `C2:` before it, and a
/// long id touches that.
fn split_id(text: &[u8]) -> (&[u8], &[u8]) {
    let (rest, word) = last_word(text);
    if let Some((_compiler, id)) = word.rsplit_once_str(":") {
        return (rest, id);
    }
    let (before, compiler) = last_word(rest);
    let has_compiler = compiler.ends_with(b":") && integer(last_word(before).1).is_some();
    (if has_compiler { before } else { rest }, word)
}

fn is_flags(word: &[u8]) -> bool {
    (1..=5).contains(&word.len()) && word.iter().all(|byte| b"%s!bn".contains(byte))
}

/// A line of `-XX:+PrintInlining`: `@ 4   pkg.Class::name (11 bytes)   inline`, after flags of its
/// own.
pub(super) fn is_inlining(text: &[u8]) -> bool {
    let Some((flags, rest)) = text.split_once_str("@ ") else { return false };
    flags.iter().all(|byte| b" \ts!m".contains(byte)) && integer(first_word(rest).0).is_some()
}

/// Whether this is what is left of a task's line that other output has torn. Of its pieces, only
/// one counts.
pub(super) fn is_part_of_task(text: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    let Some(scope) = text.find("::") else {
        return text.starts_with(b"   made not entrant")
            || text.starts_with(b"   COMPILE SKIPPED:");
    };
    let has_size = text.ends_with(b" bytes)") && last_word(last_word(text).0).1.starts_with(b"(");
    let start = text[..scope].rfind_byte(b' ').map_or(0, |space| space + 1);
    let has_columns =
        Columns::parse(&text[..start]).is_some_and(|c| c.millis.is_some() && c.tier.is_some());
    has_columns || has_size && text[..start].iter().all(|byte| b" 01234%s!bn".contains(byte))
}

/// Whether a last line with no end could be the first columns of a task.
pub(super) fn starts_like_task(text: &[u8]) -> bool {
    let (time, rest) = first_word(text);
    integer(time).is_some() && (rest.is_empty() || integer(first_word(rest).0).is_some())
}

/// A line of `-XX:+PrintCompilation2`: `87 12 % size: 584(328) time: 1 inlined: 0 bytes`.
pub(super) struct End {
    pub(super) id: u32,
    pub(super) code_bytes: Option<u32>,
    pub(super) millis: u32,
}

impl End {
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        let (before, rest) =
            text.split_once_str(" time: ").filter(|(_, rest)| rest.contains_str(" inlined: "))?;
        let size = before
            .split_once_str("size: ")
            .and_then(|(_, size)| integer_as(size.split_once_str("(")?.0));
        Some(Self {
            id: integer_as(first_word(first_word(before).1).0)?,
            code_bytes: size,
            millis: integer_as(first_word(rest).0)?,
        })
    }
}

/// `made not compilable on level 4  pkg.Class::name (358 bytes)   excluded by CompileCommand`.
pub(super) struct NotCompilable<'a> {
    pub(super) level: Option<u8>,
    pub(super) method: &'a [u8],
    pub(super) reason: Option<&'a [u8]>,
}

impl<'a> NotCompilable<'a> {
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        let rest = text.trim_ascii().strip_prefix(b"made not compilable on ")?;
        let start = rest[..rest.find("::")?].rfind_byte(b' ')?;
        let (method, tail) = first_word(&rest[start..]);
        let reason = tail.split_once_str(" bytes)").map_or(tail, |(_, reason)| reason.trim_ascii());
        let level = integer_as(last_word(&rest[..start]).1);
        Some(Self { level, method, reason: if reason.is_empty() { None } else { Some(reason) } })
    }
}

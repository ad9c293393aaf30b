//! Regular expressions that are compiled only if some name could match them.
//!
//! Compiling all built-in rules would take longer than reading a small file. Nearly all start with
//! `^` and some plain text, so that text is tried first, and is often the whole pattern.

use std::sync::OnceLock;

use jitlens_model::Result;
use regex::bytes::{Regex, RegexBuilder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Known to be valid ASCII, with no `|` outside parentheses.
    BuiltIn,
    User,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Patterns {
    patterns: Vec<Pattern>,
    /// A bit for each ASCII character that a match can start with, or all bits if that is not
    /// known.
    first_characters: u128,
}

#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    prefix: String,
    rest: Rest,
}

/// What must follow the prefix.
#[derive(Clone, Debug)]
enum Rest {
    Anything,
    Nothing,
    BuiltIn(OnceLock<Regex>),
    User(regex::Regex),
}

impl Patterns {
    pub(super) fn new(texts: Vec<String>, origin: Origin) -> Result<Self> {
        let pattern = |text: String| {
            let (prefix, rest) = match origin {
                Origin::BuiltIn => split_prefix(&text),
                Origin::User => {
                    (String::new(), Rest::User(crate::select::pattern(&text, "a rule")?))
                }
            };
            Ok(Pattern { text, prefix, rest })
        };
        let patterns = texts.into_iter().map(pattern).collect::<Result<Vec<_>>>()?;
        let first_characters =
            patterns.iter().fold(0, |bits, pattern| bits | first_bit(&pattern.prefix));
        Ok(Self { patterns, first_characters })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(|pattern| pattern.text.as_str())
    }

    /// The text of the first pattern that matches.
    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<&str> {
        if self.first_characters & first_bit(name) == 0 {
            return None;
        }
        self.patterns
            .iter()
            .find(|pattern| pattern.matches(name))
            .map(|pattern| pattern.text.as_str())
    }
}

fn first_bit(text: &str) -> u128 {
    text.bytes().next().map_or(u128::MAX, |byte| 1 << (byte % 128))
}

impl Pattern {
    fn matches(&self, name: &str) -> bool {
        let compile = || {
            RegexBuilder::new(&self.text)
                .unicode(false)
                .build()
                .expect("a test compiles the built-in rules")
        };
        name.strip_prefix(&self.prefix).is_some_and(|after| match &self.rest {
            Rest::Anything => true,
            Rest::Nothing => after.is_empty(),
            Rest::BuiltIn(regex) => regex.get_or_init(compile).is_match(name.as_bytes()),
            Rest::User(regex) => regex.is_match(name),
        })
    }
}

fn split_prefix(pattern: &str) -> (String, Rest) {
    let mut prefix = String::new();
    let Some(mut rest) = pattern.strip_prefix('^').map(str::as_bytes) else {
        return (prefix, Rest::BuiltIn(OnceLock::new()));
    };
    loop {
        let (literal, after) = match rest {
            [] => return (prefix, Rest::Anything),
            [b'$'] => return (prefix, Rest::Nothing),
            [b'\\', sign, after @ ..] if sign.is_ascii_punctuation() => (sign, after),
            [plain, after @ ..] if !br"\.+*?()|[]{}^$".contains(plain) => (plain, after),
            _ => break,
        };
        if matches!(after, [b'?' | b'*' | b'{', ..]) {
            break;
        }
        prefix.push(char::from(*literal));
        rest = after;
    }
    (prefix, Rest::BuiltIn(OnceLock::new()))
}

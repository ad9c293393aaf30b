//! Regular expressions that are compiled only if some name could match them.
//!
//! Compiling all built-in rules would take longer than reading a small file. Nearly all start with
//! `^` and some plain text, so that text is tried first, and is often the whole pattern.

use std::sync::OnceLock;

use jitlens_model::{Error, Result};
use regex::bytes::{Regex, RegexBuilder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Known to be valid ASCII, with no `|` outside parentheses.
    BuiltIn,
    User,
}

#[derive(Clone, Debug, Default)]
pub struct Patterns {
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
    pub(crate) fn new(texts: Vec<String>, origin: Origin) -> Result<Self> {
        let mut patterns = Vec::new();
        let mut first_characters = 0;
        for text in texts {
            let (prefix, rest) = match origin {
                Origin::BuiltIn => split_prefix(&text),
                Origin::User => (String::new(), Rest::User(user_regex(&text, "a rule")?)),
            };
            first_characters |= first_bit(&prefix);
            patterns.push(Pattern { text, prefix, rest });
        }
        Ok(Self { patterns, first_characters })
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(|pattern| pattern.text.as_str())
    }

    #[inline]
    pub fn matches(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The text of the first pattern that matches.
    #[inline]
    pub fn find(&self, name: &str) -> Option<&str> {
        if self.first_characters & first_bit(name) == 0 {
            return None;
        }
        self.patterns
            .iter()
            .find(|pattern| pattern.matches(name))
            .map(|pattern| pattern.text.as_str())
    }
}

/// Compiles a user's pattern. `origin` says where it was written.
pub fn user_regex(text: &str, origin: &str) -> Result<regex::Regex> {
    regex::Regex::new(text).map_err(|error| {
        let reason = error.to_string();
        let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::usage(format!("{origin}: `{text}` is not a regular expression: {reason}"))
            .with_help(format!("to match it as it stands, write '{}'", regex::escape(text)))
    })
}

/// The bit of a text's first character, or all bits for no text.
fn first_bit(text: &str) -> u128 {
    text.bytes().next().map_or(u128::MAX, |byte| 1 << (byte % 128))
}

impl Pattern {
    fn matches(&self, name: &str) -> bool {
        let Some(after) = name.strip_prefix(&self.prefix) else { return false };
        match &self.rest {
            Rest::Anything => true,
            Rest::Nothing => after.is_empty(),
            Rest::BuiltIn(regex) => regex.get_or_init(|| self.compile()).is_match(name.as_bytes()),
            Rest::User(regex) => regex.is_match(name),
        }
    }

    fn compile(&self) -> Regex {
        let regex = RegexBuilder::new(&self.text).unicode(false).build();
        regex.expect("a test compiles the built-in rules")
    }
}

/// Takes the plain text after a `^` off a pattern. It stops at the first character that has a
/// meaning, or that a `?`, `*` or `{` makes optional.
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

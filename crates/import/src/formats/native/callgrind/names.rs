//! Names: their numbers, and what each producer adds to them.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{Builder, FunctionKind, StrId};

use crate::scan::numbers::integer;

/// One of the three tables of numbered names.
#[derive(Default)]
pub(super) struct Names(HashMap<u64, StrId>);

impl Names {
    /// `(7) main` defines 7, `(7)` refers to it, and anything else, such as `(below main)`, is a
    /// name as it stands.
    pub(super) fn resolve(&mut self, text: &[u8], out: &mut Builder) -> Option<StrId> {
        let parts = text.strip_prefix(b"(").and_then(|rest| rest.split_once_str(")"));
        match parts.and_then(|(number, name)| Some((integer(number)?, name.trim_ascii()))) {
            Some((number, b"")) => self.0.get(&number).copied(),
            Some((number, name)) => {
                let name = out.text_lossy(name);
                self.0.insert(number, name);
                Some(name)
            }
            None => Some(out.text_lossy(text)),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Producer {
    #[default]
    Unknown,
    Callgrind,
    Cachegrind,
    Xdebug,
    /// A profiler of Python or Ruby.
    Scripting,
}

impl Producer {
    pub(super) fn after_header(self, key: &[u8], value: &[u8]) -> Self {
        match key {
            b"creator" if value.starts_with(b"callgrind-") => Self::Callgrind,
            b"creator" if value.starts_with(b"xdebug") => Self::Xdebug,
            b"creator" if value.starts_with(b"rbspy") => Self::Scripting,
            b"event" if value == b"ns : Nanoseconds" => Self::Scripting,
            // Cachegrind gives no name, but describes its caches.
            b"desc" if self == Self::Unknown && value.starts_with(b"I1 cache") => Self::Cachegrind,
            _ => self,
        }
    }

    /// The header that this producer always ends a part with.
    pub(super) fn closing_key(self) -> Option<&'static [u8]> {
        match self {
            Self::Callgrind => Some(b"totals"),
            Self::Cachegrind | Self::Xdebug => Some(b"summary"),
            Self::Unknown | Self::Scripting => None,
        }
    }

    /// What tells namesakes apart. It must be what this producer gives alike for a function and for
    /// a call to it: pprof gives a call no object, and Valgrind's files change with inlining.
    pub(super) fn home(self, object: Option<StrId>, file: Option<StrId>) -> Option<StrId> {
        match self {
            Self::Callgrind => object,
            Self::Scripting => file,
            _ => None,
        }
    }

    pub(super) fn kind_of(self, name: &str) -> FunctionKind {
        match self {
            _ if name == "???" || name.starts_with("0x") => FunctionKind::Unknown,
            Self::Xdebug | Self::Scripting => FunctionKind::Managed,
            _ => FunctionKind::Native,
        }
    }

    /// Drops the level of recursion and the callers that Valgrind appends, as in `walk'2'main`.
    /// Also says whether there was a level.
    pub(super) fn plain_name(self, spelling: StrId, out: &mut Builder) -> (StrId, bool) {
        let Some((name, suffix)) = self.split_suffix(&out.profile().strings[spelling]) else {
            return (spelling, false);
        };
        if name.is_empty() || suffix.is_empty() || suffix.starts_with(['\'', '>', ',']) {
            return (spelling, false);
        }
        let is_nested = suffix.split('\'').next().is_some_and(is_level);
        let name = name.to_owned();
        (out.text(&name), is_nested)
    }

    fn split_suffix(self, text: &str) -> Option<(&str, &str)> {
        if self != Self::Callgrind {
            return text.rsplit_once('\'').filter(|(_, suffix)| is_level(suffix));
        }
        // An apostrophe after one of these starts a Rust lifetime or a C++ character.
        let starts_suffix = |&at: &usize| !text[..at].ends_with(['<', '&', ' ', '(', ':']);
        let at = text.match_indices('\'').map(|(at, _)| at).find(starts_suffix)?;
        Some((&text[..at], &text[at + 1..]))
    }
}

fn is_level(suffix: &str) -> bool {
    integer(suffix.as_bytes()).is_some()
}

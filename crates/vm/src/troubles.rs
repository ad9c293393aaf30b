//! The catalogue: troubles that show as frames of a VM or its library below a line of the user's.
//!
//! Each VM has a file in `troubles/`, which is parsed when `doctor` first asks for it.

use std::sync::OnceLock;

use jitlens_model::VmId;
use serde::{Deserialize, Deserializer};

use crate::vm::pattern::{Origin, Patterns};
use crate::{hotspot, v8};

static CATALOGUES: [Catalogue; 2] = [
    Catalogue::new(hotspot::ID, include_str!("../troubles/hotspot.toml")),
    Catalogue::new(v8::ID, include_str!("../troubles/v8.toml")),
];

struct Catalogue {
    vm: VmId,
    text: &'static str,
    parsed: OnceLock<File>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    trouble: Vec<Trouble>,
    fallback: Option<Fallback>,
    /// Parts of the library that do a whole job, such as an XML parser. The user cannot change how
    /// they do it, so a trouble inside one is not theirs.
    #[serde(default, deserialize_with = "patterns")]
    closed: Patterns,
    /// Builtins that have no frame, and so hide their caller from most samplers.
    #[serde(default, deserialize_with = "patterns")]
    frameless: Patterns,
}

/// How to judge a library call that takes most of the run, and that no entry knows.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fallback {
    /// Calls that make or look up something that could be kept.
    #[serde(deserialize_with = "patterns")]
    pub sets_up: Patterns,
    /// Calls that may well be the program's very purpose, such as sorting. They get only a note.
    #[serde(deserialize_with = "patterns")]
    pub works: Patterns,
    /// Frames that the VM puts below a line which calls nothing. They get no word.
    #[serde(default, deserialize_with = "patterns")]
    pub no_calls: Patterns,
}

/// How to tell a trouble's time from the bytes that it allocates, where the samples do not show it.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allocation {
    /// About what the trouble allocates in each second of its own time.
    pub bytes_per_second: f64,
    pub is: Hidden,
}

/// Why the samples do not show a trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hidden {
    /// The VM does the work, and the sampler misses it.
    InVm,
    /// It copies long strings in a stub that the sampler misses. Short ones have the same frames
    /// and are no trouble, so nearly all of the bytes must be the strings' arrays.
    InCopies,
    /// Compiled code does the work in line, so the samples go to the frames around it.
    Inlined,
}

/// One entry. Its patterns are regular expressions with no `|` outside parentheses, and they meet
/// only the frames between the user's line and the leaf. A name has dots between its package, class
/// and method, and no parameters.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trouble {
    /// The `kind` of its findings. Users rely on it, so it never changes.
    pub kind: String,
    /// Some frame matches one of these.
    #[serde(deserialize_with = "patterns")]
    pub frames: Patterns,
    /// If there are any, some frame matches one of these as well.
    #[serde(default, deserialize_with = "patterns")]
    pub with: Patterns,
    /// No frame matches any of these.
    #[serde(default, deserialize_with = "patterns")]
    pub unless: Patterns,
    /// If there are any, the trouble is two calls on one line. These match the one, and the rest of
    /// `frames` the other.
    #[serde(default, deserialize_with = "patterns")]
    pub paired_with: Patterns,
    /// The library calls back into the user's code, such as `equals`, and that time counts too.
    #[serde(default)]
    pub callbacks: bool,
    /// Its frames count inside a closed part of the library too, as the user's call is the fault.
    #[serde(default)]
    inside_closed: bool,
    /// The time is in system calls. A sampler that leaves those to its samples of native code can
    /// have these frames only by mistake.
    #[serde(default)]
    pub native: bool,
    /// A frame of the user's that matches, and whose callee does too, passes the blame to its
    /// caller. So a chain of constructors counts for the line with the `new`.
    #[serde(default, deserialize_with = "patterns")]
    pub blames_caller_of: Patterns,
    pub allocation: Option<Allocation>,
    /// The VM's count of exceptions is a part of the evidence.
    #[serde(default)]
    pub counts_exceptions: bool,
    /// The share of the run that one function must spend so.
    pub least_share: f64,
    /// What the function does wrong. The headline is the function's name and then this.
    pub cause: String,
    pub remedy: String,
    /// The kinds of finding that are its effects, and that it replaces.
    #[serde(default)]
    pub leads_to: Vec<String>,
    /// The frames below the user's line in a stack that shows it, outermost first.
    pub example: Vec<String>,
}

impl Trouble {
    /// Whether the frames below a line of the user's show this trouble.
    pub fn matches<S: AsRef<str>>(&self, names: &[S]) -> bool {
        let has = |patterns: &Patterns| names.iter().any(|name| patterns.matches(name.as_ref()));
        has(&self.frames) && (self.with.is_empty() || has(&self.with)) && !has(&self.unless)
    }
}

impl Catalogue {
    const fn new(vm: VmId, text: &'static str) -> Self {
        Self { vm, text, parsed: OnceLock::new() }
    }

    fn file(&self) -> &File {
        self.parsed.get_or_init(|| toml::from_str(self.text).expect("a test parses the catalogue"))
    }

    fn first_match<S: AsRef<str>>(&self, names: &[S]) -> Option<usize> {
        let closed = names.iter().position(|name| self.file().closed.matches(name.as_ref()));
        let open = closed.map_or(names, |index| &names[..=index]);
        let is_in_reach = |it: &Trouble| {
            it.inside_closed || open.iter().any(|name| it.frames.matches(name.as_ref()))
        };
        self.troubles().iter().position(|trouble| is_in_reach(trouble) && trouble.matches(names))
    }

    fn troubles(&self) -> &[Trouble] {
        &self.file().trouble
    }
}

pub fn fallback(vm: &VmId) -> Option<&'static Fallback> {
    CATALOGUES.iter().find(|catalogue| catalogue.vm == *vm)?.file().fallback.as_ref()
}

/// Whether a sample in this builtin may lack the function that called it.
pub fn is_frameless(vm: &VmId, name: &str) -> bool {
    CATALOGUES.iter().any(|it| it.vm == *vm && it.file().frameless.matches(name))
}

/// A VM's entries. Where several match one stack, the first has it.
pub fn of(vm: &VmId) -> &'static [Trouble] {
    CATALOGUES.iter().find(|catalogue| catalogue.vm == *vm).map_or(&[], Catalogue::troubles)
}

/// The index among a VM's entries of the one that these frames show. They are those below a line of
/// the user's, outermost first.
pub fn first_match<S: AsRef<str>>(vm: &VmId, names: &[S]) -> Option<usize> {
    CATALOGUES.iter().find(|catalogue| catalogue.vm == *vm)?.first_match(names)
}

/// The entries of every VM.
pub fn all() -> impl Iterator<Item = &'static Trouble> {
    CATALOGUES.iter().flat_map(Catalogue::troubles)
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Patterns, D::Error> {
    Patterns::new(Vec::deserialize(deserializer)?, Origin::BuiltIn)
        .map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_goes_to_its_own_entry() {
        for catalogue in &CATALOGUES {
            for (index, trouble) in catalogue.troubles().iter().enumerate() {
                assert_eq!(
                    catalogue.first_match(&trouble.example),
                    Some(index),
                    "{}",
                    trouble.kind
                );
            }
        }
    }

    #[test]
    fn a_search_inside_a_parser_is_not_the_users() {
        let search = "java.util.ArrayList.contains";
        assert!(first_match(&hotspot::ID, &[search]).is_some());
        assert_eq!(first_match(&hotspot::ID, &["javax.xml.parsers.SAXParser.parse", search]), None);
    }

    #[test]
    fn every_pattern_is_a_regular_expression() {
        for trouble in all() {
            for patterns in [
                &trouble.frames,
                &trouble.with,
                &trouble.unless,
                &trouble.paired_with,
                &trouble.blames_caller_of,
            ] {
                for text in patterns.texts() {
                    regex::bytes::RegexBuilder::new(text).unicode(false).build().unwrap();
                }
            }
        }
    }
}

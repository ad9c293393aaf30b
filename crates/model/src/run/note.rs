//! The limits of an input. Code goes by a note's topic and gap; its text is only for people.

use std::borrow::Borrow;

use serde::Deserialize;

/// A limit of a whole file, with its remedy. Unlike a loss, it is not damage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub topic: Topic,
    /// The evidence whose absence the note explains, so that no answer explains it again.
    pub gap: Option<Signal>,
    pub text: String,
}

impl Note {
    pub fn new(topic: Topic, text: impl Into<String>) -> Self {
        Self { topic, gap: None, text: text.into() }
    }
}

/// `a, b and 3 more`, for a note that names at most `most` things.
pub fn list_some(names: &[impl Borrow<str>], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// The answers that a note bears on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// Every answer: which files were passed over, and why.
    Inputs,
    /// Every answer: what the user's filters left out.
    Selection,
    /// Every answer over stacks.
    Stacks,
    /// What `split` cannot see.
    Split,
    Jit,
    Code,
    Series,
}

/// A kind of evidence that an input may or may not record. Where it does not, finding none of it
/// says nothing. The names are keys of `[vm.how_to_record]` in rules files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// Samples that are weighed by time, or by their number.
    Samples,
    /// Any record of a JIT's work.
    JitLog,
    /// Compilations under a recorder's threshold.
    QuickCompilations,
    Failures,
    Deopts,
    Inlining,
    /// The VM's complaint that it has no room for more code.
    CodeCache,
    CompileTimes,
    /// When each JIT event happened.
    EventTimes,
    CodeSizes,
    QueueLengths,
    /// Which frames of a sample were interpreted.
    InterpretedFrames,
    /// Which function called a builtin that has no frame of its own.
    BuiltinCallers,
    /// What inline caches met: shapes, dictionaries and keys.
    InlineCaches,
    /// Listings of machine code.
    Listings,
    /// Each garbage collection, with its cause.
    Collections,
    /// How long the VM waited for its threads to stop.
    Safepoints,
    LockWaits,
    ThreadStarts,
    ClassDefinitions,
    /// The flags that the VM ran with.
    Flags,
}

//! A word with its stress.

use serde::Serialize;

use crate::page::{Cell, Tone};

/// The word for a kind or a verdict, and how it is stressed wherever it appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Term {
    pub(crate) word: &'static str,
    pub(crate) tone: Tone,
}

impl Term {
    pub(crate) const fn new(word: &'static str, tone: Tone) -> Self {
        Self { word, tone }
    }
}

impl From<Term> for Cell {
    fn from(term: Term) -> Self {
        term.tone.on(term.word)
    }
}

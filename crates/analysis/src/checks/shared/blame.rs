//! Sums weights by the user's function and line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jitlens_model::{Frame, FunctionId, Profile};

#[derive(Default)]
pub(crate) struct Blame {
    by_function: BTreeMap<FunctionId, BTreeMap<Option<u32>, u64>>,
}

/// A function's weight, and the line that has most of it.
#[derive(Clone, Copy)]
pub(crate) struct Culprit {
    pub(crate) function: FunctionId,
    pub(crate) line: Option<u32>,
    pub(crate) weight: u64,
}

impl Blame {
    pub(crate) fn add(&mut self, frame: &Frame, weight: u64) {
        let lines = self.by_function.entry(frame.function).or_default();
        *lines.entry(frame.line).or_default() += weight;
    }

    pub(crate) fn add_culprit(&mut self, culprit: Culprit) {
        self.add(&Frame { line: culprit.line, ..Frame::of(culprit.function) }, culprit.weight);
    }

    pub(crate) fn weight_on_line(&self, culprit: Culprit) -> u64 {
        let lines = self.by_function.get(&culprit.function);
        lines.and_then(|lines| lines.get(&culprit.line)).copied().unwrap_or(0)
    }

    /// The heaviest first.
    pub(crate) fn culprits(&self, profile: &Profile) -> Vec<Culprit> {
        let mut culprits = Vec::new();
        for (&function, lines) in &self.by_function {
            let heaviest = lines.iter().max_by_key(|&(line, weight)| (weight, Reverse(line)));
            let line = heaviest.and_then(|(&line, _)| line);
            culprits.push(Culprit { function, line, weight: lines.values().sum() });
        }
        culprits.sort_by_key(|it| (Reverse(it.weight), profile.name(it.function), it.line));
        culprits
    }
}

//! Counts equal texts, such as the reasons that a VM gives.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::words::count;

#[derive(Default)]
pub(crate) struct Tally<'a> {
    counts: BTreeMap<&'a str, u64>,
}

impl<'a> Tally<'a> {
    /// `None` is not counted.
    pub(crate) fn add(&mut self, text: Option<&'a str>) {
        if let Some(text) = text {
            *self.counts.entry(text).or_default() += 1;
        }
    }

    fn ranked(&self) -> Vec<(&'a str, u64)> {
        let mut ranked = Vec::from_iter(self.counts.clone());
        ranked.sort_by_key(|&(_, times)| Reverse(times));
        ranked
    }

    pub(crate) fn commonest(&self) -> Option<&'a str> {
        self.ranked().first().map(|&(text, _)| text)
    }

    /// The `shown` commonest, as `a (×3), b and 4 more`. `None` if nothing was counted.
    pub(crate) fn list(&self, shown: usize) -> Option<String> {
        let mut entries = Vec::new();
        for (text, times) in self.ranked().into_iter().take(shown) {
            entries.push(if times > 1 { format!("{text} (×{times})") } else { text.to_owned() });
        }
        let list = entries.join(", ");
        match self.counts.len() - entries.len() {
            0 if list.is_empty() => None,
            0 => Some(list),
            more => Some(format!("{list} and {} more", count(more as u64))),
        }
    }
}

//! The hot files as their author knows them, with a share beside each line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jitlens_analysis::annotate::Annotate;
use jitlens_analysis::words::percent;

use super::sampled::in_words;
use crate::page::{Cell, Column, Page, Tone, bar};

/// The lines of each source file that is at hand, by the name that the answer gives it.
pub type Sources = BTreeMap<String, Vec<String>>;

const FILES: usize = 3;
/// How many lines are shown before and after a hot one.
const CONTEXT: u32 = 3;
/// A line is hot if it has this part of its file's weight.
const HOT_PART: u64 = 200;

/// Each file with its weight, hottest first.
pub fn hot_files(annotate: &Annotate) -> Vec<(&str, u64)> {
    let mut weights = BTreeMap::<&str, u64>::new();
    for line in &annotate.lines {
        *weights.entry(&line.file).or_default() += line.count;
    }
    let mut files = Vec::from_iter(weights);
    files.sort_by_key(|&(_, weight)| Reverse(weight));
    files
}

pub(super) fn files(
    annotate: &Annotate,
    sources: &Sources,
    most: Option<usize>,
    shows_cold: bool,
    page: &mut Page,
) {
    let files = hot_files(annotate);
    if files.is_empty() {
        page.line("No sample has a line of source.");
    }
    let most = most.unwrap_or(FILES);
    for &(file, weight) in files.iter().take(most) {
        page.heading(format!("{} of all: {file}", percent(annotate.share(weight))));
        let text = sources.get(file).map_or(&[][..], Vec::as_slice);
        let least = if shows_cold { 0 } else { weight / HOT_PART };
        let numbers = ["share", &annotate.metric.name].map(Column::number);
        let others = [Column::text(""), Column::number("line"), Column::detail("source")];
        page.table(numbers.into_iter().chain(others), rows(annotate, file, text, least));
        if text.is_empty() {
            page.line(Tone::Faint.on("Its text was not found; run this in the project's folder."));
        }
    }
    page.omitted(files.len().saturating_sub(most));
}

fn rows(annotate: &Annotate, file: &str, text: &[String], least: u64) -> Vec<Vec<Cell>> {
    let lines = annotate.lines.iter().filter(|line| line.file == file);
    let weights: BTreeMap<u32, u64> = lines.map(|line| (line.line, line.count)).collect();
    let mut shown = BTreeSet::new();
    for (&line, _) in weights.iter().filter(|&(_, &weight)| weight >= least) {
        shown.insert(line);
        let last = line.saturating_add(CONTEXT).min(text.len() as u32);
        shown.extend(line.saturating_sub(CONTEXT).max(1)..=last);
    }
    let mut rows = Vec::new();
    let mut previous = None;
    for line in shown {
        if previous.replace(line).is_some_and(|previous| previous + 1 < line) && !text.is_empty() {
            let mut gap = vec![Cell::default(); 5];
            gap[3] = Tone::Faint.on("…");
            rows.push(gap);
        }
        let source = text.get((line as usize).wrapping_sub(1)).map_or("", String::as_str);
        let mut row = vec![Cell::default(); 3];
        if let Some(&weight) = weights.get(&line) {
            let share = annotate.share(weight);
            let amount = in_words(annotate, weight).into();
            row = vec![Tone::Strong.on(percent(share)), amount, bar(share, 8)];
        }
        row.extend([Tone::Faint.on(line.to_string()), source.replace('\t', "    ").into()]);
        rows.push(row);
    }
    rows
}

//! The words for a change between runs.

use jitlens_analysis::diff::{Change, CountChange, Diff};
use jitlens_analysis::words::plural;

use super::jit::UNKNOWN;
use super::term::Term;
use crate::page::Tone;

pub(crate) const NEW: &str = "new";
pub(crate) const GONE: &str = "gone";
pub(crate) const WITHIN_NOISE: &str = "within noise";

pub(crate) fn headline(diff: &Diff) -> String {
    match significant_functions(diff) {
        0 => "No function changed beyond noise".to_owned(),
        count => format!("{} changed beyond noise", plural(count as u64, "function")),
    }
}

pub(crate) fn significant_functions(diff: &Diff) -> usize {
    diff.functions.iter().filter(|row| row.change.significant).count()
}

/// A change within noise has no word.
pub(crate) fn verdict(change: &Change) -> Term {
    if !change.significant {
        Term::new("", Tone::Faint)
    } else if change.effect > 0.0 {
        Term::new("more", Tone::Bad)
    } else {
        Term::new("less", Tone::Good)
    }
}

pub(crate) fn significance(change: &Change) -> &'static str {
    if change.significant { "beyond noise" } else { WITHIN_NOISE }
}

/// Whether the runs differ throughout by enough to mention.
pub(crate) fn is_scaled(scale: f64) -> bool {
    (scale - 1.0).abs() >= 0.005
}

pub(crate) fn about_scale(scale: f64) -> Option<String> {
    if !is_scaled(scale) {
        return None;
    }
    Some(format!(
        "Effects are net of the {} that the runs differ by throughout.",
        relative(1.0, scale)
    ))
}

/// `+12.5%`, or `new`.
pub(crate) fn relative(before: f64, after: f64) -> String {
    if before > 0.0 {
        format!("{:+.1}%", (after / before - 1.0) * 100.0)
    } else if after > 0.0 {
        NEW.to_owned()
    } else {
        "+0.0%".to_owned()
    }
}

/// One of the JIT's counts as a row of a table: its name, before, after and the change.
pub(crate) fn count_row(count: &CountChange) -> [String; 4] {
    let change = match (count.before, count.after) {
        (Some(before), Some(after)) => relative(before, after),
        _ => String::new(),
    };
    [count.name.clone(), mean_count(count.before), mean_count(count.after), change]
}

/// A mean over several runs need not be whole.
fn mean_count(count: Option<f64>) -> String {
    match count {
        Some(count) => ((count * 10.0).round() / 10.0).to_string(),
        None => UNKNOWN.to_owned(),
    }
}

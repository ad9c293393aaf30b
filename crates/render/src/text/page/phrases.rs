//! Cells and phrases that many views need.

use jitlens_analysis::groups::Name;
use jitlens_analysis::words;
use jitlens_model::{Amount, Metric, Unit};
use jitlens_vm::labels::base_name;

use super::parts::{Cell, Tone};

/// Empty where the value is unknown.
pub(crate) fn optional<T>(value: Option<T>, in_words: impl Fn(T) -> String) -> Cell {
    value.map(in_words).unwrap_or_default().into()
}

/// A share as a bar of at most `width` characters.
pub fn bar(share: f64, width: usize) -> Cell {
    let eighths = (share.clamp(0.0, 1.0) * (width * 8) as f64).round() as usize;
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    Tone::Faint.on("█".repeat(eighths / 8) + tip)
}

/// A share's interval, if it has one: `21.0–30.4%`.
pub fn interval(interval: Option<[f64; 2]>) -> Cell {
    let Some([low, high]) = interval else { return Cell::default() };
    Tone::Faint.on(format!("{:.1}–{:.1}%", low * 100.0, high * 100.0))
}

/// A total with its metric: `1,200 samples`, `2.50 s of cpu-clock`.
pub fn total_in_words(total: Amount, metric: &Metric) -> String {
    let joint = if metric.unit == Unit::Count { " " } else { " of " };
    format!("{}{joint}{}", words::amount(total, metric.unit), metric.name)
}

/// Where a function is, briefly: `cart.js:12`, else its module.
pub fn location(name: &Name) -> String {
    match (&name.file, name.line) {
        (Some(file), Some(line)) => format!("{}:{line}", base_name(file)),
        (Some(file), None) => base_name(file).to_owned(),
        (None, Some(line)) => format!("line {line}"),
        (None, None) => name.module.as_deref().map(base_name).unwrap_or_default().to_owned(),
    }
}

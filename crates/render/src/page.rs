//! A screen of output, described once and written for a terminal or as Markdown.
//!
//! Views put users' text in as it is: the writers escape it.

mod markdown;
mod terminal;

use std::borrow::Cow;

use jitlens_analysis::groups::Name;
use jitlens_analysis::words;
use jitlens_model::{Amount, Metric, Unit};
use jitlens_vm::labels::base_name;

pub use terminal::Terminal;

#[derive(Default)]
pub struct Page {
    parts: Vec<Part>,
}

enum Part {
    Heading(String),
    Line(Cell),
    Table(Table),
    /// A label such as `note`, and its text, which wraps under itself.
    Labelled(&'static str, Tone, String),
    Gap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    text: String,
    tone: Tone,
}

impl Tone {
    pub fn on(self, text: impl Into<String>) -> Cell {
        Cell { text: text.into(), tone: self }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Tone::Plain.on(text)
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    heading: String,
    kind: ColumnKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ColumnKind {
    Number,
    Text,
    Name,
    Detail,
}

impl Column {
    /// Aligned right.
    pub fn number(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), kind: ColumnKind::Number }
    }

    pub fn text(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), kind: ColumnKind::Text }
    }

    /// Users' text of any length. It is shortened in the middle to fit a terminal.
    pub fn name(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), kind: ColumnKind::Name }
    }

    /// Text whose start matters most. It is shortened at the end.
    pub fn detail(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), kind: ColumnKind::Detail }
    }
}

/// A column whose cells are all empty is not shown, nor is a row of empty headings.
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
}

impl Page {
    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.gap();
        self.parts.push(Part::Heading(text.into()));
    }

    /// A sentence, which wraps.
    pub fn line(&mut self, text: impl Into<Cell>) {
        self.parts.push(Part::Line(text.into()));
    }

    pub fn labelled(&mut self, label: &'static str, tone: Tone, text: impl Into<String>) {
        self.parts.push(Part::Labelled(label, tone, text.into()));
    }

    pub fn gap(&mut self) {
        if !matches!(self.parts.last(), None | Some(Part::Gap)) {
            self.parts.push(Part::Gap);
        }
    }

    /// Each row has one cell for each column.
    pub fn table(
        &mut self,
        columns: impl IntoIterator<Item = Column>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) {
        let mut table =
            Table { columns: columns.into_iter().collect(), rows: rows.into_iter().collect() };
        for index in (0..table.columns.len()).rev() {
            if table.rows.iter().all(|row| row[index].text.is_empty()) {
                table.columns.remove(index);
                table.rows.iter_mut().for_each(|row| drop(row.remove(index)));
            }
        }
        if !table.columns.is_empty() {
            self.parts.push(Part::Table(table));
        }
    }

    /// Says how many rows of the table above were left out, if any.
    pub fn omitted(&mut self, count: usize) {
        if count > 0 {
            self.line(
                Tone::Faint.on(format!(
                    "… and {} more (`--limit 0` shows all)",
                    words::count(count as u64)
                )),
            );
        }
    }

    /// The limits of the answer. They go last.
    pub fn notes(&mut self, notes: &[String]) {
        if !notes.is_empty() {
            self.gap();
        }
        for note in notes {
            self.labelled("note", Tone::Warning, note);
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.gap();
        self.parts.append(&mut other.parts);
    }
}

/// Writes control characters, and those that reorder text, as escapes, so that a name cannot drive
/// a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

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
    Tone::Faint.on(interval
        .map(|[low, high]| format!("{:.1}–{:.1}%", low * 100.0, high * 100.0))
        .unwrap_or_default())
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

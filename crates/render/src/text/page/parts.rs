//! What a page is made of: headings, sentences and tables.

use jitlens_analysis::words;
use serde::Serialize;

/// The report shows some pages as they are, in `web/widgets/printed.js`.
#[derive(Default, Serialize)]
pub struct Page {
    pub(super) parts: Vec<Part>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    Heading(String),
    Line(Cell),
    /// Text to be copied, which is never wrapped or shortened.
    Code(String),
    Table(Table),
    /// A label such as `note`, and its text, which wraps under itself.
    Labelled(&'static str, Tone, String),
    Gap,
}

/// How text is stressed. In the report, its name is a class of the style sheet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Cell {
    pub(super) text: String,
    pub(super) tone: Tone,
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

#[derive(Clone, Debug, Serialize)]
pub struct Column {
    pub(super) heading: String,
    pub(super) kind: ColumnKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ColumnKind {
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
#[derive(Serialize)]
pub(super) struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) rows: Vec<Vec<Cell>>,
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

    /// A command to paste.
    pub fn code(&mut self, text: impl Into<String>) {
        self.parts.push(Part::Code(text.into()));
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
                for row in &mut table.rows {
                    row.remove(index);
                }
            }
        }
        if !table.columns.is_empty() {
            self.parts.push(Part::Table(table));
        }
    }

    /// A table of the first `most` items, and a line that says how many more there are.
    pub fn first_rows<T>(
        &mut self,
        columns: impl IntoIterator<Item = Column>,
        items: &[T],
        most: usize,
        row: impl Fn(&T) -> Vec<Cell>,
    ) {
        self.table(columns, items.iter().take(most).map(row));
        self.omitted(items.len().saturating_sub(most));
    }

    /// Says how many rows of the table above were left out, if any.
    pub fn omitted(&mut self, count: usize) {
        if count > 0 {
            let count = words::count(count as u64);
            self.line(Tone::Faint.on(format!("… and {count} more (`--limit 0` shows all)")));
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

    /// The text of the first heading. The report quotes it.
    pub(crate) fn title(&self) -> &str {
        for part in &self.parts {
            if let Part::Heading(text) = part {
                return text;
            }
        }
        ""
    }

    /// The text of the lines, labelled or not, in order. The report quotes them.
    pub(crate) fn sentences(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        for part in &self.parts {
            if let Part::Line(Cell { text, .. }) | Part::Labelled(_, _, text) = part {
                sentences.push(text.clone());
            }
        }
        sentences
    }
}

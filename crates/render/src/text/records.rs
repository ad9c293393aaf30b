//! Tables as CSV.

use std::fmt::Display;
use std::io::{self, Write};

use super::page::printable;

pub struct Records {
    csv: Vec<u8>,
}

pub struct Field(String);

impl Field {
    /// Text that a spreadsheet would run as a formula gets an apostrophe before it.
    pub fn text(text: &str) -> Self {
        let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        Self(format!("{guard}{}", printable(text)))
    }

    /// Empty where there is none.
    pub fn optional_text(text: Option<&str>) -> Self {
        Self::text(text.unwrap_or_default())
    }

    pub fn number(value: impl Display) -> Self {
        Self(value.to_string())
    }

    /// Empty where the value is unknown.
    pub fn optional(value: Option<impl Display>) -> Self {
        Self(value.map(|value| value.to_string()).unwrap_or_default())
    }
}

impl Records {
    pub fn new<'a>(
        headings: impl IntoIterator<Item = &'a str>,
        rows: impl IntoIterator<Item = Vec<Field>>,
    ) -> Self {
        let mut csv = Vec::new();
        Self::stream(headings, rows, &mut csv).expect("each row has a field for each heading");
        Self { csv }
    }

    /// Writes each row as it is made, for a table that may be too large to hold.
    pub fn stream<'a>(
        headings: impl IntoIterator<Item = &'a str>,
        rows: impl IntoIterator<Item = Vec<Field>>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        let headings = headings.into_iter().map(Field::text).collect();
        for row in std::iter::once(headings).chain(rows) {
            csv.write_record(row.iter().map(|field| &field.0))?;
        }
        csv.flush()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.csv)
    }
}

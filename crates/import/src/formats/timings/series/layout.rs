//! Works out from its first lines how a table of numbers is laid out.

use std::collections::BTreeMap;

use super::number::{is_number, plain};
use crate::scan::lines::{Line, lines};

/// How many lines can stand above the numbers.
const MOST_TITLE_LINES: usize = 20;
/// More than a row of a few dozen numbers needs, and less than other formats' lines.
const LONGEST_LINE: usize = 4096;

type Row<'a> = Vec<&'a [u8]>;

pub(super) struct Layout<'a> {
    /// `None` if each line is one value. A space stands for any white space.
    pub(super) delimiter: Option<u8>,
    /// The number of columns.
    pub(super) width: usize,
    /// Data lines above the first row, the header included.
    pub(super) title_lines: usize,
    pub(super) header: Option<Row<'a>>,
    /// The first rows.
    pub(super) rows: Vec<Row<'a>>,
}

/// Not blank, a comment, a code fence or a spreadsheet's empty row.
pub(super) fn is_data(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    !(line.starts_with(b"#")
        || line.starts_with(b"```")
        || line.iter().all(|byte| b",;\t \"".contains(byte)))
}

impl<'a> Layout<'a> {
    pub(super) fn of(head: &'a [u8], most_lines: usize) -> Option<Self> {
        let is_whole = |line: &Line<'_>| line.is_ended || line.start < LONGEST_LINE;
        let data = lines(head).filter(is_whole).map(|line| line.text).filter(|line| is_data(line));
        let data: Vec<_> =
            data.take(most_lines).take_while(|line| line.len() < LONGEST_LINE).collect();
        let with = |delimiter| Self::with(delimiter, &data);
        if let Some(table) = with(Some(b'\t')).or_else(|| with(Some(b';'))) {
            return Some(table);
        }
        match (with(None), with(Some(b','))) {
            (Some(single), Some(table)) => {
                let is_table = table.header.is_some() || table.is_counter(0);
                Some(if is_table { table } else { single })
            }
            (None, table) => {
                let follows_commas =
                    |spaced: &Self| spaced.column(0).all(|field| field.ends_with(b","));
                with(Some(b' '))
                    .filter(|spaced| spaced.is_all_numbers() && !follows_commas(spaced))
                    .or(table)
            }
            (single, None) => single,
        }
    }

    /// The layout if `delimiter` separates the columns, or `None` if that makes no table of `data`.
    fn with(delimiter: Option<u8>, data: &[&'a [u8]]) -> Option<Self> {
        if let Some(delimiter) = delimiter
            && data.iter().filter(|line| line.contains(&delimiter)).count() * 2 <= data.len()
        {
            return None;
        }
        let mut layout =
            Self { delimiter, width: 0, title_lines: 0, header: None, rows: Vec::new() };
        let mut rows: Vec<_> = data.iter().map(|line| layout.split(line)).collect();
        let mut widths = BTreeMap::new();
        for row in rows.iter().filter(|row| has_number(row)) {
            *widths.entry(row.len()).or_insert(0) += 1;
        }
        let (commonest_width, _) = widths.into_iter().max_by_key(|&(_, count)| count)?;
        layout.width = commonest_width;

        // A header can hold numbers too, but it has words where the rows have none.
        let full_rows = rows.iter().filter(|row| row.len() == layout.width);
        let fewest_words = full_rows.map(count_words).min()?;
        let first_row = rows.iter().take(MOST_TITLE_LINES).position(|row| {
            row.len() >= layout.width && has_number(row) && count_words(row) <= fewest_words
        })?;
        // A row of units can follow the header, and the first rows can be damaged.
        let is_heading = |row: &Row<'_>| row.len() >= layout.width && !has_number(row);
        let last_heading =
            rows[..first_row].iter().rposition(is_heading).or(first_row.checked_sub(1));
        layout.title_lines = last_heading.map_or(0, |line| line + 1);
        layout.rows = rows.split_off(layout.title_lines);
        while layout.width > 1 && matches!(&rows[..], [.., above, _] if is_heading(above)) {
            rows.pop();
        }
        layout.header = rows.pop().filter(|row| row.len() >= layout.width);
        // Columns side by side can end at different rows.
        let first_width = layout.rows[first_row - layout.title_lines].len();
        if layout.delimiter != Some(b',')
            || layout.header.as_ref().is_some_and(|header| header.len() >= first_width)
        {
            layout.width = first_width;
        }
        layout.header.take_if(|header| {
            header.len() < layout.width
                || layout.delimiter == Some(b' ') && header.len() > layout.width
        });
        let before = layout.rows.len();
        layout.rows.retain(|row| row.len() <= layout.width && has_number(row));
        let is_table = layout.width > 1 || delimiter.is_none();
        let has_few_strays = layout.rows.len() * 5 >= before * 4;
        if is_table && has_few_strays { Some(layout) } else { None }
    }

    /// A row's fields, less their quotes and any empty ones at the end.
    pub(super) fn split<'b>(&self, line: &'b [u8]) -> Row<'b> {
        let mut is_quoted = false;
        let fields = line.split(|&byte| {
            is_quoted ^= byte == b'"';
            !is_quoted && Some(byte) == self.delimiter
        });
        let fields = fields.map(unquote);
        let mut fields: Vec<_> =
            fields.filter(|field| self.delimiter != Some(b' ') || !field.is_empty()).collect();
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        fields
    }

    /// The fields of a column that are not empty.
    pub(super) fn column(&self, index: usize) -> impl Iterator<Item = &'a [u8]> {
        self.rows
            .iter()
            .filter_map(move |row| row.get(index).copied())
            .filter(|field| !field.is_empty())
    }

    pub(super) fn is_numeric(&self, index: usize) -> bool {
        self.column(index).filter(|field| is_number(field)).count() * 2 > self.column(index).count()
    }

    pub(super) fn is_all_numbers(&self) -> bool {
        (0..self.width).all(|index| self.is_numeric(index) || self.column(index).next().is_none())
    }

    /// Whether nearly every value is one more than the value before it.
    pub(super) fn is_counter(&self, index: usize) -> bool {
        let values: Vec<_> = self.column(index).filter_map(plain).collect();
        values.len() > 2
            && values.windows(2).filter(|pair| pair[1] == pair[0] + 1.0).count() * 3
                >= values.len() * 2
    }
}

fn has_number(row: &Row<'_>) -> bool {
    row.iter().any(|field| is_number(field))
}

fn count_words(row: &Row<'_>) -> usize {
    row.iter().filter(|field| !field.is_empty() && !is_number(field)).count()
}

fn unquote(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside.trim_ascii(),
        field => field,
    }
}

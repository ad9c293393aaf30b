//! A page as aligned text that fits a terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::parts::{Cell, ColumnKind, Page, Part, Table, Tone};
use super::printable::printable;

const GUTTER: &str = "  ";
/// A name is never shortened to less than this.
const NARROWEST_NAME: usize = 12;
/// One very long name must not pad every other row to its width.
const WIDEST_PADDING: usize = 120;

#[derive(Clone, Copy, Debug, Default)]
pub struct Terminal {
    /// `None` when writing to a file or a pipe, where nothing is shortened or wrapped.
    pub width: Option<usize>,
    pub has_colour: bool,
}

impl Terminal {
    pub fn write(self, page: &Page, out: &mut dyn Write) -> io::Result<()> {
        let no_label = Cell::default();
        for part in &page.parts {
            match part {
                Part::Heading(text) => self.paragraph(&no_label, &Tone::Strong.on(text), out)?,
                Part::Line(cell) => self.paragraph(&no_label, cell, out)?,
                Part::Labelled(label, tone, text) => {
                    self.paragraph(&tone.on(format!("{label}: ")), &text.into(), out)?;
                }
                Part::Code(text) => {
                    for line in text.split('\n') {
                        writeln!(out, "{}", self.paint(&printable(line), Tone::Strong))?;
                    }
                }
                Part::Table(table) => self.table(table, out)?,
                Part::Gap => writeln!(out)?,
            }
        }
        Ok(())
    }

    fn paint(self, text: &str, tone: Tone) -> Cow<'_, str> {
        let style = match tone {
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Warning => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
        };
        if self.has_colour && !text.is_empty() {
            format!("{style}{text}{style:#}").into()
        } else {
            text.into()
        }
    }

    /// The text wraps under itself, clear of the label.
    fn paragraph(self, label: &Cell, body: &Cell, out: &mut dyn Write) -> io::Result<()> {
        let indent = label.text.len();
        let room = self.width.unwrap_or(usize::MAX).saturating_sub(indent).max(NARROWEST_NAME);
        let mut lead = self.paint(&label.text, label.tone);
        for line in wrap(&printable(&body.text), room) {
            writeln!(out, "{lead}{}", self.paint(line, body.tone))?;
            lead = " ".repeat(indent).into();
        }
        Ok(())
    }

    fn table(self, table: &Table, out: &mut dyn Write) -> io::Result<()> {
        let headings: Vec<_> = table.columns.iter().map(|it| Tone::Faint.on(&it.heading)).collect();
        let mut rows: Vec<_> = table.rows.iter().collect();
        if headings.iter().any(|heading| !heading.text.is_empty()) {
            rows.insert(0, &headings);
        }
        let widths = self.widths(table, &rows);
        for row in rows {
            let mut line = String::new();
            for (index, cell) in row.iter().enumerate() {
                line += &self.cell(cell, table.columns[index].kind, widths[index]);
                line += GUTTER;
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }

    fn widths(self, table: &Table, rows: &[&Vec<Cell>]) -> Vec<usize> {
        let mut widths = vec![0; table.columns.len()];
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(*row) {
                *width = printable(&cell.text).width().max(*width);
            }
        }
        match self.width {
            Some(room) => shrink_names(table, widths, room),
            None => widths.into_iter().map(|width| width.min(WIDEST_PADDING)).collect(),
        }
    }

    /// Padded to `width`, and on a terminal also cut to it.
    fn cell(self, cell: &Cell, kind: ColumnKind, width: usize) -> String {
        let mut text = printable(&cell.text);
        if self.width.is_some() && text.width() > width {
            text = shorten(&text, width, kind).into();
        }
        let padding = " ".repeat(width.saturating_sub(text.width()));
        let text = self.paint(&text, cell.tone);
        if kind == ColumnKind::Number { padding + &text } else { format!("{text}{padding}") }
    }
}

/// Narrows the widest names until the table fits, or none can give more.
fn shrink_names(table: &Table, mut widths: Vec<usize>, room: usize) -> Vec<usize> {
    let mut names = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        if matches!(column.kind, ColumnKind::Name | ColumnKind::Detail) {
            names.push(index);
            widths[index] = widths[index].min(room);
        }
    }
    while widths.iter().sum::<usize>() + GUTTER.len() * (widths.len() - 1) > room {
        // The first name is the row's subject, so it keeps three times the room of the others.
        let excess = |&&index: &&usize| widths[index] * if index == names[0] { 1 } else { 3 };
        match names.iter().filter(|&&index| widths[index] > NARROWEST_NAME).max_by_key(excess) {
            Some(&widest) => widths[widest] -= 1,
            None => break,
        }
    }
    widths
}

/// A name loses its middle: names differ most at their end, and a tree's indent is at the start.
fn shorten(text: &str, width: usize, kind: ColumnKind) -> String {
    let room = width.saturating_sub(1);
    let indent = text.len() - text.trim_start().len();
    let room_of_head = if kind == ColumnKind::Detail {
        room
    } else {
        (room.saturating_sub(indent) / 3 + indent).min(room * 2 / 3)
    };
    let head = bytes_that_fit(text.chars(), room_of_head);
    let tail = bytes_that_fit(text.chars().rev(), room - room_of_head);
    format!("{}…{}", &text[..head], &text[text.len() - tail..])
}

/// The length of the first characters that fit in `room` columns.
fn bytes_that_fit(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let (mut used, mut bytes) = (0, 0);
    for character in characters {
        used += character.width().unwrap_or(0);
        if used > room {
            break;
        }
        bytes += character.len_utf8();
    }
    bytes
}

/// Breaks at spaces. A word that is longer than a line stays whole.
fn wrap(text: &str, room: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    // The line so far: its bytes, and the columns that it takes.
    let mut line = 0..0;
    let mut used = 0;
    for word in text.split_inclusive(' ') {
        if used > 0 && used + word.trim_end().width() > room {
            lines.push(text[line.clone()].trim_end());
            line.start = line.end;
            used = 0;
        }
        line.end += word.len();
        used += word.width();
    }
    lines.push(&text[line]);
    lines
}

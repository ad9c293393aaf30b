//! A page as aligned text that fits a terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{ColumnKind, Page, Part, Table, Tone, printable};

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
        for part in &page.parts {
            match part {
                Part::Heading(text) => self.paragraph("", Tone::Plain, text, Tone::Strong, out)?,
                Part::Line(cell) => self.paragraph("", Tone::Plain, &cell.text, cell.tone, out)?,
                Part::Labelled(label, tone, text) => {
                    self.paragraph(&format!("{label}: "), *tone, text, Tone::Plain, out)?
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

    fn paragraph(
        self,
        label: &str,
        label_tone: Tone,
        text: &str,
        tone: Tone,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let room = self
            .width
            .map_or(usize::MAX, |width| width.saturating_sub(label.len()).max(NARROWEST_NAME));
        let mut lead = self.paint(label, label_tone);
        for line in wrap(&printable(text), room) {
            writeln!(out, "{lead}{}", self.paint(line, tone))?;
            lead = " ".repeat(label.len()).into();
        }
        Ok(())
    }

    fn table(self, table: &Table, out: &mut dyn Write) -> io::Result<()> {
        let has_headings = table.columns.iter().any(|column| !column.heading.is_empty());
        let headings =
            table.columns.iter().map(|column| (printable(&column.heading), Tone::Faint)).collect();
        let cells = table
            .rows
            .iter()
            .map(|row| row.iter().map(|cell| (printable(&cell.text), cell.tone)).collect());
        let rows: Vec<Vec<_>> = has_headings.then_some(headings).into_iter().chain(cells).collect();

        let widest = |index: usize| rows.iter().map(|row| row[index].0.width()).max().unwrap_or(0);
        let mut widths: Vec<usize> = (0..table.columns.len()).map(widest).collect();
        match self.width {
            Some(width) => shrink_names(table, &mut widths, width),
            None => widths.iter_mut().for_each(|width| *width = WIDEST_PADDING.min(*width)),
        }
        for row in &rows {
            let mut line = String::new();
            for (((text, tone), column), &width) in row.iter().zip(&table.columns).zip(&widths) {
                let text = if self.width.is_some() {
                    shorten(text, width, column.kind)
                } else {
                    Cow::from(text.as_ref())
                };
                let padding = " ".repeat(width.saturating_sub(text.width()));
                let text = self.paint(&text, *tone);
                let is_number = column.kind == ColumnKind::Number;
                line.extend(if is_number {
                    [&*padding, &*text, GUTTER]
                } else {
                    [&*text, &*padding, GUTTER]
                });
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// Narrows the widest names until the table fits, or none can give more.
fn shrink_names(table: &Table, widths: &mut [usize], room: usize) {
    let names = || {
        (0..table.columns.len()).filter(|&index| {
            matches!(table.columns[index].kind, ColumnKind::Name | ColumnKind::Detail)
        })
    };
    names().for_each(|index| widths[index] = widths[index].min(room));
    while widths.iter().sum::<usize>() + GUTTER.len() * (widths.len() - 1) > room {
        // The first name is the row's subject, so it keeps three times the room of the others.
        let first = names().next();
        let claim = |&index: &usize| widths[index] * if Some(index) == first { 1 } else { 3 };
        match names().filter(|&index| widths[index] > NARROWEST_NAME).max_by_key(claim) {
            Some(widest) => widths[widest] -= 1,
            None => break,
        }
    }
}

/// A name loses its middle: names differ most at their end, and a tree's indent is at the start.
fn shorten(text: &str, width: usize, kind: ColumnKind) -> Cow<'_, str> {
    fn fitting(chars: impl Iterator<Item = char>, mut room: usize) -> usize {
        let fits = |c: &char| {
            room.checked_sub(c.width().unwrap_or(0)).inspect(|left| room = *left).is_some()
        };
        chars.take_while(fits).map(char::len_utf8).sum()
    }

    if text.width() <= width {
        return text.into();
    }
    let room = width.saturating_sub(1);
    let indent = text.len() - text.trim_start().len();
    let of_name = (room.saturating_sub(indent) / 3 + indent).min(room * 2 / 3);
    let head = if kind == ColumnKind::Detail { room } else { of_name };
    let tail = text.len() - fitting(text.chars().rev(), room - head);
    format!("{}…{}", &text[..fitting(text.chars(), head)], &text[tail..]).into()
}

fn wrap(text: &str, room: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    let (mut start, mut end, mut used) = (0, 0, 0);
    for word in text.split_inclusive(' ') {
        if used > 0 && used + word.trim_end().width() > room {
            lines.push(text[start..end].trim_end());
            (start, used) = (end, 0);
        }
        (end, used) = (end + word.len(), used + word.width());
    }
    lines.push(&text[start..]);
    lines
}

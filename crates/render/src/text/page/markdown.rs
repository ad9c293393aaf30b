//! A page as GitHub's Markdown, for a pull request.

use std::io::{self, Write};

use super::parts::{Cell, Column, ColumnKind, Page, Part, Table, Tone};
use super::printable::printable;

impl Page {
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        // Markdown needs a blank line between any two blocks, so gaps add nothing.
        let blocks: Vec<String> = self.parts.iter().filter_map(block).collect();
        out.write_all(blocks.join("\n").as_bytes())
    }
}

fn block(part: &Part) -> Option<String> {
    match part {
        Part::Heading(text) => Some(format!("### {}\n", prose(text))),
        Part::Line(cell) => Some(emphasised(prose(&cell.text), cell.tone) + "\n"),
        Part::Labelled(label, _, text) => Some(format!("**{}:** {}\n", label.trim(), prose(text))),
        Part::Code(text) => Some(fenced(text)),
        Part::Table(rows) => Some(table(rows)),
        Part::Gap => None,
    }
}

fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let lines: Vec<_> = text.split('\n').map(printable).collect();
    format!("{fence}sh\n{}\n{fence}\n", lines.join("\n"))
}

fn table(table: &Table) -> String {
    let mut text = line(table.columns.iter().map(|column| escape(&column.heading)));
    text += &line(table.columns.iter().map(alignment));
    for row in &table.rows {
        text += &line(row.iter().zip(&table.columns).map(|(it, column)| cell(it, column)));
    }
    text
}

fn line(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |\n", Vec::from_iter(cells).join(" | "))
}

fn alignment(column: &Column) -> String {
    String::from(if column.kind == ColumnKind::Number { "---:" } else { "---" })
}

fn cell(cell: &Cell, column: &Column) -> String {
    let text = if column.kind == ColumnKind::Name { code(&cell.text) } else { prose(&cell.text) };
    emphasised(text, cell.tone)
}

fn emphasised(text: String, tone: Tone) -> String {
    if matches!(tone, Tone::Strong | Tone::Bad) && !text.is_empty() {
        format!("**{text}**")
    } else {
        text
    }
}

/// A sentence. What it quotes in backticks becomes code, and nothing else in it is markup.
fn prose(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 {
        return escape(text);
    }
    let mut markdown = String::new();
    for (index, part) in text.split('`').enumerate() {
        let is_quoted = index % 2 == 1;
        markdown += &if is_quoted { code(part) } else { escape(part) };
    }
    markdown
}

/// A code span, unless the text could end the span or its table cell, or reach a renderer that lets
/// tags through.
fn code(text: &str) -> String {
    let name = text.trim_start();
    let indent = "&nbsp;".repeat(text.len() - name.len());
    if name.is_empty() || name.contains(['`', '|', '<']) {
        format!("{indent}{}", escape(name))
    } else {
        format!("{indent}`{}`", printable(name))
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '!' | '@' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

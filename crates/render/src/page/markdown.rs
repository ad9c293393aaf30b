//! A page as GitHub's Markdown, for a pull request.

use std::io::{self, Write};

use super::{Cell, Column, ColumnKind, Page, Part, Table, Tone, printable};

impl Page {
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut separator = "";
        for part in &self.parts {
            match part {
                Part::Heading(text) => writeln!(out, "{separator}### {}", prose(text))?,
                Part::Line(cell) => {
                    writeln!(out, "{separator}{}", emphasised(prose(&cell.text), cell.tone))?
                }
                Part::Labelled(label, _, text) => {
                    writeln!(out, "{separator}**{}:** {}", label.trim(), prose(text))?
                }
                Part::Table(table) => write!(out, "{separator}{}", self::table(table))?,
                Part::Gap => continue,
            }
            separator = "\n";
        }
        Ok(())
    }
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule =
        |column: &Column| if column.kind == ColumnKind::Number { "---:" } else { "---" }.to_owned();
    let cell = |(cell, column): (&Cell, &Column)| {
        let text =
            if column.kind == ColumnKind::Name { code(&cell.text) } else { prose(&cell.text) };
        emphasised(text, cell.tone)
    };
    let headings = line(table.columns.iter().map(|column| escape(&column.heading)).collect());
    let rows =
        table.rows.iter().map(|row| line(row.iter().zip(&table.columns).map(cell).collect()));
    [headings, line(table.columns.iter().map(rule).collect())].into_iter().chain(rows).collect()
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
    text.split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 0 { escape(part) } else { code(part) })
        .collect()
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

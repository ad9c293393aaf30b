//! What every result can be shown as.

use std::io::{self, Write};

use jitlens_model::Loss;
use serde::Serialize;

use super::page::Page;
use super::records::Records;

/// The version of the JSON. Fields may be added without changing it.
pub const SCHEMA: u32 = 1;

/// A result that a command prints. Its `Serialize` is its JSON.
pub trait View: Serialize {
    /// For a terminal or for Markdown. `rows` is the user's limit on long lists; without one, the
    /// view picks.
    fn page(&self, rows: Option<usize>) -> Page;

    /// The result's main table, whole, for `--csv`.
    fn records(&self) -> Option<Records> {
        None
    }

    /// `None`, with nothing written, if the answer is not a table.
    fn write_csv(&self, out: &mut dyn Write) -> Option<std::io::Result<()>> {
        Some(self.records()?.write(out))
    }

    /// Whether the page lists the inputs' losses itself.
    fn shows_losses(&self) -> bool {
        false
    }

    /// Cuts the main list to `rows`, when the user asks for that in JSON or CSV too.
    fn truncate(&mut self, _rows: usize) {}
}

pub fn write_json(result: &impl Serialize, losses: &[Loss], out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        schema: u32,
        #[serde(flatten)]
        result: &'a T,
        losses: &'a [Loss],
    }

    serde_json::to_writer(&mut *out, &Envelope { schema: SCHEMA, result, losses })?;
    writeln!(out)
}

//! The call tree, indented.

use jitlens_analysis::tree::{Tree, TreeNode};
use jitlens_analysis::words::{amount, percent};

use crate::page::{Cell, Column, Page, Tone, location, total_in_words};
use crate::{Field, Records, View};

const ROWS_SHOWN: usize = 500;
/// Past this many columns the indent starts again, and a column says by how many levels.
const WIDEST_INDENT: u32 = 40;

impl View for Tree {
    fn page(&self, rows: Option<usize>) -> Page {
        let rows = rows.unwrap_or(ROWS_SHOWN);
        let title =
            if self.bottom_up { "Running functions, each above its callers" } else { "Call tree" };
        let is_shallow = self.nodes.iter().take(rows).all(|node| node.depth * 2 < WIDEST_INDENT);
        let step = if is_shallow { 2 } else { 1 };
        let numbers = ["total%", "total", "self%", "depth"].map(Column::number);
        let columns = numbers.into_iter().chain(["function", "where"].map(Column::name));

        let mut page = Page::default();
        page.heading(format!("{title}, of {}", total_in_words(self.total, &self.metric)));
        page.first_rows(columns, &self.nodes, rows, |node| row(self, node, step));
        page.notes(&self.notes);
        page
    }

    /// A bottom-up tree can have millions of rows.
    fn write_csv(&self, out: &mut dyn std::io::Write) -> Option<std::io::Result<()>> {
        let headings = ["depth", "name", "self", "total", "total_share"];
        Some(Records::stream(headings, self.nodes.iter().map(|node| record(self, node)), out))
    }

    fn truncate(&mut self, rows: usize) {
        self.nodes.truncate(rows);
    }
}

/// `step` is the indent of one level.
fn row(tree: &Tree, node: &TreeNode, step: usize) -> Vec<Cell> {
    let own = node.own.share_of(tree.total);
    let levels = node.depth % WIDEST_INDENT;
    let skipped = node.depth - levels;
    let tone = if tree.bottom_up && node.depth == 0 { Tone::Strong } else { Tone::Plain };
    vec![
        Tone::Strong.on(percent(node.total.share_of(tree.total))),
        amount(node.total, tree.metric.unit).into(),
        if own > 0.0 && !tree.bottom_up { percent(own).into() } else { Cell::default() },
        if skipped > 0 { Tone::Faint.on(format!("+{skipped}")) } else { Cell::default() },
        tone.on(" ".repeat(levels as usize * step) + node.name.readable()),
        Tone::Faint.on(location(&node.name)),
    ]
}

fn record(tree: &Tree, node: &TreeNode) -> Vec<Field> {
    vec![
        Field::number(node.depth),
        Field::text(&node.name.name),
        Field::number(node.own),
        Field::number(node.total),
        Field::number(node.total.share_of(tree.total)),
    ]
}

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
        let mut page = Page::default();
        let title =
            if self.bottom_up { "Running functions, each above its callers" } else { "Call tree" };
        page.heading(format!("{title}, of {}", total_in_words(self.total, &self.metric)));
        let shown = &self.nodes[..self.nodes.len().min(rows.unwrap_or(ROWS_SHOWN))];
        let step = if shown.iter().all(|node| node.depth * 2 < WIDEST_INDENT) { 2 } else { 1 };
        let cells = |node: &TreeNode| {
            let own = node.own.share_of(self.total);
            let (skipped, indent) =
                (node.depth - node.depth % WIDEST_INDENT, node.depth % WIDEST_INDENT * step);
            let tone = if self.bottom_up && node.depth == 0 { Tone::Strong } else { Tone::Plain };
            vec![
                Tone::Strong.on(percent(node.total.share_of(self.total))),
                amount(node.total, self.metric.unit).into(),
                if own > 0.0 && !self.bottom_up { percent(own).into() } else { Cell::default() },
                if skipped > 0 { Tone::Faint.on(format!("+{skipped}")) } else { Cell::default() },
                tone.on(format!("{}{}", " ".repeat(indent as usize), node.name.readable())),
                Tone::Faint.on(location(&node.name)),
            ]
        };
        let numbers = ["total%", "total", "self%", "depth"].map(Column::number);
        page.table(
            numbers.into_iter().chain(["function", "where"].map(Column::name)),
            shown.iter().map(cells),
        );
        page.omitted(self.nodes.len() - shown.len());
        page.notes(&self.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let record = |node: &TreeNode| {
            let share = Field::number(node.total.share_of(self.total));
            vec![
                Field::number(node.depth),
                Field::text(&node.name.name),
                Field::number(node.own),
                Field::number(node.total),
                share,
            ]
        };
        Some(Records::new(
            ["depth", "name", "self", "total", "total_share"],
            self.nodes.iter().map(record),
        ))
    }

    fn truncate(&mut self, rows: usize) {
        self.nodes.truncate(rows);
    }
}

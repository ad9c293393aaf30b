//! The data of the page's view of changes.

use foldhash::HashMap;
use jitlens_analysis::Study;
use jitlens_analysis::diff::{self, Diff, Options};
use jitlens_analysis::groups::{Groups, Name};
use jitlens_model::Result;
use serde::Serialize;

use super::rows::Rows;

/// Each study is one run.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub before: &'a [&'a Study],
    pub after: &'a [&'a Study],
    pub options: &'a Options,
}

#[derive(Serialize)]
pub(super) struct Comparison<'a> {
    #[serde(flatten)]
    diff: Diff,
    /// The row of each of the diff's functions.
    rows: Vec<u32>,
    paths_before: Vec<&'a str>,
    tree: MergedTree,
}

/// The stacks of both sides, depth first. Weights are the nodes' own.
#[derive(Default, Serialize)]
struct MergedTree {
    depths: Vec<u32>,
    rows: Vec<u32>,
    before: Vec<f64>,
    after: Vec<f64>,
}

impl<'a> Comparison<'a> {
    /// Adds a row for each function that the page's own profile lacks.
    pub(super) fn of(
        Runs { before, after, options }: Runs<'a>,
        groups: &Groups,
        rows: &mut Rows,
    ) -> Result<Self> {
        let key = |name: Name| (name.name, name.module, name.file, name.line);
        let mut known: HashMap<_, _> =
            (0..groups.count() as u32).map(|group| (key(groups.name(group)), group)).collect();
        let mut row_of =
            |name: &Name| *known.entry(key(name.clone())).or_insert_with(|| rows.push(name));

        let comparison = diff::Comparison::new(before, after, options)?;
        let diff = comparison.diff()?;
        let mut tree = MergedTree::default();
        if diff.metric.is_some() {
            let merged = comparison.tree()?;
            let rows: Vec<_> = merged.functions.iter().map(|(name, _)| row_of(name)).collect();
            for node in merged.nodes {
                tree.depths.push(node.depth);
                tree.rows.push(rows[node.function as usize]);
                tree.before.push(node.own[0]);
                tree.after.push(node.own[1]);
            }
        }
        let rows = diff.functions.iter().map(|function| row_of(&function.name)).collect();
        let paths_before = before
            .iter()
            .flat_map(|run| &run.profile().sources)
            .map(|source| source.path.as_str())
            .collect();
        Ok(Self { diff, rows, paths_before, tree })
    }
}

//! The data of the page's view of changes, in the words and colours of `diff`.

use foldhash::HashMap;
use jitlens_analysis::Study;
use jitlens_analysis::diff::{self, Change, DiffTree, FunctionChange, Options};
use jitlens_analysis::groups::Name;
use jitlens_model::{Metric, Result};
use serde::Serialize;

use super::rows::Rows;
use crate::picture::flame::change::{self, Evidence};
use crate::picture::palette::{Colour, Swatch};
use crate::wording::diff::{
    GONE, NEW, WITHIN_NOISE, about_runs, about_scale, count_row, headline, relative, significance,
    verdict,
};
use crate::wording::term::Term;

/// Each study is one run.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub before: &'a [&'a Study],
    pub after: &'a [&'a Study],
    pub options: &'a Options,
}

#[derive(Serialize)]
pub(super) struct Comparison<'a> {
    headline: String,
    about_runs: Vec<String>,
    runs: [usize; 2],
    metric: Option<Metric>,
    total: Option<Total>,
    scale: f64,
    about_scale: Option<String>,
    /// In the order of `diff`.
    functions: Vec<Function>,
    by_own: bool,
    totals: Vec<Function>,
    /// For each that is new or gone: that word, its kind and its headline.
    findings: Vec<[String; 3]>,
    activities: Vec<Activity>,
    /// The rows of the table of the JIT's counts.
    jit: Vec<[String; 4]>,
    graph: Option<Graph>,
    words: Words,
    paths_before: Vec<&'a str>,
    /// Of both sides.
    losses: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Words {
    new: &'static str,
    gone: &'static str,
    within_noise: &'static str,
}

#[derive(Serialize)]
struct Judged {
    #[serde(flatten)]
    change: Change,
    verdict: Term,
}

#[derive(Serialize)]
struct Total {
    #[serde(flatten)]
    change: Change,
    relative: String,
    significance: &'static str,
}

#[derive(Serialize)]
struct Function {
    row: u32,
    members: usize,
    #[serde(flatten)]
    change: Judged,
}

#[derive(Serialize)]
struct Activity {
    name: String,
    #[serde(flatten)]
    change: Judged,
}

/// The differential flame graph. The first five columns are the stacks of both sides, depth first.
#[derive(Default, Serialize)]
struct Graph {
    depths: Vec<u32>,
    rows: Vec<u32>,
    /// Weights are the nodes' own.
    before: Vec<f64>,
    after: Vec<f64>,
    /// Indices into `looks`, for the graph that is drawn top down.
    top_down: Vec<u8>,
    /// Bottom up, a frame is a part of the self weight of the function that was running. So it has
    /// the look for that function: `significant` if its row is listed, and else `noise`.
    bottom_up: BottomUp,
    looks: Vec<Look>,
    legend: Vec<Swatch>,
}

#[derive(Default, Serialize)]
struct BottomUp {
    rows: Vec<u32>,
    significant: u8,
    noise: u8,
}

/// How a frame with one kind of evidence is drawn.
#[derive(Serialize)]
struct Look {
    verdict: &'static str,
    /// For evenly spaced changes, from gone to new.
    fills: Vec<Colour>,
    /// For the text on each of those.
    inks: Vec<Colour>,
}

impl<'a> Comparison<'a> {
    /// Adds a row for each function that the page's own profile lacks.
    pub(super) fn of(runs: Runs<'a>, rows: &mut Rows) -> Result<Self> {
        let comparison = diff::Comparison::new(runs.before, runs.after, runs.options)?;
        let diff = comparison.diff()?;
        let mut rows = RowsByName::new(rows);
        let mut graph = None;
        if diff.metric.is_some() {
            graph = Some(Graph::of(&comparison.tree()?, &mut rows));
        }
        let functions = diff.functions.iter().map(|it| Function::of(it, &mut rows)).collect();
        let totals = diff.totals.iter().map(|it| Function::of(it, &mut rows)).collect();
        let mut findings = Vec::new();
        for (word, list) in [(NEW, &diff.findings.new), (GONE, &diff.findings.gone)] {
            findings.extend(list.iter().map(|it| [word, it.kind, &it.headline].map(str::to_owned)));
        }
        let mut activities = Vec::new();
        for it in &diff.activities {
            activities.push(Activity { name: it.name.clone(), change: Judged::of(it.change) });
        }
        let losses = runs.before.iter().chain(runs.after).flat_map(|run| &run.profile().losses);
        let sources_before = runs.before.iter().flat_map(|run| &run.profile().sources);
        Ok(Self {
            headline: headline(&diff),
            about_runs: about_runs(&diff),
            runs: diff.runs,
            metric: diff.metric,
            total: diff.total.map(Total::of),
            scale: diff.scale,
            about_scale: about_scale(diff.scale),
            functions,
            by_own: diff.by_own,
            totals,
            findings,
            activities,
            jit: diff.jit.iter().map(count_row).collect(),
            graph,
            words: Words { new: NEW, gone: GONE, within_noise: WITHIN_NOISE },
            paths_before: sources_before.map(|source| source.path.as_str()).collect(),
            losses: losses.map(ToString::to_string).collect(),
            notes: diff.notes,
        })
    }
}

impl Function {
    fn of(function: &FunctionChange, rows: &mut RowsByName<'_>) -> Self {
        let (row, change) = (rows.row_of(&function.name), Judged::of(function.change));
        Self { row, members: function.members, change }
    }
}

impl Judged {
    fn of(change: Change) -> Self {
        Self { verdict: verdict(&change), change }
    }
}

impl Total {
    fn of(change: Change) -> Self {
        let relative = relative(change.before.as_f64(), change.after.as_f64());
        Self { relative, significance: significance(&change), change }
    }
}

impl Graph {
    fn of(tree: &DiffTree, rows: &mut RowsByName<'_>) -> Self {
        let mut graph = Self {
            top_down: change::judge(tree).nodes.into_iter().map(|it| it as u8).collect(),
            looks: Evidence::ALL.map(Look::of).into(),
            legend: change::legend(),
            ..Self::default()
        };
        graph.bottom_up.significant = Evidence::Own as u8;
        graph.bottom_up.noise = Evidence::Noise as u8;
        let mut row_of_function = Vec::new();
        for (name, is_significant) in &tree.functions {
            let row = rows.row_of(name);
            row_of_function.push(row);
            if *is_significant {
                graph.bottom_up.rows.push(row);
            }
        }
        for node in &tree.nodes {
            let [before, after] = node.own;
            graph.depths.push(node.depth);
            graph.rows.push(row_of_function[node.function as usize]);
            graph.before.push(before);
            graph.after.push(after);
        }
        graph
    }
}

impl Look {
    fn of(evidence: Evidence) -> Self {
        Self {
            verdict: evidence.in_words(),
            fills: evidence.scale().collect(),
            inks: evidence.scale().map(Colour::ink).collect(),
        }
    }
}

/// Finds the diff's functions among the page's. The diff spells each as the runs after do, if they
/// have it, so equal names are enough.
struct RowsByName<'a> {
    rows: &'a mut Rows,
    known: HashMap<Key, u32>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    name: String,
    module: Option<String>,
    file: Option<String>,
    line: Option<u32>,
}

impl Key {
    fn of(Name { name, module, file, line, .. }: Name) -> Self {
        Self { name, module, file, line }
    }
}

impl<'a> RowsByName<'a> {
    fn new(rows: &'a mut Rows) -> Self {
        // Of two rows with one key, the first has the samples.
        let known =
            (0..rows.names.len()).rev().map(|it| (Key::of(rows.names[it].clone()), it as u32));
        Self { known: known.collect(), rows }
    }

    fn row_of(&mut self, name: &Name) -> u32 {
        *self.known.entry(Key::of(name.clone())).or_insert_with(|| self.rows.push(name.clone()))
    }
}

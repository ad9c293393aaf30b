//! What is this, and what should I look at first? It composes the other answers.

use indexmap::IndexSet;
use jitlens_model::{Loss, Metric, Nanos, Profile, Result, Source};
use serde::Serialize;

use crate::annotate::{self, Annotate};
use crate::compiles::{Compiles, compiles};
use crate::doctor::{Finding, doctor};
use crate::groups::By;
use crate::split::{Split, split};
use crate::top::{Top, top};
use crate::warmup::{self, Warmup};
use jitlens_vm::Rules;

/// A part is `None` if the input has no data for it.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub inputs: Vec<Input>,
    /// The default first.
    pub metrics: Vec<Metric>,
    /// From the start of the recording to its last sample or event.
    pub duration_ns: Option<Nanos>,
    pub findings: Vec<Finding>,
    pub split: Option<Split>,
    /// The hottest functions only.
    pub top: Option<Top>,
    pub compiles: Option<Compiles>,
    /// The hottest code objects only.
    pub annotate: Option<Annotate>,
    /// For a series of iteration times.
    pub warmup: Option<Warmup>,
    pub next: Vec<NextStep>,
    /// Those of all parts, each once.
    pub notes: Vec<String>,
    /// The JSON of every command has these already.
    #[serde(skip)]
    pub losses: Vec<Loss>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Input {
    pub path: String,
    pub format: String,
    pub title: String,
    pub vm: Option<String>,
    pub facts: Vec<Fact>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fact {
    pub label: String,
    pub value: String,
}

/// A command worth trying on the same inputs.
#[derive(Clone, Debug, Serialize)]
pub struct NextStep {
    /// The words after `jitlens`.
    pub arguments: Vec<String>,
    pub purpose: &'static str,
}

/// `paths` are the inputs as the user named them. `rows` limits the tables of functions and of
/// code.
pub fn summary(profile: &Profile, paths: &[String], rows: Option<usize>) -> Result<Summary> {
    let rules = Rules::default();
    let (has_stacks, has_jit) = (profile.has_stacks(), profile.has_jit());
    let listings = annotate::Options { most: rows, ..Default::default() };
    let mut summary = Summary {
        inputs: profile.sources.iter().map(Input::from).collect(),
        metrics: profile.metrics().into_iter().cloned().collect(),
        duration_ns: profile.span().map(|span| span.end),
        top: has_stacks.then(|| top(profile, By::Function, rows)).transpose()?,
        split: has_stacks.then(|| split(profile, &rules)).transpose()?,
        findings: if has_stacks || has_jit {
            doctor(profile, &rules)?.findings
        } else {
            Vec::new()
        },
        compiles: has_jit.then(|| compiles(profile)).transpose()?,
        annotate: (!profile.code.is_empty())
            .then(|| annotate::annotate(profile, &listings))
            .transpose()?,
        warmup: None,
        next: Vec::new(),
        notes: Vec::new(),
        losses: profile.losses.clone(),
    };
    let mut notes = IndexSet::new();
    if !profile.series.is_empty() {
        // Too few iterations to judge are still worth a summary.
        match warmup::warmup(profile, &warmup::Options::default()) {
            Ok(warmup) => summary.warmup = Some(warmup),
            Err(error) => {
                _ = notes.insert(format!("{error}; {}", error.help().unwrap_or_default()))
            }
        }
    }
    let of_parts = [
        summary.top.as_ref().map(|top| &top.notes),
        summary.split.as_ref().filter(|split| !split.vms.is_empty()).map(|split| &split.notes),
        summary.compiles.as_ref().map(|compiles| &compiles.notes),
        summary.annotate.as_ref().map(|annotate| &annotate.notes),
        summary.warmup.as_ref().map(|warmup| &warmup.notes),
    ];
    notes.extend(of_parts.into_iter().flatten().flatten().cloned());
    summary.notes = notes.into_iter().collect();
    summary.next = next_steps(&summary, paths);
    Ok(summary)
}

impl From<&Source> for Input {
    fn from(source: &Source) -> Self {
        let Source { path, format, title, vm, facts, .. } = source.clone();
        Self {
            path,
            format,
            title,
            vm: vm.map(|vm| vm.to_string()),
            facts: facts.into_iter().map(|(label, value)| Fact { label, value }).collect(),
        }
    }
}

/// The three most useful, in that order.
fn next_steps(summary: &Summary, paths: &[String]) -> Vec<NextStep> {
    let is_jit_timed = summary.compiles.is_some() && summary.duration_ns.is_some();
    let steps: [(bool, &str, &[&str], &'static str); 8] = [
        (!summary.findings.is_empty(), "doctor", &[], "the evidence behind the findings"),
        (summary.warmup.is_some(), "warmup", &["-o", "warmup.svg"], "each series as a chart"),
        (summary.annotate.is_some(), "annotate", &[], "the count on each instruction"),
        (summary.top.is_some(), "tree", &["--bottom-up"], "who calls the hot functions"),
        (
            summary.top.is_some() && summary.compiles.is_none(),
            "flame",
            &["-o", "flame.svg"],
            "the flame graph",
        ),
        (
            summary.top.is_none() && summary.compiles.is_some(),
            "compiles",
            &[],
            "the slowest, the failed and the discarded",
        ),
        (is_jit_timed && summary.findings.is_empty(), "timeline", &[], "what was compiled when"),
        (true, "report", &["-o", "report.html"], "all of it on one page"),
    ];
    let step = |(_, command, flags, purpose): (bool, &str, &[&str], &'static str)| {
        let words = [command]
            .into_iter()
            .chain(paths.iter().map(String::as_str))
            .chain(flags.iter().copied());
        NextStep { arguments: words.map(str::to_owned).collect(), purpose }
    };
    steps.into_iter().filter(|&(applies, ..)| applies).take(3).map(step).collect()
}

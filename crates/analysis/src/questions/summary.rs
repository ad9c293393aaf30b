//! What is this, and what should I look at first? It composes the other answers.

use foldhash::HashSet;
use indexmap::IndexSet;
use jitlens_model::{Loss, Metric, Nanos, Profile, Result, Source};
use serde::Serialize;

use super::annotate::{self, Annotate};
use super::compiles::{Compiles, compiles};
use super::doctor::{Finding, doctor};
use super::split::{Split, split};
use super::top::{Top, top};
use super::warmup::{self, Warmup};
use crate::Study;
use crate::stacks::groups::By;
use crate::study::processes::{notable, ranked};

/// A part is `None` if the input has no data for it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub inputs: Vec<Input>,
    /// The default first.
    pub metrics: Vec<Metric>,
    /// From the start of the recording to its last sample or event.
    pub duration_ns: Option<Nanos>,
    /// From a recording's manifest: the busiest first, and launchers last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<ProcessRow>,
    pub findings: Vec<Finding>,
    pub split: Option<Split>,
    /// The hottest functions only.
    pub top: Option<Top>,
    /// The hottest of the user's own functions, as `top --by own` has them. `None` too if that
    /// says no more than `top`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own: Option<Top>,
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
#[non_exhaustive]
pub struct Input {
    pub path: String,
    pub format: String,
    pub title: String,
    pub vm: Option<String>,
    pub facts: Vec<Fact>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fact {
    pub label: String,
    pub value: String,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProcessRow {
    pub pid: u64,
    pub title: String,
    /// The runtime and its version, such as `Node 20.20.2`.
    pub runtime: Option<String>,
    pub is_launcher: bool,
    /// Whether the other parts of the summary are about it.
    pub is_selected: bool,
    /// Whether it used 1% of the CPU time or more.
    #[serde(skip)]
    #[doc(hidden)]
    pub is_notable: bool,
    pub cpu_ns: Option<Nanos>,
    pub wall_ns: Option<Nanos>,
    pub peak_memory_bytes: Option<u64>,
    pub exit_status: Option<i32>,
    pub signal: Option<i32>,
}

/// A command worth trying on the same inputs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NextStep {
    /// The words after `jitlens`.
    pub arguments: Vec<String>,
    pub purpose: &'static str,
}

/// `paths` are the inputs as the user named them. `rows` limits the tables of functions and of
/// code.
pub fn summary(study: &Study, paths: &[String], rows: Option<usize>) -> Result<Summary> {
    let profile = study.profile();
    let mut summary = Summary {
        inputs: profile.sources.iter().map(Input::from).collect(),
        metrics: profile.metrics().into_iter().cloned().collect(),
        duration_ns: study.span().map(|span| span.end),
        processes: processes(study),
        losses: profile.losses.clone(),
        ..Summary::default()
    };
    if profile.has_stacks() {
        summary.top = Some(top(study, By::Function, rows)?);
        if charges_callers(study)? {
            summary.own = Some(top(study, By::Own, rows)?);
        }
    }
    if profile.has_stacks() || study.cpu().is_some() {
        summary.split = Some(split(study)?);
    }
    if profile.has_stacks() || profile.has_jit() || !profile.runtime.is_empty() {
        summary.findings = doctor(study)?.findings;
    }
    if profile.has_jit() {
        summary.compiles = Some(compiles(study)?);
    }
    if !profile.code.is_empty() {
        let options = annotate::Options { most: rows, ..Default::default() };
        summary.annotate = Some(annotate::annotate(study, &options)?);
    }
    if !profile.series.is_empty() {
        // Too few iterations to judge are still worth a summary.
        match warmup::warmup(study, &warmup::Options::default()) {
            Ok(warmup) => summary.warmup = Some(warmup),
            Err(error) => {
                summary.notes.push(format!("{error}; {}", error.help().unwrap_or_default()))
            }
        }
    }
    let of_recorder = profile.manifests.iter().flat_map(|manifest| &manifest.notes);
    summary.notes.extend(of_recorder.cloned());
    summary.notes = all_notes(&summary);
    summary.next = next_steps(&summary, profile, paths);
    Ok(summary)
}

/// Whether a notable part of the weight runs outside the user's code, and for it.
pub fn charges_callers(study: &Study) -> Result<bool> {
    const NOTABLE: f64 = 0.05;
    let (measure, ownership) = (study.measure()?, study.ownership());
    let charged = measure.weight_where(|sample| {
        ownership.nearest_own(sample.stack).is_some_and(|own| own != sample.stack)
    });
    Ok(measure.share(charged) >= NOTABLE)
}

/// The busiest first, and launchers last.
pub fn processes(study: &Study) -> Vec<ProcessRow> {
    let selected: HashSet<u64> = study.profile().recorded_processes().map(|it| it.pid).collect();
    let notable: HashSet<u64> = notable(study.whole()).map(|it| it.pid).collect();
    let mut rows = Vec::new();
    for process in ranked(study.whole()) {
        let vm = match (&process.vm, &process.version) {
            (Some(vm), Some(version)) => Some(format!("{vm} {version}")),
            (vm, _) => vm.clone(),
        };
        rows.push(ProcessRow {
            pid: process.pid,
            title: process.title.clone(),
            runtime: process.runtime.clone().or(vm),
            is_launcher: process.is_launcher,
            is_selected: selected.contains(&process.pid),
            is_notable: notable.contains(&process.pid),
            cpu_ns: process.cpu_ns,
            wall_ns: process.wall_ns,
            peak_memory_bytes: process.peak_memory_bytes,
            exit_status: process.exit_status,
            signal: process.signal,
        });
    }
    rows
}

fn all_notes(summary: &Summary) -> Vec<String> {
    let lists = [
        Some(&summary.notes),
        summary.top.as_ref().map(|top| &top.notes),
        // The summary shows no split of a profile in which no VM was recognised.
        summary.split.as_ref().filter(|split| !split.vms.is_empty()).map(|split| &split.notes),
        summary.compiles.as_ref().map(|compiles| &compiles.notes),
        summary.annotate.as_ref().map(|annotate| &annotate.notes),
        summary.warmup.as_ref().map(|warmup| &warmup.notes),
    ];
    let distinct: IndexSet<&String> = lists.into_iter().flatten().flatten().collect();
    distinct.into_iter().cloned().collect()
}

impl From<&Source> for Input {
    fn from(source: &Source) -> Self {
        let facts = source.facts.iter().cloned();
        Self {
            path: source.path.clone(),
            format: source.format.clone(),
            title: source.title.clone(),
            vm: source.vm.as_ref().map(ToString::to_string),
            facts: facts.map(|(label, value)| Fact { label, value }).collect(),
        }
    }
}

impl NextStep {
    /// `words` are the command and its flags. The paths go between them.
    fn new(words: &str, paths: &[String], purpose: &'static str) -> Self {
        let mut arguments: Vec<String> = words.split(' ').map(str::to_owned).collect();
        arguments.splice(1..1, paths.iter().cloned());
        Self { arguments, purpose }
    }
}

/// The three most useful, in that order.
fn next_steps(summary: &Summary, profile: &Profile, paths: &[String]) -> Vec<NextStep> {
    let (has_stacks, has_jit) = (summary.top.is_some(), summary.compiles.is_some());
    let mut steps = Vec::new();
    let mut suggest = |words, purpose| steps.push(NextStep::new(words, paths, purpose));
    if !summary.findings.is_empty() {
        suggest("doctor", "the evidence behind the findings");
    }
    if summary.warmup.is_some() {
        suggest("warmup -o warmup.svg", "each series as a chart");
    }
    if summary.annotate.is_some() {
        suggest("annotate", "the count on each instruction");
    } else if !profile.machine.code.is_empty() {
        suggest("annotate", "the hot lines and instructions");
    }
    if has_stacks {
        suggest("tree --bottom-up", "who calls the hot functions");
    }
    if has_stacks && !has_jit {
        suggest("flame -o flame.svg", "the flame graph");
    }
    if has_jit && !has_stacks {
        suggest("compiles", "the slowest, the failed and the discarded");
    }
    if has_jit && summary.duration_ns.is_some() && summary.findings.is_empty() {
        suggest("timeline", "what was compiled when");
    }
    suggest("report -o report.html", "all of it on one page");
    steps.truncate(3);
    steps
}

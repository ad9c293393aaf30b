//! Runs that cannot stand for their program: those that failed, were cut, or are far too short.

use std::path::Path;

use jitlens_model::manifest::{self, Manifest, Mode};
use jitlens_model::{LossKind, Profile};
use serde::Serialize;

use crate::study::processes::ranked;
use crate::{Study, words};

/// A run with less than this part of the longest on its side did not do the same work.
const FAR_SHORTER: f64 = 1.0 / 3.0;

/// What is wrong with one run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The kind of fault.
    pub kind: FaultKind,
    /// The run and its fault, in words.
    pub message: String,
}

/// Why a run cannot be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// The program ended with an error or a signal, or was interrupted.
    Failed,
    /// A file ends early.
    Cut,
    /// It is far shorter than another run of its side.
    Short,
}

/// The faults of runs that should all be alike.
pub(crate) fn of_side(runs: &[&Study]) -> Vec<Fault> {
    let mut faults = Vec::new();
    for run in runs {
        let profile = run.whole();
        if let Some(how) = profile.manifests.iter().find_map(|it| failure(profile, it)) {
            let message = format!("in {}, {how}", name_of(run));
            faults.push(Fault { kind: FaultKind::Failed, message });
        }
        if let Some(cut) = profile.losses.iter().find(|loss| loss.kind == LossKind::Cut) {
            let message = format!("{} is cut short", cut.file);
            faults.push(Fault { kind: FaultKind::Cut, message });
        }
    }
    let lengths = lengths(runs);
    let longest = lengths.iter().copied().fold(0.0, f64::max);
    for (run, length) in runs.iter().zip(lengths) {
        if length < FAR_SHORTER * longest {
            let part = words::percent(length / longest);
            let message =
                format!("{} is only {part} as long as another run of its side", name_of(run));
            faults.push(Fault { kind: FaultKind::Short, message });
        }
    }
    faults
}

fn failure(profile: &Profile, manifest: &Manifest) -> Option<String> {
    // A window ends when the user says so, and its process lives on.
    if manifest.mode == Mode::Attach {
        return None;
    }
    if manifest.interrupted {
        return Some("the program was interrupted".to_owned());
    }
    if let Some(signal) = manifest.signal {
        return Some(format!("the program was ended by signal {signal}"));
    }
    if let Some(status) = manifest.exit_status.filter(|&status| status != 0) {
        return Some(format!("the program failed with status {status}"));
    }
    // A script can hide a failure. It may also stop its server, which gives a status above 128.
    let busiest = ranked(profile).into_iter().find(|process| process.vm.is_some())?;
    let status = busiest.exit_status.filter(|status| (1..128).contains(status))?;
    Some(format!("{} failed with status {status}", busiest.title))
}

/// Each run's CPU time, or else its weight. Empty if the runs have no one measure of length.
fn lengths(runs: &[&Study]) -> Vec<f64> {
    let times: Vec<f64> = runs.iter().filter_map(|run| super::time::cpu_time(run)).collect();
    if times.len() == runs.len() {
        return times;
    }
    let measures: Vec<_> = runs.iter().filter_map(|run| run.measure().ok()).collect();
    let are_alike = measures.iter().all(|it| it.metric.adds_to(&measures[0].metric));
    // What a pattern keeps of a run says nothing of its length.
    let has_patterns = runs.iter().any(|run| run.selection().has_patterns());
    if measures.len() < runs.len() || !are_alike || has_patterns {
        return Vec::new();
    }
    measures.iter().map(|measure| measure.amount(measure.total).as_f64()).collect()
}

/// The folder of a recording, or else its first file.
pub(crate) fn name_of(run: &Study) -> String {
    let paths: Vec<&Path> = run.whole().sources.iter().map(|it| Path::new(&it.path)).collect();
    let folder = paths.iter().find(|path| path.ends_with(manifest::FILE_NAME));
    let path = folder.and_then(|path| path.parent()).or(paths.first().copied());
    path.map_or_else(String::new, |path| path.display().to_string())
}

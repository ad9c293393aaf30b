//! The one recording from which settings are picked.
//!
//! `record` runs as a process of its own. It so gets the input, the time limit and the tidying up
//! of every other run.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use jitlens::split::Split;
use jitlens_analysis::Study;
use jitlens_analysis::tune::{Bench, Evidence, Job, Stage, Start};
use jitlens_model::manifest::{FILE_NAME, Manifest, Mode};
use jitlens_model::{Error, Nanos, Result};
use jitlens_record::Exit;
use jitlens_record::trial::{Ending, Target};

use super::bench::Machine;
use crate::cli::Context;
use crate::cli::context::Opening;

const SECOND: Nanos = 1_000_000_000;
/// With less time left, the seconds that JFR and perf take are better spent on timing.
const LEAST_FOR_FULL: Nanos = 20 * SECOND;

#[derive(Default)]
pub(super) struct Recording {
    manifest: Manifest,
    shares: Option<BTreeMap<String, f64>>,
    findings: Vec<&'static str>,
    /// `None` if it could not be read.
    pub(super) study: Option<&'static Study>,
    pub(super) notes: Vec<String>,
}

/// Returns `None` if it was interrupted.
pub(super) fn make(
    machine: &mut Machine<'_>,
    target: &Target,
    start: &Start,
    context: &mut Context,
) -> Result<Option<Recording>> {
    let scratch = tempfile::TempDir::with_prefix("jitlens-tune-")?;
    let has_time = machine.budget - machine.now() >= LEAST_FOR_FULL;
    // A JVM can die of JFR's flags.
    let modes: &[Mode] = if has_time { &[Mode::Full, Mode::Light] } else { &[Mode::Light] };
    let mut trouble = String::new();
    for &mode in modes {
        let folder = scratch.path().join(format!("{mode:?}"));
        let line = target.recording_line(&std::env::current_exe()?, &folder, mode);
        let job = Job {
            stage: Stage::Recording,
            candidates: &[],
            is_training: false,
            limit: 3 * start.length() + 20 * SECOND,
            deadline: machine.budget,
        };
        let mut ran = machine.run_line(&line, &job)?;
        trouble = match (ran.ending, read_manifest(&folder)) {
            (Ending::Interrupted, _) => return Ok(None),
            (Ending::Exited(_), Some(manifest)) => {
                let exit = Exit { exit_status: manifest.exit_status, signal: manifest.signal };
                if exit.to_string() == start.exit() {
                    return Ok(Some(Recording::of(manifest, &folder, context)));
                }
                format!("{exit}. {}", ran.last_words()?)
            }
            (Ending::Exited(_), None) => format!("could not be recorded. {}", ran.last_words()?),
            _ => "did not end in time".to_owned(),
        };
    }
    Err(Error::missing(format!("in its second run, the command {}", trouble.trim_end())).with_help(
        "if a run leaves something behind, undo that with `--prepare`; otherwise see what \
         `jitlens record --light` says",
    ))
}

fn read_manifest(folder: &Path) -> Option<Manifest> {
    serde_json::from_slice(&fs::read(folder.join(FILE_NAME)).ok()?).ok()
}

impl Recording {
    fn of(manifest: Manifest, folder: &Path, context: &mut Context) -> Self {
        let mut recording = Self { manifest, ..Self::default() };
        let profile = match context.open_as(&[folder.to_owned()], Opening::Usual) {
            Ok(profile) => profile,
            Err(error) => {
                let note =
                    format!("The recording could not be read, so it picked nothing: {error}");
                recording.notes.push(note);
                return recording;
            }
        };
        recording.study = Some(profile.study());
        recording.shares = profile.split().ok().map(|split| shares_of_program(&split));
        // A recording with neither samples nor compilations has no findings.
        if let Ok(doctor) = profile.doctor() {
            recording.findings = doctor.findings.iter().map(|finding| finding.kind).collect();
        }
        if recording.manifest.mode == Mode::Light {
            let note = "The recording was a light one, in which a JVM has no samples and so few \
                        findings. A full one needs a budget of over 20 s, and JFR.";
            recording.notes.push(note.to_owned());
        }
        recording
    }

    pub(super) fn evidence(&self, target: &Target) -> Evidence<'_> {
        Evidence {
            manifest: &self.manifest,
            shares: self.shares.clone(),
            findings: self.findings.clone(),
            environment: target.environment(),
        }
    }
}

/// The recorder's own time is no part of the whole.
fn shares_of_program(split: &Split) -> BTreeMap<String, f64> {
    let whole = 1.0 - split.activity("recorder").map_or(0.0, |recorder| recorder.share);
    split.activities.iter().map(|it| (it.name.clone(), it.share / whole)).collect()
}

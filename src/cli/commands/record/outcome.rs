//! What `record` says of the run itself, above the summary.

use jitlens_analysis::words::{duration, plural};
use jitlens_model::Nanos;
use jitlens_model::manifest::{Manifest, Mode};
use jitlens_record::{Exit, Folder};
use jitlens_render::View;
use jitlens_render::page::{Page, Tone};
use serde::Serialize;

/// JFR's start is worth avoiding where it is more than this share of the CPU time.
const COSTLY_RECORDER: f64 = 0.15;

#[derive(Serialize)]
pub(super) struct Outcome {
    folder: String,
    /// How many runs were recorded. The rest is about the last, but `exit` about any that failed.
    runs: usize,
    #[serde(flatten)]
    pub(super) exit: Exit,
    /// What could not be recorded, and how to record better.
    recording_notes: Vec<String>,
    #[serde(skip)]
    pub(super) sentence: String,
    /// The one note that the summary does not repeat.
    #[serde(skip)]
    advice: Option<String>,
}

impl Outcome {
    /// `asked` is the number given with `--runs`.
    pub(super) fn of(runs: &[&Manifest], asked: Option<u32>, folder: &Folder) -> Self {
        let (manifest, folder) = (runs[runs.len() - 1], folder.path().display().to_string());
        let exit_of = |run: &Manifest| Exit { exit_status: run.exit_status, signal: run.signal };
        let failures: Vec<Exit> =
            runs.iter().map(|run| exit_of(run)).filter(|it| it.is_failure()).collect();
        let exit = failures.first().copied().unwrap_or(exit_of(manifest));
        let sentence = if manifest.mode == Mode::Attach {
            format!("The recording is in {folder}.")
        } else if asked.is_none() {
            format!("The program {exit}. Its recording is in {folder}.")
        } else {
            let walls: Vec<String> =
                runs.iter().filter_map(|run| run.wall_ns).map(duration).collect();
            let with_exit = if failures.is_empty() { runs.len() } else { failures.len() };
            format!(
                "The program {exit} in {with_exit} of {}, which took {}. They are in {folder}; this is the last.",
                plural(runs.len() as u64, "run"),
                walls.join(", ")
            )
        };
        let mut recording_notes = manifest.notes.clone();
        let advice = advice_for_short_run(manifest);
        recording_notes.extend(advice.clone());
        Self { folder, runs: runs.len(), exit, recording_notes, sentence, advice }
    }
}

fn advice_for_short_run(manifest: &Manifest) -> Option<String> {
    let with_jfr = manifest.processes.iter().filter(|it| it.recorder_ready_ns.is_some());
    let threads = with_jfr.flat_map(|process| &process.threads);
    let recorder: Nanos = threads.map(|thread| thread.recorder_cpu_ns).sum();
    let share = recorder as f64 / manifest.cpu_ns?.max(1) as f64;
    if manifest.mode != Mode::Full || share <= COSTLY_RECORDER {
        return None;
    }
    Some(format!(
        "JFR took {:.0}% of this short run's CPU time. `record --light` does without it: it gives \
         the times and the JIT's work, but no samples.",
        share * 100.0
    ))
}

#[derive(Serialize)]
pub(super) struct Recorded<S> {
    #[serde(flatten)]
    pub(super) outcome: Outcome,
    #[serde(flatten)]
    pub(super) summary: S,
}

impl<S: View> View for Recorded<S> {
    fn page(&self, rows: Option<usize>) -> Page {
        let mut page = Page::default();
        let tone = if self.outcome.exit.is_failure() { Tone::Warning } else { Tone::Plain };
        page.line(tone.on(&self.outcome.sentence));
        if let Some(note) = &self.outcome.advice {
            page.labelled("note", Tone::Warning, note);
        }
        page.append(self.summary.page(rows));
        page
    }

    fn shows_losses(&self) -> bool {
        self.summary.shows_losses()
    }

    fn truncate(&mut self, rows: usize) {
        self.summary.truncate(rows);
    }
}

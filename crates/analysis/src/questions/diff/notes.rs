//! The limits of a comparison.

use indexmap::IndexSet;
use jitlens_model::{Basis, Topic};

use super::answer::{Diff, FunctionChange};
use super::noise::Noise;
use super::runs::{Runs, Side};
use super::work::Work;
use crate::stats::Sampling;
use crate::{Study, words};

/// Adds what the files say of the JIT, and how the two sides were not recorded alike.
pub(super) fn add_on_inputs(diff: &mut Diff, before: &[&Study], after: &[&Study]) {
    let mut notes: IndexSet<String> = diff.notes.drain(..).collect();
    if diff.metric.is_none() {
        let what =
            if diff.time.is_some() { "times and the JIT's counts" } else { "the JIT's counts" };
        notes.insert(format!("not all inputs have stacks, so only {what} are compared"));
    }
    if let (Some(one), Some(other)) =
        (before[0].whole().manifests.first(), after[0].whole().manifests.first())
    {
        if one.mode != other.mode {
            notes.insert(
                "the sides were recorded in different ways, which cost different times".to_owned(),
            );
        }
        if one.command != other.command && diff.time.is_some() {
            let note = "the commands differ, and are taken to do the same work; if they do not, give `--work windows`";
            notes.insert(note.to_owned());
        }
    }
    if diff.time.is_some() && before.len().min(after.len()) == 1 {
        notes.insert(
            "with one run a side the interval is assumed; `record --runs 3` measures it".to_owned(),
        );
    }
    // Two recordings say the same of themselves, with other numbers.
    let sides = if diff.time.is_some() { &[after[0]][..] } else { &[before[0], after[0]] };
    for profile in sides.iter().map(|run| run.profile()) {
        // The notes on stacks tell of the selection already.
        notes.extend(match diff.metric {
            Some(_) => profile.file_notes_on(&[Topic::Jit]),
            None => profile.notes_on(&[Topic::Jit]),
        });
    }
    diff.notes = notes.into_iter().collect();
}

pub(super) fn on_stacks(runs: &Runs<'_>, noise: &Noise) -> Vec<String> {
    let mut notes: IndexSet<String> = runs.notes.iter().cloned().collect();
    let (before, after) = (of_side(runs, Side::Before), of_side(runs, Side::After));
    for note in before.iter().filter(|note| !after.contains(note)) {
        notes.insert(format!("before: {note}"));
    }
    for note in after {
        notes.insert(if before.contains(&note) { note } else { format!("after: {note}") });
    }
    notes.extend(on_footing(noise).map(str::to_owned));
    let allowance = words::percent(noise.allowance);
    if noise.is_measured {
        notes.insert(format!(
            "significance allows for the spread between the runs: {allowance} between two, or a \
             function's own if that is more"
        ));
    } else if runs.metric.basis != Basis::Exact {
        notes.insert(format!(
            "significance assumes that a function varies by {allowance} between runs; give \
             several runs a side to measure that"
        ));
    }
    if !noise.footing.is_scale_robust {
        let note = "fewer than three functions are well sampled on both sides, so shares of the \
                    totals are compared: one function's growth shows as a fall in the others";
        notes.insert(note.to_owned());
    }
    notes.into_iter().collect()
}

fn on_footing(noise: &Noise) -> Option<&'static str> {
    match (noise.footing.work, noise.footing.is_inferred) {
        (Work::Same, false) => None,
        (Work::Same, true) => Some(
            "both sides look like the same work, so weights themselves are compared; `--work \
             windows` compares shares",
        ),
        (Work::Windows, false) => Some(
            "the runs are windows of any length, so shares are compared, and a slowdown of \
             everything cannot be seen",
        ),
        (Work::Windows, true) => Some(
            "the runs look like windows of different lengths, so shares are compared; if both \
             did the same work, give `--work same`",
        ),
    }
}

/// Says so if a weight fell against the scale, and not by itself.
pub(super) fn on_rows(rows: &[FunctionChange], noise: &Noise) -> Option<String> {
    let has_only_lagged = |FunctionChange { change, .. }: &&FunctionChange| {
        change.significant
            && change.effect < 0.0
            && change.after.as_f64() >= change.before.as_f64() * (1.0 - noise.allowance)
    };
    if noise.footing.work == Work::Same || !noise.footing.is_scale_robust {
        return None;
    }
    Some(format!(
        "`{}` fell only against the others: if both sides did the same work, it is they that grew",
        rows.iter().find(has_only_lagged)?.name.readable()
    ))
}

pub(super) fn on_bytes(rows: &[FunctionChange], totals: &[FunctionChange]) -> Option<String> {
    let row = rows.iter().chain(totals).find(|row| row.rests_on_bytes)?;
    let more = if row.change.effect > 0.0 { "more" } else { "less" };
    Some(format!(
        "by its time alone, the change in `{}` could be noise, but it also allocates {more}",
        row.name.readable()
    ))
}

/// What a run says of itself seldom differs from the first of its side, and would fill the screen.
fn of_side(runs: &Runs<'_>, side: Side) -> Vec<String> {
    let first = &runs.side(side)[0];
    let mut notes = first.measure.notes();
    notes.extend(first.sampling.as_ref().and_then(Sampling::note));
    notes.extend(first.study.cpu().and_then(|cpu| cpu.note_on_missed()));
    notes
}

//! Refuses runs that would pass only because something is missing from them.

use jitlens_model::{Error, Result};

use super::Inputs;
use crate::Study;
use crate::questions::diff::{Diff, FaultKind, faults};
use crate::words;

/// A run with fewer samples than this, and far fewer than the other side's, shows nothing.
const FEW_SAMPLES: f64 = 100.0;
const FAR_FEWER: f64 = 0.1;

/// Refuses what makes both a pass and a failure meaningless.
pub(super) fn refuse_faulty_runs(inputs: &Inputs<'_>) -> Result<()> {
    for fault in [faults::of_side(inputs.runs), faults::of_side(inputs.baseline)].concat() {
        let help = match fault.kind {
            FaultKind::Failed if inputs.ignore_failure => continue,
            FaultKind::Failed => {
                "mend the program and record again; if it should end so, give `--ignore-failure`"
            }
            // What a cut file does hold can exceed a limit.
            FaultKind::Cut if inputs.baseline.is_empty() => continue,
            FaultKind::Cut => RECORD_AGAIN,
            FaultKind::Short => "it may have crashed: leave it out, or record it again",
        };
        return Err(
            Error::missing(format!("nothing can be checked: {}", fault.message)).with_help(help)
        );
    }
    Ok(())
}

const RECORD_AGAIN: &str = "let the program end by itself, and record again";

/// Refuses what makes only a pass meaningless.
pub(super) fn refuse_empty_pass(inputs: &Inputs<'_>, diff: Option<&Diff>) -> Result<()> {
    if let Some(cut) = faults::of_side(inputs.runs).iter().find(|it| it.kind == FaultKind::Cut) {
        let message = format!("{}, so what it lacks could exceed a limit", cut.message);
        return Err(Error::missing(message).with_help(RECORD_AGAIN));
    }
    // A recording's times hold however few its samples are, and a pattern may well keep few.
    if diff.is_none_or(|diff| diff.time.is_some()) || inputs.study.selection().has_patterns() {
        return Ok(());
    }
    let samples = |run: &Study| Some(run.sampling()?.samples);
    for (side, other) in [(inputs.runs, inputs.baseline), (inputs.baseline, inputs.runs)] {
        let (Some(own), Some(others)) = (samples(side[0]), samples(other[0])) else { continue };
        if own < FEW_SAMPLES && own < FAR_FEWER * others {
            let (name, own) =
                (faults::name_of(side[0]), words::plural(own.round() as u64, "sample"));
            return Err(Error::missing(format!(
                "{name} has only {own}, too few to show a regression"
            ))
            .with_help(
                "it may have crashed; `jitlens record` notes that, and measures time itself",
            ));
        }
    }
    Ok(())
}

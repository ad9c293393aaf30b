//! The samples that pprof and speedscope get: one for each distinct thread, stack and
//! state of the VM.

use std::collections::BTreeMap;

use jitlens_analysis::measure::Measure;
use jitlens_model::{Activity, Column, Error, Profile, Result, StackId, ThreadId};

/// Both formats spell out every stack, so a deep recursion grows with the square of its depth.
const MOST_FRAMES: u64 = 500_000_000;

pub(super) struct Row {
    pub(super) thread: Option<ThreadId>,
    pub(super) stack: StackId,
    pub(super) activity: Option<Activity>,
    /// One for each measure.
    pub(super) weights: Vec<u64>,
}

/// In order of thread. The measures are of one profile, and there is at least one.
pub(super) fn rows(measures: &[Measure]) -> Result<Vec<Row>> {
    let mut sums = BTreeMap::new();
    for (index, measure) in measures.iter().enumerate() {
        for (sample, weight) in measure.samples() {
            let entry = sums.entry((sample.thread, sample.stack, sample.activity));
            entry.or_insert_with(|| vec![0; measures.len()])[index] += weight;
        }
    }
    let mut rows = Vec::with_capacity(sums.len());
    for ((thread, stack, activity), weights) in sums {
        rows.push(Row { thread, stack, activity, weights });
    }
    if count_frames(measures[0].profile(), &rows) > MOST_FRAMES {
        let message = format!(
            "written out, the stacks have more than {MOST_FRAMES} frames, which is the limit"
        );
        let help = "narrow them with `--focus`, or shorten them with `--hide`";
        return Err(Error::limit(message).with_help(help));
    }
    Ok(rows)
}

fn count_frames(profile: &Profile, rows: &[Row]) -> u64 {
    let mut depths = Column::<StackId, u32>::default();
    for stack in profile.stacks.values() {
        depths.push(stack.parent.map_or(1, |parent| depths[parent] + 1));
    }
    rows.iter().map(|row| u64::from(depths[row.stack])).sum()
}

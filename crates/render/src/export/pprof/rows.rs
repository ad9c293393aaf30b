//! The samples that pprof and speedscope get: one for each distinct thread and stack.

use std::collections::BTreeMap;

use jitlens_analysis::measure::Measure;
use jitlens_model::{Column, Error, Result, StackId, ThreadId};

/// Both formats spell out every stack, so a deep recursion grows with the square of its depth.
const MOST_FRAMES: u64 = 500_000_000;

/// A weight for each metric, in order of thread.
pub(crate) type Rows = BTreeMap<(Option<ThreadId>, StackId), Vec<u64>>;

/// The measures are of one profile, and there is at least one.
pub(crate) fn rows(measures: &[&Measure]) -> Result<Rows> {
    let mut rows = Rows::new();
    for (index, measure) in measures.iter().enumerate() {
        for (sample, weight) in measure.samples() {
            rows.entry((sample.thread, sample.stack)).or_insert_with(|| vec![0; measures.len()])
                [index] += weight;
        }
    }
    let mut depths = Column::<StackId, u32>::default();
    for stack in measures[0].profile().stacks.values() {
        depths.push(stack.parent.map_or(1, |parent| depths[parent] + 1));
    }
    if rows.keys().map(|&(_, stack)| u64::from(depths[stack])).sum::<u64>() > MOST_FRAMES {
        return Err(Error::limit(format!(
            "written out, the stacks have more than {MOST_FRAMES} frames, which is the limit"
        ))
        .with_help("narrow them with `--focus`, or shorten them with `--hide`"));
    }
    Ok(rows)
}

//! Puts a JIT's events in the timeline's intervals.

use jitlens_model::jit::JitKind;
use jitlens_model::{Error, Result, Signal};

use super::answer::{Mark, Quantity, Timeline};
use super::interval::Grid;
use crate::questions::compiles::Levels;
use crate::study::coverage::Coverage;
use crate::{Study, words};

pub(super) fn add(
    timeline: &mut Timeline,
    study: &Study,
    coverage: &Coverage,
    grid: &Grid,
) -> Result<()> {
    let profile = study.profile();
    timeline.notes.extend(study.notes_on_jit(coverage));
    let Levels { labels, places } = Levels::of(profile);
    grid.check_columns(labels.len())?;
    // A row for each interval, and a column for each level.
    let mut cells: Vec<Option<u64>> = vec![None; labels.len() * grid.count];
    let (mut untimed, mut unmeasured) = (0, 0);
    let mut has_cache_mark = false;
    for event in &profile.jit {
        let Some(time) = event.time else {
            untimed += u64::from(is_counted(&event.kind));
            continue;
        };
        timeline.has_jit = true;
        let index = grid.index(time);
        let bucket = &mut timeline.buckets[index];
        match event.kind {
            JitKind::Compiled(ref compilation) => {
                bucket.queue = bucket.queue.max(compilation.queue);
                let cell = &mut cells[index * labels.len() + places[compilation.tier]];
                match timeline.measure.of(compilation) {
                    Some(queue) if timeline.measure == Quantity::Queue => {
                        *cell = Some(queue).max(*cell)
                    }
                    Some(value) => *cell = Some(value.saturating_add(cell.unwrap_or(0))),
                    None => unmeasured += u64::from(!compilation.native),
                }
            }
            JitKind::Failed { .. } => bucket.failed += 1,
            JitKind::Deopt { .. } => bucket.deopts += 1,
            JitKind::GcPause { took, .. } => {
                bucket.gc_pause_ns = Some(took.saturating_add(bucket.gc_pause_ns.unwrap_or(0)));
            }
            JitKind::CodeCacheUse { used, capacity } => {
                bucket.code_cache_bytes = bucket.code_cache_bytes.max(Some(used));
                timeline.code_cache_capacity = timeline.code_cache_capacity.max(capacity);
            }
            JitKind::CodeCacheFull if !has_cache_mark => {
                has_cache_mark = true;
                timeline.marks.push(Mark { at_ns: time, name: Mark::CODE_CACHE_FULL.to_owned() });
            }
            JitKind::Phase { name } => {
                timeline.marks.push(Mark { at_ns: time, name: profile.strings[name].to_owned() });
            }
            _ => {}
        }
    }
    timeline.marks.sort_by_key(|mark| mark.at_ns);
    timeline.has_jit |= untimed == 0;
    timeline.failed_known = coverage.failures && untimed == 0;
    timeline.deopts_known = coverage.deopts && untimed == 0;
    fill_levels(timeline, &labels, &cells);
    if untimed > 0 {
        let gap = format!("left out for lack of a time: {}", words::plural(untimed, "JIT event"));
        timeline.notes.push(study.with_remedy(&gap, Signal::EventTimes));
    }
    if unmeasured > 0 {
        timeline.notes.push(note_on_unmeasured(study, timeline.measure, unmeasured)?);
    }
    Ok(())
}

/// Whether an interval has a count of such events.
fn is_counted(kind: &JitKind) -> bool {
    matches!(kind, JitKind::Compiled(_) | JitKind::Failed { .. } | JitKind::Deopt { .. })
}

fn fill_levels(timeline: &mut Timeline, labels: &[&str], cells: &[Option<u64>]) {
    let mut occurs = vec![false; labels.len()];
    for (bucket, row) in timeline.buckets.iter_mut().zip(cells.chunks(labels.len().max(1))) {
        for (place, &cell) in row.iter().enumerate() {
            if let Some(value) = cell {
                bucket.levels.insert(labels[place].to_owned(), value);
                occurs[place] = true;
            }
        }
    }
    for (&label, _) in labels.iter().zip(occurs).filter(|&(_, occurs)| occurs) {
        timeline.levels.push(label.to_owned());
    }
}

/// Fails if no compilation at all has the quantity.
fn note_on_unmeasured(study: &Study, quantity: Quantity, unmeasured: u64) -> Result<String> {
    let (what, signal) = match quantity {
        Quantity::Size => ("code sizes", Signal::CodeSizes),
        Quantity::Queue => ("queue lengths", Signal::QueueLengths),
        Quantity::Time | Quantity::Count => ("compile times", Signal::CompileTimes),
    };
    let profile = study.profile();
    if profile.compilations().all(|(_, it)| it.native || quantity.of(it).is_none()) {
        let remedy = study.how_to_record(signal).unwrap_or("`--measure count` needs none");
        let message = format!("{} has no {what}", profile.describe_sources());
        return Err(Error::missing(message).with_help(remedy));
    }
    let compilations = words::plural(unmeasured, "compilation");
    Ok(format!("the {what} leave out {compilations}, with none recorded"))
}

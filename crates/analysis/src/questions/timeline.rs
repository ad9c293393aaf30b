//! The JIT's work and the split of the samples, interval by interval.

mod answer;
mod interval;
mod jit;

use indexmap::IndexSet;
use jitlens_model::{Activity, Error, Result, Signal, Topic};

use crate::study::coverage::Coverage;
use crate::{Study, words};
pub use answer::{Bucket, Mark, Options, Quantity, Timeline};
use interval::Grid;

pub fn timeline(study: &Study, options: &Options) -> Result<Timeline> {
    let profile = study.profile();
    // A record of a JIT that did nothing, or a selection that left nothing, has an empty timeline.
    let is_empty = profile.jit.is_empty() && profile.tables.values().all(|it| it.rows.is_empty());
    let may_be_empty = profile.has_jit() || profile.is_filtered();
    if study.span().is_none() && !(is_empty && may_be_empty) {
        return Err(no_times(study));
    }
    let grid = Grid::new(study.span(), options)?;
    let mut timeline = Timeline {
        interval_ns: grid.interval,
        measure: options.measure,
        notes: profile.notes_on(&[]),
        ..Timeline::default()
    };
    for index in 0..grid.count {
        timeline.buckets.push(Bucket { start_ms: grid.start_ms(index), ..Bucket::default() });
    }
    // Any quantity but the default asks for a JIT's work, and is refused if there is none.
    if profile.has_jit() || options.measure != Quantity::Count {
        jit::add(&mut timeline, study, &Coverage::of(profile)?, &grid)?;
    }
    if profile.sample_times().next().is_some() {
        add_samples(&mut timeline, study, &grid)?;
    }
    timeline.notes = IndexSet::<String>::from_iter(timeline.notes).into_iter().collect();
    Ok(timeline)
}

fn add_samples(timeline: &mut Timeline, study: &Study, grid: &Grid) -> Result<()> {
    let (measure, classifier) = (study.measure()?, study.classifier());
    let names = classifier.activities();
    grid.check_columns(names.len())?;
    // A row for each interval, and a column for each activity.
    let mut cells = vec![0; names.len() * grid.count];
    let mut occurs = vec![false; names.len()];
    let mut untimed = 0;
    for (sample, weight) in measure.samples() {
        let Some(time) = sample.time else {
            untimed += weight;
            continue;
        };
        let activity = classifier.of_sample(sample);
        cells[grid.index(time) * names.len() + activity] += weight;
        occurs[activity] = true;
    }
    for (bucket, row) in timeline.buckets.iter_mut().zip(cells.chunks(names.len())) {
        for (&name, &weight) in names.iter().zip(row).filter(|&(_, &weight)| weight > 0) {
            bucket.activities.insert(name.to_owned(), measure.amount(weight));
        }
    }
    for (&name, _) in names.iter().zip(occurs).filter(|&(_, occurs)| occurs) {
        timeline.activities.push(name.to_owned());
    }
    timeline.metric = Some(measure.metric.clone());

    if untimed > 0 {
        let share = words::percent(measure.share(untimed));
        timeline.notes.push(format!("{share} of the weight has no time, and is left out"));
    }
    let profile = study.profile();
    let is_unseen = |it: &Activity| profile.sources.iter().any(|source| source.unseen.contains(it));
    let unseen: Vec<_> = Activity::ALL.into_iter().filter(is_unseen).map(Activity::name).collect();
    if !unseen.is_empty() {
        timeline.notes.push(format!(
            "these samples never show `{}`; `jitlens split` says what else tells of them",
            unseen.join("` or `")
        ));
    }
    timeline.notes.extend(profile.file_notes_on(&[Topic::Stacks]));
    Ok(())
}

fn no_times(study: &Study) -> Error {
    let sources = study.profile().describe_sources();
    if !study.profile().has_jit() {
        let message =
            format!("{sources} has no JIT events and no timed samples, so there is no timeline");
        return Error::missing(message)
            .with_help("`jitlens record -- java …` or `jitlens record -- node …` records both");
    }
    let mut help = "`jitlens compiles` reads this one".to_owned();
    if let Some(remedy) = study.how_to_record(Signal::EventTimes) {
        help = format!("{remedy}; {help}");
    }
    Error::missing(format!("{sources} has no timestamps, so there is no timeline")).with_help(help)
}

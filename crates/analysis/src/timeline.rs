//! The JIT's work and the split of the samples, interval by interval.

mod interval;

use std::collections::BTreeMap;

use jitlens_model::jit::{Compilation, JitKind};
use jitlens_model::{Activity, Amount, Error, Metric, Nanos, Profile, Result, Topic};
use serde::Serialize;

use crate::compiles::coverage::{Coverage, how_to_time, vm};
use crate::compiles::{ordered_levels, successes};
use crate::measure::Measure;
use crate::split::Classifier;
use crate::words;
use interval::Grid;
use jitlens_vm::Rules;

/// What is measured of the compilations in an interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    #[default]
    Count,
    /// Elapsed nanoseconds.
    Time,
    /// Bytes of machine code.
    Size,
    /// The longest queue that a compilation at the level saw.
    Queue,
}

impl Quantity {
    fn of(self, compilation: &Compilation) -> Option<u64> {
        match self {
            Self::Count => Some(1),
            Self::Time => compilation.took.map(|took| took.max(0).unsigned_abs()),
            Self::Size => compilation.code_bytes.map(u64::from),
            Self::Queue => compilation.queue.map(u64::from),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub interval: Option<Nanos>,
    /// Without an interval, a round one is picked that gives at most about this many.
    pub buckets: usize,
    pub measure: Quantity,
}

impl Default for Options {
    fn default() -> Self {
        Self { interval: None, buckets: 30, measure: Quantity::Count }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Timeline {
    pub interval_ns: Nanos,
    /// What the numbers in each bucket's `levels` are.
    pub measure: Quantity,
    /// The levels that occur, lowest first.
    pub levels: Vec<String>,
    /// Whether any input records a JIT's work with times.
    #[serde(skip)]
    pub has_jit: bool,
    pub failed_known: bool,
    pub deopts_known: bool,
    /// What `activities` are weighed in, if there are timed samples.
    pub metric: Option<Metric>,
    /// The activities that occur, in the order of `split`.
    pub activities: Vec<String>,
    pub code_cache_capacity: Option<u64>,
    /// From 0, evenly spaced, empty ones included.
    pub buckets: Vec<Bucket>,
    pub marks: Vec<Mark>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Bucket {
    pub start_ms: Amount,
    /// Only the levels at which something was compiled.
    pub levels: BTreeMap<String, u64>,
    pub failed: u64,
    pub deopts: u64,
    /// The most requests that waited at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<u32>,
    /// The whole length of the pauses that began in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gc_pause_ns: Option<Nanos>,
    /// The most that was seen in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_cache_bytes: Option<u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub activities: BTreeMap<String, Amount>,
}

impl Bucket {
    /// An activity's part of this interval's samples, if it has any.
    pub fn share(&self, activity: &str) -> Option<f64> {
        let total: f64 = self.activities.values().map(|weight| weight.as_f64()).sum();
        (total > 0.0)
            .then(|| self.activities.get(activity).map_or(0.0, |weight| weight.as_f64() / total))
    }
}

/// A moment worth a line on the chart.
#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    pub at_ns: Nanos,
    pub name: String,
}

impl Mark {
    pub const CODE_CACHE_FULL: &str = "code cache full";
}

pub fn timeline(profile: &Profile, rules: &Rules, options: &Options) -> Result<Timeline> {
    let sample_times =
        || profile.tables.values().flat_map(|table| &table.rows).filter_map(|row| row.time);
    let span = profile.jit.iter().filter_map(|event| event.time).chain(sample_times());
    let span = span.fold(None, |span, time| {
        Some(span.map_or((time, time), |(first, last): (Nanos, Nanos)| {
            (first.min(time), last.max(time))
        }))
    });
    // A record of a JIT that did nothing, or a selection that left nothing, has an empty timeline.
    let is_empty =
        profile.jit.is_empty() && profile.tables.values().all(|table| table.rows.is_empty());
    if span.is_none() && !(is_empty && (profile.has_jit() || !profile.notes.is_empty())) {
        return Err(no_times(profile));
    }
    let grid = Grid::new(span, options)?;
    let mut timeline = Timeline {
        interval_ns: grid.interval,
        measure: options.measure,
        buckets: (0..grid.count)
            .map(|index| Bucket { start_ms: grid.start_ms(index), ..Bucket::default() })
            .collect(),
        notes: profile.notes_on(&[]),
        ..Timeline::default()
    };
    if profile.has_jit() {
        timeline.add_jit(profile, &grid)?;
    } else if options.measure != Quantity::Count {
        Coverage::of(profile)?;
    }
    if sample_times().next().is_some() {
        timeline.add_samples(profile, rules, &grid)?;
    }
    timeline.notes =
        timeline.notes.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect();
    Ok(timeline)
}

impl Timeline {
    fn add_jit(&mut self, profile: &Profile, grid: &Grid) -> Result<()> {
        let coverage = Coverage::of(profile)?;
        self.notes.extend(coverage.notes);
        let (labels, places) = ordered_levels(profile);
        grid.check_columns(labels.len())?;
        let mut cells: Vec<Option<u64>> = vec![None; labels.len() * grid.count];
        let (mut untimed, mut unmeasured, mut is_cache_full) = (0, 0, false);
        for event in &profile.jit {
            let Some(time) = event.time else {
                let is_counted = matches!(
                    event.kind,
                    JitKind::Compiled(_) | JitKind::Failed { .. } | JitKind::Deopt { .. }
                );
                untimed += u64::from(is_counted);
                continue;
            };
            self.has_jit = true;
            let index = grid.index(time);
            let bucket = &mut self.buckets[index];
            match &event.kind {
                JitKind::Compiled(compilation) => {
                    bucket.queue = bucket.queue.max(compilation.queue);
                    let cell = &mut cells[index * labels.len() + places[compilation.tier]];
                    match self.measure.of(compilation) {
                        Some(queue) if self.measure == Quantity::Queue => {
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
                &JitKind::CodeCacheUse { used, capacity } => {
                    bucket.code_cache_bytes = bucket.code_cache_bytes.max(Some(used));
                    self.code_cache_capacity = self.code_cache_capacity.max(capacity);
                }
                JitKind::CodeCacheFull if !std::mem::replace(&mut is_cache_full, true) => {
                    self.marks.push(Mark { at_ns: time, name: Mark::CODE_CACHE_FULL.to_owned() });
                }
                &JitKind::Phase { name } => {
                    self.marks.push(Mark { at_ns: time, name: profile.strings[name].to_owned() })
                }
                _ => {}
            }
        }
        self.marks.sort_by_key(|mark| mark.at_ns);
        self.has_jit |= untimed == 0;
        (self.failed_known, self.deopts_known) =
            (coverage.failures && untimed == 0, coverage.deopts && untimed == 0);
        self.fill_levels(&labels, &cells);
        if untimed > 0 {
            let events = words::plural(untimed, "JIT event");
            self.notes
                .push(format!("left out for lack of a time: {events}; {}", how_to_date(profile)));
        }
        self.explain_unmeasured(profile, unmeasured)
    }

    fn fill_levels(&mut self, labels: &[&str], cells: &[Option<u64>]) {
        let mut occurs = vec![false; labels.len()];
        for (bucket, row) in self.buckets.iter_mut().zip(cells.chunks(labels.len().max(1))) {
            for (place, value) in
                row.iter().enumerate().filter_map(|(place, &cell)| Some((place, cell?)))
            {
                bucket.levels.insert(labels[place].to_owned(), value);
                occurs[place] = true;
            }
        }
        self.levels = labels
            .iter()
            .zip(occurs)
            .filter(|&(_, occurs)| occurs)
            .map(|(&label, _)| label.into())
            .collect();
    }

    fn explain_unmeasured(&mut self, profile: &Profile, unmeasured: u64) -> Result<()> {
        let remedy = match (self.measure, vm(profile)) {
            (Quantity::Size, Some("V8")) => "`node --prof` records them",
            (Quantity::Queue, Some("V8")) => "V8 never records them",
            _ => how_to_time(profile),
        };
        let what = match self.measure {
            Quantity::Size => "code sizes",
            Quantity::Queue => "queue lengths",
            _ => "compile times",
        };
        if unmeasured > 0
            && successes(profile).all(|(_, it)| it.native || self.measure.of(it).is_none())
        {
            return Err(Error::missing(format!("{} has no {what}", profile.describe_sources()))
                .with_help(remedy));
        }
        if unmeasured > 0 {
            self.notes.push(format!(
                "the {what} leave out {}, with none recorded",
                words::plural(unmeasured, "compilation")
            ));
        }
        Ok(())
    }

    fn add_samples(&mut self, profile: &Profile, rules: &Rules, grid: &Grid) -> Result<()> {
        let (measure, classifier) = (Measure::of(profile)?, Classifier::new(profile, rules));
        let names = classifier.activities();
        grid.check_columns(names.len())?;
        let (mut cells, mut totals, mut untimed) =
            (vec![0; names.len() * grid.count], vec![0; names.len()], 0);
        for (sample, weight) in measure.samples() {
            let Some(time) = sample.time else {
                untimed += weight;
                continue;
            };
            let activity = classifier.of_sample(sample);
            cells[grid.index(time) * names.len() + activity] += weight;
            totals[activity] += weight;
        }
        for (bucket, row) in self.buckets.iter_mut().zip(cells.chunks(names.len())) {
            let weights = names.iter().zip(row).filter(|&(_, &weight)| weight > 0);
            bucket.activities =
                weights.map(|(&name, &weight)| (name.to_owned(), measure.amount(weight))).collect();
        }
        self.activities = names
            .iter()
            .zip(totals)
            .filter(|&(_, total)| total > 0)
            .map(|(&name, _)| name.into())
            .collect();
        self.metric = Some(measure.metric.clone());
        if untimed > 0 {
            self.notes.push(format!(
                "{} of the weight has no time, and is left out",
                words::percent(measure.share(untimed))
            ));
        }
        let is_unseen = |activity: &Activity| {
            profile.sources.iter().any(|source| source.unseen.contains(activity))
        };
        let unseen: Vec<_> =
            Activity::ALL.into_iter().filter(is_unseen).map(Activity::name).collect();
        if !unseen.is_empty() {
            let unseen = unseen.join("` or `");
            self.notes.push(format!(
                "these samples never show `{unseen}`; `jitlens split` says what else tells of them"
            ));
        }
        self.notes.extend(profile.notes_on(&[Topic::Stacks]));
        Ok(())
    }
}

/// The flags that give a JIT's events a time.
fn how_to_date(profile: &Profile) -> &'static str {
    match vm(profile) {
        Some("OpenJ9") => "`-Xjit:verbose={compilePerformance}` records times",
        Some("V8") => "`node --prof --log-deopt` records times",
        _ => {
            "`-Xlog:jit+compilation=debug:file=jit.log:uptime` and `-XX:+PrintCompilation` record \
             times"
        }
    }
}

fn no_times(profile: &Profile) -> Error {
    let sources = profile.describe_sources();
    if profile.has_jit() {
        return Error::missing(format!("{sources} has no timestamps, so there is no timeline"))
            .with_help(format!("{}; `jitlens compiles` reads this one", how_to_date(profile)));
    }
    Error::missing(format!(
        "{sources} has no JIT events and no timed samples, so there is no timeline"
    ))
    .with_help("`jitlens record -- java …` or `jitlens record -- node …` records both")
}

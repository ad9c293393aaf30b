//! Makes a copy of a profile without the samples and events that a selection leaves out.

use std::sync::Arc;

use jitlens_model::graph::CallGraph;
use jitlens_model::{
    Column, Error, FunctionId, Nanos, Note, Profile, Result, Sample, Samples, StackId, ThreadId,
    Topic,
};
use jitlens_vm::user_regex;

use super::selection::Selection;
use crate::stacks::matching::{functions_for_flag, stacks_with};
use crate::stacks::measure::Measure;
use crate::words;

pub(super) fn filter(whole: &Arc<Profile>, selection: &Selection) -> Result<Arc<Profile>> {
    let mut notes = Vec::new();
    if selection.has_time_range() {
        notes = notes_on_times(whole, selection)?;
    }
    let sieve = Sieve::new(whole, selection)?;
    let mut profile = Profile::clone(whole);
    for table in profile.tables.values_mut() {
        table.retain(|sample| sieve.keeps_sample(sample));
        forget_totals(table);
    }
    // Events and listings have no stack, so patterns go by their own function.
    profile.jit.retain(|event| {
        sieve.keeps_time(event.time) && event.function.is_none_or(|it| sieve.keeps_function(it))
    });
    profile.runtime.retain(|event| sieve.keeps_time(Some(event.time)));
    profile.code.retain(|code| sieve.keeps_function(code.function));
    for source in &mut profile.sources {
        // These describe the whole run.
        source.unsampled.clear();
        if let Some(coverage) = &mut source.jit {
            coverage.every_compilation &= !selection.has_time_range();
        }
    }

    let mut profile = Arc::new(profile);
    notes.push(format!("`{}` {}", flags(selection), what_is_kept(whole, &profile, selection)));
    let notes = notes.into_iter().map(|text| Note::new(Topic::Selection, text));
    Arc::make_mut(&mut profile).notes.extend(notes);
    Ok(profile)
}

/// A selection's patterns, matched against one profile.
struct Sieve<'a> {
    selection: &'a Selection,
    focused: Column<FunctionId, bool>,
    ignored: Column<FunctionId, bool>,
    focused_stacks: Column<StackId, bool>,
    ignored_stacks: Column<StackId, bool>,
    threads: Column<ThreadId, bool>,
}

impl<'a> Sieve<'a> {
    fn new(profile: &Profile, selection: &'a Selection) -> Result<Self> {
        let focused = functions_for_flag(profile, &selection.focus, "--focus")?;
        let ignored = functions_for_flag(profile, &selection.ignore, "--ignore")?;
        Ok(Self {
            selection,
            focused_stacks: stacks_with(profile, &focused),
            ignored_stacks: stacks_with(profile, &ignored),
            focused,
            ignored,
            threads: matching_threads(profile, &selection.threads)?,
        })
    }

    fn keeps_sample(&self, sample: &Sample) -> bool {
        let Selection { focus, threads, .. } = self.selection;
        self.keeps_time(sample.time)
            && (focus.is_empty() || self.focused_stacks[sample.stack])
            && !self.ignored_stacks[sample.stack]
            && (threads.is_empty() || sample.thread.is_some_and(|thread| self.threads[thread]))
    }

    fn keeps_function(&self, function: FunctionId) -> bool {
        (self.selection.focus.is_empty() || self.focused[function]) && !self.ignored[function]
    }

    fn keeps_time(&self, time: Option<Nanos>) -> bool {
        let Selection { since, until, .. } = *self.selection;
        match time {
            Some(time) => {
                (since.unwrap_or(Nanos::MIN)..until.unwrap_or(Nanos::MAX)).contains(&time)
            }
            None => !self.selection.has_time_range(),
        }
    }
}

/// The stacks stay estimates, and a call graph's exact totals no longer describe them.
pub(super) fn forget_totals(table: &mut Samples) {
    if table.graph.is_some() {
        table.graph = Some(CallGraph::default());
    }
}

fn matching_threads(profile: &Profile, patterns: &[String]) -> Result<Column<ThreadId, bool>> {
    let mut threads = profile.threads.map(|_| false);
    for text in patterns {
        let name = user_regex(text, "--thread")?;
        let number = text.parse::<i64>().ok();
        let is_an_id = number.is_some() && profile.threads.values().any(|it| it.id == number);
        for (id, thread) in profile.threads.iter() {
            if is_an_id {
                threads[id] |= thread.id == number;
            } else {
                threads[id] |= name.is_match(&profile.strings[thread.name]);
            }
        }
    }
    if patterns.is_empty() || threads.values().any(|&matches| matches) {
        return Ok(threads);
    }
    if profile.threads.is_empty() {
        return Err(Error::missing(format!(
            "{} does not record threads",
            profile.describe_sources()
        ))
        .with_help("if its first frames are threads, pick one with `--focus`"));
    }
    Err(Error::missing(format!("no thread matches `{}`", patterns.join("` or `")))
        .with_help("`jitlens top --by thread` lists the threads"))
}

/// Fails if the profile cannot be cut by time.
fn notes_on_times(profile: &Profile, selection: &Selection) -> Result<Vec<String>> {
    let Some(span) = profile.span() else {
        let sources = profile.describe_sources();
        return Err(Error::missing(format!(
            "{sources} has no timestamps, so it cannot be cut by time"
        ))
        .with_help("perf, JFR, `node --prof` and `node --cpu-prof` record them"));
    };
    let mut notes = Vec::new();
    if selection.since.is_some_and(|since| since > span.end) {
        notes.push(format!("the recording ends at {}", words::duration(span.end)));
    }
    let mut samples = profile.tables.values().flat_map(|table| &table.rows);
    if samples.any(|it| it.time.is_none()) || profile.jit.iter().any(|it| it.time.is_none()) {
        notes.push("samples and events with no timestamp are left out of a time range".to_owned());
    }
    Ok(notes)
}

/// The filters as the user would type them.
fn flags(selection: &Selection) -> String {
    let mut flags = Vec::new();
    let patterns = [
        ("focus", &selection.focus),
        ("ignore", &selection.ignore),
        ("thread", &selection.threads),
    ];
    for (flag, patterns) in patterns {
        flags.extend(patterns.iter().map(|pattern| format!("--{flag} {pattern}")));
    }
    for (flag, time) in [("since", selection.since), ("until", selection.until)] {
        if let Some(time) = time {
            flags.push(format!("--{flag} {}", words::duration(time).replace(' ', "")));
        }
    }
    flags.join(" ")
}

fn what_is_kept(whole: &Arc<Profile>, kept: &Arc<Profile>, selection: &Selection) -> String {
    let metric = selection.metric_for(whole);
    let total = |profile| Measure::new(profile, metric).map_or(0, |measure| measure.total);
    let before = total(whole);
    if before == 0 {
        let events = words::plural(whole.jit.len() as u64, "JIT event");
        return format!("keeps {} of {events}", words::count(kept.jit.len() as u64));
    }
    let share = words::percent(total(kept) as f64 / before as f64);
    format!("keeps {share} of the weight; shares are of that part")
}

//! Narrows a profile to what the user asked about. It runs before every question, so filters work
//! alike in all.

use jitlens_model::graph::CallGraph;
use jitlens_model::{
    Builder, Column, Error, FunctionId, FunctionKind, Nanos, Profile, Result, Sample, StackId,
    ThreadId,
};
use jitlens_vm::demangle::demangle;
use regex::Regex;

use crate::measure::Measure;
use crate::words;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub metric: Option<String>,
    /// Keep only stacks with a frame that matches one of these.
    pub focus: Vec<String>,
    /// Drop stacks with a frame that matches one of these.
    pub ignore: Vec<String>,
    /// Remove matching frames. Their weight goes to their callers.
    pub hide: Vec<String>,
    /// Keep only threads whose name matches one of these, or whose id is one of them.
    pub threads: Vec<String>,
    /// Put each sample's thread at the root of its stack.
    pub thread_frames: bool,
    pub since: Option<Nanos>,
    /// The first moment that is left out.
    pub until: Option<Nanos>,
    /// Fill [`Profile::unfocused`].
    pub keeps_unfocused: bool,
}

impl Selection {
    /// Whether it picks by the names of functions.
    pub fn has_patterns(&self) -> bool {
        !(self.focus.is_empty() && self.ignore.is_empty())
    }
}

pub use jitlens_vm::user_regex as pattern;

pub fn select(mut profile: Profile, selection: &Selection) -> Result<Profile> {
    if selection.metric.is_some() {
        profile.saved_metric.clone_from(&selection.metric);
        Measure::of(&profile)?;
    }
    if selection.keeps_unfocused && selection.has_patterns() {
        let wider = Selection { focus: Vec::new(), ignore: Vec::new(), ..selection.clone() };
        profile.unfocused = Some(Box::new(select(profile.clone(), &wider)?));
    }
    let mut applied = Vec::new();
    for (flag, patterns) in
        [("focus", &selection.focus), ("ignore", &selection.ignore), ("thread", &selection.threads)]
    {
        applied.extend(patterns.iter().map(|pattern| format!("--{flag} {pattern}")));
    }
    for (flag, time) in [("since", selection.since), ("until", selection.until)] {
        applied.extend(
            time.map(|time| format!("--{flag} {}", words::duration(time).replace(' ', ""))),
        );
    }
    if !applied.is_empty() {
        let total = |profile: &Profile| Measure::of(profile).map_or(0, |measure| measure.total);
        let (before, events) = (total(&profile), profile.jit.len() as u64);
        filter(&mut profile, selection)?;
        let kept = match before {
            0 => format!(
                "keeps {} of {}",
                words::count(profile.jit.len() as u64),
                words::plural(events, "JIT event")
            ),
            _ => format!(
                "keeps {} of the weight; shares are of that part",
                words::percent(total(&profile) as f64 / before as f64)
            ),
        };
        profile.notes.push(jitlens_model::Note::new(
            jitlens_model::Topic::Selection,
            format!("`{}` {kept}", applied.join(" ")),
        ));
    }
    if !selection.hide.is_empty() || selection.thread_frames {
        profile = reshape(profile, selection)?;
    }
    Ok(profile)
}

fn functions_for_flag(
    profile: &Profile,
    patterns: &[String],
    flag: &str,
) -> Result<Column<FunctionId, bool>> {
    let patterns = patterns.iter().map(|text| pattern(text, flag)).collect::<Result<Vec<_>>>()?;
    Ok(functions_matching(profile, &patterns))
}

/// Whether each function's name matches any pattern, as the file spells it or demangled.
pub(crate) fn functions_matching(
    profile: &Profile,
    patterns: &[Regex],
) -> Column<FunctionId, bool> {
    let matches = |name: &str| patterns.iter().any(|pattern| pattern.is_match(name));
    let has_jit = profile.has_jit();
    let mut functions = profile.functions.map(|function| {
        let name = &profile.strings[function.name];
        // JIT logs spell `pkg.Class.method` as `pkg.Class::method` or `pkg/Class.method`.
        let method = name
            .rsplit_once('.')
            .filter(|_| function.kind == FunctionKind::Managed && function.line.is_none());
        let as_in_a_log = |(class, method): (&str, &str)| {
            matches(&format!("{class}::{method}"))
                || matches(&format!("{}.{method}", class.replace('.', "/")))
        };
        !patterns.is_empty()
            && (matches(name)
                || matches(&demangle(name))
                || has_jit && method.is_some_and(as_in_a_log))
    });
    for frame in profile.frames.values() {
        functions[frame.function] |= profile.text(frame.spelling).is_some_and(matches);
    }
    functions
}

/// Whether each stack has one of these functions anywhere.
pub(crate) fn stacks_with(
    profile: &Profile,
    functions: &Column<FunctionId, bool>,
) -> Column<StackId, bool> {
    let mut stacks = Column::<StackId, bool>::default();
    for stack in profile.stacks.values() {
        stacks.push(
            functions[profile.frames[stack.frame].function]
                || stack.parent.is_some_and(|id| stacks[id]),
        );
    }
    stacks
}

fn matching_threads(profile: &Profile, patterns: &[String]) -> Result<Column<ThreadId, bool>> {
    let mut threads = profile.threads.map(|_| false);
    for text in patterns {
        let (name, number) = (pattern(text, "--thread")?, text.parse::<i64>().ok());
        let is_an_id =
            number.is_some() && profile.threads.values().any(|thread| thread.id == number);
        for (id, thread) in profile.threads.iter() {
            threads[id] |= if is_an_id {
                thread.id == number
            } else {
                name.is_match(&profile.strings[thread.name])
            };
        }
    }
    if patterns.is_empty() || threads.values().any(|&matches| matches) {
        return Ok(threads);
    }
    Err(if profile.threads.is_empty() {
        Error::missing(format!("{} does not record threads", profile.describe_sources()))
            .with_help("if its first frames are threads, pick one with `--focus`")
    } else {
        Error::missing(format!("no thread matches `{}`", patterns.join("` or `")))
            .with_help("`jitlens top --by thread` lists the threads")
    })
}

fn filter(profile: &mut Profile, selection: &Selection) -> Result<()> {
    let is_timed = selection.since.is_some() || selection.until.is_some();
    if is_timed {
        check_times(profile, selection)?;
    }
    let range = selection.since.unwrap_or(Nanos::MIN)..selection.until.unwrap_or(Nanos::MAX);
    let is_in_range =
        |time: Option<Nanos>| !is_timed || time.is_some_and(|time| range.contains(&time));
    let focused = functions_for_flag(profile, &selection.focus, "--focus")?;
    let ignored = functions_for_flag(profile, &selection.ignore, "--ignore")?;
    let (focused_stacks, ignored_stacks) =
        (stacks_with(profile, &focused), stacks_with(profile, &ignored));
    let threads = matching_threads(profile, &selection.threads)?;
    let is_kept = |sample: &Sample| {
        is_in_range(sample.time)
            && (selection.focus.is_empty() || focused_stacks[sample.stack])
            && !ignored_stacks[sample.stack]
            && (selection.threads.is_empty() || sample.thread.is_some_and(|thread| threads[thread]))
    };
    for table in profile.tables.values_mut() {
        for column in &mut table.weights {
            let mut rows = table.rows.iter();
            column.values.retain(|_| rows.next().is_some_and(is_kept));
        }
        table.rows.retain(is_kept);
        forget_totals(&mut table.graph);
    }

    // Events and listings have no stack, so patterns go by their own function.
    let is_wanted = |function: FunctionId| {
        (selection.focus.is_empty() || focused[function]) && !ignored[function]
    };
    profile.jit.retain(|event| is_in_range(event.time) && event.function.is_none_or(is_wanted));
    profile.code.retain(|code| is_wanted(code.function));
    for source in &mut profile.sources {
        // These describe the whole run.
        source.unsampled.clear();
        if let Some(coverage) = source.jit.as_mut().filter(|_| is_timed) {
            coverage.every_compilation = false;
        }
    }
    Ok(())
}

/// The stacks stay estimates, and the graph's exact totals no longer describe them.
fn forget_totals(graph: &mut Option<CallGraph>) {
    *graph = graph.take().map(|_| CallGraph::default());
}

fn check_times(profile: &mut Profile, selection: &Selection) -> Result<()> {
    if selection.since.zip(selection.until).is_some_and(|(since, until)| since >= until) {
        return Err(Error::usage("the time range is empty")
            .with_help("`--since` must be earlier than `--until`"));
    }
    let Some(end) = profile.span().map(|span| span.end) else {
        return Err(Error::missing(format!(
            "{} has no timestamps, so it cannot be cut by time",
            profile.describe_sources()
        ))
        .with_help("perf, JFR, `node --prof` and `node --cpu-prof` record them"));
    };
    if selection.since.is_some_and(|since| since > end) {
        profile.notes.push(jitlens_model::Note::new(
            jitlens_model::Topic::Selection,
            format!("the recording ends at {}", words::duration(end)),
        ));
    }
    let samples = profile.tables.values().flat_map(|table| &table.rows).map(|row| row.time);
    if samples.chain(profile.jit.iter().map(|event| event.time)).any(|time| time.is_none()) {
        profile.notes.push(jitlens_model::Note::new(
            jitlens_model::Topic::Selection,
            "samples and events with no timestamp are left out of a time range".to_owned(),
        ));
    }
    Ok(())
}

/// Hides frames and adds threads as frames.
fn reshape(mut profile: Profile, selection: &Selection) -> Result<Profile> {
    let hidden = functions_for_flag(&profile, &selection.hide, "--hide")?;
    if !selection.hide.is_empty() {
        profile.notes.push(jitlens_model::Note::new(
            jitlens_model::Topic::Selection,
            format!("frames that match `{}` are hidden", selection.hide.join("` or `")),
        ));
    }
    if selection.thread_frames && profile.threads.is_empty() {
        profile.notes.push(jitlens_model::Note::new(
            jitlens_model::Topic::Selection,
            "`--threads` changes nothing: the input does not record threads".to_owned(),
        ));
    }
    let old_stacks = std::mem::take(&mut profile.stacks);
    let mut tables = std::mem::take(&mut profile.tables);
    let mut out = Builder::resume(profile);

    // For each thread frame, the new stack of each old one.
    let mut moved = foldhash::HashMap::<(Option<StackId>, StackId), Option<StackId>>::default();
    let mut path = Vec::new();
    for sample in tables.values_mut().flat_map(|table| &mut table.rows) {
        let root = sample.thread.filter(|_| selection.thread_frames).map(|thread| {
            let name = out.profile().strings[out.profile().threads[thread].name].to_owned();
            let frame = out.named_frame(&name, FunctionKind::Label);
            out.stack(None, frame)
        });
        let mut next = Some(sample.stack);
        while let Some(old) = next.filter(|&old| !moved.contains_key(&(root, old))) {
            path.push(old);
            next = old_stacks[old].parent;
        }
        let mut new = next.map_or(root, |known| moved[&(root, known)]);
        for old in path.drain(..).rev() {
            let frame = old_stacks[old].frame;
            if !hidden[out.profile().frames[frame].function] {
                new = Some(out.stack(new, frame));
            }
            moved.insert((root, old), new);
        }
        sample.stack = new.unwrap_or_else(|| out.label_stack("[hidden]"));
    }
    tables.values_mut().for_each(|table| forget_totals(&mut table.graph));
    Ok(Profile { tables, ..out.finish()? })
}

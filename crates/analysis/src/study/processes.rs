//! Which processes is a study about?
//!
//! A recording of a launcher holds several, and perhaps by several recorders, whose samples cannot
//! be added. Unless the user picks, a study is about the busiest process that is no launcher, and
//! about the others that were recorded in the same way.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jitlens_model::manifest::Process;
use jitlens_model::{Error, Metric, Note, Pid, Profile, Result, Source, Topic, VmId, list_some};
use jitlens_vm::user_regex;

use crate::words;

/// More processes than this are only counted in a note.
const NAMED: usize = 3;

/// A copy of the profile with only the chosen processes, or `None` if there is nothing to choose.
pub(super) fn narrow(whole: &Profile, patterns: &[String]) -> Result<Option<Profile>> {
    if patterns.is_empty() && whole.recorded_processes().count() < 2 {
        return Ok(None);
    }
    let sampled = sampled_pids(whole);
    let chosen = if patterns.is_empty() {
        usual(whole, &sampled)
    } else {
        matching(whole, patterns, &sampled)?
    };
    let mut profile = whole.clone();
    // Files that name no process were given beside the recording, and stay unless the user picks.
    keep_only(&mut profile, &chosen, patterns.is_empty());
    for text in notes(whole, &chosen, &sampled) {
        profile.notes.push(Note::new(Topic::Inputs, text));
    }
    Ok(Some(profile))
}

/// The busiest first, and launchers last.
pub(crate) fn ranked(profile: &Profile) -> Vec<&Process> {
    let mut processes: Vec<_> = profile.recorded_processes().collect();
    processes.sort_by_key(|process| (process.is_launcher, Reverse(process.cpu_ns)));
    processes
}

/// Those that used a part of the CPU time worth naming. A script starts many that do not.
pub(crate) fn notable(profile: &Profile) -> impl Iterator<Item = &Process> {
    const NOTABLE: f64 = 0.01;
    let total: f64 = profile.recorded_processes().map(|it| it.cpu_ns.unwrap_or(0) as f64).sum();
    let is_notable = move |it: &&Process| it.cpu_ns.is_none_or(|cpu| cpu as f64 >= NOTABLE * total);
    profile.recorded_processes().filter(is_notable)
}

fn sampled_pids(profile: &Profile) -> BTreeSet<u64> {
    let mut pids = BTreeSet::new();
    for table in profile.tables.values() {
        let runs = table.rows.chunk_by(|a, b| a.pid == b.pid);
        pids.extend(runs.filter_map(|rows| rows[0].pid).map(Pid::get));
    }
    pids
}

/// How a process was recorded. Samples add up where this is the same.
#[derive(PartialEq)]
struct Way<'a> {
    /// `None` for perf.
    vm: Option<&'a VmId>,
    /// `None` if there is only a JIT's log.
    metric: Option<&'a Metric>,
}

/// `None` if no file has anything of the process.
fn way<'a>(profile: &'a Profile, pid: u64, sampled: &BTreeSet<u64>) -> Option<Way<'a>> {
    let own: Vec<&Source> = profile.sources.iter().filter(|it| it.pid == Some(pid)).collect();
    let mut source = own.iter().copied().find(|source| source.has_stacks());
    if source.is_none() && sampled.contains(&pid) {
        source = profile.sources.iter().find(|it| it.pid.is_none() && it.has_stacks());
    }
    let source = source.or(own.into_iter().find(|source| source.jit.is_some()))?;
    Some(Way { vm: source.vm.as_ref(), metric: source.metrics.first() })
}

fn usual(profile: &Profile, sampled: &BTreeSet<u64>) -> BTreeSet<u64> {
    let ranked = ranked(profile);
    let recorded = ranked.iter().find(|process| way(profile, process.pid, sampled).is_some());
    let lead = recorded.unwrap_or(&ranked[0]);
    let leads_way = way(profile, lead.pid, sampled);
    // perf also sees processes that were too short for the manifest.
    let mut pids: BTreeSet<u64> = sampled.clone();
    pids.extend(profile.sources.iter().filter_map(|source| source.pid));
    pids.extend(ranked.iter().map(|process| process.pid));
    pids.retain(|&pid| way(profile, pid, sampled) == leads_way);
    for launcher in ranked.iter().filter(|process| process.is_launcher && !lead.is_launcher) {
        pids.remove(&launcher.pid);
    }
    pids
}

/// A pattern is a process id, or else a regular expression for a process's title or command.
fn matching(
    profile: &Profile,
    patterns: &[String],
    sampled: &BTreeSet<u64>,
) -> Result<BTreeSet<u64>> {
    let mut known = sampled.clone();
    known.extend(profile.sources.iter().filter_map(|source| source.pid));
    known.extend(profile.recorded_processes().map(|process| process.pid));
    if known.is_empty() {
        let sources = profile.describe_sources();
        return Err(Error::missing(format!("{sources} does not record processes"))
            .with_help("`jitlens record` does, and so does `perf script -F +pid`"));
    }
    let mut pids = BTreeSet::new();
    for text in patterns {
        let found = match text.parse::<u64>() {
            Ok(pid) => Vec::from_iter(known.get(&pid).copied()),
            Err(_) => named(profile, text)?,
        };
        if found.is_empty() {
            let processes = describe(profile, &known, 10);
            return Err(Error::missing(format!("no process matches `{text}`"))
                .with_help(format!("the processes are {processes}")));
        }
        pids.extend(found);
    }
    Ok(pids)
}

/// A launcher's command names its child too, so commands count only if no title matches.
fn named(profile: &Profile, text: &str) -> Result<Vec<u64>> {
    let pattern = user_regex(text, "--process")?;
    let mut found: Vec<_> = profile.recorded_processes().collect();
    if found.iter().any(|process| pattern.is_match(&process.title)) {
        found.retain(|process| pattern.is_match(&process.title));
    } else {
        found.retain(|process| pattern.is_match(&process.command.join(" ")));
    }
    Ok(found.into_iter().map(|process| process.pid).collect())
}

fn keep_only(profile: &mut Profile, pids: &BTreeSet<u64>, keeps_unnamed: bool) {
    for table in profile.tables.values_mut() {
        table.retain(|sample| sample.pid.map_or(keeps_unnamed, |pid| pids.contains(&pid.get())));
    }
    // A file of several processes stays if it has samples of one that no other file accounts for.
    let mut unaccounted = sampled_pids(profile);
    for pid in profile.sources.iter().filter(|it| it.has_stacks()).filter_map(|it| it.pid) {
        unaccounted.remove(&pid);
    }
    let mut is_kept = Vec::new();
    for source in &profile.sources {
        is_kept.push(match profile.processes[source.link.process].pid {
            Some(pid) => pids.contains(&pid),
            None if source.has_stacks() && !unaccounted.is_empty() => true,
            None if source.has_stacks() && source.link.is_in_manifest => false,
            None => keeps_unnamed || !source.has_stacks() && source.jit.is_none(),
        });
    }
    profile.jit.retain(|event| is_kept[event.source as usize]);
    profile.runtime.retain(|event| is_kept[event.source as usize]);
    // Events refer to sources by their index, so one that is left out is emptied and not removed.
    for (source, _) in profile.sources.iter_mut().zip(is_kept).filter(|&(_, is_kept)| !is_kept) {
        let Source { path, format, title, link, .. } = std::mem::take(source);
        *source = Source { path, format, title, link, ..Source::default() };
    }
    if !profile.sources.iter().any(Source::has_stacks) {
        profile.tables = Default::default();
    }
    for manifest in &mut profile.manifests {
        manifest.processes.retain(|process| pids.contains(&process.pid));
    }
}

fn notes(whole: &Profile, chosen: &BTreeSet<u64>, sampled: &BTreeSet<u64>) -> Vec<String> {
    let noun = if chosen.len() == 1 { "process" } else { "processes" };
    let notable: BTreeSet<u64> = notable(whole).map(|process| process.pid).collect();
    let named = notable.intersection(chosen).count().clamp(1, NAMED);
    let mut notes = vec![format!("this is about {noun} {}", describe(whole, chosen, named))];
    let others = &notable - chosen;
    if !others.is_empty() {
        notes[0] +=
            &format!(", and not {}; `--process` picks others", describe(whole, &others, NAMED));
    }
    let ways: Vec<Way<'_>> = chosen.iter().filter_map(|&pid| way(whole, pid, sampled)).collect();
    if ways.iter().any(|way| way.metric.is_some() && *way != ways[0]) {
        let note = "these processes were sampled at different rates, so their samples do not \
                    compare; `jitlens split` goes by CPU time";
        notes.push(note.to_owned());
    }
    notes
}

/// `71 (tsc.js, 9.1 s of CPU), 70 (npx, 310 ms of CPU) and 4 more`.
fn describe(profile: &Profile, pids: &BTreeSet<u64>, most: usize) -> String {
    let mut rest = pids.clone();
    let mut names = Vec::new();
    for process in ranked(profile).into_iter().filter(|process| rest.remove(&process.pid)) {
        let Process { pid, title, .. } = process;
        names.push(match process.cpu_ns {
            Some(cpu) => format!("{pid} ({title}, {} of CPU)", words::duration(cpu)),
            None => format!("{pid} ({title})"),
        });
    }
    names.extend(rest.iter().map(u64::to_string));
    list_some(&names, most)
}

//! The source text of the hot functions. A page gets shared, so it holds no more of a file.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jitlens_analysis::Study;
use jitlens_model::Result;
use jitlens_vm::jvm;
use serde::Serialize;

use super::findings::Diagnosis;
use super::lines::{Lines, Place};
use super::rows::Rows;

/// A function is hot if it is on the stack for this share of the weight.
const HOT: f64 = 0.002;
/// How many lines are shown before and after one that is known to be the function's.
const CONTEXT: u32 = 3;
/// And how many, where only its first line is known.
const AFTER_START: u32 = 20;
/// A longer function is shown in pieces.
const LONGEST_WHOLE: u32 = 200;

pub struct SourceFile {
    pub path: String,
    pub lines: Vec<String>,
    /// It changed after the recording, so its lines may have moved.
    pub is_newer: bool,
}

/// Reads the file that a profile calls by this name, if it is at hand.
pub type ReadSource<'a> = &'a dyn Fn(&str) -> Option<SourceFile>;

#[derive(Serialize)]
pub(super) struct Excerpt {
    row: u32,
    path: String,
    is_newer: bool,
    lines: Vec<(u32, String)>,
}

/// What is known of one function's source.
#[derive(Default)]
struct Known<'a> {
    lines: BTreeSet<u32>,
    /// From machine code, for a function that has no file of its own.
    file: Option<&'a str>,
    weight: f64,
    has_finding: bool,
}

pub(super) fn excerpts(
    study: &Study,
    rows: &Rows,
    lines: &Lines,
    doctor: Option<&Diagnosis>,
    read: ReadSource<'_>,
) -> Result<Vec<Excerpt>> {
    let mut known = known_lines(study, rows, lines)?;
    for finding in doctor.iter().flat_map(|doctor| &doctor.findings) {
        if let Some(known) = finding.row.map(|row| known.entry(row).or_default()) {
            known.has_finding = true;
            known.lines.extend(finding.line);
        }
    }
    let mut files = HashMap::<String, Option<SourceFile>>::default();
    let mut excerpts = Vec::new();
    for (row, known) in known.into_iter().filter(|(_, it)| it.has_finding || it.weight >= HOT) {
        let name = &rows.names[row as usize];
        let of_class = jvm::source_file(&name.name);
        for path in name.file.as_deref().into_iter().chain(known.file).chain([of_class.as_str()]) {
            let Some(file) = files.entry(path.to_owned()).or_insert_with(|| read(path)) else {
                continue;
            };
            let mut lines = Vec::new();
            for line in shown_lines(name.line, &known.lines) {
                let text = file.lines.get((line as usize).wrapping_sub(1));
                lines.extend(text.map(|text| (line, text.replace('\t', "    "))));
            }
            excerpts.push(Excerpt { row, path: file.path.clone(), is_newer: file.is_newer, lines });
            break;
        }
    }
    Ok(excerpts)
}

fn known_lines<'a>(
    study: &'a Study,
    rows: &Rows,
    lines: &Lines,
) -> Result<BTreeMap<u32, Known<'a>>> {
    let (profile, measure) = (study.profile(), study.measure()?);
    // Recursion counts again and again, which can only add a function.
    let mut weights = profile.frames.map(|_| 0.0);
    for (stack, &total) in measure.total_by_stack().iter() {
        weights[profile.stacks[stack].frame] += measure.share(total);
    }
    let mut known = BTreeMap::<u32, Known<'_>>::new();
    let mut add = |Place { row, line }, weight| {
        let known = known.entry(row).or_default();
        known.lines.extend(line);
        known.weight += weight;
    };
    for (frame, &weight) in weights.iter() {
        for place in lines.places_of(frame, profile, rows) {
            add(place, weight);
        }
    }
    for deopt in &lines.deopts {
        add(deopt.place, 0.0);
    }
    for position in profile.machine.positions.values() {
        let known = known.entry(rows.of_function[position.function]).or_default();
        known.file = known.file.or(profile.text(position.file));
    }
    Ok(known)
}

/// No profile says where a function ends, so this goes by the lines that were seen.
fn shown_lines(start: Option<u32>, seen: &BTreeSet<u32>) -> BTreeSet<u32> {
    let mut shown = BTreeSet::from_iter(start);
    for line in seen {
        shown.extend(line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT));
    }
    if let Some(start) = start.filter(|_| seen.is_empty()) {
        shown.insert(start.saturating_add(AFTER_START));
    }
    match (shown.first(), shown.last()) {
        (Some(&first), Some(&last)) if last - first <= LONGEST_WHOLE => (first..=last).collect(),
        _ => shown,
    }
}

//! Folded stacks: `root;caller;leaf WEIGHT`.

use std::io::Write;

use foldhash::HashMap;
use jitlens_analysis::call_tree::{Shape, call_tree};
use jitlens_analysis::measure::Measure;
use jitlens_model::Result;

use crate::page::printable;

/// A name alone does not say whose code a frame is, where the original tells by other means.
pub fn note_on_split(measure: &Measure) -> Option<String> {
    let profile = measure.profile();
    let has_modules = profile.functions.values().any(|function| function.module.is_some());
    if !has_modules && profile.sources.iter().all(|source| source.vm.is_none()) {
        return None;
    }
    let note = "folded stacks keep only names, so their `split` can differ from the original's; \
                pprof keeps more";
    Some(note.to_owned())
}

/// Equal stacks merge, and lines come sorted by their frames.
pub fn write(measure: &Measure, out: &mut dyn Write) -> Result<()> {
    let profile = measure.profile();
    let spellings: Vec<String> =
        profile.frames.iter().map(|(frame, _)| fold(profile.spelling(frame))).collect();
    // Frames are merged by their spelling, and numbered in its order.
    let mut names: Vec<&str> = spellings.iter().map(String::as_str).collect();
    names.sort_unstable();
    names.dedup();
    let numbers: HashMap<&str, u32> = names.iter().copied().zip(0..).collect();
    let group_of = spellings.iter().map(|name| numbers[name.as_str()]).collect();
    let tree = call_tree(measure, &group_of, Shape { in_group_order: true, ..Shape::default() })?;

    // The nodes come depth first, so each line starts with the frames of its parent's.
    let mut line = Vec::new();
    // For each depth, where its frame starts in the line.
    let mut starts = vec![0];
    for node in &tree.nodes {
        starts.truncate(node.depth as usize + 1);
        line.truncate(starts[node.depth as usize]);
        line.extend_from_slice(names[node.group as usize].as_bytes());
        if node.own > 0 {
            out.write_all(&line)?;
            writeln!(out, " {}", measure.amount(node.own))?;
        }
        line.push(b';');
        starts.push(line.len());
    }
    Ok(())
}

/// A name that cannot end its frame or its line, or drive a terminal.
fn fold(name: &str) -> String {
    let name = name.replace(';', ":").replace(['\n', '\r'], " ");
    if name.contains(|c: char| c.is_control() && c != '\t') {
        printable(&name).into_owned()
    } else {
        name
    }
}

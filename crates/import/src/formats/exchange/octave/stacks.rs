//! Turns a profile's records into stacks: Octave's tree as it is, and MATLAB's call graph by
//! estimate.

use jitlens_model::runtime::metrics;
use jitlens_model::{
    Activity, Basis, Builder, Frame, FrameId, FunctionKind, LossKind, Metric, Result, Sample,
    StackId, Symbol, Topic, Unit,
};
use jitlens_vm::labels::UNKNOWN;

use super::records::{Field, Record, Records};
use crate::stacks::call_graph::{Costs, Functions};

const BAD_INDEX: &str = "a call names a function that is not in the table";

pub(super) fn build(records: &Records, out: &mut Builder) -> Result<()> {
    let is_whole = out.profile().losses.is_empty();
    let functions: Vec<_> = records
        .rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.slot.field == Field::FunctionTable)
        .collect();
    let has_files = functions.iter().any(|(_, function)| function.file.is_some());
    let message = "a time or count is negative or not a number, and counts as 0";
    out.lose_many(LossKind::Malformed, message, records.bad_numbers);
    if !records.has_tree && !records.has_bare_children && (has_files || is_whole) {
        out.source().format = "matlab-profile".to_owned();
        out.source().title = "a MATLAB profile".to_owned();
        out.source().unseen =
            vec![Activity::Compile, Activity::Gc, Activity::Load, Activity::Runtime];
        let note =
            "MATLAB's profiler shows no work of the VM: that is in the times of the functions";
        out.note(Topic::Split, note);
        return graph(records, &functions, out);
    }
    out.note(Topic::Split, "Octave has no JIT, and its profiler shows no work of the interpreter");
    if is_whole && !records.has_tree {
        let message = "the profile has no `Hierarchical` field, so callers are shown as [omitted]";
        out.lose_many(LossKind::Cut, message, 1);
    }
    tree(records, &functions, is_whole && records.has_tree, out);
    Ok(())
}

fn time() -> Metric {
    Metric::new("time", Unit::Nanoseconds, Basis::Timed)
}

fn calls() -> Metric {
    Metric::new(metrics::CALLS, Unit::Count, Basis::Exact)
}

fn frame(function: &Record, out: &mut Builder) -> FrameId {
    let symbol = Symbol::new(function.name.as_deref().unwrap_or(UNKNOWN), FunctionKind::Managed);
    let function = out.function(Symbol { file: function.file.as_deref(), ..symbol });
    out.frame(Frame::of(function))
}

fn tree(records: &Records, functions: &[(usize, &Record)], is_whole: bool, out: &mut Builder) {
    let table = out.table([time(), calls()]);
    let frames: Vec<_> = functions.iter().map(|(_, function)| frame(function, out)).collect();
    // What the table gives each function, less what the tree has so far.
    let mut unplaced: Vec<_> =
        functions.iter().map(|(_, function)| [function.total_ns, function.calls]).collect();
    let mut stacks: Vec<Option<StackId>> = vec![None; records.rows.len()];
    for (row, node) in records.rows.iter().enumerate() {
        let parent = node.slot.record.and_then(|parent| stacks[parent]);
        if parent.is_none() && node.slot.field != Field::Hierarchical {
            continue;
        }
        let weights = [node.self_ns, node.calls];
        let frame = match node.index.checked_sub(1).filter(|&function| function < frames.len()) {
            Some(function) => {
                for (rest, weight) in unplaced[function].iter_mut().zip(weights) {
                    *rest = rest.saturating_sub(weight);
                }
                frames[function]
            }
            None => {
                out.lose_many(LossKind::Malformed, BAD_INDEX, is_whole.into());
                out.named_frame(UNKNOWN, FunctionKind::Unknown)
            }
        };
        let stack = out.stack(parent, frame);
        out.sample(table, Sample::of(stack), &weights);
        stacks[row] = Some(stack);
    }
    if !is_whole {
        // The table comes first in the file, so self times survive a cut in the tree.
        let omitted = out.label_stack("[omitted]");
        let rounding = records.rows.len() as u64;
        for (&frame, [time, calls]) in frames.iter().zip(unplaced) {
            let sample = Sample::of(out.stack(Some(omitted), frame));
            let time = if calls > 0 || time > rounding { time } else { 0 };
            out.sample(table, sample, &[time, calls]);
        }
    }
}

fn graph(records: &Records, functions: &[(usize, &Record)], out: &mut Builder) -> Result<()> {
    let frames: Vec<_> = functions.iter().map(|(_, function)| frame(function, out)).collect();
    let mut own: Vec<_> = functions.iter().map(|(_, function)| function.total_ns).collect();
    let (mut costs, mut counts) = (Costs::new(time()), Costs::new(calls()));
    for call in records.rows.iter().filter(|row| row.slot.field == Field::Children) {
        let Ok(caller) = functions.binary_search_by_key(&call.slot.record, |&(row, _)| Some(row))
        else {
            continue;
        };
        own[caller] = own[caller].saturating_sub(call.total_ns);
        match call.index.checked_sub(1).filter(|&callee| callee < frames.len()) {
            Some(callee) => costs.add_call(caller, callee, call.total_ns),
            None => out.lose_many(LossKind::Malformed, BAD_INDEX, 1),
        }
    }
    for (node, (_, function)) in functions.iter().enumerate() {
        costs.add_own(node, frames[node], own[node])?;
        costs.add_bound(node, function.total_ns);
        counts.add_own(node, frames[node], function.calls)?;
    }
    let functions = Functions::new(frames, out.profile());
    costs.write(&functions, None, out);
    counts.write(&functions, None, out);
    Ok(())
}

//! Finds the stretches of a listing that its samples gather in.

use std::ops::Range;

use super::answer::Instruction;

/// An instruction is hot if it has at least this part of its code's weight.
const HOT_PART: u64 = 100;
/// Hot instructions that are no further apart are in one region.
const LONGEST_GAP: usize = 12;
/// What is shown before and after them.
const CONTEXT: usize = 3;
/// A region takes in the whole of its loop, unless that has more instructions than this.
const LONGEST_LOOP: usize = 80;

/// Ranges of instructions, in order.
pub(super) fn find(instructions: &[Instruction]) -> Vec<Range<usize>> {
    let total: u64 = instructions.iter().map(Instruction::weight).sum();
    let hottest = instructions.iter().map(Instruction::weight).max().unwrap_or(0);
    // In long code that is warm all over, no instruction has that part.
    let least = (total / HOT_PART).min(hottest / 2).max(1);
    let loops = short_loops(instructions);
    let mut spans = Vec::new();
    for (index, _) in instructions.iter().enumerate().filter(|(_, it)| it.weight() >= least) {
        let around = index.saturating_sub(CONTEXT)..instructions.len().min(index + CONTEXT + 1);
        let nearby = &loops[loops.partition_point(|it| it.end <= index)..];
        let innermost = nearby.iter().take(LONGEST_LOOP).find(|it| it.contains(&index));
        spans.push(innermost.cloned().unwrap_or(around));
    }
    spans.sort_by_key(|span| span.start);
    let mut regions: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match regions.last_mut() {
            Some(last) if span.start + 2 * CONTEXT <= last.end + LONGEST_GAP => {
                last.end = last.end.max(span.end);
            }
            _ => regions.push(span),
        }
    }
    regions
}

/// In the order of their ends, so an inner loop comes before the one around it.
fn short_loops(instructions: &[Instruction]) -> Vec<Range<usize>> {
    let mut loops = Vec::new();
    for (last, instruction) in instructions.iter().enumerate() {
        let Some(start) = instruction.loop_start else { continue };
        let first = instructions[..last].partition_point(|it| it.offset < start);
        if last - first < LONGEST_LOOP {
            loops.push(first..last + 1);
        }
    }
    loops
}

//! Draws a bracket beside each loop of a listing.

use std::ops::RangeInclusive;

use jitlens_analysis::annotate::Instruction;

/// Loops that are nested deeper are not drawn.
const MOST_COLUMNS: usize = 4;

/// One text for each instruction. A loop that starts above the first is open at the top.
pub(super) fn gutter(instructions: &[Instruction]) -> Vec<String> {
    let mut loops: Vec<(RangeInclusive<usize>, bool)> = Vec::new();
    for (last, instruction) in instructions.iter().enumerate() {
        let Some(start) = instruction.loop_start else { continue };
        let first = instructions[..last].partition_point(|it| it.offset < start);
        loops.push((first..=last, instructions[first].offset == start));
    }
    // Inner loops are drawn first, nearest to the text.
    loops.sort_by_key(|(rows, _)| rows.end() - rows.start());
    let mut columns: Vec<Vec<char>> = Vec::new();
    for (rows, has_top) in loops {
        let is_free = |column: &Vec<char>| column[rows.clone()].iter().all(|&sign| sign == ' ');
        let index = columns.iter().position(is_free).unwrap_or(columns.len());
        if index == MOST_COLUMNS {
            continue;
        } else if index == columns.len() {
            columns.push(vec![' '; instructions.len()]);
        }
        let column = &mut columns[index];
        column[rows.clone()].fill('│');
        column[*rows.start()] = if has_top { '┌' } else { '│' };
        column[*rows.end()] = '└';
    }
    let row = |index: usize| columns.iter().rev().map(|column| column[index]).collect();
    (0..instructions.len()).map(row).collect()
}

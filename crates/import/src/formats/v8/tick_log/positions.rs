//! From a spot in code to the source: through what was inlined there, and to a line.
//!
//! ```text
//! code-source-info,0x7f10c0,81,166,196,C0O166C39O108I0C104O44I1,F0O180F1O126I0,S0x2a58S0x2a08
//! jitlens,lines,81,35,43,1,62
//! ```
//!
//! `C104O44I1` says that from byte 104 the code is that of offset 44, inside inlining 1.
//! `F1O126I0`, the second inlining, says that function 1 was called at offset 126, inside
//! inlining 0. An offset is one in the script of the function that it lies in. Sparkplug's and
//! Maglev's code has no table. `jitlens record` adds the lengths of each script's lines.

use foldhash::{HashMap, HashSet};

use super::code::{Code, CodeId, Codes, SourceInfo, Spot};
use super::fields::split_field;
use crate::scan::numbers::integer_as;
use crate::source_maps::{line_lengths, script_text};

/// A place in a function's source.
#[derive(Clone, Copy)]
pub(super) struct Position {
    /// Some code of the function.
    pub(super) function: CodeId,
    /// Both count from 1.
    pub(super) line_and_column: Option<(u32, u32)>,
}

/// An entry of either table.
#[derive(Clone, Copy)]
struct Entry {
    /// The offset in the code, or the number of the function that was inlined.
    key: u32,
    script_offset: Option<u32>,
    inlining: Option<u32>,
}

struct Tables {
    positions: Vec<Entry>,
    inlinings: Vec<Entry>,
}

#[derive(Default)]
pub(super) struct Positions {
    /// By script, the offset at which each line starts.
    line_starts: HashMap<u64, Vec<u32>>,
    tables: HashMap<CodeId, Tables>,
}

impl Positions {
    /// `lengths` are in UTF-16 units, each with its line's end.
    pub(super) fn add_lines(&mut self, script: u64, lengths: &[u32]) -> Option<()> {
        let mut starts = vec![0];
        let mut end: u32 = 0;
        for &length in lengths {
            end = end.checked_add(length)?;
            starts.push(end);
        }
        // Nothing starts after the last line.
        starts.pop();
        self.line_starts.insert(script, starts);
        Some(())
    }

    /// Measures the lines of the scripts whose files are on this machine.
    pub(super) fn add_lines_of_files(&mut self, codes: &Codes) {
        let mut seen = HashSet::default();
        for code in codes.iter() {
            if let Some(source) = &code.source
                && seen.insert(source.script)
                && let Some(text) = code.declaration().and_then(|it| script_text(&it.script))
            {
                self.add_lines(source.script, &line_lengths(&text));
            }
        }
    }

    /// Forgets the lines of each script whose file is not what ran, as when a loader compiled it
    /// first. Such a file does not have its functions where their names say. Gives their number.
    pub(super) fn drop_changed_scripts(&mut self, codes: &Codes) -> usize {
        let before = self.line_starts.len();
        for code in codes.iter() {
            if let Some(source) = &code.source
                && let Some((line, column)) = self.line_and_column(source.script, source.start)
                && !code.name.ends_with(format!(":{line}:{column}").as_bytes())
            {
                self.line_starts.remove(&source.script);
            }
        }
        before - self.line_starts.len()
    }

    /// Both count from 1.
    fn line_and_column(&self, script: u64, offset: u32) -> Option<(u32, u32)> {
        let starts = self.line_starts.get(&script)?;
        let line = starts.partition_point(|&start| start <= offset);
        Some((line as u32, (offset - starts[line - 1]).saturating_add(1)))
    }

    fn place(&self, code: &Code, offset: Option<u32>) -> Option<(u32, u32)> {
        self.line_and_column(code.source.as_ref()?.script, offset?)
    }

    /// The function that the code is of, and then each that is inlined at this spot.
    pub(super) fn at(&mut self, spot: Spot, codes: &Codes) -> Vec<Position> {
        self.look_up(spot, codes)
            .unwrap_or_else(|| vec![Position { function: spot.code, line_and_column: None }])
    }

    /// Whether code that [`Positions::at`] was asked about has any positions.
    pub(super) fn has_table(&self, code: CodeId) -> bool {
        self.tables.get(&code).is_some_and(|tables| !tables.positions.is_empty())
    }

    fn look_up(&mut self, spot: Spot, codes: &Codes) -> Option<Vec<Position>> {
        let source = codes[spot.code].source.as_ref()?;
        self.tables.entry(spot.code).or_insert_with(|| Tables::read(source));
        let Tables { positions, inlinings } = &self.tables[&spot.code];
        let after = positions.partition_point(|entry| entry.key <= spot.offset);
        let mut entry = positions[..after].last()?;
        let mut chain = Vec::new();
        while let Some(inlining) = entry.inlining {
            let call = inlinings.get(inlining as usize)?;
            // A damaged table could lead in a circle.
            if call.inlining.is_some_and(|outer| outer >= inlining) {
                return None;
            }
            let function = (*source.inlined.get(call.key as usize)?)?;
            chain.push(Position {
                function,
                line_and_column: self.place(&codes[function], entry.script_offset),
            });
            entry = call;
        }
        let line_and_column = self.place(&codes[spot.code], entry.script_offset);
        chain.push(Position { function: spot.code, line_and_column });
        chain.reverse();
        Some(chain)
    }
}

impl Tables {
    fn read(source: &SourceInfo) -> Self {
        let (positions, inlinings) = split_field(&source.tables);
        Self { positions: entries(positions, b'C'), inlinings: entries(inlinings, b'F') }
    }
}

/// `letter` opens each entry.
fn entries(table: &[u8], letter: u8) -> Vec<Entry> {
    table.split(|&byte| byte == letter).skip(1).map(entry).collect()
}

/// Reads `104O44I1`. A key that is missing matches nothing.
fn entry(text: &[u8]) -> Entry {
    let mut numbers = text.split(|&byte| byte == b'O' || byte == b'I').map(integer_as::<u32>);
    Entry {
        key: numbers.next().flatten().unwrap_or(u32::MAX),
        script_offset: numbers.next().flatten(),
        inlining: numbers.next().flatten(),
    }
}

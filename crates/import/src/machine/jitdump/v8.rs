//! Mends V8's line tables, and finds the functions that it inlined.
//!
//! An entry of optimised code has the line and column of the innermost inlined function, but not
//! its name, and often not its file: Node 20 gives the outer function's, and later ones that of the
//! entry before. Code of the lower tiers inlines nothing, so its tables tell which function each
//! line and column belongs to.

use foldhash::{HashMap, HashSet};
use jitlens_model::{Symbol, TierClass};
use jitlens_vm::labels::Label;

use super::Dump;
use super::lines::Entry;
use crate::machine::jit::Blob;

/// The name of an inlined function of which only the script is known.
const INLINED: &str = "(inlined)";
/// A line and column that more functions have tells nothing.
const MOST_CANDIDATES: usize = 16;

pub(crate) struct Functions<'a> {
    by_line_and_column: HashMap<(u32, u32), Vec<Symbol<'a>>>,
    /// The script and first line of each function whose own positions are known.
    with_positions: HashSet<(Option<&'a str>, Option<u32>)>,
    scripts: HashSet<&'a str>,
}

/// Whether a table's addresses are those of instructions. Sparkplug's are offsets in bytecode.
pub(crate) fn has_machine_offsets(label: &Label<'_>) -> bool {
    label.tier.is_none_or(|tier| tier.class == TierClass::Optimised)
}

impl<'a> Functions<'a> {
    pub(crate) fn of(dump: &'a Dump, blobs: &'a [Blob]) -> Self {
        let mut functions = Self {
            by_line_and_column: HashMap::default(),
            with_positions: HashSet::default(),
            scripts: HashSet::default(),
        };
        for blob in blobs {
            let label = Label::of_symbol(&blob.name, None);
            functions.scripts.extend(label.symbol.file);
            // The check on entry to a function has the place at which the function starts.
            let column = blob.name.rsplit(':').next().and_then(|text| text.parse().ok());
            if let (Some(line), Some(column), Some(_)) = (label.symbol.line, column, label.tier) {
                functions.add(label.symbol, line, column);
            }
            if let Some(load) = blob.body
                && !has_machine_offsets(&label)
            {
                for entry in dump.lines(load) {
                    functions.with_positions.insert((label.symbol.file, label.symbol.line));
                    functions.add(label.symbol, entry.line, entry.column);
                }
            }
        }
        functions
    }

    fn add(&mut self, function: Symbol<'a>, line: u32, column: u32) {
        let known = self.by_line_and_column.entry((line, column)).or_default();
        if known.len() <= MOST_CANDIDATES && !known.contains(&function) {
            known.push(function);
        }
    }

    /// The function that an entry of `outer`'s code is in, if that is not `outer` itself.
    pub(crate) fn inlined_at(
        &self,
        entries: &[Entry<'a>],
        index: usize,
        outer: Symbol<'a>,
    ) -> Option<Symbol<'a>> {
        let entry = entries[index];
        let named = entries.get(index + 1).unwrap_or(&entry).file;
        let named = str::from_utf8(named).ok().filter(|file| self.scripts.contains(file));
        let file = named.or(outer.file);

        let candidates = self.by_line_and_column.get(&(entry.line, entry.column));
        let candidates = candidates.map_or(&[][..], Vec::as_slice);
        if file == outer.file && candidates.contains(&outer) {
            return None;
        }
        if let Some(&found) = candidates.iter().find(|it| it.file == file) {
            return Some(found);
        }
        if file != outer.file {
            return Some(Symbol { name: INLINED, file, line: None, ..outer });
        }
        // The position is none of the outer function's own, so its script may be wrong too.
        let is_elsewhere = self.with_positions.contains(&(outer.file, outer.line));
        match candidates {
            [only] if is_elsewhere => Some(*only),
            [_, _, ..] if is_elsewhere => Some(Symbol::new(INLINED, outer.kind)),
            _ => None,
        }
    }
}

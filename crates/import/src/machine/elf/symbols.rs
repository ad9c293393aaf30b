//! A binary's functions by address, chosen and named as perf does it.

use std::cmp::Reverse;
use std::ops::Range;

use jitlens_vm::demangle::demangle_name;
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, SectionKind, SymbolIndex,
    SymbolKind,
};

use super::file::{ElfFile, Parsed};

/// Names are read only when a sample needs them, since a large program has megabytes of them.
pub(super) struct Symbols {
    /// By their start, and then as the tables list them.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    start: u64,
    end: u64,
    table: Table,
    index: u32,
    binding: Binding,
}

#[derive(Clone, Copy, PartialEq)]
enum Table {
    OfDebugFile,
    Full,
    Dynamic,
    /// A stub that jumps to the dynamic symbol of this index.
    Plt,
}

/// Of several names for one address, the greatest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Weak,
    Local,
    Global,
}

impl Symbols {
    pub(super) fn of(file: &ElfFile, debug: Option<&ElfFile>) -> Self {
        let mut symbols = Self { entries: Vec::new() };
        if let Some(debug) = debug.and_then(ElfFile::parse) {
            symbols.add_table(&debug, Table::OfDebugFile);
        }
        if let Some(elf) = file.parse() {
            if symbols.entries.is_empty() {
                symbols.add_table(&elf, Table::Full);
            }
            symbols.add_table(&elf, Table::Dynamic);
            symbols.add_plt(&elf);
        }
        symbols.entries.sort_by_key(|entry| entry.start);
        symbols.drop_inner_labels();
        symbols.extend_empty();
        symbols
    }

    fn add_table(&mut self, elf: &Parsed<'_>, table: Table) {
        let symbols = if table == Table::Dynamic { elf.dynamic_symbols() } else { elf.symbols() };
        let is_arm = matches!(elf.architecture(), Architecture::Aarch64 | Architecture::Arm);
        for symbol in symbols {
            let Some(section) = symbol.section_index() else { continue };
            let is_code = match symbol.kind() {
                SymbolKind::Text => true,
                // A label of assembly code. Arm's `$x` and `$d` only mark code and data.
                SymbolKind::Unknown => {
                    elf.section_by_index(section).is_ok_and(|it| is_text(&it))
                        && !(is_arm && symbol.name().is_ok_and(|name| name.starts_with('$')))
                }
                _ => false,
            };
            if !is_code {
                continue;
            }
            let binding = match (symbol.is_weak(), symbol.is_global()) {
                (true, _) => Binding::Weak,
                (_, true) => Binding::Global,
                _ => Binding::Local,
            };
            let start = symbol.address();
            let end = start.saturating_add(symbol.size());
            self.entries.push(Entry { start, end, table, index: symbol.index().0 as u32, binding });
        }
    }

    /// The stubs have no symbols, but lie in the order of the relocations that they jump through.
    fn add_plt(&mut self, elf: &Parsed<'_>) -> Option<()> {
        const STUB: u64 = 16;
        const RELOCATION: usize = 24;
        let header = match elf.architecture() {
            Architecture::X86_64 => STUB,
            Architecture::Aarch64 => 2 * STUB,
            _ => return None,
        };
        let (section, header) = match elf.section_by_name(".plt.sec") {
            Some(section) => (section, 0),
            None => (elf.section_by_name(".plt")?, header),
        };
        let mut start = section.address().checked_add(header)?;
        let relocations = elf.section_by_name(".rela.plt")?.data().ok()?;
        let mut slots = Vec::new();
        for relocation in relocations.as_chunks::<RELOCATION>().0 {
            let slot = u64::from_le_bytes(*relocation.first_chunk()?);
            slots.push((slot, u32::from_le_bytes(*relocation[12..].first_chunk()?)));
        }
        slots.sort_unstable();
        slots.truncate((section.size().checked_sub(header)? / STUB) as usize);
        for (_, index) in slots {
            let end = start.checked_add(STUB)?;
            let binding = Binding::Global;
            self.entries.push(Entry { start, end, table: Table::Plt, index, binding });
            start = end;
        }
        Some(())
    }

    fn drop_inner_labels(&mut self) {
        let mut function = 0..0;
        self.entries.retain(|entry| {
            if entry.end > entry.start {
                function = entry.start..entry.end;
            }
            entry.end > entry.start || !function.contains(&entry.start)
        });
    }

    /// A symbol with no size lasts until the next, or else to the end of its page.
    fn extend_empty(&mut self) {
        let mut next = None;
        for group in self.entries.chunk_by_mut(|a, b| a.start == b.start).rev() {
            let start = group[0].start;
            if group.iter().all(|entry| entry.end == start) {
                let last = group.len() - 1;
                group[last].end = next.unwrap_or((start | 0xfff).saturating_add(1));
            }
            next = Some(start);
        }
    }

    /// The last of the entries that cover an address and start nearest to it.
    pub(super) fn at(&self, address: u64) -> Option<usize> {
        /// How many shorter symbols may lie inside the one that is sought.
        const MOST_NESTED: usize = 16;
        let after = self.entries.partition_point(|entry| entry.start <= address);
        (0..after).rev().take(MOST_NESTED).find(|&index| address < self.entries[index].end)
    }

    pub(super) fn range(&self, index: usize) -> Range<u64> {
        self.entries[index].start..self.entries[index].end
    }

    /// Of its aliases, the most public one with the fewest leading underscores, then the longest.
    pub(super) fn name(
        &self,
        index: usize,
        file: &ElfFile,
        debug: Option<&ElfFile>,
    ) -> Option<String> {
        let start = self.entries[index].start;
        let first = self.entries.partition_point(|entry| entry.start < start);
        let aliases = self.entries[first..=index].iter().filter(|entry| entry.end > start);
        let (elf, debug) = (file.parse()?, debug.and_then(ElfFile::parse));
        let mut named = Vec::new();
        for entry in aliases {
            let elf = if entry.table == Table::OfDebugFile { debug.as_ref()? } else { &elf };
            named.extend(name_of(entry, elf).map(|name| (entry.binding, name)));
        }
        let best = named.into_iter().min_by_key(|(binding, name)| {
            let underscores = name.len() - name.trim_start_matches('_').len();
            (Reverse(*binding), underscores, Reverse(name.len()))
        });
        best.map(|(_, name)| name)
    }
}

/// In a separate debug file, the section is there without its bytes.
fn is_text<'a>(section: &impl ObjectSection<'a>) -> bool {
    section.kind() == SectionKind::Text || section.name() == Ok(".text")
}

fn name_of(entry: &Entry, elf: &Parsed<'_>) -> Option<String> {
    let table = match entry.table {
        Table::OfDebugFile | Table::Full => elf.symbol_table()?,
        Table::Dynamic | Table::Plt => elf.dynamic_symbol_table()?,
    };
    let symbol = table.symbol_by_index(SymbolIndex(entry.index as usize));
    let name = symbol.and_then(|symbol| symbol.name_bytes()).unwrap_or_default();
    let name = demangle_name(&String::from_utf8_lossy(name)).into_owned();
    if entry.table == Table::Plt {
        return Some(name + "@plt");
    }
    if name.is_empty() { None } else { Some(name) }
}

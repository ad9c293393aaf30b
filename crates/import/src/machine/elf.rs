//! Programs and libraries: their symbols, their code and their debug information.

pub(crate) mod dwarf;
mod file;
pub(crate) mod locate;
mod symbols;

use std::ops::Range;

use object::{Architecture, Object, ObjectSegment};

use super::decode::Cpu;
use file::ElfFile;
use symbols::Symbols;

/// Addresses are those at which it was linked.
pub(crate) struct Binary {
    file: ElfFile,
    /// The separate file with its symbols and lines.
    debug: Option<ElfFile>,
    segments: Vec<Segment>,
    symbols: Symbols,
    pub(crate) cpu: Option<Cpu>,
    pub(crate) has_lines: bool,
    /// Whether a build id shows that it is the file that ran.
    pub(crate) is_verified: bool,
}

struct Segment {
    in_file: Range<u64>,
    address: u64,
}

impl Binary {
    fn new(file: ElfFile, debug: Option<ElfFile>, is_verified: bool) -> Option<Self> {
        let elf = file.parse()?;
        let mut segments = Vec::new();
        for segment in elf.segments() {
            let (start, size) = segment.file_range();
            let in_file = start..start.saturating_add(size);
            segments.push(Segment { in_file, address: segment.address() });
        }
        let cpu = match elf.architecture() {
            Architecture::X86_64 => Some(Cpu::X86_64),
            Architecture::Aarch64 => Some(Cpu::AArch64),
            _ => None,
        };
        let has_lines = debug.as_ref().unwrap_or(&file).parse()?.has_debug_symbols();
        let symbols = Symbols::of(&file, debug.as_ref());
        Some(Self { file, debug, segments, symbols, cpu, has_lines, is_verified })
    }

    pub(crate) fn address_of(&self, file_offset: u64) -> Option<u64> {
        let segment = self.segments.iter().find(|it| it.in_file.contains(&file_offset))?;
        segment.address.checked_add(file_offset - segment.in_file.start)
    }

    /// The number of the function that holds an address.
    pub(crate) fn function_at(&self, address: u64) -> Option<usize> {
        self.symbols.at(address)
    }

    pub(crate) fn range(&self, function: usize) -> Range<u64> {
        self.symbols.range(function)
    }

    /// As perf prints it.
    pub(crate) fn name(&self, function: usize) -> Option<String> {
        self.symbols.name(function, &self.file, self.debug.as_ref())
    }

    pub(crate) fn code(&self, function: usize) -> Option<&[u8]> {
        let range = self.range(function);
        for segment in &self.segments {
            let size = segment.in_file.end - segment.in_file.start;
            if let Some(start) = range.start.checked_sub(segment.address)
                && start < size
            {
                let length = (range.end - range.start).min(size - start);
                return self.file.bytes(segment.in_file.start + start, length);
            }
        }
        None
    }
}

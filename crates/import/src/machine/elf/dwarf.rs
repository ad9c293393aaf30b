//! A binary's lines and inlined functions.

use std::borrow::Cow;
use std::io::Read;

use addr2line::gimli::{self, DwarfSections, EndianSlice, RunTimeEndian};
use jitlens_model::code::machine::Position;
use jitlens_model::{Builder, FunctionKind, PositionId, Symbol, limits};
use jitlens_vm::demangle::demangle_name;
use object::{CompressionFormat, Object, ObjectSection};

use super::Binary;
use super::file::Parsed;
use crate::machine::positions::Positions;

/// The sections that lines and names are in. Others, such as the places of variables, are large.
const NEEDED: [&str; 10] = [
    ".debug_abbrev",
    ".debug_addr",
    ".debug_aranges",
    ".debug_info",
    ".debug_line",
    ".debug_line_str",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
];

/// The debug information, unpacked.
pub(crate) struct Sections<'a> {
    sections: DwarfSections<Cow<'a, [u8]>>,
    order: RunTimeEndian,
}

pub(crate) struct Lines<'a>(addr2line::Context<EndianSlice<'a, RunTimeEndian>>);

impl<'a> Sections<'a> {
    /// `None` if there are none, or they cannot be read.
    pub(crate) fn of(binary: &'a Binary) -> Option<Self> {
        if !binary.has_lines {
            return None;
        }
        let elf = binary.debug.as_ref().unwrap_or(&binary.file).parse()?;
        let sections = DwarfSections::load(|id| section(&elf, id.name()).ok_or(())).ok()?;
        let order = if elf.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        Some(Self { sections, order })
    }

    pub(crate) fn lines(&self) -> Option<Lines<'_>> {
        let dwarf = self.sections.borrow(|bytes| gimli::EndianSlice::new(bytes, self.order));
        addr2line::Context::from_dwarf(dwarf).ok().map(Lines)
    }
}

fn section<'a>(elf: &Parsed<'a>, name: &str) -> Option<Cow<'a, [u8]>> {
    let Some(section) = elf.section_by_name(name).filter(|_| NEEDED.contains(&name)) else {
        return Some(Cow::default());
    };
    if section.compressed_file_range().ok()?.uncompressed_size > limits::WHOLE_BYTES as u64 {
        return None;
    }
    let packed = section.compressed_data().ok()?;
    let decoder: Box<dyn Read> = match packed.format {
        CompressionFormat::None => return Some(packed.data.into()),
        CompressionFormat::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(packed.data)),
        CompressionFormat::Zstandard => Box::new(zstd::Decoder::with_buffer(packed.data).ok()?),
        _ => return None,
    };
    let mut bytes = Vec::new();
    decoder.take(packed.uncompressed_size).read_to_end(&mut bytes).ok()?;
    Some(bytes.into())
}

impl Lines<'_> {
    /// `outer` is the function that holds the address, as its symbol names it.
    pub(crate) fn position(
        &self,
        address: u64,
        outer: Symbol<'_>,
        positions: &mut Positions,
        out: &mut Builder,
    ) -> Option<PositionId> {
        let mut found = self.0.find_frames(address).skip_all_loads().ok()?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next().ok()? {
            frames.push(frame);
        }
        let mut caller = None;
        for frame in frames.iter().rev() {
            let own_name = frame.function.as_ref().and_then(|name| name.raw_name().ok());
            let name = match (caller, &own_name) {
                (None, _) => outer.name.into(),
                (_, Some(name)) => demangle_name(name),
                (_, None) => "(inlined)".into(),
            };
            let file = frame.location.as_ref().and_then(|it| it.file);
            let line = frame.location.as_ref().and_then(|it| it.line).filter(|&line| line > 0);
            let symbol = Symbol { name: &name, file, kind: FunctionKind::Native, ..outer };
            let function = out.function(symbol);
            let file = file.map(|file| out.text(file));
            caller = Some(positions.id(Position { function, file, line, caller }, out));
        }
        caller
    }
}

//! Finds the functions at some addresses of a program or library.
//!
//! Node's tables of symbols and names are 17 MB, of which a log needs a few hundred entries. Reading
//! only those saves a short recording several percent.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{Endianness, FileKind, ReadCache, SectionIndex, StringTable};

/// An address in a process.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// Where the file's first byte would be in that process's memory.
    pub(crate) file_start: u64,
    pub(crate) address: u64,
}

/// With its addresses in the process.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Function {
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) name: String,
}

/// The places that lie in a function of the file, each with that function.
pub(crate) fn functions_at(path: &str, places: &[Place]) -> Option<BTreeMap<Place, Function>> {
    let file = ReadCache::new(File::open(path).ok()?);
    match FileKind::parse(&file).ok()? {
        FileKind::Elf32 => look_up::<FileHeader32<Endianness>>(&file, places),
        FileKind::Elf64 => look_up::<FileHeader64<Endianness>>(&file, places),
        _ => None,
    }
}

fn look_up<Header: FileHeader>(
    file: &ReadCache<File>,
    places: &[Place],
) -> Option<BTreeMap<Place, Function>> {
    let header = Header::parse(file).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, file).ok()?;
    let of_type = |kind| sections.iter().find(|section| section.sh_type(endian) == kind);
    // `.dynsym` has only what is exported, and is all that a stripped file has.
    let table = of_type(elf::SHT_SYMTAB).or_else(|| of_type(elf::SHT_DYNSYM))?;
    let names = sections.section(SectionIndex(table.sh_link(endian) as usize)).ok()?;
    let (names_start, names_size) = names.file_range(endian)?;
    let names = StringTable::lazy(file, names_start, names_start.checked_add(names_size)?);

    let segments = header.program_headers(endian, file).ok()?;
    let is_fixed = header.e_type(endian) == elf::ET_EXEC;
    // The address that the symbol table gives to the code at a place.
    let linked = |place: &Place| {
        if is_fixed {
            return Some(place.address);
        }
        let offset = place.address - place.file_start;
        segments.iter().filter(|it| it.p_type(endian) == elf::PT_LOAD).find_map(|segment| {
            let (start, size) = segment.file_range(endian);
            let within = offset.checked_sub(start).filter(|&within| within < size)?;
            within.checked_add(segment.p_vaddr(endian).into())
        })
    };

    let wanted: BTreeSet<u64> = places.iter().filter_map(linked).collect();
    let mut hit = BTreeMap::new();
    for symbol in table.data_as_array::<Header::Sym, _>(endian, file).ok()? {
        let start: u64 = symbol.st_value(endian).into();
        let end = start.saturating_add(symbol.st_size(endian).into());
        let is_code = matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC);
        if is_code && wanted.range(start..end).next().is_some() {
            hit.insert(start, (end, symbol));
        }
    }

    let function_at = |place: &Place| {
        let linked = linked(place)?;
        let (start, &(end, symbol)) = hit.range(..=linked).next_back()?;
        let rest = end.checked_sub(linked).filter(|&rest| rest > 0)?;
        Some(Function {
            start: place.address.checked_sub(linked - start)?,
            end: place.address.checked_add(rest)?,
            name: str::from_utf8(symbol.name(endian, names).ok()?).ok()?.to_owned(),
        })
    };
    Some(places.iter().filter_map(|place| Some((*place, function_at(place)?))).collect())
}

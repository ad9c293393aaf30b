//! An ELF file, of which only the parts that are asked for are read.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::Path;

use object::{Object, ReadCache, ReadRef};

pub(super) trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

pub(super) type Cache = ReadCache<Box<dyn Seekable>>;
pub(super) type Parsed<'a> = object::File<'a, &'a Cache>;

pub(super) struct ElfFile(Cache);

impl ElfFile {
    /// A recording can name any path, and opening a pipe or a device could block.
    pub(super) fn open(path: &Path) -> Option<Self> {
        if !path.is_file() {
            return None;
        }
        Some(Self(ReadCache::new(Box::new(File::open(path).ok()?))))
    }

    pub(super) fn of_bytes(bytes: Vec<u8>) -> Self {
        Self(ReadCache::new(Box::new(Cursor::new(bytes))))
    }

    /// This is cheap after the first time.
    pub(super) fn parse(&self) -> Option<Parsed<'_>> {
        object::File::parse(&self.0).ok()
    }

    pub(super) fn build_id(&self) -> Option<&[u8]> {
        self.parse()?.build_id().ok()?
    }

    pub(super) fn bytes(&self, offset: u64, length: u64) -> Option<&[u8]> {
        self.0.read_bytes_at(offset, length).ok()
    }
}

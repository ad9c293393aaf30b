//! The line table of one load: `u64 count`, then `u64 address; u32 line, column; file NUL` each.

use super::Dump;
use crate::scan::binary::Fields;

/// V8 adds the size of an ELF header to every address, for `perf inject`.
const V8_SHIFT: u64 = 64;
const NUMBERS_SIZE: usize = 16;
/// Records are padded to this.
const ALIGNMENT: usize = 8;

/// The start of a range of code, which lasts until the next entry.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) offset: u64,
    pub(crate) line: u32,
    pub(crate) column: u32,
    /// Empty if it is not known.
    pub(crate) file: &'a [u8],
}

impl Dump {
    /// In the file's order. Empty if the table cannot be read.
    pub(crate) fn lines(&self, load: usize) -> Vec<Entry<'_>> {
        let load = &self.loads[load];
        let mut table = self.order.fields(&self.bytes[load.lines.clone()]);
        let count = table.u64().unwrap_or(0) as usize;
        if count == 0 || count > table.rest.len() / NUMBERS_SIZE {
            return Vec::new();
        }
        let start = load.address.wrapping_add(if self.is_from_v8 { V8_SHIFT } else { 0 });
        let reader = Reader { table, count, start };
        reader.by_names().or_else(|| reader.by_stride()).unwrap_or_default()
    }
}

struct Reader<'a> {
    table: Fields<'a>,
    count: usize,
    /// The address that stands for offset 0.
    start: u64,
}

impl<'a> Reader<'a> {
    fn by_names(&self) -> Option<Vec<Entry<'a>>> {
        let mut fields = self.table;
        let mut entries: Vec<Entry<'a>> = Vec::new();
        for _ in 0..self.count {
            let mut entry = self.numbers(&mut fields)?;
            entry.file = match fields.text()? {
                // The format's mark for the same file again.
                b"\xff" => entries.last()?.file,
                file => file,
            };
            entries.push(entry);
        }
        (fields.rest.len() < ALIGNMENT).then_some(entries)
    }

    /// Node 20 can write freed memory for the name, with NULs in it. The length is right, and the
    /// same in each entry.
    fn by_stride(&self) -> Option<Vec<Entry<'a>>> {
        let size = self.table.rest.len();
        let strides = size.saturating_sub(ALIGNMENT - 1).div_ceil(self.count)..=size / self.count;
        strides.into_iter().find_map(|stride| self.with_stride(stride))
    }

    fn with_stride(&self, stride: usize) -> Option<Vec<Entry<'a>>> {
        let mut entries = Vec::new();
        for index in 0..self.count {
            let mut fields = self.table.order.fields(self.table.rest.get(index * stride..)?);
            entries.push(self.numbers(&mut fields)?);
        }
        Some(entries)
    }

    /// `None` if the address is nowhere near the code, as happens when entries are out of step.
    fn numbers(&self, fields: &mut Fields<'a>) -> Option<Entry<'a>> {
        const FARTHEST: u64 = 1 << 28;
        let offset = fields.u64()?.wrapping_sub(self.start);
        let (line, column) = (fields.u32()?, fields.u32()?);
        (offset < FARTHEST).then_some(Entry { offset, line, column, file: b"" })
    }
}

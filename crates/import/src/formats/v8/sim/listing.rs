//! The disassembly that V8 prints for each code object.
//!
//! The offset column is decimal in old versions and hexadecimal in new ones, so offsets come from
//! the addresses. The tables after the instructions have rows that start with an address too. The
//! function's source stands before the header, and can look like anything.

use std::ops::Range;

use bstr::ByteSlice;
use jitlens_model::FunctionKind;
use jitlens_vm::labels::{ANONYMOUS, KnownTier};
use jitlens_vm::v8_code::tier_of_listing;

use super::step::{Mnemonic, with_suffix};
use crate::scan::lines::first_word;
use crate::scan::words::hex_word;

/// A row that is further than this from the one before is not part of the same listing.
const WIDEST_GAP: u64 = 1 << 16;
/// A remark that is indented this far goes on from the row above. A comment on the next row is
/// indented by 18.
const REMARK_INDENT: usize = 40;
const COMMENT_INDENT: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Header {
    pub(super) kind: String,
    name: String,
    compiler: String,
    /// Whether it is an inline cache or a handler that is named after a property.
    has_no_stub_key: bool,
}

impl Header {
    pub(super) fn name(&self) -> String {
        let is_cache =
            self.has_no_stub_key && (self.kind == "HANDLER" || self.kind.ends_with("_IC"));
        match self.name.as_str() {
            "" if self.function_kind() == FunctionKind::Managed || self.kind.is_empty() => {
                ANONYMOUS.to_owned()
            }
            "" => self.kind.clone(),
            name if is_cache => format!("{}:{name}", self.kind),
            name => name.to_owned(),
        }
    }

    pub(super) fn function_kind(&self) -> FunctionKind {
        let is_function = self.tier().is_some_and(|tier| tier != KnownTier::INTERPRETED);
        if is_function { FunctionKind::Managed } else { FunctionKind::Stub }
    }

    pub(super) fn tier(&self) -> Option<KnownTier> {
        tier_of_listing(&self.kind, &self.compiler)
    }
}

pub(super) struct Row {
    pub(super) offset: u32,
    pub(super) mnemonic: Mnemonic,
    /// 0 where the listing has no such column.
    pub(super) encoding: u64,
    pub(super) count: u64,
}

#[derive(Default)]
pub(super) struct Listing {
    pub(super) header: Header,
    pub(super) start: u64,
    pub(super) size: u64,
    /// In the order of their offsets.
    pub(super) rows: Vec<Row>,
    /// Each row's comments, then its text, as they were printed. Most listings never run, so they
    /// are tidied later.
    text: Vec<u8>,
    text_ranges: Vec<Range<usize>>,
}

impl Listing {
    /// A row's comments, one a line, and its text, without the padding.
    pub(super) fn words_of(&self, row: usize) -> (Vec<u8>, Vec<u8>) {
        let range = self.text_ranges[row].clone();
        let comments_start =
            row.checked_sub(1).map_or(0, |previous| self.text_ranges[previous].end);
        let words =
            self.text[range.clone()].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        (self.text[comments_start..range.start].trim_ascii_end().to_vec(), bstr::join(" ", words))
    }

    /// Returns false if the row cannot be the next one.
    fn add_row(&mut self, address: u64, columns: &[u8]) -> bool {
        if self.rows.is_empty() {
            self.start = address;
        }
        let least = self.rows.last().map_or(0, |last| u64::from(last.offset) + 1);
        let offset = address.wrapping_sub(self.start);
        if !(least..least + WIDEST_GAP).contains(&offset) {
            return false;
        }
        let Ok(offset) = u32::try_from(offset) else { return false };
        // Old arm64 listings have no encoding, and `fadd d0` only starts like one.
        let (encoding, digits) = hex_word(columns);
        let has_encoding = digits >= 8 || digits == 4 && !columns.starts_with(b"fadd");
        let (encoding, size, text) = match columns.get(digits) {
            None | Some(b' ' | b'\t') if has_encoding => {
                (encoding, digits / 2, columns[digits..].trim_ascii_start())
            }
            _ => match with_suffix(encoding, &columns[digits..]) {
                Some((encoding, text)) if digits == 8 => (encoding, 8, text),
                _ => (0, 4, columns),
            },
        };
        self.size = u64::from(offset) + size as u64;
        self.rows.push(Row { offset, mnemonic: Mnemonic::of(text), encoding, count: 0 });
        self.text_ranges.push(self.text.len()..self.text.len() + text.len());
        self.text.extend_from_slice(text);
        true
    }

    fn add_comment(&mut self, comment: &[u8], indent: usize) {
        let is_remark = indent >= REMARK_INDENT && comment.starts_with(b";; ");
        match self.text_ranges.last_mut() {
            Some(last) if is_remark && last.end == self.text.len() => {
                self.text.push(b' ');
                self.text.extend_from_slice(comment);
                last.end = self.text.len();
            }
            _ => {
                self.text.extend_from_slice(comment);
                self.text.push(b'\n');
            }
        }
    }
}

/// A row's address, and its columns after the offset.
fn split_row(line: &[u8]) -> Option<(u64, &[u8])> {
    let line = line.trim_ascii().strip_prefix(b"0x")?;
    let (address, digits) = hex_word(line);
    let (offset, columns) = first_word(&line[digits..]);
    let has_offset = !offset.is_empty() && hex_word(offset).1 == offset.len();
    if digits > 0 && has_offset { Some((address, columns)) } else { None }
}

/// Takes every line that is not part of the trace.
#[derive(Default)]
pub(super) struct ListingReader {
    header: Header,
    open: Option<Listing>,
    /// V8 ends the instructions with an empty line. One that a row follows was added later, and
    /// ends nothing.
    is_after_empty_line: bool,
}

impl ListingReader {
    /// Returns the listing that this line ends, if any.
    pub(super) fn read(&mut self, line: &[u8]) -> Option<Listing> {
        let text = line.trim_ascii();
        let was_after_empty_line =
            std::mem::replace(&mut self.is_after_empty_line, text.is_empty());
        if text.is_empty() {
            return None;
        }
        if let Some(listing) = &mut self.open {
            let indent = line.len() - line.trim_ascii_start().len();
            match split_row(text) {
                Some((address, columns)) if listing.add_row(address, columns) => return None,
                None if indent >= COMMENT_INDENT => {
                    listing.add_comment(text, indent);
                    return None;
                }
                // Another thread's output.
                None if !was_after_empty_line && !begins_section(text) => return None,
                _ => {}
            }
        }
        let ended = self.end();
        self.read_header(text);
        ended
    }

    fn read_header(&mut self, line: &[u8]) {
        let value = |key| header_value(line, key);
        if line.starts_with(b"kind = ") || line.starts_with(b"--- ") {
            self.header = Header::default();
        }
        if let Some(kind) = value("kind") {
            self.header.kind = kind;
        } else if let Some(name) = value("name") {
            // The names of call stubs end in a comma and a space.
            self.header.name = if name.ends_with(',') { name + " " } else { name };
        } else if let Some(compiler) = value("compiler") {
            self.header.compiler = compiler;
        } else if let Some(key) = value("major_key") {
            self.header.has_no_stub_key = key.contains("NoCache");
        } else if line.starts_with(b"Instructions (size = ")
            || line.starts_with(b"Trampoline (size = ")
        {
            self.open = Some(Listing { header: self.header.clone(), ..Listing::default() });
        }
    }

    #[inline]
    pub(super) fn end(&mut self) -> Option<Listing> {
        self.open.as_ref()?;
        self.open.take().filter(|listing| !listing.rows.is_empty())
    }

    pub(super) fn is_unfinished(&self) -> bool {
        self.open.is_some() && !self.is_after_empty_line
    }
}

/// For a file that has lost its empty lines.
fn begins_section(line: &[u8]) -> bool {
    line.starts_with(b"kind = ")
        || line.starts_with(b"--- ")
        || line.ends_with(b":")
        || line.contains_str(" = ")
}

/// The value in `key = value`. WebAssembly's header has `key: value`, and its name comes first.
fn header_value(line: &[u8], key: &str) -> Option<String> {
    let rest = line.strip_prefix(key.as_bytes())?;
    let value = rest.strip_prefix(b" = ").or(rest.strip_prefix(b": "))?;
    Some(value.to_str_lossy().into_owned())
}

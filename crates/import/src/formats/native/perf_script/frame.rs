//! A frame's line: `ADDRESS SYMBOL[+0xOFFSET] [(MODULE)]`.

use bstr::ByteSlice;
use jitlens_model::{Builder, Frame, FrameId, FunctionKind};
use jitlens_vm::labels::{Label, Labelling, UNKNOWN};

use crate::scan::lines::{first_word, last_brackets};
use crate::scan::numbers::hex;

const INLINED: &str = "inlined";
/// Separates the parts of a key, none of which can hold a line end.
const SEPARATOR: u8 = b'\n';

pub(super) struct FrameLine<'a> {
    is_kernel: bool,
    symbol: &'a [u8],
    /// Or `inlined`, which perf prints in its place.
    module: &'a [u8],
}

impl<'a> FrameLine<'a> {
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        let (address, rest) = first_word(line.trim_ascii_end());
        let address = hex(address)?;
        let (symbol, module) = split_module(rest).unwrap_or((rest, b""));
        // The top of the address space is the kernel's, but a broken unwinder finds junk such as -1
        // there too.
        let is_kernel = address >> 48 == 0xffff && symbol != UNKNOWN.as_bytes();
        Some(Self { is_kernel, symbol: without_offset(symbol), module: without_offset(module) })
    }

    /// A tab, then an address that is padded or fills its sixteen columns, then a name.
    pub(super) fn is_indented_by_perf(line: &[u8]) -> bool {
        let is_padded =
            line.starts_with(b"\t ") || line.starts_with(b"\t") && first_word(line).0.len() >= 8;
        is_padded && FrameLine::parse(line).is_some_and(|frame| !frame.symbol.is_empty())
    }

    pub(super) fn is_placed(&self) -> bool {
        !self.module.is_empty()
    }

    /// What [`describe`] takes: the same for every address in a function. A source line may be
    /// appended.
    pub(super) fn key<'k>(&self, key: &'k mut Vec<u8>) -> &'k [u8] {
        key.clear();
        for part in [if self.is_kernel { b"k".as_slice() } else { b"" }, self.symbol, self.module] {
            key.extend_from_slice(part);
            key.push(SEPARATOR);
        }
        key
    }
}

pub(super) fn key_has_module(key: &[u8]) -> bool {
    key.split(|&byte| byte == SEPARATOR).nth(2).is_some_and(|module| !module.is_empty())
}

/// The last balanced group in parentheses, if a space stands before it and it is not a C++
/// function's parameters.
fn split_module(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (symbol, module) = last_brackets(text)?;
    let is_module = module.starts_with(b"[")
        || module.find_byteset(b"/\\.").is_some() && !module.ends_with(b"...")
        || [INLINED.as_bytes(), b"unknown", b""].contains(&module)
        || without_offset(symbol.trim_ascii_end()).len() < symbol.trim_ascii_end().len()
        || symbol.trim_ascii_end() == UNKNOWN.as_bytes();
    let is_set_apart = symbol.last().is_none_or(u8::is_ascii_whitespace);
    if is_module && is_set_apart { Some((symbol.trim_ascii_end(), module)) } else { None }
}

fn without_offset(text: &[u8]) -> &[u8] {
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count();
    text[..text.len() - digits].strip_suffix(b"+0x").unwrap_or(text)
}

/// The text of a line that `-F +srcline` puts under a frame: `file.c:7`, `libc.so.6[2724a]`,
/// `??:0`.
pub(super) fn source_line(line: &[u8]) -> Option<&[u8]> {
    let text = line.strip_prefix(b"  ")?;
    let is_frame = text.first()?.is_ascii_whitespace() || hex(first_word(text).0).is_some();
    if is_frame { None } else { Some(text) }
}

/// The frame for a key: a mark for the kernel, the symbol, the module and any source line.
pub(super) fn describe(key: &[u8], out: &mut Builder) -> FrameId {
    let key = key.to_str_lossy();
    let mut parts = key.splitn(4, char::from(SEPARATOR));
    let [kernel, symbol, module, source] =
        std::array::from_fn(|_| parts.next().unwrap_or_default());
    let (source, is_source_inlined) =
        source.strip_suffix(" (inlined)").map_or((source, false), |rest| (rest, true));

    let known_module =
        Some(module).filter(|module| ![INLINED, UNKNOWN, "unknown", ""].contains(module));
    let mut label =
        Label::of_symbol(if symbol.is_empty() { UNKNOWN } else { symbol }, known_module);
    label.inlined = module == INLINED || is_source_inlined;
    if !kernel.is_empty() {
        label.symbol.kind = FunctionKind::Kernel;
    }
    let mut line = None;
    if label.symbol.file.is_none()
        && let Some((file, number)) = source.rsplit_once(':')
        && file != "??"
        && let Ok(number @ 1..) = number.parse::<u32>()
    {
        label.symbol.file = Some(file);
        line = Some(number);
    }
    let frame = Frame { line, ..out.labelled(label) };
    out.frame(frame)
}

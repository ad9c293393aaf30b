//! HotSpot's code, from `-XX:+LogCompilation` and `-XX:+PrintAssembly`.
//!
//! ```text
//! <nmethod compile_id='12' level='4' entry='0x…8480' size='552' address='0x…8388' method='…'/>
//! Compiled method (c2)  802   12       4       Cart::total (35 bytes)
//!  main code      [0x…8480,0x…8770] = 752
//! [MachCode]
//!   0x…8480: 8984 2400 | c0fe ff55
//!   0x…8488: ;*lrem {reexecute=0 rethrow=0 return_oop=0}
//!            ; - Cart::price@8 (line 5)
//!            ; - Cart::total@23 (line 12)
//!   0x…8488: 48f7 f941
//! [/MachCode]
//! ```
//!
//! The tag places every method, and a listing adds the bytes of some. With hsdis, a listing is
//! `[Disassembly]`, and has text in place of bytes. Standard output has listings and no tags.
//!
//! A scope is recorded at the *end* of the instructions that it describes. Bytes are printed four
//! at a time, so that is the first end of an instruction after the comment's address.

use bstr::ByteSlice;
use foldhash::HashMap;
use indexmap::IndexSet;
use jitlens_model::{Builder, Nanos, Result};
use jitlens_vm::labels::KnownTier;

use super::jit::{Blob, Clock, Contents, JitFile};
use crate::Input;
use crate::scan::blocks::read_lines;
use crate::scan::lines::take_word;
use crate::scan::markup::{Tag, tags, unescape};
use crate::scan::numbers::{MILLISECOND, hex, integer_as, nanos};

pub(crate) const HEADING: &str = "Compiled method (";
const HIGHEST_LEVEL: u8 = 4;

#[derive(Default)]
pub(crate) struct Listings {
    pub(crate) listings: Vec<Listing>,
    /// The names in scopes, such as `shop.Cart.total`.
    pub(crate) methods: IndexSet<String>,
}

/// Offsets count from the start of its blob.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) bytes: Vec<u8>,
    /// From hsdis, in place of the bytes.
    pub(crate) texts: Vec<(u32, String)>,
    pub(crate) scopes: Vec<Scope>,
    /// What the VM says that a call near this offset goes to.
    pub(crate) callees: Vec<(u32, String)>,
}

pub(crate) struct Scope {
    pub(crate) offset: u32,
    /// Innermost first.
    pub(crate) frames: Vec<ScopeFrame>,
}

pub(crate) struct ScopeFrame {
    /// An index into [`Listings::methods`].
    pub(crate) method: usize,
    pub(crate) line: Option<u32>,
}

#[derive(Default)]
struct Reader {
    keeps_listings: bool,
    pid: Option<u32>,
    epoch: Option<Nanos>,
    blobs: Vec<Blob>,
    blob_of_id: HashMap<u32, usize>,
    found: Listings,
    /// The blob whose listing is being read.
    open: Option<usize>,
    is_in_code: bool,
    /// Of the last line that had an address.
    offset: u32,
}

/// With `keeps_listings` false, it only notes which blobs have one.
pub(crate) fn read(
    input: &mut Input<'_>,
    keeps_listings: bool,
    out: &mut Builder,
) -> Result<JitFile> {
    let mut reader = Reader { keeps_listings, ..Reader::default() };
    read_lines(input, out, |line, _, _| {
        reader.line(line.text);
        Ok(())
    })?;
    Ok(JitFile {
        path: String::new(),
        pid: reader.pid,
        clock: Clock::Uptime { epoch: reader.epoch },
        blobs: reader.blobs,
        contents: Contents::Listings(reader.found),
        losses: Vec::new(),
    })
}

impl Reader {
    /// `None` for a line that is of no use. What is damaged in the log, its own importer reports.
    fn line(&mut self, line: &[u8]) -> Option<()> {
        let line = line.trim_ascii();
        match line {
            [b'<', b'n', b'm', ..] => self.nmethod(&tags(line).next()?)?,
            [b'<', ..] if line.starts_with(b"<hotspot_log ") => {
                let [pid, time] = tags(line).next()?.values(["process", "time_ms"]);
                self.pid = pid.and_then(integer_as);
                self.epoch = integer_as::<Nanos>(time?)?.checked_mul(MILLISECOND);
            }
            b"[MachCode]" | b"[Disassembly]" => self.is_in_code = self.keeps_listings,
            b"[/MachCode]" | b"[/Disassembly]" => {
                self.is_in_code = false;
                self.open = None;
            }
            [b'0', b'x', ..] if self.is_in_code => self.code(line)?,
            [b';', comment @ ..] if self.is_in_code => self.comment(comment)?,
            _ if line.starts_with(HEADING.as_bytes()) => self.heading(line)?,
            _ if line.starts_with(b"main code ") || line.starts_with(b"stub code ") => {
                self.section(line)?;
            }
            _ => {}
        }
        Some(())
    }

    fn nmethod(&mut self, tag: &Tag<'_>) -> Option<()> {
        let [id, kind, level, entry, size, address, method, stamp] = tag.values([
            "compile_id",
            "compile_kind",
            "level",
            "entry",
            "size",
            "address",
            "method",
            "stamp",
        ]);
        let method = unescape(method?);
        let (class, rest) = method.split_once(' ')?;
        let (name, signature) = rest.rsplit_once(' ')?;
        let usual_level = if kind == Some(b"c2n") { 0 } else { HIGHEST_LEVEL };
        let blob = Blob {
            range: hex(entry?)?..hex(address?)?.checked_add(integer_as(size?)?)?,
            time: nanos(stamp?, 9)?,
            name: format!("{}.{name}", class.replace('/', ".")),
            signature: Some(signature.to_owned()),
            tier: Some(KnownTier::hotspot(level.and_then(integer_as).unwrap_or(usual_level))),
            body: None,
        };
        // A native wrapper's listing comes before its tag.
        let index = self.blob_of(integer_as(id?)?);
        self.blobs[index] = Blob { body: self.blobs[index].body, ..blob };
        Some(())
    }

    fn blob_of(&mut self, id: u32) -> usize {
        let index = *self.blob_of_id.entry(id).or_insert(self.blobs.len());
        if index == self.blobs.len() {
            self.blobs.push(Blob::default());
        }
        index
    }

    /// `Compiled method (c2) MILLISECONDS ID [MARKS] [LEVEL] CLASS::METHOD …`.
    fn heading(&mut self, line: &[u8]) -> Option<()> {
        self.open = None;
        self.is_in_code = false;
        let (_, mut rest) = line.split_once_str(")")?;
        let time = integer_as::<Nanos>(take_word(&mut rest))?.checked_mul(MILLISECOND)?;
        let id = integer_as(take_word(&mut rest))?;
        let mut level = HIGHEST_LEVEL;
        let mut word = take_word(&mut rest);
        while !word.contains_str("::") && !rest.is_empty() {
            level = integer_as(word).unwrap_or(level);
            word = take_word(&mut rest);
        }
        let index = self.blob_of(id);
        let blob = &mut self.blobs[index];
        if blob.tier.is_none() {
            let tier = Some(KnownTier::hotspot(level));
            *blob = Blob { time, name: dotted(word), tier, ..Blob::default() };
        }
        blob.body = Some(self.found.listings.len());
        self.found.listings.push(Listing::default());
        self.open = Some(index);
        Some(())
    }

    /// `main code [START,END] = SIZE`. Without a tag, this is all that places the code.
    fn section(&mut self, line: &[u8]) -> Option<()> {
        let (start, rest) = line.split_once_str("[")?.1.split_once_str(",")?;
        let (start, end) = (hex(start)?, hex(rest.split_once_str("]")?.0)?);
        let range = &mut self.blobs[self.open?].range;
        if range.is_empty() {
            *range = start..end;
        }
        range.end = range.end.max(end);
        Some(())
    }

    fn code(&mut self, line: &[u8]) -> Option<()> {
        let (address, rest) = line.split_once_str(":")?;
        let range = &self.blobs[self.open?].range;
        let address = hex(address).filter(|address| range.contains(address))?;
        self.offset = (address - range.start).try_into().ok()?;
        let (code, comment) = rest.split_once_str(";").unwrap_or((rest, b""));
        // Escaping leaves a `;` of its own.
        let is_escape = code.ends_with(b"&lt") || code.ends_with(b"&gt");
        let code = if is_escape { rest } else { code }.trim_ascii();
        let offset = self.offset;
        let listing = self.found.listings.last_mut()?;
        if is_bytes(code) {
            // After a gap, later bytes would be taken for other instructions.
            if listing.bytes.len() == offset as usize {
                let digits = code.split(|byte| b" |".contains(byte)).flat_map(|it| it.chunks(2));
                listing.bytes.extend(digits.filter_map(hex).map(|byte| byte as u8));
            }
        } else if listing.texts.last().is_none_or(|&(last, _)| last < offset) {
            let text = unescape(code).split_whitespace().collect::<Vec<_>>().join(" ");
            listing.texts.push((offset, text));
        }
        self.comment(comment)
    }

    fn comment(&mut self, comment: &[u8]) -> Option<()> {
        self.open?;
        let offset = self.offset;
        let listing = self.found.listings.last_mut()?;
        let comment = comment.trim_ascii();
        if let Some(callee) = comment.strip_prefix(b"{runtime_call ") {
            listing.callees.push((offset, unescape(callee.strip_suffix(b"}")?).into_owned()));
            return Some(());
        }
        let frame = comment.strip_prefix(b"- ")?;
        let frame = frame.strip_prefix(b"(reexecute) ").unwrap_or(frame);
        let (method, place) = frame.rsplit_once_str("@")?;
        let line = place.split_once_str("(line ").and_then(|(_, it)| it.strip_suffix(b")"));
        let (method, _) = self.found.methods.insert_full(dotted(method));
        if listing.scopes.last().is_none_or(|scope| scope.offset != offset) {
            listing.scopes.push(Scope { offset, frames: Vec::new() });
        }
        let frame = ScopeFrame { method, line: line.and_then(integer_as) };
        listing.scopes.last_mut()?.frames.push(frame);
        Some(())
    }
}

/// `48f7 f941 | b801`, or nothing. `fadd` is also hexadecimal, but has operands.
fn is_bytes(code: &[u8]) -> bool {
    let is_group = |word: &[u8]| word.len().is_multiple_of(2) && hex(word).is_some();
    code.split(|byte| b" |".contains(byte)).all(|word| word.is_empty() || is_group(word))
}

fn dotted(method: &[u8]) -> String {
    unescape(method).replace("::", ".").replace('/', ".")
}

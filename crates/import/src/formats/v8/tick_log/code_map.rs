//! What is at each address, as of the line that is being read.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{Builder, FrameId, FunctionKind, Symbol};
use jitlens_vm::labels::Labelling;
use jitlens_vm::labels::{KnownTier, Label, base_name, javascript_symbol};

/// Return addresses whose meaning is remembered. Past this many, all are forgotten.
const CACHED_ADDRESSES: usize = 1 << 20;

pub(super) enum Name {
    /// `NAME SCRIPT:LINE:COLUMN`, and the tier of this code.
    Function(Box<[u8]>, Option<KnownTier>),
    /// `TAG:NAME`, as V8 spells it for perf.
    Stub(Box<[u8]>),
    Library(Box<[u8]>),
}

pub(super) struct Code {
    size: u64,
    pub(super) name: Name,
    /// Most code is never sampled, so it is named only when needed.
    frame: Option<FrameId>,
    pub(super) was_deoptimised: bool,
}

impl Code {
    pub(super) fn new(size: u64, name: Name) -> Self {
        Self { size, name, frame: None, was_deoptimised: false }
    }

    pub(super) fn frame(&mut self, out: &mut Builder) -> FrameId {
        *self.frame.get_or_insert_with(|| {
            let frame = match &self.name {
                Name::Function(name, tier) => {
                    let name = name.to_str_lossy();
                    let symbol = javascript_symbol(&name);
                    let file = symbol.file.map(unescape);
                    let symbol = Symbol { file: file.as_deref(), ..symbol };
                    out.labelled(Label { symbol, tier: *tier, inlined: false })
                }
                Name::Stub(name) => {
                    let name = unescape(&name.to_str_lossy());
                    out.labelled(Label {
                        symbol: Symbol::new(&name, FunctionKind::Stub),
                        tier: None,
                        inlined: false,
                    })
                }
                Name::Library(path) => {
                    let path = unescape(&path.to_str_lossy());
                    let name = format!("[{}]", base_name(&path).trim_matches(['[', ']']));
                    let symbol =
                        Symbol { module: Some(&path), ..Symbol::new(&name, FunctionKind::Native) };
                    out.labelled(Label { symbol, tier: None, inlined: false })
                }
            };
            out.frame(frame)
        })
    }
}

/// Ranges that do not overlap, by their starts.
type Ranges = BTreeMap<u64, Code>;

fn holder(ranges: &mut Ranges, address: u64) -> Option<&mut Code> {
    ranges
        .range_mut(..=address)
        .next_back()
        .filter(|(start, code)| address - **start < code.size)
        .map(|(_, code)| code)
}

/// Takes out one range that overlaps `range`, if there is any.
fn take_overlap(ranges: &mut Ranges, range: &Range<u64>) -> Option<Range<u64>> {
    let (&start, code) = ranges.range(..range.end).next_back()?;
    let end = start.saturating_add(code.size);
    (end > range.start).then(|| ranges.remove(&start))?;
    Some(start..end)
}

#[derive(Default)]
pub(super) struct CodeMap {
    generated: Ranges,
    /// Apart from generated code, as builtins lie inside the VM's own library.
    libraries: Ranges,
    cache: HashMap<u64, Option<FrameId>>,
    /// The cache's keys, in order, so that a change forgets only what it touches.
    cached: BTreeSet<u64>,
    has_changed: bool,
}

impl CodeMap {
    /// Evicts whatever the new code overlaps: V8 does not log the death of code.
    pub(super) fn add(&mut self, start: u64, code: Code) {
        let range = start..start.saturating_add(code.size);
        if range.is_empty() {
            return;
        }
        while let Some(evicted) = take_overlap(&mut self.generated, &range) {
            self.forget(evicted);
        }
        self.forget(range);
        self.generated.insert(start, code);
    }

    /// A library is listed once for each of its mappings, and those overlap.
    pub(super) fn add_library(&mut self, mut range: Range<u64>, path: &[u8]) {
        if range.is_empty() {
            return;
        }
        let known = holder(&mut self.libraries, range.start);
        let is_repeat = known
            .is_some_and(|code| matches!(&code.name, Name::Library(known) if **known == *path));
        let listed = range.clone();
        while let Some(old) = take_overlap(&mut self.libraries, &listed) {
            if is_repeat && old.contains(&listed.start) {
                range = old.start..old.end.max(listed.end);
            }
            self.forget(old);
        }
        self.libraries
            .insert(range.start, Code::new(range.end - range.start, Name::Library(path.into())));
        self.forget(range);
    }

    pub(super) fn remove(&mut self, start: u64) -> Option<Code> {
        let code = self.generated.remove(&start)?;
        self.forget(start..start.saturating_add(code.size));
        Some(code)
    }

    fn forget(&mut self, range: Range<u64>) {
        while let Some(&address) = self.cached.range(range.clone()).next() {
            self.cached.remove(&address);
            self.cache.remove(&address);
            self.has_changed = true;
        }
    }

    /// Whether [`Self::caller`] may now give another answer than before, since this was last asked.
    pub(super) fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    pub(super) fn find(&mut self, address: u64) -> Option<&mut Code> {
        holder(&mut self.generated, address).or_else(|| holder(&mut self.libraries, address))
    }

    /// The frame of a return address. The same few come again and again.
    #[inline]
    pub(super) fn caller(&mut self, address: u64, out: &mut Builder) -> Option<FrameId> {
        if let Some(&frame) = self.cache.get(&address) {
            return frame;
        }
        if self.cache.len() >= CACHED_ADDRESSES {
            (self.cache, self.cached) = Default::default();
            self.has_changed = true;
        }
        let frame = self.find(address).map(|code| code.frame(out));
        self.cache.insert(address, frame);
        self.cached.insert(address);
        frame
    }
}

/// Undoes `\x2C`, `\u00e9`, `\n` and `\\`. Any other backslash stays.
pub(super) fn unescape(text: &str) -> String {
    let mut units = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let digits =
            |count: usize| Some((u16::from_str_radix(after.get(1..=count)?, 16).ok()?, count + 1));
        let escape = match after.as_bytes().first() {
            Some(b'x') => digits(2),
            Some(b'u') => digits(4),
            Some(b'n') => Some((b'\n'.into(), 1)),
            Some(b'\\') => Some((b'\\'.into(), 1)),
            _ => None,
        };
        let (unit, length) = escape.unwrap_or((b'\\'.into(), 0));
        units.extend(before.encode_utf16().chain([unit]));
        rest = &after[length..];
    }
    if units.is_empty() { rest.to_owned() } else { String::from_utf16_lossy(&units) + rest }
}

//! The names of the running kernel's code, for a recording that was made under the same kernel.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use bstr::ByteSlice;

use crate::scan::lines::{lines, take_word};
use crate::scan::numbers::hex;

pub(crate) const MODULE: &str = "[kernel.kallsyms]";

/// What a recording says of its kernel.
#[derive(Clone, Default)]
pub(crate) struct Identity {
    pub(crate) release: Option<String>,
    pub(crate) build_id: Option<Vec<u8>>,
    /// A symbol, mostly `_text`, and its address. Each boot moves the kernel.
    pub(crate) anchor: Option<(String, u64)>,
}

impl Identity {
    /// `None` if the recording does not tell.
    pub(crate) fn is_running(&self) -> Option<bool> {
        if let Some(id) = &self.build_id
            && let Ok(notes) = fs::read("/sys/kernel/notes")
        {
            return Some(notes.contains_str(id));
        }
        let running = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
        Some(running.trim() == self.release.as_ref()?)
    }
}

pub(crate) struct Symbols {
    text: Vec<u8>,
    /// By address. Of several names for one, perf takes the last.
    entries: Vec<Entry>,
    /// What to add to an address of the recording.
    shift: u64,
}

struct Entry {
    start: u64,
    name: Range<usize>,
    /// It is of a loaded module or a BPF program, whose place is chance.
    is_loaded: bool,
}

impl Symbols {
    /// `None` under another kernel, or if this user may not see its addresses.
    pub(crate) fn load(recorded: &Identity) -> Option<Self> {
        let is_same = recorded.is_running();
        if is_same == Some(false) {
            return None;
        }
        let mut symbols = Self::parse(fs::read("/proc/kallsyms").ok()?);
        let (anchor, then) = recorded.anchor.as_ref().filter(|(_, address)| *address != 0)?;
        let is_anchor = |it: &&Entry| symbols.text[it.name.clone()] == *anchor.as_bytes();
        symbols.shift = symbols.entries.iter().find(is_anchor)?.start.wrapping_sub(*then);
        // Where nothing else tells, only the same address shows that it is the same kernel.
        (is_same.is_some() || symbols.shift == 0).then_some(symbols)
    }

    fn parse(text: Vec<u8>) -> Self {
        let mut entries = Vec::new();
        for line in lines(&text) {
            let mut rest = line.text;
            let start = hex(take_word(&mut rest)).unwrap_or(0);
            let kind = take_word(&mut rest);
            let name_start = line.start + line.text.len() - rest.len();
            let name = name_start..name_start + take_word(&mut rest).len();
            if start != 0 && matches!(kind, [b'T' | b't' | b'W' | b'w' | b'D' | b'd' | b'B' | b'b'])
            {
                entries.push(Entry { start, name, is_loaded: !rest.is_empty() });
            }
        }
        entries.sort_by_key(|entry| entry.start);
        Self { text, entries, shift: 0 }
    }

    pub(crate) fn name_at(&self, address: u64) -> Option<&str> {
        let address = address.wrapping_add(self.shift);
        let after = self.entries.partition_point(|entry| entry.start <= address);
        let entry = &self.entries[after.checked_sub(1)?];
        let is_past_the_end = after == self.entries.len() && address - entry.start > 0x1000;
        if is_past_the_end || entry.is_loaded && self.shift != 0 {
            return None;
        }
        self.text[entry.name.clone()].to_str().ok()
    }
}

pub(crate) fn is_this_host(name: &str) -> bool {
    fs::read_to_string("/proc/sys/kernel/hostname").is_ok_and(|own| own.trim() == name)
}

/// The library that the kernel maps into every process, from this one's own memory.
pub(crate) fn vdso() -> Option<Vec<u8>> {
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let range = maps.lines().find(|line| line.ends_with("[vdso]"))?.split(' ').next()?;
    let (start, end) = range.split_once('-')?;
    let (start, end) = (hex(start.as_bytes())?, hex(end.as_bytes())?);
    let mut memory = File::open("/proc/self/mem").ok()?;
    memory.seek(SeekFrom::Start(start)).ok()?;
    let mut image = Vec::new();
    memory.take(end - start).read_to_end(&mut image).ok()?;
    Some(image)
}

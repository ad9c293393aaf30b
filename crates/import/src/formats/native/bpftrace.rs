//! Maps of stacks from bpftrace (`@[kstack, ustack, comm] = count()`).
//!
//! ```text
//! @cpu[
//!     do_syscall_64+68
//! ,
//!     price_cart+18
//!     main+204
//! , shop]: 23
//! ```
//!
//! Indented lines are frames, leaf first, with decimal offsets. An empty stack prints nothing at
//! all, so only the rest of a map tells whether `@[shop]: 9` belongs to a map of stacks. The other
//! keys name the thread.

use bstr::ByteSlice;
use indexmap::IndexMap;
use jitlens_model::{
    Basis, Builder, Error, LossKind, Metric, NO_STACK, Result, Sample, TableId, Unit,
};
use jitlens_vm::labels::{Label, UNKNOWN};

use crate::scan::blocks::{Position, read_lines};
use crate::scan::lines::{Line, indent, last_brackets, lines};
use crate::scan::numbers::{hex, is_digits};
use crate::stacks::printed_stack::{PrintedStack, thread_of, weight, without_address};
use crate::{Confidence, Importer, Input};

pub(crate) struct Bpftrace;

impl Importer for Bpftrace {
    fn name(&self) -> &'static str {
        "bpftrace"
    }

    fn title(&self) -> &'static str {
        "bpftrace stacks"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let texts = lines(head).take(2000).map(|line| line.text.trim_ascii());
        let opens_entry = |text| split_map(text).is_some_and(|(_, rest)| rest.starts_with(b"["));
        let mut texts = texts.skip_while(|&text| !opens_entry(text));
        match texts.find(|text| split_value(text).is_some()) {
            // The frames of `ustack(perf)` alone would pass for perf's.
            Some([b']' | b',', ..]) => Confidence::Certain,
            end => Confidence::Likely.when(end.is_some()),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut reader =
            Reader { maps: IndexMap::new(), stack: PrintedStack::new(describe), entry: None };
        read_lines(input, out, |line, place, out| {
            reader.read(line, place, out).map_err(|error| error.at(place))
        })?;
        reader.finish(out)
    }
}

/// `@NAME`, and what follows it: `[` or `:`.
fn split_map(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let length = 1 + text.strip_prefix(b"@")?.iter().take_while(is_in_name).count();
    let (name, rest) = text.split_at(length);
    if matches!(rest, [b'[' | b':', ..]) { Some((name, rest)) } else { None }
}

/// The keys and the value in `KEYS]: VALUE`. A histogram's value is on the lines below.
fn split_value(text: &[u8]) -> Option<(&[u8], &[u8])> {
    text.rsplit_once_str("]:").map(|(keys, value)| (keys, value.trim_ascii()))
}

/// `[ADDRESS] [[inlined]] NAME+OFFSET[@FILE:LINE] [(MODULE)]`.
fn describe(frame: &str) -> Label<'_> {
    let (frame, module) = without_address(frame).map_or((frame, None), split_module);
    let mut name = frame.strip_prefix("[inlined] ").unwrap_or(frame);
    let inlined = name.len() < frame.len();
    if before_number(name, ':').is_some()
        && let Some(place) = name.find("@/").or(name.rfind('@'))
    {
        name = &name[..place];
    }
    let name = before_number(name, '+').unwrap_or(name);
    Label { inlined, ..Label::of_symbol(name, module.filter(|&module| module != UNKNOWN)) }
}

/// What stands before `mark`, if `text` ends in that and a number.
fn before_number(text: &str, mark: char) -> Option<&str> {
    let (before, number) = text.rsplit_once(mark)?;
    if is_digits(number.as_bytes()) { Some(before) } else { None }
}

/// The module is the last balanced group of brackets, if a space stands before it.
fn split_module(frame: &str) -> (&str, Option<&str>) {
    match last_brackets(frame.as_bytes()) {
        Some(([name @ .., b' '], _)) => {
            (&frame[..name.len()], Some(&frame[name.len() + 2..frame.len() - 1]))
        }
        _ => (frame, None),
    }
}

#[derive(Default)]
struct Map {
    /// Made at the first entry that shows a stack among its keys.
    table: Option<TableId>,
    /// The keys and values of the entries before that.
    undecided: IndexMap<Vec<u8>, u64>,
}

struct Entry {
    map: usize,
    indent: usize,
    keys: Vec<u8>,
}

struct Reader {
    maps: IndexMap<Vec<u8>, Map>,
    stack: PrintedStack,
    /// One whose value has not come yet.
    entry: Option<Entry>,
}

impl Reader {
    fn read(&mut self, line: Line<'_>, place: Position<'_>, out: &mut Builder) -> Result<()> {
        let (mut text, indent) = (line.text.trim_ascii(), indent(line.text));
        if text.is_empty() {
            return Ok(());
        }
        if self.entry.as_ref().is_some_and(|entry| indent > entry.indent)
            && !matches!(text[0], b',' | b']')
        {
            return self.stack.push(text);
        }
        if let Some((name, rest)) = split_map(text) {
            if self.entry.take().is_some() {
                out.lose(LossKind::Malformed, "skipped a stack with no value", place);
            }
            self.stack.clear();
            let Some(keys) = rest.strip_prefix(b"[") else {
                out.lose(LossKind::Malformed, "skipped a map that has no stacks", place);
                return Ok(());
            };
            let map = self.maps.entry(name.to_vec());
            self.entry = Some(Entry { map: map.index(), indent, keys: Vec::new() });
            map.or_default();
            text = keys;
        } else if is_about_lost_events(text) {
            let message = "bpftrace lost events; raise `BPFTRACE_PERF_RB_PAGES`";
            out.lose(LossKind::Dropped, message, place);
            return Ok(());
        } else if self.entry.is_some() && hex(text).is_some() {
            // From `ustack(raw)`.
            return self.stack.push(&[b"0x", text.strip_prefix(b"0x").unwrap_or(text)].concat());
        } else if !matches!(text[0], b',' | b']') {
            return Ok(());
        }
        self.read_keys(text, place, out)
    }

    fn read_keys(&mut self, text: &[u8], place: Position<'_>, out: &mut Builder) -> Result<()> {
        let Some(entry) = &mut self.entry else {
            if split_value(text).is_some() {
                out.lose(LossKind::Malformed, "skipped a stack whose start is missing", place);
            }
            return Ok(());
        };
        self.stack.end_part();
        let Some((keys, value)) = split_value(text) else {
            entry.keys.extend_from_slice(text);
            return Ok(());
        };
        let (map, keys) = (entry.map, [&entry.keys, keys].concat());
        self.entry = None;
        if !is_digits(value) {
            let message = "skipped a histogram, or another value that is not a count or a sum";
            out.lose(LossKind::Malformed, message, place);
            return Ok(());
        }
        let (name, map) = self.maps.get_index_mut(map).expect("an entry's map is known");
        let has_stack_key =
            !self.stack.is_empty() || keys.split_str(",").any(|key| key.trim_ascii().is_empty());
        if map.table.is_none() && !has_stack_key {
            let sum = map.undecided.entry(keys).or_default();
            *sum = sum.saturating_add(weight(value)?);
            return Ok(());
        }
        let table = *map.table.get_or_insert_with(|| {
            let own = Metric::new(name.to_str_lossy(), Unit::Count, Basis::Sampled);
            let is_first = out.profile().tables.is_empty();
            out.table(if is_first { vec![Metric::samples(), own] } else { vec![own] })
        });
        self.stack.put_kernel_first();
        let sample = Sample::of(self.stack.take(out));
        add(table, sample, &keys, weight(value)?, out);
        Ok(())
    }

    fn finish(self, out: &mut Builder) -> Result<()> {
        if self.entry.is_some() {
            out.lose_many(LossKind::Cut, "the last stack has no value, and was skipped", 1);
        }
        for (name, map) in &self.maps {
            let Some(table) = map.table else {
                let message =
                    format!("skipped the map `{}`, which has no stacks", name.to_str_lossy());
                out.lose_many(LossKind::Malformed, &message, u64::from(!map.undecided.is_empty()));
                continue;
            };
            for (keys, &value) in &map.undecided {
                add(table, Sample::of(out.label_stack(NO_STACK)), keys, value, out);
            }
        }
        if !out.profile().has_stacks() {
            let message = "none of its maps counts stacks";
            let help = "make one that does: \
                        `bpftrace -e 'profile:hz:99 { @[kstack, ustack, comm] = count(); }'`";
            return Err(Error::invalid(message).with_help(help));
        }
        Ok(())
    }
}

fn is_about_lost_events(text: &[u8]) -> bool {
    text.starts_with(b"Lost ") && text.ends_with(b" events")
        || text.starts_with(b"Total lost event count")
}

/// The first map has two metrics: `samples`, and its own name.
fn add(table: TableId, sample: Sample, keys: &[u8], value: u64, out: &mut Builder) {
    let thread = thread_of(keys.split_str(","), out);
    let metrics = out.profile().tables[table].weights.len();
    out.sample(table, Sample { thread, ..sample }, &[value; 2][..metrics]);
}

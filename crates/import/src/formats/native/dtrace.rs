//! An aggregation of stacks from DTrace (`@[ustack()] = count()`), or from bcc's `profile` and
//! `offcputime`.
//!
//! ```text
//!               shop`price_cart+0x8
//!               shop`main+0x2a
//!                 5
//! ```
//!
//! The leaf is first, and only the count ends a stack: an empty line can stand between the kernel's
//! frames and the user's. Other keys, such as `execname`, come on a line before the frames or on
//! the count's line. bcc has no modules or offsets, and names the thread on a line `-  COMM (PID)`.

use bstr::ByteSlice;
use jitlens_model::{
    Builder, Error, LossKind, Metric, Place, Result, Sample, TableId, ThreadId, Topic,
};
use jitlens_vm::labels::Label;

use crate::scan::blocks::{Position, read_lines};
use crate::scan::lines::{Line, first_word, indent, last_word, lines};
use crate::scan::numbers::{hex, is_digits};
use crate::stacks::printed_stack::{PrintedStack, thread_of, weight, without_address};
use crate::{Confidence, Importer, Input};

/// DTrace's layout. A count is aligned right.
const KEY_INDENT: usize = 2;
const FRAME_INDENT: usize = 14;
const COUNT_WIDTH: usize = 17;

pub(crate) struct Dtrace;

impl Importer for Dtrace {
    fn name(&self) -> &'static str {
        "dtrace"
    }

    fn title(&self) -> &'static str {
        "DTrace or bcc stacks"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let (mut has_frames, mut has_heading) = (false, false);
        for line in lines(head).take(2000).map(|line| line.text) {
            let text = line.trim_ascii();
            if has_frames && split_count(text).is_some() {
                return Confidence::Likely;
            }
            has_heading |= is_heading(text) || text.starts_with(b"dtrace: ");
            has_frames |= is_surely_frame(text) || bcc_thread(text).is_some();
            has_frames &= text.is_empty() || indent(line) > 0 || is_surely_frame(text);
        }
        Confidence::Maybe.when(has_heading)
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut reader = Reader::new(out.table([Metric::samples()]));
        read_lines(input, out, |line, place, out| {
            reader.read(line, place, out).map_err(|error| error.at(place))
        })?;
        reader.settle_held_line(out)?;
        if !reader.stack.is_empty() || reader.thread.is_some() {
            out.lose_many(LossKind::Cut, "the last stack has no count, and was skipped", 1);
        }
        if out.profile().stacks.is_empty() {
            let message = "there are no counted stacks in it";
            let help = "aggregate them: `dtrace -n 'profile-997 /pid == $target/ { @[ustack()] = \
                        count(); }'`";
            return Err(Error::invalid(message).with_help(help));
        }
        Ok(())
    }
}

fn is_heading(text: &[u8]) -> bool {
    text.starts_with(b"CPU ") && text.ends_with(b"FUNCTION:NAME")
}

/// `0  64091  :tick-60s`.
fn is_probe(text: &[u8]) -> bool {
    let (cpu, rest) = first_word(text);
    let (id, rest) = first_word(rest);
    is_digits(cpu) && is_digits(id) && first_word(rest).0.contains(&b':')
}

fn is_histogram(text: &[u8]) -> bool {
    text.starts_with(b"value ") && text.contains_str("- Distribution -")
}

/// `1024 |@@@@  3`.
fn is_bucket(text: &[u8]) -> bool {
    let (bound, bar) = first_word(text.trim_start_with(|c| "<>= -".contains(c)));
    is_digits(bound) && bar.starts_with(b"|")
}

/// ``MODULE`NAME``, or an address.
fn is_surely_frame(text: &[u8]) -> bool {
    let is_module = |name: &[u8]| !name.is_empty() && name.find_byteset(b" \"';(=").is_none();
    text.split_once_str("`").is_some_and(|(module, _)| is_module(module))
        || text.starts_with(b"0x") && hex(text).is_some()
}

/// The name and id in `-  COMM (PID)`.
fn bcc_thread(text: &[u8]) -> Option<[&[u8]; 2]> {
    let (name, id) = text.strip_prefix(b"-  ")?.strip_suffix(b")")?.rsplit_once_str("(")?;
    if is_digits(id) { Some([name, id]) } else { None }
}

/// The keys before a count, and the count.
fn split_count(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (keys, count) = last_word(text);
    let is_apart = keys.is_empty() || text.len() >= keys.len() + 2 + count.len();
    let is_number = is_digits(count.strip_prefix(b"-").unwrap_or(count));
    if is_apart && is_number { Some((keys, count)) } else { None }
}

fn describe(frame: &str) -> Label<'_> {
    let (module, name) =
        frame.split_once('`').map_or((None, frame), |(module, name)| (Some(module), name));
    let name = match name.rsplit_once("+0x") {
        Some((name, offset)) if hex(offset.as_bytes()).is_some() => name,
        _ => name,
    };
    // Some versions of bcc print the address first, and some print Python's `b'name'`.
    let name = without_address(name)
        .filter(|rest| module.is_none() && name.len() - rest.len() > 16)
        .unwrap_or(name);
    let name = name.strip_prefix("b'").and_then(|name| name.strip_suffix('\'')).unwrap_or(name);
    Label::of_symbol(name, module)
}

struct HeldLine {
    text: Vec<u8>,
    number: u64,
}

struct Reader {
    table: TableId,
    stack: PrintedStack,
    frame_indent: usize,
    thread: Option<ThreadId>,
    /// A line that ends in a number and follows no frame. It is a key if a frame comes next, and
    /// else a count.
    held: Option<HeldLine>,
    has_keys_after_frames: bool,
    has_empty_lines: bool,
    is_after_empty_line: bool,
    line_number: u64,
}

impl Reader {
    fn new(table: TableId) -> Self {
        Self {
            table,
            stack: PrintedStack::new(describe),
            frame_indent: 0,
            thread: None,
            held: None,
            has_keys_after_frames: false,
            has_empty_lines: false,
            is_after_empty_line: false,
            line_number: 0,
        }
    }

    fn read(&mut self, line: Line<'_>, place: Position<'_>, out: &mut Builder) -> Result<()> {
        self.line_number += 1;
        let (text, indent) = (line.text.trim_ascii(), indent(line.text));
        if text.is_empty() {
            self.has_empty_lines = true;
            self.is_after_empty_line = true;
            self.stack.end_part();
            return self.settle_held_line(out);
        }
        if is_heading(text) || is_probe(text) || is_histogram(text) || is_bucket(text) {
            self.read_interruption(text, place, out)?;
        } else if let Some((keys, count)) = split_count(text)
            && (indent > 0 || keys.is_empty() && self.is_in_unindented_stack())
        {
            self.read_count(line, keys, count, place, out)?;
        } else if let Some(keys) = bcc_thread(text) {
            self.thread = thread_of(keys.into_iter(), out);
        } else if text == b"--" {
            self.stack.end_kernel_part();
        } else if indent > KEY_INDENT || line.text.starts_with(b"\t") || is_surely_frame(text) {
            self.read_frame(text, indent, out)?;
        } else if indent == KEY_INDENT {
            self.settle_held_line(out)?;
            self.thread = thread_of(text.split_str("  "), out);
        } else {
            read_message(text, place, out);
        }
        self.is_after_empty_line = false;
        Ok(())
    }

    fn is_between_stacks(&self) -> bool {
        self.stack.is_empty() && self.thread.is_none()
    }

    /// Only here can a count have no indent. Elsewhere such a line is the program's own output.
    fn is_in_unindented_stack(&self) -> bool {
        !self.is_between_stacks() && self.frame_indent == 0
    }

    fn drop_stack(&mut self) {
        self.stack.clear();
        self.thread = None;
    }

    /// Reads a line of DTrace's own that cannot be inside a stack.
    fn read_interruption(
        &mut self,
        text: &[u8],
        place: Position<'_>,
        out: &mut Builder,
    ) -> Result<()> {
        self.settle_held_line(out)?;
        if is_histogram(text) {
            let message = "skipped a histogram: only a count or a sum weighs a stack";
            out.lose(LossKind::Malformed, message, place);
        } else if !self.stack.is_empty() && self.frame_indent == FRAME_INDENT {
            out.lose(LossKind::Malformed, "skipped a stack with no count", place);
        }
        self.drop_stack();
        Ok(())
    }

    fn read_count(
        &mut self,
        line: Line<'_>,
        keys: &[u8],
        count: &[u8],
        place: Position<'_>,
        out: &mut Builder,
    ) -> Result<()> {
        let is_between_stacks = self.is_between_stacks();
        self.settle_held_line(out)?;
        let text = line.text.trim_ascii_end();
        if !line.is_ended && self.frame_indent == FRAME_INDENT && text.len() < COUNT_WIDTH {
            let message = "the last count is cut short, and its stack was skipped";
            out.lose(LossKind::Cut, message, place);
            self.drop_stack();
        } else if is_between_stacks {
            self.held = Some(HeldLine { text: text.to_vec(), number: self.line_number });
        } else {
            self.has_keys_after_frames |= !keys.is_empty();
            self.count(keys, count, self.line_number, out)?;
        }
        Ok(())
    }

    fn read_frame(&mut self, text: &[u8], indent: usize, out: &mut Builder) -> Result<()> {
        // Each stack starts with an empty line, unless those have been removed.
        let keys = self.held.take_if(|held| self.has_empty_lines || held.text.len() != COUNT_WIDTH);
        if let Some(keys) = keys {
            self.thread = thread_of(keys.text.split_str("  "), out);
        }
        self.settle_held_line(out)?;
        if self.is_after_empty_line && indent != self.frame_indent {
            // That was indented output of the program.
            self.stack.clear();
        }
        self.frame_indent = indent;
        self.stack.push(text)
    }

    /// No frame has followed the held line, so it is the count of an empty stack, or of none.
    fn settle_held_line(&mut self, out: &mut Builder) -> Result<()> {
        let Some(HeldLine { text, number }) = self.held.take() else { return Ok(()) };
        let (keys, count) = last_word(&text);
        if keys.is_empty() || self.has_keys_after_frames {
            return self.count(keys, count, number, out);
        }
        let message = "skipped a row of an aggregation that has no stacks";
        out.lose(LossKind::Malformed, message, Place::Line(number));
        Ok(())
    }

    fn count(
        &mut self,
        keys: &[u8],
        count: &[u8],
        line_number: u64,
        out: &mut Builder,
    ) -> Result<()> {
        let thread = self.thread.take().or_else(|| thread_of(keys.split_str("  "), out));
        if count.starts_with(b"-") {
            let message = "skipped a stack with a negative value";
            out.lose(LossKind::Malformed, message, Place::Line(line_number));
            self.stack.clear();
            return Ok(());
        }
        let sample = Sample { thread, ..Sample::of(self.stack.take(out)) };
        out.sample(self.table, sample, &[weight(count)?]);
        Ok(())
    }
}

/// A line from the tool itself, or from the program.
fn read_message(text: &[u8], place: Position<'_>, out: &mut Builder) {
    const HARMLESS: [&str; 5] =
        ["description ", " matched ", " has exited", " lowered to ", "integrity protection"];
    if let Some(message) = text.strip_prefix(b"dtrace: ") {
        if HARMLESS.iter().any(|words| message.contains_str(words)) {
            return;
        }
        let loss = if message.contains_str(" drop") {
            "DTrace dropped records; raise `-x aggsize` or `-x bufsize`"
        } else {
            "DTrace reported an error, which can cost samples"
        };
        out.lose(LossKind::Dropped, loss, place);
    } else if text.starts_with(b"WARNING: ") && text.contains_str("stack traces") {
        let message = "bcc could not keep every stack; raise `--stack-storage-size`";
        out.lose(LossKind::Dropped, message, place);
    } else if text.starts_with(b"Tracing off-CPU time") {
        let note = "these are not samples but microseconds off the CPU, from `offcputime`";
        out.note(Topic::Stacks, note);
    }
}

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
            return Err(Error::invalid("there are no counted stacks in it").with_help(
                "aggregate them: `dtrace -n 'profile-997 /pid == $target/ { @[ustack()] = \
                 count(); }'`",
            ));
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
    is_digits(id).then_some([name, id])
}

/// The keys before a count, and the count.
fn split_count(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (keys, count) = last_word(text);
    let is_apart = keys.is_empty() || text.len() >= keys.len() + 2 + count.len();
    (is_apart && is_digits(count.strip_prefix(b"-").unwrap_or(count))).then_some((keys, count))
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
    Label::of_symbol(
        name.strip_prefix("b'").and_then(|name| name.strip_suffix('\'')).unwrap_or(name),
        module,
    )
}

struct Reader {
    table: TableId,
    stack: PrintedStack,
    frame_indent: usize,
    thread: Option<ThreadId>,
    /// A line that ends in a number and follows no frame. It is a key if a frame comes next, and
    /// else a count.
    held: Option<(Vec<u8>, u64)>,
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
            (self.has_empty_lines, self.is_after_empty_line) = (true, true);
            self.stack.end_part();
            return self.settle_held_line(out);
        }
        let is_after_empty_line = std::mem::take(&mut self.is_after_empty_line);
        let is_between_stacks = self.stack.is_empty() && self.thread.is_none();

        if is_heading(text) || is_probe(text) || is_histogram(text) || is_bucket(text) {
            self.settle_held_line(out)?;
            if is_histogram(text) {
                out.lose(
                    LossKind::Malformed,
                    "skipped a histogram: only a count or a sum weighs a stack",
                    place,
                );
            } else if !self.stack.is_empty() && self.frame_indent == FRAME_INDENT {
                out.lose(LossKind::Malformed, "skipped a stack with no count", place);
            }
            self.stack.clear();
            self.thread = None;
        } else if let Some((keys, count)) = split_count(text).filter(|(keys, _)| {
            // The program's own output is not indented.
            indent > 0 || keys.is_empty() && !is_between_stacks && self.frame_indent == 0
        }) {
            self.settle_held_line(out)?;
            let may_be_cut = self.frame_indent == FRAME_INDENT && indent + text.len() < COUNT_WIDTH;
            if !line.is_ended && may_be_cut {
                out.lose(
                    LossKind::Cut,
                    "the last count is cut short, and its stack was skipped",
                    place,
                );
                self.stack.clear();
                self.thread = None;
            } else if is_between_stacks {
                self.held = Some((line.text.trim_ascii_end().to_vec(), self.line_number));
            } else {
                self.has_keys_after_frames |= !keys.is_empty();
                self.count(keys, count, self.line_number, out)?;
            }
        } else if let Some(keys) = bcc_thread(text) {
            self.thread = thread_of(keys.into_iter(), out);
        } else if text == b"--" {
            self.stack.end_kernel_part();
        } else if indent > KEY_INDENT || line.text.starts_with(b"\t") || is_surely_frame(text) {
            // Each stack starts with an empty line, unless those have been removed.
            if let Some((keys, _)) =
                self.held.take_if(|(held, _)| self.has_empty_lines || held.len() != COUNT_WIDTH)
            {
                self.thread = thread_of(keys.split_str("  "), out);
            }
            self.settle_held_line(out)?;
            if is_after_empty_line && indent != self.frame_indent {
                // That was indented output of the program.
                self.stack.clear();
            }
            self.frame_indent = indent;
            self.stack.push(text)?;
        } else if indent == KEY_INDENT {
            self.settle_held_line(out)?;
            self.thread = thread_of(text.split_str("  "), out);
        } else {
            read_message(text, place, out);
        }
        Ok(())
    }

    fn settle_held_line(&mut self, out: &mut Builder) -> Result<()> {
        let Some((line, number)) = self.held.take() else { return Ok(()) };
        let (keys, count) = last_word(&line);
        if keys.is_empty() || self.has_keys_after_frames {
            return self.count(keys, count, number, out);
        }
        out.lose(
            LossKind::Malformed,
            "skipped a row of an aggregation that has no stacks",
            Place::Line(number),
        );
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
            out.lose(
                LossKind::Malformed,
                "skipped a stack with a negative value",
                Place::Line(line_number),
            );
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
        let loss = match message.contains_str(" drop") {
            true => "DTrace dropped records; raise `-x aggsize` or `-x bufsize`",
            false => "DTrace reported an error, which can cost samples",
        };
        out.lose(LossKind::Dropped, loss, place);
    } else if text.starts_with(b"WARNING: ") && text.contains_str("stack traces") {
        out.lose(
            LossKind::Dropped,
            "bcc could not keep every stack; raise `--stack-storage-size`",
            place,
        );
    } else if text.starts_with(b"Tracing off-CPU time") {
        out.note(
            Topic::Stacks,
            "these are not samples but microseconds off the CPU, from `offcputime`",
        );
    }
}

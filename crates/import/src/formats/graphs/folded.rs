//! Folded (collapsed) stacks, from `stackcollapse-*.pl`, inferno, async-profiler, py-spy and many
//! more.
//!
//! ```text
//! main;parse;read_line 12
//! ```
//!
//! The weight is the last word, so a frame may end in a number. A file is differential (`STACK
//! BEFORE AFTER`) only if every line ends in two numbers.

mod line;
mod splitter;
mod two_columns;
mod weight;

use bstr::ByteSlice;
use jitlens_model::{Builder, Error, Metric, Result, Sample, TableId, Topic};
use memchr::memchr_iter;

use crate::input::is_text;
use crate::scan::blocks::{Block, after_last_line, read_blocks};
use crate::scan::json::starts_with_document;
use crate::scan::lines::{last_word, lines};
use crate::{Confidence, Importer, Input};
use line::{describe, is_data};
use splitter::Splitter;
use weight::{Commas, Fault, Weight, is_number};

pub(crate) struct Folded;

impl Importer for Folded {
    fn name(&self) -> &'static str {
        "folded"
    }

    fn title(&self) -> &'static str {
        "folded stacks"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if !is_text(head) || starts_with_document(head) {
            return Confidence::No;
        }
        // Lines that are not a bare number, those that are stacks, and those of several frames.
        let (mut total, mut stacks, mut nested) = (0, 0, 0);
        for line in whole_lines(head).take(1000) {
            let (stack, weight) = last_word(line);
            let has_callers = stack.find_byte(b';').is_some();
            let is_row_of_table = !has_callers && stack.trim_ascii().contains_str("   ");
            let is_stack = is_number(weight) && !stack.is_empty() && !is_row_of_table;
            total += usize::from(!(is_number(weight) && stack.is_empty()));
            stacks += usize::from(is_stack);
            nested += usize::from(is_stack && has_callers);
        }
        // A stack can be longer than all that is looked at.
        let is_one_long_stack = total == 0 && memchr_iter(b';', head).nth(100).is_some();
        if nested > 0 && stacks * 2 >= total {
            return Confidence::Plausible;
        }
        Confidence::Maybe.when(stacks * 2 > total || is_one_long_stack)
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let head = input.head(0)?;
        let commas = Commas::used_in(whole_lines(&head).map(|line| last_word(line).1));
        if whole_lines(&head).all(|line| two_columns::allows(line, commas)) {
            two_columns::read(input, out, commas)?;
        } else {
            read_one_column(input, out, commas)?;
        }
        if out.profile().stacks.is_empty() {
            return Err(Error::invalid("there are no stacks in it")
                .with_help("each line of folded stacks is `root;caller;leaf WEIGHT`"));
        }
        note_sentences(out);
        Ok(())
    }
}

/// A title or a program's output that ends in a number, such as `Exit code 137`, is also a valid
/// stack of one frame.
fn note_sentences(out: &mut Builder) {
    let profile = out.profile();
    let mut has_callees = profile.stacks.map(|_| false);
    for parent in profile.stacks.values().filter_map(|stack| stack.parent) {
        has_callees[parent] = true;
    }
    if !has_callees.values().any(|&has| has) {
        return;
    }
    let lone =
        profile.stacks.iter().filter(|&(id, stack)| stack.parent.is_none() && !has_callees[id]);
    let sentence =
        lone.map(|(_, stack)| profile.spelling(stack.frame)).find(|name| is_sentence(name));
    if let Some(text) = sentence {
        let note = format!(
            "`{text}` is counted as a stack; if it is a title or a program's output, start its \
             line with `# `"
        );
        out.note(Topic::Stacks, note);
    }
}

fn is_sentence(name: &str) -> bool {
    name.contains(' ') && !name.starts_with(['[', '(', '<']) && !name.contains("::")
}

/// The data lines of a head, less a last one that is only cut by the head's end.
fn whole_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(head)
        .filter(|line| line.is_ended || is_number(last_word(line.text).1))
        .map(|line| line.text)
        .filter(|line| is_data(line))
}

/// What one thread has parsed of its block.
#[derive(Default)]
struct Parser {
    splitter: Splitter,
    /// One for each stack in the splitter.
    weights: Vec<Weight>,
    bad_lines: Vec<BadLine>,
}

struct BadLine {
    fault: Fault,
    start: usize,
    is_ended: bool,
}

impl Parser {
    fn parse(&mut self, block: &Block, commas: Commas) {
        let mut previous: &[u8] = &[];
        for line in block.lines().filter(|line| is_data(line.text)) {
            let (stack, word) = last_word(line.text);
            match commas.weight(word) {
                Ok(weight) => {
                    self.splitter.push(stack, previous);
                    self.weights.push(weight);
                    previous = stack;
                }
                Err(fault) => {
                    self.bad_lines.push(BadLine {
                        fault,
                        start: line.start,
                        is_ended: line.is_ended,
                    });
                }
            }
        }
    }

    fn merge(&mut self, block: &Block, table: TableId, out: &mut Builder) -> Result<()> {
        for line in self.bad_lines.drain(..) {
            line.fault.report(line.is_ended, block.at(line.start), out)?;
        }
        for (digits, decimals) in self.weights.drain(..) {
            let stack = self.splitter.stacks.replay(out, describe)?;
            let weight = out.scaled(table, 0, digits, decimals);
            out.sample(table, Sample::of(stack), &[weight]);
        }
        Ok(())
    }
}

fn read_one_column(input: &mut Input<'_>, out: &mut Builder, commas: Commas) -> Result<()> {
    let table = out.table([Metric::samples()]);
    read_blocks(
        input,
        out,
        after_last_line,
        |parser: &mut Parser, block| parser.parse(block, commas),
        |parser, block, out| parser.merge(block, table, out),
    )
}

//! Folded (collapsed) stacks, from `stackcollapse-*.pl`, inferno, async-profiler, py-spy and many
//! more.
//!
//! ```text
//! main;parse;read_line 12
//! ```
//!
//! The weight is the last word, so a frame may end in a number. A file is differential (`STACK
//! BEFORE AFTER`) only if every line ends in two numbers.

mod splitter;
mod weight;

use bstr::ByteSlice;
use indexmap::IndexMap;
use jitlens_model::{Basis, Builder, Error, FrameId, Metric, Result, Sample, Topic, Unit};
use jitlens_vm::labels::Labelling;
use memchr::memchr_iter;

use crate::input::is_text;
use crate::scan::blocks::{Block, after_last_line, read_blocks, read_lines};
use crate::scan::lines::{Line, last_word, lines};
use crate::{Confidence, Importer, Input};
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
        if !is_text(head) {
            return Confidence::No;
        }
        let (mut total, mut stacks, mut nested) = (0, 0, 0);
        for line in whole_lines(head).take(1000) {
            let (stack, weight) = last_word(line);
            let is_stack = is_number(weight) && !stack.is_empty();
            let has_callers = stack.find_byte(b';').is_some();
            total += usize::from(!(is_number(weight) && stack.is_empty()));
            stacks += usize::from(is_stack);
            nested += usize::from(is_stack && has_callers);
        }
        // A stack can be longer than all that is looked at.
        let is_one_long_stack = total == 0 && memchr_iter(b';', head).nth(100).is_some();
        match () {
            () if nested > 0 && stacks * 2 >= total => Confidence::Plausible,
            () => Confidence::Maybe.when(stacks * 2 > total || is_one_long_stack),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let head = input.head(0)?;
        let commas = Commas::used_in(whole_lines(&head).map(|line| last_word(line).1));
        let may_be_differential = whole_lines(&head).all(|line| match last_word(line) {
            (rest, after) if is_number(after) => split_before(rest, commas).is_some(),
            _ => true,
        });
        if may_be_differential {
            read_two_columns(input, out, commas)
        } else {
            read_one_column(input, out, commas)
        }?;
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
    profile
        .stacks
        .values()
        .filter_map(|stack| stack.parent)
        .for_each(|parent| has_callees[parent] = true);
    let lone =
        profile.stacks.iter().filter(|&(id, stack)| stack.parent.is_none() && !has_callees[id]);
    let is_sentence = |name: &&str| {
        name.contains(' ') && !name.starts_with(['[', '(', '<']) && !name.contains("::")
    };
    let sentence = lone.map(|(_, stack)| profile.spelling(stack.frame)).find(is_sentence);
    if let Some(text) = sentence.filter(|_| has_callees.values().any(|&has| has)) {
        let note = format!(
            "`{text}` is counted as a stack; if it is a title or a program's output, start its \
             line with `# `"
        );
        out.note(Topic::Stacks, note);
    }
}

fn is_data(line: &[u8]) -> bool {
    !(line.trim_ascii().is_empty() || line.starts_with(b"# ") || line == b"#")
}

/// The data lines of a head, less a last one that is only cut by the head's end.
fn whole_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_whole = |line: &Line<'_>| line.is_ended || is_number(last_word(line.text).1);
    lines(head).filter(is_whole).map(|line| line.text).filter(|line| is_data(line))
}

fn describe(text: &[u8], out: &mut Builder) -> FrameId {
    out.spelled_frame(&text.to_str_lossy())
}

#[derive(Default)]
struct Parser {
    splitter: Splitter,
    weights: Vec<Weight>,
    /// With the start of the line, and whether it had a line end.
    faults: Vec<(Fault, usize, bool)>,
}

fn read_one_column(input: &mut Input<'_>, out: &mut Builder, commas: Commas) -> Result<()> {
    let table = out.table([Metric::samples()]);
    let parse = |parser: &mut Parser, block: &Block| {
        let mut previous: &[u8] = &[];
        for line in block.lines().filter(|line| is_data(line.text)) {
            let (stack, word) = last_word(line.text);
            match commas.weight(word) {
                Ok(weight) => {
                    parser.splitter.push(stack, previous);
                    parser.weights.push(weight);
                    previous = stack;
                }
                Err(fault) => parser.faults.push((fault, line.start, line.is_ended)),
            }
        }
    };
    read_blocks(input, out, after_last_line, parse, |parser, block, out| {
        for (fault, start, is_ended) in parser.faults.drain(..) {
            fault.report(is_ended, block.at(start), out)?;
        }
        for (weight, decimals) in parser.weights.drain(..) {
            let stack = parser.splitter.stacks.replay(out, describe)?;
            let weight = out.scaled(table, 0, weight, decimals);
            out.sample(table, Sample::of(stack), &[weight]);
        }
        Ok(())
    })
}

/// Splits `STACK BEFORE`.
fn split_before(text: &[u8], commas: Commas) -> Option<(&[u8], Weight)> {
    let (stack, word) = last_word(text);
    commas.weight(word).ok().filter(|_| !stack.is_empty()).map(|before| (stack, before))
}

/// Keeps each distinct line until the end of the file has shown which kind it is.
fn read_two_columns(input: &mut Input<'_>, out: &mut Builder, commas: Commas) -> Result<()> {
    let mut repeats = IndexMap::<(Vec<u8>, Weight), u64, foldhash::fast::RandomState>::default();
    read_lines(input, out, |line, place, out| {
        if is_data(line.text) {
            let (text, word) = last_word(line.text);
            match commas.weight(word) {
                Ok(weight) => *repeats.entry((text.to_vec(), weight)).or_default() += 1,
                Err(fault) => fault.report(line.is_ended, place, out)?,
            }
        }
        Ok(())
    })?;

    let is_differential = repeats.keys().all(|(text, _)| split_before(text, commas).is_some());
    let names: &[&str] =
        if is_differential { &["after", "before", "samples"] } else { &["samples"] };
    let table = out.table(names.iter().map(|&name| Metric::new(name, Unit::Count, Basis::Sampled)));
    if is_differential {
        out.note(
            Topic::Stacks,
            "every line ends in two numbers, so they are read as the metrics `before` and `after`",
        );
    }
    for ((text, last), count) in &repeats {
        let (text, before) =
            split_before(text, commas).filter(|_| is_differential).unwrap_or((text, *last));
        let frames: Vec<_> = text
            .split_str(";")
            .filter(|_| !text.is_empty())
            .map(|text| describe(text, out))
            .collect();
        let sample = Sample::of(out.stack_of(frames));
        let scale = |(column, &(weight, decimals)): (usize, &Weight)| {
            out.scaled(table, column, weight, decimals)
        };
        let weights: Vec<_> =
            [*last, before, *last][..names.len()].iter().enumerate().map(scale).collect();
        (0..*count).for_each(|_| out.sample(table, sample, &weights));
    }
    Ok(())
}

//! Files that may be differential, `STACK BEFORE AFTER`, as `difffolded.pl` writes them.
//!
//! A single line with one number shows that the others' leaves only end in a number. So each
//! distinct line is kept until the end of the file has shown which kind it is.

use bstr::ByteSlice;
use indexmap::IndexMap;
use jitlens_model::{Basis, Builder, Metric, Result, Sample, TableId, Topic, Unit};

use super::line::{describe, is_data};
use super::weight::{Commas, Weight, is_number};
use crate::Input;
use crate::scan::blocks::read_lines;
use crate::scan::lines::last_word;

/// How often each line occurs, by its text before the last number, and that number.
type Repeats = IndexMap<(Vec<u8>, Weight), u64, foldhash::fast::RandomState>;

/// Whether a differential file could have this line. One with no weight at all tells nothing.
pub(super) fn allows(line: &[u8], commas: Commas) -> bool {
    let (rest, last) = last_word(line);
    !is_number(last) || split_before(rest, commas).is_some()
}

/// Splits `STACK BEFORE`.
fn split_before(text: &[u8], commas: Commas) -> Option<(&[u8], Weight)> {
    let (stack, word) = last_word(text);
    if stack.is_empty() {
        return None;
    }
    Some((stack, commas.weight(word).ok()?))
}

pub(super) fn read(input: &mut Input<'_>, out: &mut Builder, commas: Commas) -> Result<()> {
    let mut repeats = Repeats::default();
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

    let splits: Option<Vec<_>> =
        repeats.keys().map(|(text, _)| split_before(text, commas)).collect();
    let Some(splits) = splits else {
        let table = out.table([count_of("samples")]);
        for ((stack, weight), &count) in &repeats {
            add(stack, &[*weight], count, table, out);
        }
        return Ok(());
    };
    let table = out.table(["after", "before", "samples"].map(count_of));
    let note =
        "every line ends in two numbers, so they are read as the metrics `before` and `after`";
    out.note(Topic::Stacks, note);
    for ((stack, before), (&(_, after), &count)) in splits.into_iter().zip(&repeats) {
        add(stack, &[after, before, after], count, table, out);
    }
    Ok(())
}

fn count_of(name: &str) -> Metric {
    Metric::new(name, Unit::Count, Basis::Sampled)
}

/// Adds a line's sample `count` times.
fn add(stack: &[u8], weights: &[Weight], count: u64, table: TableId, out: &mut Builder) {
    let mut frames = Vec::new();
    if !stack.is_empty() {
        frames.extend(stack.split_str(";").map(|frame| describe(frame, out)));
    }
    let sample = Sample::of(out.stack_of(frames));
    let mut scaled = Vec::with_capacity(weights.len());
    for (column, &(digits, decimals)) in weights.iter().enumerate() {
        scaled.push(out.scaled(table, column, digits, decimals));
    }
    for _ in 0..count {
        out.sample(table, sample, &scaled);
    }
}

//! Tells whether a setting changed what a command prints.
//!
//! Only what all plain runs have in common is compared. Durations and times of day are blanked
//! first: `BUILD SUCCESSFUL in 3s` can be the same in every plain run, and the better a setting,
//! the surer it is to change that line.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::words::plural;

/// What follows these many lines or bytes is compared as a whole.
const MOST_LINES: usize = 50_000;
const MOST_BYTES: usize = 4 << 20;
/// A longer line counts as several.
const LONGEST_LINE: u64 = 1 << 20;
const LONGEST_QUOTE: usize = 100;
const STREAMS: [&str; 2] = ["standard output", "standard error"];

static TIMES: LazyLock<Regex> = LazyLock::new(|| {
    let duration = r" *\b\d[\d.,:m]* ?(?:[nmu]?s|\xc2\xb5s|secs?|(?:milli)?seconds?|min)\b";
    let time_of_day = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?";
    Regex::new(&format!("(?-u){duration}|{time_of_day}")).expect("the pattern is valid")
});

type Line = Vec<u8>;

/// What one run printed.
#[derive(Clone, Default)]
pub struct Output([Stream; 2]);

#[derive(Clone, Default, PartialEq)]
struct Stream {
    lines: Vec<Line>,
    hash_of_rest: u64,
}

impl Output {
    /// A line that has one of the `notices` is passed over.
    pub fn read(stdout: impl Read, stderr: impl Read, notices: &[String]) -> io::Result<Self> {
        Ok(Self([Stream::read(stdout, notices)?, Stream::read(stderr, notices)?]))
    }
}

impl Stream {
    fn read(from: impl Read, notices: &[String]) -> io::Result<Self> {
        let mut from = BufReader::new(from);
        let (mut lines, mut bytes, mut line) = (Vec::new(), 0, Vec::new());
        while lines.len() < MOST_LINES && bytes < MOST_BYTES {
            line.clear();
            if from.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
                break;
            }
            let text = String::from_utf8_lossy(&line);
            if !notices.iter().any(|notice| text.contains(notice)) {
                let blanked = TIMES.replace_all(&line, b" <time>").into_owned();
                bytes += blanked.len();
                lines.push(blanked);
            }
        }
        let mut hasher = DefaultHasher::new();
        while let chunk @ [_, ..] = from.fill_buf()? {
            hasher.write(chunk);
            let length = chunk.len();
            from.consume(length);
        }
        Ok(Self { lines, hash_of_rest: hasher.finish() })
    }
}

/// What all plain runs so far have printed.
#[derive(Clone)]
pub(super) struct Steady([SteadyStream; 2]);

#[derive(Clone)]
struct SteadyStream {
    first: Stream,
    /// The lines of the first run that every other had too, in any order.
    common: Vec<Line>,
    has_same_length: bool,
    has_same_lines: bool,
    has_same_rest: bool,
}

impl Steady {
    pub(super) fn new(first: Output) -> Self {
        Self(first.0.map(SteadyStream::new))
    }

    pub(super) fn add(&mut self, plain: &Output) {
        for (steady, stream) in self.0.iter_mut().zip(&plain.0) {
            steady.common = divide(&steady.common, &stream.lines).shared;
            steady.has_same_length &= stream.lines.len() == steady.first.lines.len();
            steady.has_same_lines &= stream.lines == steady.first.lines;
            steady.has_same_rest &= stream.hash_of_rest == steady.first.hash_of_rest;
        }
    }

    /// How `output` differs from what was steady.
    pub(super) fn change(&self, output: &Output) -> Option<String> {
        for ((steady, stream), name) in self.0.iter().zip(&output.0).zip(STREAMS) {
            if let Some(change) = steady.change(stream) {
                return Some(format!("its {name} {change}"));
            }
        }
        None
    }

    /// Says what could not be compared.
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (steady, name) in self.0.iter().zip(STREAMS) {
            let unsteady = divide(&steady.first.lines, &steady.common).missing;
            if let Some(example) = unsteady.first() {
                notes.push(format!(
                    "Of {} of {name}, {} differed between plain runs and could not be compared, \
                     such as {}.",
                    plural(steady.first.lines.len() as u64, "line"),
                    unsteady.len(),
                    quote(example)
                ));
            }
            if !steady.has_same_rest {
                notes.push(format!(
                    "The {name} is long and not steady, so only its start was compared."
                ));
            }
        }
        notes
    }
}

impl SteadyStream {
    fn new(first: Stream) -> Self {
        let common = first.lines.clone();
        Self { first, common, has_same_length: true, has_same_lines: true, has_same_rest: true }
    }

    fn change(&self, stream: &Stream) -> Option<String> {
        if let Some(line) = divide(&self.common, &stream.lines).missing.first() {
            return Some(format!("lacks the line {}", quote(line)));
        }
        let (length, expected) = (stream.lines.len(), self.first.lines.len());
        if self.has_same_length && length != expected {
            let lines = plural(length as u64, "line");
            return Some(match divide(&stream.lines, &self.first.lines).missing.first() {
                Some(new) => format!("has {lines}, not {expected}, with {}", quote(new)),
                None => format!("has {lines}, not {expected}"),
            });
        }
        if self.has_same_lines && stream.lines != self.first.lines {
            return Some("has its lines in another order".to_owned());
        }
        if self.has_same_rest && stream.hash_of_rest != self.first.hash_of_rest {
            return Some("differs towards its end".to_owned());
        }
        None
    }
}

#[derive(Default)]
struct Divided {
    shared: Vec<Line>,
    missing: Vec<Line>,
}

/// Divides `lines` by whether `others` has them. Each of the others stands for just one.
fn divide(lines: &[Line], others: &[Line]) -> Divided {
    let mut counts = HashMap::<&Line, usize>::new();
    for line in others {
        *counts.entry(line).or_default() += 1;
    }
    let mut divided = Divided::default();
    for line in lines {
        match counts.get_mut(line) {
            Some(count) if *count > 0 => {
                *count -= 1;
                divided.shared.push(line.clone());
            }
            _ => divided.missing.push(line.clone()),
        }
    }
    divided
}

fn quote(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line);
    let start: String = text.trim().chars().take(LONGEST_QUOTE).collect();
    format!("`{start}{}`", if start.len() < text.trim().len() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(text: &str) -> Output {
        Output::read(text.as_bytes(), io::empty(), &["Picked up".to_owned()]).unwrap()
    }

    fn change(plain: &[&str], tuned: &str) -> Option<String> {
        let mut steady = Steady::new(output(plain[0]));
        for text in plain {
            steady.add(&output(text));
        }
        steady.change(&output(tuned))
    }

    #[test]
    fn a_result_is_compared_beside_lines_that_always_differ() {
        let plain = ["pid 17\nsum 42\n", "pid 18\nsum 42\n"];
        assert_eq!(change(&plain, "pid 19\nsum 42\n"), None);
        let lacks = "its standard output lacks the line `sum 42`";
        assert_eq!(change(&plain, "pid 19\nsum 43\n").unwrap(), lacks);
        assert!(change(&plain, "pid 19\nsum 42\nwarning\n").unwrap().contains("3 lines, not 2"));
    }

    #[test]
    fn times_and_notices_are_no_change_but_a_result_on_the_same_line_is() {
        let plain = ["sum 42 in  1.5 s at 2031-01-02T09:15:00Z, real 1m3.5s\n"];
        let faster = "Picked up X\nsum 42 in 900ms at 2031-01-02T09:16:07Z, real 0m9.1s\n";
        assert_eq!(change(&plain, faster), None);
        assert!(change(&plain, &faster.replace("42", "41")).is_some());
        assert!(change(&["12:34 error, 3 sheep\n"], "12:35 error, 3 sheep\n").is_some());
        assert!(change(&["3 sheep\n"], "4 sheep\n").is_some());
    }

    #[test]
    fn order_counts_only_where_it_was_steady() {
        assert!(change(&["a\nb\n", "a\nb\n"], "b\na\n").unwrap().contains("order"));
        assert_eq!(change(&["a\nb\nc\n", "b\na\nc\n"], "c\nb\na\n"), None);
        assert!(change(&["a\na\nb\n", "b\na\na\n"], "a\nb\nb\n").is_some());
    }

    #[test]
    fn a_change_at_the_end_of_a_long_output_is_seen() {
        let start = "x\n".repeat(MOST_LINES + 10_000);
        let plain = format!("{start}1\n");
        assert_eq!(change(&[&plain], &format!("Picked up X\n{plain}")), None);
        assert!(change(&[&plain], &format!("{start}2\n")).is_some());
    }
}

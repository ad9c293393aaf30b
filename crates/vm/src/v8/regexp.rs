//! Finds the regular expressions that can backtrack exponentially.

use std::iter::Peekable;
use std::str::Chars;

/// What is known of one alternative of a group, so far.
#[derive(Clone, Copy, Default)]
struct Alternative {
    /// The parts that must match something.
    required: u32,
    /// Of those, the ones that repeat without limit.
    required_runs: u32,
    optional_runs: u32,
}

impl Alternative {
    /// Whether it can match a run of any length with one part, and nothing else.
    fn is_run(self) -> bool {
        match self.required {
            0 => self.optional_runs > 0,
            1 => self.required_runs == 1,
            _ => false,
        }
    }
}

#[derive(Default)]
struct Group {
    current: Alternative,
    /// An earlier alternative is a run.
    has_run: bool,
    is_lookaround: bool,
}

struct Quantifier {
    is_optional: bool,
    is_unbounded: bool,
}

/// Whether the pattern repeats a group that is itself only a repetition, as `(\w+\s?)+` does. Such
/// a pattern can split a text in exponentially many ways, and tries them all before it fails.
/// Other ambiguities, such as alternatives that overlap, are not found.
pub fn has_nested_repetition(pattern: &str) -> bool {
    let mut outer = Vec::new();
    let mut group = Group::default();
    let mut text = pattern.chars().peekable();
    while let Some(character) = text.next() {
        let mut is_run = false;
        match character {
            '(' => {
                let is_lookaround = read_group_start(&mut text);
                let inner = Group { is_lookaround, ..Group::default() };
                outer.push(std::mem::replace(&mut group, inner));
                continue;
            }
            '|' => {
                group.has_run |= std::mem::take(&mut group.current).is_run();
                continue;
            }
            ')' => {
                let inner = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                is_run = !inner.is_lookaround && (inner.has_run || inner.current.is_run());
            }
            '[' => skip_class(&mut text),
            '\\' => drop(text.next()),
            _ => {}
        }
        let quantifier = read_quantifier(&mut text);
        if is_run && quantifier.is_unbounded {
            return true;
        }
        let is_run = u32::from(is_run || quantifier.is_unbounded);
        if quantifier.is_optional {
            group.current.optional_runs += is_run;
        } else {
            group.current.required += 1;
            group.current.required_runs += is_run;
        }
    }
    false
}

/// Reads `?:`, `?<name>` and the like. Returns whether the group is a lookaround.
fn read_group_start(text: &mut Peekable<Chars<'_>>) -> bool {
    if text.next_if_eq(&'?').is_none() {
        return false;
    }
    text.next_if_eq(&'<');
    if text.next_if(|&it| it == '=' || it == '!').is_some() {
        return true;
    }
    text.find(|&it| it == ':' || it == '>');
    false
}

fn skip_class(text: &mut Peekable<Chars<'_>>) {
    while let Some(character) = text.next() {
        match character {
            ']' => return,
            '\\' => drop(text.next()),
            _ => {}
        }
    }
}

fn read_quantifier(text: &mut Peekable<Chars<'_>>) -> Quantifier {
    let (is_optional, is_unbounded) = match text.next_if(|it| "?*+{".contains(*it)) {
        None => return Quantifier { is_optional: false, is_unbounded: false },
        Some('?') => (true, false),
        Some('*') => (true, true),
        Some('+') => (false, true),
        Some(_) => {
            let bounds: String = text.take_while(|&it| it != '}').collect();
            (bounds.starts_with('0'), bounds.ends_with(','))
        }
    };
    // A lazy repetition backtracks as much.
    text.next_if_eq(&'?');
    Quantifier { is_optional, is_unbounded }
}

#[cfg(test)]
mod tests {
    use super::has_nested_repetition;

    #[test]
    fn a_repeated_run_is_ambiguous_unless_something_must_part_the_runs() {
        for pattern in [r"^(\w+\s?)+$", "(?:a*)*b", r"(x|[\]a]+){2,}", r"((?<n>\d+),?)*;"] {
            assert!(has_nested_repetition(pattern), "{pattern}");
        }
        for pattern in [r"^\w+(?:\s\w+)*\s?$", r"(\d+\.)+", r"\(a+\)+", "[(a+)+]", "(a+)?", ")+("] {
            assert!(!has_nested_repetition(pattern), "{pattern}");
        }
    }
}

//! Matches functions across files that spell them differently, and across runs of one program.

use std::hash::Hash;

use indexmap::IndexMap;
use jitlens_vm::key::FunctionKey;

/// Functions of two lists that are the same, as indices into the lists. One side is empty if it has
/// no such function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Match {
    pub left: Vec<usize>,
    pub right: Vec<usize>,
}

impl Match {
    /// Whether it lumps together functions that could not be told apart, such as overloads against
    /// a bare name.
    pub fn is_ambiguous(&self) -> bool {
        self.left.len() > 1 || self.right.len() > 1
    }

    pub fn is_on_both_sides(&self) -> bool {
        !self.left.is_empty() && !self.right.is_empty()
    }

    fn is_one_to_one(&self) -> bool {
        self.left.len() == 1 && self.right.len() == 1
    }
}

/// Puts every index in exactly one match.
///
/// Whole keys match first. Then line, file and signature are dropped in turn, and a match is taken
/// only if it is unique on both sides. What shares a path after that is one group. Last, the
/// numbers of lambdas and proxies are dropped.
pub fn match_functions(left: &[FunctionKey], right: &[FunctionKey]) -> Vec<Match> {
    let open = Match { left: (0..left.len()).collect(), right: (0..right.len()).collect() };
    let mut matcher = Matcher { left, right, open, found: Vec::new() };
    matcher.take(|key| key, Match::is_on_both_sides);
    matcher.take(|key| (&key.path, &key.signature, &key.file), Match::is_one_to_one);
    matcher.take(|key| (&key.path, &key.signature, key.file_if_nameless()), Match::is_one_to_one);
    matcher.take(|key| (&key.path, key.file_if_nameless()), Match::is_on_both_sides);
    matcher.take(|key| (key.unnumbered_path(), key.file_if_nameless()), Match::is_on_both_sides);
    matcher.take(|key| key, |_| true);
    matcher.found
}

struct Matcher<'a> {
    left: &'a [FunctionKey],
    right: &'a [FunctionKey],
    /// The indices that are in no match yet.
    open: Match,
    found: Vec<Match>,
}

impl<'a> Matcher<'a> {
    /// Groups the open keys by a `part` of each, and makes a match of every group that is accepted.
    fn take<K: Hash + Eq>(
        &mut self,
        part: impl Fn(&'a FunctionKey) -> K,
        accept: impl Fn(&Match) -> bool,
    ) {
        let mut alike = IndexMap::<K, Match, foldhash::fast::RandomState>::default();
        alike.reserve(self.open.left.len().max(self.open.right.len()));
        for index in self.open.left.drain(..) {
            alike.entry(part(&self.left[index])).or_default().left.push(index);
        }
        for index in self.open.right.drain(..) {
            alike.entry(part(&self.right[index])).or_default().right.push(index);
        }
        for mut candidate in alike.into_values() {
            if accept(&candidate) {
                self.found.push(candidate);
            } else {
                self.open.left.append(&mut candidate.left);
                self.open.right.append(&mut candidate.right);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use jitlens_model::{FunctionKind, Symbol};

    fn matches(left: &[&str], right: &[&str]) -> Vec<(Vec<usize>, Vec<usize>)> {
        let keys = |names: &[&str]| {
            Vec::from_iter(
                names.iter().map(|name| FunctionKey::new(Symbol::new(name, FunctionKind::Managed))),
            )
        };
        match_functions(&keys(left), &keys(right))
            .into_iter()
            .map(|found| (found.left, found.right))
            .collect()
    }

    #[test]
    fn overloads_against_a_bare_name_are_one_group() {
        assert_eq!(
            matches(&["int a.B.f(int)", "int a.B.f(long)"], &["a/B.f"]),
            [(vec![0, 1], vec![0])]
        );
    }

    #[test]
    fn a_lambdas_number_is_kept_while_it_finds_a_match() {
        let before = ["A$$Lambda$1/0x00007f00a000.run", "A$$Lambda$2/0x00007f00b000.run"];
        let after = ["A$$Lambda$2/0x00007fffc000.run", "A$$Lambda$7/0x00007fffd000.run"];
        assert_eq!(matches(&before, &after), [(vec![1], vec![0]), (vec![0], vec![1])]);
    }

    #[test]
    fn a_function_on_one_side_stands_alone() {
        assert_eq!(matches(&["old"], &["new"]), [(vec![0], vec![]), (vec![], vec![0])]);
    }
}

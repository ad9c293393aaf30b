//! Takes out of a program's output what a JVM prints only because it is recorded.
//!
//! ```text
//! Picked up JAVA_TOOL_OPTIONS: OURS          is dropped
//! Picked up JAVA_TOOL_OPTIONS: OURS -Xmx1g   becomes the line that the user always sees
//! ```

use std::borrow::Cow;

use jitlens_vm::launch::recipes;
use regex::bytes::{Captures, Regex};

use crate::kit::Kit;

/// How all noise begins.
const OPENINGS: [&str; 4] =
    ["Picked up J", "NOTE: Picked up J", "Started recording ", "[jfr,startup"];
/// Ant puts `[java]` before each line of a fork.
const NOTICE: &str = r"(?m-u)((?:^ *\[\w+\] )?(?:NOTE: )?Picked up (?:JAVA_TOOL|JDK_JAVA)_OPTIONS: )([^\r\n]*)(\r?\n)";

pub(super) struct Filter {
    kit: Kit,
    opening: Regex,
    notice: Regex,
    greetings: Vec<Regex>,
}

impl Filter {
    pub(super) fn new(kit: &Kit) -> Self {
        let patterns = recipes().into_iter().flat_map(|recipe| &recipe.noise);
        Self {
            kit: kit.clone(),
            opening: compile(&OPENINGS.map(regex::escape).join("|")),
            notice: compile(NOTICE),
            greetings: patterns.map(|pattern| compile(&format!("(?-u){pattern}"))).collect(),
        }
    }

    /// Whether `bytes` may end within noise, whose rest is worth a short wait.
    pub(super) fn may_be_cut(&self, bytes: &[u8]) -> bool {
        self.opening.is_match(bytes) || OPENINGS.iter().any(|opening| ends_within(bytes, opening))
    }

    pub(super) fn clean<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if !self.opening.is_match(bytes) {
            return Cow::Borrowed(bytes);
        }
        let mut clean = self
            .notice
            .replace_all(bytes, |line: &Captures<'_>| self.users_line(line))
            .into_owned();
        for greeting in &self.greetings {
            clean = greeting.replace_all(&clean, b"").into_owned();
        }
        Cow::Owned(clean)
    }

    fn users_line(&self, line: &Captures<'_>) -> Vec<u8> {
        let value = String::from_utf8_lossy(&line[2]);
        let users = self.kit.users_value(&value);
        if users == value {
            line[0].to_vec()
        } else if users.is_empty() {
            Vec::new()
        } else {
            [&line[1], users.as_bytes(), &line[3]].concat()
        }
    }
}

fn ends_within(bytes: &[u8], opening: &str) -> bool {
    // One or two letters would hold up too many prompts.
    (3..opening.len()).any(|length| bytes.ends_with(&opening.as_bytes()[..length]))
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the built-in patterns are valid")
}

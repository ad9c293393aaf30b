//! The inside of a `<task>`: its inlining decisions and its outcome.

use super::names::Names;
use super::record::{Decision, Header, Task, number, stamp};
use super::symbols::{Symbol, Symbols};
use crate::scan::markup::Tag;

/// A method whose bytecode the compiler is going through.
#[derive(Default)]
struct Parse {
    method: Option<u32>,
    /// The latest call in it, which the next decision is about.
    call: Option<u32>,
}

/// A task whose `<task_done>` has not come yet.
pub(super) struct OpenTask {
    task: Task,
    /// The first stands for the time outside any `<parse>`, when late inlining is decided.
    parses: Vec<Parse>,
    has_parsed: bool,
    has_just_failed: bool,
}

impl OpenTask {
    pub(super) fn new(header: Header, first_decision: usize) -> Self {
        let decisions = first_decision..first_decision;
        let task = Task {
            header,
            end: None,
            succeeded: false,
            failure: None,
            free_cache: None,
            hides_inlining: false,
            decisions,
        };
        Self { task, parses: vec![Parse::default()], has_parsed: false, has_just_failed: false }
    }

    #[inline]
    pub(super) fn read<'a>(
        &mut self,
        tag: &Tag<'a>,
        symbols: &mut Symbols<'a>,
        names: &mut Names,
        decisions: &mut Vec<Decision>,
    ) {
        let current = self.parses.len() - 1;
        match tag.name {
            b"type" | b"klass" => {
                let [id, name] = tag.values(["id", "name"]);
                let symbol = if tag.name == b"type" { Symbol::Primitive } else { Symbol::Class };
                symbols.declare(id, symbol(name.unwrap_or_default()));
            }
            b"method" => symbols.declare(tag.value("id"), Symbol::Method(*tag)),
            b"call" => self.parses[current].call = number(tag.value("method")),
            b"parse" => {
                self.has_parsed = true;
                if std::mem::take(&mut self.has_just_failed) {
                    // The compiler starts over, and decides everything again.
                    decisions.truncate(self.task.decisions.start);
                    self.parses.truncate(1);
                }
                self.parses.push(Parse { method: number(tag.value("method")), call: None });
            }
            b"/parse" => self.parses.truncate(current.max(1)),
            b"inline_success" | b"inline_fail" | b"intrinsic" => {
                decisions.extend(self.decision(tag, symbols, names));
            }
            b"failure" => {
                self.task.failure = tag.value("reason").map(|reason| names.keep(reason));
                self.has_just_failed = true;
            }
            b"code_cache" => self.task.free_cache = number(tag.value("free_code_cache")),
            _ => {}
        }
    }

    /// What `tag` decides about the latest call. `None` if the callee cannot be named.
    #[inline]
    fn decision(
        &self,
        tag: &Tag<'_>,
        symbols: &mut Symbols<'_>,
        names: &mut Names,
    ) -> Option<Decision> {
        let parse = self.parses.last()?;
        let callee = symbols.method(parse.call?, names)?;
        // The outermost `<parse>` is of the task's own method, and those inside it are inlined.
        let inlined_caller = match parse.method {
            Some(id) if self.parses.len() > 2 => symbols.method(id, names),
            _ => None,
        };
        let reason = if tag.name == b"intrinsic" { Some(tag.name) } else { tag.value("reason") };
        Some(Decision {
            caller: inlined_caller.unwrap_or(self.task.header.method),
            callee,
            inlined: tag.name != b"inline_fail",
            reason: names.keep(reason.unwrap_or_default()),
        })
    }

    pub(super) fn finish(self, done: &Tag<'_>, decisions: &[Decision]) -> Task {
        let [success, time, inlined] = done.values(["success", "stamp", "inlined_bytes"]);
        let decisions = self.task.decisions.start..decisions.len();
        Task {
            end: stamp(time),
            succeeded: success != Some(b"0"),
            hides_inlining: inlined.is_some() && !self.has_parsed,
            decisions,
            ..self.task
        }
    }
}

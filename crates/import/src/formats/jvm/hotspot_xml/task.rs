//! The inside of a `<task>`: its inlining decisions and its outcome.

use std::ops::Range;

use foldhash::HashMap;
use jitlens_model::Nanos;

use super::names::{Method, Names, Text, replace};
use super::scan::Header;
use super::tag::{Tag, number, stamp};

pub(super) struct Task {
    pub(super) header: Header,
    pub(super) end: Option<Nanos>,
    pub(super) succeeded: bool,
    /// The last of them: C2 tries again inside one task.
    pub(super) failure: Option<Text>,
    pub(super) free_cache: Option<u64>,
    /// A range of the block's decisions.
    pub(super) decisions: Range<usize>,
}

pub(super) struct Decision {
    pub(super) caller: Method,
    pub(super) callee: Method,
    pub(super) inlined: bool,
    pub(super) reason: Text,
}

#[derive(Clone, Copy)]
enum Symbol<'a> {
    Primitive(&'a [u8]),
    Class(&'a [u8]),
    /// Its name is put together only if a decision needs it.
    Method(Tag<'a>),
    Kept(Method),
}

/// The types, classes and methods that a task has declared.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    /// With the number of the declaring task, which is cheaper than emptying the table for each.
    by_id: HashMap<u32, (u32, Symbol<'a>)>,
    task: u32,
}

impl<'a> Symbols<'a> {
    pub(super) fn start_task(&mut self) {
        self.task += 1;
    }

    fn declare(&mut self, id: Option<&[u8]>, symbol: Symbol<'a>) {
        if let Some(id) = number(id) {
            self.by_id.insert(id, (self.task, symbol));
        }
    }

    fn get(&self, id: u32) -> Option<Symbol<'a>> {
        self.by_id.get(&id).filter(|(task, _)| *task == self.task).map(|&(_, symbol)| symbol)
    }

    fn method(&mut self, id: u32, names: &mut Names) -> Option<Method> {
        let tag = match self.get(id)? {
            Symbol::Kept(method) => return Some(method),
            Symbol::Method(tag) => tag,
            _ => return None,
        };
        // What is declared after these is of no use, and `arguments` is left out when there are
        // none.
        let [holder, name, result, arguments] =
            tag.values(["holder", "name", "return", "arguments"]);
        // A method that cannot be named is not looked at twice.
        self.by_id.remove(&id);
        let Symbol::Class(class) = self.get(number(holder)?)? else { return None };
        let name = names.keep_name(class, name?);
        if self.keep_signature(arguments.unwrap_or_default(), result, names).is_none() {
            names.text.truncate(name.end);
        }
        names.methods.push((name.clone(), name.end..names.text.len()));
        self.by_id.insert(id, (self.task, Symbol::Kept(names.methods.len() - 1)));
        Some(names.methods.len() - 1)
    }

    fn keep_signature(
        &self,
        arguments: &[u8],
        result: Option<&[u8]>,
        names: &mut Names,
    ) -> Option<()> {
        /// The most that a class file allows.
        const LONGEST: usize = 65_535;
        let start = names.text.len();
        names.text.push(b'(');
        for argument in
            arguments.split(|&byte| byte == b' ').filter(|argument| !argument.is_empty())
        {
            self.keep_type(Some(argument), names)
                .filter(|()| names.text.len() - start <= LONGEST)?;
        }
        names.text.push(b')');
        self.keep_type(result, names)?;
        replace(&mut names.text[start..], b'.', b'/');
        Some(())
    }

    fn keep_type(&self, id: Option<&[u8]>, names: &mut Names) -> Option<()> {
        match self.get(number(id)?)? {
            Symbol::Primitive(b"boolean") => names.text.push(b'Z'),
            Symbol::Primitive(b"long") => names.text.push(b'J'),
            Symbol::Primitive(name) => names.text.push(name.first()?.to_ascii_uppercase()),
            Symbol::Class(array @ [b'[', ..]) => drop(names.keep(array)),
            Symbol::Class(name) => {
                names.text.push(b'L');
                names.keep(name);
                names.text.push(b';');
            }
            Symbol::Method(_) | Symbol::Kept(_) => return None,
        }
        Some(())
    }
}

/// A method whose bytecode the compiler is going through.
#[derive(Default)]
struct Parse {
    method: Option<u32>,
    /// The latest call in it, which the next decision is about.
    call: Option<u32>,
}

pub(super) struct OpenTask {
    task: Task,
    /// The first stands for the time outside any `<parse>`, when late inlining is decided.
    parses: Vec<Parse>,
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
            decisions,
        };
        Self { task, parses: vec![Parse::default()], has_just_failed: false }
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
                if std::mem::take(&mut self.has_just_failed) {
                    // The compiler starts over, and decides everything again.
                    decisions.truncate(self.task.decisions.start);
                    self.parses.truncate(1);
                }
                self.parses.push(Parse { method: number(tag.value("method")), call: None });
            }
            b"/parse" => self.parses.truncate(current.max(1)),
            b"inline_success" | b"inline_fail" | b"intrinsic" => {
                let Parse { method, call } = self.parses[current];
                let Some(callee) = call.and_then(|id| symbols.method(id, names)) else { return };
                let inlined_caller =
                    method.filter(|_| current > 1).and_then(|id| symbols.method(id, names));
                let reason =
                    if tag.name == b"intrinsic" { Some(tag.name) } else { tag.value("reason") };
                decisions.push(Decision {
                    caller: inlined_caller.unwrap_or(self.task.header.method),
                    callee,
                    inlined: tag.name != b"inline_fail",
                    reason: names.keep(reason.unwrap_or_default()),
                });
            }
            b"failure" => {
                self.task.failure = tag.value("reason").map(|reason| names.keep(reason));
                self.has_just_failed = true;
            }
            b"code_cache" => self.task.free_cache = number(tag.value("free_code_cache")),
            _ => {}
        }
    }

    pub(super) fn finish(self, done: &Tag<'_>, decisions: &[Decision]) -> Task {
        let [success, time] = done.values(["success", "stamp"]);
        let decisions = self.task.decisions.start..decisions.len();
        Task { end: stamp(time), succeeded: success != Some(b"0"), decisions, ..self.task }
    }
}

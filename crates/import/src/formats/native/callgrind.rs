//! Call graphs from Valgrind's callgrind and cachegrind, Xdebug, pyprof2calltree, rbspy and `pprof
//! -callgrind`.
//!
//! ```text
//! events: Ir
//! fl=(1) till.c
//! fn=(1) main
//! 12 40
//! cfn=(2) total
//! calls=3 30
//! +1 900
//! ```
//!
//! The line after `calls=` is the inclusive cost of those calls, not self cost. Any line that names
//! a function, file or object can define its number. One function can have many blocks, and one
//! file many parts: all add up.

mod events;
mod names;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Builder, Error, Frame, FrameId, FunctionId, FunctionKind, LossKind, Result, StrId, Symbol,
    Topic,
};

use crate::scan::blocks::{Position, read_lines};
use crate::scan::lines::{Line, line_starts};
use crate::scan::numbers::{hex, integer};
use crate::stacks::call_graph::{Functions, Node};
use crate::{Confidence, Importer, Input};
use events::Events;
use names::{Names, Producer};

pub(crate) struct Callgrind;

impl Importer for Callgrind {
    fn name(&self) -> &'static str {
        "callgrind"
    }

    fn title(&self) -> &'static str {
        "a callgrind profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if head.starts_with(b"# callgrind format") {
            return Confidence::Certain;
        }
        let after_events = line_starts(head, b"events:").next();
        Confidence::Likely
            .when(after_events.is_some_and(|rest| line_starts(rest, b"fn=").next().is_some()))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut reader = Reader { position_columns: 1, line_column: Some(0), ..Reader::default() };
        read_lines(input, out, |line, place, out| {
            reader.line(line, place, out).map_err(|error| error.at(place))
        })?;
        reader.finish(out)
    }
}

/// Whose cost the next cost line gives.
#[derive(Clone, Copy, Default, PartialEq)]
enum Next {
    #[default]
    Own,
    Call,
}

/// The function that cost lines belong to.
#[derive(Clone, Copy)]
struct Current {
    node: Node,
    /// In the file that the lines are in, which for inlined code is not the function's own.
    function: FunctionId,
    name: StrId,
    /// This block is for a deeper level of a recursion, so the outermost level's calls cover its
    /// cost.
    is_nested: bool,
}

#[derive(Default)]
struct Reader {
    producer: Producer,
    events: Events,
    function_names: Names,
    file_names: Names,
    object_names: Names,
    /// Each function's number, by its name and what [`Producer::home`] adds.
    nodes: HashMap<(StrId, Option<StrId>), Node>,
    /// Each function's frame, once it has had a block of its own.
    frames: Vec<Option<FrameId>>,
    threads: Vec<u64>,

    position_columns: usize,
    line_column: Option<usize>,
    line_number: u64,
    object: Option<StrId>,
    /// As `fl=` gave it.
    file: Option<StrId>,
    current: Option<Current>,
    callee: Option<StrId>,
    callee_object: Option<StrId>,
    callee_file: Option<StrId>,
    next: Next,
    costs: Vec<u64>,
    /// Whether the part has had the line with which its producer ends one.
    is_closed: bool,
    has_calls: bool,
}

impl Reader {
    fn line(&mut self, line: Line<'_>, place: Position<'_>, out: &mut Builder) -> Result<()> {
        let text = line.text.trim_ascii();
        let is_understood = match text.first() {
            None | Some(b'#' | b'=' | b'`') => true,
            Some(b'0'..=b'9' | b'+' | b'-' | b'*')
                if !line.is_ended && self.producer.closing_key().is_some() =>
            {
                true
            }
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') => {
                self.cost_line(text, out)? || self.nodes.is_empty()
            }
            Some(_) => match text
                .iter()
                .position(|byte| !byte.is_ascii_alphabetic())
                .map(|at| text.split_at(at))
            {
                Some((key, [b'=', value @ ..])) => {
                    self.specification(key, value.trim_ascii(), out).is_some()
                }
                Some((key, [b':', value @ ..])) => {
                    self.header(key, value.trim_ascii(), out).map(|()| true)?
                }
                // A title above the profile is no damage.
                _ => self.nodes.is_empty(),
            },
        };
        if !is_understood {
            out.lose(LossKind::Malformed, "skipped a line that cannot be read", place);
        }
        if !line.is_ended
            && !self.is_closed
            && self.producer.closing_key().is_none()
            && self.next == Next::Own
        {
            out.note(
                Topic::Stacks,
                "the last line has no line end: if the file was cut there, costs are missing",
            );
        }
        Ok(())
    }

    fn header(&mut self, key: &[u8], value: &[u8], out: &mut Builder) -> Result<()> {
        self.producer = self.producer.after_header(key, value);
        match key {
            b"creator" => out.fact("producer", value.to_str_lossy()),
            b"pid" => out.source().pid = integer(value),
            b"thread" => self.threads.extend(integer(value)),
            b"positions" => {
                self.position_columns = value.fields_with(|c| c.is_ascii_whitespace()).count();
                self.line_column =
                    value.fields_with(|c| c.is_ascii_whitespace()).position(|name| name == b"line");
            }
            b"event" => self.events.describe(value),
            b"events" => self.events.select(value, self.producer)?,
            b"totals" => self.events.declare(value),
            b"summary" if self.producer == Producer::Cachegrind => self.events.declare(value),
            _ => {}
        }
        self.is_closed |= matches!(key, b"totals") || Some(key) == self.producer.closing_key();
        self.is_closed &= !matches!(key, b"part" | b"events");
        Ok(())
    }

    /// `None` if it uses a number that was never given a name.
    fn specification(&mut self, key: &[u8], value: &[u8], out: &mut Builder) -> Option<()> {
        match key {
            b"ob" | b"cob" => {
                let object = self.object_names.resolve(value, out);
                *if key == b"ob" { &mut self.object } else { &mut self.callee_object } = object;
                object?;
            }
            b"fl" | b"fi" | b"fe" => {
                let file = self.file_names.resolve(value, out);
                self.file = if key == b"fl" { file } else { self.file };
                if let Some(current) = self.current {
                    let function = self.function(current.name, self.object, file, out);
                    self.current = Some(Current { function, ..current });
                }
                file?;
            }
            b"fn" => {
                let spelling = self.function_names.resolve(value, out);
                self.enter(spelling.unwrap_or_else(|| out.text("???")), out);
                spelling?;
            }
            b"cfn" => {
                self.callee = self.function_names.resolve(value, out);
                self.callee?;
            }
            b"cfi" | b"cfl" => self.callee_file = Some(self.file_names.resolve(value, out)?),
            b"jfi" => _ = self.file_names.resolve(value, out)?,
            b"jfn" | b"frfn" => _ = self.function_names.resolve(value, out)?,
            b"calls" => self.next = Next::Call,
            _ => {}
        }
        Some(())
    }

    fn enter(&mut self, spelling: StrId, out: &mut Builder) {
        let (name, is_nested) = self.producer.plain_name(spelling, out);
        let function = self.function(name, self.object, self.file, out);
        let node = self.node(name, self.object, self.file);
        self.frames[node].get_or_insert_with(|| out.frame(Frame::of(function)));
        (self.current, self.next) = (Some(Current { node, function, name, is_nested }), Next::Own);
    }

    fn function(
        &self,
        name: StrId,
        object: Option<StrId>,
        file: Option<StrId>,
        out: &mut Builder,
    ) -> FunctionId {
        let known = |id| out.profile().text(id).filter(|&text| text != "???").map(str::to_owned);
        let (name, module, file) =
            (out.profile().strings[name].to_owned(), known(object), known(file));
        let symbol = Symbol::new(&name, self.producer.kind_of(&name));
        out.function(Symbol { module: module.as_deref(), file: file.as_deref(), ..symbol })
    }

    fn node(&mut self, name: StrId, object: Option<StrId>, file: Option<StrId>) -> Node {
        let node = *self
            .nodes
            .entry((name, self.producer.home(object, file)))
            .or_insert(self.frames.len());
        self.frames.resize(self.nodes.len(), None);
        node
    }

    /// Returns false if the line cannot be used.
    fn cost_line(&mut self, text: &[u8], out: &mut Builder) -> Result<bool> {
        let next = std::mem::take(&mut self.next);
        let (Some(()), Some(current)) = (self.read_numbers(text, out), self.current) else {
            return Ok(false);
        };
        if next == Next::Call {
            let Some(spelling) = self.callee else { return Ok(false) };
            let (name, object) = (
                self.producer.plain_name(spelling, out).0,
                self.callee_object.take().or(self.object),
            );
            let file = self.callee_file.take().or(self.file);
            let callee = self.node(name, object, file);
            self.has_calls = true;
            self.events.each(&self.costs, |costs, cost| {
                costs.add_call(current.node, callee, cost);
                Ok(())
            })?;
        } else if !self.costs.is_empty() {
            let line = u32::try_from(self.line_number).ok().filter(|&line| line > 0);
            let leaf = out.frame(Frame { line, ..Frame::of(current.function) });
            self.events.each(&self.costs, |costs, cost| costs.add_own(current.node, leaf, cost))?;
        }
        if !current.is_nested {
            self.events.each(&self.costs, |costs, cost| {
                costs.add_bound(current.node, cost);
                Ok(())
            })?;
        }
        Ok(true)
    }

    fn read_numbers(&mut self, text: &[u8], out: &mut Builder) -> Option<()> {
        let mut words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        for column in 0..self.position_columns {
            let position = match words.next()? {
                b"*" => self.line_number,
                [b'+', step @ ..] => self.line_number.wrapping_add(number(step)?),
                [b'-', step @ ..] => self.line_number.wrapping_sub(number(step)?),
                absolute => number(absolute)?,
            };
            if Some(column) == self.line_column {
                self.line_number = position;
            }
        }
        self.costs.clear();
        for word in words {
            if self.costs.len() == self.events.columns() {
                return None;
            }
            self.costs.push(match word {
                // Cachegrind's way to write 0.
                b"." => 0,
                [b'-', size @ ..] => {
                    out.note(
                        Topic::Stacks,
                        "negative costs, such as memory that a call freed, count as 0",
                    );
                    number(size).map(|_| 0)?
                }
                _ => number(word)?,
            });
        }
        Some(())
    }

    fn finish(self, out: &mut Builder) -> Result<()> {
        if self.events.columns() == 0 {
            return Err(Error::invalid("there is no `events:` line, so there are no costs")
                .with_help(
                    "Valgrind writes the file as the program ends: let it end by itself, and \
                     record again",
                ));
        }
        if self.next == Next::Call || !self.is_closed && self.producer.closing_key().is_some() {
            out.lose_many(
                LossKind::Cut,
                "the file ends early, so the costs of its last functions are missing",
                1,
            );
        } else {
            self.events.check_totals(out);
        }
        if !self.has_calls && !self.nodes.is_empty() {
            out.note(
                Topic::Stacks,
                "the file records no calls, so each stack is one function; `--tool=callgrind` does",
            );
        }
        let thread =
            self.threads.first().filter(|first| self.threads.iter().all(|id| id == *first));
        let thread = thread.map(|&id| out.thread(&format!("thread {id}"), id.try_into().ok()));
        // A callee with no block has no cost, so it is on no stack.
        let absent = |out: &mut Builder| out.named_frame("???", FunctionKind::Unknown);
        let frames: Vec<_> =
            self.frames.iter().map(|frame| frame.unwrap_or_else(|| absent(out))).collect();
        let functions = Functions::new(frames, out.profile());
        self.events.into_costs().for_each(|costs| costs.write(&functions, thread, out));
        Ok(())
    }
}

fn number(word: &[u8]) -> Option<u64> {
    if word.starts_with(b"0x") { hex(word) } else { integer(word) }
}

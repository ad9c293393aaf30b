//! Follows the file line by line. Each line changes what the cost lines after it belong to.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Builder, Error, Frame, FrameId, FunctionId, FunctionKind, LossKind, Result, StrId, Symbol,
    Topic,
};

use super::events::{Events, number};
use super::names::{Names, Producer};
use crate::scan::blocks::Position;
use crate::scan::lines::Line;
use crate::scan::numbers::integer;
use crate::stacks::call_graph::{Functions, Node};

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
pub(super) struct Reader {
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
    pub(super) fn new() -> Self {
        Self { position_columns: 1, line_column: Some(0), ..Self::default() }
    }

    pub(super) fn line(
        &mut self,
        line: Line<'_>,
        place: Position<'_>,
        out: &mut Builder,
    ) -> Result<()> {
        let text = line.text.trim_ascii();
        let has_closing_line = self.producer.closing_key().is_some();
        let is_understood = match text.first() {
            None | Some(b'#' | b'=' | b'`') => true,
            // A number may be cut, and the missing closing line will report that.
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') if !line.is_ended && has_closing_line => true,
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') => {
                self.cost_line(text, out)? || self.nodes.is_empty()
            }
            Some(_) => self.keyed_line(text, out)?,
        };
        if !is_understood {
            out.lose(LossKind::Malformed, "skipped a line that cannot be read", place);
        }
        if !line.is_ended
            && !self.is_closed
            && self.producer.closing_key().is_none()
            && self.next == Next::Own
        {
            let text =
                "the last line has no line end: if the file was cut there, costs are missing";
            out.note(Topic::Stacks, text);
        }
        Ok(())
    }

    /// Reads `key=value` or `key: value`. Returns false if the line cannot be used.
    fn keyed_line(&mut self, text: &[u8], out: &mut Builder) -> Result<bool> {
        let key_length = text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        Ok(match text.split_at(key_length) {
            (key, [b'=', value @ ..]) => self.specification(key, value.trim_ascii(), out),
            (key, [b':', value @ ..]) => {
                self.header(key, value.trim_ascii(), out)?;
                true
            }
            // A title above the profile is no damage.
            _ => self.nodes.is_empty(),
        })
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

    /// Returns false if it uses a number that was never given a name.
    fn specification(&mut self, key: &[u8], value: &[u8], out: &mut Builder) -> bool {
        let names = match key {
            b"ob" | b"cob" => &mut self.object_names,
            b"fl" | b"fi" | b"fe" | b"cfi" | b"cfl" | b"jfi" => &mut self.file_names,
            b"fn" | b"cfn" | b"jfn" | b"frfn" => &mut self.function_names,
            b"calls" => {
                self.next = Next::Call;
                return true;
            }
            _ => return true,
        };
        let name = names.resolve(value, out);
        match key {
            b"ob" => self.object = name,
            b"cob" => self.callee_object = name,
            b"fl" => {
                self.file = name;
                self.move_to_file(name, out);
            }
            b"fi" | b"fe" => self.move_to_file(name, out),
            b"cfi" | b"cfl" => self.callee_file = name.or(self.callee_file),
            b"fn" => self.enter(name.unwrap_or_else(|| out.text("???")), out),
            b"cfn" => self.callee = name,
            // Jumps are not used, but they can define a number.
            _ => {}
        }
        name.is_some()
    }

    /// The current function's next lines are in this file.
    fn move_to_file(&mut self, file: Option<StrId>, out: &mut Builder) {
        if let Some(current) = self.current {
            let function = self.function(current.name, self.object, file, out);
            self.current = Some(Current { function, ..current });
        }
    }

    fn enter(&mut self, spelling: StrId, out: &mut Builder) {
        let (name, is_nested) = self.producer.plain_name(spelling, out);
        let function = self.function(name, self.object, self.file, out);
        let node = self.node(name, self.object, self.file);
        self.frames[node].get_or_insert_with(|| out.frame(Frame::of(function)));
        self.current = Some(Current { node, function, name, is_nested });
        self.next = Next::Own;
    }

    fn function(
        &self,
        name: StrId,
        object: Option<StrId>,
        file: Option<StrId>,
        out: &mut Builder,
    ) -> FunctionId {
        let known = |id| out.profile().text(id).filter(|&text| text != "???").map(str::to_owned);
        let name = out.profile().strings[name].to_owned();
        let (module, file) = (known(object), known(file));
        let symbol = Symbol::new(&name, self.producer.kind_of(&name));
        out.function(Symbol { module: module.as_deref(), file: file.as_deref(), ..symbol })
    }

    fn node(&mut self, name: StrId, object: Option<StrId>, file: Option<StrId>) -> Node {
        let key = (name, self.producer.home(object, file));
        let node = *self.nodes.entry(key).or_insert(self.frames.len());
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
            let (name, _) = self.producer.plain_name(spelling, out);
            let object = self.callee_object.take().or(self.object);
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

    /// Reads a cost line's position into `line_number`, and its costs into `costs`.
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
                    let note = "negative costs, such as memory that a call freed, count as 0";
                    out.note(Topic::Stacks, note);
                    number(size).map(|_| 0)?
                }
                _ => number(word)?,
            });
        }
        Some(())
    }

    pub(super) fn finish(self, out: &mut Builder) -> Result<()> {
        if self.events.columns() == 0 {
            let message = "there is no `events:` line, so there are no costs";
            let help = "Valgrind writes the file as the program ends: let it end by itself, and \
                        record again";
            return Err(Error::invalid(message).with_help(help));
        }
        if self.next == Next::Call || !self.is_closed && self.producer.closing_key().is_some() {
            let message = "the file ends early, so the costs of its last functions are missing";
            out.lose_many(LossKind::Cut, message, 1);
        } else {
            self.events.check_totals(out);
        }
        if !self.has_calls && !self.nodes.is_empty() {
            let note =
                "the file records no calls, so each stack is one function; `--tool=callgrind` does";
            out.note(Topic::Stacks, note);
        }
        let thread = match self.threads[..] {
            [id, ref others @ ..] if others.iter().all(|&other| other == id) => {
                Some(out.thread(&format!("thread {id}"), id.try_into().ok()))
            }
            _ => None,
        };
        // A callee with no block has no cost, so it is on no stack.
        let absent = |out: &mut Builder| out.named_frame("???", FunctionKind::Unknown);
        let frames: Vec<_> =
            self.frames.iter().map(|frame| frame.unwrap_or_else(|| absent(out))).collect();
        let functions = Functions::new(frames, out.profile());
        for costs in self.events.into_costs() {
            costs.write(&functions, thread, out);
        }
        Ok(())
    }
}

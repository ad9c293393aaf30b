//! From a sample's locations to its stack. A location is several frames if code was inlined there.

use foldhash::HashMap;
use jitlens_model::pprof::{Line, Location};
use jitlens_model::{
    Builder, Error, FrameId, FunctionKind, LossKind, Result, StackId, Symbol, Topic, limits,
};
use jitlens_vm::labels::UNKNOWN;

use super::names::placed_frame;
use super::tables::Tables;

pub(super) struct Stacks<'a> {
    tables: &'a Tables<'a>,
    /// Each location's frames, outermost first.
    frames: HashMap<u64, Vec<FrameId>>,
    /// The stack that a location of several frames makes under a caller, so that repeating it
    /// costs one step.
    inlined: HashMap<(Option<StackId>, u64), Option<StackId>>,
}

impl<'a> Stacks<'a> {
    pub(super) fn new(tables: &'a Tables<'a>) -> Self {
        Self { tables, frames: HashMap::default(), inlined: HashMap::default() }
    }

    /// `locations` are ids, leaf first.
    pub(super) fn of(&mut self, locations: &[u64], out: &mut Builder) -> Result<StackId> {
        let mut stack = None;
        let mut depth = 0;
        for &id in locations.iter().rev() {
            let frames = self.frames.entry(id).or_insert_with(|| frames_of(id, self.tables, out));
            depth += frames.len();
            if depth > limits::STACK_DEPTH {
                return Err(Error::too_deep());
            }
            let mut extend =
                || frames.iter().fold(stack, |parent, &frame| Some(out.stack(parent, frame)));
            stack = if frames.len() > 4 {
                *self.inlined.entry((stack, id)).or_insert_with(extend)
            } else {
                extend()
            };
        }
        out.check()?;
        Ok(stack.unwrap_or_else(|| out.stack_of([])))
    }
}

fn missing(what: &str, out: &mut Builder) -> FrameId {
    let message = format!("a {what} is missing, and is shown as `[unknown]`");
    out.lose_many(LossKind::Malformed, &message, 1);
    out.named_frame(UNKNOWN, FunctionKind::Unknown)
}

/// A location's frames, outermost first.
fn frames_of(id: u64, tables: &Tables<'_>, out: &mut Builder) -> Vec<FrameId> {
    let Some(location) = tables.locations.get(&id) else { return vec![missing("location", out)] };
    let mapping = tables.mappings.get(&location.mapping_id);
    let module = mapping.map(|mapping| tables.text(mapping.filename));
    let module = module.as_deref().filter(|module| !module.is_empty());
    let site = Site { location, module, tables };
    if location.line.is_empty() {
        return vec![site.address_frame(out)];
    }
    let lines = location.line.iter().rev().enumerate();
    lines.map(|(depth, line)| site.frame(line, depth, out)).collect()
}

/// A location, with what it takes to name its frames.
struct Site<'a> {
    location: &'a Location,
    module: Option<&'a str>,
    tables: &'a Tables<'a>,
}

impl Site<'_> {
    /// `depth` is 0 for the function into which the others were inlined.
    fn frame(&self, line: &Line, depth: usize, out: &mut Builder) -> FrameId {
        let tables = self.tables;
        let Some(function) = tables.functions.get(&line.function_id) else {
            return missing("function", out);
        };
        let has_name = !tables.bytes(function.name).is_empty();
        let name = if has_name { function.name } else { function.system_name };
        if !tables.has_text(function.name) || !tables.has_text(name) {
            return missing("function's name", out);
        }
        let (name, file) = (tables.text(name), tables.text(function.filename));
        if name.is_empty() && self.location.address != 0 {
            return self.address_frame(out);
        }
        let symbol = Symbol {
            name: &name,
            module: self.module,
            file: Some(&file),
            line: line_number(function.start_line),
            ..Symbol::default()
        };
        let mut frame = placed_frame(symbol, out);
        frame.line = line_number(line.line);
        frame.inlined |= depth > 0;
        out.frame(frame)
    }

    fn address_frame(&self, out: &mut Builder) -> FrameId {
        let note = "some addresses were never symbolised: \
                    `pprof -proto PROGRAM FILE > named.pb.gz` adds the names";
        out.note(Topic::Stacks, note);
        let name = format!("{:#x}", self.location.address);
        let frame =
            placed_frame(Symbol { name: &name, module: self.module, ..Symbol::default() }, out);
        out.frame(frame)
    }
}

fn line_number(line: i64) -> Option<u32> {
    u32::try_from(line).ok().filter(|&line| line > 0)
}

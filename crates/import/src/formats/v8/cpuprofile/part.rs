//! The JSON of a V8 profile, or of one chunk of it in a trace.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::{Activity, Builder, FrameId, FunctionKind, Nanos, Result, Symbol};

use crate::formats::v8::call_frame::CallFrame;
use crate::scan::columns::{Packed, keep};
use crate::scan::json::{Json, Kind};

/// Stands for a sample or a node whose id is not a number.
const NO_ID: i64 = i64::MIN;

pub(crate) struct Node {
    pub(super) id: i64,
    /// `None` for `(root)`.
    pub(super) frame: Option<NodeFrame>,
    pub(super) hits: u64,
}

#[derive(Clone, Copy)]
pub(super) enum NodeFrame {
    Named(FrameId),
    /// An index into [`Part::calls`].
    Unnamed(u32),
}

#[derive(Default)]
pub(crate) struct Part {
    pub(super) nodes: Vec<Node>,
    /// The nodes' functions. A large profile has hundreds of nodes for each.
    pub(super) calls: IndexSet<CallFrame, RandomState>,
    /// The ids of a parent and its child.
    pub(super) edges: Vec<(i64, i64)>,
    /// A node's id, a line of its function, and how often V8 saw that line running.
    pub(super) ticks: Vec<(i64, u32, u32)>,
    pub(super) samples: Packed,
    pub(super) deltas: Packed,
    /// For each sample, or empty. 0 is an unknown line.
    pub(super) lines: Packed,
    pub(crate) start: Option<Nanos>,
    pub(super) end: Option<Nanos>,
    pub(super) is_of_heap: bool,
    /// A trace started it for itself, and not a script or a debugger.
    pub(crate) is_internal: bool,
}

/// A node whose closing brace has not come yet.
#[derive(Default)]
struct OpenNode {
    id: Option<i64>,
    parent: Option<i64>,
    children: Vec<i64>,
    ticks: Vec<(u32, u32)>,
    hits: u64,
    /// What its `callFrame` is, once that has been read.
    frame: Option<Option<NodeFrame>>,
    /// The oldest layout has these among the node's own keys.
    function: OpenFunction,
}

/// What the reading of one node leaves for the next.
#[derive(Default)]
struct Reused {
    /// Each `callFrame`, by its text.
    frames: HashMap<Vec<u8>, Option<NodeFrame>>,
    node: OpenNode,
}

#[derive(Default)]
struct OpenFunction {
    name: String,
    url: String,
    /// From 1, like the column.
    line: Option<u32>,
    column: Option<u32>,
}

/// What V8 says that it was doing, by the name of a node that is not a function.
pub(crate) fn activity_of_label(name: &str) -> Option<Activity> {
    match name {
        "(garbage collector)" => Some(Activity::Gc),
        "(idle)" => Some(Activity::Idle),
        "(program)" => Some(Activity::Runtime),
        _ => None,
    }
}

impl Part {
    pub(crate) fn has_samples(&self) -> bool {
        self.samples.len() > 0
    }

    /// Adds a node of another format that has a tree of this kind. `frame` is `None` for a root
    /// that is no function.
    pub(crate) fn add_node(
        &mut self,
        id: i64,
        parent: Option<i64>,
        frame: Option<FrameId>,
    ) -> Result<()> {
        if let Some(parent) = parent {
            keep(&mut self.edges, (parent, id))?;
        }
        keep(&mut self.nodes, Node { id, frame: frame.map(NodeFrame::Named), hits: 0 })
    }

    /// Reads an object that is a profile or wraps one, keeping what came before an error.
    pub(crate) fn read(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        let (mut is_nested, mut start, mut end) = (false, None, None);
        let (mut timestamps, mut reused) = (Packed::default(), Reused::default());
        let mut read = || {
            let depth = json.depth();
            json.object()?;
            while json.depth() > depth {
                match json.key()?.unwrap_or_default() {
                    b"result" | b"profile" | b"cpuProfile" => drop(json.object()?),
                    b"nodes" => json.each_item(|json| self.read_node(json, &mut reused, out))?,
                    b"head" => {
                        is_nested = true;
                        self.read_node(json, &mut reused, out)?;
                    }
                    b"samples" => {
                        json.each_item(|json| self.samples.push(json.scaled(0)?.unwrap_or(NO_ID)))?
                    }
                    // Some producers write these both inside `cpuProfile` and beside it.
                    b"timeDeltas" if self.deltas.len() == 0 => {
                        json.each_item(|json| self.deltas.push(json.scaled(3)?.unwrap_or(0)))?
                    }
                    b"timestamps" => {
                        json.each_item(|json| timestamps.push(json.scaled(3)?.unwrap_or(0)))?
                    }
                    b"lines" if self.lines.len() == 0 => {
                        json.each_item(|json| self.lines.push(json.scaled(0)?.unwrap_or(0)))?
                    }
                    b"source" => self.is_internal = json.string()? == Some("Internal"),
                    b"startTime" => start = json.float()?,
                    b"endTime" => end = json.float()?,
                    _ => {}
                }
            }
            Ok(())
        };
        let outcome = read();
        let unit = if is_nested { 1e9 } else { 1e3 };
        let nanos = |time: f64| {
            (time as Nanos).saturating_mul(unit as Nanos).saturating_add((time.fract() * unit) as _)
        };
        (self.start, self.end) = (start.map(nanos), end.map(nanos));
        if self.deltas.len() == 0 {
            let mut last = self.start.or(timestamps.iter().next()).unwrap_or(0);
            let mut count = timestamps.len();
            // The old layout may have one more, which is the last sample's end.
            if count == self.samples.len() + 1 {
                count -= 1;
                self.end = timestamps.iter().last();
            }
            for time in timestamps.iter().take(count) {
                self.deltas.push(time.saturating_sub(std::mem::replace(&mut last, time)))?;
            }
        }
        outcome
    }

    /// Reads a node, and those that the old layout nests in it.
    fn read_node(
        &mut self,
        json: &mut Json<'_>,
        reused: &mut Reused,
        out: &mut Builder,
    ) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        let (node, mut callers) = (&mut reused.node, Vec::new());
        node.clear();
        loop {
            let mut is_among_children = false;
            match json.key()? {
                Some(b"id") => node.id = json.scaled(0)?,
                Some(b"parent") => node.parent = json.scaled(0)?,
                Some(b"hitCount") => node.hits = json.unsigned()?.unwrap_or(0),
                Some(b"callFrame") => {
                    let read =
                        |json: &mut Json<'_>| Ok(self.frame(&OpenFunction::read(json)?, out));
                    node.frame = Some(json.recurring(&mut reused.frames, read)?);
                }
                Some(b"positionTicks") => json.each_item(|json| node.read_ticks(json))?,
                Some(b"functionName") => json.string_into(&mut node.function.name)?,
                Some(b"url") => json.string_into(&mut node.function.url)?,
                Some(b"lineNumber") => node.function.line = json.small()?.filter(|&line| line > 0),
                Some(b"selfSize") => self.is_of_heap = true,
                Some(b"children") => is_among_children = json.array()?,
                Some(_) => {}
                None => {
                    let id = self.close(node, out)?;
                    let Some(caller) = callers.pop() else { return Ok(()) };
                    *node = caller;
                    keep(&mut node.children, id)?;
                    is_among_children = true;
                }
            }
            while is_among_children && json.item()? {
                if json.peek()? == Kind::Object {
                    json.object()?;
                    callers.push(std::mem::take(node));
                    break;
                }
                keep(&mut node.children, json.scaled(0)?.unwrap_or(NO_ID))?;
            }
        }
    }

    fn close(&mut self, node: &OpenNode, out: &mut Builder) -> Result<i64> {
        // The oldest files have no ids.
        let id = node.id.unwrap_or(NO_ID + 1 + self.nodes.len() as i64);
        for &child in &node.children {
            keep(&mut self.edges, (id, child))?;
        }
        if let Some(parent) = node.parent {
            keep(&mut self.edges, (parent, id))?;
        }
        for &(line, ticks) in &node.ticks {
            keep(&mut self.ticks, (id, line, ticks))?;
        }
        let frame = node.frame.unwrap_or_else(|| self.frame(&node.function, out));
        keep(&mut self.nodes, Node { id, frame, hits: node.hits })?;
        out.check().map(|()| id)
    }

    /// `None` for `(root)`.
    fn frame(&mut self, function: &OpenFunction, out: &mut Builder) -> Option<NodeFrame> {
        Some(NodeFrame::Unnamed(self.calls.insert_full(function.call_frame(out)?).0 as u32))
    }
}

impl OpenNode {
    /// Keeps the lists' memory.
    fn clear(&mut self) {
        (self.id, self.parent, self.hits) = (None, None, 0);
        self.function.name.clear();
        self.function.url.clear();
        self.function.line = None;
        self.frame = None;
        self.children.clear();
        self.ticks.clear();
    }

    fn read_ticks(&mut self, json: &mut Json<'_>) -> Result<()> {
        let (mut line, mut ticks) = (None, None);
        if json.object()? {
            while let Some(key) = json.key()? {
                match key {
                    b"line" => line = json.small()?,
                    b"ticks" => ticks = json.small()?,
                    _ => {}
                }
            }
        }
        line.zip(ticks).map_or(Ok(()), |pair| keep(&mut self.ticks, pair))
    }
}

impl OpenFunction {
    fn read(json: &mut Json<'_>) -> Result<Self> {
        let mut it = Self::default();
        if json.object()? {
            while let Some(key) = json.key()? {
                match key {
                    b"functionName" => json.string_into(&mut it.name)?,
                    b"url" => json.string_into(&mut it.url)?,
                    b"lineNumber" => it.line = json.small()?.and_then(|line| line.checked_add(1)),
                    b"columnNumber" => it.column = json.small()?.and_then(|at| at.checked_add(1)),
                    _ => {}
                }
            }
        }
        Ok(it)
    }

    fn call_frame(&self, out: &mut Builder) -> Option<CallFrame> {
        let symbol = match self.name.as_str() {
            "(root)" => return None,
            name if activity_of_label(name).is_some() => Symbol::new(name, FunctionKind::Label),
            name if name.starts_with("RegExp: ") => Symbol::new(name, FunctionKind::Stub),
            name => {
                // Code from `eval` has a line and no script. Builtins and Node's bindings have
                // neither.
                let is_native = self.url.is_empty() && self.line.is_none() && !name.is_empty();
                let kind = if is_native { FunctionKind::Native } else { FunctionKind::Managed };
                Symbol { file: Some(&self.url), line: self.line, ..Symbol::new(name, kind) }
            }
        };
        Some(CallFrame::new(symbol, self.column, out))
    }
}

//! The `samples` and `stackFrames` beside a trace's events, which Hermes writes.
//!
//! ```text
//! "samples": [{"ts": "1000", "pid": 1, "tid": "7", "weight": "1", "sf": 2}],
//! "stackFrames": {"1": {"name": "[root]", "category": "root"},
//!                 "2": {"name": "draw(app.js:12:3)", "category": "JavaScript", "parent": 1, "funcLine": "9"}}
//! ```
//!
//! Numbers may be in quotes. The place in a name is the one that was running.

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::{Activity, Builder, Frame, FrameId, FunctionKind, Nanos, Result, Symbol};
use jitlens_vm::labels::{ANONYMOUS, split_line_and_column};

use super::event::{Owner, append};
use crate::formats::v8::cpuprofile::Part;
use crate::scan::json::Json;

#[derive(Default)]
pub(super) struct StackFrames {
    /// A node's id is its key's index.
    keys: IndexSet<String, RandomState>,
    pub(super) nodes: Part,
    collecting: HashSet<i64>,
}

pub(super) struct FrameSample {
    pub(super) owner: Owner,
    pub(super) time: Option<Nanos>,
    pub(super) node: Option<i64>,
    pub(super) count: u64,
}

#[derive(Default)]
struct Entry {
    name: String,
    category: String,
    parent: String,
    first_line: Option<u32>,
}

impl StackFrames {
    fn id(&mut self, key: String) -> Option<i64> {
        if key.is_empty() { None } else { Some(self.keys.insert_full(key).0 as i64) }
    }

    pub(super) fn activity(&self, node: Option<i64>) -> Option<Activity> {
        self.collecting.contains(&node?).then_some(Activity::Gc)
    }

    pub(super) fn read_sample(&mut self, json: &mut Json<'_>) -> Result<FrameSample> {
        let mut sample = FrameSample { owner: Owner::default(), time: None, node: None, count: 1 };
        let mut node = String::new();
        if json.object()? {
            while let Some(key) = json.key()? {
                match key {
                    b"pid" => append(json, &mut sample.owner.pid)?,
                    b"tid" => append(json, &mut sample.owner.tid)?,
                    b"ts" => sample.time = json.scaled(3)?,
                    b"weight" => sample.count = json.unsigned()?.unwrap_or(1),
                    b"sf" => append(json, &mut node)?,
                    _ => {}
                }
            }
        }
        sample.node = self.id(node);
        Ok(sample)
    }

    pub(super) fn read_frames(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        while let Some(key) = json.key()? {
            let key = String::from_utf8_lossy(key).into_owned();
            let entry = Entry::read(json)?;
            let Some(id) = self.id(key) else { continue };
            if entry.name.starts_with("[GC ") {
                self.collecting.insert(id);
            }
            let frame = entry.frame(out);
            let parent = self.id(entry.parent);
            self.nodes.add_node(id, parent, frame)?;
            out.check()?;
        }
        Ok(())
    }
}

impl Entry {
    fn read(json: &mut Json<'_>) -> Result<Self> {
        let mut entry = Self::default();
        if json.object()? {
            while let Some(key) = json.key()? {
                match key {
                    b"name" => json.string_into(&mut entry.name)?,
                    b"category" => json.string_into(&mut entry.category)?,
                    b"parent" => append(json, &mut entry.parent)?,
                    b"funcLine" => entry.first_line = json.small()?,
                    _ => {}
                }
            }
        }
        Ok(entry)
    }

    /// `None` for the root, which is no function.
    fn frame(&self, out: &mut Builder) -> Option<FrameId> {
        let kind = match self.category.as_str() {
            "root" => return None,
            "JavaScript" => FunctionKind::Managed,
            "Metadata" => FunctionKind::Label,
            _ => FunctionKind::Native,
        };
        let mut symbol = Symbol::new(&self.name, kind);
        let mut line = None;
        if let Some((name, place)) = self.name.strip_suffix(')').and_then(|it| it.split_once('('))
            && let Some((file, running)) = split_line_and_column(place)
        {
            symbol = Symbol { name, file: Some(file), line: self.first_line, ..symbol };
            line = Some(running);
        }
        if symbol.name.is_empty() {
            symbol.name = ANONYMOUS;
        }
        let function = out.function(symbol);
        Some(out.frame(Frame { line, ..Frame::of(function) }))
    }
}

//! V8's sampled heap profile, from `node --heap-prof`, DevTools or `jitlens record`.
//!
//! ```text
//! {"head": {"callFrame": {"functionName": "(root)"}, "selfSize": 0, "id": 1, "children": […]},
//!  "samples": [{"size": 524304, "nodeId": 7, "ordinal": 1}]}
//! ```
//!
//! It holds only the objects that were alive at its end, unless the sampler was asked for the
//! collected ones too, and does not say which. `jitlens record` adds `includesCollected`,
//! `samplingInterval` and `sourceMaps`, which is JSON in a string.
//! A script that has been collected has lost its URL and its lines.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jitlens_model::runtime::metrics;
use jitlens_model::{
    Basis, Builder, Error, FunctionKind, Metric, Result, Sample, StackId, Symbol, Topic, Unit,
};
use jitlens_vm::v8;

use super::call_frame::CallFrame;
use crate::scan::columns::keep;
use crate::scan::json::{Json, has_path};
use crate::source_maps::{ScriptMap, SourceMaps};
use crate::{Confidence, Importer, Input};

/// The size of a boxed number. No other object is so small.
const NUMBER_BYTES: u64 = 16;

pub(crate) struct HeapProfile;

impl Importer for HeapProfile {
    fn name(&self) -> &'static str {
        "heapprofile"
    }

    fn title(&self) -> &'static str {
        "a V8 heap profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        Confidence::Certain.when(has_path(head, &["head", "selfSize"]))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut maps = SourceMaps::new(input.options, out);
        let mut json = Json::new(input)?;
        let mut heap = Heap::default();
        let outcome = heap.read(&mut json, out);
        json.finish(outcome, !heap.nodes.is_empty(), out)?;
        if heap.nodes.is_empty() {
            return Err(Error::invalid("the profile is empty: it has no `head`")
                .with_help("record with `node --heap-prof`, and let the program end by itself"));
        }
        if heap.includes_collected {
            for (script, map) in std::mem::take(&mut heap.maps) {
                maps.add(&script, map);
            }
        } else {
            maps.add_files(heap.nodes.iter().filter_map(|node| node.frame?.start(out.profile())));
        }
        maps.add_notes(out);
        heap.add_samples(&maps, out);
        Ok(())
    }
}

#[derive(Default)]
struct Node {
    id: Option<u64>,
    /// An index into the nodes, which is lower than this one's.
    parent: Option<usize>,
    /// `None` for `(root)`.
    frame: Option<CallFrame>,
    bytes: u64,
}

struct HeapSample {
    node: u64,
    bytes: u64,
}

#[derive(Default)]
struct Heap {
    nodes: Vec<Node>,
    samples: Vec<HeapSample>,
    interval: Option<u64>,
    includes_collected: bool,
    /// By script.
    maps: BTreeMap<String, ScriptMap>,
}

impl Heap {
    fn read(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        while let Some(key) = json.key()? {
            match key {
                b"head" => self.read_tree(json, out)?,
                b"samples" => json.each_item(|json| self.read_sample(json))?,
                b"sourceMaps" => {
                    let mut text = String::new();
                    json.string_into(&mut text)?;
                    self.maps = serde_json::from_str(&text).unwrap_or_default();
                }
                b"samplingInterval" => self.interval = json.unsigned()?,
                b"includesCollected" => self.includes_collected = json.unsigned()? == Some(1),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_tree(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        let mut open = self.open_node(None)?;
        loop {
            let mut is_among_children = false;
            match json.key()? {
                Some(b"id") => self.nodes[open].id = json.unsigned()?,
                Some(b"selfSize") => self.nodes[open].bytes = json.unsigned()?.unwrap_or(0),
                Some(b"callFrame") => self.nodes[open].frame = read_frame(json, out)?,
                Some(b"children") => is_among_children = json.array()?,
                Some(_) => {}
                None => {
                    let Some(parent) = self.nodes[open].parent else { return Ok(()) };
                    open = parent;
                    is_among_children = true;
                }
            }
            while is_among_children && json.item()? {
                if json.object()? {
                    open = self.open_node(Some(open))?;
                    break;
                }
            }
        }
    }

    fn open_node(&mut self, parent: Option<usize>) -> Result<usize> {
        keep(&mut self.nodes, Node { parent, ..Node::default() })?;
        Ok(self.nodes.len() - 1)
    }

    fn read_sample(&mut self, json: &mut Json<'_>) -> Result<()> {
        let mut sample = HeapSample { node: 0, bytes: 0 };
        if json.object()? {
            while let Some(key) = json.key()? {
                match key {
                    b"nodeId" => sample.node = json.unsigned()?.unwrap_or(0),
                    b"size" => sample.bytes = json.unsigned()?.unwrap_or(0),
                    _ => {}
                }
            }
        }
        keep(&mut self.samples, sample)
    }

    /// By node. A sample stands for the fewest whole objects that exceed the interval. With an
    /// interval just past a multiple of all small sizes, no two of them give the same total.
    fn bytes_of_numbers(&self) -> HashMap<u64, u64> {
        let size =
            self.interval.and_then(|interval| interval.checked_next_multiple_of(NUMBER_BYTES));
        let mut bytes = HashMap::<u64, u64>::default();
        for sample in self.samples.iter().filter(|sample| Some(sample.bytes) == size) {
            let sum = bytes.entry(sample.node).or_default();
            *sum = sum.saturating_add(sample.bytes);
        }
        bytes
    }

    fn add_samples(&self, maps: &SourceMaps, out: &mut Builder) {
        let name = if self.includes_collected { metrics::ALLOC } else { "heap" };
        let table = out.table([Metric::new(name, Unit::Bytes, Basis::Sampled)]);
        let numbers = self.bytes_of_numbers();
        let mut stacks: Vec<Option<StackId>> = Vec::new();
        for node in &self.nodes {
            let mut stack = node.parent.and_then(|parent| stacks[parent]);
            if let Some(function) = node.frame {
                let frame = function.frame(maps, out);
                stack = Some(out.stack(stack, frame));
            }
            stacks.push(stack);
            let boxed = node.id.and_then(|id| numbers.get(&id)).map_or(0, |&it| it.min(node.bytes));
            if boxed > 0 {
                let label = out.named_frame(v8::BOXED_NUMBERS, FunctionKind::Label);
                let stack = out.stack(stack, label);
                out.sample(table, Sample::of(stack), &[boxed]);
            }
            if node.bytes > boxed {
                let stack = stack.unwrap_or_else(|| out.stack_of([]));
                out.sample(table, Sample::of(stack), &[node.bytes - boxed]);
            }
        }
        out.source().vm = Some(v8::ID);
        if !self.includes_collected {
            out.note(
                Topic::Stacks,
                "a heap profile usually holds only the objects that were alive at its end; \
                 `jitlens record` samples the garbage too",
            );
        }
    }
}

fn read_frame(json: &mut Json<'_>, out: &mut Builder) -> Result<Option<CallFrame>> {
    let (mut name, mut url, mut script) = (String::new(), String::new(), String::new());
    let (mut line, mut column) = (None, None);
    if json.object()? {
        while let Some(key) = json.key()? {
            match key {
                b"functionName" => json.string_into(&mut name)?,
                b"url" => json.string_into(&mut url)?,
                b"scriptId" => json.string_into(&mut script)?,
                b"lineNumber" => line = json.small()?.and_then(|line| line.checked_add(1)),
                b"columnNumber" => column = json.small()?.and_then(|it| it.checked_add(1)),
                _ => {}
            }
        }
    }
    if name == "(root)" {
        return Ok(None);
    }
    // Builtins have script 0.
    if url.is_empty() && !matches!(script.as_str(), "" | "0") {
        url = format!("(script {script})");
    }
    let kind = if url.is_empty() { FunctionKind::Stub } else { FunctionKind::Managed };
    let symbol = Symbol { file: Some(&url), line, ..Symbol::new(&name, kind) };
    Ok(Some(CallFrame::new(symbol, column, out)))
}

//! What a page gets from the JS Self-Profiling API: `JSON.stringify(await profiler.stop())`.
//!
//! ```text
//! {"resources": ["https://shop.test/app.js"],
//!  "frames": [{"name": "main", "resourceId": 0, "line": 1}, {"name": "price", "resourceId": 0, "line": 9}],
//!  "stacks": [{"frameId": 0}, {"frameId": 1, "parentId": 0}],
//!  "samples": [{"timestamp": 15.2, "stackId": 1}, {"timestamp": 25.3}]}
//! ```
//!
//! Times are milliseconds. A sample has no stack when none of the page's own scripts was running,
//! and only an isolated page gets the `marker` that says what the browser was doing.

use jitlens_model::{
    Activity, Builder, Error, Frame, FrameId, FunctionKind, LossKind, Result, Symbol, Topic,
};
use jitlens_vm::labels::{ANONYMOUS, UNKNOWN};

use super::cpuprofile::Part;
use super::sample_list::{Listed, add_samples};
use crate::scan::columns::keep;
use crate::scan::json::{Json, has_path};
use crate::{Confidence, Importer, Input};

pub(crate) struct SelfProfiling;

impl Importer for SelfProfiling {
    fn name(&self) -> &'static str {
        "self-profiling"
    }

    fn title(&self) -> &'static str {
        "a browser's JS Self-Profiling trace"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        const PATHS: [[&str; 2]; 3] =
            [["stacks", "frameId"], ["samples", "stackId"], ["frames", "resourceId"]];
        let is_idle =
            || has_path(head, &["resources"]) && has_path(head, &["samples", "timestamp"]);
        Confidence::Likely.when(PATHS.iter().any(|path| has_path(head, path)) || is_idle())
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut json = Json::new(input)?;
        let mut trace = Trace::default();
        let outcome = trace.read(&mut json);
        json.finish(outcome, !trace.samples.is_empty(), out)?;
        if trace.samples.is_empty() {
            return Err(Error::invalid("the trace is empty: it has no samples")
                .with_help("let the profiler run for longer than its `sampleInterval`"));
        }
        if trace.samples.iter().any(|sample| sample.activity == Some(Activity::Unattributed)) {
            let note = "a sample with no stack was taken while none of the page's scripts ran: \
                        the browser was idle, or busy with other work";
            out.note(Topic::Stacks, note);
        }
        let nodes = trace.nodes(out)?;
        add_samples(trace.samples, nodes, out)
    }
}

#[derive(Default)]
struct Trace {
    resources: Vec<String>,
    functions: Vec<Function>,
    stacks: Vec<Stack>,
    samples: Vec<Listed>,
}

#[derive(Default)]
struct Function {
    name: String,
    resource: Option<u32>,
    line: Option<u32>,
}

#[derive(Default)]
struct Stack {
    function: Option<u32>,
    parent: Option<i64>,
}

impl Trace {
    fn read(&mut self, json: &mut Json<'_>) -> Result<()> {
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"resources" => json.each_item(|json| {
                    keep(&mut self.resources, json.string()?.unwrap_or_default().to_owned())
                })?,
                b"frames" => {
                    json.each_item(|json| keep(&mut self.functions, read_function(json)?))?
                }
                b"stacks" => json.each_item(|json| keep(&mut self.stacks, read_stack(json)?))?,
                b"samples" => json.each_item(|json| keep(&mut self.samples, read_sample(json)?))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn nodes(&self, out: &mut Builder) -> Result<Part> {
        let frames: Vec<_> = self.functions.iter().map(|it| self.frame(it, out)).collect();
        let mut nodes = Part::default();
        for (id, stack) in (0..).zip(&self.stacks) {
            let frame = match stack.function.and_then(|index| frames.get(index as usize)) {
                Some(&frame) => frame,
                None => {
                    let message = "a frame is missing from the list, and is shown as `[unknown]`";
                    out.lose_many(LossKind::Malformed, message, 1);
                    out.named_frame(UNKNOWN, FunctionKind::Unknown)
                }
            };
            nodes.add_node(id, stack.parent, Some(frame))?;
        }
        Ok(nodes)
    }

    fn frame(&self, function: &Function, out: &mut Builder) -> FrameId {
        let file = function.resource.and_then(|index| self.resources.get(index as usize));
        let name = if function.name.is_empty() { ANONYMOUS } else { &function.name };
        // The browser's own functions have no script.
        let is_builtin = function.resource.is_none() && function.line.is_none();
        let kind = if is_builtin { FunctionKind::Native } else { FunctionKind::Managed };
        let symbol = Symbol {
            file: file.map(String::as_str),
            line: function.line,
            ..Symbol::new(name, kind)
        };
        let function = out.function(symbol);
        out.frame(Frame::of(function))
    }
}

fn read_function(json: &mut Json<'_>) -> Result<Function> {
    let mut function = Function::default();
    if json.object()? {
        while let Some(key) = json.key()? {
            match key {
                b"name" => json.string_into(&mut function.name)?,
                b"resourceId" => function.resource = json.small()?,
                b"line" => function.line = json.small()?.filter(|&line| line > 0),
                _ => {}
            }
        }
    }
    Ok(function)
}

fn read_stack(json: &mut Json<'_>) -> Result<Stack> {
    let mut stack = Stack::default();
    if json.object()? {
        while let Some(key) = json.key()? {
            match key {
                b"frameId" => stack.function = json.small()?,
                b"parentId" => stack.parent = json.scaled(0)?,
                _ => {}
            }
        }
    }
    Ok(stack)
}

fn read_sample(json: &mut Json<'_>) -> Result<Listed> {
    let mut sample = Listed { thread: None, time: None, node: None, count: 1, activity: None };
    if json.object()? {
        while let Some(key) = json.key()? {
            match key {
                b"timestamp" => sample.time = json.scaled(6)?,
                b"stackId" => sample.node = json.scaled(0)?,
                b"marker" => sample.activity = json.string()?.and_then(activity_of_marker),
                _ => {}
            }
        }
    }
    if sample.node.is_none() {
        sample.activity.get_or_insert(Activity::Unattributed);
    }
    Ok(sample)
}

fn activity_of_marker(marker: &str) -> Option<Activity> {
    match marker {
        "script" => Some(Activity::Application),
        "gc" => Some(Activity::Gc),
        "style" | "layout" | "paint" | "other" => Some(Activity::Runtime),
        _ => None,
    }
}

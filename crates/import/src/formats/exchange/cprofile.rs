//! Python's `pstats` file, from `python -m cProfile -o out.prof`, `profile` or Yappi.
//!
//! ```text
//! {(file, line, name): (primitive calls, calls, own seconds, total seconds,
//!                       {caller: (calls, primitive calls, own seconds, total seconds)})}
//! ```
//!
//! It is that dictionary, marshalled. Builtins have the file `~`. The `profile` module gives only a
//! count for each caller.

mod marshal;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use jitlens_model::runtime::metrics;
use jitlens_model::{
    Basis, Builder, Error, Frame, FrameId, FunctionKind, LossKind, Metric, Place, Result, Symbol,
    Topic, Unit,
};

use crate::stacks::call_graph::{Costs, Functions, Node};
use crate::{Confidence, Importer, Input};
use marshal::{Reader, Value};

pub(crate) struct CProfile;

impl Importer for CProfile {
    fn name(&self) -> &'static str {
        "cprofile"
    }

    fn title(&self) -> &'static str {
        "a Python cProfile profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let first = Reader::of_dictionary(head).and_then(|mut reader| reader.entry());
        Confidence::Certain.when(first.is_some_and(|(key, _)| symbol(&key).is_some()))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let bytes = input.read_whole()?;
        let unusable = || {
            Error::invalid("there is no function in it")
                .with_help("record with `python -m cProfile -o out.prof app.py`")
        };
        let mut reader = Reader::of_dictionary(&bytes).ok_or_else(unusable)?;
        let mut graph = Graph::new();
        while !reader.ends_dictionary() {
            let place = Place::Byte((bytes.len() - reader.bytes_left()) as u64);
            let Some((key, value)) = reader.entry() else {
                let message =
                    "the file is cut or damaged, so the rest of its functions are missing";
                out.lose(LossKind::Cut, message, place);
                break;
            };
            // A key of another shape says how the profile was made.
            let Some(function) = graph.node(&key, out) else { continue };
            match Entry::of(&value) {
                Some(entry) => graph.add(function, &entry, out)?,
                None => out.lose(LossKind::Malformed, "skipped a function with no times", place),
            }
            out.check()?;
        }
        if graph.frames.is_empty() {
            return Err(unusable());
        }
        let functions = Functions::new(graph.frames.into_iter().collect(), out.profile());
        graph.time.write(&functions, None, out);
        graph.calls.write(&functions, None, out);
        let note = "cProfile times every call, which makes small functions look dearer than they \
                    are; `py-spy record` samples";
        out.note(Topic::Stacks, note);
        Ok(())
    }
}

fn symbol(key: &Value) -> Option<Symbol<'_>> {
    let [Value::Text(file), line, Value::Text(name)] = key.items()? else { return None };
    let line = line.number()? as u32;
    Some(if &**file == "~" || file.is_empty() {
        Symbol::new(name, FunctionKind::Native)
    } else {
        let line = (line > 0).then_some(line);
        Symbol { file: Some(file), line, ..Symbol::new(name, FunctionKind::Managed) }
    })
}

struct Entry<'a> {
    calls: f64,
    own_seconds: f64,
    total_seconds: f64,
    callers: &'a [(Value, Value)],
}

impl<'a> Entry<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        let [_, calls, own, total, Value::Dictionary(callers)] = value.items()? else {
            return None;
        };
        Some(Self {
            calls: calls.number()?,
            own_seconds: own.number()?,
            total_seconds: total.number()?,
            callers,
        })
    }

    /// The time under one caller, from what the file has for that.
    fn seconds_under(&self, call: &Value) -> Option<f64> {
        match call.items() {
            Some([_, _, _, total]) => total.number(),
            _ => Some(self.total_seconds * (call.number()? / self.calls).min(1.0)),
        }
    }
}

struct Graph {
    frames: IndexSet<FrameId, RandomState>,
    time: Costs,
    calls: Costs,
}

impl Graph {
    fn new() -> Self {
        Self {
            frames: IndexSet::default(),
            time: Costs::new(Metric::new("time", Unit::Nanoseconds, Basis::Timed)),
            calls: Costs::new(Metric::new(metrics::CALLS, Unit::Count, Basis::Exact)),
        }
    }

    fn node(&mut self, key: &Value, out: &mut Builder) -> Option<Node> {
        let function = out.function(symbol(key)?);
        Some(self.frames.insert_full(out.frame(Frame::of(function))).0)
    }

    fn add(&mut self, function: Node, entry: &Entry<'_>, out: &mut Builder) -> Result<()> {
        let frame = self.frames[function];
        self.time.add_own(function, frame, nanos(entry.own_seconds))?;
        self.time.add_bound(function, nanos(entry.total_seconds));
        self.calls.add_own(function, frame, entry.calls as u64)?;
        for (key, call) in entry.callers {
            if let (Some(caller), Some(seconds)) = (self.node(key, out), entry.seconds_under(call))
            {
                self.time.add_call(caller, function, nanos(seconds));
            }
        }
        Ok(())
    }
}

fn nanos(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

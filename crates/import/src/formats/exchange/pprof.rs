//! pprof's protocol buffer, from Go, `jfrconv`, npm's `pprof`, `pprof-rs` and continuous profilers.
//!
//! ```text
//! sample_type { type: "cpu" unit: "nanoseconds" }
//! sample { location_id: [2, 1] value: [10000000] }
//! location { id: 2 line { function_id: 7 line: 31 } line { function_id: 5 line: 12 } }
//! ```
//!
//! It has no magic number. Fields come in any order, and Go writes the strings last, so the tables
//! are read in one pass and the samples in a second. Profiles that were appended to one file would
//! read as one with the wrong names.

mod names;
mod tables;
mod wire;

use foldhash::HashMap;
use jitlens_model::pprof::{Label, Location, Sample, ValueType};
use jitlens_model::{
    Basis, Builder, Error, FrameId, FunctionKind, LossKind, Metric, Result, StackId, Symbol,
    ThreadId, Topic, Unit, limits,
};
use jitlens_vm::labels::UNKNOWN;

use crate::scan::weights::{lose_negative, overflow};
use crate::{Confidence, Importer, Input};
pub(super) use names::{placed_frame, sample_of};
use tables::Tables;
use wire::{Field, Fields, Stop};

const THREAD_NAMES: [&[u8]; 4] = [b"thread", b"thread name", b"thread_name", b"threadName"];
const THREAD_IDS: [&[u8]; 4] = [b"thread id", b"thread_id", b"threadId", b"tid"];

pub(crate) struct Pprof;

impl Importer for Pprof {
    fn name(&self) -> &'static str {
        "pprof"
    }

    fn title(&self) -> &'static str {
        "a pprof profile"
    }

    /// Text can parse as fields by chance, but not as a sample type or as the empty first string.
    fn sniff(&self, head: &[u8]) -> Confidence {
        let (mut has_type, mut first_string, mut records) = (false, None, 0);
        let mut fields = Fields::new(head);
        for field in &mut fields {
            match field {
                Field::SampleType(bytes) => has_type |= matches!(bytes, [0x08 | 0x10, ..]),
                Field::String(bytes) => drop(first_string.get_or_insert(bytes)),
                Field::Sample([0x08 | 0x0a | 0x10 | 0x12, ..]) => records += 1,
                Field::Location([0x08, ..]) | Field::Function([0x08, ..]) => records += 1,
                _ => {}
            }
        }
        let is_broken = fields.stop == Some(Stop::Malformed);
        match first_string {
            Some([_, ..]) => Confidence::No,
            Some([]) if has_type && !is_broken => Confidence::Certain,
            _ if has_type => Confidence::Likely.when(records > 0 || !is_broken),
            _ => Confidence::Maybe.when(!is_broken && (records > 10 || first_string.is_some())),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let bytes = input.read_whole()?;
        let tables = Tables::read(&bytes, out)?;
        let (metrics, factors) = metrics(&tables);
        let default = metrics.iter().find(|metric| metric.name == tables.text(tables.default_type));
        out.set_default_metric(&default.unwrap_or(&metrics[metrics.len() - 1]).name);
        let table = out.table(metrics);

        let mut stacks =
            Stacks { tables: &tables, frames: HashMap::default(), inlined: HashMap::default() };
        let mut weights = Vec::new();
        let mut fields = Fields::new(&bytes);
        while let Some(field) = fields.next() {
            let Field::Sample(bytes) = field else { continue };
            let Some(sample) = fields.decode::<Sample>(bytes, out)? else { continue };
            if sample.value.len() != factors.len() {
                let message = "skipped a sample with the wrong number of values";
                out.lose(LossKind::Malformed, message, fields.place());
                continue;
            }
            lose_negative(sample.value.iter().any(|&value| value < 0).into(), out);
            weights.clear();
            for (&value, &factor) in sample.value.iter().zip(&factors) {
                weights.push(
                    u64::try_from(value).unwrap_or(0).checked_mul(factor).ok_or_else(overflow)?,
                );
            }
            let stack = stacks.of(&sample.location_id, out)?;
            let thread = thread(&sample.label, &tables, out);
            out.sample(table, sample_of(stack, thread, out), &weights);
        }
        Ok(())
    }
}

/// With what each one's values are multiplied by.
fn metrics(tables: &Tables<'_>) -> (Vec<Metric>, Vec<u64>) {
    let mut uses = HashMap::<String, usize>::default();
    let describe = |kind: &ValueType| {
        let (unit, factor) = match tables.text(kind.unit).to_ascii_lowercase().as_str() {
            "nanoseconds" | "nanosecond" | "ns" => (Unit::Nanoseconds, 1),
            "microseconds" | "microsecond" | "us" => (Unit::Nanoseconds, 1_000),
            "milliseconds" | "millisecond" | "ms" => (Unit::Nanoseconds, 1_000_000),
            "seconds" | "second" | "s" => (Unit::Nanoseconds, 1_000_000_000),
            "bytes" | "byte" => (Unit::Bytes, 1),
            "kilobytes" | "kb" => (Unit::Bytes, 1 << 10),
            "megabytes" | "mb" => (Unit::Bytes, 1 << 20),
            _ => (Unit::Count, 1),
        };
        let name = Some(tables.text(kind.name))
            .filter(|name| !name.is_empty())
            .unwrap_or("unnamed".into());
        // `--metric` must be able to pick each.
        let name = match *uses.entry(name.to_string()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => name.into_owned(),
            nth => format!("{name}-{nth}"),
        };
        (Metric::new(name, unit, Basis::Sampled), factor)
    };
    tables.sample_types.iter().map(describe).unzip()
}

fn thread(labels: &[Label], tables: &Tables<'_>, out: &mut Builder) -> Option<ThreadId> {
    let labelled =
        |keys: &[&[u8]]| labels.iter().find(|label| keys.contains(&tables.bytes(label.key)));
    let (name, id) = (labelled(&THREAD_NAMES), labelled(&THREAD_IDS));
    let id = id.or(name.filter(|name| name.text == 0));
    let id =
        id.and_then(
            |id| if id.text == 0 { Some(id.number) } else { tables.text(id.text).parse().ok() },
        );
    match name.filter(|name| name.text != 0) {
        Some(name) => Some(out.thread(&tables.text(name.text), id)),
        None => id.map(|id| out.thread(&format!("thread {id}"), Some(id))),
    }
}

struct Stacks<'a> {
    tables: &'a Tables<'a>,
    /// Each location's frames, outermost first.
    frames: HashMap<u64, Vec<FrameId>>,
    /// The stack that a location of several frames makes under a caller, so that repeating it
    /// costs one step.
    inlined: HashMap<(Option<StackId>, u64), Option<StackId>>,
}

impl Stacks<'_> {
    fn of(&mut self, locations: &[u64], out: &mut Builder) -> Result<StackId> {
        let (mut stack, mut depth) = (None, 0);
        for &id in locations.iter().rev() {
            let frames =
                self.frames.entry(id).or_insert_with(|| match self.tables.locations.get(&id) {
                    Some(location) => frames_of(location, self.tables, out),
                    None => vec![missing("location", out)],
                });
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
    out.lose_many(
        LossKind::Malformed,
        &format!("a {what} is missing, and is shown as `[unknown]`"),
        1,
    );
    out.named_frame(UNKNOWN, FunctionKind::Unknown)
}

fn frames_of(location: &Location, tables: &Tables<'_>, out: &mut Builder) -> Vec<FrameId> {
    let module =
        tables.mappings.get(&location.mapping_id).map(|mapping| tables.text(mapping.filename));
    let module = module.as_deref().filter(|module| !module.is_empty());
    let address = |out: &mut Builder| {
        let remedy = "`pprof -proto PROGRAM FILE > named.pb.gz` adds the names";
        out.note(Topic::Stacks, format!("some addresses were never symbolised: {remedy}"));
        let frame = placed_frame(
            Symbol { name: &format!("{:#x}", location.address), module, ..Symbol::default() },
            out,
        );
        out.frame(frame)
    };
    if location.line.is_empty() {
        return vec![address(out)];
    }
    let line_number = |line: i64| u32::try_from(line).ok().filter(|&line| line > 0);
    let frames = location.line.iter().rev().enumerate().map(|(depth, line)| {
        let Some(function) = tables.functions.get(&line.function_id) else {
            return missing("function", out);
        };
        let name = if tables.bytes(function.name).is_empty() {
            function.system_name
        } else {
            function.name
        };
        if !tables.has_text(function.name) || !tables.has_text(name) {
            return missing("function's name", out);
        }
        let (name, file) = (tables.text(name), tables.text(function.filename));
        if name.is_empty() && location.address != 0 {
            return address(out);
        }
        let symbol = Symbol {
            name: &name,
            module,
            file: Some(&file),
            line: line_number(function.start_line),
            ..Symbol::default()
        };
        let mut frame = placed_frame(symbol, out);
        frame.line = line_number(line.line);
        frame.inlined |= depth > 0;
        out.frame(frame)
    });
    frames.collect()
}

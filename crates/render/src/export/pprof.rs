//! pprof's protocol buffer, gzipped: every metric, with modules as mappings, and threads and the
//! VM's states as labels.

use std::borrow::Cow;
use std::io::{BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use jitlens_analysis::measure::Measure;
use jitlens_model::pprof::{self, Function, Label, Line, Location, Mapping, ValueType};
use jitlens_model::{Column, Error, FrameId, Profile, Result, ThreadId, Unit};
use prost::Message;

use super::rows::{Row, rows};

/// The metrics that are written: all that can be added up over the inputs.
fn measures(default: &Measure) -> Vec<Measure> {
    let mut measures = Vec::new();
    for metric in default.profile().metrics() {
        if let Ok(measure) = default.sibling(&metric.name)
            && measure.metric.adds_to(metric)
        {
            measures.push(measure);
        }
    }
    measures
}

/// What the format cannot hold of this profile.
pub fn notes(default: &Measure) -> Vec<String> {
    let mut notes = Vec::new();
    for measure in measures(default).iter().filter(|measure| scale(measure) > 1) {
        notes.push(format!(
            "pprof holds whole numbers, so `{}` is multiplied by {} and called `{}`",
            measure.metric.name,
            scale(measure),
            type_name(measure)
        ));
    }
    notes
}

/// What a measure's raw weights are to its amounts.
fn scale(measure: &Measure) -> u64 {
    measure.amount(1).as_f64().recip().round() as u64
}

/// A scaled metric does not pass for the original.
fn type_name(measure: &Measure) -> String {
    match scale(measure) {
        1 => measure.metric.name.clone(),
        scale => format!("{}_x{scale}", measure.metric.name),
    }
}

/// `default` is the metric that pprof opens on.
pub fn write(default: &Measure, out: &mut dyn Write) -> Result<()> {
    let profile = default.profile();
    let measures = measures(default);
    if let Some(huge) = measures.iter().find(|measure| i64::try_from(measure.total).is_err()) {
        let name = &huge.metric.name;
        let message = format!("the weights of `{name}` overflow in pprof, whose limit is 2^63");
        let help = "convert to folded stacks, or scale the weights down";
        return Err(Error::limit(message).with_help(help));
    }
    let rows = rows(&measures)?;
    let mut tables = Tables::new(profile);
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::default()));
    // Messages that follow each other read as one, so the profile is written in pieces.
    // The sample types come first, where a reader that tells formats by their start looks for them.
    out.write_all(&tables.header(default, &measures).encode_to_vec())?;
    for Row { thread, stack, activity, weights } in rows {
        let mut label = thread.map(|thread| tables.labels(thread)).unwrap_or_default();
        label.extend(activity.map(|activity| tables.label(pprof::STATE_LABEL, activity.name())));
        let sample = pprof::Sample {
            location_id: profile.frames_of(stack).map(|frame| tables.location(frame)).collect(),
            value: weights.into_iter().map(u64::cast_signed).collect(),
            label,
        };
        let piece = pprof::Profile { sample: vec![sample], ..Default::default() };
        out.write_all(&piece.encode_to_vec())?;
    }
    out.write_all(&tables.message.encode_to_vec())?;
    out.into_inner().map_err(|error| error.into_error())?.finish()?;
    Ok(())
}

/// pprof divides the total by this, which is wrong for a part of a run or for several runs. Those
/// get 0, which stands for unknown.
fn duration(profile: &Profile) -> i64 {
    if profile.sources.len() != 1 || !profile.notes.is_empty() {
        return 0;
    }
    profile.span().map_or(0, |span| span.end.max(0))
}

/// Holds only what the samples refer to.
struct Tables<'a> {
    profile: &'a Profile,
    message: pprof::Profile,
    strings: HashMap<Cow<'a, str>, u64>,
    /// By the file's name.
    mappings: HashMap<u64, u64>,
    /// By the function with an id of 0.
    functions: HashMap<Function, u64>,
    locations: Column<FrameId, Option<u64>>,
}

impl<'a> Tables<'a> {
    fn new(profile: &'a Profile) -> Self {
        let mut tables = Self {
            profile,
            message: pprof::Profile::default(),
            strings: HashMap::default(),
            mappings: HashMap::default(),
            functions: HashMap::default(),
            locations: profile.frames.map(|_| None),
        };
        // The format wants the empty string first.
        tables.text("");
        tables
    }

    fn text(&mut self, text: impl Into<Cow<'a, str>>) -> u64 {
        let text = text.into();
        if let Some(&index) = self.strings.get(&text) {
            return index;
        }
        let index = self.message.string_table.len() as u64;
        self.message.string_table.push(text.to_string());
        self.strings.insert(text, index);
        index
    }

    fn header(&mut self, default: &Measure, measures: &[Measure]) -> pprof::Profile {
        let starts = self.profile.sources.iter().filter_map(|source| source.epoch_at_zero);
        pprof::Profile {
            sample_type: measures.iter().map(|measure| self.value_type(measure)).collect(),
            default_sample_type: self.text(type_name(default)),
            comment: default.notes().into_iter().map(|note| self.text(note)).collect(),
            time_nanos: starts.min().unwrap_or(0),
            duration_nanos: duration(self.profile),
            ..Default::default()
        }
    }

    fn value_type(&mut self, measure: &Measure) -> ValueType {
        let unit = match measure.metric.unit {
            Unit::Nanoseconds if scale(measure) == 1 => "nanoseconds",
            Unit::Bytes if scale(measure) == 1 => "bytes",
            _ => "count",
        };
        ValueType { name: self.text(type_name(measure)), unit: self.text(unit) }
    }

    fn labels(&mut self, thread: ThreadId) -> Vec<Label> {
        let profile = self.profile;
        let thread = profile.threads[thread];
        let name = &profile.strings[thread.name];
        let mut labels = Vec::new();
        if !name.is_empty() {
            labels.push(self.label("thread", name));
        }
        if let Some(id) = thread.id {
            // As text, since pprof would scale a number like a size.
            labels.push(self.label("thread id", id.to_string()));
        }
        labels
    }

    fn label(&mut self, key: &'static str, text: impl Into<Cow<'a, str>>) -> Label {
        Label { key: self.text(key), text: self.text(text), number: 0 }
    }

    fn location(&mut self, frame: FrameId) -> u64 {
        if let Some(id) = self.locations[frame] {
            return id;
        }
        let profile = self.profile;
        let source = profile.functions[profile.frames[frame].function];
        // With no `system_name`, pprof leaves the name as it is.
        let function = Function {
            name: self.text(profile.spelling(frame)),
            filename: self.text(profile.text(source.file).unwrap_or_default()),
            start_line: source.line.map_or(0, i64::from),
            ..Function::default()
        };
        let function_id = self.function(function);
        let mapping_id = profile.text(source.module).map_or(0, |module| self.mapping(module));
        let line =
            vec![Line { function_id, line: profile.frames[frame].line.map_or(0, i64::from) }];
        let id = self.message.location.len() as u64 + 1;
        self.message.location.push(Location { id, mapping_id, address: 0, line });
        *self.locations[frame].insert(id)
    }

    /// `function` has no id yet.
    fn function(&mut self, function: Function) -> u64 {
        let next = self.message.function.len() as u64 + 1;
        let id = *self.functions.entry(function).or_insert(next);
        if id == next {
            self.message.function.push(Function { id, ..function });
        }
        id
    }

    fn mapping(&mut self, module: &'a str) -> u64 {
        let filename = self.text(module);
        let next = self.message.mapping.len() as u64 + 1;
        let id = *self.mappings.entry(filename).or_insert(next);
        if id == next {
            self.message.mapping.push(Mapping { id, filename, has_functions: true });
        }
        id
    }
}

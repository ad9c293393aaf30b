//! pprof's protocol buffer, gzipped: every metric, with threads as labels and modules as mappings.

pub(super) mod rows;

use std::borrow::Cow;
use std::io::{BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use jitlens_analysis::measure::Measure;
use jitlens_model::pprof::{self, Function, Label, Line, Location, Mapping, ValueType};
use jitlens_model::{Column, Error, FrameId, Profile, Result, ThreadId, Unit};
use prost::Message;

/// The metrics that are written: all that can be added up over the inputs.
fn measures(default: &Measure) -> Vec<Measure> {
    let mut measures = Vec::new();
    for metric in default.profile().metrics() {
        measures.extend(default.sibling(&metric.name).ok().filter(|it| it.metric.adds_to(metric)));
    }
    measures
}

/// What the format cannot hold of this profile.
pub fn notes(default: &Measure) -> Vec<String> {
    let note = |measure: &Measure| {
        let (name, scale) = (&measure.metric.name, scale(measure));
        (scale > 1).then(|| {
            format!(
                "pprof holds whole numbers, so `{name}` is multiplied by {scale} and called `{}`",
                type_name(measure)
            )
        })
    };
    measures(default).iter().filter_map(note).collect()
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
    if let Some(Measure { metric, .. }) =
        measures.iter().find(|measure| i64::try_from(measure.total).is_err())
    {
        return Err(Error::limit(format!(
            "the weights of `{}` overflow in pprof, whose limit is 2^63",
            metric.name
        ))
        .with_help("convert to folded stacks, or scale the weights down"));
    }
    let rows = rows::rows(&measures.iter().collect::<Vec<_>>())?;
    let mut tables = Tables::new(profile);
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::default()));
    // The sample types come first, where a reader that tells formats by their start looks for them.
    out.write_all(&tables.header(default, &measures).encode_to_vec())?;
    for ((thread, stack), weights) in rows {
        let sample = pprof::Sample {
            location_id: profile.frames_of(stack).map(|frame| tables.location(frame)).collect(),
            value: weights.into_iter().map(u64::cast_signed).collect(),
            label: thread.map(|thread| tables.labels(thread)).unwrap_or_default(),
        };
        out.write_all(
            &pprof::Profile { sample: vec![sample], ..Default::default() }.encode_to_vec(),
        )?;
    }
    out.write_all(&tables.message.encode_to_vec())?;
    out.into_inner().map_err(|error| error.into_error())?.finish()?;
    Ok(())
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
        let (message, strings, mappings, functions) = Default::default();
        let mut tables = Self {
            profile,
            message,
            strings,
            mappings,
            functions,
            locations: profile.frames.map(|_| None),
        };
        tables.text("");
        tables
    }

    fn text(&mut self, text: impl Into<Cow<'a, str>>) -> u64 {
        let table = &mut self.message.string_table;
        *self.strings.entry(text.into()).or_insert_with_key(|text| {
            table.push(text.to_string());
            table.len() as u64 - 1
        })
    }

    fn header(&mut self, default: &Measure, measures: &[Measure]) -> pprof::Profile {
        let value_type = |measure: &Measure| {
            let unit = match measure.metric.unit {
                Unit::Nanoseconds if scale(measure) == 1 => "nanoseconds",
                Unit::Bytes if scale(measure) == 1 => "bytes",
                _ => "count",
            };
            ValueType { name: self.text(type_name(measure)), unit: self.text(unit) }
        };
        pprof::Profile {
            sample_type: measures.iter().map(value_type).collect(),
            default_sample_type: self.text(type_name(default)),
            comment: default.notes().into_iter().map(|note| self.text(note)).collect(),
            time_nanos: self
                .profile
                .sources
                .iter()
                .filter_map(|source| source.epoch_at_zero)
                .min()
                .unwrap_or(0),
            // pprof divides the total by it, which is wrong for a part of a run or for several
            // runs.
            duration_nanos: match (&self.profile.sources[..], &self.profile.notes[..]) {
                ([_], []) => self.profile.span().map(|span| span.end).unwrap_or(0).max(0),
                _ => 0,
            },
            ..Default::default()
        }
    }

    fn labels(&mut self, thread: ThreadId) -> Vec<Label> {
        let profile = self.profile;
        let thread = profile.threads[thread];
        let name = Label {
            key: self.text("thread"),
            text: self.text(&profile.strings[thread.name]),
            number: 0,
        };
        // As text, since pprof would scale a number like a size.
        let id = thread.id.map(|id| Label {
            key: self.text("thread id"),
            text: self.text(id.to_string()),
            number: 0,
        });
        Some(name).filter(|name| name.text != 0).into_iter().chain(id).collect()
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
        let function_id = *self.functions.entry(function).or_insert_with(|| {
            let id = self.message.function.len() as u64 + 1;
            self.message.function.push(Function { id, ..function });
            id
        });
        let mapping_id = profile.text(source.module).map_or(0, |module| self.mapping(module));
        let line =
            vec![Line { function_id, line: profile.frames[frame].line.map_or(0, i64::from) }];
        let id = self.message.location.len() as u64 + 1;
        self.message.location.push(Location { id, mapping_id, address: 0, line });
        *self.locations[frame].insert(id)
    }

    fn mapping(&mut self, module: &'a str) -> u64 {
        let filename = self.text(module);
        *self.mappings.entry(filename).or_insert_with(|| {
            let id = self.message.mapping.len() as u64 + 1;
            self.message.mapping.push(Mapping { id, filename, has_functions: true });
            id
        })
    }
}

//! speedscope's JSON: one metric, as a sampled profile for each thread.

use std::cmp::Reverse;
use std::io::{self, Write};

use foldhash::HashMap;
use jitlens_analysis::measure::Measure;
use jitlens_model::{Amount, Column, FrameId, Profile, Result, StackId, Unit};
use jitlens_vm::labels::base_name;
use serde::{Serialize, Serializer};

use super::rows::{Row, rows};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File<'a> {
    /// speedscope knows the format by this.
    #[serde(rename = "$schema")]
    schema: &'static str,
    exporter: &'static str,
    name: &'a str,
    active_profile_index: usize,
    shared: Shared<'a>,
    profiles: Vec<Sampled<'a>>,
}

#[derive(Serialize)]
struct Shared<'a> {
    frames: Vec<Frame<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
struct Frame<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sampled<'a> {
    r#type: &'static str,
    name: &'a str,
    unit: &'static str,
    start_value: u8,
    end_value: Amount,
    weights: Vec<Amount>,
    samples: Vec<Stack<'a>>,
}

/// Its frames are listed only as it is written.
struct Stack<'a> {
    id: StackId,
    profile: &'a Profile,
    indices: &'a Column<FrameId, usize>,
}

impl Serialize for Stack<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let leaf_first: Vec<_> =
            self.profile.frames_of(self.id).map(|frame| self.indices[frame]).collect();
        serializer.collect_seq(leaf_first.iter().rev())
    }
}

/// The heaviest thread comes first, so speedscope opens on it.
pub fn write(measure: &Measure, out: &mut dyn Write) -> Result<()> {
    let rows = rows(std::slice::from_ref(measure))?;
    let mut threads: Vec<_> = rows.chunk_by(|a, b| a.thread == b.thread).collect();
    threads.sort_by_cached_key(|rows| Reverse(total(rows)));
    if threads.is_empty() {
        // speedscope refuses a file with no profile.
        threads.push(&[]);
    }
    let Frames { frames, indices } = Frames::of(measure);
    let file = File {
        schema: "https://www.speedscope.app/file-format-schema.json",
        exporter: concat!("jitlens@", env!("CARGO_PKG_VERSION")),
        name: file_name(measure.profile()),
        active_profile_index: 0,
        shared: Shared { frames },
        profiles: threads.into_iter().map(|rows| sampled(measure, rows, &indices)).collect(),
    };
    serde_json::to_writer(&mut *out, &file).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

fn total(rows: &[Row]) -> u64 {
    rows.iter().map(|row| row.weights[0]).sum()
}

fn file_name(profile: &Profile) -> &str {
    profile.sources.first().map_or("", |source| base_name(&source.path))
}

/// `rows` are those of one thread.
fn sampled<'a>(
    measure: &'a Measure,
    rows: &[Row],
    indices: &'a Column<FrameId, usize>,
) -> Sampled<'a> {
    let profile = measure.profile();
    let name = match rows.first().and_then(|row| row.thread) {
        Some(thread) => &profile.strings[profile.threads[thread].name],
        None => file_name(profile),
    };
    let unit = match measure.metric.unit {
        Unit::Nanoseconds => "nanoseconds",
        Unit::Bytes => "bytes",
        _ => "none",
    };
    Sampled {
        r#type: "sampled",
        name,
        unit,
        start_value: 0,
        end_value: measure.amount(total(rows)),
        weights: rows.iter().map(|row| measure.amount(row.weights[0])).collect(),
        samples: rows.iter().map(|row| Stack { id: row.stack, profile, indices }).collect(),
    }
}

/// The frames that have weight. speedscope draws a box for each entry, so tiers share one, and so
/// do the lines of a function whose own first line is known.
struct Frames<'a> {
    frames: Vec<Frame<'a>>,
    /// Into `frames`.
    indices: Column<FrameId, usize>,
}

impl<'a> Frames<'a> {
    fn of(measure: &'a Measure) -> Self {
        const NOT_SEEN: usize = usize::MAX;
        let profile = measure.profile();
        let totals = measure.total_by_stack();
        let mut frames = Vec::new();
        let mut known = HashMap::default();
        let mut indices = profile.frames.map(|_| NOT_SEEN);
        for (id, stack) in profile.stacks.iter() {
            if totals[id] == 0 || indices[stack.frame] != NOT_SEEN {
                continue;
            }
            let frame = Frame::of(profile, stack.frame);
            let index = *known.entry(frame).or_insert(frames.len());
            if index == frames.len() {
                frames.push(frame);
            }
            indices[stack.frame] = index;
        }
        Self { frames, indices }
    }
}

impl<'a> Frame<'a> {
    fn of(profile: &'a Profile, id: FrameId) -> Self {
        let frame = profile.frames[id];
        let function = profile.functions[frame.function];
        Self {
            name: profile.spelling(id),
            file: profile.text(function.file),
            line: function.line.or(frame.line),
        }
    }
}

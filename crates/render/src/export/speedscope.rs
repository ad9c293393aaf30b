//! speedscope's JSON: one metric, as a sampled profile for each thread.

use std::cmp::Reverse;
use std::io::{self, Write};

use foldhash::HashMap;
use jitlens_analysis::measure::Measure;
use jitlens_model::{Amount, Column, FrameId, Profile, Result, StackId, ThreadId, Unit};
use jitlens_vm::labels::base_name;
use serde::{Serialize, Serializer};

use super::pprof::rows::rows;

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
    let profile = measure.profile();
    let rows: Vec<_> = rows(&[measure])?
        .into_iter()
        .map(|((thread, stack), weights)| (thread, stack, weights[0]))
        .collect();
    let total = |rows: &[(Option<ThreadId>, StackId, u64)]| {
        rows.iter().map(|&(.., weight)| weight).sum::<u64>()
    };
    let mut threads: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).collect();
    threads.sort_by_cached_key(|rows| Reverse(total(rows)));
    if threads.is_empty() {
        // speedscope refuses a file with no profile.
        threads.push(&[]);
    }

    let (frames, indices) = frames(measure);
    let name = profile.sources.first().map_or("", |source| base_name(&source.path));
    let sampled = |rows: &[(Option<ThreadId>, StackId, u64)]| Sampled {
        r#type: "sampled",
        name: rows
            .first()
            .and_then(|row| row.0)
            .map_or(name, |thread| &profile.strings[profile.threads[thread].name]),
        unit: match measure.metric.unit {
            Unit::Nanoseconds => "nanoseconds",
            Unit::Bytes => "bytes",
            _ => "none",
        },
        start_value: 0,
        end_value: measure.amount(total(rows)),
        weights: rows.iter().map(|&(.., weight)| measure.amount(weight)).collect(),
        samples: rows.iter().map(|&(_, id, _)| Stack { id, profile, indices: &indices }).collect(),
    };
    let file = File {
        schema: "https://www.speedscope.app/file-format-schema.json",
        exporter: concat!("jitlens@", env!("CARGO_PKG_VERSION")),
        name,
        active_profile_index: 0,
        shared: Shared { frames },
        profiles: threads.into_iter().map(sampled).collect(),
    };
    serde_json::to_writer(&mut *out, &file).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

/// The frames that have weight, and each one's index. speedscope draws a box for each entry, so
/// tiers share one, and so do the lines of a function whose own first line is known.
fn frames(measure: &Measure) -> (Vec<Frame<'_>>, Column<FrameId, usize>) {
    let profile = measure.profile();
    let (mut frames, mut known) = (Vec::new(), HashMap::default());
    let mut indices = profile.frames.map(|_| usize::MAX);
    for (stack, &total) in profile.stacks.values().zip(measure.total_by_stack().values()) {
        if total > 0 && indices[stack.frame] == usize::MAX {
            let source = profile.frames[stack.frame];
            let function = profile.functions[source.function];
            let file = profile.text(function.file);
            let frame = Frame {
                name: profile.spelling(stack.frame),
                file,
                line: function.line.or(source.line),
            };
            indices[stack.frame] = *known.entry(frame).or_insert_with(|| {
                frames.push(frame);
                frames.len() - 1
            });
        }
    }
    (frames, indices)
}

//! A whole profile as text, for the pages and pictures that jitlens reads back.
//!
//! The text is base64 of gzip of JSON. Users keep these files, so every later release must read
//! them: a change to any type that is serialised here needs a default for its new fields, or a new
//! [`VERSION`] and a migration.

use std::borrow::Cow;
use std::io::{BufReader, BufWriter, Read};

use base64::engine::general_purpose::STANDARD;
use base64::{Engine, write::EncoderStringWriter};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::graph::CallGraph;
use crate::jit::JitEvent;
use crate::series::Series;
use crate::{
    Activity, Builder, Column, Error, Frame, FrameId, Function, FunctionId, Id, Loss, Nanos,
    Profile, Result, Sample, Samples, Source, Stack, StackId, Thread, ThreadId, Tier, TierId,
    Weights, limits,
};

pub const VERSION: u32 = 1;

/// What stands before the version, a colon and the data, wherever a file embeds them.
pub const MARKER: &str = "jitlens-profile-v";

/// Well above what large profiles pack by. Data that unpacks further is taken for damaged.
const USUAL_RATIO: u64 = 30;

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    strings: Vec<Cow<'a, str>>,
    functions: Cow<'a, Column<FunctionId, Function>>,
    tiers: Cow<'a, Column<TierId, Tier>>,
    frames: Cow<'a, Column<FrameId, Frame>>,
    /// How many rows before a stack its parent is, or 0 for a root. Mostly 1, which packs well.
    parent_distances: Vec<u32>,
    stack_frames: Vec<FrameId>,
    threads: Cow<'a, Column<ThreadId, Thread>>,
    tables: Vec<SavedTable<'a>>,
    jit: Cow<'a, [JitEvent]>,
    code: Cow<'a, [Code]>,
    series: Cow<'a, [Series]>,
    sources: Cow<'a, [Source]>,
    losses: Cow<'a, [Loss]>,
    metric: Option<String>,
    selection: Cow<'a, [String]>,
}

/// A column that no row uses is empty.
#[derive(Serialize, Deserialize)]
struct SavedTable<'a> {
    stacks: Vec<StackId>,
    threads: Vec<Option<ThreadId>>,
    times: Vec<Option<Nanos>>,
    activities: Vec<Option<Activity>>,
    weights: Cow<'a, [Weights]>,
    graph: Cow<'a, Option<CallGraph>>,
}

/// Returns `jitlens-profile-v1:DATA`, which needs no escaping in HTML or XML.
pub fn encode(profile: &Profile) -> String {
    let distance = |(id, stack): (StackId, &Stack)| {
        stack.parent.map_or(0, |parent| id.index() - parent.index()) as u32
    };
    let saved = Saved {
        strings: profile.strings.iter().map(Cow::Borrowed).collect(),
        functions: Cow::Borrowed(&profile.functions),
        tiers: Cow::Borrowed(&profile.tiers),
        frames: Cow::Borrowed(&profile.frames),
        parent_distances: profile.stacks.iter().map(distance).collect(),
        stack_frames: profile.stacks.values().map(|stack| stack.frame).collect(),
        threads: Cow::Borrowed(&profile.threads),
        tables: profile.tables.values().map(SavedTable::from).collect(),
        jit: Cow::Borrowed(&profile.jit),
        code: Cow::Borrowed(&profile.code),
        series: Cow::Borrowed(&profile.series),
        sources: Cow::Borrowed(&profile.sources),
        losses: Cow::Borrowed(&profile.losses),
        metric: profile.metric.clone(),
        selection: Cow::Borrowed(&profile.selection),
    };
    let mut text = format!("{MARKER}{VERSION}:");
    pack(&saved, &mut text);
    text
}

/// Appends base64 of gzip of the JSON of `value`.
pub fn pack(value: &impl Serialize, text: &mut String) {
    let gzip =
        GzEncoder::new(EncoderStringWriter::from_consumer(text, &STANDARD), Compression::new(2));
    let mut json = BufWriter::with_capacity(1 << 16, gzip);
    serde_json::to_writer(&mut json, value).expect("plain data serialises into memory");
    // Dropping the writers finishes each layer.
}

/// Reads what [`encode`] wrote. `text` starts at the marker, and may run on after the data.
pub fn decode(text: &[u8]) -> Result<Profile> {
    let damaged = |why: String| {
        Error::invalid(format!("the profile saved in this file is cut or damaged: {why}"))
            .with_help("write the file again from the original recording")
    };
    let mut parts =
        text.strip_prefix(MARKER.as_bytes()).unwrap_or_default().splitn(2, |&byte| byte == b':');
    let version = parts.next().and_then(|digits| str::from_utf8(digits).ok()?.parse::<u32>().ok());
    let (Some(version), Some(data)) = (version, parts.next()) else {
        return Err(damaged("it has no version".to_owned()));
    };
    if version > VERSION {
        return Err(Error::invalid(format!(
            "the data has version {version}, and this jitlens reads up to {VERSION}"
        ))
        .with_help("install a newer jitlens"));
    }
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    // An editor may have wrapped the text.
    let data: Vec<u8> = data
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .take_while(is_base64)
        .collect();
    let packed = STANDARD.decode(data).map_err(|error| damaged(error.to_string()))?;
    let most = limits::UNPACK_ALLOWANCE.max(packed.len() as u64 * USUAL_RATIO);
    let json = BufReader::new(GzDecoder::new(packed.as_slice()).take(most));
    let saved: Saved<'_> =
        serde_json::from_reader(json).map_err(|error| damaged(error.to_string()))?;

    let mut builder = Builder::default();
    builder.absorb(saved.unchecked().ok_or_else(|| damaged("its tables disagree".to_owned()))?)?;
    builder.finish()
}

impl Saved<'_> {
    /// The ids in the result may still name no row.
    fn unchecked(self) -> Option<Profile> {
        let stack = |(index, (&distance, &frame)): (usize, (&u32, &FrameId))| {
            let parent = index.checked_sub(distance as usize)?;
            Some(Stack { parent: (distance > 0).then(|| StackId::new(parent)), frame })
        };
        let mut profile = Profile {
            functions: self.functions.into_owned(),
            tiers: self.tiers.into_owned(),
            frames: self.frames.into_owned(),
            stacks: self
                .parent_distances
                .iter()
                .zip(&self.stack_frames)
                .enumerate()
                .map(stack)
                .collect::<Option<_>>()?,
            threads: self.threads.into_owned(),
            tables: self.tables.into_iter().map(Samples::from).collect(),
            jit: self.jit.into_owned(),
            code: self.code.into_owned(),
            series: self.series.into_owned(),
            sources: self.sources.into_owned(),
            losses: self.losses.into_owned(),
            metric: self.metric,
            selection: self.selection.into_owned(),
            ..Profile::default()
        };
        for text in &self.strings {
            profile.strings.push(text);
        }
        (!profile.sources.is_empty()).then_some(profile)
    }
}

impl<'a> From<&'a Samples> for SavedTable<'a> {
    fn from(table: &'a Samples) -> Self {
        fn column<T>(rows: &[Sample], field: fn(&Sample) -> Option<T>) -> Vec<Option<T>> {
            if rows.iter().any(|row| field(row).is_some()) {
                rows.iter().map(field).collect()
            } else {
                Vec::new()
            }
        }
        Self {
            stacks: table.rows.iter().map(|row| row.stack).collect(),
            threads: column(&table.rows, |row| row.thread),
            times: column(&table.rows, |row| row.time),
            activities: column(&table.rows, |row| row.activity),
            weights: Cow::Borrowed(&table.weights),
            graph: Cow::Borrowed(&table.graph),
        }
    }
}

impl From<SavedTable<'_>> for Samples {
    fn from(table: SavedTable<'_>) -> Self {
        let row = |(index, &stack): (usize, &StackId)| Sample {
            stack,
            thread: table.threads.get(index).copied().flatten(),
            time: table.times.get(index).copied().flatten(),
            activity: table.activities.get(index).copied().flatten(),
        };
        let rows = table.stacks.iter().enumerate().map(row).collect();
        Self { rows, weights: table.weights.into_owned(), graph: table.graph.into_owned() }
    }
}

//! Enough of a file's profile to tell that it repeats another, or is no profile at all.

use std::hash::BuildHasher;
use std::path::PathBuf;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use jitlens_model::{Column, Profile, Samples, StackId, StrId, Weights};

/// The formats that other files are converted to, from the one that keeps most.
const EXPORTS: [&str; 5] = ["pprof", "speedscope", "folded", "flame-html", "flame-svg"];

pub(super) struct Outline {
    pub(super) path: PathBuf,
    /// It was found in a folder, and not named by the user.
    pub(super) is_found: bool,
    format: String,
    pid: Option<u64>,
    /// Of all its data. `None` if it has none.
    fingerprint: Option<u64>,
    /// One for each metric of each table, the default first.
    sums: Vec<Sum>,
    /// Its lines end in numbers, and nothing else says that they are stacks.
    pub(super) may_be_prose: bool,
    /// If it is a manifest: the files of its recording.
    listed: Option<Vec<String>>,
}

/// What every conversion keeps of a metric.
#[derive(PartialEq)]
struct Sum {
    total: u64,
    hottest: String,
}

impl Outline {
    pub(super) fn of(profile: &Profile, path: PathBuf, is_found: bool) -> Self {
        let source = profile.sources.first().cloned().unwrap_or_default();
        let mut sums = Vec::new();
        for table in profile.tables.values() {
            sums.extend(table.weights.iter().filter_map(|column| Sum::of(profile, table, column)));
        }
        let files = profile.recorded_processes().flat_map(|process| &process.files);
        Self {
            path,
            is_found,
            pid: source.pid,
            fingerprint: fingerprint(profile),
            sums,
            may_be_prose: source.format == "folded" && may_be_prose(profile),
            listed: (!profile.manifests.is_empty()).then(|| files.cloned().collect()),
            format: source.format,
        }
    }

    pub(super) fn has_data(&self) -> bool {
        self.fingerprint.is_some()
    }

    /// Originals come first.
    pub(super) fn rank(&self) -> Option<usize> {
        EXPORTS.iter().position(|format| *format == self.format)
    }

    /// Whether it holds the same data as a file of the same or an earlier rank.
    pub(super) fn repeats(&self, other: &Self) -> bool {
        if self.format == other.format {
            let is_other_process = self.pid.zip(other.pid).is_some_and(|(one, other)| one != other);
            return self.has_data() && self.fingerprint == other.fingerprint && !is_other_process;
        }
        self.rank().is_some() && self.sums.iter().any(|sum| other.sums.contains(sum))
    }

    /// Whether it is an export in the folder of this manifest, which does not list it. It is then
    /// of the whole recording, and equal to no one file.
    pub(super) fn is_export_beside(&self, manifest: &Self) -> bool {
        let Some(listed) = &manifest.listed else { return false };
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.rank().is_some()
            && self.path.parent() == manifest.path.parent()
            && !listed.iter().any(|file| name.starts_with(file.as_str()))
    }
}

impl Sum {
    fn of(profile: &Profile, table: &Samples, column: &Weights) -> Option<Self> {
        let mut by_stack = profile.stacks.map(|_| 0);
        for (sample, weight) in table.rows.iter().zip(&column.values) {
            by_stack[sample.stack] += weight;
        }
        let mut by_name = HashMap::<StrId, u64>::default();
        for (stack, &weight) in by_stack.iter().filter(|&(_, &weight)| weight > 0) {
            *by_name.entry(profile.functions[profile.leaf(stack).function].name).or_default() +=
                weight;
        }
        let (_, hottest) =
            by_name.iter().map(|(&name, sum)| (sum, &profile.strings[name])).max()?;
        Some(Self { total: by_name.values().sum(), hottest: hottest.replace(';', ":") })
    }
}

fn fingerprint(profile: &Profile) -> Option<u64> {
    let hasher = FixedState::default();
    let names = profile.functions.map(|function| hasher.hash_one(&profile.strings[function.name]));
    let mut stacks = Column::<StackId, u64>::default();
    for stack in profile.stacks.values() {
        let name = names[profile.frames[stack.frame].function];
        stacks.push(hasher.hash_one((stack.parent.map(|parent| stacks[parent]), name)));
    }
    // A sum, so that the order of lines does not matter.
    let mut sum = None;
    let mut add = |hash: u64| sum = Some(hash.wrapping_add(sum.unwrap_or(0)));
    for table in profile.tables.values() {
        for column in &table.weights {
            for (sample, weight) in table.rows.iter().zip(&column.values) {
                add(hasher.hash_one((stacks[sample.stack], sample.time, weight)));
            }
        }
    }
    for event in &profile.jit {
        let name = event.function.map(|function| names[function]);
        let took = event.kind.compilation().map(|compilation| compilation.took);
        add(hasher.hash_one((event.time, event.compile_id, name, took)));
    }
    for event in &profile.runtime {
        add(hasher.hash_one(event.time));
    }
    for value in profile.series.iter().flat_map(|series| series.values.iter().enumerate()) {
        add(hasher.hash_one((value.0, value.1.to_bits())));
    }
    sum
}

/// `Orders processed 5000` is a stack of one frame, and `done; errors 0` is one of two.
fn may_be_prose(profile: &Profile) -> bool {
    let mut callees = profile.stacks.values().filter(|stack| stack.parent.is_some());
    callees.all(|stack| profile.spelling(stack.frame).starts_with(' '))
}

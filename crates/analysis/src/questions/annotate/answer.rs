//! What `annotate` is asked, and what it answers.

use jitlens_model::{Basis, Error, Metric};
use serde::Serialize;

/// Folding fewer instructions than this saves no room.
const SHORTEST_FOLD: usize = 3;

/// What to annotate.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Only the code that this name matches most closely.
    pub function: Option<String>,
    /// Only this many code objects, the hottest.
    pub most: Option<usize>,
}

/// The code that ran, with a count on each instruction.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Annotate {
    /// What the counts measure.
    pub metric: Metric,
    /// All instructions executed, or the weight of all samples. The counts of all code objects add up to it.
    pub total: u64,
    /// Hottest first. Ties sort by name, then as they were listed.
    pub code: Vec<Code>,
    /// By the innermost inlined position, hottest first. A simulator's trace has none.
    pub lines: Vec<Line>,
    /// The stretches of the listings that samples gather in, hottest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// How many more code objects there are, if only the first were asked for.
    pub omitted: usize,
    /// The limits of this answer.
    pub notes: Vec<String>,
}

/// One code object. A function that was compiled twice has two, of one name.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Code {
    /// As the listing spells it.
    pub name: String,
    /// The VM's word for the sort of code, such as `BUILTIN`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The compiler that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<String>,
    /// The binary or library that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// Where it was listed. Code with no listing has no address and no instructions.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "in_hexadecimal")]
    pub address: Option<u64>,
    /// The instructions executed in it, or the weight of its samples.
    pub count: u64,
    /// The part of `count` that ran at another address, and was matched to this listing by its
    /// instructions.
    pub inferred: u64,
    /// The whole listing, in the order of addresses.
    pub instructions: Vec<Instruction>,
}

/// One row of a listing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Instruction {
    /// In bytes, from the first instruction.
    pub offset: u32,
    /// How often it was executed, or the weight of the samples that have its address.
    pub count: u64,
    /// The weight of the samples whose time it took. Most of them have the next one's address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blamed: Option<u64>,
    /// The disassembly, with the VM's remarks.
    pub text: String,
    /// The code comments above it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<String>,
    /// Its line, then the calls through which that was inlined.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub source: Vec<SourcePlace>,
    /// If it is the jump that closes a loop: the offset at which the loop starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loop_start: Option<u32>,
    #[serde(skip)]
    pub(super) is_cold: bool,
}

/// A line of a function, as far as it is known.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SourcePlace {
    pub function: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// A line of source with samples.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Line {
    pub file: String,
    pub line: u32,
    /// The function that it is in.
    pub function: String,
    /// The weight that its instructions are blamed for, wherever they were inlined.
    pub count: u64,
    /// What the line says, if the file is at hand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// A hot stretch of one listing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Region {
    /// An index into [`Annotate::code`].
    pub code: usize,
    /// The offsets of its first and last instruction.
    pub first: u32,
    pub last: u32,
    /// The weight that its instructions are blamed for.
    pub count: u64,
}

/// Neighbouring instructions that are all cold, or all worth showing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stretch<'a> {
    /// Never empty.
    pub instructions: &'a [Instruction],
    /// The sum of their counts.
    pub count: u64,
    /// Whether there are several, and all are cold.
    pub is_cold: bool,
}

impl Annotate {
    /// Whether the counts are of samples, and not of a simulator's steps.
    pub fn is_sampled(&self) -> bool {
        self.metric.basis != Basis::Exact
    }

    /// A count as a fraction of the total.
    pub fn share(&self, count: u64) -> f64 {
        count as f64 / self.total.max(1) as f64
    }
}

impl Code {
    /// A count as a fraction of the instructions executed in this code.
    pub fn share(&self, count: u64) -> f64 {
        count as f64 / self.count.max(1) as f64
    }

    pub fn instructions_in(&self, region: &Region) -> &[Instruction] {
        let first = self.instructions.partition_point(|it| it.offset < region.first);
        let rest = &self.instructions[first..];
        &rest[..rest.partition_point(|it| it.offset <= region.last)]
    }

    /// The listing, divided so that cold code can be folded.
    pub fn stretches(&self) -> impl Iterator<Item = Stretch<'_>> {
        self.instructions.chunk_by(|a, b| a.is_cold == b.is_cold).map(|instructions| Stretch {
            instructions,
            count: sum(instructions.iter().map(|instruction| instruction.count)),
            is_cold: instructions.len() >= SHORTEST_FOLD && instructions[0].is_cold,
        })
    }
}

impl Instruction {
    /// What it cost: its count, or for samples what it is blamed for.
    pub fn weight(&self) -> u64 {
        self.blamed.unwrap_or(self.count)
    }
}

/// An address does not fit in the numbers of most JSON readers.
fn in_hexadecimal<S: serde::Serializer>(
    address: &Option<u64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    address.map(|address| format!("{address:#x}")).serialize(serializer)
}

pub(super) fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

pub(super) fn no_such_code(name: &str) -> Error {
    Error::missing(format!("no code that ran has `{name}` in its name")).with_help(
        "`jitlens top --limit 0` lists the names; an inlined function is part of its caller's code",
    )
}

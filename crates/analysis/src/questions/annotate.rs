//! Which instructions ran, and how often?

use std::cmp::Reverse;

use jitlens_link::Query;
use jitlens_model::{Basis, Error, Metric, Profile, Result, Signal, Topic, Unit, code};
use serde::Serialize;

use crate::Study;

/// An instruction is cold if the hottest one of its listing ran more than this many times as often.
const COLD_RATIO: u64 = 100;
/// Folding fewer instructions than this saves no room.
const SHORTEST_FOLD: usize = 3;

/// What to annotate.
#[derive(Clone, Debug, Default)]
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
    /// All instructions executed. The counts of all code objects add up to it.
    pub total: u64,
    /// Hottest first. Ties sort by name, then as they were listed.
    pub code: Vec<Code>,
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
    /// Where it was listed. `(unlisted)` and `(host call)` have no address and no instructions.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "in_hexadecimal")]
    pub address: Option<u64>,
    /// The instructions executed in it.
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
    /// How often it was executed.
    pub count: u64,
    /// The disassembly, with the VM's remarks.
    pub text: String,
    /// The code comments above it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<String>,
}

/// Neighbouring instructions that are all cold, or all worth showing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stretch<'a> {
    /// Never empty.
    pub instructions: &'a [Instruction],
    /// The sum of their counts.
    pub count: u64,
    /// Whether there are several, and each ran less than a hundredth as often as the listing's
    /// hottest instruction.
    pub is_cold: bool,
}

impl Annotate {
    /// A count as a fraction of all instructions executed.
    pub fn share(&self, count: u64) -> f64 {
        count as f64 / self.total.max(1) as f64
    }
}

impl Code {
    /// A count as a fraction of the instructions executed in this code.
    pub fn share(&self, count: u64) -> f64 {
        count as f64 / self.count.max(1) as f64
    }

    /// The listing, divided so that cold code can be folded.
    pub fn stretches(&self) -> impl Iterator<Item = Stretch<'_>> {
        let hottest =
            self.instructions.iter().map(|instruction| instruction.count).max().unwrap_or(0);
        let same_heat =
            move |a: &Instruction, b: &Instruction| a.is_cold(hottest) == b.is_cold(hottest);
        self.instructions.chunk_by(same_heat).map(move |instructions| Stretch {
            instructions,
            count: sum(instructions.iter().map(|instruction| instruction.count)),
            is_cold: instructions.len() >= SHORTEST_FOLD && instructions[0].is_cold(hottest),
        })
    }
}

impl Instruction {
    fn is_cold(&self, hottest: u64) -> bool {
        self.count.saturating_mul(COLD_RATIO) < hottest
    }
}

/// An address does not fit in the numbers of most JSON readers.
fn in_hexadecimal<S: serde::Serializer>(
    address: &Option<u64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    address.map(|address| format!("{address:#x}")).serialize(serializer)
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

/// Fails if the profile has no listing of code that ran.
pub fn annotate(study: &Study, options: &Options) -> Result<Annotate> {
    let profile = study.profile();
    if profile.code.iter().all(|code| code.start.is_none()) {
        return Err(no_listings(profile));
    }
    let total = sum(profile.code.iter().map(executed));
    let mut ranked: Vec<&code::Code> = profile.code.iter().collect();
    if let Some(name) = &options.function {
        keep_named(&mut ranked, name, profile)?;
    }
    ranked.sort_by_cached_key(|code| (Reverse(executed(code)), profile.name(code.function)));
    let shown = ranked.iter().take(options.most.unwrap_or(usize::MAX));
    let code: Vec<_> = shown.map(|code| describe(profile, code)).collect();

    let mut notes = profile.notes_on(&[Topic::Code]);
    if profile.is_filtered() {
        // What the selection says of itself is about stacks.
        let rule = "`--focus` and `--ignore` pick listings by their own name, whoever called them, \
                    and `--hide` changes none; shares are of the listings that are left";
        notes = vec![rule.to_owned()];
        notes.extend(profile.file_notes_on(&[Topic::Code]));
    }
    let metric = Metric::new("instructions", Unit::Count, Basis::Exact);
    Ok(Annotate { metric, total, omitted: ranked.len() - code.len(), code, notes })
}

fn executed(code: &code::Code) -> u64 {
    sum(code.instructions.iter().map(|instruction| instruction.count))
}

fn keep_named(listings: &mut Vec<&code::Code>, name: &str, profile: &Profile) -> Result<()> {
    let candidates = listings.iter().map(|code| code.function);
    let Some((_, mut functions)) = Query::new(name).closest(profile, candidates) else {
        return Err(Error::missing(format!("no code that ran has `{name}` in its name")).with_help(
            "`jitlens top --limit 0` lists the names; an inlined function is part of its caller's \
             code",
        ));
    };
    functions.sort_unstable();
    listings.retain(|code| functions.binary_search(&code.function).is_ok());
    Ok(())
}

fn describe(profile: &Profile, code: &code::Code) -> Code {
    let mut instructions = Vec::new();
    // What ran outside all listings has no address, and its one instruction only holds the count.
    if code.start.is_some() {
        for instruction in &code.instructions {
            let comments = profile.text(instruction.comments).unwrap_or_default();
            instructions.push(Instruction {
                offset: instruction.offset,
                count: instruction.count,
                text: profile.strings[instruction.text].to_owned(),
                comments: comments.lines().map(String::from).collect(),
            });
        }
    }
    Code {
        name: profile.name(code.function).to_owned(),
        kind: profile.text(code.kind).map(String::from),
        tier: code.tier.map(|tier| profile.tier_label(tier).to_owned()),
        address: code.start,
        count: executed(code),
        inferred: code.inferred,
        instructions,
    }
}

fn no_listings(profile: &Profile) -> Error {
    let is_trace = profile.records(Signal::Listings);
    if is_trace && profile.is_filtered() {
        return Error::missing("the selection leaves no listing of code that ran").with_help(
            "`--focus` and `--ignore` pick listings by their own name, which `jitlens top` shows",
        );
    }
    let mut help = "for a count on each instruction, run a simulator build of V8: `d8 --trace-sim \
                    --print-all-code --code-comments app.js > sim.trace 2>&1`"
        .to_owned();
    if profile.has_stacks() && !is_trace {
        help.insert_str(0, "`jitlens top` shows its hot functions; ");
    }
    let sources = profile.describe_sources();
    Error::missing(format!("{sources} has no listings of machine code that ran")).with_help(help)
}

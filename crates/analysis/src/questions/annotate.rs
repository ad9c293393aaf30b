//! Which instructions ran, and how often?
//!
//! A simulator's trace is answered here, and samples in `sampled`.

mod answer;
mod regions;
mod sampled;

use std::cmp::Reverse;

use jitlens_link::Query;
use jitlens_model::{Basis, Error, Metric, Profile, Result, Signal, Topic, Unit, code};

use crate::Study;
pub use answer::{Annotate, Code, Instruction, Line, Options, Region, SourcePlace, Stretch};
use answer::{no_such_code, sum};

/// An instruction is cold if the hottest one of its listing ran more than this many times as often.
const COLD_RATIO: u64 = 100;

/// Fails if the profile has no listing of code that ran.
pub fn annotate(study: &Study, options: &Options) -> Result<Annotate> {
    let profile = study.profile();
    if profile.machine.code.values().any(|code| !code.instructions.is_empty()) {
        return sampled::annotate(study, options);
    }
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
    let omitted = ranked.len() - code.len();
    Ok(Annotate { metric, total, omitted, code, lines: Vec::new(), regions: Vec::new(), notes })
}

fn executed(code: &code::Code) -> u64 {
    sum(code.instructions.iter().map(|instruction| instruction.count))
}

fn keep_named(listings: &mut Vec<&code::Code>, name: &str, profile: &Profile) -> Result<()> {
    let candidates = listings.iter().map(|code| code.function);
    let Some((_, mut functions)) = Query::new(name).closest(profile, candidates) else {
        return Err(no_such_code(name));
    };
    functions.sort_unstable();
    listings.retain(|code| functions.binary_search(&code.function).is_ok());
    Ok(())
}

fn describe(profile: &Profile, code: &code::Code) -> Code {
    let mut instructions = Vec::new();
    // What ran outside all listings has no address, and its one instruction only holds the count.
    if code.start.is_some() {
        let hottest = code.instructions.iter().map(|it| it.count).max().unwrap_or(0);
        for instruction in &code.instructions {
            let comments = profile.text(instruction.comments).unwrap_or_default();
            instructions.push(Instruction {
                offset: instruction.offset,
                count: instruction.count,
                text: profile.strings[instruction.text].to_owned(),
                comments: comments.lines().map(String::from).collect(),
                blamed: None,
                source: Vec::new(),
                loop_start: None,
                is_cold: instruction.count.saturating_mul(COLD_RATIO) < hottest,
            });
        }
    }
    Code {
        name: profile.name(code.function).to_owned(),
        kind: profile.text(code.kind).map(String::from),
        tier: code.tier.map(|tier| profile.tier_label(tier).to_owned()),
        module: None,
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
    let mut help =
        "`jitlens record --machine-code -- COMMAND` records samples with their code. For a \
                    count on each instruction, run a simulator build of V8: `d8 --trace-sim \
                    --print-all-code --code-comments app.js > sim.trace 2>&1`"
            .to_owned();
    if profile.has_stacks() && !is_trace {
        help.insert_str(0, "`jitlens top` shows its hot functions; ");
    }
    let sources = profile.describe_sources();
    let mut reasons = vec![format!("{sources} has no listings of machine code that ran")];
    if !is_trace {
        reasons.extend(profile.file_notes_on(&[Topic::Code]));
    }
    Error::missing(reasons.join("; ")).with_help(help)
}

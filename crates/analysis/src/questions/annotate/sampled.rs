//! The listings of a recording whose samples have addresses.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jitlens_link::Query;
use jitlens_model::code::machine::{Address, SampledCode};
use jitlens_model::{CodeId, FunctionId, PositionId, Profile, Result, TierId, Topic};

use super::answer::{
    Annotate, Code, Instruction, Line, Options, Region, SourcePlace, no_such_code,
};
use super::regions;
use crate::{Study, words};

/// What the samples of one code object weigh.
struct Tally {
    function: FunctionId,
    tier: Option<TierId>,
    /// `None` for all of a function's code of which only the name is known.
    code: Option<CodeId>,
    weight: u64,
    addresses: Vec<(Address, u64)>,
}

pub(super) fn annotate(study: &Study, options: &Options) -> Result<Annotate> {
    let (profile, measure) = (study.profile(), study.measure()?);
    let mut tallies = tallies(study)?;
    let unlisted = note_on_unlisted(profile, &tallies, measure.total);
    if let Some(name) = &options.function {
        keep_named(&mut tallies, name, profile)?;
    }
    tallies.sort_by_key(|tally| (Reverse(tally.weight), profile.name(tally.function)));

    let (mut code, mut regions) = (Vec::new(), Vec::new());
    for tally in tallies.iter().take(options.most.unwrap_or(usize::MAX)) {
        let mut listing = describe(profile, tally);
        for range in regions::find(&listing.instructions) {
            let instructions = &mut listing.instructions[range];
            instructions.iter_mut().for_each(|instruction| instruction.is_cold = false);
            regions.push(Region {
                code: code.len(),
                first: instructions[0].offset,
                last: instructions[instructions.len() - 1].offset,
                count: instructions.iter().map(Instruction::weight).sum(),
            });
        }
        code.push(listing);
    }
    regions.sort_by_key(|region| Reverse(region.count));

    let mut notes = profile.notes_on(&[Topic::Code]);
    notes.extend(unlisted);
    Ok(Annotate {
        metric: measure.metric.clone(),
        total: measure.total,
        omitted: tallies.len() - code.len(),
        code,
        lines: lines(profile, &tallies),
        regions,
        notes,
    })
}

fn tallies(study: &Study) -> Result<Vec<Tally>> {
    let profile = study.profile();
    let mut by_frame = profile.frames.map(|_| 0);
    for (sample, weight) in study.measure()?.samples() {
        by_frame[profile.stacks[sample.stack].frame] += weight;
    }
    let mut tallies = BTreeMap::new();
    for (id, &weight) in by_frame.iter().filter(|&(_, &weight)| weight > 0) {
        let frame = &profile.frames[id];
        let address = frame.address.map(|address| profile.machine.addresses[address]);
        let (function, tier, code) = (frame.function, frame.tier, address.and_then(|it| it.code));
        let new = Tally { function, tier, code, weight: 0, addresses: Vec::new() };
        let tally = tallies.entry((code, function, tier)).or_insert(new);
        tally.weight += weight;
        tally.addresses.extend(address.map(|address| (address, weight)));
    }
    Ok(tallies.into_values().collect())
}

/// A function's own code, and the code that it was inlined into.
fn keep_named(tallies: &mut Vec<Tally>, name: &str, profile: &Profile) -> Result<()> {
    let mut candidates: Vec<_> = tallies.iter().flat_map(|it| functions_in(it, profile)).collect();
    candidates.sort_unstable();
    candidates.dedup();
    let (_, mut wanted) =
        Query::new(name).closest(profile, candidates).ok_or_else(|| no_such_code(name))?;
    wanted.sort_unstable();
    let is_wanted = |function: &FunctionId| wanted.binary_search(function).is_ok();
    tallies.retain(|tally| functions_in(tally, profile).iter().any(is_wanted));
    Ok(())
}

fn functions_in(tally: &Tally, profile: &Profile) -> Vec<FunctionId> {
    let mut functions = vec![tally.function];
    for position in tally.addresses.iter().filter_map(|(address, _)| address.position) {
        functions.extend(profile.machine.inlined_stack(position).map(|it| it.function));
    }
    functions
}

fn listing_of<'a>(profile: &'a Profile, tally: &Tally) -> Option<&'a SampledCode> {
    let code = &profile.machine.code[tally.code?];
    if code.instructions.is_empty() { None } else { Some(code) }
}

fn describe(profile: &Profile, tally: &Tally) -> Code {
    let listing = listing_of(profile, tally);
    let mut instructions = Vec::new();
    for row in listing.iter().flat_map(|code| &code.instructions) {
        instructions.push(Instruction {
            offset: row.offset,
            count: 0,
            blamed: Some(0),
            text: profile.strings[row.text].to_owned(),
            comments: Vec::new(),
            source: row.position.map(|it| places(profile, it)).unwrap_or_default(),
            loop_start: row.loop_start,
            is_cold: true,
        });
    }
    for &(address, weight) in &tally.addresses {
        if let Some(sampled) = holder(&mut instructions, address.offset) {
            sampled.count += weight;
        }
        if let Some(blamed) = holder(&mut instructions, address.blamed) {
            blamed.blamed = Some(blamed.weight() + weight);
        }
    }
    let function = &profile.functions[tally.function];
    Code {
        name: profile.name(tally.function).to_owned(),
        kind: None,
        tier: tally.tier.map(|tier| profile.tier_label(tier).to_owned()),
        module: profile.text(function.module).map(String::from),
        address: listing.map(|code| code.start),
        count: tally.weight,
        inferred: 0,
        instructions,
    }
}

fn holder(instructions: &mut [Instruction], offset: u32) -> Option<&mut Instruction> {
    let after = instructions.partition_point(|instruction| instruction.offset <= offset);
    instructions.get_mut(after.saturating_sub(1))
}

fn places(profile: &Profile, position: PositionId) -> Vec<SourcePlace> {
    let mut places = Vec::new();
    for position in profile.machine.inlined_stack(position) {
        places.push(SourcePlace {
            function: profile.name(position.function).to_owned(),
            file: profile.text(position.file).map(String::from),
            line: position.line,
        });
    }
    places
}

/// Hottest first.
fn lines(profile: &Profile, tallies: &[Tally]) -> Vec<Line> {
    let mut lines = BTreeMap::new();
    for (address, weight) in tallies.iter().flat_map(|tally| &tally.addresses) {
        let Some(position) = address.position.map(|it| &profile.machine.positions[it]) else {
            continue;
        };
        let (Some(file), Some(line)) = (profile.text(position.file), position.line) else {
            continue;
        };
        let function = profile.name(position.function).to_owned();
        let new = Line { file: file.to_owned(), line, function, count: 0, text: None };
        lines.entry((file, line)).or_insert(new).count += weight;
    }
    let mut lines: Vec<Line> = lines.into_values().collect();
    lines.sort_by_key(|line| Reverse(line.count));
    lines
}

fn note_on_unlisted(profile: &Profile, tallies: &[Tally], total: u64) -> Option<String> {
    let (mut without_code, mut too_cold) = (0, 0);
    for tally in tallies.iter().filter(|tally| listing_of(profile, tally).is_none()) {
        *if tally.code.is_none() { &mut without_code } else { &mut too_cold } += tally.weight;
    }
    let share = |weight: u64| words::percent(weight as f64 / total.max(1) as f64);
    let mut parts = Vec::new();
    if without_code > 0 {
        parts.push(format!(
            "{} is in code whose instructions are not at hand: the kernel, an interpreter, code \
             that the VM did not print, or a binary that is missing or has no symbols",
            share(without_code)
        ));
    }
    if too_cold > 0 {
        parts.push(format!("{} is in code that is too cold to be listed", share(too_cold)));
    }
    if parts.is_empty() { None } else { Some(parts.join("; ")) }
}

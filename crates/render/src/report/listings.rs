//! The code objects that ran, with their instructions.

use foldhash::HashMap;
use jitlens_analysis::annotate::{Code, Options, annotate};
use jitlens_analysis::{Selection, Study};
use jitlens_model::{Metric, PositionId};
use serde::Serialize;

use super::rows::Rows;
use crate::views::annotate::sampled::inlined_stack;

#[derive(Serialize)]
pub(super) struct Listings {
    total: u64,
    /// The counts are numbers of samples, and not of executions.
    is_sampled: bool,
    listings: Vec<Listing>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    code: Code,
    row: Option<u32>,
    /// For each instruction of sampled code.
    positions: Vec<Option<PositionId>>,
    /// They divide the instructions, in order.
    stretches: Vec<Stretch>,
}

#[derive(Serialize)]
struct Stretch {
    length: usize,
    is_cold: bool,
}

impl Listings {
    pub(super) fn of(study: &Study, rows: &Rows) -> Option<Self> {
        let profile = study.profile();
        let is_sampled = !profile.machine.code.is_empty();
        let mut counted = None;
        if is_sampled {
            let metric = Some(Metric::samples().name);
            counted = study.with_selection(Selection { metric, ..study.selection().clone() }).ok();
        }
        let annotated = annotate(counted.as_ref().unwrap_or(study), &Options::default()).ok()?;
        // The answer names code by its function's name and its address.
        let mut row_of = HashMap::default();
        for code in &profile.code {
            row_of
                .insert((profile.name(code.function), code.start), rows.of_function[code.function]);
        }
        let mut instructions_of = HashMap::default();
        for code in profile.machine.code.values() {
            let key = (profile.name(code.function), Some(code.start));
            row_of.insert(key, rows.of_function[code.function]);
            instructions_of.insert((key, code.instructions.len()), &code.instructions);
        }
        let mut listings = Vec::new();
        for mut code in annotated.code {
            if is_sampled {
                simplify(&mut code);
            }
            let key = (code.name.as_str(), code.address);
            let row = row_of.get(&key).copied();
            let instructions = instructions_of.get(&(key, code.instructions.len())).copied();
            let positions = instructions.into_iter().flatten().map(|it| it.position).collect();
            listings.push(Listing { row, positions, stretches: stretches(&code), code });
        }
        Some(Self { total: annotated.total, is_sampled, listings, notes: annotated.notes })
    }
}

/// The page shows one count for an instruction, and its line as a comment above it.
fn simplify(code: &mut Code) {
    let mut last = Vec::new();
    for instruction in &mut code.instructions {
        instruction.count = instruction.blamed.take().unwrap_or(instruction.count);
        let source = std::mem::take(&mut instruction.source);
        if source != last {
            let place = if source.is_empty() { "no line".into() } else { inlined_stack(&source) };
            instruction.comments.push(place);
        }
        last = source;
    }
}

fn stretches(code: &Code) -> Vec<Stretch> {
    code.stretches()
        .map(|it| Stretch { length: it.instructions.len(), is_cold: it.is_cold })
        .collect()
}

//! On which line of which function each frame, instruction and deoptimisation is.
//!
//! A sampler's own lines are in the saved frames. This adds those that come from machine code.

use foldhash::HashMap;
use jitlens_model::jit::JitKind;
use jitlens_model::{Column, FrameId, PositionId, Profile};
use jitlens_vm::labels::base_name;
use jitlens_vm::site;
use serde::Serialize;

use super::rows::Rows;

#[derive(Serialize)]
pub(super) struct Lines {
    positions: Column<PositionId, Position>,
    /// Empty if there are no positions.
    of_frame: Column<FrameId, Option<PositionId>>,
    pub(super) deopts: Vec<Deopt>,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Place {
    pub(super) row: u32,
    pub(super) line: Option<u32>,
}

#[derive(Serialize)]
struct Position {
    #[serde(flatten)]
    place: Place,
    /// The call that was inlined.
    caller: Option<PositionId>,
}

#[derive(Serialize)]
pub(super) struct Deopt {
    /// Its index among the saved events.
    event: usize,
    /// Where the guess failed, which may be in a function that was inlined.
    #[serde(flatten)]
    pub(super) place: Place,
}

impl Lines {
    /// `None` if no sampled function has a line.
    pub(super) fn of(profile: &Profile, rows: &Rows) -> Option<Self> {
        let positions = profile.machine.positions.map(|position| {
            let row = rows.of_function[position.function];
            // A line of a header or a macro is none of the function's own file.
            let own_file = rows.names[row as usize].file.as_deref();
            let is_elsewhere = own_file.is_some() && own_file != profile.text(position.file);
            let line = position.line.filter(|_| !is_elsewhere);
            Position { place: Place { row, line }, caller: position.caller }
        });
        let mut frames = profile.frames.values();
        if positions.is_empty()
            && frames.all(|it| it.line.or(profile.functions[it.function].line).is_none())
        {
            return None;
        }
        let mut of_frame = Column::default();
        if !positions.is_empty() {
            of_frame = profile.frames.map(|it| profile.machine.addresses[it.address?].position);
        }
        Some(Self { positions, of_frame, deopts: deopts(profile, rows) })
    }

    /// A frame's place, and those of the calls that it was inlined through.
    pub(super) fn places_of(&self, frame: FrameId, profile: &Profile, rows: &Rows) -> Vec<Place> {
        let mut places = Vec::new();
        let mut next = self.of_frame.get(frame).copied().flatten();
        while let Some(position) = next.map(|it| &self.positions[it]) {
            places.push(position.place);
            next = position.caller;
        }
        if places.is_empty() {
            let frame = &profile.frames[frame];
            places.push(Place { row: rows.of_function[frame.function], line: frame.line });
        }
        places
    }
}

fn deopts(profile: &Profile, rows: &Rows) -> Vec<Deopt> {
    // `None` for a name that several rows have.
    let mut by_name = HashMap::<&str, Option<u32>>::default();
    for (function, &row) in rows.of_function.iter().filter(|_| profile.has_jit()) {
        let known = by_name.entry(profile.name(function)).or_insert(Some(row));
        *known = known.filter(|&known| known == row);
    }
    let mut deopts = Vec::new();
    for (index, event) in profile.jit.iter().enumerate() {
        let (JitKind::Deopt { site, .. }, Some(function)) = (event.kind, event.function) else {
            continue;
        };
        let compiled = rows.of_function[function];
        let (name, line) = site::split(profile.text(site).unwrap_or_default());
        let file = profile.text(profile.functions[function].file);
        let place =
            if name == profile.name(function) || file.map(base_name) == Some(base_name(name)) {
                Place { row: compiled, line }
            } else if let Some(&Some(row)) = by_name.get(name) {
                Place { row, line }
            } else {
                Place { row: compiled, line: None }
            };
        deopts.push(Deopt { event: index, place });
    }
    deopts
}

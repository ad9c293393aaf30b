//! Stores each source position once.

use foldhash::HashMap;
use jitlens_model::code::machine::Position;
use jitlens_model::{Builder, PositionId};

#[derive(Default)]
pub(crate) struct Positions {
    ids: HashMap<Position, PositionId>,
}

impl Positions {
    pub(crate) fn id(&mut self, position: Position, out: &mut Builder) -> PositionId {
        *self.ids.entry(position).or_insert_with(|| out.machine_mut().positions.push(position))
    }
}

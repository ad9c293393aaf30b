//! The sampled machine code in the saved form. Rows are arrays, since there are many.

use serde::{Deserialize, Serialize};

use crate::code::machine::{Address, Disassembled, Position, SampledCode};
use crate::{AddressId, CodeId, FunctionId, PositionId, Profile, StrId, TierId};

/// Function, file, line and caller.
type PositionRow = (FunctionId, Option<StrId>, Option<u32>, Option<PositionId>);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SavedMachineCode {
    code: Vec<Code>,
    positions: Vec<PositionRow>,
    /// Code, offset, blamed offset and position.
    addresses: Vec<(Option<CodeId>, u32, u32, Option<PositionId>)>,
    /// One for each frame, or none at all.
    address_of_frame: Vec<Option<AddressId>>,
}

#[derive(Serialize, Deserialize)]
struct Code {
    function: FunctionId,
    tier: Option<TierId>,
    start: u64,
    /// Offset, text, position and the start of the loop that it closes.
    instructions: Vec<(u32, StrId, Option<PositionId>, Option<u32>)>,
}

impl SavedMachineCode {
    pub(super) fn of(profile: &Profile) -> Self {
        let machine = &profile.machine;
        let mut saved = Self::default();
        for code in machine.code.values() {
            let mut instructions = Vec::new();
            for it in &code.instructions {
                instructions.push((it.offset, it.text, it.position, it.loop_start));
            }
            let SampledCode { function, tier, start, .. } = *code;
            saved.code.push(Code { function, tier, start, instructions });
        }
        for it in machine.positions.values() {
            saved.positions.push((it.function, it.file, it.line, it.caller));
        }
        for it in machine.addresses.values() {
            saved.addresses.push((it.code, it.offset, it.blamed, it.position));
        }
        if !saved.addresses.is_empty() {
            saved.address_of_frame = profile.frames.values().map(|frame| frame.address).collect();
        }
        saved
    }

    /// The ids may still name no row.
    pub(super) fn add_to(self, profile: &mut Profile) {
        let machine = &mut profile.machine;
        for Code { function, tier, start, instructions: rows } in self.code {
            let mut instructions = Vec::new();
            for (offset, text, position, loop_start) in rows {
                instructions.push(Disassembled { offset, text, position, loop_start });
            }
            machine.code.push(SampledCode { function, tier, start, instructions });
        }
        for (function, file, line, caller) in self.positions {
            machine.positions.push(Position { function, file, line, caller });
        }
        for (code, offset, blamed, position) in self.addresses {
            machine.addresses.push(Address { code, offset, blamed, position });
        }
        for (frame, address) in profile.frames.values_mut().zip(self.address_of_frame) {
            frame.address = address;
        }
    }
}

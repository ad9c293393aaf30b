//! The machine code that samples hit, and the source positions that it was made from.
//!
//! Stacks hold only the frames that a sampler saw. What was inlined into one is behind its
//! [`Address`].

use std::iter::successors;

use crate::{AddressId, CodeId, Column, FunctionId, Id, PositionId, Renumbering, StrId, TierId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MachineCode {
    pub code: Column<CodeId, SampledCode>,
    /// A caller always has a lower id than what was inlined into it.
    pub positions: Column<PositionId, Position>,
    pub addresses: Column<AddressId, Address>,
}

/// One code object in which a sample was taken. Several may belong to one function.
#[derive(Clone, Debug, PartialEq)]
pub struct SampledCode {
    pub function: FunctionId,
    pub tier: Option<TierId>,
    /// In memory for a JIT's code, and as it was linked for a binary's.
    pub start: u64,
    /// In the order of their offsets. There are none if the code was too cold to be listed.
    pub instructions: Vec<Disassembled>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Disassembled {
    pub offset: u32,
    pub text: StrId,
    pub position: Option<PositionId>,
    /// If this is the jump that closes a loop: the offset at which the loop starts.
    pub loop_start: Option<u32>,
}

/// A line of source, in a function that may have been inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub function: FunctionId,
    /// The function's own, or else a guess.
    pub file: Option<StrId>,
    pub line: Option<u32>,
    /// The call that was inlined.
    pub caller: Option<PositionId>,
}

/// Where in its code a frame was.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Address {
    /// Only the frame that was running has it.
    pub code: Option<CodeId>,
    /// Of the address that the sample gives.
    pub offset: u32,
    /// Of the instruction that took the time. A timer stops the CPU just after that one.
    pub blamed: u32,
    /// Of the blamed instruction, or of a caller's call.
    pub position: Option<PositionId>,
}

impl MachineCode {
    /// A position and the calls that it was inlined through, innermost first.
    pub fn inlined_stack(&self, position: PositionId) -> impl Iterator<Item = &Position> {
        let caller = |it: &&Position| Some(&self.positions[it.caller?]);
        successors(Some(&self.positions[position]), caller)
    }

    /// Appends the rows of another profile, and tells `ids` their numbers. `None` if an id names
    /// no row.
    pub(crate) fn absorb(&mut self, other: &Self, ids: &mut Renumbering) -> Option<()> {
        for mut position in other.positions.values().copied() {
            ids.update(&mut position.function)?;
            ids.update(&mut position.file)?;
            ids.update(&mut position.caller)?;
            ids.positions.push(self.positions.push(position));
        }
        let code_before = self.code.len();
        for mut code in other.code.values().cloned() {
            ids.update(&mut code.function)?;
            ids.update(&mut code.tier)?;
            for instruction in &mut code.instructions {
                ids.update(&mut instruction.text)?;
                ids.update(&mut instruction.position)?;
            }
            self.code.push(code);
        }
        for mut address in other.addresses.values().copied() {
            if let Some(code) = &mut address.code {
                other.code.get(*code)?;
                *code = CodeId::new(code_before + code.index());
            }
            ids.update(&mut address.position)?;
            ids.addresses.push(self.addresses.push(address));
        }
        Some(())
    }
}

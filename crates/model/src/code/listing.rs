//! Listings of machine code, with a count on each instruction.

use crate::{FunctionId, Renumber, Renumbering, StrId, TierId};

/// One code object that ran. Several may belong to one function.
///
/// What ran outside all listings is a `Code` too, with no `start` and one instruction, so the
/// counts add up to the length of the trace.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub function: FunctionId,
    pub tier: Option<TierId>,
    /// The VM's word for the sort of code, such as `BUILTIN`.
    pub kind: Option<StrId>,
    /// The address at which it was listed.
    pub start: Option<u64>,
    /// How many of its counts ran at another address, and were matched to it by their
    /// instructions.
    pub inferred: u64,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instruction {
    pub offset: u32,
    pub text: StrId,
    /// The code comments above it, one a line.
    pub comments: Option<StrId>,
    pub count: u64,
}

impl Renumber for Code {
    fn renumber(mut self, ids: &Renumbering) -> Option<Self> {
        ids.update(&mut self.function)?;
        ids.update(&mut self.tier)?;
        ids.update(&mut self.kind)?;
        for instruction in &mut self.instructions {
            ids.update(&mut instruction.text)?;
            ids.update(&mut instruction.comments)?;
        }
        Some(self)
    }
}

//! Takes code apart into instructions.

mod aarch64;
pub(crate) mod flow;
mod instruction;
pub(crate) mod text;
mod x86;

pub(crate) use instruction::{Decoded, Flow, Wording};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cpu {
    X86_64,
    AArch64,
}

impl Cpu {
    /// By the name that `uname -m` prints.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "x86_64" => Some(Self::X86_64),
            "aarch64" | "arm64" => Some(Self::AArch64),
            _ => None,
        }
    }

    pub(crate) fn of_elf_machine(machine: u32) -> Option<Self> {
        match machine {
            62 => Some(Self::X86_64),
            183 => Some(Self::AArch64),
            _ => None,
        }
    }

    /// Decodes all of `bytes`, which lie at `start`. `sampled` has offsets, in order, at which an
    /// instruction is known to start.
    pub(crate) fn decode(
        self,
        bytes: &[u8],
        start: u64,
        sampled: &[u32],
        wording: Wording,
    ) -> Vec<Decoded> {
        match self {
            Self::X86_64 => x86::decode(bytes, start, sampled, wording),
            Self::AArch64 => aarch64::decode(bytes, start, wording),
        }
    }
}

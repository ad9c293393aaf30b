//! The kinds of work that a VM's time is divided into.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Application,
    Compile,
    Gc,
    /// Class loading, parsing and bytecode generation.
    Load,
    /// The rest of the VM.
    Runtime,
    Idle,
    /// Too little of the stack to tell.
    Unattributed,
}

impl Activity {
    /// In the order of declaration, so `activity as usize` indexes it.
    pub const ALL: [Self; 7] = [
        Self::Application,
        Self::Compile,
        Self::Gc,
        Self::Load,
        Self::Runtime,
        Self::Idle,
        Self::Unattributed,
    ];

    pub fn name(self) -> &'static str {
        ["application", "compile", "gc", "load", "runtime", "idle", "unattributed"][self as usize]
    }
}

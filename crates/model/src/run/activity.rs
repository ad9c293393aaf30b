//! The kinds of work that a VM's time is divided into.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
        match self {
            Self::Application => "application",
            Self::Compile => "compile",
            Self::Gc => "gc",
            Self::Load => "load",
            Self::Runtime => "runtime",
            Self::Idle => "idle",
            Self::Unattributed => "unattributed",
        }
    }
}

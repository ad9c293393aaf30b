//! Functions, the frames that run them, and tiers.

use serde::Deserialize;

use crate::{AddressId, FunctionId, StrId, TierId};

/// The one frame of a sample that came with none.
pub const NO_STACK: &str = "[no stack]";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    /// Machine code from a binary, or a name of which the file says no more.
    #[default]
    Native,
    /// The program's code in the VM's language, whether interpreted or compiled.
    Managed,
    /// Code that the VM generated for itself: builtins, inline caches, bytecode handlers.
    Stub,
    Kernel,
    /// An address with no symbol.
    Unknown,
    /// Not code: `[no stack]`, `[omitted]`, `(garbage collector)`, a thread shown as a frame.
    Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// The file's spelling, less offset, module, line and tier mark.
    pub name: StrId,
    /// A JVM descriptor such as `(II)V`.
    pub signature: Option<StrId>,
    pub module: Option<StrId>,
    pub file: Option<StrId>,
    /// Where the function starts, from 1. With `file`, it tells namesakes apart.
    pub line: Option<u32>,
    pub kind: FunctionKind,
}

/// A [`Function`] before its text is interned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Symbol<'a> {
    pub name: &'a str,
    pub signature: Option<&'a str>,
    pub module: Option<&'a str>,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub kind: FunctionKind,
}

impl<'a> Symbol<'a> {
    pub fn new(name: &'a str, kind: FunctionKind) -> Self {
        Self { name, kind, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: FunctionId,
    /// The line that was running.
    pub line: Option<u32>,
    /// On the frame, so that a method is one function whether interpreted or compiled.
    pub tier: Option<TierId>,
    pub inlined: bool,
    /// For input that is only names: the frame as written, where that differs from the function's
    /// name.
    pub spelling: Option<StrId>,
    /// Where it was in its machine code, if that was read.
    pub address: Option<AddressId>,
}

impl Frame {
    pub fn of(function: FunctionId) -> Self {
        Self { function, line: None, tier: None, inlined: false, spelling: None, address: None }
    }
}

/// What tiers have in common across VMs. Rules files use these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TierClass {
    Interpreted,
    Baseline,
    /// Compiled by a JIT, and the file does not say by which.
    Compiled,
    Optimised,
    Native,
}

impl TierClass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Interpreted => "interpreted",
            Self::Baseline => "baseline",
            Self::Compiled => "compiled",
            Self::Optimised => "optimised",
            Self::Native => "native",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tier {
    /// The VM's own word, such as `tier 4` or `turbofan`.
    pub label: StrId,
    /// Orders the tiers of one VM, lowest first.
    pub rank: u8,
    pub class: TierClass,
}

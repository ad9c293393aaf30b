//! An instruction of any CPU.

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decoded {
    pub(crate) offset: u32,
    pub(crate) flow: Flow,
    /// The address that it jumps to or calls, or a constant that may be one.
    pub(crate) target: Option<u64>,
    pub(crate) text: String,
}

/// Where the CPU goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    /// To the next too. It only fills a gap.
    Padding,
    Call,
    /// To the target or to the next.
    Branch,
    /// Never to the next: a jump, a return or a trap.
    Away,
}

/// Text is most of the cost of decoding, and lines can be found without it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wording {
    WithText,
    WithoutText,
}

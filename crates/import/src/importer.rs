//! The trait that each format implements.

use jitlens_model::{Builder, Result};

use crate::Input;

/// How sure an importer is that an input is in its format. The surest one reads it, and a tie is
/// an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// It is in another format.
    No,
    /// The text fits, but so would a program's own output. A longer head is looked at before this
    /// is accepted.
    Maybe,
    /// The text fits a format that has no mark of its own, such as folded stacks.
    Plausible,
    /// Records of this format are there.
    Likely,
    /// The format's magic number or header is there.
    Certain,
}

impl Confidence {
    /// This confidence if `condition` holds, and otherwise [`Confidence::No`].
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::No }
    }
}

/// Recognises and reads one format. Each is listed in [`IMPORTERS`](crate::IMPORTERS).
pub trait Importer: Sync {
    /// What `--from` takes.
    fn name(&self) -> &'static str;

    /// The format in words, for messages.
    fn title(&self) -> &'static str;

    /// `head` is the start of the input, and may stop anywhere. Every importer sees every file, so
    /// this must be quick.
    fn sniff(&self, head: &[u8]) -> Confidence;

    /// Uses what can be used and records the rest as losses. An error means that nothing usable is
    /// there.
    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()>;
}

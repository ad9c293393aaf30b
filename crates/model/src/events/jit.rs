//! What a JIT did, in terms that fit every VM.

use crate::{FunctionId, Nanos, Renumber, Renumbering, StrId, TierId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JitEvent {
    /// Since the recording's zero.
    pub time: Option<Nanos>,
    /// The function that was compiled; for an inlining decision or a trap, the outermost one.
    pub function: Option<FunctionId>,
    /// The VM's number for the compilation.
    pub compile_id: Option<u32>,
    /// The index of the source that recorded it. Importers leave it 0.
    pub source: u32,
    pub kind: JitKind,
}

impl JitEvent {
    pub fn new(time: Option<Nanos>, function: Option<FunctionId>, kind: JitKind) -> Self {
        Self { time, function, compile_id: None, source: 0, kind }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JitKind {
    Queued {
        tier: Option<TierId>,
    },
    Compiled(Compilation),
    /// A failure is `permanent` if the same compilation would fail again, and transient if the
    /// VM gets over it by itself.
    Failed {
        tier: Option<TierId>,
        reason: StrId,
        permanent: bool,
    },
    /// One event that counts in `deopts`. `own_fault` says that it threw away optimised code
    /// because a guess in that code was wrong; each compilation has at most one such event, so
    /// they count the turns of a loop.
    Deopt {
        tier: Option<TierId>,
        reason: Option<StrId>,
        site: Option<StrId>,
        own_fault: bool,
    },
    /// Code was retired, and the event does not count in `deopts`.
    Discarded {
        tier: Option<TierId>,
        reason: Option<StrId>,
    },
    /// The VM will not compile this function, at `tier` if given. It does not count in `failed`.
    /// With no function, the VM has stopped compiling altogether.
    Excluded {
        tier: Option<TierId>,
        reason: Option<StrId>,
    },
    /// `caller` holds the call site, and may itself have been inlined.
    Inlining {
        tier: Option<TierId>,
        caller: FunctionId,
        callee: FunctionId,
        inlined: bool,
        reason: StrId,
    },
    CodeCacheFull,
    CodeCacheUse {
        used: u64,
        capacity: Option<u64>,
    },
    GcPause {
        took: Nanos,
        name: Option<StrId>,
    },
    /// A moment that the VM names, such as the end of start-up.
    Phase {
        name: StrId,
    },
}

impl JitKind {
    /// The details, if the event is a compilation that succeeded.
    #[inline]
    pub fn compilation(&self) -> Option<&Compilation> {
        match self {
            Self::Compiled(compilation) => Some(compilation),
            _ => None,
        }
    }

    /// The tier that the event is about, if it names one.
    pub fn tier(&self) -> Option<TierId> {
        match *self {
            Self::Compiled(compilation) => Some(compilation.tier),
            Self::Queued { tier }
            | Self::Failed { tier, .. }
            | Self::Deopt { tier, .. }
            | Self::Discarded { tier, .. }
            | Self::Excluded { tier, .. }
            | Self::Inlining { tier, .. } => tier,
            Self::CodeCacheFull
            | Self::CodeCacheUse { .. }
            | Self::GcPause { .. }
            | Self::Phase { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Compilation {
    pub tier: TierId,
    /// A running loop moved to this code.
    pub osr: bool,
    /// A wrapper around a native method.
    pub native: bool,
    pub took: Option<Nanos>,
    /// Time in the queue before the compiler started.
    pub waited: Option<Nanos>,
    pub code_bytes: Option<u32>,
    pub bytecode_bytes: Option<u32>,
    /// Requests waiting at that moment.
    pub queue: Option<u32>,
}

impl Compilation {
    pub fn at(tier: TierId) -> Self {
        Self {
            tier,
            osr: false,
            native: false,
            took: None,
            waited: None,
            code_bytes: None,
            bytecode_bytes: None,
            queue: None,
        }
    }
}

/// Which events a file would hold if they had happened. Where it would not, a count of 0 means
/// unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JitCoverage {
    /// Every compilation since the VM started is there, so a function with none was never
    /// compiled.
    pub every_compilation: bool,
    pub failures: bool,
    pub deopts: bool,
    pub inlining: bool,
    /// Compilations quicker than this were not recorded.
    pub threshold: Option<Nanos>,
}

impl Renumber for JitEvent {
    fn renumber(mut self, ids: &Renumbering) -> Option<Self> {
        ids.update(&mut self.function)?;
        match &mut self.kind {
            JitKind::Queued { tier } => ids.update(tier)?,
            JitKind::Compiled(compilation) => ids.update(&mut compilation.tier)?,
            JitKind::Failed { tier, reason, .. } => {
                ids.update(tier)?;
                ids.update(reason)?;
            }
            JitKind::Deopt { tier, reason, site, .. } => {
                ids.update(tier)?;
                ids.update(reason)?;
                ids.update(site)?;
            }
            JitKind::Discarded { tier, reason } | JitKind::Excluded { tier, reason } => {
                ids.update(tier)?;
                ids.update(reason)?;
            }
            JitKind::Inlining { tier, caller, callee, reason, .. } => {
                ids.update(tier)?;
                ids.update(caller)?;
                ids.update(callee)?;
                ids.update(reason)?;
            }
            JitKind::GcPause { name, .. } => ids.update(name)?,
            JitKind::Phase { name } => ids.update(name)?,
            JitKind::CodeCacheFull | JitKind::CodeCacheUse { .. } => {}
        }
        Some(self)
    }
}

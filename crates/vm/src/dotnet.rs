//! What .NET's words mean, in its perf maps and its traces.

use jitlens_model::{TierClass, VmId};

use crate::labels::KnownTier;

pub const ID: VmId = VmId::built_in(".NET");

const fn tier(label: &'static str, rank: u8, class: TierClass) -> KnownTier {
    KnownTier { label, rank, class }
}

/// Code that was compiled ahead of time, which the JIT replaces once it is hot.
pub const READY_TO_RUN: KnownTier = tier("ReadyToRun", 0, TierClass::Compiled);

/// In the order of the runtime's numbers for them, from 1.
const TIERS: [KnownTier; 7] = [
    tier("MinOptJitted", 1, TierClass::Baseline),
    tier("Optimized", 7, TierClass::Optimised),
    tier("QuickJitted", 2, TierClass::Baseline),
    tier("OptimizedTier1", 6, TierClass::Optimised),
    tier("OptimizedTier1OSR", 5, TierClass::Optimised),
    tier("InstrumentedTier", 3, TierClass::Baseline),
    tier("InstrumentedTierOptimized", 4, TierClass::Optimised),
];

/// The tier that a perf map calls by this name.
pub(crate) fn tier_named(name: &str) -> Option<KnownTier> {
    match name {
        "PreJIT" | "ReadyToRun" => Some(READY_TO_RUN),
        "JIT" | "Jitted" => Some(KnownTier::COMPILED),
        _ => TIERS.into_iter().find(|tier| tier.label == name),
    }
}

/// The tier in the flags of a trace's event about a method's code.
pub fn tier_in_flags(flags: u32) -> KnownTier {
    const IS_JITTED: u32 = 0x8;
    match (flags >> 7) & 0x7 {
        _ if flags & IS_JITTED == 0 => READY_TO_RUN,
        0 => KnownTier::COMPILED,
        number => TIERS[number as usize - 1],
    }
}

/// Whether code of this tier took over a loop that was running.
pub fn is_osr(tier: KnownTier) -> bool {
    tier.label.ends_with("OSR")
}

/// Whether a thread that has left managed code from this method is blocked.
pub fn is_wait(method: &str) -> bool {
    const WAITS: [&str; 10] = [
        "System.Threading.Thread.Sleep",
        "System.Threading.Thread.Join",
        "System.Threading.Monitor.Wait",
        "System.Threading.Monitor.ObjWait",
        "System.Threading.WaitHandle.Wait",
        "System.Threading.WaitSubsystem",
        "System.Threading.LowLevelLifoSemaphore.Wait",
        "System.Threading.LowLevelMonitor.Wait",
        "System.Net.Sockets.SocketAsyncEngine.EventLoop",
        "Interop+Sys.WaitForSocketEvents",
    ];
    WAITS.iter().any(|start| method.starts_with(start))
}

/// Whether this is where running code goes when the runtime asks it to stop.
pub fn is_poll(method: &str) -> bool {
    let name = method.strip_prefix("System.Threading.Thread.").unwrap_or_default();
    name.starts_with("PollGC") || name.starts_with("<PollGC>")
}

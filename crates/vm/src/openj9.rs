//! What OpenJ9's words mean in its verbose log.

use jitlens_model::{TierClass, VmId};

use crate::BuiltIn;

pub const ID: VmId = VmId::built_in("OpenJ9");

/// Whether the method itself is the trouble, and not a changed class, unusable AOT code or a lack
/// of room.
pub fn is_permanent_failure(reason: &str) -> bool {
    BuiltIn::vm("openj9").is_permanent_failure(reason)
}

/// The rank and class of an optimisation level, such as `AOT warm` or `profiled very-hot`.
///
/// Levels rise by hotness. Within one hotness, AOT and profiled code come before the plain kind.
/// Levels that are not known go last.
pub fn rank_of_level(level: &str) -> (u8, TierClass) {
    let (hotness, class) = match level.rsplit(' ').next().unwrap_or(level) {
        // AOT code from the shared cache, at a level that the log does not give.
        "load" => return (0, TierClass::Compiled),
        "no-opt" => (1, TierClass::Baseline),
        "cold" => (2, TierClass::Baseline),
        "reducedWarm" => (3, TierClass::Optimised),
        "warm" => (4, TierClass::Optimised),
        "hot" => (5, TierClass::Optimised),
        "very-hot" => (6, TierClass::Optimised),
        "scorching" => (7, TierClass::Optimised),
        _ => return (u8::MAX, TierClass::Compiled),
    };
    let kind = if level.starts_with("AOT") {
        0
    } else if level.starts_with("profiled") {
        1
    } else {
        2
    };
    (hotness * 3 + kind, class)
}

//! What V8's words mean, in its trace and in its tick log.

mod regexp;
mod work;

use jitlens_model::VmId;

use crate::BuiltIn;
pub use regexp::has_nested_repetition;
pub use work::{Work, pattern_of};

pub const ID: VmId = VmId::built_in("V8");

/// In place of `(unknown)`, which is all that V8 gives as the reason for a lazy deoptimisation.
pub const LAZY: &str = "lazy: something that the code relied on changed";

/// Stands in a stack for a JavaScript function that V8's sampler left out, and that is not known.
pub const SKIPPED_FRAME: &str = "[skipped function]";

/// The last frame of a heap sample that is of numbers, each in an object of its own.
pub const BOXED_NUMBERS: &str = "[boxed numbers]";

/// Whether a deoptimisation of this kind (`deopt-eager`, `soft`, `deopt-lazy`, `dependency-change`)
/// counts against the function. Lazy ones are caused elsewhere, and those about OSR are steps from
/// one tier to the next.
pub fn deopt_is_own_fault(kind: &str, reason: &str) -> bool {
    let is_step_between_tiers = reason.contains("on stack replacement") || reason.contains("OSR");
    (kind.ends_with("eager") || kind.ends_with("soft")) && !is_step_between_tiers
}

/// Whether a compilation that was aborted for this reason would be aborted again. A later success
/// still undoes it.
pub fn is_permanent_failure(reason: &str) -> bool {
    BuiltIn::vm("v8").is_permanent_failure(reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wrong_guess_counts_against_a_function() {
        assert!(deopt_is_own_fault("deopt-eager", "wrong map"));
        assert!(deopt_is_own_fault("soft", "Insufficient type feedback for call"));
        assert!(!deopt_is_own_fault("deopt-lazy", "(unknown)"));
        assert!(!deopt_is_own_fault("deopt-eager", "exit from OSR'd inner loop"));
    }
}

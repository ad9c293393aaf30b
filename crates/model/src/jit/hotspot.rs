//! What HotSpot's words mean, whichever of its logs or recordings holds them.

/// Whether a compilation that failed for this reason would fail again.
///
/// A full code cache is not lasting in this sense: it is the VM's trouble, and no fault of the
/// method.
pub fn failure_is_lasting(reason: &str) -> bool {
    const PASSING: [&str; 13] = [
        "concurrent class loading",
        "invalidated dependencies",
        "invalid non-klass dependency",
        "stale task",
        "method is not entrant",
        "redefined method",
        "old method",
        "breakpoint",
        "dtrace flags",
        "compilation is disabled",
        "retry without",
        "retry with ",
        "retry class loading",
    ];
    let lower = reason.to_ascii_lowercase();
    !PASSING.iter().any(|passing| lower.contains(passing)) && !failure_is_lack_of_room(reason)
}

/// Whether a compilation failed because the code cache was full.
pub fn failure_is_lack_of_room(reason: &str) -> bool {
    let lower = reason.to_ascii_lowercase();
    lower.contains("code cache is full") || lower.contains("codecache is full")
}

/// Whether an uncommon trap with this action gives up the code that it left, at once or after a few
/// more.
///
/// Where the file does not say when code was thrown away, the first such trap of each compile id is
/// the `own_fault`.
pub fn trap_discards_code(action: &str) -> bool {
    action != "none"
}

/// Whether a reason for `made not entrant` blames the code's own guess. Only JDK 25 and later give
/// a reason.
pub fn discard_is_own_fault(reason: &str) -> bool {
    reason.contains("uncommon trap")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failures_that_would_recur_are_lasting() {
        assert!(failure_is_lasting("unsupported incoming calling sequence"));
        assert!(failure_is_lasting("out of nodes during split (retry at different tier)"));
        assert!(!failure_is_lasting("Jvmti state change invalidated dependencies"));
        assert!(!failure_is_lasting("retry without escape analysis"));
        assert!(!failure_is_lasting("CodeCache is full"));
    }
}

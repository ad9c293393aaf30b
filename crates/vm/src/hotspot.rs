//! What HotSpot's words mean, whichever of its logs or recordings holds them.

use jitlens_model::VmId;
use jitlens_model::runtime::GcCause;

use crate::BuiltIn;

pub const ID: VmId = VmId::built_in("HotSpot");

/// Whether a compilation that failed for this reason would fail again.
pub fn is_permanent_failure(reason: &str) -> bool {
    BuiltIn::vm("hotspot").is_permanent_failure(reason)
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

/// Whether a task that ended for this reason was only dropped from the queue, and never compiled.
pub fn is_stale_task(reason: &str) -> bool {
    reason == "stale task"
}

/// Whether a reason for `made not compilable` only says that the compiler gave up, and not why.
pub fn is_bare_give_up(reason: &str) -> bool {
    reason.starts_with("MethodCompilable")
}

/// The default size of the code cache, with or without tiered compilation, if the cache had nearly
/// that many bytes free at one time.
pub fn default_code_cache_size(most_free: u64) -> Option<u64> {
    const DEFAULTS: [u64; 2] = [240 << 20, 48 << 20];
    const USED_AT_START: u64 = 4 << 20;
    DEFAULTS.into_iter().find(|&size| (size - USED_AT_START..=size).contains(&most_free))
}

/// Whether a thread that is in this method (`java.lang.Object.wait`) is waiting, although Java
/// calls it runnable.
pub fn is_waiting_method(name: &str) -> bool {
    const WAITING: &[&str] = &[
        "socketRead0",
        "socketAccept",
        "socketConnect",
        "accept0",
        "receive0",
        "epollWait",
        "poll0",
        "kevent0",
        "keventPoll",
        "getQueuedCompletionStatus",
        "waitForProcessExit",
        "java.lang.Object.wait",
        "java.lang.Thread.sleep",
        "sun.misc.Unsafe.park",
        "sun.nio.ch.Net.poll",
        "sun.nio.fs.LinuxWatchService.poll",
    ];
    let is_in_jdk = name.starts_with("java.") || name.starts_with("sun.");
    let method = name.rsplit('.').next().unwrap_or(name);
    is_in_jdk && (WAITING.contains(&method) || WAITING.contains(&name))
}

/// What the VM means by the cause that it gives for a collection.
pub fn gc_cause(cause: &str) -> GcCause {
    match cause {
        "System.gc()" => GcCause::Explicit,
        "G1 Humongous Allocation" => GcCause::Humongous,
        _ => GcCause::Other,
    }
}

/// Whether the collector of this name goes through the whole heap with the program stopped.
pub fn is_full_collector(name: &str) -> bool {
    matches!(name, "SerialOld" | "ParallelOld" | "G1Full")
}

/// Whether the switch of this name picks the collector.
pub fn picks_collector(flag: &str) -> bool {
    matches!(flag, "UseSerialGC" | "UseParallelGC" | "UseG1GC" | "UseZGC" | "UseShenandoahGC")
}

/// Whether a thread that parks on an object of this class waits for a lock. Conditions, latches and
/// futures park too, and that is a wait for something to happen.
pub fn is_lock(class: &str) -> bool {
    let name = class.strip_prefix("java/util/concurrent/locks/").unwrap_or_default();
    name.starts_with("Reentrant") || name == "StampedLock"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failures_that_would_recur_are_permanent() {
        assert!(is_permanent_failure("unsupported incoming calling sequence"));
        assert!(is_permanent_failure("out of nodes during split (retry at different tier)"));
        assert!(!is_permanent_failure("Jvmti state change invalidated dependencies"));
        assert!(!is_permanent_failure("retry without escape analysis"));
        assert!(!is_permanent_failure("CodeCache is full"));
    }
}

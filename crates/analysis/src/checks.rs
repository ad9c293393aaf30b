//! `doctor`'s checks. Each is a file here and a line in the list below.
//!
//! A check holds what is true on any VM. What differs, such as the remedy, it takes from the VM's
//! rules file, under the check's id. A trouble that shows as known frames below the user's line
//! needs no check of its own: it is an entry in `crates/vm/troubles/`.

mod blocked_event_loop;
mod cache_sites;
mod class_churn;
mod class_per_call;
mod code_cache_full;
mod code_invalidated;
mod compile_failed;
mod compile_heavy;
mod compiling_stopped;
mod deopt_loop;
mod dictionary_objects;
mod explicit_gc;
mod gc_heavy;
mod heap_churn;
mod heap_full;
mod hot_call_not_inlined;
mod hot_not_compiled;
mod humongous_allocation;
mod invalid_index;
mod jit_held_back;
pub(crate) mod library_call;
mod lock_contention;
mod long_compile_queue;
mod many_shapes;
mod regexp_backtracking;
mod safepoint_stall;
mod shared;
mod slow_paths;
mod thread_churn;

pub(crate) use shared::case::Case;
pub(crate) use shared::check::{Check, Found};
pub(crate) use shared::cost::paused;
pub use shared::finding::{Finding, Site};

/// Findings whose shares are equal or unknown come in this order.
pub(crate) const CHECKS: &[Check] = &[
    code_cache_full::CHECK,
    compiling_stopped::CHECK,
    hot_not_compiled::CHECK,
    deopt_loop::CHECK,
    compile_failed::CHECK,
    hot_call_not_inlined::CHECK,
    long_compile_queue::CHECK,
    library_call::CHECK,
    jit_held_back::CHECK,
    explicit_gc::CHECK,
    heap_full::CHECK,
    humongous_allocation::CHECK,
    safepoint_stall::CHECK,
    lock_contention::CHECK,
    thread_churn::CHECK,
    class_churn::CHECK,
    many_shapes::CHECK,
    class_per_call::CHECK,
    code_invalidated::CHECK,
    dictionary_objects::CHECK,
    invalid_index::CHECK,
    regexp_backtracking::CHECK,
    heap_churn::NUMBERS,
    heap_churn::OBJECTS,
    blocked_event_loop::CHECK,
    gc_heavy::CHECK,
    compile_heavy::CHECK,
];

//! `doctor`'s checks. Each is a file here and a line in the list below.
//!
//! A check holds what is true on any VM. What differs, such as the remedy, it takes from the VM's
//! rules file, under the check's id. A trouble that shows as known frames below the user's line
//! needs no check of its own: it is an entry in `crates/vm/troubles/`.

mod code_cache_full;
mod compile_failed;
mod compile_heavy;
mod deopt_loop;
mod gc_heavy;
mod hot_call_not_inlined;
mod hot_not_compiled;
pub(crate) mod library_call;
mod long_compile_queue;
mod shared;

pub(crate) use shared::case::Case;
pub(crate) use shared::check::{Check, Found};
pub use shared::finding::{Finding, Site};

/// Findings whose shares are equal or unknown come in this order.
pub(crate) const CHECKS: &[Check] = &[
    code_cache_full::CHECK,
    hot_not_compiled::CHECK,
    deopt_loop::CHECK,
    compile_failed::CHECK,
    hot_call_not_inlined::CHECK,
    long_compile_queue::CHECK,
    library_call::CHECK,
    gc_heavy::CHECK,
    compile_heavy::CHECK,
];

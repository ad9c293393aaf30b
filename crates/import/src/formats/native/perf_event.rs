//! The names of perf's events.

use std::borrow::Cow;

/// A CPU with several kinds of core opens an event once for each kind, and those are parts of one
/// metric: `cpu_core/cycles/P` and `cpu_atom/cycles/P` are both `cycles:P`.
pub(crate) fn metric_name(event: &str) -> Cow<'_, str> {
    let mut parts = event.split('/');
    match (parts.next(), parts.next(), parts.next(), parts.next()) {
        (Some(unit), Some(name), Some(""), None) if is_kind_of_core(unit) => name.into(),
        (Some(unit), Some(name), Some(modifiers), None) if is_kind_of_core(unit) => {
            format!("{name}:{modifiers}").into()
        }
        _ => event.into(),
    }
}

fn is_kind_of_core(unit: &str) -> bool {
    ["cpu_core", "cpu_atom", "cpu_lowpower"].contains(&unit)
        || ["armv7_", "armv8_", "armv9_"].iter().any(|family| unit.starts_with(family))
        || unit.starts_with("apple_") && unit.ends_with("_pmu")
}

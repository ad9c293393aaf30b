//! What the checks have in common.

pub(super) mod blame;
pub(super) mod case;
pub(super) mod check;
pub(super) mod cost;
pub(super) mod cpu;
pub(super) mod finding;
pub(super) mod methods;
pub(super) mod tally;

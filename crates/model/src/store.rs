//! How rows are stored, numbered and found again.

pub(crate) mod column;
pub(crate) mod lookup;
pub(crate) mod renumber;
pub(crate) mod strings;

//! The words for kinds and verdicts. The text, the pictures and the report all take them from here,
//! so that one thing has one name.

pub(crate) mod diff;
pub(crate) mod jit;
pub(crate) mod places;
pub(crate) mod term;
pub(crate) mod timeline;
pub(crate) mod warmup;

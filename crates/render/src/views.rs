//! The text and CSV of each result.

pub mod annotate;
pub mod callers;
pub mod check;
pub mod compiles;
pub mod diff;
pub mod doctor;
pub mod history;
pub mod split;
pub mod summary;
pub mod timeline;
pub mod top;
pub mod tree;
pub mod tune;
pub mod warmup;

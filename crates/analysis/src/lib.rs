//! The questions. Each is a pure function of a [`Profile`](jitlens_model::Profile), and its answer
//! is plain data that serialises as the command's JSON.

pub mod annotate;
pub mod call_tree;
pub mod callers;
pub mod check;
pub mod compiles;
pub mod diff;
pub mod doctor;
pub mod groups;
pub mod history;
pub mod measure;
pub mod select;
pub mod split;
mod stats;
pub mod summary;
pub mod timeline;
pub mod top;
pub mod tree;
mod walk;
pub mod warmup;
pub mod words;

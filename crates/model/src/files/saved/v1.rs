//! Version 1 of the saved form: the tables that the first release wrote, and that the report's page
//! reads.
//!
//! `form.rs` is the format, and never changes. When the model does, only `save.rs` and `restore.rs`
//! follow it.

mod form;
mod restore;
mod save;

pub(super) use restore::restore;
pub(super) use save::save;

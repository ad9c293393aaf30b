//! Output as text: for a terminal, and as Markdown, JSON and CSV.

pub mod page;
pub(crate) mod records;
pub(crate) mod script;
pub(crate) mod view;

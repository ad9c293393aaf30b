//! Presents results: text, Markdown, JSON, CSV, pictures, exports and the HTML report. No number is
//! computed here.

pub mod chart;
pub mod export;
pub mod flame;
pub mod page;
pub mod picture;
mod records;
pub mod report;
mod view;
pub mod views;

pub use records::{Field, Records};
pub use view::{SCHEMA, View, write_json};

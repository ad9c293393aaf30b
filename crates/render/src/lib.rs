//! Presents results: text, Markdown, JSON, CSV, pictures, exports and the HTML report. No number is
//! computed here.
//!
//! Each folder uses only those above it:
//!
//! | folder | holds |
//! | --- | --- |
//! | `text/` | a screen of output, and its writers for a terminal, Markdown, JSON and CSV; joins scripts |
//! | `wording/` | the words for kinds and verdicts, which text, pictures and the report share |
//! | `export/` | stacks in the formats of other tools |
//! | `picture/` | the one palette, charts and flame graphs, as SVG or PNG |
//! | `views/` | the text, CSV and chart of each command's answer |
//! | `report/` | the HTML report's data; its page is in `web/`, beside `src/` |

pub mod export;
pub mod picture;
pub mod report;
mod text;
pub mod views;
mod wording;

pub use picture::{chart, flame};
pub use text::page;
pub use text::records::{Field, Records};
pub use text::view::{SCHEMA, View, write_json};

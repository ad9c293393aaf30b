//! A screen of output, described once and written for a terminal or as Markdown.
//!
//! Views put users' text in as it is: the writers escape it.

mod markdown;
mod parts;
mod phrases;
mod printable;
mod terminal;

pub use parts::{Cell, Column, Page, Tone};
pub(crate) use phrases::optional;
pub use phrases::{bar, interval, location, total_in_words};
pub use printable::printable;
pub use terminal::Terminal;

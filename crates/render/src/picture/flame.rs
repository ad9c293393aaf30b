//! Flame graphs, as SVG that can be zoomed and searched, and that jitlens reads back.
//!
//! `graph` and `differential` each list frames, `layout` bounds the list, and `canvas` draws it.

mod answer;
mod canvas;
pub(crate) mod change;
mod differential;
mod embedded;
mod graph;
mod labels;
mod layout;
mod paint;

pub use answer::{FlameGraph, Key};
pub use differential::differential;
pub use graph::{Options, flame};
pub use layout::Layout;
pub use paint::ColourBy;

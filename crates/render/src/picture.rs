//! Pictures: charts and flame graphs, as SVG or PNG, and the colours that the report shares.

pub mod chart;
pub(crate) mod colouring;
pub mod flame;
mod format;
pub mod palette;
#[cfg(feature = "png")]
mod png;
mod svg;

pub use format::Format;
pub use svg::escape;

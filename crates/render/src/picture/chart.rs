//! Charts: one or more panels over a shared x axis.
//!
//! However many values a chart has, its SVG holds only what can be told apart on the screen.

mod axis;
mod frame;
mod layers;
mod shapes;

pub use axis::{Axis, Scale};
pub use frame::{Chart, Panel};
pub use layers::{Bars, Layer, Marker, Point, Series};

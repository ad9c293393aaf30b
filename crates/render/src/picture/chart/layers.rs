//! A chart's data, and the room that it needs.

use std::ops::Range;

use super::axis::{Projection, Span};
use crate::picture::palette::{Colour, Swatch};

/// Values that are not finite are left out.
pub enum Layer {
    Bars(Bars),
    /// Joins the points in the order given. A `y` that is NaN breaks the line.
    Line(Series<Point>),
    Points(Series<Point>),
    Markers(Series<Marker>),
}

/// Stacked bars, the first series lowest. Value `i` spans from `start + i * step` to the next.
pub struct Bars {
    pub start: f64,
    pub step: f64,
    pub series: Vec<Series<f64>>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// A vertical line.
pub struct Marker {
    pub x: f64,
    /// Shown on hover.
    pub text: String,
}

pub struct Series<T> {
    pub name: String,
    pub colour: Colour,
    pub values: Vec<T>,
}

impl<T> Series<T> {
    pub fn new(name: &str, colour: Colour, values: impl IntoIterator<Item = T>) -> Self {
        Self { name: name.to_owned(), colour, values: values.into_iter().collect() }
    }

    fn swatch(&self) -> Swatch {
        Swatch::new(&self.name, self.colour)
    }
}

impl Series<f64> {
    /// The height in a bar that stands for several values. A missing or negative one counts as 0.
    pub(super) fn mean(&self, bar: &Range<usize>) -> f64 {
        let values = bar.clone().filter_map(|index| self.values.get(index));
        values.filter(|value| value.is_finite() && **value > 0.0).sum::<f64>() / bar.len() as f64
    }
}

impl Point {
    pub(super) fn is_finite(&self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }
}

impl Layer {
    /// Whether it has no values, and so should stay out of the legend.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Bars(bars) => bars.len() == 0,
            Self::Line(series) | Self::Points(series) => series.values.is_empty(),
            Self::Markers(series) => series.values.is_empty(),
        }
    }

    pub(super) fn swatches(&self) -> Vec<Swatch> {
        match self {
            Self::Bars(bars) => bars.series.iter().map(Series::swatch).collect(),
            Self::Line(series) | Self::Points(series) => vec![series.swatch()],
            Self::Markers(series) => vec![series.swatch()],
        }
    }

    pub(super) fn x_span(&self) -> Span {
        match self {
            Self::Bars(bars) => Span::of([bars.start, bars.edge(bars.len())]),
            Self::Line(series) | Self::Points(series) => {
                Span::of(series.values.iter().map(|point| point.x))
            }
            Self::Markers(series) => Span::of(series.values.iter().map(|marker| marker.x)),
        }
    }

    pub(super) fn y_span(&self, x: &Projection) -> Span {
        match self {
            Self::Bars(bars) => Span::of(bars.ranges(x).map(|bar| bars.height(&bar)).chain([0.0])),
            Self::Line(series) | Self::Points(series) => {
                Span::of(series.values.iter().map(|point| point.y))
            }
            Self::Markers(_) => Span::EMPTY,
        }
    }

    /// More than 1 where a bar for each value would be under a pixel wide.
    pub(super) fn values_in_a_bar(&self, x: &Projection) -> usize {
        if let Self::Bars(bars) = self { bars.values_in_one(x) } else { 1 }
    }
}

impl Bars {
    fn len(&self) -> usize {
        self.series.iter().map(|series| series.values.len()).max().unwrap_or(0)
    }

    /// Where a value starts on the x axis.
    pub(super) fn edge(&self, index: usize) -> f64 {
        self.start + self.step * index as f64
    }

    fn height(&self, bar: &Range<usize>) -> f64 {
        self.series.iter().map(|series| series.mean(bar)).sum()
    }

    fn values_in_one(&self, x: &Projection) -> usize {
        let pixels_of_a_value = x.pixel(self.edge(1)) - x.pixel(self.edge(0));
        ((1.0 / pixels_of_a_value).ceil() as usize).min(self.len()).max(1)
    }

    /// The values that each bar stands for.
    pub(super) fn ranges(&self, x: &Projection) -> impl Iterator<Item = Range<usize>> {
        let (count, merged) = (self.len(), self.values_in_one(x));
        (0..count).step_by(merged).map(move |first| first..count.min(first + merged))
    }
}

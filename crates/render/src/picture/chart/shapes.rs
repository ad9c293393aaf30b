//! Draws bars, lines, points and markers, merging what would fall on one pixel.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;

use super::axis::{Pixels, Projection};
use super::layers::{Bars, Layer, Marker, Point, Series};
use crate::picture::svg::{escape, put};

/// Bars of this many pixels or more have a gap between them.
const NARROWEST_WITH_GAP: f64 = 5.0;

/// The area of a panel in which data is drawn.
#[derive(Clone, Copy)]
pub(super) struct Plot<'a> {
    pub(super) x: &'a Projection,
    pub(super) y: &'a Projection,
}

impl Plot<'_> {
    pub(super) fn draw(self, out: &mut String, layer: &Layer) {
        match layer {
            Layer::Bars(bars) => {
                for bar in bars.ranges(self.x) {
                    self.draw_bar(out, bars, &bar);
                }
            }
            Layer::Line(series) => self.draw_line(out, series),
            Layer::Points(series) => self.draw_points(out, series),
            Layer::Markers(series) => self.draw_markers(out, series),
        }
    }

    fn draw_bar(self, mut out: &mut String, bars: &Bars, bar: &Range<usize>) {
        let (start, end) = (bars.edge(bar.start), bars.edge(bar.end));
        let (left, right) = (self.x.pixel(start), self.x.pixel(end));
        let gap = if right - left >= NARROWEST_WITH_GAP { 1.0 } else { 0.0 };
        let (x, width) = (left.round(), right.round() - left.round() - gap);
        let (from, to) = (self.x.scale.words(start), self.x.scale.words(end));
        let mut below = 0.0;
        for series in &bars.series {
            let value = series.mean(bar);
            if value <= 0.0 {
                continue;
            }
            let top = self.y.pixel(below + value);
            let height = self.y.pixel(below) - top;
            put!(out, r#"<rect x="{x}" y="{top:.2}" width="{width}" height="{height:.2}" "#);
            put!(out, r#"fill="{}"><title>{}: "#, series.colour, escape(&series.name));
            put!(out, "{} ({from} to {to})</title></rect>\n", self.y.scale.words(value));
            below += value;
        }
    }

    fn draw_line(self, mut out: &mut String, series: &Series<Point>) {
        put!(out, r#"<path fill="none" stroke="{}" stroke-width="2" "#, series.colour);
        out.push_str(r#"stroke-linejoin="round" stroke-linecap="round" d=""#);
        for run in series.values.split(|point| !point.is_finite()) {
            let mut command = 'M';
            let columns =
                run.chunk_by(|a, b| self.x.pixel(a.x).floor() == self.x.pixel(b.x).floor());
            for point in columns.flat_map(visible) {
                put!(out, "{command}{:.1} {:.1}", self.x.pixel(point.x), self.y.pixel(point.y));
                command = 'L';
            }
            if run.len() == 1 {
                // A line of no length, which its round caps make a dot.
                out.push_str("h0");
            }
        }
        put!(out, "\"><title>{}</title></path>\n", escape(&series.name));
    }

    /// Of the points in a square of two pixels, only the first is drawn.
    fn draw_points(self, mut out: &mut String, series: &Series<Point>) {
        let radius = if series.values.len() > 300 { 1.5 } else { 2.5 };
        let mut taken = HashSet::default();
        put!(out, "<g fill=\"{}\">\n", series.colour);
        for point in series.values.iter().filter(|point| point.is_finite()) {
            let (x, y) = (self.x.pixel(point.x), self.y.pixel(point.y));
            if taken.insert([x, y].map(|pixel| (pixel / 2.0) as i32)) {
                let (value, at) = (self.y.scale.words(point.y), self.x.scale.words(point.x));
                put!(out, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}">"#);
                put!(out, "<title>{value} at {at}</title></circle>\n");
            }
        }
        out.push_str("</g>\n");
    }

    fn draw_markers(self, mut out: &mut String, series: &Series<Marker>) {
        let mut columns = BTreeMap::<i32, Vec<&Marker>>::new();
        for marker in series.values.iter().filter(|marker| marker.x.is_finite()) {
            columns.entry(self.x.pixel(marker.x) as i32).or_default().push(marker);
        }
        let Pixels { low: bottom, high: top } = self.y.pixels;
        let colour = series.colour;
        for (x, markers) in columns {
            // The head gives the pointer something to hit.
            put!(out, r#"<path d="M{x}.5 {bottom}V{top}l-3-5h6l-3 5" "#);
            put!(out, r#"stroke="{colour}" fill="{colour}"><title>{}"#, escape(&markers[0].text));
            if markers.len() > 1 {
                put!(out, ", and {} more", markers.len() - 1);
            }
            out.push_str("</title></path>\n");
        }
    }
}

/// Of a line's points within one column of pixels, the ends and the extremes are all that can be
/// seen. They keep their order.
fn visible(column: &[Point]) -> Vec<Point> {
    let (mut lowest, mut highest) = (0, 0);
    for (index, point) in column.iter().enumerate() {
        if point.y < column[lowest].y {
            lowest = index;
        }
        if point.y >= column[highest].y {
            highest = index;
        }
    }
    let mut kept = vec![0, lowest, highest, column.len() - 1];
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|index| column[index]).collect()
}

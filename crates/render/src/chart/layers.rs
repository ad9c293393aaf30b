//! Draws bars, lines, points and marks, merging what would fall on one pixel.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;

use super::axis::{Projection, Span};
use super::{Layer, Series};
use crate::picture::palette::Colour;
use crate::picture::{escape, put};

impl Layer {
    pub(super) fn keys(&self) -> Vec<(&str, Colour)> {
        match self {
            Self::Bars { series, .. } => series.iter().map(Series::key).collect(),
            Self::Line(series) | Self::Points(series) => vec![series.key()],
            Self::Marks(series) => vec![series.key()],
        }
    }

    pub(super) fn x_span(&self) -> Span {
        match self {
            Self::Bars { start, step, series } => {
                Span::of([*start, start + step * length(series) as f64])
            }
            Self::Line(series) | Self::Points(series) => {
                Span::of(series.values.iter().map(|(x, _)| *x))
            }
            Self::Marks(series) => Span::of(series.values.iter().map(|(x, _)| *x)),
        }
    }

    pub(super) fn y_span(&self, x: &Projection) -> Span {
        match self {
            Self::Bars { series, .. } => {
                let height =
                    |bar: Range<usize>| series.iter().map(|series| mean(series, &bar)).sum();
                Span::of(self.bars(x).map(height).chain([0.0]))
            }
            Self::Line(series) | Self::Points(series) => {
                Span::of(series.values.iter().map(|(_, y)| *y))
            }
            Self::Marks(_) => Span::EMPTY,
        }
    }

    /// More than 1 where a bar for each value would be under a pixel wide.
    pub(super) fn values_in_a_bar(&self, x: &Projection) -> usize {
        let Self::Bars { start, step, series } = self else { return 1 };
        ((1.0 / (x.pixel(start + step) - x.pixel(*start))).ceil() as usize)
            .min(length(series))
            .max(1)
    }

    /// The values that each bar stands for.
    fn bars(&self, x: &Projection) -> impl Iterator<Item = Range<usize>> {
        let count = if let Self::Bars { series, .. } = self { length(series) } else { 0 };
        let merged = self.values_in_a_bar(x);
        (0..count).step_by(merged).map(move |first| first..count.min(first + merged))
    }

    pub(super) fn draw(&self, svg: &mut String, x: &Projection, y: &Projection) {
        match self {
            Self::Bars { start, step, series } => {
                let edges = |bar: &Range<usize>| {
                    [bar.start, bar.end].map(|index| start + step * index as f64)
                };
                self.bars(x).for_each(|bar| draw_bar(svg, series, &bar, edges(&bar), x, y));
            }
            Self::Line(series) => draw_line(svg, series, x, y),
            Self::Points(series) => draw_points(svg, series, x, y),
            Self::Marks(series) => draw_marks(svg, series, x, y),
        }
    }
}

fn length(series: &[Series<f64>]) -> usize {
    series.iter().map(|series| series.values.len()).max().unwrap_or(0)
}

fn mean(series: &Series<f64>, bar: &Range<usize>) -> f64 {
    let values = bar.clone().filter_map(|index| series.values.get(index));
    values.filter(|value| value.is_finite() && **value > 0.0).sum::<f64>() / bar.len() as f64
}

fn draw_bar(
    mut svg: &mut String,
    series: &[Series<f64>],
    bar: &Range<usize>,
    edges: [f64; 2],
    x: &Projection,
    y: &Projection,
) {
    let [left, right] = edges.map(|edge| x.pixel(edge).round());
    let width = right - left - if x.pixel(edges[1]) - x.pixel(edges[0]) >= 5.0 { 1.0 } else { 0.0 };
    let [from, to] = edges.map(|edge| x.scale.words(edge));
    let mut sum = 0.0;
    for series in series {
        let value = mean(series, bar);
        if value > 0.0 {
            let (top, colour) = (y.pixel(sum + value), series.colour);
            let height = y.pixel(sum) - top;
            put!(
                svg,
                r#"<rect x="{left}" y="{top:.2}" width="{width}" height="{height:.2}" fill="{colour}">"#
            );
            put!(
                svg,
                "<title>{}: {} ({from} to {to})</title></rect>\n",
                escape(&series.name),
                y.scale.words(value)
            );
            sum += value;
        }
    }
}

fn draw_line(mut svg: &mut String, series: &Series<(f64, f64)>, x: &Projection, y: &Projection) {
    put!(
        svg,
        r#"<path fill="none" stroke="{}" stroke-width="2" stroke-linejoin="round" "#,
        series.colour
    );
    svg.push_str(r#"stroke-linecap="round" d=""#);
    for run in series.values.split(|(x, y)| !x.is_finite() || !y.is_finite()) {
        let mut command = 'M';
        for column in run.chunk_by(|a, b| x.pixel(a.0).floor() == x.pixel(b.0).floor()) {
            // Within one pixel, the ends and the extremes are all that can be seen.
            let by_y = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
            let all = 0..column.len();
            let mut kept =
                [Some(0), all.clone().min_by(by_y), all.clone().max_by(by_y), all.last()].to_vec();
            kept.sort_unstable();
            kept.dedup();
            for (at, value) in kept.into_iter().flatten().map(|index| column[index]) {
                put!(svg, "{command}{:.1} {:.1}", x.pixel(at), y.pixel(value));
                command = 'L';
            }
        }
        if run.len() == 1 {
            svg.push_str("h0");
        }
    }
    put!(svg, "\"><title>{}</title></path>\n", escape(&series.name));
}

fn draw_points(mut svg: &mut String, series: &Series<(f64, f64)>, x: &Projection, y: &Projection) {
    let radius = if series.values.len() > 300 { 1.5 } else { 2.5 };
    let mut taken = HashSet::default();
    put!(svg, "<g fill=\"{}\">\n", series.colour);
    for &(at, value) in series.values.iter().filter(|(x, y)| x.is_finite() && y.is_finite()) {
        let (cx, cy) = (x.pixel(at), y.pixel(value));
        if taken.insert([cx, cy].map(|pixel| (pixel / 2.0) as i32)) {
            put!(svg, r#"<circle cx="{cx:.1}" cy="{cy:.1}" r="{radius}">"#);
            put!(
                svg,
                "<title>{} at {}</title></circle>\n",
                y.scale.words(value),
                x.scale.words(at)
            );
        }
    }
    svg.push_str("</g>\n");
}

fn draw_marks(
    mut svg: &mut String,
    series: &Series<(f64, String)>,
    x: &Projection,
    y: &Projection,
) {
    let mut columns = BTreeMap::new();
    for (at, text) in series.values.iter().filter(|(at, _)| at.is_finite()) {
        columns.entry(x.pixel(*at) as i32).or_insert((text, 0)).1 += 1;
    }
    let ((bottom, top), colour) = (y.pixels, series.colour);
    for (column, (text, count)) in columns {
        let more = if count > 1 { format!(", and {} more", count - 1) } else { String::new() };
        // The head gives the pointer something to hit.
        put!(
            svg,
            r#"<path d="M{column}.5 {bottom}V{top}l-3-5h6l-3 5" stroke="{colour}" fill="{colour}">"#
        );
        put!(svg, "<title>{}{more}</title></path>\n", escape(text));
    }
}

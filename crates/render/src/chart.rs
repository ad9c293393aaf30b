//! Charts: one or more panels over a shared x axis.
//!
//! However many values a chart has, its SVG holds only what can be told apart on the screen.

mod axis;
mod layers;

use crate::picture::palette::{self, Colour};
use crate::picture::{self, CHAR_WIDTH, LINE_HEIGHT, escape, fit, put};
pub use axis::{Axis, Scale};
use axis::{Projection, Span};

const WIDTH: f64 = 1100.0;
const LEFT: f64 = 88.0;
const RIGHT: f64 = WIDTH - 36.0;

pub struct Chart {
    pub title: String,
    pub x: Axis,
    /// From the top down.
    pub panels: Vec<Panel>,
    /// Small print under the chart.
    pub notes: Vec<String>,
}

pub struct Panel {
    /// Its label is the panel's heading.
    pub y: Axis,
    /// Later layers are drawn over earlier ones. Each name with a colour goes in the legend once,
    /// unless it is empty.
    pub layers: Vec<Layer>,
}

/// Values that are not finite are left out.
pub enum Layer {
    /// Stacked bars, the first series lowest. Bar `i` spans from `start + i * step` to the next.
    Bars {
        start: f64,
        step: f64,
        series: Vec<Series<f64>>,
    },
    /// Joins `(x, y)` in the order given. A `y` that is NaN breaks the line.
    Line(Series<(f64, f64)>),
    Points(Series<(f64, f64)>),
    /// A vertical line at each `x`, with the text to show on hover.
    Marks(Series<(f64, String)>),
}

pub struct Series<T> {
    pub name: String,
    pub colour: Colour,
    pub values: Vec<T>,
}

impl<T> Series<T> {
    pub fn new(
        name: impl Into<String>,
        colour: Colour,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        Self { name: name.into(), colour, values: values.into_iter().collect() }
    }

    fn key(&self) -> (&str, Colour) {
        (&self.name, self.colour)
    }
}

impl Chart {
    pub fn svg(&self) -> String {
        let all_layers = || self.panels.iter().flat_map(|panel| &panel.layers);
        let span = all_layers().map(Layer::x_span).fold(Span::EMPTY, Span::with);
        let x = Projection::tight(&self.x, span, (LEFT, RIGHT));
        let height = match self.panels.len() {
            1 => 340.0,
            2 => 220.0,
            _ => 150.0,
        };

        let mut body = String::new();
        let title = fit(&self.title, (RIGHT - LEFT) * 12.0 / 16.0);
        put!(body, "<text x=\"{LEFT}\" y=\"28\" font-size=\"16\">{}</text>\n", escape(&title));
        let mut top = 40.0;
        for panel in &self.panels {
            top = panel.draw(&mut body, &x, top, height) + LINE_HEIGHT + 10.0;
        }
        let (middle, label) = ((LEFT + RIGHT) / 2.0, fit(&self.x.label, RIGHT - LEFT));
        put!(
            body,
            "<text x=\"{middle}\" y=\"{}\" text-anchor=\"middle\">{}</text>\n",
            top + 8.0,
            escape(&label)
        );
        top += LINE_HEIGHT;

        let mut notes = self.notes.clone();
        if let Some(merged) =
            all_layers().map(|layer| layer.values_in_a_bar(&x)).max().filter(|&count| count > 1)
        {
            notes.push(format!(
                "there are more intervals than pixels, so each bar is the mean of {merged}"
            ));
        }
        top += picture::footnotes(&mut body, &notes, (LEFT, RIGHT), top);
        picture::open(WIDTH, top + 8.0, "") + &body + "</svg>\n"
    }
}

impl Panel {
    /// Returns where the plot ends, which is above its x ticks.
    fn draw(&self, mut svg: &mut String, x: &Projection, mut top: f64, height: f64) -> f64 {
        let heading = fit(&self.y.label, RIGHT - LEFT);
        put!(
            svg,
            "<text x=\"{LEFT}\" y=\"{}\" font-size=\"13\">{}</text>\n",
            top + 13.0,
            escape(&heading)
        );
        let mut keys = Vec::new();
        for key in self.layers.iter().flat_map(Layer::keys) {
            if !key.0.is_empty() && !keys.contains(&key) {
                keys.push(key);
            }
        }
        top += LINE_HEIGHT;
        top += picture::legend(svg, keys, (LEFT, RIGHT), top) + 10.0;
        let bottom = top + height;

        let span = self.layers.iter().map(|layer| layer.y_span(x)).fold(Span::EMPTY, Span::with);
        let y = Projection::rounded(&self.y, span, (bottom, top));
        let (grid, faint) = (palette::GRID, palette::FAINT_INK);
        put!(svg, "<g font-size=\"11\" fill=\"{faint}\">\n");
        for (at, label) in y.ticks() {
            put!(svg, r#"<path d="M{LEFT} {at:.1}H{RIGHT}" stroke="{grid}"/>"#);
            let (end, baseline) = (LEFT - CHAR_WIDTH, at + 4.0);
            put!(svg, "<text x=\"{end}\" y=\"{baseline:.1}\" text-anchor=\"end\">{label}</text>\n");
        }
        for (at, label) in x.ticks() {
            put!(svg, r#"<path d="M{at:.1} {bottom}v4" stroke="{faint}"/>"#);
            put!(
                svg,
                "<text x=\"{at:.1}\" y=\"{}\" text-anchor=\"middle\">{label}</text>\n",
                bottom + 16.0
            );
        }
        put!(svg, "</g>\n");
        self.layers.iter().for_each(|layer| layer.draw(svg, x, &y));
        put!(svg, "<path d=\"M{LEFT} {bottom}H{RIGHT}\" stroke=\"{faint}\"/>\n");
        bottom
    }
}

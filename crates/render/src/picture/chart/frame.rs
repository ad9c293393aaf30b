//! What stands around a chart's data: headings, legends, ticks and notes.

use super::axis::{Axis, Pixels, Projection, Span, Tick};
use super::layers::Layer;
use super::shapes::Plot;
use crate::picture::palette;
use crate::picture::svg::{self, CHAR_WIDTH, LINE_HEIGHT, Margins, escape, fit, put};

const WIDTH: f64 = 1100.0;
const LEFT: f64 = 88.0;
const RIGHT: f64 = WIDTH - 36.0;
const MARGINS: Margins = Margins { left: LEFT, right: RIGHT };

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

impl Chart {
    pub fn svg(&self) -> String {
        let span = self.layers().map(Layer::x_span).fold(Span::EMPTY, Span::with);
        let x = Projection::tight(&self.x, span, Pixels { low: LEFT, high: RIGHT });
        let height = match self.panels.len() {
            1 => 340.0,
            2 => 220.0,
            _ => 150.0,
        };

        let mut body = String::new();
        svg::title(&mut body, &self.title, MARGINS, 28.0);
        let mut top = 40.0;
        for panel in &self.panels {
            top = panel.draw(&mut body, &x, top, height) + LINE_HEIGHT + 10.0;
        }
        let label = fit(&self.x.label, MARGINS.width());
        let (middle, y, label) = ((LEFT + RIGHT) / 2.0, top + 8.0, escape(&label));
        put!(body, "<text x=\"{middle}\" y=\"{y}\" text-anchor=\"middle\">{label}</text>\n");
        top += LINE_HEIGHT;

        let mut notes = self.notes.clone();
        let merged = self.layers().map(|layer| layer.values_in_a_bar(&x)).max().unwrap_or(1);
        if merged > 1 {
            notes.push(format!(
                "there are more intervals than pixels, so each bar is the mean of {merged}"
            ));
        }
        top += svg::footnotes(&mut body, &notes, MARGINS, top);
        svg::open(WIDTH, top + 8.0, "") + &body + "</svg>\n"
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.panels.iter().flat_map(|panel| &panel.layers)
    }
}

impl Panel {
    /// Returns where the plot ends, which is above its x ticks.
    fn draw(&self, mut out: &mut String, x: &Projection, mut top: f64, height: f64) -> f64 {
        let heading = fit(&self.y.label, MARGINS.width());
        let (baseline, heading) = (top + 13.0, escape(&heading));
        put!(out, "<text x=\"{LEFT}\" y=\"{baseline}\" font-size=\"13\">{heading}</text>\n");
        let mut legend = Vec::new();
        for swatch in self.layers.iter().flat_map(Layer::swatches) {
            if !swatch.label.is_empty() && !legend.contains(&swatch) {
                legend.push(swatch);
            }
        }
        top += LINE_HEIGHT;
        top += svg::legend(out, &legend, MARGINS, top) + 10.0;
        let bottom = top + height;

        let span = self.layers.iter().map(|layer| layer.y_span(x)).fold(Span::EMPTY, Span::with);
        let y = Projection::rounded(&self.y, span, Pixels { low: bottom, high: top });
        let plot = Plot { x, y: &y };
        draw_ticks(out, plot);
        for layer in &self.layers {
            plot.draw(out, layer);
        }
        put!(out, "<path d=\"M{LEFT} {bottom}H{RIGHT}\" stroke=\"{}\"/>\n", palette::FAINT_INK);
        bottom
    }
}

fn draw_ticks(mut out: &mut String, plot: Plot<'_>) {
    let (grid, faint) = (palette::GRID, palette::FAINT_INK);
    put!(out, "<g font-size=\"11\" fill=\"{faint}\">\n");
    for Tick { pixel, label } in plot.y.ticks() {
        let (end, baseline) = (LEFT - CHAR_WIDTH, pixel + 4.0);
        put!(out, r#"<path d="M{LEFT} {pixel:.1}H{RIGHT}" stroke="{grid}"/>"#);
        put!(out, "<text x=\"{end}\" y=\"{baseline:.1}\" text-anchor=\"end\">{label}</text>\n");
    }
    let bottom = plot.y.pixels.low;
    for Tick { pixel, label } in plot.x.ticks() {
        let y = bottom + 16.0;
        put!(out, r#"<path d="M{pixel:.1} {bottom}v4" stroke="{faint}"/>"#);
        put!(out, "<text x=\"{pixel:.1}\" y=\"{y}\" text-anchor=\"middle\">{label}</text>\n");
    }
    put!(out, "</g>\n");
}

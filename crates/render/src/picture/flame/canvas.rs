//! Places frames and writes them as SVG.

use super::labels::{Label, shorten};
use super::layout::Layout;
use crate::picture::palette::{self, Colour, Swatch};
use crate::picture::svg::{self, CHAR_WIDTH, LINE_HEIGHT, Margins, escape, fit, put};
use crate::text::script;

/// In characters.
const LONGEST_NAME: f64 = 1000.0;

// The script has these too.
const MARGIN: f64 = 10.0;
const PADDING: f64 = 3.0;
const LEAST_OUTLINED: f64 = 3.0;
const TOOLBAR_HEIGHT: f64 = 30.0;

const ROW_HEIGHT: f64 = 16.0;
const GAP: f64 = 6.0;
/// The script, after the modules that it shares with the report.
const MODULES: [(&str, &str); 3] = [
    ("model/search", include_str!("../../../web/model/search.js")),
    ("model/unpack", include_str!("../../../web/model/unpack.js")),
    ("main", include_str!("interact.js")),
];
const END: &str = "</svg>\n";

/// Adds packed data to a finished picture. It goes last, so that a browser draws the frames first.
pub(super) fn embed(svg: &mut String, tag: &str, saved: &str) {
    /// Readers of XML, jitlens among them, have limits on the text of one element.
    const PIECE_BYTES: usize = 8 << 20;
    svg.truncate(svg.len() - END.len());
    for start in (0..saved.len()).step_by(PIECE_BYTES) {
        let piece = &saved[start..saved.len().min(start + PIECE_BYTES)];
        svg.extend(["<", tag, ">", piece, "</", tag, ">\n"]);
    }
    svg.push_str(END);
}

pub(super) struct Frame<'a> {
    /// 0 for the root.
    pub(super) depth: usize,
    pub(super) weight: u64,
    pub(super) label: &'a Label,
    /// Follows the name, in brackets, in the frame's title.
    pub(super) figures: String,
    /// Follows the title in the toolbar.
    pub(super) remark: String,
    pub(super) colour: Colour,
}

pub(super) struct Canvas<'a> {
    pub(super) layout: &'a Layout,
    /// `flame` or `diff`.
    pub(super) kind: &'static str,
    pub(super) subtitle: String,
    pub(super) legend: Vec<Swatch>,
    pub(super) notes: &'a [String],
    /// Whether frames were left out, so that a search may miss some.
    pub(super) is_partial: bool,
    /// Depth first, from the one root.
    pub(super) frames: Vec<Frame<'a>>,
}

/// Where a frame is drawn.
struct Place {
    /// The weight to its left. The script zooms by this and `weight`, which are exact.
    start: u64,
    weight: u64,
    x: f64,
    y: u64,
    width: f64,
}

impl Canvas<'_> {
    pub(super) fn svg(&self) -> String {
        let mut body = String::with_capacity(self.frames.len() * 300);
        svg::title(&mut body, &self.layout.title, self.margins(), 24.0);
        let mut top = 32.0;
        // A tall picture is read from its root, so the key stays beside that.
        if self.layout.inverted {
            top += self.draw_key(&mut body, top) + GAP;
            top += self.draw_frames(&mut body, top) + GAP;
        } else {
            top += self.draw_frames(&mut body, top) + GAP;
            top += self.draw_key(&mut body, top) + GAP;
        }
        if self.layout.is_interactive {
            top += TOOLBAR_HEIGHT;
            put!(body, "<script><![CDATA[\n{}]]></script>\n", script::join(&MODULES));
        }
        let partial = if self.is_partial { " data-partial=\"\"" } else { "" };
        let attributes = format!(" data-jitlens=\"{}\"{partial}", self.kind);
        body.insert_str(0, &svg::open(self.layout.width.into(), top, &attributes));
        body + END
    }

    fn margins(&self) -> Margins {
        Margins { left: MARGIN, right: f64::from(self.layout.width) - MARGIN }
    }

    /// Returns the height that it took.
    fn draw_key(&self, mut out: &mut String, top: f64) -> f64 {
        let margins = self.margins();
        let subtitle = fit(&self.subtitle, margins.width());
        put!(out, "<text x=\"{MARGIN}\" y=\"{}\">{}</text>\n", top + 13.0, escape(&subtitle));
        let height = LINE_HEIGHT + svg::legend(out, &self.legend, margins, top + LINE_HEIGHT);
        height + svg::footnotes(out, self.notes, margins, top + height)
    }

    /// Returns the height that they took.
    fn draw_frames(&self, out: &mut String, top: f64) -> f64 {
        let last_row = self.frames.iter().map(|frame| frame.depth).max().unwrap_or(0);
        // The root spans the picture even if nothing has weight.
        let total = self.frames.first().map_or(0, |root| root.weight).max(1);
        // Where the next frame of each open row starts.
        let mut starts = vec![0];
        out.push_str("<g id=\"frames\" stroke-width=\"0.6\">\n");
        for frame in &self.frames {
            starts.truncate(frame.depth + 1);
            let start = starts[frame.depth];
            let weight = if frame.depth == 0 { total } else { frame.weight };
            starts[frame.depth] += weight;
            starts.push(start);

            let row = if self.layout.inverted { frame.depth } else { last_row - frame.depth };
            let (left, right) = (self.edge(start, total), self.edge(start + weight, total));
            let place = Place {
                start,
                weight,
                x: left as f64 / 100.0,
                y: (top + row as f64 * ROW_HEIGHT) as u64,
                width: (right - left) as f64 / 100.0,
            };
            self.draw_frame(out, frame, &place);
        }
        out.push_str("</g>\n");
        (last_row + 1) as f64 * ROW_HEIGHT
    }

    /// In hundredths of a pixel. Each edge is rounded by itself, so that neighbours meet exactly.
    fn edge(&self, weight: u64, total: u64) -> u64 {
        ((MARGIN + self.margins().width() * weight as f64 / total as f64) * 100.0).round() as u64
    }

    fn draw_frame(&self, mut out: &mut String, frame: &Frame<'_>, place: &Place) {
        let Place { start, weight, x, y, width } = *place;
        let Frame { depth, colour, .. } = *frame;
        out.push_str("<g");
        if colour.ink() != palette::INK {
            put!(out, " fill=\"{}\"", colour.ink());
        }
        if self.layout.is_interactive {
            let remark = escape(&frame.remark);
            let name = fit(&frame.label.text, LONGEST_NAME * CHAR_WIDTH);
            if let Some(length) = frame.label.name_length {
                put!(out, r#" data-name-length="{length}""#);
            }
            put!(out, r#" data-span="{depth} {start} {weight}" data-remark="{remark}">"#);
            put!(out, "<title>{} ({})</title>", escape(&name), escape(&frame.figures));
        } else {
            out.push('>');
        }
        put!(out, r#"<rect x="{x}" y="{y}" width="{width}" height="15" fill="{colour}""#);
        if width >= LEAST_OUTLINED {
            put!(out, " stroke=\"{}\"", palette::WHITE);
        }
        out.push_str("/>");
        let label = shorten(&frame.label.text, width - 2.0 * PADDING);
        if !label.is_empty() {
            put!(out, r#"<text x="{:.1}" y="{}.5">{}</text>"#, x + PADDING, y + 11, escape(&label));
        }
        out.push_str("</g>\n");
    }
}

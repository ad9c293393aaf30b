//! Lays out frames and writes them as SVG.

use std::borrow::Cow;

use jitlens_analysis::words;

use crate::picture::palette::{self, Colour};
use crate::picture::{self, CHAR_WIDTH, LINE_HEIGHT, escape, fit, put};

pub(super) const MOST_ROWS: usize = 600;
/// With [`MOST_ROWS`], this keeps the tree inside its own limit.
const MOST_IN_A_ROW: u32 = 12_000;
/// Browsers crawl past this many.
const MOST_FRAMES: usize = 100_000;
/// In characters.
const LONGEST_NAME: f64 = 1000.0;

// The script has these too.
const MARGIN: f64 = 10.0;
const PADDING: f64 = 3.0;
const LEAST_OUTLINED: f64 = 3.0;
const TOOLBAR_HEIGHT: f64 = 30.0;

const ROW_HEIGHT: f64 = 16.0;
const SCRIPT: &str = include_str!("interact.js");
const END: &str = "</svg>\n";

#[derive(Clone, Debug)]
pub struct Layout {
    pub title: String,
    /// In pixels.
    pub width: u32,
    /// The root is at the top.
    pub inverted: bool,
    /// False for a picture that will become a PNG, and so needs no script or data.
    pub is_interactive: bool,
}

impl Layout {
    pub const DEFAULT_WIDTH: u32 = 1200;

    /// Lighter frames are too narrow to draw. Only zooming makes less than a pixel worth having.
    pub(super) fn least_weight(&self, total: u64) -> u64 {
        let most_in_a_row = self.width.saturating_mul(if self.is_interactive { 10 } else { 1 });
        total.div_ceil(most_in_a_row.clamp(1, MOST_IN_A_ROW).into()).max(1)
    }
}

/// Bounds the number of frames. None is wider than its parent, so what is left is still a tree.
pub(super) fn keep_widest<T>(nodes: &mut Vec<T>, weight: impl Fn(&T) -> u64) {
    if nodes.len() > MOST_FRAMES {
        let mut weights: Vec<u64> = nodes.iter().map(&weight).collect();
        let too_light = *weights.select_nth_unstable(nodes.len() - MOST_FRAMES - 1).1;
        nodes.retain(|node| weight(node) > too_light);
    }
}

/// Says what shares of the weight are in stacks that are not drawn to their end.
pub(super) fn notes(too_narrow: f64, too_deep: f64) -> Vec<String> {
    let narrow = format!(
        "{} of the weight is in stacks that end in frames too narrow to draw; `--focus` widens \
         them",
        words::percent(too_narrow)
    );
    let deep = format!(
        "{} of the weight is in stacks that go on past the {MOST_ROWS} rows that are drawn; \
         `--hide` shortens them",
        words::percent(too_deep)
    );
    [(too_narrow, narrow), (too_deep, deep)]
        .into_iter()
        .filter(|&(share, _)| share > 0.0)
        .map(|(_, note)| note)
        .collect()
}

/// Adds a saved profile to a finished picture. It goes last, so that a browser draws the frames
/// first.
pub(super) fn embed(svg: &mut String, saved: &str) {
    /// Readers of XML, jitlens among them, have limits on the text of one element.
    const PIECE_BYTES: usize = 8 << 20;
    svg.truncate(svg.len() - END.len());
    for start in (0..saved.len()).step_by(PIECE_BYTES) {
        svg.extend([
            "<metadata>",
            &saved[start..saved.len().min(start + PIECE_BYTES)],
            "</metadata>\n",
        ]);
    }
    svg.push_str(END);
}

/// For each node of a depth-first list, given by its depth, the index of its parent.
pub(super) fn parents(depths: impl Iterator<Item = u32>) -> Vec<Option<u32>> {
    let mut path = Vec::new();
    let parent = |(depth, index)| {
        path.truncate(depth as usize);
        let parent = path.last().copied();
        path.push(index);
        parent
    };
    depths.zip(0..).map(parent).collect()
}

/// What fits of a name. A Java package goes first, as it tells least. The script does the same.
fn shorten(name: &str, width: f64) -> Cow<'_, str> {
    if width < CHAR_WIDTH || picture::text_width(name) <= width {
        return fit(name, width);
    }
    let is_in_package =
        |character: char| matches!(character, 'a'..='z' | '0'..='9' | '_' | '.' | '/');
    let (package, rest) =
        name.split_at(name.find(|character| !is_in_package(character)).unwrap_or(0));
    let is_class =
        package.ends_with(['.', '/']) && rest.starts_with(|first: char| first.is_ascii_uppercase());
    fit(if is_class { rest } else { name }, width)
}

pub(super) struct Frame<'a> {
    pub(super) depth: usize,
    pub(super) weight: u64,
    pub(super) name: &'a str,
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
    pub(super) legend: Vec<(String, Colour)>,
    pub(super) notes: &'a [String],
    /// Whether frames were left out, so that a search may miss some.
    pub(super) is_partial: bool,
    /// Depth first, from the one root.
    pub(super) frames: Vec<Frame<'a>>,
}

impl Canvas<'_> {
    pub(super) fn svg(&self) -> String {
        let width = f64::from(self.layout.width);
        let mut body = String::with_capacity(self.frames.len() * 300 + 2 * SCRIPT.len());
        let title = fit(&self.layout.title, (width - 2.0 * MARGIN) * 12.0 / 16.0);
        put!(body, "<text x=\"{MARGIN}\" y=\"24\" font-size=\"16\">{}</text>\n", escape(&title));
        let mut top = 32.0;
        // A tall picture is read from its root, so the key stays beside that.
        let parts = [Self::draw_frames, Self::draw_key];
        for part in if self.layout.inverted { [parts[1], parts[0]] } else { parts } {
            top += part(self, &mut body, top) + 6.0;
        }
        if self.layout.is_interactive {
            top += TOOLBAR_HEIGHT;
            put!(body, "<script><![CDATA[\n{SCRIPT}]]></script>\n");
        }
        let partial = if self.is_partial { " data-partial=\"\"" } else { "" };
        body.insert_str(
            0,
            &picture::open(width, top, &format!(" data-jitlens=\"{}\"{partial}", self.kind)),
        );
        body + END
    }

    fn draw_key(&self, mut svg: &mut String, top: f64) -> f64 {
        let edges = (MARGIN, f64::from(self.layout.width) - MARGIN);
        let subtitle = fit(&self.subtitle, edges.1 - edges.0);
        put!(svg, "<text x=\"{MARGIN}\" y=\"{}\">{}</text>\n", top + 13.0, escape(&subtitle));
        let keys = self.legend.iter().map(|(name, colour)| (name.as_str(), *colour));
        let height = LINE_HEIGHT + picture::legend(svg, keys, edges, top + LINE_HEIGHT);
        height + picture::footnotes(svg, self.notes, edges, top + height)
    }

    fn draw_frames(&self, mut svg: &mut String, top: f64) -> f64 {
        let last_row = self.frames.iter().map(|frame| frame.depth).max().unwrap_or(0);
        let total = self.frames.first().map_or(0, |root| root.weight).max(1);
        let room = f64::from(self.layout.width) - 2.0 * MARGIN;
        // Each edge is rounded by itself, so that neighbours meet exactly.
        let hundredths =
            |weight: u64| ((MARGIN + room * weight as f64 / total as f64) * 100.0).round() as u64;
        // Where the next frame of each open row starts.
        let mut starts = vec![0];
        svg.push_str("<g id=\"frames\" stroke-width=\"0.6\">\n");
        for frame in &self.frames {
            starts.truncate(frame.depth + 1);
            let start = starts[frame.depth];
            let weight = if frame.depth == 0 { total } else { frame.weight };
            starts[frame.depth] += weight;
            starts.push(start);

            let row = if self.layout.inverted { frame.depth } else { last_row - frame.depth };
            let y = (top + row as f64 * ROW_HEIGHT) as u64;
            let (left, right) = (hundredths(start), hundredths(start + weight));
            let (x, width) = (left as f64 / 100.0, (right - left) as f64 / 100.0);
            svg.push_str("<g");
            if frame.colour.ink() != palette::INK {
                put!(svg, " fill=\"{}\"", frame.colour.ink());
            }
            if self.layout.is_interactive {
                let (remark, name) =
                    (escape(&frame.remark), fit(frame.name, LONGEST_NAME * CHAR_WIDTH));
                put!(
                    svg,
                    r#" data-span="{} {start} {weight}" data-remark="{remark}">"#,
                    frame.depth
                );
                put!(svg, "<title>{} ({})</title>", escape(&name), escape(&frame.figures));
            } else {
                svg.push('>');
            }
            put!(
                svg,
                r#"<rect x="{x}" y="{y}" width="{width}" height="15" fill="{}""#,
                frame.colour
            );
            if width >= LEAST_OUTLINED {
                put!(svg, " stroke=\"{}\"", palette::WHITE);
            }
            svg.push_str("/>");
            let label = shorten(frame.name, width - 2.0 * PADDING);
            if !label.is_empty() {
                put!(
                    svg,
                    r#"<text x="{:.1}" y="{}.5">{}</text>"#,
                    x + PADDING,
                    y + 11,
                    escape(&label)
                );
            }
            svg.push_str("</g>\n");
        }
        svg.push_str("</g>\n");
        (last_row + 1) as f64 * ROW_HEIGHT
    }
}

//! From rectangles to frames: which are frames at all, how deep each is, and what it weighs.
//!
//! A graph may grow up or hang down, so depth is the distance from the root's row, counted in rows.

use jitlens_model::{Builder, Error, LossKind, Place, Result, Topic};

use super::drawing::{Drawing, Shape};
use super::label::Figures;
use super::nest::{Frame, nest};
use crate::scan::markup::unescape;
use crate::stacks::flame_graph::{DIFFERENTIAL, metric_of, note_narrow_frames, overflow};

pub(super) fn read_stacks(drawing: &Drawing, out: &mut Builder) -> Result<()> {
    let Some((model, figures)) = model_frame(drawing) else { return Ok(()) };
    let unit = drawing.text(model.title.unit);
    if unit.windows(3).any(|text| matches!(text, [b',', b' ', b'0'..=b'9'])) {
        let message =
            "the frames of this picture have several counts each, so their weight is unclear";
        return Err(Error::invalid(message).with_help("read the stacks that it was drawn from"));
    }
    if drawing.labelled().any(|(_, figures)| figures.is_differential) {
        out.note(Topic::Stacks, DIFFERENTIAL);
    }
    // The picture's own title, or a button's, is no frame.
    let is_frame = |shape: &&Shape| shape.title.figures.is_some() || shape.height == model.height;
    let shapes: Vec<&Shape> = drawing.shapes.iter().filter(is_frame).collect();

    let base = if figures.is_root {
        Base { y: model.y, is_root: true }
    } else {
        Base::guess(&shapes, drawing)
    };
    if !base.is_root {
        let message = "the picture has no root frame, so its total may be too low";
        out.lose_many(LossKind::Malformed, message, 1);
    }
    let rows = Rows::new(base, &shapes);

    let (metric, factor) = metric_of(&unescape(unit));
    let table = out.table([metric]);
    let decimals = drawing.labelled().map(|(_, figures)| figures.decimals).max().unwrap_or(0);
    // Fixes the table's decimals, so that all weights are on one scale from the start.
    out.scaled(table, 0, 0, decimals);
    let scale = Scale { model, figures, factor, decimals };

    let mut frames = Vec::with_capacity(shapes.len());
    for shape in shapes {
        let weight = scale.weigh(shape, out)?;
        if weight > 0 {
            let Shape { title, left, width, y, .. } = *shape;
            let depth = rows.depth(y);
            frames.push(Frame { byte: title.byte, name: title.name, left, width, depth, weight });
        }
    }
    note_narrow_frames(frames.iter().map(|frame| frame.weight / factor).min().unwrap_or(0), out);
    nest(frames, drawing, table, factor, out)
}

/// The root, or else the widest frame. It shows what a frame of this picture looks like.
fn model_frame(drawing: &Drawing) -> Option<(&Shape, Figures)> {
    let root = drawing.labelled().find(|(_, figures)| figures.is_root);
    root.or_else(|| drawing.labelled().max_by(|(a, _), (b, _)| a.width.total_cmp(&b.width)))
}

/// The row that all others stand on.
#[derive(Clone, Copy)]
struct Base {
    y: f64,
    /// It is the `all` frame, and no frame of the program.
    is_root: bool,
}

impl Base {
    /// For a picture in which no label says `100%`. Of the two outer rows, the base is the fuller.
    /// It can be a root all the same, as in async-profiler's.
    fn guess(shapes: &[&Shape], drawing: &Drawing) -> Self {
        let ys = || shapes.iter().map(|shape| shape.y);
        let (top_width, top) = Self::at(ys().fold(f64::MAX, f64::min), shapes, drawing);
        let (bottom_width, bottom) = Self::at(ys().fold(f64::MIN, f64::max), shapes, drawing);
        if (top_width, top.is_root) > (bottom_width, bottom.is_root) { top } else { bottom }
    }

    /// The width of all frames in the row at `y`, and that row as a base.
    fn at(y: f64, shapes: &[&Shape], drawing: &Drawing) -> (f64, Self) {
        let row = || shapes.iter().filter(|shape| shape.y == y);
        let is_root = row().all(|shape| drawing.text(shape.title.name) == b"all");
        (row().map(|shape| shape.width).sum(), Self { y, is_root })
    }
}

struct Rows {
    base: Base,
    /// Each row's distance from the base, in rising order.
    distances: Vec<f64>,
}

impl Rows {
    fn new(base: Base, shapes: &[&Shape]) -> Self {
        let mut distances: Vec<f64> = shapes.iter().map(|shape| (shape.y - base.y).abs()).collect();
        distances.sort_unstable_by(f64::total_cmp);
        distances.dedup();
        Self { base, distances }
    }

    fn depth(&self, y: f64) -> usize {
        let rows_below = self.distances.partition_point(|&row| row < (y - self.base.y).abs());
        if self.base.is_root { rows_below } else { rows_below + 1 }
    }
}

/// Turns counts into weights.
struct Scale<'a> {
    model: &'a Shape,
    /// The model's.
    figures: Figures,
    /// What a count of 1 is in the metric's unit.
    factor: u64,
    /// The most that any count has.
    decimals: u8,
}

impl Scale<'_> {
    fn weigh(&self, shape: &Shape, out: &mut Builder) -> Result<u64> {
        let place = Place::Byte(shape.title.byte);
        let weight = match shape.title.figures {
            Some(figures) if shape.title.unit == self.model.title.unit => self.by_count(figures),
            _ => {
                let message = "a frame's label has no count, so it is weighed by its width";
                out.lose(LossKind::Malformed, message, place);
                self.by_width(shape.width)
            }
        };
        weight.ok_or_else(|| overflow().at(place))
    }

    fn by_count(&self, figures: Figures) -> Option<u64> {
        let missing_places = u32::from(self.decimals - figures.decimals);
        figures.count.checked_mul(self.factor)?.checked_mul(10u64.pow(missing_places))
    }

    fn by_width(&self, width: f64) -> Option<u64> {
        let share = (width / self.model.width).min(1.0);
        Some((self.by_count(self.figures)? as f64 * share).round() as u64)
    }
}

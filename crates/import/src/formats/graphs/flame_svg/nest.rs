//! From rectangles to stacks: which row is the root's, which frame stands on which, and what each
//! weighs by itself.

use jitlens_model::{
    Builder, Error, FrameId, FunctionKind, LossKind, Place, Result, Sample, StackId, TableId, Topic,
};
use jitlens_vm::labels::Labelling;

use super::drawing::{Drawing, Shape};
use super::label::{Figures, unescape};
use crate::stacks::flame_graph::{
    DIFFERENTIAL, OMITTED, add_omitted, metric_of, note_narrow_frames, overflow,
};

struct Frame {
    byte: u64,
    name: u32,
    left: f64,
    width: f64,
    /// 0 for a root.
    depth: usize,
    weight: u64,
}

/// A frame that later ones may stand on.
struct Open {
    place: Place,
    left: f64,
    right: f64,
    depth: usize,
    /// `None` for a root, which is no frame of the program.
    stack: Option<StackId>,
    weight: u64,
    children: u64,
    weight_of_children: u64,
}

pub(super) fn read_stacks(drawing: &Drawing, out: &mut Builder) -> Result<()> {
    let labelled = || drawing.shapes.iter().filter_map(|shape| Some((shape, shape.title.figures?)));
    let widest = || labelled().max_by(|a, b| a.0.width.total_cmp(&b.0.width));
    // The root, or else the widest frame, shows what a frame looks like.
    let Some((model, figures)) = labelled().find(|(_, figures)| figures.is_root).or_else(widest)
    else {
        return Ok(());
    };
    let unit = drawing.text(model.title.unit);
    if unit.windows(3).any(|text| matches!(text, [b',', b' ', b'0'..=b'9'])) {
        return Err(Error::invalid(
            "the frames of this picture have several counts each, so their weight is unclear",
        )
        .with_help("read the stacks that it was drawn from"));
    }
    if labelled().any(|(_, figures)| figures.is_differential) {
        out.note(Topic::Stacks, DIFFERENTIAL);
    }
    // The picture's own title, or a button's, is no frame.
    let is_frame = |shape: &&Shape| shape.title.figures.is_some() || shape.height == model.height;
    let shapes: Vec<&Shape> = drawing.shapes.iter().filter(is_frame).collect();

    let (root_y, has_root) =
        if figures.is_root { (model.y, true) } else { guess_root(&shapes, drawing) };
    if !has_root {
        out.lose_many(
            LossKind::Malformed,
            "the picture has no root frame, so its total may be too low",
            1,
        );
    }
    let mut rows: Vec<f64> = shapes.iter().map(|shape| (shape.y - root_y).abs()).collect();
    rows.sort_unstable_by(f64::total_cmp);
    rows.dedup();

    let (metric, factor) = metric_of(&unescape(unit));
    let table = out.table([metric]);
    let decimals = labelled().map(|(_, figures)| figures.decimals).max().unwrap_or(0);
    out.scaled(table, 0, 0, decimals);
    let weigh = |own: Figures| {
        own.count.checked_mul(factor)?.checked_mul(10u64.pow((decimals - own.decimals).into()))
    };
    let mut frames = Vec::with_capacity(shapes.len());
    for &Shape { title, left, width, y, .. } in shapes {
        let place = Place::Byte(title.byte);
        let weight = match title.figures.filter(|_| title.unit == model.title.unit) {
            Some(own) => weigh(own),
            None => {
                out.lose(
                    LossKind::Malformed,
                    "a frame's label has no count, so it is weighed by its width",
                    place,
                );
                weigh(figures)
                    .map(|weight| (weight as f64 * (width / model.width).min(1.0)).round() as u64)
            }
        };
        let weight = weight.ok_or_else(|| overflow().at(place))?;
        let depth = rows.partition_point(|&row| row < (y - root_y).abs()) + usize::from(!has_root);
        frames.extend((weight > 0).then_some(Frame {
            byte: title.byte,
            name: title.name,
            left,
            width,
            depth,
            weight,
        }));
    }
    note_narrow_frames(frames.iter().map(|frame| frame.weight / factor).min().unwrap_or(0), out);
    Nesting {
        drawing,
        table,
        rounding: factor,
        open: Vec::new(),
        ids: vec![None; drawing.texts.len()],
        out,
    }
    .run(frames)
}

/// The base row of a picture in which no label says `100%`, and whether that row is a root all the
/// same, as in async-profiler's. Of the two outer rows, the base is the fuller.
fn guess_root(shapes: &[&Shape], drawing: &Drawing) -> (f64, bool) {
    let ys = || shapes.iter().map(|shape| shape.y);
    let [top, bottom] = [ys().fold(f64::MAX, f64::min), ys().fold(f64::MIN, f64::max)].map(|y| {
        let row = || shapes.iter().filter(move |shape| shape.y == y);
        let is_root = row().all(|shape| drawing.text(shape.title.name) == b"all");
        (row().map(|shape| shape.width).sum::<f64>(), is_root, y)
    });
    let (_, is_root, y) = if top > bottom { top } else { bottom };
    (y, is_root)
}

/// Sweeps from left to right, keeping the frames that are open at that point.
struct Nesting<'a> {
    drawing: &'a Drawing,
    table: TableId,
    /// How far rounding can have moved one frame's weight.
    rounding: u64,
    open: Vec<Open>,
    ids: Vec<Option<FrameId>>,
    out: &'a mut Builder,
}

impl Nesting<'_> {
    fn run(mut self, mut frames: Vec<Frame>) -> Result<()> {
        frames.sort_unstable_by(|a, b| {
            a.left.total_cmp(&b.left).then(a.depth.cmp(&b.depth)).then(a.width.total_cmp(&b.width))
        });
        for frame in frames {
            // Edges are rounded, so only the middle tells.
            let middle = frame.left + frame.width / 2.0;
            while self
                .open
                .last()
                .is_some_and(|open| open.depth >= frame.depth || open.right < middle)
            {
                self.close();
            }
            self.enter(&frame)?;
        }
        while !self.open.is_empty() {
            self.close();
        }
        Ok(())
    }

    fn enter(&mut self, frame: &Frame) -> Result<()> {
        /// Less than any picture's precision, and more than a float's.
        const HAIR: f64 = 1e-6;
        let Frame { byte, name, left, width, depth, weight } = *frame;
        let place = Place::Byte(byte);
        let parent = self.open.last_mut();
        let is_on_parent = depth <= parent.as_ref().map_or(0, |parent| parent.depth) + 1;
        let is_inside =
            |parent: &&mut Open| parent.left + HAIR < left && left < parent.right - HAIR;
        if width <= 0.0 && !(is_on_parent && parent.as_ref().is_some_and(is_inside)) {
            let message = "a frame is too narrow to tell which is its caller, so its weight stays \
                           with that caller";
            self.out.lose(LossKind::Malformed, message, place);
            return Ok(());
        }
        let mut stack = None;
        if let Some(parent) = parent {
            parent.children += 1;
            parent.weight_of_children =
                parent.weight_of_children.checked_add(weight).ok_or_else(overflow)?;
            stack = parent.stack;
        }
        if !is_on_parent {
            self.out.lose(
                LossKind::Malformed,
                "a frame has no caller under it; `[omitted]` stands for that",
                place,
            );
            let gap = self.out.named_frame(OMITTED, FunctionKind::Label);
            stack = Some(self.out.stack(stack, gap));
        }
        if depth > 0 {
            let describe = || self.out.spelled_frame(&unescape(self.drawing.text(name)));
            let id = *self.ids[name as usize].get_or_insert_with(describe);
            stack = Some(self.out.stack(stack, id));
        }
        let right = left + width;
        self.open.push(Open {
            place,
            left,
            right,
            depth,
            stack,
            weight,
            children: 0,
            weight_of_children: 0,
        });
        if width <= 0.0 {
            self.close();
        }
        Ok(())
    }

    fn close(&mut self) {
        let Some(frame) = self.open.pop() else { return };
        match (frame.weight.checked_sub(frame.weight_of_children), frame.stack) {
            (Some(0), _) => {}
            (Some(own), Some(stack)) => self.out.sample(self.table, Sample::of(stack), &[own]),
            (Some(own), None) => add_omitted(self.table, own, self.out),
            (None, _)
                if frame.weight_of_children - frame.weight
                    <= self.rounding.saturating_mul(frame.children.div_ceil(2)) =>
            {
                let text = "the picture rounds each frame's weight, so the total is a little \
                            above its own";
                self.out.note(Topic::Stacks, text);
            }
            (None, _) => self.out.lose(
                LossKind::Malformed,
                "a frame weighs less than the frames on it",
                frame.place,
            ),
        }
    }
}

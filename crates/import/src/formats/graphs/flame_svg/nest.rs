//! From frames to stacks: which frame stands on which, and what each weighs by itself.
//!
//! Frames are sorted by their left edge, and lower ones first, so each comes after the frame that
//! it stands on. One sweep from left to right then keeps the frames that are open at that point,
//! which form one stack. A frame is closed when the sweep has left it, and its own weight is what
//! the frames on it have not taken.

use std::cmp::{Ordering, Reverse};

use jitlens_model::{
    Builder, FrameId, FunctionKind, LossKind, Place, Result, Sample, StackId, TableId, Topic,
};
use jitlens_vm::labels::Labelling;

use super::drawing::Drawing;
use crate::scan::markup::unescape;
use crate::stacks::flame_graph::{OMITTED, add_omitted, overflow};

pub(super) struct Frame {
    /// Where its title is in the file.
    pub(super) byte: u64,
    /// An index into the drawing's texts.
    pub(super) name: u32,
    pub(super) left: f64,
    pub(super) width: f64,
    /// 0 for a root.
    pub(super) depth: usize,
    pub(super) weight: u64,
}

impl Frame {
    fn sweep_order(&self, other: &Self) -> Ordering {
        let by_left = self.left.total_cmp(&other.left);
        by_left.then(self.depth.cmp(&other.depth)).then(self.width.total_cmp(&other.width))
    }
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
    weight_of_children: u64,
    /// For each frame on it, the heaviest self weight at or above that frame, as an index.
    heaviest: Vec<usize>,
}

impl Open {
    /// Edges are rounded, so only a frame's middle tells.
    fn ends_before(&self, frame: &Frame) -> bool {
        self.depth >= frame.depth || self.right < frame.left + frame.width / 2.0
    }

    /// Whether `x` is inside it, and on neither edge.
    fn surrounds(&self, x: f64) -> bool {
        /// Less than any picture's precision, and more than a float's.
        const HAIR: f64 = 1e-6;
        self.left + HAIR < x && x < self.right - HAIR
    }
}

/// Adds the frames' stacks to `table`. `rounding` is how far the picture's rounding can have moved
/// one frame's weight.
pub(super) fn nest(
    mut frames: Vec<Frame>,
    drawing: &Drawing,
    table: TableId,
    rounding: u64,
    out: &mut Builder,
) -> Result<()> {
    frames.sort_unstable_by(Frame::sweep_order);
    let ids = vec![None; drawing.texts.len()];
    let mut sweep = Sweep { drawing, rounding, open: Vec::new(), own: Vec::new(), ids, out };
    for frame in frames {
        while sweep.open.last().is_some_and(|open| open.ends_before(&frame)) {
            sweep.close();
        }
        sweep.enter(&frame)?;
    }
    while !sweep.open.is_empty() {
        sweep.close();
    }
    for (stack, weight) in sweep.own {
        match stack {
            Some(stack) if weight > 0 => out.sample(table, Sample::of(stack), &[weight]),
            Some(_) => {}
            None => add_omitted(table, weight, out),
        }
    }
    Ok(())
}

struct Sweep<'a> {
    drawing: &'a Drawing,
    rounding: u64,
    /// Root first.
    open: Vec<Open>,
    /// The stack and the self weight of each frame that has been closed.
    own: Vec<(Option<StackId>, u64)>,
    /// The frame for each of the drawing's texts, once it is needed.
    ids: Vec<Option<FrameId>>,
    out: &'a mut Builder,
}

impl Sweep<'_> {
    fn enter(&mut self, frame: &Frame) -> Result<()> {
        let Frame { byte, name, left, width, depth, weight } = *frame;
        let place = Place::Byte(byte);
        let parent = self.open.last();
        let is_on_parent = depth <= parent.map_or(0, |parent| parent.depth) + 1;
        // A frame whose width was rounded to nothing, and that lies on the edge between two
        // callers, could belong to either.
        if width <= 0.0 && !(is_on_parent && parent.is_some_and(|parent| parent.surrounds(left))) {
            let message = "a frame is too narrow to tell which is its caller, so its weight stays \
                           with that caller";
            self.out.lose(LossKind::Malformed, message, place);
            return Ok(());
        }
        let mut stack = None;
        if let Some(parent) = self.open.last_mut() {
            parent.weight_of_children =
                parent.weight_of_children.checked_add(weight).ok_or_else(overflow)?;
            stack = parent.stack;
        }
        if !is_on_parent {
            let message = "a frame has no caller under it; `[omitted]` stands for that";
            self.out.lose(LossKind::Malformed, message, place);
            let gap = self.out.named_frame(OMITTED, FunctionKind::Label);
            stack = Some(self.out.stack(stack, gap));
        }
        if depth > 0 {
            let describe = || self.out.spelled_frame(&unescape(self.drawing.text(name)));
            let id = *self.ids[name as usize].get_or_insert_with(describe);
            stack = Some(self.out.stack(stack, id));
        }
        self.open.push(Open {
            place,
            left,
            right: left + width,
            depth,
            stack,
            weight,
            weight_of_children: 0,
            heaviest: Vec::new(),
        });
        if width <= 0.0 {
            self.close();
        }
        Ok(())
    }

    fn close(&mut self) {
        let Some(mut frame) = self.open.pop() else { return };
        if frame.weight < frame.weight_of_children {
            self.remove_excess(&frame);
        }
        frame.heaviest.push(self.own.len());
        self.own.push((frame.stack, frame.weight.saturating_sub(frame.weight_of_children)));
        if let Some(parent) = self.open.last_mut() {
            parent.heaviest.extend(frame.heaviest.into_iter().max_by_key(|&at| self.own[at].1));
        }
    }

    /// The frames on `frame` weigh more than it does. Rounding explains half a unit for each, and
    /// then the heaviest of them each give one unit back, so that the total is the root's.
    fn remove_excess(&mut self, frame: &Open) {
        let mut excess = frame.weight_of_children - frame.weight;
        if excess > self.rounding.saturating_mul(frame.heaviest.len().div_ceil(2) as u64) {
            let message = "a frame weighs less than the frames on it";
            return self.out.lose(LossKind::Malformed, message, frame.place);
        }
        let text = "the picture rounds each frame's weight, so some are 1 below their labels here, \
                    to fit in their callers";
        self.out.note(Topic::Stacks, text);
        let mut givers = frame.heaviest.clone();
        givers.sort_by_key(|&at| Reverse(self.own[at].1));
        for at in givers {
            let given = excess.min(self.rounding).min(self.own[at].1);
            self.own[at].1 -= given;
            excess -= given;
        }
    }
}

//! From frames in depth-first order to stacks, with each frame's type as its kind and tier.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Builder, Error, Frame, FrameId, FunctionKind, Result, Sample, StackId, TableId, Topic, limits,
};
use jitlens_vm::labels::{KnownTier, Label, Labelling};

use super::calls::Call;
use crate::stacks::flame_graph::{OMITTED, add_omitted, metric_of, overflow};

/// A frame's type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Interpreted,
    Compiled,
    Inlined,
    Native,
    Kernel,
    C1,
}

/// A frame that later ones may stand on.
struct Open {
    left: u64,
    right: u64,
    /// What no frame on it has taken.
    own: u64,
    /// `None` for the root, which is no frame of the program.
    stack: Option<StackId>,
    /// Its frame at each tier, with the width there, if the page gives them.
    tiers: Vec<(FrameId, u64)>,
}

impl Open {
    fn has_room_for(&self, frame: &Self) -> bool {
        self.left <= frame.left && frame.right <= self.right && frame.own <= self.own
    }
}

pub(super) struct Tree {
    table: TableId,
    /// What a width of 1 is in the metric's unit.
    factor: u64,
    /// The types, by their numbers in this version.
    kinds: &'static [Kind],
    /// In these profiles the leaf is a class, with the type of an inlined or a kernel frame.
    has_classes: bool,
    open: Vec<Open>,
    ids: HashMap<Kind, HashMap<Vec<u8>, FrameId>>,
    pub(super) least_width: u64,
}

impl Tree {
    pub(super) fn new(root: &Call<'_>, title: &str, unit: Option<&str>, out: &mut Builder) -> Self {
        use Kind::{C1, Compiled, Inlined, Interpreted, Kernel, Native};
        let in_title =
            ["ns", "bytes"].into_iter().find(|unit| title.ends_with(&format!(" ({unit})")));
        let (metric, factor) = metric_of(unit.or(in_title).unwrap_or_default());
        let kinds: &[Kind] = match root.kind {
            // The root is a native frame, and before 2.7 that was type 4.
            4 => &[Compiled, Inlined, Kernel, Native, Native],
            _ => &[Interpreted, Compiled, Inlined, Native, Native, Kernel, C1],
        };
        let has_classes =
            title.starts_with("Allocation profile") || title.starts_with("Lock profile");
        let table = out.table([metric]);
        Self {
            table,
            factor,
            kinds,
            has_classes,
            open: Vec::new(),
            ids: HashMap::default(),
            least_width: u64::MAX,
        }
    }

    /// Returns false if the frame stands on none.
    pub(super) fn add(&mut self, call: &Call<'_>, out: &mut Builder) -> Result<bool> {
        let right = call.left.checked_add(call.width).ok_or_else(overflow)?;
        if right.checked_mul(self.factor).is_none() {
            return Err(overflow());
        }
        let mut frame =
            Open { left: call.left, right, own: call.width, stack: None, tiers: Vec::new() };
        if let Some(below) = call.level.checked_sub(1) {
            let parent = self.open.get_mut(below).filter(|parent| parent.has_room_for(&frame));
            let Some(parent) = parent else { return Ok(false) };
            parent.own -= call.width;
            if std::mem::take(&mut parent.tiers).len() > 1 {
                let text = "a method that has callees and ran at several tiers counts for its \
                            main tier; `-o jfr` records the tier of every sample";
                out.note(Topic::Split, text);
            }
            let caller = parent.stack;
            let kind = self.kinds.get(call.kind).copied().unwrap_or(Kind::Native);
            let id = self.frame(call.name, kind, out);
            frame.stack = Some(out.stack(caller, id));
            frame.tiers = self.tiers(call, out);
        } else if !self.open.is_empty() {
            return Ok(false);
        }
        if call.level > limits::STACK_DEPTH {
            return Err(Error::too_deep());
        }
        self.close_to(call.level, out);
        self.open.push(frame);
        self.least_width = self.least_width.min(call.width);
        Ok(true)
    }

    /// A method's frame at each tier that it ran at, with the width there. What the page gives to
    /// no other tier ran fully compiled.
    fn tiers(&mut self, call: &Call<'_>, out: &mut Builder) -> Vec<(FrameId, u64)> {
        let Some(widths @ [inlined, c1, interpreted]) = call.tier_widths else { return Vec::new() };
        let Some(compiled) = widths.into_iter().try_fold(call.width, u64::checked_sub) else {
            return Vec::new();
        };
        let all = [
            (Kind::Inlined, inlined),
            (Kind::C1, c1),
            (Kind::Interpreted, interpreted),
            (Kind::Compiled, compiled),
        ];
        let used = all.into_iter().filter(|&(_, width)| width > 0);
        used.map(|(kind, width)| (self.frame(call.name, kind, out), width)).collect()
    }

    fn frame(&mut self, name: &[u8], kind: Kind, out: &mut Builder) -> FrameId {
        let ids = self.ids.entry(kind).or_default();
        if let Some(&id) = ids.get(name) {
            return id;
        }
        let text = name.to_str_lossy();
        let mut label = Label::of_name(&text);
        match kind {
            Kind::Kernel if is_class(&text) => label.symbol.kind = FunctionKind::Label,
            Kind::Inlined if self.has_classes && is_class(&text) => {
                label.symbol.kind = FunctionKind::Label;
            }
            Kind::Interpreted => set_managed(&mut label, KnownTier::INTERPRETED),
            Kind::Compiled | Kind::Inlined => set_managed(&mut label, KnownTier::COMPILED),
            Kind::C1 => set_managed(&mut label, KnownTier::C1),
            Kind::Kernel => label.symbol.kind = FunctionKind::Kernel,
            Kind::Native => {}
        }
        label.inlined = kind == Kind::Inlined && label.tier.is_some();
        let spelling = if label.symbol.name == text { None } else { Some(out.text(&text)) };
        let frame = Frame { spelling, ..out.labelled(label) };
        *ids.entry(name.to_vec()).or_insert(out.frame(frame))
    }

    /// Records the open frames from `level` up.
    pub(super) fn close_to(&mut self, level: usize, out: &mut Builder) {
        for frame in self.open.drain(level..).filter(|frame| frame.own > 0) {
            let own = frame.own * self.factor;
            match frame.stack {
                None => add_omitted(self.table, own, out),
                Some(stack) if frame.tiers.is_empty() => {
                    out.sample(self.table, Sample::of(stack), &[own]);
                }
                // With no callees, the frame's widths at each tier are all its own.
                Some(stack) => {
                    let caller = out.profile().stacks[stack].parent;
                    for (id, width) in frame.tiers {
                        let stack = out.stack(caller, id);
                        out.sample(self.table, Sample::of(stack), &[width * self.factor]);
                    }
                }
            }
        }
    }

    /// Records the open frames when their callees cannot be read. What is left of each may then be
    /// theirs, and not its own.
    pub(super) fn close_unread(&mut self, out: &mut Builder) {
        for frame in self.open.drain(..).filter(|frame| frame.own > 0) {
            let gap = out.named_frame(OMITTED, FunctionKind::Label);
            let stack = out.stack(frame.stack, gap);
            out.sample(self.table, Sample::of(stack), &[frame.own * self.factor]);
        }
    }
}

fn set_managed(label: &mut Label<'_>, tier: KnownTier) {
    label.symbol.kind = FunctionKind::Managed;
    label.tier = Some(tier);
}

/// `byte[]`, `java.lang.String`.
fn is_class(name: &str) -> bool {
    let last = name.rsplit('.').next().unwrap_or(name);
    name.ends_with("[]")
        || !name.contains('/') && last.starts_with(|first: char| first.is_ascii_uppercase())
}

//! The code objects, where each is now, and their counts.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use jitlens_model::code::{Code, Instruction};
use jitlens_model::{Builder, Frame, FrameId, FunctionKind, Symbol};
use jitlens_vm::labels::Labelling;
use jitlens_vm::v8_code::is_entry_stub;

use super::listing::Listing;
use super::step::Step;

/// An index into [`CodeMap::objects`].
pub(super) type ObjectId = usize;

/// These two stand for all that is outside the listings. Their base is 0, so that an offset in them
/// is an address.
pub(super) const UNLISTED: ObjectId = 0;
pub(super) const HOST_CALL: ObjectId = 1;
const UNLISTED_NAMES: [&str; 2] = ["(unlisted)", "(host call)"];

pub(super) fn is_listed(object: ObjectId) -> bool {
    object > HOST_CALL
}

/// How sure it is that a step belongs to an object, whatever its listing says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Certainty {
    /// A jump or a search has found the object for it.
    Sure,
    /// The step only follows the one before.
    Assumed,
}

/// How an object's address is known.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Placement {
    /// From its listing, or from V8's record of a move.
    #[default]
    Stated,
    /// From the instructions that ran there.
    Inferred,
}

/// One piece of machine code.
#[derive(Default)]
pub(super) struct Object {
    pub(super) listing: Listing,
    /// Objects of one name have the same number.
    pub(super) name: usize,
    /// Whether C++ enters JavaScript through it.
    pub(super) is_entry_stub: bool,
    /// Where it is, or last was.
    pub(super) base: u64,
    is_mapped: bool,
    placement: Placement,
    /// When it was listed or last ran, in instructions since the start.
    pub(super) last_seen: u64,
    /// How many collections had been noticed when it was last known to be at `base`.
    pub(super) checked_at: u64,
    pub(super) count: u64,
    /// How much of `count` ran at an inferred address.
    pub(super) inferred: u64,
    frame: Option<FrameId>,
}

impl Object {
    #[inline]
    pub(super) fn holds(&self, pc: u64) -> bool {
        self.is_mapped && pc.wrapping_sub(self.base) < self.listing.size
    }

    #[inline]
    pub(super) fn row_at(&self, offset: u64) -> Option<usize> {
        self.listing.rows.binary_search_by_key(&offset, |row| row.offset.into()).ok()
    }

    #[inline]
    pub(super) fn agrees_with(&self, step: &Step) -> bool {
        let row = self.row_at(step.pc.wrapping_sub(self.base));
        row.is_some_and(|row| step.mnemonic.agrees_with(self.listing.rows[row].mnemonic))
    }

    /// Counts steps that follow each other, for as long as the listing agrees with them. Returns
    /// how many.
    #[inline]
    fn count_agreeing(&mut self, steps: &[Step]) -> usize {
        let base = self.base;
        let Some(first) = steps.first().and_then(|step| self.row_at(step.pc.wrapping_sub(base)))
        else {
            return 0;
        };
        let mut counted = 0;
        for (step, row) in steps.iter().zip(&mut self.listing.rows[first..]) {
            if step.pc.wrapping_sub(base) != u64::from(row.offset)
                || !step.mnemonic.agrees_with(row.mnemonic)
            {
                break;
            }
            row.count += 1;
            counted += 1;
        }
        counted
    }

    fn count_anyway(&mut self, step: &Step) -> usize {
        let Some(row) = self.row_at(step.pc.wrapping_sub(self.base)) else { return 0 };
        self.listing.rows[row].count += 1;
        1
    }
}

pub(super) struct CodeMap {
    /// In the order of their listings. One that has lost its address keeps its counts.
    pub(super) objects: Vec<Object>,
    by_base: BTreeMap<u64, ObjectId>,
    names: IndexSet<String>,
    /// The number of instructions counted.
    pub(super) clock: u64,
}

impl Default for CodeMap {
    fn default() -> Self {
        Self {
            objects: [UNLISTED, HOST_CALL].map(|name| Object { name, ..Object::default() }).into(),
            by_base: BTreeMap::new(),
            names: UNLISTED_NAMES.map(String::from).into(),
            clock: 0,
        }
    }
}

impl CodeMap {
    /// Returns the new object, or the old one if this is its second listing, which has a fuller
    /// name.
    pub(super) fn add(&mut self, listing: Listing) -> ObjectId {
        let (name, base) = (listing.header.name(), listing.start);
        let id = match self.by_base.get(&base) {
            Some(&old) if self.is_listed_again(old, &listing) => old,
            _ => {
                self.objects.push(Object::default());
                self.objects.len() - 1
            }
        };
        self.unmap(id);
        self.objects[id] = Object {
            is_entry_stub: is_entry_stub(&name),
            name: self.names.insert_full(name).0,
            last_seen: self.clock,
            listing,
            ..Object::default()
        };
        self.place(id, base, Placement::Stated);
        id
    }

    /// Whether `listing`, which is at this object's address, follows its own with nothing run
    /// since.
    fn is_listed_again(&self, id: ObjectId, listing: &Listing) -> bool {
        let old = &self.objects[id];
        old.count == 0 && old.last_seen == self.clock && old.listing.size == listing.size
    }

    /// Puts an object at `base`, evicting whatever it overlaps.
    pub(super) fn place(&mut self, id: ObjectId, base: u64, placement: Placement) {
        self.unmap(id);
        let end = base.saturating_add(self.objects[id].listing.size);
        while let Some((&start, &other)) = self.by_base.range(..end).next_back()
            && (start >= base || self.objects[other].holds(base))
        {
            self.unmap(other);
        }
        // Only at the very top of memory can one still be there.
        if let Some(other) = self.by_base.insert(base, id) {
            self.objects[other].is_mapped = false;
        }
        let object = &mut self.objects[id];
        object.base = base;
        object.is_mapped = true;
        object.placement = if base == object.listing.start { Placement::Stated } else { placement };
    }

    fn unmap(&mut self, id: ObjectId) {
        if std::mem::take(&mut self.objects[id].is_mapped) {
            self.by_base.remove(&self.objects[id].base);
        }
    }

    /// Follows V8's own record of a move. Old versions give the address of the object's header.
    pub(super) fn follow_move(&mut self, from: u64, to: u64) {
        const HEADER_BYTES: [u64; 3] = [0, 0x40, 0x60];
        let moved = |header| Some((header, *self.by_base.get(&from.wrapping_add(header))?));
        if let Some((header, id)) = HEADER_BYTES.into_iter().find_map(moved) {
            self.place(id, to.wrapping_add(header), self.objects[id].placement);
        }
    }

    #[inline]
    pub(super) fn at(&self, pc: u64) -> Option<ObjectId> {
        let (_, &id) = self.by_base.range(..=pc).next_back()?;
        if self.objects[id].holds(pc) { Some(id) } else { None }
    }

    /// Counts the first steps of a run, up to one that the listing disagrees with, and returns how
    /// many. If the first is sure, it counts all the same, provided that a row starts at its
    /// address.
    #[inline]
    pub(super) fn count(&mut self, id: ObjectId, steps: &[Step], first: Certainty) -> usize {
        let object = &mut self.objects[id];
        let mut counted = if is_listed(id) { object.count_agreeing(steps) } else { steps.len() };
        if counted == 0 && first == Certainty::Sure {
            counted = object.count_anyway(&steps[0]);
        }
        self.clock += counted as u64;
        object.count += counted as u64;
        if object.placement == Placement::Inferred {
            object.inferred += counted as u64;
        }
        if counted > 0 {
            object.last_seen = self.clock;
        }
        counted
    }

    #[inline]
    pub(super) fn frame(&mut self, id: ObjectId, out: &mut Builder) -> FrameId {
        let object = &mut self.objects[id];
        *object.frame.get_or_insert_with(|| {
            let header = &object.listing.header;
            let kind = match id {
                UNLISTED => FunctionKind::Unknown,
                HOST_CALL => FunctionKind::Stub,
                _ => header.function_kind(),
            };
            let function = out.function(Symbol::new(&self.names[object.name], kind));
            let tier = header.tier().map(|tier| out.known_tier(tier));
            out.frame(Frame { tier, ..Frame::of(function) })
        })
    }

    /// Adds the code that ran to the profile.
    pub(super) fn publish(&self, out: &mut Builder) {
        for (id, object) in self.objects.iter().enumerate().filter(|(_, object)| object.count > 0) {
            let Some(frame) = object.frame else { continue };
            let Frame { function, tier, .. } = out.profile().frames[frame];
            let listing = &object.listing;
            let mut instructions = instructions(listing, out);
            if !is_listed(id) {
                let (text, count) = (out.text(""), object.count);
                instructions.push(Instruction { offset: 0, text, comments: None, count });
            }
            let kind = &listing.header.kind;
            let kind = if kind.is_empty() { None } else { Some(out.text(kind)) };
            let start = if is_listed(id) { Some(listing.start) } else { None };
            out.code(Code { function, tier, kind, start, inferred: object.inferred, instructions });
        }
    }
}

fn instructions(listing: &Listing, out: &mut Builder) -> Vec<Instruction> {
    let mut instructions = Vec::with_capacity(listing.rows.len());
    for (index, row) in listing.rows.iter().enumerate() {
        let (comments, text) = listing.words_of(index);
        let comments = if comments.is_empty() { None } else { Some(out.text_lossy(&comments)) };
        let text = out.text_lossy(&text);
        instructions.push(Instruction { offset: row.offset, text, comments, count: row.count });
    }
    instructions
}

//! The position of each offset of one code object, from whichever table it has.

use bstr::ByteSlice;
use jitlens_model::code::machine::Position;
use jitlens_model::{
    Builder, Frame, FunctionId, FunctionKind, PositionId, Symbol, TierClass, Topic,
};
use jitlens_vm::jvm;
use jitlens_vm::labels::Label;

use crate::machine::decode::Decoded;
use crate::machine::elf::dwarf::Lines;
use crate::machine::hotspot::{Listings, Scope};
use crate::machine::jit::Blob;
use crate::machine::jitdump::Dump;
use crate::machine::jitdump::v8::{Functions, has_machine_offsets};
use crate::machine::positions::Positions;

pub(super) enum LineTable<'a, 'sections> {
    Dwarf {
        lines: &'a Lines<'sections>,
        start: u64,
        outer: Symbol<'a>,
    },
    /// The offset at which each range starts, in order. One lasts until the next.
    Ranges(Vec<(u64, Option<PositionId>)>),
}

impl LineTable<'_, '_> {
    pub(super) fn at(
        &self,
        offset: u32,
        positions: &mut Positions,
        out: &mut Builder,
    ) -> Option<PositionId> {
        let offset = u64::from(offset);
        match *self {
            Self::Dwarf { lines, start, outer } => {
                lines.position(start.wrapping_add(offset), outer, positions, out)
            }
            Self::Ranges(ref ranges) => {
                ranges[ranges.partition_point(|&(start, _)| start <= offset).checked_sub(1)?].1
            }
        }
    }
}

/// `functions` is there if V8 wrote the dump.
pub(super) fn of_dump<'a>(
    dump: &'a Dump,
    blob: &'a Blob,
    functions: Option<&Functions<'a>>,
    outer: Frame,
    positions: &mut Positions,
    out: &mut Builder,
) -> LineTable<'static, 'static> {
    let label = Label::of_symbol(&blob.name, None);
    let entries = blob.body.map(|load| dump.lines(load)).unwrap_or_default();
    if functions.is_some() && !has_machine_offsets(&label) {
        let text = "V8 gives no usable lines for interpreted and Sparkplug code";
        out.note(Topic::Code, text);
        return LineTable::Ranges(Vec::new());
    }
    let own_file = out.profile().functions[outer.function].file;
    let own = Position { function: outer.function, file: own_file, line: None, caller: None };
    let mut ranges = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let mut position = Position { line: Some(entry.line).filter(|&line| line > 0), ..own };
        match functions {
            None => position.file = Some(out.text(&entry.file.to_str_lossy())),
            Some(functions) => {
                if let Some(inlined) = functions.inlined_at(&entries, index, label.symbol) {
                    position.function = like(outer.function, inlined, out);
                    position.file = out.profile().functions[position.function].file;
                    position.caller = Some(positions.id(own, out));
                }
            }
        }
        ranges.push((entry.offset, Some(positions.id(position, out))));
    }
    if functions.is_some() && !entries.is_empty() {
        let text = "V8 gives only the innermost line. An inlined function is known by its own \
                    unoptimised code; if it had none, its line counts for the outer function, \
                    whose script may be another";
        out.note(Topic::Code, text);
    }
    ranges.sort_by_key(|&(start, _)| start);
    LineTable::Ranges(ranges)
}

/// A function in the same module as `outer`.
fn like(outer: FunctionId, symbol: Symbol<'_>, out: &mut Builder) -> FunctionId {
    let module = out.profile().text(out.profile().functions[outer].module).map(str::to_owned);
    out.function(Symbol { module: module.as_deref(), kind: FunctionKind::Managed, ..symbol })
}

pub(super) fn of_listing(
    all: &Listings,
    listing: usize,
    instructions: &[Decoded],
    outer: Frame,
    positions: &mut Positions,
    out: &mut Builder,
) -> LineTable<'static, 'static> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for scope in &all.listings[listing].scopes {
        let next = instructions.partition_point(|it| it.offset <= scope.offset);
        let end = instructions.get(next).map_or(u64::MAX, |it| it.offset.into());
        if end > start && !instructions.is_empty() {
            ranges.push((start, of_scope(all, scope, outer.function, positions, out)));
            start = end;
        }
    }
    if !ranges.is_empty() {
        let mut text = "HotSpot names no source files, so they are guessed from the classes";
        out.note(Topic::Code, text);
        if out.profile().tier_class(&outer) == Some(TierClass::Optimised) {
            text = "C2's own table of lines is approximate: an instruction can have a neighbour's \
                    line, above all in an unrolled loop";
            out.note(Topic::Code, text);
        }
    }
    ranges.push((start, None));
    LineTable::Ranges(ranges)
}

fn of_scope(
    all: &Listings,
    scope: &Scope,
    outer: FunctionId,
    positions: &mut Positions,
    out: &mut Builder,
) -> Option<PositionId> {
    let mut caller = None;
    for frame in scope.frames.iter().rev() {
        let name = &all.methods[frame.method];
        let mut function = outer;
        if caller.is_some() {
            function = like(outer, Symbol::new(name, FunctionKind::Managed), out);
        }
        let file = Some(out.text(&jvm::source_file(name)));
        caller = Some(positions.id(Position { function, file, line: frame.line, caller }, out));
    }
    caller
}

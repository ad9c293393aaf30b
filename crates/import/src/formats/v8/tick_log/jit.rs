//! The lines that tell of the JIT's work.

use bstr::ByteSlice;
use jitlens_model::jit::{Compilation, JitEvent, JitKind};
use jitlens_model::{Builder, FunctionKind, Nanos, Symbol};
use jitlens_vm::labels::{ANONYMOUS, KnownTier, Labelling};
use jitlens_vm::v8;

use super::code::Code;
use super::code_map::CodeMap;
use super::fields::{microseconds, next_fields, text_of, unquoted};
use crate::scan::numbers::hex;

/// The compilation that made `code`, unless it is bytecode. `mark` gives the tier.
pub(super) fn compilation(
    code: &mut Code,
    mark: &str,
    size: u64,
    time: Option<Nanos>,
    out: &mut Builder,
) -> Option<JitEvent> {
    let tier = KnownTier::of_v8_mark(mark).filter(|&tier| tier != KnownTier::INTERPRETED)?;
    let function = code.function(out);
    let compilation = Compilation {
        osr: mark.contains('o'),
        code_bytes: size.try_into().ok(),
        ..Compilation::at(out.known_tier(tier))
    };
    Some(JitEvent::new(time, Some(function), JitKind::Compiled(compilation)))
}

/// Reads `TIME,SIZE,ADDRESS,INLINING_ID,SCRIPT_OFFSET,KIND,<PLACE>,REASON`.
pub(super) fn deopt(mut fields: &[u8], map: &mut CodeMap, out: &mut Builder) -> Option<JitEvent> {
    let [time, _size, start, _inlining, _offset, kind] = next_fields(&mut fields);
    let (time, start, kind) = (microseconds(time)?, hex(start)?, text_of(kind));
    let (place, reason) =
        fields.rsplit_once_str(">,").or_else(|| fields.rsplit_once_str(">\","))?;
    let mut reason = text_of(reason);

    let mut own_fault = v8::deopt_is_own_fault(&kind, &reason);
    let (mut function, mut tier) = (None, None);
    if let Some(spot) = map.find_function(start) {
        let code = &mut map.codes[spot.code];
        let frame = code.frame(out);
        let frame = out.profile().frames[frame];
        (function, tier) = (Some(frame.function), frame.tier);
        // Each call that is still in the code leaves it with a line of its own.
        own_fault &= !code.was_deoptimised;
        code.was_deoptimised |= own_fault;
    }
    if reason == "(unknown)" && kind.ends_with("lazy") {
        v8::LAZY.clone_into(&mut reason);
    }
    let reason = Some(out.text(&reason));
    // If invalid code was running, a lazy deoptimisation follows, and that is the one that counts.
    if kind == "dependency-change" {
        return Some(JitEvent::new(Some(time), function, JitKind::Discarded { tier, reason }));
    }
    let place = text_of(place);
    let place = place.trim_start_matches(['"', '<']).replace("> inlined at <", " inlined at ");
    let site = if place == "unknown" { None } else { Some(out.text(&place)) };
    Some(JitEvent::new(Some(time), function, JitKind::Deopt { tier, reason, site, own_fault }))
}

/// Reads `NAME,REASON`. The line has no time of its own.
pub(super) fn exclusion(fields: &[u8], time: Option<Nanos>, out: &mut Builder) -> Option<JitEvent> {
    let (name, reason) = fields.rsplit_once_str(",")?;
    let name = unquoted(name).to_str_lossy();
    let name = if name.is_empty() { ANONYMOUS } else { &name };
    let function = out.function(Symbol::new(name, FunctionKind::Managed));
    let reason = Some(out.text(&text_of(reason)));
    Some(JitEvent::new(time, Some(function), JitKind::Excluded { tier: None, reason }))
}

//! The lines that tell of the JIT's work.

use bstr::ByteSlice;
use jitlens_model::jit::{Compilation, JitEvent, JitKind};
use jitlens_model::{Builder, FunctionKind, Nanos, Symbol};
use jitlens_vm::labels::{ANONYMOUS, KnownTier, Labelling};
use jitlens_vm::site::INLINED_AT;
use jitlens_vm::v8;

use super::code::{CodeId, Codes};
use super::code_map::CodeMap;
use super::fields::{microseconds, next_fields, text_of, unquoted};
use crate::scan::numbers::hex;

/// Adds the events, and names their functions and places at the log's end, where its source maps
/// are known.
#[derive(Default)]
pub(super) struct Events {
    /// By the index of the event.
    functions: Vec<(usize, CodeId)>,
    places: Vec<(usize, String)>,
}

impl Events {
    fn add(&mut self, time: Option<Nanos>, code: Option<CodeId>, kind: JitKind, out: &mut Builder) {
        if let Some(code) = code {
            self.functions.push((out.profile().jit.len(), code));
        }
        out.event(JitEvent::new(time, None, kind));
    }

    /// The compilation that made `code`, unless it is bytecode. `mark` gives the tier.
    pub(super) fn compilation(
        &mut self,
        code: CodeId,
        mark: &str,
        size: u64,
        time: Option<Nanos>,
        out: &mut Builder,
    ) {
        let tier = KnownTier::of_v8_mark(mark).filter(|&tier| tier != KnownTier::INTERPRETED);
        let Some(tier) = tier else { return };
        let compilation = Compilation {
            osr: mark.contains('o'),
            code_bytes: size.try_into().ok(),
            ..Compilation::at(out.known_tier(tier))
        };
        self.add(time, Some(code), JitKind::Compiled(compilation), out);
    }

    /// Reads `TIME,SIZE,ADDRESS,INLINING_ID,SCRIPT_OFFSET,KIND,<PLACE>,REASON`, and gives the time.
    pub(super) fn deopt(
        &mut self,
        mut fields: &[u8],
        map: &mut CodeMap,
        out: &mut Builder,
    ) -> Option<Nanos> {
        let [time, _size, start, _inlining, _offset, kind] = next_fields(&mut fields);
        let (time, start, kind) = (microseconds(time)?, hex(start)?, text_of(kind));
        let (place, reason) =
            fields.rsplit_once_str(">,").or_else(|| fields.rsplit_once_str(">\","))?;
        let mut reason = text_of(reason);

        let mut own_fault = v8::deopt_is_own_fault(&kind, &reason);
        let function = map.find_function(start).map(|spot| spot.code);
        let mut tier = None;
        if let Some(function) = function {
            let code = &mut map.codes[function];
            tier = code.tier().map(|tier| out.known_tier(tier));
            // Each call that is still in the code leaves it with a line of its own.
            own_fault &= !code.was_deoptimised;
            code.was_deoptimised |= own_fault;
        }
        if reason == "(unknown)" && kind.ends_with("lazy") {
            v8::LAZY.clone_into(&mut reason);
        }
        let reason = Some(out.text(&reason));
        // If invalid code was running, a lazy deoptimisation follows, and that one counts.
        if kind == "dependency-change" {
            self.add(Some(time), function, JitKind::Discarded { tier, reason }, out);
            return Some(time);
        }
        let place = text_of(place);
        let place = place.trim_start_matches(['"', '<']).replace("> inlined at <", INLINED_AT);
        if place != "unknown" {
            self.places.push((out.profile().jit.len(), place));
        }
        self.add(Some(time), function, JitKind::Deopt { tier, reason, site: None, own_fault }, out);
        Some(time)
    }

    pub(super) fn finish(self, codes: &mut Codes, out: &mut Builder) {
        for (index, code) in self.functions {
            let function = codes.function(code, out);
            out.events_mut()[index].function = Some(function);
        }
        for (index, places) in self.places {
            let mut mapped = Vec::new();
            for place in places.split(INLINED_AT) {
                mapped.push(codes.maps.place_in_words(place).unwrap_or_else(|| place.to_owned()));
            }
            let text = out.text(&mapped.join(INLINED_AT));
            if let JitKind::Deopt { site, .. } = &mut out.events_mut()[index].kind {
                *site = Some(text);
            }
        }
    }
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

//! The compilers' events. Most name a compilation only by its id, and may come before it or in
//! another chunk.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use jitlens_model::jit::{Compilation, JitEvent, JitKind};
use jitlens_model::{Builder, FunctionId, Nanos, StrId, TierClass, TierId};
use jitlens_vm::hotspot;
use jitlens_vm::labels::KnownTier;
use jitlens_vm::labels::Labelling;

use super::event::Event;
use super::symbols::function;

pub(super) type Reader = fn(&mut Compiler, Event<'_, '_>) -> Option<()>;

const NO_REASON: &str = "no reason recorded";

/// The state of one VM.
#[derive(Default)]
pub(super) struct Compiler {
    /// This VM's first event in the builder.
    first_event: usize,
    compilations: HashMap<u32, (Option<FunctionId>, TierId)>,
    /// The last complaint about each compilation. C2 also complains when it starts again and then
    /// succeeds.
    complaints: BTreeMap<u32, (Nanos, StrId)>,
    traps: Vec<Trap>,
}

/// A deoptimisation that gives up its code.
struct Trap {
    time: Nanos,
    event: usize,
    id: u32,
    place: (Option<FunctionId>, Option<u32>),
    has_stack: bool,
}

impl Compiler {
    pub(super) fn reader(event: &str) -> Option<Reader> {
        Some(match event {
            "jdk.Compilation" => Self::compilation,
            "jdk.CompilationFailure" => Self::complaint,
            "jdk.Deoptimization" => Self::deopt,
            "jdk.CompilerInlining" => Self::inlining,
            "jdk.CodeCacheFull" => Self::cache_full,
            _ => return None,
        })
    }

    fn compilation(&mut self, Event { fields, time, symbols, out }: Event<'_, '_>) -> Option<()> {
        let id = fields.unsigned("compileId")?;
        let took = fields.span("duration")?;
        let succeeded = fields.flag("succeded").or_else(|| fields.flag("succeeded"))?;
        let tier = out.known_tier(KnownTier::hotspot(fields.unsigned("compileLevel")?));
        let function = symbols.method(fields.key("method")?, out);
        let kind = if succeeded {
            let osr = fields.flag("isOsr") == Some(true);
            let code_bytes = fields.unsigned("codeSize");
            JitKind::Compiled(Compilation {
                osr,
                took: Some(took),
                code_bytes,
                ..Compilation::at(tier)
            })
        } else {
            JitKind::Failed { tier: Some(tier), reason: out.text(NO_REASON), permanent: false }
        };
        self.compilations.insert(id, (function, tier));
        out.event(JitEvent {
            compile_id: Some(id),
            ..JitEvent::new(Some(time.saturating_add(took)), function, kind)
        });
        Some(())
    }

    fn complaint(&mut self, Event { fields, time, out, .. }: Event<'_, '_>) -> Option<()> {
        let id = fields.unsigned("compileId")?;
        let complaint =
            (time, out.text(fields.text("failureMessage").as_deref().unwrap_or(NO_REASON)));
        if self.complaints.get(&id).is_none_or(|&(earlier, _)| earlier <= time) {
            self.complaints.insert(id, complaint);
        }
        Some(())
    }

    fn deopt(&mut self, Event { fields, time, symbols, out }: Event<'_, '_>) -> Option<()> {
        let id = fields.unsigned("compileId")?;
        // This is where the guess failed, which may have been inlined into the method that was
        // compiled.
        let method = symbols.method(fields.key("method")?, out);
        let compiled = fields.key("stackTrace").and_then(|key| symbols.compiled_method(key, out));
        let bci = fields.unsigned::<u32>("bci");
        let site = method.map(|method| out.profile().name(method)).map(|name| {
            match fields.unsigned::<u32>("lineNumber").filter(|&line| line > 0) {
                Some(line) => format!("{name}:{line}"),
                None => format!("{name} @ {}", bci.unwrap_or(0)),
            }
        });
        let is_c1 = fields.text("compiler").as_deref() == Some("c1");
        if !is_c1 && fields.text("action").is_none_or(|action| hotspot::trap_discards_code(&action))
        {
            let event = out.profile().jit.len();
            self.traps.push(Trap {
                time,
                event,
                id,
                place: (method, bci),
                has_stack: compiled.is_some(),
            });
        }
        let kind = JitKind::Deopt {
            tier: (!is_c1).then(|| out.known_tier(KnownTier::hotspot(4))),
            reason: fields.text("reason").map(|reason| out.text(&reason)),
            site: site.map(|site| out.text(&site)),
            own_fault: false,
        };
        out.event(JitEvent {
            compile_id: Some(id),
            ..JitEvent::new(Some(time), compiled.or(method), kind)
        });
        Some(())
    }

    fn inlining(&mut self, Event { fields, time, symbols, out }: Event<'_, '_>) -> Option<()> {
        let (id, inlined) = (fields.unsigned("compileId")?, fields.flag("succeeded")?);
        let callee = fields.get("callee")?;
        let callee = callee.text("type").and_then(|class| function(&class, callee, out));
        if let (Some(caller), Some(callee)) = (symbols.method(fields.key("caller")?, out), callee) {
            let reason = out.text(fields.text("message").as_deref().unwrap_or(NO_REASON));
            let kind = JitKind::Inlining { tier: None, caller, callee, inlined, reason };
            out.event(JitEvent { compile_id: Some(id), ..JitEvent::new(Some(time), None, kind) });
        }
        Some(())
    }

    fn cache_full(&mut self, Event { time, out, .. }: Event<'_, '_>) -> Option<()> {
        out.event(JitEvent::new(Some(time), None, JitKind::CodeCacheFull));
        Some(())
    }

    /// Joins the events by their ids, once all of one VM's are in, and starts afresh.
    pub(super) fn settle(&mut self, out: &mut Builder) {
        let mut vm = std::mem::take(self);
        for index in vm.first_event..out.profile().jit.len() {
            let mut event = out.profile().jit[index];
            let Some(id) = event.compile_id else { continue };
            let compilation = vm.compilations.get(&id).copied();
            event.function = compilation.and_then(|(function, _)| function).or(event.function);
            match &mut event.kind {
                JitKind::Failed { reason, permanent, .. } => {
                    if let Some(&(_, complaint)) = vm.complaints.get(&id) {
                        (*reason, *permanent) = (
                            complaint,
                            hotspot::is_permanent_failure(&out.profile().strings[complaint]),
                        );
                    }
                }
                JitKind::Deopt { tier, .. } | JitKind::Inlining { tier, .. } => {
                    *tier = compilation.map(|(_, tier)| tier).or(*tier);
                }
                _ => {}
            }
            out.events_mut()[index] = event;
        }
        vm.blame(out);
        vm.add_hidden_failures(out);
        self.first_event = out.profile().jit.len();
    }

    /// One body of code can trap many times, and only the first is a turn of a loop.
    fn blame(&mut self, out: &mut Builder) {
        self.traps.sort_by_key(|trap| trap.time);
        let (mut bodies, mut places) = (HashSet::default(), HashSet::default());
        for trap in &self.traps {
            // With the compiled method unknown, a helper that is inlined into many would look like
            // one in a loop.
            let is_placed = trap.has_stack || self.compilations.contains_key(&trap.id);
            if let JitKind::Deopt { own_fault, .. } = &mut out.events_mut()[trap.event].kind {
                *own_fault = bodies.insert(trap.id) && (is_placed || places.insert(trap.place));
            }
        }
    }

    /// The threshold hides a quick compilation, and so its method, but not the complaint.
    fn add_hidden_failures(&self, out: &mut Builder) {
        for (&id, &(time, reason)) in
            self.complaints.iter().filter(|(id, _)| !self.compilations.contains_key(id))
        {
            let text = &out.profile().strings[reason];
            if !text.starts_with("retry") {
                let kind = JitKind::Failed {
                    tier: None,
                    reason,
                    permanent: hotspot::is_permanent_failure(text),
                };
                out.event(JitEvent {
                    compile_id: Some(id),
                    ..JitEvent::new(Some(time), None, kind)
                });
            }
        }
    }
}

/// No log mentions a method that is too large to compile, but a frame's position in the bytecode
/// gives it away.
pub(super) fn exclude_huge(mut methods: BTreeSet<FunctionId>, out: &mut Builder) {
    let profile = out.profile();
    // An option lifts the limit, and then there are signs of compiled code.
    let is_interpreted = |tier: TierId| profile.tiers[tier].class == TierClass::Interpreted;
    let compiled = profile.frames.values().filter(|frame| !frame.tier.is_some_and(is_interpreted));
    for function in compiled
        .map(|frame| frame.function)
        .chain(profile.jit.iter().filter_map(|event| event.function))
    {
        methods.remove(&function);
    }
    for function in methods {
        let reason =
            Some(out.text("huge method: the samples show more than 8,000 bytes of bytecode"));
        out.event(JitEvent::new(None, Some(function), JitKind::Excluded { tier: None, reason }));
    }
}

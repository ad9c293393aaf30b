//! Methods and their code: what the JIT compiled, and which method is at an address.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Activity, Builder, Frame, FrameId, FunctionId, FunctionKind, Nanos, Signal, Symbol, Topic,
    Unsampled,
};
use jitlens_vm::dotnet;
use jitlens_vm::labels::{KnownTier, Labelling, UNKNOWN, base_name};

use crate::scan::binary::Fields;

/// One body of a method.
struct Code {
    method: u64,
    module: u64,
    start: u64,
    size: u32,
    tier: KnownTier,
    /// `None` for code that only the rundown lists.
    loaded: Option<Nanos>,
    jit_start: Option<JitStart>,
    name: Option<Name>,
}

struct Name {
    /// `Namespace.Class.Method`
    path: String,
    parameters: String,
}

#[derive(Clone, Copy)]
struct JitStart {
    time: Nanos,
    bytecode_bytes: u32,
}

#[derive(Default)]
pub(super) struct Methods {
    codes: Vec<Code>,
    /// By method: the index of a code that has its name.
    named: HashMap<u64, usize>,
    modules: HashMap<u64, String>,
    /// By thread and method.
    compiling: HashMap<(u64, u64), JitStart>,
}

impl Methods {
    pub(super) fn len(&self) -> usize {
        self.codes.len()
    }

    pub(super) fn read_module(&mut self, mut payload: Fields<'_>) -> Option<()> {
        let id = payload.u64()?;
        let _assembly_and_flags = payload.take(16)?;
        self.modules.insert(id, base_name(&payload.utf16()?).to_owned());
        Some(())
    }

    pub(super) fn read_jit_start(
        &mut self,
        time: Nanos,
        thread: u64,
        mut payload: Fields<'_>,
    ) -> Option<()> {
        let method = payload.u64()?;
        let _module_and_token = payload.take(12)?;
        self.compiling.insert((thread, method), JitStart { time, bytecode_bytes: payload.u32()? });
        Some(())
    }

    /// `load` is the time and the thread, unless the event is of the rundown.
    pub(super) fn read_code(
        &mut self,
        load: Option<(Nanos, u64)>,
        has_names: bool,
        mut payload: Fields<'_>,
    ) -> Option<()> {
        let (method, module) = (payload.u64()?, payload.u64()?);
        let (start, size) = (payload.u64()?, payload.u32()?);
        let _token = payload.u32()?;
        let tier = dotnet::tier_in_flags(payload.u32()?);
        let mut name = None;
        if has_names {
            name = Some(Name::read(payload)?);
            self.named.insert(method, self.codes.len());
        }
        let loaded = load.map(|(time, _)| time);
        let jit_start = load.and_then(|(_, thread)| self.compiling.remove(&(thread, method)));
        self.codes.push(Code { method, module, start, size, tier, loaded, jit_start, name });
        Some(())
    }

    fn function(&self, code: &Code, out: &mut Builder) -> Option<FunctionId> {
        let name = match &code.name {
            Some(name) => name,
            None => self.codes[*self.named.get(&code.method)?].name.as_ref()?,
        };
        Some(out.function(Symbol {
            signature: Some(&name.parameters),
            module: self.modules.get(&code.module).map(String::as_str),
            ..Symbol::new(&name.path, FunctionKind::Managed)
        }))
    }

    pub(super) fn add_compilations(&self, out: &mut Builder) {
        let mut compiling: Nanos = 0;
        for code in self.codes.iter().filter(|code| code.tier != dotnet::READY_TO_RUN) {
            let Some(end) = code.loaded else { continue };
            let start = code.jit_start.map(|start| start.time.min(end));
            let compilation = Compilation {
                osr: dotnet::is_osr(code.tier),
                took: start.map(|start| end - start),
                code_bytes: Some(code.size),
                bytecode_bytes: code.jit_start.map(|start| start.bytecode_bytes),
                ..Compilation::at(out.known_tier(code.tier))
            };
            compiling = compiling.saturating_add(compilation.took.unwrap_or(0));
            let function = self.function(code, out);
            out.event(JitEvent::new(start.or(Some(end)), function, JitKind::Compiled(compilation)));
        }
        if out.profile().jit.is_empty() {
            return;
        }
        out.source().jit = Some(JitCoverage::default());
        let note = "a .NET trace has only what was compiled while it ran, and no precompiled \
                    (ReadyToRun) code";
        out.note(Topic::Jit, note);
        out.note_gap(Signal::Deopts, ".NET never deoptimises");
        if compiling > 0 {
            out.source().unsampled.push(Unsampled {
                activity: Activity::Compile,
                time: compiling,
                out_of: None,
                origin: "elapsed time of compilations, which a busy machine inflates".to_owned(),
            });
        }
    }

    pub(super) fn code_map(&self) -> CodeMap<'_> {
        let loaded = self.codes.iter().filter(|code| code.loaded.is_some());
        let starts: HashSet<_> = loaded.map(|code| (code.start, code.method)).collect();
        let mut pending: Vec<_> = self.codes.iter().filter(|code| code.size > 0).collect();
        pending
            .retain(|code| code.loaded.is_some() || !starts.contains(&(code.start, code.method)));
        pending.sort_by_key(|code| std::cmp::Reverse(code.loaded));
        CodeMap { methods: self, pending, by_start: BTreeMap::new() }
    }
}

impl Name {
    fn read(mut payload: Fields<'_>) -> Option<Self> {
        let (class, method, signature) = (payload.utf16()?, payload.utf16()?, payload.utf16()?);
        // The signature is `instance void  (int32)`.
        let parameters = signature.split_once("  (").map(|(_, rest)| format!("({rest}"));
        let path = if class.is_empty() { method } else { format!("{class}.{method}") };
        Some(Self { path, parameters: parameters.unwrap_or_default() })
    }
}

impl Code {
    fn end(&self) -> u64 {
        self.start.saturating_add(self.size.into())
    }
}

/// The code at one moment. A dynamic method's address is used again once it has been collected.
pub(super) struct CodeMap<'a> {
    methods: &'a Methods,
    /// Not loaded yet, the latest first.
    pending: Vec<&'a Code>,
    by_start: BTreeMap<u64, &'a Code>,
}

impl CodeMap<'_> {
    /// Moves on to a later time. Returns whether any code took the place of other code.
    pub(super) fn advance(&mut self, time: Nanos) -> bool {
        let mut has_replaced = false;
        while let Some(code) = self.pending.pop_if(|code| code.loaded <= Some(time)) {
            while let Some((&start, old)) = self.by_start.range(..code.end()).next_back()
                && old.end() > code.start
            {
                self.by_start.remove(&start);
                has_replaced = true;
            }
            self.by_start.insert(code.start, code);
        }
        has_replaced
    }

    pub(super) fn frame(&self, address: u64, out: &mut Builder) -> FrameId {
        if let Some((_, code)) = self.by_start.range(..=address).next_back()
            && address < code.end()
            && let Some(function) = self.methods.function(code, out)
        {
            let tier = Some(out.known_tier(code.tier));
            return out.frame(Frame { tier, ..Frame::of(function) });
        }
        out.named_frame(UNKNOWN, FunctionKind::Unknown)
    }
}

//! Turns one chunk's pool keys into the profile's stacks, functions and threads.

use foldhash::HashMap;
use jitlens_model::{
    Builder, Frame, FrameId, FunctionId, FunctionKind, Result, StackId, Symbol, ThreadId, TierClass,
};
use jitlens_vm::labels::Labelling;
use jitlens_vm::labels::{KnownTier, UNKNOWN};

use super::chunk::Chunk;
use super::traces::{Decoder, Pools, RawFrame, decode};
use super::value::{Key, Value};
use crate::scan::ordered;

const NATIVE: KnownTier = KnownTier { label: "native", rank: 0, class: TierClass::Native };

/// Enough traces to be worth a thread's turn.
const BATCH: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Trace {
    pub(super) stack: StackId,
    /// It has lost its root end.
    pub(super) is_truncated: bool,
}

pub(super) struct Symbols<'a> {
    chunk: &'a Chunk,
    methods: HashMap<Key, Option<FunctionId>>,
    threads: HashMap<Key, Option<ThreadId>>,
    traces: HashMap<Key, Trace>,
    pub(super) huge_methods: Vec<FunctionId>,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(chunk: &'a Chunk) -> Self {
        let (methods, threads, traces) = Default::default();
        Self { chunk, methods, threads, traces, huge_methods: Vec::new() }
    }

    pub(super) fn method(&mut self, key: Key, out: &mut Builder) -> Option<FunctionId> {
        *self.methods.entry(key).or_insert_with(|| {
            let method = self.chunk.pooled(key.0, key.1)?;
            let class = method.get("type").and_then(|class| class.text("name")).unwrap_or_default();
            function(&class, method, out)
        })
    }

    pub(super) fn thread(&mut self, key: Key, out: &mut Builder) -> Option<ThreadId> {
        *self.threads.entry(key).or_insert_with(|| {
            let thread = self.chunk.pooled(key.0, key.1)?;
            let name = ["javaName", "osName"]
                .iter()
                .find_map(|name| thread.text(name).filter(|text| !text.is_empty()));
            // A server makes millions of virtual threads, most with no name, and none has a thread
            // id of its own.
            Some(if thread.flag("virtual") == Some(true) {
                out.thread(name.as_deref().unwrap_or("virtual threads"), None)
            } else {
                out.thread(
                    &name.unwrap_or_default(),
                    thread.integer("osThreadId").filter(|&id| id > 0),
                )
            })
        })
    }

    /// Builds the stacks of these traces, which are most of a file, on several threads.
    pub(super) fn load_traces(
        &mut self,
        keys: &[Key],
        threads: usize,
        out: &mut Builder,
    ) -> Result<()> {
        let chunk = self.chunk;
        let mut batches = keys.chunks(BATCH);
        ordered::run(
            || threads,
            |(batch, _): &mut (&[Key], Decoder)| {
                Ok(batches.next().map(|next| *batch = next).is_some())
            },
            |(batch, decoder)| decoder.push_all(chunk, batch),
            |(_, decoder)| {
                for (key, pools, is_truncated) in decoder.pushed.drain(..) {
                    let describe = |frame: &[u8], out: &mut Builder| {
                        self.frame(RawFrame::from_key(frame), pools, out)
                    };
                    let stack = decoder.stacks.replay(out, describe)?;
                    self.traces.insert(key, Trace { stack, is_truncated });
                }
                out.check()
            },
        )
    }

    /// `None` unless it has been loaded and has frames.
    pub(super) fn trace(&self, key: Key) -> Option<Trace> {
        self.traces.get(&key).copied()
    }

    /// The method whose machine code holds the leaf of a trace.
    pub(super) fn compiled_method(&mut self, key: Key, out: &mut Builder) -> Option<FunctionId> {
        let mut frames = Vec::new();
        let (methods, kinds) = decode(self.chunk.pooled(key.0, key.1)?, &mut frames)?;
        let outer =
            frames.iter().find(|raw| self.kind(kinds, raw.kind).as_deref() != Some("Inlined"))?;
        self.method((methods, outer.method), out)
    }

    fn kind(&self, pool: usize, key: u16) -> Option<std::borrow::Cow<'a, str>> {
        self.chunk.pooled(pool, key.into())?.as_text()
    }

    fn frame(&mut self, raw: RawFrame, (methods, kinds): Pools, out: &mut Builder) -> FrameId {
        let function = self.method((methods, raw.method), out);
        let function =
            function.unwrap_or_else(|| out.function(Symbol::new(UNKNOWN, FunctionKind::Unknown)));
        self.huge_methods.extend(raw.is_huge.then_some(function));
        let kind = self.kind(kinds, raw.kind);
        let tier = match kind.as_deref() {
            _ if out.profile().functions[function].kind != FunctionKind::Managed => None,
            Some("Interpreted") => Some(KnownTier::INTERPRETED),
            Some("JIT compiled" | "Inlined") => Some(KnownTier::COMPILED),
            Some("C1 compiled") => Some(KnownTier::C1),
            Some("Native") => Some(NATIVE),
            _ => None,
        };
        let frame = Frame {
            line: (raw.line as i32 > 0).then_some(raw.line),
            tier: tier.map(|tier| out.known_tier(tier)),
            inlined: kind.as_deref() == Some("Inlined"),
            ..Frame::of(function)
        };
        out.frame(frame)
    }
}

/// `method` is any value with a name and a descriptor.
pub(super) fn function(class: &str, method: Value<'_>, out: &mut Builder) -> Option<FunctionId> {
    let name = method.text("name")?;
    let descriptor = method.text("descriptor");
    // async-profiler gives machine code these two impossible descriptors, and its library as the
    // class.
    let kind = match descriptor.as_deref() {
        Some("(Lk;)L;") => FunctionKind::Kernel,
        Some("()L;") => FunctionKind::Native,
        _ if class.is_empty() => FunctionKind::Native,
        signature => {
            let name = [&class.replace('/', "."), ".", &name].concat();
            return Some(
                out.function(Symbol { signature, ..Symbol::new(&name, FunctionKind::Managed) }),
            );
        }
    };
    Some(out.function(Symbol { module: Some(class), ..Symbol::new(&name, kind) }))
}

//! Turns one chunk's pool keys into the profile's stacks, functions and threads.

use foldhash::HashMap;
use jitlens_model::labels::{KnownTier, UNKNOWN};
use jitlens_model::{Builder, Frame, FrameId, FunctionId, FunctionKind, StackId, Symbol, ThreadId, TierClass};

use super::chunk::Chunk;
use super::value::{Key, Value};

const NATIVE: KnownTier = KnownTier { label: "native", rank: 0, class: TierClass::Native };

/// HotSpot does not compile a method with more bytecode than this.
const HUGE_METHOD_BYTES: i32 = 8_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RawFrame {
    method: u64,
    line: u32,
    kind: u16,
    /// It was running past the size of a huge method.
    is_huge: bool,
}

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
    traces: HashMap<Key, Option<Trace>>,
    frames: HashMap<RawFrame, FrameId>,
    /// The last trace, root first, with the stack that ends at each frame. The next mostly starts the same.
    path: Vec<(RawFrame, StackId)>,
    decoded: Vec<RawFrame>,
    pub(super) huge_methods: Vec<FunctionId>,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(chunk: &'a Chunk) -> Self {
        let (methods, threads, traces, frames) = Default::default();
        Self {
            chunk,
            methods,
            threads,
            traces,
            frames,
            path: Vec::new(),
            decoded: Vec::new(),
            huge_methods: Vec::new(),
        }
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
            let name = ["javaName", "osName"].iter().find_map(|name| thread.text(name).filter(|text| !text.is_empty()));
            // A server makes millions of virtual threads, most with no name, and none has a thread id of its own.
            Some(if thread.flag("virtual") == Some(true) {
                out.thread(name.as_deref().unwrap_or("virtual threads"), None)
            } else {
                out.thread(&name.unwrap_or_default(), thread.integer("osThreadId").filter(|&id| id > 0))
            })
        })
    }

    pub(super) fn trace(&mut self, key: Key, out: &mut Builder) -> Option<Trace> {
        if let Some(&known) = self.traces.get(&key) {
            return known;
        }
        let trace = self.chunk.pooled(key.0, key.1).and_then(|trace| self.read_trace(trace, out));
        self.traces.insert(key, trace);
        trace
    }

    /// The method whose machine code holds the leaf of a trace.
    pub(super) fn compiled_method(&mut self, key: Key, out: &mut Builder) -> Option<FunctionId> {
        let (methods, kinds) = self.decode(self.chunk.pooled(key.0, key.1)?)?;
        let outer = self.decoded.iter().find(|raw| self.kind(kinds, raw.kind).as_deref() != Some("Inlined"))?;
        self.method((methods, outer.method), out)
    }

    fn read_trace(&mut self, trace: Value<'a>, out: &mut Builder) -> Option<Trace> {
        let pools = self.decode(trace)?;
        let shared = self.decoded.iter().rev().zip(&self.path).take_while(|(new, (old, _))| *new == old).count();
        self.path.truncate(shared);
        // Frames first, as their look-ups can overlap, where each stack's must wait for the one before.
        let fresh = self.decoded.len() - shared;
        let frames = Vec::from_iter((0..fresh).rev().map(|index| {
            let raw = self.decoded[index];
            self.frames.get(&raw).copied().unwrap_or_else(|| self.new_frame(raw, pools, out))
        }));
        for (&raw, frame) in self.decoded[..fresh].iter().rev().zip(frames) {
            self.path.push((raw, out.stack(self.path.last().map(|&(_, stack)| stack), frame)));
        }
        Some(Trace { stack: self.path.last()?.1, is_truncated: trace.flag("truncated") == Some(true) })
    }

    /// Fills `decoded`, leaf first. Returns the classes of the pools of methods and of frame types.
    fn decode(&mut self, trace: Value<'a>) -> Option<(usize, usize)> {
        let (frames, mut bytes) = trace.find("frames").filter(|(field, _)| field.is_array && !field.is_key)?;
        let class = &self.chunk.types.classes[frames.class];
        let position = |name: &str| class.fields.iter().position(|field| field.name == name);
        let (method, line, kind) = (position("method")?, position("lineNumber")?, position("type")?);
        let bci = position("bytecodeIndex");
        let mut numbers = vec![0; class.varints?];
        self.decoded.clear();
        for _ in 0..bytes.count()? {
            for number in &mut numbers {
                *number = bytes.varint()?;
            }
            self.decoded.push(RawFrame {
                method: numbers[method],
                line: numbers[line] as u32,
                kind: numbers[kind] as u16,
                is_huge: bci.is_some_and(|bci| numbers[bci] as i32 > HUGE_METHOD_BYTES),
            });
        }
        Some((class.fields[method].class, class.fields[kind].class))
    }

    fn kind(&self, pool: usize, key: u16) -> Option<std::borrow::Cow<'a, str>> {
        self.chunk.pooled(pool, key.into())?.as_text()
    }

    fn new_frame(&mut self, raw: RawFrame, (methods, kinds): (usize, usize), out: &mut Builder) -> FrameId {
        let function = self.method((methods, raw.method), out);
        let function = function.unwrap_or_else(|| out.function(Symbol::new(UNKNOWN, FunctionKind::Unknown)));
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
        let frame = out.frame(frame);
        self.frames.insert(raw, frame);
        frame
    }
}

/// `method` is any value with a name and a descriptor.
pub(super) fn function(class: &str, method: Value<'_>, out: &mut Builder) -> Option<FunctionId> {
    let name = method.text("name")?;
    let descriptor = method.text("descriptor");
    // async-profiler gives machine code these two impossible descriptors, and its library as the class.
    let kind = match descriptor.as_deref() {
        Some("(Lk;)L;") => FunctionKind::Kernel,
        Some("()L;") => FunctionKind::Native,
        _ if class.is_empty() => FunctionKind::Native,
        signature => {
            let name = [&class.replace('/', "."), ".", &name].concat();
            return Some(out.function(Symbol { signature, ..Symbol::new(&name, FunctionKind::Managed) }));
        }
    };
    Some(out.function(Symbol { module: Some(class), ..Symbol::new(&name, kind) }))
}

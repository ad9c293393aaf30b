//! Decodes the pool of stack traces.

use super::chunk::Chunk;
use super::value::{Key, Value};
use crate::stacks::text_stacks::{LocalFrame, TextStacks};

/// HotSpot does not compile a method with more bytecode than this.
const HUGE_METHOD_BYTES: i32 = 8_000;

/// The classes of the pools of methods and of frame types.
pub(super) type Pools = (usize, usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RawFrame {
    pub(super) method: u64,
    pub(super) line: u32,
    pub(super) kind: u16,
    /// It was running past the size of a huge method.
    pub(super) is_huge: bool,
}

impl RawFrame {
    fn key(self) -> [u8; 16] {
        let rest =
            u64::from(self.line) << 32 | u64::from(self.kind) << 16 | u64::from(self.is_huge);
        (u128::from(self.method) << 64 | u128::from(rest)).to_le_bytes()
    }

    pub(super) fn from_key(key: &[u8]) -> Self {
        let bits = u128::from_le_bytes(key.try_into().expect("`key` made these bytes"));
        Self {
            method: (bits >> 64) as u64,
            line: (bits >> 32) as u32,
            kind: (bits >> 16) as u16,
            is_huge: bits & 1 == 1,
        }
    }
}

/// One thread's state.
#[derive(Default)]
pub(super) struct Decoder {
    pub(super) stacks: TextStacks,
    /// For each stack that waits to be replayed: its key, and whether it has lost its root end.
    pub(super) pushed: Vec<(Key, Pools, bool)>,
    decoded: Vec<RawFrame>,
    /// Quicker to look in than the keys of `stacks`.
    known: foldhash::HashMap<RawFrame, LocalFrame>,
    /// The last trace, root first. The next mostly starts the same.
    last: Vec<(RawFrame, LocalFrame)>,
}

impl Decoder {
    pub(super) fn push_all(&mut self, chunk: &Chunk, keys: &[Key]) {
        for &key in keys {
            let Some(trace) = chunk.pooled(key.0, key.1) else { continue };
            let Some(pools) = decode(trace, &mut self.decoded).filter(|_| !self.decoded.is_empty())
            else {
                continue;
            };
            let root_first = self.decoded.iter().rev();
            let shared = root_first
                .clone()
                .zip(&self.last)
                .take_while(|(new, (old, _))| *new == old)
                .count();
            self.last.truncate(shared);
            let number = |&raw: &RawFrame| {
                (raw, *self.known.entry(raw).or_insert_with(|| self.stacks.frame(&raw.key())))
            };
            self.last.extend(root_first.skip(shared).map(number));
            self.stacks.push(self.last.iter().map(|&(_, frame)| frame));
            self.pushed.push((key, pools, trace.flag("truncated") == Some(true)));
        }
    }
}

/// Fills `decoded`, leaf first.
pub(super) fn decode(trace: Value<'_>, decoded: &mut Vec<RawFrame>) -> Option<Pools> {
    let (frames, mut bytes) =
        trace.find("frames").filter(|(field, _)| field.is_array && !field.is_key)?;
    let class = &trace.chunk.types.classes[frames.class];
    let position = |name: &str| class.fields.iter().position(|field| field.name == name);
    let (method, line, kind) = (position("method")?, position("lineNumber")?, position("type")?);
    let bci = position("bytecodeIndex");
    let mut numbers = vec![0; class.varints?];
    decoded.clear();
    for _ in 0..bytes.count()? {
        for number in &mut numbers {
            *number = bytes.varint()?;
        }
        decoded.push(RawFrame {
            method: numbers[method],
            line: numbers[line] as u32,
            kind: numbers[kind] as u16,
            is_huge: bci.is_some_and(|bci| numbers[bci] as i32 > HUGE_METHOD_BYTES),
        });
    }
    Some((class.fields[method].class, class.fields[kind].class))
}

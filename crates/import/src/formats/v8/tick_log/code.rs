//! Every piece of code that a log names, whether or not it is still in memory.

use std::ops::{Index, IndexMut};

use bstr::ByteSlice;
use jitlens_model::{Builder, Frame, FrameId, FunctionId, FunctionKind, Symbol};
use jitlens_vm::labels::{KnownTier, Label, Labelling, base_name, javascript_symbol};

use super::fields::{text_of, unescape};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct CodeId(u32);

/// An instruction or a bytecode. Unlike an address, it stays the same when the code moves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    pub(super) code: CodeId,
    pub(super) offset: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Named `NAME SCRIPT:LINE:COLUMN`. With no tier, it is bytecode that cannot be optimised.
    Function(Option<KnownTier>),
    /// Named `TAG:NAME`, as V8 spells it for perf.
    Stub,
    /// Named by its path.
    Library { start: u64 },
}

/// What a `code-source-info` line says of a function's code.
pub(super) struct SourceInfo {
    pub(super) script: u64,
    /// Where the function starts in its script, in UTF-16 units.
    pub(super) start: u32,
    /// The fields `POSITIONS,INLININGS`, unread, as most code is never sampled.
    pub(super) tables: Box<[u8]>,
    /// Some code of each function that was inlined, in the order in which the tables count them.
    pub(super) inlined: Box<[Option<CodeId>]>,
}

pub(super) struct Code {
    pub(super) kind: Kind,
    pub(super) name: Box<[u8]>,
    pub(super) source: Option<Box<SourceInfo>>,
    pub(super) was_deoptimised: bool,
    /// Most code is never sampled, so it is named only when needed.
    frame: Option<FrameId>,
}

impl Code {
    pub(super) fn is_function(&self) -> bool {
        matches!(self.kind, Kind::Function(_))
    }

    pub(super) fn is_machine_code(&self) -> bool {
        !matches!(self.kind, Kind::Function(None | Some(KnownTier::INTERPRETED)))
    }

    pub(super) fn is_library(&self) -> bool {
        matches!(self.kind, Kind::Library { .. })
    }

    pub(super) fn is_builtin(&self) -> bool {
        self.kind == Kind::Stub && self.name.starts_with(b"Builtin:")
    }

    /// The frame that stands for all of this code. It has no line.
    #[inline]
    pub(super) fn frame(&mut self, out: &mut Builder) -> FrameId {
        if let Some(frame) = self.frame {
            return frame;
        }
        let frame = self.new_frame(out);
        *self.frame.insert(out.frame(frame))
    }

    pub(super) fn function(&mut self, out: &mut Builder) -> FunctionId {
        let frame = self.frame(out);
        out.profile().frames[frame].function
    }

    fn new_frame(&self, out: &mut Builder) -> Frame {
        match self.kind {
            Kind::Function(tier) => {
                // The script's name is escaped, and the function's is not.
                let name = self.name.to_str_lossy();
                let symbol = javascript_symbol(&name);
                let file = symbol.file.map(unescape);
                let symbol = Symbol { file: file.as_deref(), ..symbol };
                out.labelled(Label { symbol, tier, inlined: false })
            }
            Kind::Stub => {
                Frame::of(out.function(Symbol::new(&text_of(&self.name), FunctionKind::Stub)))
            }
            Kind::Library { .. } => {
                let path = text_of(&self.name);
                let name = format!("[{}]", base_name(&path).trim_matches(['[', ']']));
                let symbol = Symbol::new(&name, FunctionKind::Native);
                Frame::of(out.function(Symbol { module: Some(&path), ..symbol }))
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Codes(Vec<Code>);

impl Codes {
    pub(super) fn add(&mut self, kind: Kind, name: Box<[u8]>) -> CodeId {
        self.0.push(Code { kind, name, source: None, was_deoptimised: false, frame: None });
        CodeId(self.0.len() as u32 - 1)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Code> {
        self.0.iter()
    }
}

impl Index<CodeId> for Codes {
    type Output = Code;

    fn index(&self, id: CodeId) -> &Code {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<CodeId> for Codes {
    fn index_mut(&mut self, id: CodeId) -> &mut Code {
        &mut self.0[id.0 as usize]
    }
}

//! Every piece of code that a log names, whether or not it is still in memory.

use std::ops::{Index, IndexMut};

use bstr::ByteSlice;
use jitlens_model::{Builder, Frame, FrameId, FunctionId, FunctionKind, Symbol};
use jitlens_vm::labels::{KnownTier, Label, Labelling, base_name, javascript_symbol};

use super::fields::{text_of, unescape};
use crate::source_maps::{SourceMaps, Start};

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

/// The parts of a function's name.
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) script: String,
    pub(super) line: u32,
    pub(super) column: u32,
}

impl Declaration {
    pub(super) fn start(&self) -> Start<'_> {
        Start { name: &self.name, line: self.line, column: self.column }
    }
}

pub(super) struct Code {
    pub(super) kind: Kind,
    pub(super) name: Box<[u8]>,
    /// The first code of the same function.
    pub(super) first: CodeId,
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

    pub(super) fn tier(&self) -> Option<KnownTier> {
        if let Kind::Function(tier) = self.kind { tier } else { None }
    }

    /// Where a function is declared, as its name says.
    pub(super) fn declaration(&self) -> Option<Declaration> {
        if !self.is_function() {
            return None;
        }
        let name = self.name.to_str_lossy();
        let (script, Start { name, line, column }) = Start::in_tick_log(&name)?;
        Some(Declaration { name: name.to_owned(), script: unescape(script), line, column })
    }

    fn new_frame(&self, maps: &SourceMaps, out: &mut Builder) -> Frame {
        match self.kind {
            Kind::Function(tier) => {
                // The script's name is escaped, and the function's is not.
                let name = self.name.to_str_lossy();
                let symbol = javascript_symbol(&name);
                let file = symbol.file.map(unescape);
                let mut symbol = Symbol { file: file.as_deref(), ..symbol };
                if !maps.is_empty() {
                    let column = Start::in_tick_log(&name).map(|(_, start)| start.column);
                    symbol = maps.symbol(symbol, column);
                }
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
pub(super) struct Codes {
    all: Vec<Code>,
    /// A script's map must be here before any of its functions is named.
    pub(super) maps: SourceMaps,
}

impl Codes {
    pub(super) fn add(&mut self, kind: Kind, name: Box<[u8]>) -> CodeId {
        let id = CodeId(self.all.len() as u32);
        let (source, frame) = (None, None);
        self.all.push(Code { kind, name, first: id, source, was_deoptimised: false, frame });
        id
    }

    /// The frame that stands for all of some code. It has no line.
    #[inline]
    pub(super) fn frame(&mut self, id: CodeId, out: &mut Builder) -> FrameId {
        if let Some(frame) = self[id].frame {
            return frame;
        }
        let frame = self[id].new_frame(&self.maps, out);
        *self[id].frame.insert(out.frame(frame))
    }

    pub(super) fn function(&mut self, id: CodeId, out: &mut Builder) -> FunctionId {
        let frame = self.frame(id, out);
        out.profile().frames[frame].function
    }

    /// Looks for source maps beside the scripts' files.
    pub(super) fn find_maps(&mut self) {
        let declarations: Vec<_> = self.all.iter().filter_map(Code::declaration).collect();
        self.maps.add_files(declarations.iter().map(|it| (it.script.as_str(), it.start())));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Code> {
        self.all.iter()
    }
}

impl Index<CodeId> for Codes {
    type Output = Code;

    fn index(&self, id: CodeId) -> &Code {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<CodeId> for Codes {
    fn index_mut(&mut self, id: CodeId) -> &mut Code {
        &mut self.all[id.0 as usize]
    }
}

//! The function of a node in V8's CPU and heap profiles.

use jitlens_model::{Builder, Frame, FrameId, FunctionKind, Profile, StrId, Symbol};
use jitlens_vm::labels::ANONYMOUS;

use crate::source_maps::{SourceMaps, Start};

/// It is named only once the whole file has been read, as a source map is held against all
/// functions of its script.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallFrame {
    pub(super) name: StrId,
    pub(super) script: Option<StrId>,
    /// From 1, like the column.
    pub(super) line: Option<u32>,
    pub(super) column: Option<u32>,
    pub(super) kind: FunctionKind,
}

impl CallFrame {
    pub(super) fn new(symbol: Symbol<'_>, column: Option<u32>, out: &mut Builder) -> Self {
        Self {
            name: out.text(if symbol.name.is_empty() { ANONYMOUS } else { symbol.name }),
            script: symbol.file.filter(|file| !file.is_empty()).map(|file| out.text(file)),
            line: symbol.line,
            column,
            kind: symbol.kind,
        }
    }

    /// Its script, and where it starts in that.
    pub(super) fn start(self, profile: &Profile) -> Option<(&str, Start<'_>)> {
        let name = &profile.strings[self.name];
        Some((profile.text(self.script)?, Start { name, line: self.line?, column: self.column? }))
    }

    pub(super) fn frame(self, maps: &SourceMaps, out: &mut Builder) -> FrameId {
        let name = out.profile().strings[self.name].to_owned();
        let script = out.profile().text(self.script).map(str::to_owned);
        let symbol = Symbol::new(&name, self.kind);
        let symbol = Symbol { file: script.as_deref(), line: self.line, ..symbol };
        let function = out.function(maps.symbol(symbol, self.column));
        out.frame(Frame::of(function))
    }
}

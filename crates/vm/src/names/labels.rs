//! What a frame's text says beside the function's name: V8's marks, FlameGraph's suffixes, modules
//! in brackets.

use jitlens_model::{Builder, Frame, FrameId, FunctionKind, NO_STACK, Symbol, TierClass, TierId};

pub const ANONYMOUS: &str = "(anonymous)";
pub const UNKNOWN: &str = "[unknown]";

/// A tier that several formats share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownTier {
    pub label: &'static str,
    pub rank: u8,
    pub class: TierClass,
}

impl KnownTier {
    pub const INTERPRETED: Self =
        Self { label: "interpreted", rank: 0, class: TierClass::Interpreted };
    /// JIT code from a compiler that the file does not name.
    pub const COMPILED: Self = Self { label: "compiled", rank: 3, class: TierClass::Compiled };
    pub const C1: Self = Self { label: "C1", rank: 1, class: TierClass::Baseline };
    pub const SPARKPLUG: Self = Self { label: "sparkplug", rank: 1, class: TierClass::Baseline };
    pub const MAGLEV: Self = Self { label: "maglev", rank: 2, class: TierClass::Optimised };
    pub const TURBOFAN: Self = Self { label: "turbofan", rank: 3, class: TierClass::Optimised };

    /// HotSpot's level: 0 is a native wrapper, 1 to 3 are C1, 4 is C2.
    pub fn hotspot(level: u8) -> Self {
        let rank = level.min(4);
        let class = match rank {
            0 => TierClass::Native,
            4 => TierClass::Optimised,
            _ => TierClass::Baseline,
        };
        Self {
            label: ["tier 0", "tier 1", "tier 2", "tier 3", "tier 4"][usize::from(rank)],
            rank,
            class,
        }
    }

    /// V8's mark, which can also hold `o` for on-stack replacement and `'` for specialised code.
    pub fn of_v8_mark(mark: &str) -> Option<Self> {
        let tiers = [
            ('*', Self::TURBOFAN),
            ('+', Self::MAGLEV),
            ('^', Self::SPARKPLUG),
            ('~', Self::INTERPRETED),
        ];
        tiers.into_iter().find(|&(sign, _)| mark.contains(sign)).map(|(_, tier)| tier)
    }
}

/// A frame's text, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label<'a> {
    pub symbol: Symbol<'a>,
    pub tier: Option<KnownTier>,
    pub inlined: bool,
}

impl<'a> Label<'a> {
    /// Reads a symbol as a native profiler prints it, in `module` if that is known.
    pub fn of_symbol(text: &'a str, module: Option<&'a str>) -> Self {
        let mut label = v8_function(text).unwrap_or_else(|| Self {
            symbol: Symbol::new(text, kind_of(text, module)),
            tier: None,
            inlined: false,
        });
        label.symbol.module = module;
        label
    }

    /// Reads a frame of input that is only names: folded text or a flame graph.
    pub fn of_name(text: &'a str) -> Self {
        let (name, mark) = match text.as_bytes() {
            [_, .., b'_', b'[', mark @ (b'j' | b'i' | b'k' | b'w' | b'0' | b'1'), b']'] => {
                (&text[..text.len() - 4], Some(*mark))
            }
            _ => (text, None),
        };
        let mut label = Self::of_symbol(name, None);
        if let Some(module) = bracketed_module(name) {
            label.symbol =
                Symbol { module: Some(module), ..Symbol::new(name, FunctionKind::Unknown) };
        }
        let tier = match mark {
            Some(b'j' | b'i') => Some(KnownTier::COMPILED),
            Some(b'0') => Some(KnownTier::INTERPRETED),
            Some(b'1') => Some(KnownTier::C1),
            _ => None,
        };
        if mark == Some(b'k') {
            label.symbol.kind = FunctionKind::Kernel;
        } else if tier.is_some() && label.symbol.kind == FunctionKind::Native {
            (label.symbol.kind, label.tier) = (FunctionKind::Managed, tier);
        }
        label.inlined = mark == Some(b'i');
        label
    }
}

/// Interns labels.
pub trait Labelling {
    fn known_tier(&mut self, tier: KnownTier) -> TierId;

    /// The frame for a label, not yet interned, so that the caller can add to it.
    fn labelled(&mut self, label: Label<'_>) -> Frame;

    /// A frame of input that is only names. Folded output gives `text` back as it is.
    fn spelled_frame(&mut self, text: &str) -> FrameId;
}

impl Labelling for Builder {
    fn known_tier(&mut self, tier: KnownTier) -> TierId {
        self.tier(tier.label, tier.rank, tier.class)
    }

    fn labelled(&mut self, label: Label<'_>) -> Frame {
        let tier = label.tier.map(|tier| self.known_tier(tier));
        Frame { tier, inlined: label.inlined, ..Frame::of(self.function(label.symbol)) }
    }

    fn spelled_frame(&mut self, text: &str) -> FrameId {
        let label = Label::of_name(text);
        let spelling = (label.symbol.name != text).then(|| self.text(text));
        let frame = Frame { spelling, ..self.labelled(label) };
        self.frame(frame)
    }
}

/// The last part of a path, whichever way its slashes lean.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Whether a module is code that a JIT generated, as perf names it.
pub fn is_jit_module(module: &str) -> bool {
    let name = base_name(module);
    name.starts_with("perf-") && name.ends_with(".map")
        || name.starts_with("jitted-")
        || name.starts_with("[JIT")
}

fn is_kernel_module(module: &str) -> bool {
    let name = base_name(module);
    name.starts_with("[kernel")
        || name.starts_with("vmlinux")
        || name.ends_with(".ko")
        || name.contains(".ko.")
}

fn kind_of(name: &str, module: Option<&str>) -> FunctionKind {
    const V8_STUBS: [&str; 5] = ["Builtin:", "BytecodeHandler:", "Stub:", "Handler:", "RegExp:"];
    let is_address =
        name.strip_prefix("0x").is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    if module.is_some_and(is_kernel_module) {
        FunctionKind::Kernel
    } else if name == UNKNOWN || is_address {
        FunctionKind::Unknown
    } else if [NO_STACK, "[omitted]", "[below cutoff]"].contains(&name) {
        FunctionKind::Label
    } else if V8_STUBS
        .iter()
        .any(|tag| name.strip_prefix(tag).is_some_and(|rest| !rest.starts_with(':')))
    {
        FunctionKind::Stub
    } else if module.is_some_and(is_jit_module) {
        FunctionKind::Managed
    } else {
        FunctionKind::Native
    }
}

/// `stackcollapse-perf.pl` writes an address with no symbol as its module: `[libLLVM-14.so.1]`.
fn bracketed_module(name: &str) -> Option<&str> {
    let inside = name.strip_prefix('[')?.strip_suffix(']')?;
    let is_label =
        matches!(inside, "unknown" | "omitted") || inside.is_empty() || inside.contains([' ', '=']);
    (!is_label).then_some(inside)
}

/// `JS:*score /a/b.js:1:15`, as V8 writes into a perf map.
fn v8_function(text: &str) -> Option<Label<'_>> {
    let rest = ["JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"]
        .iter()
        .find_map(|tag| text.strip_prefix(tag))
        .filter(|rest| !rest.starts_with(':'))?;
    let marked =
        rest.strip_prefix('o').filter(|marked| marked.starts_with(['*', '+'])).unwrap_or(rest);
    let tier = marked.get(..1).and_then(KnownTier::of_v8_mark);
    let located =
        if tier.is_some() { marked[1..].strip_prefix('\'').unwrap_or(&marked[1..]) } else { rest };
    Some(Label { symbol: javascript_symbol(located), tier, inlined: false })
}

/// Splits V8's `NAME SCRIPT:LINE:COLUMN`. Both parts can hold spaces or be empty.
pub fn javascript_symbol(text: &str) -> Symbol<'_> {
    fn number_off(text: &str) -> Option<(&str, u32)> {
        text.rsplit_once(':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
    }
    fn starts_script(rest: &str) -> bool {
        ["/", "file:", "node:", "http:", "https:"].iter().any(|start| rest.starts_with(start))
            || matches!(rest.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..])
    }

    let mut symbol = Symbol::new(text, FunctionKind::Managed);
    if let Some((rest, last)) = number_off(text) {
        // Old versions give no column.
        let (rest, line) = number_off(rest).unwrap_or((rest, last));
        let spaces = || rest.match_indices(' ').map(|(at, _)| at);
        let space =
            spaces().find(|&at| starts_script(&rest[at + 1..])).or_else(|| spaces().next_back());
        let (name, script) = space.map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
        symbol = Symbol { name, file: Some(script), line: Some(line), ..symbol };
    }
    if symbol.name.trim().is_empty() {
        symbol.name = ANONYMOUS;
    }
    symbol
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> (&str, Option<&str>, Option<u32>, Option<&str>) {
        let Label { symbol, tier, .. } = Label::of_name(text);
        (symbol.name, symbol.file, symbol.line, tier.map(|tier| tier.label))
    }

    #[test]
    fn v8_symbols_lose_their_tag_mark_and_place() {
        assert_eq!(
            parts("JS:*score /a/b.js:1:15"),
            ("score", Some("/a/b.js"), Some(1), Some("turbofan"))
        );
        assert_eq!(
            parts("JS:o+'get n /My App/b.js:4:2"),
            ("get n", Some("/My App/b.js"), Some(4), Some("maglev"))
        );
        assert_eq!(
            parts("JS:~ node:main:1:1"),
            (ANONYMOUS, Some("node:main"), Some(1), Some("interpreted"))
        );
        assert_eq!(parts("LazyCompile:open fs.js:7"), ("open", Some("fs.js"), Some(7), None));
    }

    #[test]
    fn cpp_scopes_are_not_v8_tags() {
        assert_eq!(parts("JS::Call"), ("JS::Call", None, None, None));
        assert_eq!(Label::of_name("Handler::run").symbol.kind, FunctionKind::Native);
    }

    #[test]
    fn suffixes_give_tier_and_kind() {
        assert_eq!(parts("Cart.total_[0]"), ("Cart.total", None, None, Some("interpreted")));
        assert_eq!(Label::of_name("schedule_[k]").symbol.kind, FunctionKind::Kernel);
        assert_eq!(Label::of_name("[libLLVM.so]").symbol.module, Some("libLLVM.so"));
        assert_eq!(Label::of_name("[main tid=12]").symbol.module, None);
    }
}

//! Takes a frame's text apart.

use jitlens_model::{FunctionKind, NO_STACK, Symbol};

use super::compiled::split_tier;
use super::javascript::v8_function;
use super::modules::{is_jit_module, is_kernel_module};
use super::tier::KnownTier;

/// The name of code that has no symbol.
pub const UNKNOWN: &str = "[unknown]";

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
        let (symbol, tier) = if let Some(function) = v8_function(text) {
            function
        } else if let Some((name, tier)) = split_tier(text) {
            (Symbol::new(name, FunctionKind::Managed), Some(tier))
        } else {
            (Symbol::new(text, kind_of(text, module)), None)
        };
        Self { symbol: Symbol { module, ..symbol }, tier, inlined: false }
    }

    /// Reads a frame of input that is only names: folded text or a flame graph.
    pub fn of_name(text: &'a str) -> Self {
        let (name, mark) = split_mark(text);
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
            label.symbol.kind = FunctionKind::Managed;
            label.tier = tier;
        }
        label.inlined = mark == Some(b'i');
        label
    }
}

/// Takes a suffix such as `_[j]` off a name. FlameGraph's are `j` for JIT code, `i` for inlined,
/// `k` for the kernel and `w` for a waker. async-profiler adds `0` for interpreted and `1` for C1.
fn split_mark(text: &str) -> (&str, Option<u8>) {
    match text.as_bytes() {
        [_, .., b'_', b'[', mark @ (b'j' | b'i' | b'k' | b'w' | b'0' | b'1'), b']'] => {
            (&text[..text.len() - "_[j]".len()], Some(*mark))
        }
        _ => (text, None),
    }
}

fn kind_of(name: &str, module: Option<&str>) -> FunctionKind {
    if module.is_some_and(is_kernel_module) {
        FunctionKind::Kernel
    } else if name == UNKNOWN || is_address(name) {
        FunctionKind::Unknown
    } else if [NO_STACK, "[omitted]", "[below cutoff]"].contains(&name) {
        FunctionKind::Label
    } else if is_v8_stub(name) {
        FunctionKind::Stub
    } else if module.is_some_and(is_jit_module) {
        // .NET names its helpers so.
        if name.starts_with("stub ") || name.starts_with("stub<") {
            FunctionKind::Stub
        } else {
            FunctionKind::Managed
        }
    } else {
        FunctionKind::Native
    }
}

fn is_address(name: &str) -> bool {
    name.strip_prefix("0x").is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// `Builtin:ArrayMap` is one, but `Handler::run` is C++.
fn is_v8_stub(name: &str) -> bool {
    const TAGS: [&str; 5] = ["Builtin:", "BytecodeHandler:", "Stub:", "Handler:", "RegExp:"];
    TAGS.iter().any(|tag| name.strip_prefix(tag).is_some_and(|rest| !rest.starts_with(':')))
}

/// `stackcollapse-perf.pl` writes an address with no symbol as its module: `[libLLVM-14.so.1]`.
fn bracketed_module(name: &str) -> Option<&str> {
    let inside = name.strip_prefix('[')?.strip_suffix(']')?;
    let is_label =
        matches!(inside, "unknown" | "omitted") || inside.is_empty() || inside.contains([' ', '=']);
    if is_label { None } else { Some(inside) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::labels::ANONYMOUS;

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

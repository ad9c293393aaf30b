//! How V8 spells a JavaScript function.

use jitlens_model::{FunctionKind, Symbol};

use super::tier::KnownTier;

/// The name of a function that has none.
pub const ANONYMOUS: &str = "(anonymous)";

/// The function and tier in `JS:*score /a/b.js:1:15`, as V8 writes it into a perf map.
pub(super) fn v8_function(text: &str) -> Option<(Symbol<'_>, Option<KnownTier>)> {
    const TAGS: [&str; 6] =
        ["JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"];
    let rest = TAGS.iter().find_map(|tag| text.strip_prefix(tag))?;
    // `JS::Call` is C++.
    if rest.starts_with(':') {
        return None;
    }
    let is_osr = rest.starts_with("o*") || rest.starts_with("o+");
    let marked = if is_osr { &rest[1..] } else { rest };
    let Some(tier) = marked.get(..1).and_then(KnownTier::of_v8_mark) else {
        return Some((javascript_symbol(rest), None));
    };
    let unmarked = &marked[1..];
    Some((javascript_symbol(unmarked.strip_prefix('\'').unwrap_or(unmarked)), Some(tier)))
}

/// Splits V8's `NAME SCRIPT:LINE:COLUMN`. Both parts can hold spaces or be empty.
pub fn javascript_symbol(text: &str) -> Symbol<'_> {
    let mut symbol = Symbol::new(text, FunctionKind::Managed);
    if let Some((rest, line)) = split_line_and_column(text) {
        let (name, script) = split_name(rest);
        symbol = Symbol { name, file: Some(script), line: Some(line), ..symbol };
    }
    if symbol.name.trim().is_empty() {
        symbol.name = ANONYMOUS;
    }
    symbol
}

/// Takes `:LINE:COLUMN` or `:LINE` off the end. Returns what is before it, and the line.
pub fn split_line_and_column(text: &str) -> Option<(&str, u32)> {
    let (rest, last) = split_number(text)?;
    Some(split_number(rest).unwrap_or((rest, last)))
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

/// Splits `NAME SCRIPT` at the first space that a path or a URL follows, or else at the last.
fn split_name(text: &str) -> (&str, &str) {
    let mut spaces = text.match_indices(' ').map(|(at, _)| at);
    match spaces.find(|&at| starts_script(&text[at + 1..])).or_else(|| text.rfind(' ')) {
        Some(at) => (&text[..at], &text[at + 1..]),
        None => ("", text),
    }
}

fn starts_script(text: &str) -> bool {
    let has_drive = matches!(text.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..]);
    has_drive
        || ["/", "file:", "node:", "http:", "https:"].iter().any(|start| text.starts_with(start))
}

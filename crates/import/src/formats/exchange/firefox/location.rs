//! Gecko gives a frame as one text.

use jitlens_model::{FunctionKind, Symbol};
use jitlens_vm::labels::{ANONYMOUS, Label, split_line_and_column};

/// Reads `f (a.js:12:3)[5]` and `f(int) (in libxul.so) + 12`. Other text is a name as it stands.
pub(super) fn label_of(text: &str) -> Label<'_> {
    let mut label = Label::of_symbol(text, None);
    if let Some((name, module)) = native(text) {
        label = Label::of_symbol(name, Some(module));
    } else if let Some(symbol) = javascript(text) {
        label.symbol = symbol;
    } else if let Some((file, line)) =
        split_line_and_column(text).filter(|(file, _)| file.contains(['.', '/']))
        && label.symbol.kind == FunctionKind::Native
    {
        label.symbol = Symbol {
            file: Some(file),
            line: Some(line),
            ..Symbol::new(text, FunctionKind::Managed)
        };
    }
    label
}

fn native(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.rsplit_once(" (in ")?;
    let end = rest
        .find(") + ")
        .or_else(|| rest.find(") ("))
        .or_else(|| rest.strip_suffix(')').map(str::len))?;
    Some((name, &rest[..end]))
}

fn javascript(text: &str) -> Option<Symbol<'_>> {
    let source_id = text.strip_suffix(']').and_then(|text| text.rsplit_once('['));
    let text = source_id.filter(|(_, id)| id.parse::<u64>().is_ok()).map_or(text, |(rest, _)| rest);
    let (rest, line) = split_line_and_column(text.strip_suffix(')')?)?;
    let bracket = match unclosed_bracket(rest) {
        Some(at) if rest[..at].ends_with(' ') => at,
        _ => rest.rfind(" (")? + 1,
    };
    let name = if bracket == 1 { ANONYMOUS } else { &rest[..bracket - 1] };
    // A loader's own URL comes before the arrow.
    let file = rest[bracket + 1..].rsplit(" -> ").next();
    Some(Symbol { file, line: Some(line), ..Symbol::new(name, FunctionKind::Managed) })
}

/// The last bracket that is not closed. A path can hold others, as in `Program Files (x86)`.
fn unclosed_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.rfind(|character| {
        depth += i64::from(character == ')') - i64::from(character == '(');
        depth < 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> (&str, Option<&str>, Option<u32>) {
        let symbol = label_of(text).symbol;
        (symbol.name, symbol.file.or(symbol.module), symbol.line)
    }

    #[test]
    fn a_name_loses_its_script_or_library() {
        assert_eq!(
            parts("f (https://h:80/a.js:12:3)[5]"),
            ("f", Some("https://h:80/a.js"), Some(12))
        );
        assert_eq!(
            parts("get n (l.js -> C:/P (x86)/a.js:7)"),
            ("get n", Some("C:/P (x86)/a.js"), Some(7))
        );
        assert_eq!(parts("f(int) (in libxul.so) + 12"), ("f(int)", Some("libxul.so"), None));
        assert_eq!(parts("f(int) (in libxul.so) (a.cpp:12)"), ("f(int)", Some("libxul.so"), None));
    }

    #[test]
    fn other_text_stays() {
        assert_eq!(parts("a.js:30:11"), ("a.js:30:11", Some("a.js"), Some(30)));
        assert_eq!(parts("js::RunScript"), ("js::RunScript", None, None));
        assert_eq!(parts("Paint (async)"), ("Paint (async)", None, None));
    }
}

//! What stays the same about a function from one format, or one run, to the next.

use std::borrow::Cow;

use jitlens_model::{FunctionId, FunctionKind, Profile, Symbol};

use super::demangle::demangle;
use super::labels::{ANONYMOUS, UNKNOWN, base_name, is_jit_module};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionKey {
    /// Package, class and name, joined by dots, with no address, hash or clone suffix.
    pub path: String,
    pub signature: Option<String>,
    /// The last part of the script's path. It is kept only with a line, or for a function with no
    /// name.
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl FunctionKey {
    pub fn of(profile: &Profile, function: FunctionId) -> Self {
        let found = &profile.functions[function];
        Self::new(Symbol {
            name: profile.name(function),
            signature: profile.text(found.signature),
            module: profile.text(found.module),
            file: profile.text(found.file),
            line: found.line,
            kind: found.kind,
        })
    }

    pub fn new(symbol: Symbol<'_>) -> Self {
        if symbol.kind == FunctionKind::Unknown {
            // An address means nothing in another run, so all of a module's unnamed code is one
            // function.
            let module = symbol
                .module
                .map(|path| if is_jit_module(path) { "JIT code" } else { base_name(path) });
            let path = module.map_or(UNKNOWN.to_owned(), |module| format!("{UNKNOWN} in {module}"));
            return Self { path, signature: None, file: None, line: None };
        }
        let name = demangle(symbol.name);
        let name = without_thread_id(&name);
        let (name, script) = split_script(&name);
        let (name, parameters) = split_parameters(name.split(" [clone ").next().unwrap_or(name));
        let is_placed = symbol.line.is_some() || name == ANONYMOUS;
        Self {
            path: path(name),
            signature: symbol.signature.or(parameters).map(str::to_owned),
            file: symbol
                .file
                .filter(|_| is_placed)
                .or(script)
                .map(|file| base_name(file).to_owned()),
            line: symbol.line,
        }
    }

    /// A JVM descriptor, which names one overload exactly. Other signatures end in `)`.
    pub fn descriptor(&self) -> Option<&str> {
        self.signature.as_deref().filter(|text| text.starts_with('(') && !text.ends_with(')'))
    }

    /// Nameless functions of different scripts have nothing in common.
    pub fn file_if_nameless(&self) -> Option<&str> {
        self.file.as_deref().filter(|_| self.path == ANONYMOUS)
    }

    /// The path without the numbers that a VM hands out in order of first use.
    pub fn unnumbered_path(&self) -> Cow<'_, str> {
        const NUMBERED: [&str; 9] = [
            "$$Lambda",
            "lambda$",
            "$Proxy",
            "proxy",
            "Generated",
            "CGLIB$$",
            "julia_",
            "jfptr_",
            "TRACE_",
        ];
        let is_numbered = |part: &str| NUMBERED.iter().any(|sign| part.contains(sign));
        if !is_numbered(&self.path) {
            return self.path.as_str().into();
        }
        let parts = self.path.split('.').map(|part| match part.split_once("CGLIB$$") {
            Some((class, _hash)) => class,
            None if is_numbered(part) => {
                part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '$')
            }
            None => part,
        });
        parts.collect::<Vec<_>>().join(".").into()
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Frames that stand for a thread: `[main tid=12]`, `java-123/124`, `thread (12): main`, `P12`,
/// `T12`.
fn without_thread_id(name: &str) -> Cow<'_, str> {
    let has_ids =
        |ids: &str| ids.split_once('/').is_some_and(|(pid, tid)| is_digits(pid) && is_digits(tid));
    if let Some((thread, _)) = name.strip_suffix(']').and_then(|rest| rest.rsplit_once(" tid=")) {
        format!("{thread}]").into()
    } else if let Some((thread, _)) = name.rsplit_once('-').filter(|&(_, ids)| has_ids(ids)) {
        thread.into()
    } else if let Some((_, thread)) =
        name.strip_prefix("thread (").and_then(|rest| rest.split_once(')'))
    {
        format!("thread{thread}").into()
    } else if name.strip_prefix(['P', 'T']).is_some_and(|id| id.len() > 2 && is_digits(id)) {
        name[..1].into()
    } else {
        name.into()
    }
}

/// py-spy's `f (a.py:12)` and rbspy's `f - a.rb:12`. The line is the running one, so it is dropped.
fn split_script(name: &str) -> (&str, Option<&str>) {
    let parts = name
        .strip_suffix(')')
        .map_or_else(|| name.rsplit_once(" - "), |rest| rest.rsplit_once(" ("));
    let script =
        parts.and_then(|(_, place)| place.rsplit_once(':')).filter(|&(_, line)| is_digits(line));
    parts.zip(script).map_or((name, None), |((name, _), (script, _))| (name, Some(script)))
}

/// `long a.B.f(int)`, `a/B.f(I)J` and `ns::f(int) const` give the name and what follows it.
fn split_parameters(name: &str) -> (&str, Option<&str>) {
    let Some(close) = name.rfind(')').filter(|&close| !name[close..].contains(['.', ':', '>']))
    else {
        return (name, None);
    };
    let mut depth = 0;
    let open = name.as_bytes()[..=close].iter().rposition(|&byte| {
        depth += i64::from(byte == b')') - i64::from(byte == b'(');
        depth == 0
    });
    match open.map(|open| name.split_at(open)) {
        Some((function, parameters))
            if !(function.is_empty()
                || function.ends_with(' ')
                || function.ends_with("operator")) =>
        {
            let java_method = function.split_once(' ').map(|(_result, method)| method);
            (
                java_method
                    .filter(|method| method.contains('.') && !method.contains([' ', ':']))
                    .unwrap_or(function),
                Some(parameters),
            )
        }
        _ => (name, None),
    }
}

fn path(name: &str) -> String {
    // perf-map-agent writes `Ljava/util/Map;::get`, and folding makes that `Ljava/util/Map:::get`
    // or `…Map:.get`.
    let is_descriptor = name.contains(";::") || name.contains(":::");
    let name = name.strip_prefix('L').filter(|_| is_descriptor).unwrap_or(name);
    let is_hex = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_volatile = |part: &str| {
        is_digits(part)
            || part.strip_prefix("0x").is_some_and(is_hex)
            || part.strip_prefix('h').is_some_and(|hash| hash.len() == 16 && is_hex(hash))
    };
    let mut path = String::with_capacity(name.len());
    let mut start = 0;
    for part in name.split(['.', '/', ':', ';']) {
        let follows_dot = name[..start].ends_with('.');
        start += part.len() + 1;
        let is_clone = follows_dot && ["constprop", "isra", "lto_priv"].contains(&part)
            || follows_dot
                && ["part", "llvm", "cold"].contains(&part)
                && !name.contains(char::is_uppercase);
        if part.is_empty() || !path.is_empty() && (is_volatile(part) || is_clone) {
            continue;
        }
        if !path.is_empty() {
            path.push('.');
        }
        let hidden_class = part
            .rsplit_once("0x")
            .filter(|&(class, address)| class.ends_with(['+', '_']) && is_hex(address));
        path.push_str(hidden_class.map_or(part, |(class, _)| &class[..class.len() - 1]));
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path_of(name: &str) -> String {
        FunctionKey::new(Symbol::new(name, FunctionKind::Native)).path
    }

    #[test]
    fn every_spelling_of_a_java_method_has_one_path() {
        let spellings = [
            "Ljava/util/Map;::get",
            "java/util/Map:.get",
            "java/util/Map.get(Ljava/lang/Object;)Ljava/lang/Object;",
            "java.util.Map::get",
            "java.lang.Object java.util.Map.get(java.lang.Object)",
        ];
        for name in spellings {
            assert_eq!(path_of(name), "java.util.Map.get", "{name}");
        }
    }

    #[test]
    fn what_changes_between_runs_is_dropped() {
        for name in [
            "A$$Lambda$2/1406718218::run",
            "A$$Lambda$2+0x00007f6090001000.77.run",
            "A$$Lambda$2.0x7f60.run",
        ] {
            assert_eq!(path_of(name), "A$$Lambda$2.run", "{name}");
        }
        assert_eq!(path_of("shop::total::h0123456789abcdef"), "shop.total");
        assert_eq!(path_of("update.constprop.0"), "update");
        assert_eq!(path_of("Loop::run(Node*) [clone .part.114]"), "Loop.run");
        assert_eq!(path_of("[main tid=12]"), path_of("[main tid=977]"));
        assert_eq!(path_of("parse (app.py:12)"), "parse");
    }

    #[test]
    fn parentheses_that_belong_to_the_name_stay() {
        assert_eq!(path_of("(anonymous)"), "(anonymous)");
        assert_eq!(path_of("net/http.(*conn).serve"), "net.http.(*conn).serve");
        assert_eq!(path_of("Scan::operator()"), "Scan.operator()");
    }
}

//! What stays the same about a function from one format, or one run, to the next.

use std::borrow::Cow;

use jitlens_model::{FunctionId, FunctionKind, Profile, Symbol};

use super::demangle::demangle;
use super::labels::{ANONYMOUS, UNKNOWN, base_name, is_jit_module};

/// A function's name, in a form that every format's spelling of it shares.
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
        let file = if is_placed { symbol.file.or(script) } else { script };
        Self {
            path: path(name),
            signature: symbol.signature.or(parameters).map(str::to_owned),
            file: file.map(|file| base_name(file).to_owned()),
            line: symbol.line,
        }
    }

    /// A JVM descriptor, which names one overload exactly. Other signatures end in `)`.
    pub fn descriptor(&self) -> Option<&str> {
        self.signature.as_deref().filter(|text| text.starts_with('(') && !text.ends_with(')'))
    }

    /// Nameless functions of different scripts have nothing in common.
    pub fn file_if_nameless(&self) -> Option<&str> {
        if self.path == ANONYMOUS { self.file.as_deref() } else { None }
    }

    /// The path without the numbers that a VM hands out in order of first use.
    pub fn unnumbered_path(&self) -> Cow<'_, str> {
        if !is_numbered(&self.path) {
            return self.path.as_str().into();
        }
        self.path.split('.').map(without_number).collect::<Vec<_>>().join(".").into()
    }
}

fn is_numbered(text: &str) -> bool {
    const SIGNS: [&str; 9] = [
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
    SIGNS.iter().any(|sign| text.contains(sign))
}

fn without_number(part: &str) -> &str {
    match part.split_once("CGLIB$$") {
        Some((class, _hash)) => class,
        None if is_numbered(part) => {
            part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '$')
        }
        None => part,
    }
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Frames that stand for a thread: `[main tid=12]`, `java-123/124`, `thread (12): main`, `P12`,
/// `T12`.
fn without_thread_id(name: &str) -> Cow<'_, str> {
    if let Some(rest) = name.strip_suffix(']')
        && let Some((thread, _id)) = rest.rsplit_once(" tid=")
    {
        return format!("{thread}]").into();
    }
    if let Some((thread, ids)) = name.rsplit_once('-')
        && ids.split_once('/').is_some_and(|(pid, tid)| is_digits(pid) && is_digits(tid))
    {
        return thread.into();
    }
    if let Some(rest) = name.strip_prefix("thread (")
        && let Some((_id, thread)) = rest.split_once(')')
    {
        return format!("thread{thread}").into();
    }
    if name.strip_prefix(['P', 'T']).is_some_and(|id| id.len() > 2 && is_digits(id)) {
        return name[..1].into();
    }
    name.into()
}

/// py-spy's `f (a.py:12)` and rbspy's `f - a.rb:12`. The line is the running one, so it is dropped.
fn split_script(name: &str) -> (&str, Option<&str>) {
    let parts = match name.strip_suffix(')') {
        Some(rest) => rest.rsplit_once(" ("),
        None => name.rsplit_once(" - "),
    };
    if let Some((function, place)) = parts
        && let Some((script, line)) = place.rsplit_once(':')
        && is_digits(line)
    {
        return (function, Some(script));
    }
    (name, None)
}

/// `long a.B.f(int)`, `a/B.f(I)J` and `ns::f(int) const` give the name and what follows it.
fn split_parameters(name: &str) -> (&str, Option<&str>) {
    let Some(open) = parameters_start(name) else { return (name, None) };
    let (function, parameters) = name.split_at(open);
    if function.is_empty() || function.ends_with(' ') || function.ends_with("operator") {
        return (name, None);
    }
    // A .NET method, after the type of its result and its assembly.
    if let Some((_, method)) = function.rsplit_once("] ")
        && method.contains("::")
    {
        return (method, Some(parameters));
    }
    match function.split_once(' ') {
        // A Java method, after the type of its result.
        Some((_, method)) if method.contains('.') && !method.contains([' ', ':']) => {
            (method, Some(parameters))
        }
        _ => (function, Some(parameters)),
    }
}

/// Where the last balanced brackets open, unless more of a path follows them.
fn parameters_start(name: &str) -> Option<usize> {
    let close = name.rfind(')')?;
    if name[close..].contains(['.', ':', '>']) {
        return None;
    }
    let mut depth = 0;
    name.as_bytes()[..=close].iter().rposition(|&byte| {
        depth += i64::from(byte == b')') - i64::from(byte == b'(');
        depth == 0
    })
}

/// The parts of a name that last from run to run, joined by dots.
fn path(mut name: &str) -> String {
    // perf-map-agent writes `Ljava/util/Map;::get`, and folding makes that `Ljava/util/Map:::get`
    // or `…Map:.get`.
    if name.contains(";::") || name.contains(":::") {
        name = name.strip_prefix('L').unwrap_or(name);
    }
    let mut path = String::with_capacity(name.len());
    let mut start = 0;
    for part in name.split(['.', '/', ':', ';']) {
        let is_clone = name[..start].ends_with('.') && is_clone_suffix(part, name);
        start += part.len() + 1;
        if part.is_empty() {
            continue;
        }
        if !path.is_empty() {
            if is_volatile(part) || is_clone {
                continue;
            }
            path.push('.');
        }
        path.push_str(without_class_address(part));
    }
    path
}

/// A number, an address, or the hash that ends a Rust symbol.
fn is_volatile(part: &str) -> bool {
    is_digits(part)
        || part.strip_prefix("0x").is_some_and(is_hex)
        || part.strip_prefix('h').is_some_and(|hash| hash.len() == 16 && is_hex(hash))
}

/// Whether `part` is what a compiler appends to its copy of the function `name`.
fn is_clone_suffix(part: &str, name: &str) -> bool {
    match part {
        "constprop" | "isra" | "lto_priv" => true,
        // These could be a package or a method, if the name has a class in it.
        "part" | "llvm" | "cold" => !name.contains(char::is_uppercase),
        _ => false,
    }
}

/// A hidden class is `A$$Lambda+0x7f60` or `A$$Lambda_0x7f60`.
fn without_class_address(part: &str) -> &str {
    match part.rsplit_once("0x") {
        Some((class, address)) if is_hex(address) => class.strip_suffix(['+', '_']).unwrap_or(part),
        _ => part,
    }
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

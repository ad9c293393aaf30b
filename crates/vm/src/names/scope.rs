//! The class and the package that a function belongs to.
//!
//! A JVM's and C++'s names hold both. A script's functions are named without their class, so the
//! file stands for that, and the package is the installed one that the file is in, or else its
//! folder.

use jitlens_model::{FunctionKind, Symbol};

use super::demangle::demangle;
use super::key::FunctionKey;

const SCRIPT_EXTENSIONS: [&str; 13] =
    ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "vue", "html", "py", "rb", "lua"];
/// The folders into which package managers install.
const PACKAGE_ROOTS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "gems"];
const DEFAULT_PACKAGE: &str = "[default package]";

/// Where a function is declared.
#[derive(Debug, PartialEq, Eq)]
pub struct Scope {
    pub class: String,
    pub package: String,
}

impl Scope {
    /// `None` for a function of no class and no script, such as one of C's.
    pub fn of(symbol: Symbol<'_>) -> Option<Self> {
        if let Some(file) = symbol.file.filter(|file| is_script(file, symbol.kind)) {
            return Some(Self::of_script(file));
        }
        let is_named = matches!(symbol.kind, FunctionKind::Managed | FunctionKind::Native);
        if !is_named || symbol.name.starts_with('[') {
            return None;
        }
        let name = demangle(symbol.name);
        let name = without_type_arguments(&name);
        let key = FunctionKey::new(Symbol { name: &name, ..symbol });
        if let Some(file) = key.file.as_deref().filter(|file| is_script(file, symbol.kind)) {
            return Some(Self::of_script(file));
        }
        let (class, _method) = key.path.rsplit_once('.')?;
        // C++ may put the type of the result first.
        let class = class.rsplit(' ').next().unwrap_or(class);
        let scope = Self::of_class(class);
        let is_cpp = name.contains("::") && !name.contains(['.', '/', ';']);
        if !is_cpp {
            return Some(scope);
        }
        let namespace = if class.contains('.') { &scope.package } else { "[global namespace]" };
        Some(Self { class: scope.class.replace('.', "::"), package: namespace.replace('.', "::") })
    }

    /// `class` has dots between its parts. A lambda counts for the class that it is written in.
    pub fn of_class(class: &str) -> Self {
        let class = class.split("$$Lambda").next().unwrap_or(class);
        let package = class.rsplit_once('.').map_or(DEFAULT_PACKAGE, |(package, _)| package);
        Self { class: class.to_owned(), package: package.to_owned() }
    }

    fn of_script(file: &str) -> Self {
        // Node names a module by its URL in some files, and by its path in others.
        let file = file.strip_prefix("file://").unwrap_or(file);
        Self { class: file.to_owned(), package: package_of_script(file) }
    }
}

fn is_script(file: &str, kind: FunctionKind) -> bool {
    match file.rsplit_once('.').filter(|(_, extension)| !extension.contains(['/', '\\'])) {
        Some((_, extension)) => SCRIPT_EXTENSIONS.contains(&extension) || file.contains("://"),
        None => kind == FunctionKind::Managed || file.starts_with("node:"),
    }
}

fn package_of_script(file: &str) -> String {
    if file.starts_with("node:") {
        return "node:".to_owned();
    }
    let Some((folder, _)) = file.rsplit_once(['/', '\\']) else {
        return DEFAULT_PACKAGE.to_owned();
    };
    let parts: Vec<&str> = folder.split(['/', '\\']).collect();
    let root = parts.iter().rposition(|part| PACKAGE_ROOTS.contains(part));
    match root.map_or(&[][..], |root| &parts[root + 1..]) {
        [owner, name, ..] if owner.starts_with('@') => format!("{owner}/{name}"),
        [name, ..] => (*name).to_owned(),
        [] => format!("{folder}/"),
    }
}

/// `Table<a::B>::get` gives `Table::get`. A JVM's `<init>` and C++'s `operator<` stay.
fn without_type_arguments(name: &str) -> String {
    let mut plain = String::with_capacity(name.len());
    let mut depth = 0;
    for character in name.chars() {
        let follows_type = plain.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        if character == '<' && (depth > 0 || follows_type && !plain.ends_with("operator")) {
            depth += 1;
        } else if depth == 0 {
            plain.push(character);
        } else if character == '>' {
            depth -= 1;
        }
    }
    plain.replace("(anonymous namespace)::", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(name: &str, file: Option<&str>) -> Option<String> {
        let scope = Scope::of(Symbol { file, ..Symbol::new(name, FunctionKind::Managed) })?;
        Some(format!("{} in {}", scope.class, scope.package))
    }

    #[test]
    fn a_name_gives_its_class_however_it_is_spelled() {
        for name in [
            "java/util/Map.get(Ljava/lang/Object;)V",
            "Ljava/util/Map;::get",
            "java.util.Map.<init>",
            "java.util.Map$$Lambda$2+0x00007f6090001000.77.run",
        ] {
            assert_eq!(scope(name, Some("Map.java")).unwrap(), "java.util.Map in java.util");
        }
        let cpp = "void v8::internal::Table<a::B, c::D<int> >::Add<e::F>(int)";
        assert_eq!(scope(cpp, None).unwrap(), "v8::internal::Table in v8::internal");
        assert_eq!(scope("Main.run", None).unwrap(), "Main in [default package]");
        assert_eq!(scope("update.constprop.0", None), None);
        assert_eq!(scope("[libc.so.6]", None), None);
    }

    #[test]
    fn a_script_is_in_the_innermost_installed_package_or_else_in_its_folder() {
        let package = |file| scope("A.f", Some(file)).unwrap().replace(file, "it");
        assert_eq!(package("/a/node_modules/b/node_modules/@c/d/lib/e.js"), "it in @c/d");
        assert_eq!(package(r"C:\a\node_modules\b\e.js"), "it in b");
        assert_eq!(package("/srv/src/cart.ts"), "it in /srv/src/");
        assert_eq!(package("node:internal/fs/utils"), "it in node:");
    }
}

//! The spellings of a JVM method's name.

/// Appends a class's or method's name with dots for its slashes, as JFR and hprof spell it.
#[inline]
pub fn push_dotted(out: &mut Vec<u8>, name: &[u8]) {
    out.extend(name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }));
}

/// A method's class, less any `$` part, and its own name. That much is the same in every log,
/// though each spells the classes of lambdas in its own way.
pub fn outline(name: &str) -> (&str, &str) {
    let (class, method) = name.rsplit_once('.').unwrap_or_default();
    let class = class.split(['$', '+']).next().unwrap_or(class);
    (class.split(".0x").next().unwrap_or(class), method)
}

/// Where a method's source would be, below a root such as `src`. A JVM's recording names no files.
pub fn source_file(method: &str) -> String {
    format!("{}.java", outline(method).0.replace('.', "/"))
}

/// Whether a method is of a hidden class, such as a lambda's. Those of one host class differ only
/// in their address, which matching leaves out.
pub fn is_of_hidden_class(name: &str) -> bool {
    name.contains("0x")
}

/// A class as source code spells it: `byte[]` for `[B`, and `a.B[]` for `[La/B;`.
pub fn class_in_source(name: &str) -> String {
    let element = name.trim_start_matches('[');
    let dimensions = name.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "Z" => "boolean",
        "B" => "byte",
        "C" => "char",
        "S" => "short",
        "I" => "int",
        "J" => "long",
        "F" => "float",
        "D" => "double",
        _ => element.strip_prefix('L').unwrap_or(element).trim_end_matches(';'),
    };
    element.replace('/', ".") + &"[]".repeat(dimensions)
}

/// A class's name without the numbers and the address that tell generated classes apart:
/// `jdk.proxy.$Proxy` for `jdk.proxy2.$Proxy17`.
pub fn without_serial_numbers(class: &str) -> String {
    let class = class.split_once("0x").map_or(class, |(name, _)| name.trim_end_matches(['+', '.']));
    let parts = class.split('.').map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit()));
    parts.collect::<Vec<_>>().join(".")
}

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

/// Whether a method is of a hidden class, such as a lambda's. Those of one host class differ only
/// in their address, which matching leaves out.
pub fn is_of_hidden_class(name: &str) -> bool {
    name.contains("0x")
}

//! Respells a demangled C++ name as binutils does, and so perf. A function then has one name in a
//! perf.data and in `perf script`'s text.

const SUFFIXES: [(&str, &str); 5] = [
    ("(unsigned long long)", "ull"),
    ("(unsigned long)", "ul"),
    ("(unsigned int)", "u"),
    ("(long long)", "ll"),
    ("(long)", "l"),
];

pub(super) fn respell(name: &str) -> String {
    // An empty pack of arguments leaves its comma.
    let mut name = name.replace(">, >", "> >").replace(", >", ">");
    for (cast, suffix) in SUFFIXES {
        if name.contains(cast) {
            name = with_suffix(&name, cast, suffix);
        }
    }
    name
}

/// What is left of a method's signature when its parameters are left out.
pub(super) fn without_qualifiers(mut name: &str) -> &str {
    for qualifier in [" &&", " &", " const"] {
        name = name.strip_suffix(qualifier).unwrap_or(name);
    }
    name
}

/// `(unsigned long)32` is `32ul`.
fn with_suffix(name: &str, cast: &str, suffix: &str) -> String {
    let mut parts = name.split(cast);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
        match &part[..part.len() - rest.len()] {
            "" => text.extend([cast, rest]),
            number => text.extend([number, suffix, rest]),
        }
    }
    text
}

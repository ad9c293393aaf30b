//! The one spelling of a JVM method's name.

/// Appends a class's or method's name with dots for its slashes, as JFR and hprof spell it.
#[inline]
pub fn push_dotted(out: &mut Vec<u8>, name: &[u8]) {
    out.extend(name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }));
}

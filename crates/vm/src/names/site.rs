//! The place of a deoptimisation, as an event spells it.
//!
//! ```text
//! Cart.total @ 12                          a method and its bytecode
//! Cart.total:34                            a method and its line
//! a.js:3:10 inlined at b.js:34:5           scripts, lines and columns, innermost first
//! ```

pub const INLINED_AT: &str = " inlined at ";

/// The method or the script, and the line. Of several places, it is the outermost.
pub fn split(site: &str) -> (&str, Option<u32>) {
    let place = site.rsplit(INLINED_AT).next().unwrap_or(site);
    if let Some((method, _bytecode)) = place.rsplit_once(" @ ") {
        return (method, None);
    }
    match last_number(place) {
        Some((rest, last)) => {
            let (name, line) = last_number(rest).unwrap_or((rest, last));
            (name, Some(line))
        }
        None => (place, None),
    }
}

fn last_number(text: &str) -> Option<(&str, u32)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_its_line() {
        assert_eq!(split("Cart.total @ 12"), ("Cart.total", None));
        assert_eq!(split("Cart.total:34"), ("Cart.total", Some(34)));
        assert_eq!(split("a.js:3:10 inlined at node:fs:34:5"), ("node:fs", Some(34)));
    }
}

//! Numbers as programs and spreadsheets write them: `1234.5`, `1.234,5`, `1,234.5`, `1.2e3`, `12
//! ms`.

use bstr::ByteSlice;
use jitlens_model::TimeUnit;

/// The units that may follow a number. `s` is last, since the others end in it.
const SUFFIXES: [&str; 6] = ["ns", "\u{b5}s", "\u{3bc}s", "us", "ms", "s"];

/// A unit, as it is written after a number.
#[derive(Clone, Copy)]
pub(super) struct Suffix {
    pub(super) text: &'static str,
    pub(super) nanos: f64,
}

/// Takes a unit of time off the end.
pub(super) fn split_unit(field: &[u8]) -> (&[u8], Option<Suffix>) {
    for text in SUFFIXES {
        if let Some(number) = field.strip_suffix(text.as_bytes())
            && let Some(unit) = TimeUnit::named(text)
        {
            return (number.trim_ascii_end(), Some(Suffix { text, nanos: unit.nanos as f64 }));
        }
    }
    (field, None)
}

/// With a decimal point, and nothing between the thousands.
pub(super) fn plain(text: &[u8]) -> Option<f64> {
    if !matches!(text.first()?, b'0'..=b'9' | b'.' | b'+') {
        return None;
    }
    text.to_str().ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}

/// With `mark`, a point or a comma, before the fraction. The other of them, or a space, may
/// separate thousands.
pub(super) fn with_mark(text: &[u8], mark: u8) -> Option<f64> {
    if mark == b'.'
        && let Some(number) = plain(text)
    {
        return Some(number);
    }
    let text = text.to_str().ok().filter(|text| text.len() < 100)?;
    let (whole, fraction) =
        text.split_once(char::from(mark)).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<_> = whole.split(['.', ',', '\'', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = matches!(groups[0].as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
        && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !is_grouped {
        return None;
    }
    let mut digits = groups.concat();
    if let Some(fraction) = fraction {
        digits.push('.');
        digits.push_str(fraction);
    }
    plain(digits.as_bytes())
}

/// Whether it is a number in any style.
pub(super) fn is_number(text: &[u8]) -> bool {
    let text = split_unit(text).0;
    text.first().is_some_and(|&first| first.is_ascii_digit() || b".,+".contains(&first))
        && (with_mark(text, b'.').is_some() || with_mark(text, b',').is_some())
}

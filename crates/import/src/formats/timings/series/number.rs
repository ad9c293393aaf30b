//! Numbers as programs and spreadsheets write them: `1234.5`, `1.234,5`, `1,234.5`, `1.2e3`, `12
//! ms`.

use bstr::ByteSlice;

/// Each unit of time, with its length in nanoseconds.
const UNITS: [(&str, f64); 6] =
    [("ns", 1.0), ("µs", 1e3), ("μs", 1e3), ("us", 1e3), ("ms", 1e6), ("s", 1e9)];

pub(super) type TimeUnit = (&'static str, f64);

/// Takes a unit of time off the end.
pub(super) fn split_unit(text: &[u8]) -> (&[u8], Option<TimeUnit>) {
    let split =
        |unit: TimeUnit| Some((text.strip_suffix(unit.0.as_bytes())?.trim_ascii_end(), Some(unit)));
    UNITS.into_iter().find_map(split).unwrap_or((text, None))
}

/// With a decimal point, and nothing between the thousands.
pub(super) fn plain(text: &[u8]) -> Option<f64> {
    let starts_well = matches!(text.first()?, b'0'..=b'9' | b'.' | b'+');
    text.to_str()
        .ok()
        .filter(|_| starts_well)?
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

/// With `mark`, a point or a comma, before the fraction. The other of them, or a space, may
/// separate thousands.
pub(super) fn with_mark(text: &[u8], mark: u8) -> Option<f64> {
    if let Some(number) = plain(text).filter(|_| mark == b'.') {
        return Some(number);
    }
    let text = text.to_str().ok().filter(|text| text.len() < 100)?;
    let (whole, fraction) =
        text.split_once(char::from(mark)).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<_> = whole.split(['.', ',', '\'', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = matches!(groups[0].as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
        && groups[1..].iter().all(|group| group.len() == 3);
    let digits =
        groups.concat() + &fraction.map(|fraction| format!(".{fraction}")).unwrap_or_default();
    plain(digits.as_bytes()).filter(|_| groups.len() == 1 || is_grouped)
}

/// Whether it is a number in any style.
pub(super) fn is_number(text: &[u8]) -> bool {
    let text = split_unit(text).0;
    text.first().is_some_and(|&first| first.is_ascii_digit() || b".,+".contains(&first))
        && (with_mark(text, b'.').is_some() || with_mark(text, b',').is_some())
}

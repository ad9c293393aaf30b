//! Numbers as people read them, for tables and for sentences in results.

use jitlens_model::{Amount, Nanos, Unit};

/// `1,234,567`.
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 sample`, `2 samples`.
pub fn plural(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

/// `12.3%`. Only nothing prints as `0.0%`, and only everything as `100.0%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        value if value > 0.0 && value < 0.05 => "<0.1%".to_owned(),
        value if (99.95..100.0).contains(&value) => ">99.9%".to_owned(),
        value => format!("{value:.1}%"),
    }
}

/// `1.24`, `1.8`, `16`: a ratio, with the digits that tell it from 1.
pub fn factor(ratio: f64) -> String {
    let decimals = match ratio {
        ..1.5 => 2,
        ..9.95 => 1,
        _ => 0,
    };
    format!("{ratio:.decimals$}")
}

/// `840 µs`, `1.25 s`.
pub fn duration(nanos: Nanos) -> String {
    scaled(nanos as f64, 1000.0, &["ns", "µs", "ms", "s"])
}

/// `512 B`, `1.50 MiB`.
pub fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

pub fn amount(amount: Amount, unit: Unit) -> String {
    match (unit, amount.as_u64()) {
        (Unit::Nanoseconds, _) => duration(amount.as_f64() as Nanos),
        (Unit::Bytes, _) => bytes(amount.as_f64().round() as u64),
        (_, Some(whole)) => count(whole),
        (_, None) => amount.to_string(),
    }
}

/// Three significant digits, in the largest unit that fits.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= step - 0.5 && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    let decimals = match value.abs() {
        size if unit == 0 || size >= 99.95 => 0,
        size if size >= 9.995 => 1,
        _ => 2,
    };
    format!("{value:.decimals$} {}", units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_never_round_to_all_or_nothing() {
        assert_eq!(count(1_234_567), "1,234,567");
        assert_eq!(
            [duration(840), duration(1_250_000_000), duration(999_800)],
            ["840 ns", "1.25 s", "1.00 ms"]
        );
        assert_eq!(bytes(3 << 19), "1.50 MiB");
        assert_eq!(
            [percent(0.0), percent(0.0001), percent(0.9999), percent(1.0)],
            ["0.0%", "<0.1%", ">99.9%", "100.0%"]
        );
    }
}

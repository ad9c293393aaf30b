//! Parsers for the values of flags.

use jitlens_model::Nanos;

/// `250ms`, `1.5s`, `2m`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Nanos, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let nanos_each = match unit.to_lowercase().as_str() {
        "ns" => 1.0,
        "us" | "µs" => 1e3,
        "ms" => 1e6,
        "s" | "sec" | "" => 1e9,
        "m" | "min" => 60e9,
        "h" => 3600e9,
        "d" => 86400e9,
        _ => f64::NAN,
    };
    let nanos = self::number(number).map(|number| (number * nanos_each).round());
    let nanos = nanos.filter(|&nanos| nanos < Nanos::MAX as f64);
    nanos
        .map(|nanos| nanos as Nanos)
        .ok_or_else(|| "write a time such as 250ms, 1.5s, 2m or 1h".to_owned())
}

/// `2.5%`, as a fraction. A bare number is a percentage too.
pub(crate) fn percentage(text: &str) -> Result<f64, String> {
    let percent =
        number(text.strip_suffix('%').unwrap_or(text)).filter(|&percent| percent <= 100.0);
    percent
        .map(|percent| percent / 100.0)
        .ok_or_else(|| "write a percentage from 0% to 100%, such as 2.5%".to_owned())
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

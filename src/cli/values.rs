//! Parsers for the values of flags.

use jitlens_model::{Nanos, TimeUnit};

/// `250ms`, `1.5s`, `2m`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Nanos, String> {
    nanos(text).ok_or_else(|| "write a time such as 250ms, 1.5s, 2m or 1h".to_owned())
}

fn nanos(text: &str) -> Option<Nanos> {
    let (count, suffix) =
        text.find(char::is_alphabetic).map_or((text, "s"), |at| text.split_at(at));
    let unit = TimeUnit::of_duration(&suffix.to_lowercase())?;
    let nanos = (number(count)? * unit.nanos as f64).round();
    if nanos < Nanos::MAX as f64 { Some(nanos as Nanos) } else { None }
}

/// `2.5%`, as a fraction. A bare number is a percentage too.
pub(crate) fn percentage(text: &str) -> Result<f64, String> {
    match number(text.strip_suffix('%').unwrap_or(text)) {
        Some(percent) if percent <= 100.0 => Ok(percent / 100.0),
        _ => Err("write a percentage from 0% to 100%, such as 2.5%".to_owned()),
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

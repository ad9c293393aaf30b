//! The words for whether and when a run settled.

use jitlens_analysis::warmup::{Evidence, JitWarmup, SeriesWarmup, Verdict, Warmup};
use jitlens_analysis::words::{count, duration, percent, plural};

use super::term::Term;
use crate::page::Tone;

pub(crate) fn verdict(verdict: Verdict) -> Term {
    let tone = match verdict {
        Verdict::Flat | Verdict::Warmup => Tone::Good,
        Verdict::Slowdown => Tone::Warning,
        _ => Tone::Bad,
    };
    Term::new(verdict.name(), tone)
}

/// The answer in one sentence, which starts with the verdict.
pub fn headline(warmup: &Warmup) -> String {
    let sentence = match warmup.series.as_slice() {
        [] => warmup.jit.as_ref().map(about_jit).unwrap_or_default(),
        [only] => about_series(only),
        _ => about_several_series(warmup),
    };
    format!("{}: {sentence}", warmup.verdict.name())
}

fn about_several_series(warmup: &Warmup) -> String {
    let all = warmup.series.len();
    let worst = warmup.series.iter().filter(|series| series.verdict == warmup.verdict).count();
    let Some(from) = warmup.steady_from.map(count) else {
        return format!("{worst} of {all} series still changed in the last quarter");
    };
    if warmup.verdict == Verdict::Slowdown {
        format!(
            "{worst} of {all} series ended slower than before; all are steady from iteration {from}"
        )
    } else {
        format!("all {all} series are steady from iteration {from}")
    }
}

pub(crate) fn about_series(series: &SeriesWarmup) -> String {
    if series.verdict == Verdict::Flat {
        return "steady from the first iteration".to_owned();
    }
    let change = series.shift.map_or_else(|| "different".to_owned(), change);
    let Some(from) = series.steady_from.map(|from| count(from as u64)) else {
        return format!("still changing in the last quarter, which ends {change} than earlier");
    };
    if series.verdict == Verdict::Slowdown {
        format!("steady from iteration {from}, but {change} than it had been")
    } else {
        format!("steady from iteration {from}, and {change} than at first")
    }
}

/// A change of time in words. A `shift` of 0.1 is 10% slower.
pub(crate) fn change(shift: f64) -> String {
    let ratio = 1.0 + shift;
    if ratio >= 2.0 {
        format!("{ratio:.1} times slower")
    } else if ratio > 0.0 && ratio <= 0.5 {
        format!("{:.1} times faster", 1.0 / ratio)
    } else if shift > 0.0 {
        format!("{} slower", percent(shift))
    } else {
        format!("{} faster", percent(shift.abs()))
    }
}

pub(crate) fn about_jit(jit: &JitWarmup) -> String {
    if jit.verdict == Verdict::Flat {
        return "the JIT had no busy period in this recording".to_owned();
    }
    let end = duration(jit.end_ns);
    let Some(from) = jit.steady_from_ns else {
        return format!("the JIT was still at work near the end of the recording, at {end}");
    };
    let settled = format!("the JIT settled at {} of {end}", duration(from));
    match jit.later_compilations {
        Some(later) => format!("{settled}; {} came later", plural(later, "compilation")),
        None => settled,
    }
}

/// What the values of the JIT's slices are.
pub(crate) fn about_slices(jit: &JitWarmup) -> String {
    if jit.evidence == Evidence::Compilations {
        format!("Compilations every {}", duration(slice_ns(jit) as i64))
    } else {
        "Share of samples that compile, load or run unoptimised code".to_owned()
    }
}

/// The length of each of the JIT's slices.
pub(crate) fn slice_ns(jit: &JitWarmup) -> f64 {
    (jit.end_ns as f64 - jit.start_ns as f64) / jit.slices.len() as f64
}

/// An iteration's time, to at least three significant digits.
pub(crate) fn time(value: f64, series: &SeriesWarmup) -> String {
    let number = match value {
        0.0 => "0".to_owned(),
        100.0..1e15 => count(value.round() as u64),
        1e-4..100.0 => format!("{value:.*}", (2.0 - value.log10().floor()) as usize),
        _ => format!("{value:.2e}"),
    };
    match &series.unit {
        Some(unit) => format!("{number} {unit}"),
        None => number,
    }
}

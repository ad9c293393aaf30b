//! The words for a change between runs.

use jitlens_analysis::diff::{Change, CountChange, Diff, TimeChange, Times};
use jitlens_analysis::words::{duration, factor, plural};

use super::jit::UNKNOWN;
use super::term::Term;
use crate::page::Tone;

pub(crate) const NEW: &str = "new";
pub(crate) const GONE: &str = "gone";
pub(crate) const WITHIN_NOISE: &str = "within noise";

pub(crate) fn headline(diff: &Diff) -> String {
    if !diff.faults.is_empty() {
        return "These runs cannot be compared fairly".to_owned();
    }
    let functions = significant_functions(diff)
        + diff.totals.iter().filter(|it| it.regression || it.change.effect < 0.0).count();
    match (diff.time, functions) {
        (Some(times), _) => verdict_on_time(times, functions),
        (None, 0) => "No function changed beyond noise".to_owned(),
        (None, count) => format!("{} changed beyond noise", plural(count as u64, "function")),
    }
}

/// `1.8 times slower (1.7 to 1.9)`.
fn verdict_on_time(Times { wall, cpu, .. }: Times, functions: usize) -> String {
    if wall.significant && wall.ratio > 1.0 {
        format!("{} times slower {}", factor(wall.ratio), bounds(wall.low, wall.high))
    } else if wall.significant {
        format!(
            "{} times faster {}",
            factor(1.0 / wall.ratio),
            bounds(1.0 / wall.high, 1.0 / wall.low)
        )
    } else if cpu.significant {
        format!(
            "{} times the CPU time {}; the wall time is within noise",
            factor(cpu.ratio),
            bounds(cpu.low, cpu.high)
        )
    } else {
        let time = format!("{} times as long {}", factor(wall.ratio), bounds(wall.low, wall.high));
        match functions {
            0 => format!("No change beyond noise: {time}"),
            _ => format!(
                "{time}, which is within noise; but {} changed",
                plural(functions as u64, "function")
            ),
        }
    }
}

fn bounds(low: f64, high: f64) -> String {
    format!("({} to {})", factor(low), factor(high))
}

/// The sentences under the headline: the faults, then each kind of time.
pub(crate) fn about_runs(diff: &Diff) -> Vec<String> {
    let mut sentences: Vec<String> =
        diff.faults.iter().map(|it| format!("Fault: {}.", it.message)).collect();
    let Some(Times { wall, cpu, .. }) = diff.time else { return sentences };
    let from_to = |time: TimeChange| {
        format!("from {} to {}", duration(time.before_ns), duration(time.after_ns))
    };
    sentences.push(format!(
        "Wall time went {} and CPU time {}, without the recorder{}.",
        from_to(wall),
        from_to(cpu),
        of_runs(diff)
    ));
    if let Some(speed) = wall.machines_speed() {
        let part = relative(1.0, wall.machine);
        sentences.push(format!(
            "The machine was {speed} after, which explains {part} and is allowed for."
        ));
    }
    if wall.has_grown() && !cpu.has_grown() && cpu.ratio < wall.ratio.sqrt() {
        sentences.push(
            "The program waits more, or uses fewer cores; `jitlens doctor` looks for the cause."
                .to_owned(),
        );
    }
    sentences
}

/// Empty for one run a side.
pub(crate) fn of_runs(diff: &Diff) -> String {
    match diff.runs {
        [1, 1] => String::new(),
        [before, after] => format!(" (means of {before} and {after} runs)"),
    }
}

pub(crate) fn significant_functions(diff: &Diff) -> usize {
    diff.functions.iter().filter(|row| row.change.significant).count()
}

/// A change within noise has no word.
pub(crate) fn verdict(change: &Change) -> Term {
    if !change.significant {
        Term::new("", Tone::Faint)
    } else if change.effect > 0.0 {
        Term::new("more", Tone::Bad)
    } else {
        Term::new("less", Tone::Good)
    }
}

pub(crate) fn significance(change: &Change) -> &'static str {
    if change.significant { "beyond noise" } else { WITHIN_NOISE }
}

/// Whether the runs differ throughout by enough to mention.
pub(crate) fn is_scaled(scale: f64) -> bool {
    (scale - 1.0).abs() >= 0.005
}

pub(crate) fn about_scale(scale: f64) -> Option<String> {
    if !is_scaled(scale) {
        return None;
    }
    Some(format!(
        "Effects are net of the {} that the runs differ by throughout.",
        relative(1.0, scale)
    ))
}

/// `+12.5%`, or `new`.
pub(crate) fn relative(before: f64, after: f64) -> String {
    if before > 0.0 {
        format!("{:+.1}%", (after / before - 1.0) * 100.0)
    } else if after > 0.0 {
        NEW.to_owned()
    } else {
        "+0.0%".to_owned()
    }
}

/// One of the JIT's counts as a row of a table: its name, before, after and the change.
pub(crate) fn count_row(count: &CountChange) -> [String; 4] {
    let change = match (count.before, count.after) {
        (Some(before), Some(after)) => relative(before, after),
        _ => String::new(),
    };
    [count.name.clone(), mean_count(count.before), mean_count(count.after), change]
}

/// A mean over several runs need not be whole.
fn mean_count(count: Option<f64>) -> String {
    match count {
        Some(count) => ((count * 10.0).round() / 10.0).to_string(),
        None => UNKNOWN.to_owned(),
    }
}

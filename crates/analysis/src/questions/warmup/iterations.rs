//! The verdict on a series of iteration times, after Barrett and others (2017) and Traini and
//! others (2023).

use jitlens_model::series::Series;
use jitlens_model::{Error, Profile, Result};
use serde::Serialize;

use super::verdict::{Options, Verdict};
use crate::stats::changepoints;
use crate::stats::mean;
use crate::words;

const FEWEST_ITERATIONS: usize = 30;
const MORE_ITERATIONS: &str =
    "time a few hundred in each process; for JMH, `-wi 0 -i 500 -r 100ms`";

/// How one process's iteration times changed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SeriesWarmup {
    /// The benchmark and fork, the column, or the file.
    pub name: String,
    /// The unit of the times, if the file gives it.
    pub unit: Option<String>,
    /// How many times there are.
    pub iterations: usize,
    /// How they changed.
    pub verdict: Verdict,
    /// The first steady iteration, from 0.
    pub steady_from: Option<usize>,
    /// The mean time from then on, less outliers.
    pub steady_mean: Option<f64>,
    /// The sum of the times before then. `None` too where they are scores that do not add up.
    pub time_before: Option<f64>,
    /// The first segment's mean over the steady one.
    pub first_ratio: Option<f64>,
    /// How the last segment differs from the one that decided the verdict: 0.1 is 10% slower.
    /// `None` if flat.
    pub shift: Option<f64>,
    /// The stretches between changes, in order.
    pub segments: Vec<Segment>,
    /// The iterations that were left out as spikes.
    pub outliers: Vec<usize>,
    #[doc(hidden)]
    #[serde(skip)]
    pub values: Vec<f64>,
}

/// Iterations with one mean and variance.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Segment {
    /// Its first iteration, from 0.
    pub start: usize,
    /// One past its last.
    pub end: usize,
    /// The mean time, less outliers.
    pub mean: f64,
    /// Whether it is the same as the last segment, within the tolerance and the noise.
    pub like_last: bool,
}

pub(super) fn judge_all(
    profile: &Profile,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<SeriesWarmup>> {
    let (long, short): (Vec<_>, Vec<_>) =
        profile.series.iter().partition(|series| series.values.len() >= FEWEST_ITERATIONS);
    if let Some(most) = short.iter().map(|series| series.values.len()).max() {
        let reason = format!(
            "too few iterations to judge: at most {most} a process, and {FEWEST_ITERATIONS} are \
             needed"
        );
        if long.is_empty() {
            return Err(Error::missing(format!("{} has {reason}", profile.describe_sources()))
                .with_help(MORE_ITERATIONS));
        }
        notes.push(format!(
            "{} of the series are left out, with {reason}; {MORE_ITERATIONS}",
            short.len()
        ));
    }
    // A series that never changes takes time that grows with the square of its length.
    let most_points = (400_000_000 / long.len()).isqrt().clamp(500, 10_000);
    if long.iter().any(|series| series.values.len() > most_points) {
        let most = words::count(most_points as u64);
        notes.push(format!(
            "neighbouring iterations are averaged down to {most} a series, so positions are \
             approximate"
        ));
    }
    Ok(long.into_iter().map(|series| judge(series, options.tolerance, most_points)).collect())
}

/// The variance of the mean.
fn uncertainty(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() as f64).powi(2)
}

/// A series as it is judged: averaged down to a number of points, and without its outliers.
struct Points {
    values: Vec<f64>,
    /// The first iteration of each value.
    starts: Vec<usize>,
    /// The iterations that were left out.
    outliers: Vec<usize>,
}

impl Points {
    fn of(times: &[f64], most: usize) -> Self {
        let step = times.len().div_ceil(most);
        let means: Vec<_> = times.chunks(step).map(|chunk| mean(chunk).min(f64::MAX)).collect();
        let mut points = Self { values: Vec::new(), starts: Vec::new(), outliers: Vec::new() };
        for (index, is_outlier) in changepoints::outliers(&means).into_iter().enumerate() {
            if is_outlier {
                points.outliers.extend(index * step..times.len().min((index + 1) * step));
            } else {
                points.values.push(means[index]);
                points.starts.push(index * step);
            }
        }
        points
    }
}

fn judge(series: &Series, tolerance: f64, most_points: usize) -> SeriesWarmup {
    let iterations = series.values.len();
    let Points { values, starts, outliers } = Points::of(&series.values, most_points);
    let ranges = changepoints::segments(&values);
    let last = &values[ranges.last().expect("a series has a segment").clone()];
    let (last_mean, last_uncertainty) = (mean(last), uncertainty(last));
    // Where the last quarter starts.
    let tail = iterations - iterations / 4;

    let mut segments = Vec::new();
    for range in &ranges {
        let end = starts.get(range.end).copied().unwrap_or(iterations);
        let values = &values[range.clone()];
        let mean = mean(values);
        let mut allowed = tolerance * last_mean;
        // The first iterations vary hugely, and are warm-up all the same.
        let is_early_and_slower = mean > last_mean && end <= tail;
        if !is_early_and_slower {
            allowed += 2.0 * (uncertainty(values) + last_uncertainty).sqrt();
        }
        let like_last = mean == last_mean || (mean - last_mean).abs() <= allowed;
        segments.push(Segment { start: starts[range.start], end, mean, like_last });
    }

    let (verdict, deciding) = verdict(&segments, last_mean, tail);
    let mut result = SeriesWarmup {
        name: series.name.clone(),
        unit: series.unit.clone(),
        iterations,
        verdict,
        steady_from: None,
        steady_mean: None,
        time_before: None,
        first_ratio: None,
        shift: deciding.and_then(|segment| ratio(last_mean - segment.mean, segment.mean)),
        segments: Vec::new(),
        outliers,
        values: series.values.clone(),
    };
    if verdict != Verdict::NoSteadyState {
        let last_unlike = segments.iter().rposition(|segment| !segment.like_last);
        let first_steady = last_unlike.map_or(0, |index| index + 1);
        let steady_from = segments[first_steady].start;
        let steady_mean = mean(&values[ranges[first_steady].start..]);
        result.steady_from = Some(steady_from);
        result.steady_mean = Some(steady_mean);
        result.first_ratio = ratio(segments[0].mean, steady_mean);
        if series.are_durations {
            // `sum` gives -0 for no values.
            result.time_before = Some(series.values[..steady_from].iter().fold(0.0, |a, b| a + b));
        }
    }
    SeriesWarmup { segments, ..result }
}

fn ratio(a: f64, b: f64) -> Option<f64> {
    Some(a / b).filter(|ratio| ratio.is_finite())
}

/// Also gives the segment that decides it.
fn verdict(segments: &[Segment], last_mean: f64, tail: usize) -> (Verdict, Option<&Segment>) {
    let mut outcome = (Verdict::Flat, None);
    for segment in segments.iter().rev().filter(|segment| !segment.like_last) {
        if segment.end > tail {
            return (Verdict::NoSteadyState, Some(segment));
        }
        if segment.mean < last_mean {
            return (Verdict::Slowdown, Some(segment));
        }
        outcome = (Verdict::Warmup, Some(segment));
    }
    outcome
}

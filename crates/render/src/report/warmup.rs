//! Whether and when the run settled, in the words and colours of `warmup`.

use std::cmp::Reverse;

use jitlens_analysis::Study;
use jitlens_analysis::warmup::{Options, SeriesWarmup, Verdict, steady_since, warmup};
use jitlens_model::Nanos;
use serde::Serialize;

use crate::picture::palette::Colour;
use crate::views::warmup::chart::{ITERATION, UNLIKE_THE_LAST, ceiling};
use crate::wording::term::Term;
use crate::wording::warmup::{about_jit, about_series, headline, time, verdict};

#[derive(Serialize)]
pub(super) struct Settling {
    /// The verdict on all series, if there are several.
    headline: Option<String>,
    /// The worst first.
    series: Vec<Series>,
    /// A sentence on when the JIT settled.
    jit: Option<String>,
    /// Where the steady part starts on the clock of the samples, if something comes before it.
    steady_since: Option<Nanos>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Series {
    name: String,
    verdict: Term,
    /// Follows the verdict.
    sentence: String,
    steady_from: Option<usize>,
    steady_mean: Option<String>,
    /// A slower iteration is drawn at this height.
    ceiling: f64,
    colour: Colour,
    segments: Vec<Segment>,
    values: Vec<f64>,
}

#[derive(Serialize)]
struct Segment {
    start: usize,
    end: usize,
    mean: f64,
    /// `None` for the colour of text, which depends on the page's theme.
    colour: Option<Colour>,
}

impl Settling {
    pub(super) fn of(study: &Study, notes: &mut Vec<String>) -> Option<Self> {
        let mut warmup = match warmup(study, &Options::default()) {
            Ok(warmup) => warmup,
            // Only a user who gave iteration times misses the answer.
            Err(_) if study.profile().series.is_empty() => return None,
            Err(error) => {
                notes.push(error.to_string());
                return None;
            }
        };
        let jit_was_busy = warmup.jit.as_ref().is_some_and(|jit| jit.verdict != Verdict::Flat);
        warmup.series.sort_by_key(|series| Reverse(series.verdict));
        Some(Self {
            headline: (warmup.series.len() > 1).then(|| headline(&warmup)),
            jit: warmup.jit.as_ref().map(about_jit),
            steady_since: if jit_was_busy { steady_since(study).ok() } else { None },
            series: warmup.series.into_iter().map(Series::of).collect(),
            notes: warmup.notes,
        })
    }
}

impl Series {
    fn of(series: SeriesWarmup) -> Self {
        let mut segments = Vec::new();
        for it in &series.segments {
            let colour = if it.like_last { None } else { Some(UNLIKE_THE_LAST) };
            segments.push(Segment { start: it.start, end: it.end, mean: it.mean, colour });
        }
        Self {
            verdict: verdict(series.verdict),
            sentence: about_series(&series),
            steady_from: series.steady_from,
            steady_mean: series.steady_mean.map(|mean| time(mean, &series)),
            ceiling: ceiling(&series),
            colour: ITERATION,
            segments,
            name: series.name,
            values: series.values,
        }
    }
}

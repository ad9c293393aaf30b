//! Axes: from values to pixels, with ticks at round numbers in a unit that suits them.

use jitlens_analysis::words;

/// What an axis's values are, which decides how they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Whole numbers.
    Count,
    /// Any number, in a unit that the label names.
    Number,
    Nanoseconds,
    Bytes,
    /// From 0 to 1, written as a percentage.
    Share,
}

/// It always reaches zero.
#[derive(Clone, Debug)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
}

impl Axis {
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale }
    }
}

impl Scale {
    /// One value, for a hover title.
    pub(super) fn words(self, value: f64) -> String {
        match self {
            Self::Nanoseconds if value.abs() >= 1000.0 || value.fract() == 0.0 => {
                words::duration(value as i64)
            }
            Self::Nanoseconds => format!("{value:.3} ns"),
            Self::Bytes => words::bytes(value as u64),
            Self::Share => words::percent(value),
            Self::Count | Self::Number if value.fract() == 0.0 => decimal(value, 0),
            Self::Count | Self::Number => {
                decimal(value, (3.0 - value.abs().log10().floor()).max(0.0) as usize)
            }
        }
    }

    /// The size and suffix of the unit for an axis that reaches `largest`.
    fn unit(self, largest: f64) -> (f64, &'static str) {
        const KIB: f64 = 1024.0;
        let units: &[(f64, &str)] = match self {
            Self::Count | Self::Number => &[(1.0, "")],
            Self::Share => &[(0.01, "%")],
            Self::Bytes => {
                &[(1.0, " B"), (KIB, " KiB"), (KIB * KIB, " MiB"), (KIB * KIB * KIB, " GiB")]
            }
            Self::Nanoseconds if largest >= 5.0 * 3600e9 => &[(3600e9, " h")],
            Self::Nanoseconds if largest >= 600e9 => &[(60e9, " min")],
            Self::Nanoseconds => &[(1.0, " ns"), (1e3, " µs"), (1e6, " ms"), (1e9, " s")],
        };
        *units.iter().rfind(|(size, _)| largest >= *size).unwrap_or(&units[0])
    }
}

fn decimal(value: f64, decimals: usize) -> String {
    match decimals {
        _ if value.abs() >= 1e9 || decimals > 8 => format!("{value:.2e}"),
        0 if value >= 0.0 => words::count(value.round() as u64),
        _ => format!("{value:.decimals$}"),
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    low: f64,
    high: f64,
}

impl Span {
    pub(super) const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    pub(super) fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        finite.map(|value| Self { low: value, high: value }).fold(Self::EMPTY, Self::with)
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

pub(super) struct Projection {
    pub(super) scale: Scale,
    span: Span,
    /// Where the low and the high end are drawn.
    pub(super) pixels: (f64, f64),
    unit: (f64, &'static str),
    /// Between ticks, in that unit.
    step: f64,
}

impl Projection {
    /// Ends where the values do.
    pub(super) fn tight(axis: &Axis, span: Span, pixels: (f64, f64)) -> Self {
        Self::new(axis, span, pixels, 10.0)
    }

    /// Ends at ticks.
    pub(super) fn rounded(axis: &Axis, span: Span, pixels: (f64, f64)) -> Self {
        let mut this = Self::new(axis, span, pixels, ((pixels.1 - pixels.0).abs() / 36.0).min(7.0));
        let (ticks, step) = (this.tick_numbers(), this.step * this.unit.0);
        this.span = Span {
            low: (ticks.low + SLACK).floor() * step,
            high: (ticks.high - SLACK).ceil() * step,
        };
        this
    }

    fn new(axis: &Axis, mut span: Span, pixels: (f64, f64), most_steps: f64) -> Self {
        span = span.with(Span::of([0.0]));
        if span.high - span.low <= span.high.abs() * SLACK {
            let margin = span.high.abs() / 10.0;
            span = Span {
                low: span.low - margin,
                high: span.high + if margin > 0.0 { margin } else { 1.0 },
            };
        }
        let unit = axis.scale.unit(span.high.abs().max(span.low.abs()));
        let is_whole = matches!(axis.scale, Scale::Count | Scale::Bytes) && unit.0 == 1.0;
        let least =
            ((span.high - span.low) / unit.0 / most_steps).max(if is_whole { 1.0 } else { 0.0 });
        let power = 10f64.powf(least.log10().floor());
        let step = power
            * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least).unwrap_or(10.0);
        Self { scale: axis.scale, span, pixels, unit, step }
    }

    fn tick_numbers(&self) -> Span {
        Span {
            low: self.span.low / self.unit.0 / self.step,
            high: self.span.high / self.unit.0 / self.step,
        }
    }

    pub(super) fn pixel(&self, value: f64) -> f64 {
        let (from, to) = self.pixels;
        from + (to - from) * (value - self.span.low) / (self.span.high - self.span.low)
    }

    /// Each tick's pixel and label.
    pub(super) fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        const MOST: usize = 20;
        let ticks = self.tick_numbers();
        let decimals = (-self.step.log10() - SLACK).ceil().max(0.0) as usize;
        ((ticks.low - SLACK).ceil() as i64..=(ticks.high + SLACK).floor() as i64).take(MOST).map(
            move |number| {
                let value = number as f64 * self.step;
                let label = if number == 0 {
                    "0".to_owned()
                } else {
                    decimal(value, decimals) + self.unit.1
                };
                (self.pixel(value * self.unit.0), label)
            },
        )
    }
}

/// Keeps a rounding error, as in shares that sum to just over 1, from costing a whole tick.
const SLACK: f64 = 1e-6;

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: [f64; 2]) -> Vec<String> {
        Projection::rounded(axis, Span::of(values), (200.0, 0.0))
            .ticks()
            .map(|(_, label)| label)
            .collect()
    }

    #[test]
    fn ticks_are_round_and_in_one_unit() {
        assert_eq!(
            labels(&Axis::new("", Scale::Nanoseconds), [2e8, 1.3e9]),
            ["0", "0.5 s", "1.0 s", "1.5 s"]
        );
        assert_eq!(labels(&Axis::new("", Scale::Count), [1.0, 2.0]), ["0", "1", "2"]);
        assert_eq!(
            labels(&Axis::new("", Scale::Share), [0.0, 1.000_000_000_1]).last().unwrap(),
            "100%"
        );
    }

    #[test]
    fn an_axis_with_no_values_still_has_ticks() {
        assert_eq!(labels(&Axis::new("", Scale::Count), [f64::NAN; 2]), ["0", "1"]);
    }
}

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

    /// The unit for an axis that reaches `largest`.
    fn unit(self, largest: f64) -> Unit {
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
        let &(size, suffix) = units.iter().rfind(|(size, _)| largest >= *size).unwrap_or(&units[0]);
        Unit { size, suffix }
    }
}

/// What ticks are written in.
#[derive(Clone, Copy)]
struct Unit {
    size: f64,
    suffix: &'static str,
}

fn decimal(value: f64, decimals: usize) -> String {
    if value.abs() >= 1e9 || decimals > 8 {
        format!("{value:.2e}")
    } else if decimals == 0 && value >= 0.0 {
        words::count(value.round() as u64)
    } else {
        format!("{value:.decimals$}")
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

/// Where the two ends of an axis are drawn. On a y axis, `low` is the larger.
#[derive(Clone, Copy)]
pub(super) struct Pixels {
    pub(super) low: f64,
    pub(super) high: f64,
}

pub(super) struct Tick {
    pub(super) pixel: f64,
    pub(super) label: String,
}

/// An axis, fitted to its values and its pixels.
pub(super) struct Projection {
    pub(super) scale: Scale,
    span: Span,
    pub(super) pixels: Pixels,
    unit: Unit,
    /// Between ticks, in that unit.
    step: f64,
}

impl Projection {
    /// Ends where the values do.
    pub(super) fn tight(axis: &Axis, span: Span, pixels: Pixels) -> Self {
        Self::new(axis, span, pixels, 10.0)
    }

    /// Ends at ticks.
    pub(super) fn rounded(axis: &Axis, span: Span, pixels: Pixels) -> Self {
        let most_steps = ((pixels.high - pixels.low).abs() / 36.0).min(7.0);
        let mut this = Self::new(axis, span, pixels, most_steps);
        let (steps, step) = (this.span_in_steps(), this.step * this.unit.size);
        this.span.low = (steps.low + SLACK).floor() * step;
        this.span.high = (steps.high - SLACK).ceil() * step;
        this
    }

    fn new(axis: &Axis, span: Span, pixels: Pixels, most_steps: f64) -> Self {
        let mut span = span.with(Span::of([0.0]));
        if span.low == span.high {
            span.high = 1.0;
        }
        let unit = axis.scale.unit(span.high.abs().max(span.low.abs()));
        let mut least_step = (span.high - span.low) / unit.size / most_steps;
        if matches!(axis.scale, Scale::Count | Scale::Bytes) && unit.size == 1.0 {
            least_step = least_step.max(1.0);
        }
        Self { scale: axis.scale, span, pixels, unit, step: round_up(least_step) }
    }

    fn span_in_steps(&self) -> Span {
        let [low, high] = [self.span.low, self.span.high].map(|it| it / self.unit.size / self.step);
        Span { low, high }
    }

    pub(super) fn pixel(&self, value: f64) -> f64 {
        let Pixels { low, high } = self.pixels;
        low + (high - low) * (value - self.span.low) / (self.span.high - self.span.low)
    }

    pub(super) fn ticks(&self) -> Vec<Tick> {
        const MOST: usize = 20;
        let steps = self.span_in_steps();
        let (first, last) =
            ((steps.low - SLACK).ceil() as i64, (steps.high + SLACK).floor() as i64);
        let decimals = (-self.step.log10() - SLACK).ceil().max(0.0) as usize;
        let mut ticks = Vec::new();
        for number in (first..=last).take(MOST) {
            let value = number as f64 * self.step;
            let label =
                if number == 0 { "0".into() } else { decimal(value, decimals) + self.unit.suffix };
            ticks.push(Tick { pixel: self.pixel(value * self.unit.size), label });
        }
        ticks
    }
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= value).unwrap_or(10.0)
}

/// Keeps a rounding error, as in shares that sum to just over 1, from costing a whole tick.
const SLACK: f64 = 1e-6;

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: [f64; 2]) -> Vec<String> {
        let y = Projection::rounded(axis, Span::of(values), Pixels { low: 200.0, high: 0.0 });
        y.ticks().into_iter().map(|tick| tick.label).collect()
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

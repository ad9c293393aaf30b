//! A change, and how far it may be off.

use super::runs::Runs;
use crate::stats::{student_p_value, student_quantile};

/// One measure of a change confirms another if it is this part of it.
pub(super) const CONFIRMING_PART: f64 = 0.5;

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub(super) effect: f64,
    pub(super) variance: f64,
    /// The part of the variance that rests on the spread of a few runs, and so may itself be off.
    pub(super) uncertain: f64,
}

impl Estimate {
    /// One run's variance is `modelled`, plus the `excess` over that which the runs show.
    pub(super) fn of(runs: &Runs<'_>, effect: f64, modelled: f64, excess: f64) -> Self {
        let variance = runs.variance_of_difference(modelled + excess);
        Self { effect, variance, uncertain: runs.variance_of_difference(excess) }
    }

    /// How many standard errors the change is.
    pub(super) fn strength(self) -> f64 {
        if self.effect == 0.0 { 0.0 } else { self.effect.abs() / self.variance.sqrt() }
    }

    /// The chance of so strong a change if there is none. `degrees` are those of the runs' spread.
    pub(super) fn p_value(self, degrees: f64) -> f64 {
        student_p_value(self.strength(), self.degrees(degrees))
    }

    /// Whether it is significant at this level, and in the direction of `effect`.
    pub(super) fn has_followed(self, effect: f64, level: f64, degrees: f64) -> bool {
        self.effect * effect > 0.0 && self.p_value(degrees) <= level
    }

    /// How far the change is off, at most, but for this chance.
    pub(super) fn reach(self, chance: f64, degrees: f64) -> f64 {
        student_quantile(chance, self.degrees(degrees)) * self.variance.sqrt()
    }

    /// Satterthwaite's approximation.
    fn degrees(self, of_spread: f64) -> f64 {
        if self.uncertain > 0.0 {
            of_spread * (self.variance / self.uncertain).powi(2)
        } else {
            f64::INFINITY
        }
    }

    pub(super) fn times(self, factor: f64) -> Self {
        let (variance, uncertain) =
            (self.variance * factor * factor, self.uncertain * factor * factor);
        Self { effect: self.effect * factor, variance, uncertain }
    }

    /// From the logarithm of a ratio to a difference, for a weight that is `level` midway.
    pub(super) fn as_difference(self, level: f64) -> Self {
        Self { effect: 2.0 * (self.effect / 2.0).tanh(), ..self }.times(level)
    }

    /// The sum of two independent estimates.
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            effect: self.effect + other.effect,
            variance: self.variance + other.variance,
            uncertain: self.uncertain.hypot(other.uncertain),
        }
    }

    /// The best blend of two independent estimates of one change.
    pub(super) fn blend(self, other: Self) -> Self {
        let part = other.variance / (self.variance + other.variance);
        self.times(part).plus(other.times(1.0 - part))
    }
}

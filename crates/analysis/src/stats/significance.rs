//! Intervals and tests, each checked against published values.

use std::f64::consts::PI;

const Z_95: f64 = 1.959_963_985;

/// Wilson's 95% score interval for a share of `samples`.
pub(crate) fn wilson_interval(share: f64, samples: f64) -> [f64; 2] {
    let pull = Z_95 * Z_95 / samples;
    let centre = (share + pull / 2.0) / (1.0 + pull);
    let reach = (pull * (share * (1.0 - share) + pull / 4.0)).sqrt() / (1.0 + pull);
    [(centre - reach).clamp(0.0, share), (centre + reach).clamp(share, 1.0)]
}

/// The chance of a standard normal value at least as far from 0 as `z`.
pub(crate) fn normal_p_value(z: f64) -> f64 {
    let z = z.abs();
    let density = (-z * z / 2.0).exp() / (2.0 * PI).sqrt();
    if z < 3.0 {
        let terms = (1..60)
            .scan(z, |term, n| Some(std::mem::replace(term, *term * z * z / f64::from(2 * n + 1))));
        1.0 - 2.0 * density * terms.sum::<f64>()
    } else {
        // Laplace's continued fraction keeps its relative precision far into the tail.
        2.0 * density / (1..60).rev().fold(z, |tail, n| z + f64::from(n) / tail)
    }
}

/// The same for Student's t. `degrees` is rounded down, which errs towards a larger value.
pub(crate) fn student_p_value(t: f64, degrees: f64) -> f64 {
    const LIKE_NORMAL: f64 = 500.0;
    if degrees > LIKE_NORMAL || !t.is_finite() {
        return normal_p_value(t);
    }
    // The finite series for whole degrees of freedom.
    let degrees = (degrees as u32).max(1);
    let angle = (t.abs() / f64::from(degrees).sqrt()).atan();
    let (mut term, mut sum) = (if degrees % 2 == 1 { angle.cos() } else { 1.0 }, 0.0);
    for power in (degrees % 2..degrees - 1).step_by(2) {
        sum += term;
        term *= angle.cos().powi(2) * f64::from(power + 1) / f64::from(power + 2);
    }
    let within =
        if degrees % 2 == 1 { 2.0 / PI * (angle + angle.sin() * sum) } else { angle.sin() * sum };
    (1.0 - within).max(normal_p_value(t))
}

/// The value of Student's t that is exceeded, in either direction, with this chance.
pub(crate) fn student_quantile(chance: f64, degrees: f64) -> f64 {
    let (mut low, mut high) = (0.0, 1000.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        if student_p_value(middle, degrees) > chance {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near(got: f64, expected: f64) {
        assert!((got / expected - 1.0).abs() < 2e-3, "{got} is not {expected}");
    }

    #[test]
    fn wilson_interval_of_81_in_263() {
        let [low, high] = wilson_interval(81.0 / 263.0, 263.0);
        assert_near(low, 0.2553);
        assert_near(high, 0.3662);
        assert_eq!(wilson_interval(0.0, 20.0)[0], 0.0);
        assert_near(wilson_interval(0.0, 20.0)[1], 0.1611);
    }

    #[test]
    fn p_values_match_the_tables() {
        assert_near(normal_p_value(1.96), 0.05);
        assert_near(normal_p_value(-5.0), 5.733e-7);
        assert_eq!(normal_p_value(f64::INFINITY), 0.0);
        for (t, degrees) in [(63.657, 1.0), (9.925, 2.0), (4.032, 5.0), (3.169, 10.0)] {
            assert_near(student_p_value(t, degrees), 0.01);
            assert_near(student_quantile(0.01, degrees), t);
        }
    }
}

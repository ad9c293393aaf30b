//! The ratio of two things that were measured in pairs.
//!
//! Whatever slows the machine for a while slows both runs of a pair, and so leaves their ratio
//! alone. What hits just one of them widens the interval.

use serde::Serialize;

use super::student_p_value;

/// One quantity over another, with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Ratio {
    /// The geometric mean of the pairs' ratios.
    pub ratio: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// Student's interval for the mean of the ratios' logarithms. It needs two ratios, all positive.
pub(crate) fn mean_ratio(ratios: &[f64]) -> Option<Ratio> {
    if ratios.len() < 2 || !ratios.iter().all(|ratio| ratio.is_finite() && *ratio > 0.0) {
        return None;
    }
    let count = ratios.len() as f64;
    let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / count;
    let squares: f64 = ratios.iter().map(|ratio| (ratio.ln() - mean).powi(2)).sum();
    let reach = critical_t(count - 1.0) * (squares / (count - 1.0) / count).sqrt();
    Some(Ratio { ratio: mean.exp(), low: (mean - reach).exp(), high: (mean + reach).exp() })
}

/// The t that is exceeded, to either side, one time in twenty. Found by bisection.
fn critical_t(degrees: f64) -> f64 {
    let (mut low, mut high) = (0.0, 20.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        if student_p_value(middle, degrees) > 0.05 {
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

    #[test]
    fn critical_values_match_the_tables() {
        for (degrees, expected) in [(1.0, 12.706), (2.0, 4.303), (5.0, 2.571), (19.0, 2.093)] {
            assert!((critical_t(degrees) - expected).abs() < 1e-3, "{degrees}");
        }
    }

    #[test]
    fn the_interval_is_even_in_the_logarithm() {
        // To base 2 these are 0, 1 and 2: a mean of 1, and a standard error of 1/√3.
        let Ratio { ratio, low, high } = mean_ratio(&[1.0, 2.0, 4.0]).unwrap();
        assert!((ratio - 2.0).abs() < 1e-9);
        assert!((high.log2() - 1.0 - 4.303 / 3f64.sqrt()).abs() < 1e-3);
        assert!((low * high - 4.0).abs() < 1e-9);
        assert!(mean_ratio(&[2.0]).is_none() && mean_ratio(&[2.0, f64::NAN]).is_none());
    }
}

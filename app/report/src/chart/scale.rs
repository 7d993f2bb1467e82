//! An axis with round ticks.

use crate::figures;

pub(super) struct Scale {
    pub(super) logarithmic: bool,
    /// At least two, rising. The first and last are the axis's ends.
    pub(super) ticks: Vec<f64>,
}

impl Scale {
    pub(super) fn new(logarithmic: bool, values: &[f64]) -> Self {
        match logarithmic {
            true => Self::logarithmic(values),
            false => Self::linear(values),
        }
    }

    /// From zero, so that lengths are in proportion.
    pub(super) fn linear(values: &[f64]) -> Self {
        let low = values.iter().copied().fold(0.0, f64::min);
        let high = values.iter().copied().fold(0.0, f64::max);
        Self::between(low, if high > low { high } else { 1.0 })
    }

    /// No wider than the values need, for marks that have a place and no length.
    pub(super) fn around(values: &[f64]) -> Self {
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // Ticks have three digits, which must tell them apart.
        let least = 0.1 * low.abs().max(high.abs());
        match high > low {
            true => Self::between(low, high.max(low + least)),
            false => Self::linear(values),
        }
    }

    fn between(low: f64, high: f64) -> Self {
        let rough = (high - low) / 7.0;
        let power = 10f64.powf(rough.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|digit| digit * power);
        let step = (steps.into_iter().find(|&step| step >= rough)).unwrap_or(10.0 * power);
        // Shares that add up to a hair over 100% should not cost another tick.
        let (first, last) = ((low / step).floor(), (high / step - 1e-9).ceil());
        Self {
            logarithmic: false,
            ticks: (first as i64..=last as i64)
                .map(|tick| tick as f64 * step)
                .collect(),
        }
    }

    fn logarithmic(values: &[f64]) -> Self {
        let positive = || values.iter().copied().filter(|&value| value > 0.0);
        let low = positive().reduce(f64::min).unwrap_or(1.0);
        let high = positive().fold(1.01 * low, f64::max);
        let digits: &[f64] = if high / low < 500.0 {
            &[1.0, 2.0, 5.0]
        } else {
            &[1.0]
        };
        let all: Vec<f64> = (low.log10().floor() as i32 - 1..=high.log10().ceil() as i32 + 1)
            .flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power)))
            .collect();
        let first = all.partition_point(|&tick| tick <= low) - 1;
        let last = all.partition_point(|&tick| tick < high);
        Self {
            logarithmic: true,
            ticks: all[first..=last].to_vec(),
        }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub(super) fn fraction(&self, value: f64) -> f64 {
        let (low, high) = (self.ticks[0], self.ticks[self.ticks.len() - 1]);
        if self.logarithmic {
            (value.max(low) / low).ln() / (high / low).ln()
        } else {
            (value - low) / (high - low)
        }
    }
}

/// A tick's value with no needless zeros.
pub(super) fn label(tick: f64) -> String {
    let text = figures::rounded(tick);
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_data() {
        let labels = |scale: Scale| scale.ticks.into_iter().map(label).collect::<Vec<_>>();
        let linear = labels(Scale::linear(&[0.3, 2.2]));
        assert_eq!(linear, ["0", "0.5", "1", "1.5", "2", "2.5"]);
        let around = labels(Scale::around(&[0.984, 1.001]));
        assert_eq!(around, ["0.98", "1", "1.02", "1.04", "1.06", "1.08", "1.1"]);
        let logarithmic = labels(Scale::logarithmic(&[7.0, 130.0]));
        assert_eq!(logarithmic, ["5", "10", "20", "50", "100", "200"]);
    }
}

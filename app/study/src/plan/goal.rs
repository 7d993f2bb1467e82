//! `--count` and `--target`.

use std::fmt;
use std::str::FromStr;

use cyclesmith_planner::Responses;

use crate::units;

const MOST_ELEMENTS: usize = 1024;

/// A range that includes both its ends.
#[derive(Clone, Copy, Debug)]
pub struct Counts(pub usize, pub usize);

impl Counts {
    pub(super) fn iter(self) -> impl Iterator<Item = usize> {
        self.0..=self.1
    }
}

impl FromStr for Counts {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = text
            .split_once("..=")
            .or(text.split_once(".."))
            .unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first @ 1..), Ok(last @ ..=MOST_ELEMENTS)) if first <= last => {
                Ok(Self(first, last))
            }
            _ => Err(format!(
                "give a count from 1 to {MOST_ELEMENTS}, or a rising range such as 1..8"
            )),
        }
    }
}

/// A bound on response time, such as `p99=1ms`.
#[derive(Clone, Debug)]
pub struct Goal {
    /// None is the mean.
    pub(super) quantile: Option<f64>,
    pub(super) seconds: f64,
    text: String,
}

impl Goal {
    pub(super) fn is_met(&self, responses: &Responses) -> bool {
        let seconds = self
            .quantile
            .map_or(responses.mean(), |quantile| responses.quantile(quantile));
        // Rounding must not fail a time that is exactly the bound.
        seconds <= self.seconds * (1.0 + 1e-9)
    }
}

impl FromStr for Goal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || "give mean, max or a percentile, and a time, as in p99=1ms".to_owned();
        let (statistic, time) = text.split_once('=').ok_or_else(wrong)?;
        let quantile = match statistic.trim().to_lowercase().as_str() {
            "mean" => None,
            "max" => Some(1.0),
            "p999" => Some(0.999),
            other => {
                let percent = other
                    .strip_prefix('p')
                    .and_then(|digits| digits.parse::<f64>().ok());
                Some(
                    percent
                        .filter(|&percent| percent > 0.0 && percent <= 100.0)
                        .ok_or_else(wrong)?
                        / 100.0,
                )
            }
        };
        Ok(Self {
            quantile,
            seconds: units::parse_seconds(time)?,
            text: text.into(),
        })
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

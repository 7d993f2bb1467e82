//! `--count` and `--target`.

use std::fmt;
use std::str::FromStr;

use cyclesmith_planner::{Noise, Outcome, Responses, Status};

use cyclesmith_study::Error;
use cyclesmith_text::units;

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
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (first, last) = text
            .split_once("..=")
            .or(text.split_once(".."))
            .unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first @ 1..), Ok(last @ ..=MOST_ELEMENTS)) if first <= last => {
                Ok(Self(first, last))
            }
            _ => Err(Error::Usage(format!(
                "give a count from 1 to {MOST_ELEMENTS}, or a rising range such as 1..8"
            ))),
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Met,
    Missed,
    /// A bad spell of the machine would bring this many seconds.
    BrokenByNoise(f64),
    /// The predicted times meet it, but the real engine took this many seconds.
    BrokenInReplay(f64),
}

impl Goal {
    pub(super) fn judge(
        &self,
        outcome: &Outcome,
        noise: Option<&Noise>,
        replay: Option<&Responses>,
    ) -> Verdict {
        let responses = &outcome.responses;
        if outcome.status != Status::Held {
            return Verdict::Missed;
        }
        let margin = noise.map_or(0.0, |noise| {
            noise.margin(self.quantile, responses.count(), outcome.seconds)
        });
        let predicted = responses.statistic(self.quantile);
        let usual = responses.statistic(self.quantile.map(|quantile| quantile.min(0.5)));
        let measured = replay.map_or(0.0, |times| times.statistic(self.quantile));
        // Where the noise alone is too much, no count would help, so that is the cause to name.
        if !self.allows(predicted) && self.allows(margin) {
            Verdict::Missed
        } else if !self.allows(usual + margin) {
            Verdict::BrokenByNoise(usual + margin)
        } else if !self.allows(measured) {
            Verdict::BrokenInReplay(measured)
        } else {
            Verdict::Met
        }
    }

    /// Rounding must not fail a time that is exactly the bound.
    fn allows(&self, seconds: f64) -> bool {
        seconds <= self.seconds * (1.0 + 1e-9)
    }
}

impl FromStr for Goal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let wrong =
            || Error::Usage("give mean, max or a percentile, and a time, as in p99=1ms".into());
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use cyclesmith_planner::{Model, Probes, Processor, Request, System, Traffic};

    use super::*;

    #[test]
    fn a_target_must_outlast_the_noise_and_the_replay() {
        // A worker wakes in 20 us, but twice in 800 probes it takes 900 us, which ten requests miss.
        let mut delays = vec![20e-6; 800];
        delays[400..402].fill(900e-6);
        let noise = Noise::new(vec![Probes { gap: 1e-3, delays }]);
        let system = System {
            noise: Some(Arc::new(noise.clone())),
            ..System::new(Processor::fixed_rate(1e6), Traffic::Web)
        };
        let mut model = Model::new(&system, 1);
        for session in 0..10 {
            let (time, bytes) = (session as f64, 30);
            model.arrive(Request {
                time,
                session,
                bytes,
            });
        }
        let outcome = model.finish();
        let judge = |goal: &str, replay| {
            let goal: Goal = goal.parse().unwrap();
            goal.judge(&outcome, Some(&noise), replay)
        };
        assert_eq!(judge("p90=40us", None), Verdict::Missed);
        assert!(matches!(
            judge("p99=100us", None),
            Verdict::BrokenByNoise(seconds) if (seconds - 930e-6).abs() < 1e-6
        ));
        assert_eq!(judge("p90=100us", None), Verdict::Met);
        assert_eq!(judge("p99=1ms", None), Verdict::Met);
        let slow = Responses::from_iter([2e-3]);
        assert_eq!(judge("p99=1ms", Some(&slow)), Verdict::BrokenInReplay(2e-3));
    }
}

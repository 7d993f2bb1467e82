//! One of our figures beside the paper's, and the one rule that judges it.

use cyclesmith_report::figures::rounded;
use serde::Serialize;

use crate::{Bound, Verdict};

const TOLERANCE: f64 = 0.10;

/// Units in which 1 means no effect. Such a figure is judged by its distance from 1.
const RATIOS: [&str; 2] = ["speedup", "slowdown"];

/// Our reading of a limit that "has an effect", where a paper gives no figure.
pub(super) const NOTICEABLE: f64 = 1.05;

pub(super) const UNKNOWN: &str = "The cause is unknown.";

pub(super) const RULE: &str = "A figure agrees if it is within 10% of the published value or, where the \
    paper gives only a bound, inside that bound. Otherwise it is higher or lower. A speedup is judged by \
     its gain, so 1.43 is met by 1.39 to 1.47. A cause is named only if the figure agrees without it.";

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub paper: &'static str,
    pub item: String,
    pub unit: &'static str,
    pub published: Option<f64>,
    /// None if the experiment can't be run here.
    pub ours: Option<f64>,
    #[serde(serialize_with = "cyclesmith_report::as_text")]
    pub verdict: Verdict,
    pub bound: Option<Bound>,
    /// Why ours differs, or that this is unknown.
    pub note: Option<String>,
    /// Of a timing: how much slower the median sample was than the best, as a fraction.
    pub spread: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Published {
    About(f64),
    AtMost(f64),
    AtLeast(f64),
}

impl Published {
    fn value_and_bound(self) -> (f64, Option<Bound>) {
        match self {
            Self::About(value) => (value, None),
            Self::AtMost(value) => (value, Some(Bound::AtMost)),
            Self::AtLeast(value) => (value, Some(Bound::AtLeast)),
        }
    }

    fn is_met_by(self, ours: f64, unit: &str) -> bool {
        match self {
            Self::About(value) => {
                let no_effect = if RATIOS.contains(&unit) { 1.0 } else { 0.0 };
                let slack = TOLERANCE * (value - no_effect).abs();
                (value - slack..=value + slack).contains(&ours)
            }
            Self::AtMost(value) => ours <= value,
            Self::AtLeast(value) => ours >= value,
        }
    }
}

/// The figure again, with one suspected cause of a difference taken away.
pub(super) struct Trial {
    /// Completes "A likely cause is".
    pub(super) suspect: &'static str,
    /// What was changed, as the start of a sentence.
    pub(super) change: String,
    pub(super) ours: f64,
}

pub(super) struct Finding {
    item: String,
    unit: &'static str,
    /// Or why it could not be measured.
    ours: Result<f64, String>,
    published: Option<Published>,
    trial: Option<Trial>,
    observation: Option<String>,
}

impl Finding {
    pub(super) fn new(
        item: impl Into<String>,
        unit: &'static str,
        ours: f64,
        published: impl Into<Option<Published>>,
    ) -> Self {
        Self {
            item: item.into(),
            unit,
            ours: Ok(ours),
            published: published.into(),
            trial: None,
            observation: None,
        }
    }

    pub(super) fn not_run(self, reason: String) -> Self {
        let ours = Err(reason);
        Self { ours, ..self }
    }

    /// The only way to name a cause: it is named if the trial's figure agrees.
    pub(super) fn tried(self, trial: impl Into<Option<Trial>>) -> Self {
        let trial = trial.into();
        Self { trial, ..self }
    }

    /// Something else that this run measured, for a reader who looks into a difference. It must claim
    /// no cause.
    pub(super) fn observed(self, sentence: impl Into<String>) -> Self {
        let observation = Some(sentence.into());
        Self {
            observation,
            ..self
        }
    }

    fn explanation(&self, published: Published) -> String {
        let mut note = match &self.trial {
            None => UNKNOWN.into(),
            Some(Trial {
                suspect,
                change,
                ours,
            }) => {
                let result = format!("{change}, ours is {}", rounded(*ours));
                match published.is_met_by(*ours, self.unit) {
                    true => format!("A likely cause is {suspect}. {result}, which agrees."),
                    false => format!("{UNKNOWN} {result}, which doesn't agree either."),
                }
            }
        };
        note.extend(self.observation.iter().flat_map(|sentence| [" ", sentence]));
        note
    }

    pub(super) fn judged(self, paper: &'static str) -> Row {
        let (verdict, note) = match (&self.ours, self.published) {
            (Err(reason), _) => (Verdict::NotRun, Some(reason.clone())),
            (_, None) => (Verdict::Unpublished, None),
            (&Ok(ours), Some(published)) if published.is_met_by(ours, self.unit) => {
                (Verdict::Agrees, None)
            }
            (&Ok(ours), Some(published)) => {
                let is_higher = ours > published.value_and_bound().0;
                let verdict = if is_higher {
                    Verdict::Higher
                } else {
                    Verdict::Lower
                };
                (verdict, Some(self.explanation(published)))
            }
        };
        let (published, bound) = self.published.map(Published::value_and_bound).unzip();
        Row {
            paper,
            item: self.item,
            unit: self.unit,
            published,
            ours: self.ours.ok(),
            verdict,
            bound: bound.flatten(),
            note,
            spread: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Published::*;
    use super::*;

    #[test]
    fn the_rule_holds_at_its_edges_and_judges_a_ratio_by_its_gain() {
        for (ours, unit, published, verdict) in [
            (110.0, "cycles", Some(About(100.0)), Verdict::Agrees),
            (110.1, "cycles", Some(About(100.0)), Verdict::Higher),
            (89.9, "cycles", Some(About(100.0)), Verdict::Lower),
            (0.0, "ciphers", Some(About(0.0)), Verdict::Agrees),
            (1.0, "ciphers", Some(About(0.0)), Verdict::Higher),
            (1.0, "percent", Some(AtMost(10.0)), Verdict::Agrees),
            (10.1, "percent", Some(AtMost(10.0)), Verdict::Higher),
            (9.9, "percent", Some(AtLeast(10.0)), Verdict::Lower),
            (1.0, "percent", None, Verdict::Unpublished),
            (1.10, "speedup", Some(About(1.43)), Verdict::Lower),
            (1.38, "speedup", Some(About(1.43)), Verdict::Lower),
            (1.39, "speedup", Some(About(1.43)), Verdict::Agrees),
            (1.47, "speedup", Some(About(1.43)), Verdict::Agrees),
            (1.48, "slowdown", Some(About(1.43)), Verdict::Higher),
            (0.79, "speedup", Some(About(0.8)), Verdict::Agrees),
            (0.75, "speedup", Some(About(0.8)), Verdict::Lower),
        ] {
            let row = Finding::new("", unit, ours, published).judged("");
            assert_eq!(row.verdict, verdict, "{ours}");
        }
    }

    #[test]
    fn a_cause_is_named_only_if_its_trial_agrees() {
        let note = |ours, without: Option<f64>| {
            let trial = without.map(|ours| Trial {
                suspect: "the clock",
                change: "At one clock".into(),
                ours,
            });
            let finding = Finding::new("", "speedup", ours, About(1.5));
            finding.tried(trial).observed("Seen.").judged("").note
        };
        assert_eq!(
            note(1.1, Some(1.52)).unwrap(),
            "A likely cause is the clock. At one clock, ours is 1.52, which agrees. Seen."
        );
        for missed in [None, Some(1.4), Some(1.6)] {
            let note = note(1.1, missed).unwrap();
            assert!(
                note.starts_with(UNKNOWN) && !note.contains("the clock"),
                "{note}"
            );
        }
        assert_eq!(note(1.5, Some(1.5)), None);
    }
}

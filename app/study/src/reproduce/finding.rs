//! One of our figures beside the paper's, and the one rule that judges it.

use serde::Serialize;

const TOLERANCE: f64 = 0.25;

pub(super) const RULE: &str = "A figure agrees if it is within 25% of the published value or, where the \
    paper gives only a bound, inside that bound. Otherwise it is higher or lower.";

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub paper: &'static str,
    pub item: String,
    pub unit: &'static str,
    pub published: Option<f64>,
    /// None if this CPU can't run the experiment.
    pub ours: Option<f64>,
    /// `agrees`, `higher`, `lower`, or `unpublished` where the paper's text gives no figure. A
    /// paper with a rule of its own has its own verdicts.
    pub verdict: &'static str,
    /// `at most` or `at least`, if `published` is a bound.
    pub bound: Option<&'static str>,
    /// Why ours differs.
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

pub(super) struct Finding {
    item: String,
    unit: &'static str,
    ours: f64,
    published: Option<Published>,
    if_higher: Option<String>,
    if_lower: Option<String>,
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
            ours,
            published: published.into(),
            if_higher: None,
            if_lower: None,
        }
    }

    /// The cause, shown only while ours is higher, so that it can't outlive what it explains.
    pub(super) fn if_higher(mut self, cause: impl Into<String>) -> Self {
        self.if_higher = Some(cause.into());
        self
    }

    pub(super) fn if_lower(mut self, cause: impl Into<String>) -> Self {
        self.if_lower = Some(cause.into());
        self
    }

    pub(super) fn judged(self, paper: &'static str) -> Row {
        let judged = self.published.map(|published| match published {
            Published::About(value) => {
                let slack = TOLERANCE * value.abs();
                (value, None, value - slack..=value + slack)
            }
            Published::AtMost(value) => (value, Some("at most"), f64::NEG_INFINITY..=value),
            Published::AtLeast(value) => (value, Some("at least"), value..=f64::INFINITY),
        });
        let (verdict, note) = match &judged {
            None => ("unpublished", None),
            Some((.., agreed)) if agreed.contains(&self.ours) => ("agrees", None),
            Some((value, ..)) if self.ours > *value => ("higher", self.if_higher),
            Some(_) => ("lower", self.if_lower),
        };
        Row {
            paper,
            item: self.item,
            unit: self.unit,
            published: judged.as_ref().map(|&(value, ..)| value),
            ours: Some(self.ours),
            verdict,
            bound: judged.and_then(|(_, bound, _)| bound),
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
    fn the_rule_holds_at_its_edges_and_picks_the_cause() {
        for (ours, published, verdict, note) in [
            (125.0, Some(About(100.0)), "agrees", None),
            (125.1, Some(About(100.0)), "higher", Some("up")),
            (74.9, Some(About(100.0)), "lower", Some("down")),
            (0.0, Some(About(0.0)), "agrees", None),
            (1.0, Some(About(0.0)), "higher", Some("up")),
            (1.0, Some(AtMost(10.0)), "agrees", None),
            (10.1, Some(AtMost(10.0)), "higher", Some("up")),
            (9.9, Some(AtLeast(10.0)), "lower", Some("down")),
            (1.0, None, "unpublished", None),
        ] {
            let finding = Finding::new("", "", ours, published);
            let row = finding.if_higher("up").if_lower("down").judged("");
            assert_eq!(
                (row.verdict, row.note.as_deref()),
                (verdict, note),
                "{ours}"
            );
        }
    }
}

//! A claim that one form is faster than another, and the one rule that judges it.

use cyclesmith_crypto::Backend;
use cyclesmith_techniques::{Figure, Kind, Lack, Unit};

use super::PAPER;
use super::measure::{Found, Measured, find};
use crate::finding::Published::About;
use crate::finding::{Finding, UNKNOWN};
use crate::{Row, Verdict};
use cyclesmith_study::Error;

const TIE: f64 = 1.05;

pub(super) const RULE: &str = "Each of Gueron's claims is that one form is faster than another. It \
    holds if that form is over 5% faster on this CPU, is reversed if the other is, and is otherwise a \
    tie. Where the tutorial says by how much, a second row agrees if our gain is within 10% of that one, \
    and a share agrees within 10% too. A form's own figure is only measured, and what this CPU lacks \
    the instructions for is not run.";

/// Forms are named as `experiment: form`.
pub(super) struct Claim {
    pub(super) says: &'static str,
    pub(super) fast: &'static str,
    pub(super) slow: &'static str,
}

/// The tutorial's figures, by form.
pub(super) type Figures = [(&'static str, f64)];

pub(super) fn published(figures: &Figures, path: &str) -> Option<f64> {
    let found = figures.iter().find(|(form, _)| *form == path);
    found.map(|&(_, figure)| figure)
}

/// A row that makes no claim.
pub(super) fn measured(
    item: String,
    unit: &'static str,
    published: Option<f64>,
    ours: Result<Figure, Lack>,
) -> Row {
    Row {
        paper: PAPER.name,
        item,
        unit,
        published,
        ours: ours.ok().map(|figure| figure.value),
        verdict: if ours.is_ok() {
            Verdict::Measured
        } else {
            Verdict::NotRun
        },
        bound: None,
        note: ours.err().map(|Lack(feature)| format!("Needs {feature}.")),
        spread: ours.ok().map(|figure| figure.spread),
    }
}

/// A figure that is worked out from two others, and has the greater of their spreads.
pub(super) fn derived(
    a: Found,
    b: Found,
    value: impl FnOnce(Unit, f64, f64) -> f64,
) -> Result<Figure, Lack> {
    let ((unit, a), (_, b)) = (a?, b?);
    Ok(Figure {
        value: value(unit, a.value, b.value),
        spread: a.spread.max(b.spread),
    })
}

fn judged(item: String, published: Option<f64>, fast: Found, slow: Found) -> Row {
    let row = measured(
        item,
        "speedup",
        published,
        derived(fast, slow, Unit::speedup),
    );
    let verdict = match row.ours {
        Some(speedup) if speedup > TIE => Verdict::Holds,
        Some(speedup) if speedup < TIE.recip() => Verdict::Reversed,
        Some(_) => Verdict::Tie,
        None => row.verdict,
    };
    Row { verdict, ..row }
}

/// `row` as a figure beside the tutorial's, by the rule for all papers. None unless it has both.
pub(super) fn compared(item: String, row: &Row) -> Option<Row> {
    let finding = Finding::new(item, row.unit, row.ours?, About(row.published?));
    Some(Row {
        spread: row.spread,
        ..finding.judged(PAPER.name)
    })
}

impl Claim {
    pub(super) fn judged(&self, figures: &Figures, experiments: &[Measured]) -> Result<Row, Error> {
        // In each of the tutorial's pairs the claimed form won, whichever way the unit runs.
        let pair = published(figures, self.fast).zip(published(figures, self.slow));
        let speedup = pair.map(|(a, b)| (100.0 * a.max(b) / a.min(b)).round() / 100.0);
        let (fast, slow) = (find(experiments, self.fast)?, find(experiments, self.slow)?);
        let mut row = judged(self.says.into(), speedup, fast, slow);
        if matches!(row.verdict, Verdict::Tie | Verdict::Reversed) {
            row.note = Some(UNKNOWN.into());
        }
        Ok(row)
    }
}

/// Our own claim: that the library's `backend` beats each alternative that it could adopt. That is the
/// backend with the alternatives' instructions, since a wider vector would win whatever its form.
pub(super) fn against_the_library(experiment: &Measured, backend: Backend) -> Option<Row> {
    let of_kind = |kind| {
        experiment
            .forms
            .iter()
            .filter(move |form| form.kind == kind)
    };
    let (unit, library) = (experiment.unit, of_kind(Kind::Library(backend)).next()?);
    let alternatives = of_kind(Kind::Rival).filter_map(|form| form.figure.ok());
    let best = alternatives.max_by(|a, b| unit.speedup(a.value, b.value).total_cmp(&1.0))?;
    let item = format!("{}: {} beats the best rival", experiment.name, library.name);
    let library = library.figure.map(|figure| (unit, figure));
    let mut row = judged(item, None, library, Ok((unit, best)));
    if cfg!(debug_assertions) && row.verdict == Verdict::Reversed {
        row.note = Some(
            "This is a debug build, in which only the alternatives are fully optimised.".into(),
        );
    }
    Some(row)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_holds_at_its_edges_in_both_kinds_of_unit() {
        let (cycles, rate) = (Unit::Cycles("", 1), Unit::CallsASecond(""));
        for (unit, fast, slow, verdict) in [
            (cycles, 100.0, 105.1, Verdict::Holds),
            (cycles, 100.0, 104.9, Verdict::Tie),
            (cycles, 104.9, 100.0, Verdict::Tie),
            (cycles, 105.1, 100.0, Verdict::Reversed),
            (rate, 105.1, 100.0, Verdict::Holds),
            (rate, 100.0, 105.1, Verdict::Reversed),
        ] {
            let found = |value, spread| Ok((unit, Figure { value, spread }));
            let row = judged(String::new(), None, found(fast, 0.1), found(slow, 0.2));
            assert_eq!((row.verdict, row.spread), (verdict, Some(0.2)), "{fast}");
        }
    }

    #[test]
    fn a_claim_can_hold_by_a_gain_that_does_not_agree() {
        let found = |value| Ok((Unit::Cycles("", 1), Figure { value, spread: 0.1 }));
        for (slow, size) in [
            (110.0, Verdict::Lower),
            (141.0, Verdict::Agrees),
            (150.0, Verdict::Higher),
        ] {
            let claim = judged(String::new(), Some(1.43), found(100.0), found(slow));
            let gain = compared(String::new(), &claim).unwrap();
            assert_eq!((claim.verdict, gain.verdict), (Verdict::Holds, size));
        }
    }

    #[test]
    fn on_another_architecture_a_claim_is_listed_with_its_published_figure() {
        let (says, fast, slow) = ("", "a: b", "a: c");
        let row = Claim { says, fast, slow }.judged(&[(fast, 2.0), (slow, 3.0)], &[]);
        let row = row.unwrap();
        assert_eq!(
            (row.verdict, row.ours, row.published),
            (Verdict::NotRun, None, Some(1.5))
        );
        assert_eq!(row.note.unwrap(), "Needs x86-64.");
    }
}

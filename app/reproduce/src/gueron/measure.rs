//! Runs the experiments.

use std::time::Duration;

use cyclesmith_techniques::{Experiment, Figure, Kind, Lack, Topic, Unit};

use crate::Progress;
use cyclesmith_study::Error;

/// A neighbour on the same core can slow a whole benchmark, so each is run at several different times.
pub(super) const PASSES: usize = 5;
/// For one form in one pass.
const BUDGET: Duration = Duration::from_millis(16);
const SEED: u64 = 2011;

pub(super) struct Timed {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) figure: Result<Figure, Lack>,
}

pub(super) struct Measured {
    pub(super) name: String,
    pub(super) unit: Unit,
    pub(super) forms: Vec<Timed>,
}

impl Measured {
    fn new(experiment: &mut Experiment) -> Self {
        let figures = experiment.race(BUDGET);
        let forms = experiment.forms.iter().zip(figures);
        Self {
            name: experiment.name.clone(),
            unit: experiment.unit,
            forms: Vec::from_iter(forms.map(|(form, figure)| Timed {
                name: form.name.clone(),
                kind: form.kind,
                figure,
            })),
        }
    }

    /// Keeps each form's best pass.
    fn repeat(&mut self, experiment: &mut Experiment) {
        for (form, figure) in self.forms.iter_mut().zip(experiment.race(BUDGET)) {
            if let (Ok(best), Ok(figure)) = (&mut form.figure, figure)
                && self.unit.speedup(figure.value, best.value) > 1.0
            {
                *best = figure;
            }
        }
    }
}

pub(super) fn measure<const N: usize>(
    topics: [Topic; N],
    progress: Progress<'_>,
) -> Result<Vec<Vec<Measured>>, Error> {
    let experiments = Result::<Vec<_>, _>::from_iter(topics.map(|topic| topic.experiments(SEED)));
    let mut experiments = experiments.map_err(|wrong| Error::Failed(wrong.to_string()))?;
    let mut measured = Vec::new();
    for experiments in &mut experiments {
        measured.push(Vec::from_iter(experiments.iter_mut().map(Measured::new)));
        progress();
    }
    for _ in 1..PASSES {
        for (measured, experiments) in measured.iter_mut().zip(&mut experiments) {
            (measured.iter_mut().zip(experiments)).for_each(|(one, again)| one.repeat(again));
            progress();
        }
    }
    Ok(measured)
}

/// The figure of the form at `path`, which is `experiment: form`. A part has no experiments on
/// other architectures.
pub(super) fn find(experiments: &[Measured], path: &str) -> Result<Found, Error> {
    let found = path.split_once(": ").and_then(|(experiment, form)| {
        let experiment = experiments.iter().find(|one| one.name == experiment)?;
        let form = experiment.forms.iter().find(|one| one.name == form)?;
        Some(form.figure.map(|figure| (experiment.unit, figure)))
    });
    (found.or(experiments.is_empty().then_some(Err(Lack("x86-64")))))
        .ok_or_else(|| Error::Failed(format!("no form is called `{path}`")))
}

pub(super) type Found = Result<(Unit, Figure), Lack>;

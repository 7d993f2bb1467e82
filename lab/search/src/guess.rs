//! A design that was not measured, as some changes to one that was.

use crate::model::Model;
use crate::{Design, PER_INSTRUCTION};

/// Of the instructions that could join a set, this many by gain and as many by gain for their area.
const MOST_ADDITIONS: usize = 10;

#[derive(Clone)]
struct Change {
    candidate: usize,
    /// The cycles that it is estimated to save in each program. They are negative if it is dropped.
    saved: Vec<f64>,
}

#[derive(Clone)]
pub(crate) struct Guess {
    pub design: Design,
    /// By the model.
    pub gates: f64,
    /// The place of the measured design, and each program's cycles with it.
    pub origin: usize,
    measured: Vec<f64>,
    changes: Vec<Change>,
}

impl Guess {
    pub(crate) fn at(origin: usize, design: Design, measured: Vec<f64>, model: &Model) -> Self {
        Guess {
            gates: model.gates(&design),
            design,
            origin,
            measured,
            changes: Vec::new(),
        }
    }

    pub(crate) fn distance(&self) -> usize {
        self.changes.len()
    }

    fn cycles(&self, model: &Model, program: usize) -> f64 {
        let saved = (self.changes.iter())
            .map(|each| each.saved[program] * model.trust(program, each.candidate));
        let measured = self.measured[program];
        (measured - saved.sum::<f64>()).max(measured / 8.0)
    }

    /// Its speed, less the price of its instructions.
    pub(crate) fn merit(&self, model: &Model) -> f64 {
        let cycles = (0..self.measured.len()).map(|program| self.cycles(model, program));
        model.speed(cycles) - PER_INSTRUCTION * self.design.len() as f64
    }

    /// Puts the error down to the last instruction that was added for each program.
    pub(crate) fn learn(&self, model: &mut Model, real: Option<&[f64]>) {
        for (program, &real) in real.unwrap_or(&self.measured).iter().enumerate() {
            if let Some(last) = self.changes.iter().rfind(|each| each.saved[program] > 0.0) {
                let error = (self.cycles(model, program) - real) / last.saved[program];
                model.learn(
                    program,
                    last.candidate,
                    model.trust(program, last.candidate) + error,
                );
            }
        }
    }

    fn changed(&self, design: Design, gates: f64, change: Change) -> Self {
        let mut changed = Guess {
            design,
            gates,
            ..self.clone()
        };
        changed.changes.push(change);
        changed
    }

    /// The best that add one instruction, drop one, or do both, within `most` gates.
    pub(crate) fn neighbours(&self, model: &Model, most: f64) -> Vec<Guess> {
        let whole = Vec::from_iter(
            model
                .covers(&self.design)
                .iter()
                .map(|cover| cover.cycles()),
        );
        // A machine that overlaps instructions takes fewer cycles than their sum.
        let scale = |program: usize| (self.cycles(model, program) / whole[program]).min(1.0);
        let scales = Vec::from_iter((0..whole.len()).map(scale));
        let mut found = self.additions(model, &scales, most, None);
        for &candidate in &self.design {
            let rest = Design::from_iter(
                self.design
                    .iter()
                    .copied()
                    .filter(|&each| each != candidate),
            );
            let covers = model.covers(&rest).into_iter().enumerate();
            let saved = covers.map(|(program, cover)| {
                (whole[program] - cover.cycles()).min(0.0) * scales[program]
            });
            let (saved, gates) = (saved.collect(), model.gates(&rest));
            let without = self.changed(rest, gates, Change { candidate, saved });
            found.extend(without.additions(model, &scales, most, Some(candidate)));
            found.push(without);
        }
        found
    }

    fn additions(
        &self,
        model: &Model,
        scales: &[f64],
        most: f64,
        besides: Option<usize>,
    ) -> Vec<Guess> {
        if self.design.len() >= model.limits.instructions {
            return Vec::new();
        }
        let (mut covers, least, mut found) =
            (model.covers(&self.design), self.merit(model), Vec::new());
        for candidate in (0..model.candidates.len()).filter(|&each| Some(each) != besides) {
            let Err(place) = self.design.binary_search(&candidate) else {
                continue;
            };
            let mut design = self.design.clone();
            design.insert(place, candidate);
            let gates = model.gates(&design);
            if gates <= most && model.has_encodings(&design) {
                let saved = covers
                    .iter_mut()
                    .zip(scales)
                    .map(|(cover, scale)| cover.gain(candidate) * scale);
                let saved = saved.collect();
                let guess = self.changed(design, gates, Change { candidate, saved });
                let gain = guess.merit(model) - least;
                found.extend((gain > 0.0).then_some((gain, guess)));
            }
        }
        let mut best = Vec::new();
        for power in [0.0, 1.0] {
            let merit = |(gain, guess): &(f64, Guess)| {
                gain / (guess.gates - self.gates).max(1.0).powf(power)
            };
            found.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
            best.extend(
                found
                    .drain(..found.len().min(MOST_ADDITIONS))
                    .map(|(_, guess)| guess),
            );
        }
        best
    }
}

//! Keeps the candidates that are worth a closer look: those that save most alone, and most for their area.

use std::collections::BTreeSet;

use crate::area::{Area, gates};
use crate::candidate::Candidate;
use crate::cover::{Cover, Ground};
use crate::families::Site;
use crate::{Limits, Profile};

/// For each program, and each of the two measures.
const BEST: usize = 120;
/// An estimate of area may be too high by this much.
pub(crate) const DOUBT: f64 = 1.5;

/// They come with the greatest gain first.
pub(crate) fn shortlist(
    candidates: &[Candidate],
    sites: &[Site],
    profiles: &[Profile],
    limits: &Limits,
) -> Vec<Candidate> {
    let areas = Vec::from_iter(
        candidates
            .iter()
            .map(|each| gates([Area::of(each)].iter(), limits)),
    );
    let none = gates([].iter(), limits);
    let fitting =
        Vec::from_iter((0..candidates.len()).filter(|&each| areas[each] <= DOUBT * limits.gates));
    let (mut kept, mut totals) = (BTreeSet::new(), vec![0.0; candidates.len()]);
    for (program, Profile { flow, cycles }) in profiles.iter().enumerate() {
        let ground = Ground {
            program,
            flow,
            sites,
            candidates,
        };
        let mut cover = Cover::new(ground, &[]);
        let mut gains = Vec::from_iter(
            fitting
                .iter()
                .map(|&each| (each, cover.gain(each) / *cycles as f64)),
        );
        gains.retain(|&(_, gain)| gain > 0.0);
        gains.iter().for_each(|&(each, gain)| totals[each] += gain);
        for power in [0.0, 1.0] {
            let merit = |&(each, gain): &(usize, f64)| gain / (areas[each] - none).powf(power);
            gains.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
            kept.extend(gains.iter().take(BEST).map(|&(each, _)| each));
        }
        // What is left after the best would otherwise be crowded out by their variations.
        let mut taken = Vec::new();
        while taken.len() < limits.instructions {
            let mut cover = Cover::new(ground, &taken);
            for (each, gain) in &mut gains {
                *gain = cover.gain(*each) / areas[*each].sqrt();
            }
            gains.retain(|&(_, gain)| gain > 0.0);
            gains.sort_by(|a, b| b.1.total_cmp(&a.1));
            kept.extend(gains.iter().take(BEST / 8).map(|&(each, _)| each));
            let Some(&(best, _)) = gains.first() else {
                break;
            };
            taken.push(best);
        }
    }
    let mut kept = Vec::from_iter(kept);
    kept.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    kept.into_iter()
        .map(|each| candidates[each].clone())
        .collect()
}

//! What to know about the front's figures.

use std::time::Duration;

use cyclesmith_target::Limit;

use super::bench::Bench;
use super::budget::Allowance;
use super::limits::{Ports, USUAL_READS};
use super::rounds::Tally;

/// What the figures mean.
pub(super) fn method(
    bench: &Bench<'_>,
    Ports { reads, writes }: Ports,
    allowances: &[Allowance],
    tally: &Tally,
) -> Vec<String> {
    let mut notes = vec![format!(
        "The speedups are over {} on {}, at the same clock rate and without key setup. The search compiled, ran and checked {} sets of instructions that read up to {reads} registers and write {writes}.",
        bench.base().isa_name(),
        bench.machine.name,
        tally.designs
    )];
    let cores = Vec::from_iter(
        allowances
            .iter()
            .filter_map(|each| Some((each.reads, each.core?))),
    );
    let interfaces = cores
        .iter()
        .map(|(reads, each)| format!("{:.2} kGE with {reads} reads", each.interface));
    notes.extend(
        cores
            .first()
            .map(|(_, first)| match bench.is_coprocessor() {
                true => format!(
                    "The core takes {:.1} kGE. A share also counts its side of CV-X-IF: {}.",
                    first.core,
                    Vec::from_iter(interfaces).join(", and ")
                ),
                false => format!("The core takes {:.1} kGE.", first.core),
            }),
    );
    if !bench.is_coprocessor() && bench.base().issue_width() != Limit::Finite(1) {
        notes.push(
            "The area is of one unit, and the speedup is with a copy in each pipe that can run it."
                .into(),
        );
    }
    if !bench.is_coprocessor() && (reads > USUAL_READS || writes > 1) {
        notes
            .push("The area leaves out any further port that the register file would need.".into());
    }
    notes
}

/// What a script's user should see too.
pub(super) fn warnings(bench: &Bench<'_>, tally: &Tally, limit: Duration) -> Vec<String> {
    let estimated = (bench.library.as_ref().err()).map(|cause| format!("The areas are estimates, which may be off by a third, since nothing was synthesised: {cause}."));
    let late = (tally.is_cut_short).then(|| {
        format!(
            "The time limit of {limit:?} ended the search, so another run may give another file."
        )
    });
    let own = bench.works.iter().flat_map(|work| work.notes());
    own.chain(estimated).chain(late).collect()
}

//! What to know about the front's figures.

use cyclesmith_target::Limit;

use super::bench::Bench;
use super::budget::Allowance;
use super::front::Confirmed;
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
        "The speedups are over {} on {}, at the same clock rate and without key setup. Sets of instructions compiled, run and checked: {}. The most registers that one could read: {reads}, and write: {writes}.",
        bench.base_names(),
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
    notes
}

/// What a design's area leaves out.
pub(super) fn omissions(bench: &Bench<'_>, design: &Confirmed) -> Vec<String> {
    let instructions = || design.instructions.iter().map(|(_, each)| each);
    let needs_ports = instructions().any(|each| each.reads > USUAL_READS || each.writes > 1);
    let (is_apart, is_counted) = (
        bench.is_coprocessor(),
        bench.is_coprocessor() && design.share.is_some(),
    );
    let omissions = [
        (
            is_apart && !is_counted,
            "The area leaves out the core's side of CV-X-IF, which a budget in percent counts.",
        ),
        (
            needs_ports && !is_counted,
            "The area leaves out the further ports of the register file, which may take more than the instructions do.",
        ),
        (
            !is_apart && bench.base().issue_width() != Limit::Finite(1),
            "The area is of one unit, and the speedup is with a copy in each pipe that can run it.",
        ),
    ];
    (omissions.into_iter().filter(|each| each.0))
        .map(|each| each.1.to_owned())
        .collect()
}

/// Why nothing was found.
pub(super) fn nothing(
    bench: &Bench<'_>,
    Allowance { kge, core, .. }: &Allowance,
    may_load: bool,
) -> String {
    let left = match core {
        Some(_) if bench.is_coprocessor() => {
            ", which is what that share leaves after the core's side of CV-X-IF,"
        }
        Some(_) => ", which is that share of the core,",
        None => "",
    };
    let kind = match bench.machine.vector {
        Some(_) => "scalar instruction",
        None => "instruction",
    };
    format!(
        "no {kind} within {:.2} kGE{left} makes this faster on {}; allow more with `--area` or `--reads`{}",
        kge.max(0.0),
        bench.machine.name,
        if may_load {
            ""
        } else {
            ", or leave out `--no-loads`"
        }
    )
}

/// What a script's user should see too.
pub(super) fn warnings(bench: &Bench<'_>, chosen: &Confirmed, tally: &Tally) -> Vec<String> {
    let estimated = (bench.library.as_ref().err()).map(|cause| format!("The areas are estimates, which may be off by a third, since nothing was synthesised: {cause}."));
    let late = (tally.is_cut_short)
        .then(|| "The time limit ended the search, so another run may give another file.".into());
    let own = bench.works.iter().flat_map(|work| work.notes());
    own.chain(omissions(bench, chosen))
        .chain(estimated)
        .chain(late)
        .collect()
}

//! The sentences that `explain` opens with.

use cyclesmith_target::{Limit, Target};

use super::bottlenecks::Workload;
use super::{Bottleneck, Bottlenecks, LimitedBy, Profile, Spent};
use crate::Error;
use crate::sim::Row;

/// What limits the work, and the sentences.
pub(super) fn opening(
    workload: &dyn Workload,
    operation: &str,
    run: &Row,
    found: &Bottlenecks,
    profile: &Profile,
) -> Result<(LimitedBy, String), Error> {
    let gain = |cycles: u64| found.cycles as f64 / cycles as f64;
    let cost = |cycles: u64| match run.bytes {
        0 => format!("{cycles} cycles to {operation}"),
        bytes => format!("{:.2} cycles a byte", cycles as f64 / bytes as f64),
    };
    let (dataflow_gain, dataflow) = (gain(found.dataflow_cycles), cost(found.dataflow_cycles));
    let opening = format!(
        "{} takes {} on {} with {}",
        run.algorithm,
        cost(found.cycles),
        run.machine,
        run.isa
    );
    let changes = found.best_changes(workload)?;
    let Some(first) = changes.first() else {
        let advice = shorter_chain(profile).unwrap_or_default();
        let text = format!(
            "{opening}, limited by its own chain of dependences. \
             A machine with the same latencies and no other limit would be only {dataflow_gain:.2} times as fast.{advice}"
        );
        return Ok((LimitedBy::Dependences, text));
    };
    let describe = |limit: Bottleneck| {
        let pool =
            busiest_pool(workload.target(), profile).filter(|_| limit == Bottleneck::Resources);
        let detail = pool.map(|pool| match pool.starts_with("vector") {
            true => format!(" and the vector unit's width (`{pool}` most of all)"),
            false => format!(" (`{pool}` most of all)"),
        });
        format!("{}{}", limit.describe(), detail.unwrap_or_default())
    };
    let sentences = changes.iter().map(|change| {
        let gain = gain(change.cycles);
        match change.limits[..] {
            [first, second] => format!(
                "Two limits hide each other: {}, and {}. Lifting both would make it {gain:.2} times as fast.",
                describe(first),
                describe(second)
            ),
            [only] if only != Bottleneck::All => format!(
                "The best single change is to lift {}, which would make it {gain:.2} times as fast.",
                describe(only)
            ),
            _ => "Several limits hide each other, so that lifting any one or two gains little.".into(),
        }
    });
    let text = format!(
        "{opening}. {} With no limit but its dependences it would take {dataflow}, {dataflow_gain:.2} times as fast.",
        Vec::from_iter(sentences).join(" ")
    );
    Ok((LimitedBy::Bottlenecks(first.limits.clone()), text))
}

/// Names the class of operation and the line that the chain spends most on.
fn shorter_chain(profile: &Profile) -> Option<String> {
    let (class, share) = profile
        .critical_path
        .iter()
        .find_map(|&(spent, share)| match spent {
            Spent::Latency(class) => Some((class, share)),
            Spent::Stall(_) => None,
        })?;
    let costliest = profile
        .lines
        .iter()
        .max_by(|a, b| a.critical.total_cmp(&b.critical))?;
    Some(format!(
        " To gain more, shorten the chain: {} operations are {:.0}% of it, so halving their latency would make it up to {:.2} times as fast, and the line with the largest share of it is {}.",
        class.name(),
        100.0 * share,
        1.0 / (1.0 - share / 2.0),
        costliest.line.place,
    ))
}

/// The pool whose work would take the most cycles if it never stood idle.
fn busiest_pool<'a>(target: &'a Target, profile: &Profile) -> Option<&'a str> {
    let mut work = vec![0u64; target.pools().len()];
    for traced in &profile.trace {
        let cost = target.costs()[profile.sites.all[traced.site].instruction];
        for step in cost.address.into_iter().chain([cost.execute]) {
            work[step.pool] +=
                u64::from(step.slots * step.interval.max(traced.timing.vector_cycles));
        }
    }
    // Table loads that have SBox caches take no pool, which this count would miss.
    let has_sbox_caches = target.machine().sbox_caches.count != Limit::Finite(0)
        && profile
            .trace
            .iter()
            .any(|traced| profile.sites.all[traced.site].reads_table);
    let cycles = target.pools().iter().zip(work).filter_map(|(pool, work)| {
        Some((work / u64::from(pool.slots.finite()?), pool.name.as_str()))
    });
    cycles
        .max()
        .filter(|_| !has_sbox_caches)
        .map(|(_, name)| name)
}

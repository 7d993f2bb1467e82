//! The designs that are reported, each measured as `try` would measure it.

use cyclesmith_search::{Instruction, Search};
use serde::Serialize;
use serde_json::{Map, Value};

use super::bench::Bench;
use super::budget::Allowance;
use super::work::Run;
use crate::sort::sorted_by;
use crate::try_extension::geometric_mean;
use crate::{Error, parallel};

/// A larger design must be this much faster to be worth a row.
const WORTHWHILE: f64 = 1.002;

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub instructions: usize,
    /// The geometric mean.
    pub speedup: f64,
    pub area_kge: f64,
    /// Whether it is the one in the file.
    pub chosen: bool,
    /// If not, the area is an estimate.
    pub synthesised: bool,
    pub share_of_core: Option<f64>,
    pub mnemonics: String,
    /// The instructions, as the text of an `.isa` file.
    pub meanings: String,
    pub machine: String,
    pub base_isa: String,
    pub evidence: &'static str,
    /// Each algorithm's.
    #[serde(skip)]
    pub speedups: Vec<(String, f64)>,
    #[serde(flatten)]
    columns: Map<String, Value>,
}

pub(super) struct Confirmed {
    pub instructions: Vec<(usize, Instruction)>,
    /// One for each of the bench's works.
    pub runs: Vec<Run>,
    pub speedup: f64,
    pub kge: f64,
    pub share: Option<f64>,
}

/// A run of each work, and their mean speedup.
fn runs(
    bench: &Bench<'_>,
    instructions: &[(usize, Instruction)],
) -> Result<(Vec<Run>, f64), Error> {
    let runs = parallel::map(&Vec::from_iter(0..bench.works.len()), |&work| {
        let laid = bench.lay(instructions, work)?;
        bench.works[work].run(&laid.targets[1], laid.extension.first())
    })?;
    let mean = geometric_mean(runs.iter().map(|run| Some(run.speedup)));
    Ok((runs, mean.unwrap_or(1.0)))
}

/// The search's best designs among those that are known to fit `own`, which is one of the `allowances`.
pub(super) fn measure(
    search: &Search,
    bench: &Bench<'_>,
    own: &Allowance,
    allowances: &[Allowance],
) -> Result<Vec<Confirmed>, Error> {
    let fitting = (search.points().iter())
        .filter(|point| point.is_settled && point.gates <= 1000.0 * own.kge);
    let mut fitting = sorted_by(fitting.collect(), |a, b| a.gates.total_cmp(&b.gates));
    fitting.dedup_by(|later, best| later.merit() <= best.merit());
    parallel::map(&fitting, |point| {
        let (instructions, kge) = (
            search.instructions(&point.design, point.spelling),
            point.gates / 1000.0,
        );
        let serves =
            |each: &&Allowance| (instructions.iter()).all(|(_, own)| own.reads <= each.reads);
        let (runs, speedup) = runs(bench, &instructions)?;
        Ok(Confirmed {
            share: allowances.iter().find(serves).unwrap_or(own).share(kge),
            instructions,
            runs,
            speedup,
            kge,
        })
    })
}

/// From the cheapest, each faster than the one before.
pub(super) fn front(measured: Vec<Confirmed>) -> Vec<Confirmed> {
    let cost = |each: &Confirmed| each.share.unwrap_or(each.kge);
    let mut front = Vec::<Confirmed>::new();
    for each in sorted_by(measured, |a, b| {
        cost(a)
            .total_cmp(&cost(b))
            .then(b.speedup.total_cmp(&a.speedup))
    }) {
        let is_faster = each.speedup > WORTHWHILE * front.last().map_or(1.0, |last| last.speedup);
        if is_faster && !each.runs.iter().any(|run| run.exposes_more) {
            front.push(each);
        }
    }
    front
}

/// For each of a design's instructions, the mean speedup of the others.
pub(super) fn without_each(bench: &Bench<'_>, chosen: &Confirmed) -> Result<Vec<f64>, Error> {
    parallel::map(&chosen.instructions, |(left_out, _)| {
        let mut rest = chosen.instructions.clone();
        rest.retain(|(number, _)| number != left_out);
        Ok(if rest.is_empty() {
            1.0
        } else {
            runs(bench, &rest)?.1
        })
    })
}

pub(super) fn rows(bench: &Bench<'_>, front: &[Confirmed]) -> Vec<Row> {
    let base = bench.base();
    let row = |(place, each): (usize, &Confirmed)| {
        let names = bench.works.iter().map(|work| work.name().to_owned());
        let speedups = Vec::from_iter(names.zip(each.runs.iter().map(|run| run.speedup)));
        let column =
            |(name, speedup): &(String, f64)| (format!("speedup_{name}"), Value::from(*speedup));
        Row {
            instructions: each.instructions.len(),
            speedup: each.speedup,
            area_kge: each.kge,
            chosen: place + 1 == front.len(),
            synthesised: bench.library.is_ok(),
            share_of_core: each.share,
            mnemonics: Vec::from_iter(each.instructions.iter().map(|(_, each)| each.name.as_str()))
                .join(" "),
            machine: base.machine().name.clone(),
            base_isa: bench.base_names(),
            meanings: (each.instructions.iter())
                .map(|(_, each)| each.text.as_str())
                .collect(),
            evidence: base.machine().evidence.name(),
            columns: speedups.iter().map(column).collect(),
            speedups,
        }
    };
    front.iter().enumerate().map(row).collect()
}

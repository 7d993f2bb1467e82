//! The designs that are reported, each measured as `try` would measure it.

use cyclesmith_search::{Design, Instruction, Search};
use serde::Serialize;
use serde_json::{Map, Value};

use super::bench::Bench;
use super::budget::Allowance;
use super::work::Run;
use crate::sort::sorted_by;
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
    pub speedups: Vec<f64>,
    pub speedup: f64,
    pub kge: f64,
}

fn confirm(search: &Search, bench: &Bench, design: &[usize], kge: f64) -> Result<Confirmed, Error> {
    let instructions = search.instructions(design);
    let laid = bench.lay(&instructions)?;
    let runs = parallel::map(&bench.works, |work| {
        work.run(&laid.targets[1], laid.extension.first())
    })?;
    let each = bench.works.iter().zip(&runs);
    let speedups =
        Vec::from_iter(each.map(|(work, run)| work.base().cycles as f64 / run.cycles as f64));
    let mean = speedups.iter().map(|each| each.ln()).sum::<f64>() / speedups.len() as f64;
    Ok(Confirmed {
        instructions,
        runs,
        speedups,
        speedup: mean.exp(),
        kge,
    })
}

/// From the cheapest, each faster than the one before.
pub(super) fn measure(
    search: &Search,
    bench: &Bench,
    allowance: &Allowance,
) -> Result<Vec<Confirmed>, Error> {
    let points = search.points().iter();
    let fitting = Vec::from_iter(
        points.filter(|point| point.is_settled && point.gates <= 1000.0 * allowance.kge),
    );
    let all = parallel::map(&fitting, |point| {
        confirm(search, bench, &point.design, point.gates / 1000.0)
    })?;
    let mut front = Vec::<Confirmed>::new();
    for each in sorted_by(all, |a, b| {
        a.kge
            .total_cmp(&b.kge)
            .then(b.speedup.total_cmp(&a.speedup))
    }) {
        let is_faster = each.speedup > WORTHWHILE * front.last().map_or(1.0, |last| last.speedup);
        let exposures = (each.runs.iter().zip(&bench.works))
            .flat_map(|(run, work)| run.exposure.into_iter().zip(work.base().exposure));
        if is_faster && exposures.into_iter().all(|(after, before)| after <= before) {
            front.push(each);
        }
    }
    Ok(front)
}

/// For each of a design's instructions, the mean speedup of the others.
pub(super) fn shares(
    search: &Search,
    bench: &Bench,
    chosen: &Confirmed,
) -> Result<Vec<f64>, Error> {
    parallel::map(&chosen.instructions, |(left_out, _)| {
        let numbers = chosen.instructions.iter().map(|&(number, _)| number);
        match Design::from_iter(numbers.filter(|number| number != left_out))[..] {
            [] => Ok(1.0),
            ref rest => Ok(confirm(search, bench, rest, 0.0)?.speedup),
        }
    })
}

pub(super) fn why_none(search: &Search, bench: &Bench, allowance: &Allowance) -> Error {
    let gains = search
        .points()
        .iter()
        .filter(|point| point.speed.exp() > WORTHWHILE);
    let more = gains
        .map(|point| point.gates / 1000.0)
        .min_by(f64::total_cmp);
    let hint = more.map_or(String::new(), |kge| {
        format!(", though one of about {kge:.2} kGE does")
    });
    Error::Failed(format!(
        "no instruction within {:.2} kGE makes this faster on {}{hint}; allow more with `--area` or `--reads`",
        allowance.kge.max(0.0),
        bench.base().machine().name
    ))
}

pub(super) fn rows(bench: &Bench, front: &[Confirmed], allowance: &Allowance) -> Vec<Row> {
    let base = bench.base();
    let row = |(place, each): (usize, &Confirmed)| {
        let names = bench.works.iter().map(|work| work.name().to_owned());
        let speedups = Vec::from_iter(names.zip(each.speedups.iter().copied()));
        let column =
            |(name, speedup): &(String, f64)| (format!("speedup_{name}"), Value::from(*speedup));
        Row {
            instructions: each.instructions.len(),
            speedup: each.speedup,
            area_kge: each.kge,
            chosen: place + 1 == front.len(),
            synthesised: bench.library.is_ok(),
            share_of_core: allowance.share(each.kge),
            mnemonics: Vec::from_iter(each.instructions.iter().map(|(_, each)| each.name.as_str()))
                .join(" "),
            machine: base.machine().name.clone(),
            base_isa: base.isa_name().into(),
            evidence: base.machine().evidence.name(),
            columns: speedups.iter().map(column).collect(),
            speedups,
        }
    };
    front.iter().enumerate().map(row).collect()
}

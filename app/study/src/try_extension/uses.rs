//! How often an extension's instructions ran, at which lines, and where they nearly did.

use cyclesmith_compiler::Sites;
use cyclesmith_lang::Location;
use cyclesmith_sim::{Observer, Retired, Timing};
use rustc_hash::FxHashMap;

use crate::sim::{Build, Target, Watcher};
use crate::sort::{distinct, sorted_by};

const MOST_NEAR_MISSES: usize = 3;

fn line_of(location: &Location) -> (&str, usize) {
    let file = location.source().name();
    (
        file.strip_prefix("kernels/").unwrap_or(file),
        location.line(),
    )
}

pub(super) fn near_misses(sites: &Sites, target: &Target) -> Option<String> {
    let lines = sites.near_misses.iter().take(MOST_NEAR_MISSES).map(|miss| {
        let (file, line) = line_of(&miss.location);
        let mnemonic = &target.isa().instructions[miss.instruction].mnemonic;
        let times = match miss.count {
            1 => String::new(),
            count => format!(" ({count} times)"),
        };
        format!("{mnemonic} at {file}:{line}{times}: {}", miss.difference)
    });
    lines.reduce(|lines, next| lines + "\n" + &next)
}

/// How often each address ran.
#[derive(Default)]
pub(crate) struct Counts(FxHashMap<u64, u64>);

impl Observer for Counts {
    fn retire(&mut self, record: &Retired, _: Option<&Timing>) {
        *self.0.entry(record.address).or_default() += 1;
    }
}

impl Watcher for Counts {}

/// How often one of an extension's mnemonics ran, and at which lines.
#[derive(Clone, Debug)]
pub(crate) struct Use {
    pub mnemonic: String,
    pub count: u64,
    pub places: String,
}

impl Counts {
    pub(crate) fn at(&self, address: u64) -> u64 {
        self.0.get(&address).copied().unwrap_or(0)
    }

    /// Those of the instructions from number `first`, the busiest first.
    pub(crate) fn uses(&self, build: &Build, first: usize) -> Vec<Use> {
        let mut uses = Vec::new();
        for (&address, &count) in &self.0 {
            let placed = build.compiled.instruction_at(address);
            if let Some(placed) = placed.filter(|placed| placed.instruction >= first) {
                let line = line_of(&build.compiled.origin(placed.origin).location);
                let mnemonic = &build.target.isa().instructions[placed.instruction].mnemonic;
                uses.push((mnemonic.as_str(), line, count));
            }
        }
        let uses = sorted_by(uses, |a, b| a.0.cmp(b.0));
        let described = uses.chunk_by(|a, b| a.0 == b.0).map(|uses| {
            let lines = distinct(uses.iter().map(|each| each.1).collect());
            let files = lines.chunk_by(|a, b| a.0 == b.0).map(|lines| {
                let numbers = Vec::from_iter(lines.iter().map(|(_, line)| line.to_string()));
                format!("{}:{}", lines[0].0, numbers.join(","))
            });
            Use {
                mnemonic: uses[0].0.into(),
                count: uses.iter().map(|each| each.2).sum(),
                places: Vec::from_iter(files).join(" "),
            }
        });
        sorted_by(described.collect(), |a, b| b.count.cmp(&a.count))
    }
}

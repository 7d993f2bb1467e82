//! How often an extension's instructions ran, at which lines, and where they nearly did.

use std::collections::BTreeMap;

use cyclesmith_compiler::Sites;
use cyclesmith_lang::Location;
use cyclesmith_sim::{Observer, Retired, Timing};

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
pub(super) struct Counts(BTreeMap<u64, u64>);

impl Observer for Counts {
    fn retire(&mut self, record: &Retired, _: Option<&Timing>) {
        *self.0.entry(record.address).or_default() += 1;
    }
}

impl Watcher for Counts {}

impl Counts {
    /// How often the instructions from number `first` ran, where, and which they were.
    pub(super) fn uses(&self, build: &Build, first: usize) -> (u64, String, Vec<String>) {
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
        let total = |uses: &[(_, _, u64)]| uses.iter().map(|each| each.2).sum::<u64>();
        let by_mnemonic = Vec::from_iter(uses.chunk_by(|a, b| a.0 == b.0));
        let by_mnemonic = sorted_by(by_mnemonic, |a, b| total(b).cmp(&total(a)));
        let mnemonics = Vec::from_iter(by_mnemonic.iter().map(|uses| uses[0].0.to_owned()));
        let described = by_mnemonic.into_iter().map(|uses| {
            let lines = distinct(uses.iter().map(|each| each.1).collect());
            let files = lines.chunk_by(|a, b| a.0 == b.0).map(|lines| {
                let numbers = Vec::from_iter(lines.iter().map(|(_, line)| line.to_string()));
                format!("{}:{}", lines[0].0, numbers.join(","))
            });
            format!("{} at {}", uses[0].0, Vec::from_iter(files).join(" "))
        });
        (
            total(&uses),
            Vec::from_iter(described).join("; "),
            mnemonics,
        )
    }
}

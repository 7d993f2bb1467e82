//! Each instruction of the compiled code, with the source line that it comes from.

use std::collections::HashMap;

use cyclesmith_compiler::Class;

use crate::sim::Build;
use crate::sort::distinct;

#[derive(Clone, Debug)]
pub struct Line {
    /// `file:line`.
    pub place: String,
    pub text: String,
}

impl Line {
    pub(super) fn new((file, number, text): (&str, usize, &str)) -> Self {
        Line {
            place: format!("{file}:{number}"),
            text: text.trim().to_owned(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Site {
    pub address: u64,
    pub text: String,
    /// An index into [`Sites::lines`].
    pub line: usize,
    pub class: Class,
    pub(super) instruction: usize,
    pub(super) reads_table: bool,
    pub(super) secret_address: bool,
    pub(super) secret_branch: bool,
}

pub struct Sites {
    /// By address.
    pub all: Vec<Site>,
    /// By file and number.
    pub lines: Vec<Line>,
}

impl Sites {
    pub(super) fn new(build: &Build) -> Self {
        let Build {
            compiled, target, ..
        } = build;
        let mut places = HashMap::new();
        for placed in &compiled.instructions {
            places.entry(placed.origin).or_insert_with(|| {
                let location = &compiled.origin(placed.origin).location;
                (
                    location.source().name(),
                    location.line(),
                    location.line_text(),
                )
            });
        }
        let lines = distinct(places.values().copied().collect());
        let all = compiled.instructions.iter().map(|placed| Site {
            address: placed.address,
            text: target.format(placed.instruction, &placed.fields, placed.address),
            line: lines.partition_point(|line| *line < places[&placed.origin]),
            class: placed.class,
            instruction: placed.instruction,
            reads_table: target.isa().instructions[placed.instruction]
                .meaning
                .loads_from_table(),
            secret_address: placed.secret_address,
            secret_branch: placed.secret_branch,
        });
        Sites {
            all: all.collect(),
            lines: lines.iter().map(|&place| Line::new(place)).collect(),
        }
    }

    /// The index of the instruction at `address`.
    pub(super) fn at(&self, address: u64) -> Option<usize> {
        self.all
            .binary_search_by_key(&address, |site| site.address)
            .ok()
    }
}

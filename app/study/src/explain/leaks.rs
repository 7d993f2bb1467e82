//! The lines of a kernel whose time may depend on a secret.

use cyclesmith_lang::kernel::Program;

use super::{Line, Sites};
use crate::sort::distinct;

/// What a secret may decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    Address,
    Branch,
    /// Most dividers finish sooner on some operands.
    Division,
}

impl Channel {
    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "address",
            Self::Branch => "branch",
            Self::Division => "division",
        }
    }

    pub(super) fn section(self) -> &'static str {
        match self {
            Self::Address => "secret_address",
            Self::Branch => "secret_branch",
            Self::Division => "secret_division",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Leak {
    pub line: Line,
    pub channel: Channel,
}

/// Divisions come from the source, since one compiler multiplies where another divides.
pub(super) fn leaks(program: &Program, sites: &Sites) -> Vec<Leak> {
    let flags = sites.all.iter().flat_map(|site| {
        [
            site.secret_address.then_some((site.line, Channel::Address)),
            site.secret_branch.then_some((site.line, Channel::Branch)),
        ]
    });
    let compiled = distinct(flags.flatten().collect());
    let compiled =
        (compiled.into_iter()).map(|(line, channel)| (sites.lines[line].clone(), channel));
    let divisions = program.secret_divisions().into_iter().map(|origin| {
        let location = &program.origin(origin).location;
        (
            location.source().name(),
            location.line(),
            location.line_text(),
        )
    });
    let divisions = distinct(divisions.collect()).into_iter();
    let divisions = divisions.map(|place| (Line::new(place), Channel::Division));
    let all = compiled.chain(divisions);
    all.map(|(line, channel)| Leak { line, channel }).collect()
}

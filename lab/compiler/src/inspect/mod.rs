//! Runs a pass over every entry point and routine, and then checks or prints what it leaves.

mod graphs;
mod routines;
pub(crate) mod stage;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::Program;
use cyclesmith_target::Target;

use crate::ir::survey::Unit;
use stage::{Printer, Stage};

/// A pass whose result can be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Lower,
    Permutations,
    Fuse,
    Reassociate,
    Select,
    Place,
    Synchronise,
    Schedule,
    Allocate,
    Translate,
}

impl Pass {
    pub const ALL: [Self; 10] = [
        Self::Lower,
        Self::Permutations,
        Self::Fuse,
        Self::Reassociate,
        Self::Select,
        Self::Place,
        Self::Synchronise,
        Self::Schedule,
        Self::Allocate,
        Self::Translate,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Permutations => "permutations",
            Self::Fuse => "fuse",
            Self::Reassociate => "reassociate",
            Self::Select => "select",
            Self::Place => "place",
            Self::Synchronise => "synchronise",
            Self::Schedule => "schedule",
            Self::Allocate => "allocate",
            Self::Translate => "translate",
        }
    }
}

/// Why the passes end before there is code.
pub(crate) enum Stop {
    Failed(Diagnostic),
    Printed(String),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error)
    }
}

impl Stop {
    /// For a caller that asked for nothing to be printed.
    pub(crate) fn into_error(self) -> Diagnostic {
        match self {
            Self::Failed(error) => error,
            Self::Printed(_) => unreachable!("no pass was named"),
        }
    }
}

pub(crate) struct Inspector<'a, 'p> {
    pub program: &'p Program,
    pub target: &'a Target,
    pub units: &'a [Unit<'p>],
    pub checks: bool,
    pub print_after: Option<Pass>,
}

impl<'p> Inspector<'_, 'p> {
    /// Applies a pass to the code of each unit.
    pub(crate) fn run<Before, After: Stage>(
        &self,
        pass: Pass,
        code: Vec<Before>,
        mut apply: impl FnMut(&Unit<'p>, Before) -> Result<After, Diagnostic>,
    ) -> Result<Vec<After>, Stop> {
        let mut printer = Printer::new(self.program, self.target);
        let mut pending = Vec::from_iter(self.units.iter().zip(code));
        // Allocation needs to know what callees do, and lowering what callers do.
        let callees_first = pass == Pass::Allocate;
        let entries = self
            .units
            .iter()
            .filter(|unit| unit.routine.is_none())
            .count();
        if callees_first {
            pending[..entries].reverse();
            pending.reverse();
        }
        let mut results = Vec::new();
        for (unit, before) in pending {
            let after = apply(unit, before)?;
            self.inspect(pass, unit, &after, &mut printer);
            results.push(after);
        }
        if callees_first {
            results.reverse();
            results[..entries].reverse();
        }
        match self.print_after == Some(pass) {
            true => Err(Stop::Printed(printer.text)),
            false => Ok(results),
        }
    }

    fn inspect(&self, pass: Pass, unit: &Unit<'_>, stage: &dyn Stage, printer: &mut Printer<'_>) {
        let number = unit.routine.map(|routine| format!(" (routine{routine})"));
        let entry = unit.entry.name.clone() + number.as_deref().unwrap_or_default();
        let name = pass.name();
        if self.print_after == Some(pass) {
            let gap = if printer.text.is_empty() { "" } else { "\n" };
            let _ = writeln!(printer.text, "{gap}# {entry}, after {name}");
            stage.print(printer);
        } else if self.checks
            && let Err(fault) = stage.check(self.target)
        {
            panic!("after `{name}`, in `{entry}`: {fault}; see `compile --print-after {name}`");
        }
    }
}

//! Ends an entry point that writes a table by telling the caches that others read it through.

use std::collections::BTreeSet;

use cyclesmith_lang::Diagnostic;

use crate::capabilities::toolkit::Toolkit;
use crate::ir::class::Class;
use crate::ir::code::{CachedRegions, Instruction, Ordering, Routine};
use crate::ir::graph::Mark;
use crate::ir::survey::Unit;

pub(crate) fn synchronise(
    mut routine: Routine,
    unit: &Unit<'_>,
    cached: &CachedRegions,
    toolkit: &Toolkit<'_>,
) -> Result<Routine, Diagnostic> {
    if unit.routine.is_some() {
        return Ok(routine);
    }
    let stale: BTreeSet<u64> = cached
        .iter()
        .filter(|&(&region, _)| unit.survey.writes[region])
        .flat_map(|(_, tables)| tables)
        .copied()
        .collect();
    let mark = Mark {
        origin: unit.entry.origin,
        class: Class::Substitution,
        secret: false,
    };
    let last = routine.blocks.len() - 1;
    for table in stale {
        routine.blocks[last].code.push(Instruction {
            ordering: Ordering::Barrier,
            ..toolkit.table_sync(table, mark)?
        });
    }
    Ok(routine)
}

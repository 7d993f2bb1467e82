//! Encodes the entry points and the routines that they call, and puts the data after them.

use std::collections::BTreeSet;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::Program;
use rustc_hash::FxHashMap;

use crate::capabilities::toolkit::Toolkit;
use crate::ir::code::Chunk;
use crate::ir::function::Transfer;
use crate::ir::layout::Layout;
use crate::ir::survey::Unit;
use crate::output::call::EntryPoint;
use crate::output::compiled::{CODE_ADDRESS, Compiled, GAP, Symbol};
use crate::passes::emit::emit;

pub(super) fn link(
    program: &Program,
    units: &[Unit<'_>],
    mut code: Vec<Vec<Chunk>>,
    toolkit: &Toolkit<'_>,
    layout: &mut Layout<'_>,
) -> Result<Compiled, Diagnostic> {
    let reached = reached(units, &code);
    let entries = || (units.iter().enumerate()).filter(|(_, unit)| unit.routine.is_none());
    // Lowering drops a call that can never run, and that may have been a routine's only one.
    let used = BTreeSet::from_iter(entries().flat_map(|(place, _)| &reached[place]).copied());
    for place in (0..units.len()).filter(|place| !used.contains(place)) {
        code[place].clear();
    }
    let code = units.iter().map(|unit| unit.routine).zip(code);
    let emitted = emit(code.collect(), toolkit, CODE_ADDRESS, layout)?;
    let ranges = &emitted.ranges;

    let mut copies = FxHashMap::<&str, usize>::default();
    let symbols = used.iter().map(|&place| {
        let name = &units[place].entry.name;
        let copy = copies.entry(name).or_default();
        *copy += 1;
        Symbol {
            name: if *copy == 1 {
                name.clone()
            } else {
                format!("{name}.{copy}")
            },
            addresses: ranges[place].clone(),
        }
    });
    let symbols = symbols.collect();
    let entries = entries().map(|(place, unit)| EntryPoint {
        name: unit.entry.name.clone(),
        address: ranges[place].start,
        end: ranges[place].end,
        routines: reached[place]
            .iter()
            .skip(1)
            .map(|&callee| ranges[callee].clone())
            .collect(),
        parameters: unit.entry.parameters.clone(),
    });
    let entries = entries.collect();
    let (data, pointer) = layout.image();
    let data_address = (CODE_ADDRESS + emitted.code.len() as u64 + GAP).next_multiple_of(GAP);
    Ok(Compiled {
        code_address: CODE_ADDRESS,
        code: emitted.code,
        data_address,
        data,
        entries,
        symbols,
        doubtful: Vec::new(),
        restraint: Default::default(),
        instructions: emitted.placed,
        blocks: emitted.blocks,
        origins: program.origins.clone(),
        data_pointer: data_address + pointer as u64,
        data_alignment: layout.alignment,
        convention: toolkit.convention.clone(),
        element: None,
    })
}

/// For each unit, its own place and those of all that it calls, however indirectly.
fn reached(units: &[Unit<'_>], code: &[Vec<Chunk>]) -> Vec<BTreeSet<usize>> {
    let places: FxHashMap<Option<usize>, usize> =
        units.iter().map(|unit| unit.routine).zip(0..).collect();
    let mut reached = vec![BTreeSet::new(); units.len()];
    for (place, chunks) in code.iter().enumerate().rev() {
        let mut all = BTreeSet::from([place]);
        for (last, _) in chunks.iter().filter_map(|chunk| chunk.last.as_ref()) {
            if let Some(Transfer::Call(routine)) = last.transfer {
                all.extend(&reached[places[&Some(routine)]]);
            }
        }
        reached[place] = all;
    }
    reached
}

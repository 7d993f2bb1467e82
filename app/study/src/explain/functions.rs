//! Cycles by function. Every call is inlined, but each instruction remembers the calls above it.

use std::collections::BTreeMap;

use cyclesmith_compiler::Compiled;

use crate::sort::sorted_by;

#[derive(Clone, Debug)]
pub struct FunctionProfile {
    pub file: String,
    pub name: String,
    /// Cycles in its own lines. All functions' add up to the run's.
    pub own_cycles: u64,
    /// With those of the functions that it calls.
    pub cycles: u64,
}

/// The most expensive first, from each instruction's cycles.
pub(super) fn by_function(
    compiled: &Compiled,
    cycles: impl Iterator<Item = u64>,
) -> Vec<FunctionProfile> {
    let mut totals: BTreeMap<(&str, &str), (u64, u64)> = BTreeMap::new();
    for (placed, cycles) in compiled.instructions.iter().zip(cycles) {
        if cycles == 0 {
            continue;
        }
        let calls = std::iter::successors(Some(compiled.origin(placed.origin)), |origin| {
            origin.caller.map(|caller| compiled.origin(caller))
        });
        let mut counted = Vec::new();
        for origin in calls {
            let function = (origin.location.source().name(), &*origin.function);
            let (own, all) = totals.entry(function).or_default();
            if counted.is_empty() {
                *own += cycles;
            }
            if !counted.contains(&function) {
                counted.push(function);
                *all += cycles;
            }
        }
    }
    let profile = |((file, name), (own_cycles, cycles)): ((&str, &str), _)| FunctionProfile {
        file: file.into(),
        name: name.into(),
        own_cycles,
        cycles,
    };
    let functions = totals.into_iter().map(profile).collect();
    sorted_by(functions, |a: &FunctionProfile, b| {
        (b.cycles, a.own_cycles).cmp(&(a.cycles, b.own_cycles))
    })
}

//! The routines that entry points reach, and what calls do to memory: which regions are written,
//! and which of a routine's may overlap.

use std::collections::BTreeSet;

use cyclesmith_lang::kernel::{Call, Entry, Op, Program, RegionKind, Statement};

use crate::ir::survey::{Survey, Unit};

/// The entry points, and then the routines that they reach, each before those that it calls.
pub(crate) fn units<'p>(program: &'p Program, entries: &[&'p Entry]) -> Vec<Unit<'p>> {
    let unit = |entry, routine| Unit {
        entry,
        routine,
        survey: Survey::new(program, entry),
    };
    let mut units = Vec::from_iter(entries.iter().map(|entry| unit(entry, None)));
    let callees = |entry| calls(entry).map(|call| call.routine);
    let mut pending = BTreeSet::from_iter(entries.iter().flat_map(|entry| callees(entry)));
    // For each routine, its place among the units.
    let mut places = vec![0; program.routines.len()];
    while let Some(routine) = pending.pop_last() {
        let code = &program.routines[routine].code;
        pending.extend(callees(code));
        places[routine] = units.len();
        units.push(unit(code, Some(routine)));
    }
    let named = gather_from_callees(program, &mut units, &places);
    hand_down(program, &mut units, &places, &named);
    units
}

fn calls(code: &Entry) -> impl Iterator<Item = &Call> {
    code.statements().filter_map(|statement| match statement {
        Statement::Call(call) => Some(call),
        _ => None,
    })
}

/// Adds what its callees write to each unit. Gives the state that each, or a callee, uses by name.
fn gather_from_callees(
    program: &Program,
    units: &mut [Unit<'_>],
    places: &[usize],
) -> Vec<BTreeSet<usize>> {
    let mut named = vec![BTreeSet::new(); units.len()];
    for place in (0..units.len()).rev() {
        let code = units[place].entry;
        let mut used = BTreeSet::new();
        for statement in code.statements() {
            match statement {
                Statement::Define(id) => {
                    if let Op::Load(access) | Op::Address { access, .. } = code.node(*id).op {
                        used.insert(access.region);
                    }
                }
                Statement::Store { access, .. } => used.extend([access.region]),
                Statement::Call(call) => {
                    let [caller, callee] = caller_and_callee(units, place, places[call.routine]);
                    for &state in &named[places[call.routine]] {
                        caller.writes[state] |= callee.writes[state];
                        used.insert(state);
                    }
                    for (reference, lent) in program.routines[call.routine]
                        .references
                        .iter()
                        .zip(&call.references)
                    {
                        caller.writes[lent.region] |= callee.writes[reference.region];
                        used.insert(lent.region);
                    }
                }
                _ => {}
            }
        }
        used.retain(|&region| matches!(program.regions[region].kind, RegionKind::State(_)));
        named[place] = used;
    }
    named
}

/// Tells each routine what its callers write, and which of its regions some call makes overlap.
fn hand_down(
    program: &Program,
    units: &mut [Unit<'_>],
    places: &[usize],
    named: &[BTreeSet<usize>],
) {
    for place in 0..units.len() {
        let Survey {
            writes, aliases, ..
        } = &mut units[place].survey;
        for (region, &alias) in aliases.iter().enumerate() {
            writes[alias] |= writes[region];
        }
        for call in calls(units[place].entry) {
            let [caller, callee] = caller_and_callee(units, place, places[call.routine]);
            for (written, outside) in callee.writes.iter_mut().zip(&caller.writes) {
                *written |= outside;
            }
            // Each region that the callee sees, and what it is to the caller.
            let references = program.routines[call.routine]
                .references
                .iter()
                .zip(&call.references);
            let seen: Vec<(usize, usize)> = (references
                .map(|(reference, lent)| (reference.region, lent.region)))
            .chain(
                named[places[call.routine]]
                    .iter()
                    .map(|&state| (state, state)),
            )
            .collect();
            for (later, &(region, outside)) in seen.iter().enumerate() {
                let overlaps = |(_, other): &&(usize, usize)| {
                    caller.aliases[*other] == caller.aliases[outside]
                };
                if let Some(&(earlier, _)) = seen[..later].iter().find(overlaps) {
                    let (from, to) = (callee.aliases[region], callee.aliases[earlier]);
                    (callee.aliases.iter_mut().filter(|alias| **alias == from))
                        .for_each(|alias| *alias = to);
                }
            }
        }
    }
}

fn caller_and_callee<'a>(
    units: &'a mut [Unit<'_>],
    caller: usize,
    callee: usize,
) -> [&'a mut Survey; 2] {
    let (before, after) = units.split_at_mut(callee);
    [&mut before[caller].survey, &mut after[0].survey]
}

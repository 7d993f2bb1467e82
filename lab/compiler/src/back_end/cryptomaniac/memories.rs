//! What each S-box and the data memory hold.
//!
//! State is in the same place for every entry point, since the host writes it once. Constants are
//! loaded with the code of the entry point that reads them. The data memory has arrays from the
//! bottom up, and from the top down a page for each table that got no S-box.

use std::collections::BTreeSet;

use cyclesmith_lang::kernel::{Program, RegionKind};
use cyclesmith_target::cryptomaniac::SBOX_BYTES;

use super::problem::Slots;
use super::routine::{Kind, Routine};
use crate::output::memory_map::{MemoryMap, Table};

/// Kept clear around the arrays, so that a load that runs ahead of its loop stays in the memory.
pub(super) const GUARD_BYTES: usize = 64;

#[derive(Clone, Debug, Default)]
pub(super) struct Memories {
    pub map: MemoryMap,
    bottom: usize,
    size: usize,
}

fn is_constant(program: &Program, region: usize) -> bool {
    matches!(program.regions[region].kind, RegionKind::Constant(_))
}

fn length(program: &Program, region: usize) -> usize {
    let elements = match &program.regions[region].kind {
        RegionKind::Constant(words) | RegionKind::State(words) => words.len(),
        RegionKind::Buffer(length) => *length,
        RegionKind::Parameter => 0,
    };
    elements * program.regions[region].width as usize / 8
}

/// The tables that the routines use, the busiest first and else in the order of their first use.
fn ranked(routines: &[Routine]) -> Vec<Table> {
    let mut weights: Vec<(Table, u64)> = Vec::new();
    for routine in routines {
        for (index, block) in routine.blocks.iter().enumerate() {
            for operation in &block.operations {
                let Kind::Lookup { table, .. } = operation.kind else {
                    continue;
                };
                let (table, weight) = (
                    routine.tables[usize::from(table)],
                    1 << (4 * routine.depth(index).min(8)),
                );
                match weights.iter_mut().find(|(found, _)| *found == table) {
                    Some((_, total)) => *total += weight,
                    None => weights.push((table, weight)),
                }
            }
        }
    }
    weights.sort_by_cached_key(|&(_, weight)| std::cmp::Reverse(weight));
    weights.into_iter().map(|(table, _)| table).collect()
}

impl Memories {
    /// The state's places.
    pub(super) fn shared(
        program: &Program,
        routines: &[Routine],
        width: usize,
        size: usize,
    ) -> Self {
        let mut memories = Memories {
            bottom: GUARD_BYTES,
            size,
            ..Memories::default()
        };
        memories.place(program, routines, width, false);
        memories
    }

    /// With one routine's constants too. Its lookups in tables without an S-box become `paged`.
    pub(super) fn with_constants(
        &self,
        program: &Program,
        routine: &mut Routine,
        width: usize,
    ) -> Self {
        let mut memories = self.clone();
        memories.place(program, std::slice::from_ref(routine), width, true);
        for operation in routine
            .blocks
            .iter_mut()
            .flat_map(|block| &mut block.operations)
        {
            match &mut operation.kind {
                Kind::Lookup { table, paged, .. } => {
                    *paged = memories.slots(routine.tables[usize::from(*table)]) == 0
                }
                Kind::Pooled(constant) => {
                    let address = memories.reserve(4);
                    memories.map.pool.insert(*constant, address);
                }
                _ => {}
            }
        }
        memories
    }

    fn reserve(&mut self, bytes: usize) -> usize {
        self.bottom += bytes.next_multiple_of(4);
        self.bottom - bytes.next_multiple_of(4)
    }

    fn place(&mut self, program: &Program, routines: &[Routine], width: usize, constants: bool) {
        let mut tables = ranked(routines);
        tables.retain(|table| is_constant(program, table.region) == constants);
        // Spare slots get further copies.
        if self.map.sboxes.is_empty() {
            self.map.sboxes = tables.iter().cycle().take(width).copied().collect();
        }
        for table in tables
            .into_iter()
            .filter(|table| !self.map.sboxes.contains(table))
        {
            self.map.pages.insert(
                table,
                self.size
                    .saturating_sub(SBOX_BYTES * (self.map.pages.len() + 1)),
            );
        }
        let accessed = routines
            .iter()
            .flat_map(Routine::operations)
            .filter_map(|operation| match operation.kind {
                Kind::Load(access) | Kind::Store(access) => {
                    Some((usize::from(access.region), access.changes))
                }
                _ => None,
            });
        for (region, changes) in accessed.collect::<BTreeSet<_>>() {
            self.map.written.extend(changes.then_some(region));
            if is_constant(program, region) == constants
                && length(program, region) > 0
                && !self.map.arrays.contains_key(&region)
            {
                let address = self.reserve(length(program, region));
                self.map.arrays.insert(region, address);
            }
        }
    }

    pub(super) fn data_bytes(&self) -> usize {
        self.bottom + (SBOX_BYTES * self.map.pages.len()).max(GUARD_BYTES)
    }

    pub(super) fn slots(&self, table: Table) -> Slots {
        self.map
            .sboxes
            .iter()
            .enumerate()
            .filter(|(_, held)| **held == table)
            .map(|(slot, _)| 1 << slot)
            .sum()
    }
}

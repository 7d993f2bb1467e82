//! What each S-box and the data memory hold.
//!
//! State is in the same place for every entry point, since the host writes it once. Constants are
//! loaded with the code of the entry point that reads them. The data memory has arrays from the
//! bottom up, and from the top down a page for each table that got no S-box.

use std::collections::{BTreeMap, BTreeSet};

use cyclesmith_lang::kernel::{Program, RegionKind};
use cyclesmith_target::cryptomaniac::{SBOX_BYTES, SBOXES};

use super::problem::Slots;
use super::routine::{Kind, Routine, Table};
use crate::Buffer;

/// Kept clear around the arrays, so that a load that runs ahead of its loop stays in the memory.
pub(super) const GUARD_BYTES: usize = 64;

#[derive(Clone, Debug, Default)]
pub(super) struct Memories {
    /// Each slot's table.
    pub sboxes: Vec<Table>,
    pub pages: BTreeMap<Table, usize>,
    pub arrays: BTreeMap<usize, usize>,
    pub pool: BTreeMap<u32, usize>,
    /// The arrays that some routine stores to.
    pub written: BTreeSet<usize>,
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
    weights.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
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
                    memories.pool.insert(*constant, address);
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
        if self.sboxes.is_empty() {
            self.sboxes = tables.iter().cycle().take(width).copied().collect();
        }
        for table in tables
            .into_iter()
            .filter(|table| !self.sboxes.contains(table))
        {
            self.pages.insert(
                table,
                self.size
                    .saturating_sub(SBOX_BYTES * (self.pages.len() + 1)),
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
            self.written.extend(changes.then_some(region));
            if is_constant(program, region) == constants
                && length(program, region) > 0
                && !self.arrays.contains_key(&region)
            {
                let address = self.reserve(length(program, region));
                self.arrays.insert(region, address);
            }
        }
    }

    pub(super) fn data_bytes(&self) -> usize {
        self.bottom + (SBOX_BYTES * self.pages.len()).max(GUARD_BYTES)
    }

    pub(super) fn slots(&self, table: Table) -> Slots {
        self.sboxes
            .iter()
            .enumerate()
            .filter(|(_, held)| **held == table)
            .map(|(slot, _)| 1 << slot)
            .sum()
    }

    /// What to load for each region that `contents` gives the elements of.
    pub(super) fn image(
        &self,
        program: &Program,
        contents: impl Fn(usize) -> Option<Vec<u128>>,
    ) -> Vec<Buffer> {
        let bytes = |region: usize| {
            let size = program.regions[region].width as usize / 8;
            let elements = contents(region)?.into_iter();
            Some(
                elements
                    .flat_map(|element| element.to_le_bytes().into_iter().take(size))
                    .collect::<Vec<u8>>(),
            )
        };
        let sboxes = self
            .sboxes
            .iter()
            .zip((SBOXES as usize..).step_by(SBOX_BYTES));
        let tables = sboxes.chain(self.pages.iter().map(|(table, &address)| (table, address)));
        let tables = tables.filter_map(|(table, address)| {
            let entries = bytes(table.region)?.into_iter().skip(table.offset);
            Some((
                address,
                entries
                    .chain(std::iter::repeat(0))
                    .take(SBOX_BYTES)
                    .collect(),
            ))
        });
        let arrays = self
            .arrays
            .iter()
            .filter_map(|(&region, &address)| Some((address, bytes(region)?)));
        let pool = self
            .pool
            .iter()
            .map(|(constant, &address)| (address, constant.to_le_bytes().to_vec()));
        tables
            .chain(arrays)
            .chain(pool)
            .map(|(address, bytes)| Buffer {
                address: address as u64,
                bytes,
            })
            .collect()
    }
}

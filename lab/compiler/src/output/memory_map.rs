//! Where a kernel's data lies in a CryptoManiac's S-boxes and data memory.

use std::collections::{BTreeMap, BTreeSet};

use cyclesmith_lang::kernel::Program;
use cyclesmith_target::cryptomaniac::{SBOX_BYTES, SBOXES};

use super::call::Buffer;

/// 256 words of a region, from this byte, indexed by one byte of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Table {
    pub region: usize,
    pub offset: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MemoryMap {
    /// Each slot's table.
    pub sboxes: Vec<Table>,
    pub pages: BTreeMap<Table, usize>,
    pub arrays: BTreeMap<usize, usize>,
    pub pool: BTreeMap<u32, usize>,
    /// The arrays that some routine stores to.
    pub written: BTreeSet<usize>,
}

impl MemoryMap {
    /// What to load for each region that `contents` gives the elements of.
    pub(crate) fn image(
        &self,
        program: &Program,
        contents: &dyn Fn(usize) -> Option<Vec<u128>>,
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

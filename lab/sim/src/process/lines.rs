//! The source lines of a program's code, from its debug information.

use std::collections::BTreeMap;

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};

use super::elf::Program;

impl Program<'_> {
    /// The file and the line of each of these addresses that has one.
    pub fn lines(&self, addresses: &[u64]) -> BTreeMap<u64, (String, u32)> {
        let section = |id: SectionId| {
            let found =
                (self.debug_sections.iter()).find(|(name, _)| *name == id.name().as_bytes());
            let bytes = found.map_or(&[][..], |&(_, bytes)| bytes);
            Ok(EndianSlice::new(bytes, LittleEndian))
        };
        let Ok(context) = Dwarf::load(section).and_then(addr2line::Context::from_dwarf) else {
            return BTreeMap::new();
        };
        let line = |&address: &u64| {
            let found = context
                .find_location(address.wrapping_sub(self.bias))
                .ok()??;
            Some((
                address,
                (found.file?.replace(char::is_control, "?"), found.line?),
            ))
        };
        addresses.iter().filter_map(line).collect()
    }
}

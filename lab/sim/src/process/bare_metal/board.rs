//! Gives a bare-metal program memory wherever it was linked, and puts the devices around that.

use std::ops::Range;

use super::devices::{CONSOLE_BYTES, Devices, FINISHER_BYTES};
use crate::memory::ADDRESS_END;
use crate::process::{ElfError, Program, start};
use crate::simulator::Simulator;

/// A stack or a heap lies past the end of what the file describes, so RAM runs on to a multiple of this.
const BANK_BYTES: u64 = 256 << 20;

/// Where QEMU's `virt` board has them.
const USUAL_CONSOLE: u64 = 0x1000_0000;
const USUAL_FINISHER: u64 = 0x10_0000;

/// What a program's file can't say of the hardware around the core.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Board {
    pub console: Option<u64>,
    /// Where more RAM starts.
    pub ram: Vec<u64>,
}

fn bank(used: Range<u64>) -> Range<u64> {
    used.start..(used.end + 1).next_multiple_of(BANK_BYTES)
}

impl Board {
    pub(super) fn lay_out(
        &self,
        simulator: &mut Simulator,
        program: &Program,
    ) -> Result<Devices, ElfError> {
        let mut given = self.ram.iter().chain(&self.console);
        if given.any(|&address| address >= ADDRESS_END) {
            return Err(ElfError::TooSpread);
        }
        // A linker leaves its notes in a segment at its own usual address, far from the program.
        let segments = Vec::from_iter(program.segments.iter().filter(|segment| {
            let addresses = segment.address..segment.address + segment.size;
            let mut sections = program.sections.iter();
            program.sections.is_empty() || sections.any(|each| addresses.contains(&each.start))
        }));
        let mut used = program.sections.clone();
        used.extend(self.ram.iter().map(|&start| start..start));
        for segment in &segments {
            used.push(segment.address..segment.address + segment.size);
            used.push(segment.load_address..segment.load_address + segment.bytes.len() as u64);
        }
        let address_end = 1u64.checked_shl(program.abi.word_bits).unwrap_or(u64::MAX);
        let banks = used.into_iter().map(bank);
        let mut ram = Vec::from_iter(banks.map(|bank| bank.start..bank.end.min(address_end)));
        ram.retain(|bank| !bank.is_empty());
        // Banks that end together are one.
        ram.sort_unstable_by_key(|bank| (bank.end, bank.start));
        ram.dedup_by_key(|bank| bank.end);

        let if_free =
            |address| (!ram.iter().any(|bank| bank.contains(&address))).then_some(address);
        let usual = [
            self.console.or(if_free(USUAL_CONSOLE)),
            if_free(USUAL_FINISHER),
        ];
        let memory = simulator.memory_mut();
        let fits = |&[console, finisher]: &[Option<u64>; 2]| {
            let mut regions = ram.clone();
            regions.extend(console.map(|start| start..start + CONSOLE_BYTES));
            regions.extend(finisher.map(|start| start..start + FINISHER_BYTES));
            memory.lay_out(&regions).is_some()
        };
        let [console, finisher] =
            ([usual, [self.console, None]].into_iter().find(fits)).ok_or(ElfError::TooSpread)?;
        // A program may copy its data from where it is loaded, or expect it to be in place.
        for segment in segments {
            for address in [segment.address, segment.load_address] {
                (memory.write(address, segment.bytes)).ok_or(ElfError::Damaged)?;
            }
        }
        let devices = Devices::attach(memory, console, finisher, program.mailboxes);
        start::preload(simulator, program);
        let stack_top = ram.last().map_or(0, |bank| bank.end);
        simulator.set_register(program.abi.stack_pointer, stack_top.into());
        simulator.hart_mut().jump(program.entry);
        Ok(devices)
    }
}

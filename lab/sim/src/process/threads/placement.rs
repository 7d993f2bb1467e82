//! The calls by which a thread asks about the cores, or chooses among them.

use crate::process::Process;
use crate::process::errno::{Answer, EINVAL};

impl Process<'_> {
    /// Gives the length of the set in bytes.
    pub(in crate::process) fn affinity(&mut self, thread: u64, room: u64, address: u64) -> Answer {
        let set = self.threads.all[&self.threads.named(thread)?].affinity;
        let length = (self.threads.cores.len() as u64).div_ceil(8);
        let length = length.next_multiple_of(self.long_bytes());
        if room < length {
            return Err(EINVAL);
        }
        self.put(address, &set.to_le_bytes()[..length as usize])?;
        Ok(length)
    }

    pub(in crate::process) fn set_affinity(
        &mut self,
        thread: u64,
        room: u64,
        address: u64,
    ) -> Answer {
        let id = self.threads.named(thread)?;
        let bytes = self.bytes(address, room.min(8))?;
        let wanted = (bytes.iter().rev()).fold(0, |set, &byte| set << 8 | u64::from(byte));
        match wanted & u64::MAX >> (64 - self.threads.cores.len()) {
            0 => return Err(EINVAL),
            set => self.threads.get(id).affinity = set,
        }
        Ok(0)
    }

    /// `getcpu`.
    pub(in crate::process) fn name_core(&mut self, core: u64, node: u64) -> Answer {
        for (address, number) in [(core, self.simulator.core() as u32), (node, 0)] {
            if address != 0 {
                self.put_int(address, number)?;
            }
        }
        Ok(0)
    }

    /// `membarrier`. Every core sees every store at once, so only the code can be out of date.
    pub(in crate::process) fn barrier_on_all_cores(&mut self, command: u64) -> Answer {
        const QUERY: u64 = 0;
        const SYNC_CODE: u64 = 0x20;
        const ALL_COMMANDS: u64 = 0x7f;
        match command {
            QUERY => return Ok(ALL_COMMANDS),
            SYNC_CODE => self.simulator.memory_mut().invalidate_code(),
            _ if command & !ALL_COMMANDS != 0 => return Err(EINVAL),
            _ => {}
        }
        Ok(0)
    }
}

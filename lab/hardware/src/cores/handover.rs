//! Gives a waiting core what the host has changed in the simulator, and lets it go on.

use std::collections::HashSet;
use std::ops::Range;

use cyclesmith_sim::{Change, Hart, Memory, SEMIHOSTING_CALL};

use super::Kind;
use super::bench::Running;
use super::monitor::{self, A0, Command, Monitor, WINDOW};
use crate::Error;

/// The bench reports reads by lines of this size, and no core's are longer.
const LINE_BYTES: u64 = 64;
/// Rocket caches only this.
const ROCKET_RAM: Range<u64> = 0x8000_0000..0x1_0000_0000;
const PAGE_TABLE: u64 = ROCKET_RAM.end - 0x1000;

const STATUS_MACHINE: u64 = 0x1800;
const STATUS_FLOAT_ON: u64 = 0x6000;
const STATUS_INTERRUPTS_AFTER_RETURN: u64 = 0x80;
const TIMER_INTERRUPT: u64 = 0x80;

pub(super) struct Handover {
    kind: Kind,
    monitor: Monitor,
    /// Added to a program's address to get the bench's. It is known once the program starts.
    offset: Option<u64>,
    /// Those that a cache may hold, by the bench's addresses.
    lines_read: HashSet<u64>,
    /// The addresses of the semihosting calls, which the core has in another form.
    pub(super) host_calls: HashSet<u64>,
    tape: Vec<u8>,
}

fn as_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A program whose addresses are translated runs in user mode.
fn mode(offset: u64) -> u64 {
    if offset == 0 { STATUS_MACHINE } else { 0 }
}

impl Handover {
    /// Boots the core into the monitor.
    pub(super) fn new(kind: Kind, core: &mut Running) -> Result<Self, Error> {
        let monitor = Monitor::new(kind);
        core.put(Monitor::START, &as_bytes(&monitor.code))?;
        for start in [monitor::BOOT, monitor::BOOT + 0x80] {
            core.put(start, &as_bytes(&monitor::entry()))?;
        }
        core.go_on()?;
        Ok(Handover {
            kind,
            monitor,
            offset: None,
            lines_read: HashSet::new(),
            host_calls: HashSet::new(),
            tape: Vec::new(),
        })
    }

    pub(super) fn note_read(&mut self, address: u64) {
        if self.kind.has_caches() {
            self.lines_read.insert(address / LINE_BYTES);
        }
    }

    fn command(&mut self, command: Command, first: u64, second: u64) {
        (self.monitor).command(&mut self.tape, command, first, second);
    }

    fn write_csr(&mut self, csr: u32, value: u64) {
        self.command(Command::WriteCsr(csr), value, 0);
    }

    /// Sends the core to the hart's next instruction, and returns the address of the monitor's last.
    pub(super) fn resume(
        &mut self,
        core: &mut Running,
        hart: &Hart,
        memory: &mut Memory,
        in_host_call: bool,
    ) -> Result<u64, Error> {
        let offset = match self.offset {
            Some(offset) => offset,
            None => self.set_up(core, hart)?,
        };
        let mut fetches = Vec::new();
        let mut loads = Vec::new();
        for change in memory.take_changes() {
            match change {
                Change::Bytes(range) => self.copy(core, memory, range, offset)?,
                Change::CodePreloaded(range) => fetches.push(range),
                Change::DataPreloaded(range) => loads.push(range),
            }
        }
        if self.kind.has_caches() {
            self.preload(hart, &loads, &fetches, offset);
        }
        let mut registers: [u64; 32] = std::array::from_fn(|n| hart.register(n as u32) as u64);
        let exit = if in_host_call {
            let result = std::mem::replace(&mut registers[A0 as usize], hart.pc());
            match self.kind.word_bits() {
                32 => core.put(monitor::RESULT, &(result as u32).to_le_bytes())?,
                _ => self.write_csr(monitor::SSCRATCH, result),
            }
            Command::Jump
        } else {
            self.write_csr(monitor::MSTATUS, STATUS_FLOAT_ON | mode(offset));
            self.write_csr(monitor::MEPC, hart.pc());
            Command::Return
        };
        self.command(exit, 0, 0);
        for register in registers {
            self.monitor.word(&mut self.tape, register);
        }
        if self.tape.len() > monitor::TAPE_BYTES {
            return Err(Error::Unsupported(
                "one system call changes more memory than the RTL can be handed at once; read in pieces of under 4 MiB".into(),
            ));
        }
        core.put(monitor::TAPE, &std::mem::take(&mut self.tape))?;
        core.go_on()?;
        Ok(self.monitor.exit(exit))
    }

    /// What firmware would do. Returns the offset.
    fn set_up(&mut self, core: &mut Running, hart: &Hart) -> Result<u64, Error> {
        core.put(monitor::BOOT, &[0; 0x88])?;
        self.write_csr(monitor::MTVEC, Monitor::START);
        if !self.kind.has_caches() {
            self.write_csr(monitor::MCOUNTINHIBIT, 0);
        }
        let translates = self.kind == Kind::Rocket && !ROCKET_RAM.contains(&hart.pc());
        if translates {
            if hart
                .target()
                .isa()
                .extensions
                .iter()
                .any(|name| name == "machine_mode")
            {
                return Err(Error::Unsupported(format!(
                    "Rocket's RAM starts at {:#x}: link a bare-metal program for that address",
                    ROCKET_RAM.start
                )));
            }
            // Two pages of 1 GiB that allow everything in user mode.
            let entry = |page: u64| ((ROCKET_RAM.start + (page << 30)) >> 2 | 0xdf).to_le_bytes();
            core.put(PAGE_TABLE, [0, 1].map(entry).as_flattened())?;
            self.write_csr(monitor::SATP, 8 << 60 | PAGE_TABLE >> 12);
            self.write_csr(monitor::PMPADDR0, u64::MAX);
            self.write_csr(monitor::PMPCFG0, 0x1f);
            self.write_csr(monitor::MCOUNTEREN, u64::MAX);
            self.write_csr(monitor::SCOUNTEREN, u64::MAX);
        }
        Ok(*self
            .offset
            .insert(if translates { ROCKET_RAM.start } else { 0 }))
    }

    fn copy(
        &mut self,
        core: &mut Running,
        memory: &Memory,
        range: Range<u64>,
        offset: u64,
    ) -> Result<(), Error> {
        let beyond = self.kind == Kind::Rocket && range.end + offset > ROCKET_RAM.end;
        if beyond || (range.start < WINDOW.end && WINDOW.start < range.end) {
            return Err(Error::Unsupported(format!(
                "the program has memory at {:#x}, where the RTL's test bench has none for it; link it for {:#x}",
                range.start, ROCKET_RAM.start
            )));
        }
        let mut bytes = memory.contents(&range);
        let (call, stand_in) = (SEMIHOSTING_CALL, monitor::host_call(self.kind));
        let (call, stand_in) = (as_bytes(&call), as_bytes(&stand_in));
        for place in (0..bytes.len()).step_by(2) {
            if bytes[place..].starts_with(&call) {
                bytes[place..][..call.len()].copy_from_slice(&stand_in);
                self.host_calls.insert(range.start + place as u64);
            }
        }
        let (mut address, mut rest) = (range.start + offset, bytes.as_slice());
        while !rest.is_empty() {
            let piece;
            let in_line = (LINE_BYTES - address % LINE_BYTES) as usize;
            (piece, rest) = rest.split_at(in_line.min(rest.len()));
            core.put(address, piece)?;
            // A cache may hold the old bytes, so the core has to store the new ones itself.
            if self.lines_read.contains(&(address / LINE_BYTES)) {
                self.store(address, piece);
            }
            address += piece.len() as u64;
        }
        Ok(())
    }

    fn store(&mut self, mut address: u64, mut bytes: &[u8]) {
        while let [byte, rest @ ..] = bytes {
            let word = bytes
                .split_first_chunk()
                .filter(|_| address.is_multiple_of(8));
            let (command, value, rest) = match word {
                Some((word, rest)) => (Command::StoreWord, u64::from_le_bytes(*word), rest),
                None => (Command::StoreByte, (*byte).into(), rest),
            };
            self.command(command, address, value);
            address += (bytes.len() - rest.len()) as u64;
            bytes = rest;
        }
    }

    /// Of each range, the model takes as much as the cache holds.
    fn preload(&mut self, hart: &Hart, loads: &[Range<u64>], fetches: &[Range<u64>], offset: u64) {
        let caches = &hart.target().machine().memory;
        let lines = |ranges: &[Range<u64>], cache: &cyclesmith_target::machine::Geometry| {
            let (line, most) = (u64::from(cache.line_bytes), cache.lines.finite());
            let each = |range: &Range<u64>| {
                let starts = (range.start / line * line..range.end).step_by(line as usize);
                starts.take(most.map_or(usize::MAX, |most| most as usize))
            };
            Vec::from_iter(ranges.iter().flat_map(each))
        };
        for address in lines(loads, &caches.l1d) {
            self.command(Command::Load, address + offset, 0);
        }
        if fetches.is_empty() {
            return;
        }
        self.write_csr(monitor::MTVEC, Monitor::NEXT);
        self.write_csr(monitor::MIE, TIMER_INTERRUPT);
        for address in lines(fetches, &caches.l1i) {
            self.command(
                Command::Fetch,
                address,
                mode(offset) | STATUS_INTERRUPTS_AFTER_RETURN,
            );
        }
        self.write_csr(monitor::MIE, 0);
        self.write_csr(monitor::MTVEC, Monitor::START);
    }
}

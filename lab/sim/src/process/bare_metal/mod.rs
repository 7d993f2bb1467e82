//! Runs a RISC-V program in machine mode, with no operating system.

mod board;
mod devices;
mod recognise;
mod semihosting;
mod traps;

use cyclesmith_target::Architecture;

pub use self::board::Board;
use self::devices::Devices;
pub use self::semihosting::CALL as SEMIHOSTING_CALL;
use self::semihosting::Semihosting;
use self::traps::Traps;
use super::{ElfError, Notice, Process, Program, Streams};
use crate::fault::{Fault, Reason};
use crate::hart::Pause;
use crate::observer::Observer;
use crate::simulator::Simulator;

const WFI: u32 = 0x1050_0073;
/// `j .`, in both lengths.
const JUMPS_TO_ITSELF: [u32; 2] = [0x0000_006f, 0xa001];

pub(super) struct BareMetal {
    devices: Devices,
    semihosting: Semihosting,
    traps: Traps,
    main: Option<u64>,
}

impl<'a> Process<'a> {
    /// Loads a bare-metal program into a fresh simulator, whose target is
    /// [in machine mode](cyclesmith_target::Target::in_machine_mode).
    pub fn boot(
        simulator: Simulator<'a>,
        file: &[u8],
        arguments: &[Vec<u8>],
        board: &Board,
    ) -> Result<Self, ElfError> {
        let program = Program::parse(file)?;
        if program.abi.architecture != Architecture::RiscV {
            return Err(ElfError::NoBareMetal(program.abi.usual_base));
        }
        let mut process = Self::empty(simulator, &program)?;
        let main = program.symbols.iter().find(|symbol| symbol.name == "main");
        process.bare_metal = Some(BareMetal {
            devices: board.lay_out(&mut process.simulator, &program)?,
            semihosting: Semihosting::new(arguments),
            traps: Traps::default(),
            main: main.map(|main| main.address),
        });
        Ok(process)
    }

    /// The 16 or 32 bits of the instruction at `address`.
    fn instruction_bits(&self, address: u64) -> Option<u32> {
        let memory = self.simulator.memory();
        let length = if memory.peek(address, 1)? & 3 == 3 {
            4
        } else {
            2
        };
        Some(memory.peek(address, length)? as u32)
    }

    /// Ends the run. A failure stays one, even if its code's low byte is zero.
    fn exit_with(&mut self, code: u64) {
        self.status
            .get_or_insert((code as u8).max((code != 0).into()));
    }
}

impl BareMetal {
    pub(super) fn run(
        &mut self,
        process: &mut Process,
        streams: &mut Streams,
        limit: u64,
        observer: &mut dyn Observer,
    ) -> Result<u8, Fault> {
        loop {
            let used = process.simulator.instructions();
            let outcome = process.simulator.resume(None, used, limit, observer);
            self.devices.serve(process, streams);
            match outcome {
                _ if process.status.is_some() => {}
                Ok(Pause::SystemCall) => {
                    let call = process.simulator.hart().pc().wrapping_sub(4);
                    let fault = process.simulator.fault(call, Reason::EnvironmentCall);
                    self.traps.take(process, fault)?;
                }
                Ok(_) => {}
                Err(fault) if fault.reason == Reason::EndlessLoop => self.stop(process, fault)?,
                Err(fault) if semihosting::is_call(process, &fault) => {
                    self.semihosting.serve(process, streams);
                    process.simulator.hart_mut().jump(fault.address + 4);
                }
                Err(fault) => self.traps.take(process, fault)?,
            }
            if let Some(status) = process.status {
                return Ok(status);
            }
        }
    }

    /// Firmware has nowhere to return to, so it ends by waiting for ever.
    fn stop(&mut self, process: &mut Process, endless: Fault) -> Result<(), Fault> {
        self.traps.check_none_is_open(process)?;
        let bits = process.instruction_bits(endless.address);
        if !bits.is_some_and(|bits| bits == WFI || JUMPS_TO_ITSELF.contains(&bits)) {
            return Err(endless);
        }
        if self.has_returned_from_main(process, endless.address) {
            let result = process.simulator.register(process.abi.result) as u32;
            process.exit_with(result.into());
        } else {
            process.notice(Notice::Parked(endless.address));
            process.exit_with(0);
        }
        Ok(())
    }

    fn has_returned_from_main(&self, process: &Process, to: u64) -> bool {
        let (simulator, target) = (&process.simulator, process.simulator.target());
        let callee = |length: usize| {
            let address = to.checked_sub(length as u64)?;
            let call = target.decode(&simulator.memory().code(address, length))?;
            target.jump_target(call.instruction, &call.fields, address)
        };
        simulator.register(process.abi.link_registers[0].into()) == to.into()
            && self
                .main
                .is_some_and(|main| [2, 4].map(callee).contains(&Some(main)))
    }
}

//! Joins execution, a timing model and an observer.

use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::ops::mask;
use cyclesmith_target::Target;
use cyclesmith_target::machine::Model;

use crate::execute::{Block, BlockCache, Clock, State, SystemAction};
use crate::fault::{Fault, Reason};
use crate::memory::{Memory, Permissions};
use crate::meter::{Meter, Moment};
use crate::record::{Access, Counters, Observer, RegisterValue, Retired, Timing};
use crate::timing::{Pipeline, REGISTER_NUMBERS, Vliw};

/// Why [`Simulator::resume`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    Stop,
    SystemCall,
}

/// Notices a program that is back where it was with nothing changed (Brent's cycle finding).
#[derive(Default)]
struct LoopWatch {
    next_look: u64,
    pc: Option<u64>,
    registers: Vec<u64>,
}

/// Scratch space for the records that an observer gets.
#[derive(Default)]
struct Records {
    measuring: bool,
    operands: Vec<RegisterValue>,
    results: Vec<RegisterValue>,
    accesses: Vec<Access>,
}

/// One guest: its registers and memory, and the core that times it.
pub struct Simulator<'a> {
    target: &'a Target,
    state: State,
    blocks: BlockCache,
    core: Option<Box<Pipeline>>,
    vliw: Option<Box<Vliw>>,
    meter: Meter,
    pc: u64,
    instructions: u64,
}

impl<'a> Simulator<'a> {
    /// A simulator that gives results and counts instructions, but not cycles.
    pub fn functional(target: &'a Target) -> Result<Self, Diagnostic> {
        let mut state = State::new(target.isa()).ok_or_else(|| {
            Diagnostic::new(format!(
                "`{}` has more than {} registers and states",
                target.isa_name(),
                REGISTER_NUMBERS - 2
            ))
            .help("declare large storage as one `state` array")
        })?;
        state.clock.hertz = target.machine().clock_hz;
        Ok(Simulator {
            target,
            state,
            blocks: BlockCache::new(),
            core: None,
            vliw: None,
            meter: Meter::new(Vec::new(), Vec::new()),
            pc: 0,
            instructions: 0,
        })
    }

    /// A simulator that also counts cycles on the target's machine.
    pub fn timed(target: &'a Target) -> Result<Self, Diagnostic> {
        let name = &target.machine().name;
        let core = match target.machine().model {
            Model::OutOfOrder | Model::InOrder => Pipeline::new(target).ok_or_else(|| {
                Diagnostic::new(format!(
                    "machine `{name}` has too many limited units and ports to simulate"
                ))
                .help("make the counts that don't matter \"unlimited\"")
            })?,
            Model::Vliw => {
                return Ok(Simulator {
                    vliw: Some(Box::new(Vliw::new(target))),
                    ..Simulator::functional(target)?
                });
            }
        };
        Ok(Simulator {
            core: Some(Box::new(core)),
            ..Simulator::functional(target)?
        })
    }

    pub fn target(&self) -> &'a Target {
        self.target
    }

    pub fn memory(&self) -> &Memory {
        &self.state.memory
    }

    /// Code that has already run stays as it was decoded, whatever is written over it.
    pub fn memory_mut(&mut self) -> &mut Memory {
        &mut self.state.memory
    }

    pub(crate) fn protect(&mut self, range: Range<u64>, permissions: Permissions) {
        if self.state.memory.protect(range, permissions) {
            self.forget_code();
        }
    }

    pub(crate) fn forget_code(&mut self) {
        self.blocks.flush();
    }

    /// Without a timing model, every instruction counts as a cycle.
    #[inline(always)]
    pub(crate) fn clock(&self) -> Clock {
        Clock {
            instructions: self.instructions,
            cycles: self
                .core
                .as_ref()
                .map_or(self.instructions, |core| core.cycles()),
            ..self.state.clock
        }
    }

    pub(crate) fn sleep(&mut self, nanoseconds: u64) {
        let asleep = &mut self.state.clock.nanoseconds_asleep;
        *asleep = asleep.saturating_add(nanoseconds);
    }

    /// Keeps apart the counters of the code between these addresses, and if there are `entries`,
    /// counts only within calls to them.
    pub(crate) fn divide(&mut self, starts: Vec<u64>, entries: Vec<u64>) {
        self.blocks.cuts.clone_from(&starts);
        self.meter = Meter::new(starts, entries);
    }

    pub(crate) fn measured(&mut self) -> &[Counters] {
        let counters = self.counters();
        self.meter.totals(counters)
    }

    pub(crate) fn measured_calls(&self) -> u64 {
        self.meter.calls
    }

    #[inline(never)]
    fn update_meter(&mut self) {
        let abi = self.target.descriptor().abi;
        let register =
            |number: Option<u32>| number.map_or(0, |number| self.register(number) as u64);
        let now = Moment {
            pc: self.pc,
            stack_pointer: register(abi.map(|abi| abi.stack_pointer)),
            return_address: register(abi.map(|abi| abi.link_registers[0].into())),
            counters: self.counters(),
        };
        self.meter.look(&now);
    }

    /// A general register.
    pub fn register(&self, number: u32) -> u128 {
        self.state.register(number as u16)
    }

    /// Sets a general register. The zero register stays zero.
    pub fn set_register(&mut self, number: u32, value: u128) {
        let file = &self.target.isa().register_files[0];
        if file.zero != Some(number) && (number as usize) < file.names.len() {
            self.state
                .set_register(number as u16, value & mask(file.width));
        }
    }

    /// Puts part of the program's image in the caches and TLBs, if the machine's `preload` says so.
    pub fn preload(&mut self, range: Range<u64>, is_code: bool) {
        if let Some(core) = self
            .core
            .as_mut()
            .filter(|_| self.target.machine().memory.preload)
        {
            core.preload(range, is_code);
        }
    }

    /// Totals since the simulator was made.
    pub fn counters(&self) -> Counters {
        match (&self.core, &self.vliw) {
            (Some(core), _) => core.counters(),
            (_, Some(vliw)) => vliw.counters(),
            _ => Counters {
                instructions: self.instructions,
                ..Counters::default()
            },
        }
    }

    /// Runs from `start` until execution reaches `stop`, and returns what that took. The pipeline
    /// starts empty; the caches and the predictor carry over from earlier calls.
    pub fn call(
        &mut self,
        start: u64,
        stop: u64,
        limit: u64,
        observer: &mut impl Observer,
    ) -> Result<Counters, Fault> {
        let before = self.counters();
        self.jump(start);
        match self.resume(Some(stop), self.instructions, limit, observer)? {
            Pause::Stop => Ok(self.counters() - before),
            Pause::SystemCall => Err(self.fault(
                self.pc - u64::from(self.target.alignment()),
                Reason::Trap("syscall".into()),
            )),
        }
    }

    pub(crate) fn jump(&mut self, address: u64) {
        self.pc = address;
        if let Some(core) = &mut self.core {
            core.drain();
        }
        if let Some(vliw) = &mut self.vliw {
            vliw.restart(address);
        }
    }

    /// Runs on, until `limit` instructions have passed since the count was `since`.
    pub(crate) fn resume<O: Observer>(
        &mut self,
        stop: Option<u64>,
        since: u64,
        limit: u64,
        observer: &mut O,
    ) -> Result<Pause, Fault> {
        self.blocks
            .end_blocks(stop, O::ENABLED || self.vliw.is_some());
        let mut watch = LoopWatch::default();
        let mut records = Records::default();
        let (started, mut from) = (self.instructions, None);
        while Some(self.pc) != stop {
            if self.instructions - since >= limit {
                return Err(self.fault(self.pc, Reason::InstructionLimit(limit)));
            }
            if watch.repeats(self.pc, self.instructions - started, &mut self.state) {
                return Err(self.fault(self.pc, Reason::EndlessLoop));
            }
            if !self.meter.is_calm(self.pc) {
                self.update_meter();
            }
            self.state.clock = self.clock();
            let block = match self.blocks.at(self.pc, self.target, &mut self.state) {
                Ok(block) => block,
                Err(Reason::NoCode { .. }) => {
                    return Err(self.fault(self.pc, Reason::NoCode { from }));
                }
                Err(reason) => return Err(self.fault(self.pc, reason)),
            };
            let outcome = match self.core.as_deref_mut() {
                core if O::ENABLED => {
                    let vliw = self.vliw.as_deref_mut().map(|vliw| (vliw, self.target));
                    records.measuring = self.meter.is_measuring();
                    records.run(block, &mut self.state, core, vliw, observer)
                }
                Some(core) => self.state.run::<true>(block).inspect(|&next| {
                    let quick = block.quick.get_or_init(|| core.prepare(&block.shapes));
                    core.time_block(&block.shapes, quick, &self.state.accesses, next);
                }),
                None => match &mut self.vliw {
                    Some(vliw) => self.state.run::<true>(block).and_then(|next| {
                        vliw.issue(self.target, block, &self.state, next)
                            .map(|_| next)
                    }),
                    None => self.state.run::<false>(block),
                },
            };
            self.pc = match outcome {
                Ok(next) => next,
                Err((place, reason)) => {
                    let address = block.shapes[place].address;
                    return Err(self.fault(address, reason));
                }
            };
            self.instructions += block.shapes.len() as u64;
            from = block.shapes.last().map(|shape| shape.address);
            match self.state.request.take() {
                Some(SystemAction::SystemCall) => return Ok(Pause::SystemCall),
                Some(SystemAction::SyncInstructions) => self.blocks.flush(),
                _ => {}
            }
        }
        Ok(Pause::Stop)
    }

    /// The text of the instruction at `address`.
    pub fn disassemble(&self, address: u64) -> Option<String> {
        self.target
            .disassemble(self.state.memory.code(address, 16), address)
    }

    #[cold]
    fn fault(&self, address: u64, reason: Reason) -> Fault {
        let instruction = self
            .disassemble(address)
            .filter(|_| !matches!(reason, Reason::NoCode { .. }));
        Fault {
            address,
            instruction,
            reason,
        }
    }
}

impl LoopWatch {
    #[inline(always)]
    fn repeats(&mut self, pc: u64, executed: u64, state: &mut State) -> bool {
        if Some(pc) == self.pc && !state.changed && state.all_registers() == self.registers {
            return true;
        }
        if executed >= self.next_look {
            self.next_look = 2 * executed + 1000;
            self.pc = Some(pc);
            state.all_registers().clone_into(&mut self.registers);
            state.changed = false;
        }
        false
    }
}

impl Records {
    /// Runs a block of one bundle, and shows each of its instructions to the observer.
    fn run(
        &mut self,
        block: &Block,
        state: &mut State,
        mut core: Option<&mut Pipeline>,
        vliw: Option<(&mut Vliw, &Target)>,
        observer: &mut impl Observer,
    ) -> Result<u64, (usize, Reason)> {
        let read = |state: &State, register| RegisterValue {
            register,
            value: state.register(register),
        };
        self.operands.clear();
        let sources = block
            .footprints
            .iter()
            .flat_map(|footprint| &footprint.sources);
        self.operands
            .extend(sources.map(|&source| read(state, source)));
        let next = state.run::<true>(block)?;
        let bundle = vliw
            .map(|(vliw, target)| vliw.issue(target, block, state, next))
            .transpose()?;
        let mut later_operands = self.operands.as_slice();
        for (place, (shape, footprint)) in (0..).zip(block.shapes.iter().zip(&block.footprints)) {
            let operands;
            (operands, later_operands) = later_operands.split_at(footprint.sources.len());
            self.results.clear();
            self.results
                .extend(footprint.results.iter().map(|&result| read(state, result)));
            self.accesses.clear();
            let accesses = state.accesses.iter().zip(&block.access_places);
            self.accesses.extend(
                accesses
                    .filter(|(_, owner)| **owner == place)
                    .map(|(access, _)| access),
            );
            let timing = core
                .as_mut()
                .map(|core| core.trace(shape, &self.accesses, next))
                .or_else(|| {
                    bundle.map(|bundle| Timing {
                        sequence: bundle.sequence + u64::from(place),
                        fetch_wait: bundle.fetch_wait.filter(|_| place == 0),
                        fetch_gap: if place == 0 { bundle.fetch_gap } else { 0 },
                        input_wait: bundle.input_wait.filter(|_| place == 0),
                        ..bundle
                    })
                });
            let record = Retired {
                address: shape.address,
                instruction: shape.instruction as usize,
                operands,
                results: &self.results,
                accesses: &self.accesses,
                taken: shape.control.map(|_| next != block.end),
            };
            match self.measuring {
                true => observer.retire(&record, timing.as_ref()),
                false => observer.pass_over(timing.as_ref()),
            }
        }
        Ok(next)
    }
}

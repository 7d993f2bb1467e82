//! The state of the guest, and the loop that runs micro-operations on it.

use cyclesmith_lang::isa::{InstructionSet, Op};
use cyclesmith_lang::ops::mask;

use super::blocks::Block;
use super::emit::low_bits;
use super::micro::{Action, General, Kind, Micro};
use super::slots::{NEXT_PC, Numbering, Slot, Slots, register_slot};
use crate::fault::Reason;
use crate::memory::Memory;
use crate::record::{Access, AccessKind};

/// What `system("...")` can ask of the simulator. Any other name is a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SystemAction {
    SystemCall,
    Barrier,
    /// Makes earlier stores visible to instruction fetch.
    SyncInstructions,
    SetFloatControl,
}

impl SystemAction {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "syscall" => Some(Self::SystemCall),
            "barrier" => Some(Self::Barrier),
            "sync_instructions" => Some(Self::SyncInstructions),
            "set_fcsr" => Some(Self::SetFloatControl),
            _ => None,
        }
    }
}

/// What the counter built-ins read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) instructions: u64,
    pub(crate) cycles: u64,
    pub(crate) hertz: f64,
    pub(crate) nanoseconds_asleep: u64,
}

impl Clock {
    pub(crate) fn busy_nanoseconds(&self) -> u64 {
        (self.cycles as f64 * 1e9 / self.hertz) as u64
    }

    pub(crate) fn nanoseconds(&self) -> u64 {
        self.busy_nanoseconds()
            .saturating_add(self.nanoseconds_asleep)
    }
}

pub(crate) struct State {
    pub(super) slots: Box<Slots>,
    pub(super) numbering: Numbering,
    pub(crate) memory: Memory,
    states: Vec<(String, Vec<u128>)>,
    address_mask: u64,
    /// The accesses of the last block, if it was run with logging.
    pub(crate) accesses: Vec<Access>,
    /// What the last block asked for.
    pub(crate) request: Option<SystemAction>,
    pub(crate) clock: Clock,
    /// The floating-point flags and rounding mode.
    fcsr: u8,
    /// Set by anything but a register write that can change what the program does next.
    pub(crate) changed: bool,
}

impl State {
    /// `None` if the instruction set has too many registers.
    pub(crate) fn new(isa: &InstructionSet) -> Option<Self> {
        let mut nodes = isa
            .instructions
            .iter()
            .flat_map(|instruction| &instruction.meaning.nodes);
        Some(State {
            slots: vec![0; 1 << 16].try_into().ok()?,
            numbering: Numbering::new(isa)?,
            memory: Memory::new(nodes.any(|node| matches!(node.op, Op::TableLoad { .. }))),
            states: isa
                .states
                .iter()
                .map(|state| (state.name.clone(), vec![0; state.length]))
                .collect(),
            address_mask: low_bits(isa.word_bits),
            accesses: Vec::new(),
            request: None,
            clock: Clock::default(),
            fcsr: 0,
            changed: false,
        })
    }

    fn pair(&self, [low, high]: [Slot; 2]) -> u128 {
        u128::from(self.slots[usize::from(high)]) << 64 | u128::from(self.slots[usize::from(low)])
    }

    fn set_pair(&mut self, low: Slot, value: u128) {
        self.slots[usize::from(low)..][..2].copy_from_slice(&[value as u64, (value >> 64) as u64]);
    }

    /// A register by its number. A state has a number too, and reads as zero.
    pub(crate) fn register(&self, register: u16) -> u128 {
        self.pair([register_slot(register), register_slot(register) + 1])
    }

    pub(crate) fn set_register(&mut self, register: u16, value: u128) {
        self.set_pair(register_slot(register), value);
    }

    pub(crate) fn all_registers(&self) -> &[u64] {
        &self.slots[..usize::from(register_slot(self.numbering.registers))]
    }

    /// Runs a block and returns the next address, or a fault with its instruction's place.
    #[inline(always)]
    pub(crate) fn run<const LOG: bool>(&mut self, block: &Block) -> Result<u64, (usize, Reason)> {
        if LOG {
            self.accesses.clear();
        }
        self.slots[usize::from(NEXT_PC)] = block.end;
        let mut micros = block.code.micros.iter();
        while let Some(micro) = self.run_common::<LOG>(&mut micros) {
            let outcome = match micro.kind {
                Kind::General => {
                    self.general::<LOG>(&block.code.generals[micro.mask as usize], micro.to)
                }
                _ => Err(self.access_fault(micro)),
            };
            outcome.map_err(|reason| (usize::from(micro.place), reason))?;
        }
        Ok(self.slots[usize::from(NEXT_PC)])
    }

    /// Runs micro-operations up to the first that is general or faults, and returns that one.
    #[inline(never)]
    fn run_common<'a, const LOG: bool>(
        &mut self,
        remaining: &mut std::slice::Iter<'a, Micro>,
    ) -> Option<&'a Micro> {
        let State {
            slots,
            memory,
            accesses,
            address_mask,
            changed,
            ..
        } = self;
        let (slots, address_mask): (&mut Slots, u64) = (slots, *address_mask);
        let mut micros = remaining.clone();
        let stopped_at = loop {
            let micro = micros.next()?;
            let (a, b) = (
                slots[usize::from(micro.from[0])],
                slots[usize::from(micro.from[1])],
            );
            let c = || slots[usize::from(micro.from[2])];
            let extra = u32::from(micro.extra);
            let mut address = |kind, length| {
                let address = a.wrapping_add(b) & address_mask;
                if LOG {
                    accesses.push(Access {
                        kind,
                        address,
                        length,
                    });
                }
                address
            };
            macro_rules! load {
                ($length:literal) => {
                    match memory.load(address(AccessKind::Load, $length), $length) {
                        Some(value) => value as u64,
                        None => break micro,
                    }
                };
            }
            macro_rules! store {
                ($length:literal) => {{
                    *changed = true;
                    match memory.store(address(AccessKind::Store, $length), $length, c().into()) {
                        Some(()) => continue,
                        None => break micro,
                    }
                }};
            }
            macro_rules! bare {
                ($result:expr) => {{
                    slots[usize::from(micro.to)] = $result;
                    continue;
                }};
            }
            let result = match micro.kind {
                Kind::BareAdd => bare!(a.wrapping_add(b)),
                Kind::BareAnd => bare!(a & b),
                Kind::BareOr => bare!(a | b),
                Kind::BareXor => bare!(a ^ b),
                Kind::Turn => a.rotate_left(extra),
                Kind::Move => a,
                Kind::Add => a.wrapping_shl(extra).wrapping_add(b),
                Kind::Sub => a.wrapping_sub(b),
                Kind::Mul => a.wrapping_mul(b),
                Kind::MulHigh => (u128::from(a) * u128::from(b)).wrapping_shr(extra) as u64,
                Kind::Rem => a.checked_rem(b).unwrap_or(a),
                Kind::And => a & b,
                Kind::Or => a | b,
                Kind::Xor => a ^ b,
                Kind::Shl => a.unbounded_shl(b.min(64) as u32),
                Kind::Shr => a.unbounded_shr(b.min(64) as u32),
                Kind::ShrSigned => (signed(a, extra) >> b.min(63)) as u64,
                Kind::LtSigned => (signed(a, extra) < signed(b, extra)).into(),
                Kind::LeSigned => (signed(a, extra) <= signed(b, extra)).into(),
                Kind::Rotl => rotate_left(a, b, extra),
                Kind::Rotr => rotate_left(a, b.wrapping_neg(), extra),
                Kind::Eq => (a == b).into(),
                Kind::Ne => (a != b).into(),
                Kind::Lt => (a < b).into(),
                Kind::Le => (a <= b).into(),
                Kind::Select => std::hint::select_unpredictable(a != 0, b, c()),
                Kind::Load1 => load!(1),
                Kind::Load2 => load!(2),
                Kind::Load4 => load!(4),
                Kind::Load8 => load!(8),
                Kind::TableLoad => {
                    let address = address(AccessKind::TableLoad(micro.extra), 4);
                    match memory.load(address, 4) {
                        Some(value) if !memory.is_stale(address, 4, micro.extra) => value as u64,
                        _ => break micro,
                    }
                }
                Kind::Store1 => store!(1),
                Kind::Store2 => store!(2),
                Kind::Store4 => store!(4),
                Kind::Store8 => store!(8),
                Kind::General => break micro,
            };
            let sign = u64::from(micro.sign);
            slots[usize::from(micro.to)] = ((result & micro.mask) ^ sign).wrapping_sub(sign);
        };
        *remaining = micros;
        Some(stopped_at)
    }

    #[cold]
    fn access_fault(&self, micro: &Micro) -> Reason {
        let [a, b, _] = micro.from.map(|slot| self.slots[usize::from(slot)]);
        let address = a.wrapping_add(b) & self.address_mask;
        let length = match micro.kind {
            Kind::Load1 | Kind::Store1 => 1,
            Kind::Load2 | Kind::Store2 => 2,
            Kind::Load8 | Kind::Store8 => 8,
            _ => 4,
        };
        match micro.kind {
            Kind::Store1 | Kind::Store2 | Kind::Store4 | Kind::Store8 => {
                Reason::BadStore { address, length }
            }
            Kind::TableLoad if self.memory.load(address, 4).is_some() => Reason::StaleTable {
                table: micro.extra,
                address,
            },
            _ => Reason::BadLoad { address, length },
        }
    }

    fn general<const LOG: bool>(&mut self, general: &General, to: Slot) -> Result<(), Reason> {
        let inputs =
            [0, 1, 2].map(|input| general.inputs.get(input).map_or(0, |&pair| self.pair(pair)));
        let [first, second, third] = inputs;
        let length = (general.width / 8) as u8;
        let mut log = |kind, address: u128| {
            if LOG {
                self.accesses.push(Access {
                    kind,
                    address: address as u64,
                    length,
                });
            }
            address as u64
        };
        let load = |memory: &Memory, address| {
            memory
                .load(address, length.into())
                .ok_or(Reason::BadLoad { address, length })
        };
        let result = match &general.action {
            Action::Compute(compute, widths) => {
                compute.evaluate(general.width, |id| (inputs[id.index()], widths[id.index()]))
            }
            Action::Lookup(table) => usize::try_from(first)
                .ok()
                .and_then(|index| table.get(index))
                .copied()
                .unwrap_or(0),
            Action::Load => load(&self.memory, log(AccessKind::Load, first))?,
            Action::TableLoad => {
                let table = second as u8;
                let address = log(AccessKind::TableLoad(table), first);
                let value = load(&self.memory, address)?;
                if self.memory.is_stale(address, length.into(), table) {
                    return Err(Reason::StaleTable { table, address });
                }
                value
            }
            Action::ReadState(state) => *self.state_word(*state, first)?,
            Action::Builtin(name) => self.builtin(name)?,
            Action::Float(operation) => {
                let slots = &self.slots;
                let input = |input| {
                    general
                        .inputs
                        .get(input)
                        .map_or(0, |&[low, _]: &[Slot; 2]| slots[usize::from(low)])
                };
                let result = operation.apply(std::array::from_fn(input), &mut self.fcsr);
                result.ok_or(Reason::ReservedRoundingMode)?.into()
            }
            Action::Store if first == 0 => log(AccessKind::Skipped, 0).into(),
            Action::WriteState(_) | Action::System(_) if first == 0 => 0,
            Action::Store => {
                let address = log(AccessKind::Store, second);
                self.changed = true;
                self.memory
                    .store(address, length.into(), third)
                    .ok_or(Reason::BadStore { address, length })?;
                0
            }
            Action::WriteState(state) => {
                self.changed = true;
                std::mem::replace(self.state_word(*state, second)?, third)
            }
            Action::TableSync => {
                self.memory.sync_table(second as u8);
                log(AccessKind::TableSync(second as u8), 0).into()
            }
            Action::System(name) => {
                match SystemAction::named(name).ok_or_else(|| Reason::Trap(name.clone()))? {
                    SystemAction::SetFloatControl => self.fcsr = second as u8,
                    request => self.request = Some(request),
                }
                0
            }
        };
        self.set_pair(to, result & mask(general.width));
        Ok(())
    }

    fn state_word(&mut self, state: usize, index: u128) -> Result<&mut u128, Reason> {
        let (name, words) = &mut self.states[state];
        let word = usize::try_from(index)
            .ok()
            .and_then(|index| words.get_mut(index));
        word.ok_or_else(|| Reason::StateIndex {
            state: name.clone(),
            index,
        })
    }

    fn builtin(&mut self, name: &str) -> Result<u128, Reason> {
        self.changed = true;
        match name {
            "cycle" => Ok(self.clock.cycles.into()),
            "instructions" => Ok(self.clock.instructions.into()),
            "nanoseconds" => Ok(self.clock.nanoseconds().into()),
            "fcsr" => Ok(self.fcsr.into()),
            _ => Err(Reason::UnknownBuiltin(name.to_owned())),
        }
    }
}

/// Reads a word that falls `spare` bits short of 64 as two's complement.
#[inline(always)]
fn signed(word: u64, spare: u32) -> i64 {
    (word.wrapping_shl(spare) as i64).wrapping_shr(spare)
}

/// Leaves rubbish above `width`, a power of two, for the caller to mask off.
#[inline(always)]
fn rotate_left(word: u64, amount: u64, width: u32) -> u64 {
    let amount = amount as u32 & (width - 1);
    let at_top = word.wrapping_shl(64 - width);
    word.wrapping_shl(amount) | at_top.unbounded_shr(64 - amount)
}

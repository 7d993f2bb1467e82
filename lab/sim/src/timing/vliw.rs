//! The VLIW core: fetch, decode, execute and write back, a bundle at a time.
//!
//! A bundle waits in decode until its operands are ready and no product is on its way to a
//! register that it writes. A branch is predicted taken if the target buffer holds its bundle.

use std::collections::{HashMap, VecDeque};

use cyclesmith_lang::isa::{self, OperandKind};
use cyclesmith_target::{Target, cryptomaniac};

use crate::execute::{Block, State};
use crate::fault::Reason;
use crate::record::{AccessKind, Cause, Counters, Timing, Wait};

/// A fault, with the slot that it befell.
type Broken = (usize, Reason);

/// A register that one slot names, by its file and number.
#[derive(Clone, Copy)]
struct Use {
    slot: usize,
    register: (usize, usize),
    /// The latency of the result, if it is written.
    writes: Option<u32>,
}

struct Bundle {
    uses: Vec<Use>,
    instructions: u64,
}

#[derive(Clone, Copy, Default)]
struct Produced {
    ready: u64,
    slot: usize,
    sequence: u64,
}

pub(crate) struct Vliw {
    bundles: HashMap<u64, Bundle>,
    registers: Vec<Vec<Produced>>,
    /// Bundles with the address that followed them, oldest first.
    targets: VecDeque<(u64, u64)>,
    /// Where this call's code starts, and its bundles' alignment with it.
    start: u64,
    /// The cycle in which the next bundle would execute, if nothing held it back.
    next_issue: u64,
    mispredicted: bool,
    sequence: u64,
    counters: Counters,
}

fn broken(slot: usize, rule: String) -> Broken {
    (slot, Reason::BrokenRule(rule))
}

impl Vliw {
    pub(crate) fn new(target: &Target) -> Self {
        let files = target.isa().register_files.iter();
        Vliw {
            bundles: HashMap::new(),
            registers: files
                .map(|file| vec![Produced::default(); file.names.len()])
                .collect(),
            targets: VecDeque::new(),
            start: 0,
            next_issue: Timing::FRONT_END,
            mispredicted: false,
            sequence: 0,
            counters: Counters::default(),
        }
    }

    pub(crate) fn counters(&self) -> Counters {
        self.counters
    }

    /// Begins a request, whose code may be new, with an empty pipeline and target buffer.
    pub(crate) fn restart(&mut self, start: u64) {
        self.bundles.clear();
        self.targets.clear();
        self.start = start;
        self.next_issue = self.counters.cycles + Timing::FRONT_END;
        self.mispredicted = false;
    }

    /// Times a block of one bundle that has just run, after which execution goes to `next`.
    pub(crate) fn issue(
        &mut self,
        target: &Target,
        block: &Block,
        state: &State,
        next: u64,
    ) -> Result<Timing, Broken> {
        if !self.bundles.contains_key(&block.start) {
            self.check_place(target, block)?;
            self.bundles
                .insert(block.start, decode(target, block, state)?);
        }
        check_accesses(target, block, state)?;
        let (machine, bundle) = (target.machine(), &self.bundles[&block.start]);
        let lost = u64::from(self.mispredicted) * u64::from(machine.branch.penalty);
        let earliest = self.next_issue + lost;
        let (mut issue, mut input_wait) = (earliest, None);
        for used in &bundle.uses {
            let produced = self.registers[used.register.0][used.register.1];
            let crossing = match used.writes {
                None => machine.bypass_delay(produced.slot, used.slot),
                Some(_) => 0,
            };
            if produced.ready + u64::from(crossing) > issue {
                issue = produced.ready + u64::from(crossing);
                input_wait = Some(Wait {
                    cause: Cause::Operand,
                    on: produced.sequence,
                });
            }
        }
        for used in &bundle.uses {
            if let Some(latency) = used.writes {
                self.registers[used.register.0][used.register.1] = Produced {
                    ready: issue + u64::from(latency),
                    slot: used.slot,
                    sequence: self.sequence + used.slot as u64,
                };
            }
        }
        let timing = Timing {
            sequence: self.sequence,
            fetch: earliest - Timing::FRONT_END,
            ready: issue,
            issue,
            complete: issue + 1,
            commit: issue + 1,
            fetch_wait: self.sequence.checked_sub(1).map(|on| Wait {
                cause: match self.mispredicted {
                    true => Cause::Misprediction,
                    false => Cause::FetchWidth,
                },
                on,
            }),
            fetch_gap: 1 + lost,
            input_wait,
            ..Timing::default()
        };
        self.counters.instructions += bundle.instructions;
        self.counters.mispredictions += u64::from(self.mispredicted);
        self.counters.cycles = issue + 2;
        self.sequence += block.shapes.len() as u64;
        self.next_issue = issue + 1;
        self.mispredicted = false;
        if block.shapes.iter().any(|shape| shape.control.is_some()) {
            self.counters.branches += 1;
            self.predict(block, next, machine.branch.target_buffer as usize);
        }
        Ok(timing)
    }

    fn predict(&mut self, block: &Block, next: u64, entries: usize) {
        let entry = self.targets.iter_mut().find(|(at, _)| *at == block.start);
        self.mispredicted = entry.as_ref().map_or(block.end, |entry| entry.1) != next;
        match entry {
            _ if next == block.end => {}
            Some(entry) => entry.1 = next,
            None => {
                if self.targets.len() == entries {
                    self.targets.pop_front();
                }
                self.targets.push_back((block.start, next));
            }
        }
    }

    fn check_place(&self, target: &Target, block: &Block) -> Result<(), Broken> {
        let Some(size) = target.machine().vliw.code_bytes.finite() else {
            return Ok(());
        };
        if block.start < self.start || block.end - self.start > size.into() {
            let rule = format!("it lies outside the {size} bytes of code memory");
            return Err(broken(0, rule));
        }
        if !(block.start - self.start).is_multiple_of(block.end - block.start) {
            return Err(broken(0, "a branch went into the middle of it".into()));
        }
        Ok(())
    }
}

/// The registers that a bundle names, once it is known to fit the machine's slots.
fn decode(target: &Target, block: &Block, state: &State) -> Result<Bundle, Broken> {
    let mut bundle = Bundle {
        uses: Vec::new(),
        instructions: 0,
    };
    let mut taken = vec![0; target.pools().len()];
    for (slot, shape) in block.shapes.iter().enumerate() {
        let Some(decoded) = target.decode(state.memory.code(shape.address, 16)) else {
            return Err((slot, Reason::NoCode { from: None }));
        };
        let instruction = &target.isa().instructions[decoded.instruction];
        if instruction.meaning.effects.is_empty() {
            continue;
        }
        bundle.instructions += 1;
        if instruction.pair.is_some() && !target.machine().vliw.combining {
            let rule = "this machine doesn't combine operations";
            return Err(broken(slot, rule.into()));
        }
        let step = target.costs()[decoded.instruction].execute;
        let pool = &target.pools()[step.pool];
        taken[step.pool] += step.slots;
        if let Some(count) = pool.slots.finite() {
            let name = &pool.name;
            if taken[step.pool] > count {
                let rule = format!("at most {count} of a bundle's instructions can use `{name}`");
                return Err(broken(slot, rule));
            }
            if name == "multiplier" && slot >= count as usize {
                return Err(broken(slot, format!("slot {slot} has no multiplier")));
            }
        }
        for (operand, &field) in instruction.operands.iter().zip(&decoded.fields) {
            let OperandKind::Register {
                file,
                access,
                first,
                ..
            } = operand.kind
            else {
                continue;
            };
            let (number, registers) = (first + field as u32, &target.isa().register_files[file]);
            if registers.zero == Some(number) {
                continue;
            }
            let register = (file, number as usize);
            let named = |writes| Use {
                slot,
                register,
                writes,
            };
            if access != isa::Access::Out {
                bundle.uses.push(named(None));
            }
            if access != isa::Access::In {
                let mut earlier = bundle.uses.iter();
                if earlier.any(|other| other.register == register && other.writes.is_some()) {
                    let rule = format!("two slots write {}", registers.names[register.1]);
                    return Err(broken(slot, rule));
                }
                bundle.uses.push(named(Some(step.latency)));
            }
        }
    }
    Ok(bundle)
}

fn check_accesses(target: &Target, block: &Block, state: &State) -> Result<(), Broken> {
    let data = target.machine().vliw.data_bytes.finite();
    for (access, &slot) in state.accesses.iter().zip(&block.access_places) {
        let (slot, address) = (usize::from(slot), access.address);
        match (access.kind, data) {
            (AccessKind::TableLoad(table), _) if usize::from(table) != slot => {
                let rule = format!("slot {slot} can't read the S-box of slot {table}");
                return Err(broken(slot, rule));
            }
            (AccessKind::Load | AccessKind::Store, Some(size))
                if (size.into()..cryptomaniac::REQUEST).contains(&address) =>
            {
                let rule = format!("{address:#x} is outside the {size} bytes of data memory");
                return Err(broken(slot, rule));
            }
            _ => {}
        }
    }
    Ok(())
}

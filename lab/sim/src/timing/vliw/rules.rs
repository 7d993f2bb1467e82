//! What a bundle may hold and touch on the VLIW core.

use cyclesmith_lang::isa::{self, OperandKind};
use cyclesmith_target::{Target, cryptomaniac};

use crate::fault::{BlockFault, Reason};
use crate::record::{Access, AccessKind};
use crate::timing::Outline;

/// A register that one slot names, by its file and number.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub(super) slot: usize,
    pub(super) register: (usize, usize),
    /// The latency of the result, if it is written.
    pub(super) writes: Option<u32>,
}

pub(super) struct Bundle {
    pub(super) uses: Vec<Use>,
    pub(super) instructions: u64,
}

fn broken(slot: usize, rule: String) -> BlockFault {
    (slot, Reason::BrokenRule(rule))
}

/// `start` is where the running code begins.
pub(super) fn check_place(target: &Target, block: &Outline, start: u64) -> Result<(), BlockFault> {
    let Some(size) = target.machine().vliw.code_bytes.finite() else {
        return Ok(());
    };
    if block.start < start || block.end - start > size.into() {
        let rule = format!("it lies outside the {size} bytes of code memory");
        return Err(broken(0, rule));
    }
    if !(block.start - start).is_multiple_of(block.end - block.start) {
        return Err(broken(
            0,
            "a branch jumped into the middle of the bundle".into(),
        ));
    }
    Ok(())
}

/// The registers that a bundle names, once it is known to fit the machine's slots.
pub(super) fn check_slots(target: &Target, block: &Outline) -> Result<Bundle, BlockFault> {
    let mut bundle = Bundle {
        uses: Vec::new(),
        instructions: 0,
    };
    let mut taken = vec![0; target.pools().len()];
    for (slot, decoded) in block.decoded.iter().enumerate() {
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

pub(super) fn check_accesses(
    target: &Target,
    block: &Outline,
    accesses: &[Access],
) -> Result<(), BlockFault> {
    let data = target.machine().vliw.data_bytes.finite();
    for (access, &slot) in accesses.iter().zip(&block.access_places) {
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

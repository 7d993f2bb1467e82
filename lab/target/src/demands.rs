//! The unit and the cycles that an instruction needs, from its meaning, where its file names none.

use cyclesmith_lang::isa::{Effect, InstructionSet, Latency, Meaning, Op};
use cyclesmith_lang::ops::{BinaryOp, Compute};

use crate::delay::{self, Service};
use crate::machine::{Attach, Machine, Model, Supply};
use crate::native::{Standing, standing};

/// The kinds of unit that could do an operation in place of new logic, the most fitting first.
fn providers(machine: &Machine, meaning: &Meaning, op: &Op) -> &'static [&'static str] {
    let constant = |id| meaning.constant(id);
    use BinaryOp::{CarrylessMul, CarrylessMulHigh, Div, Mul, MulHigh, Rem};
    match *op {
        // Each slot of a VLIW has its S-box among its logic.
        Op::TableLoad { .. } if machine.model == Model::Vliw => &[],
        Op::Load { .. } | Op::TableLoad { .. } => &["memory"],
        Op::Builtin { ref name, .. } => match name.strip_prefix("float_") {
            Some("div" | "sqrt") => &["float_divider", "float"],
            Some(_) => &["float"],
            None => &[],
        },
        Op::Compute(Compute::Binary(Div | Rem, _, divisor))
            if !constant(divisor).is_some_and(u128::is_power_of_two) =>
        {
            &["divider"]
        }
        Op::Compute(Compute::Binary(Mul | MulHigh | CarrylessMul | CarrylessMulHigh, a, b))
            if constant(a).or(constant(b)).is_none() =>
        {
            match meaning.node(a).width {
                ..=8 => &[],
                9..=32 => &["multiplier32", "multiplier"],
                _ => &["multiplier"],
            }
        }
        _ => &[],
    }
}

fn provider(machine: &Machine, meaning: &Meaning, op: &Op) -> Option<&'static str> {
    let mut kinds = providers(machine, meaning, op).iter().copied();
    kinds.find(|kind| machine.units.contains_key(*kind))
}

/// The kind of unit that runs an instruction on a machine.
pub(crate) fn unit<'a>(isa: &'a InstructionSet, machine: &'a Machine, index: usize) -> &'a str {
    let instruction = &isa.instructions[index];
    let mut units = machine.units.iter();
    if let Some((name, _)) = units.find(|(_, unit)| unit.takes.contains(&instruction.mnemonic)) {
        return name;
    }
    const SCARCEST_FIRST: [&str; 7] = [
        "memory",
        "float_divider",
        "divider",
        "float",
        "multiplier",
        "multiplier32",
        "branch",
    ];
    instruction.unit.as_deref().unwrap_or_else(|| {
        if let Some(vector) = &instruction.vector {
            return vector_unit(machine, &vector.widest().meaning);
        }
        let meaning = &instruction.meaning;
        // A coprocessor has all its logic to itself, and takes the ALU's place in the pipeline.
        if is_offloaded(isa, machine, index) {
            return "alu";
        }
        let by_effect = meaning.effects.iter().filter_map(|effect| match effect {
            Effect::Store { .. } => Some("memory"),
            Effect::Jump { .. } => Some("branch"),
            _ => None,
        });
        let by_node =
            (meaning.nodes.iter()).filter_map(|node| provider(machine, meaning, &node.op));
        let needed = Vec::from_iter(by_effect.chain(by_node));
        let mut kinds = SCARCEST_FIRST.into_iter();
        (kinds.find(|kind| needed.contains(kind) && machine.units.contains_key(*kind)))
            .unwrap_or("alu")
    })
}

fn vector_unit(machine: &Machine, lane: &Meaning) -> &'static str {
    const SCARCEST_FIRST: [(&str, &str); 5] = [
        ("memory", "vector_load"),
        ("float_divider", "vector_float_divider"),
        ("divider", "vector_divider"),
        ("float", "vector_float"),
        ("multiplier", "vector_multiplier"),
    ];
    let needs =
        |kind| (lane.nodes.iter()).any(|node| providers(machine, lane, &node.op).contains(&kind));
    match SCARCEST_FIRST.into_iter().find(|&(kind, _)| needs(kind)) {
        _ if lane.stores() => "vector_store",
        Some((_, unit)) => unit,
        None => "vector",
    }
}

/// The cycles that a lane's logic needs beyond its unit's latency, which covers one cycle of logic,
/// or one of the unit's own operations.
pub(crate) fn further_lane_cycles(
    isa: &InstructionSet,
    machine: &Machine,
    lane: &Meaning,
    unit: u32,
) -> u32 {
    let service = |meaning: &Meaning, op: &Op| {
        (!providers(machine, meaning, op).is_empty()).then_some(Service::Arithmetic(unit))
    };
    let covered = if lane
        .nodes
        .iter()
        .any(|node| service(lane, &node.op).is_some())
    {
        unit
    } else {
        1
    };
    delay::cycles(isa, lane, machine.logic_per_cycle, service).saturating_sub(covered)
}

/// Whether it runs in a coprocessor, which can neither jump nor reach memory.
pub(crate) fn is_offloaded(isa: &InstructionSet, machine: &Machine, index: usize) -> bool {
    let meaning = &isa.instructions[index].meaning;
    let jumps = || (meaning.effects.iter()).any(|effect| matches!(effect, Effect::Jump { .. }));
    machine.custom.attach == Attach::CvXIf
        && standing(isa, machine, index) == Standing::Custom
        && isa.instructions[index].vector.is_none()
        && !meaning.reaches_memory()
        && !jumps()
}

/// What the machine gives a unit, or the unit that it shares.
pub(crate) fn unit_latency(machine: &Machine, name: &str) -> Option<u32> {
    let unit = machine.units.get(name)?;
    unit.latency.or_else(|| match &unit.supply {
        Supply::Shared { unit, .. } => machine.units[unit].latency,
        Supply::Own(_) => None,
    })
}

/// The cycles of a unit's usual work: the machine's figure, or else the instruction set's.
pub(crate) fn usual_latency(isa: &InstructionSet, machine: &Machine, name: &str) -> Option<u32> {
    unit_latency(machine, name).or_else(|| {
        let on_it = (isa.instructions.iter()).filter(|each| each.unit.as_deref() == Some(name));
        let defaults = on_it.filter_map(|each| match each.latency? {
            Latency::Default(cycles) => Some(cycles),
            Latency::Stated(_) => None,
        });
        defaults.max()
    })
}

/// The cycles from an instruction's operands to its results, where a load takes `load` cycles.
pub(crate) fn cycles(
    isa: &InstructionSet,
    machine: &Machine,
    meaning: &Meaning,
    load: impl Fn() -> u32,
) -> u32 {
    delay::cycles(
        isa,
        meaning,
        machine.logic_per_cycle,
        |meaning, op| match provider(machine, meaning, op)? {
            "memory" => Some(Service::Access(load())),
            kind => usual_latency(isa, machine, kind).map(Service::Arithmetic),
        },
    )
}

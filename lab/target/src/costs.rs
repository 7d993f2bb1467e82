//! What each instruction costs on a machine: which hardware it takes, and for how long.

use std::collections::BTreeMap;

use cyclesmith_lang::isa::{Instruction, InstructionSet};
use cyclesmith_lang::{Diagnostic, closest};

use crate::ProductHalf;
use crate::machine::{Limit, Machine, Supply, Unit, unknown_name};

/// The hardware of one unit that has a `count`, which other units may share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pool {
    pub name: String,
    /// What can be taken in one cycle. A unit that splits in two has two slots for each copy.
    pub slots: Limit,
}

/// One use of a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// An index into [`Target::pools`](crate::Target::pools).
    pub pool: usize,
    pub slots: u32,
    /// Cycles for which the slots stay taken.
    pub interval: u32,
    pub latency: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// The address addition that comes first, on a unit that has an `address_unit`.
    pub address: Option<Step>,
    pub execute: Step,
    /// Present if the machine issues this as one with the other half of its product.
    pub half: Option<ProductHalf>,
}

impl Cost {
    /// Cycles from issue to the result, on a cache hit.
    pub fn latency(&self) -> u32 {
        self.address.map_or(0, |step| step.latency) + self.execute.latency
    }
}

struct Resolver<'a> {
    machine: &'a Machine,
    pools: Vec<Pool>,
    /// For each pool in use, its index and the slots in one copy.
    layout: BTreeMap<&'a str, (usize, u32)>,
}

/// The pools that the instruction set uses, and every instruction's cost.
pub(crate) fn resolve(
    isa: &InstructionSet,
    machine: &Machine,
) -> Result<(Vec<Pool>, Vec<Cost>), Diagnostic> {
    let mut resolver = Resolver {
        machine,
        pools: Vec::new(),
        layout: BTreeMap::new(),
    };
    let costs = isa
        .instructions
        .iter()
        .map(|instruction| resolver.cost(instruction))
        .collect::<Result<_, _>>()?;
    check_names(isa, machine, &resolver.pools)?;
    Ok((resolver.pools, costs))
}

impl<'a> Resolver<'a> {
    fn cost(&mut self, instruction: &Instruction) -> Result<Cost, Diagnostic> {
        let machine = self.machine;
        let Some((name, unit)) = machine.units.get_key_value(&instruction.unit) else {
            let Instruction { mnemonic, unit, .. } = instruction;
            return Err(Diagnostic::new(format!(
                "machine `{}` can't run `{mnemonic}`: it has no unit `{unit}`",
                machine.name
            ))
            .at(instruction.location.clone())
            .help(unknown_name(unit, machine.units.keys().map(String::as_str)))
            .help(format!(
                "or give the machine one, with `--set units.{unit}.count=1`"
            )));
        };
        let own_latency = machine.latencies.get(&instruction.mnemonic).copied();
        let adder = unit
            .address_unit
            .as_ref()
            .and_then(|adder| machine.units.get_key_value(adder));
        Ok(Cost {
            address: adder.map(|(name, adder)| self.step(name, adder, None, 1)),
            execute: self.step(name, unit, own_latency, instruction.latency),
            half: ProductHalf::of(instruction).filter(|_| machine.fuse_multiplies),
        })
    }

    fn step(
        &mut self,
        name: &'a str,
        unit: &'a Unit,
        own_latency: Option<u32>,
        default_latency: u32,
    ) -> Step {
        let machine = self.machine;
        let (host_name, split) = match &unit.supply {
            Supply::Own(_) => (name, 1),
            Supply::Shared { unit, split } => (unit.as_str(), *split),
        };
        let host = &machine.units[host_name];
        let (pool, per_copy) = *self.layout.entry(host_name).or_insert_with(|| {
            let per_copy = slots_per_copy(machine, host_name);
            let slots = match host.supply {
                Supply::Own(Limit::Finite(count)) => Limit::Finite(count * per_copy),
                _ => Limit::Unlimited,
            };
            self.pools.push(Pool {
                name: host_name.to_owned(),
                slots,
            });
            (self.pools.len() - 1, per_copy)
        });
        let latency = own_latency
            .or(unit.latency)
            .or(host.latency)
            .unwrap_or(default_latency);
        Step {
            pool,
            slots: per_copy / split,
            interval: unit.interval,
            latency: latency.clamp(1, machine.max_latency.finite().unwrap_or(u32::MAX)),
        }
    }
}

/// The least number that every split of the unit divides.
fn slots_per_copy(machine: &Machine, host: &str) -> u32 {
    machine
        .units
        .values()
        .fold(1, |slots, unit| match &unit.supply {
            Supply::Shared { unit, split } if unit == host => (1..=*split)
                .map(|times| slots * times)
                .find(|more| more % split == 0)
                .unwrap_or(slots),
            _ => slots,
        })
}

/// Catches a misspelt unit or mnemonic, which would otherwise change nothing in silence. A machine
/// file may name ones that only some of its instruction sets have.
fn check_names(isa: &InstructionSet, machine: &Machine, pools: &[Pool]) -> Result<(), Diagnostic> {
    let units = isa
        .instructions
        .iter()
        .map(|instruction| instruction.unit.as_str());
    let units: Vec<&str> = units
        .chain(pools.iter().map(|pool| pool.name.as_str()))
        .collect();
    let mnemonics: Vec<&str> = isa
        .instructions
        .iter()
        .map(|instruction| instruction.mnemonic.as_str())
        .collect();
    let named_units = machine
        .units
        .keys()
        .map(|name| ("units", name, &units, "runs on a unit"));
    let named_mnemonics = machine
        .latencies
        .keys()
        .map(|name| ("latencies", name, &mnemonics, "is called"));
    for (table, name, known, verb) in named_units.chain(named_mnemonics) {
        let Some(origin) = machine.origin(&format!("{table}.{name}")) else {
            continue;
        };
        if known.contains(&name.as_str()) {
            continue;
        }
        let near = closest(name, known.iter().copied())
            .filter(|near| near.len().abs_diff(name.len()) <= 1);
        if origin.on_command_line || near.is_some() {
            return Err(Diagnostic::new(format!(
                "no instruction of `{}` {verb} `{name}`",
                crate::isa_name(isa)
            ))
            .at(origin.key.clone())
            .suggest(name, known.iter().copied()));
        }
    }
    Ok(())
}

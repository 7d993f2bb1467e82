//! What each instruction costs on a machine: which hardware it takes, and for how long.

use std::collections::BTreeMap;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{Access, InstructionSet, Latency, OperandKind};

use crate::demands::{self, unit_latency, usual_latency};
use crate::machine::{Limit, Machine, Model, Supply, unknown_name};
use crate::native::{Standing, standing};
use crate::{ProductHalf, Varying, delay, unused};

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

/// What decided an instruction's latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The machine's `[latencies]`.
    Mnemonic,
    /// Its `latency` or `default_latency` clause.
    Clause,
    Unit,
    Meaning,
    /// The machine's `[custom]`.
    Attachment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// The address addition that comes first, on a unit that has an `address_unit`.
    pub address: Option<Step>,
    pub execute: Step,
    pub basis: Basis,
    /// Takes the place of `execute.latency` for a table load that an SBox cache serves.
    pub table_latency: u32,
    /// The cycles by which a store, and any result beside it, follow its address.
    pub store_delay: u32,
    /// Present if the machine issues this as one with the other half of its product.
    pub half: Option<ProductHalf>,
    /// Present if `execute` is only its longest time.
    pub varying: Option<Varying>,
    /// Its latency before the attachment's costs.
    pub logic: u32,
    /// Whether it runs in a coprocessor.
    pub offloaded: bool,
    /// Cycles after its issue in which nothing else can, since it has more registers than ports.
    pub port_cycles: u32,
}

impl Cost {
    fn plain(execute: Step, basis: Basis) -> Self {
        Cost {
            address: None,
            execute,
            basis,
            table_latency: execute.latency,
            store_delay: 0,
            half: None,
            varying: None,
            logic: execute.latency,
            offloaded: false,
            port_cycles: 0,
        }
    }

    /// Cycles from issue to the result, on a cache hit.
    pub fn latency(&self) -> u32 {
        self.address_latency() + self.execute.latency
    }

    pub(crate) fn address_latency(&self) -> u32 {
        self.address.map_or(0, |step| step.latency)
    }
}

struct Resolver<'a> {
    isa: &'a InstructionSet,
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
        isa,
        machine,
        pools: Vec::new(),
        layout: BTreeMap::new(),
    };
    let costs = (0..isa.instructions.len())
        .map(|index| resolver.cost(index))
        .collect::<Result<_, _>>()?;
    unused::check(isa, machine)?;
    Ok((resolver.pools, costs))
}

impl<'a> Resolver<'a> {
    fn cost(&mut self, index: usize) -> Result<Cost, Diagnostic> {
        let instruction = &self.isa.instructions[index];
        let (machine, meaning) = (self.machine, &instruction.meaning);
        let name = demands::unit(self.isa, machine, index);
        let offloaded = demands::is_offloaded(self.isa, machine, index);
        self.check_fits(index, name)?;
        let own = machine.latencies.get(&instruction.mnemonic).copied();
        if let Some(vector) = &instruction.vector {
            let unit = unit_latency(machine, name).unwrap_or(1);
            let (basis, cycles) = match (own, instruction.latency) {
                (Some(cycles), _) => (Basis::Mnemonic, cycles),
                (_, Some(Latency::Stated(cycles))) => (Basis::Clause, cycles),
                (_, Some(Latency::Default(default))) => unit_latency(machine, name)
                    .map_or((Basis::Clause, default), |unit| (Basis::Unit, unit)),
                (_, None) => {
                    let lane = &vector.widest().meaning;
                    (
                        Basis::Meaning,
                        unit + demands::further_lane_cycles(self.isa, machine, lane, unit),
                    )
                }
            };
            return Ok(Cost::plain(self.step(name, cycles), basis));
        }
        let adder = machine.units[name].address_unit.as_deref();
        let mut address = adder
            .filter(|_| meaning.reaches_memory())
            .map(|adder| self.step(adder, unit_latency(machine, adder).unwrap_or(1)));
        if let (None, Some(Latency::Stated(cycles))) = (own, instruction.latency) {
            // A latency that leaves no time for the address step says that there is none.
            address.take_if(|step| step.latency >= cycles);
        }
        let addressing = address.map_or(0, |step| step.latency);
        let (unit, hit) = (unit_latency(machine, name), machine.sbox_caches.latency);
        let (basis, cycles, table_latency, busy) = match (own, instruction.latency) {
            (Some(cycles), _) => (Basis::Mnemonic, cycles, cycles, addressing + cycles),
            (None, Some(Latency::Stated(all))) => {
                (Basis::Clause, all - addressing, all - addressing, all)
            }
            (None, Some(Latency::Default(default))) => {
                let (basis, cycles) =
                    unit.map_or((Basis::Clause, default), |unit| (Basis::Unit, unit));
                (basis, cycles, hit, addressing + cycles)
            }
            (None, None) => {
                let needs = |load: &dyn Fn() -> u32| match offloaded {
                    true => delay::cycles(self.isa, meaning, machine.logic_per_cycle, |_, _| None),
                    false => demands::cycles(self.isa, machine, meaning, load),
                };
                let all = needs(&|| self.load_latency(name));
                let cached = match meaning.loads_from_table() {
                    true => needs(&|| addressing + hit).saturating_sub(addressing),
                    false => hit,
                };
                let needed = all.saturating_sub(addressing);
                match unit.filter(|&unit| unit > needed) {
                    Some(unit) => (Basis::Unit, unit, cached, all),
                    None => (Basis::Meaning, needed, cached, all),
                }
            }
        };
        let early_out = machine.units[name].early_out.filter(|_| !offloaded);
        let execute = self.step(name, cycles);
        let cost = Cost {
            address,
            execute,
            basis,
            table_latency: self.capped(table_latency),
            store_delay: match meaning.loads() {
                true => 0,
                false => self.capped(busy).saturating_sub(addressing.max(1)),
            },
            half: ProductHalf::of(instruction).filter(|_| machine.fuse_multiplies),
            varying: early_out.and_then(|rule| Varying::of(instruction, rule, self.isa.word_bits)),
            logic: addressing + execute.latency,
            offloaded,
            port_cycles: 0,
        };
        Ok(self.attached(index, name, cost))
    }

    /// Adds what a custom instruction pays for the way to its logic.
    fn attached(&self, index: usize, unit: &str, mut cost: Cost) -> Cost {
        let custom = &self.machine.custom;
        let is_free = (custom.reads, custom.writes, custom.latency)
            == (Limit::Unlimited, Limit::Unlimited, 1);
        if (is_free && !cost.offloaded)
            || standing(self.isa, self.machine, index) != Standing::Custom
        {
            return cost;
        }
        let turns = |unused: Access, ports: Limit| {
            let operands = self.isa.instructions[index].operands.iter();
            let registers = operands.filter(|operand| matches!(operand.kind, OperandKind::Register { access, .. } if access != unused));
            (registers.count() as u32)
                .div_ceil(ports.finite().unwrap_or(u32::MAX))
                .saturating_sub(1)
        };
        cost.port_cycles = turns(Access::Out, custom.reads) + turns(Access::In, custom.writes);
        let latency = self.capped(cost.execute.latency.max(custom.latency) + cost.port_cycles);
        if latency > cost.execute.latency {
            (cost.execute.latency, cost.basis) = (latency, Basis::Attachment);
        }
        // A coprocessor is a pipeline, whatever the core's own units are.
        if self.machine.units[unit].interval.is_none() {
            cost.execute.interval = if cost.offloaded { 1 } else { latency };
        }
        cost.execute.interval = cost.execute.interval.max(1 + cost.port_cycles);
        cost
    }

    fn check_fits(&self, index: usize, unit: &str) -> Result<(), Diagnostic> {
        let (machine, instruction) = (self.machine, &self.isa.instructions[index]);
        let refuse = |why: String| {
            let (machine, mnemonic) = (&machine.name, &instruction.mnemonic);
            Diagnostic::new(format!("machine `{machine}` can't run `{mnemonic}`: {why}"))
                .at(instruction.location.clone())
        };
        if instruction.vector.is_some() && machine.vector.is_none() {
            let (name, isa) = (&machine.name, &instruction.extension);
            return Err(Diagnostic::new(format!(
                "machine `{name}` has no vector unit, which `{isa}` needs"
            ))
            .help("give it one, as with `--set vector.length=256`, or use `--machine x280`"));
        }
        if !machine.units.contains_key(unit) {
            let mut refusal = refuse(format!("it has no unit `{unit}`"));
            if index < self.isa.base_instructions && !machine.isa.is_empty() {
                refusal = refusal.help(format!("its own instruction set is `{}`", machine.isa));
            }
            return Err(refusal
                .help(unknown_name(unit, machine.units.keys().map(String::as_str)))
                .help(format!(
                    "or give the machine one, with `--set units.{unit}.count=1`"
                )));
        }
        let is_vliw = machine.model == Model::Vliw;
        if instruction.pair.is_some() && !is_vliw {
            return Err(refuse("only a VLIW pairs operations".into())
                .help("remove the `pair` clause, or start from `--machine cm-4wc`"));
        }
        let is_stated = matches!(instruction.latency, Some(Latency::Stated(2..)));
        if is_stated && is_vliw && !instruction.meaning.writes_register() {
            return Err(refuse("a VLIW waits only for results in registers".into())
                .help("remove the `latency` clause"));
        }
        Ok(())
    }

    /// The cycles of a load, address and all, by an instruction on this unit.
    fn load_latency(&self, name: &str) -> u32 {
        let machine = self.machine;
        let usual = |name| Some((name, usual_latency(self.isa, machine, name)?));
        let is_a_port = name == "memory" || self.host(name).0 == "memory";
        let own = usual(name).filter(|_| is_a_port);
        let (name, cycles) = own.or_else(|| usual("memory")).unwrap_or((name, 1));
        let adder = machine
            .units
            .get(name)
            .and_then(|unit| unit.address_unit.as_deref());
        cycles + adder.map_or(0, |adder| unit_latency(machine, adder).unwrap_or(1))
    }

    /// The unit whose hardware `name` uses, and how many ways it splits that.
    fn host<'n>(&self, name: &'n str) -> (&'n str, u32)
    where
        'a: 'n,
    {
        match &self.machine.units[name].supply {
            Supply::Own(_) => (name, 1),
            Supply::Shared { unit, split } => (unit, *split),
        }
    }

    fn capped(&self, cycles: u32) -> u32 {
        cycles.clamp(1, self.machine.max_latency.finite().unwrap_or(u32::MAX))
    }

    fn step(&mut self, name: &'a str, latency: u32) -> Step {
        let (machine, latency) = (self.machine, self.capped(latency));
        let (host, split) = self.host(name);
        let (pool, per_copy) = *self.layout.entry(host).or_insert_with(|| {
            let per_copy = slots_per_copy(machine, host);
            let slots = match machine.units[host].supply {
                Supply::Own(Limit::Finite(count)) => Limit::Finite(count * per_copy),
                _ => Limit::Unlimited,
            };
            self.pools.push(Pool {
                name: host.to_owned(),
                slots,
            });
            (self.pools.len() - 1, per_copy)
        });
        Step {
            pool,
            slots: per_copy / split,
            interval: machine.units[name].interval.unwrap_or(latency),
            latency,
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

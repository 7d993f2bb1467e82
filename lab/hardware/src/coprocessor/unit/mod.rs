//! The logic of a target's custom instructions as one pipeline, with no interface.

mod alu;
mod arithmetic;
mod estimate;
mod graph;
mod lower;
mod ports;
mod share;
mod stages;
mod state;
mod verilog;
mod wires;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cyclesmith_lang::isa::{Effect, Instruction};
use cyclesmith_target::Target;

use self::graph::Kind;
use self::ports::with_memory_ports;
use self::share::Netlist;
use self::stages::Staged;
use super::member::{Member, custom, members};
use crate::Error;
use crate::synthesis::Circuit;

/// The module `coprocessor_unit`: operands in and results out, with pipeline registers and state.
pub struct Unit {
    pub(super) members: Vec<Member>,
    /// For each member, the states that it uses, and those that it may use after its first stage
    /// or writes.
    pub(super) states: Vec<[BTreeSet<usize>; 2]>,
    /// How many registers it is given.
    pub(super) sources: usize,
    verilog: String,
}

impl Unit {
    /// For a machine's ALU, where an instruction may have any number of general registers, and may load.
    /// It has the custom instructions at these places.
    pub fn of(target: &Target, places: Range<usize>) -> Result<Unit, Error> {
        // The cache of tables belongs to the memory.
        let only_syncs =
            |each: &Instruction| matches!(each.meaning.effects[..], [Effect::TableSync { .. }]);
        let own = Vec::from_iter(custom(target, places).filter(|(_, each)| !only_syncs(each)));
        let word = target.isa().word_bits;
        let ported = Vec::from_iter(own.iter().map(|(_, each)| with_memory_ports(each, word)));
        let built = (own.iter().zip(&ported))
            .map(|(&(index, each), ported)| (index, ported.as_ref().unwrap_or(each)));
        let mut members = members(target, built.collect())?;
        // The cycles of a load pass in the core's own pipeline.
        for (member, _) in members
            .iter_mut()
            .zip(&ported)
            .filter(|each| each.1.is_some())
        {
            member.latency = 1;
        }
        Ok(Unit::new(target, members, 1))
    }

    pub(super) fn new(target: &Target, members: Vec<Member>, fewest_sources: usize) -> Unit {
        let isa = target.isa();
        // Multipliers seldom meet in a stage unless their instructions have one latency.
        let mut shapes: BTreeMap<u32, BTreeSet<_>> = BTreeMap::new();
        for member in &members {
            let (_, needed) = lower::lower(member, false, &BTreeSet::new());
            shapes.entry(member.latency).or_default().extend(needed);
        }
        let stage = |member: &Member| Staged::of(isa, member, &shapes[&member.latency]);
        let staged = Vec::from_iter(members.iter().map(stage));
        let netlist = Netlist::of(&staged, target.machine().logic_per_cycle);
        let ports = members
            .iter()
            .flat_map(|each| each.sources.iter().flatten());
        let sources = ports.map(|port| port + 1).fold(fewest_sources, usize::max);
        Unit {
            verilog: verilog::module(isa, &members, &netlist, sources),
            states: staged.iter().map(states).collect(),
            members,
            sources,
        }
    }

    pub fn verilog(&self) -> &str {
        &self.verilog
    }

    pub fn circuit(&self) -> Circuit {
        Circuit {
            sources: vec![("coprocessor_unit.sv".into(), self.verilog.clone())],
            top: "coprocessor_unit".into(),
            ..Circuit::default()
        }
    }
}

fn states(staged: &Staged) -> [BTreeSet<usize>; 2] {
    let (mut used, mut locked) = (BTreeSet::new(), BTreeSet::new());
    for (node, &stage) in staged.graph.nodes.iter().zip(&staged.stages) {
        let (Kind::State(state) | Kind::WriteState { state, .. }) = node.kind else {
            continue;
        };
        used.insert(state);
        locked.extend((stage > 0 || node.kind.is_effect()).then_some(state));
    }
    [used, locked]
}

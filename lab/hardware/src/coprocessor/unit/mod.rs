//! The logic of all of a target's custom instructions as one pipeline, with no interface.

mod alu;
mod arithmetic;
mod estimate;
mod graph;
mod lower;
mod share;
mod stages;
mod state;
mod verilog;
mod wires;

use std::collections::{BTreeMap, BTreeSet};

use cyclesmith_target::Target;

use self::graph::Kind;
use self::share::Netlist;
use self::stages::Staged;
use super::member::{Member, members, members_among, suits_a_unit};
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
    /// For any machine: an instruction may have any number of general registers.
    pub fn of(target: &Target) -> Result<Unit, Error> {
        Ok(Unit::new(target, members(target)?, 1))
    }

    /// Without the instructions that need more than registers and state.
    pub fn of_suitable(target: &Target) -> Result<Unit, Error> {
        let members = members_among(target, &|index| suits_a_unit(target, index))?;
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

//! A decoded vector instruction, with the code of its lanes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use cyclesmith_lang::isa::vector::{Lane, Vector};
use cyclesmith_lang::isa::{Instruction, InstructionSet, Meaning};
use cyclesmith_target::Decoded;

use super::plan::Plan;
use crate::execute::emit::{Code, Emitter};
use crate::execute::lower::{Lowering, Role};
use crate::execute::slots::{Constants, Numbering, Slots};
use crate::fault::Reason;
use crate::timing::Footprint;

pub(super) struct LaneCode {
    pub(super) lane: Arc<Lane>,
    /// What sets the carry.
    pub(super) start: Option<Code>,
    pub(super) body: Code,
}

pub(in crate::execute) struct VectorCall {
    pub(super) instruction: Instruction,
    pub(super) vector: Arc<Vector>,
    pub(super) fields: Vec<u64>,
    pub(super) lanes: Vec<Rc<LaneCode>>,
    /// The states that it reads and writes.
    states: Footprint,
    /// For the `vtype` that it last ran under.
    plan: RefCell<Option<(u64, Rc<Plan>)>>,
}

impl VectorCall {
    /// Adds what its outward meaning does not show.
    pub(in crate::execute) fn complete(&self, footprint: &mut Footprint) {
        footprint.is_vector = true;
        footprint.sources.extend(&self.states.sources);
        footprint.accrues.clone_from(&self.states.results);
    }

    pub(super) fn plan(&self, vtype: u64, register_bits: u32) -> Result<Rc<Plan>, Reason> {
        let mut latest = self.plan.borrow_mut();
        match &*latest {
            Some((own, plan)) if *own == vtype => Ok(plan.clone()),
            _ => {
                let plan =
                    Plan::new(self, vtype, register_bits).map_err(Reason::IllegalVectorUse)?;
                Ok(latest.insert((vtype, Rc::new(plan))).1.clone())
            }
        }
    }
}

/// Those decoded so far. Their code reads the constants that it was made with.
#[derive(Default)]
pub(in crate::execute) struct VectorCalls(HashMap<(usize, Vec<u64>), Rc<VectorCall>>);

impl VectorCalls {
    pub(in crate::execute) fn find(
        &mut self,
        isa: &InstructionSet,
        decoded: &Decoded,
        numbering: &Numbering,
        (constants, slots): (&mut Constants, &mut Slots),
    ) -> Result<Rc<VectorCall>, Reason> {
        let key = (decoded.instruction, decoded.fields.clone());
        if let Some(call) = self.0.get(&key) {
            return Ok(call.clone());
        }
        let instruction = &isa.instructions[decoded.instruction];
        let vector = instruction.vector.clone().ok_or(Reason::TooComplex)?;
        let mut states = Footprint::default();
        let mut lower = |meaning: &Meaning| {
            let (mut emitter, mut code) = (Emitter::default(), Code::default());
            let operands = (instruction, &decoded.fields[..]);
            let lowering = Lowering::read(
                isa,
                numbering,
                operands,
                (meaning, Role::Lane),
                0,
                &mut emitter,
            );
            let footprint = lowering.write(&[], &mut emitter);
            states.sources.extend(footprint.sources);
            states.results.extend(footprint.results);
            emitter
                .finish(&mut code, constants, slots)
                .ok_or(Reason::TooComplex)?;
            Ok(code)
        };
        let mut lanes: Vec<Rc<LaneCode>> = Vec::new();
        for lane in vector.lanes.iter().flatten() {
            if !lanes.iter().any(|code| Arc::ptr_eq(&code.lane, lane)) {
                lanes.push(Rc::new(LaneCode {
                    start: lane
                        .carry
                        .as_ref()
                        .map(|(start, _)| lower(start))
                        .transpose()?,
                    body: lower(&lane.meaning)?,
                    lane: lane.clone(),
                }));
            }
        }
        let length = isa.state("vl").map(|state| numbering.state(state));
        states
            .sources
            .extend(length.filter(|_| !vector.ignores_type()));
        states
            .results
            .extend(length.filter(|_| vector.stops_at_fault));
        for registers in [&mut states.sources, &mut states.results] {
            registers.sort_unstable();
            registers.dedup();
        }
        let call = VectorCall {
            instruction: instruction.clone(),
            vector,
            fields: decoded.fields.clone(),
            lanes,
            states,
            plan: RefCell::default(),
        };
        Ok(self.0.entry(key).or_insert(Rc::new(call)).clone())
    }
}

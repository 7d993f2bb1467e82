//! Calls of routines, and a routine's own arguments and results.
//!
//! A routine takes the limbs of its words, so that one call's results are in place for the next, and
//! then an address for each reference. Callers are lowered first, so a routine knows which bits of
//! each argument are zero in every call.

use cyclesmith_lang::kernel;
use cyclesmith_lang::ops::{NodeId, mask};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::capabilities::expand::Word;
use crate::ir::class::Class;
use crate::ir::function::{Call, Callee, Edge, Exit, Transfer};
use crate::ir::graph::{Id, Op};

/// What the code may count on in its arguments.
pub(crate) struct Callers {
    /// The bytes to which an entry point's buffers are aligned.
    pub(super) buffer_alignment: u32,
    /// For each routine, the bits of each argument that are zero in all the calls so far.
    zeros: FxHashMap<usize, Vec<u128>>,
}

impl Callers {
    pub(crate) fn new(buffer_alignment: u32) -> Self {
        Self {
            buffer_alignment,
            zeros: FxHashMap::default(),
        }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn take_arguments(&mut self, routine: usize) {
        let mut zeros = self.callers.zeros.remove(&routine).into_iter().flatten();
        let mut argument = |this: &mut Self| this.parameter(zeros.next().unwrap_or(0));
        let routine = &self.program.routines[routine];
        for &input in &routine.inputs {
            self.define_limbs(input, &mut argument);
        }
        for reference in &routine.references {
            self.mark_node(reference.address);
            let address = argument(self);
            self.addresses.insert(reference.region, address);
        }
    }

    pub(super) fn give_results(&mut self, routine: usize) {
        let mut carried = self.limbs_with_needs(&self.program.routines[routine].results);
        let address = self.function.blocks[0].parameters.last();
        carried.extend(address.map(|&address| (address, self.function.graph.ones())));
        self.mark(self.entry.origin, Class::Branch, false);
        self.transfer(Transfer::Return, carried);
    }

    pub(super) fn call_routine(&mut self, call: &kernel::Call) {
        self.mark(call.origin, Class::Move, false);
        let (mut carried, mut zeros) = (Vec::new(), Vec::new());
        for (limb, needs) in self.limbs_with_needs(&call.arguments) {
            carried.push((limb, needs));
            zeros.push(self.function.graph[limb].zeros & needs);
        }
        for &reference in &call.references {
            let (address, alignment) = self.lend(reference);
            carried.push((address, self.function.graph.ones()));
            zeros.push(u128::from(alignment - 1));
        }
        let always = (self.callers.zeros.entry(call.routine)).or_insert_with(|| zeros.clone());
        always
            .iter_mut()
            .zip(zeros)
            .for_each(|(always, now)| *always &= now);

        self.mark(call.origin, Class::Branch, false);
        self.transfer(Transfer::Call(call.routine), carried);
        let before = self.current();
        let to = self.open_block(before);
        self.function.blocks[before].exit = Exit::Goto(Edge {
            to,
            arguments: Vec::new(),
        });
        for &result in &call.results {
            self.define_limbs(result, &mut |this| {
                let limb = this.function.graph.fresh_input(0);
                let call = this.function.calls.last_mut();
                call.expect("it has just been made").results.push(limb);
                limb
            });
        }
    }

    fn define_limbs(&mut self, id: NodeId, limb: &mut dyn FnMut(&mut Self) -> Id) {
        self.mark_node(id);
        let width = self.entry.node(id).width;
        let limbs = (0..width.div_ceil(self.program.word_bits))
            .map(|_| limb(self))
            .collect();
        self.words[id.index()] = Word { limbs, width };
    }

    /// Each limb of these words, and the bits of it that belong to its word.
    fn limbs_with_needs(&self, ids: &[NodeId]) -> Vec<(Id, u128)> {
        let register = self.program.word_bits;
        let words = ids.iter().map(|id| &self.words[id.index()]);
        let limbs = words.flat_map(|word| {
            let starts = (0..word.width).step_by(register as usize);
            let needs = starts.map(|start| mask(register.min(word.width - start)));
            word.limbs.iter().copied().zip(needs)
        });
        limbs.collect()
    }

    fn transfer(&mut self, transfer: Transfer, carried: Vec<(Id, u128)>) {
        let function = &mut self.function;
        let node = function
            .graph
            .raw(Op::Call(function.calls.len() as u32), &[]);
        function.effects.push(node);
        let (arguments, needs) = carried.into_iter().unzip();
        function.calls.push(Call {
            callee: Callee::Transfer(transfer),
            arguments,
            needs,
            results: Vec::new(),
            secret_address: false,
        });
    }
}

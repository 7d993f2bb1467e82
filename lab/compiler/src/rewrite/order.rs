//! Other orders for a block's instructions, before they have registers.

use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::lift::Border;
use super::sequence::Sequence;
use crate::ir::code::{Block, Instruction, Ordering, Routine};
use crate::ir::function::Edge;
use crate::passes::schedule::{SPARE_REGISTERS, schedule};

impl Sequence {
    fn with_code(&self, code: Vec<Instruction>) -> Self {
        let mut sequence = Self {
            code,
            inputs: self.inputs.clone(),
            outputs: self.outputs.clone(),
        };
        sequence.delay_outputs();
        sequence
    }

    /// The order that is quickest on the machine, with about as many live values as there are registers.
    pub(super) fn scheduled(&self, border: &Border, target: &Target) -> Self {
        let values = |pairs: &[(u32, _)]| Vec::from_iter(pairs.iter().map(|pair| pair.1));
        let only = Block {
            parameters: values(&self.inputs),
            code: self.code.clone(),
            last: None,
            edge: Some(Edge {
                to: 1,
                arguments: values(&self.outputs),
            }),
            dominator: 0,
        };
        let routine = Routine {
            blocks: vec![only],
            loops: Vec::new(),
            recipes: FxHashMap::default(),
            marks: Vec::new(),
            classes: Vec::new(),
        };
        let registers = (border.inputs.iter()).fold(border.usable, |all, each| all | 1 << each);
        // A block needs fewer to spare than a whole kernel does.
        let allowed = registers.count_ones() as usize + SPARE_REGISTERS - 2;
        self.with_code(schedule(routine, target, allowed).blocks.remove(0).code)
    }

    /// Each value is made just before its first use, which needs few registers.
    pub(super) fn frugal(&self) -> Self {
        let (code, mut makers) = (&self.code, FxHashMap::default());
        let (mut needs, mut heights) = (Vec::<Vec<usize>>::new(), Vec::<u32>::new());
        let (mut is_needed, mut accesses) = (vec![false; code.len()], Vec::<usize>::new());
        for (place, instruction) in code.iter().enumerate() {
            let mut own = Vec::from_iter(
                instruction
                    .reads()
                    .filter_map(|id| makers.get(&id).copied()),
            );
            own.iter()
                .for_each(|&maker: &usize| is_needed[maker] = true);
            if !matches!(instruction.ordering, Ordering::Free) {
                own.extend(
                    accesses
                        .iter()
                        .filter(|&&other| code[other].ordering.conflicts(&instruction.ordering)),
                );
                accesses.push(place);
            }
            own.sort_by_cached_key(|&other| heights[other]);
            heights.push(own.last().map_or(0, |&highest| heights[highest] + 1));
            needs.push(own);
            makers.extend(instruction.writes().map(|id| (id, place)));
        }
        let last = (0..code.len()).rev().filter(|&place| !is_needed[place]);
        let mut pending = Vec::from_iter(last.map(|place| (place, false)));
        let (mut is_started, mut ordered) = (vec![false; code.len()], Vec::new());
        while let Some((place, is_ready)) = pending.pop() {
            if is_ready {
                ordered.push(code[place].clone());
            } else if !std::mem::replace(&mut is_started[place], true) {
                pending.push((place, true));
                pending.extend(needs[place].iter().map(|&other| (other, false)));
            }
        }
        self.with_code(ordered)
    }
}

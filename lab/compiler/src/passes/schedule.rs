//! Orders each block's instructions before they have registers, within a limit on live values.

use cyclesmith_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::capabilities::timing::{Pressure, WINDOW, Waits, list_schedule, memory_waits};
use crate::ir::code::{Instruction, Routine};
use crate::ir::graph::Id;

/// Registers left for constants, and for what enclosing loops hold.
pub(crate) const SPARE_REGISTERS: usize = 8;

/// Counts the values that a block makes and still needs.
struct LiveValues<'a> {
    code: &'a [&'a Instruction],
    /// For each of the block's own values, its uses not yet issued. A use elsewhere never is.
    uses: FxHashMap<Id, u32>,
    live: usize,
    limit: usize,
}

impl Pressure for LiveValues<'_> {
    fn allows(&self, task: usize) -> bool {
        let instruction = self.code[task];
        self.live < self.limit
            || instruction.writes().count()
                <= instruction
                    .reads()
                    .filter(|id| self.uses.get(id) == Some(&1))
                    .count()
    }

    fn issue(&mut self, task: usize) {
        for id in self.code[task].reads() {
            if let Some(uses) = self.uses.get_mut(&id) {
                *uses -= 1;
                self.live -= usize::from(*uses == 0);
            }
        }
        self.live += self.code[task]
            .writes()
            .filter(|id| self.uses[id] > 0)
            .count();
    }
}

/// Orders each block of a routine for a target with `registers` to allocate.
pub(crate) fn schedule(mut routine: Routine, target: &Target, registers: usize) -> Routine {
    let mut all_uses = FxHashMap::<Id, u32>::default();
    for block in &routine.blocks {
        let passed = block
            .edge
            .iter()
            .flat_map(|edge| edge.arguments.iter().copied());
        for id in block
            .code
            .iter()
            .chain(&block.last)
            .flat_map(Instruction::reads)
            .chain(passed)
        {
            *all_uses.entry(id).or_default() += 1;
        }
    }
    for (index, block) in routine.blocks.iter_mut().enumerate() {
        let code: Vec<&Instruction> = block.code.iter().collect();
        let mut waits: Vec<Waits> = vec![Vec::new(); code.len()];
        let mut makers = FxHashMap::default();
        for (place, instruction) in code.iter().enumerate() {
            waits[place].extend(
                instruction
                    .reads()
                    .filter_map(|id| makers.get(&id))
                    .copied(),
            );
            makers.extend(
                instruction
                    .writes()
                    .map(|id| (id, (place, target.latency(instruction.index)))),
            );
        }
        memory_waits(&code, &mut waits);
        // A variable that steps after its other uses can keep its register.
        let stepped: FxHashSet<(Id, Id)> = block
            .edge
            .iter()
            .filter(|edge| edge.to == index)
            .flat_map(|edge| {
                block
                    .parameters
                    .iter()
                    .copied()
                    .zip(edge.arguments.iter().copied())
            })
            .collect();
        for (place, instruction) in code.iter().enumerate() {
            for old in instruction.reads().filter(|&old| {
                instruction
                    .writes()
                    .any(|new| stepped.contains(&(old, new)))
            }) {
                let readers = (place.saturating_sub(WINDOW)..place)
                    .filter(|&earlier| code[earlier].reads().any(|id| id == old));
                waits[place].extend(readers.map(|reader| (reader, 0)));
            }
        }
        let own: FxHashSet<Id> = makers.keys().chain(&block.parameters).copied().collect();
        let uses: FxHashMap<Id, u32> = own
            .into_iter()
            .map(|id| (id, all_uses.get(&id).copied().unwrap_or(0)))
            .collect();
        let live = block.parameters.iter().filter(|id| uses[id] > 0).count();
        let limit = registers.saturating_sub(SPARE_REGISTERS).max(registers / 2);
        let order = list_schedule(
            target,
            &code,
            &waits,
            &mut LiveValues {
                code: &code,
                uses,
                live,
                limit,
            },
        );
        block.code = order
            .into_iter()
            .map(|(_, place)| code[place].clone())
            .collect();
    }
    routine
}

//! Which registers matter after each instruction, across the whole program.
//!
//! The halves of a 64-bit register count apart, since a compiler leaves anything above a 32-bit
//! value that is only read as one, and may spill it whole. A callee sees what its callers read after
//! it returns, so a value that one of them keeps in a temporary register is safe.

use cyclesmith_lang::ops::mask;
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::code::Code;
use super::functions::Functions;
use super::meaning;
use super::stack::Stack;
use super::step::{
    ARGUMENTS, Flow, Kind, PRESERVED, RESERVED, RESULTS, Registers, SAVED, Step, members,
};
use crate::ir::graph::Graph;

/// The low 32 bits of each register, and above those the rest of each.
type Halves = u64;

fn whole(registers: Registers) -> Halves {
    Halves::from(registers) * (1 << 32 | 1)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Live {
    /// What a known instruction reads.
    read: Halves,
    /// What unknown code or a callee might. The calling convention limits these.
    feared: Halves,
    /// For each 64 bits from the stack pointer up, whether a load may want their upper half.
    slots: u128,
}

const UNKNOWN: Live = Live {
    read: 0,
    feared: Halves::MAX,
    slots: u128::MAX,
};

impl std::ops::BitOr for Live {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            read: self.read | other.read,
            feared: self.feared | other.feared,
            slots: self.slots | other.slots,
        }
    }
}

/// What an instruction reads whatever becomes of its results, for their low halves, and for the rest.
type Reads = [Halves; 3];

pub(super) struct Liveness {
    after: Vec<Halves>,
    written: Vec<Option<Registers>>,
    /// Whether an instruction spills a register of which only the low half is wanted again.
    spills_low_half: Vec<bool>,
}

struct Analysis<'a> {
    code: &'a Code,
    functions: &'a Functions,
    before: Vec<Live>,
}

impl Liveness {
    pub(super) fn new(target: &Target, code: &Code) -> Self {
        let (count, functions) = (code.steps.len(), Functions::new(target, code));
        let mut known = FxHashMap::default();
        let reads = Vec::from_iter(code.steps.iter().map(|step| {
            *(known.entry((step.index, &step.fields))).or_insert_with(|| reads(target, step))
        }));
        let mut analysis = Analysis {
            code,
            functions: &functions,
            before: vec![Live::default(); count],
        };
        let (mut after, mut spills_low_half) = (vec![0; count], vec![false; count]);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (place, step) in code.steps.iter().enumerate().rev() {
                let (live, writes) = (analysis.after(place), whole(step.writes));
                after[place] = live.read | live.feared;
                let (needed, [always, low, high]) = (after[place] & writes, reads[place]);
                let for_half = |half: Halves, reads| Halves::from(half != 0) * reads;
                let mut read = always | for_half(needed << 32, low) | for_half(needed >> 32, high);
                let (slots, is_low) = analysis.slots_before(place, live.slots, needed >> 32 != 0);
                if is_low {
                    read &= Halves::from(Registers::MAX) | whole(RESERVED);
                }
                spills_low_half[place] = is_low;
                let before = Live {
                    read: live.read & !writes | read,
                    feared: live.feared & !writes,
                    slots,
                };
                has_changed |= std::mem::replace(&mut analysis.before[place], before) != before;
            }
        }
        Self {
            after,
            written: functions.written,
            spills_low_half,
        }
    }

    pub(super) fn spills_low_half(&self, place: usize) -> bool {
        self.spills_low_half[place]
    }

    /// The bits of a register that matter after an instruction.
    pub(super) fn bits(&self, place: usize, register: u32, word_bits: u32) -> u128 {
        match self.after[place] >> register {
            halves if halves >> 32 & 1 == 1 => mask(word_bits),
            halves if halves & 1 == 1 => mask(32),
            _ => 0,
        }
    }

    pub(super) fn live(&self, place: usize) -> Registers {
        (self.after[place] | self.after[place] >> 32) as Registers
    }

    /// The registers that may hold anything after an instruction.
    pub(super) fn spare(&self, place: usize) -> Registers {
        self.written[place].unwrap_or(0) & !self.live(place) & !RESERVED
    }
}

impl Analysis<'_> {
    /// The slots that are live before an instruction, and whether it fills one that is dead after it.
    fn slots_before(&self, place: usize, after: u128, is_wide: bool) -> (u128, bool) {
        let slot = |offset: u32| 1_u128.unbounded_shl(offset / 8);
        let is_lifted = self.code.steps[place].kind == Kind::Lifted;
        match self.functions.stack[place] {
            Stack::Store { offset, .. }
                if self.functions.spills[place] == Some(true)
                    && offset % 8 == 0
                    && slot(offset) != 0 =>
            {
                (
                    after & !slot(offset),
                    is_lifted && after & slot(offset) == 0,
                )
            }
            Stack::Load { offset, bytes }
                if offset % 8 == 0 && (bytes <= 4 || is_lifted && !is_wide) =>
            {
                (after, false)
            }
            Stack::Load { offset, bytes } => {
                (after | slot(offset) | slot(offset + bytes - 1), false)
            }
            Stack::Moves(Some(by @ 0..)) if by % 8 == 0 => {
                (after.unbounded_shl(by as u32 / 8), false)
            }
            Stack::Moves(_) => (u128::MAX, false),
            _ => (after, false),
        }
    }

    fn after(&self, place: usize) -> Live {
        let (code, step) = (self.code, &self.code.steps[place]);
        let before = |place: Option<usize>| place.map_or(UNKNOWN, |place| self.before[place]);
        let fearing = |registers| Live {
            feared: whole(registers),
            ..Live::default()
        };
        let next = before(code.next(place));
        match step.flow {
            Flow::Next => next,
            Flow::System => next | fearing(ARGUMENTS),
            Flow::Branch(goal) => next | before(code.at(goal)),
            Flow::Jump(goal) => before(code.at(goal)),
            Flow::Computed => {
                (code.successors(place)).fold(UNKNOWN, |all, to| all | self.before[to])
            }
            Flow::Call(goal) => {
                // An argument's register that outlasts the call comes by way of the callee.
                let kept = code.onward(place).map_or(Live::default(), |_| Live {
                    read: next.read & !whole(ARGUMENTS),
                    feared: next.feared & !whole(ARGUMENTS),
                    ..next
                });
                let unknown = match goal.and_then(|goal| code.at(goal)) {
                    Some(_) => fearing(RESERVED),
                    None => fearing(RESERVED | ARGUMENTS),
                };
                // `printf` reads every argument's register, whether or not it was given one.
                let passed = code.callees(place).map(|callee| {
                    let Live { read, feared, .. } = self.before[callee];
                    Live {
                        read: read & !whole(ARGUMENTS | self.functions.restored[&callee]),
                        feared: (read | feared) & whole(ARGUMENTS),
                        slots: 0,
                    }
                });
                passed.fold(kept | unknown, |all, more| all | more)
            }
            Flow::Return => self.functions.returns.get(&place).map_or(UNKNOWN, |edges| {
                // What a function leaves alone would seem to be read by it, in all its other callers.
                let reaching = edges.iter().map(|&(site, writes)| {
                    let Live { read, feared, .. } = self.before[site];
                    Live {
                        read: read & whole(writes & !SAVED),
                        feared: (read | feared) & whole(!writes | RESULTS),
                        slots: u128::MAX,
                    }
                });
                reaching.fold(fearing(PRESERVED), |all, more| all | more)
            }),
        }
    }
}

fn reads(target: &Target, step: &Step) -> Reads {
    let mut graph = Graph::new(target.isa().word_bits);
    if step.kind != Kind::Lifted || graph.width == 32 {
        return [whole(step.reads), 0, 0];
    }
    let mut inputs = [Graph::ZERO; 32];
    for register in members(step.reads & !1) {
        inputs[register as usize] = graph.fresh_input(0);
    }
    let built = meaning::build((target, step), &mut graph, 0, &|register| {
        inputs[register as usize]
    });
    let halves = |bits: u128| {
        let mut demand = vec![0; graph.len()];
        (built.results.iter()).for_each(|(_, value)| demand[value.index()] = bits);
        (built.access.iter()).for_each(|access| demand[access.index()] = graph.ones());
        for id in graph.ids().rev() {
            let own = demand[id.index()];
            let operands = graph[id].operands().iter().filter(|_| own != 0);
            for (operand, bits) in operands.zip(graph.operand_demands(id, own)) {
                demand[operand.index()] |= bits;
            }
        }
        // The low half counts as read in any case, so that no instruction loses an operand.
        members(step.reads).fold(0, |all, register| {
            let is_wide = demand[inputs[register as usize].index()] > mask(32);
            all | (1 | Halves::from(is_wide) << 32) << register
        })
    };
    [0, mask(32), graph.ones()].map(halves)
}

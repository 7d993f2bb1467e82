//! Which registers matter after each instruction, across the whole program.
//!
//! The halves of a 64-bit register count apart, since a compiler leaves anything above a 32-bit
//! value that is only read as one. A callee sees what its callers read after it returns, so a
//! value that one of them keeps in a temporary register is safe.

use cyclesmith_lang::ops::mask;
use cyclesmith_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::meaning;
use super::step::{ARGUMENTS, Flow, Kind, PRESERVED, RESERVED, RESULTS, Registers, Step, members};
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
}

const UNKNOWN: Live = Live {
    read: 0,
    feared: Halves::MAX,
};

impl std::ops::BitOr for Live {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            read: self.read | other.read,
            feared: self.feared | other.feared,
        }
    }
}

/// What an instruction reads whatever becomes of its results, for their low halves, and for the rest.
type Reads = [Halves; 3];

pub(super) struct Liveness {
    after: Vec<Halves>,
    /// What the instruction's function writes anyway, so that no caller can count on it.
    written: Vec<Option<Registers>>,
}

struct Analysis<'a> {
    code: &'a Code,
    before: Vec<Live>,
    /// For each return, where it may lead, and the registers that reach there as the caller left them.
    returns: FxHashMap<usize, Vec<(usize, Registers)>>,
}

impl Liveness {
    pub(super) fn new(target: &Target, code: &Code) -> Self {
        let count = code.steps.len();
        let mut known = FxHashMap::default();
        let reads = Vec::from_iter(code.steps.iter().map(|step| {
            *(known.entry((step.index, &step.fields))).or_insert_with(|| reads(target, step))
        }));
        let mut analysis = Analysis {
            code,
            before: vec![Live::default(); count],
            returns: FxHashMap::default(),
        };
        let written = analysis.find_returns();
        let mut after = vec![0; count];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (place, step) in code.steps.iter().enumerate().rev() {
                let (live, writes) = (analysis.after(place), whole(step.writes));
                after[place] = live.read | live.feared;
                let [always, low, high] = reads[place];
                let through = |live: Halves| {
                    let for_half = |half: Halves, reads| Halves::from(half != 0) * reads;
                    let needed = live & writes;
                    live & !writes | for_half(needed << 32, low) | for_half(needed >> 32, high)
                };
                let before = Live {
                    read: through(live.read) | always,
                    feared: through(live.feared),
                };
                has_changed |= std::mem::replace(&mut analysis.before[place], before) != before;
            }
        }
        Self { after, written }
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
    fn callees(&self, place: usize) -> impl Iterator<Item = usize> {
        let (code, step) = (self.code, &self.code.steps[place]);
        let seen = code.seen.get(&place).into_iter().flatten().copied();
        seen.chain(step.goal().and_then(|goal| code.at(goal)))
    }

    /// Joins each function's returns to its callers. Gives what each instruction's function writes.
    fn find_returns(&mut self) -> Vec<Option<Registers>> {
        let code = self.code;
        let mut callers = FxHashMap::<usize, Vec<usize>>::default();
        for (place, step) in code.steps.iter().enumerate() {
            for callee in self
                .callees(place)
                .filter(|_| matches!(step.flow, Flow::Call(_)))
            {
                callers.entry(callee).or_default().extend(code.next(place));
            }
        }
        let mut written = vec![None; code.steps.len()];
        for (&entry, sites) in &callers {
            let (mut body, mut pending) = (FxHashSet::from_iter([entry]), vec![entry]);
            while let Some(place) = pending.pop() {
                pending.extend(code.successors(place).filter(|&next| body.insert(next)));
            }
            let writes = (body.iter()).fold(0, |all, &place| all | code.steps[place].writes);
            for place in body {
                *written[place].get_or_insert(writes) &= writes;
                if code.steps[place].flow == Flow::Return {
                    let edges = sites.iter().map(|&site| (site, !writes | RESULTS));
                    self.returns.entry(place).or_default().extend(edges);
                }
            }
        }
        for (&place, sites) in &code.seen {
            if code.steps[place].flow == Flow::Return {
                let edges = self.returns.entry(place).or_default();
                let known = FxHashSet::from_iter(edges.iter().map(|&(site, _)| site));
                let others = sites.iter().filter(|site| !known.contains(site));
                edges.extend(others.map(|&site| (site, Registers::MAX)));
            }
        }
        written
    }

    fn after(&self, place: usize) -> Live {
        let (code, step) = (self.code, &self.code.steps[place]);
        let before = |place: Option<usize>| place.map_or(UNKNOWN, |place| self.before[place]);
        let fearing = |registers| Live {
            read: 0,
            feared: whole(registers),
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
                let kept = Live {
                    read: next.read & !whole(RESULTS),
                    feared: next.feared & !whole(RESULTS),
                };
                let unknown = match goal.and_then(|goal| code.at(goal)) {
                    Some(_) => Live::default(),
                    None => fearing(ARGUMENTS | PRESERVED),
                };
                // `printf` reads every argument's register, whether or not it was given one.
                let passed = self.callees(place).map(|callee| {
                    let Live { read, feared } = self.before[callee];
                    Live {
                        read: read & !whole(ARGUMENTS),
                        feared: (read | feared) & whole(ARGUMENTS | PRESERVED),
                    }
                });
                passed.fold(kept | unknown, |all, more| all | more)
            }
            Flow::Return => self.returns.get(&place).map_or(UNKNOWN, |edges| {
                let reaching = edges.iter().map(|&(site, reaches)| Live {
                    feared: self.before[site].feared & whole(reaches),
                    ..self.before[site]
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

//! Proves that a register holds one value, by going back to every instruction that may have set it.

use cyclesmith_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::step::{Flow, PRESERVED};

/// The most instructions that make up one constant.
const LONGEST: u32 = 8;
/// The most instructions that one question may look at.
const EFFORT: u32 = 20_000;

pub(super) struct Constants<'a> {
    target: &'a Target,
    code: &'a Code,
    /// For each instruction that is jumped to, those that jump there.
    sources: FxHashMap<usize, Vec<usize>>,
}

impl<'a> Constants<'a> {
    pub(super) fn new(target: &'a Target, code: &'a Code) -> Self {
        let mut sources = FxHashMap::<usize, Vec<usize>>::default();
        for place in 0..code.steps.len() {
            let is_jump = |&to: &usize| to != place + 1 || !code.steps[place].goes_on();
            (code.successors(place).filter(is_jump))
                .for_each(|to| sources.entry(to).or_default().push(place));
        }
        Self {
            target,
            code,
            sources,
        }
    }

    /// The value that `register` has whenever an instruction starts.
    pub(super) fn before(&self, place: usize, register: u32) -> Option<u128> {
        self.search(place, register, LONGEST, &mut { EFFORT })
    }

    fn search(&self, start: usize, register: u32, depth: u32, effort: &mut u32) -> Option<u128> {
        let (code, depth) = (self.code, depth.checked_sub(1)?);
        let (mut visited, mut pending, mut value) = (FxHashSet::default(), vec![start], None);
        while let Some(place) = pending.pop() {
            *effort = effort.checked_sub(1)?;
            let falls = |&from: &usize| code.next(from).is_some() && code.steps[from].goes_on();
            let jumps = self.sources.get(&place).into_iter().flatten().copied();
            let mut sources = jumps.chain(place.checked_sub(1).filter(falls)).peekable();
            if code.entries.contains(&place) || sources.peek().is_none() {
                return None;
            }
            for from in sources.filter(|&from| visited.insert(from)) {
                let step = &code.steps[from];
                if matches!(step.flow, Flow::Call(_) | Flow::System)
                    && PRESERVED >> register & 1 == 0
                {
                    return None;
                }
                if step.writes >> register & 1 == 0 {
                    pending.push(from);
                    continue;
                }
                let mut read = |operand| self.search(from, operand, depth, effort);
                let set = step.evaluate(self.target, &mut read)?;
                if step.flow != Flow::Next || *value.get_or_insert(set) != set {
                    return None;
                }
            }
        }
        value
    }
}

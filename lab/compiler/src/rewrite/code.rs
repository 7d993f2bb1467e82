//! Finds a program's instructions, from those that ran, and the addresses that must stay as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cyclesmith_target::{Abi, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use super::step::{Flow, Kind, Step, members};

/// What a program's file holds.
#[derive(Default)]
pub struct Image<'a> {
    /// The bytes that are loaded, each stretch with its address.
    pub segments: Vec<(u64, &'a [u8])>,
    /// The addresses of its symbols, if it has any.
    pub functions: Vec<Range<u64>>,
}

/// What one run of it did.
pub struct Profile<'a> {
    /// For each instruction that ran, how often that was in the part that is measured.
    pub counts: &'a BTreeMap<u64, u64>,
    /// How often one address led to another, from a jump or a branch or by a trap.
    pub jumps: &'a BTreeMap<(u64, u64), u64>,
}

impl Image<'_> {
    fn from(&self, address: u64) -> &[u8] {
        let rest = |&(start, bytes)| {
            let offset = usize::try_from(address.checked_sub(start)?).ok()?;
            <[u8]>::get(bytes, offset..).filter(|rest| !rest.is_empty())
        };
        self.segments.iter().find_map(rest).unwrap_or_default()
    }

    fn word(&self, address: u64) -> Option<u32> {
        Some(u32::from_le_bytes(*self.from(address).first_chunk()?))
    }
}

/// Instructions are named by their places in `steps`.
pub(super) struct Code {
    /// By address.
    pub steps: Vec<Step>,
    places: FxHashMap<u64, usize>,
    /// `None` if it never ran.
    pub counts: Vec<Option<u64>>,
    /// Where each return, computed jump or call through a register was seen to go.
    pub seen: FxHashMap<usize, Vec<usize>>,
    returned_to: FxHashSet<usize>,
    /// Those that may be reached in a way that no instruction spells out.
    pub entries: FxHashSet<usize>,
    /// Those that must keep their addresses, the entries among them.
    pub pinned: FxHashSet<usize>,
    /// Those that something other than the instruction before leads to.
    pub leaders: FxHashSet<usize>,
}

impl Code {
    pub(super) fn find(target: &Target, abi: &Abi, image: &Image, profile: &Profile) -> Self {
        let steps = decode(target, abi, image, profile);
        let places = steps.iter().enumerate();
        let mut code = Self {
            places: places.map(|(place, step)| (step.address, place)).collect(),
            counts: Vec::from_iter(
                (steps.iter()).map(|step| profile.counts.get(&step.address).copied()),
            ),
            steps,
            seen: FxHashMap::default(),
            returned_to: FxHashSet::default(),
            entries: FxHashSet::default(),
            pinned: FxHashSet::default(),
            leaders: FxHashSet::default(),
        };
        let starts = image.functions.iter().map(|function| function.start);
        let callees = code.steps.iter().filter_map(|step| match step.flow {
            Flow::Call(goal) => goal,
            _ => None,
        });
        let named = starts.chain(callees).chain(code.taken(target, image));
        code.entries = named.filter_map(|address| code.at(address)).collect();
        code.follow(profile);
        let returns = (code.seen.iter())
            .filter(|(from, _)| !matches!(code.steps[**from].flow, Flow::Call(_)));
        code.returned_to = returns.flat_map(|(_, to)| to).copied().collect();
        code.pinned.extend(&code.entries);
        let goals = code.steps.iter().filter_map(|step| code.at(step.goal()?));
        code.leaders = goals.chain(code.pinned.iter().copied()).collect();
        code
    }

    pub(super) fn at(&self, address: u64) -> Option<usize> {
        self.places.get(&address).copied()
    }

    /// The instruction just after another.
    pub(super) fn next(&self, place: usize) -> Option<usize> {
        let next = self.steps.get(place + 1)?;
        (next.address == self.steps[place].end).then_some(place + 1)
    }

    /// The same, if it may run next. A call that ends its function and was never seen to return doesn't.
    pub(super) fn onward(&self, place: usize) -> Option<usize> {
        let is_call = matches!(self.steps[place].flow, Flow::Call(_));
        let is_past_the_end = |next: &usize| {
            is_call && self.entries.contains(next) && !self.returned_to.contains(next)
        };
        (self.next(place)).filter(|next| self.steps[place].goes_on() && !is_past_the_end(next))
    }

    /// What an instruction calls, as far as is known.
    pub(super) fn callees(&self, place: usize) -> impl Iterator<Item = usize> {
        let (goal, seen) = match self.steps[place].flow {
            Flow::Call(goal) => (goal.and_then(|goal| self.at(goal)), self.seen.get(&place)),
            _ => (None, None),
        };
        goal.into_iter().chain(seen.into_iter().flatten().copied())
    }

    /// What may run next in the same function, or in one that it jumps to.
    pub(super) fn successors(&self, place: usize) -> impl Iterator<Item = usize> {
        let step = &self.steps[place];
        let (goal, seen) = match step.flow {
            Flow::Branch(goal) | Flow::Jump(goal) => (self.at(goal), None),
            Flow::Computed => (None, self.seen.get(&place)),
            _ => (None, None),
        };
        let next = self.onward(place);
        (next.into_iter().chain(goal)).chain(seen.into_iter().flatten().copied())
    }

    /// The stretches that ran and can be lifted, each entered only at its start.
    pub(super) fn blocks(&self) -> Vec<Range<usize>> {
        let mut blocks = Vec::<Range<usize>>::new();
        for (place, step) in self.steps.iter().enumerate() {
            if self.counts[place].is_none() || !matches!(step.kind, Kind::Lifted | Kind::Opaque) {
                continue;
            }
            match blocks.last_mut() {
                Some(block)
                    if self.next(block.end - 1) == Some(place)
                        && !self.leaders.contains(&place) =>
                {
                    block.end += 1;
                }
                _ => blocks.push(place..place + 1),
            }
        }
        blocks
    }

    /// Takes note of the jumps that were seen.
    fn follow(&mut self, profile: &Profile) {
        // For each address after a call, the calls less the returns.
        let mut unreturned = BTreeMap::<usize, i128>::new();
        for (&(from, to), &count) in profile.jumps {
            let (from, to) = (self.at(from), self.at(to));
            let flow = from.map(|from| self.steps[from].flow);
            if let (Some(from), Some(Flow::Call(_))) = (from, flow) {
                *unreturned.entry(from + 1).or_default() += i128::from(count);
            }
            let Some(to) = to else { continue };
            let is_spelt = from.is_some_and(|from| {
                let step = &self.steps[from];
                step.goal() == Some(self.steps[to].address) || step.goes_on() && from + 1 == to
            });
            if is_spelt {
                continue;
            }
            if let Some(from) = from {
                self.seen.entry(from).or_default().push(to);
            }
            if flow == Some(Flow::Return)
                && to > 0
                && matches!(self.steps[to - 1].flow, Flow::Call(_))
            {
                *unreturned.entry(to).or_default() -= i128::from(count);
            } else {
                self.entries.insert(to);
            }
        }
        // An exception finds its handler by the address of the call.
        for (after, _) in unreturned.into_iter().filter(|&(_, left)| left != 0) {
            self.pinned.extend([after - 1, after]);
        }
    }

    /// The addresses that the code makes, and those in any table of 32-bit jumps that starts at one.
    fn taken(&self, target: &Target, image: &Image) -> BTreeSet<u64> {
        let mut values = [None; 32];
        let mut made = BTreeSet::new();
        for step in self.steps.iter().filter(|step| step.writes > 1) {
            let is_known = members(step.reads).all(|register| values[register as usize].is_some());
            let value = (is_known && step.flow == Flow::Next)
                .then(|| step.evaluate(target, &mut |register| values[register as usize]))
                .flatten();
            members(step.writes).for_each(|register| values[register as usize] = value);
            made.extend(value.filter(|_| step.reads != 0).map(|value| value as u64));
        }
        let mut taken = made.clone();
        let top = u64::MAX >> (64 - target.isa().word_bits);
        for (table, origin) in made.into_iter().flat_map(|at| [(at, 0), (at, at)]) {
            let words = (0..).map_while(|entry| image.word(table.checked_add(4 * entry)?));
            let goals = words.map(|word| origin.wrapping_add(word as i32 as u64) & top);
            taken.extend(goals.take_while(|&goal| self.at(goal).is_some()));
        }
        taken
    }
}

/// What ran, the rest of its functions, and all that those lead to.
fn decode(target: &Target, abi: &Abi, image: &Image, profile: &Profile) -> Vec<Step> {
    let mut steps = BTreeMap::<u64, Step>::new();
    let mut add = |address: u64| {
        let step = Step::decode(target, abi, address, image.from(address))?;
        let before = steps.range(..step.end).next_back();
        // What ran comes first, so that data which looks like code can't displace it.
        if before.is_some_and(|(_, other)| other.end > address) {
            return None;
        }
        let step = match before {
            Some((_, upper)) if upper.end == address => paired(target, upper, step),
            _ => step,
        };
        let onward = (step.end, step.goes_on(), step.goal());
        steps.insert(address, step);
        Some(onward)
    };
    let mut ran = Vec::from_iter((image.functions.iter()).filter(|function| {
        let first = profile.counts.range(function.start..).next();
        first.is_some_and(|(address, _)| function.contains(address))
    }));
    ran.sort_by_cached_key(|function| function.start);
    let is_within = |address: u64| {
        let before = &ran[..ran.partition_point(|function| function.start < address)];
        before.last().is_some_and(|last| last.contains(&address))
    };
    let mut found = Vec::from_iter(profile.counts.keys().filter_map(|&address| add(address)));
    while let Some((end, goes_on, goal)) = found.pop() {
        let next = (goes_on || is_within(end)).then_some(end);
        found.extend(goal.into_iter().chain(next).filter_map(&mut add));
    }
    steps.into_values().collect()
}

/// An instruction that completes an address which `upper` began stays beside it.
fn paired(target: &Target, upper: &Step, mut step: Step) -> Step {
    if upper.kind != Kind::Relative || upper.writes & step.reads == 0 {
        return step;
    }
    step.kind = Kind::Fixed;
    if matches!(step.flow, Flow::Call(None) | Flow::Computed | Flow::Return) {
        let value = upper.evaluate(target, &mut |_| None);
        if let Some(goal) = step.evaluate(target, &mut |_| value) {
            step.flow = match step.flow {
                Flow::Call(_) => Flow::Call(Some(goal as u64)),
                _ => Flow::Jump(goal as u64),
            };
        }
    }
    step
}

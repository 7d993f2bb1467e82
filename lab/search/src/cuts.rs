//! For each hot step, the small sets of values from which it can be computed. They are the cuts of
//! logic synthesis, and each is an instruction's registers.

use cyclesmith_compiler::{Dataflow, Operation};

use crate::{Limits, Profile};

/// A block with less of the cycles than this is not searched.
const HOT: f64 = 0.002;
/// In operations, where one that is used twice counts twice.
const LARGEST: u32 = 36;
const MOST_CUTS: usize = 40;

#[derive(Clone, Debug, Default)]
pub(crate) struct Cut {
    /// In order. Constants are not among them.
    pub leaves: Vec<usize>,
    pub load: Option<usize>,
    size: u32,
}

impl Cut {
    fn joined(&self, other: &Cut, reads: usize) -> Option<Cut> {
        let new = other
            .leaves
            .iter()
            .filter(|leaf| !self.leaves.contains(leaf));
        let size = self.size + other.size;
        let has_two_loads = self.load.zip(other.load).is_some_and(|(a, b)| a != b);
        if self.leaves.len() + new.clone().count() > reads || size > LARGEST || has_two_loads {
            return None;
        }
        let mut leaves = Vec::from_iter(self.leaves.iter().chain(new).copied());
        leaves.sort_unstable();
        let load = self.load.or(other.load);
        Some(Cut { leaves, load, size })
    }
}

fn hot_blocks(flow: &Dataflow) -> Vec<bool> {
    let mut cycles = vec![0.0; flow.blocks.len()];
    for step in &flow.steps {
        cycles[step.block] += step.cycles * flow.blocks[step.block] as f64;
    }
    let least = HOT * cycles.iter().sum::<f64>();
    cycles.into_iter().map(|own| own > least).collect()
}

pub(crate) fn cuts(Profile { flow, .. }: &Profile, limits: &Limits) -> Vec<Vec<Cut>> {
    let (is_hot, mut all) = (hot_blocks(flow), Vec::<Vec<Cut>>::new());
    for (place, step) in flow.steps.iter().enumerate() {
        let is_computed = match step.operation {
            Operation::Given | Operation::Constant(_) => false,
            Operation::Load => limits.may_load,
            _ => true,
        };
        let own = Cut {
            leaves: Vec::new(),
            load: (step.operation == Operation::Load).then_some(place),
            size: 1,
        };
        let mut cuts = Vec::from_iter(
            (is_computed && (is_hot[step.block] || step.is_invariant)).then_some(own),
        );
        for operand in &step.operands {
            let beneath = &flow.steps[operand.step];
            if matches!(beneath.operation, Operation::Constant(_)) {
                continue;
            }
            let whole = Cut {
                leaves: vec![operand.step],
                ..Cut::default()
            };
            let opened = all[operand.step]
                .iter()
                .filter(|_| beneath.block == step.block || beneath.is_invariant);
            let ways = opened.chain([&whole]);
            cuts =
                Vec::from_iter(cuts.iter().flat_map(|cut| {
                    (ways.clone()).filter_map(|way| cut.joined(way, limits.reads))
                }));
        }
        cuts.sort_by_cached_key(|cut| (cut.leaves.clone(), cut.size));
        cuts.dedup_by(|later, first| later.leaves == first.leaves);
        // Small ones serve most sites, and those that do most with few registers save most at each.
        cuts.sort_by_cached_key(|cut| cut.size);
        if cuts.len() > MOST_CUTS {
            cuts[MOST_CUTS / 2..].sort_by_cached_key(|cut| (cut.leaves.len(), LARGEST - cut.size));
            cuts.truncate(MOST_CUTS);
        }
        all.push(cuts);
    }
    all
}

/// The steps between the roots and the leaves, constants included.
pub(crate) fn cone(flow: &Dataflow, roots: &[usize], leaves: &[usize]) -> Vec<usize> {
    let (mut cone, mut pending) = (Vec::new(), roots.to_vec());
    while let Some(step) = pending.pop() {
        if !cone.contains(&step) && !leaves.contains(&step) {
            cone.push(step);
            pending.extend(flow.steps[step].operands.iter().map(|each| each.step));
        }
    }
    cone
}

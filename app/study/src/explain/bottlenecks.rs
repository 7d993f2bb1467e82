//! The experiments of Burke, McDonald and Austin's section 4.2, for any machine: lift every limit
//! to get its dataflow machine, and then put each limit back alone.

use cyclesmith_target::Target;
use cyclesmith_target::machine::{
    InOrder, Limit, LoadOrdering, Machine, Model, Predictor, Supply, VectorUnit,
};

use crate::sim::{Build, Job};
use crate::{Error, parallel};

/// A kernel this close to its dataflow limit is held back by its own dependences.
const NEAR_DATAFLOW: f64 = 1.10;
/// A smaller gain means that another limit stands right behind those that were lifted.
const WORTHWHILE: f64 = 1.05;
/// After such a gain from one limit, the fifteen runs that find the best pair are spared.
const DECISIVE: f64 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    Alias,
    Branch,
    Issue,
    Memory,
    Resources,
    Window,
    All,
}

impl Bottleneck {
    pub const ALL: [Self; 7] = [
        Self::Alias,
        Self::Branch,
        Self::Issue,
        Self::Memory,
        Self::Resources,
        Self::Window,
        Self::All,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Alias => "alias",
            Self::Branch => "branch",
            Self::Issue => "issue",
            Self::Memory => "memory",
            Self::Resources => "resources",
            Self::Window => "window",
            Self::All => "all",
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Alias => "loads waiting for the addresses of earlier stores",
            Self::Branch => "mispredicted branches",
            Self::Issue => "the fetch, issue and commit widths",
            Self::Memory => "cache and TLB misses",
            Self::Resources => "the number of units and ports",
            Self::Window => "the size of the window and the load/store queue, or in-order issue",
            Self::All => "all six limits",
        }
    }

    fn singles() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|&one| one != Self::All)
    }

    fn lift(self, machine: &mut Machine) {
        let limits = match self {
            Self::Alias => return machine.load_ordering = LoadOrdering::Perfect,
            Self::Branch => return machine.branch.predictor = Predictor::Perfect,
            Self::All => return Self::singles().for_each(|one| one.lift(machine)),
            Self::Issue => vec![
                &mut machine.fetch_width,
                &mut machine.fetch_blocks,
                &mut machine.in_order.fetch_bytes,
                &mut machine.issue_width,
                &mut machine.commit_width,
            ],
            Self::Memory => {
                let memory = &mut machine.memory;
                vec![
                    &mut memory.l1i.lines,
                    &mut memory.l1d.lines,
                    &mut memory.itlb.geometry.lines,
                    &mut memory.dtlb.geometry.lines,
                ]
            }
            Self::Resources => {
                machine.vector.iter_mut().for_each(VectorUnit::widen_fully);
                let counts = machine
                    .units
                    .values_mut()
                    .filter_map(|unit| match &mut unit.supply {
                        Supply::Own(count) => Some(count),
                        Supply::Shared { .. } => None,
                    });
                counts.chain([&mut machine.sbox_caches.ports]).collect()
            }
            Self::Window => {
                // An in-order core is one whose window holds nothing that could pass a stall.
                if machine.model == Model::InOrder {
                    (machine.model, machine.in_order) = (Model::OutOfOrder, InOrder::PLAIN);
                }
                let queue = machine.vector.iter_mut().map(|unit| &mut unit.queue);
                queue
                    .chain([&mut machine.window, &mut machine.load_store_queue])
                    .collect()
            }
        };
        limits
            .into_iter()
            .for_each(|limit| *limit = Limit::Unlimited);
    }
}

/// What holds the work back most.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LimitedBy {
    Dependences,
    /// One, or two that hide each other.
    Bottlenecks(Vec<Bottleneck>),
}

impl LimitedBy {
    pub fn name(&self) -> String {
        match self {
            Self::Dependences => "dependences".into(),
            Self::Bottlenecks(each) => Vec::from_iter(each.iter().map(|one| one.name())).join("+"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub bottleneck: Bottleneck,
    /// Cycles on the dataflow machine with only this put back.
    pub alone: u64,
    /// Cycles on the real machine with only this lifted.
    pub without: u64,
}

#[derive(Clone, Debug)]
pub struct Bottlenecks {
    pub cycles: u64,
    pub dataflow_cycles: u64,
    /// In the order of [`Bottleneck::ALL`].
    pub each: Vec<Effect>,
}

/// Something that can be run again on other machines.
pub(super) trait Workload: Sync {
    fn target(&self) -> &Target;
    fn cycles_on(&self, machine: Machine) -> Result<u64, Error>;
}

impl Workload for (&Build, &Job) {
    fn target(&self) -> &Target {
        &self.0.target
    }

    fn cycles_on(&self, machine: Machine) -> Result<u64, Error> {
        Ok(self.0.run_on(&machine, self.1)?.message.cycles)
    }
}

fn cycles_without(
    workload: &dyn Workload,
    lifted: impl IntoIterator<Item = Bottleneck>,
) -> Result<u64, Error> {
    let mut machine = workload.target().machine().clone();
    lifted
        .into_iter()
        .for_each(|bottleneck| bottleneck.lift(&mut machine));
    workload.cycles_on(machine)
}

pub fn bottlenecks(build: &Build, job: &Job) -> Result<Bottlenecks, Error> {
    bottlenecks_of(&(build, job))
}

pub(super) fn bottlenecks_of(workload: &dyn Workload) -> Result<Bottlenecks, Error> {
    let effect = |&bottleneck: &Bottleneck| {
        let others = Bottleneck::singles()
            .filter(|&other| other != bottleneck && bottleneck != Bottleneck::All);
        Ok(Effect {
            bottleneck,
            alone: cycles_without(workload, others)?,
            without: cycles_without(workload, [bottleneck])?,
        })
    };
    let each = parallel::map(&Bottleneck::ALL, effect)?;
    let all = each[Bottleneck::All as usize];
    Ok(Bottlenecks {
        cycles: all.alone,
        dataflow_cycles: all.without,
        each,
    })
}

/// Limits to lift together, and the cycles without them.
pub(super) struct Change {
    pub(super) limits: Vec<Bottleneck>,
    pub(super) cycles: u64,
}

impl Bottlenecks {
    /// What is worth lifting: the one limit that gains most, and the best pair if that gains much more.
    /// Where neither gains, it is all of them. Nothing is if only the dependences matter.
    pub(super) fn best_changes(&self, workload: &dyn Workload) -> Result<Vec<Change>, Error> {
        let gains = |before: u64, after: u64, ratio: f64| before as f64 >= ratio * after as f64;
        if !gains(self.cycles, self.dataflow_cycles, NEAR_DATAFLOW) {
            return Ok(Vec::new());
        }
        let alone = |one: Bottleneck| Change {
            limits: vec![one],
            cycles: self.each[one as usize].without,
        };
        let single = Bottleneck::singles()
            .map(alone)
            .min_by_key(|change| change.cycles);
        let single = single.filter(|change| gains(self.cycles, change.cycles, WORTHWHILE));
        let so_far = single.as_ref().map_or(self.cycles, |change| change.cycles);
        let pair = match gains(self.cycles, so_far, DECISIVE) {
            true => None,
            false => best_pair(workload)?.filter(|change| gains(so_far, change.cycles, WORTHWHILE)),
        };
        let mut changes = Vec::from_iter(single.into_iter().chain(pair));
        changes.extend(changes.is_empty().then(|| alone(Bottleneck::All)));
        Ok(changes)
    }
}

fn best_pair(workload: &dyn Workload) -> Result<Option<Change>, Error> {
    let pairs = Bottleneck::singles()
        .enumerate()
        .flat_map(|(place, first)| {
            (Bottleneck::singles().skip(place + 1)).map(move |second| vec![first, second])
        });
    let pairs = parallel::map(&Vec::from_iter(pairs), |limits| {
        let cycles = cycles_without(workload, limits.iter().copied())?;
        Ok(Change {
            limits: limits.clone(),
            cycles,
        })
    })?;
    Ok(pairs.into_iter().min_by_key(|change| change.cycles))
}

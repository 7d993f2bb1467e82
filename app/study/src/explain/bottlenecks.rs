//! The experiments of Burke, McDonald and Austin's section 4.2, for any machine: lift every limit
//! to get its dataflow machine, and then put each limit back alone.

use cyclesmith_target::Target;
use cyclesmith_target::machine::{Limit, LoadOrdering, Machine, Model, Predictor, Supply};
use rayon::prelude::*;

use crate::Error;
use crate::lab::{Build, Job};

/// A kernel this close to its dataflow limit is held back by its own dependences.
const NEAR_DATAFLOW: f64 = 1.10;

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
                    machine.model = Model::OutOfOrder;
                }
                vec![&mut machine.window, &mut machine.load_store_queue]
            }
        };
        limits
            .into_iter()
            .for_each(|limit| *limit = Limit::Unlimited);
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
    let effect = |bottleneck: Bottleneck| {
        let others = Bottleneck::singles()
            .filter(|&other| other != bottleneck && bottleneck != Bottleneck::All);
        Ok(Effect {
            bottleneck,
            alone: cycles_without(workload, others)?,
            without: cycles_without(workload, [bottleneck])?,
        })
    };
    let each: Vec<Effect> = Bottleneck::ALL
        .into_par_iter()
        .map(effect)
        .collect::<Result<_, Error>>()?;
    let all = each[Bottleneck::All as usize];
    Ok(Bottlenecks {
        cycles: all.alone,
        dataflow_cycles: all.without,
        each,
    })
}

impl Bottlenecks {
    pub(super) fn limit(&self) -> &'static str {
        self.worst()
            .map_or("dependences", |effect| effect.bottleneck.name())
    }

    /// What limits the kernel, or `None` if its own dependences do.
    ///
    /// Two limits can hide each other, so that lifting either gains nothing. The one that costs
    /// most alone is therefore named if it explains half the distance from the dataflow limit;
    /// only failing that is it the one whose lifting gains most.
    pub fn worst(&self) -> Option<Effect> {
        if self.cycles as f64 <= NEAR_DATAFLOW * self.dataflow_cycles as f64 {
            return None;
        }
        let dearest =
            (self.singles()).min_by_key(|effect| (std::cmp::Reverse(effect.alone), effect.without));
        dearest
            .filter(|effect| 2 * effect.alone >= self.cycles + self.dataflow_cycles)
            .or(self.best_to_lift())
    }

    pub(super) fn best_to_lift(&self) -> Option<Effect> {
        self.singles().min_by_key(|effect| effect.without)
    }

    fn singles(&self) -> impl Iterator<Item = Effect> {
        (self.each.iter().copied()).filter(|effect| effect.bottleneck != Bottleneck::All)
    }
}

/// The limit that is best lifted along with `first`, and the cycles without the two.
pub(super) fn best_partner(
    workload: &dyn Workload,
    first: Bottleneck,
) -> Result<Option<(Bottleneck, u64)>, Error> {
    let others: Vec<Bottleneck> = Bottleneck::singles()
        .filter(|&other| other != first)
        .collect();
    let pairs = others
        .into_par_iter()
        .map(|other| Ok((other, cycles_without(workload, [first, other])?)));
    Ok(pairs
        .collect::<Result<Vec<_>, Error>>()?
        .into_iter()
        .min_by_key(|&(_, cycles)| cycles))
}

//! Builds the pipeline that a machine file describes.

use std::rc::Rc;

use cyclesmith_target::machine::{InOrder, Limit, LoadOrdering, Model, Overwrite, Unit};
use cyclesmith_target::{Step, Target};

use super::fetch_queue::FetchQueue;
use super::memo::Memo;
use super::quick::LONGEST_RUN;
use super::surroundings::Surroundings;
use super::vector::VectorPipe;
use super::{Cursor, Event, LookBack, NO_UNIT, Past, Pipeline, Plan, Stage};
use crate::counters::Counters;
use crate::timing::REGISTER_NUMBERS;
use crate::timing::caches::Hierarchy;
use crate::timing::predictor::BranchPredictor;
use crate::timing::reservations::{Lanes, Need, Reservations};
use crate::timing::sbox::SectorCache;
use crate::timing::stores::RecentStores;

impl LookBack {
    fn new(limit: Limit) -> Self {
        match limit {
            Limit::Finite(distance) => LookBack {
                distance: distance.into(),
                keep: u64::MAX,
            },
            Limit::Unlimited => LookBack {
                distance: 1,
                keep: 0,
            },
        }
    }
}

impl Pipeline {
    /// `None` if the machine has more limited resources than the reservation table can count.
    pub(crate) fn new(target: &Target) -> Option<Self> {
        let (machine, isa) = (target.machine(), target.isa());
        let mut lanes = Lanes::default();
        let issue_slot = lanes.add(machine.issue_width.finite())?;
        let sboxes = &machine.sbox_caches;
        let mut table_ports = sboxes.count.finite().map(|count| vec![0; count as usize]);
        for port in table_ports.iter_mut().flatten() {
            *port = lanes.add(sboxes.ports.finite())?;
        }
        let pools: Vec<Need> = target
            .pools()
            .iter()
            .map(|pool| lanes.add(pool.slots.finite()))
            .collect::<Option<_>>()?;
        let stage = |step: Step| Stage {
            need: pools[step.pool] * Need::from(step.slots),
            latency: step.latency,
            interval: step.interval,
        };
        let (in_order, rules) = (machine.model == Model::InOrder, machine.in_order.clone());
        let plans = target.costs().iter().enumerate().map(|(index, cost)| {
            let unit = machine
                .units
                .get(target.unit(index))
                .filter(|_| in_order && !cost.offloaded);
            let overtaking = machine
                .custom
                .overtaking
                .finite()
                .filter(|_| target.is_custom(index));
            Plan {
                execute: stage(cost.execute),
                address: cost.address.map(stage),
                table_latency: cost.table_latency,
                store_delay: cost.store_delay,
                half: cost.half,
                varying: cost.varying,
                late: unit.map_or(0, |unit| unit.late),
                shadow: unit.map_or(0, |unit| unit.shadow),
                overtaking: overtaking.filter(|&others| {
                    cost.execute.latency > others + 1
                        || isa.instructions[index].meaning.reads_state()
                }),
                port_cycles: cost.port_cycles,
                way_back: cost.latency().saturating_sub(target.logic_cycles(index)),
                writes_late: Limit::Finite(cost.execute.latency) > rules.write_back
                    && !target.unit(index).starts_with("float"),
                commits_first: cost.offloaded && rules.effects_commit_first,
            }
        });
        // A no-op needs no unit, but it can't slip past an ALU that holds up everything behind it.
        let blocks = |alu: &Unit| alu.interval.is_none();
        let blocking_alu = (0..target.costs().len())
            .find(|&index| target.unit(index) == "alu")
            .filter(|_| machine.units.get("alu").is_some_and(blocks));
        let plans = [Plan {
            execute: Stage {
                need: blocking_alu.map_or(0, |index| stage(target.costs()[index].execute).need),
                ..NO_UNIT
            },
            address: None,
            table_latency: 1,
            store_delay: 0,
            half: None,
            varying: None,
            late: 0,
            shadow: 0,
            overtaking: None,
            port_cycles: 0,
            way_back: 0,
            writes_late: false,
            commits_first: false,
        }]
        .into_iter()
        .chain(plans)
        .collect::<Rc<[_]>>();
        let quick_rules = InOrder {
            target_delay: rules.target_delay,
            misaligned_penalty: rules.misaligned_penalty,
            overwrite: if rules.overwrite == Overwrite::Commit {
                Overwrite::Result
            } else {
                rules.overwrite
            },
            ..InOrder::PLAIN
        };
        let [fetch_width, commit_width, window] =
            [machine.fetch_width, machine.commit_width, machine.window].map(LookBack::new);
        let history = fetch_width
            .distance
            .max(commit_width.distance)
            .max(window.distance);
        let ring = (history.next_power_of_two() as usize).max(2 * LONGEST_RUN);
        let hierarchy = Hierarchy::new(&machine.memory);
        let queue_entries = machine.load_store_queue.finite();
        Some(Pipeline {
            cursor: Cursor {
                sequence: 0,
                fetch: 0,
                issue: 0,
                commit: 0,
                line: u64::MAX,
            },
            in_order,
            needs_every_step: rules != quick_rules || plans.iter().any(|plan| plan.shadow > 0),
            holds: Default::default(),
            committed: Box::new([0; REGISTER_NUMBERS]),
            fetch_queue: (rules.fetch_bytes.finite())
                .map(|bytes| FetchQueue::new(bytes, rules.fetch_queue)),
            loads_go_on: 0,
            saving: 0,
            rules,
            product: Default::default(),
            plans,
            issue_slot,
            reservations: Reservations::new(&lanes),
            ready: Box::new([0; REGISTER_NUMBERS]),
            registers: (isa.register_files.iter().map(|file| file.names.len()))
                .fold(isa.states.len(), usize::saturating_add)
                .min(REGISTER_NUMBERS),
            past: vec![Past::default(); ring + LONGEST_RUN],
            past_mask: ring - 1,
            fetch_width,
            commit_width,
            window,
            penalty: machine.branch.penalty.into(),
            jump_penalty: machine.branch.jump_penalty.into(),
            split_penalty: machine.branch.split_penalty.into(),
            decode_penalty: machine.branch.decode_penalty.into(),
            barrier_penalty: machine.barrier_penalty.into(),
            jumped: false,
            fetch_blocks: machine.fetch_blocks.finite().unwrap_or(u32::MAX),
            taken_in_cycle: (0, 0),
            line_bits: hierarchy.fetch_line_bits(),
            queue: vec![Event::default(); queue_entries.unwrap_or(0) as usize],
            queue_oldest: 0,
            loads_wait_for_addresses: machine.load_ordering == LoadOrdering::AfterStoreAddresses,
            store_addresses_known: Event::default(),
            stores_done: Event::default(),
            vector: machine
                .vector
                .clone()
                .map(|unit| Box::new(VectorPipe::new(unit))),
            surroundings: Surroundings {
                hierarchy,
                predictor: BranchPredictor::new(&machine.branch, target.alignment().ilog2()),
                // One entry of a vector store holds many words.
                stores: RecentStores::new(queue_entries.filter(|_| machine.vector.is_none())),
                access_queue: Default::default(),
                pending_stores: Default::default(),
                tables: Vec::from_iter(
                    table_ports
                        .iter()
                        .flatten()
                        .map(|_| SectorCache::new(sboxes)),
                ),
                table_synced: Box::new([Event::default(); 256]),
                word_bytes: u64::from(isa.word_bits / 8),
                counters: Counters::default(),
            },
            table_ports,
            memo: Memo::new(Default::default()),
            tape: Default::default(),
            blocks: Default::default(),
            producers: Box::new([0; REGISTER_NUMBERS]),
            redirect: None,
            previous_fetch: 0,
        })
    }
}

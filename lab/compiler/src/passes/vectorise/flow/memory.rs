//! The vector loads and stores: consecutive, strided, in segments, or indexed.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Access, Op};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, mask};

use super::{Flow, Leaf};
use crate::capabilities::expand::Word;
use crate::ir::graph::{Graph, Id};
use crate::passes::vectorise::code::{Argument, Format, Members, Reach, Scalar, Variable, present};
use crate::passes::vectorise::nest::Kind;
use crate::passes::vectorise::places::Visit;

/// A segment's fields take at most this many registers.
const SEGMENT_REGISTERS: u32 = 8;

/// Where the elements lie, from an address.
#[derive(Clone, Copy)]
enum Spread {
    Consecutive,
    Strided(i64),
    /// At these numbers of bytes.
    Indexed(Id),
}

/// One load or store.
struct Move {
    address: Argument,
    spread: Spread,
    bits: u32,
    single: bool,
    /// Its span and order, unless nothing else reaches its memory.
    tied: Option<(usize, Reach)>,
}

impl Flow<'_> {
    /// How many neighbours one instruction can move, from this one.
    pub(super) fn most_in_run(&self, visit: &Visit) -> usize {
        let between_lanes = visit
            .stride
            .map_or(0, |stride| stride.unsigned_abs() / visit.bytes() as u64);
        match self.unit.group {
            1 => between_lanes.clamp(1, (SEGMENT_REGISTERS / self.unit.registers).into()) as usize,
            group => group,
        }
    }

    /// The loads that a whole pack is, if each follows the one before.
    pub(super) fn neighbours(&self, members: &[Option<NodeId>]) -> Option<Vec<Visit>> {
        let visits: Vec<Visit> = members
            .iter()
            .map(|member| self.places.load((*member)?))
            .collect::<Option<_>>()?;
        let follow = visits.windows(2).all(|pair| pair[1].follows(&pair[0]));
        (follow && visits[0].bits <= self.unit.bits).then_some(visits)
    }

    pub(super) fn loaded(
        &mut self,
        members: &[Option<NodeId>],
        single: bool,
    ) -> Result<Word, Diagnostic> {
        let visits = Vec::from_iter(members.iter().map(|member| self.places.load((*member)?)));
        let leader = visits
            .iter()
            .flatten()
            .next()
            .copied()
            .expect("a pack is never empty");
        let value = match (self.unit.group, leader.stride) {
            (1, Some(_)) => self.field(leader)?,
            _ => {
                let transfer = self.of_group(&visits, single)?;
                self.come_from_members(members);
                self.load(transfer, 1)?[0]
            }
        };
        let word = Word {
            limbs: vec![value],
            width: leader.bits,
        };
        Ok(self.in_order(word, leader.access))
    }

    /// Loads the whole segment that this is a field of.
    fn field(&mut self, visit: Visit) -> Result<Id, Diagnostic> {
        if self.segments.is_empty() {
            self.segments = self.places.runs(false, |visit| self.most_in_run(visit));
        }
        if !self.fields.contains_key(&visit.value) {
            let has_it = |run: &&Vec<Visit>| run.iter().any(|each| each.value == visit.value);
            let run = self
                .segments
                .iter()
                .find(has_it)
                .cloned()
                .expect("every load is in a run");
            let members = Members::from_iter(run.iter().map(|each| Some(each.value)));
            self.come_from_members(&members);
            let values = self.load(self.of_segment(&run)?, run.len())?;
            self.fields
                .extend(run.iter().map(|each| each.value).zip(values));
        }
        Ok(self.fields[&visit.value])
    }

    fn in_order(&mut self, word: Word, access: Access) -> Word {
        match access.big_endian {
            true => Word {
                limbs: self.builder().swap_bytes(&word),
                ..word
            },
            false => word,
        }
    }

    /// Takes over a run of stores, unless scalar code does them better.
    pub(super) fn store(&mut self, run: &[Visit]) -> Result<(), Diagnostic> {
        let (leader, single, group) = (run[0], self.is_single(), self.unit.group);
        let members = Members::from_iter(run.iter().map(|visit| Some(visit.value)));
        let is_whole = group == 1 || run.len() == group;
        let varies = present(&members).any(|(_, id)| self.nest.kind(id) == Kind::Vector);
        if single
            && !(is_whole && varies && leader.stride.is_some() && leader.bits <= self.unit.bits)
        {
            return Ok(());
        }
        if !single && leader.stride == Some(0) {
            if self.nest.scalar_lane.is_some() {
                return Ok(());
            }
            return Err(self
                .unit
                .error(leader.origin, "every lane would store to this one place"));
        }
        if !is_whole {
            let message = format!(
                "each lane has a group of {group} elements here, and this stores only part of one"
            );
            return Err(self
                .unit
                .error(leader.origin, message)
                .help(format!("store {group} neighbouring words together")));
        }
        let transfer = match (group, leader.stride) {
            (1, Some(_)) => self.of_segment(run)?,
            _ => self.of_group(&Vec::from_iter(run.iter().copied().map(Some)), single)?,
        };
        let mut fields = Vec::new();
        for members in members.chunks(group) {
            let pack = self.pack(members, single)?;
            self.come_from(
                leader.origin,
                present(members).any(|(_, id)| self.nest.node(id).secret),
            );
            let value = self
                .in_order(self.packs.word(pack).clone(), leader.access)
                .limbs[0];
            let whole = self.vector(value, single);
            fields.push(self.narrowed(whole, leader.bits)?);
        }
        self.come_from(
            leader.origin,
            present(&members).any(|(_, id)| self.nest.node(id).secret),
        );
        self.vector_stores
            .extend(run.iter().map(|visit| visit.reach.sequence));
        self.transfer("vs", Argument::Read(fields.clone()), fields.len(), transfer)
    }

    fn narrowed(&mut self, mut value: Variable, bits: u32) -> Result<Variable, Diagnostic> {
        let mut format = self.storage.holder(value).format;
        while format.bits > bits {
            format.bits /= 2;
            let half = self.storage.vector(format);
            self.add(
                "vnsrl.wi",
                vec![
                    Argument::write(half),
                    Argument::read(value),
                    Argument::Immediate(0),
                ],
                format,
            )?;
            value = half;
        }
        Ok(value)
    }

    /// A move from the first of `visits`, which happens when the last of them would.
    fn starting_at<'v>(
        &self,
        first: Visit,
        visits: impl Iterator<Item = &'v Visit>,
        spread: Spread,
        single: bool,
    ) -> Result<Move, Diagnostic> {
        if first.bits > self.unit.bits {
            let message = format!(
                "this moves {} bits, and an element here has {}",
                first.bits, self.unit.bits
            );
            return Err(self
                .unit
                .error(first.origin, message)
                .help("move it as an array of narrower words"));
        }
        let visits = Vec::from_iter(visits);
        let is_secret = visits
            .iter()
            .filter_map(|visit| visit.access.index)
            .any(|index| self.nest.node(index).secret);
        let sequence = visits
            .iter()
            .map(|visit| visit.reach.sequence)
            .max()
            .unwrap_or(0);
        Ok(Move {
            address: Argument::Address {
                access: first.access,
                is_secret,
            },
            spread,
            bits: first.bits,
            single,
            tied: Some((
                first.span,
                Reach {
                    sequence,
                    ..first.reach
                },
            )),
        })
    }

    fn of_segment(&self, run: &[Visit]) -> Result<Move, Diagnostic> {
        let spread = match run[0].stride {
            Some(stride) if stride != run[0].bytes() * run.len() as i64 && !self.is_single() => {
                Spread::Strided(stride)
            }
            _ => Spread::Consecutive,
        };
        self.starting_at(run[0], run.iter(), spread, self.is_single())
    }

    fn of_group(&mut self, visits: &[Option<Visit>], single: bool) -> Result<Move, Diagnostic> {
        let mut first = *(visits.iter().flatten())
            .min_by_key(|visit| visit.offset)
            .expect("a pack is never empty");
        let start = first.offset;
        let distances = Vec::from_iter(
            visits
                .iter()
                .map(|visit| visit.map_or(0, |visit| visit.offset.abs_diff(start).into())),
        );
        let are_neighbours = (0..)
            .zip(&distances)
            .all(|(place, &distance)| distance == place * first.bytes() as u128);
        self.come_from(first.origin, false);
        let (lane_offsets, farthest) = match first.stride {
            Some(stride)
                if are_neighbours && (single || stride == first.bytes() * visits.len() as i64) =>
            {
                return self.starting_at(
                    first,
                    visits.iter().flatten(),
                    Spread::Consecutive,
                    single,
                );
            }
            Some(stride) => {
                let (lane, stride) = (
                    self.lane_number(),
                    stride as u128 & mask(self.unit.target.isa().word_bits),
                );
                (
                    self.graph.with(BinaryOp::Mul, lane, stride),
                    Some(stride * u128::from(self.unit.lanes - 1)),
                )
            }
            None => self.indexed(&mut first.access, visits, single)?,
        };
        let reach = farthest
            .map(|farthest| farthest.saturating_add(distances.iter().copied().max().unwrap_or(0)));
        if reach.is_some_and(|reach| reach > mask(self.unit.bits))
            && self.unit.bits < self.unit.target.isa().word_bits
        {
            let message = format!(
                "the lanes' addresses may differ by more than their elements of {} bits can say",
                self.unit.bits
            );
            return Err(self
                .unit
                .error(first.origin, message)
                .help("mask the part of the index that differs, or take it from a narrower word"));
        }
        let within = match are_neighbours {
            true => self.consecutive_offsets(first.bits),
            false => self.staged(
                distances
                    .into_iter()
                    .map(|distance| Some(Scalar::Constant(distance)))
                    .collect(),
                single,
            )?,
        };
        let offsets = self.graph.binary(BinaryOp::Add, lane_offsets, within);
        self.starting_at(
            first,
            visits.iter().flatten(),
            Spread::Indexed(offsets),
            single,
        )
    }

    /// The bytes that indices in a vector add, and the most that this can be, unless it surely fits an
    /// element. It leaves the rest of the address in `access`.
    fn indexed(
        &mut self,
        access: &mut Access,
        visits: &[Option<Visit>],
        single: bool,
    ) -> Result<(Id, Option<u128>), Diagnostic> {
        let nest = self.nest;
        let bytes = u128::from(nest.around.regions[access.region].width / 8);
        // An element that nothing reads must still be loaded from somewhere.
        let mut indices = Members::from_iter(
            visits
                .iter()
                .map(|visit| visit.map_or(access.index, |visit| visit.access.index)),
        );
        let is_small = nest
            .region_bytes(access.region)
            .is_some_and(|size| size <= mask(self.unit.bits) + 1);
        access.index = None;
        if let (false, [Some(index)]) = (is_small, &indices[..])
            && let Op::Compute(Compute::Binary(BinaryOp::Add, a, b)) = nest.node(*index).op
            && let Some((shared, own)) = [(a, b), (b, a)]
                .into_iter()
                .find(|&(shared, _)| nest.kind(shared) == Kind::Scalar)
        {
            (access.index, indices) = (Some(shared), vec![Some(own)]);
        }
        let pack = self.pack(&indices, single)?;
        let limbs = self.packs.word(pack).limbs.clone();
        let most = match limbs[1..].iter().all(|&limb| limb == Graph::ZERO) {
            true => self.graph.possible(limbs[0]) * bytes,
            false => u128::MAX,
        };
        Ok((
            self.graph.with(BinaryOp::Mul, limbs[0], bytes),
            (!is_small).then_some(most),
        ))
    }

    fn consecutive_offsets(&mut self, bits: u32) -> Id {
        let position = self.position();
        self.graph.with(BinaryOp::Mul, position, bits / 8)
    }

    /// These scalars in every group.
    pub(super) fn staged(
        &mut self,
        elements: Vec<Option<Scalar>>,
        single: bool,
    ) -> Result<Id, Diagnostic> {
        let (bits, is_secret) = (self.unit.bits, self.source().is_secret);
        let constants = elements.iter().map(|element| match element {
            Some(Scalar::Constant(value)) => Some(*value),
            Some(Scalar::Limb(..)) => None,
            None => Some(0),
        });
        let address = match constants.collect() {
            Some(constants) => Argument::start_of(self.storage.table(bits, constants)),
            None => Argument::Staged(
                self.storage.buffer(bits, elements.len(), is_secret),
                elements,
            ),
        };
        let spread = if single {
            Spread::Consecutive
        } else {
            Spread::Indexed(self.consecutive_offsets(bits))
        };
        Ok(self.load(
            Move {
                address,
                spread,
                bits,
                single,
                tied: None,
            },
            1,
        )?[0])
    }

    fn load(&mut self, transfer: Move, count: usize) -> Result<Vec<Id>, Diagnostic> {
        let (narrow, whole) = (
            Format {
                bits: transfer.bits,
                single: transfer.single,
            },
            self.unit.format(transfer.single),
        );
        let fields = Vec::from_iter((0..count).map(|_| self.storage.vector(narrow)));
        self.transfer("vl", Argument::Write(fields.clone()), count, transfer)?;
        let mut values = Vec::new();
        for mut field in fields {
            if narrow != whole {
                let (from, to) = (Argument::read(field), self.storage.vector(whole));
                self.add(
                    &format!("vzext.vf{}", whole.bits / narrow.bits),
                    vec![Argument::write(to), from],
                    whole,
                )?;
                field = to;
            }
            values.push(self.leaf(Leaf::Variable(field), !mask(narrow.bits)));
        }
        Ok(values)
    }

    fn transfer(
        &mut self,
        verb: &str,
        data: Argument,
        fields: usize,
        transfer: Move,
    ) -> Result<(), Diagnostic> {
        let Move {
            address,
            spread,
            bits,
            single,
            tied,
        } = transfer;
        let segment = if fields > 1 {
            format!("seg{fields}")
        } else {
            String::new()
        };
        let (mut arguments, mut format) = (vec![data, address], self.unit.format(single));
        let mnemonic = match spread {
            Spread::Consecutive => format!("{verb}{segment}e{bits}.v"),
            Spread::Strided(stride) => {
                let word_bits = self.unit.target.isa().word_bits;
                arguments.push(Argument::Scalar(
                    Scalar::Constant(stride as u128 & mask(word_bits)),
                    word_bits,
                ));
                format!("{verb}s{segment}e{bits}.v")
            }
            Spread::Indexed(offsets) => {
                arguments.push(Argument::read(self.vector(offsets, single)));
                format.bits = bits;
                format!("{verb}uxei{}.v", self.unit.bits)
            }
        };
        let step = self.add(&mnemonic, arguments, format)?;
        (step.span, step.reach) = tied.unzip();
        Ok(())
    }
}

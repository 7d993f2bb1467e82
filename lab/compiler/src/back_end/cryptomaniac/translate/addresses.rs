//! Loads and stores: which are table lookups, and pointers that step with a loop in place of its
//! counter.

use cyclesmith_lang::kernel::RegionKind;
use cyclesmith_lang::ops::BinaryOp::*;
use rustc_hash::FxHashMap;

use super::Translator;
use crate::back_end::cryptomaniac::memories::GUARD_BYTES;
use crate::back_end::cryptomaniac::routine::{Access, Condition, Kind, Value, ZERO};
use crate::ir::class::Class;
use crate::ir::function::{Exit, Function};
use crate::ir::graph::{Graph, Id, Mark, Narrow, Op};
use crate::output::memory_map::Table;

const DEEPEST_SUM: u32 = 8;
/// A larger constant is added in a register, to leave the displacement room for the region's place.
const LARGEST_OFFSET: u32 = 1 << 14;
const MOST_TABLES: usize = 64;

/// Nodes with their factors, in order.
type Terms = Vec<(Id, u32)>;

/// A loop's variable that goes from one constant to another by a constant step.
pub(super) struct Counter {
    header: usize,
    latch: usize,
    first: u32,
    step: u32,
    end: u32,
    /// Each is its other terms plus a multiple of the counter's distance from its end.
    pointers: Vec<Pointer>,
}

struct Pointer {
    terms: Terms,
    value: Value,
    next: Value,
    end: Value,
}

impl Counter {
    pub(super) fn all(function: &Function) -> FxHashMap<Id, Counter> {
        let graph = &function.graph;
        let counters = function.loops.iter().filter_map(|each| {
            let (header, latch) = (each.blocks.start, each.blocks.end - 1);
            let Exit::Branch(branch, back) = &function.blocks[latch].exit else {
                return None;
            };
            let (test @ (Ne | Lt), next, limit) = graph.as_binary(graph[*branch].operands()[0])?
            else {
                return None;
            };
            let (id, step) = graph.with_constant(next, Add)?;
            let place = function.blocks[header]
                .parameters
                .iter()
                .position(|&found| found == id)?;
            let first = graph.value(function.blocks[header - 1].exit.edge()?.arguments[place])?;
            let (first, step, limit) = (first as u32, step as u32, graph.value(limit)? as u32);
            let end = match test {
                Lt => first.checked_add(
                    limit
                        .saturating_sub(first)
                        .max(1)
                        .checked_next_multiple_of(step)?,
                )?,
                _ => limit,
            };
            // Within these bounds no multiple of the counter that can be an address wraps.
            let small = [first, step, end]
                .iter()
                .all(|&value| (value as i32).unsigned_abs() < 1 << 16);
            let counter = Counter {
                header,
                latch,
                first,
                step,
                end,
                pointers: Vec::new(),
            };
            (small && back.arguments[place] == next).then_some((id, counter))
        });
        counters.collect()
    }
}

/// Adds `factor` times a node to a sum, and returns its constant part.
fn gather(graph: &Graph, id: Id, factor: u32, depth: u32, terms: &mut Terms) -> u32 {
    if let Some(value) = graph.value(id) {
        return factor.wrapping_mul(value as u32);
    }
    let mut part = |id, by: u32| gather(graph, id, factor.wrapping_mul(by), depth - 1, terms);
    let binary = graph.as_binary(id).filter(|_| depth > 0);
    match binary.map(|(op, a, b)| (op, a, b, graph.value(b))) {
        Some((Add, a, b, _)) => part(a, 1).wrapping_add(part(b, 1)),
        Some((Sub, a, b, _)) => part(a, 1).wrapping_add(part(b, u32::MAX)),
        Some((Shl, a, _, Some(amount))) => part(a, 1 << (amount % 32)),
        Some((Mul, a, _, Some(by))) => part(a, by as u32),
        _ => {
            match terms.binary_search_by_key(&id, |term| term.0) {
                Ok(place) => terms[place].1 = terms[place].1.wrapping_add(factor),
                Err(place) => terms.insert(place, (id, factor)),
            }
            0
        }
    }
}

/// The word and the byte of it that a node is, if it is at most 255.
fn as_byte(graph: &Graph, id: Id) -> Option<(Id, u8)> {
    let field = graph
        .with_constant(id, And)
        .filter(|&(_, kept)| kept == 0xff)
        .map_or(id, |(field, _)| field);
    let byte = match graph.with_constant(field, Shr) {
        Some((word, shift @ (8 | 16 | 24))) => (word, shift as u8 / 8),
        _ => (field, 0),
    };
    (graph.possible(id) <= 0xff).then_some(byte)
}

impl Translator<'_, '_> {
    /// An access's region, and the terms and the constant of its place there.
    fn locate(&mut self, id: Id) -> Option<(usize, Terms, u32)> {
        let node = &self.function.graph[id];
        let mut terms = Terms::new();
        let mut constant = gather(
            &self.function.graph,
            node.operands()[0],
            1,
            DEEPEST_SUM,
            &mut terms,
        );
        let region = match node.op {
            Op::Load {
                access: Some(access),
                ..
            }
            | Op::Store { access, .. } => self.function.accesses[access as usize].region,
            _ => self.layout.region_at(constant as usize)?,
        };
        if !self.is_queue(region) {
            constant = constant.wrapping_sub(self.layout.offset(region) as u32);
        }
        terms.retain(|(id, factor)| {
            *factor != 0 && *id != Graph::BASE && !self.buffers.contains(id)
        });
        Some((region, terms, constant))
    }

    fn is_queue(&self, region: usize) -> bool {
        matches!(self.program.regions[region].kind, RegionKind::Parameter)
    }

    /// The innermost counter of a loop around `block` among the terms, if the others are counters
    /// of loops further out.
    fn stepping(&self, terms: &[(Id, u32)], block: usize) -> Option<(Id, u32)> {
        let around = |id| {
            self.counters
                .get(id)
                .is_some_and(|counter| (counter.header..=counter.latch).contains(&block))
        };
        let usable = terms
            .iter()
            .all(|(id, factor)| around(id) && (*factor as i32).unsigned_abs() < 1 << 12);
        terms.last().copied().filter(|_| usable)
    }

    /// A value and a constant that add up to the terms.
    fn sum(&mut self, terms: &[(Id, u32)], block: usize) -> (Value, u32) {
        let Some((id, factor)) = self.stepping(terms, block) else {
            let mut sum = ZERO;
            for &(id, factor) in terms {
                let scaled = self.builder.multiply(self.value(id, u32::MAX), factor);
                sum = self.builder.build(Kind::Add, &[sum, scaled]);
            }
            return (sum, 0);
        };
        let (end, constant) = self.sum(&terms[..terms.len() - 1], block);
        let counter = &self.counters[&id];
        let constant = constant.wrapping_add(factor.wrapping_mul(counter.end));
        if let Some(pointer) = counter
            .pointers
            .iter()
            .find(|pointer| pointer.terms == terms)
        {
            return (pointer.value, constant);
        }
        let counting = Mark {
            class: Class::Arithmetic,
            ..self.function.graph[id].mark
        };
        let mark = std::mem::replace(&mut self.builder.mark, counting);
        let value = self.builder.fresh(false);
        let distance = factor.wrapping_mul(counter.first.wrapping_sub(counter.end));
        // Hoisted, this would hold a register and still need a move.
        let first = match i16::try_from(distance as i32) {
            Ok(small) => {
                self.builder
                    .push(Kind::AddConstant(small), &[end], Some(counter.header - 1))
            }
            Err(_) => self.builder.add(end, distance),
        };
        let next = self.builder.add(value, factor.wrapping_mul(counter.step));
        self.builder.mark = mark;
        self.blocks[counter.header].parameters.push(value);
        self.blocks[counter.header - 1].arguments.push(first);
        self.blocks[counter.latch].arguments.push(next);
        let pointer = Pointer {
            terms: terms.to_vec(),
            value,
            next,
            end,
        };
        self.counters
            .entry(id)
            .and_modify(|counter| counter.pointers.push(pointer));
        (value, constant)
    }

    /// The test that ends a counted loop at this block, on one of its pointers.
    pub(super) fn counted_test(&mut self, latch: usize) -> Option<(Condition, [Value; 2])> {
        let (&id, counter) = self
            .counters
            .iter()
            .find(|(_, counter)| counter.latch == latch)?;
        if counter.pointers.is_empty() {
            self.sum(&[(id, 1)], latch);
        }
        let pointer = self.counters[&id].pointers.first()?;
        Some((Condition::Unequal, [pointer.next, pointer.end]))
    }

    fn access(&mut self, id: Id, width: u32, big_endian: bool) -> Option<(Access, Value)> {
        let (region, terms, constant) = self.locate(id)?;
        let block = self.function.graph[id].block.unwrap_or(0) as usize;
        let (mut base, adjustment) = self.sum(&terms, block);
        let mut offset = constant.wrapping_add(adjustment) as i32;
        if offset.unsigned_abs() >= LARGEST_OFFSET {
            base = self.builder.add(base, std::mem::take(&mut offset) as u32);
        }
        let stride = self
            .stepping(&terms, block)
            .map(|(id, factor)| factor.wrapping_mul(self.counters[&id].step));
        let near =
            stride.is_some_and(|stride| (stride as i32).unsigned_abs() as usize <= GUARD_BYTES);
        let changes = self.survey.writes[region];
        let can_run_ahead = (near || terms.is_empty()) && !changes && !self.is_queue(region);
        let region = region.try_into().ok()?;
        Some((
            Access {
                region,
                offset,
                bytes: (width / 8) as u8,
                big_endian,
                changes,
                can_run_ahead,
            },
            base,
        ))
    }

    fn lookup(&mut self, id: Id) -> Option<Value> {
        let (region, terms, offset) = self.locate(id)?;
        let [(index, 4)] = terms[..] else { return None };
        // An S-box or a page is a copy, which no store reaches.
        let is_table = self.program.regions[region].width == 32 && !self.written[region];
        let by_data = self.function.graph[id].mark.class == Class::Substitution;
        if !is_table || !by_data || (offset as i32) < 0 {
            return None;
        }
        let (word, byte) = as_byte(&self.function.graph, index)?;
        let table = Table {
            region,
            offset: offset as usize,
        };
        if !self.tables.contains(&table) && self.tables.len() < MOST_TABLES {
            self.tables.push(table);
        }
        let table = self.tables.iter().position(|&found| found == table)? as u8;
        let word = self.value(word, 0xff << (8 * byte));
        Some(self.builder.build(
            Kind::Lookup {
                table,
                byte,
                paged: false,
            },
            &[word],
        ))
    }

    pub(super) fn load(&mut self, id: Id, big_endian: bool) -> Option<Value> {
        let node = &self.function.graph[id];
        let Op::Load { width, .. } = node.op else {
            return None;
        };
        if width == 32
            && let Some(entry) = self.lookup(id)
        {
            return Some(entry);
        }
        let (access, base) = self.access(id, width, big_endian)?;
        let block = node
            .block
            .map(|block| block as usize)
            .filter(|_| node.op.is_pinned());
        let value = match block {
            Some(_) => self.builder.push(Kind::Load(access), &[base], block),
            None => self.builder.build(Kind::Load(access), &[base]),
        };
        Some(self.builder.narrow(value, u32::MAX >> (32 - width)))
    }

    /// The other byte order of a load from the request.
    pub(super) fn swapped_load(&mut self, id: Id, width: u32) -> Option<Value> {
        let Op::Load {
            width: loaded,
            access: Some(access),
            ..
        } = self.function.graph[id].op
        else {
            return None;
        };
        let region = self.function.accesses[access as usize].region;
        if loaded != width || !self.is_queue(region) || self.survey.writes[region] {
            return None;
        }
        self.builder.mark.class = Class::LoadStore;
        self.load(id, true)
    }

    pub(super) fn store(&mut self, id: Id) -> Option<Value> {
        let graph = &self.function.graph;
        let (Op::Store { width, access }, &[_, stored]) = (graph[id].op, graph[id].operands())
        else {
            return None;
        };
        let big_endian = self.is_queue(self.function.accesses[access as usize].region)
            && graph[stored].op
                == Op::Narrow {
                    kind: Narrow::SwapBytes,
                    width,
                    clean: false,
                };
        let stored = if big_endian {
            graph[stored].operands()[0]
        } else {
            stored
        };
        let value = self.value(stored, u32::MAX >> (32 - width));
        let (access, base) = self.access(id, width, big_endian)?;
        Some(self.builder.push(
            Kind::Store(access),
            &[base, value],
            Some(graph[id].block? as usize),
        ))
    }
}

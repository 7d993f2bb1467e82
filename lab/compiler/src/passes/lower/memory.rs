//! Loads and stores, in the widest aligned pieces, and table lookups.

use cyclesmith_lang::kernel::{self, RegionKind};
use cyclesmith_lang::ops::BinaryOp::{Add, And, Eq, Mul, Or, Shl, Shr};
use cyclesmith_lang::ops::signed;
use rustc_hash::FxHashMap;

use super::{BUFFER_ALIGNMENT, Lowering};
use crate::capabilities::expand::Word;
use crate::ir::class::Class;
use crate::ir::function::Access;
use crate::ir::graph::{AccessId, Graph, Id, Op, Upper};
use crate::ir::layout::{Derived, TABLE_BYTES, page_of};

/// A value made this many nodes ago has most likely been spilled, so loading it again is no worse.
const FARTHEST_REUSE: usize = 1000;

/// What memory is known to hold in the current block: by region, anchor and offset, a value and
/// its size in bytes.
pub(super) type Remembered = FxHashMap<usize, FxHashMap<Id, FxHashMap<i64, (Id, u32)>>>;

/// `anchor + offset`, where the anchor is all that is not known.
#[derive(Clone, Copy)]
struct Address {
    region: usize,
    anchor: Id,
    offset: i64,
    /// What the anchor adds to the data register, if it is not a parameter's.
    in_data: Option<Id>,
}

impl Lowering<'_, '_> {
    fn index(&self, access: kernel::Access) -> Id {
        access
            .index
            .map_or(Graph::ZERO, |index| self.words[index.index()].limbs[0])
    }

    /// `id` as a node and a small constant that add up to it.
    fn split(&mut self, id: Id, depth: u32) -> (Id, i64) {
        let graph = &mut self.function.graph;
        let small = |value: u128| {
            i32::try_from(signed(value, graph.width))
                .ok()
                .map(i64::from)
        };
        if let Some(value) = graph.value(id).and_then(small) {
            return (Graph::ZERO, value);
        }
        let Some((op @ (Add | Shl | Mul), a, b)) = graph.as_binary(id).filter(|_| depth > 0) else {
            return (id, 0);
        };
        let factor = match (op, graph.value(b)) {
            (Add, _) => 1,
            (Shl, Some(amount @ ..16)) => 1 << amount,
            (Mul, Some(factor @ ..65536)) => factor as i64,
            _ => return (id, 0),
        };
        let (a, first) = self.split(a, depth - 1);
        let (b, second) = if op == Add {
            self.split(b, depth - 1)
        } else {
            (b, 0)
        };
        match i32::try_from(first * factor + second) {
            Ok(constant) => (self.function.graph.binary(op, a, b), constant.into()),
            Err(_) => (id, 0),
        }
    }

    fn address(&mut self, access: kernel::Access) -> Address {
        let region = access.region;
        let stride = self.layout.shapes[region].stride;
        let (index, moved) = self.split(self.index(access), 4);
        let (base, start) = match self.addresses.get(&region) {
            Some(&address) => (address, 0),
            None => (Graph::BASE, self.layout.offset(region)),
        };
        let scaled = self.function.graph.with(Mul, index, stride as u128);
        let anchor = self.function.graph.binary(Add, scaled, base);
        Address {
            region: self.survey.aliases[region],
            anchor,
            offset: start as i64 + (access.offset as i64 + moved) * stride as i64,
            in_data: (base == Graph::BASE).then_some(scaled),
        }
    }

    /// The most bytes that an address is known to be a multiple of.
    fn alignment(&self, address: Address) -> u32 {
        let anchor = self.function.graph.possible(address.anchor) as u32;
        1 << (anchor | address.offset as u32 | BUFFER_ALIGNMENT).trailing_zeros()
    }

    /// The address of an array that a routine is given, and its alignment.
    pub(super) fn lend(&mut self, access: kernel::Access) -> (Id, u32) {
        let address = self.address(access);
        (self.sum(address), self.alignment(address))
    }

    /// The width of the pieces in which to move `width` bits.
    fn piece(&self, address: Address, width: u32, big_endian: bool) -> u32 {
        let mut piece = width
            .min(self.function.graph.width)
            .min(8 * self.alignment(address));
        let usable = |width| {
            self.abilities.has(Op::Load {
                width,
                upper: Upper::Any,
                access: None,
            }) && self.abilities.has(Op::Store { width, access: 0 })
                && (!big_endian || self.abilities.byte_swap(width).is_some())
        };
        while piece > 8 && !usable(piece) {
            piece /= 2;
        }
        piece
    }

    /// Each piece's address, and the bit of the word at which it starts.
    fn pieces(
        address: Address,
        width: u32,
        piece: u32,
        big_endian: bool,
    ) -> impl Iterator<Item = (Address, u32)> {
        (0..width).step_by(piece as usize).map(move |start| {
            (
                Address {
                    offset: address.offset + i64::from(start / 8),
                    ..address
                },
                if big_endian {
                    width - piece - start
                } else {
                    start
                },
            )
        })
    }

    fn swapped(&mut self, id: Id, width: u32, big_endian: bool) -> Id {
        if big_endian {
            self.builder().swap_bytes(&Word {
                limbs: vec![id],
                width,
            })[0]
        } else {
            id
        }
    }

    fn record(&mut self, address: Address, bytes: u32, writes: bool) -> AccessId {
        let Address {
            region,
            anchor,
            offset,
            ..
        } = address;
        self.function.accesses.push(Access {
            region,
            anchor: anchor.0,
            offset,
            bytes,
            writes,
        });
        self.function.accesses.len() as AccessId - 1
    }

    /// Data beyond a displacement's reach is addressed from its page, which one register can keep.
    fn sum(&mut self, address: Address) -> Id {
        let graph = &mut self.function.graph;
        let page = page_of(address.offset, self.abilities.reach);
        let (anchor, offset) = match (address.in_data, u32::try_from(page)) {
            (Some(scaled), Ok(start @ 1..)) => {
                let start = graph.raw(Op::Table(start), &[]);
                (graph.binary(Add, scaled, start), address.offset - page)
            }
            _ => (address.anchor, address.offset),
        };
        graph.with(Add, anchor, offset as u128)
    }

    /// `is_signed` says that its sign will be extended.
    pub(super) fn load(&mut self, mut access: kernel::Access, width: u32, is_signed: bool) -> Word {
        // One byte has no order, even when it is widened.
        access.big_endian &= width > 8;
        if let Some(entry) = self.lookup(access) {
            return Word {
                limbs: vec![entry],
                width,
            };
        }
        let address = self.address(access);
        // A widened element is read whole, so that what a store left is forwarded either way.
        let stored = if self.layout.shapes[access.region].for_lookup {
            32
        } else {
            width
        };
        let piece = self.piece(address, stored, access.big_endian);
        let register = self.function.graph.width;
        let mut word = self.builder().constant(0, width);
        for (address, start) in Self::pieces(address, stored, piece, access.big_endian) {
            let loaded = self.load_piece(
                address,
                piece,
                is_signed && piece == width && !access.big_endian,
            );
            let mut part = self.swapped(loaded, piece, access.big_endian);
            let graph = &mut self.function.graph;
            if start + piece < stored {
                part = graph.low_bits(part, piece);
            }
            let (placed, limb) = (
                graph.with(Shl, part, start % register),
                &mut word.limbs[(start / register) as usize],
            );
            *limb = graph.binary(Or, *limb, placed);
        }
        word
    }

    fn load_piece(&mut self, address: Address, width: u32, is_signed: bool) -> Id {
        let graph = &self.function.graph;
        let is_near = |value: Id| {
            graph.len() - value.index() < FARTHEST_REUSE || graph.value(value).is_some()
        };
        let known = self
            .remembered
            .entry(address.region)
            .or_default()
            .entry(address.anchor)
            .or_default();
        if let Some(&(value, _)) = known
            .get(&address.offset)
            .filter(|&&(value, bytes)| bytes * 8 == width && is_near(value))
        {
            return value;
        }
        let floats = address.anchor == Graph::BASE && !self.survey.writes[address.region];
        let access = (!floats).then(|| self.record(address, width / 8, false));
        let mut wanted = [Upper::Signs, Upper::Zeros]
            .into_iter()
            .skip(usize::from(!is_signed));
        let upper = wanted.find(|&upper| self.abilities.has(Op::load(width, upper)));
        let (upper, sum) = (upper.unwrap_or(Upper::Any), self.sum(address));
        let value = self.function.graph.raw(
            Op::Load {
                width,
                upper,
                access,
            },
            &[sum],
        );
        self.remember(address, value, width);
        value
    }

    fn remember(&mut self, address: Address, value: Id, width: u32) {
        self.remembered
            .entry(address.region)
            .or_default()
            .entry(address.anchor)
            .or_default()
            .insert(address.offset, (value, width / 8));
    }

    pub(super) fn store(&mut self, mut access: kernel::Access, word: &Word) {
        access.big_endian &= word.width > 8;
        let address = self.address(access);
        let (limbs, width) = if self.layout.shapes[access.region].for_lookup && word.width < 32 {
            (self.builder().clean(word), 32)
        } else {
            (word.limbs.clone(), word.width)
        };
        let piece = self.piece(address, width, access.big_endian);
        let register = self.function.graph.width;
        for (address, start) in Self::pieces(address, width, piece, access.big_endian) {
            let part =
                self.function
                    .graph
                    .with(Shr, limbs[(start / register) as usize], start % register);
            let (value, sum) = (
                self.swapped(part, piece, access.big_endian),
                self.sum(address),
            );
            let access = self.record(address, piece / 8, true);
            self.function.effects.push(self.function.graph.raw(
                Op::Store {
                    width: piece,
                    access,
                },
                &[sum, value],
            ));

            let region = self.remembered.entry(address.region).or_default();
            let mut known = region.remove(&address.anchor).unwrap_or_default();
            for start in address.offset - 15..address.offset + i64::from(piece / 8) {
                if known
                    .get(&start)
                    .is_some_and(|&(_, bytes)| start + i64::from(bytes) > address.offset)
                {
                    known.remove(&start);
                }
            }
            *region = FxHashMap::from_iter([(address.anchor, known)]);
            self.remember(address, value, piece);
        }
    }

    /// A substitution by the target's lookup instruction, if the table can be made to fit it.
    fn lookup(&mut self, access: kernel::Access) -> Option<Id> {
        let region = access.region;
        let graph = &self.function.graph;
        let index = self.index(access);
        if !self.layout.shapes[region].for_lookup
            || graph.context.mark.class != Class::Substitution
            || graph.value(index).is_some()
        {
            return None;
        }
        let most = graph.possible(index);
        let written = self.survey.writes[region];
        let cached = !written && self.abilities.looks_up(true);
        if !cached && !self.abilities.looks_up(false) || most > 0x1ff {
            return None;
        }
        let is_constant = matches!(self.program.regions[region].kind, RegionKind::Constant(_));
        let entry = if most > 0xff {
            // Two stripes, of which the ninth bit picks one.
            let stripes =
                [0, 256].map(|first| self.table(region, access.offset + first).filter(|_| cached));
            let [low, high] = [stripes[0]?, stripes[1]?]
                .map(|table| self.read_table(region, table, index, cached));
            let ninth = self.function.graph.with(And, index, 0x100_u32);
            let first = self.function.graph.binary(Eq, ninth, Graph::ZERO);
            self.builder().select(first, low, high)
        } else if is_constant && most < 0xff {
            // A small table is repeated, so that the bits around its index need no mask.
            let graph = &mut self.function.graph;
            let (field, kept) = graph.with_constant(index, And).unwrap_or((index, 0xff));
            let mask = (kept & 0xff) as usize;
            let (byte, shift) = match graph.with_constant(field, Shr) {
                Some((word, shift)) if mask << (shift % 8) <= 0xff => {
                    (graph.with(Shr, word, shift & !7), shift as u32 % 8)
                }
                _ => (field, 0),
            };
            let table = self.layout.derived_table(Derived {
                region,
                first: access.offset,
                shift,
                mask,
            })?;
            self.read_table(region, table, byte, cached)
        } else {
            let table = self.table(region, access.offset)?;
            self.read_table(region, table, index, cached)
        };
        Some(entry)
    }

    /// An aligned table that holds a region's elements from `first`.
    fn table(&mut self, region: usize, first: usize) -> Option<usize> {
        if (first * 4).is_multiple_of(TABLE_BYTES) && first * 4 < self.layout.bytes(region) {
            return Some(self.layout.offset(region) + first * 4);
        }
        let is_constant = matches!(self.program.regions[region].kind, RegionKind::Constant(_));
        is_constant.then(|| {
            self.layout.derived_table(Derived {
                region,
                first,
                shift: 0,
                mask: 0xff,
            })
        })?
    }

    fn read_table(&mut self, region: usize, table: usize, index: Id, cached: bool) -> Id {
        let table = self.function.graph.raw(Op::Table(table as u32), &[]);
        let access = self.record(
            Address {
                region,
                anchor: table,
                offset: 0,
                in_data: None,
            },
            TABLE_BYTES as u32,
            false,
        );
        let width = self.program.regions[region].width;
        self.function.graph.raw(
            Op::Lookup {
                width,
                access,
                cached,
            },
            &[table, index],
        )
    }
}

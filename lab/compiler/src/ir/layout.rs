//! Where a kernel's data lies, as offsets from the data register.
//!
//! Regions go upwards from it, the small ones first so that one displacement reaches them.
//! Spill slots and constants too wide for an instruction go downwards.

use cyclesmith_lang::kernel::{Entry, Program, RegionKind, Statement};
use rustc_hash::FxHashMap;

/// The size and alignment of a table that a lookup instruction reads: 256 entries of 32 bits.
pub(crate) const TABLE_BYTES: usize = 1024;
const ALIGNMENT: usize = 16;
/// A region up to this size is placed before any larger one.
const NEAR_BYTES: usize = 8192;
/// Bounds the copies made of constant tables.
const MOST_DERIVED_TABLES: usize = 64;

/// The multiple of `2 * reach` that leaves a displacement in `-reach..reach` of `offset`.
pub(crate) fn page_of(offset: i64, reach: i64) -> i64 {
    (offset + reach) & -(2 * reach)
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shape {
    /// Bytes from one element to the next, which is more than an element's own if it is widened.
    pub stride: usize,
    /// Whether it is aligned and padded for a lookup instruction.
    pub for_lookup: bool,
}

impl Shape {
    fn alignment(self) -> usize {
        if self.for_lookup {
            TABLE_BYTES
        } else {
            ALIGNMENT
        }
    }
}

/// A table of 256 entries whose entry `v` is element `first + (v >> shift & mask)` of a region.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Derived {
    pub region: usize,
    pub first: usize,
    pub shift: u32,
    pub mask: usize,
}

pub(crate) struct Layout<'a> {
    pub program: &'a Program,
    /// What the data register is a multiple of, in bytes.
    pub alignment: usize,
    pub shapes: Vec<Shape>,
    offsets: Vec<Option<usize>>,
    derived: FxHashMap<Derived, usize>,
    above: Vec<u8>,
    /// Words, the nearest first.
    below: Vec<u128>,
    constants: FxHashMap<u128, i64>,
    /// Shared by all code that is not running at once.
    slots: Vec<i64>,
}

impl<'a> Layout<'a> {
    pub(crate) fn new(program: &'a Program, shapes: Vec<Shape>) -> Self {
        Self::starting_with(program, shapes, |kind| {
            matches!(kind, RegionKind::State(_) | RegionKind::Buffer(_))
        })
    }

    /// Places the small regions of these kinds, the smallest first.
    fn starting_with(
        program: &'a Program,
        shapes: Vec<Shape>,
        is_first: fn(&RegionKind) -> bool,
    ) -> Self {
        let mut layout = Self {
            program,
            alignment: TABLE_BYTES,
            offsets: vec![None; shapes.len()],
            shapes,
            derived: FxHashMap::default(),
            above: Vec::new(),
            below: Vec::new(),
            constants: FxHashMap::default(),
            slots: Vec::new(),
        };
        let mut near: Vec<usize> = (0..program.regions.len())
            .filter(|&region| {
                is_first(&program.regions[region].kind) && layout.bytes(region) <= NEAR_BYTES
            })
            .collect();
        near.sort_by_cached_key(|&region| layout.bytes(region));
        for region in near {
            layout.offset(region);
        }
        layout
    }

    /// A layout of the same regions in the least memory. Buffers of code that never runs at once
    /// share their place, and the data is aligned no more than its words and lookups need.
    /// `bodies` has each routine before its callers, with its number.
    pub(crate) fn packed(self, bodies: impl Iterator<Item = (Option<usize>, &'a Entry)>) -> Self {
        let mut layout = Self::starting_with(self.program, self.shapes, |kind| {
            matches!(kind, RegionKind::State(_))
        });
        if !layout.shapes.iter().any(|shape| shape.for_lookup) {
            layout.alignment = self.program.word_bits as usize / 8;
        }
        let (floor, mut ends) = (layout.above.len(), FxHashMap::default());
        for (routine, body) in bodies {
            let (mut end, mut buffers) = (floor, Vec::new());
            for statement in body.statements() {
                match statement {
                    Statement::Call(call) => end = end.max(ends[&Some(call.routine)]),
                    Statement::Unset(buffer) => buffers.push(*buffer),
                    _ => {}
                }
            }
            buffers.sort_by_cached_key(|&buffer| layout.bytes(buffer));
            for buffer in buffers {
                let start = end.next_multiple_of(layout.shapes[buffer].alignment());
                layout.offsets[buffer] = Some(start);
                end = start + layout.bytes(buffer);
            }
            layout.above.resize(end.max(layout.above.len()), 0);
            ends.insert(routine, end);
        }
        layout
    }

    fn words(&self, region: usize) -> &'a [u128] {
        match &self.program.regions[region].kind {
            RegionKind::Constant(words) | RegionKind::State(words) => words,
            RegionKind::Buffer(_) | RegionKind::Parameter => &[],
        }
    }

    /// A region's size, padding included.
    pub(crate) fn bytes(&self, region: usize) -> usize {
        let length = if let RegionKind::Buffer(length) = self.program.regions[region].kind {
            length
        } else {
            self.words(region).len()
        };
        let shape = self.shapes[region];
        (length * shape.stride).next_multiple_of(shape.alignment())
    }

    fn place(&mut self, words: impl Iterator<Item = u128>, shape: Shape, bytes: usize) -> usize {
        let start = self.above.len().next_multiple_of(shape.alignment());
        self.above.resize(start, 0);
        words.for_each(|word| self.above.extend(&word.to_le_bytes()[..shape.stride]));
        self.above.resize(start + bytes, 0);
        start
    }

    /// Where a region starts. A constant one takes no room until this is asked.
    pub(crate) fn offset(&mut self, region: usize) -> usize {
        let offset = self.offsets[region].unwrap_or_else(|| {
            self.place(
                self.words(region).iter().copied(),
                self.shapes[region],
                self.bytes(region),
            )
        });
        *self.offsets[region].insert(offset)
    }

    /// The region that has been placed over this offset.
    pub(crate) fn region_at(&self, offset: usize) -> Option<usize> {
        (0..self.offsets.len()).find(|&region| {
            self.offsets[region]
                .is_some_and(|start| (start..start + self.bytes(region)).contains(&offset))
        })
    }

    pub(crate) fn derived_table(&mut self, table: Derived) -> Option<usize> {
        if !self.derived.contains_key(&table) && self.derived.len() < MOST_DERIVED_TABLES {
            let words = self.words(table.region);
            let entries = (0..256).map(|byte| {
                words
                    .get(table.first + (byte >> table.shift & table.mask))
                    .copied()
                    .unwrap_or(0)
            });
            let offset = self.place(
                entries,
                Shape {
                    stride: 4,
                    for_lookup: true,
                },
                TABLE_BYTES,
            );
            self.derived.insert(table, offset);
        }
        self.derived.get(&table).copied()
    }

    fn word_below(&mut self, value: u128) -> i64 {
        self.below.push(value);
        -(self.below.len() as i64) * i64::from(self.program.word_bits / 8)
    }

    pub(crate) fn constant(&mut self, value: u128) -> i64 {
        let offset = self
            .constants
            .get(&value)
            .copied()
            .unwrap_or_else(|| self.word_below(value));
        self.constants.insert(value, offset);
        offset
    }

    /// A word whose value waits until the code has its addresses.
    pub(crate) fn reserve(&mut self) -> i64 {
        self.word_below(0)
    }

    pub(crate) fn fill(&mut self, reserved: i64, value: u128) {
        self.below[(-reserved / i64::from(self.program.word_bits / 8)) as usize - 1] = value;
    }

    pub(crate) fn slot(&mut self, number: usize) -> i64 {
        while self.slots.len() <= number {
            let offset = self.word_below(0);
            self.slots.push(offset);
        }
        self.slots[number]
    }

    /// The data as it starts, and how far into it the data register points.
    pub(crate) fn image(&self) -> (Vec<u8>, usize) {
        let word = self.program.word_bits as usize / 8;
        let base = (self.below.len() * word).next_multiple_of(self.alignment);
        let mut image = vec![0; base];
        for (place, value) in image.rchunks_mut(word).zip(&self.below) {
            place.copy_from_slice(&value.to_le_bytes()[..word]);
        }
        image.extend(&self.above);
        image.resize(image.len().max(base + ALIGNMENT), 0);
        (image, base)
    }
}

//! The vector registers, as one run of bits.

use std::ops::Range;

use cyclesmith_lang::isa::vector::{REGISTERS, STATES};
use cyclesmith_target::Target;

/// After the registers there is room for a copy of each, and then for a word that starts in the last byte.
const COPIES: u32 = 2;

/// Where the elements of an operand lie.
#[derive(Clone, Copy, Default)]
pub(super) struct Elements {
    pub(super) first_bit: usize,
    /// From one to the next, in bits.
    pub(super) stride: usize,
    pub(super) mask: u64,
}

#[derive(Clone, Default)]
pub(in crate::execute) struct Vectors {
    pub(super) bytes: Vec<u8>,
    /// VLEN.
    pub(super) register_bits: u32,
    /// The places of [`STATES`] among the instruction set's.
    pub(super) states: [usize; 4],
    /// Those of the running instruction's operands that it indexes, each with its length.
    pub(super) indexed: [(Elements, u64); 8],
}

impl Vectors {
    pub(in crate::execute) fn new(target: &Target) -> Self {
        let states = STATES.map(|name| target.isa().state(name));
        match (&target.machine().vector, states.contains(&None)) {
            (Some(unit), false) => Vectors {
                bytes: vec![0; (COPIES * REGISTERS * unit.length / 8 + 8) as usize],
                register_bits: unit.length,
                states: states.map(Option::unwrap_or_default),
                ..Vectors::default()
            },
            _ => Vectors::default(),
        }
    }

    /// All of them in order, or nothing if there are none.
    pub(in crate::execute) fn registers(&mut self) -> &mut [u8] {
        &mut self.bytes[..(REGISTERS * self.register_bits / 8) as usize]
    }

    #[inline(always)]
    fn word(&self, bit: usize) -> u64 {
        u64::from_le_bytes(*self.bytes[bit / 8..].first_chunk().unwrap_or(&[0; 8]))
    }

    #[inline(always)]
    pub(super) fn get(&self, elements: Elements, index: usize) -> u64 {
        let bit = elements.first_bit + index * elements.stride;
        self.word(bit) >> (bit % 8) & elements.mask
    }

    #[inline(always)]
    pub(super) fn set(&mut self, elements: Elements, index: usize, value: u64) {
        let bit = elements.first_bit + index * elements.stride;
        let word = self.word(bit) & !(elements.mask << (bit % 8)) | value << (bit % 8);
        self.bytes[bit / 8..][..8].copy_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    pub(super) fn is_active(&self, index: usize) -> bool {
        self.bytes[index / 8] >> (index % 8) & 1 == 1
    }

    /// Keeps what these registers hold now, [`REGISTERS`] places further on.
    pub(super) fn copy(&mut self, registers: &Range<u32>) {
        let byte = |register: u32| (register * self.register_bits / 8) as usize;
        let (from, to) = (
            byte(registers.start)..byte(registers.end),
            byte(registers.start + REGISTERS),
        );
        self.bytes.copy_within(from, to);
    }

    pub(in crate::execute) fn element(&self, operand: usize, index: u64) -> u64 {
        match self.indexed.get(operand) {
            Some(&(elements, length)) if index < length => self.get(elements, index as usize),
            _ => 0,
        }
    }

    pub(in crate::execute) fn set_element(&mut self, operand: usize, index: u64, value: u64) {
        if let Some(&(elements, length)) = self.indexed.get(operand)
            && index < length
        {
            self.set(elements, index as usize, value);
        }
    }
}

//! The keys of the vector unit.

use super::fields::Fields;
use super::read::MAX_CYCLES;
use super::{Limit, Supply, Unit};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VectorUnit {
    /// VLEN, in bits.
    pub length: u32,
    /// The bits that a unit takes in one beat.
    pub datapath: u32,
    /// The same, for consecutive addresses.
    pub memory_width: u32,
    /// Whether an instruction takes the beats that `vl` needs, and not those of all its registers.
    pub follows_length: bool,
    /// Whether an instruction can start on an earlier one's first results.
    pub chaining: bool,
    /// The instructions that can wait for the unit while the core goes on.
    pub queue: Limit,
    /// Elements or segments in a cycle, when their addresses are strided or indexed.
    pub scattered: u32,
    /// The most fields that consecutive segments can have and still move at the full width.
    pub segment_fields: u32,
    /// Whether a gather takes a cycle for each element, and not a beat for each pair of beats.
    pub gathers_singly: bool,
    /// Whether results that are twice as wide as their sources take no more beats.
    pub widens_at_full_rate: bool,
    /// Cycles for which a unit rests after each instruction.
    pub dead_time: u32,
    pub gather_penalty: u32,
    pub reduction_penalty: u32,
    /// Cycles added to a result for another file of registers.
    pub scalar_penalty: u32,
}

/// Each unit that `v` names: the one that it shares, its latency and its interval, unless a machine says otherwise.
const UNITS: [(&str, Option<&str>, Option<u32>, u32); 9] = [
    ("vector", None, Some(3), 1),
    ("vector_divider", Some("vector"), None, 32),
    ("vector_float", Some("vector"), Some(5), 1),
    ("vector_float_divider", Some("vector"), None, 32),
    ("vector_load", Some("memory"), Some(5), 1),
    ("vector_multiplier", Some("vector"), Some(5), 1),
    ("vector_permuter", Some("vector"), None, 1),
    ("vector_shifter", Some("vector"), None, 1),
    ("vector_store", Some("memory"), Some(1), 1),
];

pub(crate) fn is_vector_unit(name: &str) -> bool {
    UNITS.iter().any(|unit| unit.0 == name)
}

pub(super) fn units() -> impl Iterator<Item = (String, Unit)> {
    UNITS.into_iter().map(|(name, host, latency, interval)| {
        let shared = |unit: &str| Supply::Shared {
            unit: unit.into(),
            split: 1,
        };
        let supply = host.map_or(Supply::Own(Limit::Finite(1)), shared);
        (
            name.into(),
            Unit {
                latency,
                interval: Some(interval),
                ..Unit::plain(supply)
            },
        )
    })
}

pub(super) fn read(fields: &mut Fields) -> Option<VectorUnit> {
    let is_absent = fields.text("vector.length").is_none_or(|text| text == "0");
    let length = (!is_absent)
        .then(|| fields.bits("vector.length", 128..=1024))
        .flatten();
    let datapath = fields
        .bits("vector.datapath", 64..=4096)
        .or(length)
        .unwrap_or(0);
    let occupancies = [("vl", true), ("lmul", false)];
    let gathers = [("elements", true), ("beats", false)];
    let widenings = [("half-rate", false), ("full-rate", true)];
    let unit = VectorUnit {
        length: length.unwrap_or(0),
        datapath,
        memory_width: fields
            .bits("vector.memory_width", 64..=4096)
            .unwrap_or(datapath.min(512)),
        follows_length: fields
            .choice("vector.occupancy", &occupancies)
            .unwrap_or(true),
        chaining: fields.truth("vector.chaining").unwrap_or(true),
        queue: fields
            .limit("vector.queue", 1..=1024)
            .unwrap_or(Limit::Finite(8)),
        scattered: fields.number("vector.scattered", 1..=64).unwrap_or(1),
        segment_fields: fields.number("vector.segment_fields", 1..=8).unwrap_or(2),
        gathers_singly: fields.choice("vector.gather", &gathers).unwrap_or(true),
        widens_at_full_rate: fields
            .choice("vector.widening", &widenings)
            .unwrap_or(false),
        dead_time: fields
            .number("vector.dead_time", 0..=MAX_CYCLES)
            .unwrap_or(0),
        gather_penalty: fields
            .number("vector.gather_penalty", 0..=MAX_CYCLES)
            .unwrap_or(0),
        reduction_penalty: fields
            .number("vector.reduction_penalty", 0..=MAX_CYCLES)
            .unwrap_or(0),
        scalar_penalty: fields
            .number("vector.scalar_penalty", 0..=MAX_CYCLES)
            .unwrap_or(2),
    };
    length.and(Some(unit))
}

impl VectorUnit {
    /// Makes it take any instruction's elements in one beat.
    pub fn widen_fully(&mut self) {
        let all = 8 * self.length;
        (self.datapath, self.memory_width, self.scattered) = (all, 2 * all, self.length);
        (self.segment_fields, self.gathers_singly) = (8, false);
    }
}

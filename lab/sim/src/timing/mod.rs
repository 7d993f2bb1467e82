//! Turns executed instructions into cycles. `docs/processors/simulator.md` states the rules.

mod caches;
mod pipeline;
mod predictor;
mod reservations;
mod sbox;
mod stores;
mod vliw;

pub(crate) use pipeline::{Pipeline, Quick};
pub(crate) use vliw::Vliw;

use crate::record::Control;

/// Registers are numbered below this, with the last two numbers set aside.
pub(crate) const REGISTER_NUMBERS: usize = 1024;
/// A source that is always ready.
const NO_SOURCE: u16 = REGISTER_NUMBERS as u16 - 1;
/// A result that nothing reads.
const NO_RESULT: u16 = REGISTER_NUMBERS as u16 - 2;

/// What timing needs to know of an instruction, apart from what changes between executions.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub(crate) address: u64,
    pub(crate) instruction: u32,
    /// Its place in a model's list of costs, where 0 stands for a no-op, which needs no unit.
    plan: u32,
    pub(crate) length: u8,
    /// How many entries it adds to the log of accesses.
    pub(crate) accesses: u8,
    pub(crate) control: Option<Control>,
    /// Runs alone, with nothing older or younger in flight.
    barrier: bool,
    /// Has no access, no barrier and no more registers than the arrays below hold.
    plain: bool,
    sources: [u16; 3],
    /// A source that a store needs only for its data, and not to issue.
    store_data: u16,
    result: u16,
    more: Option<Box<MoreRegisters>>,
}

#[derive(Clone, Debug)]
struct MoreRegisters {
    sources: Vec<u16>,
    results: Vec<u16>,
}

/// The registers and effects of one decoded instruction.
#[derive(Clone, Debug, Default)]
pub(crate) struct Footprint {
    pub(crate) sources: Vec<u16>,
    /// One of `sources`, if the instruction only stores it.
    pub(crate) store_data: Option<u16>,
    pub(crate) results: Vec<u16>,
    pub(crate) accesses: u8,
    pub(crate) control: Option<Control>,
    pub(crate) barrier: bool,
    pub(crate) does_nothing: bool,
}

impl Shape {
    pub(crate) fn new(address: u64, length: u8, instruction: usize, footprint: &Footprint) -> Self {
        let mut early = footprint
            .sources
            .iter()
            .copied()
            .filter(|&s| Some(s) != footprint.store_data);
        let mut results = footprint.results.iter().copied();
        let sources = [(); 3].map(|()| early.next().unwrap_or(NO_SOURCE));
        let result = results.next().unwrap_or(NO_RESULT);
        let more = MoreRegisters {
            sources: early.collect(),
            results: results.collect(),
        };
        let more = (more.sources.len() + more.results.len() > 0).then(|| Box::new(more));
        Shape {
            address,
            instruction: instruction as u32,
            plan: if footprint.does_nothing {
                0
            } else {
                instruction as u32 + 1
            },
            length,
            accesses: footprint.accesses,
            control: footprint.control,
            barrier: footprint.barrier,
            plain: footprint.accesses == 0 && !footprint.barrier && more.is_none(),
            sources,
            store_data: footprint.store_data.unwrap_or(NO_SOURCE),
            result,
            more,
        }
    }
}

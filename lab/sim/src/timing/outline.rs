//! What a timing model is told of a block of code, apart from what changes between executions.

use std::sync::OnceLock;

use cyclesmith_target::Decoded;

use super::pipeline::Prepared;
use crate::record::Control;

/// Registers are numbered below this, with the last two numbers set aside.
pub(crate) const REGISTER_NUMBERS: usize = 1024;
/// A source that is always ready.
pub(super) const NO_SOURCE: u16 = REGISTER_NUMBERS as u16 - 1;
/// A result that nothing reads.
pub(super) const NO_RESULT: u16 = REGISTER_NUMBERS as u16 - 2;

/// A straight run of instructions, of which only the last bundle can jump.
#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// The address of the last instruction.
    pub(crate) last: u64,
    /// These three have an entry for each instruction.
    pub(crate) shapes: Vec<Shape>,
    pub(crate) footprints: Vec<Footprint>,
    pub(super) decoded: Vec<Decoded>,
    /// For each access that the block logs, the place of its instruction.
    pub(crate) access_places: Vec<u16>,
    /// The registers that decide the time of its first instruction, if any do.
    pub(crate) varies_with: Option<[u16; 2]>,
    /// Whether an access can be of another kind from one execution to the next.
    pub(crate) has_varying_accesses: bool,
    /// The pipeline works this out when it first times the block.
    pub(super) prepared: OnceLock<Prepared>,
}

impl Outline {
    pub(crate) fn at(start: u64) -> Self {
        Outline {
            start,
            end: start,
            ..Outline::default()
        }
    }

    /// As much of its first `count` instructions as a scalar model reads, for any such model.
    pub(crate) fn beginning(&self, count: usize) -> Self {
        Outline {
            start: self.start,
            shapes: self.shapes[..count].to_vec(),
            varies_with: self.varies_with,
            has_varying_accesses: self.has_varying_accesses,
            // Listed, so that a new field is not left out unawares.
            end: self.start,
            last: self.start,
            footprints: Vec::new(),
            decoded: Vec::new(),
            access_places: Vec::new(),
            prepared: OnceLock::new(),
        }
    }

    pub(crate) fn push(&mut self, decoded: Decoded, footprint: Footprint) {
        let length = decoded.length as u8;
        self.shapes.push(Shape::new(
            self.end,
            length,
            decoded.instruction,
            &footprint,
        ));
        self.last = self.end;
        self.end += u64::from(length);
        self.footprints.push(footprint);
        self.decoded.push(decoded);
    }
}

/// An instruction's [`Footprint`] in the compact form that the pipeline reads.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub(crate) address: u64,
    pub(crate) instruction: u32,
    /// Its place in a model's list of costs, where 0 stands for a no-op, which needs no unit.
    pub(super) plan: u32,
    pub(crate) length: u8,
    /// How many entries it adds to the log of accesses.
    pub(crate) accesses: u8,
    pub(crate) control: Option<Control>,
    /// Runs alone, with nothing older or younger in flight.
    pub(super) barrier: bool,
    /// Has no access, no barrier and no more registers than the arrays below hold.
    pub(super) plain: bool,
    pub(super) sources: [u16; 3],
    /// A source that a store needs only for its data, and not to issue.
    pub(super) store_data: u16,
    pub(super) result: u16,
    pub(super) more: Option<Box<MoreRegisters>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct MoreRegisters {
    pub(super) sources: Vec<u16>,
    pub(super) results: Vec<u16>,
    /// A coprocessor's state, which the core knows nothing of.
    pub(super) state_read: Vec<u16>,
    pub(super) state_written: Vec<u16>,
    /// Present for a vector instruction: [`Footprint::accrues`].
    pub(super) vector: Option<Vec<u16>>,
}

/// The registers and effects of one decoded instruction.
#[derive(Clone, Debug, Default)]
pub(crate) struct Footprint {
    pub(crate) sources: Vec<u16>,
    /// One of `sources`, if the instruction only stores it.
    pub(crate) store_data: Option<u16>,
    /// Those that the core takes it to read, though it does not.
    pub(crate) awaited: Vec<u16>,
    pub(crate) results: Vec<u16>,
    /// For a coprocessor's instruction, the number from which these are its own state.
    pub(crate) first_state: Option<u16>,
    pub(crate) accesses: u8,
    pub(crate) control: Option<Control>,
    pub(crate) barrier: bool,
    pub(crate) does_nothing: bool,
    pub(crate) is_vector: bool,
    /// The states that a vector instruction may change, which other such instructions need not wait for.
    pub(crate) accrues: Vec<u16>,
}

impl Shape {
    fn new(address: u64, length: u8, instruction: usize, footprint: &Footprint) -> Self {
        let is_state = |number: &u16| footprint.first_state.is_some_and(|first| *number >= first);
        let split = |all: &[u16]| all.iter().copied().partition::<Vec<_>, _>(is_state);
        let (state_read, sources) = split(&footprint.sources);
        let (state_written, results) = split(&footprint.results);
        let mut early = (sources.iter().chain(&footprint.awaited).copied())
            .filter(|&s| Some(s) != footprint.store_data);
        let mut results = results.into_iter();
        let sources = [(); 3].map(|()| early.next().unwrap_or(NO_SOURCE));
        let result = results.next().unwrap_or(NO_RESULT);
        let more = MoreRegisters {
            sources: early.collect(),
            results: results.collect(),
            state_read,
            state_written,
            vector: footprint.is_vector.then(|| footprint.accrues.clone()),
        };
        let more = (more != MoreRegisters::default()).then(|| Box::new(more));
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

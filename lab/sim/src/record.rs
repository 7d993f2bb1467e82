//! What execution tells the timing model, and what both tell an observer.

use std::rc::Rc;

use cyclesmith_lang::isa::vector::{Grouping, Placed};

/// How an instruction uses memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Load,
    Store,
    /// A load from the table with this number, which sees stores only after a sync.
    TableLoad(u8),
    TableSync(u8),
    /// A conditional access that did not happen.
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    pub address: u64,
    pub length: u8,
}

impl Access {
    /// Whether it lies within eight aligned bytes, and so within one line of any cache.
    #[inline(always)]
    pub(crate) fn is_within_word(&self) -> bool {
        self.address % 8 + u64::from(self.length) <= 8
    }
}

/// What a block did that can differ from one execution to the next.
#[derive(Default)]
pub(crate) struct Log {
    pub(crate) accesses: Vec<Access>,
    pub(crate) vectors: Vec<VectorWork>,
}

impl Log {
    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.accesses.clear();
        self.vectors.clear();
    }
}

/// One execution of a vector instruction.
pub(crate) struct VectorWork {
    pub(crate) usage: Rc<VectorUse>,
    pub(crate) elements: u32,
    /// How many it added to the log.
    pub(crate) accesses: usize,
}

/// A vector instruction under one `vtype`.
pub(crate) struct VectorUse {
    pub(crate) operands: Vec<Placed>,
    pub(crate) grouping: Grouping,
    /// The elements in a group.
    pub(crate) group: u32,
    pub(crate) extent: Extent,
    pub(crate) pace: Pace,
    /// To or from memory, for each element.
    pub(crate) bytes_moved: u32,
    pub(crate) is_masked: bool,
    /// Whether the destination's masked elements, and its tail, must keep their values.
    pub(crate) keeps_masked: bool,
    pub(crate) keeps_tail: bool,
}

/// The elements that a vector instruction works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Length,
    Fixed(u32),
    /// The bytes of a mask of `vl` bits.
    MaskBytes,
    First,
}

/// What decides how fast a vector instruction's elements go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    Beats,
    Reduction,
    Serial,
    Gather,
    Contiguous { fields: u32 },
    Scattered,
}

/// How an instruction that can jump does so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Control {
    pub(crate) conditional: bool,
    /// The target comes from a register.
    pub(crate) computed: bool,
    /// Present if the instruction spells it out.
    pub(crate) target: Option<u64>,
    pub(crate) calls: bool,
    pub(crate) returns: bool,
}

/// A register or another piece of state, with the value read from it or written to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterValue {
    /// Numbered through all of the instruction set's register files.
    pub register: u16,
    pub value: u128,
}

/// One executed instruction.
#[derive(Clone, Copy, Debug)]
pub struct Retired<'a> {
    pub address: u64,
    /// The instruction's index in its instruction set.
    pub instruction: usize,
    pub operands: &'a [RegisterValue],
    pub results: &'a [RegisterValue],
    pub accesses: &'a [Access],
    /// Whether it jumped, if it can.
    pub taken: Option<bool>,
}

/// Why an instruction waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// For a register that an earlier instruction computes.
    Operand,
    /// For the data of an earlier store to the same address.
    StoreData,
    /// For the address of an earlier store, which might have been the same.
    Alias,
    /// For a table sync or a system call, or for everything before one.
    Barrier,
    Misprediction,
    /// For a load or a store that the cache turned away, and that was fetched again.
    Replay,
    FetchWidth,
    IssueWidth,
    CommitWidth,
    /// For a unit or a port that others held.
    Unit,
    /// For a vector unit that was still on an earlier instruction's elements.
    VectorUnit,
    /// For room in the vector queue, or for its turn there.
    VectorQueue,
    Window,
    LoadStoreQueue,
    InstructionMiss,
    DataMiss,
}

impl Cause {
    pub fn describe(self) -> &'static str {
        match self {
            Cause::Operand => "operand",
            Cause::StoreData => "data of an earlier store",
            Cause::Alias => "address of an earlier store",
            Cause::Barrier => "barrier",
            Cause::Misprediction => "mispredicted branch",
            Cause::Replay => "replayed load or store",
            Cause::FetchWidth => "fetch width",
            Cause::IssueWidth => "issue width",
            Cause::CommitWidth => "commit width",
            Cause::Unit => "busy unit or port",
            Cause::VectorUnit => "busy vector unit",
            Cause::VectorQueue => "vector queue",
            Cause::Window => "full window",
            Cause::LoadStoreQueue => "full load/store queue",
            Cause::InstructionMiss => "instruction cache or TLB miss",
            Cause::DataMiss => "data cache or TLB miss",
        }
    }
}

/// The earlier instruction that held a stage back, by its place in the order of execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub cause: Cause,
    pub on: u64,
}

/// When one instruction passed each stage, and what decided that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// The instruction's place in the order of execution, from 0.
    pub sequence: u64,
    pub fetch: u64,
    /// When the last of its inputs arrived. For a load this can follow `issue`, which is when it
    /// began to work out its address.
    pub ready: u64,
    pub issue: u64,
    /// The first cycle in which its result can be used.
    pub complete: u64,
    pub commit: u64,
    /// What set `fetch`. Only the first instruction has nothing.
    pub fetch_wait: Option<Wait>,
    /// Cycles by which `fetch` followed the previous instruction's.
    pub fetch_gap: u64,
    /// What set `ready`: the critical predecessor. Nothing, if its inputs were there at dispatch.
    pub input_wait: Option<Wait>,
    /// The producer of a store's data, if that came after its address.
    pub late_data: Option<u64>,
    /// Cycles after `ready` that it lost for want of an issue slot, of a unit, and in misses.
    pub issue_delay: u64,
    pub unit_delay: u64,
    pub miss_delay: u64,
    /// For a vector instruction, the cycles for which it held its unit. It issued into a queue before that.
    pub vector_cycles: u32,
    /// What it waited for to issue, where `input_wait` is what it waited for to start.
    pub entry_wait: Option<Wait>,
}

impl Timing {
    /// Cycles from fetch to the earliest issue: one to decode and rename, one to enter the window.
    pub const FRONT_END: u64 = 2;

    /// When it had both its issue slot and all its inputs. For a load or a store that is later than
    /// `issue` if it had to wait once its address was known.
    pub fn start(&self) -> u64 {
        match self.late_data {
            Some(_) => self.complete - 1,
            None if self.vector_cycles > 0 => self.issue.max(self.ready) + self.unit_delay,
            None => self.issue.max(self.ready),
        }
    }

    pub fn unit_cause(&self) -> Cause {
        if self.vector_cycles > 0 {
            Cause::VectorUnit
        } else {
            Cause::Unit
        }
    }

    /// Every wait of the instruction, in pipeline order, with its length in cycles.
    pub fn stalls(&self) -> impl Iterator<Item = (Cause, u64)> {
        let fetch = self
            .fetch_wait
            .filter(|wait| !matches!(wait.cause, Cause::FetchWidth | Cause::IssueWidth));
        let input = self.ready.saturating_sub(self.fetch + Self::FRONT_END);
        [
            fetch.map(|wait| (wait.cause, self.fetch_gap)),
            self.input_wait.map(|wait| (wait.cause, input)),
            Some((Cause::IssueWidth, self.issue_delay)),
            Some((self.unit_cause(), self.unit_delay)),
            Some((Cause::DataMiss, self.miss_delay)),
            self.late_data
                .map(|_| (Cause::Operand, self.start() - self.issue)),
        ]
        .into_iter()
        .flatten()
        .filter(|&(_, cycles)| cycles > 0)
    }
}

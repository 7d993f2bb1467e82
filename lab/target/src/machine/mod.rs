//! A machine: the widths, units, caches and clock of a core. `docs/processors/machine-files.md` lists the keys.

mod custom;
mod evidence;
mod fields;
mod idle;
mod in_order;
mod layers;
mod memory;
mod overrides;
mod read;
mod units;
mod vector;
mod vliw;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use cyclesmith_lang::isa::InstructionSet;
use cyclesmith_lang::{Diagnostic, Location, Source};

pub use custom::{Attach, Custom};
pub use evidence::Evidence;
pub(crate) use fields::unknown_name;
pub use in_order::{AfterStore, InOrder, MissBlocks, Overwrite};
pub(crate) use layers::{Layer, Origin};
pub use overrides::{MachineFiles, is_run_time_key};
pub use vector::VectorUnit;
pub(crate) use vector::is_vector_unit;
pub use vliw::Vliw;

/// A width, size or count that a machine may leave unlimited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Finite(u32),
    Unlimited,
}

impl Limit {
    pub fn finite(self) -> Option<u32> {
        match self {
            Limit::Finite(value) => Some(value),
            Limit::Unlimited => None,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Finite(value) => value.fmt(f),
            Limit::Unlimited => f.write_str("unlimited"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    OutOfOrder,
    InOrder,
    /// Executes bundles of `issue_width` instructions.
    Vliw,
}

impl Model {
    pub fn name(self) -> &'static str {
        match self {
            Model::OutOfOrder => "out-of-order",
            Model::InOrder => "in-order",
            Model::Vliw => "vliw",
        }
    }
}

/// When a load may read the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadOrdering {
    /// Once the address of every earlier store is known.
    AfterStoreAddresses,
    /// As soon as the stores that it reads from are done.
    Perfect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predictor {
    Perfect,
    /// Fetch always goes on to the next address.
    None,
    Bimodal,
    Gshare,
    /// As gshare, with the history hashed into a few bits.
    Hashed,
}

/// What a counter that has seen no branch predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untrained {
    Taken,
    NotTaken,
    /// Taken if the branch goes backward. The counter then starts from strongly not taken.
    Backward,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branches {
    pub predictor: Predictor,
    pub counters: u32,
    pub counter_bits: u32,
    pub untrained: Untrained,
    pub target_buffer: u32,
    /// Whether that holds every taken branch and jump, in any entry, and not only computed jumps.
    pub buffers_all_targets: bool,
    /// Cycles of fetch lost when a taken branch is foreseen only once it is decoded.
    pub decode_penalty: u32,
    pub return_stack: u32,
    /// How far fetch gets on a mispredicted path, if nothing repairs that stack afterwards.
    pub wrong_path_bytes: u32,
    /// Cycles lost when a branch that issues at once turns out mispredicted.
    pub penalty: u32,
    /// The same for a jump that has no condition.
    pub jump_penalty: u32,
    /// Cycles lost besides, when the right instruction lies across two words of 32 bits.
    pub split_penalty: u32,
}

/// Where a unit's hardware comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Supply {
    Own(Limit),
    /// Each copy of `unit` can start `split` of these operations in place of one of its own.
    Shared {
        unit: String,
        split: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub supply: Supply,
    /// The mnemonics that run here, whatever unit their instruction set names.
    pub takes: Vec<String>,
    /// For the instructions that state none, unless their meaning needs longer.
    pub latency: Option<u32>,
    /// Cycles for which one operation holds the unit; 1 is fully pipelined. With `None`, it holds
    /// the unit until its result is ready.
    pub interval: Option<u32>,
    /// The unit that works out the address before this one accesses memory.
    pub address_unit: Option<String>,
    pub early_out: Option<crate::EarlyOut>,
    /// In order: how many cycles after issue an operand may come. The result is then that late.
    pub late: u32,
    /// In order: the cycles after its issue in which only such a unit can issue.
    pub shadow: u32,
}

impl Unit {
    /// Fully pipelined, with no other key.
    fn plain(supply: Supply) -> Self {
        Unit {
            supply,
            takes: Vec::new(),
            latency: None,
            interval: Some(1),
            address_unit: None,
            early_out: None,
            late: 0,
            shadow: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replacement {
    LeastRecent,
    Random,
    /// An empty way, if the set has one.
    RandomWhenFull,
}

/// A set-associative array: a cache, or a TLB of pages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// Unlimited never misses, and zero always does.
    pub lines: Limit,
    pub ways: u32,
    pub line_bytes: u32,
    pub replacement: Replacement,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tlb {
    pub geometry: Geometry,
    pub penalty: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemorySystem {
    pub l1i: Geometry,
    /// Cycles added to a miss there, to start fetch again.
    pub refetch_penalty: u32,
    pub l1d: Geometry,
    pub next_line_prefetch: bool,
    /// Whether stores pass the first level by, unless it has their line.
    pub write_through: bool,
    /// Cycles added to a miss there that puts out a changed line.
    pub eviction_penalty: u32,
    /// Cycles added to take a line from another core's first level.
    pub transfer_penalty: u32,
    pub l2: Geometry,
    pub l2_latency: u32,
    pub dram_latency: u32,
    pub bus_cycles: u32,
    pub itlb: Tlb,
    pub dtlb: Tlb,
    /// Whether a program's code and constants start in the caches.
    pub preload: bool,
}

/// One-line sector caches that serve table loads in place of the data cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SboxCaches {
    /// Zero sends table loads to the data cache; unlimited never misses.
    pub count: Limit,
    pub ports: Limit,
    pub latency: u32,
    pub sector_bytes: u32,
}

/// A checked machine description.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Machine {
    /// The built-in name, or the path as it was given.
    pub name: String,
    pub description: String,
    pub model: Model,
    /// The instruction set to use when none is named.
    pub isa: String,
    /// What the core can be built with besides.
    pub optional_extensions: String,
    /// The real core that it models, if there is RTL to run.
    pub rtl: Option<String>,
    pub evidence: Evidence,
    pub custom: Custom,
    pub clock_hz: f64,
    /// How much logic fits in a cycle, in the delays of an adder of one word.
    pub logic_per_cycle: f64,
    pub fetch_width: Limit,
    /// Runs of instructions, each ended by a taken branch, that one cycle can fetch.
    pub fetch_blocks: Limit,
    pub issue_width: Limit,
    pub commit_width: Limit,
    pub window: Limit,
    pub load_store_queue: Limit,
    pub load_ordering: LoadOrdering,
    /// Whether the two halves of one product, side by side, issue as one multiply.
    pub fuse_multiplies: bool,
    /// Cycles lost after an instruction that runs alone, while the pipeline fills again.
    pub barrier_penalty: u32,
    pub branch: Branches,
    /// Plain, unless that is the model.
    pub in_order: InOrder,
    pub units: BTreeMap<String, Unit>,
    /// Latencies of single instructions, by mnemonic.
    pub latencies: BTreeMap<String, u32>,
    pub max_latency: Limit,
    pub memory: MemorySystem,
    pub sbox_caches: SboxCaches,
    pub vector: Option<VectorUnit>,
    pub vliw: Vliw,
    /// Other instruction sets that it is studied with, and that its keys may be meant for.
    pub also_runs: Vec<Arc<InstructionSet>>,
    /// The `isa` of each of its files, and its own with `optional_extensions`.
    pub(crate) named_isas: Vec<(String, Location)>,
    pub(crate) native: Arc<OnceLock<crate::native::Native>>,
    origins: BTreeMap<String, Origin>,
    pub(crate) sources: Vec<Arc<Source>>,
}

impl Machine {
    /// Reads a built-in machine or a file, and then applies each `KEY=VALUE` of `overrides`.
    pub fn load(
        name_or_path: impl AsRef<std::ffi::OsStr>,
        overrides: &[String],
    ) -> Result<Machine, Diagnostic> {
        MachineFiles::read(name_or_path.as_ref())?.machine(overrides)
    }

    /// Reads a machine from text, as if it were the file `name`.
    pub fn parse(name: &str, text: &str, overrides: &[String]) -> Result<Machine, Diagnostic> {
        let settings = layers::read(&Source::new(name, text))?;
        read::machine(name, settings.with(overrides)?)
    }

    /// Where `key` got its value.
    pub(crate) fn origin(&self, key: &str) -> Option<&Origin> {
        self.origins.get(key)
    }

    pub(crate) fn origins_under(&self, prefix: &str) -> impl Iterator<Item = &Origin> {
        let own = self
            .origins
            .iter()
            .filter(move |(key, _)| key.starts_with(prefix));
        own.map(|(_, origin)| origin)
    }
}

#[cfg(test)]
mod tests;

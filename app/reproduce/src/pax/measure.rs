//! The runs behind the figures for ciphers and hashes.

use std::collections::{BTreeMap, BTreeSet};

use cyclesmith_lang::kernel::{Op, RegionKind};

use cyclesmith_study::Error;
use cyclesmith_study::explain::{self, Class};
use cyclesmith_study::sim::{self, Build, Job, Subject};

/// Whole blocks of every algorithm, and whole laps of RC4's table.
const BYTES: u64 = 1024;

pub(super) const WORD_SIZES: [u32; 3] = [32, 64, 128];

/// The paper's name, ours, and the bytes in a block.
pub(super) type Algorithm = (&'static str, &'static str, u64);

pub(super) const AES: Algorithm = ("AES", "aes-128-ecb", 16);
pub(super) const RC4: Algorithm = ("RC4", "rc4", 1);

pub(super) static CIPHERS: [Algorithm; 11] = [
    AES,
    ("DES", "des-ecb", 8),
    ("3DES", "des-ede-ecb", 8),
    RC4,
    ("RC5", "rc5-ecb", 8),
    ("RC6", "rc6-ecb", 16),
    ("IDEA", "idea-ecb", 8),
    ("Blowfish", "bf-ecb", 8),
    ("MARS", "mars-ecb", 16),
    ("Twofish", "twofish-ecb", 16),
    ("Serpent", "serpent-ecb", 16),
];

pub(super) static HASHES: [Algorithm; 5] = [
    ("SHA-1", "sha1", 64),
    ("SHA-256", "sha256", 64),
    ("SHA-384", "sha384", 128),
    ("SHA-512", "sha512", 128),
    ("MD5", "md5", 64),
];

/// The rows of Tables 3 and 5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    Add,
    Logic,
    Lookup,
    IntegerMultiply,
    BinaryMultiply,
    Shift,
    FixedRotate,
    VariableRotate,
    Permutation,
}

impl Operation {
    pub(super) const NAMES: [(Self, &'static str); 9] = [
        (Self::Add, "add"),
        (Self::Logic, "logic"),
        (Self::Lookup, "lookup"),
        (Self::IntegerMultiply, "integer multiply"),
        (Self::BinaryMultiply, "binary multiply"),
        (Self::Shift, "shift"),
        (Self::FixedRotate, "fixed rotate"),
        (Self::VariableRotate, "variable rotate"),
        (Self::Permutation, "permutation"),
    ];

    /// The compiler's class, split further by the PAX instruction that serves it.
    fn of(class: Class, text: &str) -> Option<Self> {
        let is = |names: &[&str]| names.iter().any(|name| text.starts_with(name));
        Some(match class {
            Class::Arithmetic => Self::Add,
            Class::Logic if is(&["sll", "srl", "sra", "shrp", "extract"]) => Self::Shift,
            Class::Logic => Self::Logic,
            Class::Substitution => Self::Lookup,
            Class::Multiply if is(&["bfmul"]) => Self::BinaryMultiply,
            Class::Multiply => Self::IntegerMultiply,
            Class::Rotate if is(&["rol.", "ror."]) => Self::VariableRotate,
            Class::Rotate => Self::FixedRotate,
            Class::Permutation => Self::Permutation,
            Class::LoadStore | Class::Move | Class::Branch => return None,
        })
    }
}

/// What one more block adds.
#[derive(Default)]
pub(super) struct Block {
    pub(super) cycles: f64,
    /// The cycles of instructions that work on the key or the message, with their stalls.
    pub(super) operations: BTreeMap<Operation, f64>,
    pub(super) table_reads: f64,
    pub(super) on_chip_writes: f64,
}

pub(super) struct Measured {
    pub(super) name: &'static str,
    /// On plain `pax32`.
    pub(super) baseline: Block,
    /// The name, entries and bits an entry of each array that a secret indexes there.
    pub(super) tables: Vec<(String, usize, u32)>,
    /// Cycles a block at each of [`WORD_SIZES`], if it has tables.
    pub(super) with_ptlu: Option<[f64; 3]>,
}

impl Measured {
    /// The four columns of Table 11: the baseline, and then each word size with `ptlu`.
    pub(super) fn cycles_per_block(&self) -> [f64; 4] {
        let [narrow, middle, wide] = self.with_ptlu.unwrap_or([f64::NAN; 3]);
        [self.baseline.cycles, narrow, middle, wide]
    }
}

pub(super) fn build(
    (_, kernel, _): Algorithm,
    machine: &str,
    isa: &str,
    settings: &[String],
) -> Result<Build, Error> {
    Build::new(
        &Subject::find(kernel)?,
        &sim::target(machine, Some(isa), settings)?,
    )
}

/// A shorter message and a longer, each with its weight in the cost of one more block.
fn jobs(build: &Build, block_bytes: u64) -> Result<[(Job, f64); 2], Error> {
    let job = |bytes| Job::standard(&build.kernel, bytes, false);
    let weight = block_bytes as f64 / BYTES as f64;
    Ok([(job(BYTES)?, -weight), (job(2 * BYTES)?, weight)])
}

pub(super) fn cycles_per_block(build: &Build, block_bytes: u64) -> Result<f64, Error> {
    let weighted = |(job, weight): &(Job, f64)| Ok(weight * build.run(job)?.message.cycles as f64);
    jobs(build, block_bytes)?.iter().map(weighted).sum()
}

pub(super) fn profile_block(build: &Build, block_bytes: u64) -> Result<Block, Error> {
    let mut block = Block::default();
    for (job, weight) in jobs(build, block_bytes)? {
        let profile = explain::profile(build, &job)?;
        for (before, this) in profile.trace.iter().zip(profile.trace.iter().skip(1)) {
            let site = &profile.sites.all[this.site];
            let cycles = weight * (this.timing.issue - before.timing.issue) as f64;
            block.cycles += cycles;
            let on_data = build.compiled.instructions[this.site].secret;
            if let Some(operation) = Operation::of(site.class, &site.text).filter(|_| on_data) {
                *block.operations.entry(operation).or_default() += cycles;
            }
            if site.class == Class::Substitution && site.text.starts_with("load") {
                block.table_reads += weight;
            } else if site.text.starts_with("ptw") {
                block.on_chip_writes += weight;
            }
        }
    }
    block.operations.retain(|_, cycles| *cycles > 0.0);
    Ok(block)
}

fn tables(build: &Build) -> Vec<(String, usize, u32)> {
    let program = &build.kernel.program;
    let entry = program.entry("encrypt").into_iter();
    let indexed = entry.flat_map(|entry| {
        entry.nodes.iter().filter_map(|node| match node.op {
            Op::Load(access) => entry.node(access.index?).secret.then_some(access.region),
            _ => None,
        })
    });
    let regions = BTreeSet::from_iter(indexed)
        .into_iter()
        .map(|region| &program.regions[region]);
    let described = regions.filter_map(|region| match &region.kind {
        RegionKind::Constant(words) | RegionKind::State(words) => {
            Some((region.name.clone(), words.len(), region.width))
        }
        _ => None,
    });
    described.collect()
}

pub(super) fn measure(&algorithm: &Algorithm) -> Result<Measured, Error> {
    let (name, _, block_bytes) = algorithm;
    let plain = build(algorithm, "pax", "pax32", &[])?;
    let tables = tables(&plain);
    let mut with_ptlu = (!tables.is_empty()).then_some([0.0; 3]);
    for (cycles, bits) in with_ptlu.iter_mut().flatten().zip(WORD_SIZES) {
        let extended = build(algorithm, "pax", &format!("pax{bits}+ptlu"), &[])?;
        *cycles = cycles_per_block(&extended, block_bytes)?;
    }
    Ok(Measured {
        name,
        baseline: profile_block(&plain, block_bytes)?,
        tables,
        with_ptlu,
    })
}

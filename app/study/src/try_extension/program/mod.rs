//! An unmodified RISC-V program, rewritten for an extension and checked against the original.

mod files;
mod runs;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::sync::Mutex;

pub use cyclesmith_compiler::Listing;
use cyclesmith_compiler::{Image, Lifted, Patches, Profile, Rewritten};
use cyclesmith_sim::{Simulator, Tally};
use cyclesmith_target::{Architecture, Extension, Target};

pub use self::runs::Cost;
use self::runs::{Run, Runner};
use crate::Error;
use crate::run::Program;
use crate::sim::RealCore;
use crate::sort::sorted_by;

/// A program that has run once, and can now be tried with any number of extensions.
pub struct ProgramTrial<'a> {
    runner: Runner<'a>,
    original: Run,
    lifted: Lifted,
    lines: BTreeMap<u64, (String, u32)>,
    /// The cost of each version with no extension that has been run.
    plain: Mutex<BTreeMap<Patches, Cost>>,
}

/// What an extension does for a program.
pub struct Gain {
    /// The faster of the original, and the same blocks rewritten with no extension.
    pub before: Cost,
    /// The same as `before` if the extension is not used.
    pub after: Cost,
    /// Its instructions that ran, the busiest first.
    pub uses: Vec<Uses>,
    /// The block in which they ran most often.
    pub hottest: Option<Listing>,
    /// The cost of a version that used it and was no faster.
    pub rejected: Option<Cost>,
    /// The blocks for which an instruction was selected, but that then lacked the registers or the room.
    pub unfitted: usize,
    /// How much shorter the code has become.
    pub bytes_saved: u64,
    /// The code that gave `before` and `after`.
    patches: [Patches; 2],
}

/// Where one instruction is used.
pub struct Uses {
    /// Its place in the instruction set.
    pub instruction: usize,
    /// How often it ran in the part that is measured.
    pub count: u64,
    /// The places in the code that have it.
    pub sites: usize,
    /// How often it ran at each line.
    pub lines: BTreeMap<Line, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Line {
    Source {
        file: String,
        line: u32,
    },
    /// Where there is no debug information. With no symbol either, the offset is the address.
    Code {
        symbol: Option<String>,
        offset: u64,
    },
}

impl std::fmt::Display for Line {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Source { file, line } => write!(formatter, "{file}:{line}"),
            Self::Code {
                symbol: None,
                offset,
            } => write!(formatter, "{offset:#x}"),
            Self::Code {
                symbol: Some(symbol),
                offset,
            } => write!(formatter, "{symbol}+{offset:#x}"),
        }
    }
}

impl Gain {
    /// Of the functions that are measured.
    pub fn speedup(&self) -> f64 {
        self.before.cycles as f64 / self.after.cycles as f64
    }

    pub fn program_speedup(&self) -> f64 {
        self.before.program_cycles as f64 / self.after.program_cycles as f64
    }
}

impl<'a> ProgramTrial<'a> {
    /// Runs the program, with `input` as its standard input. What it may write, it writes to copies.
    pub fn new(program: Program<'a>, input: &'a [u8]) -> Result<Self, Error> {
        let (name, file) = (program.invocation.name, program.invocation.file);
        let parsed = cyclesmith_sim::Program::parse(file)
            .map_err(|error| Error::Failed(format!("{name} {error}")))?;
        if parsed.abi.architecture != Architecture::RiscV {
            return Err(Error::Usage(format!(
                "{name} is for `{}`, and only RISC-V programs can be rewritten",
                parsed.abi.usual_base
            )));
        }
        let runner = Runner::new(program, &parsed, input)?;
        let base = &runner.program.target;
        let mut tally = Tally::new(base);
        let mut original = runner.run(file, Simulator::timed(base)?, &mut tally)?;
        let status = original.status;
        (original.warnings)
            .extend((status != 0).then(|| format!("the program exited with status {status}")));
        if original.cost.instructions == 0 {
            return Err(Error::Failed(original.warnings.join("; ")));
        }
        let (counts, jumps) = (&tally.counts(), &tally.jumps());
        original
            .warnings
            .extend(runner.program.function_warnings(counts));
        let segments = runner.segments.iter();
        let image = Image {
            segments: segments
                .map(|(address, place)| (*address, &file[place.clone()]))
                .collect(),
            functions: (parsed.symbols.iter())
                .map(|symbol| symbol.address..symbol.address.saturating_add(symbol.bytes))
                .collect(),
        };
        let lifted = Lifted::new(&image, &Profile { counts, jumps }, base)?;
        Ok(Self {
            lines: parsed.lines(&Vec::from_iter(lifted.addresses())),
            lifted,
            original,
            runner,
            plain: Mutex::default(),
        })
    }

    pub fn name(&self) -> &str {
        self.runner.program.invocation.name
    }

    /// Those that are measured, unless it is the whole program.
    pub fn functions(&self) -> Option<&str> {
        self.runner.program.invocation.function
    }

    /// What the program runs on with no extension.
    pub fn base(&self) -> &Target {
        &self.runner.program.target
    }

    /// Lays `EXTENSION+...` over that.
    pub fn extension(&self, parts: &OsStr) -> Result<Extension, Error> {
        let over = self.runner.program.isa();
        Ok(Extension::load(
            parts,
            over.as_deref(),
            Some(self.base().machine()),
        )?)
    }

    pub fn lifted(&self) -> &Lifted {
        &self.lifted
    }

    pub fn original(&self) -> Cost {
        self.original.cost
    }

    /// How much the program read, and the size of the code that is measured.
    pub(super) fn sizes(&self) -> (u64, u64) {
        (self.original.bytes_read, self.original.code_bytes)
    }

    /// Those that `run` would give, and any about the functions.
    pub fn warnings(&self) -> &[String] {
        &self.original.warnings
    }

    /// Where an instruction of a hot block comes from.
    pub fn line(&self, address: u64) -> Line {
        match self.lines.get(&address).cloned() {
            Some((file, line)) => Line::Source { file, line },
            None => {
                let (symbol, offset) = self.runner.program.symbol_at(address);
                let symbol = symbol.map(str::to_owned);
                Line::Code { symbol, offset }
            }
        }
    }

    /// `whole` has the instructions of [`Self::base`], and from number `first` an extension's.
    ///
    /// # Errors
    /// [`Error::Mismatch`] if the rewritten program does anything else than the original.
    pub fn with(&self, whole: &Target, first: usize) -> Result<Gain, Error> {
        let rewritten = self.lifted.rewrite(whole, first)?;
        let mut gain = Gain {
            before: self.original(),
            after: self.original(),
            uses: Vec::new(),
            hottest: None,
            rejected: None,
            unfitted: rewritten.unfitted,
            bytes_saved: 0,
            patches: Default::default(),
        };
        if rewritten.patches.is_empty() {
            return Ok(gain);
        }
        let after =
            (self.runner).check(&rewritten.patches, Simulator::timed(whole)?, &self.original)?;
        let plain = self.plain(&rewritten.plain_patches)?;
        let before = Cost {
            program_cycles: plain.program_cycles.min(gain.before.program_cycles),
            ..std::cmp::min_by_key(gain.before, plain, |cost| cost.cycles)
        };
        if after.cycles >= before.cycles || after.program_cycles > before.program_cycles {
            gain.rejected = Some(after);
            return Ok(gain);
        }
        Ok(Gain {
            before,
            after,
            uses: self.uses(&rewritten),
            hottest: rewritten.hottest,
            bytes_saved: rewritten.bytes_saved,
            patches: [rewritten.plain_patches, rewritten.patches],
            ..gain
        })
    }

    /// The file of the program that gave a gain's cost `after`.
    pub fn rewritten(&self, gain: &Gain) -> Vec<u8> {
        self.runner.patched(&gain.patches[1])
    }

    /// The RTL's cycles before and after, on a core that has the extension.
    pub fn on_core(
        &self,
        core: &RealCore,
        whole: &Target,
        gain: &Gain,
    ) -> Result<(u64, u64), Error> {
        let cycles = |patches: &Patches| {
            let run = |simulator: Simulator| self.runner.check(patches, simulator, &self.original);
            match core.beside(whole, run)? {
                (cost, None) => Ok(cost.rtl_cycles),
                (_, Some(stand_in)) => Err(Error::Usage(format!(
                    "the RTL of `{}` traps on {}, so its cycles for {} would leave that out: build the program \
                     for the core's own instructions, or leave out `--rtl`",
                    whole.machine().name,
                    stand_in.first,
                    self.name()
                ))),
            }
        };
        let ([plain, extended], original) = (&gain.patches, cycles(&Patches::new())?);
        if extended.is_empty() {
            return Ok((original, original));
        }
        let (plain, after) = crate::parallel::both(|| cycles(plain), || cycles(extended))?;
        Ok((original.min(plain), after))
    }

    fn plain(&self, patches: &Patches) -> Result<Cost, Error> {
        let known = || self.plain.lock().expect("nothing panics with the lock");
        if let Some(&cost) = known().get(patches) {
            return Ok(cost);
        }
        let cost = (self.runner).check(patches, Simulator::timed(self.base())?, &self.original)?;
        known().insert(patches.clone(), cost);
        Ok(cost)
    }

    fn uses(&self, rewritten: &Rewritten) -> Vec<Uses> {
        let mut all = BTreeMap::new();
        for each in &rewritten.uses {
            let uses = all.entry(each.instruction).or_insert(Uses {
                instruction: each.instruction,
                count: 0,
                sites: 0,
                lines: BTreeMap::new(),
            });
            uses.count += each.count;
            uses.sites += 1;
            *uses.lines.entry(self.line(each.address)).or_default() += each.count;
        }
        sorted_by(all.into_values().collect(), |a, b| b.count.cmp(&a.count))
    }
}

//! Rewrites the hot blocks of a linked RISC-V program for an extension.
//! `docs/processors/programs.md` describes how.

mod alignment;
mod analysis;
mod block;
mod code;
mod constants;
mod functions;
mod idioms;
mod layout;
mod lift;
mod liveness;
mod meaning;
mod order;
mod registers;
mod sequence;
mod stack;
mod step;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Mutex;

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::{Architecture, Target};
use rustc_hash::FxHashMap;

use crate::output::dataflow::{Dataflow, export};
use crate::passes::select::select_for_program;
use analysis::Analysis;
use block::{Recompiler, Repertoire, Version};
pub use code::{Image, Profile};
use idioms::Whole;
pub use layout::Patches;
use layout::{Replacements, lay_out};

/// A block that does not fit is tried in two parts, if it has this many instructions.
const LEAST_TO_SPLIT: usize = 8;

/// A program's hot blocks, ready to be compiled again for any number of extensions.
pub struct Lifted {
    program: Analysis,
    base: Repertoire,
    /// The best code for each block with no extension, once it has been asked for.
    plain: Mutex<FxHashMap<Range<usize>, Option<Version>>>,
}

/// A program whose blocks use an extension wherever that looks faster.
#[derive(Default)]
pub struct Rewritten {
    /// Empty if no block uses it.
    pub patches: Patches,
    /// The same blocks, compiled again with no extension.
    pub plain_patches: Patches,
    /// Each place where one of its instructions is used.
    pub uses: Vec<Use>,
    /// The block in which they run most often.
    pub hottest: Option<Listing>,
    /// The blocks for which one was selected, but that then lacked the registers or the room.
    pub unfitted: usize,
    /// How much shorter the blocks have become.
    pub bytes_saved: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// Its place in the instruction set.
    pub instruction: usize,
    /// The address in the original of the last instruction that it stands for.
    pub address: u64,
    /// How often it runs in the part that is measured.
    pub count: u64,
}

/// A block's assembly.
#[derive(Clone, Debug)]
pub struct Listing {
    /// Where the original has it.
    pub address: u64,
    pub count: u64,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl Lifted {
    /// `base` is what the program ran on.
    ///
    /// # Errors
    /// If that is not RISC-V.
    pub fn new(
        image: &Image<'_>,
        profile: &Profile<'_>,
        base: &Target,
    ) -> Result<Self, Diagnostic> {
        let abi = base
            .descriptor()
            .abi
            .filter(|abi| abi.architecture == Architecture::RiscV);
        let abi = abi.ok_or_else(|| {
            Diagnostic::new(format!(
                "only RISC-V programs can be rewritten, and this is for `{}`",
                base.isa_name()
            ))
        })?;
        Ok(Self {
            program: Analysis::new(base, abi, image, profile),
            base: Repertoire::new(base, base.isa().instructions.len()),
            plain: Mutex::default(),
        })
    }

    /// The address of each instruction in a hot block.
    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        let places = self.program.hot.iter().flat_map(Range::clone);
        places.map(|place| self.program.code.steps[place].address)
    }

    /// What the hot blocks compute, with each rotate and byte swap as one step.
    pub fn dataflow(&self) -> Dataflow {
        let (program, mut flow) = (&self.program, Dataflow::default());
        let means = (&program.base, &self.base.patterns, &self.base.abilities);
        for block in &program.hot {
            let (mut function, _) = lift::lift(program, block, true);
            idioms::recover(&mut function, Whole::All);
            // A block that can't be selected can't be rewritten either.
            if let Ok(selection) = select_for_program(function, means, &|_| 1.0) {
                export(
                    &selection,
                    &program.base,
                    &[program.count(block)],
                    &mut flow,
                );
            }
        }
        flow
    }

    /// `whole` has the base's instructions, and from number `first` the extension's.
    ///
    /// # Errors
    /// If it does not start with the base's.
    pub fn rewrite(&self, whole: &Target, first: usize) -> Result<Rewritten, Diagnostic> {
        let program = &self.program;
        self.check_extends(whole, first)?;
        let repertoire = Repertoire::new(whole, first);
        let mut extended = Recompiler::new(program, whole, &repertoire)?;
        let mut base = Recompiler::new(program, &program.base, &self.base)?;
        let (mut pending, mut chosen, mut unfitted) = (program.hot.clone(), Vec::new(), 0);
        // A short instruction may come in only when the code is compressed.
        let is_short = |index| whole.length(index) < whole.length(0);
        let least = if (first..whole.isa().instructions.len()).any(is_short) {
            0
        } else {
            first
        };
        while let Some(block) = pending.pop() {
            let attempt = extended.attempt(&block, least);
            let using = attempt
                .versions
                .into_iter()
                .filter(|version| version.uses(first));
            match using.min_by_key(|version| version.cost) {
                Some(version) => {
                    let plain = self.plain(&block, &mut base);
                    let gains = plain.filter(|plain| version.cost < plain.cost);
                    chosen.extend(gains.map(|plain| (block, [version, plain])));
                }
                None if attempt.latest < first && !attempt.has_failed => {}
                None if block.len() >= LEAST_TO_SPLIT => pending.extend(self.halves(&block)),
                None => unfitted += usize::from(attempt.latest >= first),
            }
        }
        let replacements = |which: usize| {
            Replacements::from_iter(
                (chosen.iter())
                    .map(|(block, versions)| (block.start, (block.clone(), &versions[which]))),
            )
        };
        let uses = |(block, version): &(Range<usize>, &Version)| {
            let new = version.code.iter().filter(|each| each.index >= first);
            Vec::from_iter(new.map(|each| Use {
                instruction: each.index,
                address: each.origin,
                count: program.count(block),
            }))
        };
        let new = replacements(0);
        let hottest = new
            .values()
            .max_by_key(|each| uses(each).len() as u64 * program.count(&each.0));
        Ok(Rewritten {
            patches: lay_out(program, &new, &mut extended),
            plain_patches: lay_out(program, &replacements(1), &mut base),
            uses: new.values().flat_map(uses).collect(),
            hottest: hottest.map(|(block, version)| self.listing(whole, block, version)),
            unfitted,
            bytes_saved: new
                .values()
                .map(|(block, version)| {
                    let addresses = program.addresses(block);
                    addresses.end - addresses.start - version.bytes(whole)
                })
                .sum(),
        })
    }

    fn check_extends(&self, whole: &Target, first: usize) -> Result<(), Diagnostic> {
        let base = &self.program.base;
        let (own, all) = (&base.isa().instructions, &whole.isa().instructions);
        if first == own.len()
            && first <= all.len()
            && own.iter().zip(all).all(|(a, b)| a.encoding == b.encoding)
        {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
            "the program runs on `{}`, and `{}` is not that with an extension",
            base.isa_name(),
            whole.isa_name()
        ))
        .help("name the extension alone, and give the rest to `--isa`"))
    }

    fn plain(&self, block: &Range<usize>, base: &mut Recompiler<'_>) -> Option<Version> {
        let known = || self.plain.lock().expect("nothing panics with the lock");
        let found = known().get(block).cloned();
        found.unwrap_or_else(|| {
            let versions = base
                .unselected(block)
                .into_iter()
                .chain(base.attempt(block, 0).versions);
            let best = versions.min_by_key(|version| version.cost);
            known().insert(block.clone(), best.clone());
            best
        })
    }

    /// It is cut near the middle, where the fewest registers are live.
    fn halves(&self, block: &Range<usize>) -> [Range<usize>; 2] {
        let third = block.len() / 3;
        let live = |&cut: &usize| self.program.liveness.live(cut - 1).count_ones();
        let cut = (block.start + third..block.end - third).min_by_key(live);
        let cut = cut.expect("a block that is split has a middle");
        [block.start..cut, cut..block.end]
    }

    fn listing(&self, whole: &Target, block: &Range<usize>, version: &Version) -> Listing {
        let steps = &self.program.code.steps[block.clone()];
        Listing {
            address: steps[0].address,
            count: self.program.count(block),
            before: Vec::from_iter(
                (steps.iter()).map(|step| whole.format(step.index, &step.fields, step.address)),
            ),
            after: Vec::from_iter(
                (version.code.iter())
                    .map(|each| whole.format(each.index, &each.fields, each.origin)),
            ),
        }
    }
}

//! The back end for any instruction set, which chooses instructions by their meaning.

use std::collections::BTreeSet;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Entry, Length, Program};
use cyclesmith_target::{Convention, Target};

use super::interface::{BackEnd, unsupported};
use super::link::link;
use crate::capabilities::abilities::Abilities;
use crate::capabilities::doubt::{Restraint, is_doubtful};
use crate::capabilities::expand::ModularProducts;
use crate::capabilities::patterns::Patterns;
use crate::capabilities::probe;
use crate::capabilities::toolkit::Toolkit;
use crate::inspect::{Inspector, Pass, Stop};
use crate::ir::code::CachedRegions;
use crate::ir::function::Function;
use crate::ir::layout::Layout;
use crate::ir::registers;
use crate::output::compiled::Compiled;
use crate::passes::allocate::allocate;
use crate::passes::allocate::calls::Frames;
use crate::passes::fuse::{Means, fuse};
use crate::passes::permutations::permutations;
use crate::passes::place::place;
use crate::passes::reassociate::reassociate;
use crate::passes::schedule::schedule;
use crate::passes::select::select;
use crate::passes::synchronise::synchronise;

pub(crate) struct General<'a> {
    target: &'a Target,
    convention: &'a Convention,
    patterns: Patterns,
    abilities: Abilities,
}

impl BackEnd for General<'_> {
    fn generate<'p>(
        &self,
        code: Vec<Function>,
        mut layout: Layout<'p>,
        passes: &Inspector<'_, 'p>,
    ) -> Result<Compiled, Stop> {
        let Self {
            target,
            convention,
            patterns,
            abilities,
        } = self;
        let mut toolkit = Toolkit::new(target, patterns, convention)?;
        let mut cached = CachedRegions::new();

        let code = passes.run(Pass::Permutations, code, |_, function| {
            Ok(permutations(function, patterns))
        })?;
        let code = passes.run(Pass::Fuse, code, |_, function| {
            Ok(fuse(function, self.means()))
        })?;
        let code = passes.run(Pass::Reassociate, code, |_, function| {
            Ok(reassociate(function, abilities))
        })?;
        let code = passes.run(Pass::Select, code, |_, function| {
            select(function, target, patterns, abilities)
                .map_err(|node| unsupported(passes.program, target, &node))
        })?;
        let code = passes.run(Pass::Place, code, |_, selection| {
            place(selection, &mut toolkit, &mut layout, &mut cached)
        })?;
        let code = passes.run(Pass::Synchronise, code, |unit, routine| {
            synchronise(routine, unit, &cached, &toolkit)
        })?;
        let code = passes.run(Pass::Schedule, code, |_, routine| {
            Ok(schedule(routine, target, convention.allocatable.len()))
        })?;
        let mut frames = Frames::default();
        let code = passes.run(Pass::Allocate, code, |unit, routine| {
            let (chunks, frame) = allocate(&routine, &frames, &mut toolkit, &mut layout)?;
            frames.extend(unit.routine.zip(Some(frame)));
            Ok(chunks)
        })?;
        let mut compiled = link(passes.program, passes.units, code, &toolkit, &mut layout)?;
        compiled.doubtful = self.doubtful(passes.program, &compiled);
        Ok(compiled)
    }

    fn passes(&self) -> &'static [Pass] {
        use Pass::*;
        &[
            Permutations,
            Fuse,
            Reassociate,
            Select,
            Place,
            Synchronise,
            Schedule,
            Allocate,
        ]
    }

    fn entries<'p>(&self, program: &'p Program) -> Result<Vec<&'p Entry>, Diagnostic> {
        let checked = |entry| self.check_arguments(program, entry).map(|()| entry);
        program.entries.iter().map(checked).collect()
    }

    fn abilities(&self) -> &Abilities {
        &self.abilities
    }
}

impl<'a> General<'a> {
    pub(crate) fn new(
        target: &'a Target,
        restraint: &Restraint,
        products: &mut ModularProducts,
    ) -> Result<Self, Diagnostic> {
        let convention = registers::convention(target)?;
        let mut patterns = Patterns::new(target, &restraint.unused, products);
        patterns.is_cautious = restraint.is_cautious;
        Ok(Self {
            target,
            convention,
            abilities: probe::abilities(&patterns, target),
            patterns,
        })
    }

    pub(crate) fn means(&self) -> Means<'_> {
        Means {
            target: self.target,
            patterns: &self.patterns,
            abilities: &self.abilities,
        }
    }

    /// The extensions' instructions that were chosen for `compiled` or chose its variant, and may have made it slower.
    fn doubtful(&self, program: &Program, compiled: &Compiled) -> Vec<usize> {
        let isa = self.target.isa();
        let used = BTreeSet::from_iter(
            compiled
                .instructions
                .iter()
                .map(|placed| placed.instruction),
        );
        let is_optional = |&index: &usize| {
            isa.instructions[index].extension != isa.base
                && program.instructions.iter().all(|named| named.0 != index)
        };
        let is_doubtful =
            |&index: &usize| is_doubtful(self.target, &self.patterns, &self.abilities, index);
        let doubtful = used
            .into_iter()
            .filter(is_doubtful)
            .chain(program.variant_causes.iter().copied());
        Vec::from_iter(BTreeSet::from_iter(doubtful.filter(is_optional)))
    }

    fn check_arguments(&self, program: &Program, entry: &Entry) -> Result<(), Diagnostic> {
        let lengths = (entry.parameters.iter())
            .filter(|parameter| matches!(parameter.length, Length::Range { .. }));
        let needed = entry.parameters.len() + lengths.count();
        let available = self.convention.arguments.len();
        if needed <= available {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
        "the parameters of `{}` need {needed} registers, and the target has {available} for them",
        entry.name
    ))
    .at(program.origin(entry.origin).location.clone())
    .help("join some of them into one array"))
    }
}

//! Keeps an instruction only if the kernel is no slower for it.
//!
//! Whether it pays depends on what waits for it and on the registers left, which only a run can tell.

use std::sync::Arc;

use cyclesmith_compiler::{Compiled, Restraint};
use cyclesmith_target::Target;

use super::builder::{Builder, Recipe};
use super::job::operations;
use super::{Job, Kernel, Message, Request};
use crate::Error;

/// Long enough that the loop outweighs what comes before and after it.
const MESSAGE_BYTES: u64 = 2048;
/// With more doubtful instructions than this, the others stay or go together.
const MOST_TRIED_ALONE: usize = 6;

enum Change {
    /// The kernel as it is without the instructions, which may still have sites.
    Variant,
    Caution,
    Drop(usize),
}

/// A recipe, with each trial's cycles.
type Entrant = (Recipe, Vec<u64>);

struct Race<'a> {
    builder: &'a Builder,
    target: &'a Target,
    /// Recipes often come to the same code.
    timed: Vec<(Arc<Compiled>, Vec<u64>)>,
}

impl Race<'_> {
    /// `None` if it can't be compiled or run. A job that fails here is reported when a user runs it.
    fn enter(&mut self, mut recipe: Recipe) -> Option<Entrant> {
        let (builder, unused) = (self.builder, &recipe.restraint.unused);
        let variant = builder.variant(&recipe.hidden, self.target).ok()?;
        if variant.depends_on(unused) {
            recipe.hidden.clone_from(unused);
        }
        let built = builder.follow(&recipe, self.target).ok()?;
        let compiled = &built.build.compiled;
        let mut earlier = self.timed.iter();
        if let Some((_, cycles)) = earlier.find(|(other, _)| other.runs_as(compiled)) {
            return Some((recipe, cycles.clone()));
        }
        let jobs = builder
            .kernel
            .trials
            .get_or_init(|| trials(&builder.kernel));
        let run = |job: &Job| built.run(&format!("trial of {}", job.operation), job).ok();
        let cycles = jobs.iter().map(|job| Some(run(job)?.message.cycles));
        let cycles: Vec<u64> = cycles.collect::<Option<_>>()?;
        self.timed.push((compiled.clone(), cycles.clone()));
        Some((recipe, cycles))
    }
}

impl Builder {
    /// The fastest of the usual build and those that make less use of its doubtful instructions,
    /// among those in which no operation is slower than without them all.
    pub(super) fn fastest(&self, target: &Target) -> Result<Recipe, Error> {
        let usual = Recipe::default();
        let doubtful = self.follow(&usual, target)?.build.compiled.doubtful.clone();
        if doubtful.is_empty() {
            return Ok(usual);
        }
        let mut race = Race {
            builder: self,
            target,
            timed: Vec::new(),
        };
        let without_any = Recipe {
            hidden: Vec::new(),
            restraint: Restraint {
                unused: doubtful.clone(),
                is_cautious: false,
            },
        };
        let Some((plain, limits)) = race.enter(without_any) else {
            return Ok(usual);
        };
        let Some(mut best) = race.enter(usual) else {
            return Ok(Recipe::default());
        };
        let score = |cycles: &[u64]| {
            let loses = cycles.iter().zip(&limits).any(|(own, limit)| own > limit);
            let product = cycles.iter().map(|&each| each as f64).product::<f64>();
            (loses, product)
        };
        let causes = &self.kernel.program.variant_causes;
        let mut changes = Vec::from_iter((!causes.is_empty()).then_some(Change::Variant));
        changes.push(Change::Caution);
        if doubtful.len() > 1 {
            let alone = doubtful.iter().take(MOST_TRIED_ALONE);
            changes.extend(alone.copied().map(Change::Drop));
        }
        for change in changes {
            let mut recipe = best.0.clone();
            match change {
                Change::Variant => recipe.hidden.clone_from(causes),
                Change::Caution => recipe.restraint.is_cautious = true,
                Change::Drop(instruction) => recipe.restraint.unused.push(instruction),
            }
            let other = race.enter(recipe);
            best = (other.filter(|other| score(&other.1) < score(&best.1))).unwrap_or(best);
        }
        Ok(match score(&limits) < score(&best.1) {
            true => plain,
            false => best.0,
        })
    }
}

/// A job for each operation on messages, or for the first on numbers, which take longer.
fn trials(kernel: &Kernel) -> Vec<Job> {
    let job = |operation| {
        let request = Request {
            input: Message::About(MESSAGE_BYTES),
            operation,
            ..Request::default()
        };
        Job::new(kernel, request).ok()
    };
    match kernel.sample() {
        Some(_) => Vec::from_iter(job(None)),
        None => operations(&kernel.program)
            .filter_map(|entry| job(Some(entry.name.clone())))
            .collect(),
    }
}

//! Compiles and checks one kernel, and keeps whatever a later build could use again.

use std::sync::Arc;

use cyclesmith_compiler::{Compiled, Restraint, compile_with};
use cyclesmith_target::Target;

use super::rerun::Reruns;
use super::{Build, Job, Kernel, Run};
use crate::Error;
use crate::memo::Memo;

/// One way to compile a kernel.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Recipe {
    /// The instructions that the kernel is loaded without, so that it takes another variant.
    pub(super) hidden: Vec<usize>,
    pub(super) restraint: Restraint,
}

type Code = (Arc<Compiled>, Arc<Reruns>);

/// A build, with the runs of its code on the builder's other targets.
pub(crate) struct Built {
    pub(crate) build: Build,
    reruns: Arc<Reruns>,
}

impl Built {
    /// No other job may have this `name`.
    pub(crate) fn run(&self, name: &str, job: &Job) -> Result<Run, Error> {
        self.reruns.run(&self.build, name, job)
    }
}

/// It serves every target that differs from the first only in [run-time keys](Target::retimed).
pub(crate) struct Builder {
    pub(super) kernel: Arc<Kernel>,
    variants: Memo<Vec<usize>, Result<Arc<Kernel>, Error>>,
    code: Memo<Recipe, Result<Code, Error>>,
    checks: Memo<Recipe, Result<(), Error>>,
}

impl Builder {
    pub(crate) fn new(kernel: Arc<Kernel>) -> Self {
        Builder {
            kernel,
            variants: Memo::default(),
            code: Memo::default(),
            checks: Memo::default(),
        }
    }

    /// With this as the code that holds back from nothing.
    pub(super) fn starting_from(kernel: Arc<Kernel>, compiled: Compiled) -> Self {
        let builder = Builder::new(kernel);
        drop((builder.code).get(Recipe::default(), || {
            Ok((Arc::new(compiled), Arc::default()))
        }));
        builder
    }

    /// Drops any instruction that slows the kernel down, and runs its tests on the code.
    pub(crate) fn build(&self, target: &Target) -> Result<Built, Error> {
        let recipe = self.fastest(target)?;
        let built = self.follow(&recipe, target)?;
        self.checks.get(recipe, || built.build.run_tests())?;
        Ok(built)
    }

    pub(super) fn variant(&self, hidden: &[usize], target: &Target) -> Result<Arc<Kernel>, Error> {
        (self.variants).get(hidden.to_vec(), || self.kernel.without(hidden, target))
    }

    /// Unchecked.
    pub(super) fn follow(&self, recipe: &Recipe, target: &Target) -> Result<Built, Error> {
        let kernel = self.variant(&recipe.hidden, target)?;
        let compile = || {
            let compiled = compile_with(&kernel.program, target, recipe.restraint.clone());
            Ok((
                Arc::new(compiled.map_err(Error::DoesNotFit)?),
                Arc::default(),
            ))
        };
        let (compiled, reruns) = self.code.get(recipe.clone(), compile)?;
        let target = target.clone();
        let build = Build {
            kernel,
            target,
            compiled,
        };
        Ok(Built { build, reruns })
    }
}

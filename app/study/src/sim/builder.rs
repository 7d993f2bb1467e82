//! Compiles and checks one kernel, and keeps whatever a later build could use again.

use std::sync::Arc;

use cyclesmith_compiler::{Compiled, Restraint, compile_with};
use cyclesmith_target::Target;

use super::{Build, Kernel};
use crate::Error;
use crate::memo::Memo;

/// One way to compile a kernel.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Recipe {
    /// The instructions that the kernel is loaded without, so that it takes another variant.
    pub(super) hidden: Vec<usize>,
    pub(super) restraint: Restraint,
}

/// It serves every target that differs from the first only in [run-time keys](Target::retimed).
pub(crate) struct Builder {
    pub(super) kernel: Arc<Kernel>,
    variants: Memo<Vec<usize>, Result<Arc<Kernel>, Error>>,
    code: Memo<Recipe, Result<Arc<Compiled>, Error>>,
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
        drop((builder.code).get(Recipe::default(), || Ok(Arc::new(compiled))));
        builder
    }

    /// Drops any instruction that slows the kernel down, and runs its tests on the code.
    pub(crate) fn build(&self, target: &Target) -> Result<Build, Error> {
        let recipe = self.fastest(target)?;
        let build = self.follow(&recipe, target)?;
        self.checks.get(recipe, || build.run_tests())?;
        Ok(build)
    }

    pub(super) fn variant(&self, hidden: &[usize], target: &Target) -> Result<Arc<Kernel>, Error> {
        (self.variants).get(hidden.to_vec(), || self.kernel.without(hidden, target))
    }

    /// Unchecked.
    pub(super) fn follow(&self, recipe: &Recipe, target: &Target) -> Result<Build, Error> {
        let kernel = self.variant(&recipe.hidden, target)?;
        let compile = || {
            let compiled = compile_with(&kernel.program, target, recipe.restraint.clone());
            compiled.map(Arc::new).map_err(Error::DoesNotFit)
        };
        Ok(Build {
            compiled: self.code.get(recipe.clone(), compile)?,
            kernel,
            target: target.clone(),
        })
    }
}

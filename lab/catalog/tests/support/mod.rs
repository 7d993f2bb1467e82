//! Loads built-in kernels.

use std::sync::Arc;

use cyclesmith_catalog::Kind;
use cyclesmith_lang::Source;
use cyclesmith_lang::kernel::{self, Options, Program};

fn resolve(name: &str) -> Result<Arc<Source>, String> {
    let file = cyclesmith_catalog::find(Kind::Kernel, name).ok_or("no such kernel")?;
    Ok(Source::new(file.path, file.text))
}

pub(crate) fn load(name: &str, parameters: &[(&str, i128)]) -> Program {
    let parameters: Vec<_> = (parameters.iter())
        .map(|&(name, value)| (name.to_owned(), value))
        .collect();
    let options = Options {
        isa: None,
        parameters: &parameters,
    };
    let resolver = |name: &str, _: &Source| resolve(name);
    kernel::load(&resolve(name).unwrap(), &resolver, options)
        .unwrap_or_else(|error| panic!("{name}: {error}"))
}

//! What every form of the code can do for the inspector.

use std::fmt::Write;

use cyclesmith_lang::kernel::{OriginId, Program};
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use crate::ir::function::Edge;
use crate::ir::graph::{Id, Mark};

/// The first rule that is broken, which is a fault in the pass.
pub(crate) type Checked = Result<(), String>;

macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}
pub(crate) use ensure;

pub(crate) trait Stage {
    /// Checks the rules that later passes count on.
    fn check(&self, target: &Target) -> Checked;

    fn print(&self, printer: &mut Printer<'_>);
}

pub(crate) struct Printer<'a> {
    program: &'a Program,
    pub target: &'a Target,
    pub text: String,
    places: FxHashMap<OriginId, String>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(program: &'a Program, target: &'a Target) -> Self {
        Self {
            program,
            target,
            text: String::new(),
            places: FxHashMap::default(),
        }
    }

    /// Adds an operation, with its class and source line as a listing has them.
    pub(crate) fn line(&mut self, operation: &str, mark: Mark) {
        let place = self.places.entry(mark.origin).or_insert_with(|| {
            let location = &self.program.origin(mark.origin).location;
            format!(
                "{}:{}",
                location.source().name().escape_debug(),
                location.line()
            )
        });
        let _ = writeln!(
            self.text,
            "    {operation:<40} # {:<12} {place}",
            mark.class.name()
        );
    }
}

pub(crate) fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

pub(super) fn values(ids: &[Id]) -> String {
    joined(ids.iter().map(Id::to_string))
}

pub(super) fn destination(edge: &Edge) -> String {
    format!("block{}({})", edge.to, values(&edge.arguments))
}

/// Whether every path to `block` passes through `above`.
pub(super) fn dominates(above: usize, mut block: usize, dominators: &[usize]) -> bool {
    while block > above && dominators[block] < block {
        block = dominators[block];
    }
    block == above
}

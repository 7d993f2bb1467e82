//! What the driver asks of a back end.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Entry, Program};
use cyclesmith_target::Target;

use crate::capabilities::abilities::Abilities;
use crate::inspect::{Inspector, Pass, Stop};
use crate::ir::function::Function;
use crate::ir::graph::{Node, Op};
use crate::ir::layout::Layout;
use crate::output::compiled::Compiled;

pub(crate) trait BackEnd {
    /// The entry points that it makes code for.
    fn entries<'p>(&self, program: &'p Program) -> Result<Vec<&'p Entry>, Diagnostic>;

    /// The operations that lowering may leave whole.
    fn abilities(&self) -> &Abilities;

    /// The passes that `generate` runs through the inspector.
    fn passes(&self) -> &'static [Pass];

    /// Takes a function for each of the inspector's units.
    fn generate<'p>(
        &self,
        functions: Vec<Function>,
        layout: Layout<'p>,
        inspector: &Inspector<'_, 'p>,
    ) -> Result<Compiled, Stop>;
}

/// The error for a node that no instructions compute.
pub(crate) fn unsupported(program: &Program, target: &Target, node: &Node) -> Diagnostic {
    let what = match node.op {
        Op::Binary(op) => format!("the operation `{op:?}` on whole registers"),
        Op::Load { width, .. } => format!("a load of {width} bits"),
        Op::Store { width, .. } => format!("a store of {width} bits"),
        Op::Branch(_) => "a branch that tests a register for zero".into(),
        other => format!("`{other:?}`"),
    };
    Diagnostic::new(format!(
        "`{}` has no instruction for this",
        target.isa_name()
    ))
    .at(program.origin(node.mark.origin).location.clone())
    .label(format!("needs {what}"))
    .help("add one in an extension: docs/ciphers/compiler.md lists what the compiler needs")
}

//! What scalar code takes from a nest's vectors.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{OriginId, Statement};
use cyclesmith_lang::ops::NodeId;

use super::Flow;
use crate::ir::graph::Id;
use crate::passes::vectorise::code::Argument;
use crate::passes::vectorise::nest::{Kind, Part, operands};
use crate::passes::vectorise::unit::Unit;

impl Flow<'_> {
    /// Gives scalar code each value that it needs of the vectors.
    pub(super) fn serve_scalar_code(&mut self, exported: &[NodeId]) -> Result<(), Diagnostic> {
        let nest = self.nest;
        for (sequence, (_, statement)) in nest.statements().enumerate() {
            match *statement {
                Statement::Store { origin, .. } | Statement::Instruction { origin, .. }
                    if !self.vector_stores.contains(&sequence) =>
                {
                    for id in operands(nest.around.nodes, statement) {
                        self.need_scalar(
                            id,
                            None,
                            origin,
                            "a scalar instruction can't work in lanes",
                        )?;
                    }
                }
                _ => {}
            }
        }
        let mut pending = Vec::from_iter(&nest.parts);
        while let Some(part) = pending.pop() {
            match part {
                Part::If {
                    condition,
                    sides,
                    origin,
                    ..
                } => {
                    self.need_scalar(
                        *condition,
                        None,
                        *origin,
                        "the lanes would not all go the same way here",
                    )?;
                    pending.extend(sides.iter().flatten());
                }
                Part::Loop {
                    body,
                    repeat,
                    in_lanes,
                    origin,
                    ..
                } => {
                    if !in_lanes {
                        self.need_scalar(
                            *repeat,
                            None,
                            *origin,
                            "the lanes would not all leave this loop together",
                        )?;
                    }
                    pending.extend(body);
                }
                Part::Span(_) => {}
            }
        }
        let end = Some(nest.spans.len() - 1);
        (exported.iter()).try_for_each(|&id| {
            self.need_scalar(
                id,
                end,
                nest.node(id).origin,
                "this is used outside its lane",
            )
        })
    }

    /// Takes it from a vector that has it, in `span` or else where it is set; or computes it again.
    fn need_scalar(
        &mut self,
        id: NodeId,
        span: Option<usize>,
        user: OriginId,
        refusal: &str,
    ) -> Result<(), Diagnostic> {
        let (nest, mut pending) = (self.nest, vec![(id, span)]);
        if !self.is_single() && nest.kind(id) != Kind::Scalar {
            return Err((self.unit.error(user, refusal))
                .help("in a `lanes for`, choose between values with an `if` that only computes"));
        }
        while let Some((id, span)) = pending.pop() {
            if nest.kind(id) == Kind::Scalar
                || self.extracted.contains(&id)
                || self.kept.contains(&id)
            {
                continue;
            }
            if let Some((value, position)) = self.holder_of(id, span) {
                self.extract(id, (value, position), span.or(nest.home(id)))?;
                continue;
            }
            self.kept.insert(id);
            let inputs = match nest.joins.get(&id) {
                Some(join) => Vec::from(join.inputs.map(|(input, _)| input)),
                None => operands(nest.around.nodes, &Statement::Define(id)),
            };
            pending.extend(inputs.into_iter().map(|input| (input, None)));
        }
        Ok(())
    }

    fn extract(
        &mut self,
        id: NodeId,
        (value, position): (Id, usize),
        span: Option<usize>,
    ) -> Result<(), Diagnostic> {
        let (Unit { bits, group, .. }, node) = (self.unit, self.nest.node(id));
        let vector = self.vector(value, true);
        self.extracted.insert(id);
        for step in self.steps.iter_mut().rev().filter(|step| step.span == span) {
            if let [Argument::Read(read), Argument::Extracted(_, nodes)] = &mut step.arguments[..]
                && *read == [vector]
                && nodes[position].is_none()
            {
                nodes[position] = Some(id);
                return Ok(());
            }
        }
        self.come_from(node.origin, node.secret);
        let nodes = Vec::from_iter((0..group).map(|each| (each == position).then_some(id)));
        let address = Argument::Extracted(self.storage.buffer(bits, group, node.secret), nodes);
        self.add(
            &format!("vse{bits}.v"),
            vec![Argument::read(vector), address],
            self.unit.format(true),
        )?
        .span = span;
        Ok(())
    }
}

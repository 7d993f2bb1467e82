//! The instructions that the compiler needs for its own purposes, found by their meaning.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{self, Access, Effect, OperandKind};
use cyclesmith_lang::ops::BinaryOp;
use cyclesmith_target::{Convention, Target};

use super::jumps::{self, displacement};
use super::patterns::Patterns;
use super::probe::Probe;
use crate::ir::code::{Instruction, Operand};
use crate::ir::graph::{Graph, Id, Mark, Op, Upper};
use crate::ir::layout::page_of;
use crate::ir::selection::Binding;

pub(crate) struct Toolkit<'a> {
    pub target: &'a Target,
    pub patterns: &'a Patterns,
    pub convention: &'a Convention,
    probe: Probe<'a>,
    reach: i64,
    copy: Template,
    jump: Template,
    call: Option<Template>,
    leave: Template,
}

/// An instruction whose `Read` and `Write` operands are still to be filled.
#[derive(Clone)]
struct Template(usize, Vec<Operand>);

impl Template {
    fn fill(&self, read: Operand, write: Operand, mark: Mark) -> Instruction {
        let operands = self.1.iter().map(|&operand| match operand {
            Operand::Read(_) => read,
            Operand::Write(_) => write,
            other => other,
        });
        Instruction::new(self.0, operands.collect(), mark)
    }
}

/// The operands of a match whose result is `result`, with each value passed through `resolve`.
pub(crate) fn operands(
    (target, patterns, convention): (&Target, &Patterns, &Convention),
    pattern: u32,
    bindings: &[Binding],
    result: Id,
    resolve: impl Fn(Id) -> Id,
) -> (usize, Vec<Operand>) {
    let pattern = &patterns.list[pattern as usize];
    let label = matches!(patterns.graph[pattern.root].op, Op::Branch(_))
        .then(|| displacement(target, pattern.instruction))
        .flatten();
    let described = target.isa().instructions[pattern.instruction]
        .operands
        .iter();
    let operands = described.zip(bindings).zip(&pattern.fixed).enumerate().map(
        |(place, ((operand, binding), fixed))| match (operand.kind, *binding) {
            _ if label.is_some_and(|label| label.operand == place) => Operand::Label,
            (_, Binding::Immediate(field)) => Operand::Immediate(field),
            (OperandKind::Immediate { .. }, _) => Operand::Immediate(fixed.unwrap_or(0)),
            (
                OperandKind::Register {
                    access: Access::InOut,
                    ..
                },
                Binding::Value { id, .. },
            ) => Operand::Update {
                from: resolve(id),
                to: result,
            },
            (_, Binding::Value { id, .. }) => Operand::reading(resolve(id), convention),
            (
                OperandKind::Register {
                    access: Access::In, ..
                },
                _,
            ) => Operand::Register(convention.data),
            (OperandKind::Register { .. }, _) => Operand::Write(result),
        },
    );
    (pattern.instruction, operands.collect())
}

fn lacks(target: &Target, what: &str) -> Diagnostic {
    Diagnostic::new(format!(
        "`{}` has no instruction that {what}",
        target.isa_name()
    ))
    .help("docs/ciphers/compiler.md lists what an instruction set needs for the compiler to use it")
}

impl<'a> Toolkit<'a> {
    pub(crate) fn new(
        target: &'a Target,
        patterns: &'a Patterns,
        convention: &'a Convention,
    ) -> Result<Self, Diagnostic> {
        let nothing = Template(0, Vec::new());
        let find = |direct, what| {
            let found = jumps::jump(target, convention, direct);
            let (index, operands) = found.ok_or_else(|| lacks(target, what))?;
            Ok::<_, Diagnostic>(Template(index, operands))
        };
        let jump = find(true, "jumps by a displacement from `pc`")?;
        let leave = find(false, "jumps to the address in a register")?;
        let mut toolkit = Self {
            target,
            patterns,
            convention,
            probe: Probe::unrestricted(patterns),
            reach: Probe::unrestricted(patterns).reach(),
            copy: nothing,
            jump,
            call: jumps::call(target, convention)
                .map(|(index, operands)| Template(index, operands)),
            leave,
        };
        // A copy is the or of a register with itself.
        let [value, other, _] = toolkit.probe.inputs;
        let either = toolkit
            .probe
            .graph
            .raw(Op::Binary(BinaryOp::Or), &[value, other]);
        toolkit.copy = toolkit
            .template(either)
            .ok_or_else(|| lacks(target, "computes the OR of two registers"))?;
        Ok(toolkit)
    }

    fn template(&mut self, id: Id) -> Option<Template> {
        let (pattern, bindings) = self.probe.single(id, self.probe.graph.ones())?;
        let (index, operands) = operands(
            (self.target, self.patterns, self.convention),
            pattern,
            &bindings,
            id,
            |id| id,
        );
        let fields: Vec<u64> = operands
            .iter()
            .map(|operand| {
                if let Operand::Immediate(field) = operand {
                    *field
                } else {
                    0
                }
            })
            .collect();
        let plain = !operands
            .iter()
            .any(|operand| matches!(operand, Operand::Update { .. }));
        (plain && self.target.bits(index, &fields).is_some()).then_some(Template(index, operands))
    }

    /// The one instruction that computes what `build` makes of a register, if there is one.
    pub(crate) fn single(
        &mut self,
        build: impl FnOnce(&mut Graph, Id) -> Id,
        read: Operand,
        write: Operand,
        mark: Mark,
    ) -> Option<Instruction> {
        let id = build(&mut self.probe.graph, self.probe.inputs[0]);
        Some(self.template(id)?.fill(read, write, mark))
    }

    /// The instruction of a fusion's first result, with each value passed through `resolve`.
    pub(crate) fn fused(
        &self,
        graph: &Graph,
        id: Id,
        resolve: &dyn Fn(Id) -> Id,
    ) -> Option<Instruction> {
        let (node, fusion) = (&graph[id], graph.fusion(id)?);
        let mut inputs = node.operands().iter().map(|&input| resolve(input));
        let mut results = [id]
            .into_iter()
            .chain((1..).map_while(|result| graph.find(Op::Result(result), &[id])));
        let described = self.target.isa().instructions[fusion.instruction]
            .operands
            .iter();
        let operands = described.zip(&fusion.fields).map(|(operand, &field)| {
            Some(match operand.kind {
                OperandKind::Immediate { .. } => Operand::Immediate(field),
                OperandKind::Register {
                    access: Access::In, ..
                } => Operand::reading(inputs.next()?, self.convention),
                OperandKind::Register {
                    access: Access::Out,
                    ..
                } => Operand::Write(results.next()?),
                OperandKind::Register { .. } => Operand::Update {
                    from: inputs.next()?,
                    to: results.next()?,
                },
            })
        });
        let operands = operands
            .collect::<Option<_>>()
            .expect("each register has its node");
        let mut instruction = Instruction::new(fusion.instruction, operands, node.mark);
        instruction.secret_address = fusion.secret_address;
        Some(instruction)
    }

    pub(crate) fn copy(&self, from: u32, to: u32, mark: Mark) -> Instruction {
        self.copy
            .fill(Operand::Register(from), Operand::Register(to), mark)
    }

    /// Pads a bundle. Nothing else in it can write the data register.
    pub(crate) fn no_operation(&self, mark: Mark) -> Instruction {
        let register = self.convention.zero.unwrap_or(self.convention.data);
        self.copy(register, register, mark)
    }

    pub(crate) fn jump(&self, mark: Mark) -> Instruction {
        self.jump.fill(Operand::Label, Operand::Label, mark)
    }

    /// The jump that sets the link register, if the target has one.
    pub(crate) fn call(&self, mark: Mark) -> Option<Instruction> {
        let call = self.call.as_ref()?;
        Some(call.fill(Operand::Label, Operand::Label, mark))
    }

    pub(crate) fn leave(&self, address: Operand, mark: Mark) -> Instruction {
        self.leave.fill(address, Operand::Label, mark)
    }

    /// Loads or stores the word at `offset` from the data register. If that is far, the result
    /// must pass through [`Self::reaching`].
    pub(crate) fn data_word(
        &mut self,
        store: bool,
        offset: i64,
        operand: Operand,
        mark: Mark,
    ) -> Result<Instruction, Diagnostic> {
        let page = self
            .convention
            .far
            .map_or(0, |_| page_of(offset, self.reach));
        Ok(Instruction {
            page,
            ..self.near_word(store, offset - page, operand, mark)?
        })
    }

    /// Appends `instruction`, after what makes the address of its page if it has one.
    pub(crate) fn reaching(
        &mut self,
        mut instruction: Instruction,
        code: &mut Vec<Instruction>,
    ) -> Result<(), Diagnostic> {
        if let Some(far) = self.convention.far.filter(|_| instruction.page != 0) {
            let (far, data) = (
                Operand::Register(far),
                Operand::Register(self.convention.data),
            );
            let (graph, [value, ..]) = (&mut self.probe.graph, self.probe.inputs);
            let steps = [
                graph.constant(instruction.page as u128),
                graph.raw(Op::Binary(BinaryOp::Add), &[value, Graph::BASE]),
            ];
            let mark = Mark {
                secret: false,
                ..instruction.mark
            };
            for step in steps {
                let template = self.template(step);
                let template = template.ok_or_else(|| lacks(self.target, "makes a far address"))?;
                code.push(template.fill(far, far, mark));
            }
            for operand in instruction
                .operands
                .iter_mut()
                .filter(|operand| **operand == data)
            {
                *operand = far;
            }
        }
        code.push(instruction);
        Ok(())
    }

    fn near_word(
        &mut self,
        store: bool,
        offset: i64,
        operand: Operand,
        mark: Mark,
    ) -> Result<Instruction, Diagnostic> {
        let (graph, [value, ..]) = (&mut self.probe.graph, self.probe.inputs);
        let (width, address) = (
            graph.width,
            graph.with(BinaryOp::Add, Graph::BASE, offset as u128),
        );
        let id = if store {
            graph.raw(Op::Store { width, access: 0 }, &[address, value])
        } else {
            graph.raw(
                Op::Load {
                    width,
                    upper: Upper::Any,
                    access: None,
                },
                &[address],
            )
        };
        let template = self.template(id).ok_or_else(|| {
            let verb = if store { "stores" } else { "loads" };
            let error = lacks(self.target, &format!("{verb} a word at {offset} bytes from a register"));
            error.help("spilled values and wide constants lie there: unroll less, or index a table at run time")
        })?;
        Ok(template.fill(operand, operand, mark))
    }

    /// The instruction that makes stores visible through table cache `table`.
    pub(crate) fn table_sync(&self, table: u64, mark: Mark) -> Result<Instruction, Diagnostic> {
        let found =
            self.target
                .isa()
                .instructions
                .iter()
                .enumerate()
                .find_map(|(index, instruction)| {
                    let [Effect::TableSync { table: named }] = instruction.meaning.effects[..]
                    else {
                        return None;
                    };
                    let operands = match instruction.operands[..] {
                        [] => Vec::new(),
                        [
                            isa::Operand {
                                kind: OperandKind::Immediate { .. },
                                ..
                            },
                        ] => vec![Operand::Immediate(table)],
                        _ => return None,
                    };
                    let values = instruction
                        .meaning
                        .evaluate(|_, _| Ok::<_, ()>(table.into()))
                        .ok()?;
                    (values[named.index()] == table.into())
                        .then(|| Instruction::new(index, operands, mark))
                });
        found.ok_or_else(|| {
            lacks(
                self.target,
                &format!("does a `table_sync` of table {table}"),
            )
        })
    }
}

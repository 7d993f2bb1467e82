//! Writes a nest back as statements: calls of vector instructions, the `vsetvli` that each needs,
//! and a loop that takes as many lanes at a time as the registers hold.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::Instruction;
use cyclesmith_lang::kernel::{
    LoopVariable, Merge, Node, Op, OriginId, Statement, place_among_called,
};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, UnaryOp, mask};

use super::code::{Argument, Format, Line, Scalar, Source, Step, Variable, at, present};
use super::nest::{Kind, Nest, Part};
use super::plan::Plan;
use super::unit::Unit;

/// What a nest becomes, and what has to change around it.
#[derive(Default)]
pub(super) struct Emitted {
    pub statements: Vec<Statement>,
    /// They follow the nodes that there are.
    pub nodes: Vec<Node>,
    /// The nodes that are now loaded from where a vector was stored.
    pub redefined: Vec<(NodeId, Op)>,
}

struct Emitter<'s> {
    unit: Unit<'s>,
    nest: &'s Nest<'s>,
    plan: &'s Plan<'s>,
    called: &'s mut Vec<(usize, Instruction)>,
    out: Emitted,
    context: Context,
}

struct Context {
    origin: OriginId,
    is_secret: bool,
    format: Option<Format>,
    /// The elements that the lanes ask `vsetvli` for.
    length: Option<NodeId>,
    /// The mask whose copy is in the first register.
    mask: Option<Variable>,
}

/// It adds the instructions that it calls to `called`.
pub(super) fn emit(
    plan: &Plan<'_>,
    called: &mut Vec<(usize, Instruction)>,
    origin: OriginId,
) -> Result<Emitted, Diagnostic> {
    let (unit, nest) = (plan.unit, plan.nest);
    let context = Context {
        origin,
        is_secret: false,
        format: None,
        length: None,
        mask: None,
    };
    let mut emitter = Emitter {
        unit,
        nest,
        plan,
        called,
        out: Emitted::default(),
        context,
    };
    match (nest.counter, nest.limit(), &nest.parts[..]) {
        (Some(counter), Some(limit), [Part::Span(before), Part::Loop { body, .. }, _]) => {
            emitter.strips(counter, limit, *before, body)?
        }
        _ => emitter.parts(&nest.parts)?,
    }
    Ok(emitter.out)
}

impl Emitter<'_> {
    fn word_bits(&self) -> u32 {
        self.unit.target.isa().word_bits
    }

    fn width(&self, id: NodeId) -> u32 {
        let old = self.nest.around.nodes;
        old.get(id.index())
            .unwrap_or_else(|| &self.out.nodes[id.index() - old.len()])
            .width
    }

    fn node(&mut self, op: Op, width: u32) -> NodeId {
        self.out.nodes.push(Node {
            op,
            width,
            origin: self.context.origin,
            secret: self.context.is_secret,
        });
        NodeId((self.nest.around.nodes.len() + self.out.nodes.len() - 1) as u32)
    }

    fn define(&mut self, op: Op, width: u32) -> NodeId {
        let id = self.node(op, width);
        self.out.statements.push(Statement::Define(id));
        id
    }

    fn constant(&mut self, value: impl Into<u128>, width: u32) -> NodeId {
        self.node(
            Op::Compute(Compute::Constant(value.into() & mask(width))),
            width,
        )
    }

    fn word(&mut self, value: impl Into<u128>) -> NodeId {
        self.constant(value, self.word_bits())
    }

    fn binary(&mut self, op: BinaryOp, a: NodeId, b: NodeId) -> NodeId {
        let width = if op.is_comparison() { 1 } else { self.width(a) };
        self.define(Op::Compute(Compute::Binary(op, a, b)), width)
    }

    fn with(&mut self, op: BinaryOp, a: NodeId, constant: impl Into<u128>) -> NodeId {
        let constant = self.constant(constant, self.width(a));
        self.binary(op, a, constant)
    }

    fn resize(&mut self, id: NodeId, width: u32) -> NodeId {
        self.define(Op::Compute(Compute::Unary(UnaryOp::Resize, id)), width)
    }

    fn scalar(&mut self, scalar: Scalar, width: u32) -> NodeId {
        match scalar {
            Scalar::Constant(value) => self.constant(value, width),
            Scalar::Limb(id, 0) => self.resize(id, width),
            Scalar::Limb(id, low) => {
                let shifted = self.with(BinaryOp::Shr, id, low);
                self.resize(shifted, width)
            }
        }
    }

    fn block(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), Diagnostic>,
    ) -> Result<Vec<Statement>, Diagnostic> {
        let outer = std::mem::take(&mut self.out.statements);
        write(self)?;
        Ok(std::mem::replace(&mut self.out.statements, outer))
    }

    fn scalar_lanes(&self) -> u128 {
        self.nest.scalar_lane.is_some().into()
    }

    /// The buffers that variables are kept in have room for this machine's lanes, and no more.
    fn ask_for(&mut self, left: NodeId) {
        let left = self.with(BinaryOp::Sub, left, self.scalar_lanes());
        let most = self.word(self.unit.elements(self.unit.format(false)));
        let is_last = self.binary(BinaryOp::Lt, left, most);
        self.context.length = Some(self.define(
            Op::Compute(Compute::Select(is_last, left, most)),
            self.word_bits(),
        ));
        self.context.format = None;
    }

    fn strips(
        &mut self,
        counter: LoopVariable,
        limit: NodeId,
        before: usize,
        body: &[Part],
    ) -> Result<(), Diagnostic> {
        use BinaryOp::{Add, Div, Mul, Ne, Sub};
        let (step, group, origin) = (
            self.nest.counter_step(counter),
            self.unit.group as u128,
            self.context.origin,
        );
        self.context.is_secret = self.nest.node(counter.node).secret;
        let is_secret = self.context.is_secret;
        let distance = self.binary(Sub, limit, counter.initial);
        let to_last = self.with(Sub, distance, 1_u32);
        let steps = self.with(Div, to_last, step);
        let lanes = self.with(Add, steps, 1_u32);
        let all = self.with(Mul, lanes, group);
        self.ask_for(all);
        let initial = self.with(Add, counter.initial, step * self.scalar_lanes());
        self.span(before)?;

        (self.context.origin, self.context.is_secret) = (origin, is_secret);
        let left = self.node(Op::Variable, self.word_bits());
        let (mut variables, mut repeat) = (Vec::new(), left);
        let body = self.block(|this| {
            this.ask_for(left);
            let taken = this.configure(this.unit.format(false))?;
            this.parts(body)?;
            (this.context.origin, this.context.is_secret) = (origin, is_secret);
            let taken = this.with(Add, taken, this.scalar_lanes());
            let lanes = this.with(Div, taken, group);
            let gain = this.with(Mul, lanes, step);
            let (next, rest) = (
                this.binary(Add, counter.node, gain),
                this.binary(Sub, left, taken),
            );
            variables = vec![
                LoopVariable {
                    initial,
                    next,
                    bound: u128::MAX,
                    ..counter
                },
                LoopVariable {
                    node: left,
                    initial: all,
                    next: rest,
                    bound: u128::MAX,
                },
            ];
            repeat = this.with(Ne, rest, 0_u32);
            Ok(())
        })?;
        self.out.statements.push(Statement::Loop {
            variables,
            body,
            repeat,
            in_lanes: false,
            origin,
        });
        Ok(())
    }

    fn is_scalar(&self, id: NodeId) -> bool {
        self.nest.kind(id) != Kind::Vector || self.plan.kept.contains(&id)
    }

    fn parts(&mut self, parts: &[Part]) -> Result<(), Diagnostic> {
        for part in parts {
            let statement = match *part {
                Part::Span(span) => {
                    self.span(span)?;
                    continue;
                }
                Part::If {
                    condition,
                    sides: [ref then, ref otherwise],
                    ref merges,
                    origin,
                } => {
                    let before = self.context.format;
                    let then = self.block(|this| this.parts(then))?;
                    let after_then = std::mem::replace(&mut self.context.format, before);
                    let otherwise = self.block(|this| this.parts(otherwise))?;
                    self.context.format = self
                        .context
                        .format
                        .filter(|&format| Some(format) == after_then);
                    let merges: Vec<Merge> = merges
                        .iter()
                        .copied()
                        .filter(|merge| self.is_scalar(merge.node))
                        .collect();
                    Statement::If {
                        condition,
                        then,
                        otherwise,
                        merges,
                        origin,
                    }
                }
                Part::Loop {
                    ref variables,
                    ref body,
                    repeat,
                    origin,
                    ..
                } => {
                    let usual = self.unit.format(self.nest.counter.is_none());
                    self.require(usual)?;
                    let body =
                        self.block(|this| this.parts(body).and_then(|()| this.require(usual)))?;
                    let variables = variables
                        .iter()
                        .copied()
                        .filter(|each| self.is_scalar(each.node))
                        .collect();
                    Statement::Loop {
                        variables,
                        body,
                        repeat,
                        in_lanes: false,
                        origin,
                    }
                }
            };
            self.out.statements.push(statement);
        }
        Ok(())
    }

    fn span(&mut self, span: usize) -> Result<(), Diagnostic> {
        self.context.mask = None;
        for line in &self.plan.spans[span] {
            match line {
                Line::Scalar(statement, _) => self.out.statements.push(statement.clone()),
                Line::Vector(step) => self.step(step)?,
            }
        }
        Ok(())
    }

    fn require(&mut self, format: Format) -> Result<(), Diagnostic> {
        if self.context.format != Some(format) {
            self.configure(format)?;
        }
        Ok(())
    }

    /// Gives the new `vl`.
    fn configure(&mut self, format: Format) -> Result<NodeId, Diagnostic> {
        let was_secret = std::mem::take(&mut self.context.is_secret);
        let (mnemonic, length) = match self.context.length.filter(|_| !format.single) {
            Some(length) => ("vsetvli", length),
            None => ("vsetivli", self.word(self.unit.group as u32)),
        };
        // The width, LMUL, and that neither the tail nor masked elements matter.
        let fields = [
            format.bits.ilog2() - 3,
            (self.unit.eighths(format).ilog2() + 5) % 8,
            1,
            1,
        ];
        let arguments = [length]
            .into_iter()
            .chain(fields.map(|field| self.word(field)))
            .collect();
        let result = self.node(Op::Variable, self.word_bits());
        self.call(
            self.unit.find(mnemonic, self.context.origin)?,
            arguments,
            vec![result],
        );
        (self.context.format, self.context.is_secret) = (Some(format), was_secret);
        Ok(result)
    }

    fn call(&mut self, index: usize, arguments: Vec<NodeId>, results: Vec<NodeId>) {
        let instruction = place_among_called(self.called, self.unit.target.isa(), index);
        self.out.statements.push(Statement::Instruction {
            instruction,
            arguments,
            results,
            origin: self.context.origin,
        });
    }

    fn step(&mut self, step: &Step) -> Result<(), Diagnostic> {
        let registers = &self.plan.allocation.registers;
        if step.is_copy
            && step
                .reads()
                .map(|each| registers[&each])
                .eq(step.writes().map(|each| registers[&each]))
        {
            return Ok(());
        }
        let Source {
            origin, is_secret, ..
        } = step.source;
        (self.context.origin, self.context.is_secret) = (origin, is_secret);
        self.require(step.format)?;
        let mut arguments = Vec::new();
        for argument in &step.arguments {
            arguments.push(self.argument(argument, step.is_store())?);
        }
        let described = &self.unit.target.isa().instructions[step.instruction];
        if let Some(operand) = described.mask_operand() {
            arguments.insert(operand, self.word(1_u32));
        }
        self.call(step.instruction, arguments, Vec::new());
        if let [_, Argument::Extracted(region, nodes)] = &step.arguments[..] {
            for (position, id) in present(nodes) {
                self.out
                    .redefined
                    .push((id, Op::Load(at(*region, position))));
                self.out.statements.push(Statement::Define(id));
            }
        }
        Ok(())
    }

    fn argument(&mut self, argument: &Argument, writes: bool) -> Result<NodeId, Diagnostic> {
        let (registers, bits) = (&self.plan.allocation.registers, self.unit.bits);
        let (access, is_secret) = match *argument {
            Argument::Immediate(field) => return Ok(self.word(field)),
            Argument::Scalar(scalar, width) => return Ok(self.scalar(scalar, width)),
            Argument::Extended(scalar) => {
                let element = self.scalar(scalar, bits);
                return Ok(self.resize(element, self.word_bits()));
            }
            Argument::Read(ref fields) | Argument::Write(ref fields) => {
                return Ok(self.word(registers[&fields[0]]));
            }
            Argument::Update { to, .. } => return Ok(self.word(registers[&to])),
            Argument::Mask(mask) => {
                if self.plan.allocation.copies_masks
                    && self.context.mask.replace(mask) != Some(mask)
                {
                    let arguments = vec![self.word(0_u32), self.word(registers[&mask])];
                    self.call(
                        self.unit.find("vmv1r.v", self.context.origin)?,
                        arguments,
                        Vec::new(),
                    );
                }
                return Ok(self.word(0_u32));
            }
            Argument::Address { access, is_secret } => (access, is_secret),
            Argument::Extracted(region, _) => (at(region, 0), false),
            Argument::Staged(region, ref elements) => {
                for (position, element) in elements.iter().enumerate() {
                    if let Some(element) = *element {
                        let (value, origin) = (self.scalar(element, bits), self.context.origin);
                        self.out.statements.push(Statement::Store {
                            access: at(region, position),
                            value,
                            origin,
                        });
                    }
                }
                (at(region, 0), false)
            }
        };
        let was_secret = std::mem::replace(&mut self.context.is_secret, is_secret);
        let address = self.define(Op::Address { access, writes }, self.word_bits());
        self.context.is_secret = was_secret;
        Ok(address)
    }
}

//! What the passes need to know of an entry point or a routine ahead: each operation's class, and how each region is used.

use cyclesmith_lang::kernel::{Access, Entry, Op, Program, RegionKind, Statement};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, UnaryOp};

use crate::ir::class::Class;
use crate::ir::layout::Shape;

/// The most elements in a region that is reshaped for a lookup instruction.
const LARGEST_TABLE: usize = 4096;

/// An entry point or a routine that is being compiled.
pub(crate) struct Unit<'p> {
    pub entry: &'p Entry,
    /// Its place among the program's routines, if it is one.
    pub routine: Option<usize>,
    pub survey: Survey,
}

pub(crate) struct Survey {
    pub classes: Vec<Class>,
    /// For each node, whether some operation reads it as signed.
    pub is_signed: Vec<bool>,
    /// For each region, whether it is stored to during an entry point that runs this code.
    pub writes: Vec<bool>,
    /// For each region, the one that stands for all those that it may overlap here.
    pub aliases: Vec<usize>,
    /// For each region, whether this code lends it, or reads or writes several elements at once.
    reinterprets: Vec<bool>,
    /// For each node, whether it comes from data and not just from counters and lengths.
    from_data: Vec<bool>,
}

/// The constant that `next` adds to `variable`, if that is all it does.
pub(crate) fn stride(entry: &Entry, variable: NodeId, next: NodeId) -> Option<u128> {
    let Op::Compute(Compute::Binary(BinaryOp::Add | BinaryOp::Sub, from, by)) = entry.node(next).op
    else {
        return None;
    };
    match entry.node(by).op {
        Op::Compute(Compute::Constant(by)) if from == variable => Some(by),
        _ => None,
    }
}

impl Survey {
    pub(crate) fn new(program: &Program, entry: &Entry) -> Self {
        let mut survey = Self {
            classes: entry
                .nodes
                .iter()
                .map(|node| class(entry, node.op))
                .collect(),
            is_signed: signed_operands(entry),
            writes: vec![false; program.regions.len()],
            aliases: (0..program.regions.len()).collect(),
            reinterprets: vec![false; program.regions.len()],
            from_data: entry
                .nodes
                .iter()
                .map(|node| matches!(node.op, Op::Load(_) | Op::Variable))
                .collect(),
        };
        survey.block(program, entry, &entry.body);
        survey
    }

    fn block(&mut self, program: &Program, entry: &Entry, block: &[Statement]) {
        for statement in block {
            match statement {
                Statement::Define(id) => match entry.node(*id).op {
                    Op::Compute(compute) => {
                        self.from_data[id.index()] = compute
                            .operands()
                            .any(|operand| self.from_data[operand.index()])
                    }
                    Op::Load(access) => {
                        self.touch(program, access, entry.node(*id).width);
                        let is_table =
                            !matches!(program.regions[access.region].kind, RegionKind::Parameter);
                        if let Some(index) = access
                            .index
                            .filter(|index| is_table && self.from_data[index.index()])
                        {
                            self.substitution(entry, *id, index);
                        }
                    }
                    Op::Address { access, writes } => {
                        self.writes[access.region] |= writes;
                        self.reinterprets[access.region] = true;
                    }
                    Op::Length(_) | Op::Variable => {}
                },
                Statement::Store { access, value, .. } => {
                    self.writes[access.region] = true;
                    self.touch(program, *access, entry.node(*value).width);
                }
                Statement::If {
                    then, otherwise, ..
                } => {
                    self.block(program, entry, then);
                    self.block(program, entry, otherwise);
                }
                Statement::Loop {
                    variables, body, ..
                } => {
                    for variable in variables {
                        let counts = entry.node(variable.node).width == program.word_bits
                            && stride(entry, variable.node, variable.next).is_some();
                        self.from_data[variable.node.index()] = !counts;
                    }
                    self.block(program, entry, body);
                }
                Statement::Call(call) => {
                    for reference in &call.references {
                        self.reinterprets[reference.region] = true;
                    }
                }
                Statement::Instruction { .. }
                | Statement::Elementwise { .. }
                | Statement::Check { .. }
                | Statement::Unset(_) => {}
            }
        }
    }

    fn touch(&mut self, program: &Program, access: Access, width: u32) {
        self.reinterprets[access.region] |= width != program.regions[access.region].width;
    }

    /// A lookup is a substitution, and so are the shifts and masks that cut out its index.
    fn substitution(&mut self, entry: &Entry, load: NodeId, mut index: NodeId) {
        self.classes[load.index()] = Class::Substitution;
        let is_constant = |id| matches!(entry.node(id).op, Op::Compute(Compute::Constant(_)));
        loop {
            let inner = match entry.node(index).op {
                Op::Compute(Compute::Unary(UnaryOp::Resize, inner)) => inner,
                Op::Compute(Compute::Binary(
                    BinaryOp::And | BinaryOp::Shr | BinaryOp::Mul,
                    inner,
                    by,
                )) if is_constant(by) => inner,
                _ => return,
            };
            if std::mem::replace(&mut self.classes[index.index()], Class::Substitution)
                == Class::Substitution
            {
                return;
            }
            index = inner;
        }
    }
}

fn signed_operands(entry: &Entry) -> Vec<bool> {
    let mut is_signed = vec![false; entry.nodes.len()];
    for node in &entry.nodes {
        match node.op {
            Op::Compute(
                Compute::Unary(UnaryOp::SignExtend, a) | Compute::Binary(BinaryOp::ShrSigned, a, _),
            ) => is_signed[a.index()] = true,
            Op::Compute(Compute::Binary(BinaryOp::LtSigned | BinaryOp::LeSigned, a, b)) => {
                (is_signed[a.index()], is_signed[b.index()]) = (true, true)
            }
            _ => {}
        }
    }
    is_signed
}

fn class(entry: &Entry, op: Op) -> Class {
    let is_power = |id| matches!(entry.node(id).op, Op::Compute(Compute::Constant(value)) if value.is_power_of_two());
    match op {
        Op::Load(_) | Op::Address { .. } => Class::LoadStore,
        Op::Compute(Compute::Binary(BinaryOp::Mul, a, _)) if is_power(a) => Class::Arithmetic,
        Op::Compute(Compute::Binary(BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem, _, b))
            if is_power(b) =>
        {
            Class::Arithmetic
        }
        Op::Compute(Compute::Binary(op, ..)) => Class::of_operation(op),
        Op::Compute(Compute::Unary(UnaryOp::Resize | UnaryOp::SignExtend | UnaryOp::Not, _)) => {
            Class::Logic
        }
        Op::Compute(Compute::Unary(UnaryOp::SwapBytes, _)) => Class::Permutation,
        Op::Compute(Compute::Unary(..)) => Class::Arithmetic,
        Op::Compute(Compute::Constant(_) | Compute::Select(..)) | Op::Length(_) | Op::Variable => {
            Class::Move
        }
    }
}

/// How each region is laid out. With `lookups`, one that data indexes gets 32-bit entries.
pub(crate) fn shapes(program: &Program, units: &[Unit<'_>], lookups: bool) -> Vec<Shape> {
    let mut substitutes = vec![false; program.regions.len()];
    for Unit { entry, survey, .. } in units {
        for (node, class) in entry.nodes.iter().zip(&survey.classes) {
            if let (Op::Load(access), Class::Substitution) = (node.op, class) {
                substitutes[access.region] = true;
            }
        }
    }
    let shapes = program.regions.iter().enumerate().map(|(index, region)| {
        let length = match &region.kind {
            RegionKind::Constant(words) | RegionKind::State(words) => words.len(),
            RegionKind::Buffer(length) => *length,
            RegionKind::Parameter => 0,
        };
        let plain = region.width <= 32 && units.iter().all(|unit| !unit.survey.reinterprets[index]);
        let for_lookup = lookups && substitutes[index] && plain && length <= LARGEST_TABLE;
        Shape {
            stride: if for_lookup {
                4
            } else {
                region.width as usize / 8
            },
            for_lookup,
        }
    });
    shapes.collect()
}

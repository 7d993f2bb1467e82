//! A checked kernel: every `fn` inlined, every compile-time choice made, every value typed.

mod interpreter;
mod lanes;
pub(crate) mod load;
mod roles;
mod secrecy;
mod testing;
mod vectors;

use std::sync::Arc;

pub use interpreter::Interpreter;
pub use load::{Options, load};
pub use roles::{Role, roles};

use crate::Location;
use crate::isa::{Instruction, InstructionSet, State};
use crate::ops::{Compute, NodeId};

/// The parameter that asks for small code. Every kernel takes it, since the compiler reads it too.
pub const COMPACT: &str = "compact";

#[derive(Clone, Debug)]
pub struct Program {
    /// The width that `word` was given.
    pub word_bits: u32,
    /// Whether small code was asked for, by the parameter [`COMPACT`].
    pub compact: bool,
    pub entries: Vec<Entry>,
    /// Each comes after those that it calls.
    pub routines: Vec<Routine>,
    pub tests: Vec<Test>,
    pub regions: Vec<Region>,
    pub origins: Vec<Origin>,
    /// The instructions that it calls by name, by their place in the instruction set.
    pub instructions: Vec<(usize, Instruction)>,
    /// The instructions that made `has_operation` true, though each does more than that operation.
    pub variant_causes: Vec<usize>,
    /// The instruction set's state, which those instructions may use.
    pub states: Vec<State>,
}

impl Program {
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// The code of each entry point, and then of each routine.
    pub fn bodies(&self) -> impl Iterator<Item = &Entry> {
        (self.entries.iter()).chain(self.routines.iter().map(|routine| &routine.code))
    }

    pub fn origin(&self, id: OriginId) -> &Origin {
        &self.origins[id.0 as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OriginId(pub u32);

/// Where in the source an operation comes from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub location: Location,
    /// The function or entry point that holds `location`.
    pub function: Arc<str>,
    /// The call through which that function was inlined.
    pub caller: Option<OriginId>,
}

/// An array in memory. No two overlap, but for a routine's references, which lie within others.
#[derive(Clone, Debug)]
pub struct Region {
    pub name: String,
    /// An element's size in bits: 8, 16, 32, 64 or 128.
    pub width: u32,
    pub kind: RegionKind,
    /// Whether anything in it may depend on a secret.
    pub secret: bool,
}

#[derive(Clone, Debug)]
pub enum RegionKind {
    /// A constant table that is indexed at run time.
    Constant(Arc<[u128]>),
    /// Kept from call to call, starting with these values.
    State(Arc<[u128]>),
    /// A function's `buffer`, of this many elements.
    Buffer(usize),
    /// A parameter of an entry point or a routine, which the caller supplies.
    Parameter,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub origin: OriginId,
    pub parameters: Vec<Parameter>,
    pub nodes: Vec<Node>,
    pub body: Vec<Statement>,
}

/// A `routine`, for one set of compile-time arguments.
#[derive(Clone, Debug)]
pub struct Routine {
    /// It has no `parameters`.
    pub code: Entry,
    /// The variables that a call's arguments set.
    pub inputs: Vec<NodeId>,
    pub references: Vec<Reference>,
    pub results: Vec<NodeId>,
}

/// An array that a routine is given the address of.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub region: usize,
    /// A variable that nothing reads, which says whether the address may depend on a secret.
    pub address: NodeId,
}

/// Runs `routines[routine]`. Each list matches one of that routine's.
#[derive(Clone, Debug)]
pub struct Call {
    pub routine: usize,
    pub arguments: Vec<NodeId>,
    /// Where each array starts.
    pub references: Vec<Access>,
    pub results: Vec<NodeId>,
    pub origin: OriginId,
}

impl Entry {
    /// Every statement, however deep, in no particular order.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        Statement::all_within(&self.body)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    /// See [`lengths`].
    ///
    /// # Errors
    /// If the arguments do not fit.
    pub fn lengths(&self, inputs: &[&[u8]]) -> Result<Vec<usize>, String> {
        lengths(&self.name, &self.parameters, inputs)
    }
}

/// The length in bytes of each parameter, given an argument for each that is not an output.
///
/// # Errors
/// Says which argument is missing or has a length that its parameter does not allow.
pub fn lengths(
    entry: &str,
    parameters: &[Parameter],
    inputs: &[&[u8]],
) -> Result<Vec<usize>, String> {
    let wanted = parameters
        .iter()
        .filter(|parameter| !parameter.output)
        .count();
    if inputs.len() != wanted {
        return Err(format!(
            "`{}` takes {wanted} inputs, not {}",
            entry,
            inputs.len()
        ));
    }
    let mut inputs = inputs.iter();
    let mut lengths: Vec<usize> = Vec::new();
    for parameter in parameters {
        let given = if parameter.output {
            None
        } else {
            inputs.next().map(|input| input.len())
        };
        let allowed = match parameter.length {
            Length::SameAs(other) => Length::Fixed(lengths[other]),
            length => length,
        };
        lengths.push(match (given, allowed) {
            (None, Length::Fixed(length)) => length,
            (Some(length), _) if allowed.allows(length) => length,
            _ => {
                let (name, given) = (&parameter.name, given.unwrap_or(0));
                return Err(format!(
                    "`{name}` of `{}` takes {allowed}, not {given}",
                    entry
                ));
            }
        });
    }
    Ok(lengths)
}

/// An array of bytes that the caller passes.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub location: Location,
    pub region: usize,
    /// Declared `&mut`: the entry point fills it.
    pub output: bool,
    pub length: Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(usize),
    /// `min`, `min + step` and so on, up to `max`.
    Range {
        min: usize,
        max: Option<usize>,
        step: usize,
    },
    /// That of an earlier parameter, which is a `Range`.
    SameAs(usize),
}

impl Length {
    /// Whether it can be `length`, other parameters aside.
    pub fn allows(self, length: usize) -> bool {
        match self {
            Self::Fixed(fixed) => length == fixed,
            Self::Range { min, max, step } => {
                length >= min
                    && max.is_none_or(|max| length <= max)
                    && (length - min).is_multiple_of(step)
            }
            Self::SameAs(_) => true,
        }
    }
}

impl std::fmt::Display for Length {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Fixed(length) => write!(f, "{length} bytes"),
            Self::SameAs(_) => write!(f, "as many bytes as an earlier parameter"),
            Self::Range {
                min: 0,
                max: None,
                step: step @ 2..,
            } => write!(f, "a multiple of {step} bytes"),
            Self::Range { min, max, step } => {
                match max {
                    Some(max) => write!(f, "{min} to {max} bytes")?,
                    None => write!(f, "{min} or more bytes")?,
                }
                if step > 1 {
                    write!(f, " in steps of {step}")
                } else {
                    Ok(())
                }
            }
        }
    }
}

/// A value, set at one place. Constants need no [`Statement::Define`].
#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub width: u32,
    pub origin: OriginId,
    /// Whether it may depend on a secret.
    pub secret: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Compute(Compute),
    /// The length of a parameter, as a `word`.
    Length(usize),
    Load(Access),
    /// Set by a branch, a loop, an instruction or a call.
    Variable,
    /// A `word` by which a vector instruction reaches a region. Only the compiler makes one.
    Address {
        access: Access,
        writes: bool,
    },
}

/// The place `offset + index` of a region, in elements. In a region of bytes, an access may be
/// several elements wide.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub region: usize,
    pub offset: usize,
    /// A `word`.
    pub index: Option<NodeId>,
    pub big_endian: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Define(NodeId),
    Store {
        access: Access,
        value: NodeId,
        origin: OriginId,
    },
    If {
        condition: NodeId,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
        merges: Vec<Merge>,
        origin: OriginId,
    },
    /// Runs `body`, and again while `repeat` is 1. What it defines keeps its last value after it.
    Loop {
        variables: Vec<LoopVariable>,
        body: Vec<Statement>,
        repeat: NodeId,
        /// Whether its passes are independent. Its one variable then counts up while it is under a limit.
        in_lanes: bool,
        origin: OriginId,
    },
    /// Applies the vector instruction `instructions[instruction]` to one element or group, which has
    /// the width of `results`. Each element of a group is an argument or a result of its own.
    Elementwise {
        instruction: usize,
        arguments: Vec<NodeId>,
        results: Vec<NodeId>,
        origin: OriginId,
    },
    /// Runs `instructions[instruction]`, with an argument for each operand that is not `out`. The
    /// compiler gives each vector operand, `out` or not, as the number of its register.
    Instruction {
        instruction: usize,
        arguments: Vec<NodeId>,
        results: Vec<NodeId>,
        origin: OriginId,
    },
    Call(Call),
    /// The interpreter stops unless `holds` is 1. Compiled code leaves it out.
    Check {
        holds: NodeId,
        failure: Failure,
        origin: OriginId,
    },
    /// A buffer's declaration, from which its contents are unset.
    Unset(usize),
}

impl Statement {
    /// These statements and all that they hold, in no particular order.
    pub fn all_within(block: &[Statement]) -> impl Iterator<Item = &Statement> {
        let mut pending = Vec::from_iter(block);
        std::iter::from_fn(move || {
            let statement = pending.pop()?;
            match statement {
                Statement::If {
                    then, otherwise, ..
                } => pending.extend(then.iter().chain(otherwise)),
                Statement::Loop { body, .. } => pending.extend(body),
                _ => {}
            }
            Some(statement)
        })
    }
}

/// The place among a kernel's `called` instructions of the one at `index` in `isa`, which is added if it is new.
pub fn place_among_called(
    called: &mut Vec<(usize, Instruction)>,
    isa: &InstructionSet,
    index: usize,
) -> usize {
    let known = called.iter().position(|&(known, _)| known == index);
    known.unwrap_or_else(|| {
        called.push((index, isa.instructions[index].clone()));
        called.len() - 1
    })
}

/// After an `If`, `node` has the value from the side that ran.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    pub node: NodeId,
    pub then: NodeId,
    pub otherwise: NodeId,
}

/// `node` is `initial` on the first pass, and the `next` of the pass before on the others.
#[derive(Clone, Copy, Debug)]
pub struct LoopVariable {
    pub node: NodeId,
    pub initial: NodeId,
    pub next: NodeId,
    /// It never exceeds this.
    pub bound: u128,
}

#[derive(Clone, Debug)]
pub enum Failure {
    Index { index: NodeId, length: NodeId },
    Message(Arc<str>),
}

/// Calls made in order on a fresh state, with the outputs that they must give.
#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub calls: Vec<TestCall>,
}

#[derive(Clone, Debug)]
pub struct TestCall {
    pub entry: String,
    /// One for each parameter that is not an output.
    pub inputs: Vec<TestInput>,
    /// One for each output.
    pub outputs: Vec<Expected>,
}

#[derive(Clone, Debug)]
pub enum TestInput {
    Bytes(Vec<u8>),
    /// An earlier call's output, by its place among all the outputs of the test.
    Output(usize),
}

#[derive(Clone, Debug)]
pub struct Expected {
    pub bytes: Vec<u8>,
    /// Whether the output goes on after them.
    pub is_start: bool,
    pub location: Location,
}

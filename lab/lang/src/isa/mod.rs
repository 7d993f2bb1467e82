//! A checked instruction set: what a base's `.isa` file and its extensions come to.

mod descriptor;
mod elementwise;
mod encoding;
mod instruction;
mod lanes;
mod load;
mod meaning;
mod released;
pub mod vector;

pub use descriptor::{Setting, SettingValue};
pub use load::{is_base, load};
pub use meaning::{Effect, Meaning, Node, Op};

use std::sync::Arc;

use self::vector::Vector;
use crate::Location;

/// The built-in that stands for an encoding's don't-care bits.
pub(crate) const IGNORED: &str = "ignored";

/// A base with its extensions laid over it. Memory is little-endian and addressed by the byte.
#[derive(Clone, Debug)]
pub struct InstructionSet {
    /// The base's name, which is only for people to read.
    pub base: String,
    /// What the base declares about itself.
    pub descriptor: Vec<Setting>,
    /// The extensions' names in the order laid, those that others include among them.
    pub extensions: Vec<String>,
    /// The width of `word`, of addresses and of the program counter: 32, 64 or 128.
    pub word_bits: u32,
    /// The value that each `param` took.
    pub parameters: Vec<(String, i128)>,
    /// Never empty. The first holds the general registers, each a `word`.
    pub register_files: Vec<RegisterFile>,
    pub states: Vec<State>,
    /// In the order written. Several may share a mnemonic.
    pub instructions: Vec<Instruction>,
    /// How many of those come with the base.
    pub base_instructions: usize,
}

impl InstructionSet {
    /// The place of the vector registers among the files.
    pub fn vector_file(&self) -> Option<usize> {
        self.register_files
            .iter()
            .position(RegisterFile::holds_vectors)
    }

    /// The place of the last state with this name.
    pub fn state(&self, name: &str) -> Option<usize> {
        self.states.iter().rposition(|state| state.name == name)
    }

    pub(crate) fn empty(word_bits: u32) -> Self {
        Self {
            base: String::new(),
            descriptor: Vec::new(),
            extensions: Vec::new(),
            word_bits,
            parameters: Vec::new(),
            register_files: Vec::new(),
            states: Vec::new(),
            instructions: Vec::new(),
            base_instructions: 0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct RegisterFile {
    pub name: String,
    /// Zero for vector registers, whose length is the machine's.
    pub width: u32,
    /// Each register's name in assembly text.
    pub names: Vec<String>,
    /// The register that reads as zero and drops writes.
    pub zero: Option<u32>,
}

impl RegisterFile {
    pub fn holds_vectors(&self) -> bool {
        self.width == 0
    }
}

/// Storage beside the registers and memory, such as on-chip tables. It starts as zeros.
#[derive(Clone, Debug)]
pub struct State {
    pub name: String,
    pub width: u32,
    /// Its size in words, all dimensions flattened. A single word has 1.
    pub length: usize,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub mnemonic: String,
    /// The base or extension that defines it.
    pub extension: String,
    pub location: Location,
    pub operands: Vec<Operand>,
    /// The kind of unit that runs it, if the file names one. A machine maps kinds to its pools.
    pub unit: Option<String>,
    /// Cycles until its results are ready, if the file gives them.
    pub latency: Option<Latency>,
    /// Operands, each with a value that its field may not take.
    pub excluded: Vec<(usize, u64)>,
    /// The two operations that it combines, first then second, if it is a pair.
    pub pair: Option<[String; 2]>,
    /// The whole assembly text, mnemonic included.
    pub syntax: Vec<SyntaxPiece>,
    /// `None` if the file gives none, until a target finds it a free one.
    pub encoding: Option<Encoding>,
    /// That of a vector instruction shows only which other registers it reads and writes.
    pub meaning: Meaning,
    /// Present if an operand is a vector register.
    pub vector: Option<Arc<Vector>>,
}

impl Instruction {
    /// Whether no `where` clause bars an operand's field from this value.
    pub fn allows(&self, operand: usize, field: u64) -> bool {
        !self.excluded.contains(&(operand, field))
    }

    /// The registers that `where` clauses bar an operand from, by their numbers.
    pub fn barred_registers(&self, operand: usize) -> impl Iterator<Item = u32> {
        let own = self.excluded.iter().filter(move |each| each.0 == operand);
        own.filter_map(move |&(_, field)| match self.operands[operand].kind {
            OperandKind::Register { first, .. } => Some(first + field as u32),
            OperandKind::Immediate { .. } => None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latency<Cycles = u32> {
    /// `latency`, which holds whatever the unit's is.
    Stated(Cycles),
    /// `default_latency`, for a machine whose unit has none.
    Default(Cycles),
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub name: String,
    pub kind: OperandKind,
}

/// What an operand is. Its *field* is the number that the encoding holds: a register's number less
/// `first`, or an immediate's low `width` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// One of the `count` registers from `first` of `register_files[file]`.
    Register {
        file: usize,
        access: Access,
        first: u32,
        count: u32,
    },
    /// At most 64 bits. `signed` says how it is printed: the meaning has its own sign extension.
    Immediate { width: u32, signed: bool },
}

impl OperandKind {
    /// An immediate is read.
    pub fn access(self) -> Access {
        match self {
            Self::Register { access, .. } => access,
            Self::Immediate { .. } => Access::In,
        }
    }

    /// The width of its field.
    pub fn field_bits(self) -> u32 {
        match self {
            Self::Register { count, .. } => count.next_power_of_two().ilog2(),
            Self::Immediate { width, .. } => width,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SyntaxPiece {
    Text(String),
    Operand(usize),
    /// An immediate, with the text for each of its values.
    Named(usize, Arc<[String]>),
}

/// An instruction's bits, stored little-endian. Bits in neither `mask` nor a field are written as
/// zeros and ignored when read. Bits of an operand's field that are not stored must be zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// A multiple of 8, up to 128.
    pub width: u32,
    /// Which bits are fixed.
    pub mask: u128,
    /// Their values.
    pub bits: u128,
    pub fields: Vec<Field>,
    /// The instruction's exclusions, whose bits another instruction may have.
    pub excluded: Vec<(usize, u64)>,
}

/// `width` bits of an operand's field, from its bit `operand_bit`, stored from bit `position`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub operand: usize,
    pub operand_bit: u32,
    pub position: u32,
    pub width: u32,
}

//! Why a simulated program stopped before its end.

use std::fmt;

use cyclesmith_target::Target;

use crate::memory::Memory;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    #[error("it reads {length} bytes at {address:#x}, where nothing is mapped")]
    BadLoad { address: u64, length: u8 },
    #[error("it writes {length} bytes at {address:#x}, where nothing writable is mapped")]
    BadStore { address: u64, length: u8 },
    #[error("there is no code at this address{}", came_from(*.from))]
    NoCode { from: Option<u64> },
    #[error("{bits:#010x} is not an instruction of `{isa}`")]
    IllegalInstruction { bits: u32, isa: String },
    #[error(
        "it reads a stale entry of table {table}: {address:#x} was written after that table's last \
         sync; sync the table first, or use the aliased form of the lookup"
    )]
    StaleTable { table: u8, address: u64 },
    #[error("it is illegal while `frm` holds a reserved rounding mode")]
    ReservedRoundingMode,
    #[error("it is illegal here: {0}")]
    IllegalVectorUse(&'static str),
    #[error("index {index} is past the end of `{state}`")]
    StateIndex { state: String, index: u128 },
    #[error("its bundle breaks a rule of the machine: {0}")]
    BrokenRule(String),
    #[error("it raises `{0}`")]
    Trap(String),
    #[error("it calls an operating system, and on bare metal there is none")]
    EnvironmentCall,
    #[error("it uses the built-in `{0}`, which the simulator doesn't have")]
    UnknownBuiltin(String),
    #[error("the instruction's meaning is too large to simulate")]
    TooComplex,
    #[error(
        "it loops forever: it came back to this address with its registers and memory unchanged"
    )]
    EndlessLoop,
    #[error("it is still running after {0} instructions, which is the limit")]
    InstructionLimit(u64),
    #[error("the core that runs beside the simulator can't follow")]
    ShadowLost,
    #[error("its memory would span more than the limit of 256 GiB")]
    MemoryLimit,
    #[error("it has written to more memory than it was given")]
    OutOfMemory,
    #[error("it is deadlocked: {0}")]
    Deadlock(String),
    #[error("it {0}, and a run on RTL has one thread and no signal handlers")]
    BeyondShadow(&'static str),
}

fn came_from(from: Option<u64>) -> String {
    from.map(|from| format!(", which it reached from {from:#x}"))
        .unwrap_or_default()
}

/// A reason, with the place in its block of the instruction that caused it.
pub(crate) type BlockFault = (usize, Reason);

/// A reason, with the instruction that caused it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub address: u64,
    /// The instruction's text, if there is one at the address.
    pub instruction: Option<String>,
    pub reason: Reason,
}

impl Reason {
    /// Whether hardware would take it for an illegal instruction.
    pub(crate) fn is_illegal_instruction(&self) -> bool {
        matches!(
            self,
            Self::IllegalInstruction { .. }
                | Self::IllegalVectorUse(_)
                | Self::ReservedRoundingMode
        )
    }
}

impl Fault {
    #[cold]
    pub(crate) fn at(address: u64, reason: Reason, target: &Target, memory: &Memory) -> Self {
        let instruction = target
            .disassemble(&memory.code(address, 16), address)
            .filter(|_| !matches!(reason, Reason::NoCode { .. }));
        Fault {
            address,
            instruction,
            reason,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the simulated program stopped at {:#x}", self.address)?;
        if let Some(instruction) = &self.instruction {
            write!(f, " (`{instruction}`)")?;
        }
        write!(f, ": {}", self.reason)
    }
}

impl std::error::Error for Fault {}

//! RISC-V's start-up code for Linux programs.

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::{Abi, Target};

use super::assembler::Operand::{I, R};
use super::assembler::{Assembled, Assembler};
use super::script::{Argument, Script, Step};
use crate::ir::layout::page_of;

const ZERO: i64 = 0;
const LINK: i64 = 1;
/// The stack pointer, which compiled code leaves alone. Here it keeps the input's length.
const LENGTH: i64 = 2;
const TEMPORARY: i64 = 5;
const CURSOR: i64 = 8;
const LEFT: i64 = 9;
const ARGUMENT: [i64; 3] = [10, 11, 12];
const RESULT: i64 = 10;
const CALL_NUMBER: i64 = 17;

struct RiscV;

impl Assembler<'_, RiscV> {
    fn branch(&mut self, mnemonic: &str, [a, b]: [i64; 2], to: u64) -> Assembled {
        self.put(
            mnemonic,
            &[R(a), R(b), I(to.wrapping_sub(self.here()) as i64)],
        )
    }

    /// Goes to `failed`, however far back that is, unless the branch `mnemonic` would be taken.
    fn require(&mut self, mnemonic: &str, registers: [i64; 2], failed: u64) -> Assembled {
        self.branch(mnemonic, registers, self.here() + 8)?;
        self.put(
            "jal",
            &[R(ZERO), I(failed.wrapping_sub(self.here()) as i64)],
        )
    }

    fn set(&mut self, register: i64, value: i64) -> Assembled {
        let page = page_of(value, 2048);
        self.put("lui", &[R(register), I(page >> 12)])?;
        self.put("addi", &[R(register), R(register), I(value - page)])
    }

    fn copy(&mut self, register: i64, from: i64) -> Assembled {
        self.put("addi", &[R(register), R(from), I(0)])
    }

    fn system_call(&mut self, call: u64, first: i64) -> Assembled {
        let number = self.abi.own_call(call) as i64;
        self.put("addi", &[R(CALL_NUMBER), R(ZERO), I(number)])?;
        self.put("addi", &[R(ARGUMENT[0]), R(ZERO), I(first)])?;
        self.put("ecall", &[])
    }

    /// Reads or writes up to `LEFT` bytes at `address`, and leaves in `LEFT` what it could not.
    fn transfer(&mut self, call: u64, stream: i64, address: u64, failed: u64) -> Assembled {
        self.set(CURSOR, address as i64)?;
        let again = self.here();
        self.copy(ARGUMENT[1], CURSOR)?;
        self.copy(ARGUMENT[2], LEFT)?;
        self.system_call(call, stream)?;
        self.require("bge", [RESULT, ZERO], failed)?;
        self.put("add", &[R(CURSOR), R(CURSOR), R(RESULT)])?;
        self.put("sub", &[R(LEFT), R(LEFT), R(RESULT)])?;
        self.branch("beq", [LEFT, ZERO], self.here() + 8)?;
        self.branch("bne", [RESULT, ZERO], again)
    }

    fn argument(&mut self, register: i64, argument: Argument) -> Assembled {
        match argument {
            Argument::Address(address) => self.set(register, address as i64),
            Argument::Count(count) => self.set(register, count as i64),
            Argument::InputLength => self.copy(register, LENGTH),
        }
    }

    fn step(&mut self, step: &Step, failed: u64) -> Assembled {
        match *step {
            Step::ReadExactly { address, bytes } => {
                self.set(LEFT, bytes as i64)?;
                self.transfer(Abi::READ, 0, address, failed)?;
            }
            Step::ReadRest {
                address,
                min,
                max,
                step,
            } => {
                self.set(LEFT, max as i64 + 1)?;
                self.copy(LENGTH, LEFT)?;
                self.transfer(Abi::READ, 0, address, failed)?;
                self.require("bne", [LEFT, ZERO], failed)?;
                self.put("sub", &[R(LENGTH), R(LENGTH), R(LEFT)])?;
                self.set(TEMPORARY, min as i64)?;
                self.require("bgeu", [LENGTH, TEMPORARY], failed)?;
                self.put("sub", &[R(LEFT), R(LENGTH), R(TEMPORARY)])?;
                self.set(TEMPORARY, step.min(max + 1) as i64)?;
                self.put("remu", &[R(LEFT), R(LEFT), R(TEMPORARY)])?;
            }
            Step::Call {
                address,
                ref arguments,
            } => {
                for (&register, &argument) in self.convention.arguments.iter().zip(arguments) {
                    self.argument(register.into(), argument)?;
                }
                let callee = self.abi.callee.into();
                self.set(callee, address as i64)?;
                return self.put("jalr", &[R(LINK), I(0), R(callee)]);
            }
            Step::Write { address, length } => {
                self.argument(LEFT, length)?;
                self.transfer(Abi::WRITE, 1, address, failed)?;
            }
        }
        self.require("beq", [LEFT, ZERO], failed)
    }
}

/// The code for `script`, to lie at `start`, and the address at which it is entered.
pub(super) fn start_up(
    target: &Target,
    abi: &Abi,
    script: &Script,
    start: u64,
) -> Result<(Vec<u8>, u64), Diagnostic> {
    let mut assembler = Assembler::<RiscV>::new(target, abi, start)?;
    assembler.set(ARGUMENT[1], script.message.0 as i64)?;
    assembler.set(ARGUMENT[2], script.message.1 as i64)?;
    assembler.system_call(Abi::WRITE, 2)?;
    assembler.system_call(Abi::EXIT, 1)?;

    let entry = assembler.here();
    assembler.set(abi.global_pointer.into(), script.data_pointer as i64)?;
    for step in &script.steps {
        assembler.step(step, start)?;
    }
    assembler.system_call(Abi::EXIT, 0)?;
    Ok((assembler.code, entry))
}

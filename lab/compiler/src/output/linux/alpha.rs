//! Alpha's start-up code for Linux programs.

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::{Abi, Target};

use super::assembler::Operand::{I, R};
use super::assembler::{Assembled, Assembler};
use super::script::{Argument, Script, Step};

const RESULT: i64 = 0;
const LINK: i64 = 26;
const ARGUMENT: [i64; 4] = [16, 17, 18, 19];
const TEMPORARY: i64 = 1;
const CURSOR: i64 = 9;
const LEFT: i64 = 10;
/// The stack pointer, which compiled code leaves alone. Here it keeps the input's length.
const LENGTH: i64 = 30;
const ZERO: i64 = 31;

struct Alpha;

impl Assembler<'_, Alpha> {
    fn branch(&mut self, mnemonic: &str, register: i64, to: u64) -> Assembled {
        self.put(
            mnemonic,
            &[R(register), I(to.wrapping_sub(self.here() + 4) as i64 / 4)],
        )
    }

    /// Sets `register` to `from + value`, for a value within 2^31.
    fn add(&mut self, register: i64, from: i64, value: i64) -> Assembled {
        let low = i64::from(value as i16);
        self.put("ldah", &[R(register), I((value - low) >> 16), R(from)])?;
        self.put("lda", &[R(register), I(low), R(register)])
    }

    fn address(&mut self, register: i64, address: u64) -> Assembled {
        self.branch("br", register, self.here() + 4)?;
        self.add(register, register, address.wrapping_sub(self.here()) as i64)
    }

    fn system_call(&mut self, call: u64, first: i64) -> Assembled {
        let number = self.abi.own_call(call) as i64;
        self.put("lda", &[R(RESULT), I(number), R(ZERO)])?;
        self.put("lda", &[R(ARGUMENT[0]), I(first), R(ZERO)])?;
        self.put("callsys", &[])
    }

    /// Reads or writes up to `LEFT` bytes at `address`, and leaves in `LEFT` what it could not.
    fn transfer(&mut self, call: u64, stream: i64, address: u64, failed: u64) -> Assembled {
        self.address(CURSOR, address)?;
        let again = self.here();
        self.put("bis", &[R(CURSOR), R(CURSOR), R(ARGUMENT[1])])?;
        self.put("bis", &[R(LEFT), R(LEFT), R(ARGUMENT[2])])?;
        self.system_call(call, stream)?;
        self.branch("bne", ARGUMENT[3], failed)?;
        self.put("addq", &[R(CURSOR), R(RESULT), R(CURSOR)])?;
        self.put("subq", &[R(LEFT), R(RESULT), R(LEFT)])?;
        self.put("cmoveq", &[R(LEFT), I(0), R(RESULT)])?;
        self.branch("bne", RESULT, again)
    }

    fn argument(&mut self, register: i64, argument: Argument) -> Assembled {
        match argument {
            Argument::Address(address) => self.address(register, address),
            Argument::Count(count) => self.add(register, ZERO, count as i64),
            Argument::InputLength => self.put("bis", &[R(LENGTH), R(LENGTH), R(register)]),
        }
    }

    fn step(&mut self, step: &Step, failed: u64) -> Assembled {
        match *step {
            Step::ReadExactly { address, bytes } => {
                self.add(LEFT, ZERO, bytes as i64)?;
                self.transfer(Abi::READ, 0, address, failed)?;
                self.branch("bne", LEFT, failed)
            }
            Step::ReadRest {
                address,
                min,
                max,
                step,
            } => {
                self.add(LEFT, ZERO, max as i64 + 1)?;
                self.put("bis", &[R(LEFT), R(LEFT), R(LENGTH)])?;
                self.transfer(Abi::READ, 0, address, failed)?;
                self.branch("beq", LEFT, failed)?;
                self.put("subq", &[R(LENGTH), R(LEFT), R(LENGTH)])?;
                self.add(TEMPORARY, LENGTH, -(min as i64))?;
                // Long division by the step must leave nothing.
                self.branch("blt", TEMPORARY, failed)?;
                for multiple in (0..32)
                    .rev()
                    .map(|doubling| (step as i64) << doubling)
                    .filter(|&multiple| multiple <= max as i64)
                {
                    self.add(RESULT, TEMPORARY, -multiple)?;
                    self.put("cmovge", &[R(RESULT), R(RESULT), R(TEMPORARY)])?;
                }
                self.branch("bne", TEMPORARY, failed)
            }
            Step::Call {
                address,
                ref arguments,
            } => {
                for (&register, &argument) in self.convention.arguments.iter().zip(arguments) {
                    self.argument(register.into(), argument)?;
                }
                let callee = self.abi.callee.into();
                self.address(callee, address)?;
                self.put("jsr", &[R(LINK), R(callee)])
            }
            Step::Write { address, length } => {
                self.argument(LEFT, length)?;
                self.transfer(Abi::WRITE, 1, address, failed)?;
                self.branch("bne", LEFT, failed)
            }
        }
    }
}

/// The code for `script`, to lie at `start`, and the address at which it is entered.
pub(super) fn start_up(
    target: &Target,
    abi: &Abi,
    script: &Script,
    start: u64,
) -> Result<(Vec<u8>, u64), Diagnostic> {
    let mut assembler = Assembler::<Alpha>::new(target, abi, start)?;
    assembler.address(ARGUMENT[1], script.message.0)?;
    assembler.add(ARGUMENT[2], ZERO, script.message.1 as i64)?;
    assembler.system_call(Abi::WRITE, 2)?;
    assembler.system_call(Abi::EXIT, 1)?;
    let entry = assembler.here();
    assembler.address(abi.global_pointer.into(), script.data_pointer)?;
    script
        .steps
        .iter()
        .try_for_each(|step| assembler.step(step, start))?;
    assembler.system_call(Abi::EXIT, 0)?;
    Ok((assembler.code, entry))
}

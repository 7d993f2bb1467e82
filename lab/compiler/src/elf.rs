//! A compiled kernel as a static Linux program that filters standard input.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::Length;
use cyclesmith_target::{Abi, Architecture, Target};

use crate::{Compiled, EntryPoint, bases};

/// The most data that the program takes.
const MOST_INPUT: usize = 64 << 20;
/// A multiple of every page size.
const PAGE: u64 = 0x1_0000;
/// Where the code starts in the file, after the headers and the error message.
const CODE_OFFSET: u64 = 0x400;
const MESSAGE_OFFSET: usize = 0x100;
const DEFAULT_KEY_BYTES: usize = 16;

/// Which of a kernel's entry points the program runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct ElfOptions {
    pub decrypt: bool,
    /// The length of a key that may have several. The default is 16 bytes, or else the shortest.
    pub key_bytes: Option<usize>,
}

/// What the start-up code does. A step that fails prints the complaint and exits with 1.
pub(crate) struct Script {
    pub data_pointer: u64,
    /// Its address and length.
    pub complaint: (u64, usize),
    pub steps: Vec<Step>,
}

pub(crate) enum Step {
    ReadExactly {
        address: u64,
        bytes: usize,
    },
    /// Reads to the end of the input, whose length must be in the range.
    ReadRest {
        address: u64,
        min: usize,
        max: usize,
        step: usize,
    },
    Call {
        address: u64,
        arguments: Vec<Argument>,
    },
    Write {
        address: u64,
        length: Argument,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Address(u64),
    Count(usize),
    /// The length that `ReadRest` found.
    InputLength,
}

struct Planner {
    steps: Vec<Step>,
    /// What standard input should hold, for the complaint.
    expected: Vec<String>,
    free: u64,
    key_bytes: Option<usize>,
}

impl Planner {
    /// Reads an entry point's inputs, calls it and writes its outputs. With `rest`, its last input
    /// takes all that is left.
    fn call(&mut self, entry: &EntryPoint, address: u64, rest: bool) -> Result<(), Diagnostic> {
        let last_input = entry
            .parameters
            .iter()
            .rposition(|parameter| !parameter.output)
            .filter(|_| rest);
        let (mut arguments, mut lengths, mut writes) =
            (Vec::new(), Vec::<Argument>::new(), Vec::new());
        for (place, parameter) in entry.parameters.iter().enumerate() {
            let refuse = |message: String| Diagnostic::new(message).at(parameter.location.clone());
            let address = self.free;
            let is_rest =
                Some(place) == last_input && !matches!(parameter.length, Length::SameAs(_));
            let length = match parameter.length {
                Length::Fixed(bytes) => Argument::Count(bytes),
                Length::SameAs(other) => lengths[other],
                Length::Range { .. } if is_rest => Argument::InputLength,
                range @ Length::Range { min, .. } => {
                    let bytes = self
                        .key_bytes
                        .unwrap_or(if range.allows(DEFAULT_KEY_BYTES) {
                            DEFAULT_KEY_BYTES
                        } else {
                            min
                        });
                    if !range.allows(bytes) || bytes > MOST_INPUT {
                        return Err(refuse(format!(
                            "`{}` takes {range}, not {bytes}",
                            parameter.name
                        )));
                    }
                    Argument::Count(bytes)
                }
            };
            let room = if let Argument::Count(bytes) = length {
                bytes
            } else {
                MOST_INPUT
            };
            self.free += (room as u64 + 1).next_multiple_of(64);
            match (parameter.output, parameter.length, length) {
                (true, ..) => writes.push(Step::Write { address, length }),
                (_, Length::Range { min, max, step }, Argument::InputLength) => {
                    let max = max.unwrap_or(usize::MAX).min(MOST_INPUT);
                    self.expected.push(format!(
                        "{} ({}, at most {max})",
                        parameter.name, parameter.length
                    ));
                    self.steps.push(Step::ReadRest {
                        address,
                        min,
                        max,
                        step,
                    });
                }
                (_, _, Argument::Count(bytes)) => {
                    self.expected
                        .push(format!("{} ({bytes} bytes)", parameter.name));
                    self.steps.push(if is_rest {
                        Step::ReadRest {
                            address,
                            min: bytes,
                            max: bytes,
                            step: 1,
                        }
                    } else {
                        Step::ReadExactly { address, bytes }
                    });
                }
                _ => {
                    return Err(refuse(format!(
                        "a program cannot tell where `{}` starts in its input",
                        parameter.name
                    )));
                }
            }
            lengths.push(length);
            arguments.push(Argument::Address(address));
            arguments.extend(matches!(parameter.length, Length::Range { .. }).then_some(length));
        }
        self.steps.push(Step::Call { address, arguments });
        self.steps.extend(writes);
        Ok(())
    }
}

impl Compiled {
    /// A static Linux program. It reads the inputs of `setup`, if there is one, and then the data
    /// from standard input, and writes the result.
    ///
    /// # Errors
    /// If the base has no Linux, or the kernel has no entry point to run.
    pub fn elf(&self, target: &Target, options: ElfOptions) -> Result<Vec<u8>, Diagnostic> {
        let Some(abi) = target
            .descriptor()
            .abi
            .filter(|_| target.bundle_width() == 1)
        else {
            return Err(Diagnostic::new(format!(
                "`{}` on `{}` cannot run Linux programs",
                target.isa_name(),
                target.machine().name
            ))
            .help("use `--emit asm`, or the base `alpha` or `rv64`"));
        };
        let setup = self
            .entry("setup_decrypt")
            .filter(|_| options.decrypt)
            .or(self.entry("setup"));
        let name = if options.decrypt {
            "decrypt"
        } else {
            "encrypt"
        };
        let only = self
            .entries
            .iter()
            .filter(|entry| !entry.name.starts_with("setup"))
            .collect::<Vec<_>>();
        let main = match (self.entry(name), &only[..]) {
            (Some(main), _) => main,
            (None, &[main]) if !options.decrypt => main,
            _ => {
                return Err(Diagnostic::new(format!(
                    "the kernel has no entry point `{name}`"
                )));
            }
        };

        let start_up = CODE_OFFSET + self.code.len() as u64;
        // A page is left for the start-up code, which must know where the data is.
        let data_offset = (start_up + PAGE).next_multiple_of(PAGE);
        let free = abi.load_address + data_offset + (self.data.len() as u64).next_multiple_of(PAGE);
        let mut planner = Planner {
            steps: Vec::new(),
            expected: Vec::new(),
            free,
            key_bytes: options.key_bytes,
        };
        for (entry, rest) in setup
            .map(|setup| (setup, false))
            .into_iter()
            .chain([(main, true)])
        {
            planner.call(
                entry,
                abi.load_address + CODE_OFFSET + (entry.address - self.code_address),
                rest,
            )?;
        }
        let mut complaint = format!(
            "error: cannot read or write, or standard input is not: {}",
            planner.expected.join(", ")
        )
        .into_bytes();
        complaint.truncate(CODE_OFFSET as usize - MESSAGE_OFFSET - 1);
        complaint.push(b'\n');
        let script = Script {
            data_pointer: abi.load_address + data_offset + (self.data_pointer - self.data_address),
            complaint: (abi.load_address + MESSAGE_OFFSET as u64, complaint.len()),
            steps: planner.steps,
        };
        let write_start_up = match abi.architecture {
            Architecture::Alpha => bases::alpha::start_up,
            Architecture::RiscV => bases::rv64::start_up,
        };
        let (start_up_code, entry) =
            write_start_up(target, abi, &script, abi.load_address + start_up)?;
        let text_bytes = start_up + start_up_code.len() as u64;
        let memory_bytes = planner.free - abi.load_address - data_offset;
        if text_bytes > data_offset || memory_bytes > 1 << 30 {
            return Err(Diagnostic::new(
                "this kernel's parameters are too many or too long for a program",
            ));
        }

        let mut file = header(abi, entry);
        file.extend(segment(
            READ | EXECUTE,
            abi.load_address,
            0,
            text_bytes,
            text_bytes,
        ));
        file.extend(segment(
            READ | WRITE,
            abi.load_address,
            data_offset,
            self.data.len() as u64,
            memory_bytes,
        ));
        for (offset, bytes) in [
            (MESSAGE_OFFSET as u64, &complaint),
            (CODE_OFFSET, &self.code),
            (start_up, &start_up_code),
            (data_offset, &self.data),
        ] {
            file.resize(offset as usize, 0);
            file.extend(bytes);
        }
        Ok(file)
    }
}

const EXECUTE: u32 = 1;
const WRITE: u32 = 2;
const READ: u32 = 4;

/// The header of a 64-bit little-endian executable with two segments and no sections.
fn header(abi: &Abi, entry: u64) -> Vec<u8> {
    const EXECUTABLE: u16 = 2;
    let mut header = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    header.extend(
        [EXECUTABLE, abi.elf_machine]
            .map(u16::to_le_bytes)
            .as_flattened(),
    );
    header.extend(1_u32.to_le_bytes());
    header.extend([entry, 64, 0].map(u64::to_le_bytes).as_flattened());
    header.extend(0_u32.to_le_bytes());
    header.extend([64, 56, 2, 64, 0, 0].map(u16::to_le_bytes).as_flattened());
    header
}

fn segment(flags: u32, base: u64, offset: u64, file_bytes: u64, memory_bytes: u64) -> Vec<u8> {
    const LOAD: u32 = 1;
    let sizes = [
        offset,
        base + offset,
        base + offset,
        file_bytes,
        memory_bytes,
        PAGE,
    ]
    .map(u64::to_le_bytes);
    [
        [LOAD, flags].map(u32::to_le_bytes).as_flattened(),
        sizes.as_flattened(),
    ]
    .concat()
}

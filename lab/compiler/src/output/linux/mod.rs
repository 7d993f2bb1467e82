//! A compiled kernel as a static Linux program that filters standard input.

mod alpha;
mod assembler;
mod elf;
mod riscv;
mod script;

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::{Architecture, Target};

use super::compiled::Compiled;
use elf::{Image, PAGE};
use script::{Planner, Script};

/// Where the code starts in the file, after the headers and the error message.
const CODE_OFFSET: u64 = 0x400;
const MESSAGE_OFFSET: usize = 0x100;

/// Which of a kernel's entry points the program runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct ElfOptions {
    pub decrypt: bool,
    /// The length of a key that may have several. The default is 16 bytes, or else the shortest.
    pub key_bytes: Option<usize>,
    /// The length of the associated data. The default is the shortest.
    pub ad_bytes: Option<usize>,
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
            ad_bytes: options.ad_bytes,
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
        let mut message = format!(
            "error: cannot read or write, or standard input is not: {}",
            planner.expected.join(", ")
        )
        .into_bytes();
        message.truncate(CODE_OFFSET as usize - MESSAGE_OFFSET - 1);
        message.push(b'\n');
        let script = Script {
            data_pointer: abi.load_address + data_offset + (self.data_pointer - self.data_address),
            message: (abi.load_address + MESSAGE_OFFSET as u64, message.len()),
            steps: planner.steps,
        };
        let write_start_up = match abi.architecture {
            Architecture::Alpha => alpha::start_up,
            Architecture::RiscV => riscv::start_up,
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

        let image = Image {
            entry,
            text: &[
                (MESSAGE_OFFSET as u64, &message),
                (CODE_OFFSET, &self.code),
                (start_up, &start_up_code),
            ],
            data: (data_offset, &self.data),
            memory_bytes,
        };
        image.write(abi)
    }
}

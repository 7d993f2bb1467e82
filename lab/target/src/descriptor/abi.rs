//! The Linux ABIs that a descriptor can name: each one's ELF format, registers and system calls.

use cyclesmith_lang::isa::RegisterFile;

use super::Convention;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    Alpha,
    RiscV,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Abi {
    /// As a descriptor's `abi` gives it.
    pub name: &'static str,
    /// The built-in base that runs its programs when the user names none.
    pub usual_base: &'static str,
    pub architecture: Architecture,
    /// The width of a register, which is also the ELF class.
    pub word_bits: u32,
    pub elf_machine: u16,
    /// What `uname` says.
    pub machine_name: &'static str,
    /// Where the programs that we write are loaded.
    pub load_address: u64,
    pub page_bytes: u64,
    pub zero: u32,
    pub stack_pointer: u32,
    pub global_pointer: u32,
    /// Holds the address of the routine that start-up code calls.
    pub callee: u32,
    /// The registers that hold return addresses by convention, the usual one first.
    pub link_registers: &'static [u16],
    pub call_number: u32,
    pub arguments: [u32; 6],
    pub result: u32,
    /// Is 1 after a call that failed, when `result` holds the error's number. Without it, the
    /// number is negated.
    pub failed: Option<u32>,
    /// Its own numbers for the calls that it gets, each with Linux's generic number. `None` if it
    /// uses the generic ones.
    own_calls: Option<&'static [(u64, u64)]>,
    /// The number of ENOSYS. The other errors of those calls have one number everywhere.
    pub no_such_call: u64,
}

const REGISTERS: usize = 32;

const RISCV64: Abi = Abi {
    name: "riscv64-linux",
    usual_base: "rv64",
    architecture: Architecture::RiscV,
    word_bits: 64,
    elf_machine: 243,
    machine_name: "riscv64",
    // Below 2 GiB, two instructions make any address.
    load_address: 0x1_0000,
    page_bytes: 4096,
    zero: 0,
    stack_pointer: 2,
    global_pointer: 3,
    callee: 6,
    link_registers: &[1, 5],
    call_number: 17,
    arguments: [10, 11, 12, 13, 14, 15],
    result: 10,
    failed: None,
    own_calls: None,
    no_such_call: 38,
};

impl Abi {
    pub const READ: u64 = 63;
    pub const WRITE: u64 = 64;
    pub const EXIT: u64 = 93;
    pub const EXIT_GROUP: u64 = 94;
    pub const BRK: u64 = 214;

    pub const ALL: &'static [Abi; 3] = &[
        Abi {
            name: "alpha-linux",
            usual_base: "alpha",
            architecture: Architecture::Alpha,
            word_bits: 64,
            elf_machine: 0x9026,
            machine_name: "alpha",
            load_address: 0x1_2000_0000,
            page_bytes: 8192,
            zero: 31,
            stack_pointer: 30,
            global_pointer: 29,
            callee: 27,
            link_registers: &[26],
            call_number: 0,
            arguments: [16, 17, 18, 19, 20, 21],
            result: 0,
            failed: Some(19),
            own_calls: Some(&[
                (1, Self::EXIT),
                (3, Self::READ),
                (4, Self::WRITE),
                (17, Self::BRK),
                (405, Self::EXIT_GROUP),
            ]),
            no_such_call: 78,
        },
        RISCV64,
        Abi {
            name: "riscv32-linux",
            usual_base: "rv32",
            word_bits: 32,
            machine_name: "riscv32",
            ..RISCV64
        },
    ];

    /// Linux's generic number for one of its own system calls.
    pub fn generic_call(&self, number: u64) -> Option<u64> {
        self.own_calls.map_or(Some(number), |calls| {
            Some(calls.iter().find(|(own, _)| *own == number)?.1)
        })
    }

    /// Its own number for a generic system call.
    pub fn own_call(&self, generic: u64) -> u64 {
        let mut calls = self.own_calls.into_iter().flatten();
        (calls.find(|(_, each)| *each == generic)).map_or(generic, |(own, _)| *own)
    }

    /// What a base lacks for this ABI, if anything.
    pub(super) fn check(
        &self,
        general: &RegisterFile,
        convention: Option<&Convention>,
    ) -> Result<(), String> {
        let Self {
            word_bits,
            zero,
            stack_pointer,
            global_pointer,
            callee,
            ..
        } = *self;
        if (general.width, general.names.len(), general.zero) != (word_bits, REGISTERS, Some(zero))
        {
            return Err(format!(
                "{REGISTERS} general registers of {word_bits} bits, with zero in register {zero}"
            ));
        }
        let link = u32::from(self.link_registers[0]);
        let suits = |convention: &Convention| {
            (convention.data, convention.link) == (global_pointer, link)
                && !convention.may_change(stack_pointer)
                && !convention.arguments.contains(&callee)
        };
        if convention.is_some_and(suits) {
            return Ok(());
        }
        Err(format!(
            "`data_register = {global_pointer}`, `link_register = {link}`, no argument in register \
             {callee}, and register {stack_pointer} left alone"
        ))
    }
}

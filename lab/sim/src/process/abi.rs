//! What Linux on each base expects in registers, and how it numbers its calls.

use super::calls::{BRK, EXIT, EXIT_GROUP, READ, WRITE};
use super::errno::ENOSYS;

pub(crate) struct Abi {
    pub(super) base: &'static str,
    pub(super) elf_machine: u16,
    pub(super) page_bytes: u64,
    /// What `AT_HWCAP` says.
    pub(super) capabilities: u64,
    pub(crate) stack_pointer: u32,
    /// The registers that hold return addresses by convention, the usual one first.
    pub(crate) link_registers: &'static [u16],
    pub(super) call_number: u32,
    pub(super) arguments: [u32; 6],
    pub(super) result: u32,
    /// Is 1 after a call that failed, when `result` holds the error's number. Without it, the
    /// number is negated.
    pub(super) failed: Option<u32>,
    /// Its own numbers for the calls that it gets, unless it has Linux's generic ones.
    pub(super) own_calls: Option<&'static [(u64, u64)]>,
    /// The number of ENOSYS. The other errors of those calls have one number everywhere.
    pub(super) no_such_call: u64,
}

pub(super) const ABIS: &[Abi] = &[
    Abi {
        base: "alpha",
        elf_machine: 0x9026,
        page_bytes: 8192,
        capabilities: 0,
        stack_pointer: 30,
        link_registers: &[26],
        call_number: 0,
        arguments: [16, 17, 18, 19, 20, 21],
        result: 0,
        failed: Some(19),
        own_calls: Some(&[
            (1, EXIT),
            (3, READ),
            (4, WRITE),
            (17, BRK),
            (405, EXIT_GROUP),
        ]),
        no_such_call: 78,
    },
    Abi {
        base: "rv64",
        elf_machine: object::elf::EM_RISCV,
        page_bytes: 4096,
        // A bit for each of the letters A, C, D, F, I and M.
        capabilities: 0x112d,
        stack_pointer: 2,
        link_registers: &[1, 5],
        call_number: 17,
        arguments: [10, 11, 12, 13, 14, 15],
        result: 10,
        failed: None,
        own_calls: None,
        no_such_call: ENOSYS.0,
    },
];

impl Abi {
    pub(crate) fn of(base: &str) -> Option<&'static Abi> {
        ABIS.iter().find(|abi| abi.base == base)
    }

    pub(super) fn generic_call(&self, number: u64) -> Option<u64> {
        self.own_calls.map_or(Some(number), |calls| {
            Some(calls.iter().find(|(own, _)| *own == number)?.1)
        })
    }
}

/// The registers that steer the return stack.
pub(crate) fn link_registers(base: &str) -> &'static [u16] {
    Abi::of(base).map_or(&[], |abi| abi.link_registers)
}

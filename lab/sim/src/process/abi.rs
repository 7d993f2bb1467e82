//! What Linux on each base expects in registers, and how it numbers its calls.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Call {
    Exit,
    Read,
    Write,
    Break,
}

pub(super) struct Abi {
    pub(super) base: &'static str,
    pub(super) elf_machine: u16,
    pub(super) page_bytes: u64,
    pub(super) stack_pointer: u32,
    link_registers: &'static [u16],
    pub(super) call_number: u32,
    pub(super) arguments: [u32; 3],
    pub(super) result: u32,
    /// Is 1 after a call that failed, when `result` holds the error's number. Without it, the
    /// number is negated.
    pub(super) failed: Option<u32>,
    pub(super) calls: &'static [(u64, Call)],
    /// The number of ENOSYS. The other errors in use have one number everywhere.
    pub(super) no_such_call: u64,
}

pub(super) const ABIS: &[Abi] = &[
    Abi {
        base: "alpha",
        elf_machine: 0x9026,
        page_bytes: 8192,
        stack_pointer: 30,
        link_registers: &[26],
        call_number: 0,
        arguments: [16, 17, 18],
        result: 0,
        failed: Some(19),
        calls: &[
            (1, Call::Exit),
            (3, Call::Read),
            (4, Call::Write),
            (17, Call::Break),
            (405, Call::Exit),
        ],
        no_such_call: 78,
    },
    Abi {
        base: "rv64",
        elf_machine: object::elf::EM_RISCV,
        page_bytes: 4096,
        stack_pointer: 2,
        link_registers: &[1, 5],
        call_number: 17,
        arguments: [10, 11, 12],
        result: 10,
        failed: None,
        calls: &[
            (63, Call::Read),
            (64, Call::Write),
            (93, Call::Exit),
            (94, Call::Exit),
            (214, Call::Break),
        ],
        no_such_call: 38,
    },
];

/// The registers that hold return addresses by convention, which steer the return stack.
pub(crate) fn link_registers(base: &str) -> &'static [u16] {
    ABIS.iter()
        .find(|abi| abi.base == base)
        .map_or(&[], |abi| abi.link_registers)
}

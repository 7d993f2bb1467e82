//! Reads a static Linux program.

use object::LittleEndian;
use object::elf::{ET_DYN, ET_EXEC, FileHeader64, PF_W, PF_X, PT_INTERP, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};

use super::abi::{ABIS, Abi};
use crate::memory::Permissions;

/// Why a file can't be run. Each reads on from the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ElfError {
    #[error("is not an ELF file: give a static Linux program, such as `compile --emit elf` writes")]
    NotElf,
    #[error("is cut short or damaged: build or copy it again")]
    Damaged,
    #[error("is for {0}, and only Alpha programs can run: build it with `alpha-linux-gnu-gcc`")]
    Foreign(String),
    #[error("is for `{program}`, but the instruction set is `{target}`: pass `--isa {program}`")]
    WrongBase {
        program: &'static str,
        target: String,
    },
    #[error("is dynamically linked: link it with `-static -nostdlib`")]
    Dynamic,
    #[error("is not a linked program: link it with `-static -nostdlib`")]
    NotExecutable,
    #[error("needs more than the 1 GiB that guest memory may span, stack and heap included")]
    TooLarge,
}

pub(super) struct Segment<'a> {
    pub(super) address: u64,
    pub(super) bytes: &'a [u8],
    /// What lies beyond `bytes` is zeros.
    pub(super) size: u64,
    pub(super) permissions: Permissions,
    pub(super) is_code: bool,
}

pub(super) struct Image<'a> {
    pub(super) abi: &'static Abi,
    pub(super) entry: u64,
    pub(super) segments: Vec<Segment<'a>>,
}

fn processor_name(machine: u16) -> String {
    match machine {
        object::elf::EM_X86_64 => "x86-64".into(),
        object::elf::EM_386 => "x86".into(),
        object::elf::EM_AARCH64 | object::elf::EM_ARM => "ARM".into(),
        object::elf::EM_RISCV => "RISC-V".into(),
        _ => format!("another processor (ELF machine {machine:#x})"),
    }
}

pub(super) fn parse(file: &[u8]) -> Result<Image<'_>, ElfError> {
    if !file.starts_with(b"\x7fELF") {
        return Err(ElfError::NotElf);
    }
    // The machine has the same place in every kind of ELF file.
    let machine = file
        .get(18..20)
        .map(|bytes| u16::from_le_bytes([bytes[0], bytes[1]]))
        .ok_or(ElfError::Damaged)?;
    let abi = ABIS
        .iter()
        .find(|abi| abi.elf_machine == machine)
        .ok_or_else(|| ElfError::Foreign(processor_name(machine)))?;
    let header = FileHeader64::<LittleEndian>::parse(file).map_err(|_| ElfError::Damaged)?;
    let order = LittleEndian;
    let programs = header
        .program_headers(order, file)
        .map_err(|_| ElfError::Damaged)?;
    if header.e_type(order) == ET_DYN
        || programs
            .iter()
            .any(|program| program.p_type(order) == PT_INTERP)
    {
        return Err(ElfError::Dynamic);
    }
    let mut segments = Vec::new();
    for program in programs
        .iter()
        .filter(|program| program.p_type(order) == PT_LOAD && program.p_memsz(order) > 0)
    {
        let (address, size, flags) = (
            program.p_vaddr(order),
            program.p_memsz(order),
            program.p_flags(order),
        );
        let bytes = program.data(order, file).map_err(|()| ElfError::Damaged)?;
        if bytes.len() as u64 > size || address.checked_add(size).is_none_or(|end| end > 1 << 61) {
            return Err(ElfError::Damaged);
        }
        let permissions = [(PF_W, Permissions::DATA), (PF_X, Permissions::CODE)]
            .into_iter()
            .filter(|(flag, _)| flags & flag != 0)
            .fold(Permissions::CONSTANT, |all, (_, more)| all | more);
        segments.push(Segment {
            address,
            bytes,
            size,
            permissions,
            is_code: flags & PF_X != 0,
        });
    }
    if header.e_type(order) != ET_EXEC || segments.is_empty() {
        return Err(ElfError::NotExecutable);
    }
    Ok(Image {
        abi,
        entry: header.e_entry(order),
        segments,
    })
}

//! Reads a statically linked program.

use std::ops::Range;

use cyclesmith_target::{Abi, Architecture, records};
use object::LittleEndian;
use object::elf::{
    DT_NEEDED, ELFCLASS64, ELFDATA2MSB, ET_DYN, ET_EXEC, FileHeader32, FileHeader64, PF_W, PF_X,
    PT_GNU_STACK, PT_INTERP, PT_LOAD, SHF_ALLOC, SHF_EXECINSTR, SHF_TLS, SHT_NOTE,
    SHT_RISCV_ATTRIBUTES,
};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, SectionTable};

use super::symbols::{self, Symbol};
use crate::memory::{ADDRESS_END, Permissions};

const ORDER: LittleEndian = LittleEndian;
/// Where a position-independent program goes: low, and aligned as any linker could ask.
const MOVABLE_START: u64 = 0x20_0000;

/// Why a file can't be run. Each reads on from the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ElfError {
    #[error(
        "is not an ELF file: give a static program, built with `riscv64-linux-gnu-gcc -static` \
         or `compile --emit elf`"
    )]
    NotElf,
    #[error("is cut short or damaged: build or copy it again")]
    Damaged,
    #[error(
        "is for {0}, and only RISC-V and Alpha programs can run: build it with \
         `riscv64-linux-gnu-gcc -static`"
    )]
    Foreign(String),
    #[error("is for `{program}`, but the instruction set is `{target}`: pass `--isa {program}`")]
    WrongBase {
        program: &'static str,
        target: String,
    },
    #[error(
        "was built when `{0}` had another encoding: give `--isa` the same files in the same order, \
         or write one header or library for all of them and build it again"
    )]
    Reencoded(String),
    #[error("is dynamically linked: link it with `-static`")]
    Dynamic,
    #[error("is not a linked program: link it with `-static`")]
    NotExecutable,
    #[error(
        "needs {} MiB of memory for its image and its stack, which is more than it was given: raise `--memory`",
        needed.div_ceil(1 << 20)
    )]
    TooLarge { needed: u64 },
    #[error(
        "doesn't fit in an address space of 256 GiB, or 4 GiB if it has 32 bits, with a stack above it"
    )]
    TooWide,
    #[error("has over 4 MiB of arguments and environment: pass them in a file")]
    LongArguments,
    #[error(
        "has memory or a console at addresses over 4 GiB apart: link its parts closer together"
    )]
    TooSpread,
    #[error("is for `{0}`, and only RISC-V programs run on bare metal: pass `--system linux`")]
    NoBareMetal(&'static str),
}

pub(super) struct Segment<'a> {
    pub(super) address: u64,
    /// Where `bytes` lie in a bare-metal program's flash, for its start-up code to copy.
    pub(super) load_address: u64,
    pub(super) bytes: &'a [u8],
    /// Where they are in the file.
    offset: usize,
    /// What lies beyond `bytes` is zeros.
    pub(super) size: u64,
    pub(super) permissions: Permissions,
    pub(super) is_code: bool,
}

/// The program headers as they lie in memory, where the C library looks for its thread-local data.
pub(super) struct Headers {
    pub(super) address: u64,
    pub(super) entry_bytes: u64,
    pub(super) count: u64,
}

pub struct Program<'a> {
    pub abi: &'static Abi,
    pub(super) entry: u64,
    /// What was added to the file's addresses, if it is position-independent.
    pub(super) bias: u64,
    pub(super) segments: Vec<Segment<'a>>,
    pub(super) headers: Headers,
    pub(super) stack_permissions: Permissions,
    /// The addresses of the sections that take memory, but for notes. None if there is no table of them.
    pub(super) sections: Vec<Range<u64>>,
    /// The sections of code, or with no table of sections, the segments.
    pub(super) code: Vec<&'a [u8]>,
    /// Each with its name.
    pub(super) debug_sections: Vec<(&'a [u8], &'a [u8])>,
    /// Its record of its custom instructions' encodings.
    pub(super) encodings: &'a [u8],
    /// Whether it has the note in which the C library names its kernel, or Go's runtime.
    pub(super) names_linux: bool,
    /// The addresses of the symbols `tohost` and `fromhost`.
    pub(super) mailboxes: [Option<u64>; 2],
    /// By address. Empty if the file is stripped.
    pub symbols: Vec<Symbol>,
    /// The extensions that it says it was built for, if it says.
    pub extensions: Option<Vec<String>>,
}

/// The class, the byte order and the machine have the same places in every kind of ELF file.
fn identify(file: &[u8]) -> Result<&'static Abi, ElfError> {
    if !file.starts_with(b"\x7fELF") {
        return Err(ElfError::NotElf);
    }
    let start: &[u8; 20] = file.first_chunk().ok_or(ElfError::Damaged)?;
    let machine = u16::from_le_bytes([start[18], start[19]]);
    let word_bits = if start[4] == ELFCLASS64 { 64 } else { 32 };
    let mut abis = Abi::ALL.iter();
    let abi = abis.find(|abi| (abi.elf_machine, abi.word_bits) == (machine, word_bits));
    Err(ElfError::Foreign(match (abi, machine) {
        _ if start[5] == ELFDATA2MSB => "a big-endian processor".into(),
        (Some(abi), _) => return Ok(abi),
        (_, object::elf::EM_X86_64) => "x86-64".into(),
        (_, object::elf::EM_386) => "x86".into(),
        (_, object::elf::EM_AARCH64 | object::elf::EM_ARM) => "ARM".into(),
        _ => format!("another processor (ELF machine {machine:#x})"),
    }))
}

fn permissions(flags: u32) -> Permissions {
    [(PF_W, Permissions::DATA), (PF_X, Permissions::CODE)]
        .into_iter()
        .filter(|(flag, _)| flags & flag != 0)
        .fold(Permissions::CONSTANT, |all, (_, more)| all | more)
}

impl<'a> Program<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, ElfError> {
        let abi = identify(file)?;
        match abi.word_bits {
            32 => Self::of_class::<FileHeader32<LittleEndian>>(file, abi),
            _ => Self::of_class::<FileHeader64<LittleEndian>>(file, abi),
        }
    }

    /// The size of all its code.
    pub fn code_bytes(&self) -> u64 {
        self.code.iter().map(|code| code.len() as u64).sum()
    }

    /// The address of each stretch that is loaded, and where it is in the file.
    pub fn image(&self) -> Vec<(u64, Range<usize>)> {
        let place = |each: &Segment| (each.address, each.offset..each.offset + each.bytes.len());
        self.segments.iter().map(place).collect()
    }

    fn of_class<Header: FileHeader<Endian = LittleEndian>>(
        file: &'a [u8],
        abi: &'static Abi,
    ) -> Result<Self, ElfError> {
        let damaged = |_| ElfError::Damaged;
        let header = Header::parse(file).map_err(damaged)?;
        let parts = header.program_headers(ORDER, file).map_err(damaged)?;
        let of_type = |kind| parts.iter().filter(move |part| part.p_type(ORDER) == kind);
        let tags = parts
            .iter()
            .filter_map(|part| part.dynamic(ORDER, file).ok()?);
        let needs_library = tags
            .flatten()
            .any(|tag| tag.tag32(ORDER) == Some(DT_NEEDED));
        if needs_library || of_type(PT_INTERP).next().is_some() {
            return Err(ElfError::Dynamic);
        }
        let entry: u64 = header.e_entry(ORDER).into();
        let bias = match header.e_type(ORDER) {
            ET_EXEC => 0,
            // A library has no entry point.
            ET_DYN if entry != 0 => MOVABLE_START,
            _ => return Err(ElfError::NotExecutable),
        };
        let moved = |address: u64| address.wrapping_add(bias);
        // Leaving the very top of 64 bits free keeps address arithmetic from wrapping.
        let top = match abi.word_bits {
            32 => 1 << 32,
            _ => ADDRESS_END - 1,
        };
        let fits = |address: u64, size| address.checked_add(size).is_some_and(|end| end <= top);
        let mut headers = Headers {
            address: 0,
            entry_bytes: header.e_phentsize(ORDER).into(),
            count: 0,
        };
        let mut segments = Vec::new();
        for part in of_type(PT_LOAD).filter(|part| part.p_memsz(ORDER).into() > 0) {
            let [address, load_address, size, start]: [u64; 4] = [
                part.p_vaddr(ORDER),
                part.p_paddr(ORDER),
                part.p_memsz(ORDER),
                part.p_offset(ORDER),
            ]
            .map(Into::into);
            let [address, load_address] = [address, load_address].map(moved);
            let bytes = part.data(ORDER, file).or(Err(ElfError::Damaged))?;
            if bytes.len() as u64 > size || !fits(address, size) {
                return Err(ElfError::Damaged);
            }
            let offset = header.e_phoff(ORDER).into().wrapping_sub(start);
            if offset < bytes.len() as u64 {
                (headers.address, headers.count) = (address + offset, parts.len() as u64);
            }
            segments.push(Segment {
                address,
                load_address: match fits(load_address, bytes.len() as u64) {
                    true => load_address,
                    false => address,
                },
                bytes,
                offset: if bytes.is_empty() { 0 } else { start as usize },
                size,
                permissions: permissions(part.p_flags(ORDER)),
                is_code: part.p_flags(ORDER) & PF_X != 0,
            });
        }
        if segments.is_empty() {
            return Err(ElfError::NotExecutable);
        }
        let sections = header.sections(ORDER, file).map_err(damaged)?;
        let (mut places, mut code) = (Vec::new(), Vec::new());
        for section in sections.iter() {
            let has = |flag: u32| section.sh_flags(ORDER).into() & u64::from(flag) != 0;
            let (address, size) = (
                moved(section.sh_addr(ORDER).into()),
                section.sh_size(ORDER).into(),
            );
            let is_note = section.sh_type(ORDER) == SHT_NOTE;
            if has(SHF_ALLOC) && !has(SHF_TLS) && !is_note && fits(address, size) {
                places.push(address..address + size);
            }
            if has(SHF_EXECINSTR) {
                code.push(section.data(ORDER, file).map_err(damaged)?);
            }
        }
        if code.is_empty() {
            let segments = segments.iter().filter(|segment| segment.is_code);
            code.extend(segments.map(|segment| segment.bytes));
        }
        let mut symbols = symbols::read(&sections, file).map_err(damaged)?;
        (symbols.iter_mut())
            .for_each(|symbol| symbol.address = symbol.address.saturating_add(bias));
        Ok(Program {
            abi,
            entry: moved(entry),
            bias,
            segments,
            sections: places,
            code,
            debug_sections: (sections.iter())
                .filter_map(|section| {
                    let name = sections.section_name(ORDER, section).ok()?;
                    name.starts_with(b".debug_")
                        .then_some((name, section.data(ORDER, file).ok()?))
                })
                .collect(),
            encodings: match sections.section_by_name(ORDER, records::SECTION.as_bytes()) {
                Some((_, section)) => section.data(ORDER, file).map_err(damaged)?,
                None => &[],
            },
            names_linux: [&b".note.ABI-tag"[..], b".go.buildinfo"]
                .iter()
                .any(|name| sections.section_by_name(ORDER, name).is_some()),
            mailboxes: ["tohost", "fromhost"]
                .map(|name| symbols::find(&sections, file, name).map(moved)),
            headers,
            stack_permissions: of_type(PT_GNU_STACK).fold(Permissions::DATA, |all, part| {
                all | permissions(part.p_flags(ORDER))
            }),
            symbols,
            extensions: match abi.architecture {
                Architecture::RiscV => architecture(&sections, file)
                    .map_err(damaged)?
                    .map(extension_names),
                Architecture::Alpha => None,
            },
        })
    }
}

/// The attribute `Tag_RISCV_arch`, such as `rv64i2p0_m2p0_zba1p0`.
fn architecture<'a, Header: FileHeader<Endian = LittleEndian>>(
    sections: &SectionTable<'a, Header>,
    file: &'a [u8],
) -> object::Result<Option<&'a [u8]>> {
    const ARCHITECTURE: u64 = 5;
    let mut all = sections.iter();
    let Some(section) = all.find(|section| section.sh_type(ORDER) == SHT_RISCV_ATTRIBUTES) else {
        return Ok(None);
    };
    let mut vendors = section.attributes(ORDER, file)?.subsections()?;
    while let Some(vendor) = vendors.next()? {
        let mut groups = vendor.subsubsections();
        while let Some(group) = groups.next()?.filter(|_| vendor.vendor() == b"riscv") {
            let mut attributes = group.attributes();
            // An odd tag has text, and an even one a number.
            while let Some(tag) = attributes.read_tag()? {
                match tag {
                    ARCHITECTURE => return attributes.read_string().map(Some),
                    _ if tag % 2 == 1 => _ = attributes.read_string()?,
                    _ => _ = attributes.read_integer()?,
                }
            }
        }
    }
    Ok(None)
}

fn extension_names(architecture: &[u8]) -> Vec<String> {
    let without_version = |name: &str| {
        let minorless = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let bare = match minorless.strip_suffix('p') {
            Some(major) if minorless != name => {
                major.trim_end_matches(|c: char| c.is_ascii_digit())
            }
            _ => minorless,
        };
        bare.to_owned()
    };
    let text = String::from_utf8_lossy(architecture);
    let names = text.split('_').skip(1);
    names.map(without_version).collect()
}

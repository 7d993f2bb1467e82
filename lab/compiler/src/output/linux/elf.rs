//! Writes a static executable with two segments and no sections.

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::Abi;
use object::Endianness;
use object::elf::{ELFOSABI_NONE, ET_EXEC, PF_R, PF_W, PF_X, PT_LOAD};
use object::write::elf::{FileHeader, ProgramHeader, Writer};

/// A multiple of every page size.
pub(super) const PAGE: u64 = 0x1_0000;

/// Bytes and their offset, which is the same in the file and from the load address.
type Part<'a> = (u64, &'a [u8]);

pub(super) struct Image<'a> {
    pub entry: u64,
    /// What is never written, in order.
    pub text: &'a [Part<'a>],
    pub data: Part<'a>,
    /// The size of the data and the zeros after it.
    pub memory_bytes: u64,
}

impl Image<'_> {
    pub(super) fn write(&self, abi: &Abi) -> Result<Vec<u8>, Diagnostic> {
        let end = |(offset, bytes): &Part<'_>| offset + bytes.len() as u64;
        let text_bytes = self.text.last().map_or(0, end);
        let (data_offset, data) = self.data;
        let segments = [
            (PF_R | PF_X, 0, text_bytes, text_bytes),
            (
                PF_R | PF_W,
                data_offset,
                data.len() as u64,
                self.memory_bytes,
            ),
        ];

        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Little, abi.word_bits == 64, &mut file);
        writer.reserve_file_header();
        writer.reserve_program_headers(segments.len() as u32);
        writer.reserve_until(end(&self.data) as usize);
        let header = FileHeader {
            os_abi: ELFOSABI_NONE,
            abi_version: 0,
            e_type: ET_EXEC,
            e_machine: abi.elf_machine,
            e_entry: self.entry,
            e_flags: 0,
        };
        (writer.write_file_header(&header))
            .map_err(|cause| Diagnostic::new(format!("the program can't be written: {cause}")))?;
        writer.write_align_program_headers();
        for (p_flags, p_offset, p_filesz, p_memsz) in segments {
            writer.write_program_header(&ProgramHeader {
                p_type: PT_LOAD,
                p_flags,
                p_offset,
                p_vaddr: abi.load_address + p_offset,
                p_paddr: abi.load_address + p_offset,
                p_filesz,
                p_memsz,
                p_align: PAGE,
            });
        }
        for &(offset, bytes) in self.text.iter().chain([&self.data]) {
            writer.pad_until(offset as usize);
            writer.write(bytes);
        }
        Ok(file)
    }
}

//! The names of a program's code.

use object::LittleEndian;
use object::elf::{FileHeader64, SHF_EXECINSTR, SHT_SYMTAB, STT_FUNC, STT_NOTYPE};
use object::read::elf::{SectionHeader, SectionTable, Sym};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub address: u64,
}

/// The functions, and the labels that lie in none, by address. Of several names for one address,
/// the plainest comes first.
pub(super) fn read(
    sections: &SectionTable<FileHeader64<LittleEndian>>,
    file: &[u8],
) -> object::Result<Vec<Symbol>> {
    let order = LittleEndian;
    let table = sections.symbols(order, file, SHT_SYMTAB)?;
    let mut found = Vec::new();
    for (index, symbol) in table.iter().enumerate() {
        let section = sections.section(object::SectionIndex(symbol.st_shndx(order).into()));
        let in_code =
            section.is_ok_and(|section| section.sh_flags(order) & u64::from(SHF_EXECINSTR) != 0);
        if in_code && [STT_FUNC, STT_NOTYPE].contains(&symbol.st_type()) {
            let name = String::from_utf8_lossy(table.symbol_name(order, symbol)?);
            if !(name.is_empty() || name.starts_with('$') || name.starts_with(".L")) {
                found.push((symbol, name.replace(char::is_control, "?"), index));
            }
        }
    }
    found.sort_unstable_by_key(|(symbol, name, index)| {
        let underscores = name.len() - name.trim_start_matches('_').len();
        (
            symbol.st_value(order),
            symbol.st_type() != STT_FUNC,
            underscores,
            name.len(),
            *index,
        )
    });
    let mut covered_to = 0;
    let symbols = found.into_iter().filter_map(|(symbol, name, _)| {
        let address = symbol.st_value(order);
        let stands_alone = symbol.st_type() == STT_FUNC || address >= covered_to;
        covered_to = covered_to.max(address.saturating_add(symbol.st_size(order)));
        stands_alone.then_some(Symbol { name, address })
    });
    Ok(symbols.collect())
}

//! The names of a program's code.

use object::LittleEndian;
use object::elf::{SHF_EXECINSTR, SHT_SYMTAB, STT_FUNC, STT_NOTYPE};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub address: u64,
    /// Its size, or if it gives none, the distance to the next symbol or the end of its section.
    pub bytes: u64,
}

/// The address of any symbol that the program defines.
pub(super) fn find<Header: FileHeader<Endian = LittleEndian>>(
    sections: &SectionTable<Header>,
    file: &[u8],
    name: &str,
) -> Option<u64> {
    let order = LittleEndian;
    let table = sections.symbols(order, file, SHT_SYMTAB).ok()?;
    let mut defined = table.iter().filter(|symbol| !symbol.is_undefined(order));
    let found = defined.find(|symbol| table.symbol_name(order, symbol) == Ok(name.as_bytes()))?;
    Some(found.st_value(order).into())
}

/// The functions, and the labels that lie in none, by address. Of several names for one address,
/// the plainest comes first.
pub(super) fn read<Header: FileHeader<Endian = LittleEndian>>(
    sections: &SectionTable<Header>,
    file: &[u8],
) -> object::Result<Vec<Symbol>> {
    let order = LittleEndian;
    let table = sections.symbols(order, file, SHT_SYMTAB)?;
    let mut found = Vec::new();
    for (index, symbol) in table.iter().enumerate() {
        let section = sections.section(object::SectionIndex(symbol.st_shndx(order).into()));
        let code = section
            .ok()
            .filter(|section| section.sh_flags(order).into() & u64::from(SHF_EXECINSTR) != 0);
        if let Some(code) = code
            && [STT_FUNC, STT_NOTYPE].contains(&symbol.st_type())
        {
            let name = String::from_utf8_lossy(table.symbol_name(order, symbol)?);
            let end = (code.sh_addr(order).into()).saturating_add(code.sh_size(order).into());
            if !(name.is_empty() || name.starts_with('$') || name.starts_with(".L")) {
                found.push((symbol, name.replace(char::is_control, "?"), index, end));
            }
        }
    }
    found.sort_unstable_by_key(|(symbol, name, index, _)| {
        let underscores = name.len() - name.trim_start_matches('_').len();
        (
            symbol.st_value(order).into(),
            symbol.st_type() != STT_FUNC,
            underscores,
            name.len(),
            *index,
        )
    });
    let mut covered_to = 0;
    let symbols = found.into_iter().filter_map(|(symbol, name, _, end)| {
        let (address, size): (u64, u64) =
            (symbol.st_value(order).into(), symbol.st_size(order).into());
        let stands_alone = symbol.st_type() == STT_FUNC || address >= covered_to;
        covered_to = covered_to.max(address.saturating_add(size));
        let bytes = if size > 0 {
            size
        } else {
            end.saturating_sub(address)
        };
        stands_alone.then_some(Symbol {
            name,
            address,
            bytes,
        })
    });
    let mut symbols = Vec::from_iter(symbols);
    let starts = Vec::from_iter(symbols.iter().map(|symbol| symbol.address));
    for symbol in &mut symbols {
        if let Some(next) = starts.get(starts.partition_point(|&start| start <= symbol.address)) {
            symbol.bytes = symbol.bytes.min(next - symbol.address);
        }
    }
    Ok(symbols)
}

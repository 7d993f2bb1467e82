//! Which extension an illegal instruction belongs to.

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_target::{Architecture, Target};

use super::isa::{needs_vectors, plain_target};

/// Some instructions come only with two extensions together.
const PAIRS: [&str; 2] = ["zcb+zba", "zcb+zbb"];

/// What is known of bits that the target has no instruction for.
pub(super) fn identify(target: &Target, bits: u32, address: u64) -> Option<String> {
    let descriptor = target.descriptor();
    let found = built_in(target, bits, address);
    if (descriptor.free_opcodes.as_ref()).is_some_and(|free| free.contains(bits)) {
        let own = format!(
            "its opcode is a custom one: name the file that defines it, as in `--isa {}+./mine.isa`",
            target.isa_name()
        );
        return Some(found.map_or(own.clone(), |found| format!("{own}; or else {found}")));
    }
    let is_riscv = descriptor.architecture() == Some(Architecture::RiscV);
    let absent = absent(bits, target.isa().word_bits).filter(|_| is_riscv);
    found.or(absent.map(|what| format!("it belongs to {what}, which is not simulated")))
}

/// Which extension has a vector instruction for the width of element that it was refused at.
pub(super) fn other_widths(text: &str) -> Option<&'static str> {
    match text {
        _ if text.starts_with("vsha2") => Some("`zvknha` takes 32 bits, and `zvknhb` also 64"),
        _ if text.starts_with("vf") || text.starts_with("vmf") => Some(
            "`zvfhmin` converts halves to singles and back, and the rest is Zvfh, which is not simulated",
        ),
        _ => None,
    }
}

/// The smallest built-in extension that has the instruction, and how to get it.
fn built_in(target: &Target, bits: u32, address: u64) -> Option<String> {
    let (base, isa) = (target.descriptor().abi?.usual_base, target.isa_name());
    let files = catalog::files(Kind::Isa).filter(|file| file.text.contains("\nextension "));
    let names = files
        .map(|file| file.name)
        .filter(|name| !["rvv", "rva23"].contains(name));
    let (vector, scalar): (Vec<_>, Vec<_>) =
        names.chain(PAIRS).partition(|name| needs_vectors(name));
    let owner = |names: &'static str| {
        // One that was written for another base fails to load.
        let wider = plain_target(&format!("{base}+{names}"))?;
        let text = wider.disassemble(&bits.to_le_bytes(), address)?;
        Some((wider.isa().instructions.len(), names, text))
    };
    // These are slow to load, so they are tried last, and only for their own opcodes.
    let among = |opcodes: &[u32], names| {
        if opcodes.contains(&(bits & 0x7f)) {
            names
        } else {
            Vec::new()
        }
    };
    let smallest = |names: Vec<_>| names.into_iter().filter_map(owner).min();
    let (_, names, text) = smallest(scalar)
        .or_else(|| smallest(among(&[0x07, 0x27, 0x57, 0x73], vec!["v"])))
        .or_else(|| smallest(among(&[0x57, 0x77], vector)))?;
    if needs_vectors(names) && target.machine().vector.is_none() {
        return Some(format!(
            "it is `{text}` of the extension `{names}`, and `{}` has no vector unit: give it one \
             with `--set vector.length=256`, or use `--machine x280`",
            target.machine().name
        ));
    }
    if names == "machine_mode" {
        return Some(format!(
            "it is `{text}` of the privileged architecture: pass `--system bare-metal`"
        ));
    }
    let missing = names
        .split('+')
        .filter(|name| !isa.split('+').any(|part| part == *name));
    Some(format!(
        "it is `{text}` of the extension `{}`: pass `--isa {isa}{}`",
        names.replace('+', "` with `"),
        String::from_iter(missing.map(|name| format!("+{name}")))
    ))
}

fn absent(bits: u32, word_bits: u32) -> Option<&'static str> {
    let narrow = ABSENT_FROM_RV32.iter().filter(|_| word_bits == 32);
    let has = |&(mask, value): &(u32, u32)| bits & mask == value;
    let mut all = narrow.chain(ABSENT);
    all.find(|(_, patterns)| patterns.iter().any(has))
        .map(|&(name, _)| name)
}

/// A name, with the mask and the value of each pattern that it has. The first that fits counts.
type Family = (&'static str, &'static [(u32, u32)]);

#[rustfmt::skip]
const ABSENT_FROM_RV32: &[Family] = &[
    ("the push and pop extension Zcmp", &[(0xffff_f903, 0x0000_b802), (0xffff_fc23, 0x0000_ac22)]),
    ("the table jump extension Zcmt", &[(0xffff_fc03, 0x0000_a002)]),
    ("the paired load and store extension Zilsd", &[(0x0000_705f, 0x0000_3003)]),
    // Loads and stores in both lengths, arithmetic, and the flags.
    ("floating point on RV32", &[
        (0x0000_605f, 0x0000_2007), (0x0000_705f, 0x0000_1007), (0xffff_2001, 0x0000_2000),
        (0x0400_0073, 0x0000_0043), (0x0400_007f, 0x0000_0053), (0xffc0_007f, 0x0000_0073),
    ]),
];

#[rustfmt::skip]
const ABSENT: &[Family] = &[
    ("the bfloat16 extension Zfbfmin", &[(0xfff0_007f, 0x4480_0053), (0xfff0_007f, 0x4060_0053)]),
    ("the quad-precision extension Q", &[
        (0x0000_705f, 0x0000_4007), (0x0600_007f, 0x0600_0053), (0x0600_0073, 0x0600_0043), (0xf9f0_007f, 0x4030_0053),
    ]),
    ("the half-precision extension Zfh", &[(0x0600_007f, 0x0400_0053), (0x0600_0073, 0x0400_0043)]),
    ("the vector bfloat16 extension Zvfbfmin", &[(0xfc07_f07f, 0x4806_9057)]),
    ("the vector bfloat16 extension Zvfbfwma", &[(0xfc00_307f, 0xec00_1057)]),
    ("the load-acquire and store-release extension Zalasr", &[(0xf000_407f, 0x3000_002f)]),
    ("the compare-and-swap extension Zacas", &[(0xf800_607f, 0x2800_202f), (0xf800_707f, 0x2800_402f)]),
    ("the narrow atomics extension Zabha", &[(0x0000_607f, 0x0000_002f)]),
    ("the shadow stack extension Zicfiss", &[(0xf800_607f, 0x4800_202f), (0xfff0_007f, 0x0110_0073)]),
    ("the entropy extension Zkr", &[(0xfff0_007f, 0x0150_0073)]),
    ("the table jump extension Zcmt", &[(0xfff0_007f, 0x0170_0073)]),
    // Loads and stores, and then fences and registers, where bits 28 and 29 give the privilege.
    ("the hypervisor extension H", &[(0xf000_707f, 0x6000_4073), (0x3000_007f, 0x2000_0073)]),
    ("the supervisor extension Svinval", &[(0xfe00_7fff, 0x1600_0073), (0xffef_ffff, 0x1800_0073)]),
    ("supervisor mode", &[(0x3000_007f, 0x1000_0073)]),
    ("the debug extension Sdext", &[(0xff00_007f, 0x7b00_0073)]),
    ("the resumable interrupt extension Smrnmi", &[(0xffff_ffff, 0x7020_0073), (0xff80_007f, 0x7400_0073)]),
    ("the rest of machine mode", &[(0x3000_007f, 0x3000_0073)]),
];

#[cfg(test)]
mod tests {
    use super::*;

    /// The words are from the assemblers of LLVM 19 and binutils.
    #[test]
    fn what_is_not_simulated_is_named() {
        for (word_bits, name, words) in [
            (
                32,
                "Zcmp",
                &[0x0000_b842, 0x0000_bef2, 0x0000_ac26, 0x0000_ac66][..],
            ),
            (32, "Zcmt", &[0x0000_a082]),
            (64, "Zcmt", &[0x0170_2573]),
            (32, "RV32", &[0x0005_1507, 0x00a5_7553]),
            (64, "Zfbfmin", &[0x4485_f553, 0x4065_f553]),
            (64, "Zfh", &[0x04c5_f553, 0x6cc5_f54f]),
            (64, "Zvfbfmin", &[0x4a2e_90d7, 0x4a16_9157]),
            (64, "Zvfbfwma", &[0xee52_1157, 0xee55_5157]),
            (64, "Zalasr", &[0x3405_852f, 0x3aa5_b02f]),
            (64, "Zacas", &[0x28b6_252f, 0x28c7_452f]),
            (64, "Zabha", &[0x00b6_052f, 0x28b6_152f]),
            (64, "Zicfiss", &[0x48b6_352f, 0x0110_2573]),
            (64, "Zkr", &[0x0150_1573]),
            (
                64,
                "extension H",
                &[0x6805_c573, 0x6ea5_c073, 0x6200_0073, 0x6000_2573],
            ),
            (64, "Svinval", &[0x16b5_0073, 0x1810_0073]),
            (
                64,
                "supervisor mode",
                &[0x1020_0073, 0x1200_0073, 0x1000_2573],
            ),
            (64, "Sdext", &[0x7b20_0073, 0x7b00_2573]),
            (64, "Smrnmi", &[0x7410_2573]),
            (64, "machine mode", &[0x30a0_2573]),
            (
                64,
                "extension Q",
                &[0x0005_4507, 0x56a5_7543, 0x06a5_7553, 0x4235_7553],
            ),
            (32, "Zilsd", &[0x0085_b503, 0x00a5_b423]),
        ] {
            for &bits in words {
                let found = absent(bits, word_bits);
                assert!(
                    found.is_some_and(|found| found.ends_with(name)),
                    "{bits:#x}: {found:?}"
                );
            }
        }
        // A write to a counter, and an addition with a reserved rounding mode.
        assert_eq!(
            [0xc000_1073, 0x0200_5053].map(|bits| absent(bits, 64)),
            [None; 2]
        );
    }
}

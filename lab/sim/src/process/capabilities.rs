//! Tells a RISC-V program which extensions it has, through `AT_HWCAP` and `riscv_hwprobe`. That goes
//! by the instructions that the set holds, whatever its files are called.

use std::collections::HashSet;

use cyclesmith_lang::isa::vector::ELEMENT_BITS;
use cyclesmith_target::{Architecture, Target};

use super::Process;
use super::address_space::ADDRESS_SPACE;
use super::errno::{Answer, EINVAL};

const V: &str = "vsetvli vle8.v vadd.vv vsmul.vv vrgather.vv vfadd.vv";
const ZBB: &str =
    "andn orn xnor clz ctz cpop max maxu min minu sext.b sext.h zext.h rol ror rori orc.b rev8";

/// Each bit of the key `IMA_EXT_0` that some instructions earn, with their mnemonics. Either side of a
/// `|` will do, and `@` names a width of element.
const EXTENSIONS: &[(u32, &str)] = &[
    (0, "fadd.s fadd.d"),
    (1, "c.addi"),
    (2, V),
    (3, "sh1add sh2add sh3add"),
    (4, ZBB),
    (5, "bclr bclri bext bexti binv binvi bset bseti"),
    (6, "cbo.zero"),
    (7, "clmul clmulh clmulr"),
    (8, "andn orn xnor rol ror rori rev8 brev8 pack packh"),
    (9, "clmul clmulh"),
    (10, "xperm4 xperm8"),
    (11, "aes64ds|aes32dsi aes64dsm|aes32dsmi"),
    (12, "aes64es|aes32esi aes64esm|aes32esmi"),
    (
        13,
        "sha256sig0 sha256sig1 sha256sum0 sha256sum1 sha512sum0|sha512sum0r",
    ),
    (14, "sm4ed sm4ks"),
    (15, "sm3p0 sm3p1"),
    (
        17,
        "vandn.vv vror.vi vbrev.v vclz.v vctz.v vcpop.v vwsll.vv",
    ),
    (18, "vclmul.vv vclmulh.vv"),
    (19, "vandn.vv vbrev8.v vrev8.v vrol.vv vror.vi"),
    (20, "vghsh.vv vgmul.vv"),
    (
        21,
        "vaesef.vs vaesem.vs vaesdf.vs vaesdm.vs vaeskf1.vi vaeskf2.vi vaesz.vs",
    ),
    (22, "vsha2ms.vv@32 vsha2ch.vv@32 vsha2cl.vv@32"),
    (
        23,
        "vsha2ms.vv@32 vsha2ms.vv@64 vsha2ch.vv@64 vsha2cl.vv@64",
    ),
    (24, "vsm4k.vi vsm4r.vv vsm4r.vs"),
    (25, "vsm3c.vi vsm3me.vv"),
    // Zvkt: no vector instruction's time depends on its data.
    (26, "vadd.vv"),
    (27, "flh fadd.h fmul.h"),
    (28, "flh fsh fcvt.s.h fcvt.h.s"),
    (30, "vfadd.vv@16"),
    (31, "vfwcvt.f.f.v@16 vfncvt.f.f.w@16"),
    (32, "fli.s fminm.s fround.s fcvtmod.w.d"),
    (34, "amocas.w amocas.d"),
    (35, "czero.eqz czero.nez"),
    // Zve32x, Zve32f, Zve64x, Zve64f and Zve64d.
    (37, "vadd.vv"),
    (38, "vfadd.vv@32"),
    (39, "vadd.vv@64"),
    (40, "vadd.vv@64 vfadd.vv@32"),
    (41, "vfadd.vv@64"),
    (42, "mop.r mop.rr"),
    (43, "c.addi"),
    (44, "c.lbu c.sb c.zext.b c.not c.mul"),
    (45, "c.fld"),
    (46, "c.flw"),
    (47, "c.mop.1"),
    (48, "wrs.nto wrs.sto"),
    (55, "cbo.clean cbo.flush"),
    (56, "amoadd.w amoswap.w"),
    (57, "lr.w sc.w"),
    (58, "amoadd.b amoadd.h"),
];

/// Zihintntl and Zihintpause, whose instructions every base runs as ones that do nothing.
const HINTS: u64 = 1 << 29 | 1 << 36;
const ZKT: u32 = 16;
/// Zicntr and Zihpm have no mnemonics of their own, so each comes with the read of a counter.
const COUNTERS: [(u32, u32); 2] = [(50, 0xc000_2573), (51, 0xc030_2573)];

const LETTERS: [(u8, &str); 7] = [
    (b'a', "lr.w amoadd.w"),
    (b'c', "c.addi"),
    (b'd', "fadd.d"),
    (b'f', "fadd.s"),
    (b'i', "addi"),
    (b'm', "mul div"),
    (b'v', V),
];

#[derive(Clone, Copy, Default)]
pub(super) struct Capabilities {
    /// `AT_HWCAP`.
    pub(super) letters: u64,
    extensions: u64,
}

/// Those in a free opcode are the user's own, whatever they are called.
fn standard_mnemonics(target: &Target) -> HashSet<String> {
    let free = target.descriptor().free_opcodes.as_ref();
    let mut names = HashSet::new();
    for (index, instruction) in target.isa().instructions.iter().enumerate() {
        let bits = target.bits(index, &vec![0; instruction.operands.len()]);
        if !(free.zip(bits)).is_some_and(|(free, bits)| free.contains(bits as u32)) {
            let name = &instruction.mnemonic;
            let lanes =
                (instruction.vector.iter()).flat_map(|all| all.lanes.iter().zip(ELEMENT_BITS));
            let widths = lanes.filter(|(lane, _)| lane.is_some());
            names.extend(widths.map(|(_, bits)| format!("{name}@{bits}")));
            names.insert(name.clone());
        }
    }
    names
}

/// Zkt lets only a division take a time that depends on its operands.
fn has_fixed_latencies(target: &Target) -> bool {
    let mut costs = target.isa().instructions.iter().zip(target.costs());
    costs.all(|(instruction, cost)| {
        let divides = |start| instruction.mnemonic.starts_with(start);
        cost.varying.is_none() || ["div", "rem"].into_iter().any(divides)
    })
}

impl Capabilities {
    pub(super) fn of(target: &Target) -> Self {
        if target.descriptor().architecture() != Some(Architecture::RiscV) {
            return Capabilities::default();
        }
        let names = standard_mnemonics(target);
        let bit_if_held = |bit: u32, wanted: &str| {
            let mut wanted = wanted.split(' ');
            u64::from(wanted.all(|each| each.split('|').any(|name| names.contains(name)))) << bit
        };
        let letters = LETTERS.map(|(letter, wanted)| bit_if_held((letter - b'a').into(), wanted));
        let named = (EXTENSIONS.iter()).map(|&(bit, wanted)| bit_if_held(bit, wanted));
        let counters = COUNTERS
            .map(|(bit, read)| u64::from(target.decode(&read.to_le_bytes()).is_some()) << bit);
        let zkt = u64::from(has_fixed_latencies(target)) << ZKT;
        Capabilities {
            letters: letters.iter().sum(),
            extensions: named.chain(counters).sum::<u64>() | HINTS | zkt,
        }
    }

    fn probe(self, key: u64) -> Option<u64> {
        const FAST: u64 = 3;
        const UNSUPPORTED: u64 = 4;
        let has = |bit: u32| self.extensions >> bit & 1;
        Some(match key {
            // The maker, the design and its version, and two makers' own extensions.
            0..=2 | 11 | 13 => 0,
            // The base behaves as RV32IMA or RV64IMA.
            3 => 1,
            4 => self.extensions,
            // Misaligned accesses: scalar, and then vector.
            5 | 9 => FAST,
            10 if has(37) == 1 => FAST,
            10 => UNSUPPORTED,
            // The blocks of Zicboz and Zicbom.
            6 => 64 * has(6),
            12 => 64 * has(55),
            7 => ADDRESS_SPACE - 1,
            // `rdtime` counts nanoseconds.
            8 => 1_000_000_000,
            _ => return None,
        })
    }
}

impl Process<'_> {
    /// `riscv_hwprobe`. All cores are alike, so the set that it asks about doesn't matter.
    pub(super) fn probe_hardware(&mut self, pairs: u64, count: u64, flags: u64) -> Answer {
        if flags as u32 != 0 {
            return Err(EINVAL);
        }
        for index in 0..count {
            let pair = pairs.wrapping_add(16 * index);
            let [key] = self.words(pair)?;
            let value = self.capabilities.probe(key);
            self.put_words(pair, &value.map_or([u64::MAX, 0], |value| [key, value]))?;
        }
        Ok(0)
    }
}

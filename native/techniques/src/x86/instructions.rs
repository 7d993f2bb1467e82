//! Single instructions and short loops, in assembly so that the compiler has no say.

use std::arch::asm;
use std::arch::x86_64::__m128i;

use fastrand::Rng;

use super::aes::rounds::{to_bytes, vector};
use super::{block, bytes};
use crate::experiment::{Experiment, Unit, needs};

/// Instructions in one call. A multiple of every chain count and of [`RUN`].
const COUNT: usize = 2400;
/// Instructions in one turn of a loop.
const RUN: usize = 120;
/// More than the latency times the issue rate of any core so far.
const CHAINS: usize = 12;

const PER_INSTRUCTION: Unit = Unit::Cycles("cycles", COUNT);

/// Runs [`COUNT`] rounds over the first `N` blocks of `data`.
#[target_feature(enable = "aes")]
fn aesenc<const N: usize>(key: __m128i, data: &mut [u8]) {
    let data = data.as_chunks_mut().0;
    let mut blocks: [_; N] = std::array::from_fn(|index| vector(data[index]));
    for _ in 0..COUNT / N {
        for block in &mut blocks {
            // SAFETY: the function has the feature, and only registers are touched.
            unsafe {
                asm!("aesenc {}, {}", inout(xmm_reg) *block, in(xmm_reg) key, options(nomem, nostack))
            };
        }
    }
    data[..N].copy_from_slice(&blocks.map(to_bytes));
}

pub(super) fn aes_round(random: &mut Rng) -> Experiment {
    type Kernel = unsafe fn(__m128i, &mut [u8]);
    let mut experiment = Experiment::new("AESENC", PER_INSTRUCTION);
    let key = block(random);
    let forms: [(_, _, Kernel); 2] = [
        ("latency", 1, aesenc::<1>),
        ("throughput", CHAINS, aesenc::<CHAINS>),
    ];
    for (name, chains, kernel) in forms {
        experiment.input = bytes(random, 16 * chains);
        experiment.expected = experiment.input.clone();
        for block in experiment.expected.as_chunks_mut::<16>().0 {
            (0..COUNT / chains).for_each(|_| aes::hazmat::cipher_round(block.into(), &key.into()));
        }
        // SAFETY: it is called only if the CPU has the feature.
        let step = move |data: &mut [u8]| unsafe { kernel(vector(key), data) };
        experiment.in_place(name, needs("aes").map(|()| step));
    }
    experiment
}

/// A function that runs `$lines` [`COUNT`] times on a value in `rax`, with an operand in `rcx`.
/// The carry flag starts set, and `dec` spares it.
macro_rules! chain {
    ($($line:literal),+) => {
        |mut value: u64, operand: u64| {
            // SAFETY: only the named registers and the flags change.
            unsafe {
                asm!(
                    "stc", "2:", ".rept {run}", $($line,)+ ".endr", "dec {turns}", "jnz 2b",
                    run = const RUN, turns = inout(reg) COUNT / RUN => _,
                    inout("rax") value, in("rcx") operand, out("rdx") _, options(nomem, nostack),
                );
            }
            value
        }
    };
}

pub(super) fn integer_latencies(random: &mut Rng) -> Experiment {
    type Chain = fn(u64, u64) -> u64;
    /// One step of a chain in Rust: from the value, the operand and the carry.
    type Meaning = fn(u64, u64, bool) -> (u64, bool);
    let mut experiment = Experiment::new("Latency", PER_INSTRUCTION);
    // The high half of a product shrinks to zero unless the operand is nearly 2^64.
    let (start, operand) = (random.u64(..), !(2 * random.u64(..256)));
    let forms: [(_, Chain, Meaning); 4] = [
        ("MUL, low half", chain!("mul rcx"), |a, b, _| {
            a.overflowing_mul(b)
        }),
        (
            "MUL, high half",
            chain!("mul rcx", "mov rax, rdx"),
            |a, b, carry| (a.carrying_mul(b, 0).1, carry),
        ),
        ("ADC of 0", chain!("adc rax, 0"), |a, _, carry| {
            a.carrying_add(0, carry)
        }),
        (
            "ADC of a register",
            chain!("adc rax, rcx"),
            u64::carrying_add,
        ),
    ];
    for (name, chain, meaning) in forms {
        let step = |(value, carry), _| meaning(value, operand, carry);
        let (expected, _) = (0..COUNT).fold((start, true), step);
        experiment.expected = expected.to_le_bytes().into();
        let step = move |value: &mut u64| *value = chain(*value, operand);
        experiment.add(name, start, Ok(step), |value| value.to_le_bytes().into());
    }
    experiment
}

/// A function that runs [`COUNT`] steps of `a[n] = a[n-1] + a[n-2] + K mod 256`. The lines must
/// leave the sum in `eax`, given `a[n-1]` there and in `ecx`, and prepare `edx`, which starts as
/// `a[n-2] + $bias`.
macro_rules! recurrence {
    ($bias:expr, $($line:literal),+) => {
        |[older, mut newer]: [u32; 2]| {
            let mut other = older + $bias;
            // SAFETY: only the named registers and the flags change.
            unsafe {
                asm!(
                    ".p2align 6", "2:", "mov ecx, eax", $($line,)+ "and eax, 0xff", "dec {steps}", "jnz 2b",
                    k = const K, steps = inout(reg) COUNT => _,
                    inout("eax") newer, inout("edx") other, out("ecx") _, options(nomem, nostack),
                );
            }
            [other - $bias, newer]
        }
    };
}

pub(super) fn lea_recurrence(random: &mut Rng) -> Experiment {
    const K: u32 = 1;
    type Loop = fn([u32; 2]) -> [u32; 2];
    let mut experiment = Experiment::new("A recurrence", Unit::Cycles("cycles/step", COUNT));
    let start = [random.u32(..256), random.u32(..256)];
    let output = |pair: &[u32; 2]| pair.map(u32::to_le_bytes).concat();
    let step = |[older, newer]: [u32; 2], _| [newer, (older + newer + K) % 256];
    experiment.expected = output(&(0..COUNT).fold(start, step));
    let forms: [(_, Loop); 3] = [
        (
            "three-source LEA",
            recurrence!(0, "lea eax, [rax + rdx + {k}]", "mov edx, ecx"),
        ),
        (
            "adds",
            recurrence!(0, "add edx, {k}", "add eax, edx", "mov edx, ecx"),
        ),
        (
            "two-source LEAs",
            recurrence!(K, "lea eax, [rax + rdx]", "lea edx, [rcx + {k}]"),
        ),
    ];
    for (name, run) in forms {
        let step = move |pair: &mut [u32; 2]| *pair = run(*pair);
        experiment.add(name, start, Ok(step), output);
    }
    experiment
}

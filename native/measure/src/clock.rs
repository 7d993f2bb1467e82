//! The time-stamp counter, and the core's clock measured against it.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

const CHAIN_LOOPS: u64 = 300;

/// The fewest cycles that [`chain_ticks`] can take on any core.
pub(crate) const CHAIN_CYCLES: f64 = (CHAIN_LOOPS * 120) as f64;

/// `lfence` orders the read as the tutorial's `cpuid` does, without trapping to a hypervisor.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn ticks() -> u64 {
    use std::arch::x86_64::{_mm_lfence, _rdtsc};
    // SAFETY: both instructions are part of x86-64.
    unsafe {
        _mm_lfence();
        let ticks = _rdtsc();
        _mm_lfence();
        ticks
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn ticks() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

pub(crate) fn ticks_per_second() -> f64 {
    static RATE: LazyLock<f64> = LazyLock::new(|| {
        let (start, start_ticks) = both_clocks();
        while start.elapsed() < Duration::from_millis(5) {
            chain_ticks();
        }
        let (end, end_ticks) = both_clocks();
        (end_ticks - start_ticks) as f64 / (end - start).as_secs_f64()
    });
    *RATE
}

/// The system's time and the counter, from the closest of several paired readings.
fn both_clocks() -> (Instant, u64) {
    let readings = [(); 8].map(|()| (ticks(), Instant::now(), ticks()));
    let closest = |best: (u64, _, u64), next: (u64, _, u64)| {
        if next.2.abs_diff(next.0) < best.2.abs_diff(best.0) {
            next
        } else {
            best
        }
    };
    let (before, now, _) = readings.into_iter().fold(readings[0], closest);
    (now, before)
}

/// Times `count` dependent copies of `instruction`, [`CHAIN_LOOPS`] times over.
macro_rules! chain {
    ($count:literal, $instruction:literal) => {{
        let (mut value, start) = (1u64, ticks());
        for _ in 0..CHAIN_LOOPS {
            // SAFETY: only the named register and the flags change.
            unsafe {
                std::arch::asm!(concat!(".rept ", $count), $instruction, ".endr", inout(reg) value, options(nomem, nostack));
            }
        }
        std::hint::black_box(value);
        ticks().saturating_sub(start).max(1)
    }};
}

/// Times a dependent chain. Additions take one cycle everywhere (of a register: recent Intel cores
/// fold added constants at rename), but a busy sibling thread can delay them. Multiplications take
/// at least three, and are hardly delayed. The faster chain is the truer.
#[cfg(target_arch = "x86_64")]
pub(crate) fn chain_ticks() -> u64 {
    chain!(120, "add {0}, {0}").min(chain!(40, "imul {0:e}, {0:e}"))
}

#[cfg(any(target_arch = "aarch64", target_arch = "riscv64"))]
pub(crate) fn chain_ticks() -> u64 {
    chain!(120, "add {0}, {0}, {0}")
}

#[cfg(not(any(
    target_arch = "x86_64",
    target_arch = "aarch64",
    target_arch = "riscv64"
)))]
compile_error!("the timing harness needs a chain of additions for this architecture");

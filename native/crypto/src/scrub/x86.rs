//! Zeroes the stack and the registers of x86-64. The functions are naked, since a compiled one would
//! have a frame of its own over the very bytes that are to be cleared.

#![allow(unsafe_code)]

use core::arch::naked_asm;

use super::Depth;
use crate::cpu::{YmmRegisters, ZmmRegisters};

/// Does its clearing when it is dropped, so after a panic too.
pub(super) struct Scrubber {
    clear: unsafe extern "sysv64" fn(usize),
    depth: Depth,
}

impl Scrubber {
    #[inline(always)]
    pub(super) fn new(depth: Depth) -> Self {
        let clear = match (ZmmRegisters::get(), YmmRegisters::get()) {
            (Some(_), _) => clear_avx512,
            (None, Some(_)) => clear_avx,
            (None, None) => clear_sse,
        };
        Self { clear, depth }
    }
}

impl Drop for Scrubber {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: a token chose the function. It writes only under the stack pointer, from the top
        // down as a deep call would, and changes only registers that its convention gives up.
        unsafe { (self.clear)(self.depth.0) }
    }
}

/// Zeroes each register by an XOR with itself, which the CPU does without executing it.
macro_rules! zero {
    ($xor:literal on three $bank:literal: $($n:literal)+) => {
        concat!($($xor, " ", $bank, $n, ", ", $bank, $n, ", ", $bank, $n, "\n"),+)
    };
    ($xor:literal on two $bank:literal: $($n:literal)+) => {
        concat!($($xor, " ", $bank, $n, ", ", $bank, $n, "\n"),+)
    };
}

macro_rules! zero_integers {
    () => {
        zero!("xor" on two "": "eax" "ecx" "edx" "esi" "edi" "r8d" "r9d" "r10d" "r11d")
    };
}

/// The stack pointer follows the stores down, so that neither a signal nor Valgrind minds them.
#[unsafe(naked)]
unsafe extern "sysv64" fn clear_sse(bytes: usize) {
    naked_asm!(
        zero!("pxor" on two "xmm": 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
        "mov rax, rsp",
        "push 0",
        "2:",
        "sub rsp, 64",
        "movaps [rsp + 48], xmm0",
        "movaps [rsp + 32], xmm0",
        "movaps [rsp + 16], xmm0",
        "movaps [rsp], xmm0",
        "sub rdi, 64",
        "ja 2b",
        "mov rsp, rax",
        zero_integers!(),
        "ret",
    )
}

/// An AVX instruction on the low half of a register zeroes all the rest of it.
#[unsafe(naked)]
unsafe extern "sysv64" fn clear_avx(bytes: usize) {
    naked_asm!(
        zero!("vpxor" on three "xmm": 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
        "mov rax, rsp",
        "vmovups [rsp - 32], ymm0",
        "and rsp, -32",
        "2:",
        "sub rsp, 128",
        "vmovaps [rsp + 96], ymm0",
        "vmovaps [rsp + 64], ymm0",
        "vmovaps [rsp + 32], ymm0",
        "vmovaps [rsp], ymm0",
        "sub rdi, 128",
        "ja 2b",
        "mov rsp, rax",
        zero_integers!(),
        "ret",
    )
}

/// The C library's `memcpy` uses the upper sixteen registers even where none of our kernels does.
#[unsafe(naked)]
unsafe extern "sysv64" fn clear_avx512(bytes: usize) {
    naked_asm!(
        zero!("vpxord" on three "xmm": 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31),
        zero!("kxorw" on three "k": 0 1 2 3 4 5 6 7),
        "jmp {}",
        sym clear_avx,
    )
}

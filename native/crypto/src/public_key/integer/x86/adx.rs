//! Almost-Montgomery multiplication on MULX, ADCX and ADOX, for any multiple of eight limbs.
//!
//! Everything is built from one *row*: a word times a block of eight limbs, added to a window of
//! eight registers. The low halves ride the carry flag and the high halves the overflow flag. The
//! window then moves up a word, so a row touches the sum in memory only once. A *sweep* runs one
//! block against a run of words. Compilers emit neither ADOX nor two carry chains, hence `asm!`.
//!
//! | Register | Holds |
//! |---|---|
//! | `r8` to `r15` | the window |
//! | `rcx`, `rsi`, `rdi` | the addresses of the block, the words and the sum |
//! | `rdx`, `rax` | the row's word, and the low half of a product |
//! | `rbx`, `rbp` | the word that leaves the window, and zero |

use core::arch::asm;

use crate::cpu::Adx;

/// The products of a row. Each high half lands in the register below the one it is added to, which
/// moves the window without renaming it.
macro_rules! products {
    ($at:expr, $below:ident $word:ident $($above:ident $($rest:ident)*)?) => {
        concat!(
            "mulx ", stringify!($word), ", rax, [rcx + ", $at, "]\n",
            "adcx ", stringify!($below), ", rax\n",
            products!(@high $at, $word $($above $($rest)*)?),
        )
    };
    (@high $at:expr, $word:ident) => {
        concat!("adox ", stringify!($word), ", rbp\n", "adcx ", stringify!($word), ", rbp\n")
    };
    (@high $at:expr, $word:ident $above:ident $($rest:ident)*) => {
        concat!(
            "adox ", stringify!($word), ", ", stringify!($above), "\n",
            products!(concat!($at, " + 8"), $word $above $($rest)*),
        )
    };
}

/// The row of word `$index`, as wide as the registers named. The sum's old word is added if `{add}`.
macro_rules! row {
    ($index:literal, $($window:ident)+) => {
        concat!(
            "mov rdx, [rsi + 8 * ", $index, "]\n",
            "xor ebp, ebp\n",
            "mov rbx, r8\n",
            ".if {add}\n",
            "adox rbx, [rdi + 8 * ", $index, "]\n",
            ".endif\n",
            products!("0", rbx $($window)+),
            "mov [rdi + 8 * ", $index, "], rbx\n",
        )
    };
}

/// Moves on by a block, and runs whole rows until the words reach the address on top of the stack.
/// Label 2 is the way in that skips the first move.
macro_rules! sweep {
    () => {
        concat!(
            "jmp 3f\n",
            ".p2align 5\n",
            "2:\n",
            ".irp i, 0, 1, 2, 3, 4, 5, 6, 7\n",
            row!("\\i", r8 r9 r10 r11 r12 r13 r14 r15),
            ".endr\n",
            "3:\n",
            "add rsi, 64\n",
            "add rdi, 64\n",
            "cmp rsi, [rsp]\n",
            "jne 2b\n",
        )
    };
}

/// Repeats lines for each register of the window, which they call `r\n`. Its word of the sum is at
/// `[rdi + 8 * \n - 64]`.
macro_rules! each_of_window {
    ($($line:literal),+) => {
        concat!(".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n", $($line, "\n",)+ ".endr\n")
    };
}

/// An `asm!` that may use every register. `rax` comes in as the end of the words, and is pushed.
macro_rules! with_all_registers {
    ([$($line:expr),+ $(,)?], $($operand:tt)+) => {
        asm!(
            "push rbx", "push rbp", "push rax",
            $($line,)+
            "pop rax", "pop rbp", "pop rbx",
            $($operand)+
            lateout("r10") _, lateout("r11") _, lateout("r12") _,
            lateout("r13") _, lateout("r14") _, lateout("r15") _,
        )
    };
}

/// `value = value * factor / R`, where no factor means `value` itself.
#[inline]
pub(crate) fn montgomery(
    _: Adx,
    value: &mut [u64],
    factor: Option<&[u64]>,
    wide: &mut [u64],
    modulus: &[u64],
    inverse: u64,
) {
    let len = modulus.len();
    assert!(len > 0 && len.is_multiple_of(8) && value.len() == len && wide.len() == 2 * len);
    assert!(factor.is_none_or(|factor| factor.len() == len));
    let wide = wide.as_mut_ptr();
    // SAFETY: the token proves the instructions, and the lengths are as each function asks.
    unsafe {
        match factor {
            Some(factor) => multiply(wide, value, factor),
            None => square(wide, value),
        }
        reduce(value, wide, modulus, inverse);
    }
}

/// # Safety
/// The CPU has ADX and BMI2. The operands are the same whole number of blocks, and `wide` is as
/// long as both.
unsafe fn multiply(wide: *mut u64, a: &[u64], b: &[u64]) {
    // SAFETY: the sweep of the block at `start` covers `wide[start..start + len + 8]`.
    unsafe {
        multiply_block::<0>(wide, a.as_ptr(), b);
        for start in (8..a.len()).step_by(8) {
            multiply_block::<1>(wide.add(start), a.as_ptr().add(start), b);
        }
    }
}

/// `sum[..words.len() + 8] = block * words`, plus `sum[..words.len()]` if `ADD` is 1.
#[inline(always)]
unsafe fn multiply_block<const ADD: u8>(sum: *mut u64, block: *const u64, words: &[u64]) {
    // SAFETY: the caller vouches for the CPU and the lengths; `rbx`, `rbp` and the stack are restored.
    unsafe {
        with_all_registers!(
            [
                each_of_window!("xor r\\n, r\\n"),
                "jmp 2f",
                sweep!(),
                each_of_window!("mov [rdi + 8 * \\n - 64], r\\n"),
            ],
            add = const ADD,
            in("rax") words.as_ptr_range().end,
            inout("rcx") block => _,
            inout("rsi") words.as_ptr() => _,
            inout("rdi") sum => _,
            out("rdx") _, out("r8") _, out("r9") _,
        );
    }
}

/// Sums each product of two different limbs once, then doubles that and adds the limbs' squares.
///
/// # Safety
/// As for [`multiply`].
unsafe fn square(wide: *mut u64, a: &[u64]) {
    // SAFETY: the sweep of the block at `start` covers `wide[2 * start..start + len + 8]`. The last
    // pass takes a block at a time, and its `lea` and `jrcxz` spare both flags.
    unsafe {
        wide.write(0);
        square_block::<0>(wide, a);
        for start in (8..a.len()).step_by(8) {
            square_block::<1>(wide.add(2 * start), &a[start..]);
        }
        asm!(
            "xor eax, eax",
            "2:",
            ".irp i, 0, 1, 2, 3, 4, 5, 6, 7",
            "mov rdx, [rsi + 8 * \\i]",
            "mulx rdx, rax, rdx",
            "mov r8, [rdi + 16 * \\i]",
            "mov r9, [rdi + 16 * \\i + 8]",
            "adcx r8, r8",
            "adcx r9, r9",
            "adox r8, rax",
            "adox r9, rdx",
            "mov [rdi + 16 * \\i], r8",
            "mov [rdi + 16 * \\i + 8], r9",
            ".endr",
            "lea rsi, [rsi + 64]",
            "lea rdi, [rdi + 128]",
            "lea rcx, [rcx - 8]",
            "jrcxz 3f",
            "jmp 2b",
            "3:",
            inout("rcx") a.len() => _,
            inout("rsi") a.as_ptr() => _,
            inout("rdi") wide => _,
            out("rax") _, out("rdx") _, out("r8") _, out("r9") _,
            options(nostack),
        );
    }
}

/// The first block of `words` times each later word: rows that widen from one limb to seven inside
/// the block, and then a sweep.
#[inline(always)]
unsafe fn square_block<const ADD: u8>(sum: *mut u64, words: &[u64]) {
    // SAFETY: as in `multiply_block`.
    unsafe {
        with_all_registers!(
            [
                each_of_window!("xor r\\n, r\\n"),
                row!("1", r8),
                row!("2", r8 r9),
                row!("3", r8 r9 r10),
                row!("4", r8 r9 r10 r11),
                row!("5", r8 r9 r10 r11 r12),
                row!("6", r8 r9 r10 r11 r12 r13),
                row!("7", r8 r9 r10 r11 r12 r13 r14),
                sweep!(),
                each_of_window!("mov [rdi + 8 * \\n - 64], r\\n"),
            ],
            add = const ADD,
            in("rax") words.as_ptr_range().end,
            inout("rcx") words.as_ptr() => _,
            inout("rsi") words.as_ptr() => _,
            inout("rdi") sum => _,
            out("rdx") _, out("r8") _, out("r9") _,
        );
    }
}

/// `out = wide / R`, below `R`. Eight rows against the modulus's first block find the eight
/// multiples that clear a block of `wide`, and are stored over it. They are then the block of a
/// sweep along the rest of the modulus.
///
/// # Safety
/// As for [`multiply`], with `out` and `modulus` as the operands.
unsafe fn reduce(out: &mut [u64], wide: *mut u64, modulus: &[u64], inverse: u64) {
    let mut carry = 0u64;
    // SAFETY: the pass at `start` covers `wide[start..start + len + 8]`, and restores `rbx`, `rbp`
    // and the stack. The subtraction covers the top half; `lea` and `dec` spare its borrow.
    unsafe {
        for start in (0..modulus.len()).step_by(8) {
            with_all_registers!(
                [
                    "push r8",
                    "push r9",
                    "push rax",
                    each_of_window!("mov r\\n, [rdi + 8 * \\n - 64]"),
                    ".irp i, 0, 1, 2, 3, 4, 5, 6, 7",
                    "mov rdx, r8",
                    "imul rdx, [rsp + 8]",
                    "xor ebp, ebp",
                    "mov rbx, r8",
                    "mov [rdi + 8 * \\i], rdx",
                    products!("0", rbx r8 r9 r10 r11 r12 r13 r14 r15),
                    ".endr",
                    "mov rsi, rcx",
                    "mov rcx, rdi",
                    sweep!(),
                    "mov rax, [rsp + 16]",
                    "neg rax",
                    each_of_window!(
                        "adc r\\n, [rdi + 8 * \\n - 64]",
                        "mov [rdi + 8 * \\n - 64], r\\n"
                    ),
                    "adc ebp, ebp",
                    "mov r8, rbp",
                    "add rsp, 24",
                ],
                add = const 1,
                in("rax") modulus.as_ptr_range().end,
                inout("rcx") modulus.as_ptr() => _,
                inout("rdi") wide.add(start) => _,
                inout("r8") carry,
                inout("r9") inverse => _,
                out("rdx") _, out("rsi") _,
            );
        }
        // Multiplying by the carry masks the modulus without touching the flags.
        asm!(
            "xor eax, eax",
            "2:",
            ".irp i, 0, 1, 2, 3, 4, 5, 6, 7",
            "mulx {word}, rax, [{modulus} + 8 * \\i]",
            "mov {word}, [{top} + 8 * \\i]",
            "sbb {word}, rax",
            "mov [{out} + 8 * \\i], {word}",
            ".endr",
            "lea {modulus}, [{modulus} + 64]",
            "lea {top}, [{top} + 64]",
            "lea {out}, [{out} + 64]",
            "dec {blocks}",
            "jnz 2b",
            modulus = inout(reg) modulus.as_ptr() => _,
            top = inout(reg) wide.add(modulus.len()) => _,
            out = inout(reg) out.as_mut_ptr() => _,
            blocks = inout(reg) modulus.len() / 8 => _,
            word = out(reg) _,
            in("rdx") carry,
            out("rax") _,
            options(nostack),
        );
    }
}

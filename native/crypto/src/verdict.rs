//! Where something worked out from a secret becomes public, and may be branched on.
//!
//! An ordinary build has no code here. With `--cfg cyclesmith_valgrind`, secrets are marked
//! undefined, so that Valgrind reports any branch or address that didn't come through [`publish`].

use subtle::ConstantTimeEq;

#[inline(always)]
pub(crate) fn publish<T: Copy>(mut value: T) -> T {
    publish_all(core::slice::from_mut(&mut value));
    value
}

#[inline(always)]
pub(crate) fn publish_all<T: Copy>(values: &mut [T]) {
    const MAKE_DEFINED: usize = 0x4d43_0002;
    ask_valgrind(MAKE_DEFINED, values);
}

/// Whether two secrets are equal, which is all that is made public.
#[inline]
pub(crate) fn are_equal(a: &[u8], b: &[u8]) -> bool {
    publish(a.ct_eq(b).unwrap_u8()) != 0
}

/// Marks a secret as undefined for Valgrind.
#[cfg(feature = "internals")]
pub fn conceal(secret: &mut [u8]) {
    const MAKE_UNDEFINED: usize = 0x4d43_0001;
    ask_valgrind(MAKE_UNDEFINED, secret);
}

#[inline(always)]
pub(crate) fn is_under_valgrind() -> bool {
    const IS_RUNNING: usize = 0x1001;
    ask_valgrind::<u8>(IS_RUNNING, &mut []) != 0
}

#[cfg(not(all(cyclesmith_valgrind, target_arch = "x86_64")))]
#[inline(always)]
fn ask_valgrind<T>(_: usize, _: &mut [T]) -> usize {
    0
}

#[cfg(all(cyclesmith_valgrind, target_arch = "x86_64"))]
#[allow(unsafe_code)]
#[inline(always)]
fn ask_valgrind<T>(request: usize, memory: &mut [T]) -> usize {
    let address = memory.as_mut_ptr().expose_provenance();
    let arguments = [request, address, size_of_val(memory), 0, 0, 0];
    let mut answer = 0;
    // SAFETY: the rotates add up to two whole turns, so a CPU does nothing. Valgrind takes them as a
    // request, and writes only the answer.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &arguments,
            inout("rdx") answer,
            options(nostack),
        );
    }
    answer
}

//! Records what a call leaves under the stack pointer and in the registers, on x86-64.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// A record is XSAVE's area, then the integer registers, then the stack from its deepest byte up.
const INTEGERS: usize = 4096;
const STACK: usize = INTEGERS + 64;
const RECORD: usize = STACK + (96 << 10);
/// XSAVE's area but for its header, whose bits say which registers were ever used.
const VECTORS: [Range<usize>; 2] = [160..416, 576..INTEGERS];
const MOST_CALLS: usize = 64;

static WATCHING: AtomicBool = AtomicBool::new(false);
static RECORDS: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Marks a call that must leave no secret behind, other than in its result.
#[inline(always)]
pub(crate) fn watched<T>(call: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if WATCHING.load(Relaxed) {
        return x86::record(call);
    }
    call()
}

/// What each [`watched`] call in some work left behind.
pub(crate) struct Residue(Vec<u8>);

impl Residue {
    pub(crate) fn of<T>(work: impl FnOnce() -> T) -> (T, Self) {
        // Made now, since the work's own heap is inspected too.
        *RECORDS.lock().unwrap() = Vec::with_capacity(MOST_CALLS * RECORD);
        WATCHING.store(true, Relaxed);
        let result = work();
        WATCHING.store(false, Relaxed);
        (result, Self(std::mem::take(&mut RECORDS.lock().unwrap())))
    }

    pub(crate) fn calls(&self) -> usize {
        self.0.len() / RECORD
    }

    /// Where the two differ, and so depend on the secret.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        assert_eq!(self.calls(), other.calls());
        let pairs = || self.0.chunks(RECORD).zip(other.0.chunks(RECORD));
        let first = |range: Range<usize>| {
            let in_each = pairs().map(|(a, b)| range.clone().find(|&at| a[at] != b[at]));
            in_each.flatten().min()
        };
        let places = [
            first(STACK..RECORD).map(|at| format!("on the stack, to {} bytes deep", RECORD - at)),
            (VECTORS.into_iter().find_map(first)).map(|_| "in a vector register".into()),
            first(INTEGERS..STACK).map(|_| "in an integer register".into()),
        ];
        let places = Vec::from_iter(places.into_iter().flatten());
        (!places.is_empty()).then(|| places.join("; "))
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;
    use std::hint::black_box;

    use super::{INTEGERS, RECORD, RECORDS, STACK};

    /// XSAVE's bits for the SSE, AVX and AVX-512 registers. Those that the CPU lacks are ignored.
    const VECTOR_STATE: u32 = 0b1110_0110;

    #[repr(C, align(64))]
    struct Aligned<const N: usize>([u8; N]);

    static mut LATEST: Aligned<RECORD> = Aligned([0; RECORD]);

    /// For XRSTOR: every register zero, and the usual floating-point controls.
    static BLANK: Aligned<INTEGERS> = {
        let mut area = [0; INTEGERS];
        (area[24], area[25]) = (0x80, 0x1f);
        Aligned(area)
    };

    pub(super) fn record<T>(call: impl FnOnce() -> T) -> T {
        let (mut call, mut result) = (Some(call), None);
        crate::heap::clear_stack();
        from_blank_registers(&mut || observe(&mut call, &mut result));
        let mut records = RECORDS.lock().unwrap();
        assert!(records.len() < records.capacity(), "too many calls");
        // SAFETY: this program has one thread, and nothing writes the record now.
        records.extend_from_slice(unsafe { &*(&raw const LATEST).cast::<[u8; RECORD]>() });
        result.expect("the call was made")
    }

    /// Or else what the check itself left in them would be saved on the stack by the call.
    fn from_blank_registers(mut work: &mut dyn FnMut()) {
        extern "sysv64" fn enter(work: &mut &mut dyn FnMut()) {
            work();
        }
        // SAFETY: it makes an ordinary call on an aligned stack, and restores or gives up every register.
        unsafe {
            asm!(
                "push rbx", "push rbp", "xor ebx, ebx", "xor ebp, ebp",
                "xrstor [rip + {blank}]",
                "call {enter}",
                "pop rbp", "pop rbx",
                blank = sym BLANK,
                enter = sym enter,
                in("rdi") &raw mut work,
                in("eax") VECTOR_STATE,
                in("rcx") 0, in("rdx") 0, in("rsi") 0, in("r8") 0, in("r9") 0, in("r10") 0, in("r11") 0,
                inout("r12") 0 => _, inout("r13") 0 => _, inout("r14") 0 => _, inout("r15") 0 => _,
                clobber_abi("sysv64"),
            );
        }
    }

    /// The result lies in this frame, and the record begins under it.
    #[inline(never)]
    fn observe<T>(call: &mut Option<impl FnOnce() -> T>, slot: &mut Option<T>) {
        #[inline(never)]
        fn apart<T>(call: &mut Option<impl FnOnce() -> T>) -> T {
            call.take().expect("it is called once")()
        }
        let mut result = apart(call);
        // SAFETY: it writes only `LATEST`, and reads stack that `clear_stack` has just touched.
        unsafe {
            asm!(
                "lea rax, [rip + {latest} + {integers}]",
                "mov [rax], rcx", "mov [rax + 8], rsi", "mov [rax + 16], rdi", "mov [rax + 24], r8",
                "mov [rax + 32], r9", "mov [rax + 40], r10", "mov [rax + 48], r11",
                "mov eax, {state}", "xor edx, edx",
                "xsave [rip + {latest}]",
                "lea rsi, [rsp - {depth}]",
                "lea rdi, [rip + {latest} + {stack}]",
                "mov ecx, {depth}",
                "rep movsb",
                latest = sym LATEST,
                integers = const INTEGERS,
                stack = const STACK,
                depth = const RECORD - STACK,
                state = const VECTOR_STATE,
                out("rax") _, out("rcx") _, out("rdx") _, out("rsi") _, out("rdi") _,
            );
        }
        black_box(&mut result);
        *slot = Some(result);
    }
}

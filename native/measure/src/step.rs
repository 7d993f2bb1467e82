//! Runs some work under the trap flag, which stops it after each instruction.

use std::arch::asm;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use libc::{
    REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RAX, REG_RBP,
    REG_RBX, REG_RCX, REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP,
};

const TRAP_FLAG: i64 = 0x100;
const REGISTERS: [i32; 16] = [
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9,
    REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
];

/// An instruction that is about to run.
#[derive(Clone, Copy)]
pub struct Step {
    pub address: usize,
    /// The integer registers, by their numbers in machine code.
    pub registers: [u64; 16],
}

static STEPS: AtomicPtr<Vec<Step>> = AtomicPtr::new(null_mut());

extern "C" fn record(_: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes a handler the interrupted context. Only the stepped thread traps,
    // and it has lent the list.
    let (saved, steps) = unsafe { (&(*context).uc_mcontext.gregs, &mut *STEPS.load(SeqCst)) };
    if steps.len() < steps.capacity() {
        steps.push(Step {
            address: saved[REG_RIP as usize] as usize,
            registers: REGISTERS.map(|register| saved[register as usize] as u64),
        });
    }
}

/// Replaces `steps` with those of `work`, at some microseconds each. It allocates nothing.
///
/// # Panics
/// If they fill the capacity of `steps`.
#[inline(never)]
pub fn single_step(work: &mut dyn FnMut(), steps: &mut Vec<Step>) {
    /// Clears the flag, even if the work panics.
    struct Stepping;
    impl Drop for Stepping {
        fn drop(&mut self) {
            // SAFETY: it changes only that flag.
            unsafe { asm!("pushfq", "and qword ptr [rsp], {}", "popfq", const !TRAP_FLAG) }
        }
    }
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    steps.clear();
    STEPS.store(steps, SeqCst);
    // SAFETY: the handler is in place before the flag is set, and never grows the list.
    let stepping = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (record as *const () as usize, libc::SA_SIGINFO);
        assert_eq!(libc::sigaction(libc::SIGTRAP, &action, null_mut()), 0);
        asm!("pushfq", "or qword ptr [rsp], {}", "popfq", const TRAP_FLAG);
        Stepping
    };
    work();
    drop(stepping);
    assert!(steps.len() < steps.capacity(), "too many steps to record");
}

//! The instructions that a call executes: the trap flag gives their addresses, and `objdump` their text.

use std::arch::asm;
use std::collections::HashMap;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const TRAP_FLAG: i64 = 0x100;

static ADDRESSES: [AtomicUsize; 1 << 19] = [const { AtomicUsize::new(0) }; _];
static STEPS: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct Instruction {
    /// Without the `v` of an AVX encoding.
    pub(crate) name: String,
    pub(crate) operands: String,
}

/// This program's instructions, by their distance from its start.
static LISTING: LazyLock<HashMap<usize, Instruction>> = LazyLock::new(|| {
    let output = Command::new("objdump")
        .args(["-d", "-Mintel", "--no-show-raw-insn"])
        .arg(std::env::current_exe().unwrap())
        .output()
        .expect("objdump, from binutils");
    assert!(output.status.success());
    let parse = |line: &str| {
        let (address, text) = line.trim().split_once(":\t")?;
        let (name, operands) = text.split_once(' ').unwrap_or((text, ""));
        let instruction = Instruction {
            name: name.trim_start_matches('v').into(),
            operands: operands.trim().into(),
        };
        Some((usize::from_str_radix(address, 16).ok()?, instruction))
    };
    let listing = String::from_utf8(output.stdout).unwrap();
    listing.lines().filter_map(parse).collect()
});

extern "C" fn record(_: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes a handler the interrupted context.
    let address = unsafe { (*context).uc_mcontext.gregs[libc::REG_RIP as usize] };
    if let Some(slot) = ADDRESSES.get(STEPS.fetch_add(1, Relaxed)) {
        slot.store(address as usize, Relaxed);
    }
}

/// Leaves out what runs in shared libraries.
pub(crate) fn executed(call: &mut dyn FnMut()) -> Vec<&'static Instruction> {
    unsafe extern "C" {
        static __ehdr_start: u8;
    }
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    STEPS.store(0, Relaxed);
    // SAFETY: the handler is in place before the flag is set, and touches only atomics.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (record as *const () as usize, libc::SA_SIGINFO);
        assert_eq!(
            libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut()),
            0
        );
        asm!("pushfq", "or qword ptr [rsp], {}", "popfq", const TRAP_FLAG);
        call();
        asm!("pushfq", "and qword ptr [rsp], {}", "popfq", const !TRAP_FLAG);
    }
    let start = (&raw const __ehdr_start).addr();
    let addresses = ADDRESSES[..STEPS.load(Relaxed)].iter();
    let offsets = addresses.map(|address| address.load(Relaxed).wrapping_sub(start));
    offsets.filter_map(|offset| LISTING.get(&offset)).collect()
}

//! Runs an operation on two secrets, in a heap that gives the same addresses both times and is never
//! reused. Once all is dropped, any byte that differs depends on the secret, in whatever form the
//! backend kept it.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use fastrand::Rng;

use crate::operations::Operation;
use crate::secrets::Secrets;

const BYTES: usize = 256 << 20;

#[repr(align(4096))]
struct Heap {
    bytes: UnsafeCell<[u8; BYTES]>,
    used: AtomicUsize,
    recording: AtomicBool,
}

// SAFETY: this program has one thread.
unsafe impl Sync for Heap {}

#[global_allocator]
static HEAP: Heap = Heap {
    bytes: UnsafeCell::new([0; BYTES]),
    used: AtomicUsize::new(0),
    recording: AtomicBool::new(false),
};

// SAFETY: each block is the system's, or an aligned part of `bytes` that is handed out once.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !self.recording.load(Relaxed) {
            // SAFETY: the caller's promises are the same.
            return unsafe { System.alloc(layout) };
        }
        let start = self.used.load(Relaxed).next_multiple_of(layout.align());
        if start + layout.size() > BYTES || layout.align() > align_of::<Self>() {
            return std::ptr::null_mut();
        }
        self.used.store(start + layout.size(), Relaxed);
        self.bytes.get().cast::<u8>().wrapping_add(start)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if block.addr().wrapping_sub(self.bytes.get().addr()) >= BYTES {
            // SAFETY: a block outside `bytes` came from the system.
            unsafe { System.dealloc(block, layout) }
        }
    }
}

/// Keeps what an earlier run left on the stack from being copied in as padding.
#[inline(never)]
fn clear_stack() {
    black_box(&mut [0u8; 256 << 10]);
}

/// All that the operation left on the heap.
fn remains(operation: &Operation, secrets: &mut Secrets) -> Vec<u8> {
    clear_stack();
    HEAP.recording.store(true, Relaxed);
    let mut work = (operation.prepare)(secrets);
    work();
    // The closure's own block holds pointers, padding and public keys.
    let (own, own_len) = ((&raw const *work).addr(), size_of_val(&*work));
    drop(work);
    HEAP.recording.store(false, Relaxed);
    let used = HEAP.used.swap(0, Relaxed);
    let start = HEAP.bytes.get().cast::<u8>();
    // SAFETY: every block has been dropped, since the rehearsal made whatever lasts. The accesses are
    // volatile because the compiler takes freed memory to hold nothing.
    let take = |offset| unsafe {
        let byte = start.add(offset).read_volatile();
        start.add(offset).write_volatile(0);
        byte
    };
    let mut bytes = Vec::from_iter((0..used).map(take));
    bytes[own - start.addr()..][..own_len].fill(0);
    bytes
}

pub(crate) fn check(operation: &Operation) -> Result<String, String> {
    let mut random = Rng::with_seed(1);
    let mut secrets = [Secrets::Fixed, Secrets::Random(&mut random)];
    for rehearsal in &mut secrets {
        (operation.prepare)(rehearsal)();
    }
    let [fixed, random] = &mut secrets;
    let (first, mut second) = (remains(operation, fixed), remains(operation, random));
    // A nonce that is discarded moves all that comes after it.
    for _ in 0..64 {
        if second.len() != first.len() {
            second = remains(operation, random);
        }
    }
    let differing = Vec::from_iter((0..first.len()).filter(|&at| first.get(at) != second.get(at)));
    if differing.is_empty() && first.len() == second.len() {
        return Ok(format!("nothing in {} bytes", first.len()));
    }
    let stretches = differing.chunk_by(|a, b| b - a <= 8);
    let stretches = Vec::from_iter(stretches.map(|run| run[0]..run[run.len() - 1] + 1));
    Err(format!("at {stretches:?} of {} bytes", first.len()))
}

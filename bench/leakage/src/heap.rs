//! A heap that gives the same addresses each time, and is never reused.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use fastrand::Rng;

use crate::operations::{Operation, Work};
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
pub(crate) fn clear_stack() {
    black_box(&mut [0u8; 256 << 10]);
}

/// Makes whatever an operation keeps for good, outside this heap.
pub(crate) fn rehearse(operation: &Operation) {
    (operation.prepare)(&mut Secrets::Fixed)();
    (operation.prepare)(&mut Secrets::Random(&mut Rng::with_seed(0)))();
}

/// Has `call` run a rehearsed operation in this heap. Returns all that it left there.
pub(crate) fn run(
    operation: &Operation,
    secrets: &mut Secrets,
    call: impl FnOnce(&mut Work),
) -> Vec<u8> {
    clear_stack();
    HEAP.recording.store(true, Relaxed);
    let mut work = (operation.prepare)(secrets);
    call(&mut work);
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
    if own_len > 0 {
        bytes[own - start.addr()..][..own_len].fill(0);
    }
    bytes
}

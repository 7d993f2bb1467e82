//! The module's allocator. Rust aborts when memory runs out, where OpenSSL returns an error that a
//! server may live through. So a call finishes from a reserve, and then fails if it would keep any.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Reason, Result};

/// What `malloc` gives unasked.
const NATURAL_ALIGNMENT: usize = 16;

/// Enough for several threads' RSA signatures. It takes no pages until it is used.
const RESERVE_LEN: usize = 1 << 19;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

static RESERVE: Reserve = Reserve {
    bytes: UnsafeCell::new([0; RESERVE_LEN]),
    state: AtomicUsize::new(0),
};

/// Passes on what was just made, unless it may lie in the reserve.
#[inline]
pub(crate) fn keep<T>(made: T) -> Result<T> {
    let plenty = RESERVE.state.load(Ordering::Relaxed) == 0;
    Reason::OutOfMemory.unless(plenty, "memory has run out")?;
    Ok(made)
}

struct Allocator;

/// `posix_memalign` takes longer than a short message does, so a wider alignment is cut from a
/// larger block, whose address is kept just before it.
fn padded(layout: Layout) -> Option<Layout> {
    Layout::from_size_align(layout.size() + layout.align(), NATURAL_ALIGNMENT).ok()
}

// SAFETY: each block is the system's or the reserve's alone, and goes back where it came from.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let is_wide = layout.align() > NATURAL_ALIGNMENT;
        let asked = if is_wide {
            padded(layout)
        } else {
            Some(layout)
        };
        // SAFETY: the size isn't zero.
        let block = asked.map_or(ptr::null_mut(), |asked| unsafe { System.alloc(asked) });
        if block.is_null() {
            return RESERVE.take(layout);
        }
        if !is_wide {
            return block;
        }
        // SAFETY: it skips at least the natural alignment, and at most what `padded` added.
        unsafe {
            let start = block.add(layout.align() - (block.addr() & (layout.align() - 1)));
            start.cast::<*mut u8>().sub(1).write(block);
            start
        }
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        if start.addr().wrapping_sub(RESERVE.bytes.get().addr()) < RESERVE_LEN {
            return RESERVE.give_back();
        }
        // SAFETY: this undoes `alloc` for the same layout.
        unsafe {
            match padded(layout).filter(|_| layout.align() > NATURAL_ALIGNMENT) {
                Some(asked) => System.dealloc(start.cast::<*mut u8>().sub(1).read(), asked),
                None => System.dealloc(start, layout),
            }
        }
    }
}

/// Given out in order, and empty again once all has come back.
struct Reserve {
    bytes: UnsafeCell<[u8; RESERVE_LEN]>,
    /// The count of blocks out times [`RESERVE_LEN`], plus the bytes used.
    state: AtomicUsize,
}

// SAFETY: `state` gives each byte to one thread at a time.
unsafe impl Sync for Reserve {}

impl Reserve {
    #[cold]
    fn take(&self, layout: Layout) -> *mut u8 {
        let len = layout.size() + layout.align();
        let claim =
            |state| (state % RESERVE_LEN + len < RESERVE_LEN).then(|| state + RESERVE_LEN + len);
        let claimed = self
            .state
            .fetch_update(Ordering::AcqRel, Ordering::Acquire, claim);
        claimed.map_or(ptr::null_mut(), |state| {
            let block = self
                .bytes
                .get()
                .cast::<u8>()
                .wrapping_add(state % RESERVE_LEN);
            block.map_addr(|address| address.next_multiple_of(layout.align()))
        })
    }

    #[cold]
    fn give_back(&self) {
        let release = |state| {
            Some(if state < 2 * RESERVE_LEN {
                0
            } else {
                state - RESERVE_LEN
            })
        };
        let _ = self
            .state
            .fetch_update(Ordering::AcqRel, Ordering::Acquire, release);
    }
}

//! Living under a cap on this process's address space, as batch queues set with `ulimit -v`.

use std::alloc::{GlobalAlloc, Layout, System};

/// In bytes: the lower of the caps on all mappings and on the writable ones, if there is either.
pub fn cap() -> Option<u64> {
    #[cfg(target_os = "linux")]
    return [libc::RLIMIT_AS, libc::RLIMIT_DATA]
        .into_iter()
        .filter_map(|resource| {
            let mut limit = libc::rlimit64 {
                rlim_cur: 0,
                rlim_max: 0,
            };
            // SAFETY: the call writes only to `limit`.
            let known = unsafe { libc::getrlimit64(resource, &mut limit) } == 0;
            (known && limit.rlim_cur != u64::MAX).then_some(limit.rlim_cur)
        })
        .min();
    #[cfg(not(target_os = "linux"))]
    None
}

/// glibc gives threads heaps of their own, up to eight a core, and reserves 64 MiB for each. Call this
/// before any thread starts.
pub fn limit_heaps(most: u16) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and only sets a parameter, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, most.into());
    }
    let _ = most;
}

/// The system's allocator, but when memory runs out the program ends with a message and status 1,
/// where Rust would abort.
pub struct RefusingAllocator;

// SAFETY: each call goes unchanged to `System`, and `granted` neither allocates nor unwinds.
unsafe impl GlobalAlloc for RefusingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        granted(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if block.is_null() {
        refuse();
    }
    block
}

#[cfg(target_os = "linux")]
#[cold]
fn refuse() -> ! {
    use std::io::{Cursor, Write};
    use std::sync::Mutex;

    // Other threads that run out wait here for the end, so there is one message.
    static FIRST: Mutex<()> = Mutex::new(());
    let _first = FIRST.lock();
    let mut text = Cursor::new([0; 256]);
    let _ = match cap() {
        Some(cap) => writeln!(
            text,
            "error: out of memory: this needs more than the {} MiB that the process is limited to; \
             raise the limit (`ulimit -v`, `ulimit -d`), or ask for a smaller job",
            cap >> 20
        ),
        None => writeln!(text, "error: out of memory; ask for a smaller job"),
    };
    // SAFETY: the length is that of what was written to `text`. Neither call takes a lock or runs a
    // destructor, either of which could need memory.
    unsafe {
        libc::write(2, text.get_ref().as_ptr().cast(), text.position() as usize);
        libc::_exit(1)
    }
}

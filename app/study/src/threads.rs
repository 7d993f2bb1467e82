//! Fits this process's threads to a cap on its address space. Each reserves far more than it uses, so
//! one for each of many cores would leave no room for the work.

use cyclesmith_measure::address_space::{RefusingAllocator, cap, limit_heaps};

use crate::Error;

/// Every allocation goes through the crate that declares this, and the binary's is not optimised.
#[global_allocator]
static ALLOCATOR: RefusingAllocator = RefusingAllocator;

/// For one simulation of a usual size, with its stacks and its part of a heap.
const WORKER_BYTES: u64 = 256 << 20;

const USUAL_STACK_BYTES: u64 = 2 << 20;
/// Enough for any operation of the native library.
const LEAST_STACK_BYTES: u64 = 512 << 10;

/// Sizes the pool that studies share. Call it before any thread starts.
pub fn fit_to_address_space() -> Result<(), Error> {
    let Some(cap) = cap() else {
        return Ok(());
    };
    let most = (cap / WORKER_BYTES).clamp(1, u16::MAX.into()) as u16;
    let asked = std::env::var("RAYON_NUM_THREADS").ok();
    let wanted = (asked.and_then(|count| count.parse().ok()))
        .or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, usize::from);
    limit_heaps(most.div_ceil(2));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(wanted.min(most.into()));
    pool.build_global().map_err(cannot_start)
}

/// The size, from `least` to the usual, that lets `count` threads' stacks leave half of the space.
fn stack_bytes(count: usize, least: u64) -> Result<usize, Error> {
    let room = cap().map_or(u64::MAX, |cap| cap / 2);
    let each = room / count.max(1) as u64;
    if each >= least {
        return Ok(each.min(USUAL_STACK_BYTES) as usize);
    }
    Err(Error::Failed(format!(
        "the limit on this process's memory leaves room for {} threads, not {count}; \
         raise it (`ulimit -v`), or ask for fewer",
        room / least
    )))
}

/// The stack for each of `count` threads that only run the native library.
pub(crate) fn native_stack_bytes(count: usize) -> Result<usize, Error> {
    stack_bytes(count, LEAST_STACK_BYTES)
}

/// Refuses more threads with the usual stack than there is room for.
pub fn check_room(count: usize) -> Result<(), Error> {
    stack_bytes(count, USUAL_STACK_BYTES).map(drop)
}

pub(crate) fn cannot_start(error: impl std::fmt::Display) -> Error {
    Error::Failed(format!(
        "can't start a thread: {error}; raise the limit on memory (`ulimit -v`) or on processes (`ulimit -u`)"
    ))
}

//! Works on the chunks of a stream on all cores, and writes them in order.

use std::io::{self, Read, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::input::fill;

/// What all workers' buffers together may take, unless one chunk alone is larger.
const MEMORY: usize = 40 << 20;

pub(super) struct Chunk<'a> {
    pub(super) index: u64,
    pub(super) last: bool,
    /// Holds the input at its start, and has room for the output.
    pub(super) buffer: &'a mut [u8],
    pub(super) len: usize,
}

/// How the input is cut.
pub(super) struct Sizes {
    pub(super) first: usize,
    pub(super) later: usize,
    /// Of a worker's buffer: enough for any chunk and for its output.
    pub(super) room: usize,
}

/// Gives each chunk to `work`, which returns the length of its output. Only the last chunk can be
/// short, and only a lone one empty. The first error in the stream's order ends the output there.
/// `header` goes out with the first chunk, so an input that can't be read gives no output at all.
pub(super) fn run(
    input: &mut (dyn Read + Send),
    output: &mut (dyn Write + Send),
    header: &[u8],
    sizes: &Sizes,
    work: &(dyn Fn(Chunk<'_>) -> io::Result<usize> + Sync),
) -> io::Result<()> {
    let source = Mutex::new(Source {
        input,
        next: Some(0),
        carried: None,
    });
    let sink = Mutex::new(Sink {
        output,
        turn: 0,
        result: Ok(()),
    });
    let turn_passed = Condvar::new();
    let worker = || {
        let mut buffer = vec![0; sizes.room + 1];
        loop {
            let Some((index, read)) = lock(&source).take(sizes, &mut buffer) else {
                return;
            };
            let done = read.and_then(|(len, last)| {
                work(Chunk {
                    index,
                    last,
                    buffer: &mut buffer,
                    len,
                })
            });
            let waited = turn_passed.wait_while(lock(&sink), |sink| {
                sink.turn != index && sink.result.is_ok()
            });
            let mut sink = waited.unwrap_or_else(PoisonError::into_inner);
            if sink.result.is_ok() {
                sink.result = done.and_then(|len| {
                    if index == 0 {
                        sink.output.write_all(header)?;
                    }
                    sink.output.write_all(&buffer[..len])
                });
                sink.turn += 1;
                turn_passed.notify_all();
            }
            if sink.result.is_err() {
                return;
            }
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 1..cores.min(MEMORY / sizes.room) {
            // With fewer threads the work is only slower.
            let _ = std::thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    sink.into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .result
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Source<R> {
    input: R,
    /// Absent once the input has ended or failed.
    next: Option<u64>,
    /// The byte read past the last chunk, which showed that it wasn't the end.
    carried: Option<u8>,
}

impl<R: Read> Source<R> {
    /// The next chunk's index, and its length and whether it is the last.
    fn take(
        &mut self,
        sizes: &Sizes,
        buffer: &mut [u8],
    ) -> Option<(u64, io::Result<(usize, bool)>)> {
        let index = self.next.take()?;
        let size = if index == 0 { sizes.first } else { sizes.later };
        let carried = self.carried.take();
        let read = fill(
            &mut carried.as_slice().chain(&mut self.input),
            &mut buffer[..=size],
        );
        if read.as_ref().is_ok_and(|&len| len > size) {
            (self.next, self.carried) = (Some(index + 1), Some(buffer[size]));
        }
        Some((index, read.map(|len| (len.min(size), len <= size))))
    }
}

struct Sink<W> {
    output: W,
    turn: u64,
    result: io::Result<()>,
}

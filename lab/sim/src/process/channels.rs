//! Pipes and event counters, through which a program's threads and handlers talk to each other.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::Process;
use super::descriptors::{NON_BLOCKING, Object, Open, READ_ONLY, READ_WRITE, WRITE_ONLY};
use super::errno::{Answer, EAGAIN, EINVAL, EPIPE};
use super::polling::{BROKEN, HUNG_UP, READABLE, WRITABLE};
use super::threads::Awaited;

const PIPE_BYTES: usize = 64 << 10;
/// A write of up to this many bytes is never split.
const ATOMIC_BYTES: usize = 4096;

/// Each of its two ends holds one reference.
#[derive(Default)]
pub(super) struct Pipe {
    bytes: RefCell<VecDeque<u8>>,
    pub(super) changes: Cell<u64>,
}

impl Pipe {
    fn has_both_ends(self: &Rc<Self>) -> bool {
        Rc::strong_count(self) > 1
    }

    fn room(&self) -> usize {
        PIPE_BYTES.saturating_sub(self.bytes.borrow().len())
    }

    pub(super) fn readiness(self: &Rc<Self>, is_read: bool) -> u16 {
        let (is_ready, ready, alone) = match is_read {
            true => (!self.bytes.borrow().is_empty(), READABLE, HUNG_UP),
            false => (self.room() >= ATOMIC_BYTES, WRITABLE, BROKEN),
        };
        (u16::from(is_ready) * ready) | (u16::from(!self.has_both_ends()) * alone)
    }
}

/// What `eventfd` makes.
pub(super) struct Counter {
    count: Cell<u64>,
    is_semaphore: bool,
    pub(super) changes: Cell<u64>,
}

impl Counter {
    pub(super) fn readiness(&self) -> u16 {
        let count = self.count.get();
        (u16::from(count > 0) * READABLE) | (u16::from(count < u64::MAX - 1) * WRITABLE)
    }
}

impl Process<'_> {
    pub(super) fn make_pipe(&mut self, address: u64, flags: u64) -> Answer {
        self.check_writable(address, 8)?;
        let pipe = Rc::new(Pipe::default());
        let [reader, writer] = [READ_ONLY, WRITE_ONLY]
            .map(|mode| Open::new(Object::Pipe(pipe.clone()), mode | flags & NON_BLOCKING));
        let reader = self.install(reader, 0)?;
        let writer = (self.install(writer, 0)).inspect_err(|_| _ = self.close(reader))?;
        self.put_words(address, &[writer << 32 | reader])
    }

    pub(super) fn make_counter(&mut self, count: u64, flags: u64) -> Answer {
        let counter = Counter {
            count: Cell::new((count as u32).into()),
            is_semaphore: flags & 1 == 1,
            changes: Cell::new(0),
        };
        let flags = READ_WRITE | flags & NON_BLOCKING;
        self.install(Open::new(Object::Counter(counter), flags), 0)
    }

    /// Has every thread that waits for a descriptor look again.
    pub(super) fn stir_waiters(&mut self) {
        for id in self.waiters(|on| matches!(on, Awaited::Transfer | Awaited::Readiness { .. })) {
            self.wake(id);
        }
    }

    fn transferred(&mut self, changes: &Cell<u64>, count: usize) -> Answer {
        changes.update(|changes| changes + 1);
        self.stir_waiters();
        Ok(count as u64)
    }

    fn await_transfer(&mut self, open: &Open) -> Answer {
        match open.blocks() {
            true => self.wait(Awaited::Transfer, None),
            false => Err(EAGAIN),
        }
    }

    pub(super) fn read_pipe(
        &mut self,
        open: &Open,
        pipe: &Rc<Pipe>,
        [address, length]: [u64; 2],
    ) -> Answer {
        if length > 0 && pipe.readiness(true) == 0 {
            return self.await_transfer(open);
        }
        let count = self.fill(address, length, &mut *pipe.bytes.borrow_mut())?;
        self.transferred(&pipe.changes, count as usize)
    }

    /// A writer that may wait does so before it writes, and then the pipe stretches to take it all.
    pub(super) fn write_pipe(
        &mut self,
        open: &Open,
        pipe: &Rc<Pipe>,
        [address, length]: [u64; 2],
    ) -> Answer {
        if !pipe.has_both_ends() {
            return Err(EPIPE);
        }
        let (room, length) = (pipe.room(), length as usize);
        if room < length.min(ATOMIC_BYTES) {
            return self.await_transfer(open);
        }
        let length = if open.blocks() {
            length
        } else {
            length.min(room)
        };
        self.drain(address, length as u64, &mut *pipe.bytes.borrow_mut())?;
        self.transferred(&pipe.changes, length)
    }

    pub(super) fn read_counter(
        &mut self,
        open: &Open,
        counter: &Counter,
        [address, length]: [u64; 2],
    ) -> Answer {
        let taken = match counter.count.get() {
            _ if length < 8 => return Err(EINVAL),
            0 => return self.await_transfer(open),
            _ if counter.is_semaphore => 1,
            all => all,
        };
        self.put_words(address, &[taken])?;
        counter.count.update(|count| count - taken);
        self.transferred(&counter.changes, 8)
    }

    pub(super) fn write_counter(
        &mut self,
        open: &Open,
        counter: &Counter,
        [address, length]: [u64; 2],
    ) -> Answer {
        let [more] = self.words(address)?;
        match counter.count.get().saturating_add(more) {
            _ if length < 8 || more == u64::MAX => return Err(EINVAL),
            u64::MAX => return self.await_transfer(open),
            sum => counter.count.set(sum),
        }
        self.transferred(&counter.changes, 8)
    }
}

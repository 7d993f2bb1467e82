//! Time and random numbers, both simulated, so that a run repeats exactly.

use super::Process;
use super::errno::{Answer, EINTR, EINVAL, ETIMEDOUT};
use super::threads::{Awaited, ThreadId};

/// The calendar starts with the year 2000.
pub(super) const START_SECONDS: u64 = 946_684_800;
pub(super) const TICKS_PER_SECOND: u64 = 100;
pub(super) const SECOND: u64 = 1_000_000_000;

#[derive(Clone, Copy)]
pub(super) enum Clock {
    Real,
    Monotonic,
    /// The time for which cores have been busy.
    Process,
    Thread(ThreadId),
}

impl Process<'_> {
    /// In nanoseconds from the start, by the running core.
    pub(super) fn now(&self) -> u64 {
        self.simulator.hart().clock().nanoseconds()
    }

    pub(super) fn clock_numbered(&self, number: u64) -> Answer<Clock> {
        Ok(match number as i32 {
            0 | 5 | 11 => Clock::Real,
            1 | 4 | 6 | 7 => Clock::Monotonic,
            2 => Clock::Process,
            3 => Clock::Thread(self.threads.current),
            // The rest has the complement of a thread's or a process's number, above three bits.
            named @ ..0 if named & 4 == 0 => Clock::Process,
            named @ ..0 => Clock::Thread(self.threads.named(!(named >> 3) as u64).or(Err(EINVAL))?),
            _ => return Err(EINVAL),
        })
    }

    /// In nanoseconds. `None` for the clock of a thread that has ended.
    pub(super) fn time_by(&self, clock: Clock) -> Option<u64> {
        let cycles = match clock {
            Clock::Real => return Some(self.now().saturating_add(START_SECONDS * SECOND)),
            Clock::Monotonic => return Some(self.now()),
            Clock::Process => self.cycles_used_by_all(),
            Clock::Thread(id) => self.cycles_used_by(id)?,
        };
        Some(self.simulator.hart().clock().nanoseconds_in(cycles))
    }

    /// What a program is told. One core may be a turn behind another, but time must not go back.
    fn tell_time(&mut self, clock: Clock) -> Answer {
        let (time, now) = (self.time_by(clock).ok_or(EINVAL)?, self.now());
        if !matches!(clock, Clock::Real | Clock::Monotonic) {
            return Ok(time);
        }
        self.latest_time_told = self.latest_time_told.max(now);
        Ok(time.saturating_add(self.latest_time_told - now))
    }

    pub(super) fn time_until(&self, clock: Clock, end: u64) -> Answer {
        Ok(end.saturating_sub(self.time_by(clock).ok_or(EINVAL)?))
    }

    /// A `timespec`, in nanoseconds.
    pub(super) fn time(&self, address: u64) -> Answer {
        let [seconds, fraction] = self.words(address)?;
        // A 32-bit program has padding above the fraction.
        match (seconds, fraction & u64::MAX >> (64 - self.abi.word_bits)) {
            (..0x8000_0000_0000_0000, fraction @ ..SECOND) => {
                Ok(seconds.saturating_mul(SECOND).saturating_add(fraction))
            }
            _ => Err(EINVAL),
        }
    }

    pub(super) fn optional_time(&self, address: u64) -> Answer<Option<u64>> {
        (address != 0).then(|| self.time(address)).transpose()
    }

    /// Says how much of a wait is left, unless the program gave a null pointer.
    pub(super) fn offer_time_left(&mut self, address: u64, until: Option<u64>) -> Answer {
        let left = until.unwrap_or(0).saturating_sub(self.now());
        self.offer_words(address, &[left / SECOND, left % SECOND])
    }

    pub(super) fn read_clock(&mut self, clock: u64, address: u64) -> Answer {
        let now = self.tell_time(self.clock_numbered(clock)?)?;
        self.put_words(address, &[now / SECOND, now % SECOND])
    }

    pub(super) fn time_of_day(&mut self, address: u64) -> Answer {
        let now = self.tell_time(Clock::Real)?;
        self.offer_words(address, &[now / SECOND, now % SECOND / 1000])
    }

    pub(super) fn times(&mut self, address: u64) -> Answer {
        let ticks = |nanoseconds| nanoseconds / (SECOND / TICKS_PER_SECOND);
        let busy = self.tell_time(Clock::Process)?;
        self.offer_longs(address, &[ticks(busy), 0, 0, 0])?;
        self.tell_time(Clock::Real).map(ticks)
    }

    pub(super) fn usage(&mut self, who: u64, address: u64) -> Answer {
        let busy = match who as i32 {
            0 => self.tell_time(Clock::Process)?,
            1 => self.tell_time(Clock::Thread(self.threads.current))?,
            // It has no children.
            _ => 0,
        };
        let mut usage = [0; 18];
        usage[..2].copy_from_slice(&[busy / SECOND, busy % SECOND / 1000]);
        self.put_longs(address, &usage)
    }

    /// `clock_nanosleep`.
    pub(super) fn sleep(&mut self, [clock, flags, time, left]: [u64; 4]) -> Answer {
        const ABSOLUTE: u64 = 1;
        let (clock, time) = (self.clock_numbered(clock)?, self.time(time)?);
        let is_end = flags & ABSOLUTE != 0;
        let length = if is_end {
            self.time_until(clock, time)?
        } else {
            time
        };
        let until = self.deadline(Some(length));
        match self.wait(Awaited::Time, until) {
            Err(ETIMEDOUT) => Ok(0),
            Err(EINTR) if !is_end => self.offer_time_left(left, until).and(Err(EINTR)),
            other => other,
        }
    }

    pub(super) fn random_bytes(&mut self, address: u64, length: u64) -> Answer {
        self.check_writable(address, length)?;
        let mut piece = [0; 4096];
        for done in (0..length).step_by(piece.len()) {
            let piece = &mut piece[..(length - done).min(4096) as usize];
            self.random.fill(piece);
            self.put(address + done, piece)?;
        }
        Ok(length)
    }
}

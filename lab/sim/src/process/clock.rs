//! Time and random numbers, both simulated, so that a run repeats exactly.

use super::Process;
use super::errno::{Answer, EINVAL};

/// The calendar starts with the year 2000.
pub(super) const START_SECONDS: u64 = 946_684_800;
pub(super) const TICKS_PER_SECOND: u64 = 100;
const SECOND: u64 = 1_000_000_000;

const REAL_TIME: u64 = 0;

impl Process<'_> {
    fn busy_nanoseconds(&self) -> u64 {
        let clock = self.simulator.hart().clock();
        clock.nanoseconds_in(clock.cycles)
    }

    fn nanoseconds(&self, clock: u64) -> Answer {
        const PROCESS_TIME: u64 = 2;
        const THREAD_TIME: u64 = 3;
        const COARSE_REAL_TIME: u64 = 5;
        let passed = self.simulator.hart().clock().nanoseconds();
        match clock {
            REAL_TIME | COARSE_REAL_TIME => Ok(passed.saturating_add(START_SECONDS * SECOND)),
            PROCESS_TIME | THREAD_TIME => Ok(self.busy_nanoseconds()),
            // The monotonic clocks.
            1 | 4 | 6 | 7 => Ok(passed),
            _ => Err(EINVAL),
        }
    }

    pub(super) fn read_clock(&mut self, clock: u64, address: u64) -> Answer {
        let now = self.nanoseconds(clock)?;
        self.put_words(address, &[now / SECOND, now % SECOND])
    }

    pub(super) fn time_of_day(&mut self, address: u64) -> Answer {
        let now = self.nanoseconds(REAL_TIME)?;
        self.offer_words(address, &[now / SECOND, now % SECOND / 1000])
    }

    pub(super) fn times(&mut self, address: u64) -> Answer {
        let ticks = |nanoseconds| nanoseconds / (SECOND / TICKS_PER_SECOND);
        self.offer_longs(address, &[ticks(self.busy_nanoseconds()), 0, 0, 0])?;
        self.nanoseconds(REAL_TIME).map(ticks)
    }

    pub(super) fn usage(&mut self, address: u64) -> Answer {
        let busy = self.busy_nanoseconds();
        let mut usage = [0; 18];
        usage[..2].copy_from_slice(&[busy / SECOND, busy % SECOND / 1000]);
        self.put_longs(address, &usage)
    }

    /// Moves the clock on, and takes no cycles. With bit 0 of `flags`, the time is when to wake.
    pub(super) fn sleep(&mut self, clock: u64, flags: u64, address: u64) -> Answer {
        let [seconds @ ..0x8000_0000_0000_0000, nanoseconds @ ..SECOND] = self.words(address)?
        else {
            return Err(EINVAL);
        };
        let time = seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
        let from = self.nanoseconds(clock)? * (flags & 1);
        self.simulator.hart_mut().sleep(time.saturating_sub(from));
        Ok(0)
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

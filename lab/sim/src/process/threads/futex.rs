//! `futex`: waiting on a word of memory, and waking those who wait.

use super::{Awaited, ThreadId};
use crate::process::Process;
use crate::process::clock::Clock;
use crate::process::errno::{Answer, EAGAIN, EINVAL};

const WAIT: u64 = 0;
const WAKE: u64 = 1;
const REQUEUE: u64 = 3;
const COMPARE_AND_REQUEUE: u64 = 4;
const CHANGE_AND_WAKE: u64 = 5;
const WAIT_FOR_BITS: u64 = 9;
const WAKE_BY_BITS: u64 = 10;
const COMMAND: u64 = 0x7f;
const BY_REAL_TIME: u64 = 0x100;

const ANY_BITS: u32 = u32::MAX;

impl Process<'_> {
    pub(in crate::process) fn futex(&mut self, arguments: [u64; 6]) -> Answer {
        let [address, operation, value, time_or_count, other, last] = arguments;
        let (value, count, last) = (value as u32, time_or_count as u32, last as u32);
        if !address.is_multiple_of(4) {
            return Err(EINVAL);
        }
        match operation & COMMAND {
            WAIT_FOR_BITS | WAKE_BY_BITS if last == 0 => Err(EINVAL),
            WAIT => {
                let length = self.optional_time(time_or_count)?;
                self.wait_on_futex(address, value, ANY_BITS, length)
            }
            WAIT_FOR_BITS => {
                let clock = if operation & BY_REAL_TIME == 0 {
                    Clock::Monotonic
                } else {
                    Clock::Real
                };
                let end = self.optional_time(time_or_count)?;
                let length = end.map(|end| self.time_until(clock, end)).transpose()?;
                self.wait_on_futex(address, value, last, length)
            }
            WAKE => Ok(self.wake_futex(address, ANY_BITS, value.max(1))),
            WAKE_BY_BITS => Ok(self.wake_futex(address, last, value.max(1))),
            COMPARE_AND_REQUEUE if self.int(address)? != last => Err(EAGAIN),
            REQUEUE | COMPARE_AND_REQUEUE => {
                let woken = self.wake_futex(address, ANY_BITS, value);
                let moved = self.redirect_waiters(address, ANY_BITS, count, Some(other));
                Ok(woken + moved.len() as u64)
            }
            CHANGE_AND_WAKE => {
                let holds = self.change_futex(other, last)?;
                let woken = self.wake_futex(address, ANY_BITS, value);
                Ok(woken + self.wake_futex(other, ANY_BITS, if holds { count } else { 0 }))
            }
            _ => self.unsupported("`futex` with priority inheritance"),
        }
    }

    fn wait_on_futex(
        &mut self,
        address: u64,
        value: u32,
        bits: u32,
        length: Option<u64>,
    ) -> Answer {
        let on = match self.thread().wait.map(|wait| wait.on) {
            Some(Awaited::Nothing) => return Ok(0),
            Some(on) => on,
            None if self.int(address)? == value => Awaited::Futex { address, bits },
            None => return Err(EAGAIN),
        };
        self.wait(on, self.deadline(length))
    }

    /// Moves the longest waiters to another futex, or to none.
    fn redirect_waiters(
        &mut self,
        from: u64,
        wanted: u32,
        most: u32,
        to: Option<u64>,
    ) -> Vec<ThreadId> {
        let mut waiters = self.waiters(
            |on| matches!(on, Awaited::Futex { address, bits } if address == from && bits & wanted != 0),
        );
        waiters.truncate(most as usize);
        for &id in &waiters {
            if let Some(wait) = &mut self.threads.get(id).wait
                && let Awaited::Futex { bits, .. } = wait.on
            {
                wait.on = to.map_or(Awaited::Nothing, |address| Awaited::Futex { address, bits });
            }
        }
        waiters
    }

    fn wake_futex(&mut self, address: u64, bits: u32, most: u32) -> u64 {
        let woken = self.redirect_waiters(address, bits, most, None);
        woken.iter().for_each(|&id| self.wake(id));
        woken.len() as u64
    }

    pub(super) fn wake_one(&mut self, address: u64) {
        self.wake_futex(address, ANY_BITS, 1);
    }

    /// Applies the change that `code` describes, and gives the result of its test on the old value.
    fn change_futex(&mut self, address: u64, code: u32) -> Answer<bool> {
        const SHIFTED: u32 = 1 << 31;
        let [operand, bound] = [8, 20].map(|shift| (code << shift) as i32 >> 20);
        let operand = if code & SHIFTED == 0 {
            operand
        } else {
            1 << (operand & 31)
        };
        let old = self.int(address)? as i32;
        let changes = [
            operand,
            old.wrapping_add(operand),
            old | operand,
            old & !operand,
            old ^ operand,
        ];
        let tests = [i32::eq, i32::ne, i32::lt, i32::le, i32::gt, i32::ge];
        let new = changes.get(code as usize >> 28 & 7).ok_or(EINVAL)?;
        let test = tests.get(code as usize >> 24 & 15).ok_or(EINVAL)?;
        self.put(address, &new.to_le_bytes())?;
        Ok(test(&old, &bound))
    }
}

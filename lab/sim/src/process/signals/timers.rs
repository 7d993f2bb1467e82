//! Timers that send a signal: the three of `setitimer`, and those of `timer_create`.

use super::{SIGNALS, Sent};
use crate::process::Process;
use crate::process::clock::{Clock, SECOND};
use crate::process::errno::{Answer, EAGAIN, EINVAL};
use crate::process::threads::ThreadId;

const SIGALRM: u64 = 14;
/// The clock and the signal of each of `setitimer`'s.
const INTERVAL_TIMERS: [(Clock, u64); 3] = [
    (Clock::Monotonic, SIGALRM),
    (Clock::Process, 26),
    (Clock::Process, 27),
];
/// Their keys start here, past any that a program can name.
const INTERVAL_KEYS: u64 = 1 << 32;
const MOST_TIMERS: u64 = 1024;

const SENT_BY_TIMER: i32 = -2;
const SENT_BY_KERNEL: i32 = 0x80;

#[derive(Clone, Copy)]
pub(super) struct Timer {
    clock: Clock,
    /// By that clock, in nanoseconds. Absent while it is not set.
    due: Option<u64>,
    interval: u64,
    /// Absent if it is only to be read.
    sends: Option<Sent>,
    to: Option<ThreadId>,
    /// How often it has expired in vain since it last sent its signal.
    overrun: u64,
}

impl Timer {
    fn new(clock: Clock, sends: Option<Sent>, to: Option<ThreadId>) -> Self {
        Timer {
            clock,
            due: None,
            interval: 0,
            sends,
            to,
            overrun: 0,
        }
    }
}

impl Process<'_> {
    fn time_left(&self, timer: &Timer) -> Option<u64> {
        Some(timer.due?.saturating_sub(self.time_by(timer.clock)?))
    }

    pub(in crate::process) fn time_to_next_timer(&self) -> Option<u64> {
        let timers = self.signals.timers.values();
        timers.filter_map(|timer| self.time_left(timer)).min()
    }

    /// The same, among those that run while no thread does, and that would wake one.
    pub(in crate::process) fn time_to_next_waking_timer(&self) -> Option<u64> {
        let wakes = |timer: &&Timer| {
            matches!(timer.clock, Clock::Real | Clock::Monotonic)
                && (timer.sends).is_some_and(|sent| self.taker(sent.signal, timer.to).is_some())
        };
        let timers = self.signals.timers.values().filter(wakes);
        timers.filter_map(|timer| self.time_left(timer)).min()
    }

    pub(in crate::process) fn fire_timers(&mut self) {
        let late_by = |timer: &Timer| self.time_by(timer.clock)?.checked_sub(timer.due?);
        let timers = self.signals.timers.iter();
        let expired = timers.filter_map(|(&key, timer)| Some((key, *timer, late_by(timer)?)));
        for (key, mut timer, late) in Vec::from_iter(expired) {
            let missed = late.checked_div(timer.interval);
            let next = |(due, missed): (u64, u64)| {
                due.checked_add((missed + 1).checked_mul(timer.interval)?)
            };
            timer.due = timer.due.zip(missed).and_then(next);
            let missed = missed.unwrap_or(0);
            if let Some(sent) = timer.sends {
                timer.overrun = match self.pending_from_timer(key) {
                    Some(earlier) => {
                        let overrun = timer.overrun.saturating_add(missed + 1);
                        earlier.origin = origin(key, overrun);
                        overrun
                    }
                    None => {
                        let origin = origin(key, missed);
                        // Its thread may have ended.
                        let _ = self.send(Sent { origin, ..sent }, timer.to);
                        missed
                    }
                };
            }
            self.signals.timers.insert(key, timer);
        }
    }

    /// A timer has at most one signal on its way.
    fn pending_from_timer(&mut self, key: u64) -> Option<&mut Sent> {
        let threads = self.threads.all.values_mut();
        let own = threads.flat_map(|thread| &mut thread.signals.pending);
        let mut all = own.chain(&mut self.signals.pending);
        all.find(|sent| sent.code == SENT_BY_TIMER && u64::from(sent.origin as u32) == key)
    }

    /// Sets a timer to an interval and a time from now, if those are given, and returns the old ones.
    fn exchange_timer(&mut self, key: u64, new: Option<[u64; 2]>) -> Answer<[u64; 2]> {
        let mut timer = *self.signals.timers.get(&key).ok_or(EINVAL)?;
        let old = [
            timer.interval,
            self.time_left(&timer).map_or(0, |left| left.max(1)),
        ];
        if let Some([interval, length]) = new {
            let now = self.time_by(timer.clock).ok_or(EINVAL)?;
            (timer.interval, timer.due) =
                (interval, (length > 0).then(|| now.saturating_add(length)));
            self.signals.timers.insert(key, timer);
        }
        Ok(old)
    }

    /// `setitimer`, or with no new value `getitimer`. Their times are in microseconds.
    pub(in crate::process) fn interval_timer(&mut self, which: u64, new: u64, old: u64) -> Answer {
        let &(clock, signal) = INTERVAL_TIMERS.get(which as usize).ok_or(EINVAL)?;
        let sent = Sent::by_program(signal, SENT_BY_KERNEL);
        let key = INTERVAL_KEYS + which;
        (self.signals.timers.entry(key)).or_insert(Timer::new(clock, Some(sent), None));
        let time = |seconds: u64, micros: u64| match micros {
            ..1_000_000 => Ok(seconds.saturating_mul(SECOND).saturating_add(1000 * micros)),
            _ => Err(EINVAL),
        };
        let new = match new {
            0 => None,
            _ => {
                let [a, b, c, d] = self.longs(new)?;
                Some([time(a, b)?, time(c, d)?])
            }
        };
        let micros = self
            .exchange_timer(key, new)?
            .map(|time| time.div_ceil(1000));
        let parts = micros.map(|time| [time / 1_000_000, time % 1_000_000]);
        self.offer_longs(old, parts.as_flattened())
    }

    pub(in crate::process) fn make_timer(
        &mut self,
        clock: u64,
        event: u64,
        address: u64,
    ) -> Answer {
        const SIGNAL: u32 = 0;
        const SILENT: u32 = 1;
        const SIGNAL_TO_THREAD: u32 = 4;
        let clock = self.clock_numbered(clock)?;
        let key = (0..MOST_TIMERS).find(|key| !self.signals.timers.contains_key(key));
        let key = key.ok_or(EAGAIN)?;
        let field = |index: u64| self.int(event + self.long_bytes() + 4 * index);
        let (value, signal, how) = match event {
            0 => (key, SIGALRM, SIGNAL),
            _ => (self.longs::<1>(event)?[0], field(0)?.into(), field(1)?),
        };
        let sent = Sent {
            value,
            ..Sent::by_program(signal, SENT_BY_TIMER)
        };
        let timer = match how {
            SILENT => Timer::new(clock, None, None),
            _ if !(1..=SIGNALS).contains(&signal) => return Err(EINVAL),
            SIGNAL => Timer::new(clock, Some(sent), None),
            SIGNAL_TO_THREAD => {
                let thread = self.threads.named(field(2)?.into()).or(Err(EINVAL))?;
                Timer::new(clock, Some(sent), Some(thread))
            }
            _ => return Err(EINVAL),
        };
        self.put_int(address, key as u32)?;
        self.signals.timers.insert(key, timer);
        Ok(0)
    }

    /// `timer_settime`, or with no new value `timer_gettime`.
    pub(in crate::process) fn set_timer(&mut self, [id, flags, new, old]: [u64; 4]) -> Answer {
        const ABSOLUTE: u64 = 1;
        let key = u64::from(id as u32);
        let clock = self.signals.timers.get(&key).ok_or(EINVAL)?.clock;
        let new = match self.optional_time(new)? {
            Some(interval) => {
                let (time, now) = (self.time(new + 16)?, self.time_by(clock).ok_or(EINVAL)?);
                let is_end = flags & ABSOLUTE != 0 && time > 0;
                Some([
                    interval,
                    if is_end {
                        time.saturating_sub(now).max(1)
                    } else {
                        time
                    },
                ])
            }
            None => None,
        };
        let parts = (self.exchange_timer(key, new)?).map(|time| [time / SECOND, time % SECOND]);
        self.offer_words(old, parts.as_flattened())
    }

    pub(in crate::process) fn timer_overrun(&mut self, id: u64) -> Answer {
        let timer = self.signals.timers.get(&(id as u32).into()).ok_or(EINVAL)?;
        Ok(origin(0, timer.overrun) >> 32)
    }

    pub(in crate::process) fn delete_timer(&mut self, id: u64) -> Answer {
        let timer = self.signals.timers.remove(&(id as u32).into());
        timer.map(|_| 0).ok_or(EINVAL)
    }
}

fn origin(key: u64, overrun: u64) -> u64 {
    match key {
        INTERVAL_KEYS.. => 0,
        _ => overrun.min(i32::MAX as u64) << 32 | key,
    }
}

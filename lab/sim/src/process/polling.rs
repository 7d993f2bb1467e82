//! Waiting for one of several descriptors: `ppoll`, `pselect6` and `epoll`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::descriptors::{ACCESS_MODE, MOST_DESCRIPTORS, Object, Open, READ_ONLY, READ_WRITE};
use super::errno::{Answer, BLOCKED, EEXIST, EINVAL, ENOENT, EPERM, ETIMEDOUT};
use super::threads::Awaited;
use super::{Process, Streams};

/// Each of these two has both of its names' bits, as in `POLLIN | POLLRDNORM`.
pub(super) const READABLE: u16 = 0x41;
pub(super) const WRITABLE: u16 = 0x104;
pub(super) const BROKEN: u16 = 0x8;
pub(super) const HUNG_UP: u16 = 0x10;
const NOT_OPEN: u16 = 0x20;

const ONCE: u32 = 1 << 30;
const ON_CHANGE: u32 = 1 << 31;

/// What `epoll_create1` makes, by descriptor.
pub(super) type Watcher = RefCell<BTreeMap<u32, Interest>>;

#[derive(Clone)]
pub(super) struct Interest {
    open: Weak<Open>,
    /// Absent once an event that was to come once has come.
    events: Option<u32>,
    data: u64,
    /// The state that was last reported, with the count of changes then.
    reported: Option<(u16, u64)>,
}

/// One look at some descriptors.
struct Survey<'a, 'b> {
    streams: &'a mut Streams<'b>,
    awaits_input: bool,
}

impl<'a, 'b> Survey<'a, 'b> {
    fn new(streams: &'a mut Streams<'b>) -> Self {
        Survey {
            streams,
            awaits_input: false,
        }
    }
}

impl Process<'_> {
    /// Those of the `wanted` events that hold, and any failure.
    fn readiness(&mut self, survey: &mut Survey, open: &Open, wanted: u16) -> u16 {
        let all = match &open.object {
            Object::Input if wanted & READABLE == 0 => 0,
            Object::Input if self.has_input(survey.streams) == Ok(false) => {
                survey.awaits_input = true;
                0
            }
            Object::Input => READABLE,
            Object::Output | Object::Errors => WRITABLE,
            Object::Pipe(pipe) => pipe.readiness(open.flags.get() & ACCESS_MODE == READ_ONLY),
            Object::Counter(counter) => counter.readiness(),
            Object::Watcher(watcher) if self.events(survey, watcher).is_empty() => 0,
            Object::Watcher(_) => READABLE,
            _ => READABLE | WRITABLE,
        };
        all & (wanted | BROKEN | HUNG_UP)
    }

    /// Gives `count`, once that is more than zero or the time is up.
    fn await_readiness(&mut self, survey: &Survey, count: u64, until: Option<u64>) -> Answer {
        let of_input = survey.awaits_input;
        match count {
            0 => match self.wait(Awaited::Readiness { of_input }, until) {
                Err(ETIMEDOUT) => Ok(0),
                other => other,
            },
            _ => Ok(count),
        }
    }

    /// The same for a call whose `timespec` says afterwards how much of it is left.
    fn await_readiness_for(&mut self, survey: &Survey, count: u64, timeout: u64) -> Answer {
        let until = self.deadline(self.optional_time(timeout)?);
        let answer = self.await_readiness(survey, count, until);
        if answer != Err(BLOCKED) {
            // It may be a constant, which is no error.
            let _ = self.offer_time_left(timeout, until);
        }
        answer
    }

    pub(super) fn poll(&mut self, streams: &mut Streams, arguments: [u64; 4]) -> Answer {
        let [list, length, timeout, mask] = arguments;
        if length > MOST_DESCRIPTORS {
            return Err(EINVAL);
        }
        self.mask_during_call(mask)?;
        let (mut survey, mut count) = (Survey::new(streams), 0);
        for entry in (0..length).map(|index| list.wrapping_add(8 * index)) {
            let [request] = self.words(entry)?;
            let events = match self.opened(request) {
                _ if (request as i32) < 0 => 0,
                Ok(open) => self.readiness(&mut survey, &open, (request >> 32) as u16),
                Err(_) => NOT_OPEN,
            };
            self.put(entry + 6, &events.to_le_bytes())?;
            count += u64::from(events != 0);
        }
        self.await_readiness_for(&survey, count, timeout)
    }

    pub(super) fn select(&mut self, streams: &mut Streams, arguments: [u64; 6]) -> Answer {
        let [end, reads, writes, exceptions, timeout, mask] = arguments;
        let end = u64::try_from(end as i32)
            .or(Err(EINVAL))?
            .min(MOST_DESCRIPTORS);
        if mask != 0 {
            self.mask_during_call(self.longs::<1>(mask)?[0])?;
        }
        let (mut survey, mut count, mut results) = (Survey::new(streams), 0, Vec::new());
        let sets = [
            (reads, READABLE | HUNG_UP | BROKEN),
            (writes, WRITABLE | BROKEN),
            (exceptions, 0),
        ];
        for (address, wanted) in sets.into_iter().filter(|&(address, _)| address != 0) {
            let asked = self.bytes(address, end.div_ceil(8))?.into_owned();
            let mut ready = vec![0; asked.len()];
            for descriptor in 0..end {
                let (byte, bit) = (descriptor as usize / 8, 1 << (descriptor % 8));
                if asked[byte] & bit != 0 {
                    let open = self.opened(descriptor)?;
                    if self.readiness(&mut survey, &open, wanted) & wanted != 0 {
                        ready[byte] |= bit;
                        count += 1;
                    }
                }
            }
            results.push((address, ready));
        }
        self.await_readiness_for(&survey, count, timeout)?;
        for (address, ready) in results {
            self.put(address, &ready)?;
        }
        Ok(count)
    }

    pub(super) fn make_watcher(&mut self) -> Answer {
        self.install(
            Open::new(Object::Watcher(Watcher::default()), READ_WRITE),
            0,
        )
    }

    pub(super) fn change_watcher(&mut self, arguments: [u64; 4]) -> Answer {
        const ADD: u64 = 1;
        const REMOVE: u64 = 2;
        const MODIFY: u64 = 3;
        let [watcher, operation, descriptor, event] = arguments;
        let (watcher, open) = (self.opened(watcher)?, self.opened(descriptor)?);
        let Object::Watcher(watcher) = &watcher.object else {
            return Err(EINVAL);
        };
        match open.object {
            Object::Watcher(_) => return self.unsupported("`epoll_ctl` on another epoll"),
            _ if open.object.is_stream() => {}
            _ => return Err(EPERM),
        }
        let (mut interests, key) = (watcher.borrow_mut(), descriptor as u32);
        interests.retain(|_, interest| interest.open.strong_count() > 0);
        match (operation, interests.contains_key(&key)) {
            (ADD, true) => return Err(EEXIST),
            (REMOVE | MODIFY, false) => return Err(ENOENT),
            (REMOVE, _) => _ = interests.remove(&key),
            (ADD | MODIFY, _) => {
                let [events, data] = self.words(event)?;
                let (open, events) = (Rc::downgrade(&open), Some(events as u32));
                interests.insert(
                    key,
                    Interest {
                        open,
                        events,
                        data,
                        reported: None,
                    },
                );
            }
            _ => return Err(EINVAL),
        }
        self.stir_waiters();
        Ok(0)
    }

    /// The descriptors that have something to report, each as it will be after that.
    fn events(&mut self, survey: &mut Survey, watcher: &Watcher) -> Vec<(u32, u16, Interest)> {
        let event = |(&key, interest): (&u32, &Interest)| {
            let (open, wanted) = (interest.open.upgrade()?, interest.events?);
            let events = self.readiness(survey, &open, wanted as u16);
            let changes = match &open.object {
                Object::Pipe(pipe) => pipe.changes.get(),
                Object::Counter(counter) => counter.changes.get(),
                Object::Input => self.bytes_read,
                _ => 0,
            };
            let after = Interest {
                events: (wanted & ONCE == 0).then_some(wanted),
                reported: Some((events, changes)),
                ..interest.clone()
            };
            let is_news = wanted & ON_CHANGE == 0 || after.reported != interest.reported;
            (events != 0 && is_news).then_some((key, events, after))
        };
        watcher.borrow().iter().filter_map(event).collect()
    }

    pub(super) fn await_watcher(&mut self, streams: &mut Streams, arguments: [u64; 5]) -> Answer {
        let [watcher, list, most, milliseconds, mask] = arguments;
        let open = self.opened(watcher)?;
        let (Object::Watcher(watcher), most @ 1..) = (&open.object, most as i32) else {
            return Err(EINVAL);
        };
        self.mask_during_call(mask)?;
        let (mut survey, mut count) = (Survey::new(streams), 0);
        for (key, events, after) in
            (self.events(&mut survey, watcher).into_iter()).take(most as usize)
        {
            self.put_words(list.wrapping_add(16 * count), &[events.into(), after.data])?;
            watcher.borrow_mut().insert(key, after);
            count += 1;
        }
        let length = u64::try_from(milliseconds as i32).ok();
        let until = self.deadline(length.map(|length| length * 1_000_000));
        self.await_readiness(&survey, count, until)
    }
}

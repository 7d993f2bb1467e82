//! The keystore: the sessions that are live, and no others.

use foldhash::HashMap;

use super::Context;
use super::demand::Backlog;
use crate::Request;

/// Fewer sessions than this aren't worth sweeping.
const FIRST_SWEEP: usize = 1024;

/// Values whose places are used again.
pub(super) struct Slab<T> {
    values: Vec<T>,
    vacant: Vec<usize>,
}

impl<T> Slab<T> {
    pub(super) fn new() -> Self {
        Self {
            values: Vec::new(),
            vacant: Vec::new(),
        }
    }

    pub(super) fn insert(&mut self, value: T) -> usize {
        match self.vacant.pop() {
            Some(place) => {
                self.values[place] = value;
                place
            }
            None => {
                self.values.push(value);
                self.values.len() - 1
            }
        }
    }

    pub(super) fn remove(&mut self, place: usize) {
        self.vacant.push(place);
    }

    pub(super) fn len(&self) -> usize {
        self.values.len() - self.vacant.len()
    }

    /// The most that it ever held.
    pub(super) fn peak(&self) -> usize {
        self.values.len()
    }
}

impl<T> std::ops::Index<usize> for Slab<T> {
    type Output = T;

    fn index(&self, place: usize) -> &T {
        &self.values[place]
    }
}

impl<T> std::ops::IndexMut<usize> for Slab<T> {
    fn index_mut(&mut self, place: usize) -> &mut T {
        &mut self.values[place]
    }
}

#[derive(Default)]
pub(super) struct Session {
    /// Its latest request's arrival, in the trace's own time.
    pub(super) last_seen: f64,
    /// Its latest request, if that is unfinished.
    pub(super) last_job: Option<usize>,
    pub(super) context: Option<Context>,
    /// Where its requests wait.
    pub(super) queue: usize,
    pub(super) backlog: Backlog,
}

/// Counts a trace's sessions, which are the same on any processor that keeps up.
pub struct SessionCount {
    last_seen: HashMap<u64, f64>,
    next_sweep: usize,
    idle: f64,
    begun: u64,
}

impl SessionCount {
    pub fn new(idle: f64) -> Self {
        Self {
            last_seen: HashMap::default(),
            next_sweep: FIRST_SWEEP,
            idle,
            begun: 0,
        }
    }

    pub fn add(&mut self, request: &Request) {
        let is_live = |last_seen: f64| request.time - last_seen <= self.idle;
        if self.last_seen.len() >= self.next_sweep {
            self.last_seen.retain(|_, last_seen| is_live(*last_seen));
            self.next_sweep = FIRST_SWEEP.max(2 * self.last_seen.len());
        }
        let before = self.last_seen.insert(request.session, request.time);
        self.begun += u64::from(!before.is_some_and(is_live));
    }

    pub fn total(&self) -> u64 {
        self.begun
    }
}

pub(super) struct Sessions {
    pub(super) live: Slab<Session>,
    places: HashMap<u64, usize>,
    next_sweep: usize,
    idle: f64,
}

impl Sessions {
    pub(super) fn new(idle: f64) -> Self {
        Self {
            live: Slab::new(),
            places: HashMap::default(),
            next_sweep: FIRST_SWEEP,
            idle,
        }
    }

    /// The place of the session that is seen at `time`, and whether it begins there. One that has
    /// no work and isn't `worth_keeping` may be forgotten before it expires.
    pub(super) fn visit(
        &mut self,
        id: u64,
        time: f64,
        worth_keeping: impl Fn(&Session) -> bool,
    ) -> (usize, bool) {
        let Self {
            live,
            places,
            next_sweep,
            idle,
        } = self;
        let expired =
            |session: &Session| session.last_job.is_none() && time - session.last_seen > *idle;
        // Sweeping when the table has doubled costs a constant for each session.
        if places.len() >= *next_sweep {
            places.retain(|_, &mut place| {
                let session = &live[place];
                let keep =
                    session.last_job.is_some() || (!expired(session) && worth_keeping(session));
                if !keep {
                    live.remove(place);
                }
                keep
            });
            *next_sweep = FIRST_SWEEP.max(2 * places.len());
        }
        let mut begins = false;
        let place = *places.entry(id).or_insert_with(|| {
            begins = true;
            live.insert(Session::default())
        });
        let session = &mut live[place];
        if expired(session) {
            (begins, session.context) = (true, None);
        }
        session.last_seen = time;
        (place, begins)
    }
}

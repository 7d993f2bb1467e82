//! The discrete-event model of CryptoManiac's request system: one queue, a scheduler, processing
//! elements, a keystore, and a pool of public-key units. `docs/capacity/planner.md` gives its rules.

mod cost;
mod demand;
mod noise;
mod outcome;
mod scheduler;
mod sessions;
mod system;
mod tally;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use fastrand::Rng;

pub use self::cost::{Cost, Processor};
use self::demand::Backlog;
pub use self::noise::{Noise, Probes};
pub use self::outcome::{Limit, Outcome, Responses, SessionTime, Status};
pub use self::scheduler::{Context, Scheduler};
pub use self::sessions::SessionCount;
use self::sessions::{Session, Sessions, Slab};
pub use self::system::System;
use self::tally::Tally;
use crate::{Request, Traffic};

/// An unfinished request.
struct Job {
    /// Its place in the order of arrival.
    number: u64,
    arrival: f64,
    /// When its next packet became free to start.
    ready: f64,
    unsent_bytes: u64,
    running_packets: u64,
    /// Disk requests have none.
    session: Option<usize>,
    /// The session's next request, which waits for this one.
    next: Option<usize>,
    queue: usize,
    /// The handshake that an element must make first.
    handshake: Option<f64>,
}

#[derive(Clone, Default)]
struct Element {
    /// The job of each packet that it has.
    batch: Vec<usize>,
    /// When it last finished work, from the start of the trace.
    idle_since: Option<f64>,
    /// Of the sessions that are pinned to it.
    backlog: Backlog,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Batch { element: usize },
    Handshake { job: usize },
}

/// One run. Give it requests in order of time, then call [`Model::finish`].
pub struct Model {
    system: System,
    scheduler: Scheduler,
    sessions: Sessions,
    jobs: Slab<Job>,
    /// The jobs whose next packet may start, oldest first: in one queue, or in each element's own.
    ready: Vec<BinaryHeap<Reverse<(u64, usize)>>>,
    sessions_begun: usize,
    /// By the bits of the time, which order as times do since none is negative.
    events: BinaryHeap<Reverse<(u64, Event)>>,
    free: Vec<usize>,
    elements: Vec<Element>,
    rng: Rng,
    /// When each busy public-key unit will be free, soonest first.
    units_free: VecDeque<f64>,
    /// `now` counts from here. It moves up whenever all is idle, so that a nanosecond isn't lost
    /// beside a month.
    epoch: f64,
    now: f64,
    first_arrival: Option<f64>,
    unfinished_packets: u64,
    overloaded: bool,
    tally: Tally,
}

impl Model {
    /// `count` elements; there is always at least one.
    pub fn new(system: &System, count: usize) -> Self {
        let count = count.max(1);
        let is_pinned = system.pins_sessions && system.traffic.has_sessions();
        Self {
            system: system.clone(),
            scheduler: Scheduler::new(count),
            sessions: Sessions::new(system.idle),
            jobs: Slab::new(),
            ready: vec![BinaryHeap::new(); if is_pinned { count } else { 1 }],
            sessions_begun: 0,
            events: BinaryHeap::new(),
            free: (0..count).collect(),
            elements: vec![Element::default(); count],
            rng: Rng::with_seed(1),
            units_free: VecDeque::new(),
            epoch: 0.0,
            now: 0.0,
            first_arrival: None,
            unfinished_packets: 0,
            overloaded: false,
            tally: Tally::default(),
        }
    }

    /// Lets `request` arrive at its own time.
    pub fn arrive(&mut self, request: Request) {
        if self.overloaded {
            return;
        }
        let time = request.time / self.system.speed_up;
        // Requests that arrive together are all queued before any starts, and so can share a batch.
        if time - self.epoch > self.now {
            self.dispatch();
            while self.step(time - self.epoch) {}
        }
        if self.jobs.len() == 0 {
            self.epoch = time;
            self.now = 0.0;
            self.units_free.clear();
        }
        self.now = self.now.max(time - self.epoch);
        self.admit(request);
        self.overloaded = self.jobs.len() > self.system.max_queue;
    }

    /// Lets `request` in as soon as fewer than `window` packets are unfinished, whatever its time.
    /// A trace that is fed so runs at the saturation rate.
    pub fn arrive_when_room(&mut self, request: Request, window: u64) {
        while self.unfinished_packets >= window.max(1) {
            self.dispatch();
            self.step(f64::INFINITY);
        }
        self.admit(request);
    }

    pub fn finish(mut self) -> Outcome {
        if !self.overloaded {
            self.dispatch();
            while self.step(f64::INFINITY) {}
        }
        let (tally, system, count) = (self.tally, self.system, self.elements.len());
        let shakers = system.handshake_units.unwrap_or(count).max(1);
        let handshaking = tally.session_time.handshaking / shakers as f64;
        let peak_load = tally.on_elements.peak_load(count, tally.least_work);
        let limit = tally.limit(&system, peak_load, self.jobs.peak());
        let status = match limit {
            _ if self.overloaded => Status::Overloaded,
            Some(_) => Status::Saturated,
            None => Status::Held,
        };
        let seconds = self.epoch - self.first_arrival.unwrap_or(0.0) + self.now;
        let share = |work: f64| {
            if work > 0.0 {
                (work / seconds).min(1.0)
            } else {
                0.0
            }
        };
        Outcome {
            status,
            limit,
            peak_load,
            responses: tally.responses,
            seconds,
            utilization: share(tally.busy / count as f64),
            handshake_utilization: share(handshaking),
            session_time: tally.session_time,
            packets: tally.packets,
            handshakes: tally.handshakes,
            context_loads: tally.context_loads,
            longest_queue: self.jobs.peak(),
            most_sessions: self.sessions.live.peak(),
        }
    }

    fn admit(&mut self, request: Request) {
        let arrival = self.epoch + self.now;
        self.first_arrival.get_or_insert(arrival);
        let (least_work, own_work) = self.system.work(request.bytes);
        let packets = self.system.traffic.packets(request.bytes);
        self.tally.requests += 1;
        self.unfinished_packets += packets;
        let job = self.jobs.insert(Job {
            number: self.tally.requests,
            arrival: self.now,
            ready: self.now,
            unsent_bytes: request.bytes,
            running_packets: 0,
            session: None,
            next: None,
            queue: 0,
            handshake: None,
        });
        if self.system.traffic == Traffic::Disk {
            self.tally.on_elements.add(arrival, least_work);
            return self.make_ready(job);
        }
        let has_handshake = self.system.handshake > 0.0;
        let worth_keeping =
            |session: &Session| has_handshake || self.scheduler.holder(session.context).is_some();
        let (session, begins) = self
            .sessions
            .visit(request.session, request.time, worth_keeping);
        let live = &mut self.sessions.live[session];
        let mut handshake = 0.0;
        if begins {
            handshake = self.system.handshake_of(self.sessions_begun);
            live.queue = self.sessions_begun % self.ready.len();
            self.sessions_begun += 1;
        }
        (self.jobs[job].session, self.jobs[job].queue) = (Some(session), live.queue);

        let (on_element, on_unit) = match self.system.handshake_units {
            Some(_) => (least_work, handshake),
            None => (least_work + handshake, 0.0),
        };
        let tally = &mut self.tally;
        tally.on_elements.add(arrival, on_element);
        tally.on_units.add(arrival, on_unit);
        let lag = live.backlog.add(tally.requests, arrival, own_work);
        tally.lag = tally.lag.max(lag);
        if self.ready.len() > 1 {
            let backlog = &mut self.elements[live.queue].backlog;
            tally.lag = (tally.lag).max(backlog.add(tally.requests, arrival, on_element));
        }

        match (live.last_job.replace(job), self.system.handshake_units) {
            (Some(earlier), _) => self.jobs[earlier].next = Some(job),
            (None, Some(units)) if handshake > 0.0 => {
                self.shake_hands_on_unit(job, handshake, units)
            }
            (None, _) => {
                self.jobs[job].handshake = (handshake > 0.0).then_some(handshake);
                self.make_ready(job);
            }
        }
    }

    /// Handshakes start in order of arrival, so each one's end is known at once.
    fn shake_hands_on_unit(&mut self, job: usize, seconds: f64, units: usize) {
        let all_used = self.units_free.len() >= units;
        let free = all_used.then(|| self.units_free.pop_front()).flatten();
        let start = free.unwrap_or(0.0).max(self.now);
        let end = start + seconds;
        self.tally.session_time.awaiting_unit += start - self.now;
        let place = self.units_free.partition_point(|&other| other <= end);
        self.units_free.insert(place, end);
        self.end_handshake_at(end, job, seconds);
    }

    fn shake_hands_on_element(&mut self, element: usize, job: usize, seconds: f64) {
        self.tally.session_time.awaiting_element += self.now - self.jobs[job].ready;
        self.tally.least_work += seconds;
        let seconds = seconds * self.system.coldness(self.idle(element));
        self.scheduler.give(element);
        let end = self.occupy(element, 1, seconds);
        self.end_handshake_at(end, job, seconds);
    }

    fn end_handshake_at(&mut self, end: f64, job: usize, seconds: f64) {
        self.tally.session_time.handshaking += seconds;
        self.events
            .push(Reverse((end.to_bits(), Event::Handshake { job })));
        self.tally.handshakes += 1;
    }

    fn make_ready(&mut self, job: usize) {
        self.jobs[job].ready = self.now;
        self.ready[self.jobs[job].queue].push(Reverse((self.jobs[job].number, job)));
    }

    /// Handles all the events of the next instant, unless that is after `limit`.
    fn step(&mut self, limit: f64) -> bool {
        let Some(&Reverse((instant, _))) = self.events.peek() else {
            return false;
        };
        if f64::from_bits(instant) > limit {
            return false;
        }
        self.now = f64::from_bits(instant);
        while let Some(&Reverse((time, event))) = self.events.peek()
            && time == instant
        {
            self.events.pop();
            match event {
                Event::Handshake { job } => self.make_ready(job),
                Event::Batch { element } => {
                    while let Some(job) = self.elements[element].batch.pop() {
                        self.finish_packet(job);
                    }
                    self.elements[element].idle_since = Some(self.epoch + self.now);
                    self.free.push(element);
                }
            }
        }
        self.dispatch();
        true
    }

    fn finish_packet(&mut self, place: usize) {
        self.unfinished_packets -= 1;
        let job = &mut self.jobs[place];
        job.running_packets -= 1;
        if job.running_packets > 0 || job.unsent_bytes > 0 {
            if job.session.is_some() && job.running_packets == 0 {
                self.make_ready(place);
            }
            return;
        }
        self.tally.responses.record(self.now - job.arrival);
        match (job.next, job.session) {
            (Some(next), _) => self.make_ready(next),
            (None, Some(session)) => self.sessions.live[session].last_job = None,
            (None, None) => {}
        }
        self.jobs.remove(place);
    }

    /// Starts packets until none is ready or no element is free.
    fn dispatch(&mut self) {
        if self.ready.len() > 1 {
            let mut free = std::mem::take(&mut self.free);
            free.retain(|&element| !self.start(element, element, usize::MAX));
            self.free = free;
            return;
        }
        while let Some(&Reverse((_, oldest))) = self.ready[0].peek() {
            let context = self.jobs[oldest]
                .session
                .and_then(|session| self.sessions.live[session].context);
            let Some(element) = self.scheduler.choose(context, &self.free) else {
                return;
            };
            let share = self.ready[0].len().div_ceil(self.free.len());
            self.free.retain(|&other| other != element);
            self.start(element, 0, share);
        }
    }

    /// Gives `element` the oldest work in `queue`, if there is any.
    fn start(&mut self, element: usize, queue: usize, most_jobs: usize) -> bool {
        let Some(&Reverse((_, oldest))) = self.ready[queue].peek() else {
            return false;
        };
        if let Some(seconds) = self.jobs[oldest].handshake.take() {
            self.ready[queue].pop();
            self.shake_hands_on_element(element, oldest, seconds);
        } else {
            self.start_batch(element, queue, most_jobs);
        }
        true
    }

    fn start_batch(&mut self, element: usize, queue: usize, most_jobs: usize) {
        let System {
            processor,
            traffic,
            context_load,
            ..
        } = &self.system;
        let (batch, ready) = (&mut self.elements[element].batch, &mut self.ready[queue]);
        let (mut bytes, mut longest, mut loads, mut jobs) = (0, 0, 0, 0);
        while jobs < most_jobs
            && batch.len() < processor.lanes()
            && let Some(&Reverse((_, place))) = ready.peek()
            && self.jobs[place].handshake.is_none()
        {
            jobs += 1;
            let job = &mut self.jobs[place];
            let serial = job.session.is_some() && processor.chains;
            loop {
                let packet = job.unsent_bytes.min(traffic.packet_bytes());
                job.unsent_bytes -= packet;
                job.running_packets += 1;
                let packet = processor.padded(packet);
                (bytes, longest) = (bytes + packet, longest.max(packet));
                batch.push(place);
                if serial || job.unsent_bytes == 0 || batch.len() == processor.lanes() {
                    break;
                }
            }
            // A disk request stays at the head of the queue until all its sectors have started.
            if job.session.is_some() || job.unsent_bytes == 0 {
                ready.pop();
            }
            if let Some(session) = job.session {
                self.tally.session_time.awaiting_element += self.now - job.ready;
                loads += u64::from(
                    self.scheduler.holder(self.sessions.live[session].context) != Some(element),
                );
            }
        }
        let context = Some(self.scheduler.give(element));
        for session in batch.iter().filter_map(|&job| self.jobs[job].session) {
            self.sessions.live[session].context = context;
        }
        let loading = loads as f64 * context_load;
        let seconds = loading + processor.batch(batch.len(), bytes, longest);
        self.tally.packets += batch.len() as u64;
        self.tally.context_loads += loads;
        if traffic.has_sessions() {
            self.tally.session_time.running += seconds * jobs as f64;
        }
        self.tally.least_work += seconds.min(loading + processor.cheapest().of(batch.len(), bytes));
        self.occupy(element, jobs, seconds);
    }

    fn idle(&self, element: usize) -> f64 {
        (self.elements[element].idle_since).map_or(f64::INFINITY, |at| self.epoch + self.now - at)
    }

    /// Gives `element` so many seconds of work for `jobs`, and returns when it will be free.
    fn occupy(&mut self, element: usize, jobs: usize, work: f64) -> f64 {
        let mut delay = 0.0;
        if let Some(noise) = &self.system.noise {
            let start = self.epoch + self.now;
            let idle = self.idle(element);
            if idle > 0.0 {
                delay = noise.wake_up(idle, &mut self.rng);
            }
            let shift = element as f64 / self.elements.len() as f64;
            delay += noise.pauses.added_to(start, shift, delay + work);
        }
        let end = self.now + work + delay;
        self.tally.busy += work;
        if self.system.traffic.has_sessions() {
            self.tally.session_time.delayed += delay * jobs as f64;
        }
        self.events
            .push(Reverse((end.to_bits(), Event::Batch { element })));
        end
    }
}

//! The discrete-event model of CryptoManiac's request system: one queue, a scheduler, processing
//! elements, a keystore, and a pool of public-key units. `docs/planner.md` gives its rules.

mod cost;
mod outcome;
mod scheduler;
mod sessions;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

pub use self::cost::{Cost, Processor};
pub use self::outcome::{Outcome, Responses, SessionTime, Status};
pub use self::scheduler::{Context, Scheduler};
use self::sessions::{Session, Sessions, Slab};
use crate::{Request, Traffic};

/// A shorter trace, or a shorter queue, is a burst and says nothing of a lasting load.
const BURST: u64 = 100;

/// Everything about a run but the count of elements.
#[derive(Clone, Debug)]
pub struct System {
    pub processor: Processor,
    pub traffic: Traffic,
    /// The time for one handshake on one public-key unit.
    pub handshake: f64,
    pub handshake_units: usize,
    pub context_load: f64,
    /// A session expires this long after its latest request, in the trace's own time.
    pub idle: f64,
    pub speed_up: f64,
    /// The run stops when more requests than this are unfinished.
    pub max_queue: usize,
}

impl System {
    pub fn new(processor: Processor, traffic: Traffic) -> Self {
        Self {
            processor,
            traffic,
            handshake: 0.0,
            handshake_units: 2,
            context_load: 0.0,
            idle: 300.0,
            speed_up: 1.0,
            max_queue: 100_000,
        }
    }
}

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
    /// The jobs whose next packet may start, oldest first.
    ready: BinaryHeap<Reverse<(u64, usize)>>,
    /// By the bits of the time, which order as times do since none is negative.
    events: BinaryHeap<Reverse<(u64, Event)>>,
    free: Vec<usize>,
    /// For each element, the job of each packet that it has.
    batches: Vec<Vec<usize>>,
    /// When each busy public-key unit will be free, soonest first.
    units_free: VecDeque<f64>,
    /// `now` counts from here. It moves up whenever all is idle, so that a nanosecond isn't lost
    /// beside a month.
    epoch: f64,
    now: f64,
    first_and_last_arrival: Option<(f64, f64)>,
    unfinished_packets: u64,
    overloaded: bool,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    responses: Responses,
    requests: u64,
    packets: u64,
    handshakes: u64,
    context_loads: u64,
    busy: f64,
    /// What `busy` would be if every batch were full.
    least_work: f64,
    session_time: SessionTime,
}

impl Model {
    /// `count` elements; there is always at least one.
    pub fn new(system: &System, count: usize) -> Self {
        let count = count.max(1);
        Self {
            system: system.clone(),
            scheduler: Scheduler::new(count),
            sessions: Sessions::new(system.idle),
            jobs: Slab::new(),
            ready: BinaryHeap::new(),
            events: BinaryHeap::new(),
            free: (0..count).collect(),
            batches: vec![Vec::new(); count],
            units_free: VecDeque::new(),
            epoch: 0.0,
            now: 0.0,
            first_and_last_arrival: None,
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
        let (first, last) = self.first_and_last_arrival.unwrap_or_default();
        let (tally, system) = (self.tally, self.system);
        let (count, units) = (
            self.batches.len() as f64,
            system.handshake_units.max(1) as f64,
        );
        let handshaking = tally.handshakes as f64 * system.handshake / units;
        let too_much_work = (tally.least_work / count).max(handshaking) > last - first;
        // One busy session or one busy stretch can swamp a system that has time to spare overall.
        let backed_up = self.jobs.peak() as u64 > BURST.max(tally.requests / 10);
        let status = match self.overloaded {
            true => Status::Overloaded,
            false if tally.requests >= BURST && (too_much_work || backed_up) => Status::Saturated,
            false => Status::Held,
        };
        let seconds = self.epoch - first + self.now;
        let share = |work: f64| {
            if work > 0.0 {
                (work / seconds).min(1.0)
            } else {
                0.0
            }
        };
        Outcome {
            status,
            responses: tally.responses,
            seconds,
            utilization: share(tally.busy / count),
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
        self.first_and_last_arrival
            .get_or_insert((arrival, arrival))
            .1 = arrival;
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
        });
        if self.system.traffic == Traffic::Disk {
            return self.make_ready(job);
        }
        let has_handshake = self.system.handshake > 0.0;
        let worth_keeping =
            |session: &Session| has_handshake || self.scheduler.holder(session.context).is_some();
        let (session, begins) = self
            .sessions
            .visit(request.session, request.time, worth_keeping);
        self.jobs[job].session = Some(session);
        match self.sessions.live[session].last_job.replace(job) {
            Some(earlier) => self.jobs[earlier].next = Some(job),
            None if begins && has_handshake => self.shake_hands(job),
            None => self.make_ready(job),
        }
    }

    /// Handshakes take equal times in order of arrival, so each one's end is known at once.
    fn shake_hands(&mut self, job: usize) {
        let all_used = self.units_free.len() >= self.system.handshake_units;
        let free = all_used.then(|| self.units_free.pop_front()).flatten();
        let start = free.unwrap_or(0.0).max(self.now);
        let end = start + self.system.handshake;
        self.tally.session_time.awaiting_unit += start - self.now;
        self.tally.session_time.handshaking += self.system.handshake;
        self.units_free.push_back(end);
        self.events
            .push(Reverse((end.to_bits(), Event::Handshake { job })));
        self.tally.handshakes += 1;
    }

    fn make_ready(&mut self, job: usize) {
        self.jobs[job].ready = self.now;
        self.ready.push(Reverse((self.jobs[job].number, job)));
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
                    while let Some(job) = self.batches[element].pop() {
                        self.finish_packet(job);
                    }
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
        self.tally
            .responses
            .record(self.now - job.arrival + self.system.processor.latency);
        match (job.next, job.session) {
            (Some(next), _) => self.make_ready(next),
            (None, Some(session)) => self.sessions.live[session].last_job = None,
            (None, None) => {}
        }
        self.jobs.remove(place);
    }

    /// Starts packets until none is ready or no element is free.
    fn dispatch(&mut self) {
        while let Some(&Reverse((_, oldest))) = self.ready.peek() {
            let context = self.jobs[oldest]
                .session
                .and_then(|session| self.sessions.live[session].context);
            let Some(element) = self.scheduler.choose(context, &self.free) else {
                return;
            };
            let share = self.ready.len().div_ceil(self.free.len());
            self.free.retain(|&other| other != element);
            self.start_batch(element, share);
        }
    }

    fn start_batch(&mut self, element: usize, most_jobs: usize) {
        let System {
            processor,
            traffic,
            context_load,
            ..
        } = &self.system;
        let batch = &mut self.batches[element];
        let (mut bytes, mut longest, mut loads, mut jobs) = (0, 0, 0, 0);
        while jobs < most_jobs
            && batch.len() < processor.lanes()
            && let Some(&Reverse((_, place))) = self.ready.peek()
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
                self.ready.pop();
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
        self.events.push(Reverse((
            (self.now + seconds).to_bits(),
            Event::Batch { element },
        )));
        self.tally.packets += batch.len() as u64;
        self.tally.context_loads += loads;
        self.tally.busy += seconds;
        if *traffic == Traffic::Web {
            self.tally.session_time.running += seconds * jobs as f64;
        }
        self.tally.least_work += seconds.min(loading + processor.cheapest().of(batch.len(), bytes));
    }
}

//! Pushes requests through the real engine, from one thread beside its workers.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use cyclesmith_engine::{self as engine, Completion, Config, Engine, SessionId};
use cyclesmith_planner::{Request, Traffic};

use super::processor::block;
use cyclesmith_registry::{Algorithm, Family};
use cyclesmith_study::Error;
use cyclesmith_study::trial::seeded;

/// The most packets in the engine at once.
pub(super) const WINDOW: usize = 2048;

/// A sample of the saturation rate has at least this many, so that filling the window is a small
/// part of it.
const SAMPLE_PACKETS: u64 = 50_000;
const FEWEST_SAMPLES: usize = 3;

/// Long enough to outlast a slow spell of a shared machine.
const BUDGET: Duration = Duration::from_millis(1500);

/// In this long an idle worker falls asleep, and in this long its core does.
const SLEEP: f64 = 200e-6;
pub(super) const DEEP_SLEEP: f64 = 2e-3;

/// A replay cuts an idle engine's waits to between those two, to spend about this long on them.
const IDLE_SECONDS: f64 = 20.0;

/// Spare buffers are kept by length in steps of this, so that reusing one hardly writes to it.
const STEP: usize = 64;

/// Sectors go to a worker this many at a time, which fills its lanes.
const SECTORS_A_TURN: usize = 32;

pub(super) struct Driver<'a> {
    engine: Engine,
    algorithm: &'a Algorithm,
    traffic: Traffic,
    requests: &'a [Request],
    /// For the web, each request's. A disk has one key, which every worker holds.
    sessions: Vec<SessionId>,
    iv: Vec<u8>,
    block: u64,
    spare: Vec<Vec<Vec<u8>>>,
    outgoing: Vec<engine::Request>,
    /// Made and not yet received.
    in_flight: usize,
    made: usize,
}

/// The next packet to make.
#[derive(Default)]
struct Cursor {
    request: usize,
    sent_bytes: u64,
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Failed(format!("the engine failed: {error}"))
}

/// Each driver's seconds for all its requests at saturation, in its median sample: a server
/// doesn't get the best one all day. They take turns, so that all meet the same noise.
pub(super) fn saturate<const N: usize>(
    mut drivers: [&mut Driver<'_>; N],
) -> Result<[f64; N], Error> {
    let (began, mut samples) = (Instant::now(), [const { Vec::new() }; N]);
    while samples[0].len() < FEWEST_SAMPLES || began.elapsed() < BUDGET {
        for (driver, samples) in drivers.iter_mut().zip(&mut samples) {
            samples.push(driver.sample()?);
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    }))
}

impl<'a> Driver<'a> {
    /// Expands every session's key now, so that no timing includes that.
    pub(super) fn new(
        algorithm: &'a Algorithm,
        traffic: Traffic,
        workers: usize,
        requests: &'a [Request],
    ) -> Result<Self, Error> {
        // The model's elements never wait for lanes to fill.
        let config = Config::default()
            .workers(workers)
            .offload_all()
            .capacity(WINDOW)
            .max_wait(Duration::ZERO);
        cyclesmith_study::threads::check_room(workers)?;
        let engine = Engine::new(config).map_err(failed)?;
        let owners: Vec<u64> = match traffic {
            Traffic::Web | Traffic::Tls => requests.iter().map(|request| request.session).collect(),
            Traffic::Disk => (0..workers as u64).collect(),
        };
        let (mut known, mut sessions) = (HashMap::new(), Vec::new());
        for owner in owners {
            let session = match known.get(&owner) {
                Some(&session) => session,
                None => engine
                    .create_session(algorithm.engine_key(&seeded(owner, algorithm.key_len()))?),
            };
            known.insert(owner, session);
            sessions.push(session);
        }
        Ok(Self {
            engine,
            algorithm,
            traffic,
            requests,
            sessions,
            iv: seeded(2, algorithm.iv_len()),
            block: block(algorithm),
            spare: vec![Vec::new(); traffic.packet_bytes() as usize / STEP + 2],
            outgoing: Vec::new(),
            in_flight: 0,
            made: 0,
        })
    }

    /// How often the requests are repeated in a sample.
    pub(super) fn passes(&self) -> usize {
        let packets: u64 = self
            .requests
            .iter()
            .map(|request| self.traffic.packets(request.bytes))
            .sum();
        SAMPLE_PACKETS.div_ceil(packets.max(1)) as usize
    }

    /// The seconds for all the requests, with the window kept full.
    fn sample(&mut self) -> Result<f64, Error> {
        let passes = self.passes();
        let total = passes * self.requests.len();
        let (start, mut cursor, mut received) = (Instant::now(), Cursor::default(), Vec::new());
        while cursor.request < total || self.in_flight > 0 {
            self.submit(&mut cursor, |request| request < total);
            self.engine.receive_many(&mut received);
            for completion in received.drain(..) {
                self.recycle(completion)?;
            }
        }
        Ok(start.elapsed().as_secs_f64() / passes as f64)
    }

    /// Each request's response time, in a replay that skips most of the idle time.
    pub(super) fn play(&mut self, speed_up: f64) -> Result<Vec<f64>, Error> {
        let longest_wait = (IDLE_SECONDS / self.requests.len() as f64).clamp(SLEEP, DEEP_SLEEP);
        self.play_on_time(speed_up, longest_wait)
    }

    /// Submits each request at its time. A response counts from that time, even if this thread or
    /// the window made it late.
    pub(super) fn play_on_time(
        &mut self,
        speed_up: f64,
        longest_wait: f64,
    ) -> Result<Vec<f64>, Error> {
        let requests = self.requests;
        let due = |request: usize| requests[request].time / speed_up;
        let mut unfinished: Vec<u64> = requests
            .iter()
            .map(|request| self.traffic.packets(request.bytes))
            .collect();
        // One request goes first, so that the workers have started and have taken in their keys.
        self.warm_up()?;
        let (mut responses, mut cursor) = (vec![0.0; requests.len()], Cursor::default());
        let (start, mut skipped) = (Instant::now(), 0.0);
        while cursor.request < requests.len() || self.in_flight > 0 {
            let now = start.elapsed().as_secs_f64() + skipped;
            if self.in_flight == 0 {
                skipped += (due(cursor.request) - now - longest_wait).max(0.0);
            }
            self.submit(&mut cursor, |request| {
                request < requests.len() && due(request) <= now
            });
            while let Some(completion) = self.engine.try_receive() {
                let request = self.recycle(completion)?;
                unfinished[request] -= 1;
                if unfinished[request] == 0 {
                    responses[request] = start.elapsed().as_secs_f64() + skipped - due(request);
                }
            }
            // A worker may have been woken on this core.
            std::thread::yield_now();
        }
        Ok(responses)
    }

    fn warm_up(&mut self) -> Result<(), Error> {
        let any = !self.requests.is_empty();
        self.submit(&mut Cursor::default(), |request| request == 0 && any);
        while self.in_flight > 0 {
            let completion = self.engine.receive().ok_or_else(|| failed("it stopped"))?;
            self.recycle(completion)?;
        }
        Ok(())
    }

    /// Fills the window from the requests that are `due`. The cursor may run round them again.
    fn submit(&mut self, cursor: &mut Cursor, due: impl Fn(usize) -> bool) {
        while self.in_flight < WINDOW && due(cursor.request) {
            let request = cursor.request % self.requests.len();
            let unsent = self.requests[request].bytes - cursor.sent_bytes;
            let bytes = unsent.min(self.traffic.packet_bytes());
            cursor.sent_bytes += bytes;
            if bytes == unsent {
                *cursor = Cursor {
                    request: cursor.request + 1,
                    sent_bytes: 0,
                };
            }
            let packet = self.packet(request, bytes);
            self.outgoing.push(packet);
            self.in_flight += 1;
        }
        if !self.outgoing.is_empty() {
            self.engine.try_submit_many(&mut self.outgoing);
        }
    }

    fn packet(&mut self, request: usize, bytes: u64) -> engine::Request {
        // XTS takes no empty message.
        let len = bytes.max(1).next_multiple_of(self.block) as usize;
        let class = len / STEP;
        // With room for a tag.
        let mut data = self.spare[class]
            .pop()
            .unwrap_or_else(|| Vec::with_capacity((class + 2) * STEP));
        data.resize(len, 0);
        self.made += 1;
        let session = match self.traffic {
            Traffic::Web | Traffic::Tls => self.sessions[request],
            Traffic::Disk => self.sessions[self.made / SECTORS_A_TURN % self.sessions.len()],
        };
        let tag = (request * self.spare.len() + class) as u64;
        match self.algorithm.family {
            Family::Digest(_) => engine::Request::mac(tag, session, data),
            _ => engine::Request::encrypt(tag, session, &self.iv, data),
        }
    }

    /// Keeps the packet's buffer, and returns its request's place.
    fn recycle(&mut self, completion: Completion) -> Result<usize, Error> {
        completion.result.map_err(failed)?;
        let (tag, classes) = (completion.tag as usize, self.spare.len());
        self.spare[tag % classes].push(completion.data);
        self.in_flight -= 1;
        Ok(tag / classes)
    }
}

//! This CPU's costs: the batch calls at each size, and what the engine and the system add to them.

use std::sync::Arc;
use std::time::Duration;

use cyclesmith_measure::Timing;
use cyclesmith_planner::{Cost, Noise, Probes, Processor, Request, System, Traffic};

use super::engine::{self, Driver};
use super::processor::{SHORT_PACKET, block};
use cyclesmith_registry::Algorithm;
use cyclesmith_study::Error;
use cyclesmith_study::trial::{Trial, seeded};

const BATCHES: [usize; 6] = [1, 2, 4, 8, 16, 32];
const BUDGET: Duration = Duration::from_millis(10);

/// A larger batch counts as more lanes only if it saves this share of a packet's time.
const WORTHWHILE: f64 = 0.1;

/// The engine is timed with a key for each packet in flight. Fewer would all stay in the cache, which a
/// busy server's don't.
const SESSIONS: u64 = engine::WINDOW as u64;

/// The gaps between requests to an idle engine. They find a worker that is still spinning, one that is
/// asleep, and one whose core is asleep too.
const PROBE_GAPS: [f64; 3] = [15e-6, 250e-6, engine::DEEP_SLEEP];

/// For each gap.
const PROBE_SECONDS: f64 = 1.0;

pub(super) fn system(algorithm: &'static Algorithm, traffic: Traffic) -> Result<System, Error> {
    let processor = match traffic {
        Traffic::Tls => record_costs(algorithm)?,
        _ => packet_costs(algorithm, traffic)?,
    };
    let work = processor.alone().of(1, processor.padded(SHORT_PACKET));
    let probe = |gap: f64| {
        let requests = uniform(SHORT_PACKET, gap, (PROBE_SECONDS / gap) as u64);
        let times =
            Driver::new(algorithm, traffic, 1, &requests)?.play_on_time(1.0, f64::INFINITY)?;
        let delays = times.iter().map(|time| (time - work).max(0.0)).collect();
        Ok::<_, Error>(Probes { gap, delays })
    };
    let series = PROBE_GAPS
        .into_iter()
        .map(probe)
        .collect::<Result<_, _>>()?;
    Ok(System {
        handshake_units: None,
        pins_sessions: true,
        noise: Some(Arc::new(Noise::new(series))),
        ..System::new(processor, traffic)
    })
}

/// A TLS library seals each record with a plain call, on the connection's own thread.
fn record_costs(algorithm: &Algorithm) -> Result<Processor, Error> {
    let timed = |bytes| {
        Ok::<_, Error>((
            bytes,
            time(algorithm, 1, bytes).map(|timing| timing.seconds * (1.0 + timing.spread))?,
        ))
    };
    Ok(Processor::single(Cost::through(
        timed(SHORT_PACKET)?,
        timed(Traffic::Tls.packet_bytes())?,
    )))
}

fn packet_costs(algorithm: &'static Algorithm, traffic: Traffic) -> Result<Processor, Error> {
    let sizes = [SHORT_PACKET, traffic.packet_bytes()];
    let padded = sizes.map(|bytes| bytes.next_multiple_of(block(algorithm)));
    let line = |[short, long]: [f64; 2]| Cost::through((padded[0], short), (padded[1], long));
    let [short, long] = sizes.map(|bytes| uniform(bytes, 0.0, SESSIONS));
    let driver = |requests| Driver::new(algorithm, traffic, 1, requests);
    let timings = engine::saturate([&mut driver(&short)?, &mut driver(&long)?])?;
    let in_engine = line(timings.map(|seconds| seconds / SESSIONS as f64));
    let mut batches: Vec<(usize, Cost)> = Vec::new();
    for count in BATCHES {
        let cost = line([
            batch_call(algorithm, count, sizes[0])?,
            batch_call(algorithm, count, sizes[1])?,
        ]);
        if batches.last().is_none_or(|(_, best)| {
            cost.of(1, sizes[1]) < (1.0 - WORTHWHILE) * best.of(1, sizes[1])
        }) {
            batches.push((count, cost));
        }
    }
    // A busy engine runs full batches, and a smaller batch costs as much more as its call does.
    let full = batches[batches.len() - 1].1;
    let through_engine = |cost: Cost| Cost {
        per_packet: in_engine.per_packet + (cost.per_packet - full.per_packet).max(0.0),
        per_byte: in_engine.per_byte + (cost.per_byte - full.per_byte).max(0.0),
    };
    let alone = through_engine(batches[0].1);
    let processor = batches[1..]
        .iter()
        .fold(Processor::single(alone), |processor, &(count, cost)| {
            processor.with_batch(count, through_engine(cost))
        });
    Ok(processor.with_block(block(algorithm)).with_separate_ivs())
}

/// Requests from each session in turn, `gap` seconds apart.
fn uniform(bytes: u64, gap: f64, count: u64) -> Vec<Request> {
    (0..count)
        .map(|number| Request {
            time: number as f64 * gap,
            session: number % SESSIONS,
            bytes,
        })
        .collect()
}

/// The seconds for each packet in a batch of `count`.
fn batch_call(algorithm: &Algorithm, count: usize, bytes: u64) -> Result<f64, Error> {
    Ok(time(algorithm, count, bytes)?.seconds / count as f64)
}

fn time(algorithm: &Algorithm, count: usize, bytes: u64) -> Result<Timing, Error> {
    let operation = algorithm.operations()[0];
    let backend = algorithm.backends_for(operation, count)[0];
    let message = seeded(3, bytes as usize);
    Ok(Trial::new(algorithm, operation, backend, &message, count)?.time(BUDGET)?)
}

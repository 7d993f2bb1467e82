//! What is timed: each family's work, on every algorithm that the registry marks as benchmarked.

mod batch;
mod engine;
mod messages;
mod packets;
mod public_key;
mod rustls;

use cyclesmith_registry::{self as registry, Algorithm, Family};

use crate::race::Race;

pub fn all() -> Vec<Race> {
    let benchmarked = || (registry::all().iter()).filter(|algorithm| algorithm.benchmarked);
    let (legacy, mut current): (Vec<&Algorithm>, Vec<_>) =
        benchmarked().partition(|algorithm| algorithm.legacy);
    // What servers run most comes first.
    current.sort_by_key(|algorithm| !matches!(algorithm.family, Family::Aead(_)));

    let mut races = Vec::new();
    races.extend(current.iter().copied().flat_map(messages::races));
    races.extend(current.iter().copied().flat_map(batch::races));
    races.push(batch::record_race());
    races.extend(packets::races());
    races.extend(engine::races());
    for algorithm in legacy {
        races.extend(messages::races(algorithm));
        races.extend(batch::races(algorithm));
    }
    races.extend(benchmarked().flat_map(public_key::races));
    races.extend(rustls::races());
    races
}

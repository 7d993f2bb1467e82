//! Everything about a run but the count of elements.

use std::sync::Arc;

use super::{Noise, Processor};
use crate::Traffic;

#[derive(Clone, Debug)]
pub struct System {
    pub processor: Processor,
    pub traffic: Traffic,
    /// The time for one full handshake.
    pub handshake: f64,
    /// The share of the handshakes that resume an earlier session, and the time for one of those.
    pub resumed_share: f64,
    pub resumed_handshake: f64,
    /// Rising idle times, each with how many times as long an element's handshake takes after it.
    pub cooling: Vec<(f64, f64)>,
    /// With no public-key units, the elements make the handshakes.
    pub handshake_units: Option<usize>,
    pub context_load: f64,
    /// Elements take new sessions in turn, and each serves only its own.
    pub pins_sessions: bool,
    pub noise: Option<Arc<Noise>>,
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
            resumed_share: 0.0,
            resumed_handshake: 0.0,
            cooling: Vec::new(),
            handshake_units: Some(2),
            context_load: 0.0,
            pins_sessions: false,
            noise: None,
            idle: 300.0,
            speed_up: 1.0,
            max_queue: 100_000,
        }
    }

    /// The time for the handshake of the session with this number, from 0.
    pub(super) fn handshake_of(&self, session: usize) -> f64 {
        // Steps of the golden ratio are even over any stretch, and over the sessions of any one element.
        let place = ((session + 1) as f64 * 0.618_033_988_749_895).fract();
        match place < self.resumed_share {
            true => self.resumed_handshake,
            false => self.handshake,
        }
    }

    /// The factor on a handshake by an element that has been `idle` so long, on a line between those measured.
    pub(super) fn coldness(&self, idle: f64) -> f64 {
        let mut last = (0.0, 1.0);
        for &(time, factor) in &self.cooling {
            if idle < time {
                return last.1 + (factor - last.1) * (idle - last.0) / (time - last.0);
            }
            last = (time, factor);
        }
        last.1
    }

    /// An element's seconds for a request: with every lane full, and with only its own packets.
    pub(super) fn work(&self, bytes: u64) -> (f64, f64) {
        let Self {
            processor, traffic, ..
        } = self;
        let (packets, full) = (traffic.packets(bytes), traffic.packet_bytes());
        let padded =
            (packets - 1) * processor.padded(full) + processor.padded(bytes - (packets - 1) * full);
        let own_lanes = if processor.chains { 1 } else { packets };
        let seconds = |lanes| processor.in_lanes(lanes).of(packets as usize, padded);
        (seconds(u64::MAX).min(seconds(1)), seconds(own_lanes))
    }
}

//! Traffic and costs in, response times out. Internal to Cyclesmith: no stable interface.
//!
//! Costs are plain numbers, so nothing here knows a cipher or a machine. Times are in seconds.

#![forbid(unsafe_code)]

mod model;
pub mod sizing;
pub mod synthetic;
pub mod trace;

pub use crate::model::{
    Context, Cost, Limit, Model, Noise, Outcome, Probes, Processor, Responses, Scheduler,
    SessionCount, SessionTime, Status, System,
};

/// The most bytes in one request.
pub const MAX_REQUEST: u64 = 64 << 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    /// Its arrival, from the start of the trace.
    pub time: f64,
    pub session: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic {
    /// Packets, one after another within a session.
    Web,
    /// As `Web`, in the records of TLS.
    Tls,
    /// Sectors, in parallel and under one key.
    Disk,
}

impl Traffic {
    pub fn has_sessions(self) -> bool {
        self != Self::Disk
    }

    /// The most bytes in a packet, a record or a sector. All are called packets here.
    pub fn packet_bytes(self) -> u64 {
        match self {
            Self::Web => 1500,
            Self::Tls => 16 << 10,
            Self::Disk => 512,
        }
    }

    /// An empty request still takes a packet.
    pub fn packets(self, bytes: u64) -> u64 {
        bytes.div_ceil(self.packet_bytes()).max(1)
    }
}

//! What a processor takes over a batch of packets.

/// The time for one packet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub per_packet: f64,
    pub per_byte: f64,
}

impl Cost {
    /// The line through two timings, each of bytes and seconds. Where noise would make a term
    /// negative, the longer timing alone decides.
    pub fn through(short: (u64, f64), long: (u64, f64)) -> Self {
        let slope = (long.1 - short.1) / (long.0 as f64 - short.0 as f64);
        let per_byte = slope.max(0.0).min(long.1 / long.0 as f64);
        Self {
            per_packet: (long.1 - per_byte * long.0 as f64).max(0.0),
            per_byte,
        }
    }

    pub fn of(self, packets: usize, bytes: u64) -> f64 {
        self.per_packet * packets as f64 + self.per_byte * bytes as f64
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Processor {
    /// A packet's share of a batch of 1, 2, ... packets.
    costs: Vec<Cost>,
    block: u64,
    pub(super) chains: bool,
}

impl Processor {
    pub fn fixed_rate(bytes_per_second: f64) -> Self {
        Self::single(Cost {
            per_packet: 0.0,
            per_byte: bytes_per_second.recip(),
        })
    }

    /// One that takes a packet at a time.
    pub fn single(cost: Cost) -> Self {
        Self {
            costs: vec![cost],
            block: 1,
            chains: true,
        }
    }

    /// Adds lanes up to `lanes`, where a packet costs `cost`. The time for a whole batch of a size
    /// in between is interpolated.
    #[must_use]
    pub fn with_batch(mut self, lanes: usize, cost: Cost) -> Self {
        let (known, last) = (self.lanes(), self.cheapest());
        for size in known + 1..=lanes {
            let along = (size - known) as f64 / (lanes - known) as f64;
            let share = |from: f64, to: f64| {
                (from * known as f64 * (1.0 - along) + to * lanes as f64 * along) / size as f64
            };
            self.costs.push(Cost {
                per_packet: share(last.per_packet, cost.per_packet),
                per_byte: share(last.per_byte, cost.per_byte),
            });
        }
        self
    }

    /// Rounds each packet up to whole blocks.
    #[must_use]
    pub fn with_block(mut self, bytes: u64) -> Self {
        self.block = bytes.max(1);
        self
    }

    /// Gives each packet its own IV, so that one request can fill several lanes of an element.
    #[must_use]
    pub fn with_separate_ivs(mut self) -> Self {
        self.chains = false;
        self
    }

    pub fn lanes(&self) -> usize {
        self.costs.len()
    }

    pub fn alone(&self) -> Cost {
        self.costs[0]
    }

    /// The cost with every lane full.
    pub fn cheapest(&self) -> Cost {
        self.costs[self.lanes() - 1]
    }

    /// The cost in a batch of `packets`, or of as many as there are lanes.
    pub(super) fn in_lanes(&self, packets: u64) -> Cost {
        self.costs[packets.min(self.lanes() as u64) as usize - 1]
    }

    pub fn padded(&self, bytes: u64) -> u64 {
        bytes.next_multiple_of(self.block)
    }

    /// Short packets beside a long one can't make it faster than it is alone.
    pub(super) fn batch(&self, packets: usize, bytes: u64, longest: u64) -> f64 {
        self.costs[packets - 1]
            .of(packets, bytes)
            .max(self.alone().per_byte * longest as f64)
    }
}

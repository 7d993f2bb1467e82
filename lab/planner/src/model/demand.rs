//! Whether work arrives faster than it can be done. The whole trace's average would hide that behind
//! a quiet night or one stray time, so every long stretch of requests is judged by itself.

/// The trace is kept as at most this many stretches of equal counts.
const BLOCKS: usize = 256;

/// Fewer requests than this overlap in any traffic.
const FEW: u64 = 5;

/// A surge of this many requests, or of this many seconds' work, is no passing burst.
pub(super) const BURST: u64 = 100;
const BURST_SECONDS: f64 = 1.0;

/// Work that is this many standard deviations above the trace's average is no accident.
const DEVIATIONS: f64 = 5.0;

const MINUTE: f64 = 60.0;

/// Consecutive requests, and the seconds that they would keep one server busy.
#[derive(Clone, Copy, Default)]
struct Stretch {
    requests: u64,
    first: f64,
    last: f64,
    work: f64,
    squares: f64,
    largest: f64,
}

impl Stretch {
    fn of(time: f64, work: f64) -> Self {
        Self {
            requests: 1,
            first: time,
            last: time,
            work,
            squares: work * work,
            largest: work,
        }
    }

    fn then(self, later: Self) -> Self {
        Self {
            requests: self.requests + later.requests,
            first: if self.requests == 0 {
                later.first
            } else {
                self.first
            },
            last: later.last,
            work: self.work + later.work,
            squares: self.squares + later.squares,
            largest: self.largest.max(later.largest),
        }
    }

    fn span(self) -> f64 {
        self.last - self.first
    }

    /// The span lacks the last request's gap, so an average request is left out too.
    fn load(self, servers: f64) -> f64 {
        if self.work == 0.0 || (self.span() == 0.0 && self.requests as f64 <= servers.max(1.0)) {
            return 0.0;
        }
        self.work * (1.0 - 1.0 / self.requests as f64) / servers / self.span()
    }

    /// Whether chance can't explain it. The deviation is its own, so one huge request is no surge.
    fn is_surge(self, whole: Self) -> bool {
        let expected = whole.work * self.span() / whole.span();
        self.work - expected > DEVIATIONS * self.squares.sqrt()
    }

    /// Whether it is enough of `whole` to speak for the load.
    fn counts(self, whole: Self, servers: f64) -> bool {
        let (requests, seconds) = (self.requests, self.work / servers);
        if requests < FEW {
            let rest_is_stray = 2 * requests > whole.requests && whole.span() > 10.0 * seconds;
            return requests == whole.requests || rest_is_stray;
        }
        let has_most_work = 2.0 * (self.work - self.largest) > whole.work;
        let lasts = requests >= BURST || seconds >= BURST_SECONDS;
        2 * requests >= whole.requests
            || (10 * requests >= whole.requests
                && (has_most_work || (lasts && self.is_surge(whole))))
    }
}

/// The work that is asked of a pool of servers, in constant memory.
#[derive(Default)]
pub(super) struct Demand {
    blocks: Vec<Stretch>,
    /// Each block but the last has two to this power of requests.
    halvings: u32,
    minute: Stretch,
    busiest_minute: Stretch,
}

impl Demand {
    pub(super) fn add(&mut self, time: f64, work: f64) {
        let request = Stretch::of(time, work);
        match self.blocks.last_mut() {
            Some(last) if last.requests < 1 << self.halvings => *last = last.then(request),
            _ => {
                if self.blocks.len() == BLOCKS {
                    let pairs = self.blocks.chunks(2).map(|pair| pair[0].then(pair[1]));
                    (self.blocks, self.halvings) = (pairs.collect(), self.halvings + 1);
                }
                self.blocks.push(request);
            }
        }
        if time - self.minute.first >= MINUTE {
            self.minute = Stretch::default();
        }
        self.minute = self.minute.then(request);
        if self.minute.work > self.busiest_minute.work {
            self.busiest_minute = self.minute;
        }
    }

    /// The highest ratio of work to what `servers` can do, over the stretches that count. `total` is
    /// what the work came to in the run, which `add` could only estimate.
    pub(super) fn peak_load(&self, servers: usize, total: f64) -> f64 {
        let whole = (self.blocks.iter().copied()).fold(Stretch::default(), Stretch::then);
        if whole.work == 0.0 {
            return 0.0;
        }
        let servers = servers as f64;
        let minute = Stretch {
            last: self.busiest_minute.first + MINUTE,
            ..self.busiest_minute
        };
        let mut peak: f64 = match minute.is_surge(whole) {
            true => minute.load(servers),
            false => 0.0,
        };
        for start in 0..self.blocks.len() {
            let mut stretch = Stretch::default();
            for &block in &self.blocks[start..] {
                stretch = stretch.then(block);
                if stretch.counts(whole, servers) {
                    peak = peak.max(stretch.load(servers));
                }
            }
        }
        peak * (total / whole.work).max(1.0)
    }
}

/// The requests since one server last caught up, where no other server can take them.
#[derive(Clone, Copy, Default)]
pub(super) struct Backlog {
    first_number: u64,
    stretch: Stretch,
}

/// How long a server stayed behind.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lag {
    #[default]
    None,
    /// For this few of its own requests.
    Brief(u64),
    /// While this many of the trace's went by.
    Lasting(u64),
}

impl Backlog {
    /// `number` is the request's place in the trace.
    pub(super) fn add(&mut self, number: u64, time: f64, work: f64) -> Lag {
        if time - self.stretch.first >= self.stretch.work {
            (self.first_number, self.stretch) = (number, Stretch::default());
        }
        self.stretch = self.stretch.then(Stretch::of(time, work));
        // To wait behind one huge request is not to fall behind.
        match self.stretch.requests {
            _ if self.stretch.work - self.stretch.largest <= self.stretch.span() => Lag::default(),
            few @ ..FEW => Lag::Brief(few),
            _ => Lag::Lasting(number - self.first_number + 1),
        }
    }
}

impl Lag {
    /// Whether it speaks for a trace of `requests`.
    pub(super) fn counts(self, requests: u64) -> bool {
        match self {
            Self::None => false,
            Self::Brief(own) => own == requests,
            Self::Lasting(passed) => 2 * passed >= requests,
        }
    }
}

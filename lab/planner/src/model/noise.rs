//! What an operating system adds: sleeping workers wake late, and running ones are paused.

use fastrand::Rng;

use super::Responses;

/// A target must hold in the noisiest of this many parts of each series.
const PARTS: usize = 8;

/// A delay this long is a pause, unless the probes are further apart than that.
const PAUSE: f64 = 250e-6;

/// Requests to a worker that had nothing else to do. Each was sent on time whatever became of the
/// last, so that a long pause delays many.
#[derive(Clone, Debug)]
pub struct Probes {
    /// The time between them.
    pub gap: f64,
    /// In order of sending.
    pub delays: Vec<f64>,
}

impl Probes {
    fn is_pause(&self, delay: f64) -> bool {
        delay >= self.gap.max(PAUSE)
    }

    fn seconds(&self) -> f64 {
        self.delays.len() as f64 * self.gap
    }

    /// How much more than its median the delay was in the noisiest part.
    fn excess(&self, quantile: Option<f64>) -> f64 {
        let of =
            |part: &[f64], quantile| Responses::from_iter(part.iter().copied()).statistic(quantile);
        let parts = self.delays.chunks(self.delays.len().div_ceil(PARTS));
        parts.map(|part| of(part, quantile)).fold(0.0, f64::max) - of(&self.delays, Some(0.5))
    }
}

#[derive(Clone, Debug)]
pub struct Noise {
    series: Vec<Probes>,
    /// By rising gap, without the delays that were pauses.
    wake_ups: Vec<Probes>,
    /// Those of the series that had most.
    pub(super) pauses: Pauses,
}

impl Noise {
    /// A system treats a worker by how often it sleeps, so each series has its own gap. There must
    /// be at least one, and none may be empty.
    pub fn new(mut series: Vec<Probes>) -> Self {
        series.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        let wake_ups = series.iter().map(|probes| {
            let mut delays = probes.delays.clone();
            delays.sort_by(f64::total_cmp);
            delays.truncate(
                delays
                    .partition_point(|&delay| !probes.is_pause(delay))
                    .max(1),
            );
            Probes { delays, ..*probes }
        });
        let pauses = series.iter().map(Pauses::of);
        Self {
            wake_ups: wake_ups.collect(),
            pauses: pauses
                .max_by(|a, b| a.share().total_cmp(&b.share()))
                .unwrap_or_default(),
            series,
        }
    }

    /// The wake-up times after the longest sleep.
    pub fn wake_up_times(&self) -> Responses {
        let deepest = self.wake_ups.last().into_iter();
        deepest.flat_map(|probes| &probes.delays).copied().collect()
    }

    pub fn longest_delay(&self) -> f64 {
        let delays = self.series.iter().flat_map(|probes| &probes.delays);
        delays.copied().fold(0.0, f64::max)
    }

    /// The share of the time in which the worker was paused.
    pub fn paused(&self) -> f64 {
        self.pauses.share()
    }

    /// What a bad spell may add to a usual response, at `quantile` or else in the mean, over a run of
    /// so many requests and seconds. The model's own draws can miss the rare delays.
    pub fn margin(&self, quantile: Option<f64>, requests: u64, seconds: f64) -> f64 {
        let excesses = self.series.iter().map(|probes| probes.excess(quantile));
        // A delay too rare to have been seen is taken to be as much longer as it is rarer.
        let rarity = quantile.map_or(1.0, |quantile| (1.0 - quantile).recip());
        let needed = (rarity.min(requests as f64) * PAUSE).min(seconds);
        let watched: f64 = self.series.iter().map(Probes::seconds).sum();
        excesses.fold(0.0, f64::max) * (needed / watched).max(1.0)
    }

    /// One of the times that were measured after the sleep nearest to `idle`.
    pub(super) fn wake_up(&self, idle: f64, rng: &mut Rng) -> f64 {
        let is_past = |pair: &&[Probes]| idle * idle > pair[0].gap * pair[1].gap;
        let nearest = self.wake_ups.windows(2).take_while(is_past).count();
        let delays = &self.wake_ups[nearest].delays;
        delays[rng.u64(..delays.len() as u64) as usize]
    }
}

/// When a worker made no progress.
#[derive(Clone, Debug, Default)]
pub(super) struct Pauses {
    /// Each one's start and end. They repeat with `period`.
    spans: Vec<(f64, f64)>,
    period: f64,
}

impl Pauses {
    fn of(probes: &Probes) -> Self {
        let mut spans: Vec<(f64, f64)> = Vec::new();
        let late = (probes.delays.iter().enumerate()).filter(|&(_, &delay)| probes.is_pause(delay));
        for (place, delay) in late {
            let start = place as f64 * probes.gap;
            match spans.last_mut() {
                Some((_, end)) if start <= *end => *end = end.max(start + delay),
                _ => spans.push((start, start + delay)),
            }
        }
        let last_end = spans.last().map_or(0.0, |&(_, end)| end);
        let period = probes.seconds().max(last_end + probes.gap);
        Self { spans, period }
    }

    fn share(&self) -> f64 {
        let lengths = self.spans.iter().map(|(start, end)| end - start);
        lengths.fold(0.0, |sum, length| sum + length) / self.period
    }

    /// The time that they add to `work` seconds that begin at `start`. `shift`, from 0 to 1, moves
    /// them round their period, so that each worker has its own.
    pub(super) fn added_to(&self, start: f64, shift: f64, work: f64) -> f64 {
        let mut now = (start % self.period + shift * self.period) % self.period;
        let mut place = self.spans.partition_point(|&(_, end)| end <= now);
        let (mut left, mut paused) = (work, 0.0);
        if work > self.period {
            let running = self.period * (1.0 - self.share());
            let rounds = (work / running).floor();
            (left, paused) = (work % running, rounds * (self.period - running));
        }
        while !self.spans.is_empty() {
            if place == self.spans.len() {
                (place, now) = (0, now - self.period);
            }
            let (from, to) = self.spans[place];
            if from >= now + left {
                break;
            }
            left -= (from - now).max(0.0);
            paused += to - from.max(now);
            (place, now) = (place + 1, to);
        }
        paused
    }
}

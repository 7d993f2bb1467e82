//! Saves and loads a model's state. One function lists the fields for both, so the two can't drift apart.

/// A larger state costs more to keep than to work out again.
pub(super) const MOST_WORDS: usize = 4096;

pub(super) trait Keeper {
    const LOADS: bool;

    /// Saves a small number and gives it back, or gives the one that was saved.
    fn number(&mut self, number: u64) -> u64;

    fn cycles<'a>(&mut self, cycles: impl IntoIterator<Item = &'a mut u64>);

    /// For a value of at most this many bits.
    #[inline(always)]
    fn bits(&mut self, value: u64, bits: u32) -> u64 {
        let mut word = |shift| self.number(value >> shift & 0xffff) << shift;
        (0..bits)
            .step_by(16)
            .fold(0, |all, shift| all | word(shift))
    }

    fn address(&mut self, address: &mut u64) {
        *address = self.bits(*address, u64::BITS);
    }
}

pub(super) struct Saver<'a> {
    words: &'a mut Vec<u16>,
    origin: u64,
    /// Every bit that was set in any value.
    seen: u64,
}

impl<'a> Saver<'a> {
    pub(super) fn new(words: &'a mut Vec<u16>, origin: u64) -> Self {
        words.clear();
        Saver {
            words,
            origin,
            seen: 0,
        }
    }

    pub(super) fn has_all(&self) -> bool {
        self.seen <= u16::MAX.into() && self.words.len() < MOST_WORDS
    }
}

impl Keeper for Saver<'_> {
    const LOADS: bool = false;

    #[inline(always)]
    fn number(&mut self, number: u64) -> u64 {
        self.seen |= number;
        self.words.push(number as u16);
        number
    }

    #[inline(always)]
    fn cycles<'a>(&mut self, cycles: impl IntoIterator<Item = &'a mut u64>) {
        let (origin, mut seen) = (self.origin, 0);
        self.words.extend(cycles.into_iter().map(|cycle| {
            let since = cycle.saturating_sub(origin);
            seen |= since;
            since as u16
        }));
        self.seen |= seen;
    }
}

pub(super) struct Loader<'a> {
    words: std::slice::Iter<'a, u16>,
    origin: u64,
}

impl<'a> Loader<'a> {
    pub(super) fn new(words: &'a [u16], origin: u64) -> Self {
        let words = words.iter();
        Loader { words, origin }
    }
}

impl Keeper for Loader<'_> {
    const LOADS: bool = true;

    #[inline(always)]
    fn number(&mut self, _: u64) -> u64 {
        (*self.words.next().expect("it loads what was saved")).into()
    }

    #[inline(always)]
    fn cycles<'a>(&mut self, cycles: impl IntoIterator<Item = &'a mut u64>) {
        for (cycle, &since) in cycles.into_iter().zip(&mut self.words) {
            *cycle = self.origin + u64::from(since);
        }
    }
}

//! A short path for an access that hits in both a first-level cache and its TLB.

use super::array::Array;

const KNOWN: usize = 1024;
const UNTOLD: usize = 128;
/// The place of a line in an array that never misses.
const NOWHERE: u32 = u32::MAX;

/// A line that has been found together with its page.
#[derive(Clone, Copy, Default)]
struct Known {
    number: u64,
    /// The era in which it was found, plus one if a store would change nothing.
    era: u64,
    /// When both are there.
    from: u64,
    /// In the cache and in the TLB.
    places: [u32; 2],
}

pub(super) struct Hits {
    /// By the low bits of a line's number.
    known: Box<[Known; KNOWN]>,
    line_bits: u32,
    /// It goes up by two to forget everything.
    era: u64,
    /// The places that have been used since the arrays were last told. Stamping them one by one
    /// would make each check wait for the one before, on a host that lets no load pass a store.
    untold: [[u32; 2]; UNTOLD],
    count: usize,
}

impl Hits {
    pub(super) fn new(cache: &Array) -> Self {
        Hits {
            known: Box::new([Known::default(); KNOWN]),
            line_bits: cache.line_bits,
            era: 2,
            untold: [[NOWHERE; 2]; UNTOLD],
            count: 0,
        }
    }

    /// Uses the line and its page, if it is known that both are there by `now` with nothing more to
    /// be done. The access must lie within eight aligned bytes.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        arrays: [&mut Array; 2],
        address: u64,
        now: u64,
        write: bool,
    ) -> bool {
        let number = address >> self.line_bits;
        let known = &self.known[number as usize % KNOWN];
        if known.number != number || known.era < self.era + u64::from(write) || known.from > now {
            return false;
        }
        self.untold[self.count % UNTOLD] = known.places;
        self.count += 1;
        if self.count == UNTOLD {
            self.tell_all(arrays);
        }
        true
    }

    /// Comes before anything else uses the cache or the TLB.
    #[inline(always)]
    pub(super) fn tell(&mut self, arrays: [&mut Array; 2]) {
        if self.count > 0 {
            self.tell_all(arrays);
        }
    }

    #[inline(never)]
    fn tell_all(&mut self, [cache, pages]: [&mut Array; 2]) {
        let (fours, rest) = self.untold[..std::mem::take(&mut self.count)].as_chunks::<4>();
        for four in fours {
            let [lines, in_tlb] = [0, 1].map(|array| four.map(|places| places[array]));
            cache.stamp(lines);
            pages.stamp(in_tlb);
        }
        for &[line, page] in rest {
            cache.stamp([line]);
            pages.stamp([page]);
        }
    }

    /// Prepares for the next access to the line of `address`, if it would be a plain hit.
    pub(super) fn learn(&mut self, [cache, pages]: [&mut Array; 2], address: u64) -> Option<()> {
        (pages.line_bits >= self.line_bits).then_some(())?;
        let settled = |array: &mut Array| match array.never_misses {
            true => Some((NOWHERE, 0, true)),
            false => {
                let place = array.find(address)?;
                let line = &array.lines[place];
                (!line.prefetched).then_some((place as u32, line.arrives, line.dirty))
            }
        };
        let ((line, arrives, dirty), (page, mapped, _)) = (settled(cache)?, settled(pages)?);
        let number = address >> self.line_bits;
        self.known[number as usize % KNOWN] = Known {
            number,
            era: self.era + u64::from(dirty),
            from: arrives.max(mapped),
            places: [line, page],
        };
        Some(())
    }

    /// For a line that has gone, or changed in more than its use.
    pub(super) fn forget(&mut self, number: u64) {
        self.known[number as usize % KNOWN].era = 0;
    }

    pub(super) fn forget_all(&mut self) {
        self.era += 2;
    }
}

//! Signed windows of a scalar, and tables of multiples to look them up in.

use alloc::vec::Vec;

use super::{Field, MOST_LANES, Number, interleave};
use crate::simd::{Aligned, each};

/// Enough for 384 bits in windows of four.
const MOST_WINDOWS: usize = 96;

/// A signed digit for each lane.
pub(crate) struct Digits {
    /// Each in both halves of its word, as [`Field::choose`] takes them.
    pub(crate) magnitudes: [u64; MOST_LANES],
    /// Masks.
    pub(crate) is_negative: [u64; MOST_LANES],
    pub(crate) is_zero: [u64; MOST_LANES],
}

impl Digits {
    /// Lane `lane` takes the window that `source` gives: a scalar, whose top bit is clear, the window's
    /// number, and a mask that negates it. A window borrows from the next if its own top bit is set.
    #[inline(always)]
    pub(crate) fn new<'a>(
        lanes: usize,
        width: usize,
        source: impl Fn(usize) -> (&'a [u64], usize, u64),
    ) -> Self {
        let mut digits = Self {
            magnitudes: [0; _],
            is_negative: [0; _],
            is_zero: [0; _],
        };
        for lane in 0..lanes {
            let (scalar, window, flip) = source(lane);
            let word =
                |index: usize| u128::from(scalar.get(index.wrapping_sub(1)).copied().unwrap_or(0));
            let first = window * width + 63;
            let bits = ((word(first / 64) | word(first / 64 + 1) << 64) >> (first % 64)) as u64;
            let sign = (bits >> width & 1).wrapping_neg();
            let magnitude = (((bits ^ sign) & ((1 << width) - 1)) + 1) >> 1;
            digits.magnitudes[lane] = magnitude << 32 | magnitude;
            digits.is_negative[lane] = sign ^ flip;
            digits.is_zero[lane] = (magnitude.wrapping_sub(1) as i64 >> 63) as u64;
        }
        digits
    }
}

/// For each window of a scalar, the multiples of a fixed point that its digits stand for.
pub(crate) struct Table {
    words: Vec<u64>,
    /// Where the first cache line begins.
    start: usize,
    row_len: usize,
    pub(crate) rows: usize,
}

/// What a table's row has in each lane.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// A window, so that the lanes share out one multiplication.
    Windows,
    /// A multiple of one window, so that each of eight lanes makes a multiplication of its own.
    Multiples,
}

/// Fewer multiplications are quicker one after another, each shared out among the lanes.
pub(crate) const FEWEST_SIDE_BY_SIDE: usize = 4;

impl Table {
    /// One lane reads a longer row in the time that several would take for a short one.
    const fn width<F: Field>(layout: Layout) -> usize {
        match layout {
            Layout::Multiples => 6,
            Layout::Windows if F::LANES == 1 => 7,
            Layout::Windows => 4,
        }
    }

    /// `entries` makes the `C` numbers that are stored for each of a list of points.
    pub(crate) fn new<F: Field, P: Copy, const C: usize>(
        layout: Layout,
        mut base: P,
        add: fn(&P, &P) -> P,
        entries: impl Fn(&[P]) -> Vec<[Number<F::Modulus>; C]>,
    ) -> Self {
        let width = Self::width::<F>(layout);
        let (count, element_len) = (1 << (width - 1), F::WORDS * F::LANES);
        let windows = (8 * size_of::<Number<F::Modulus>>()).div_ceil(width);
        let (rows, per_row) = match layout {
            Layout::Windows => (windows / F::LANES, count),
            Layout::Multiples => (windows, count / F::LANES),
        };
        assert!(windows <= MOST_WINDOWS && rows * per_row * F::LANES == windows * count);
        let mut points = Vec::with_capacity(windows * count);
        for _ in 0..windows {
            points.extend(
                core::iter::successors(Some(base), |sum| Some(add(sum, &base))).take(count),
            );
            let last = points[points.len() - 1];
            base = add(&last, &last);
        }
        let entries = entries(&points);
        let row_len = per_row * C * element_len;
        let mut words = alloc::vec![0; rows * row_len + 8];
        let start = words
            .as_ptr()
            .align_offset(align_of::<Aligned<()>>())
            .min(8);
        for (index, place) in words[start..][..rows * row_len]
            .chunks_mut(element_len)
            .enumerate()
        {
            let (row, entry) = (index / C / per_row, index / C % per_row);
            let of_lane = |lane: usize| match layout {
                Layout::Windows => entries[(row * F::LANES + lane) * count + entry][index % C],
                Layout::Multiples => entries[row * count + entry * F::LANES + lane][index % C],
            };
            interleave::<F>(&Vec::from_iter((0..F::LANES).map(of_lane)), place);
        }
        Self {
            words,
            start,
            row_len,
            rows,
        }
    }

    /// As [`Table::look_up`] in a table of [`Layout::Multiples`], for a scalar and its flip in each lane. A zero
    /// digit gets any entry.
    #[inline(always)]
    pub(crate) fn look_up_each<F: Field, const C: usize>(
        &self,
        cpu: F::Cpu,
        row: usize,
        scalars: &[(impl AsRef<[u64]>, u64)],
    ) -> (Digits, [F; C]) {
        let digits = Digits::new(F::LANES, Self::width::<F>(Layout::Multiples), |lane| {
            let (scalar, flip) = &scalars[lane.min(scalars.len() - 1)];
            (scalar.as_ref(), row, *flip)
        });
        let places = each!(MOST_LANES, |lane| digits.magnitudes[lane].wrapping_sub(1));
        let order = each!(MOST_LANES, |lane| places[lane] & 7);
        let [is_odd, is_high] = each!(2, |bit| each!(MOST_LANES, |lane| (places[lane]
            >> (3 + bit)
            & 1)
        .wrapping_neg()));
        let entries = &self.words[self.start + row * self.row_len..][..self.row_len];
        let chosen = each!(C, |place| {
            let [a, b, c, d] = each!(4, |eight| {
                F::load(cpu, &entries[(eight * C + place) * F::WORDS * F::LANES..])
                    .reordered(&order)
            });
            a.or_where(&is_odd, b)
                .or_where(&is_high, c.or_where(&is_odd, d))
        });
        (digits, chosen)
    }

    /// The digits of `scalar` in one row, and the entries of their magnitudes. The whole row is read.
    #[inline(always)]
    pub(crate) fn look_up<F: Field, const C: usize>(
        &self,
        cpu: F::Cpu,
        row: usize,
        scalar: &[u64],
        flip: u64,
    ) -> (Digits, [F; C]) {
        let digits = Digits::new(F::LANES, Self::width::<F>(Layout::Windows), |lane| {
            (scalar, row * F::LANES + lane, flip)
        });
        let entries = &self.words[self.start + row * self.row_len..][..self.row_len];
        let chosen = F::choose(cpu, entries, &digits.magnitudes);
        (digits, chosen)
    }

    /// For one lane and a public scalar: the entry of each digit but the zeros, and whether it is negative.
    pub(crate) fn public_terms<F: Field, const C: usize>(
        &self,
        cpu: F::Cpu,
        scalar: &[u64],
        flip: u64,
    ) -> impl Iterator<Item = ([F; C], bool)> {
        (0..self.rows).filter_map(move |row| {
            let digits = Digits::new(1, Self::width::<F>(Layout::Windows), |_| {
                (scalar, row, flip)
            });
            let index = (digits.magnitudes[0] as u32 as usize).checked_sub(1)?;
            let entry = &self.words[self.start + row * self.row_len + index * C * F::WORDS..];
            let term = each!(C, |place| F::load(cpu, &entry[place * F::WORDS..]));
            Some((term, digits.is_negative[0] != 0))
        })
    }
}

/// A public scalar whose top bit is clear, as steps from the top: double so often, and then add a digit. It is
/// odd and under 16 in size, or in the last step zero.
pub(crate) fn odd_digits(scalar: &[u64]) -> Vec<(usize, i8)> {
    let word = |index: usize| u128::from(scalar.get(index).copied().unwrap_or(0));
    let mut steps = Vec::with_capacity(16 * scalar.len());
    let (mut bit, mut carry) = (0, 0);
    let (mut last_bit, mut last_digit) = (0, 0);
    while bit < 64 * scalar.len() {
        let ahead = ((word(bit / 64) | word(bit / 64 + 1) << 64) >> (bit % 64)) as u64;
        let skipped = (ahead ^ u64::wrapping_neg(carry)).trailing_zeros() as usize;
        if skipped > 0 {
            bit += skipped;
            continue;
        }
        let window = (ahead & 31) + carry;
        carry = window >> 4;
        steps.push((bit - last_bit, last_digit));
        (last_bit, last_digit) = (bit, window as i8 - 32 * carry as i8);
        bit += 5;
    }
    steps.push((0, last_digit));
    steps.reverse();
    steps
}

//! Numbers of a few bits each, end to end in bytes, the lowest bit first.

use crate::simd::{Plain, Vector};

/// The most bits that [`Packing`] takes.
const WIDEST: usize = 24;

/// For each even width, the bytes that the four lanes of a part come from, and then their first bits.
const SPREADS: [[[u32; 4]; 2]; WIDEST / 2 + 1] = {
    let (mut spreads, mut index) = ([[[0; 4]; 2]; WIDEST / 2 + 1], 0);
    while index < 4 * spreads.len() {
        let (half, lane) = (index / 4, index % 4);
        let bit = (2 * half * lane) as u32;
        spreads[half][0][lane] = 0x0302_0100 + 0x0101_0101 * (bit / 8);
        spreads[half][1][lane] = bit % 8;
        index += 1;
    }
    spreads
};

/// Room for the bytes of any vector, and for all of its last part.
const SPARE: usize = 64;

/// Moves between bytes and 32-bit lanes, for an even width. A part then starts at a whole byte.
#[derive(Clone, Copy)]
pub(super) struct Packing<V: Vector> {
    cpu: V::Cpu,
    bits: usize,
    order: V,
    shifts: V,
    mask: V,
}

impl<V: Vector> Packing<V> {
    #[inline(always)]
    pub(super) fn new(cpu: V::Cpu, bits: usize) -> Self {
        let [order, shifts] = &SPREADS[bits / 2];
        let mask = V::splat::<32>(cpu, (1 << bits) - 1);
        Self {
            cpu,
            bits,
            order: V::repeat(cpu, order),
            shifts: V::repeat(cpu, shifts),
            mask,
        }
    }

    /// The bytes of one vector.
    #[inline(always)]
    pub(super) fn len(self) -> usize {
        V::PARTS * self.bits / 2
    }

    /// The bytes that a vector's parts touch.
    #[inline(always)]
    fn reach(self) -> usize {
        self.len() - self.bits / 2 + 16
    }

    /// Vector number `index` of `bytes`.
    #[inline(always)]
    pub(super) fn unpack(self, bytes: &[u8], index: usize) -> V {
        let (mut bytes, padded) = (&bytes[index * self.len()..], &mut [0; SPARE]);
        if bytes.len() < self.reach() {
            copy_start(padded, bytes);
            bytes = padded;
        }
        let parts = V::join(self.cpu, |part| &bytes[part * (self.bits / 2)..]);
        parts
            .shuffle(self.order)
            .shift_each_right(self.shifts)
            .and(self.mask)
    }

    /// Writes vector number `index`, and spoils those after it.
    #[inline(always)]
    pub(super) fn pack(self, lanes: V, bytes: &mut [u8], index: usize) {
        let (bits, zero) = (self.bits as u32, V::splat::<32>(self.cpu, 0));
        let pairs = lanes
            .blend::<32>(zero)
            .or(lanes.shift_right::<64>(32).shift_left::<64>(bits));
        let [low, high] = pairs.interleave::<64>(pairs);
        let parts = (low.or(high.shift_left::<64>(2 * bits)))
            .interleave::<64>(high.shift_right::<64>(64 - 2 * bits))[0];
        let (bytes, padded) = (&mut bytes[index * self.len()..], &mut [0; SPARE]);
        let fits = bytes.len() >= self.reach();
        let to = if fits { &mut *bytes } else { &mut *padded };
        for part in 0..V::PARTS {
            parts.store_part(part, &mut to[part * (self.bits / 2)..]);
        }
        if !fits {
            copy_start(bytes, padded);
        }
    }
}

#[inline(always)]
fn copy_start(to: &mut [u8], from: &[u8]) {
    let len = to.len().min(from.len());
    to[..len].copy_from_slice(&from[..len]);
}

/// Fills `kept` with the first lanes of `candidates(index)` that are under `bound`. Returns whether `count`
/// vectors were enough.
#[inline(always)]
pub(super) fn keep_below<V: Vector, T: Plain>(
    bound: V,
    count: usize,
    kept: &mut [T; 256],
    candidates: impl Fn(usize) -> V,
) -> bool {
    let (mut spare, mut len) = ([T::default(); 256 + 32], 0);
    for index in 0..count {
        len += candidates(index).keep_below(bound, &mut spare[len..]);
        if len >= 256 {
            kept.copy_from_slice(&spare[..256]);
            return true;
        }
    }
    false
}

/// For any width, one number at a time.
pub(super) fn pack_slowly(bits: usize, numbers: impl Iterator<Item = u32>, bytes: &mut [u8]) {
    let (mut waiting, mut held, mut bytes) = (0, 0, bytes.iter_mut());
    for number in numbers {
        (waiting, held) = (waiting | number << held, held + bits);
        for byte in bytes.by_ref().take(held / 8) {
            (*byte, waiting, held) = (waiting as u8, waiting >> 8, held - 8);
        }
    }
}

/// Undoes [`pack_slowly`] for number `index`.
pub(super) fn unpack_slowly(bits: usize, bytes: &[u8], index: usize) -> u32 {
    let mut word = [0; 4];
    copy_start(&mut word, &bytes[index * bits / 8..]);
    u32::from_le_bytes(word) >> (index * bits % 8) & ((1 << bits) - 1)
}

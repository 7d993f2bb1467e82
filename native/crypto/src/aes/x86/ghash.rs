//! GHASH by carry-less multiplication, with one reduction a batch.
//!
//! Blocks are held with their bytes reversed and their bits as they are. That reflects the
//! polynomials, and a product of reflected operands comes out one bit short, so the hash key is
//! multiplied by x once instead (Gueron, Indocrypt 2011; RFC 8452, appendix A).

use super::aesni::Xmm;
use super::lanes::Lanes;
use super::parallel::{DEPTH, nth};
use crate::aes::BLOCK;
use crate::barrier::reloaded;
use crate::partial;
use crate::simd::each;
use crate::wipe::wipe;

/// The reflected field polynomial, less its two end terms and shifted down 64 bits.
const POLYNOMIAL: u128 = 0xc200_0000_0000_0000;

/// Powers of the hash key, highest first, so that the last `n` line up with a run of `n` blocks.
#[repr(C, align(64))]
pub(super) struct HashKey<V: Lanes> {
    powers: V::Batch,
    /// The XOR of each power's halves, for Karatsuba's middle product.
    folded: V::Batch,
}

impl<V: Lanes> HashKey<V> {
    const POWERS: usize = DEPTH * V::BLOCKS;

    pub(super) const EMPTY: Self = Self {
        powers: V::EMPTY_BATCH,
        folded: V::EMPTY_BATCH,
    };

    /// `key` is the encryption of the zero block.
    #[inline(always)]
    pub(super) fn expand(&mut self, cpu: V::Cpu, key: Xmm) {
        let aesni = V::narrow(cpu);
        let key = u128::from_be_bytes(key.to_bytes());
        let overflow = (key as i128 >> 127) as u128;
        self.set(
            1,
            Xmm::new(aesni, key << 1 ^ overflow & (POLYNOMIAL << 64 | 1)),
        );
        for exponent in 2..=V::BLOCKS {
            self.derive::<Xmm>(aesni, exponent);
        }
        for vector in 2..=DEPTH {
            self.derive::<V>(cpu, vector * V::BLOCKS);
        }
    }

    /// Makes the vector of powers from `exponent` down, out of two about half as high.
    #[inline(always)]
    fn derive<W: Lanes>(&mut self, cpu: W::Cpu, exponent: usize) {
        let half = exponent / W::BLOCKS / 2 * W::BLOCKS;
        let factor = Xmm::read(W::narrow(cpu), &self.powers.as_ref()[Self::POWERS - half]);
        let product = self.multiply(cpu, W::splat(cpu, factor), exponent - half);
        self.set(exponent, product.reduce_lanes(cpu));
    }

    #[inline(always)]
    fn set<W: Lanes>(&mut self, exponent: usize, powers: W) {
        let at = Self::POWERS - exponent;
        powers.write(self.powers.as_mut()[at..].as_flattened_mut());
        (powers ^ powers.swap_halves()).write(self.folded.as_mut()[at..].as_flattened_mut());
    }

    /// The first lane of `blocks` times the key to `exponent`, the next to one less, and so on.
    #[inline(always)]
    pub(super) fn multiply<W: Lanes>(&self, cpu: W::Cpu, blocks: W, exponent: usize) -> Product<W> {
        let at = Self::POWERS - exponent;
        let power = W::read(cpu, self.powers.as_ref()[at..].as_flattened());
        let folded = W::read(cpu, self.folded.as_ref()[at..].as_flattened());
        Product::new(blocks, power, folded)
    }

    /// The share of vector `index` in the hash of a full batch. `hash` joins the first.
    #[inline(always)]
    pub(super) fn term(&self, cpu: V::Cpu, hash: Xmm, batch: &[u8], index: usize) -> Product<V> {
        let mut blocks = nth::<V>(cpu, batch, index).reverse_bytes();
        if index == 0 {
            blocks = blocks ^ widen(cpu, hash);
        }
        self.multiply(cpu, blocks, (DEPTH - index) * V::BLOCKS)
    }

    #[inline(always)]
    pub(super) fn absorb_batch(&self, cpu: V::Cpu, hash: Xmm, batch: &[u8]) -> Xmm {
        self.batch_sum(cpu, hash, batch).reduce(cpu)
    }

    #[inline(always)]
    fn batch_sum(&self, cpu: V::Cpu, hash: Xmm, batch: &[u8]) -> Product<V> {
        let key = reloaded(self);
        // The vector that waits for the hash so far goes last.
        let mut sum = key.term(cpu, hash, batch, 1);
        crate::unroll!(index in [2, 3, 4, 5, 6, 7, 0] {
            sum.add(key.term(cpu, hash, batch, index));
        });
        sum
    }

    /// Adds `data`, padded with zeros to whole blocks, to `hash`.
    #[inline(always)]
    pub(super) fn absorb(&self, cpu: V::Cpu, mut hash: Xmm, mut data: &[u8]) -> Xmm {
        while let Some((batch, rest)) = data.split_at_checked(DEPTH * V::BYTES) {
            // With no rounds beside it, the multiplier is the limit, and shifts spare it.
            let sum = self.batch_sum(cpu, hash, batch);
            hash = match V::BLOCKS {
                1 => sum.fold().reduce_by_shifts(),
                _ => sum.reduce(cpu),
            };
            data = rest;
        }
        if data.is_empty() {
            return hash;
        }
        let (blocks, part) = data.split_at(data.len() / BLOCK * BLOCK);
        let last = (!part.is_empty()).then(|| partial::read(part));
        self.absorb_tail(cpu, hash, blocks, last)
    }

    /// The hash of a whole message. The last of its batches takes in `lengths`, and a short header too if it is
    /// the only one.
    #[inline(always)]
    pub(super) fn packet(&self, cpu: V::Cpu, header: &[u8], mut data: &[u8], lengths: Xmm) -> Xmm {
        let (aesni, mut exponent) = (V::narrow(cpu), data.len().div_ceil(BLOCK) + 1);
        let (zero, mut lead_exponent) = (Xmm::new(aesni, 0), exponent + 1);
        let mut lead = zero;
        if header.len() > BLOCK || lead_exponent > Self::POWERS {
            lead = self.absorb(cpu, zero, header);
            while exponent > Self::POWERS {
                let batch;
                (batch, data) = data.split_at(data.len().min(DEPTH * V::BYTES));
                (lead, exponent) = (self.absorb(cpu, lead, batch), exponent - Self::POWERS);
            }
            lead_exponent = exponent;
        } else if !header.is_empty() {
            lead = V::read_part(cpu, header).first().reverse_bytes();
        }
        let power =
            |exponent: usize| Xmm::read(aesni, &self.powers.as_ref()[Self::POWERS - exponent]);
        let mut sum = if V::BLOCKS == 1 {
            let mut sum = self.multiply(cpu, widen::<V>(cpu, lead), lead_exponent);
            sum.add(self.multiply(cpu, widen(cpu, lengths), 1));
            sum
        } else {
            let powers = pair::<V>(cpu, [power(lead_exponent), power(1)]).pin();
            Product::new(
                pair::<V>(cpu, [lead, lengths]).pin(),
                powers,
                powers ^ powers.swap_halves(),
            )
        };
        while let Some((vectors, rest)) = data.split_at_checked(4 * V::BYTES) {
            let at = Self::POWERS - exponent;
            let [powers, folded] = [&self.powers, &self.folded]
                .map(|table| table.as_ref()[at..][..4 * V::BLOCKS].as_flattened());
            crate::unroll!(PAIR in [0, 2] {
                let [a, b] = each!(2, |index| Product::<V>::new(
                    nth::<V>(cpu, vectors, PAIR + index).reverse_bytes(),
                    nth(cpu, powers, PAIR + index),
                    nth(cpu, folded, PAIR + index),
                ));
                sum.add(Product { low: a.low ^ b.low, high: a.high ^ b.high, middle: a.middle ^ b.middle });
            });
            (data, exponent) = (rest, exponent - 4 * V::BLOCKS);
        }
        while let Some((vector, rest)) = data.split_at_checked(V::BYTES) {
            sum.add(self.multiply(cpu, V::read(cpu, vector).reverse_bytes(), exponent));
            (data, exponent) = (rest, exponent - V::BLOCKS);
        }
        if !data.is_empty() {
            let powers = self.powers.as_ref()[Self::POWERS - exponent..].as_flattened();
            let (blocks, powers) = (
                V::read_part(cpu, data),
                V::read_part(cpu, &powers[..powers.len().min(V::BYTES)]),
            );
            sum.add(Product::new(
                blocks.reverse_bytes(),
                powers,
                powers ^ powers.swap_halves(),
            ));
        }
        sum.reduce(cpu)
    }

    /// Adds whole `blocks` and then the little-endian block `last`: at most a batch in all, and
    /// not nothing.
    #[inline(always)]
    pub(super) fn absorb_tail(
        &self,
        cpu: V::Cpu,
        mut hash: Xmm,
        mut blocks: &[u8],
        last: Option<u128>,
    ) -> Xmm {
        let aesni = V::narrow(cpu);
        let zero = Xmm::new(aesni, 0);
        let mut exponent = blocks.len() / BLOCK + usize::from(last.is_some());
        let mut sum = Product::zero(zero);
        if blocks.len() >= V::BYTES {
            let mut wide = Product::zero(V::splat(cpu, zero));
            while let Some((vector, rest)) = blocks.split_at_checked(V::BYTES) {
                let vector = V::read(cpu, vector).reverse_bytes() ^ widen(cpu, hash);
                wide.add(self.multiply(cpu, vector, exponent));
                (hash, blocks, exponent) = (zero, rest, exponent - V::BLOCKS);
            }
            sum = wide.fold();
        }
        if V::BLOCKS > 2 && blocks.len() >= V::Half::BYTES {
            let cpu = V::halve(cpu);
            let vector = V::Half::read(cpu, blocks).reverse_bytes() ^ widen(cpu, hash);
            sum.add(self.multiply(cpu, vector, exponent).fold());
            (hash, blocks) = (zero, &blocks[V::Half::BYTES..]);
            exponent -= V::Half::BLOCKS;
        }
        if V::BLOCKS > 1 && !blocks.is_empty() {
            let block = Xmm::read(aesni, blocks).reverse_bytes() ^ hash;
            sum.add(self.multiply(aesni, block, exponent));
            hash = zero;
        }
        if let Some(last) = last {
            let block = Xmm::new(aesni, last).reverse_bytes() ^ hash;
            sum.add(self.multiply(aesni, block, 1));
        }
        sum.reduce(aesni)
    }
}

impl<V: Lanes> Drop for HashKey<V> {
    fn drop(&mut self) {
        wipe(self.powers.as_mut());
        wipe(self.folded.as_mut());
    }
}

/// `block` in the first lane, and zeros in the others.
#[inline(always)]
fn widen<V: Lanes>(cpu: V::Cpu, block: Xmm) -> V {
    V::after(block, V::series(cpu, 0, 0))
}

/// `blocks` in the first two lanes, and zeros in the others.
#[inline(always)]
fn pair<V: Lanes>(cpu: V::Cpu, blocks: [Xmm; 2]) -> V {
    let zero = Xmm::new(V::narrow(cpu), 0);
    V::from_blocks(cpu, |lane| *blocks.get(lane).unwrap_or(&zero))
}

/// A sum of 256-bit products, as Karatsuba's three parts.
#[derive(Clone, Copy)]
pub(super) struct Product<V> {
    low: V,
    high: V,
    middle: V,
}

impl<V: Lanes> Product<V> {
    #[inline(always)]
    fn new(blocks: V, power: V, folded: V) -> Self {
        Self {
            low: blocks.clmul::<0x00>(power),
            high: blocks.clmul::<0x11>(power),
            middle: (blocks ^ blocks.swap_halves()).clmul::<0x00>(folded),
        }
    }

    #[inline(always)]
    fn zero(zero: V) -> Self {
        Self {
            low: zero,
            high: zero,
            middle: zero,
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.low = (self.low ^ other.low).pin();
        self.high = (self.high ^ other.high).pin();
        self.middle = (self.middle ^ other.middle).pin();
    }

    #[inline(always)]
    fn fold(self) -> Product<Xmm> {
        Product {
            low: self.low.fold(),
            high: self.high.fold(),
            middle: self.middle.fold(),
        }
    }

    /// The sum of all lanes in the field.
    #[inline(always)]
    pub(super) fn reduce(self, cpu: V::Cpu) -> Xmm {
        self.reduce_lanes(cpu).fold()
    }

    /// Each multiply clears the lowest 64 bits, as in Montgomery's method: first from `low` into
    /// the middle, then from there into `high`.
    #[inline(always)]
    fn reduce_lanes(self, cpu: V::Cpu) -> V {
        let polynomial = V::series(cpu, POLYNOMIAL, 0);
        let cross = self.middle ^ self.low ^ self.high;
        let cross = cross ^ self.low.swap_halves() ^ self.low.clmul::<0x00>(polynomial);
        self.high ^ cross.swap_halves() ^ cross.clmul::<0x00>(polynomial)
    }
}

impl Product<Xmm> {
    /// As [`Product::reduce`], with three shifts each way for the multiplies by the polynomial.
    #[inline(always)]
    fn reduce_by_shifts(self) -> Xmm {
        let cross = self.middle ^ self.low ^ self.high;
        let low = self.low ^ cross.shift_bytes_up::<8>();
        let up = low.shift_halves_up(63) ^ low.shift_halves_up(62) ^ low.shift_halves_up(57);
        let low = low ^ up.shift_bytes_up::<8>();
        let down = low.spill_halves(63) ^ low.spill_halves(62) ^ low.spill_halves(57);
        self.high ^ (cross ^ up).shift_bytes_down::<8>() ^ low ^ down
    }
}

//! XTS.

use super::Aes;
use super::aesni::Xmm;
use super::lanes::{Lanes, Tier};
use super::parallel::{DEPTH, Mode, nth, step, walk_tail, write_all};
use super::rounds::{RoundKeys, last_round};
use crate::aes::xts::XtsKernel;
use crate::aes::{BLOCK, Direction, Key};
use crate::barrier::flush;
use crate::buffer::Io;
use crate::cpu::Aesni;
use crate::partial;

/// x^128 modulo the field's polynomial.
const OVERFLOW: u128 = 0x87;

/// For each length under a block, the shuffle that clears so many bytes and keeps the rest.
static WITHOUT_START: [[u8; BLOCK]; BLOCK] = {
    let (mut shuffles, mut len) = ([[0; BLOCK]; BLOCK], 0);
    while len < BLOCK {
        shuffles[len] =
            (0x0f0e_0d0c_0b0a_0908_0706_0504_0302_0100u128 | ((1 << (8 * len)) - 1)).to_le_bytes();
        len += 1;
    }
    shuffles
};

pub(super) struct Xts<T> {
    data_key: Aes<T>,
    tweak_key: RoundKeys,
}

impl<T: Tier> Xts<T> {
    pub(super) fn empty(tier: T) -> Self {
        Self {
            data_key: Aes::empty(tier),
            tweak_key: RoundKeys::EMPTY,
        }
    }

    pub(super) fn expand(&mut self, [data_key, tweak_key]: [Key<'_>; 2]) {
        let aesni = self.data_key.tier.aesni();
        self.data_key.expand(data_key);
        aesni.enable(
            #[inline(always)]
            || self.tweak_key.expand(aesni, tweak_key),
        );
    }

    #[inline(always)]
    fn run_with<const ENCRYPT: bool>(&self, fresh: bool, tweak: &mut [u8; BLOCK], data: Io<'_>) {
        let Aes {
            tier,
            encryption,
            decryption,
        } = &self.data_key;
        tier.enable_on(
            data,
            #[inline(always)]
            move |data| {
                let mut first = Xmm::read(tier.aesni(), tweak);
                if fresh {
                    first = self.tweak_key.encrypt_block(tier.aesni(), first);
                }
                let keys = if ENCRYPT { encryption } else { decryption };
                run::<T::Vector, ENCRYPT>(tier.cpu(), keys, first, data).write(tweak);
            },
        );
    }
}

impl<T: Tier> XtsKernel for Xts<T> {
    fn run(&self, direction: Direction, fresh: bool, tweak: &mut [u8; BLOCK], data: Io<'_>) {
        match direction {
            Direction::Encrypt => self.run_with::<true>(fresh, tweak, data),
            Direction::Decrypt => self.run_with::<false>(fresh, tweak, data),
        }
    }
}

/// Runs a whole data unit, of at least a block, under its data key and its tweak key.
#[inline(always)]
pub(super) fn unit<T: Tier, const ENCRYPT: bool>(
    tier: T,
    keys: [&RoundKeys; 2],
    tweak: &[u8; BLOCK],
    data: Io<'_>,
) {
    // A unit under a batch has a function of its own, which needs no frame.
    if data.len() < DEPTH * T::Vector::BYTES {
        tier.enable_on(
            data,
            #[inline(always)]
            move |data| run_unit::<T, ENCRYPT, true>(tier, keys, tweak, data),
        );
    } else {
        tier.enable_on(
            data,
            #[inline(always)]
            move |data| run_unit::<T, ENCRYPT, false>(tier, keys, tweak, data),
        );
    }
}

#[inline(always)]
fn run_unit<T: Tier, const ENCRYPT: bool, const SHORT: bool>(
    tier: T,
    [keys, tweak_keys]: [&RoundKeys; 2],
    tweak: &[u8; BLOCK],
    data: Io<'_>,
) {
    let (aesni, len) = (tier.aesni(), data.len());
    let stolen = if len % BLOCK == 0 {
        0
    } else {
        BLOCK + len % BLOCK
    };
    let (body, end) = data.split_at(len - stolen);
    let tweak = tweak_keys.encrypt_block(aesni, Xmm::read(aesni, tweak));
    let mut tail = Tail::<ENCRYPT> { keys, tweak };
    if SHORT {
        // One step beats several, whose chains the CPU overlaps poorly. And two or three blocks would
        // wait longer for a vector of tweaks than it saves them.
        let rest = match body.len() / BLOCK {
            2 => step::<Xmm, 2>(aesni, &mut tail, body),
            3 => step::<Xmm, 3>(aesni, &mut tail, body),
            6 | 7 if T::Vector::BLOCKS == 2 => step::<T::Vector, 3>(tier.cpu(), &mut tail, body),
            _ => body,
        };
        walk_tail::<T::Vector>(tier.cpu(), &mut tail, rest);
    } else {
        tail.tweak = run::<T::Vector, ENCRYPT>(tier.cpu(), keys, tweak, body);
    }
    if stolen > 0 {
        steal::<ENCRYPT>(aesni, keys, tail.tweak, end);
    }
}

/// Runs the last whole block and the part of a block after it.
#[inline(always)]
fn steal<const ENCRYPT: bool>(cpu: Aesni, keys: &RoundKeys, tweak: Xmm, end: Io<'_>) {
    let doubled = tweak.doubled();
    let [first, second] = if ENCRYPT {
        [tweak, doubled]
    } else {
        [doubled, tweak]
    };
    let (mut block, mut part) = end.split_at(BLOCK);
    let [lender] = Tail::<ENCRYPT> { keys, tweak: first }.step::<Xmm, 1>(cpu, block.get_in());
    let own = Xmm::new(cpu, partial::read(part.get_in()));
    let filled = lender.shuffle(Xmm::read(cpu, &WITHOUT_START[part.len()])) ^ own;
    partial::write(u128::from_le_bytes(lender.to_bytes()), part.get_out());
    let [last] = Tail::<ENCRYPT> {
        keys,
        tweak: second,
    }
    .step::<Xmm, 1>(cpu, &filled.to_bytes());
    last.write(block.get_out());
}

/// Returns the tweak of the block after `data`.
#[inline(always)]
fn run<V: Lanes, const ENCRYPT: bool>(
    cpu: V::Cpu,
    keys: &RoundKeys,
    mut tweak: Xmm,
    mut data: Io<'_>,
) -> Xmm {
    if V::ROOMY && data.len() >= DEPTH * V::BYTES {
        let mut tweaks = spread::<V, DEPTH>(cpu, tweak);
        while data.len() >= 2 * DEPTH * V::BYTES {
            let mut next = tweaks;
            data = batch::<V, ENCRYPT, true>(cpu, keys, &mut tweaks, &mut next, data);
            tweaks = next;
        }
        data = batch::<V, ENCRYPT, false>(cpu, keys, &mut { tweaks }, &mut { tweaks }, data);
        tweak = next_batch(cpu, tweaks[0]).first();
    } else if data.len() >= DEPTH * V::BYTES {
        let (mut tweaks, mut next) = (
            &mut spread::<V, DEPTH>(cpu, tweak),
            &mut [V::series(cpu, 0, 0); DEPTH],
        );
        while data.len() >= 2 * DEPTH * V::BYTES {
            data = batch::<V, ENCRYPT, true>(cpu, keys, tweaks, next, data);
            (tweaks, next) = (next, tweaks);
        }
        data = batch::<V, ENCRYPT, false>(cpu, keys, tweaks, next, data);
        tweak = next_batch(cpu, tweaks[0]).first();
    }
    let mut tail = Tail::<ENCRYPT> { keys, tweak };
    walk_tail::<V>(cpu, &mut tail, data);
    tail.tweak
}

/// Runs one batch. With `MORE`, it makes the `next` batch's tweaks between its rounds.
#[inline(always)]
fn batch<'a, V: Lanes, const ENCRYPT: bool, const MORE: bool>(
    cpu: V::Cpu,
    keys: &RoundKeys,
    tweaks: &mut [V; DEPTH],
    next: &mut [V; DEPTH],
    data: Io<'a>,
) -> Io<'a> {
    let (mut batch, rest) = data.split_at(DEPTH * V::BYTES);
    let keys = keys.reloaded();
    let mut blocks = mask(cpu, keys, tweaks, batch.get_in());
    // Sixteen registers don't hold the tweaks too, and the compiler's own spills are worse.
    let spill = |tweaks: &mut [V; DEPTH]| {
        if !V::ROOMY {
            flush(tweaks)
        }
    };
    spill(tweaks);
    keys.extra_rounds::<V, ENCRYPT>(cpu, &mut blocks);
    crate::unroll!(index in [0, 1, 2, 3, 4, 5, 6, 7] {
        keys.round::<V, ENCRYPT>(cpu, 5 + index, &mut blocks);
        if MORE {
            next[index] = next_batch(cpu, tweaks[index]).pin();
            spill(next);
        }
    });
    keys.round::<V, ENCRYPT>(cpu, 13, &mut blocks);
    write_all(
        unmask::<V, ENCRYPT, DEPTH>(cpu, keys, tweaks, blocks),
        batch.get_out(),
    );
    rest
}

struct Tail<'a, const ENCRYPT: bool> {
    keys: &'a RoundKeys,
    tweak: Xmm,
}

impl<const ENCRYPT: bool> Mode for Tail<'_, ENCRYPT> {
    #[inline(always)]
    fn step<V: Lanes, const N: usize>(&mut self, cpu: V::Cpu, input: &[u8]) -> [V; N] {
        let keys = self.keys.reloaded();
        let mut tweaks = [V::splat(cpu, self.tweak); N];
        if V::BLOCKS == 1 && N < 4 {
            for tweak in &mut tweaks {
                *tweak = V::splat(cpu, self.tweak);
                self.tweak = self.tweak.doubled();
            }
        } else {
            tweaks = spread::<V, N>(cpu, self.tweak);
            self.tweak = times_x(V::narrow(cpu), self.tweak, N * V::BLOCKS);
        }
        let mut blocks = mask(cpu, keys, &tweaks, input);
        keys.middle_rounds::<V, ENCRYPT>(cpu, &mut blocks);
        unmask::<V, ENCRYPT, N>(cpu, keys, &tweaks, blocks)
    }
}

#[inline(always)]
fn mask<V: Lanes, const N: usize>(
    cpu: V::Cpu,
    keys: &RoundKeys,
    tweaks: &[V; N],
    input: &[u8],
) -> [V; N] {
    let mut blocks = [keys.first_key::<V>(cpu); N];
    for (index, block) in blocks.iter_mut().enumerate() {
        *block = (*block ^ nth::<V>(cpu, input, index) ^ tweaks[index]).pin();
    }
    blocks
}

#[inline(always)]
fn unmask<V: Lanes, const ENCRYPT: bool, const N: usize>(
    cpu: V::Cpu,
    keys: &RoundKeys,
    tweaks: &[V; N],
    mut blocks: [V; N],
) -> [V; N] {
    let last: V = keys.last_key(cpu);
    for (block, &tweak) in blocks.iter_mut().zip(tweaks) {
        *block = last_round::<V, ENCRYPT>(*block, last ^ tweak);
    }
    blocks
}

/// The tweaks of `N` vectors from `first` on, each made directly so that none waits for another.
#[inline(always)]
fn spread<V: Lanes, const N: usize>(cpu: V::Cpu, first: Xmm) -> [V; N] {
    let mut tweaks = [V::splat(cpu, first); N];
    for (index, tweak) in tweaks.iter_mut().enumerate() {
        if index > 0 || V::BLOCKS > 1 {
            *tweak = times_x(cpu, *tweak, index * V::BLOCKS);
        }
    }
    tweaks
}

/// Multiplies the first lane by x to a `power` under 56, and each later lane by one x more.
#[inline(always)]
fn times_x<V: Lanes>(cpu: V::Cpu, tweak: V, power: usize) -> V {
    let spilled = tweak.spill_halves(power);
    let wrapped = spilled.clmul::<0x01>(V::series(cpu, OVERFLOW, 0));
    tweak.shift_halves_up(power) ^ spilled.shift_bytes_up::<8>() ^ wrapped
}

/// The tweak one batch on. A batch is 8, 16 or 32 blocks, so the shift is of whole bytes.
#[inline(always)]
fn next_batch<V: Lanes>(cpu: V::Cpu, tweak: V) -> V {
    let (kept, spilled) = match V::BLOCKS {
        1 => (tweak.shift_bytes_up::<1>(), tweak.shift_bytes_down::<15>()),
        2 => (tweak.shift_bytes_up::<2>(), tweak.shift_bytes_down::<14>()),
        _ => (tweak.shift_bytes_up::<4>(), tweak.shift_bytes_down::<12>()),
    };
    kept ^ spilled.clmul::<0x00>(V::series(cpu, OVERFLOW, 0))
}

//! ChaCha20 in vectors, with other work between its rounds: first the block that keys Poly1305, on
//! the integer units, and then Poly1305 itself.

use super::rounds::{
    self, BLOCK, COUNTER, DOUBLE_ROUNDS, State, Word, double_round, quarter_rounds,
};
use crate::aead::Direction;
use crate::barrier::flush;
use crate::buffer::Io;
use crate::cpu::{Avx2, Avx512, Ifma};
use crate::poly1305::x86::{FEWEST, Lanes, Radix};
use crate::poly1305::{self, Polynomial, whole};
use crate::simd::{Aligned, Vector, Wide, Ymm, Zmm, each, enabled};
use crate::{Backend, partial};

/// What [`by_rows`] makes.
const SHORT: usize = 4 * BLOCK;

type Keystream = Aligned<[u8; 16 * BLOCK]>;

pub(super) fn apply(backend: Backend, state: &State, data: Io<'_>) -> Option<()> {
    match backend {
        Backend::Avx512 => apply_in::<Zmm>(Avx512::get()?, state, data),
        Backend::Avx2 => apply_in::<Ymm>(Avx2::get()?, state, data),
        _ => return None,
    }
    Some(())
}

fn apply_in<V: Wide>(cpu: V::Cpu, state: &State, mut data: Io<'_>) {
    enabled!(V, cpu, {
        let (mut counter, stream) = (state[COUNTER], &mut Aligned([0; _]));
        while !data.is_empty() {
            let len = keystream::<V>(cpu, state, &mut counter, data.len(), stream, || {});
            let piece;
            (piece, data) = data.split_at(len);
            add_keystream::<V>(cpu, &stream.0, piece);
        }
    });
}

/// Leaves any last part of a block out of the polynomial.
#[inline(always)]
pub(super) fn message(
    backend: Backend,
    state: &State,
    direction: Direction,
    associated_data: &[u8],
    data: Io<'_>,
) -> Option<Polynomial> {
    match backend {
        Backend::Ifma => {
            let cpu = Ifma::get()?;
            Some(Zmm::enable_ifma(
                cpu,
                #[inline(always)]
                || {
                    interleaved::<Zmm, InLanes>(
                        cpu.narrow(),
                        cpu,
                        state,
                        direction,
                        associated_data,
                        data,
                    )
                },
            ))
        }
        Backend::Avx2 => {
            let cpu = Avx2::get()?;
            Some(enabled!(
                Ymm,
                cpu,
                interleaved::<Ymm, Polynomial>(cpu, (), state, direction, associated_data, data)
            ))
        }
        _ => None,
    }
}

/// Poly1305 in steps that each take about as long as a double round.
trait Authenticator {
    type Cpu: Copy;
    const BACKEND: Backend;

    fn new(cpu: Self::Cpu, polynomial: Polynomial, len: usize) -> Self;
    /// Takes a step off the start of `pending`, if it has one.
    fn step(&mut self, pending: &mut &[u8]);
    /// Takes in the rest of a piece, which is whole steps unless it is the message's last.
    fn catch_up(&mut self, pending: &[u8], is_last: bool);
    fn polynomial(&mut self) -> &mut Polynomial;
}

/// AVX2 has no registers to spare, so the integer units do it.
impl Authenticator for Polynomial {
    type Cpu = ();
    const BACKEND: Backend = Backend::Avx2;

    #[inline(always)]
    fn new((): (), polynomial: Polynomial, _: usize) -> Self {
        polynomial
    }

    #[inline(always)]
    fn step(&mut self, pending: &mut &[u8]) {
        if let Some(blocks) = pending.split_off(..3 * poly1305::BLOCK) {
            self.absorb(blocks);
        }
    }

    #[inline(always)]
    fn catch_up(&mut self, pending: &[u8], _: bool) {
        self.absorb(pending);
    }

    #[inline(always)]
    fn polynomial(&mut self) -> &mut Polynomial {
        self
    }
}

struct InLanes(Option<Lanes<Ifma, 3>>, Polynomial);

impl Authenticator for InLanes {
    type Cpu = Ifma;
    const BACKEND: Backend = Backend::Ifma;

    #[inline(always)]
    fn new(cpu: Ifma, polynomial: Polynomial, len: usize) -> Self {
        let lanes = if len >= FEWEST {
            Some(Lanes::new(cpu, &polynomial))
        } else {
            None
        };
        Self(lanes, polynomial)
    }

    #[inline(always)]
    fn step(&mut self, pending: &mut &[u8]) {
        if let Some(lanes) = &mut self.0
            && let Some(blocks) = pending.split_off(..Ifma::STEP)
        {
            lanes.step(blocks);
        }
    }

    #[inline(always)]
    fn catch_up(&mut self, mut pending: &[u8], is_last: bool) {
        while self.0.is_some() && pending.len() >= Ifma::STEP {
            self.step(&mut pending);
        }
        if is_last && let Some(lanes) = self.0 {
            lanes.finish(&mut self.1);
        }
        self.1.absorb(pending);
    }

    #[inline(always)]
    fn polynomial(&mut self) -> &mut Polynomial {
        &mut self.1
    }
}

/// While a piece's keystream is made, decryption authenticates that piece, and encryption the one before.
#[inline(always)]
fn interleaved<V: Wide, A: Authenticator>(
    cpu: V::Cpu,
    mac_cpu: A::Cpu,
    state: &State,
    direction: Direction,
    associated_data: &[u8],
    mut data: Io<'_>,
) -> Polynomial {
    let (len, mut counter, stream) = (data.len(), 1, &mut Aligned([0; _]));
    let mut key_words = *state;
    let mut end = keystream::<V>(
        cpu,
        state,
        &mut counter,
        len,
        stream,
        #[inline(always)]
        || {
            flush(&mut key_words);
            double_round(&mut key_words);
        },
    );
    let mut polynomial = Polynomial::new(&rounds::output(state, &key_words));
    match associated_data.len() {
        ..FEWEST => polynomial.absorb(associated_data),
        _ => polynomial = absorbed(A::BACKEND, polynomial, associated_data),
    }
    let (mut mac, mut start) = (A::new(mac_cpu, polynomial, len), 0);
    let is_sealing = direction == Direction::Encrypt;
    if !is_sealing {
        mac.catch_up(&data.get_in()[..whole(end)], end == len);
    }
    loop {
        add_keystream::<V>(
            cpu,
            &stream.0,
            data.reborrow().split_at(end).0.split_at(start).1,
        );
        let mut pending = match is_sealing {
            true => &data.get_out()[start..whole(end)],
            false => &data.get_in()[whole(end)..whole(len.min(end + 16 * size_of::<V>()))],
        };
        let is_done = end == len;
        if !is_done {
            start = end;
            end += keystream::<V>(
                cpu,
                state,
                &mut counter,
                len - end,
                stream,
                #[inline(always)]
                || {
                    mac.step(&mut pending);
                },
            );
        }
        if is_sealing || !is_done {
            mac.catch_up(pending, if is_sealing { is_done } else { end == len });
        }
        if is_done {
            return *mac.polynomial();
        }
    }
}

/// By value, so that the caller's stays in registers.
#[inline(never)]
fn absorbed(backend: Backend, mut polynomial: Polynomial, data: &[u8]) -> Polynomial {
    poly1305::absorb(backend, &mut polynomial, data);
    polynomial
}

/// Makes the next piece of the `wanted` bytes, and returns its length. Calls `between` in each double round.
#[inline(always)]
fn keystream<V: Wide>(
    cpu: V::Cpu,
    state: &State,
    counter: &mut u32,
    wanted: usize,
    stream: &mut Keystream,
    between: impl FnMut(),
) -> usize {
    if wanted <= SHORT {
        by_rows::<V>(cpu, state, *counter, stream, between);
        return wanted;
    }
    by_words::<V>(cpu, state, *counter, stream, between);
    *counter = counter.wrapping_add(4 * V::PARTS as u32);
    wanted.min(16 * size_of::<V>())
}

#[inline(always)]
pub(super) fn add_keystream<V: Wide>(cpu: V::Cpu, stream: &[u8], mut data: Io<'_>) {
    let whole = data.len() / size_of::<V>() * size_of::<V>();
    for at in (0..whole).step_by(size_of::<V>()) {
        let sum = V::load(cpu, &data.get_in()[at..]).xor(V::load(cpu, &stream[at..]));
        sum.store(&mut data.get_out()[at..]);
    }
    if whole < data.len() {
        let (stream, mut rest) = (&stream[whole..], data.split_at(whole).1);
        add_short(stream, rest.reborrow());
    }
}

/// `stream` has whole blocks of Poly1305, which reads `data` in the pieces that this writes.
#[inline(never)]
fn add_short(stream: &[u8], mut data: Io<'_>) {
    for &key in stream.as_chunks().0 {
        let (key, mut block) = (u128::from_le_bytes(key), data);
        let Some(&input) = block.get_in().first_chunk() else {
            return partial::write(partial::read(block.get_in()) ^ key, block.get_out());
        };
        (block, data) = block.split_at(poly1305::BLOCK);
        block
            .get_out()
            .copy_from_slice(&(u128::from_le_bytes(input) ^ key).to_le_bytes());
    }
}

#[derive(Clone, Copy)]
struct Words<V>(V);

impl<V: Vector> Word for Words<V> {
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.add::<32>(other.0))
    }

    #[inline(always)]
    fn xor_rotate(self, other: Self, bits: u32) -> Self {
        Self(self.0.xor(other.0).rotate_left::<32>(bits))
    }
}

/// One block in each lane, which needs no shuffles until the end.
#[inline(always)]
fn by_words<V: Wide>(
    cpu: V::Cpu,
    state: &State,
    counter: u32,
    stream: &mut Keystream,
    mut between: impl FnMut(),
) {
    let counters =
        V::splat::<32>(cpu, counter.into()).add::<32>(V::load(cpu, &each!(16, |lane| lane as u32)));
    let mut words = each!(16, |index| Words(V::repeat(cpu, &state[index..=index])));
    words[COUNTER].0 = counters;
    for _ in 0..core::hint::black_box(DOUBLE_ROUNDS) {
        double_round(&mut words);
        between();
    }
    let state = crate::barrier::reloaded(state);
    let words = each!(16, |index| match index {
        COUNTER => words[index].0.add::<32>(counters),
        _ => words[index]
            .0
            .add::<32>(V::repeat(cpu, &state[index..=index])),
    });
    store_words(words, stream);
}

/// As [`by_words`], with any state in each lane.
#[inline(always)]
pub(super) fn blocks_from_words<V: Wide>(mut start: [V; 16], stream: &mut Keystream) {
    let mut words = each!(16, |index| Words(start[index]));
    flush(&mut start);
    for _ in 0..core::hint::black_box(DOUBLE_ROUNDS) {
        double_round(&mut words);
    }
    let start = crate::barrier::reloaded(&start);
    store_words(
        each!(16, |index| words[index].0.add::<32>(start[index])),
        stream,
    );
}

/// Transposes the words of each part.
#[inline(always)]
pub(super) fn transpose<V: Vector>([a, b, c, d]: [V; 4]) -> [V; 4] {
    let ([low_01, high_01], [low_23, high_23]) = (a.interleave::<32>(b), c.interleave::<32>(d));
    let ([a, b], [c, d]) = (
        low_01.interleave::<64>(low_23),
        high_01.interleave::<64>(high_23),
    );
    [a, b, c, d]
}

#[inline(always)]
fn store_words<V: Wide>(words: [V; 16], stream: &mut Keystream) {
    // Part `p` of `rows[row][b]` is that row of block `4 p + b`.
    let rows = each!(4, |row| transpose(each!(4, |word| words[4 * row + word])));
    crate::unroll!(B in [0, 1, 2, 3] {
        store_blocks(each!(4, |row| rows[row][B]), &mut stream.0[B * BLOCK..], 4 * BLOCK);
    });
}

/// One block in each part, for a short message.
#[inline(always)]
fn by_rows<V: Wide>(
    cpu: V::Cpu,
    state: &State,
    counter: u32,
    stream: &mut Keystream,
    mut between: impl FnMut(),
) {
    let sets = &[[0, 1, 2, 3], [4, 5, 6, 7]][..4 / V::PARTS];
    let advance = u64::from(counter.wrapping_sub(state[COUNTER]));
    let advance = V::splat::<32>(cpu, advance).and(V::repeat(cpu, &[u32::MAX, 0, 0, 0]));
    let start = each!(8, |index| {
        let row = V::repeat(cpu, &state[index % 4 * 4..][..4]);
        let blocks = each!(16, |lane| if lane % 4 == 0 {
            index / 4 * V::PARTS + lane / 4
        } else {
            0
        } as u32);
        Words(if index % 4 == 3 {
            row.add::<32>(advance).add::<32>(V::load(cpu, &blocks))
        } else {
            row
        })
    });
    let mut rows = start;
    for _ in 0..core::hint::black_box(DOUBLE_ROUNDS) {
        // Row 1 is the last to be finished, so the others turn to meet it.
        quarter_rounds(&mut rows, sets);
        for &[a, _, c, d] in sets {
            rows[a].0 = rows[a].0.permute_parts::<0b10_01_00_11>();
            rows[c].0 = rows[c].0.permute_parts::<0b00_11_10_01>();
            rows[d].0 = rows[d].0.permute_parts::<0b01_00_11_10>();
        }
        quarter_rounds(&mut rows, sets);
        for &[a, _, c, d] in sets {
            rows[a].0 = rows[a].0.permute_parts::<0b00_11_10_01>();
            rows[c].0 = rows[c].0.permute_parts::<0b10_01_00_11>();
            rows[d].0 = rows[d].0.permute_parts::<0b01_00_11_10>();
        }
        between();
    }
    for (index, set) in sets.iter().enumerate() {
        let sums = each!(4, |row| rows[set[row]].add(start[set[row]]).0);
        store_blocks(sums, &mut stream.0[index * V::PARTS * BLOCK..], BLOCK);
    }
}

/// Writes the block that each part holds the rows of, `stride` bytes after the one before.
#[inline(always)]
fn store_blocks<V: Wide>(rows: [V; 4], to: &mut [u8], stride: usize) {
    for (index, vector) in V::gather_parts(rows).into_iter().enumerate() {
        let at = index * size_of::<V>();
        vector.store(&mut to[at / BLOCK * stride + at % BLOCK..]);
    }
}

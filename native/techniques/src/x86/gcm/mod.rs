//! Part III: GHASH, and GCM.

mod clmul;
mod seal;
mod tables;

use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit};
use cyclesmith_crypto::AesGcm;
use fastrand::Rng;

use self::clmul::{KARATSUBA, MULTIPLIES, Powers, REFLECTING, SCHOOLBOOK, SHIFTS};
use self::seal::{CLMUL, hash, hash_by_tables, interleaved, lengths, two_passes};
use self::tables::Tables;
use super::aes::rounds::{Block, RoundKeys, to_bytes, vector, xor};
use super::aes::tables::{Schedule, encrypt, expand};
use super::aes::{accepted, cipher, library, modes};
use super::{block, bytes, size_name};
use crate::experiment::{Experiment, Unit, needs};

const HASHED: usize = 4096;

#[derive(Clone, Copy)]
struct Session {
    key: Block,
    nonce: [u8; 12],
    schedule: Schedule,
    hash_key: u128,
}

impl Session {
    fn new(random: &mut Rng) -> Self {
        let key = block(random);
        let schedule = expand(key);
        Self {
            key,
            nonce: std::array::from_fn(|_| random.u8(..)),
            schedule,
            hash_key: u128::from_be_bytes(encrypt(&schedule, [0; 16])),
        }
    }

    fn counter(&self, number: u8) -> Block {
        let mut block = [0; 16];
        block[..12].copy_from_slice(&self.nonce);
        block[15] = number;
        block
    }

    fn reference(&self, associated: &[u8], data: &mut [u8]) -> Block {
        let cipher = Aes128Gcm::new(&self.key.into());
        let tag = cipher.encrypt_inout_detached(&self.nonce.into(), associated, data.into());
        tag.expect("the message is short").into()
    }
}

/// Runs `tag` on `data` and writes the result over the first block, so that the next call must wait.
#[inline(always)]
fn chained(mut tag: impl FnMut(&mut [u8]) -> Block) -> impl FnMut(&mut [u8]) {
    move |data| {
        let tag = tag(data);
        data[..16].copy_from_slice(&tag);
    }
}

#[inline(always)]
fn masked(hash: Block, mask: Block) -> Block {
    to_bytes(xor(vector(hash), vector(mask)))
}

fn method_name(multiply: bool, reduction: u8, depth: usize) -> String {
    let multiply = if multiply { "Karatsuba" } else { "schoolbook" };
    let reduction = ["reflecting", "shifts", "multiplies"][usize::from(reduction)];
    format!("{multiply}, {reduction}, {depth}")
}

pub(super) fn experiments(random: &mut Rng) -> Vec<Experiment> {
    let session = Session::new(random);
    vec![
        ghash(session, bytes(random, HASHED)),
        counter_alone(session, bytes(random, 4 << 10)),
        gcm(session, bytes(random, 4 << 10)),
        gcm(session, bytes(random, 16 << 10)),
    ]
}

/// The tag of associated data alone, since that is how the library offers GHASH.
fn ghash(session: Session, input: Vec<u8>) -> Experiment {
    let reference = chained(|data| session.reference(data, &mut []));
    let mut experiment = Experiment::like("GHASH", Unit::per_byte(HASHED), input, reference);
    add_tables::<4>(&mut experiment, session);
    add_tables::<8>(&mut experiment, session);
    add_clmul::<1>(&mut experiment, session);
    add_clmul::<4>(&mut experiment, session);
    add_clmul::<8>(&mut experiment, session);
    library(&mut experiment, |backend| {
        let cipher = accepted(AesGcm::with_backend(backend, &session.key));
        chained(move |data| accepted(cipher.seal(&session.nonce, data, &mut [][..])))
    });
    experiment
}

fn add_tables<const BITS: usize>(experiment: &mut Experiment, session: Session) {
    let tables = Tables::<BITS>::new(session.hash_key);
    let mask = encrypt(&session.schedule, session.counter(1));
    let step = chained(move |data| masked(hash_by_tables(&tables, data, lengths(HASHED, 0)), mask));
    let name = format!("{BITS}-bit tables (unsafe)");
    experiment.in_place(name, Ok(step)).unfit();
}

fn add_clmul<const N: usize>(experiment: &mut Experiment, session: Session) {
    type Kernel = unsafe fn(&Powers, &[u8], Block) -> Block;
    fn both<const REDUCTION: u8, const N: usize>() -> [(bool, u8, Kernel); 2] {
        [
            (SCHOOLBOOK, REDUCTION, hash::<SCHOOLBOOK, REDUCTION, N>),
            (KARATSUBA, REDUCTION, hash::<KARATSUBA, REDUCTION, N>),
        ]
    }
    let mask = encrypt(&session.schedule, session.counter(1));
    let kernels = [
        both::<REFLECTING, N>(),
        both::<SHIFTS, N>(),
        both::<MULTIPLIES, N>(),
    ];
    for (multiply, reduction, kernel) in kernels.concat() {
        let powers = Powers::new(session.hash_key, reduction);
        // SAFETY: it is called only if the CPU has the features.
        let hash = move |data: &[u8]| unsafe { kernel(&powers, data, lengths(HASHED, 0)) };
        let step = chained(move |data| masked(hash(data), mask));
        let name = method_name(multiply, reduction, N);
        experiment.in_place(name, needs(CLMUL).map(|()| step));
    }
}

/// GCM less its hash, to find the hash's share of the time.
fn counter_alone(session: Session, input: Vec<u8>) -> Experiment {
    let (name, unit) = (
        format!("CTR, {}", size_name(input.len())),
        Unit::per_byte(input.len()),
    );
    let mut experiment =
        Experiment::like(name, unit, input, |data| _ = session.reference(&[], data));
    let counter = session.counter(2);
    // SAFETY: the keys prove the features.
    let step = |keys| move |data: &mut [u8]| unsafe { modes::count::<8>(&keys, counter, data) };
    experiment.in_place("8 blocks", RoundKeys::new(session.key).map(step));
    library(&mut experiment, |backend| {
        let cipher = cipher(backend, &session.key);
        move |data| accepted(cipher.apply_ctr(&mut { counter }, data))
    });
    experiment
}

/// Runs `tag` on all but the last block of a buffer, and writes the result there.
#[inline(always)]
fn sealed(mut tag: impl FnMut(&mut [u8]) -> Block) -> impl FnMut(&mut [u8]) {
    move |buffer| {
        let (data, end) = buffer.split_last_chunk_mut().expect("room for the tag");
        *end = tag(data);
    }
}

fn gcm(session: Session, mut input: Vec<u8>) -> Experiment {
    let len = input.len();
    input.extend([0; 16]);
    let reference = sealed(|data| session.reference(&[], data));
    let name = format!("GCM, {}", size_name(len));
    let mut experiment = Experiment::like(name, Unit::per_byte(len), input, reference);
    let (schedule, keys) = (session.schedule, RoundKeys::new(session.key));
    let [first, second] = [1, 2].map(|number| session.counter(number));

    let tables = Tables::<4>::new(session.hash_key);
    let step = sealed(move |data| {
        seal::count_by_tables(&schedule, second, data);
        let hash = hash_by_tables(&tables, data, lengths(0, len));
        masked(hash, encrypt(&schedule, first))
    });
    experiment
        .in_place("tables alone (unsafe)", Ok(step))
        .unfit();

    let tables = Tables::<4>::new(session.hash_key);
    let step = keys.map(|keys| {
        sealed(move |data| {
            let mut mask = [0; 16];
            // SAFETY: the keys prove the features.
            unsafe {
                modes::count::<1>(&keys, first, &mut mask);
                modes::count::<8>(&keys, second, data);
            }
            masked(hash_by_tables(&tables, data, lengths(0, len)), mask)
        })
    });
    experiment
        .in_place("AES-NI and tables (unsafe)", step)
        .unfit();

    add_orders::<KARATSUBA, SHIFTS, 4>(&mut experiment, session);
    add_orders::<KARATSUBA, SHIFTS, 8>(&mut experiment, session);
    add_orders::<KARATSUBA, MULTIPLIES, 8>(&mut experiment, session);
    add_orders::<SCHOOLBOOK, MULTIPLIES, 8>(&mut experiment, session);
    library(&mut experiment, |backend| {
        let cipher = accepted(AesGcm::with_backend(backend, &session.key));
        sealed(move |data| accepted(cipher.seal(&session.nonce, &[], data)))
    });
    experiment
}

fn add_orders<const MULTIPLY: bool, const REDUCTION: u8, const N: usize>(
    experiment: &mut Experiment,
    session: Session,
) {
    type Kernel = unsafe fn(&RoundKeys<true>, &Powers, Block, &mut [u8]) -> Block;
    let kernels: [(_, Kernel); 2] = [
        ("two passes", two_passes::<MULTIPLY, REDUCTION, N>),
        ("interleaved", interleaved::<MULTIPLY, REDUCTION, N>),
    ];
    let [first, second] = [1, 2].map(|number| session.counter(number));
    for (order, kernel) in kernels {
        let keys = needs(CLMUL).and(RoundKeys::new(session.key));
        let powers = Powers::new(session.hash_key, REDUCTION);
        let step = |keys| {
            // SAFETY: it is called only if the CPU has the features.
            sealed(move |data| unsafe {
                let mut tag = kernel(&keys, &powers, second, data);
                modes::count::<1>(&keys, first, &mut tag);
                tag
            })
        };
        let name = format!("{order}, {}", method_name(MULTIPLY, REDUCTION, N));
        experiment.in_place(name, keys.map(step));
    }
}
